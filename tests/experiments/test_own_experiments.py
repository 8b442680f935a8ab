"""A user's own experiment file, and the folder that every run leaves."""

import csv
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from io import BytesIO, StringIO
from pathlib import Path
from threading import Barrier
from typing import ClassVar, Literal, Optional

import pytest
from hypothesis import given
from hypothesis import strategies as st

import neuronet
from neuronet.errors import DataError, SettingError
from neuronet.experiments.cli import main
from neuronet.experiments.report import Report
from neuronet.experiments.report_files import file_name, new_folder
from neuronet.settings import changed, require_counts
from neuronet.tabular import write_csv

SETTINGS = """
from __future__ import annotations
from dataclasses import dataclass

@dataclass(frozen=True)
class Settings:
    size: int = 3
    note: str = ""
    seed: int = 7
"""
RUN = "def run(settings, report):\n"
PLAIN = f"{SETTINGS}\n{RUN}    report.figure('twice', 2 * settings.size, 5)\n"


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)
    return path


def value(path, **changes):
    return next(iter(neuronet.run(path, **changes).figures.values()))["value"]


def test_a_run_leaves_its_whole_record_and_prints_only_its_json(capsys):
    write("lab/mine.py", '"""What it shows."""' + PLAIN + "    print('busy')")
    with pytest.raises(SystemExit, match="0"):
        main(["run", "lab/mine.py", "--quick", "--set", "size=4", "--json"])
    settings, folder, printed = {"size": 4, "note": "", "seed": 7}, Path("runs/mine"), capsys.readouterr()
    document = {"experiment": "mine", "settings": settings, "figures": {"twice": {"value": 8, "published": 5}}}
    assert json.loads(printed.out) == json.loads((folder / "figures.json").read_text()) == document
    assert "busy" in printed.err
    assert (folder / "figures.csv").read_text() == "figure,value,published\ntwice,8.0,5.0\n"
    record = json.loads((folder / "run.json").read_text())
    assert (record["seed"], record["settings"]) == (7, settings)
    assert {"python", "neuronet", "numpy", "numba"} <= set(record["versions"])
    page = " ".join((folder / "report.md").read_text().split())
    assert all(part in page for part in ("What it shows.", "| twice | 8 | 5 |", "| seed | 7 |", "| numba |"))
    assert (folder / "source/mine.py").read_text() == Path("lab/mine.py").read_text()


def test_quick_applies_first_and_a_later_run_gets_a_later_folder():
    write("mine.py", PLAIN + "QUICK = {'size': 1}")
    assert [value("mine.py"), value(Path("mine.py"), quick=True), value("mine.py", quick=True, size=9)] == [6, 2, 18]
    saved = [json.loads(Path("runs", name, "figures.json").read_text()) for name in ("mine", "mine-2", "mine-3")]
    assert [each["settings"]["size"] for each in saved] == [3, 1, 9]


def test_runs_that_race_get_a_folder_each():
    gate = Barrier(8)

    def claim(_):
        gate.wait()
        return new_folder(Path("runs"), "same")

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(claim, range(64)))) == 64


@pytest.mark.parametrize("name", ["json", "statistics", "numpy", "neuronet", "pq-scatter", "pq_scatter", "my trial.v2"])
def test_a_file_may_have_the_name_of_something_else(name):
    body = "    import json, statistics, numpy, neuronet\n    neuronet.list_experiments()\n"
    body += "    report.figure('x', statistics.mean(json.loads('[1, 3]')) + numpy.ones(1)[0])"
    assert value(write(f"{name}.py", SETTINGS + RUN + body)) == 3
    assert sys.modules["json"] is json and sys.modules["neuronet"] is neuronet


def test_each_file_gets_its_own_neighbours_as_they_are_now(monkeypatch):
    monkeypatch.setitem(sys.modules, "helper", callers := object())
    before = list(sys.path), list(sys.meta_path)
    for folder, number in (("a", 1), ("b", 2), ("a", 3)):
        write(f"{folder}/helper.py", f"N = {number}")
        write(f"{folder}/tools/__init__.py", "")
        write(f"{folder}/tools/inner.py", "from .deep import tens\nN = tens.N")
        write(f"{folder}/tools/deep/tens.py", "import helper\nN = 10 * helper.N")
        body = "    from tools import inner\n    report.figure('n', helper.N + inner.N)"
        assert value(write(f"{folder}/mine.py", f"{SETTINGS}import helper\n{RUN}{body}")) == 11 * number
    assert sys.modules["helper"] is callers and "tools" not in sys.modules and (sys.path, sys.meta_path) == before


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (None, "mine.py: no such file"),
        ("", "needs a class Settings"),
        ("class Settings: pass", "marked @dataclass"),
        (SETTINGS, r"needs a function run\(settings, report\)"),
        (SETTINGS + "def run(settings): pass", r"needs a function run\(settings, report\)"),
        (PLAIN.replace("size: int = 3", "size: int"), "needs a default"),
        (PLAIN.replace("size: int = 3", "size = 3"), "size needs a type"),
        (PLAIN + "QUICK = 3", "QUICK must be a dict"),
        ("\ndef run(:", "cannot be read as Python: .*line 2"),
        ("\n\nimport no_such_module", "mine.py, line 3: cannot be imported: ModuleNotFoundError"),
        ("raise SystemExit(0)", "line 1: cannot be imported"),
    ],
)
def test_a_file_that_is_no_experiment_is_refused_by_name(text, message):
    if text is not None:
        write("mine.py", text)
    with pytest.raises(DataError, match=message) as error:
        neuronet.run("mine.py")
    assert "mine.py" in str(error.value) and not Path("runs").exists()


def test_a_user_s_own_check_of_the_settings_gives_one_line():
    check = "    def __post_init__(self):\n        if self.size > 5: raise ValueError('too big')\n"
    with pytest.raises(SettingError, match=r"mine\.py: bad settings: too big"):
        neuronet.run(write("mine.py", PLAIN.replace(SETTINGS, SETTINGS + check)), size=6)


def test_names_stay_text_and_plots_stay_in_the_folder():
    body = "    from neuronet.view.style import axes\n    report.figure('=1+1', -2)\n"
    body += "    for name in ('../up', '../UP'): report.plot(name, axes(None, 1, 1))"
    report = neuronet.run(write("mine.py", SETTINGS + RUN + body), note="<b>|[a](b)\n# c")
    assert sorted(path.name for path in Path().rglob("*.png")) == ["_UP-2.png", "_up.png"]
    assert "'=1+1,-2.0," in (report.folder / "figures.csv").read_text()
    page = (report.folder / "report.md").read_text()
    assert r"\<b\>\|\[a\](b)\\n\# c" in page and "](_UP-2.png)" in page and (report.folder / "_up.png").exists()


def test_a_plot_that_cannot_be_drawn_loses_no_figure():
    body = "    from neuronet.view.style import figure\n    (plot := figure(1, 1)).savefig = lambda *_, **__: 1 / 0\n"
    with pytest.raises(ZeroDivisionError):
        neuronet.run(write("mine.py", PLAIN + body + "    report.plot('bad', plot)"))
    assert "twice" in Path("runs/mine/figures.json").read_text()


def test_a_report_refuses_what_it_could_not_save():
    with pytest.raises(SettingError, match="'rate' takes single numbers, not list"):
        Report("x", {}).figure("rate", [1, 2])
    with pytest.raises(SettingError, match="'curve' must be a matplotlib Figure"):
        Report("x", {}).plot("curve", [1, 2])


@given(st.text(max_size=300))
def test_any_text_gives_one_short_visible_file_name(text):
    name = file_name(text)
    assert Path(name).name == name and not name.startswith(".") and 0 < len(name.encode()) <= 160


@given(st.lists(st.text('=+-@ \t\r\n,"1aé', max_size=5), min_size=2), st.floats(allow_nan=False))
def test_a_csv_keeps_numbers_whole_and_starts_no_formula(texts, number):
    write_csv(file := BytesIO(), texts, [[number, None]])
    header, row = csv.reader(StringIO(file.getvalue().decode(), newline=""))
    assert (float(row[0]), row[1]) == (number, "") and [each.removeprefix("'") for each in header] == texts
    for each in header:
        assert each.lstrip()[:1] not in tuple("=+-@") or each[1:].isdigit()


@dataclass(frozen=True)
class Kinds:
    LIMIT: ClassVar[int] = 3
    old: Optional[int] = 1  # noqa: UP045
    either: int | str = 1
    level: Literal[1, 2] = 1
    sizes: tuple[int, ...] = ()
    pair: tuple[float, bool] = (0, False)
    place: Path = Path()
    table: dict[str, int] = field(default_factory=dict)
    on: bool = False
    seed: int = 0


def test_the_types_that_users_write_are_read_from_text():
    texts = {"old": "none", "either": "all", "level": "2", "sizes": "1, 2 3", "pair": "0.5 yes", "place": "a/b"}
    expected = Kinds(None, "all", 2, (1, 2, 3), (0.5, True), Path("a/b"), {"a": 1})
    assert changed(Kinds(), texts | {"table": {"a": 1}}) == expected
    for name, text in {"sizes": "1 x", "pair": "1", "table": "a", "LIMIT": "4", "level": "3"}.items():
        with pytest.raises(SettingError, match=name):
            changed(Kinds(), {name: text})


def test_counts_start_at_one_but_for_the_seed_and_those_named():
    require_counts(Kinds(old=0), old=0)
    for bad in ({"old": 0}, {"seed": -1}):
        with pytest.raises(SettingError, match=f"{next(iter(bad))} must be a whole number of at least"):
            require_counts(Kinds(**bad))


def test_the_manual_s_experiment_runs():
    page = (Path(__file__).parents[2] / "docs/experiments.md").read_text()
    write("clutter.py", page.split("```python\n")[1].split("```")[0])
    assert value("clutter.py", quick=True, pieces=0) > max(0.7, value("clutter.py", quick=True, pieces=60))
