"""The network as scikit-learn estimators over stacks of images."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from neuronet.compiled import spans
from neuronet.data.images import load_images
from neuronet.errors import DataError, SettingError
from neuronet.layers.learning import BATCH, fit_classifier, framed, present, untrained_classifier
from neuronet.layers.presets import Settings, preset


class NetworkClassifier(ClassifierMixin, BaseEstimator):
    """Randomized perceptrons in A that vote on W (section 11.4). `settings` are changes to the preset.

    After fitting, `model_` is the `Model` and `classes_` the labels.
    """

    def __init__(self, preset: str = "tuned", settings: Mapping[str, object] | None = None, seed: int = 0) -> None:
        self.preset, self.settings, self.seed = preset, settings, seed

    def _settings(self) -> Settings:
        return preset(self.preset, "classifier", self.settings)

    def _start(self, images: Any, labels: Any, classes: Any) -> None:
        self.classes_ = np.unique(classes)
        names, numbers = [str(each) for each in self.classes_], self._numbers(labels, len(images))
        self.model_ = untrained_classifier(self._settings(), names, images, numbers, self.seed)

    def _numbers(self, labels: Any, count: int) -> np.ndarray:
        labels = np.asarray(labels)
        if labels.shape != (count,):
            raise DataError(f"expected one label for each of {count} images, not labels of shape {labels.shape}")
        if len(strange := np.setdiff1d(labels, self.classes_)):
            raise DataError(f"the label {strange[0]} is not among the classes that the first partial_fit named")
        return np.searchsorted(self.classes_, labels)

    def fit(self, X: Any, y: Any) -> NetworkClassifier:
        images = load_images(X, "X")
        self._start(images, y, y)
        fit_classifier(self.model_, framed(self.model_, images, self._numbers(y, len(images))))
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> NetworkClassifier:
        """Present each image once, in order and undeformed. The first call fixes the classes and the preprocessing."""
        if self._settings().networks > 1:
            raise SettingError("boosted networks learn in turn from the whole training set; use fit")
        images = load_images(X, "X")
        if not hasattr(self, "model_"):
            self._start(images, y, y if classes is None else classes)
        numbers, simulator = self._numbers(y, len(images)), self.model_.simulator()
        for start, stop in spans(len(images), BATCH):
            present(self.model_, simulator, self.model_.prepared(images[start:stop]), numbers[start:stop])
        return self

    def _scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.model_.votes_at_centre(self.model_.prepared(load_images(X, "X"))).scores

    def decision_function(self, X: Any) -> np.ndarray:
        """The score of each class; with two classes, the second's less the first's."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict(self, X: Any) -> np.ndarray:
        winners = self._scores(X).argmax(axis=1)
        return self.classes_[winners]


class BoostedNetworkClassifier(NetworkClassifier):
    """The book's boosted networks: several A modules share one W, learn in turn, and add their votes."""

    def __init__(
        self, networks: int = 5, preset: str = "tuned", settings: Mapping[str, object] | None = None, seed: int = 0
    ) -> None:
        super().__init__(preset, settings, seed)
        self.networks = networks

    def _settings(self) -> Settings:
        return preset(self.preset, "classifier", {**(self.settings or {}), "networks": self.networks})
