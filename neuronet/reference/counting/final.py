"""The final classifier, of the object against the detector's own false positives (section 8.4).

It sees the registered edges of a detection as a row of zeros and ones. By default it is a `Forest` of chapter 9. Any
estimator in the style of scikit-learn serves too, but only trees can be saved with a detector.
"""

from typing import Any

import numpy as np
lazy from sklearn.base import clone

from neuronet.compiled import spans
from neuronet.errors import SettingError
from neuronet.reference.trees import Forest, Growth, grow_forest
lazy from neuronet.reference.trees.estimators import BinaryTreesClassifier

GROWTH = Growth(trees=200, queries=256, second=30, boost=1)
_AT_ONCE = 1024


def require_estimator(estimator: Any) -> None:
    answers = any(hasattr(estimator, name) for name in ("predict_proba", "decision_function", "predict"))
    if isinstance(estimator, type) or not (hasattr(estimator, "fit") and answers):
        raise SettingError(
            f"classifier must be an object with fit, and predict_proba, decision_function or predict; not {estimator!r}"
        )


def fitted(estimator: Any, true: np.ndarray, false: np.ndarray) -> Any:
    """A fresh copy of the estimator, or for None a forest, trained on registered edges: bytes of 8 types each."""
    registered, is_object = np.concatenate([true, false]), np.repeat([1, 0], [len(true), len(false)])
    if estimator is None:
        return grow_forest(registered, is_object, GROWTH)

    copy = clone(estimator, safe=False)
    if type(copy) is BinaryTreesClassifier:  # its forest is all that is needed, and can be saved
        return copy.set_params(packed=True).fit(registered, is_object).forest_
    copy.fit(_rows(registered), is_object)
    return copy


def scores(classifier: Any, registered: np.ndarray) -> np.ndarray:
    """From 0 to 1, with the classifier's own boundary at a half."""
    if isinstance(classifier, Forest):
        return classifier.probabilities(registered, threads=1)[:, 1]
    out = np.empty(len(registered))
    for start, stop in spans(len(registered), _AT_ONCE):
        rows = _rows(registered[start:stop])
        if hasattr(classifier, "predict_proba"):
            out[start:stop] = classifier.predict_proba(rows)[:, 1]
        elif hasattr(classifier, "decision_function"):
            out[start:stop] = (1 + np.tanh(np.asarray(classifier.decision_function(rows), np.float64) / 2)) / 2
        else:
            out[start:stop] = classifier.predict(rows)
    return out


def _rows(registered: np.ndarray) -> np.ndarray:
    return np.unpackbits(registered, axis=1, bitorder="little")
