"""Sweeps here and on a real Dask cluster: their table, resuming, failures and refusals."""

import csv
import json
import os
import random
import shutil
import signal
import socket
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

import neuronet
from neuronet.errors import DataError, NeuronetError
from neuronet.experiments import sweep_cluster, sweep_plan, sweep_workers
from neuronet.experiments.cli import main
from neuronet.experiments.sweep_results import Sweep
from neuronet.experiments.sweeps import carry_out
from neuronet.view.sweeps import plot_sweep

# A run notes its start in `log`. Files there, named for its size, make it wait, raise or die.
TOY = """
from __future__ import annotations
import os, random, time
from dataclasses import dataclass
from pathlib import Path
import scale

LOG = Path({log!r})
CALLS = []

@dataclass(frozen=True)
class Settings:
    size: int = 1
    kind: str = "a"
    seed: int = 0

def run(settings, report):
    CALLS.append(settings)
    print("at work")
    with (LOG / "starts").open("a") as file:
        file.write(f"{{settings.size}} {{settings.seed}} {{os.getpid()}} {{os.getppid()}}\\n")
    while (LOG / f"hold-{{settings.size}}").exists():
        time.sleep(0.02)
    if (LOG / f"raise-{{settings.size}}").exists():
        raise ValueError("not this one")
    if (LOG / f"die-{{settings.size}}").exists():
        os.kill(os.getpid(), 9)
    report.figure("y", scale.BY * settings.size + random.Random(settings.seed).random(), 2)
    report.figure("calls", len(CALLS))
    report.figure("threads", max(int(os.environ[f"{{name}}_NUM_THREADS"]) for name in ("NUMBA", "OMP", "OPENBLAS")))
"""
DRAW = Sweep.save_plots


@pytest.fixture(autouse=True)
def toy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OMP_NUM_THREADS", "8")
    monkeypatch.setattr(Sweep, "save_plots", lambda _: None)  # drawing would take most of these tests' time
    for folder in ("lab", "log"):
        Path(folder).mkdir()
    Path("lab/toy.py").write_text(TOY.format(log=str(tmp_path / "log")))
    Path("lab/scale.py").write_text("BY = 10")
    Path("log/starts").touch()


def sweep(sizes, **options):
    return neuronet.sweep("lab/toy.py", {"size": sizes}, **{"out": "out", "jobs": 1} | options)


def status(*arguments):
    with pytest.raises(SystemExit) as end:
        main(["sweep", *arguments])
    return end.value.code


def starts():
    """(size, seed, process, its parent) of each run that began."""
    return [tuple(map(int, line.split())) for line in Path("log/starts").read_text().splitlines()]


def sizes_started():
    return sorted(each[0] for each in starts())


def table(folder="out"):
    rows = csv.DictReader(Path(folder, "results.csv").read_text().splitlines())
    return [(int(row["size"]), int(row["seed"]), float(row["value"])) for row in rows if row["figure"] == "y"]


def expected(sizes, seeds=1):
    return [(size, seed, 10 * size + random.Random(seed).random()) for size in sizes for seed in range(seeds)]


def contents(folder="out"):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def ended(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


@contextmanager
def process(*arguments, **options):
    started = subprocess.Popen([sys.executable, "-m", *arguments], start_new_session=True, **options)
    try:
        yield started
    finally:
        with suppress(ProcessLookupError):
            os.killpg(started.pid, signal.SIGKILL)  # the group that it leads
        started.wait()


def test_a_grid_times_seeds_gives_one_tidy_table_and_a_plot(capfd, monkeypatch):
    monkeypatch.setattr(Sweep, "save_plots", DRAW)
    Path("random.py").write_text("raise ImportError")  # which a worker must not take for Python's
    grid = "--grid", "size=2,1,01", "--grid", "kind=a,=b"
    assert status("lab/toy.py", *grid, "--seeds", "3", "--jobs", "2", "--out", "out", "--json") == 0
    document = json.loads(capfd.readouterr().out)
    assert document == json.loads(Path("out/sweep.json").read_text())
    assert document["grid"] == {"size": [2, 1], "kind": ["a", "=b"]}
    assert (document["seeds"], document["finished"]) == ([0, 1, 2], 12)
    lines = Path("out/results.csv").read_text().splitlines()
    assert lines[0] == "size,kind,seed,figure,value,published" and lines[-1] == "1,'=b,2,threads,1.0,"
    assert table() == expected([2, 2, 1, 1], 3)
    first, values = document["summary"][0], [each[2] for each in expected([2], 3)]
    assert (first["mean"], first["sd"]) == pytest.approx((statistics.mean(values), statistics.stdev(values)))
    assert {each["mean"] for each in document["summary"] if each["figure"] != "y"} == {1}  # fresh globals, one thread
    assert len({each[2] for each in starts()}) == 2 and neuronet.load_image("out/results.png").std() > 10
    run = Path("out/runs/size=2,kind=a,seed=1")
    assert json.loads((run / "run.json").read_text())["seed"] == 1 and (run / "output.txt").read_text() == "at work\n"


def test_the_bars_are_the_standard_deviations_and_a_missing_point_is_a_gap():
    def row(size, figure="y"):
        return {"point": {"fixed": 0, "size": size}, "figure": figure, "mean": size, "sd": size / 2, "published": None}

    (page,) = plot_sweep("$x^$", {"fixed": [0], "size": [4, 2, 3]}, [row(4), row(2)])
    line, _, (bars,) = page.axes[0].containers[0]
    assert str(list(map(float, line.get_ydata()))) == "[2.0, nan, 4.0]"
    assert [each.tolist() for each in bars.get_segments() if len(each)] == [[[2, 1], [2, 3]], [[4, 2], [4, 6]]]
    pages = plot_sweep("x", {"size": [None, 2]}, [row(2, str(k)) for k in range(13)])
    assert [len(each.axes) for each in pages] == [12, 1]


def test_a_wider_sweep_reuses_what_is_done_and_another_sweep_is_refused(monkeypatch):
    assert sweep([1, 2]).reused == 0
    assert sweep([3, 2, 1], seeds=2).reused == 2 and table() == expected([3, 2, 1], 2)
    assert sweep([2]).reused == 1 and table() == expected([2])
    assert neuronet.sweep("lab/toy.py", {"size": [1], "kind": ["a"], "seed": [1]}, out="out").reused == 1
    assert sizes_started() == [1, 1, 2, 2, 3, 3]

    before = contents()
    with pytest.raises(DataError, match="holds runs with kind=a, not b"):
        sweep([1, 2], kind="b")
    with pytest.raises(DataError, match="of toy, not of other"):
        neuronet.sweep(shutil.copy("lab/toy.py", "lab/other.py"), out="out")
    for name in ("toy.py", "scale.py"):
        Path("lab", name).write_text(Path("lab", name).read_text().replace("BY", "BY "))
        with pytest.raises(DataError, match="before the code of toy was changed"):
            sweep([1, 2])
        shutil.copy(Path("out/source", name), "lab")
    with monkeypatch.context() as patch, pytest.raises(DataError, match=r"made by neuronet .*, not 99"):
        patch.setattr(sweep_plan, "versions", lambda: {"neuronet": "99"})
        sweep([1, 2])
    assert contents() == before

    Path("out/runs/size=1,seed=0/figures.json").write_text("{")
    assert sweep([1, 2], threads=2).reused == 1 and table() == expected([1, 2])
    assert "1,0,threads,2.0," in Path("out/results.csv").read_text()


def test_failing_points_are_reported_stop_nothing_and_are_tried_again(capfd):
    faults = Path("log/raise-1"), Path("log/die-2")
    for fault in faults:
        fault.touch()
    command = "lab/toy.py", "--grid", "size=1,2,3,4", "--jobs", "2", "--out", "out"
    assert status(*command) == 1 and table() == expected([3, 4])
    said = capfd.readouterr().err
    assert "size=1, seed=0: ValueError: not this one" in said and "size=2, seed=0: its process died with SIGK" in said
    raised, died = json.loads(Path("out/sweep.json").read_text())["failures"]
    assert "at work" in raised["details"] and "toy.py" in raised["details"] and died["point"] == {"size": 2, "seed": 0}
    for fault in faults:
        fault.unlink()
    assert status(*command) == 0 and table() == expected([1, 2, 3, 4]) and sizes_started() == [1, 1, 2, 2, 3, 4]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT], ids=["killed", "interrupted"])
def test_a_stopped_sweep_resumes_with_nothing_lost_or_repeated(stop):
    Path("log/hold-3").touch()
    command = "neuronet", "sweep", "lab/toy.py", "--grid", "size=1,2,3,4", "--jobs", "1", "--out", "out"
    with process(*command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as first:
        until(lambda: 3 in sizes_started())
        with pytest.raises(DataError, match="another sweep is running"):
            sweep([1, 2, 3, 4])
        first.send_signal(stop)
        assert first.wait(60) == {signal.SIGKILL: -9, signal.SIGINT: 130}[stop]
        until(lambda: ended(starts()[-1][2]))
    assert stop == signal.SIGKILL or table() == expected([1, 2])
    Path("log/hold-3").unlink()
    Path("out/runs/.partial").mkdir()  # as if the kill had come during a save
    Path("out/runs/.partial/run.json").touch()
    assert sweep([1, 2, 3, 4]).reused == 2
    assert table() == expected([1, 2, 3, 4]) and sizes_started() == [1, 2, 3, 3, 4]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--grid sise=1,2", "unknown setting 'sise'"),
        ("--grid size=1,two", "size must be a whole number, not 'two'"),
        ("--grid size=1,", "size must be a whole number"),
        ("--grid size", "KEY=VALUE"),
        ("--grid size=1 --grid size=2", "in the grid twice"),
        ("--grid size=1 --set size=2", "both in the grid and set"),
        ("--grid seed=1,2 --seeds 2", "seed is in the grid"),
        ("--set knd=b", "unknown setting 'knd'"),
        ("--seeds 0", "seeds must be"),
        ("--seeds 1000000000", "at most 100,000"),
        ("--jobs 0", "jobs must be"),
        ("--threads 0", "threads must be"),
        ("--cluster=", "must be a Dask scheduler's address"),
        ("--cluster nonsense://127.0.0.1", "cannot reach a Dask scheduler"),
        ("--out lab/toy.py", "cannot be written"),
        ("--out log", "results.csv: no sweep wrote this"),
    ],
)
def test_a_mistake_is_refused_before_any_work(arguments, message, capsys):
    Path("log/results.csv").write_text("mine")
    before = contents(".")
    assert status("lab/toy.py", "--out", "out", *arguments.split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("error: ") and message in line and contents(".") == before and not Path("out").exists()


def test_mistakes_in_python_are_refused_too():
    for sizes in ([], "12", 3):
        with pytest.raises(NeuronetError, match="needs a list of one or more values for size"):
            sweep(sizes)
    with pytest.raises(NeuronetError, match="cannot record a function as size"):
        sweep([lambda: 1])
    Path("lab/toy.py").write_text(Path("lab/toy.py").read_text().replace("seed: int", "other: int"))
    with pytest.raises(NeuronetError, match="needs a whole-number setting called seed"):
        sweep([1], seeds=2)


def test_a_worker_with_another_neuronet_refuses_the_run(monkeypatch):
    (task,) = sweep_plan.make_plan("lab/toy.py", {}, 1, False, {}).tasks
    monkeypatch.setattr(sweep_workers, "versions", lambda: {"neuronet": "0.0"})
    assert "the worker has neuronet 0.0" in sweep_workers._attempt(task).error and not starts()


def test_a_shipped_experiment_gives_what_a_single_run_gives():
    small = {"quick": True, "preset": "tuned", "classes": 2, "seed": 5}
    alone = neuronet.run("pq-scatter", **small)
    result = neuronet.sweep("pq-scatter", out="out", **small)
    assert result.failures == []
    assert {row["figure"]: row["value"] for row in result.rows} == {k: v["value"] for k, v in alone.figures.items()}
    assert Path("out/runs/seed=5/tuned-pq.png").read_bytes() == (alone.folder / "tuned-pq.png").read_bytes()


@pytest.mark.parametrize("listening", [False, True], ids=["refusing", "silent"])
def test_a_scheduler_that_does_not_answer_is_an_error(listening, monkeypatch):
    monkeypatch.setattr(sweep_cluster, "PATIENCE", 0.3)
    with socket.socket() as own:
        own.bind(("127.0.0.1", 0))
        if listening:
            own.listen()
        with pytest.raises(NeuronetError, match="cannot reach a Dask scheduler at tcp://127"):
            sweep([1], cluster=f"tcp://127.0.0.1:{own.getsockname()[1]}")
    assert not Path("out").exists()


def test_without_dask_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(NeuronetError, match=r"neuronet\[cluster\]"):
        sweep([1], cluster="nonsense://127.0.0.1")


def test_a_cluster_that_loses_a_worker_gives_the_same_table(tmp_path):
    sizes, away, card = [1, 2, 3, 4], tmp_path / "away", tmp_path / "scheduler.json"
    sweep(sizes, seeds=2, out="here")
    Path("log/starts").write_text("")
    plan, wider, last = (
        sweep_plan.make_plan("lab/toy.py", {"size": sizes + more}, 2, False, {}) for more in ([], [5, 6], [7])
    )
    shutil.rmtree("lab")  # the workers cannot read the experiment
    away.mkdir()
    local = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", card
    holds = [Path(f"log/hold-{size}") for size in (2, 3, 4)]
    for hold in holds:
        hold.touch()
    with (
        ThreadPoolExecutor(1) as client,
        process("dask", "scheduler", "--port", "0", *local, cwd=away) as scheduler,
        process("dask", "worker", "--nthreads", "1", *local, cwd=away),
        process("dask", "worker", "--nthreads", "1", "--no-nanny", *local, cwd=away) as doomed,
    ):
        until(lambda: card.exists() and card.read_text().endswith("}"))
        address = json.loads(card.read_text())["address"]
        running = client.submit(carry_out, plan, Path("out"), None, 1, address)
        until(lambda: running.done() or any(size > 1 and parent == doomed.pid for size, _, _, parent in starts()))
        cut = next(each for each in starts() if each[0] > 1 and each[3] == doomed.pid)
        doomed.kill()
        until(lambda: ended(cut[2]))
        for hold in holds:
            hold.unlink()
        assert running.result(120).failures == []
        assert Path("out/results.csv").read_bytes() == Path("here/results.csv").read_bytes()
        assert [each[:2] for each in starts()].count(cut[:2]) == 2 and len(list(Path("out/runs").iterdir())) == 8

        Path("log/die-5").touch()  # the one worker that is left must outlive this
        result = carry_out(wider, Path("out"), 1, 1, address)
        assert [each["point"]["size"] for each in result.failures if "died" in each["error"]] == [5, 5]
        assert result.reused == 8 and table() == expected([*sizes, 6], 2)

        Path("log/hold-7").touch()
        running = client.submit(carry_out, last, Path("out"), None, 1, address)
        until(lambda: 7 in sizes_started())
        scheduler.kill()
        with pytest.raises(NeuronetError, match="lost the Dask scheduler"):
            running.result(120)
        assert table() == expected(sizes, 2)
