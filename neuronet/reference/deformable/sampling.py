"""Reading an image onto a template's grid, and a template at displaced places."""

import numpy as np
from scipy.ndimage import correlate1d

from neuronet.compiled import kernel
from neuronet.reference.deformable.fit import Pose, inside
from neuronet.vision.pyramid import pyramid
from neuronet.vision.warp import warp


def pixels_of(shape: tuple[int, ...]) -> np.ndarray:
    """The (x, y) of every pixel, as (rows, columns, 2)."""
    return np.indices(shape[:2], np.float64)[::-1].transpose(1, 2, 0)


def on_image(pose: Pose, grid: tuple[int, ...], shape: tuple[int, ...]) -> np.ndarray:
    """Which pixels of a grid lie on an image of `shape`."""
    corners = np.array([(x, y) for x in (0, grid[1] - 1) for y in (0, grid[0] - 1)])
    return np.ones(grid, bool) if inside(pose(corners), shape).all() else inside(pose(pixels_of(grid)), shape)


def attention(grid: tuple[int, ...], anchors: np.ndarray, focus: float | None) -> np.ndarray:
    """The weight of each pixel: a bell about the anchors that is `focus` times as wide as they are, or else 1."""
    if focus is None:
        return np.ones(grid)
    scatter, offsets = np.cov(anchors.T, bias=True), pixels_of(grid) - anchors.mean(axis=0)
    precision = np.linalg.inv(focus**2 * (scatter + (np.trace(scatter) / 2 + 1e-3) * np.eye(2)))
    return np.exp(-((offsets @ precision) * offsets).sum(axis=2) / 2)


def registered(image: np.ndarray, maps: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Equation 8.2 for each of `maps`, which are those of `warp` and of about one scale."""
    corners = np.array([(row, column, 1) for row in (0, shape[0]) for column in (0, shape[1])])
    reached, scale = maps @ corners.T, float(np.sqrt(abs(np.linalg.det(maps[:, :, :2]))).mean())
    first = np.clip(reached.min(axis=(0, 2)) - 2 * scale - 1, 0, np.subtract(image.shape, 1)).astype(int)
    last = np.maximum(reached.max(axis=(0, 2)) + 2 * scale + 2, first + 1).astype(int)
    part = image[first[0] : last[0], first[1] : last[1]]
    # Sampling alone would alias a large object, so its surroundings are shrunk first.
    (small,) = pyramid(part, [min(1.4 / scale, 1)])
    moved = maps * (ratio := np.divide(small.shape, part.shape))[:, None]
    moved[:, :, 2] = (maps[:, :, 2] - first + 0.5) * ratio - 0.5
    return warp(small[None], moved, shape, np.zeros(len(maps), int))


def softened(image: np.ndarray) -> np.ndarray:
    """What `Spline` gives at whole pixels."""
    taps = np.array([1, 6, 1]) / 8
    return correlate1d(correlate1d(image, taps, 0, np.float64, "nearest"), taps, 1, mode="nearest")


class Spline:
    """Maps (channels, rows, columns) as quadratic B-splines, which have a continuous slope and never overshoot.

    Beyond the border, the outermost pixels repeat.
    """

    def __init__(self, maps: np.ndarray) -> None:
        self._padded = np.pad(np.asarray(maps, np.float64), [(0, 0), (2, 2), (2, 2)], "edge")

    def __call__(self, field: np.ndarray) -> np.ndarray:
        """F, dF/dy and dF/dx at x + U(x), as (3, channels, rows, columns)."""
        out = np.empty((3, len(self._padded), *field.shape[1:]))
        _sample(self._padded, np.ascontiguousarray(field, np.float64), out)
        return out


@kernel
def _sample(padded: np.ndarray, field: np.ndarray, out: np.ndarray) -> None:
    channels, height, width = padded.shape
    u64 = np.uint64  # unsigned indices spare numba's test for negative ones
    for r in range(field.shape[1]):
        for c in range(field.shape[2]):
            y, x = r + 2.5 + field[0, r, c], c + 2.5 + field[1, r, c]
            y, x = min(y if y > 1 else 1.0, height - 1.000001), min(x if x > 1 else 1.0, width - 1.000001)  # NaN too
            top, left, s, t = u64(int(y) - 1), u64(int(x) - 1), y - int(y), x - int(x)
            for k in range(channels):
                value = down = across = 0.0
                for i, weight, slope in (
                    (0, (1 - s) ** 2 / 2, s - 1),
                    (1, 0.5 + s - s * s, 1 - 2 * s),
                    (2, s * s / 2, s),
                ):
                    row = top + u64(i)
                    a, b, d = padded[k, row, left], padded[k, row, left + u64(1)], padded[k, row, left + u64(2)]
                    bend = t * (a - 2 * b + d)
                    line = (a + b) / 2 + t * (b - a + bend / 2)
                    value, down, across = value + weight * line, down + slope * line, across + weight * (b - a + bend)
                out[0, k, r, c], out[1, k, r, c], out[2, k, r, c] = value, down, across
