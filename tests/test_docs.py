"""The manual's examples run, its links lead somewhere, and its table of settings is the presets'."""

import re
from dataclasses import asdict
from functools import partial
from pathlib import Path

import pytest
from typer.main import get_command

import neuronet
from neuronet.experiments.cli import app
from neuronet.layers.presets import preset

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return "\n".join(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL))


# Other tests run the code of these two, as the files that it is.
RUN = [page for page in PAGES if examples(page) and page.name not in ("gallery.md", "experiments.md")]


@pytest.mark.parametrize("page", RUN, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(compile(examples(page), page.name, "exec"), {"__name__": "__main__"})
    assert capsys.readouterr().out or any(tmp_path.iterdir())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_table_of_settings_is_the_presets():
    def text(value):
        return f"{value:g}" if isinstance(value, float) else str(value).lower()

    rows = re.findall(
        r"^\| `(\w+)` \|.*?\| (\S+) \| (\S+) \| (.*?) ?\|$", (ROOT / "docs/settings.md").read_text(), re.M
    )
    jobs = {"plain": ("tuned", "detector")} | {job: ("tuned", job) for job in ("many", "photographs", "anchors")}
    assert [row[0] for row in rows] == list(asdict(preset()))
    for name, tuned, book, others in rows:
        written = {"tuned": tuned, "book": book}
        assert written == {each: text(getattr(preset(each), name)) for each in written}
        changed = dict(each.split(": ") for each in others.split("; ") if each)
        changed.setdefault("many", changed.get("plain", tuned))
        changed.setdefault("anchors", changed.get("photographs", tuned))
        for kind, (base, job) in (jobs | {"book": ("book", "detector")}).items():
            assert changed.get(kind, written[base]) == text(getattr(preset(base, job), name)), name


def test_the_references_name_every_public_name_command_and_option():
    reference, commands = ((ROOT / "docs" / name).read_text() for name in ("api.md", "commands.md"))
    assert [name for name in neuronet.__all__ if not re.search(rf"`{name}[`(]", reference)] == []
    top = get_command(app).commands
    every = top | {f"train {name}": command for name, command in top.pop("train").commands.items()}
    for name, command in every.items():
        usage = re.search(rf"^neuronet {name}\b.*(\n .*)*", commands, re.M)[0]
        options = [each.opts for each in command.params if each.opts[0].startswith("-")]
        assert [each for each in options if not any(form in usage for form in each)] == [], name


def test_the_readme_lists_every_page_and_the_manual_every_experiment():
    readme, listed = (ROOT / "README.md").read_text(), (ROOT / "docs/experiments.md").read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
    assert [each["name"] for each in neuronet.list_experiments() if each["name"] not in listed] == []


@pytest.mark.real_data
def test_the_example_that_needs_cheques_reads_one(capsys, monkeypatch):
    from neuronet.data import collections

    def few(part, every=collections.cheque_amounts):
        return dict(list(every(part).items())[:60])

    monkeypatch.setattr(collections, "cheque_amounts", few)
    small = {"views": 4000, "trees": 16, "locators": 8, "pool": 1024, "rounds": 1}
    monkeypatch.setattr(neuronet, "train_reader", partial(neuronet.train_reader, **small))
    exec(re.search(r"```py\n(.*?)```", (ROOT / "docs/scenes.md").read_text(), re.DOTALL)[1], {"neuronet": neuronet})
    assert capsys.readouterr().out.strip().isdecimal()
