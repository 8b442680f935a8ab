"""Regions: sets of (row, column) offsets, as (n, 2) integer arrays in reading order."""

import numpy as np

from neuronet.errors import require_whole

# The directions 0, 45, 90 and 135 degrees of section 9.2, anticlockwise from the right.
DIRECTIONS = ((0, 1), (-1, 1), (-1, 0), (-1, -1))


def rectangle(top: int, left: int, bottom: int, right: int) -> np.ndarray:
    """All offsets within the limits, both ends included."""
    return np.mgrid[top : bottom + 1, left : right + 1].reshape(2, -1).T


def box(side: int, centre: tuple[int, int] = (0, 0)) -> np.ndarray:
    """A square around `centre`. An even side reaches one pixel further up and to the left."""
    require_whole("the side of a box", side, 1)
    top, left = centre[0] - side // 2, centre[1] - side // 2
    return rectangle(top, left, top + side - 1, left + side - 1)


def wedge(angle: float, half_width: float, radius: int) -> np.ndarray:
    """The offsets within `radius` rows and columns, and within `half_width` radians of the direction `angle`."""
    square = box(2 * radius + 1)
    apart = np.angle(np.exp(1j * (np.arctan2(-square[:, 0], square[:, 1]) - angle)))
    return square[(abs(apart) <= half_width + 1e-9) & square.any(axis=1)]


def pair_wedges(radius: int, angle: float = np.pi / 4) -> list[np.ndarray]:
    """The four regions of the two-edge arrangements, as the book's wedges, each `angle` radians wide."""
    return [wedge(k * np.pi / 4, angle / 2, radius) for k in range(4)]


def wedges(radius: int = 4, count: int = 16) -> list[np.ndarray]:
    """The regions of the edge arrangements of chapter 8: `count` wedges that go once around (section 12.6)."""
    return [wedge(2 * np.pi * k / count, np.pi / count, radius) for k in range(count)]


def tiles(side: int) -> list[np.ndarray]:
    """In place of the wedges, 16 boxes that tile a square around the origin."""
    corners = range(-2 * side, 2 * side, side)
    return [rectangle(top, left, top + side - 1, left + side - 1) for top in corners for left in corners]


def pair_boxes(distance: int, side: int) -> list[np.ndarray]:
    """The four regions of the two-edge arrangements, as boxes (section 12.3)."""
    return [box(side, (distance * down, distance * right)) for down, right in DIRECTIONS]


def _offsets(points: np.ndarray) -> np.ndarray:
    """The distinct pixels of points written row + column i."""
    pixels = np.unique(np.round(points))
    return np.stack([pixels.real, pixels.imag], axis=1).astype(np.int64)


def pose_region(z: np.ndarray, scale: float, rotation: float) -> np.ndarray:
    """B_z of equation 8.1: the pixels that z reaches when scaled by 1 +- `scale` and turned by +- `rotation`."""
    point = complex(z[0], z[1])
    # Half-pixel steps leave no holes.
    scales = np.linspace(1 - scale, 1 + scale, 2 * int(2 * scale * abs(point) + 1) + 1)
    turns = np.linspace(-rotation, rotation, 2 * int(2 * rotation * (1 + scale) * abs(point) + 1) + 1)
    return _offsets(point * np.outer(scales, np.exp(1j * turns)))


def widened(region: np.ndarray, by: np.ndarray) -> np.ndarray:
    """Every sum of an offset of `region` and one of `by`."""
    return _offsets(np.add.outer(region @ (1, 1j), by @ (1, 1j)))


def bounding_box(region: np.ndarray) -> np.ndarray:
    return rectangle(*region.min(axis=0), *region.max(axis=0))


def spreads(points: np.ndarray, scale: float, rotation: float, side: int, boxes: bool) -> list[np.ndarray]:
    """B_z for each of the `points` (n, 2): where the range of poses takes the box of that `side` around it.

    With `boxes`, each is filled out to a rectangle.
    """
    if not scale and not rotation:
        return list(points[:, None] + box(side))
    regions = [widened(pose_region(z, scale, rotation), box(side)) for z in points]
    return [bounding_box(region) for region in regions] if boxes else regions


def grid_points(shape: tuple[int, int], stride: int = 1) -> np.ndarray:
    """The locations z of a reference grid, as (rows, columns, 2) offsets from its centre, the pixel `shape // 2`."""
    axes = [np.arange((size - 1) % stride // 2, size, stride) - size // 2 for size in shape]
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
