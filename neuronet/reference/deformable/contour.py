"""The deformable contour: a closed curve, moved by wavelet coefficients from coarse to fine (section 12.4)."""

from dataclasses import dataclass
from math import inf
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from neuronet.data.images import ImageSource, load_image
from neuronet.errors import DataError, SettingError
from neuronet.reference.deformable.contour_descent import (
    COLLAPSED,
    CRAMPED,
    LEVELS,
    SETTLED,
    Energy,
    descend,
    wavelets,
)
from neuronet.reference.deformable.fit import FLAT, PointFit, Pose, as_points, check_start
from neuronet.reference.deformable.inside_outside import Window
from neuronet.reference.deformable.polygons import arc_lengths, crosses_itself, enclosed, resampled, signed_area
from neuronet.settings import changed, require_within

_FAINT = "the inside and the outside of the contour differ no more than noise would"
_MARGIN = 0.3  # of the first window, as a share of the root of the start's area
_LEAST_MARGIN, _SEED_MARGIN = 8, 32  # pixels; a small disc says nothing of its object's size
_COARSEST_GRAIN = 30
_EVIDENT = 200  # pixels times squared contrast over noise, from which a start stands out from its window
_SIGNIFICANT = 60  # twice the log of the likelihood ratio of two means against one


@dataclass(frozen=True)
class ContourSettings:
    samples: int = 128  # points of the contour
    order: int = 5  # of the Daubechies wavelets: 1 is Haar's, 6 the smoothest
    first: int = 4  # coefficients of x, and of y, that move at first
    last: int = 64  # and in the end
    prior: float = 0.01  # the weight of the template's shape
    inside: float | None = None  # the mean grey level there, 0 to 255; None estimates it on line
    outside: float | None = None
    margin: int | None = None  # pixels around the start that count as outside; None widens them as needed
    tolerance: float = 0.03  # pixels: a smaller mean move ends the fit
    steps: int = 300  # the most

    def __post_init__(self) -> None:
        limits = {"samples": (8, 2**LEVELS), "order": (1, 6), "last": (1, min(self.samples, 256))}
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


def _fit(image: np.ndarray, start: np.ndarray, settings: ContourSettings) -> tuple[np.ndarray, list[float], str, tuple]:
    """The contour, its history, why it stopped, and the two means, for a start of positive area.

    The outside is a window about the start. A disc may be a seed deep in its object, so its window doubles until it
    stands out. Any window doubles if nothing is found in it, and moves outwards when the contour reaches its edge.
    """
    corner, basis = np.subtract(image.shape[::-1], 1), wavelets(settings.order, settings.last, settings.samples)
    area, covered, reached = signed_area(start), start, None
    disc = 4 * np.pi * area > 0.9 * arc_lengths(start)[-1] ** 2
    margin = settings.margin or max(_MARGIN * area**0.5, _SEED_MARGIN if disc and area < 400 else _LEAST_MARGIN)
    while True:
        low = np.maximum(covered.min(axis=0) - margin, 0).astype(int)
        high = np.minimum(covered.max(axis=0) + margin + 1, corner).astype(int)
        pixels = image[low[1] : high[1] + 1, low[0] : high[0] + 1]
        final = settings.margin is not None or pixels.shape == image.shape
        if min(pixels.shape) < 2 or (window := Window(pixels, settings.inside, settings.outside)).spread < 1e-3:
            if final:
                return start, [0.0], FLAT, (float(pixels.mean()),) * 2
            margin *= 2
            continue
        energy = Energy(window, start - low, basis, settings.prior * (grain := _grain(pixels)))
        state = begun = energy(np.zeros((2, settings.first)))
        if reached is not None:
            state = min(begun, energy(reached), key=lambda each: each.cost)
        elif disc and not final and begun.split.pull * window.area * max(area, _EVIDENT) < _EVIDENT:
            margin *= 2
            continue
        limits = np.concatenate([np.where(low > 0, 0, -inf), np.where(high < corner, high - low, inf)])
        earlier = [] if state is begun else [begun.cost]  # the steps in smaller windows count as one
        state, history, reason = descend(energy, state, settings.tolerance, settings.steps, limits)
        split = state.split
        evidence = split.pull * split.area * (window.area - split.area)
        if reason == CRAMPED and not final:
            covered, reached = np.vstack([covered, state.points + low]), state.coefficients
            margin = max(margin, _MARGIN * split.area**0.5)
        elif not final and (reason == COLLAPSED or evidence < _SIGNIFICANT):
            margin, reached = 2 * margin, None
        else:
            # Means less than a standard deviation apart must also stand the count of pixels by the grain.
            if reason == SETTLED and evidence < _SIGNIFICANT * (grain if split.pull * window.area < 1 else 1):
                reason = _FAINT
            return state.points + low, earlier + history, reason, (split.inside, split.outside)


def _grain(pixels: np.ndarray) -> float:
    """How many pixels of the ground count as one, as read on the window's rim: 1 for white noise, more for texture.

    The data term takes pixels to be independent, so the prior is multiplied by this.
    """
    rim = np.concatenate([pixels[0], pixels[:, -1], pixels[-1, ::-1], pixels[::-1, 0]], dtype=np.float64)
    steps, rim = rim[1:] - rim[:-1], rim - rim.sum() / len(rim)
    return min(max(float(2 * (rim @ rim) / (steps @ steps + 4 * len(rim))), 1), _COARSEST_GRAIN)


def fit_contour(image: ImageSource, template: ArrayLike, pose: Pose | None = None, **settings: object) -> ContourFit:
    """Fit a closed `template` of (x, y) points, from its `pose`, to a region darker or lighter than its surroundings.

    The template is resampled evenly, and the result's `carry` says where its own points went. The cost is the prior's,
    plus the log of the share of the window's variance that the two means leave: 0 if they explain nothing.
    """
    chosen, image, pose = changed(ContourSettings(), settings), load_image(image), Pose.of(pose)
    start = resampled(pose(as_points(template, least=3)), chosen.samples, closed=True)
    check_start(start, image.shape)
    if crosses_itself(start):
        raise DataError("template: the contour crosses itself")
    if abs(area := signed_area(start)) < 1:
        raise DataError(f"template: at its pose the contour encloses {abs(area):.2g} pixels, and needs at least 1")
    turn = 1 if area > 0 else -1
    points, history, reason, (inside, outside) = _fit(image, start[::turn], chosen)
    return ContourFit(
        image=image,
        pose=pose,
        history=np.array(history),
        converged=reason == SETTLED,
        reason=reason,
        start=start,
        points=points[::turn],
        inside=inside,
        outside=outside,
    )
