"""Affine and smooth deformations of stacks of images.

A map is a (2, 3) matrix that takes the (row, column, 1) of an output pixel to the (row, column) at which the source is
sampled. Maps come in stacks, (m, 2, 3).
"""

from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import ArrayLike

from neuronet.compiled import in_threads, kernel, spans
from neuronet.errors import DataError, SettingError

_PIXELS_A_JOB = 1 << 19
_BEND_GRID = 4
# Beyond 45 degrees the moments describe a diagonal or flat figure, not a slanted upright one.
_LARGEST_SHEAR = 1.0


def warp(
    images: np.ndarray,
    maps: ArrayLike,
    shape: tuple[int, int],
    which: ArrayLike | None = None,
    bends: ArrayLike | None = None,
) -> np.ndarray:
    """Sample `images[which[k]]` bilinearly at `maps[k]`, giving (m, *shape) uint8.

    `which` defaults to 0, 1, ... `bends` (m, 2, g, g) adds a smooth displacement, in source pixels: its control values
    are spread evenly from corner to corner of the output. Edge pixels repeat beyond the border. Positions are rounded
    to 1/256 of a pixel, so whole shifts are exact copies.
    """
    images = _stack(images)
    maps = np.asarray(maps, np.float64)
    if maps.ndim != 3 or maps.shape[1:] != (2, 3) or not np.isfinite(maps).all():
        raise SettingError(f"maps must be finite and of shape (m, 2, 3); their shape is {maps.shape}")
    count = len(maps)
    which = np.arange(count) if which is None else np.asarray(which, np.int64)
    if which.shape != (count,) or ((which < 0) | (which >= len(images))).any():
        raise SettingError(f"each of the {count} maps needs the index of one of the {len(images)} images")
    bends = np.zeros((count, 2, 2, 2), np.float32) if bends is None else np.asarray(bends, np.float32)
    if bends.ndim != 4 or bends.shape[:2] != (count, 2) or min(bends.shape[2:]) < 2:
        raise SettingError(f"bends must have shape ({count}, 2, g, g) with g of 2 or more, not {bends.shape}")
    if min(shape) < 1:
        raise SettingError(f"shape must be at least 1 by 1, not {shape}")
    for axis in (1, 2):
        if images.shape[axis] == 1:  # the kernel always reads two neighbours
            images = images.repeat(2, axis)

    out = np.empty((count, *shape), np.uint8)
    inputs = [_read_only(each) for each in (images, maps, which, bends)]
    jobs = spans(count, max(1, _PIXELS_A_JOB // (shape[0] * shape[1])))
    in_threads(lambda span: _warp(*inputs, out, *span), jobs)
    return out


def compose(outer: ArrayLike, inner: ArrayLike) -> np.ndarray:
    """The maps that take a point through `inner` and then through `outer`. A single map is broadcast.

    Maps lead from output to source, so warping by `compose(a, b)` is warping by `a` and then warping the result by `b`.
    """
    outer = np.asarray(outer, np.float64)
    maps = outer[..., :2] @ np.asarray(inner, np.float64)
    maps[..., 2] += outer[..., 2]
    return maps


def upright(images: np.ndarray) -> np.ndarray:
    """Maps that remove the slant of each image, by shearing about the row of its ink's centre of mass.

    Ink is the distance from the median of the border. A blank image gets the identity.
    """
    images = _read_only(_stack(images))
    maps = np.tile(np.eye(2, 3), (len(images), 1, 1))
    in_threads(lambda span: _unslant(images, maps, *span), spans(len(images), 2048))
    return maps


def gains_by_upright(images: np.ndarray, classes: np.ndarray) -> bool:
    """Whether removing slant clearly helps to tell the classes apart: it does for handwriting, but not for / and |.

    The judge is the training error of the nearest class mean, which must fall by 15%.
    """
    _, classes = np.unique(classes, return_inverse=True)
    members = np.eye(classes.max() + 1)[classes]
    errors = []
    for stack in (images, warp(images, upright(images), images.shape[1:])):
        pixels = stack.reshape(len(stack), -1).astype(np.float64)
        means = np.rint(members.T @ pixels / members.sum(axis=0)[:, None])  # whole numbers sum exactly in any order
        errors.append(np.sum((pixels @ means.T - (means**2).sum(axis=1) / 2).argmax(axis=1) != classes))
    return bool(errors[1] < 0.85 * errors[0] - 10)  # ten images are within chance


def register(points: ArrayLike, reference: ArrayLike) -> np.ndarray:
    """Maps that take the three `reference` points (3, 2) to each image's `points` (n, 3, 2), all as (row, column)."""
    points, reference = np.asarray(points, np.float64), np.asarray(reference, np.float64)
    if points.shape[1:] != (3, 2) or reference.shape != (3, 2):
        raise DataError(f"anchors must have shapes (n, 3, 2) and (3, 2), not {points.shape} and {reference.shape}")
    if _collinear(reference[None])[0]:
        raise DataError("the three reference points lie on one line")
    if len(flat := np.flatnonzero(_collinear(points))):
        raise DataError(f"the three anchors of image {flat[0]} lie on one line, or are not finite")
    return points.transpose(0, 2, 1) @ np.linalg.inv(np.vstack([reference.T, np.ones(3)]))


@dataclass(frozen=True)
class Jitter:
    """The ranges of small random deformations about the centre of an image. Each is drawn uniformly, plus or minus."""

    shift: float = 0.0  # pixels
    rotation: float = 0.0  # radians
    scale: float = 0.0  # log of the size
    stretch: float = 0.0  # log of the aspect ratio
    shear: float = 0.0  # columns per row
    bend: float = 0.0  # pixels: the standard deviation of normal displacements on a 4x4 control grid

    def __post_init__(self) -> None:
        for field in fields(self):
            if not 0 <= (value := getattr(self, field.name)) < np.inf:
                raise SettingError(f"Jitter.{field.name} must be finite and 0 or more, not {value}")

    def posed(self, shares: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
        """Maps for images of `shape`. A row of `shares` has one from -1 to 1 for each range, and two for the shift."""
        ranges = (self.shift, self.shift, self.rotation, self.scale, self.stretch, self.shear)
        down, across, angle, scale, stretch, shear = (shares * ranges).T
        tall, wide = np.exp(scale + stretch / 2), np.exp(scale - stretch / 2)
        cos, sin = np.cos(angle), np.sin(angle)
        row, column = (shape[0] - 1) / 2, (shape[1] - 1) / 2
        maps = np.empty((len(shares), 2, 3))
        maps[:, 0, 0], maps[:, 0, 1] = cos * tall - sin * wide * shear, -sin * wide
        maps[:, 1, 0], maps[:, 1, 1] = sin * tall + cos * wide * shear, cos * wide
        maps[:, :, 2] = (row, column) - maps[:, :, 0] * row - maps[:, :, 1] * column + np.stack([down, across], 1)
        return maps

    def draw(
        self, rng: np.random.Generator, count: int, shape: tuple[int, int]
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """`count` maps for images of `shape`, and their bends, or None when `bend` is 0."""
        maps = self.posed(rng.uniform(-1, 1, (count, 6)), shape)
        if not self.bend:
            return maps, None
        return maps, rng.standard_normal((count, 2, _BEND_GRID, _BEND_GRID), np.float32) * np.float32(self.bend)


def _stack(images: np.ndarray) -> np.ndarray:
    images = np.asarray(images)
    if images.ndim != 3 or images.dtype != np.uint8 or 0 in images.shape[1:]:
        raise DataError(f"images must be a uint8 stack (n, rows, columns), not {images.dtype} {images.shape}")
    return images


def _read_only(array: np.ndarray) -> np.ndarray:
    # numba would compile a kernel once more for each mixture of writable and read-only arguments.
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def _collinear(triangles: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        sides = triangles[:, 1:] - triangles[:, :1]
        area = sides[:, 0, 0] * sides[:, 1, 1] - sides[:, 0, 1] * sides[:, 1, 0]
        return ~(np.abs(area) > 1e-9 * (sides**2).sum((1, 2)))


@kernel
def _warp(
    images: np.ndarray, maps: np.ndarray, which: np.ndarray, bends: np.ndarray, out: np.ndarray, start: int, stop: int
) -> None:
    # Three passes over each image, so that all but the bare fetching of pixels runs in vector registers. The casts
    # undo numba's widening to 64 bits, and unsigned indices spare its test for negative ones.
    i32, u32, u64, f32 = np.int32, np.uint32, np.uint64, np.float32
    _, height, width = images.shape
    _, rows, columns = out.shape
    _, _, knots, knots_across = bends.shape
    last_y, last_x = f32(256 * (height - 1)), f32(256 * (width - 1))
    corner_y, corner_x = i32(height - 2), i32(width - 2)

    # How much each control column weighs in each output column.
    tents = np.empty((knots_across, columns), np.float32)
    for j in range(knots_across):
        for c in range(columns):
            tents[j, c] = 256 * max(0.0, 1 - abs(c * (knots_across - 1) / max(columns - 1, 1) - j))
    lines = np.empty((2, knots, columns), np.float32)
    cells = np.empty(rows * columns, np.uint32)
    fractions = np.empty(rows * columns, np.uint32)
    knots_a_row = (knots - 1) / max(rows - 1, 1)

    for k in range(start, stop):
        # Source positions along each control row, in 1/256 pixel, less the part that grows with the output row.
        for axis in range(2):
            slope, offset = f32(256 * maps[k, axis, 1]), f32(256 * maps[k, axis, 2] + 0.5)
            for i in range(knots):
                for c in range(columns):
                    lines[axis, i, c] = offset + slope * f32(i32(c))
                for j in range(knots_across):
                    bend = bends[k, axis, i, j]
                    for c in range(columns):
                        lines[axis, i, c] += bend * tents[j, c]

        for r in range(rows):
            above = u64(min(int(r * knots_a_row), knots - 2))
            below, t = above + u64(1), f32(r * knots_a_row - above)
            row_y, row_x = f32(256 * maps[k, 0, 0] * r), f32(256 * maps[k, 1, 0] * r)
            for c in range(columns):
                y = row_y + lines[0, above, c] + t * (lines[0, below, c] - lines[0, above, c])
                x = row_x + lines[1, above, c] + t * (lines[1, below, c] - lines[1, above, c])
                y, x = (y if y > 0 else f32(0)), (x if x > 0 else f32(0))  # also turns NaN into 0
                fine_y, fine_x = i32(y if y < last_y else last_y), i32(x if x < last_x else last_x)
                top, left = min(i32(fine_y >> 8), corner_y), min(i32(fine_x >> 8), corner_x)
                at = u64(r * columns + c)
                cells[at] = top * width + left
                fractions[at] = (fine_y - (top << 8)) << 16 | (fine_x - (left << 8))

        # Each cell's index is replaced by its four pixels.
        source = images[which[k]].reshape(height * width)
        for p in range(rows * columns):
            upper = u64(cells[p])
            lower = upper + u64(width)
            first = np.uint16(source[upper] | source[upper + u64(1)] << 8)
            second = np.uint16(source[lower] | source[lower + u64(1)] << 8)
            cells[p] = first | second << 16

        target = out[k].reshape(rows * columns)
        for p in range(rows * columns):
            cell, down, across = cells[p], u32(fractions[p] >> 16), u32(fractions[p] & 0xFFFF)
            # Both rows are blended at once, in the two halves of a word.
            both = u32(u32(cell & 0xFF00FF) * u32(256 - across) + u32(cell >> 8 & 0xFF00FF) * across)
            target[p] = u32(u32(both & 0xFFFF) * u32(256 - down) + u32(both >> 16) * down + u32(0x8000)) >> 16


@kernel
def _unslant(images: np.ndarray, maps: np.ndarray, start: int, stop: int) -> None:
    _, rows, columns = images.shape
    counts = np.empty(256, np.int32)
    masses, moments = np.empty(columns, np.int32), np.empty(columns, np.int64)
    for k in range(start, stop):
        for level in range(256):
            counts[level] = 0
        for r in range(rows):
            counts[images[k, r, 0]] += 1
            counts[images[k, r, columns - 1]] += 1
        for c in range(columns):
            counts[images[k, 0, c]] += 1
            counts[images[k, rows - 1, c]] += 1
            masses[c] = moments[c] = 0
        ground, seen = 0, counts[0]
        while seen < rows + columns:
            ground += 1
            seen += counts[ground]

        mass = sum_r = sum_rr = sum_c = sum_rc = 0.0
        for r in range(rows):
            ink_in_row = 0
            for c in range(columns):
                ink = abs(images[k, r, c] - ground)
                ink_in_row += ink
                masses[c] += ink
                moments[c] += ink * r
            mass += ink_in_row
            sum_r += ink_in_row * r
            sum_rr += ink_in_row * r * r
        for c in range(columns):
            sum_c += masses[c] * c
            sum_rc += moments[c] * c
        spread = mass * sum_rr - sum_r * sum_r
        if spread > 0:
            shear = min(max((mass * sum_rc - sum_r * sum_c) / spread, -_LARGEST_SHEAR), _LARGEST_SHEAR)
            maps[k, 1, 0] = shear
            maps[k, 1, 2] = -shear * sum_r / mass
