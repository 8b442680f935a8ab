"""Deformable models, started at detections (section 8.4)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from os import PathLike
from typing import Any

import numpy as np

from neuronet.data.datasets import Data, dataset
from neuronet.data.images import ImageSource, load_image
from neuronet.errors import DataError, SettingError, require_share
from neuronet.experiments.methods import load
from neuronet.experiments.template_files import own_template
from neuronet.progress import progress
from neuronet.reference.deformable.fit import Fit, PointFit, Pose, inside
from neuronet.reference.deformable.models import Fitter, check_model, fitter
from neuronet.reference.deformable.warping import WarpFit
from neuronet.vision.detections import Detection, Point
from neuronet.vision.search import reference_triangle

_MOST_EXAMPLES = 500  # of a class, for its bound


@dataclass(frozen=True)
class Refined(Detection):
    """A detection with its `fit`. An image model that converges moves the `anchors`; the box and the score stay."""

    fit: Fit | None = None  # None if the detection lies mostly outside the image
    start: tuple[Point, ...] = ()  # the anchors as they were detected

    @property
    def lines(self) -> list[np.ndarray]:
        if isinstance(self.fit, PointFit):
            return [self.fit.points[line] for line in self.fit.lines]
        if isinstance(self.fit, WarpFit):
            mesh = self.fit.mesh
            return [*mesh[::2], *mesh.swapaxes(0, 1)[::2]]
        return []

    def without_image(self) -> Refined:
        """The same, but for its plot: the records of many images need not keep them all in memory."""
        return replace(self, fit=self.fit and replace(self.fit, image=np.zeros((1, 1), np.uint8)))

    def as_json(self) -> dict[str, Any]:
        fit = self.fit and self.fit.as_json() | {"start": [list(point) for point in self.start]}
        return super().as_json() | {"fit": fit}


class Refiner:
    """One deformable model for the detections of one detector. Whatever is wrong with either is refused at once."""

    def __init__(self, model: Any, how: str = "bernoulli", template: Any = None, **settings: Any) -> None:
        check_model(how)
        name = f"{model}" if isinstance(model, str | PathLike) else "this model"
        self.model = load(model) if isinstance(model, str | PathLike) else model
        self._how, self._settings, self._learned = how, settings, getattr(self.model, "templates", None) or {}
        self._fitters: dict[str, tuple[Fitter, np.ndarray]] = {}
        self._own = None
        if not hasattr(self.model, "anchors") or not getattr(self.model, "detects", True):
            raise SettingError(f"{name} has no templates, nor detections to refine; make a model with `train detector`")
        if template is not None:
            shape, anchors = own_template(self.model, how, template)
            self._own = fitter(how, shape, **settings), anchors
        elif not self._learned:
            raise SettingError(
                f"{name} has no templates: give one with --template FILE, or train it again with `neuronet train "
                "detector` and the method network or counting, which keep them since version 0.3"
            )

    def _fitter(self, label: str) -> tuple[Fitter, np.ndarray]:
        if self._own is not None:
            return self._own
        if label not in self._learned:
            raise SettingError(f"{label!r} has no template, not being one class; give --template FILE, or a --target")
        if label not in self._fitters:
            template = self._learned[label]
            self._fitters[label] = fitter(self._how, template, **self._settings), template.anchors
        return self._fitters[label]

    def views(self, image: ImageSource) -> list[np.ndarray]:
        """The image in each polarity that the detector searches."""
        pixels = self.model.framing.polarity(load_image(image))
        return [pixels, 255 - pixels] if getattr(self.model.settings, "both_polarities", False) else [pixels]

    def fit(self, views: Sequence[np.ndarray], label: str, points: Any) -> tuple[Fit, np.ndarray]:
        """The fit that starts with the reference points at `points`, and where it has them in the end."""
        work, anchors = self._fitter(label)
        fit = min((work(view, Pose.from_points(anchors, points)) for view in views), key=lambda each: each.cost)
        return fit, fit.carry(anchors) if fit.converged and isinstance(fit, WarpFit) else np.asarray(points)

    def __call__(self, image: ImageSource, detections: Sequence[Detection]) -> list[Refined]:
        views, refined = self.views(image), []
        for each in progress(detections, "Refining"):
            fit, moved = None, np.array(each.anchors)
            if inside(moved.mean(axis=0), views[0].shape):
                fit, moved = self.fit(views, each.label, moved)
            kept = {field.name: getattr(each, field.name) for field in fields(Detection)}
            kept["anchors"] = tuple(map(tuple, moved.tolist()))
            refined.append(Refined(**kept, fit=fit, start=each.anchors))
        return refined


def refine(
    model: Any,
    image: ImageSource,
    how: str = "bernoulli",
    template: Any = None,
    *,
    detections: Sequence[Detection] | None = None,
    **settings: Any,
) -> list[Refined]:
    """Fit a deformable model at each detection in an image.

    Parameters
    ----------
    model
        A detector, its file, or the name of one that ships.
    how
        "contour", "curve", "image" or "bernoulli".
    template
        A picture of the object; or for a contour or a curve, (x, y) points or a CSV file of them, in the pixels of a
        training image. The default is what the model kept of the training images of each class.
    detections
        The default is `model.detect(image)`.
    **settings
        Those of the deformable model.
    """
    refiner = Refiner(model, how, template, **settings)
    return refiner(image, refiner.model.detect(image) if detections is None else detections)


def cost_bounds(
    model: Any,
    data: Data,
    labels: Sequence[object] | np.ndarray | None = None,
    *,
    how: str = "bernoulli",
    keep: float = 0.99,
    **settings: Any,
) -> dict[str, float]:
    """For each class, the cost within which the share `keep` of its examples is fitted (sections 8.4 and 10.1).

    `data` is like the training data: centred crops, or images with anchors. A model of one class needs no labels.
    """
    require_share("keep", keep)
    refiner, examples = Refiner(model, how, **settings), dataset(data, labels)
    framing, known = refiner.model.framing, refiner.model.labels
    if examples.labels is None and len(known) > 1:
        raise DataError("the examples need labels, since the model has several classes")
    names, bounds = np.full(len(examples), known[0]) if examples.labels is None else examples.labels, {}
    for label in map(str, np.unique(names)):
        if label not in known:
            raise DataError(f"the examples have a class {label!r}, which the model lacks")
        members, costs = np.flatnonzero(names == label), []
        for k in progress(members[:: -(-len(members) // _MOST_EXAMPLES)].tolist(), "Fitting examples"):
            if examples.anchors is None:
                views, points = list(framing([examples.images[k]])), reference_triangle(framing, refiner.model.anchors)
            else:
                views, points = refiner.views(examples.images[k]), examples.anchors[k]
            costs.append(refiner.fit(views, label, points)[0].cost)
        bounds[label] = float(np.quantile(costs, keep, method="higher"))
    return bounds


def reject_by_fit(refined: Sequence[Refined], bounds: Mapping[str, float]) -> list[Refined]:
    """Those whose fit costs no more than the bound of their class. A class with no bound keeps all of its own."""
    return [each for each in refined if each.label not in bounds or (each.fit and each.fit.cost <= bounds[each.label])]
