"""The final classifier, of the object against the detector's own false positives (section 8.4).

It sees the registered edges of a detection as a row of zeros and ones. Any estimator in the style of scikit-learn
serves. To be saved with a detector, it must be one of `STORABLE`, and have `arrays` and `from_arrays`.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from neuronet.compiled import spans
from neuronet.errors import DataError, SettingError

_AT_ONCE = 1024
_PENALTY = 0.02  # the C of the logistic regression


class Linear:
    """Logistic regression. Once fitted it is only its weights, and needs no scikit-learn."""

    def __init__(self, weights: np.ndarray | None = None) -> None:
        self.weights = np.zeros(1, np.float32) if weights is None else weights  # the last is the intercept

    def fit(self, rows: np.ndarray, is_object: np.ndarray) -> "Linear":
        from scipy.sparse import csr_array, vstack
        from sklearn.linear_model import LogisticRegression

        # This solver uses no threads, so that the weights do not depend on their number.
        solver = LogisticRegression(C=_PENALTY, solver="liblinear", dual=True, tol=0.1, random_state=0, max_iter=1000)
        solver.fit(vstack([csr_array(rows[start:stop]) for start, stop in spans(len(rows), _AT_ONCE)]), is_object)
        self.weights = np.append(solver.coef_, solver.intercept_).astype(np.float32)
        return self

    def decision_function(self, rows: np.ndarray) -> np.ndarray:
        return np.einsum("nk,k->n", rows.astype(np.float32), self.weights[:-1]) + self.weights[-1]

    def arrays(self) -> dict[str, np.ndarray]:
        return {"weights": self.weights}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], inputs: int) -> "Linear":
        weights = arrays["weights"].astype(np.float32)
        if weights.shape != (inputs + 1,) or not np.isfinite(weights).all():
            raise DataError("the weights of its final classifier do not fit its grid")
        return cls(weights)


STORABLE = {"linear": Linear}
DEFAULT = Linear


def require_estimator(estimator: Any) -> None:
    answers = any(hasattr(estimator, name) for name in ("predict_proba", "decision_function", "predict"))
    if isinstance(estimator, type) or not (hasattr(estimator, "fit") and answers):
        raise SettingError(
            f"classifier must be an object with fit, and predict_proba, decision_function or predict; not {estimator!r}"
        )


def fitted(estimator: Any, true: np.ndarray, false: np.ndarray) -> Any:
    """A fresh copy of the estimator, trained on registered edges that come as bytes, 8 types to each."""
    from sklearn.base import clone

    copy = clone(estimator, safe=False)
    copy.fit(_rows(np.concatenate([true, false])), np.repeat([1, 0], [len(true), len(false)]))
    return copy


def scores(classifier: Any, registered: np.ndarray) -> np.ndarray:
    """From 0 to 1, with the classifier's own boundary at a half."""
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
