"""Polygons as arrays of (x, y) points: their lengths and areas, and where a closed one crosses itself."""

import numpy as np

from neuronet.compiled import kernel

_RUN = 8  # sides that share a bounding box in the search for crossings


def arc_lengths(points: np.ndarray) -> np.ndarray:
    """The distance along an open polygon to each of its points."""
    return np.concatenate([[0], np.hypot(*(points[1:] - points[:-1]).T).cumsum()])


def interpolated(places: np.ndarray, known: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The points at `places`, given those at `known` places."""
    return np.column_stack([np.interp(places, known, axis) for axis in points.T])


def resampled(points: np.ndarray, count: int, closed: bool = False) -> np.ndarray:
    """`count` points evenly spaced along a polygon, from its first."""
    points = np.vstack([points, points[:1]]) if closed else points
    lengths = arc_lengths(points)
    return interpolated(np.linspace(0, lengths[-1], count, endpoint=not closed), lengths, points)


def signed_area(points: np.ndarray) -> float:
    """Positive when the points turn from x towards y."""
    x, y = (points - points[0]).T
    return float(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2


def distances(points: np.ndarray, polygon: np.ndarray, closed: bool = False) -> np.ndarray:
    """From each point to the nearest place on a polygon."""
    polygon = np.vstack([polygon, polygon[:1]]) if closed or len(polygon) == 1 else polygon
    sides, offsets = np.diff(polygon, axis=0), points[:, None] - polygon[:-1]
    along = ((offsets * sides).sum(axis=2) / np.maximum((sides**2).sum(axis=1), 1e-12)).clip(0, 1)
    return np.linalg.norm(offsets - along[..., None] * sides, axis=2).min(axis=1)


def enclosed(points: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The pixels whose centres lie inside a closed polygon."""
    ends, rows = np.roll(points, -1, axis=0), np.arange(shape[0])[:, None]
    row, side = np.nonzero((points[:, 1] <= rows) != (ends[:, 1] <= rows))
    (x, y), (dx, dy) = points[side].T, (ends - points)[side].T
    flips = np.zeros((shape[0], shape[1] + 1), np.uint8)
    np.add.at(flips, (row, np.ceil(x + (row - y) * dx / dy).clip(0, shape[1]).astype(int)), 1)
    return flips.cumsum(axis=1, dtype=np.uint8)[:, :-1] % 2 == 1


def crosses_itself(points: np.ndarray) -> bool:
    return mark_crossings(np.ascontiguousarray(points, np.float64), np.zeros(len(points), bool)) > 0


@kernel
def mark_crossings(points: np.ndarray, crossed: np.ndarray) -> int:
    """Marks the ends of the sides of a closed polygon that meet others. Returns the most sides in a loop so made."""
    count, loop = len(points), 0
    # Most contours wind once about their centre without turning back, and those cannot cross themselves.
    middle_x = middle_y = 0.0
    for i in range(count):
        middle_x, middle_y = middle_x + points[i, 0] / count, middle_y + points[i, 1] / count
    turns = 0
    for i in range(count):
        x, y = points[i - 1, 0] - middle_x, points[i - 1, 1] - middle_y
        u, v = points[i, 0] - middle_x, points[i, 1] - middle_y
        turns += 2 if x * v <= y * u else int(y < 0 <= v)
    if turns == 1:
        return 0
    for first in range(0, count, _RUN):
        last = min(first + _RUN, count)
        left, top, right, bottom = np.inf, np.inf, -np.inf, -np.inf
        for i in range(first, last + 1):
            x, y = points[i if i < count else 0, 0], points[i if i < count else 0, 1]
            left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
        for j in range(first + 2, count):
            after = j + 1 if j + 1 < count else 0
            x, y, u, v = points[j, 0], points[j, 1], points[after, 0], points[after, 1]
            if max(x, u) < left or min(x, u) > right or max(y, v) < top or min(y, v) > bottom:
                continue
            for i in range(max(first, 1 if after == 0 else 0), min(last, j - 1)):
                ax, ay, bx, by = points[i, 0] - x, points[i, 1] - y, points[i + 1, 0] - x, points[i + 1, 1] - y
                turn = (bx - ax) * (v - y) - (by - ay) * (u - x)
                # Where the two lines meet, as a share of each side. Parallel sides give NaN or infinity.
                mine, other = (ay * (u - x) - ax * (v - y)) / turn, (ay * bx - ax * by) / turn
                if abs(turn) > 1e-12 and -1e-9 <= mine <= 1 + 1e-9 and -1e-9 <= other <= 1 + 1e-9:
                    crossed[i] = crossed[i + 1] = crossed[j] = crossed[after] = True
                    loop = max(loop, min(j - i, count - j + i))
    return loop
