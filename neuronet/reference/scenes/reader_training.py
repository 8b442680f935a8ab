"""Training a reader, from images of strings with a labelled box around each symbol."""

import os
from collections.abc import Iterator, Sequence

import numpy as np
lazy from scipy.cluster.vq import kmeans

from neuronet.data.datasets import Data, dataset
from neuronet.data.files import FilePath
from neuronet.data.truth import load_truth
from neuronet.errors import DataError, require_whole
from neuronet.reference.scenes import lines
from neuronet.reference.scenes.learning import Known, learn_namer
from neuronet.reference.scenes.reader import StringReader
from neuronet.reference.scenes.settings import Reading
from neuronet.settings import changed
from neuronet.vision.scoring import Truth
from neuronet.vision.warp import warp

_STRETCH = 0.2  # of a copy of a line: the range of the log of its aspect ratio
_MARGIN = 0.12  # the most of its height that is added above, and below; a third of that may be cut off
_PEN = 0.4  # the range of the log of the gamma on its ink, which makes strokes thinner or bolder
_SURVEYED = 400  # copies from which the shapes of the slices are learned


def _copies(
    images: Sequence[np.ndarray], truths: Sequence[Truth], labels: list[str], s: Reading, random: np.random.Generator
) -> Iterator[Known]:
    """The lines without end, each time with another slant, width, margin and pen."""
    while True:
        for number in random.permutation(len(images)):
            image, boxes = images[number], truths[number].places
            (rows, columns), wider = image.shape, np.exp(random.uniform(-_STRETCH, _STRETCH))
            slant, margins = random.uniform(-s.slant, s.slant), random.uniform(-_MARGIN / 3, _MARGIN, 2) * rows
            top, left = round(margins[0]), abs(slant) * rows / 2 + 1
            linear, corner = np.array([[1, 0], [slant, wider]]), np.array([top, left - slant * rows / 2])
            back = np.linalg.inv(linear)
            shape = max(rows + top + round(margins[1]), 1), round(columns * wider + 2 * left)
            # The blank rim of the source repeats around it.
            copy = warp(np.pad(image, 1)[None], [np.column_stack([back, back @ (0.5 - corner) + 0.5])], shape)[0]
            pen = np.rint(255 * np.linspace(0, 1, 256) ** np.exp(random.uniform(-_PEN, _PEN))).astype(np.uint8)
            centres, sizes = (boxes[:, :2] + boxes[:, 2:] / 2)[:, ::-1] @ linear.T + corner, boxes[:, 2:] * (wider, 1)
            poses = lines.poses_of(np.hstack([centres[:, ::-1] - sizes / 2, sizes]), s.grid)
            yield Known(lines.levels_of(pen[copy]), poses, np.searchsorted(labels, truths[number].labels or ()))


def _shapes(scenes: Iterator[Known], count: int, random: np.random.Generator) -> np.ndarray:
    """A few shapes of slice, of which one is near to most symbols: the centres of k-means."""
    surveyed = (next(scenes) for _ in range(_SURVEYED))
    shapes = np.concatenate([lines.shapes_of(each.poses, each.image.shape[0]) for each in surveyed])
    weights = np.array([2, 1, 1])  # a window's row matters about twice as much as the log of its size
    return kmeans(shapes * weights, random.choice(shapes * weights, count))[0] / weights


def _checked(truths: Sequence[Truth], count: int, source: str) -> list[str]:
    """The classes."""
    if len(truths) != count:
        raise DataError(f"there are {count} images, but truth for {len(truths)}")
    if any(each.places.ndim != 2 or (len(each) and each.labels is None) for each in truths):
        raise DataError(f"{source}: a reader needs a box and a label for each symbol")
    if not (labels := sorted({label for each in truths for label in each.labels or ()})):
        raise DataError(f"{source}: there are no symbols to learn from")
    return labels


def train_reader(data: Data, truth: FilePath | Sequence[Truth], *, seed: int = 0, **changes: object) -> StringReader:
    """Learn to read strings of any length.

    Parameters
    ----------
    data
        Images, each cropped to one line of writing, in any form of DATA.
    truth
        The box and label of every symbol: a truth file, or a `Truth` for each image. Images with none are unused.
    **changes
        Settings that differ from those of `Reading`. A misspelt one is an error.
    """
    require_whole("seed", seed, 0)
    settings, strings, random = changed(Reading(), changes), dataset(data), np.random.default_rng(seed)
    if isinstance(truth, str | os.PathLike):
        truths, source = load_truth(truth, strings.names), str(truth)
    else:
        truths, source = list(truth), "truth"
    labels, used = _checked(truths, len(strings), source), [k for k, each in enumerate(truths) if len(each)]
    scenes = _copies([lines.ink(strings.images[k]) for k in used], [truths[k] for k in used], labels, settings, random)
    shapes, side = _shapes(scenes, settings.slices, random), settings.grid
    namer = learn_namer(
        scenes, lambda image: lines.slices(shapes, image.shape, side), settings, (side, side), len(labels), random
    )
    return StringReader(settings, labels, shapes, namer)
