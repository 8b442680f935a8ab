"""A trained counting detector: from an image to hits, detections and instantiations."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np

from neuronet.data.files import FilePath
from neuronet.data.images import ImageSource, load_image
from neuronet.errors import unknown
from neuronet.reference.counting.instantiation import Instantiation, mapped
from neuronet.reference.counting.poses import Template
from neuronet.reference.counting.search import Hits, ObjectModel, search
from neuronet.reference.counting.settings import SEARCH, Settings, preset
from neuronet.reference.counting.voting import count_map
from neuronet.settings import changed
from neuronet.vision.detections import Detection, cluster
from neuronet.vision.framing import Framing
from neuronet.vision.search import Scales, Scan, answer, checked_threshold, crop_box, records, reference_triangle
from neuronet.vision.sparse import SparseModel
lazy from neuronet.reference.counting.storage import save


class Lender(Protocol):
    """Anything that has sparse models, such as the network."""

    @property
    def cues(self) -> Sequence[str]: ...
    @property
    def framing(self) -> Framing: ...
    @property
    def anchors(self) -> np.ndarray | None: ...
    @property
    def scales(self) -> Scales: ...
    def sparse_model(self, label: object) -> SparseModel: ...


class CountingDetector:
    """Made by `train_counting_detector`, `borrowed` or `load`. It may be used from several threads at once."""

    templates: dict | None = None  # a `Template` for each class, for `refine`

    def __init__(
        self, settings: Settings, models: Mapping[str, ObjectModel], framing: Framing, anchors: np.ndarray | None
    ) -> None:
        self.settings, self._models, self.labels, self.framing = settings, dict(models), tuple(models), framing
        self.anchors = anchors  # the three reference points (x, y) on the grid, if the training data had any

    @classmethod
    def borrowed(cls, model: Lender, cues: Sequence[str] | None = None) -> CountingDetector:
        """Another detector's sparse models: step I without feature clustering, then step II with the same features."""
        sparse = {label: model.sparse_model(label) for label in cues or model.cues}
        # Where B_i is smallest, it shows how far a feature may stray apart from the pose.
        extents = [np.ptp(b, axis=0).max() for each in sparse.values() for b in each.spreads if len(b)]
        changes = dict(zip(("largest_scale", "smallest_scale", "scale_step", "overhang"), model.scales, strict=True))
        side = min(int(min(extents, default=0) + 1) | 1, 31)
        settings = preset("tuned", {"step_two": "features", "neighbourhood": side, "final": False} | changes)
        models = {
            label: ObjectModel(settings, model.framing.grid, each, Template(each.features, each.points, each.tau))
            for label, each in sparse.items()
        }
        return cls(settings, models, model.framing, model.anchors)

    def __repr__(self) -> str:
        rows, columns = self.framing.grid
        return f"<CountingDetector of {len(self.labels)} classes on a {rows}x{columns} grid>"

    @property
    def cues(self) -> tuple[str, ...]:
        """The names of the object models: there is one for each class."""
        return self.labels

    def searching(self, **changes: object) -> CountingDetector:
        """The same models with other scales, polarities, threshold or clustering."""
        for name in changes.keys() - set(SEARCH):
            raise unknown("setting of a search", name, SEARCH)
        twin = CountingDetector(changed(self.settings, changes), self._models, self.framing, self.anchors)
        twin.templates = self.templates
        return twin

    def save(self, path: FilePath) -> None:
        save(self, path)

    def model(self, label: object = None) -> ObjectModel:
        """What was learned of a class, which need not be named if there is only one."""
        if label is None and len(self.labels) == 1:
            label = self.labels[0]
        if str(label) not in self._models:
            raise unknown("class", str(label), self.labels)
        return self._models[str(label)]

    def sparse_model(self, label: object = None) -> SparseModel:
        return self.model(label).sparse

    @property
    def scales(self) -> Scales:
        s = self.settings
        return Scales(s.largest_scale, s.smallest_scale, s.scale_step, s.overhang)

    def scan(self, image: ImageSource) -> Scan:
        """The image at all the scales that `detect` searches."""
        return Scan(self.framing.polarity(load_image(image)), self.framing, self.scales)

    def count_maps(self, image: ImageSource, label: object = None) -> list[np.ndarray]:
        """The array C of step I in each level of `scan`."""
        sparse, side = self.sparse_model(label), self.settings.feature_cluster
        return [count_map(sparse, level, cluster=side) for level in self.scan(image).levels]

    def hits(self, image: ImageSource, label: object = None) -> Hits:
        """Every candidate centre of step I in the levels of `scan`, with what the later steps make of it."""
        return self.model(label).hits(self.scan(image).levels, both=self.settings.both_polarities)

    def detect(self, image: ImageSource, threshold: float | None = None, target: object = None) -> list[Detection]:
        """The objects in an image, best first; with a `target`, only that class is looked for.

        A `threshold` of -inf returns all that pass step II and are left after clustering.
        """
        return self._search(image, threshold, target)[0]

    def instantiations(
        self, image: ImageSource, threshold: float | None = None, target: object = None
    ) -> list[Instantiation]:
        """The same detections, each with its pose and the places of all the points of step II."""
        detections, scan, hits, poses = self._search(image, threshold, target)
        grid, full = self.framing.grid, []
        for k, (detection, pose) in enumerate(zip(detections, poses, strict=True)):
            model, level = self.model(detection.label), scan.levels[hits.places[k, 0]]
            points, found = model.instantiation(level, hits[k : k + 1])
            on_grid = model.template.points + np.array(grid) // 2
            points = (points + 0.5) * np.divide(scan.shape, level.shape) - 0.5
            points = np.where(found[:, None], points, mapped(pose, on_grid))
            full.append(Instantiation(detection, grid, pose, on_grid, points, found))
        return full

    def _search(
        self, image: ImageSource, threshold: float | None, target: object
    ) -> tuple[list[Detection], Scan, Hits, np.ndarray]:
        threshold = checked_threshold(threshold, self.settings.threshold)
        labels = self.labels if target is None else (str(target),)
        models = [self.model(label) for label in labels]  # refuses an unknown class before the image is read
        scan = self.scan(image)
        found = search(models, scan.levels, threshold, both=self.settings.both_polarities)
        hits, names = Hits.joined(found), np.repeat(labels, [len(each) for each in found])
        poses = self._poses(scan, hits, models[0].matching.linear[hits.poses])

        # The box stays upright: it is the training crop at the place and size of the pose.
        crop = crop_box(self.framing)
        sizes = np.linalg.norm(poses[:, :, :2], axis=2)[:, ::-1] * crop[2:]
        middles = mapped(poses, (crop[:2] + crop[2:] / 2 - 0.5)[None, ::-1])[:, 0, ::-1] + 0.5
        boxes = np.hstack([middles - sizes / 2, sizes])
        kept = cluster(boxes, hits.scores, self.settings.cluster_overlap)
        triangles = mapped(poses[kept], reference_triangle(self.framing, self.anchors)[:, ::-1])[..., ::-1]
        detections = records(names[kept], hits.scores[kept], boxes[kept], triangles)
        return answer(detections, image), scan, hits[kept], poses[kept]

    def _poses(self, scan: Scan, hits: Hits, linear: np.ndarray) -> np.ndarray:
        """The maps (n, 2, 3) from the grid into the image."""
        ratios = np.divide(scan.shape, [level.shape for level in scan.levels])[hits.places[:, 0]]
        origins = hits.centres - linear @ (np.array(self.framing.grid) // 2)
        return np.dstack([ratios[:, :, None] * linear, (origins + 0.5) * ratios - 0.5])
