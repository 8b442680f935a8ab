"""What the Gaussian and the Bernoulli image models share: the two ways to lower a cost, and the result.

The data stay fixed on the template's grid, and the template is read at x + U(x).
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import inf
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import map_coordinates
from scipy.optimize import minimize
lazy from matplotlib.axes import Axes

from neuronet.reference.deformable.field_basis import FieldBasis, finest_level
from neuronet.reference.deformable.fit import FLAT, Fit, Pose, as_points
from neuronet.settings import require_within
lazy from neuronet.view.fields import plot_field

UNMOVED: dict[str, Any] = {"converged": False, "reason": FLAT}
_HALVINGS = 8
_PATIENCE = 3  # steps of descent over which the fall of the cost is judged
_MESH = 9  # lines each way


@dataclass(frozen=True)
class Warping:
    """The settings that both image models have."""

    method: Literal["linearized", "descent"] = "linearized"
    level: int | None = None  # the finest: 2^level wavelets a side. By default they are 5 to 10 pixels wide
    order: int = 5  # of the Daubechies wavelets
    prior: float = 3.0  # lambda of a wavelet that is 8 pixels wide
    rho: float = 4.0  # lambda grows by 2^rho a level
    focus: float | None = None  # pixels count less, the further from the anchors; None weighs all alike
    steps: int = 200  # the most at one level
    tolerance: float = 3e-3  # a level ends when a step lowers the cost by less than this for each pixel

    def __post_init__(self) -> None:
        limits = {"level": (0, 7), "order": (1, 10), "prior": (1e-9, 1e9), "rho": (0, 8), "steps": (1, inf)}
        require_within(self, limits | {"focus": (0.1, 100), "tolerance": (1e-12, 1)})

    def bases(self, shape: tuple[int, ...]) -> list[FieldBasis]:
        """From coarse to fine. A wavelet is never narrower than a pixel."""
        last = finest_level(max(shape)) if self.level is None else min(self.level, int(np.log2(max(shape))))
        return [FieldBasis.of(shape, level, self.order, self.prior, self.rho) for level in range(last + 1)]


class Local(NamedTuple):
    """A data term at one displacement."""

    cost: float
    force: np.ndarray  # (2, rows, columns): its derivative by the displacement of each pixel
    tensor: Callable[[], np.ndarray]  # (3, rows, columns): the Gauss-Newton part of its second derivative


DataTerm = Callable[[np.ndarray], Local]


class Descent(NamedTuple):
    coefficients: np.ndarray
    costs: list[float]  # after each step
    settled: bool


def posterior(data: DataTerm, basis: FieldBasis, u: np.ndarray) -> tuple[float, np.ndarray, Local]:
    """The cost with its prior, and its gradient: one forward transform of the force."""
    local, pull = data(basis.field(u)), basis.weights * u
    return local.cost + float(np.vdot(pull, u)) / 2, basis.transform(local.force) + pull, local


def _linearized(data: DataTerm, basis: FieldBasis, u: np.ndarray, steps: int, least: float) -> Descent:
    """Gauss-Newton steps, halved until they lower the cost."""
    (cost, gradient, local), costs = posterior(data, basis, u), list[float]()
    for _ in range(steps):
        step = basis.solve(local.tensor(), -gradient)
        for halving in range(_HALVINGS):
            tried = posterior(data, basis, moved := u + step / 2**halving)
            if tried[0] < cost:
                break
        else:
            return Descent(u, costs, True)
        fall, u, (cost, gradient, local) = cost - tried[0], moved, tried
        costs.append(cost)
        if fall < least:
            return Descent(u, costs, True)
    return Descent(u, costs, False)


def _descended(data: DataTerm, basis: FieldBasis, u: np.ndarray, steps: int, least: float) -> Descent:
    """Limited-memory BFGS, on coefficients that are scaled by their curvature."""
    start, _, local = posterior(data, basis, u)
    scale, costs = basis.diagonal(local.tensor()) ** -0.5, [start]

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        cost, gradient, _ = posterior(data, basis, u + scale * flat.reshape(u.shape))
        return cost, (scale * gradient).ravel()

    def stalled() -> bool:
        return len(costs) > _PATIENCE and costs[-1 - _PATIENCE] - costs[-1] < least

    def after_step(intermediate_result: Any) -> None:  # scipy goes by this name
        costs.append(float(intermediate_result.fun))
        if stalled():
            raise StopIteration

    options = {"maxiter": steps, "maxfun": 25 * steps}
    found = minimize(objective, np.zeros(u.size), jac=True, method="L-BFGS-B", callback=after_step, options=options)
    return Descent(u + scale * found.x.reshape(u.shape), costs[1:], stalled() or len(costs) <= steps)


def lowered(data: DataTerm, bases: list[FieldBasis], u: np.ndarray, settings: Warping) -> Descent:
    """The cost at each of `bases` in turn, each begun where the last ended."""
    lower, costs, settled = _linearized if settings.method == "linearized" else _descended, [], True
    for basis in bases:
        least = settings.tolerance * len(basis.down) * len(basis.across)
        u, more, settled = lower(data, basis, basis.extended(u), settings.steps, least)
        costs += more
    return Descent(u, costs, settled)


def verdict(displacement: np.ndarray, settled: bool, alike: bool) -> dict[str, Any]:
    """`converged` and `reason` of a fit that ended at this field."""
    (yy, yx), (xy, xx) = (np.gradient(each) for each in displacement)
    faults = {
        "the image does not resemble the template": not alike,
        "the deformation folds the template": ((1 + yy) * (1 + xx) - yx * xy).min() <= 0,
        "the template slid off its start": (abs(displacement).mean(axis=(1, 2)) > np.divide(yy.shape, 2)).any(),
        "the cost was still falling at the last step": not settled,
    }
    reason = next((text for text, found in faults.items() if found), None)
    return {"converged": reason is None, "reason": reason or "the cost stopped falling"}


@dataclass(frozen=True, eq=False, kw_only=True)
class WarpFit(Fit):
    """At each pixel p = (x, y) of the grid, the image at `placed(p)` shows the template at p + displacement[y, x]."""

    placed: Pose = field(repr=False)  # the pose after any search over shift and scale
    displacement: np.ndarray = field(repr=False)  # (rows, columns, 2), each (x, y)
    correlation: float  # of the data with the deformed template

    def carry(self, points: ArrayLike) -> np.ndarray:
        """Where points (n, 2) of the template lie in the image after the fit."""
        wanted = as_points(points, "points")
        places, components = wanted.copy(), np.moveaxis(self.displacement, 2, 0)
        # p + U(p) is inverted by half steps, which converge where it stretches by less than four times.
        for _ in range(200):
            moves = np.transpose([map_coordinates(u, places.T[::-1], order=1, mode="nearest") for u in components])
            places += (short := wanted - places - moves) / 2
            if abs(short).max() < 1e-4:
                break
        return self.placed(places)

    @property
    def mesh(self) -> np.ndarray:
        """A square mesh over the template, as it lies in the image: (9, 9, 2)."""
        down, across = (np.linspace(0, side - 1, _MESH) for side in self.displacement.shape[:2])
        return self.carry(np.dstack(np.meshgrid(across, down)).reshape(-1, 2)).reshape(_MESH, _MESH, 2)

    def as_json(self) -> dict[str, Any]:
        return {**super().as_json(), "correlation": self.correlation, "mesh": self.mesh.tolist()}

    def plot(self, ax: Axes | None = None) -> Axes:
        """The displacement field on the image: an arrow from where each point started to where it lies now."""
        title = f"{self.model}: cost {self.cost:.4g}" if self.converged else f"{self.model}: {self.reason}"
        rows, columns = self.displacement.shape[:2]
        spacing = max(rows, columns) / 16
        points = np.dstack(np.meshgrid(*(np.arange(min(spacing, side) / 2, side, spacing) for side in (columns, rows))))
        points = points.reshape(-1, 2) - 0.5
        return plot_field(self.image, self.pose(points), self.carry(points), title, ax)
