"""Time and peak memory of every feature, through Python and the command line, on a small input and a large one.

Each measurement is a process of its own. A call is timed warm, as the second in its process; one that takes over
two seconds is timed once. A command is timed whole, and on the small input also cold, with no compiled kernel on disk.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from features import FEATURES

HERE = Path(__file__).parent
PEERS = ("image_to_s", "learning_pass", "faces", "growing_trees", "hmax", "contours", "image_warp")
BATCHES = ("detect a batch", "classify network", "classify trees", "classify hmax", "classify fragments")
HEADER = "feature", "input", "call s", "MB", "command s", "MB", "cold s", "one core / all", "peer / call"


def seconds(call: Callable[[], object]) -> float:
    times = []
    while not times or (sum(times) < 2 and len(times) < 6):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def inside(task: str, feature: str, folder: str, size: str) -> object:
    """What a child process does."""
    case = FEATURES[feature](Path(folder), size == "large")
    if task == "prepare":
        command = [str(word() if callable(word) else word) for word in case.command]
        return {"input": case.input, "command": command, "peer": case.peer and case.peer[0]}
    if task == "once":
        case.call()
        return None
    return seconds(case.peer[1] if task == "peer" and case.peer else case.call)


def process(arguments: Sequence[object], **variables: str) -> tuple[str, float, float]:
    """Its output, seconds and peak MB."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start, environment = time.perf_counter(), os.environ | variables
        child = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=output, stderr=errors, env=environment)
        _, status, usage = os.wait4(child.pid, 0)
        taken, child.returncode = time.perf_counter() - start, status
        for file in (output, errors):
            file.seek(0)
        if status:
            sys.exit(f"{' '.join(map(str, arguments))} failed:\n{errors.read()}")
        return output.read(), taken, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def measure(feature: str, size: str, folder: Path, cold: bool) -> list[object]:
    def child(task: str, **variables: str) -> tuple[object, float, float]:
        output, *costs = process([__file__, "--inside", task, feature, folder, size], **variables)
        return json.loads(output), *costs

    def command(**variables: str) -> tuple[float, float]:
        words = child("prepare")[0]["command"] if feature == "sweep" else case["command"]
        return process(["-m", "neuronet", *words], **variables)[1:]

    case = child("prepare")[0]
    if size == "small":
        child("once")  # compiles whatever the disk lacks
    call, _, peak = child("call")
    row = [feature, case["input"], call, peak, *(command() if case["command"] else (None, None)), None, None, None]
    if cold and size == "small":
        with tempfile.TemporaryDirectory() as empty:
            row[6] = command(NUMBA_CACHE_DIR=empty)[0] if case["command"] else child("once", NUMBA_CACHE_DIR=empty)[1]
    if feature in BATCHES and size == "large":
        row[7] = child("call", NUMBA_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")[0] / call
    if case["peer"]:
        row[8] = f"{child('peer')[0] / call:.1f} ({case['peer']})"
    return row


def show(row: Sequence[object]) -> None:
    cells = ["" if each is None else f"{float(f'{each:.3g}'):g}" if isinstance(each, float) else each for each in row]
    print("| {:26} | {:18} | {:>7} | {:>5} | {:>9} | {:>5} | {:>6} | {:>14} | {} |".format(*cells), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="words of which a feature's name must hold one; by default all")
    parser.add_argument("--sizes", nargs="+", choices=["small", "large"], default=["small", "large"])
    parser.add_argument("--warm", action="store_true", help="leave out the cold runs, which take half of the time")
    parser.add_argument("--peers", action="store_true", help=f"then run {', '.join(PEERS)}, which need the data sets")
    parser.add_argument("--folder", type=Path, help="keep the inputs here, for the next run")
    parser.add_argument("--inside", nargs=4, help=argparse.SUPPRESS)
    asked = parser.parse_args()
    if asked.inside:
        return print(json.dumps(inside(*asked.inside)))
    show(HEADER)
    show(["---"] * len(HEADER))
    with tempfile.TemporaryDirectory() as scratch:
        (folder := asked.folder or Path(scratch)).mkdir(exist_ok=True)
        for feature in FEATURES:
            for size in asked.sizes if any(word in feature for word in asked.only or [""]) else ():
                show(measure(feature, size, folder, not asked.warm))
    for script in PEERS if asked.peers else ():
        print(f"\n{script}.py", flush=True)
        subprocess.run([sys.executable, HERE / f"{script}.py"], check=True)


if __name__ == "__main__":
    main()
