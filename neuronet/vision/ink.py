"""Telling ink from paper in a picture. Ink is a float32 map of how far each pixel stands out; paper and noise are 0."""

import numpy as np
from PIL import Image
lazy from scipy.ndimage import grey_closing

FAINT = 20  # grey levels: a smaller difference is noise, not ink
STRONG = 0.4  # of the strongest ink
SPECK = 0.02  # of the ink: a detached mark with less is dirt
_PLAIN = 0.7  # the share of a typical border that must be ground; USPS digits cover a good part of theirs


def border_pixels(images: np.ndarray) -> np.ndarray:
    return np.concatenate([images[..., 0, :], images[..., -1, :], images[..., :, 0], images[..., :, -1]], -1)


def mostly_paper(sample: np.ndarray) -> bool:
    """Whether a scene may be mostly paper. This spares photographs a closer look."""
    return sample.shape[1] > 1 and bool(np.mean(abs(np.diff(sample.astype(np.int16))) <= FAINT) >= _PLAIN)


def plain_levels(sample: list[np.ndarray]) -> tuple[int, int] | None:
    """The levels of ground and ink, if the images are figures on one plain ground."""
    borders = [border_pixels(image).astype(np.int16) for image in sample]
    ground = int(np.median([np.median(border) for border in borders]))
    darkest, lightest = (int(level) for level in np.median([(image.min(), image.max()) for image in sample], axis=0))
    ink = lightest if lightest - ground >= ground - darkest else darkest
    plain = np.median([np.mean(np.abs(border - ground) <= FAINT) for border in borders]) >= _PLAIN
    return (ground, ink) if plain and abs(ink - ground) > FAINT else None


def reduced(image: np.ndarray, side: int = 400) -> tuple[np.ndarray, int]:
    """Float levels, averaged down to under twice `side`, and the factor. That saves time and quietens noise."""
    factor = max(1, max(image.shape) // side)
    return np.asarray(Image.fromarray(image).reduce(factor), np.float32), factor


def on_plain_paper(levels: np.ndarray, faint: float = FAINT) -> np.ndarray:
    """The ink of any figure, whether darker or lighter than the border."""
    rows, columns = np.broadcast_arrays(np.arange(levels.shape[0])[:, None], np.arange(levels.shape[1]))
    border = border_pixels(levels)
    # Light is seldom even, so the paper is a plane, fitted to the part of the border that ink has not reached.
    distance = np.abs(border - np.percentile(border, 50, method="lower"))
    bare = distance <= 3 * np.median(distance)
    places = np.stack([np.ones(len(border)), border_pixels(rows), border_pixels(columns)], 1)
    level, down, across = np.linalg.lstsq(places[bare], border[bare])[0]
    ink = levels - (level + down * rows[:, :1] + across * columns[:1])
    return _above_noise(-ink if -ink.min() > ink.max() else ink, border_pixels(ink), faint)


def on_any_paper(levels: np.ndarray, faint: float = FAINT) -> np.ndarray:
    """The ink of dark strokes, under any light and beside any edge: what a closing fills in."""
    reach = max(levels.shape) // 8 + 1
    # The padding carries a shadow or a table on beyond the border, so that no strip of it passes for a stroke.
    paper = grey_closing(np.pad(levels, reach, "edge"), 2 * reach + 1, mode="nearest")[reach:-reach, reach:-reach]
    ink = paper - levels
    ink -= np.median(ink[::3, ::3])  # the closing rides on top of the noise
    return _above_noise(ink, ink[::3, ::3], faint)


def _above_noise(ink: np.ndarray, bare: np.ndarray, faint: float) -> np.ndarray:
    noise = 1.5 * np.median(np.abs(bare))
    if ink.max() < max(faint, 5 * noise):
        return np.zeros(ink.shape, np.float32)
    return np.maximum(ink - 2.5 * noise, 0).astype(np.float32)


def box_of(ink: np.ndarray) -> np.ndarray:
    """[[top, left], [bottom, right]] around the strong ink, ends excluded, leaving out specks."""
    strong = ink >= STRONG * ink.max()
    limits = []
    for profile in (strong.sum(1), strong.sum(0)):
        runs = np.cumsum(profile == 0)
        mass = np.bincount(runs, profile)
        kept = np.flatnonzero((profile > 0) & (mass[runs] >= min(SPECK * mass.sum(), mass.max())))
        limits.append((kept[0], kept[-1] + 1))
    return np.array(limits).T


def centre_of(ink: np.ndarray, box: np.ndarray, centring: str) -> np.ndarray:
    if centring == "box" or not ink.any():
        return (box[0] + box[1] - 1) / 2
    return np.array([profile @ np.arange(len(profile)) for profile in (ink.sum(1), ink.sum(0))]) / ink.sum()


def poses(inks: np.ndarray, centring: str) -> tuple[np.ndarray, np.ndarray]:
    """The centre (row, column) and the longer side of each figure in a stack, specks and all."""
    strong = inks >= STRONG * inks.max((1, 2), keepdims=True)
    centres, extents = [], []
    for axis in (2, 1):
        used, mass = strong.any(axis), inks.sum(axis)
        first, last = used.argmax(1), used.shape[1] - used[:, ::-1].argmax(1)
        weighted = (mass * np.arange(mass.shape[1])).sum(1) / np.maximum(mass.sum(1), 1)
        centres.append(weighted if centring == "mass" else (first + last - 1) / 2)
        extents.append(last - first)
    return np.transpose(centres), np.max(extents, 0)


def stroke_width(marked: np.ndarray) -> float:
    """Twice the area of a mask over its outline, where that is not the picture's own border."""
    outline = np.count_nonzero(marked[1:] != marked[:-1]) + np.count_nonzero(marked[:, 1:] != marked[:, :-1])
    return 2 * int(np.count_nonzero(marked)) / max(int(outline), 1)
