"""HMAX and the pixel SVM as scikit-learn estimators, over a stack of images or a list of any sizes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from PIL import Image
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from neuronet.data.images import Images, load_images
from neuronet.errors import DataError, require_whole
from neuronet.reference.hmax.settings import preset
from neuronet.reference.hmax.svm import fit_svm
from neuronet.reference.hmax.training import fit


class _ImageSvm(ClassifierMixin, BaseEstimator):
    def _examples(self, X: Any, y: Any) -> tuple[Images, np.ndarray]:
        images, labels = load_images(X, "X"), np.asarray(y)
        if labels.shape != (len(images),):
            raise DataError(f"expected one label for each of {len(images)} images, not labels of shape {labels.shape}")
        check_classification_targets(labels)
        if len(np.unique(labels)) < 2:
            raise DataError(f"an SVM needs at least two classes, and has only {str(labels[0])!r}")
        return images, labels

    def _margins(self, X: Any) -> np.ndarray:
        raise NotImplementedError

    def decision_function(self, X: Any) -> np.ndarray:
        """Each class's least decision value against another; with two classes, the second's alone."""
        check_is_fitted(self)
        margins = self._margins(X)
        return margins[:, 1] if margins.shape[1] == 2 else margins

    def predict(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.classes_[self._margins(X).argmax(axis=1)]


class HmaxClassifier(TransformerMixin, _ImageSvm):
    """S1, C1, S2, C2 and an SVM. `settings` are changes to the preset. `transform` gives C2, for another classifier.

    After fitting, `model_` is the `HmaxModel` and `classes_` the labels.
    """

    def __init__(
        self,
        preset: str = "tuned",
        settings: Mapping[str, object] | None = None,
        seed: int = 0,
        threads: int | None = None,
    ) -> None:
        self.preset, self.settings, self.seed, self.threads = preset, settings, seed, threads

    def fit(self, X: Any, y: Any) -> HmaxClassifier:
        settings, (images, labels) = preset(self.preset, self.settings), self._examples(X, y)
        if self.threads is not None:
            require_whole("threads", self.threads, 1)
        self.model_, self.classes_ = fit(images, labels, settings, self.seed, self.threads), np.unique(labels)
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.model_.c2(load_images(X, "X"), self.threads)

    def _margins(self, X: Any) -> np.ndarray:
        return self.model_.svm.margins(self.transform(X))


class PixelSVMClassifier(_ImageSvm):
    """An SVM on grey levels: the memo's measure of how hard a data set is.

    Every image is brought to the typical shape of the training images, reduced to about `pixels` if that has more.
    `kernel`, `gamma` and `penalty` are as in HMAX's settings. After fitting, `shape_` is that shape.
    """

    def __init__(self, pixels: int = 2048, kernel: str = "linear", gamma: float = 1.0, penalty: float = 0.3) -> None:
        self.pixels, self.kernel, self.gamma, self.penalty = pixels, kernel, gamma, penalty

    def _rows(self, images: Images) -> np.ndarray:
        size = self.shape_[::-1]
        small = [Image.fromarray(image).resize(size, Image.Resampling.BILINEAR) for image in images]
        return np.array(small, np.float32).reshape(len(images), -1)

    def fit(self, X: Any, y: Any) -> PixelSVMClassifier:
        require_whole("pixels", self.pixels, 1)
        own = preset("tuned", {"kernel": self.kernel, "gamma": self.gamma, "penalty": self.penalty})
        images, labels = self._examples(X, y)
        shape = np.median([image.shape for image in images], axis=0)
        rows, columns = (max(round(side), 1) for side in shape * min((self.pixels / shape.prod()) ** 0.5, 1))
        self.shape_, (self.classes_, classes) = (rows, columns), np.unique(labels, return_inverse=True)
        self.svm_ = fit_svm(self._rows(images), classes, own.gamma if own.kernel == "rbf" else 0, own.penalty, None)
        return self

    def _margins(self, X: Any) -> np.ndarray:
        return self.svm_.margins(self._rows(load_images(X, "X")))
