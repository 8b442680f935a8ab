"""Growing trees on MNIST's features, against scikit-learn's ExtraTreesClassifier.

Both get the same 0/1 matrix, the entropy criterion, and the same number of trees, queries, greatest depth and threads.
On such features an extra tree's random threshold is no handicap, since every threshold gives the same split. Each side
runs in a fresh process. Its memory is the peak of that process during `fit`, with the matrix, less what it held before
the matrix was read. neuronet runs twice: as it comes, choosing a query on 200 data points, and on all of them, as
scikit-learn does.
"""

import argparse
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier

import neuronet
from neuronet.compiled import all_cores
from neuronet.reference.trees import TrainingSet, preset
from neuronet.reference.trees.bits import unpack
from neuronet.reference.trees.preprocessing import looks, placed
from neuronet.reference.trees.settings import LARGEST_SAMPLE

SIDES = ("scikit-learn", "neuronet", "neuronet, all the data at a node", "neuronet, from packed bits")


def peak_megabytes() -> float:
    status = Path("/proc/self/status")  # on Linux, ru_maxrss starts from the parent's peak
    if status.exists():
        return int(status.read_text().split("VmHWM:")[1].split()[0]) / 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def save_features(folder: Path, options: argparse.Namespace) -> None:
    train, test = neuronet.load_data("mnist"), neuronet.load_data("mnist:test")
    settings = preset("tuned", {"copies": 1, "pool": options.features})
    training = TrainingSet(train.images[: options.images], train.labels[: options.images].astype(int), settings)
    order = np.random.default_rng(0).permutation(len(training.rows))  # they come sorted by class
    unseen = next(looks(np.asarray(placed(test.images, training.settings, training.framing)), training.settings))
    for part, rows, classes in (
        ("train", training.rows[order], training.classes[order]),
        ("test", training.queries.rows(unseen), test.labels.astype(int)),
    ):
        np.save(folder / f"{part}-packed.npy", rows.view(np.uint8))
        np.save(folder / f"{part}-matrix.npy", unpack(rows, 64 * rows.shape[1]))
        np.save(folder / f"{part}-classes.npy", classes)


def measure(side: str, folder: Path, options: argparse.Namespace) -> tuple[float, float, float]:
    """Seconds and megabytes to fit, and the rate on the test digits."""
    form = "packed" if side == SIDES[3] else "matrix"
    if side == SIDES[0]:
        estimator = ExtraTreesClassifier(
            options.trees,
            criterion="entropy",
            max_features=options.queries,
            max_depth=options.depth,
            n_jobs=options.threads,
            random_state=0,
        )
    else:
        estimator = neuronet.BinaryTreesClassifier(
            options.trees,
            queries=options.queries,
            depth=options.depth,
            packed=form == "packed",
            threads=options.threads,
        )
        estimator.set_params(**({"sample": LARGEST_SAMPLE} if side == SIDES[2] else {}))
    estimator.fit(np.eye(8, options.queries, dtype=np.uint8), np.arange(8))  # loads or compiles the code

    before = peak_megabytes()
    features, classes = np.load(folder / f"train-{form}.npy"), np.load(folder / "train-classes.npy")
    start = time.perf_counter()
    if side == SIDES[0]:  # it converts to float32 in any case, and reads that faster by columns
        features = np.asfortranarray(features, np.float32)
        start = time.perf_counter()
    estimator.fit(features, classes)
    seconds, megabytes = time.perf_counter() - start, peak_megabytes() - before
    return (
        seconds,
        megabytes,
        estimator.score(np.load(folder / f"test-{form}.npy"), np.load(folder / "test-classes.npy")),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    defaults = {"images": 60_000, "features": 8192, "trees": 100, "queries": 128, "depth": 30, "threads": all_cores()}
    for name, value in defaults.items():
        parser.add_argument(f"--{name}", type=int, default=value)
    options = parser.parse_args()
    print(", ".join(f"{name} {value}" for name, value in vars(options).items()))
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        save_features(Path(folder), options)
        for side in SIDES:
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                results[side] = process.submit(measure, side, Path(folder), options).result()
            (seconds, megabytes, rate), peer = results[side], results[SIDES[0]]
            ratios = f"{peer[0] / seconds:.1f} times as fast in {megabytes / peer[1]:.1%} of the memory"
            print(f"{side}: {seconds:.2f} s, {megabytes:.0f} MB, {rate:.2%}; {ratios}", flush=True)


if __name__ == "__main__":
    main()
