"""What all deformable models share: the starting pose, its check against the image, and the result of a fit.

Points are (x, y), the column and the row, and a pixel's centre has whole coordinates.
"""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
lazy from matplotlib.axes import Axes

from neuronet.errors import DataError, SettingError
from neuronet.vision.detections import Detection
from neuronet.vision.warp import compose
lazy from neuronet.view.outlines import plot_history, plot_outline

FLAT = "the image is flat around the start"
_LEAST_INSIDE = 0.25  # of the points of a start
_FARTHEST = 1e7  # pixels


def as_points(points: ArrayLike, name: str = "template", least: int = 1) -> np.ndarray:
    """A new float array (n, 2) of at least `least` finite points. `name` is what errors call it."""
    try:
        array = np.array(points, np.float64)
    except TypeError, ValueError:
        raise DataError(f"{name}: expected an array of (x, y) points, not {type(points).__name__}") from None
    if array.ndim != 2 or array.shape[1] != 2 or len(array) < least:
        raise DataError(f"{name}: expected {least} or more (x, y) points, of shape (n, 2), not shape {array.shape}")
    if not (np.abs(array) < _FARTHEST).all():
        raise DataError(f"{name}: some coordinates are NaN, infinite or beyond {_FARTHEST:g}")
    return array


@dataclass(frozen=True, eq=False)
class Pose:
    """An affine map from the template's (x, y) to the image's (x, y). `Pose()` is the identity."""

    matrix: np.ndarray = field(default_factory=lambda: np.eye(2, 3))  # times (x, y, 1)

    def __post_init__(self) -> None:
        try:
            matrix = np.array(self.matrix, np.float64)
        except TypeError, ValueError:
            raise SettingError(f"pose must be a Pose or a (2, 3) matrix, not {type(self.matrix).__name__}") from None
        if matrix.shape != (2, 3) or not (np.abs(matrix) < _FARTHEST).all():
            raise SettingError(f"pose must be a finite (2, 3) matrix, not {matrix.tolist()}")
        (a, b), (c, d) = matrix[:, :2]
        if not abs(a * d - b * c) > 1e-9 * (matrix[:, :2] ** 2).sum():
            raise SettingError("pose flattens the template onto a line or a point")
        matrix.flags.writeable = False
        object.__setattr__(self, "matrix", matrix)

    @classmethod
    def of(cls, pose: Pose | ArrayLike | None) -> Pose:
        """What the `pose` argument of a fit stands for: itself, a matrix, or the identity for None."""
        if isinstance(pose, Detection):
            raise SettingError("a detection needs the template's anchors: use Pose.from_detection(detection, anchors)")
        return pose if isinstance(pose, Pose) else cls() if pose is None else cls(pose)  # type: ignore[arg-type]

    @classmethod
    def similarity(
        cls, shift: ArrayLike = (0, 0), scale: float = 1, rotation: float = 0, about: ArrayLike = (0, 0)
    ) -> Pose:
        """Scale and turn about a point of the template, then shift. Radians turn x towards y: clockwise, as shown."""
        shift, about = as_points([shift, about], "shift and about")  # type: ignore[arg-type]
        cos, sin = scale * np.cos(rotation), scale * np.sin(rotation)
        linear = np.array([[cos, -sin], [sin, cos]])
        return cls(np.column_stack([linear, np.add(about, shift) - linear @ about]))

    @classmethod
    def from_points(cls, template: ArrayLike, image: ArrayLike) -> Pose:
        """One pair of points gives a shift, two a similarity, and more the affine map of least squares."""
        source, target = as_points(template, "template points"), as_points(image, "image points")
        if len(source) != len(target):
            raise DataError(f"{len(source)} template points cannot be paired with {len(target)} image points")
        if len(source) == 1:
            return cls.similarity(target[0] - source[0])
        if len(source) == 2:  # a third point, a quarter turn from the second
            source, target = (np.vstack([p, p[0] + (p[1] - p[0])[::-1] * (-1, 1)]) for p in (source, target))
        solution, _, rank, _ = np.linalg.lstsq(np.column_stack([source, np.ones(len(source))]), target)
        if rank < 3:
            raise DataError("template points: they coincide or lie on one line, so they fix no pose")
        return cls(solution.T)

    @classmethod
    def from_detection(cls, detection: Detection, anchors: ArrayLike) -> Pose:
        """`anchors` are where the detector's three reference points lie in the template."""
        return cls.from_points(anchors, detection.anchors)

    def __call__(self, points: ArrayLike) -> np.ndarray:
        """Points (..., 2) of the template, in the image."""
        return np.asarray(points, np.float64) @ self.matrix[:, :2].T + self.matrix[:, 2]

    def __matmul__(self, inner: Pose) -> Pose:
        """`inner`, and then this."""
        return Pose(compose(self.matrix, inner.matrix))

    @property
    def inverse(self) -> Pose:
        return Pose(np.linalg.inv(np.vstack([self.matrix, (0, 0, 1)]))[:2])

    @property
    def scale(self) -> float:
        """Pixels of the image to one of the template: the root of the ratio of areas."""
        return float(abs(np.linalg.det(self.matrix[:, :2])) ** 0.5)

    @property
    def sampling(self) -> np.ndarray:
        """The same map in (row, column), with which `vision.warp.warp` brings the image onto the template's grid."""
        return self.matrix[::-1][:, [1, 0, 2]]


def inside(points: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Which points (..., 2) lie on an image of `shape`."""
    return np.asarray(((points >= -0.5) & (points <= np.subtract(shape[1::-1], 0.5))).all(axis=-1))


def check_start(points: np.ndarray, shape: tuple[int, ...]) -> None:
    """Refuse a start, the template's points at their pose, that has under a quarter on the image or strays far."""
    points = points.reshape(-1, 2)
    if inside(points, shape).mean() < _LEAST_INSIDE or np.abs(points).max() > 4 * max(shape) + 64:
        (left, top), (right, bottom) = points.min(axis=0), points.max(axis=0)
        raise DataError(
            f"the start lies outside the image: it spans x {left:.0f} to {right:.0f} and y {top:.0f} to {bottom:.0f},"
            f" and the image is {shape[1]} wide and {shape[0]} high"
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Fit:
    """The result of any deformable model. A failure has `converged` false, says why, and still holds finite numbers."""

    model: ClassVar[str]  # its name in JSON
    image: np.ndarray = field(repr=False)
    pose: Pose = field(repr=False)  # the start
    history: np.ndarray = field(repr=False)  # the cost at the start and after each step; lower is better
    converged: bool
    reason: str  # why it stopped

    @property
    def cost(self) -> float:
        return float(self.history[-1])

    def carry(self, points: ArrayLike) -> np.ndarray:
        """Where points (n, 2) of the template lie in the image after the fit."""
        return self.pose(as_points(points, "points"))

    def as_json(self) -> dict[str, Any]:
        return {
            "model": self.model,
            "cost": self.cost,
            "converged": bool(self.converged),
            "reason": self.reason,
            "pose": self.pose.matrix.tolist(),
            "history": self.history.tolist(),
        }

    def plot(self, ax: Axes | None = None) -> Axes:
        """The fit on its image. A model with nothing to draw there shows the history of its cost."""
        return plot_history(self.history, ax)


@dataclass(frozen=True, eq=False, kw_only=True)
class PointFit(Fit):
    """A fit that moves points: those of a contour, a curve or a graph."""

    start: np.ndarray = field(repr=False)  # (n, 2): where each point began, in the image
    points: np.ndarray = field(repr=False)  # and where it ended

    @property
    def lines(self) -> list[np.ndarray]:
        """Runs of indices of the points that a plot joins."""
        return [np.arange(len(self.points))]

    def carry(self, points: ArrayLike) -> np.ndarray:
        """Where points (n, 2) of the template lie after the fit: each moves as the fitted points near it did."""
        posed = super().carry(points)
        weights = 1 / (((posed[:, None] - self.start) ** 2).sum(axis=2) ** 2 + 1e-12)
        return posed + weights @ (self.points - self.start) / weights.sum(axis=1, keepdims=True)

    def as_json(self) -> dict[str, Any]:
        return {**super().as_json(), "points": self.points.tolist()}

    def plot(self, ax: Axes | None = None) -> Axes:
        """The start and the fit, on the part of the image around them."""
        title = f"{self.model}: cost {self.cost:.4g}" if self.converged else f"{self.model}: {self.reason}"
        return plot_outline(self.image, self.start, self.points, self.lines, title, ax)
