"""The deformable image with the Bernoulli data model (section 5.4): it matches edges, so lighting matters little."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy import fft

from neuronet.data.images import ImageSource, Sources, load_image, one_or_many
from neuronet.errors import DataError, SettingError
from neuronet.reference.deformable.fit import Pose, check_start
from neuronet.reference.deformable.sampling import Spline, attention, on_image, pixels_of, registered, softened
from neuronet.reference.deformable.warping import UNMOVED, Local, WarpFit, Warping, lowered, verdict
from neuronet.settings import changed, require_within
from neuronet.vision.templates import RIM, Template, checked_picture, spread_edges, template_of
from neuronet.vision.warp import compose

_STEPS = 0.08, 0.1  # of the search: in the log of the size, and in radians
_ALIKE = 0.2  # the least correlation of a fit that has converged
_USUAL = 2.0, 0.1, 0.1  # the shift, log of the size and turn that each cost half of `hold`


@dataclass(frozen=True)
class BernoulliSettings(Warping):
    focus: float | None = 1.0
    tolerance: float = 1e-4
    shift: int = 4  # pixels of the template that the search covers, each way
    scale: float = 0.16  # likewise the log of the size
    rotation: float = 0.2  # and radians
    hold: float = 10.0  # the weight of the prior that keeps the search near the start
    floor: float = 0.3  # the least probability of an edge, and that of the background
    cap: float = 0.95  # the greatest

    def __post_init__(self) -> None:
        super().__post_init__()
        require_within(self, {"shift": (0, 100), "scale": (0, 1), "rotation": (0, np.pi), "hold": (0, 1e9)})
        if not 1e-6 <= self.floor < self.cap <= 1 - 1e-6:
            raise SettingError(f"floor and cap must satisfy 0 < floor < cap < 1, not {self.floor} and {self.cap}")


@dataclass(frozen=True, eq=False, kw_only=True)
class BernoulliFit(WarpFit):
    """Its cost is minus the log of the likelihood ratio against background, plus the prior's."""

    model: ClassVar[str] = "bernoulli"


class Bernoulli:
    """Each edge is present with the probability P_e(x + U(x)), where each pixel has a weight."""

    def __init__(self, chances: np.ndarray, edges: np.ndarray, weights: np.ndarray, background: float) -> None:
        self._chances, self._absent, self._weights = Spline(chances), 1.0 - edges, weights
        self._background = float((np.log(np.where(edges, background, 1 - background)) * weights).sum())

    def correlation(self, field: np.ndarray) -> float:
        """Of the edges with their probabilities. Noise has edges everywhere, so its cost may be low, but not this."""
        weights = np.tile(self._weights.ravel() + 1e-12, len(self._absent))
        (own, both), (_, other) = np.cov(
            self._chances(field)[0].ravel(), -self._absent.ravel(), ddof=0, aweights=weights
        )
        return float(both / max(np.sqrt(own * other), 1e-9))

    def __call__(self, field: np.ndarray) -> Local:
        sampled = self._chances(field)
        signed = sampled[0] - self._absent  # P for an edge, and P - 1 without one
        cost = self._background - np.vdot(np.log(abs(signed.prod(axis=0))), self._weights)

        def tensor() -> np.ndarray:  # Fisher's information
            slopes = sampled[1:] / np.sqrt(sampled[0] * (1 - sampled[0]))
            return np.einsum("kerc,kerc->krc", slopes[[0, 0, 1]], slopes[[0, 1, 1]]) * self._weights

        return Local(float(cost), -(sampled[1:] / signed).sum(axis=1) * self._weights, tensor)


def train_bernoulli(images: Sources, align: bool = True) -> Template:
    """The frequency of each spread edge in crops of one size, and their mean. One crop is enough.

    With `align`, each is first moved by the affine map that brings it nearest to the mean.
    """
    stack = one_or_many(images)
    if not isinstance(stack, np.ndarray):
        raise DataError("images: the crops of a template must all have one size")
    checked_picture(stack[0])
    return template_of(stack, align)


def _edges(image: np.ndarray, poses: Sequence[Pose], shape: tuple[int, ...], margin: int = 0) -> np.ndarray:
    """The image's spread edges on the grid and a margin around it, under each of `poses`."""
    rim = margin + RIM
    maps = compose(np.array([pose.sampling for pose in poses]), np.eye(2, 3) - [0, 0, rim])
    return spread_edges(registered(image, maps, (shape[0] + 2 * rim, shape[1] + 2 * rim)))


def _steps(limit: float, step: float) -> np.ndarray:
    count = int(np.ceil(limit / step - 1e-9))
    return np.arange(-count, count + 1) * limit / max(count, 1)


def searched(
    image: np.ndarray, chances: np.ndarray, weights: np.ndarray, start: Pose, settings: BernoulliSettings
) -> tuple[Pose, float]:
    """The undeformed pose of least cost among all whole shifts and a few sizes and turns, and its prior cost."""
    shape, reach, chances = weights.shape, settings.shift, np.array([softened(each) for each in chances])
    # The cost is linear in the edges, so one correlation gives it for every shift.
    odds = np.log(chances / (1 - chances) * (1 - settings.floor) / settings.floor) * weights
    size = [fft.next_fast_len(side + 2 * reach, real=True) for side in shape]
    spectrum, centre = fft.rfft2(odds.astype(np.float32), size).conj(), (np.array(shape[::-1]) - 1) / 2
    shifts, turns, found = np.arange(-reach, reach + 1), _steps(settings.rotation, _STEPS[1]), []
    strays = np.add.outer((turns / _USUAL[2]) ** 2, np.add.outer(shifts**2, shifts**2) / _USUAL[0] ** 2)
    for scale in _steps(settings.scale, _STEPS[0]):
        poses = [start @ Pose.similarity((0, 0), np.exp(scale), turn, centre) for turn in turns]
        edges = fft.rfft2(_edges(image, poses, shape, reach).astype(np.float32), size)
        priors = settings.hold / 2 * (strays + (scale / _USUAL[1]) ** 2)
        costs = priors - fft.irfft2((edges * spectrum).sum(axis=1), size)[:, : len(shifts), : len(shifts)]
        turn, down, across = best = np.unravel_index(costs.argmin(), costs.shape)
        found.append((costs[best], poses[turn] @ Pose.similarity(shifts[[across, down]]), float(priors[best])))
    return min(found, key=lambda each: each[0])[1:]


def fit_bernoulli(
    image: ImageSource, template: Template | ImageSource, pose: Pose | ArrayLike | None = None, **settings: object
) -> BernoulliFit:
    """Search for the shift, size and turn at which maps of edge probabilities fit best, and then deform them.

    Parameters
    ----------
    template
        From `train_bernoulli` or a detector's `templates`; or a picture, from which one is learned.
    pose
        Where the template starts in the image. By default their upper left corners meet.
    **settings
        Fields of `BernoulliSettings`.
    """
    s, pixels, start = changed(BernoulliSettings(), settings), load_image(image), Pose.of(pose)
    learned = template if isinstance(template, Template) else train_bernoulli([template])
    chances, shape = np.clip(learned.edges / 255, s.floor, s.cap), learned.mean.shape
    if not np.ptp(chances, axis=(1, 2)).any():
        raise DataError(f"template: none of its edges is commoner than floor={s.floor:g}, so there is nothing to match")
    check_start(start(pixels_of(shape)), pixels.shape)
    weights, field = attention(shape, learned.anchors, s.focus), np.zeros((2, *shape))

    def at(place: Pose) -> tuple[Bernoulli, bool]:
        edges, seen = _edges(pixels, [place], shape)[0], on_image(place, shape, pixels.shape)
        return Bernoulli(chances, edges, weights * seen, s.floor), bool(edges[:, seen].any())

    placed, (term, has_edges) = start, at(start)
    costs, held, outcome = [term(field).cost], 0.0, UNMOVED
    best, prior = searched(pixels, chances, weights, start, s)
    other, has_others = at(best)
    # The search takes no account of the image's border, so its answer is checked.
    if has_others and (cost := other(field).cost + prior) < costs[0]:
        placed, term, held, costs, has_edges = best, other, prior, [*costs, cost], True
    if has_edges:
        u, more, settled = lowered(term, bases := s.bases(shape), np.zeros((2, 1, 1)), s)
        costs, field = costs + [each + held for each in more], bases[-1].field(u)
        outcome = verdict(field, settled, costs[-1] < 0 and term.correlation(field) > _ALIKE)
    return BernoulliFit(
        image=pixels,
        pose=start,
        placed=placed,
        history=np.array(costs),
        displacement=np.moveaxis(field[::-1], 0, 2),
        correlation=term.correlation(field),
        **outcome,
    )
