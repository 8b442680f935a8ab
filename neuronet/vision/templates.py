"""What a detector keeps of its training images, so that a deformable model can refine its detections (section 8.4).

A template holds only averages over a class. Learning one needs no kernel that a detector has not compiled already.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from neuronet.data.images import ImageSource, load_image
from neuronet.errors import DataError
from neuronet.vision.edges import Edges
from neuronet.vision.examples import Examples
from neuronet.vision.framing import Framing
from neuronet.vision.search import TRIANGLE, reference_triangle
from neuronet.vision.warp import Jitter, compose, warp

EDGES = Edges(tests=5, contrast=7)  # section 12.4
RIM = Edges.border + 1  # pixels around a grid that its spread edges depend on
_SIDES = 4, 2048
PHOTOGRAPH = 48  # pixels a side, at which photographs are registered if they are kept so large
_MOST_EXAMPLES = 1500  # of a class
_ALL_PIXELS = 20_000_000  # of the examples of all the classes
_LEAST_VIEWS = 64  # below this, perturbed copies stand in for examples
_WOBBLE = 0.96  # pixels by which a turn or a change of size moves one side of such a copy against the other
_PIXELS = 1 << 22  # whose edges are found at once
_ALIGNMENTS = 6
_STIFFNESS = 0.05  # of the mean curvature: what holds an image near its own pose while it is aligned


@dataclass(frozen=True, eq=False)
class Template:
    """One class on a grid. Stored models depend on `spread_edges`, which must therefore never change."""

    mean: np.ndarray  # uint8 (rows, columns): the mean registered image
    edges: np.ndarray  # uint8 (8, rows, columns): how often each spread edge is present, in 255ths
    anchors: np.ndarray  # (3, 2): where the detector's reference points lie, each (x, y)

    def __post_init__(self) -> None:
        if self.mean.ndim != 2 or self.edges.shape != (8, *self.mean.shape) or np.shape(self.anchors) != (3, 2):
            raise DataError("template: expected a picture, 8 maps of its size and three anchors")
        if {self.mean.dtype, self.edges.dtype} != {np.dtype(np.uint8)} or not np.isfinite(self.anchors).all():
            raise DataError("template: its picture and maps must be uint8, and its anchors finite")
        checked_picture(self.mean)

    def __repr__(self) -> str:
        return f"<Template on a {self.mean.shape[0]}x{self.mean.shape[1]} grid>"


def crop_anchors(shape: tuple[int, ...]) -> np.ndarray:
    return TRIANGLE * shape[::-1] - 0.5


def checked_picture(source: ImageSource) -> np.ndarray:
    picture = load_image(source)
    if not _SIDES[0] <= min(picture.shape) <= max(picture.shape) <= _SIDES[1]:
        raise DataError(f"template: its sides must be from {_SIDES[0]} to {_SIDES[1]} pixels, not {picture.shape}")
    return picture


def spread_edges(stack: np.ndarray) -> np.ndarray:
    """The data of the Bernoulli model: edges spread by 1, as (n, 8, rows, columns) of 0 and 1, without the `RIM`."""
    codes = EDGES.codes(stack.reshape(-1, stack.shape[2])).reshape(stack.shape)[:, 2:-2, 2:-2]
    codes = codes[:, :-2] | codes[:, 1:-1] | codes[:, 2:]
    codes = codes[:, :, :-2] | codes[:, :, 1:-1] | codes[:, :, 2:]
    return codes[:, None] >> np.arange(8, dtype=np.uint8)[:, None, None] & 1


def _aligned(images: np.ndarray, which: np.ndarray, maps: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """The maps, each moved by the affine map that brings its image nearest to the mean of them all."""
    places = np.vstack([np.indices(shape).reshape(2, -1), np.ones(shape[0] * shape[1])])
    centring = np.array([[1, 0, -(shape[0] - 1) / 2], [0, 1, -(shape[1] - 1) / 2], [0, 0, max(shape) / 4]])
    moves = np.zeros((len(which), 6))
    for _ in range(_ALIGNMENTS):
        stack = warp(images, compose(maps, np.eye(2, 3) + moves.reshape(-1, 2, 3) @ centring), shape, which)
        flat = stack.reshape(len(stack), -1).astype(np.float32)
        mean = flat.mean(axis=0)
        slopes = (np.reshape(np.gradient(mean.reshape(shape)), (2, 1, -1)) * (centring @ places)).reshape(6, -1)
        curvature = slopes @ slopes.T
        stiffness = _STIFFNESS * np.trace(curvature) / 6 + 1e-9
        # A Gauss-Newton step; a brighter image is no reason to move.
        pull = (mean - flat) @ (slopes - slopes.mean(axis=1, keepdims=True)).T - stiffness * moves
        moves = np.clip(moves + np.linalg.solve(curvature + stiffness * np.eye(6), pull.T).T, -0.3, 0.3)
        moves -= moves.mean(axis=0)
    # Rounded, so that the last bits of a matrix product cannot change a model file.
    return compose(maps, np.eye(2, 3) + moves.round(4).reshape(-1, 2, 3) @ centring)


def _symmetric(mean: np.ndarray, anchors: np.ndarray) -> bool:
    """Whether a mirror leaves the anchors and the mean as they are, but for the side from which light came."""
    mirrored = anchors * (-1, 1) + (mean.shape[1] - 1, 0)
    astray = np.linalg.norm(mirrored[:, None] - anchors, axis=2).min(axis=1).max()
    return bool(astray < 0.5 and np.var(mean - mean[:, ::-1]) < 0.4 * np.var(mean))


def _template(
    images: np.ndarray,
    which: np.ndarray,
    maps: np.ndarray,
    shape: tuple[int, int],
    anchors: np.ndarray,
    may_mirror: bool = False,
) -> Template:
    around, views = (shape[0] + 2 * RIM, shape[1] + 2 * RIM), np.arange(max(len(which), _LEAST_VIEWS)) % len(which)
    change = _WOBBLE / max(shape)
    wobbles = Jitter(0.5, change, change, change).draw(np.random.default_rng(0), len(views), around)[0]
    wobbles[: len(which)] = np.eye(2, 3)
    stack = warp(images, compose(maps[views], wobbles - [0, 0, RIM]), around, which[views])
    mean = stack[: len(which), RIM:-RIM, RIM:-RIM].mean(axis=0)
    if may_mirror and _symmetric(mean, anchors):
        stack, mean = np.concatenate([stack, stack[:, :, ::-1]]), (mean + mean[:, ::-1]) / 2
    parts = np.array_split(stack, min(stack.size // _PIXELS + 1, len(stack)))
    counts = sum(spread_edges(part).sum(axis=0, dtype=np.int32) for part in parts)
    return Template(np.rint(mean).astype(np.uint8), np.rint(255 / len(stack) * counts).astype(np.uint8), anchors)


def template_of(stack: np.ndarray, align: bool = True, anchors: np.ndarray | None = None) -> Template:
    """Of a uint8 stack of one class, on the stack's own grid. The default anchors are those of a plain crop."""
    which, maps, shape = np.arange(len(stack)), np.tile(np.eye(2, 3), (len(stack), 1, 1)), stack.shape[1:]
    maps = _aligned(stack, which, maps, shape) if align else maps
    return _template(stack, which, maps, shape, crop_anchors(shape) if anchors is None else anchors)


def class_templates(
    examples: Examples, labels: Sequence[str], framing: Framing, anchors: np.ndarray | None
) -> dict[str, Template]:
    """For each class of a detector. Examples that no anchors have registered are first aligned to their mean."""
    zoom = float(np.clip(PHOTOGRAPH / np.sqrt(np.prod(examples.grid)), 1, examples.zoom))
    shape = round(zoom * examples.grid[0]), round(zoom * examples.grid[1])
    to_grid = np.column_stack([np.eye(2) / zoom, np.full(2, 0.5 / zoom - 0.5)])
    points, templates = (reference_triangle(framing, anchors) + 0.5) * zoom - 0.5, {}
    most = min(_MOST_EXAMPLES, max(_ALL_PIXELS // (len(labels) * shape[0] * shape[1]), _LEAST_VIEWS))
    for c, label in enumerate(labels):
        members = np.flatnonzero(examples.classes == c)
        which = members[np.linspace(0, len(members) - 1, min(len(members), most)).astype(int)]
        maps = compose(examples.maps[which], to_grid)
        maps = _aligned(examples.images, which, maps, shape) if anchors is None else maps
        templates[label] = _template(
            examples.images, which, maps, shape, points, anchors is not None and len(which) >= _LEAST_VIEWS
        )
    return templates


# In a model file. Formats 1 and 2 have none.

_PARTS = "mean", "edges", "anchors"


def template_arrays(templates: Mapping[str, Template] | None, labels: Sequence[str]) -> dict[str, np.ndarray]:
    if not templates:
        return {}
    return {f"templates-{part}": np.array([getattr(templates[label], part) for label in labels]) for part in _PARTS}


def stored_templates(arrays: Mapping[str, np.ndarray], labels: Sequence[str]) -> dict[str, Template]:
    if not any(name.startswith("templates-") for name in arrays):
        return {}
    stacks = [arrays[f"templates-{part}"] for part in _PARTS]
    if any(stack.shape[:1] != (len(labels),) for stack in stacks):
        raise DataError("its templates do not match its classes")
    return {label: Template(*parts) for label, *parts in zip(labels, *stacks, strict=True)}
