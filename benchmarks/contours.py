"""`fit_contour`, with its defaults, against scikit-image's two active contours: the same images and the same starts.

The peers have their own settings for each kind of image, which `--tune` chooses on other images of that kind. Dice is
the mean, and time the median, over the images. The tumours need `lgg-mri`, and are left out without it.
"""

import argparse
import platform
import time
from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np
import skimage
from scipy import ndimage
from skimage.filters import gaussian
from skimage.segmentation import active_contour, morphological_chan_vese
from threadpoolctl import threadpool_limits

from neuronet.errors import DataError
from neuronet.experiments.brain_contours import circle, dice, seed_in, tumours
from neuronet.experiments.brain_slices import slices
from neuronet.experiments.recovery_outlines import blob, filled, photographed
from neuronet.reference.deformable.contour import fit_contour
from neuronet.reference.deformable.polygons import enclosed

Case = tuple[np.ndarray, np.ndarray, np.ndarray]  # the image, the start and the true mask
REPEATS = 2  # of each fit, of which the quicker counts

# For `active_contour`: sigma, alpha, w_edge and the most steps. For `morphological_chan_vese`: smoothing and steps.
PEERS: dict[str, tuple[tuple, tuple]] = {
    "blobs": ((4, 0.001, 5, 400), (1, 42)),
    "noisy blobs": ((4, 0.001, 5, 50), (1, 27)),
    "stars": ((4, 0.001, 5, 50), (1, 22)),
    "blobs from a seed": ((4, 0.001, 5, 50), (1, 77)),
    "tumours": ((2, 0.001, 1, 50), (1, 4)),
    "tumours from a seed": ((4, 0.001, 1, 50), (1, 46)),
}


def drawn(kind: str, random: np.random.Generator, count: int) -> list[Case]:
    """Every other image is 128x128, and the rest 200x256."""
    cases = []
    for shape in ([(128, 128), (200, 256)] * count)[:count]:
        centre, radius = np.array(shape[::-1]) / 2, min(shape) * random.uniform(0.17, 0.26)
        outline = blob(random, centre, radius, 0.2)
        if kind == "stars":
            arms = 1 + 0.35 * np.cos(random.integers(4, 8) * np.arange(128) * 2 * np.pi / 128)
            outline = centre + circle(np.zeros(2), radius) * arms[:, None]
        ink = filled(outline, shape)
        start = circle(centre, 5) if "seed" in kind else circle(centre + random.normal(0, 0.15 * radius, 2), radius)
        cases.append((photographed(ink, random, 60 if "noisy" in kind else 15), start, ink > 0.5))
    return cases


def kinds(tuning: bool) -> dict[str, list[Case]]:
    random = np.random.default_rng(int(tuning))
    names = ("blobs", "noisy blobs", "stars", "blobs from a seed")
    cases = {kind: drawn(kind, random, 4 if tuning else 12) for kind in names}
    try:
        real = tumours(*slices(0))[not tuning]
    except DataError as error:
        print(f"no tumours: {error}")
        return cases
    discs = [circle(np.array(ndimage.center_of_mass(mask)[::-1]), (mask.sum() / np.pi) ** 0.5) for _, mask in real]
    cases["tumours"] = [(image, start, mask) for (image, mask), start in zip(real, discs, strict=True)]
    cases["tumours from a seed"] = [(image, seed_in(mask), mask) for image, mask in real]
    return cases


def ours(image: np.ndarray, start: np.ndarray) -> np.ndarray:
    return fit_contour(image, start).points


def snake(sigma: float, alpha: float, edge: float, steps: int, image: np.ndarray, start: np.ndarray) -> np.ndarray:
    settings = {"alpha": alpha, "beta": 0.1, "w_edge": edge, "gamma": 0.01, "max_num_iter": steps}
    return active_contour(gaussian(image, sigma), start[:, ::-1], **settings)[:, ::-1]


def level_set(smoothing: int, steps: int, image: np.ndarray, start: np.ndarray, **more: object) -> np.ndarray:
    return morphological_chan_vese(image, steps, start, smoothing, **more) > 0


def measured(method: Callable, cases: list[Case], on_masks: bool = False) -> tuple[float, float]:
    """Mean Dice and median seconds. Turning outlines into masks is not timed, for anyone."""
    scores, seconds = [], []
    for image, outline, truth in cases:
        start = enclosed(outline, image.shape) if on_masks else outline
        times = []
        for _ in range(REPEATS):
            before = time.process_time()
            found = method(image, start)
            times.append(time.process_time() - before)
        seconds.append(min(times))
        scores.append(dice(found if on_masks else enclosed(found, image.shape), truth))
    return float(np.mean(scores)), float(np.median(seconds))


def tuned(cases: list[Case]) -> tuple[tuple, tuple]:
    """For each peer, the quickest settings that come within 0.002 of its best Dice."""
    grid = product((2, 4), (0.001, 0.02), (1, 5), (50, 400))
    snakes = {each: measured(partial(snake, *each), cases) for each in grid}
    sets = {}
    for smoothing in (1, 2):
        scores: list[float] = []
        for image, start, truth in cases:
            watch = partial(lambda truth, add, found: add(dice(found > 0, truth)), truth, scores.append)
            level_set(smoothing, 80, image, enclosed(start, image.shape), iter_callback=watch)
        for steps, score in list(enumerate(np.reshape(scores, (len(cases), -1)).mean(axis=0)))[1:]:
            sets[smoothing, steps] = score, smoothing * steps

    def quickest(tried: dict) -> tuple:
        best = max(score for score, _ in tried.values())
        return min((each for each in tried if tried[each][0] >= best - 0.002), key=lambda each: tried[each][1])

    return quickest(snakes), quickest(sets)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tune", action="store_true", help="print the peers' best settings, in some minutes")
    tuning = parser.parse_args().tune
    print(f"{platform.machine()}, one thread, scikit-image {skimage.__version__}")
    for kind, cases in kinds(tuning).items():
        if tuning:
            print(f"{kind!r}: {tuned(cases)},", flush=True)
            continue
        print(f"{kind} ({len(cases)})")
        times = []
        for name, method, on_masks in (
            ("fit_contour", ours, False),
            ("active_contour", partial(snake, *PEERS[kind][0]), False),
            ("morphological_chan_vese", partial(level_set, *PEERS[kind][1]), True),
        ):
            measured(method, cases[:1], on_masks)  # compiles, and fills the caches
            score, seconds = measured(method, cases, on_masks)
            times.append(seconds)
            print(f"  {name:24} Dice {score:.4f} {seconds * 1000:7.1f} ms {seconds / times[0]:6.1f}x", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
