"""The whole `model.detect` against OpenCV's cascades on the CMU+MIT faces, then its time and memory against pixels."""

import argparse
import math
import os
import platform
import resource
import statistics
import sys
import time

import cv2
import numpy as np
from PIL import Image, ImageOps

TILE = 750, 500  # width, height
TILES_ACROSS = 1, 2, 4, 8


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="faces")
    parser.add_argument("--part", choices=["test", "rotated"], default="test", help="test is the sets A and B")
    parser.add_argument("--lbp", default="lbp", metavar="FILE", help="lbpcascade_frontalface.xml, if it is not found")
    parser.add_argument("--threads", type=int, default=cv2.getNumberOfCPUs())
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--only", choices=["peers", "sizes"])
    return parser.parse_args()


def sizes(model, photograph: np.ndarray, repeats: int) -> None:
    """Sizes ascend and nothing ran before, so the peak of the process is that of the last size."""
    print("\nmegapixels  seconds  ms a megapixel  peak MB of the process")
    tile = np.asarray(ImageOps.fit(Image.fromarray(photograph), TILE))
    model.detect(tile)
    for across in TILES_ACROSS:
        image = np.tile(tile, (across, across))  # so that a large image is as busy as a small one
        megapixels, times = image.size / 1e6, []
        for _ in range(repeats):
            start = time.perf_counter()
            model.detect(image)
            times.append(time.perf_counter() - start)
        seconds = statistics.median(times)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        print(f"{megapixels:10g}  {seconds:7.3f}  {1000 * seconds / megapixels:14.1f}  {peak / 1e6:22.0f}", flush=True)


def peers(model, truths: dict, lbp: str, repeats: int) -> None:
    """The detectors take turns on each image, so that a busy spell of the machine falls on them all."""
    import neuronet
    from neuronet.experiments.compare_trials import FALSE_DETECTIONS, Trial
    from neuronet.experiments.opencv_peer import Cascade

    # A cascade does the same work at any threshold. Ours is timed at its own, and at the one that gives the curve.
    detectors = {"neuronet": (model, None), "neuronet, threshold -inf": (model, -math.inf)}
    for name, source in {"OpenCV frontalface_alt2": "alt2", "OpenCV LBP": lbp}.items():
        try:
            detectors[name] = Cascade(source), -math.inf
        except neuronet.NeuronetError as error:
            print(f"{name} is left out: {error}")
    images = [neuronet.load_image(path) for path in truths]
    rounds = []
    for _ in range(repeats):
        trials = [Trial(name, each, list(truths.values()), threshold) for name, (each, threshold) in detectors.items()]
        for path, image in zip(truths, images, strict=True):
            for trial in trials:
                trial.run(str(path), image)
        rounds.append([trial.seconds for trial in trials])
    seconds = np.median(rounds, axis=0).sum(axis=1)

    pixels, faces = sum(image.size for image in images), sum(map(len, truths.values()))
    print(f"\n{len(images)} images, {pixels / 1e6:.1f} megapixels, {faces} faces; the median of {repeats} runs")
    print(f"{'':26}{'recall at ' + ' / '.join(map(str, FALSE_DETECTIONS)) + ' false':29}seconds  times neuronet's")
    for trial, taken in zip(trials, seconds, strict=True):
        rates = " / ".join(f"{trial.scores.recall_at(false):.1%}" for false in FALSE_DETECTIONS)
        print(f"{trial.name:26}{rates:29}{taken:7.3f}  {taken / seconds[0]:16.2f}")
    own = trials[0].rates
    print(f"At its own threshold, neuronet finds {own.recall:.1%} with {own.false} false detections.")


def main() -> None:
    asked = arguments()
    os.environ["NUMBA_NUM_THREADS"] = str(asked.threads)  # read once, when numba is imported
    cv2.setNumThreads(asked.threads)
    import neuronet
    from neuronet.data.collections import cmu_mit

    print(f"{platform.machine()}, {asked.threads} threads a side, OpenCV {cv2.__version__}")
    try:
        model, truths = neuronet.load(asked.model), cmu_mit(asked.part)
    except neuronet.NeuronetError as error:
        sys.exit(f"error: {error}")
    if asked.only != "peers":
        sizes(model, neuronet.load_image(max(truths, key=lambda path: len(truths[path]))), asked.repeats)
    if asked.only != "sizes":
        peers(model, truths, asked.lbp, asked.repeats)


if __name__ == "__main__":
    main()
