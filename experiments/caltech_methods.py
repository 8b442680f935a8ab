"""The methods of `caltech-comparison` behind one face: each learns from a part, and then scores images."""

from collections.abc import Callable, Mapping, Sequence
from hashlib import blake2b
from typing import Any

import numpy as np

from neuronet.experiments.caltech_sets import LABELS, Part
from neuronet.experiments.methods import train_classifier, train_detector
from neuronet.layers.estimators import NetworkClassifier
from neuronet.reference import hmax
from neuronet.reference.fragments.estimators import FragmentsClassifier
from neuronet.reference.hmax.estimators import PixelSVMClassifier
from neuronet.reference.hmax.features import BandsOf, least_distances, resized
from neuronet.reference.hmax.model import tuned
from neuronet.reference.hmax.s1_c1 import c1
from neuronet.reference.hmax.training import learn, with_height

Scorer = Callable[[np.ndarray], np.ndarray]  # from a stack to a score for each image, higher for an object

METHODS = ("svm", "fragments", "hmax", "hmax-book", "network", "network-detector", "trees")

# The presets of the network's classifier and of the trees are for symbols. These changes, for photographs, were chosen
# on validation cuts.
_FEATURES = {"grid": 44, "upright": False, "edge_tests": 6, "region_reach": 2}
# fmt: off
_CHANGES: dict[str, dict[str, object]] = {
    "network": {
        **_FEATURES, "edge_contrast": 10, "spread": 5, "all_units": 64, "margin": 50, "depression_margin": 50,
        "presentations": 14_000, "most_passes": 500, "shift": 1.5, "rotation": 0.08, "scale": 0.12, "bend": 0.4,
    },
    "network-detector": {"presentations": 6000, "rounds": 1, "searched": 4000, "largest_scale": 0.45},
    "trees": {**_FEATURES, "edge_contrast": 6, "spread": 6, "views": 8000, "queries": 512, "shift": 2, "looks": 1},
    "fragments": {"object": str(LABELS[1])},
}
# fmt: on


class SharedC1:
    """The C1 of each image, worked out once however many splits and models see it."""

    def __init__(self) -> None:
        self._known: dict[tuple[bytes, tuple[int, ...], int], np.ndarray] = {}

    def bands_of(self, images: np.ndarray, settings: hmax.Settings) -> BandsOf:
        seen = [resized(image, settings) for image in images]
        names = [(blake2b(image.tobytes()).digest(), image.shape) for image in seen]

        def bands(number: int, which: Sequence[int]) -> list[np.ndarray]:
            for band in which:
                if (*names[number], band) not in self._known:
                    self._known[(*names[number], band)] = c1(seen[number], band)
            return [self._known[(*names[number], band)] for band in which]

        return bands

    def trained(self, train: Part, settings: hmax.Settings, seed: int) -> Scorer:
        settings = with_height(settings, train.images)
        model = learn(self.bands_of(train.images, settings), train.labels, settings, seed)

        def scores(images: np.ndarray) -> np.ndarray:
            distances = least_distances(model.prototypes, self.bands_of(images, settings), len(images), settings)
            return model.svm.margins(tuned(distances, model.widths))[:, 1]

        return scores


def trained(method: str, train: Part, asked: Mapping[str, object], seed: int, shared: SharedC1 | None = None) -> Scorer:
    """`asked` are further changes to the method's settings. Without `shared`, HMAX works as it does for a user."""
    changes: dict[str, Any] = {**_CHANGES.get(method, {}), **asked}
    if method.startswith("hmax"):
        preset = "book" if method == "hmax-book" else "tuned"
        if shared is not None:
            return shared.trained(train, hmax.preset(preset, changes), seed)
        model = train_classifier(*train, method="hmax", preset=preset, seed=seed, **changes)
        return lambda images: model.margins(images)[:, 1]
    if method == "trees":
        model = train_classifier(*train, method="trees", seed=seed, **changes)
        return lambda images: model.probabilities(images)[:, 1]
    if method == "network-detector":
        backgrounds, objects = (train.images[train.labels == label] for label in LABELS)
        model = train_detector(objects, background=backgrounds, seed=seed, **changes)
        return lambda images: np.array(
            [max((found.score for found in model.detect(image, -np.inf)), default=-1) for image in images]
        )
    if method == "svm":
        return PixelSVMClassifier().fit(*train).decision_function
    estimator = NetworkClassifier if method == "network" else FragmentsClassifier
    return estimator(settings=changes, seed=seed).fit(*train).decision_function
