"""The four models that a detection can start, by name, each from the same learned template."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from neuronet.errors import unknown
from neuronet.reference.deformable.bernoulli import fit_bernoulli
from neuronet.reference.deformable.contour import fit_contour
from neuronet.reference.deformable.curve import fit_curve
from neuronet.reference.deformable.fit import Fit, Pose
from neuronet.reference.deformable.image import fit_image
from neuronet.reference.deformable.tracing import contour_of, curve_of
from neuronet.vision.pyramid import pyramid
from neuronet.vision.templates import Template

OUTLINES = {"contour": contour_of, "curve": curve_of}
MODELS = (*OUTLINES, "image", "bernoulli")
# One object differs from its class's mean by more than noise, and in photographs it has its own light and ground.
_AGAINST_A_MEAN = {"focus": 1.0, "shading": 4.0, "prior": 0.5}
_LARGEST = 2.0  # pixels of the image to one of the template, for a curve

Fitter = Callable[[np.ndarray, Pose], Fit]


def check_model(how: str) -> None:
    if how not in MODELS:
        raise unknown("deformable model", how, MODELS)


def _curve(image: np.ndarray, pose: Pose, template: np.ndarray, **settings: Any) -> Fit:
    """The curve's search and its ridges are measured in pixels, so a large object is fitted in a smaller image."""
    (small,) = pyramid(image, [min(_LARGEST / pose.scale, 1)])
    ratio = np.divide(image.shape, small.shape)[::-1]
    back = Pose(np.column_stack([np.diag(ratio), (ratio - 1) / 2]))
    fit = fit_curve(small, template, back.inverse @ pose, **settings)
    return replace(fit, image=image, pose=pose, start=back(fit.start), points=back(fit.points))


def fitter(how: str, template: Template | np.ndarray, **settings: Any) -> Fitter:
    """A function of an image and a pose. A contour or a curve is traced on the template's mean, unless it is given."""
    check_model(how)
    if how in OUTLINES:
        points = OUTLINES[how](template.mean) if isinstance(template, Template) else template
        if how == "curve":
            return partial(_curve, template=points, **settings)
        return lambda image, pose: fit_contour(image, points, pose, **settings)
    if how == "image":
        return lambda image, pose: fit_image(image, template, pose, **_AGAINST_A_MEAN | settings)
    return lambda image, pose: fit_bernoulli(image, template, pose, **settings)
