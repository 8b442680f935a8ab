"""Detections against the truth, by one rule for every detector."""

import math
import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
lazy from matplotlib.axes import Axes

from neuronet.data.record import UNNAMED
from neuronet.errors import DataError, SettingError, require_whole, unknown
from neuronet.vision.detections import Detection
lazy from neuronet.view.scores import plot_precision_recall, plot_roc

_BOX_REACH, _BOX_FACTOR = 0.25, 1.67
_FACE_REACH, _FACE_FACTOR = 0.6, 1 / 0.6


@dataclass(frozen=True, eq=False)
class Truth:
    """The objects in one image. Their `places` are boxes (n, 4: x, y, width, height) or anchors (n, 3, 2: x, y).

    Without `labels`, a detection of any class may claim them. `Truth()` is an image with no object.
    """

    places: np.ndarray = field(default_factory=lambda: np.empty((0, 4)))
    labels: Sequence[str] | None = None

    def __post_init__(self) -> None:
        places = np.array(self.places, np.float64) if len(self.places) else np.empty((0, 4))
        if places.shape[1:] not in ((4,), (3, 2)):
            raise DataError(f"the truth must be boxes (n, 4) or anchors (n, 3, 2), not of shape {places.shape}")
        if not np.isfinite(places).all() or (_sizes(places) <= 0).any():
            raise DataError("true boxes and anchors must be finite, with a size above 0")
        object.__setattr__(self, "places", places)
        if self.labels is not None:
            object.__setattr__(self, "labels", tuple(map(str, self.labels)))
            if len(self.labels) != len(places):
                kind = "boxes" if places.ndim == 2 else "sets of anchors"
                raise DataError(f"the truth has {len(self.labels)} labels for {len(places)} {kind}")

    def __len__(self) -> int:
        return len(self.places)

    def only(self, classes: Collection[str]) -> Truth:
        """Without the objects that are labelled as something else."""
        if self.labels is None:
            return self
        kept = [index for index, label in enumerate(self.labels) if label in classes]
        return Truth(self.places[kept], [self.labels[index] for index in kept])


def _sizes(places: np.ndarray) -> np.ndarray:
    """(n, 2): the width and height of boxes, or the eye-to-eye and eyes-to-mouth distances of anchors."""
    if places.ndim == 2:
        return places[:, 2:]
    left, right, mouth = places.swapaxes(0, 1)
    return np.linalg.norm([right - left, mouth - (left + right) / 2], axis=2).T


def _distances(detections: Sequence[Detection], truth: Truth) -> np.ndarray:
    """(detections, objects): how far apart their centres are, or infinity where place, size or label is wrong."""
    true, sizes = truth.places, _sizes(truth.places)
    if true.ndim == 2:
        found = np.array([(each.x, each.y, each.width, each.height) for each in detections], np.float64)
        apart = (found[:, :2] + found[:, 2:] / 2)[:, None] - (true[:, :2] + true[:, 2:] / 2)
        reach, factor = _BOX_REACH * sizes, _BOX_FACTOR
    else:
        found = np.array([each.anchors for each in detections], np.float64)
        apart = found.mean(axis=1)[:, None] - true.mean(axis=1)
        reach, factor = _FACE_REACH * sizes.mean(axis=1, keepdims=True), _FACE_FACTOR
    own, size = _sizes(found).mean(axis=1, keepdims=True), sizes.mean(axis=1)
    right = (((apart / reach) ** 2).sum(axis=2) <= 1) & (own <= factor * size) & (size <= factor * own)
    if truth.labels is not None:
        right &= np.array([str(each.label) for each in detections])[:, None] == np.array(truth.labels)
    return np.where(right, np.linalg.norm(apart, axis=2), np.inf)


def match(detections: Sequence[Detection], labels: Sequence[str] | None, places: np.ndarray) -> np.ndarray:
    """Whether each detection in one image, in the order given, found one of its objects; see `Truth`.

    Best score first, a detection claims the nearest unclaimed object that it fits.

    - Boxes: its centre lies in the ellipse around the object's that reaches a quarter of the object's width and height
      each way, and their mean sides are within a factor of 1.67.
    - Anchors: the centroid of its anchors lies within 0.6 e of the object's, and its own e is within a factor of 1/0.6,
      e being the mean of the eye-to-eye and eyes-to-mouth distances.
    """
    truth, hits = Truth(places, labels), np.zeros(len(detections), bool)
    if not len(detections) or not len(truth):
        return hits
    distances = _distances(detections, truth)
    # Equal scores take turns by place, so that the order in which a detector lists them cannot matter.
    turns = [(-each.score, each.x, each.y, each.width, each.height) for each in detections]
    for index in sorted(np.flatnonzero(np.isfinite(distances).any(axis=1)), key=turns.__getitem__):
        nearest = distances[index].argmin()
        if np.isfinite(distances[index, nearest]):
            hits[index], distances[:, nearest] = True, np.inf
    return hits


class Rates(NamedTuple):
    """What one threshold gives. A rate with nothing to divide by is NaN."""

    found: int
    false: int
    recall: float
    precision: float


class Scores:
    """The curves of one detector over many images, with one point for each distinct score, best first.

    Keeping the scores of `thresholds[k]` and above gives `found[k]` of the `objects` and `false[k]` false detections,
    and so `recall[k]` and `precision[k]`. No threshold can split equal scores, so no figure here does.
    """

    def __init__(self, scores: ArrayLike, hits: ArrayLike, objects: int) -> None:
        scores, hits = np.asarray(scores, np.float64), np.asarray(hits, bool)
        if np.isnan(scores).any():
            raise DataError("a detection has the score nan")
        distinct, point = np.unique(-scores, return_inverse=True)
        self.objects, self.thresholds = objects, -distinct
        self.found, self.false = (np.bincount(point[each], minlength=len(distinct)).cumsum() for each in (hits, ~hits))
        self.recall = self.found / (objects or math.nan)
        self.precision = self.found / (self.found + self.false)

    def __repr__(self) -> str:
        return f"<Scores on {self.objects} objects: average precision {self.average_precision:.3f}>"

    def plot(self, ax: Axes | None = None, *, curve: str = "precision", name: str = "detector") -> Axes:
        """The "precision" against recall, or the "roc": recall against false detections."""
        if curve not in ("precision", "roc"):
            raise unknown("curve", curve, ("precision", "roc"))
        return plot_roc({name: self}, ax) if curve == "roc" else plot_precision_recall({name: self}, ax)

    def _rates(self, allowed: np.ndarray) -> Rates:
        found, false = (int(each[allowed].max(initial=0)) for each in (self.found, self.false))
        return Rates(found, false, found / (self.objects or math.nan), found / (found + false or math.nan))

    def at(self, threshold: float) -> Rates:
        """The result of keeping the scores of `threshold` and above."""
        if math.isnan(threshold):
            raise SettingError("threshold must be a number, not nan")
        return self._rates(self.thresholds >= threshold)

    def recall_at(self, false: int) -> float:
        """The highest recall with at most so many false detections in all the images together."""
        require_whole("the number of false detections", false, 0)
        return self._rates(self.false <= false).recall

    @property
    def equal_error_recall(self) -> float:
        """The highest recall with no more false detections than misses: where recall meets precision."""
        return self._rates(self.false <= self.objects - self.found).recall

    @property
    def average_precision(self) -> float:
        """The mean over the objects of the precision at which each is found, or 0 if it never is. Not interpolated."""
        return float((np.diff(self.found, prepend=0) * self.precision).sum() / (self.objects or math.nan))


def for_classes(truths: Sequence[Truth], classes: Collection[str]) -> list[Truth]:
    """The truth as it concerns a detector of these classes. Objects of other classes are left out, with a warning.

    A detector of one class that the truth does not name is scored without labels, if its class is "object" or the truth
    has only one.
    """
    named, own = {label for truth in truths for label in truth.labels or ()}, set(map(str, classes))
    if named and not named & own:
        if own != {UNNAMED} and max(len(own), len(named)) > 1:
            raise DataError(f"the truth has none of the classes {_listed(own)}, only {_listed(named)}")
        if own != {UNNAMED}:
            warnings.warn(f"the class {_listed(own)} is scored against the truth's {_listed(named)}", stacklevel=2)
        return [Truth(truth.places) for truth in truths]
    if named - own:
        warnings.warn(f"true objects of classes not searched for are left out: {_listed(named - own)}", stacklevel=2)
    return [truth.only(own) for truth in truths]


def _listed(labels: Collection[str]) -> str:
    return ", ".join(map(repr, sorted(labels)[:5])) + (f" and {len(labels) - 5} more" if len(labels) > 5 else "")


def score(
    detections: Sequence[Sequence[Detection]], truths: Sequence[Truth], classes: Collection[str] | None = None
) -> Scores:
    """Score the detections of each image against its truth. For whole curves, detect with a threshold of -inf.

    Give the detector's `classes` if the truth may have others, or other names for them: see `for_classes`.
    """
    if len(detections) != len(truths):
        raise DataError(f"there are detections for {len(detections)} images, but truth for {len(truths)}")
    if classes is None and {each.label for found in detections for each in found} == {UNNAMED}:
        classes = [UNNAMED]
    if classes is not None:
        truths = for_classes(truths, [classes] if isinstance(classes, str) else classes)
    pairs = zip(detections, truths, strict=True)
    hits = [hit for found, truth in pairs for hit in match(found, truth.labels, truth.places)]
    return Scores([each.score for found in detections for each in found], hits, sum(map(len, truths)))
