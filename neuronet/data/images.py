"""The one image loader: any picture becomes a grey, 8-bit array indexed (row, column)."""

import os
from collections.abc import Sequence

import numpy as np
from PIL import Image

from neuronet.data.files import FilePath
from neuronet.data.image_files import pixels_of, read_pixels
from neuronet.errors import DataError
from neuronet.limits import require_memory

ImageSource = FilePath | Image.Image | np.ndarray
Sources = np.ndarray | Sequence[ImageSource] | ImageSource  # one image or many
Images = np.ndarray | list[np.ndarray]

SUFFIXES = frozenset(
    {".avif", ".bmp", ".gif", ".jfif", ".jp2", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}
    | {".pbm", ".pgm", ".pnm", ".ppm"}
)
DEPTHS = (8, 10, 12, 14, 16)
OVERSHOOT = 64  # Grey levels by which resampled floats may ring beyond black and white.


def load_image(source: ImageSource) -> np.ndarray:
    """A path, a PIL image or an array as a C-contiguous uint8 array of shape (rows, columns).

    An array has shape (rows, columns) or (rows, columns, channels), the channels being grey, grey and alpha, RGB or
    RGBA. One that is already in the right form is returned as it is, not copied.
    """
    if type(source) is np.ndarray and source.dtype == np.uint8 and source.ndim == 2 and source.size:
        return np.ascontiguousarray(source)
    return _load(source, "image")


def load_images(sources: np.ndarray | Sequence[ImageSource], name: str = "images") -> Images:
    """A uint8 stack of shape (n, rows, columns) or, when the sizes differ, a list of arrays.

    The range of an array's values is judged once for the whole stack; the items of a sequence are judged one by one.
    `name` is what errors call them.
    """
    if isinstance(sources, str | os.PathLike | Image.Image):
        return load_image(sources)[None]
    if isinstance(sources, np.ndarray) and sources.dtype.kind not in "OU":
        if not _is_stack(sources):
            raise DataError(
                f"{name}: expected shape (n, rows, columns) or (n, rows, columns, 1-4), not {sources.shape}"
            )
        return _grey(sources, name)
    images, held = [], 0
    for index, source in enumerate(sources):
        images.append(_load(source, f"{name}[{index}]"))
        held += images[-1].size
        require_memory(held, f"{name}: the first {index + 1:,} images", "; shrink them, or give fewer at a time")
    if not images:
        raise DataError(f"{name}: there are no images")
    return np.stack(images) if len({image.shape for image in images}) == 1 else images


def one_or_many(images: Sources) -> Images:
    """`load_images`, which also takes the array of a single image."""
    single = isinstance(images, np.ndarray) and (images.ndim == 2 or (images.ndim == 3 and images.shape[2] <= 4))
    return load_images([images] if single else images)  # type: ignore[arg-type, list-item]


def _load(source: ImageSource, name: str) -> np.ndarray:
    if isinstance(source, str | os.PathLike):
        name, pixels = str(source), read_pixels(source)
    elif isinstance(source, Image.Image):
        pixels = pixels_of(source, name)
    else:
        try:
            pixels = np.asarray(source)
        except ValueError as error:
            raise DataError(f"{name}: its rows differ in length") from error
        if not pixels.ndim:
            raise DataError(f"{name}: expected a path, a PIL image or an array, not {type(source).__name__}")
    if not _is_stack(pixels[None]):
        raise DataError(f"{name}: expected shape (rows, columns) or (rows, columns, 1-4), not {pixels.shape}")
    return _grey(pixels[None], name)[0]


def _is_stack(array: np.ndarray) -> bool:
    return array.ndim == 3 or (array.ndim == 4 and 1 <= array.shape[3] <= 4)


def _grey(stack: np.ndarray, name: str) -> np.ndarray:
    if stack.dtype.kind not in "buif":
        raise DataError(f"{name}: pixels must be real numbers, not {stack.dtype}")
    if not stack.size:
        raise DataError(f"{name}: there are no pixels")
    if stack.ndim == 3:
        return _bytes(stack, name)
    count, rows, columns, channels = stack.shape
    if channels < 3:
        grey = _bytes(stack[..., 0], name)
    else:
        colour = Image.fromarray(_bytes(stack[..., :3], name).reshape(count * rows, columns, 3))
        grey = np.array(colour.convert("L")).reshape(count, rows, columns)
    return grey if channels % 2 else _on_ground(grey, _bytes(stack[..., -1], name))


def _on_ground(grey: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """Lay dark pictures on white and light ones on black, so that neither vanishes."""
    ink = grey.astype(np.uint16) * alpha
    dark = ink.sum(axis=(1, 2), keepdims=True) < 128 * alpha.sum(axis=(1, 2), keepdims=True)
    return ((ink + dark * np.uint16(255) * (255 - alpha) + 127) // 255).astype(np.uint8)


def _bytes(values: np.ndarray, name: str) -> np.ndarray:
    """Values of any type and customary range as 0-255. Never a stretch, which would change the edges found."""
    if values.dtype == np.uint8:
        return np.ascontiguousarray(values)
    if values.dtype == bool:
        return np.ascontiguousarray(np.where(values, np.uint8(255), np.uint8(0)))
    low, high = float(values.min()), float(values.max())
    if not np.isfinite([low, high]).all():
        raise DataError(f"{name}: some pixels are {'NaN' if np.isnan(high) else 'infinite'}")
    if values.dtype.kind == "f":
        gain = 255 if high < 2 else 1
        if low * gain >= -OVERSHOOT and high * gain <= 255 + OVERSHOOT:
            scaled = np.multiply(values, gain, dtype=np.float32, order="C")
            return np.rint(scaled, out=scaled).clip(0, 255, out=scaled).astype(np.uint8)
    if low < 0 or high >= 1 << DEPTHS[-1]:
        raise DataError(f"{name}: pixels run from {low:g} to {high:g}; scale them to 0-1, 0-255 or 0-65535")
    whole = values.astype(np.uint16, order="C")
    depth = next(bits for bits in DEPTHS if high < 1 << bits)
    # An 8-bit picture widened to 16 bits repeats or shifts each byte, and should come back unchanged however dark.
    if 8 < depth < 16 and not ((whole % 257).any() and (whole % 256).any()):
        depth = 16
    return (whole >> (depth - 8)).astype(np.uint8)
