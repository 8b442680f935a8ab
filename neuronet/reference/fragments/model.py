"""Trained hierarchies with their classes: naming images, scanning scenes, and tracing parts."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from math import prod
from typing import Any, NamedTuple

import numpy as np
from PIL import Image
from scipy.special import expit, softmax
lazy import networkx as nx
lazy from matplotlib.axes import Axes

from neuronet.compiled import all_cores, in_threads, spans
from neuronet.data.files import FilePath
from neuronet.data.images import ImageSource, Sources, load_image, one_or_many
from neuronet.errors import SettingError, unknown
from neuronet.reference.fragments.correlation import LANES, Box, Sheet
from neuronet.reference.fragments.hierarchy import Fragment, field, trace
from neuronet.reference.fragments.scanning import fields, padded, peaks
from neuronet.reference.fragments.settings import SEARCH, Settings
from neuronet.settings import changed
from neuronet.vision.detections import Detection
from neuronet.vision.framing import Framing, Images
from neuronet.vision.predictions import Predictions
from neuronet.vision.search import Scan, answer, checked_threshold, crop_box
lazy from neuronet.reference.fragments.storage import save
lazy from neuronet.view.fragments import plot_hierarchy

Path = tuple[int, ...]

_SHEET = 3_000_000  # pixels


class Part(NamedTuple):
    """A fragment found in an image. Its `node` names it in the model's tree, and its box is in the image's pixels."""

    node: Path
    response: float
    x: float
    y: float
    width: float
    height: float


def _stretched(image: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    return np.asarray(Image.fromarray(image).resize(shape[::-1], Image.Resampling.BICUBIC))


def on_grid(framing: Framing, images: Images) -> np.ndarray:
    """Figures on a plain ground are framed. Photographs are stretched: padding would give their proportions away."""
    if framing.ground is not None:
        return framing(images)
    left, top, width, height = crop_box(framing).astype(int).tolist()
    margins = [(0, 0), (top, framing.grid[0] - height - top), (left, framing.grid[1] - width - left)]
    return np.pad([_stretched(image, (height, width)) for image in images], margins, "edge")


def _paths(root: Fragment) -> dict[Fragment, Path]:
    paths: dict[Fragment, Path] = {root: ()}
    for parent in root.family():
        paths |= {part: (*paths[parent], k) for k, part in enumerate(parent.parts)}
    return paths


@dataclass(frozen=True, eq=False, repr=False)
class FragmentModel:
    """Made by `train_fragments`, `train_fragment_detector` or `load`. It may be used from several threads at once."""

    settings: Settings
    labels: tuple[str, ...]
    framing: Framing
    roots: Mapping[str, Fragment]  # for each class, or for the object alone of a classifier's two
    anchors: np.ndarray | None = None  # the three reference points (x, y) on the grid, if the training data had any

    def __repr__(self) -> str:
        count, (rows, columns) = sum(len(root.family()) - 1 for root in self.roots.values()), self.framing.grid
        return f"<FragmentModel: {count} fragments on a {rows}x{columns} grid, for {len(self.labels)} classes>"

    @property
    def objects(self) -> tuple[str, ...]:
        """The classes that have a hierarchy."""
        return tuple(self.roots)

    def root(self, label: object = None) -> Fragment:
        """The hierarchy of a class, which need not be named if only one has any."""
        if label is None and len(self.roots) > 1:
            raise SettingError(f"name a class: {len(self.roots)} have a hierarchy, such as {self.objects[0]!r}")
        if label is not None and str(label) not in self.roots:
            raise unknown("object class", str(label), self.roots)
        return self.roots[self.objects[0] if label is None else str(label)]

    def fields(self, images: Sources) -> np.ndarray:
        """(images, labels): the sum at each class's root, before tanh. A background gets minus that of the object."""
        many = one_or_many(images)

        def work(span: tuple[int, int]) -> np.ndarray:
            sheet = Sheet(on_grid(self.framing, many[slice(*span)]), self.settings.softening)
            own = {name: field(root, sheet, Box())[0, 0] for name, root in self.roots.items()}
            return np.column_stack([own.get(name, -own[self.objects[0]]) for name in self.labels])

        # A fragment is one call for a whole sheet, so large sheets leave Python little to do.
        turns = all_cores() * -(-len(many) * prod(self.framing.grid) // (all_cores() * _SHEET))
        return np.concatenate(in_threads(work, spans(len(many), max(-(-len(many) // turns), LANES)))).astype(np.float64)

    def probabilities(self, images: Sources) -> np.ndarray:
        """(images, labels). With one hierarchy, the object has (1 + the root's response) / 2."""
        odds = 2 * self.fields(images)
        return expit(odds) if len(self.roots) == 1 else softmax(odds, axis=1)

    def classify(self, images: Sources) -> Predictions:
        """Name the object in each image. The score is the probability of that class."""
        chances = self.probabilities(images)
        return Predictions(np.array(self.labels)[chances.argmax(axis=1)], chances.max(axis=1))

    def searching(self, **changes: object) -> FragmentModel:
        """The same hierarchies with other scales, threshold or clustering."""
        for name in changes.keys() - set(SEARCH):
            raise unknown("setting of a search", name, SEARCH)
        return replace(self, settings=changed(self.settings, changes))

    def _scan(self, image: ImageSource) -> Scan:
        return Scan(self.framing.polarity(load_image(image)), self.framing, self.settings.scales)

    def detect(self, image: ImageSource, threshold: float | None = None, target: object = None) -> list[Detection]:
        """The objects in a scene, best first; with a `target`, only that class is looked for.

        The score is the root's sum before tanh. A `threshold` of -inf returns every peak left after clustering.
        """
        threshold = checked_threshold(threshold, self.settings.threshold)
        names = self.objects if target is None else (str(target),)
        roots, grid = [self.root(name) for name in names], self.framing.grid
        scan, found = self._scan(image), []
        for number, level in enumerate(scan.levels):
            pixels, margins = padded(level, grid)
            maps = fields(roots, pixels, self.settings.softening)
            rows, columns = (corners := peaks(maps.max(axis=0), threshold)).T
            places = np.insert(corners - margins + np.array(grid) // 2, 0, number, axis=1)
            found.append((places, maps[:, rows, columns].T))
        places, scores = (np.concatenate(each) for each in zip(*found, strict=True))
        labels, overlap = np.array(names)[scores.argmax(axis=1)], self.settings.cluster_overlap
        return answer(scan.detections(places, labels, scores.max(axis=1), self.anchors, overlap), image)

    def _level(self, image: np.ndarray, detection: Detection) -> np.ndarray:
        """The image at the scale of a detection."""
        for level in self._scan(image).levels:
            size = crop_box(self.framing)[2:] * np.divide(image.shape, level.shape)[::-1]
            if np.allclose(size, (detection.width, detection.height)):
                return level
        raise SettingError(
            "detection must be one that this model made in this image: its size is at none of the scales"
        )

    def parts(self, image: ImageSource, label: object = None, detection: Detection | None = None) -> list[Part]:
        """Trace a hierarchy down from the root, which comes first: in a whole image, or at a `detection` in a scene.

        The class is the detection's, the only object, or else the one that the image is given.
        """
        pixels, grid, crop = load_image(image), self.framing.grid, crop_box(self.framing)
        if label is None and (detection is not None or len(self.roots) > 1):
            label = self.classify([pixels]).labels[0] if detection is None else detection.label
        root, corner = self.root(label), -crop[:2]
        if detection is None:
            level = _stretched(self.framing.polarity(pixels), (int(crop[3]), int(crop[2])))
        else:
            level = self._level(pixels, detection)
        ratios = np.divide(pixels.shape, level.shape)[::-1]
        if detection is not None:
            corner = corner + (detection.x, detection.y) / ratios
        down, across = (np.arange(side) + round(first) for side, first in zip(grid, corner[::-1], strict=True))
        window = level.take(down, 0, mode="clip").take(across, 1, mode="clip")
        traces, parts = trace(root, Sheet(window[None], self.settings.softening)), []
        for fragment, path in _paths(root).items():
            corners, responses = traces[fragment]
            place, size = (corner + corners[0, ::-1]) * ratios, ratios * fragment.patch.shape[::-1]
            parts.append(Part(path, float(responses[0]), *place.tolist(), *size.tolist()))
        return parts

    def tree(self, label: object = None) -> Any:
        """A hierarchy as a `networkx.DiGraph`. The root is (), its parts (0,), (1,) ..., and theirs (0, 0) ...

        A node has its `patch`, `roi`, `threshold`, `information` and `bias`; an edge has its `weight`.
        """
        root = self.root(label)
        graph = nx.DiGraph(label=self.objects[0] if label is None else str(label))
        for fragment, path in _paths(root).items():
            about = {name: getattr(fragment, name) for name in ("roi", "threshold", "information", "bias")}
            graph.add_node(path, patch=fragment.patch.copy(), **about)
            if path:
                graph.add_edge(path[:-1], path, weight=fragment.weight)
        return graph

    def plot(self, label: object = None, ax: Axes | None = None, most: int = 6) -> Axes:
        """The first `most` fragments of a hierarchy and all their parts, drawn with their patches."""
        return plot_hierarchy(self.tree(label), ax, most)

    def save(self, path: FilePath) -> None:
        save(self, path)
