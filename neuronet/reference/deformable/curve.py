"""The deformable curve: a polygon on ridge features, placed by dynamic programming (section 12.4)."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from neuronet.compiled import kernel
from neuronet.data.images import ImageSource, load_image
from neuronet.errors import DataError, SettingError
from neuronet.reference.deformable import ridges
from neuronet.reference.deformable.fit import FLAT, PointFit, Pose, as_points, check_start
from neuronet.reference.deformable.polygons import arc_lengths, interpolated
from neuronet.settings import changed, require_within

LEAST_CLARITY = 2.0


@dataclass(frozen=True)
class RidgeSettings:
    """What the curve and the tracker share."""

    polarity: ridges.Polarity = "either"  # of the curve against its ground
    across: int | None = None  # |mu|, the distance to the pixels on either side; None suits it to the curve's width
    floor: float = 0.25  # the least contrast of a feature, as a share of the curve's own
    on: float = 0.95  # p_o, the chance of a feature on the curve
    off: float = 0.05  # p_b, and elsewhere
    subpixel: bool = True  # end by moving the curve onto the crest of the ridge

    def __post_init__(self) -> None:
        require_within(self, {"across": (1, 64), "floor": (0, 1), "on": (1e-6, 1 - 1e-6), "off": (1e-6, 1 - 1e-6)})
        if self.on <= self.off:
            raise SettingError(f"on must be greater than off, not {self.on} against {self.off}")

    @property
    def evidence(self) -> tuple[float, float]:
        """The log of the likelihood ratio of an absent feature, and of a present one."""
        return float(np.log((1 - self.on) / (1 - self.off))), float(np.log(self.on / self.off))


@dataclass(frozen=True)
class CurveSettings(RidgeSettings):
    radius: int = 8  # of the square in which each corner may move
    segment: float = 6.0  # pixels between corners; fewer on a curve too short for eight such segments
    angle: float = 10.0  # A: the cost of turning a segment by a radian
    length: float = 30.0  # B: the cost of stretching it by a factor of e
    shift: float = 0.02  # the cost of a corner's squared distance from its start, which breaks ties along a ridge

    def __post_init__(self) -> None:
        super().__post_init__()
        require_within(
            self, {"radius": (1, 32), "segment": (3, 256)} | dict.fromkeys(("angle", "length", "shift"), (0, 1e6))
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class CurveFit(PointFit):
    model: ClassVar[str] = "curve"
    polarity: str  # "light" or "dark"
    across: int

    def as_json(self) -> dict[str, Any]:
        return {**super().as_json(), "polarity": self.polarity, "across": self.across}


def best_polygon(features: np.ndarray, corners: np.ndarray, settings: CurveSettings) -> tuple[np.ndarray, float, float]:
    """Viterbi's algorithm: the corners of least cost, that cost, and the cost of `corners` as they are.

    `features` (4, rows, columns) must hold the square about each corner, and `corners` are whole (x, y).
    """
    radius, side = settings.radius, 2 * settings.radius + 1
    squares = np.arange(-radius, radius + 1) ** 2
    strays = settings.shift * np.add.outer(squares, squares)
    costs, sources = np.full((len(corners), side, side), np.inf), np.zeros((len(corners), side, side), np.int64)
    costs[0], (absent, present) = strays, settings.evidence
    weights = (settings.angle, settings.length, absent, present)
    unmoved = _viterbi(np.ascontiguousarray(features, np.uint8), corners - radius, weights, strays, costs, sources)
    path = [int(costs[-1].argmin())]
    for back in sources[:0:-1]:
        path.append(back.flat[path[-1]])
    return corners + np.column_stack(np.divmod(path[::-1], side)[::-1]) - radius, float(costs[-1].min()), unmoved


@kernel
def _viterbi(
    features: np.ndarray,
    origins: np.ndarray,
    weights: tuple,
    strays: np.ndarray,
    costs: np.ndarray,
    sources: np.ndarray,
) -> float:
    (angle, length, absent, present), side, unmoved = weights, costs.shape[1], 0.0
    (_, rows, columns), flat = features.shape, features.ravel()
    pattern = np.empty(rows + columns, np.int64)
    for k in range(1, len(origins)):
        left, top = origins[k - 1, 0], origins[k - 1, 1]
        model_x, model_y = origins[k, 0] - left, origins[k, 1] - top
        # All segments with the same step share a prior cost, a direction and a pattern of pixels.
        for down in range(1 - side, side):
            for right in range(1 - side, side):
                dx, dy = model_x + right, model_y + down
                count = max(abs(dx), abs(dy))
                if count == 0:
                    continue
                turn = np.arctan2(model_x * dy - model_y * dx, model_x * dx + model_y * dy)
                stretch = np.log((dx * dx + dy * dy) / (model_x * model_x + model_y * model_y)) / 2
                bare = angle * abs(turn) + length * abs(stretch) - count * absent
                direction = int(np.floor(np.arctan2(dy, dx) * 4 / np.pi + 0.5)) % 4
                for t in range(count):
                    row, column = np.floor((t + 1) * dy / count + 0.5), np.floor((t + 1) * dx / count + 0.5)
                    pattern[t] = (direction * rows + top + int(row)) * columns + left + int(column)
                for y in range(max(0, -down), min(side, side - down)):
                    for x in range(max(0, -right), min(side, side - right)):
                        base = costs[k - 1, y, x] + bare + strays[y + down, x + right]
                        still = down == 0 and right == 0 and x == y == side // 2
                        if base - count * (present - absent) >= costs[k, y + down, x + right] and not still:
                            continue
                        hits = 0
                        for t in range(count):
                            hits += flat[np.uint64(pattern[t] + y * columns + x)]
                        if still:
                            unmoved += bare - hits * (present - absent)
                        if base - hits * (present - absent) < costs[k, y + down, x + right]:
                            costs[k, y + down, x + right] = base - hits * (present - absent)
                            sources[k, y + down, x + right] = y * side + x
    return unmoved


def _subdivided(points: np.ndarray, longest: float) -> np.ndarray:
    pieces = np.ceil(np.diff(arc_lengths(points)) / longest).clip(1).astype(int)
    return interpolated(np.arange(pieces.sum() + 1), np.append(0, pieces.cumsum()), points)


def fit_curve(image: ImageSource, template: ArrayLike, pose: Pose | None = None, **settings: object) -> CurveFit:
    """Fit an open `template` of (x, y) points, from its `pose`, to a light or dark line.

    The result has a point for each of the template's, and more where those lie over two segments apart. Its cost is
    the prior cost less the log of the likelihood ratio, for each pixel of the start's length.
    """
    chosen, image, pose = changed(CurveSettings(), settings), load_image(image), Pose.of(pose)
    posed = pose(as_points(template, least=2))
    check_start(posed, image.shape)
    start = _subdivided(posed, 2 * chosen.segment)
    places, dense = ridges.densely(start)
    knots = np.linspace(0, places[-1], max(round(places[-1] / chosen.segment), min(int(places[-1] / 3), 8), 1) + 1)
    corners = np.rint(interpolated(knots, places, dense)).astype(np.int64)
    distinct = np.append(True, np.diff(corners, axis=0).any(axis=1))
    if places[-1] < 3 or distinct.sum() < 2:
        raise DataError(
            f"template: at its pose the curve spans {np.ptp(start, axis=0).max():.2g} pixels, too few to fit"
        )

    margin = chosen.radius + 2 * (chosen.across or ridges.WIDTHS[-1])
    low, high = np.floor(dense.min(axis=0)).astype(int) - margin, np.ceil(dense.max(axis=0)).astype(int) + margin
    rows, columns = (np.arange(low[axis], high[axis] + 1) for axis in (1, 0))
    pixels = image.take(rows, 0, mode="clip").take(columns, 1, mode="clip")
    seen = np.outer((rows >= 0) & (rows < image.shape[0]), (columns >= 0) & (columns < image.shape[1]))
    knots, corners, dense, tries = knots[distinct], corners[distinct] - low, dense - low, []
    for sign in ridges.SIGNS[chosen.polarity]:
        ridge = ridges.ridge_near(pixels, dense, chosen.radius, sign, chosen.across)
        tries.append((*best_polygon(ridges.ridge_features(ridge, chosen.floor) & seen, corners, chosen), ridge, sign))
    # The features are blind to contrast, and the gap between two strokes is a ridge too, if a fainter one.
    moved, cost, unmoved, ridge, sign = min(tries, key=lambda each: (min(each[1], 0) * each[3].contrast, each[1]))
    fitted = dense + interpolated(places, knots, moved - corners)
    if chosen.subpixel:
        fitted = ridges.centred(ridge, dense, fitted)

    failure = None
    if np.ptp(pixels) == 0:
        failure = FLAT
    elif cost >= 0 or ridges.clarity(ridge, fitted) < LEAST_CLARITY:
        failure = "no clear ridge lies along the curve"
    elif (np.abs(moved - corners).max(axis=1) == chosen.radius).mean() > 0.25:
        failure = "the curve reached the limit of its search; raise radius"
    return CurveFit(
        image=image,
        pose=pose,
        history=np.array([unmoved, cost]) / places[-1],
        converged=failure is None,
        reason=failure or "the polygon of least cost was found",
        start=start,
        points=start + (failure != FLAT) * interpolated(arc_lengths(start), places, fitted - dense),
        polarity="light" if sign > 0 else "dark",
        across=ridge.across,
    )
