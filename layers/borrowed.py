"""The network from E to S, evoking an object model that was learned elsewhere."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from neuronet.data.images import ImageSource
from neuronet.engine import Module, Simulator
from neuronet.layers import e_edges, primed_arrangements, s_detection
from neuronet.vision.detections import Detection
from neuronet.vision.search import Scan, answer, checked_threshold
from neuronet.vision.sparse import SparseModel


def evoking(sparse: SparseModel) -> Simulator:
    """A simulator with the model clamped in M, which has one location for each of its features."""
    pattern = np.array([primed_arrangements.pattern(feature, sparse.regions) for feature in sparse.features])
    network = e_edges.alone(sparse.edges)
    network.add("M", Module(pattern.shape))
    complexities = pattern.sum(axis=(1, 2)) - 1
    primed_arrangements.add(network, sparse.regions, sparse.region_edges, complexities, sparse.spreads)
    s_detection.add_sum(network, sparse.tau, sparse.peak_radius)
    simulator = Simulator(network)
    simulator.clamp("M", pattern)
    return simulator


def candidates(simulator: Simulator, images: Sequence[np.ndarray] | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The places (image, row, column) that S selects, and their counts."""
    simulator.show(images)
    return simulator.active("S"), simulator.active_fields("S")


class BorrowedNetwork:
    """A counting detector's object models, run by the network. It has learned no A, so it is step I alone."""

    def __init__(self, detector: Any) -> None:
        self._detector = detector
        self.labels = self.cues = detector.cues  # with no A, it can only say which model fired
        self.framing, self.anchors = detector.framing, detector.anchors
        self.scales, self.settings = detector.scales, detector.settings
        self._cued: dict[str, Simulator] = {}

    def __repr__(self) -> str:
        return f"<BorrowedNetwork of {self._detector!r}>"

    def sparse_model(self, label: object) -> SparseModel:
        return self._detector.sparse_model(label)

    def scan(self, image: ImageSource) -> Scan:
        return self._detector.scan(image)

    def cued(self, label: object) -> Simulator:
        """A simulator with the object model of a class on in M."""
        if str(label) not in self._cued:
            self._cued[str(label)] = evoking(self.sparse_model(label))
        return self._cued[str(label)].fork()

    def detect(self, image: ImageSource, threshold: float | None = None, target: object = None) -> list[Detection]:
        """The places that S selects, clustered, best first. A score is the share of the features that were found."""
        least, scan, found = checked_threshold(threshold, 0), self.scan(image), []
        for label in self.cues if target is None else [str(target)]:
            places, counts = candidates(self.cued(label), scan.levels)
            found.append((places, np.full(len(places), label), counts / len(self.sparse_model(label).features)))
        places, labels, scores = (np.concatenate(each) for each in zip(*found, strict=True))
        good = scores >= least
        return answer(
            scan.detections(places[good], labels[good], scores[good], self.anchors, self.settings.cluster_overlap),
            image,
        )
