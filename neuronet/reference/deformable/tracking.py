"""Tracking a curve by active testing in a tree of arcs (section 12.4; Geman and Jedynak, 1996)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from neuronet.data.images import ImageSource, load_image
from neuronet.errors import DataError
from neuronet.reference.deformable import ridges
from neuronet.reference.deformable.arcs import Arc, Tree, tail
from neuronet.reference.deformable.curve import LEAST_CLARITY, CurveFit, RidgeSettings
from neuronet.reference.deformable.fit import FLAT, Pose, as_points, check_start, inside
from neuronet.settings import changed, require_within


@dataclass(frozen=True)
class TrackSettings(RidgeSettings):
    on: float = 0.9  # p_o and p_b, here of the test of a whole arc
    off: float = 0.1
    arc: float | None = None  # its length in pixels; None is twice `across`, and at least 6
    turn: float = 15.0  # beta: the degrees by which an arc may turn from the last
    certainty: float = 0.999  # the search restarts from an arc whose posterior is above this,
    depth: int = 3  # if it is this deep;
    tests: int = 100  # or, after this many tests, from the likeliest first arc
    arcs: int = 2000  # the most in a track

    def __post_init__(self) -> None:
        super().__post_init__()
        require_within(self, {"arc": (2, 256), "turn": (0.1, 60), "certainty": (0.5, 1), "depth": (1, 20)})
        require_within(self, {"tests": (3, 100_000), "arcs": (1, 1_000_000)})


@dataclass(frozen=True, eq=False, kw_only=True)
class Track(CurveFit):
    """`start` is the two points that were given, and `points` are about a pixel apart."""

    model: ClassVar[str] = "track"
    tests: int  # how many arcs were tested

    def carry(self, points: ArrayLike) -> np.ndarray:
        """A track deforms no template, so points follow the pose alone."""
        return self.pose(as_points(points, "points"))

    def as_json(self) -> dict[str, Any]:
        return {**super().as_json(), "tests": self.tests}


def _follow(tree: Tree, test: Callable[[Arc], bool], settings: TrackSettings) -> tuple[list[Arc], int, str | None]:
    """The arcs of the track, the number of tests, and why it ended, if the tests did not just run dry."""
    path: list[Arc] = []
    tests, places = 0, np.empty(settings.arcs, complex)
    while True:
        for _ in range(settings.tests):
            arc, tests = tree.most_informative(), tests + 1
            tree.record(arc, test(arc))
            if len(sure := tree.likeliest(settings.certainty)) >= settings.depth:
                break
        else:
            sure = tree.likeliest(0)[:1]
        if tree.root.mass < (tree.root.evidence or 0):
            # What lies ahead is likelier without an endless curve. There may yet be a short one.
            sure = tail(tree.root)[1][:1]
        if not sure:
            return path, tests, None
        for arc in sure:
            if arc.evidence is None:
                tests += 1
                tree.record(arc, test(arc))
            if len(path) == settings.arcs:
                return path, tests, f"the curve goes on after {settings.arcs} arcs"
            near = np.flatnonzero(np.abs(places[: max(len(path) - 2, 0)] - arc.end) < 0.6 * abs(arc.step))
            places[len(path)], tree.root = arc.end, arc
            path.append(arc)
            if any((path[k].step / arc.step).real > 0.85 for k in near):
                return path, tests, "the curve closed on itself"


def track_curve(image: ImageSource, template: ArrayLike, pose: Pose | None = None, **settings: object) -> Track:
    """Follow a light or dark line from the first point of `template`, setting out towards the second.

    The cost is minus the log of the likelihood ratio of the arcs on the track, and its history has an entry for each.
    """
    chosen, image, pose = changed(TrackSettings(), settings), load_image(image), Pose.of(pose)
    start = pose(as_points(template, least=2))[:2]
    check_start(start[:1], image.shape)
    origin, ahead = start @ (1, 1j)
    if abs(ahead - origin) < 1e-6:
        raise DataError("template: its first two points coincide, so they give no direction")
    heading = complex((ahead - origin) / abs(ahead - origin))

    low = np.maximum(start[0].astype(int) - 64, 0)
    around, first = image[low[1] : low[1] + 129, low[0] : low[0] + 129], _xy(origin + heading * np.arange(12)) - low
    kinds = {sign: ridges.ridge_near(around, first, 4, sign, chosen.across) for sign in ridges.SIGNS[chosen.polarity]}
    sign = max(kinds, key=lambda each: kinds[each].contrast)
    ridge = kinds[sign]._replace(relief=ridges.relief_of(image, sign, kinds[sign].across))
    length = chosen.arc or max(2 * ridge.across, 6)
    root = _aimed(ridge, complex(origin), heading * length)
    # The pixels of an arc that ends at 0 and points along x, their two sides, and the pixels ahead of them.
    pattern = np.add.outer(np.array([0, 1j, -1j, 0.5]) * ridge.across, -np.arange(round(length))) / length

    def test(arc: Arc) -> bool:
        places = _xy(arc.end + arc.step * pattern)
        centre, left, right, further = ridge.at(places)
        passed = ridges.is_ridge(centre, left, right, further, chosen.floor * ridge.contrast)
        return 2 * int((passed & inside(places[0], image.shape)).sum()) >= len(passed)

    path, tests, ending = _follow(Tree(root, chosen, chosen.turn), test, chosen)
    while path and (path[-1].evidence or 0) <= 0:
        path.pop()
    points, found = start[:1], False
    if path:
        points = ridges.densely(_xy(np.array([root.end, *(arc.end for arc in path)])))[1]
        if chosen.subpixel:
            points = ridges.centred(
                ridge, ndimage.gaussian_filter1d(points, length / 2, axis=0, mode="nearest"), points
            )
        found = ridges.clarity(ridge, points) >= LEAST_CLARITY
        beyond = _xy(np.array(path[-1].end + 1.5 * path[-1].step))
        ending = ending or ("the curve ended" if inside(beyond, image.shape) else "the curve left the image")
        points = points[inside(points, image.shape) | (np.arange(len(points)) == 0)]
    return Track(
        image=image,
        pose=pose,
        history=-np.cumsum([0.0, *(arc.evidence or 0 for arc in path)]),
        converged=found and "goes on" not in str(ending),
        reason=str(ending) if found else FLAT if np.ptp(around) == 0 else "no clear ridge leads from the start",
        start=start,
        points=points,
        polarity="light" if sign > 0 else "dark",
        across=ridge.across,
        tests=tests,
    )


def _aimed(ridge: ridges.Ridge, origin: complex, step: complex) -> Arc:
    """The root of the tree: the user's, moved aside and turned by up to 30 degrees to lie best along the ridge."""
    shifts, turns = np.array([0, *np.linspace(-1, 1, 13)]) * max(ridge.across, 3), np.radians(np.arange(-30, 31, 10))
    steps = step * np.exp(1j * np.array([0, *turns]))
    lines = [_xy(origin + each * np.linspace(0, 1.5, 10)) for each in steps]
    rises = np.array([ridges.heights(ridge, line, shifts).min(axis=0).mean(axis=0) for line in lines])
    turn, shift = np.unravel_index(rises.argmax(), rises.shape)
    return Arc(None, complex(origin + 1j * shifts[shift] * steps[turn] / abs(step)), complex(steps[turn]))


def _xy(places: np.ndarray) -> np.ndarray:
    return places[..., None].view(np.float64)
