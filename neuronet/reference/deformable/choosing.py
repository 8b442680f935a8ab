"""Choosing among a classifier's best few classes by fitting the template of each (section 9.4)."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from neuronet.data.datasets import Data, dataset
from neuronet.data.images import ImageSource, one_or_many
from neuronet.errors import DataError, SettingError, unknown
from neuronet.progress import progress
from neuronet.reference.deformable.fit import Pose
from neuronet.reference.deformable.models import check_model, fitter
from neuronet.vision.examples import Examples
from neuronet.vision.framing import Framing
from neuronet.vision.predictions import Predictions
from neuronet.vision.templates import Template, class_templates


def learn_templates(
    data: Data, labels: Sequence[object] | np.ndarray | None = None, *, framing: Framing | None = None
) -> dict[str, Template]:
    """A template of each class of centred crops: on the grid of a model's `framing`, or else at their own size."""
    crops = dataset(data, labels)
    names, classes = crops.classes(unnamed=True)
    if framing is None:
        if len(shapes := {image.shape for image in crops.images}) != 1:
            raise DataError("the crops differ in size; give the framing of a model that learned from them")
        framing = Framing(grid := shapes.pop(), grid)
    return class_templates(Examples.framed(framing, crops.images, classes), names.tolist(), framing, None)


def fit_costs(
    images: np.ndarray | Sequence[ImageSource],
    candidates: np.ndarray,
    templates: Mapping[str, Template],
    how: str = "bernoulli",
    tried: np.ndarray | None = None,
    **settings: Any,
) -> np.ndarray:
    """The cost of each of the labels `candidates` (images, k), centred on its image; infinite where not `tried`."""
    check_model(how)
    stack, candidates = one_or_many(images), np.asarray(candidates).astype(str)
    if candidates.ndim != 2 or len(candidates) != len(stack):
        raise SettingError(f"candidates must have a row for each of {len(stack)} images, not shape {candidates.shape}")
    for label in sorted(set(candidates.ravel().tolist()) - set(templates)):
        raise unknown("template", label, templates)
    fitter_of, costs = cache(lambda label: fitter(how, templates[label], **settings)), np.full(candidates.shape, np.inf)
    for image, k in progress(np.argwhere(np.ones(costs.shape) if tried is None else tried).tolist(), "Fitting"):
        label = candidates[image, k]
        shift = np.subtract(stack[image].shape, templates[label].mean.shape)[::-1] / 2
        costs[image, k] = fitter_of(label)(stack[image], Pose.similarity(shift)).cost
    return costs


def choose_by_fit(
    images: np.ndarray | Sequence[ImageSource],
    top: Predictions,
    templates: Mapping[str, Template],
    how: str = "bernoulli",
    doubt: float = 0.0,
    **settings: Any,
) -> Predictions:
    """Of each image's `top` classes, the one whose template fits at least cost, with the classifier's score for it.

    Parameters
    ----------
    images
        At the scale and in the polarity of the templates, such as a model's `framing` gives them.
    top
        Labels and scores of shape (images, k).
    doubt
        Only classes that have this share of the best score compete; an image with one such class needs no fit.
    """
    if not 0 <= doubt <= 1:
        raise SettingError(f"doubt must be from 0 to 1, not {doubt!r}")
    labels, scores = np.asarray(top.labels), np.asarray(top.scores)
    if labels.ndim != 2 or scores.shape != labels.shape:
        raise SettingError(f"top must hold labels and scores of shape (images, k), not {labels.shape}")
    rivals = scores >= doubt * scores.max(axis=1, keepdims=True)
    costs = fit_costs(images, labels, templates, how, rivals & (rivals.sum(axis=1, keepdims=True) > 1), **settings)
    best = np.arange(len(labels)), np.lexsort((-scores, costs), axis=1)[:, 0]
    return Predictions(labels[best], scores[best])
