"""scikit-learn's SVM, kept as plain arrays, so that using it needs neither pickle nor scikit-learn."""

from dataclasses import dataclass

import numpy as np
lazy from scipy.linalg import eigh
lazy from sklearn.svm import SVC

from neuronet.compiled import spans
from neuronet.errors import DataError

_AT_ONCE = 1 << 22  # numbers in a block of the kernel, or of the votes


@dataclass(frozen=True, eq=False, repr=False)
class Svm:
    """One machine for each pair of classes, on inputs that are centred, scaled, and perhaps projected."""

    mean: np.ndarray
    scaling: np.ndarray  # a factor for each input, or a matrix (input, component)
    gamma: np.ndarray  # one number; 0 for the linear kernel
    support: np.ndarray  # the support vectors, class by class
    counts: np.ndarray  # how many each class has
    dual: np.ndarray  # (other class, support vector), in libsvm's layout
    intercepts: np.ndarray  # for the pairs (0, 1), (0, 2), ...; above 0 favours the first

    def check(self, inputs: int, classes: int) -> None:
        """Refuse arrays that do not fit each other."""
        count, width = self.support.shape
        shapes = [each.shape for each in (self.mean, self.gamma, self.counts, self.dual, self.intercepts)]
        if not (
            shapes == [(inputs,), (), (classes,), (classes - 1, count), (classes * (classes - 1) // 2,)]
            and self.scaling.shape in ((inputs, width), (inputs,) if inputs == width else None)
            and all(np.isfinite(each).all() for each in vars(self).values())
            and self.counts.dtype.kind == "i"
            and self.counts.sum() == count
            and min(self.counts.min(), self.gamma.min()) >= 0
        ):
            raise DataError("the arrays of its SVM do not fit each other")

    def margins(self, inputs: np.ndarray) -> np.ndarray:
        """For each class, its least decision value against another. At most one is above 0, and the greatest wins."""
        classes, support = len(self.counts), self.support.astype(float)
        ends, (first, second) = np.cumsum(self.counts), np.triu_indices(classes, 1)
        margins, lengths = np.empty((len(inputs), classes)), (support**2).sum(axis=1)
        for start, stop in spans(len(inputs), _AT_ONCE // max(len(support), classes**2) + 1):
            points = _scaled(inputs[start:stop], self.mean, self.scaling)
            near = points @ support.T
            if self.gamma:
                near = np.exp(self.gamma * (2 * near - lengths - (points**2).sum(axis=1, keepdims=True)))
            sums = np.stack([near[:, a:b] @ self.dual[:, a:b].T for a, b in zip(ends - self.counts, ends, strict=True)])
            pairs = np.full((classes, classes, len(points)), np.inf)
            pairs[first, second] = sums[first, :, second - 1] + sums[second, :, first] + self.intercepts[:, None]
            pairs[second, first] = -pairs[first, second]
            margins[start:stop] = pairs.min(axis=1).T
        return margins


def _scaled(inputs: np.ndarray, mean: np.ndarray, scaling: np.ndarray) -> np.ndarray:
    return (inputs - mean) @ scaling if scaling.ndim == 2 else (inputs - mean) * scaling


def fit_svm(inputs: np.ndarray, classes: np.ndarray, gamma: float, penalty: float, components: int | None) -> Svm:
    """Each input gets the same variance, and the variances add up to 1. A `gamma` of 0 is the linear kernel."""
    mean, deviation = inputs.mean(axis=0, dtype=float), inputs.std(axis=0, dtype=float)
    varies = deviation > 1e-6
    scaling = varies / np.where(varies, deviation, 1) / max(int(varies.sum()), 1) ** 0.5
    if components is not None and components < min(inputs.shape):
        # The SVM's time is in proportion to the number of its inputs, and those of C2 are much alike.
        points = _scaled(inputs, mean, scaling)
        _, axes = eigh(points.T @ points, subset_by_index=(len(mean) - components, len(mean) - 1))
        scaling = scaling[:, None] * axes
    scaling = scaling.astype(np.float32)
    points = _scaled(inputs, mean, scaling).astype(np.float32)
    svc = SVC(C=penalty, kernel="rbf" if gamma else "linear", gamma=gamma, cache_size=500).fit(points, classes)
    sign = -1 if len(svc.classes_) == 2 else 1  # scikit-learn turns libsvm's sign round for two classes
    dual, intercepts = sign * svc.dual_coef_, sign * svc.intercept_
    return Svm(mean, scaling, np.array(gamma, float), points[svc.support_], svc.n_support_, dual, intercepts)
