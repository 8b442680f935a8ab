"""The full instantiation of a detection (section 8.2), and its registration to the reference grid (section 8.4)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
lazy from matplotlib.axes import Axes
lazy from scipy.interpolate import RBFInterpolator
lazy from scipy.ndimage import map_coordinates

from neuronet.data.images import ImageSource, load_image
from neuronet.errors import DataError, SettingError, unknown
from neuronet.vision.detections import Detection
from neuronet.vision.pyramid import pyramid
lazy from neuronet.view.counting import plot_instantiation


def mapped(maps: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Points (n, 2) through a map (2, 3), or through each of a stack."""
    return points @ maps[..., :2].swapaxes(-1, -2) + maps[..., None, :, 2]


@dataclass(frozen=True, eq=False)
class Instantiation:
    """Where each point of the step II model lies in the image. Points are (row, column)."""

    detection: Detection
    grid: tuple[int, int]
    pose: np.ndarray  # the affine map a, (2, 3), from the grid into the image
    model_points: np.ndarray  # z_i, on the grid
    points: np.ndarray  # theta_i, in the image
    found: np.ndarray  # False where the point is extrapolated, as a z_i

    def plot(self, image: ImageSource, ax: Axes | None = None, *, numbered: bool = False) -> Axes:
        """A close-up of the image, with the points that were found and those that were extrapolated."""
        ax = plot_instantiation(image, self, ax, numbered)
        ax.legend(loc="lower left", fontsize=8)
        return ax

    def into_image(
        self, points: np.ndarray, method: Literal["affine", "spline"] = "affine", smoothing: float = 0.01
    ) -> np.ndarray:
        """Points of the grid in the image, by the pose, or by thin-plate splines through the points that were found.

        `smoothing` weighs the splines' bending, on a grid of side 1; with 0 they pass through those points exactly.
        """
        if method not in ("affine", "spline"):
            raise unknown("method", method, ("affine", "spline"))
        if not 0 <= smoothing < np.inf:
            raise SettingError(f"smoothing must be 0 or more, not {smoothing}")
        points = np.asarray(points, np.float64)
        if method == "affine":
            return mapped(self.pose, points)
        # Edges of several types can share a point of the grid.
        knots, which = np.unique(self.model_points[self.found], axis=0, return_inverse=True)
        if len(knots) < 3 or np.linalg.matrix_rank(knots - knots[0]) < 2:
            raise DataError("splines need three found points that do not lie on one line")
        targets = np.column_stack([np.bincount(which.ravel(), axis) for axis in self.points[self.found].T])
        spline = RBFInterpolator(
            knots / max(self.grid), targets / np.bincount(which.ravel())[:, None], smoothing=smoothing
        )
        return spline(points / max(self.grid))

    def registered(
        self, image: ImageSource, method: Literal["affine", "spline"] = "affine", smoothing: float = 0.01
    ) -> np.ndarray:
        """The region of interest on the reference grid, as uint8 (equation 8.2)."""
        image = load_image(image)
        sources = self.into_image(np.indices(self.grid).reshape(2, -1).T, method, smoothing)
        # Shrink first, since sampling alone would alias.
        (small,) = pyramid(image, [min(1 / np.linalg.norm(self.pose[:, 0]).item(), 1)])
        sources = (sources + 0.5) * np.divide(small.shape, image.shape) - 0.5
        return map_coordinates(small, sources.T, order=1, mode="nearest").reshape(self.grid)
