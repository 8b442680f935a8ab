"""Randomized trees as scikit-learn estimators: over matrices of binary features, and over images."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from neuronet.compiled import spans
from neuronet.data.images import load_images
from neuronet.errors import DataError
from neuronet.reference.trees.bits import pack
from neuronet.reference.trees.growing import grow_forest
from neuronet.reference.trees.model import top_classes
from neuronet.reference.trees.settings import Growth, preset
from neuronet.reference.trees.training import TrainingSet
from neuronet.settings import changed


class _Trees(ClassifierMixin, BaseEstimator):
    def _numbered(self, labels: Any) -> np.ndarray:
        check_classification_targets(labels)
        self.classes_, classes = np.unique(labels, return_inverse=True)
        return classes

    def predict(self, X: Any) -> np.ndarray:
        return self.predict_top(X, 1)[:, 0]

    def predict_top(self, X: Any, k: int = 5) -> np.ndarray:
        """The `k` likeliest classes of each data point, best first."""
        best = top_classes(self.predict_proba(X), k)
        return self.classes_[best]


class BinaryTreesClassifier(_Trees):
    """Trees on a matrix (data points, features), dense or sparse, in which any value above 0 is on (section 9.1).

    The settings are those of `Growth`. With `packed`, a row is the bytes of `np.packbits(..., bitorder="little")`.
    After fitting, `forest_` is the `Forest`; it is the same for any number of `threads`.
    """

    def __init__(
        self,
        trees: int = Growth.trees,
        *,
        queries: int = Growth.queries,
        sample: int = Growth.sample,
        second: int | None = Growth.second,
        depth: int | None = Growth.depth,
        kept: int = Growth.kept,
        boost: float = Growth.boost,
        aggregate: str = Growth.aggregate,
        packed: bool = False,
        seed: int = 0,
        threads: int | None = None,
    ) -> None:
        self.trees, self.queries, self.sample, self.second, self.depth = trees, queries, sample, second, depth
        self.kept, self.boost, self.aggregate = kept, boost, aggregate
        self.packed, self.seed, self.threads = packed, seed, threads

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.classifier_tags.poor_score = True  # its checks use features that are not binary
        return tags

    def _rows(self, X: Any) -> np.ndarray:
        if issparse(X):
            return np.concatenate([self._rows(X[slice(*span)].toarray()) for span in spans(X.shape[0], 1024)])
        return X if self.packed else pack(X)

    def fit(self, X: Any, y: Any) -> BinaryTreesClassifier:
        growth = changed(Growth(), {field.name: getattr(self, field.name) for field in fields(Growth)})
        X, y = validate_data(self, X, y, accept_sparse="csr")
        rows, features = self._rows(X), None if self.packed else X.shape[1]
        self.forest_ = grow_forest(
            rows, self._numbered(y), growth, features=features, seed=self.seed, threads=self.threads
        )
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        rows = self._rows(validate_data(self, X, accept_sparse="csr", reset=False))
        return self.forest_.probabilities(rows, self.threads)


class TreesClassifier(_Trees):
    """Trees on a stack of images, or a list of any sizes (sections 9.2 and 9.3). `settings` are changes to the preset.

    After fitting, `model_` is the `TreeModel` and `classes_` the labels.
    """

    def __init__(
        self,
        arrangements: str = "absolute",
        preset: str = "tuned",
        settings: Mapping[str, object] | None = None,
        seed: int = 0,
        threads: int | None = None,
    ) -> None:
        self.arrangements, self.preset, self.settings = arrangements, preset, settings
        self.seed, self.threads = seed, threads

    def fit(self, X: Any, y: Any) -> TreesClassifier:
        settings = preset(self.preset, {"arrangements": self.arrangements, **(self.settings or {})})
        images, labels = load_images(X, "X"), np.asarray(y)
        if labels.shape != (len(images),):
            raise DataError(f"expected one label for each of {len(images)} images, not labels of shape {labels.shape}")
        training = TrainingSet(images, self._numbered(labels), settings, self.seed, self.threads)
        self.model_ = training.model([str(each) for each in self.classes_])
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.model_.probabilities(load_images(X, "X"), self.threads)
