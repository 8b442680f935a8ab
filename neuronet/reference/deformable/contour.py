"""The deformable contour: a closed curve, moved by wavelet coefficients from coarse to fine (section 12.4)."""

from dataclasses import dataclass
from functools import lru_cache
from math import inf
from typing import Any, ClassVar

import numpy as np
import pywt
from numpy.typing import ArrayLike
from scipy.linalg.lapack import dposv

from neuronet.data.images import ImageSource, load_image
from neuronet.errors import DataError, SettingError
from neuronet.reference.deformable.fit import FLAT, PointFit, Pose, as_points, check_start
from neuronet.reference.deformable.inside_outside import Split, Window
from neuronet.reference.deformable.polygons import crossings, enclosed, resampled, signed_area
from neuronet.settings import changed, require_within

SETTLED = "the contour stopped moving"
_CRAMPED = "the contour reached the edge of its window"
_FINE = 10  # the basis is drawn on 2^10 points
K = dict(rho=3.0, iso=0.1, cap=4.0, margin=0.5, least=8, coarse=5, sep=2.0, grow=2.0)


@dataclass(frozen=True)
class ContourSettings:
    samples: int = 128  # points of the contour
    order: int = 5  # of the Daubechies wavelets: 1 is Haar's, 6 the smoothest
    first: int = 1  # coefficients of x, and of y, that move at first
    last: int = 32  # and in the end
    prior: float = 0.02  # the weight of the template's shape
    inside: float | None = None  # the mean grey level there, 0 to 255; None estimates it on line
    outside: float | None = None
    margin: int | None = None  # pixels around the start that count as outside; None widens them as needed
    tolerance: float = 0.03  # pixels: a smaller mean move ends the fit
    steps: int = 300  # the most

    def __post_init__(self) -> None:
        limits = {"samples": (8, 2**_FINE), "order": (1, 6), "last": (1, min(self.samples, 256))}
        greys = {"inside": (0, 255), "outside": (0, 255)}
        require_within(self, limits | greys | {"first": (1, self.last), "prior": (0, 1e6), "margin": (1, inf)})
        require_within(self, {"tolerance": (1e-6, 10), "steps": (1, 100_000)})
        if self.inside is not None and self.inside == self.outside:
            raise SettingError(f"inside and outside must differ; both are {self.inside}")


@dataclass(frozen=True, eq=False, kw_only=True)
class ContourFit(PointFit):
    model: ClassVar[str] = "contour"
    inside: float  # the two mean grey levels
    outside: float

    @property
    def lines(self) -> list[np.ndarray]:
        return [np.arange(len(self.points) + 1) % len(self.points)]

    @property
    def mask(self) -> np.ndarray:
        """The pixels inside the contour."""
        return enclosed(self.points, self.image.shape)

    def as_json(self) -> dict[str, Any]:
        return {**super().as_json(), "inside": self.inside, "outside": self.outside}


@lru_cache(16)
def wavelets(order: int, count: int, samples: int) -> np.ndarray:
    """The first `count` periodic wavelets, coarsest first and of mean square 1, as columns (samples, count)."""
    levels = np.split(np.eye(count, 2**_FINE), 2 ** np.arange(_FINE), axis=1)
    fine = pywt.waverec(levels, f"db{order}", "periodization") * 2 ** (_FINE / 2)
    return np.array([np.interp(np.arange(samples) * 2**_FINE / samples, np.arange(2**_FINE), row) for row in fine]).T


class Energy:
    """The cost of coefficients (last, 2), which displace a start of positive area."""

    def __init__(self, window: Window, start: np.ndarray, settings: ContourSettings) -> None:
        self.window, self.start = window, start
        self.basis = wavelets(settings.order, settings.last, settings.samples)
        levels = np.ceil(np.log2(np.arange(settings.last) + 1))
        self.weights = (settings.prior / window.area * 2 ** (K["rho"] * levels) * (levels > 0))[:, None]

    def __call__(self, coefficients: np.ndarray) -> tuple[float, np.ndarray, np.ndarray, Split]:
        """The cost, its gradient, the contour, and how that divides the window."""
        points, pull = self.start + self.basis @ coefficients, self.weights * coefficients
        split = self.window.split(points)
        return split.cost + np.vdot(pull, coefficients) / 2, self.basis.T @ split.gradient + pull, points, split


def _descend(energy: Energy, settings: ContourSettings, low: np.ndarray, high: np.ndarray) -> tuple:
    coefficients, free, count = np.zeros((settings.last, 2)), settings.first, settings.samples
    cost, gradient, points, split = energy(coefficients)
    history, damping, held = [cost], 0.3, np.zeros(count)
    least = min(4, split.area / 4)
    ahead, behind = np.roll(np.arange(count), -1), np.roll(np.arange(count), 1)
    for _ in range(settings.steps):
        basis = energy.basis[:, :free]
        chords = (points[ahead] - points[behind]) / 2
        lengths = np.hypot(*chords.T) + 1e-9
        unit = (split.inside - split.outside) ** 2 / energy.window.spread + 1e-12
        drag = damping * unit * lengths
        stiff = np.maximum(2 * split.stiffness + split.stiffness[ahead] + split.stiffness[behind], 0) / 4 + drag
        normals = chords * (np.sqrt(stiff) / lengths)[:, None]
        across = np.hstack([basis * normals[:, 1:], basis * -normals[:, :1]])
        matrix = across.T @ across
        block = (basis.T * (K["iso"] * drag + held * unit)) @ basis + np.diag(energy.weights[:free, 0])
        matrix[:free, :free] += block
        matrix[free:, free:] += block
        step = dposv(matrix, -gradient[:free].T.ravel())[1].reshape(2, free).T
        moves = basis @ step
        largest = np.abs(moves).max()
        step *= min(1, K["cap"] / (largest + 1e-12))
        trial = coefficients.copy()
        trial[:free] += step
        tried = energy(trial)
        moved = np.abs(moves[:, 0] * chords[:, 1] - moves[:, 1] * chords[:, 0]).sum() / lengths.sum()
        if tried[0] >= cost:
            damping *= 4
        elif (crossed := crossings(tried[2])).any():
            held[crossed] = held[crossed] * 10 + 10
            if held.max() < 1e6:
                continue
            damping *= 4
        else:
            coefficients, (cost, gradient, points, split) = trial, tried
            history.append(cost)
            damping, held = max(damping / 2, 0.02), held / 2
            if split.area < least:
                return points, split, history, "the contour collapsed"
            if (points < low).any() or (points > high).any():
                return points, split, history, _CRAMPED
        if moved < settings.tolerance * (1 if free == settings.last else K["coarse"]):
            if free == settings.last:
                return points, split, history, SETTLED if held.max() < 1 else "the contour presses against itself"
            free, damping = min(2 * free, settings.last), min(damping, 0.3)
    return points, split, history, f"the contour was still moving after {settings.steps} steps"


def fit_contour(image: ImageSource, template: ArrayLike, pose: Pose | None = None, **settings: object) -> ContourFit:
    """Fit a closed `template` of (x, y) points, from its `pose`, to a region darker or lighter than its surroundings."""
    chosen, image, pose = changed(ContourSettings(), settings), load_image(image), Pose.of(pose)
    start = resampled(pose(as_points(template, least=3)), chosen.samples, closed=True)
    check_start(start, image.shape)
    area = signed_area(start)
    if crossings(start).any():
        raise DataError("template: the contour crosses itself")
    if abs(area) < 1:
        raise DataError(f"template: at its pose the contour encloses {abs(area):.2g} pixels, and needs at least 1")
    turn, size = (1 if area > 0 else -1), np.array(image.shape[::-1])
    margin = chosen.margin or max(K["margin"] * abs(area) ** 0.5, K["least"])
    while True:
        low = np.maximum(np.floor(start.min(axis=0) - margin), 0).astype(int)
        high = np.minimum(np.ceil(start.max(axis=0) + margin), size - 1).astype(int)
        pixels = image[low[1] : high[1] + 1, low[0] : high[0] + 1]
        final = chosen.margin is not None or pixels.shape == image.shape
        if min(pixels.shape) < 2 or pixels.min() == pixels.max():
            points, history, reason, means = start, [1.0], FLAT, (float(pixels.mean()),) * 2
        else:
            energy = Energy(Window(pixels, chosen.inside, chosen.outside), start[::turn] - low, chosen)
            limits = np.where(low > 0, 0, -inf), np.where(high < size - 1, high - low, inf)
            points, split, history, reason = _descend(energy, chosen, *limits)
            points, means = points[::turn] + low, (split.inside, split.outside)
            noise = max(split.cost, 0) * energy.window.spread / energy.window.area
            if reason not in (_CRAMPED, "the contour collapsed"):
                if (means[0] - means[1]) ** 2 > K["sep"] ** 2 * noise:
                    break
        if final:
            break
        margin *= K["grow"]
    return ContourFit(
        image=image,
        pose=pose,
        history=np.array(history),
        converged=reason == SETTLED,
        reason=reason,
        start=start,
        points=points,
        inside=means[0],
        outside=means[1],
    )
