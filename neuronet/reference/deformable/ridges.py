"""Ridge features (section 12.4): a pixel that outshines both its sides, by more than it differs along the curve."""

from typing import Literal, NamedTuple

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.linalg import spsolve

from neuronet.reference.deformable.polygons import arc_lengths, interpolated

Polarity = Literal["either", "light", "dark"]
SIGNS = {"either": (1, -1), "light": (1,), "dark": (-1,)}
WIDTHS = (2, 3, 4, 6, 9, 13)  # the distances to a ridge's sides that are tried
_DIRECTIONS = np.array([[1, 0], [1, 1], [0, 1], [-1, 1]]) / np.sqrt([[1], [2], [1], [2]])
_NARROW_ENOUGH = 0.7  # of the contrast at the best width
_BENDING, _STRETCHING, _ANCHORING = 30.0, 1.0, 0.002  # weights in `centred`, against 1 for a pixel of clear ridge


class Ridge(NamedTuple):
    """A kind of ridge, and the image made ready to look for it."""

    relief: np.ndarray  # smoothed, and negated if the ridge is dark
    across: int  # |mu|: the distance to its sides
    contrast: float  # by how much it typically outshines them

    def at(self, points: np.ndarray) -> np.ndarray:
        return ndimage.map_coordinates(self.relief, (points[..., 1], points[..., 0]), order=1, mode="nearest")


def relief_of(image: np.ndarray, sign: int, across: int) -> np.ndarray:
    return ndimage.gaussian_filter(image * np.float32(sign), across / 3, mode="nearest", truncate=3)


def is_ridge(centre: np.ndarray, left: np.ndarray, right: np.ndarray, ahead: np.ndarray, floor: float) -> np.ndarray:
    """Equation 4.1, with a least contrast."""
    return centre - np.maximum(left, right) > np.maximum(np.abs(centre - ahead), floor)


def _neighbours(relief: np.ndarray, across: int) -> np.ndarray:
    """For each pixel and each of four directions, the left side, the right side and the pixel ahead: (3, 4, ...)."""
    sides, (rows, columns) = _DIRECTIONS[:, ::-1] * (-across, across), relief.shape
    steps = np.rint([sides, -sides, _DIRECTIONS * across / 2]).astype(int) + across
    padded = np.pad(relief, across, "edge")
    return np.array([[padded[y : y + rows, x : x + columns] for x, y in each] for each in steps])


def ridge_features(ridge: Ridge, floor: float) -> np.ndarray:
    """(4, rows, columns) bool, for curves at 0, 45, 90 and 135 degrees from x towards y."""
    left, right, ahead = _neighbours(ridge.relief, ridge.across)
    return is_ridge(ridge.relief, left, right, ahead, floor * ridge.contrast)


def normals_of(points: np.ndarray) -> np.ndarray:
    tangents = np.gradient(points, axis=0)
    return tangents[:, ::-1] * (-1, 1) / np.maximum(np.hypot(*tangents.T), 1e-9)[:, None]


def heights(ridge: Ridge, points: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """(2, points, shifts): how far a curve, moved along its normals, stands above each of its sides."""
    offsets = np.add.outer([0, -ridge.across, ridge.across], shifts)
    values = ridge.at(points[:, None] + offsets[:, None, :, None] * normals_of(points)[:, None])
    return values[0] - values[1:]


def ridge_near(image: np.ndarray, points: np.ndarray, reach: float, sign: int, across: int | None) -> Ridge:
    """The narrowest kind of ridge that has most of the contrast to be found within `reach` of a curve."""
    kinds = []
    for width in WIDTHS if across is None else (across,):
        ridge = Ridge(relief_of(image, sign, width), width, 0)
        tops = heights(ridge, points, np.arange(-reach, reach + 1)).min(axis=0)
        # Averaged along the curve first, or the greatest of many noisy values would favour the narrowest.
        contrast = ndimage.uniform_filter1d(tops, 5, axis=0).max(axis=1).clip(0).mean()
        kinds.append(ridge._replace(contrast=float(contrast)))
    best = max(kind.contrast for kind in kinds)
    return next(kind for kind in kinds if kind.contrast >= _NARROW_ENOUGH * best)


def clarity(ridge: Ridge, points: np.ndarray) -> float:
    """The median height of a curve above its sides, over the noise in that measure beside it."""
    beside = np.arange(2 * ridge.across, 2 * ridge.across + 6)
    rises = heights(ridge, points, np.concatenate([[0], beside, -beside]))
    # Differences along the curve, so that a second line next to it does not count as noise.
    others, lag = rises[:, :, 1:].mean(axis=0), min(2 * ridge.across, len(points) - 1)
    noise = 1.48 / 2**0.5 * np.median(np.abs(others[lag:] - others[:-lag]))
    return float(np.median(rises[:, :, 0].min(axis=0)) / max(noise, 0.3))


def centred(ridge: Ridge, start: np.ndarray, points: np.ndarray) -> np.ndarray:
    """A curve of points about a pixel apart, moved onto the crest to a fraction of a pixel.

    Each point measures the crest along its normal. The displacement from `start` is the smooth one that agrees best.
    """
    count, shifts = len(points), np.linspace(-1, 1, 9) * (1 + ridge.across / 4)
    slope = sparse.diags([-1.0, 1.0], [0, 1], (count - 1, count)).tocsr()
    bend = slope[1:] - slope[:-1]
    prior = _STRETCHING * slope.T @ slope + _BENDING * bend.T @ bend + _ANCHORING * sparse.eye(count)
    prior, found, each = sparse.kron(prior, np.eye(2), "csc"), points - start, np.arange(count)
    for _ in range(3):
        normals, rises = normals_of(points), heights(ridge, points, shifts)
        profile = rises.mean(axis=0)
        top = profile[:, 1:-1].argmax(axis=1) + 1
        # At the crest the two sides are level, which interpolation between pixels does not bias as it does a peak.
        tilt = _tilt(ridge, points + normals * shifts[top, None], normals)
        crest = shifts[top] + tilt
        weights = (rises.min(axis=0)[each, top] / max(ridge.contrast, 1e-6)).clip(0, 1) ** 2
        wanted = weights * (((points - start) * normals).sum(axis=1) + crest)
        blocks = weights[:, None, None] * normals[:, :, None] * normals[:, None]
        data = sparse.bsr_matrix((blocks, each, np.arange(count + 1)))
        pulls = normals * wanted[:, None] + _ANCHORING * found
        points = start + spsolve(prior + data, pulls.ravel()).reshape(count, 2)
    return points


def _tilt(ridge: Ridge, points: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """How far along its normal each point is from where the two flanks of the ridge are level."""
    offsets = np.add.outer([-0.5, 0.5], np.array([-0.5, 0.5]) * ridge.across)
    values = ridge.at(points + offsets[..., None, None] * normals)
    before, after = values[:, 1] - values[:, 0]
    return ((before + after) / 2 / np.maximum(before - after, 1e-6)).clip(-0.75, 0.75)


def densely(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Places about a pixel apart along a curve, and its points there."""
    lengths = arc_lengths(points)
    places = np.linspace(0, lengths[-1], max(round(lengths[-1]), 2) + 1)
    return places, interpolated(places, lengths, points)
