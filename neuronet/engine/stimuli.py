"""Checking the images, clamps and gates that an experimenter gives, and making nodes of them."""

import numpy as np
from numpy.typing import ArrayLike

from neuronet.engine.activity import Activity
from neuronet.engine.build import Stage
from neuronet.engine.nodes import ONCE, PER_GATE, Images, Node, Trials, pack
from neuronet.errors import DataError, SettingError


def _kept(pixels: np.ndarray, axes: int) -> np.ndarray:
    if not isinstance(pixels, np.ndarray) or pixels.dtype != np.uint8 or pixels.ndim != axes or not pixels.size:
        raise DataError("show takes uint8 images of (rows, columns); neuronet.load_image converts any other form")
    # Evaluation is lazy, so pixels that their owner could still change are copied.
    if pixels.flags.writeable or not pixels.flags.c_contiguous:
        pixels = pixels.copy()
        pixels.flags.writeable = False
    return pixels


def stimulus(images: Images) -> tuple[Images, np.ndarray]:
    if isinstance(images, np.ndarray):
        stack = _kept(images[None] if images.ndim == 2 else images, 3)
        return stack, np.tile(stack.shape[1:], (len(stack), 1))
    if not len(images):
        raise DataError("show needs at least one image")
    each = [_kept(image, 2) for image in images]
    return each, np.array([image.shape for image in each])


def clamp(run: Activity, stage: Stage, pattern: ArrayLike, shape: tuple[int, ...]) -> None:
    """`shape` is the layer's in one trial."""
    name, on = stage.name, np.asarray(pattern)
    if on.dtype != bool and not np.isin(on, (0, 1)).all():
        raise SettingError(f"a clamp of {name} must hold only 0 and 1")
    if run.images is None and on.shape[1:] == shape and on.ndim > len(shape) and 0 < len(on) != len(run.trials):
        run.present(None, np.ones((len(on), 2), np.int64))
    count = len(run.trials)
    if on.shape not in (shape, (count, *shape)):
        raise SettingError(f"a clamp of {name} must have shape {shape} or {(count, *shape)}, not {on.shape}")
    if stage.layer.retinotopic:
        each = np.broadcast_to(on, (count, *shape)).reshape(count, -1, *shape[-2:])
        node = Node(stage, run.trials, clamped=True, units=np.ascontiguousarray(np.argwhere(each)))
    else:
        bits = pack(on.astype(bool).reshape(-1, stage.layer.size))
        node = Node(stage, ONCE if on.shape == shape else run.trials, clamped=True, bits=bits)
    run.release(name)
    run.clamps[name] = node


def gate(run: Activity, stage: Stage, places: ArrayLike | None) -> None:
    name, shapes = stage.name, run.shown.shapes
    if not stage.layer.retinotopic or stage.layer.size != 1:
        raise SettingError(f"only a single map can gate, and {name} is not one")
    spots = np.column_stack([run.shown.source, shapes // 2]) if places is None else np.asarray(places)
    if spots.ndim != 2 or spots.shape[1] != 3 or spots.dtype.kind not in "iu":
        raise SettingError("places must be rows of three whole numbers: image, row, column")
    if (spots < 0).any() or (spots[:, 0] >= len(shapes)).any() or (spots[:, 1:] >= shapes[spots[:, 0]]).any():
        raise SettingError(f"a place to gate lies outside the images of {name}")
    units = np.zeros((len(spots), 4), np.int64)
    units[:, 0], units[:, 2:] = np.arange(len(spots)), spots[:, 1:]
    run.gate(name, run.shown if places is None else Trials(PER_GATE, shapes, spots[:, 0].astype(np.int64)), units)
