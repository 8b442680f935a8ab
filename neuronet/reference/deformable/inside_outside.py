"""The data term of the contour: pixels are Gaussian, with one mean inside it and another outside.

The image is interpolated bilinearly, and Green's theorem turns each integral over the inside into one along the
contour. Those are exact for a polygon, so the gradient is that of the very cost that is reported.
"""

from typing import NamedTuple

import numpy as np

from neuronet.compiled import kernel

_GAUSS = 0.5 / 3**0.5  # two points, this far from the middle, integrate a cubic exactly


class Split(NamedTuple):
    """How a contour divides the window."""

    unexplained: float  # the share of the window's variance that the two means leave; the cost is its logarithm
    slopes: np.ndarray  # (3, points): the cost's derivatives by x and y, and its second along the normal
    area: float
    inside: float  # the two means
    outside: float
    pull: float  # the cost of a pixel on the wrong side


class Window:
    """The part of an image that the two means describe. Points are (x, y) from its first pixel."""

    def __init__(self, pixels: np.ndarray, inside: float | None = None, outside: float | None = None) -> None:
        self.table = np.empty((*pixels.shape, 2))
        self.total, self.squares = _tabulate(pixels.copy(), self.table)
        self.area = (pixels.shape[0] - 1) * (pixels.shape[1] - 1)
        self.spread = self.squares - self.total**2 / self.area
        self.means = inside, outside

    def split(self, points: np.ndarray) -> Split:
        """`points` run in the direction of positive area."""
        along = np.zeros((5, len(points)))
        mass, area = _integrate(self.table, points, along)
        rest, beyond = self.total - mass, self.area - area
        inside, outside = self.means
        inside = mass / max(area, 1e-6) if inside is None else inside
        outside = rest / max(beyond, 1e-6) if outside is None else outside
        left = self.squares - inside * (2 * mass - area * inside) - outside * (2 * rest - beyond * outside)
        left = max(left, 1e-9 * self.spread)
        # F = (I - inside)^2 - (I - outside)^2 is linear in I. Estimated means are at a minimum, so they add nothing.
        gain, offset = 2 * (outside - inside) / left, (inside**2 - outside**2) / left
        slopes = along[:3] * gain
        slopes[:2] += along[3:] * offset
        return Split(left / self.spread, slopes, area, inside, outside, (inside - outside) ** 2 / left)


@kernel
def _tabulate(pixels: np.ndarray, table: np.ndarray) -> tuple[float, float]:
    """Each pixel, and the integral of its row up to it. Returns the integrals of the image and of its square."""
    rows, columns = pixels.shape
    total = squares = 0.0
    for row in range(rows):
        last, running, squared = float(pixels[row, 0]), 0.0, 0.0
        table[row, 0, 0], table[row, 0, 1] = last, 0.0
        for column in range(1, columns):
            value = float(pixels[row, column])
            running += (last + value) / 2
            squared += (last * last + value * value) / 2
            table[row, column, 0], table[row, column, 1], last = value, running, value
        weight = 0.5 if row == 0 or row == rows - 1 else 1.0
        total, squares = total + weight * running, squares + weight * squared
    return total, squares


@kernel
def _integrate(table: np.ndarray, points: np.ndarray, slopes: np.ndarray) -> tuple[float, float]:
    """The integrals of the image and of 1 over the part of the window inside a polygon.

    A column of `slopes` gets the derivatives of the first by a point's x and y, the integral of the image's outward
    slope about the point, and the derivatives of the second.
    """
    bottom, right = table.shape[0] - 1.0, table.shape[1] - 1.0
    mass = area = 0.0
    for i in range(len(points)):
        j = i + 1 if i + 1 < len(points) else 0
        x0, y0 = points[i, 0], points[i, 1]
        dx, dy = points[j, 0] - x0, points[j, 1] - y0
        # The side is cut where it meets a row or a column, since the image is one polynomial between them.
        each_x, each_y = 1 / max(abs(dx), 1e-12), 1 / max(abs(dy), 1e-12)
        next_x = (np.floor(x0) + 1 - x0 if dx >= 0 else x0 - np.floor(x0)) * each_x
        next_y = (np.floor(y0) + 1 - y0 if dy >= 0 else y0 - np.floor(y0)) * each_y
        begin = grey = grey_late = one = one_late = outward = 0.0
        while begin < 1:
            end = min(next_x, next_y, 1.0)
            middle, half = (begin + end) / 2, (end - begin) / 2
            x, y = x0 + middle * dx, y0 + middle * dy
            if 0 <= y <= bottom:
                row, column = np.uint32(min(y, bottom - 1)), np.uint32(min(max(x, 0.0), right - 1))
                below, beside = np.uint32(row + 1), np.uint32(column + 1)
                a, b = table[row, column, 0], table[row, beside, 0] - table[row, column, 0]
                c, d = table[below, column, 0] - a, table[below, beside, 0] - table[below, column, 0] - b
                before, more = table[row, column, 1], table[below, column, 1] - table[row, column, 1]
                for t in (middle - 2 * _GAUSS * half, middle + 2 * _GAUSS * half):
                    u, v = min(max(x0 + t * dx, 0.0), right) - column, y0 + t * dy - row
                    level, slope = a + c * v, b + d * v
                    mass += (before + more * v + (level + slope * u / 2) * u) * half * dy
                    area += (column + u) * half * dy
                    if 0 <= x <= right:
                        value = (level + slope * u) * half
                        grey, grey_late, one, one_late = (
                            grey + value,
                            grey_late + value * t,
                            one + half,
                            one_late + half * t,
                        )
                        outward += (slope * dy - (c + d * u) * dx) * half
            begin = end
            if next_x <= next_y:
                next_x += each_x
            else:
                next_y += each_y
        for point, value, weight in ((i, grey - grey_late, one - one_late), (j, grey_late, one_late)):
            slopes[0, point] += value * dy
            slopes[1, point] -= value * dx
            slopes[3, point] += weight * dy
            slopes[4, point] -= weight * dx
            slopes[2, point] += outward / 2
    return mass, area
