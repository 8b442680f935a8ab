"""Scene analysis: detect with the models of object clusters, register, classify, and keep the most confident."""

from collections.abc import Sequence

import numpy as np

from neuronet.data.files import FilePath
from neuronet.data.images import ImageSource
from neuronet.errors import unknown
from neuronet.reference.counting import CountingDetector
from neuronet.reference.counting.instantiation import mapped
from neuronet.reference.scenes.naming import Namer
from neuronet.reference.scenes.proposals import proposals
from neuronet.reference.scenes.settings import Settings
from neuronet.reference.scenes.windows import SIZE, Levels, boxes_at, maps_of
from neuronet.vision.detections import Detection, cluster
from neuronet.vision.search import Scales, Scan, answer, checked_threshold, crop_box, records, reference_triangle
from neuronet.vision.sparse import SparseModel
lazy from neuronet.reference.scenes.storage import save


class SceneDetector:
    """Made by `train_scene_detector` or `load`. It may be used from several threads at once."""

    templates: dict | None = None  # a `Template` for each class, for `refine`

    def __init__(
        self, scene_settings: Settings, labels: Sequence[str], clusters: CountingDetector, namer: Namer
    ) -> None:
        self.scene_settings, self.labels, self.namer = scene_settings, tuple(labels), namer
        self.clusters = clusters  # its classes are the object clusters
        self.settings, self.framing, self.anchors = clusters.settings, clusters.framing, clusters.anchors

    def __repr__(self) -> str:
        (rows, columns), counts = self.framing.grid, f"{len(self.labels)} classes in {len(self.cues)} clusters"
        return f"<SceneDetector of {counts} on a {rows}x{columns} grid>"

    @property
    def cues(self) -> tuple[str, ...]:
        """The names of the cluster models."""
        return self.clusters.labels

    @property
    def scales(self) -> Scales:
        return self.clusters.scales

    def sparse_model(self, cue: object = None) -> SparseModel:
        return self.clusters.sparse_model(cue)

    def scan(self, image: ImageSource) -> Scan:
        """The image at all the scales that `detect` searches."""
        return self.clusters.scan(image)

    def searching(self, **changes: object) -> SceneDetector:
        """The same models and trees with other scales, polarities, threshold or clustering of detections."""
        twin = SceneDetector(self.scene_settings, self.labels, self.clusters.searching(**changes), self.namer)
        twin.templates = self.templates
        return twin

    def save(self, path: FilePath) -> None:
        save(self, path)

    def classified(self, image: ImageSource) -> list[Detection]:
        """Every detection under its likeliest name, best first, with no threshold and no clustering (figure 10.13)."""
        return self._found(image, -np.inf, 1)

    def detect(self, image: ImageSource, threshold: float | None = None, target: object = None) -> list[Detection]:
        """The objects in an image, best first; with a `target`, only those that are named so.

        A score is the trees' weight on the class. A `threshold` of -inf returns all that are left after clustering.
        """
        if target is not None and str(target) not in self.labels:
            raise unknown("class", str(target), self.labels)
        found = self._found(image, checked_threshold(threshold, self.settings.threshold), self.settings.cluster_overlap)
        return [each for each in found if target is None or each.label == str(target)]

    def _found(self, image: ImageSource, threshold: float, overlap: float) -> list[Detection]:
        scan, grid = self.scan(image), self.framing.grid
        views = [scan.levels, [~each for each in scan.levels]] if self.settings.both_polarities else [scan.levels]
        named = [self._named(Levels(scan.shape, levels), overlap) for levels in views]
        poses, weights = map(np.concatenate, zip(*named, strict=True))
        scores, boxes = weights.max(axis=1), boxes_at(poses, crop_box(self.framing), grid)
        kept = cluster(boxes, scores, overlap)
        kept = kept[scores[kept] >= threshold]
        labels = np.array(self.labels)[weights[kept].argmax(axis=1)]
        triangles = mapped(maps_of(poses[kept], grid), reference_triangle(self.framing, self.anchors)[:, ::-1])
        return answer(records(labels, scores[kept], boxes[kept], triangles[..., ::-1]), image)

    def _named(self, image: Levels, overlap: float) -> tuple[np.ndarray, np.ndarray]:
        """The most confident pose of each cluster of detections, and the weights on the classes there."""
        models = [self.clusters.model(cue) for cue in self.cues]
        poses = self.namer.located(image, proposals(models, image, self.scene_settings))
        weights = self.namer.weights(image, poses)
        # Confidence alone would often prefer the loop of a 9, as a small 0, to the whole of it. A window
        # that more likely holds no object gains nothing by its size.
        bonuses = self.scene_settings.size_bonus * poses[:, SIZE].mean(axis=1)
        merits = weights.max(axis=1) * np.exp(np.where(weights.sum(axis=1) > 0.5, bonuses, np.minimum(bonuses, 0)))
        kept = cluster(boxes_at(poses, crop_box(self.framing), self.framing.grid), merits, overlap)
        poses, weights = poses[kept], weights[kept]
        rival, best = np.sort(np.pad(weights, [(0, 0), (1, 0)]), axis=1)[:, -2:].T
        doubtful = rival > self.scene_settings.doubt * best
        weights[doubtful] = self.namer.second_look(image, poses[doubtful])
        return poses, weights
