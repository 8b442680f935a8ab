"""The throughput of `neuronet sweep` with two jobs against one, on a sweep that takes one job over a minute.

Each side is the whole command, from Python's start to the saved plot, with the default of one thread a run.
"""

import argparse
import math
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from joblib import cpu_count

SWEEP = ["field-histograms", "--quick", "--set", "preset=tuned", "--grid", "passes=4,8"]


def timed(out: Path, seeds: int, jobs: int, threads: int = 1) -> float:
    options = {"--seeds": seeds, "--jobs": jobs, "--threads": threads, "--out": out}
    command = [sys.executable, "-m", "neuronet", "sweep", *SWEEP, *(f"{key}={value}" for key, value in options.items())]
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def seeds_for(seconds: float, out: Path) -> int:
    """From a short sweep, which also compiles the kernels. Its first two runs load them, and are not counted."""
    timed(out, 3, 1)
    saved = sorted(path.stat().st_mtime for path in out.glob("runs/*/run.json"))
    return math.ceil(seconds / min(saved[3] - saved[1], saved[5] - saved[3]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=62, help="of work for one job")
    parser.add_argument("--threaded", action="store_true", help="also time one job with two threads")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        seeds = seeds_for(options.seconds, Path(scratch, "short"))
        print(f"{' '.join(SWEEP)} --seeds {seeds}: {2 * seeds} runs, on {cpu_count()} cores")
        seconds, tables = {}, set()
        for jobs, threads in [(1, 1), (2, 1)] + [(1, 2)] * options.threaded:
            out = Path(scratch, f"{jobs}-{threads}")
            taken = seconds[jobs, threads] = timed(out, seeds, jobs, threads)
            tables.add((out / "results.csv").read_bytes())
            print(f"--jobs {jobs} --threads {threads}: {taken:.1f} s, {seconds[1, 1] / taken:.2f}x", flush=True)
    assert len(tables) == 1, "the results differ"
    print("The results are identical.")


if __name__ == "__main__":
    main()
