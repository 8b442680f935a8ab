"""A user's own template, a picture or a table of points, brought to the frame of a detector."""

import warnings
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from neuronet.data.images import load_image
from neuronet.data.points import read_points
from neuronet.errors import DataError, SettingError
from neuronet.reference.deformable.fit import Pose, as_points, inside
from neuronet.reference.deformable.models import OUTLINES
from neuronet.reference.deformable.polygons import crosses_itself
from neuronet.reference.deformable.sampling import registered
from neuronet.vision.search import crop_box, reference_triangle
from neuronet.vision.templates import PHOTOGRAPH, Template, template_of

_TABLES = ".csv", ".tsv", ".txt"
_SMALLEST = 0.1  # of a training image's side: an outline that spans less is in other units
_FILL = 0.7  # of the crop, for such an outline


def _on_grid(model: Any, points: np.ndarray, name: str) -> np.ndarray:
    """Points of a training image, on the grid."""
    size, box, extent = np.array(model.framing.size[::-1]), crop_box(model.framing), np.ptp(points, axis=0)
    if not extent.any():
        raise DataError(f"{name}: all its points coincide")
    if inside(points, tuple(size[::-1] + 1)).all() and extent.max() >= _SMALLEST * size.min():
        return box[:2] + (points + 0.5) * box[2:] / size - 0.5
    warnings.warn(
        f"{name}: its points are not in the pixels of a {size[0]}x{size[1]} training image, so they are centred in the "
        "detection's box and scaled to it",
        stacklevel=2,
    )
    centred = points - points.min(axis=0) - extent / 2
    return box[:2] + box[2:] / 2 - 0.5 + centred * _FILL / (extent / box[2:]).max()


def _framed(model: Any, picture: np.ndarray) -> Template:
    """The picture, taken as a centred crop like the training images, unless a model with anchors finds its object."""
    framing, anchors = model.framing, reference_triangle(model.framing, model.anchors)
    if framing.ground is not None:
        return template_of(framing([picture]), False, anchors)
    zoom = max(PHOTOGRAPH / np.sqrt(np.prod(framing.grid)), 1)
    grid, anchors = (round(zoom * framing.grid[0]), round(zoom * framing.grid[1])), (anchors + 0.5) * zoom - 0.5
    if model.anchors is not None and (found := model.detect(picture)):
        stack = registered(picture, Pose.from_detection(found[0], anchors).sampling[None], grid)
    else:
        stack = replace(framing, grid=grid, scale=zoom * framing.scale)([picture])
    return template_of(stack, False, anchors)


def own_template(model: Any, how: str, source: Any) -> tuple[Template | np.ndarray, np.ndarray]:
    """What the model `how` is to fit, and where the detector's reference points lie in it."""
    if isinstance(source, Template):
        return source, source.anchors
    is_file = isinstance(source, str | PathLike)
    name = str(source) if is_file else "template"
    if Path(source).suffix.lower() in _TABLES if is_file else np.shape(source)[1:] == (2,):
        if how not in OUTLINES:
            raise SettingError(f"{name}: points make a contour or a curve; the model {how} needs a picture")
        points = as_points(read_points(source) if is_file else source, name, 3 if how == "contour" else 2)
        points = _on_grid(model, points, name)
        if how == "contour" and crosses_itself(points[(points != np.roll(points, 1, axis=0)).any(axis=1)]):
            raise DataError(f"{name}: the contour crosses itself; list its points in their order around it")
        return points, reference_triangle(model.framing, model.anchors)
    template = _framed(model, load_image(source))
    if not np.ptp(template.mean):
        raise DataError(f"{name}: the picture is flat, so there is nothing to match")
    return template, template.anchors
