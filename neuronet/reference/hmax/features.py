"""From images to their least distances from the prototypes, shared among threads."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from PIL import Image

from neuronet.compiled import in_threads, spans
from neuronet.data.checkpoint import NOWHERE, Checkpoint
from neuronet.data.images import Images
from neuronet.errors import TooLargeError
from neuronet.progress import progress
from neuronet.reference.hmax.prototypes import Prototypes
from neuronet.reference.hmax.s1_c1 import c1
from neuronet.reference.hmax.settings import Settings

# Given the number of an image and those of some bands, its C1 there before saturation: worked out, or looked up.
BandsOf = Callable[[int, Sequence[int]], list[np.ndarray]]

_LONGEST = 64  # heights; a longer image is made lower
_MOST_PIXELS = 1 << 25  # the search numbers its windows in single precision
_AT_ONCE = 64  # images in a step of the progress bar


def resized(image: np.ndarray, settings: Settings) -> np.ndarray:
    rows, columns = image.shape
    if settings.resize and settings.height is not None:
        scale = settings.height * min(1 / rows, _LONGEST / columns)
        rows, columns = max(round(rows * scale), 1), max(round(columns * scale), 1)
    if rows * columns > _MOST_PIXELS:
        raise TooLargeError(
            f"HMAX takes at most {_MOST_PIXELS:,} pixels, not {columns}x{rows}; resize, or lower height"
        )
    if (rows, columns) == image.shape:
        return image
    return np.asarray(Image.fromarray(image).resize((columns, rows), Image.Resampling.BICUBIC))


def saturated(band: np.ndarray, settings: Settings) -> np.ndarray:
    """Divisive normalization among the orientations of each cell, so that faint contours count like strong ones."""
    if settings.saturation is None:
        return band
    return band / (np.sqrt(np.einsum("yxo,yxo->yx", band, band)) + np.float32(settings.saturation))[..., None]


def bands_of(images: Images, settings: Settings, threads: int | None = 1) -> BandsOf:
    def bands(number: int, which: Sequence[int]) -> list[np.ndarray]:
        return in_threads(partial(c1, resized(images[number], settings)), which, threads)

    return bands


def least_distances(
    prototypes: Prototypes,
    bands: BandsOf,
    count: int,
    settings: Settings,
    threads: int | None = None,
    checkpoint: Checkpoint = NOWHERE,
) -> np.ndarray:
    """An array (image, prototype) for `count` images. Threads share the images, or the sides of a lone one."""

    def work(number: int) -> np.ndarray:
        own = [saturated(band, settings) for band in bands(number, range(settings.bands))]
        return prototypes.matches(own, threads if count == 1 else 1).distances

    distances = np.empty((count, len(prototypes)), np.float32)
    done = 0
    if kept := checkpoint.resumed():
        done = len(kept[1]["distances"])
        distances[:done] = kept[1]["distances"]
    for start, stop in progress([span for span in spans(count, _AT_ONCE) if span[1] > done], "Finding C2"):
        distances[start:stop] = in_threads(work, range(start, stop), threads)
        checkpoint.offer(lambda stop=stop: ({}, {"distances": distances[:stop]}))  # type: ignore[misc]
    return distances
