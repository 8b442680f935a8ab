"""The sparse graph: landmarks found by comparison arrays, and matched by dynamic programming (section 12.5)."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from neuronet.data.images import ImageSource, Sources, load_image, one_or_many
from neuronet.errors import DataError, SettingError, require_whole
from neuronet.reference.deformable import comparisons
from neuronet.reference.deformable.fit import FLAT, PointFit, Pose, as_points, check_start, inside
from neuronet.reference.deformable.triangles import Triangle, best_match, peeling_order, triangulated
from neuronet.settings import changed, require_within

_SHORTLIST = 16  # pixels, of those whose signs agree best, for each candidate
_LEVEL = 0.01  # of the signs: a pixel so near to the best of its neighbours may be shortlisted
_LEAST_FOUND = 0.75  # of the landmarks, in a fit that counts as converged


@dataclass(frozen=True, eq=False)
class Graph:
    """The template that `train_graph` makes. Each array has an entry for each landmark."""

    points: np.ndarray  # (x, y): its mean place in the training images
    triangles: list[Triangle]  # in peeling order
    masks: np.ndarray = field(repr=False)
    thresholds: np.ndarray = field(repr=False)  # on the shares of the +1 cells and of the -1 cells
    patches: np.ndarray = field(repr=False)  # the mean picture around it
    likeness: np.ndarray = field(repr=False)  # the least correlation with that picture at which it counts as found


@dataclass(frozen=True)
class GraphSettings:
    radius: int | None = None  # of the search about each landmark's start, in the template's pixels
    candidates: int = 40  # the most places tried for a landmark
    bound: float = 0.6  # the most that a triangle's angle (radians) or log ratio of sides may change
    likeness: float = 1.0  # a place costs its share of wrong signs, and this times 1 less its patch's correlation
    missing: float = 0.3  # the further cost of a place where the feature does not fire
    inverted: bool = True  # also try light for dark
    subpixel: bool = True  # end by correlating each landmark's mean patch

    def __post_init__(self) -> None:
        require_within(self, {"radius": (1, 2048), "candidates": (1, 200), "bound": (0.01, 3)})
        require_within(self, {"likeness": (0, 1e6), "missing": (0, 1e6)})


@dataclass(frozen=True, eq=False, kw_only=True)
class GraphFit(PointFit):
    model: ClassVar[str] = "graph"
    triangles: list[Triangle] = field(repr=False)
    found: np.ndarray  # for each landmark, whether its feature fires there and its patch is alike

    @property
    def lines(self) -> list[np.ndarray]:
        return [np.array([a, b, c, a]) for a, b, c in self.triangles]

    def as_json(self) -> dict[str, Any]:
        return {**super().as_json(), "found": self.found.tolist()}


def train_graph(
    images: Sources,
    landmarks: ArrayLike,
    triangles: Sequence[Triangle] | None = None,
    side: int = 13,
    slack: float = 0.1,
) -> Graph:
    """A template from images of about one scale, and their landmarks (images, n, 2: x, y).

    `side` is that of the masks, and `slack` is how far their thresholds are set below what the images allow.
    """
    require_whole("side", side, 7, 41)
    if side % 2 == 0 or not 0 <= slack < 1:
        raise SettingError(f"side must be odd and slack from 0 to under 1, not {side} and {slack}")
    greys, marks = [comparisons.smoothed(image, side) for image in one_or_many(images)], np.asarray(landmarks, object)
    each = [as_points(points, "landmarks", 3) for points in (np.atleast_1d(marks) if marks.ndim != 2 else [marks])]
    if len(each) != len(greys) or len({len(points) for points in each}) > 1:
        raise DataError(
            f"landmarks: each of the {len(greys)} images needs the same number; their shape is {marks.shape}"
        )
    for number, (grey, points) in enumerate(zip(greys, each, strict=True)):
        if not inside(points, grey.shape).all():
            raise DataError(f"landmarks: some lie outside image {number}")
    places = np.mean(each, axis=0)
    order = peeling_order(triangulated(places) if triangles is None else triangles, len(places))
    seen = np.array([_patches(grey, points, side) for grey, points in zip(greys, each, strict=True)])
    patches = _normalised(seen.mean(axis=0))
    if len(blank := np.flatnonzero(~patches.any(axis=(1, 2)))):
        raise DataError(f"landmarks: the images are flat around landmark {blank[0]}")
    likeness = np.quantile((seen * patches).sum(axis=(2, 3)), 0.1, axis=0).clip(0.25, 0.6)
    return Graph(places, order, *comparisons.choose_masks(greys, np.array(each), side, slack), patches, likeness)


def _patches(grey: np.ndarray, points: np.ndarray, side: int) -> np.ndarray:
    places = np.moveaxis(points[..., ::-1, None, None] + np.indices((side, side)) - side // 2, -3, 0)
    return _normalised(ndimage.map_coordinates(grey, places, order=1, mode="nearest"))


def _normalised(squares: np.ndarray) -> np.ndarray:
    """Less their means and of length 1, or 0 where flat."""
    squares = squares - squares.mean(axis=(-2, -1), keepdims=True)
    lengths = np.linalg.norm(squares, axis=(-2, -1), keepdims=True)
    return np.divide(squares, lengths, out=np.zeros_like(squares), where=lengths > 0.01)


def _correlated(
    grey: np.ndarray, points: np.ndarray, patches: np.ndarray, sizes: Sequence[float]
) -> tuple[np.ndarray, np.ndarray]:
    """The places that correlate best with their patches, after a step of each size from `points`, and how well."""
    steps = np.array([(x, y) for x in (0, -1, 1) for y in (0, -1, 1)])
    for size in sizes:
        likeness = (_patches(grey, points[:, None] + size * steps, patches.shape[1]) * patches[:, None]).sum(
            axis=(2, 3)
        )
        points = points + size * steps[likeness.argmax(axis=1)]
    return points, likeness.max(axis=1)


def _candidates(
    grey: np.ndarray,
    shares: np.ndarray,
    thresholds: np.ndarray,
    patch: np.ndarray,
    allowed: np.ndarray,
    settings: GraphSettings,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One landmark's best places (x, y), their costs, and whether its feature fires there."""
    fires, agreed = (shares >= thresholds[:, None, None] - 1e-6).all(axis=0), shares.mean(axis=0)
    shortlist = np.flatnonzero(allowed & (agreed >= ndimage.maximum_filter(agreed * allowed, 3) - _LEVEL))
    shortlist = shortlist[
        np.argsort(-(fires + agreed).ravel()[shortlist], kind="stable")[: _SHORTLIST * settings.candidates]
    ]
    rows, columns = np.unravel_index(shortlist, grey.shape)
    likeness = (_normalised(comparisons.windows(grey, len(patch))[rows, columns]) * patch).sum(axis=(1, 2))
    costs = np.full(grey.shape, np.inf)
    costs[rows, columns] = 1 - agreed[rows, columns] + settings.missing * ~fires[rows, columns]
    costs[rows, columns] += settings.likeness * (1 - likeness)
    rows, columns = np.nonzero(np.isfinite(costs) & (costs == ndimage.minimum_filter(costs, 3)))
    best = np.argsort(costs[rows, columns], kind="stable")[: settings.candidates]
    return np.column_stack([columns, rows])[best], costs[rows, columns][best], fires[rows, columns][best]


def _matched(
    grey: np.ndarray, template: Graph, allowed: list[np.ndarray], settings: GraphSettings
) -> tuple[list[float], np.ndarray, np.ndarray]:
    """The history of the best match, its points, and which of them count as found."""
    maps = comparisons.share_maps(grey, template.masks)
    each = zip(maps, template.thresholds, template.patches, allowed, strict=True)
    places, costs, fires = zip(*(_candidates(grey, *landmark, settings) for landmark in each), strict=True)
    model, *numbers = (points @ (1, 1j) for points in (template.points, *places))
    taken, history = best_match(model, template.triangles, numbers, costs, settings.bound)
    whole, fired = (np.array([row[k] for row, k in zip(rows, taken, strict=True)]) for rows in (places, fires))
    near, likeness = _correlated(grey, whole, template.patches, (1, 1))
    rim = template.patches.shape[1] // 5  # left out in the end, since a deformation moves it most
    fine = _correlated(grey, near, _normalised(template.patches[:, rim:-rim, rim:-rim]), (1 / 2, 1 / 4, 1 / 8, 1 / 16))[
        0
    ]
    return history, fine if settings.subpixel else whole, fired & (likeness >= template.likeness)


def fit_graph(image: ImageSource, template: Graph, pose: Pose | None = None, **settings: object) -> GraphFit:
    """Find the landmarks of a `template` that `train_graph` made.

    The image is brought to the template's scale and turn by the `pose`. Unless `radius` is set, the search covers half
    the template's extent about each landmark or, without a pose, the whole image.
    """
    chosen, image = changed(GraphSettings(), settings), load_image(image)
    if not isinstance(template, Graph):
        raise DataError(f"template: expected the Graph that train_graph returns, not {type(template).__name__}")
    model, side, count = template.points, template.masks.shape[1], len(template.points)
    radius = chosen.radius or (np.inf if pose is None else max(np.ptp(model, axis=0).max() / 2, 4))
    pose, low, grey = Pose.of(pose), np.zeros(2), comparisons.smoothed(image, side)
    onto = pose
    if radius < np.inf:
        check_start(pose(model), image.shape)
        low = np.floor(model.min(axis=0) - radius - side)
        onto, shape = pose @ Pose.similarity(low), np.ceil(model.max(axis=0) + radius + side - low).astype(int)[::-1]
        soft = ndimage.gaussian_filter(image.astype(np.float32), min(max(pose.scale - 1, 0) / 2, 16))
        grey = comparisons.smoothed(
            ndimage.affine_transform(soft, onto.sampling, 0, shape, order=1, mode="nearest"), side
        )
    grid = np.moveaxis(np.indices(grey.shape)[::-1], 0, -1)
    seen = inside(onto(grid), image.shape)
    allowed = [seen & (np.abs(grid - place).max(axis=-1) <= radius) for place in model - low]

    points, found, history = pose(model), np.zeros(count, bool), [np.inf]
    failure = FLAT if np.ptp(grey) < 0.01 else "no places of the landmarks have the template's shape"
    if failure != FLAT and all(each.any() for each in allowed):
        matches = [_matched(sign * grey, template, allowed, chosen) for sign in (1, -1)[: 1 + chosen.inverted]]
        if (best := min(matches, key=lambda match: match[0][-1]))[0][-1] < np.inf:
            history, points, found = best[0], onto(best[1]), best[2]
            failure = f"only {found.sum()} of {count} landmarks were found"
    worst = count * (1 + 2 * chosen.likeness + chosen.missing) + 6 * (count - 2) * chosen.bound**2
    converged = bool(found.mean() >= _LEAST_FOUND)
    return GraphFit(
        image=image,
        pose=pose,
        history=np.minimum(history, worst),
        converged=converged,
        reason="the match of least cost was found" if converged else failure,
        start=pose(model),
        points=points,
        triangles=template.triangles,
        found=found,
    )
