"""The fragment hierarchy as a scikit-learn estimator."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from neuronet.data.datasets import dataset
from neuronet.data.images import load_images
from neuronet.reference.fragments.settings import preset
from neuronet.reference.fragments.training import learn


class FragmentsClassifier(ClassifierMixin, BaseEstimator):
    """Hierarchies of fragments on a stack of images, or a list of any sizes. `settings` are changes to the preset.

    After fitting, `model_` is the `FragmentModel` and `classes_` the labels.
    """

    def __init__(self, preset: str = "tuned", settings: Mapping[str, object] | None = None, seed: int = 0) -> None:
        self.preset, self.settings, self.seed = preset, settings, seed

    def fit(self, X: Any, y: Any) -> FragmentsClassifier:
        settings, images = preset(self.preset, self.settings), dataset(load_images(X, "X"), np.asarray(y)).images
        check_classification_targets(y)
        known, classes = np.unique(y, return_inverse=True)
        self.model_ = learn(images, classes.ravel(), [str(each) for each in known], settings, self.seed)
        self.classes_ = known
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """The root's sum for each class; of two classes, one number that is positive for `classes_[1]`."""
        check_is_fitted(self)
        fields = self.model_.fields(load_images(X, "X"))
        return fields[:, 1] if len(self.classes_) == 2 else fields

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.model_.probabilities(load_images(X, "X"))

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]
