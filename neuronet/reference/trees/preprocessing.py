"""From images of any size to what the trees see; among the ways, that for NIST's digits in section 9.4."""

from collections.abc import Iterator

import numpy as np
from PIL import Image
lazy from scipy.ndimage import gaussian_filter

from neuronet.compiled import spans
from neuronet.reference.trees.settings import Settings
from neuronet.vision.framing import Framing, Images
from neuronet.vision.ink import border_pixels
from neuronet.vision.warp import compose, upright, warp

LONGEST = 256  # pixels: without a grid, longer images are shrunk to this
_BLUR = 1.0  # pixels
_INK = 64  # a quarter of the range
# Half of each range of a `Jitter`, with the signs of a Hadamard matrix; each row is followed by its opposite.
_SIGNS = (-1.0) ** np.bitwise_count(np.arange(8)[:, None] & [0, 1, 3, 5, 2, 7])
_LOOKS = np.stack([_SIGNS, -_SIGNS], axis=1).reshape(-1, 6) / 2


def at_once(stack: np.ndarray) -> int:
    """How many images a thread takes: few enough for `warp` to start no threads of its own."""
    return min(max((1 << 19) // (stack.shape[1] * stack.shape[2]), 1), 256)


def by_shape(images: Images) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For each size of image, the numbers of those that have it, and their stack."""
    if isinstance(images, np.ndarray):
        yield np.arange(len(images)), images
        return
    groups: dict[tuple[int, ...], list[int]] = {}
    for number, image in enumerate(images):
        groups.setdefault(image.shape, []).append(number)
    for numbers in groups.values():
        yield np.array(numbers), np.stack([images[number] for number in numbers])


def light_on_dark(stack: np.ndarray) -> np.ndarray:
    """The images, with those inverted whose border is nearly all light. Their paper goes to black, even if grey."""
    middle = stack.min(axis=(1, 2)) / 2 + stack.max(axis=(1, 2)) / 2
    border = border_pixels(stack)
    if not (light := (border > middle[:, None]).mean(axis=1) > 0.75).any():
        return stack
    paper, stack = np.percentile(border[light], 70, axis=1).astype(np.uint8)[:, None, None], stack.copy()
    stack[light] = paper - np.minimum(stack[light], paper)
    return stack


def _shrunk(image: np.ndarray, longest: int) -> np.ndarray:
    if max(image.shape) <= longest:
        return image
    rows, columns = (max(1, round(side * longest / max(image.shape))) for side in image.shape)
    return np.asarray(Image.fromarray(image).resize((columns, rows), Image.Resampling.BOX))


def boxed(stack: np.ndarray, side: int) -> np.ndarray:
    """The bounding rectangle of each light figure at the centre of a square grid, scaled down if it does not fit."""
    ink = stack >= _INK
    used = [ink.max(axis=2), ink.max(axis=1)]
    starts = np.array([each.argmax(axis=1) for each in used]).T
    sizes = np.array([each.shape[1] - each[:, ::-1].argmax(axis=1) for each in used]).T - starts
    maps = np.tile(np.eye(2, 3), (len(stack), 1, 1))
    maps[:, :, 2] = 1 + starts - (side - sizes) // 2
    out = warp(np.pad(stack, [(0, 0), (1, 1), (1, 1)]), maps, (side, side))
    for number in np.flatnonzero(sizes.max(axis=1) > side):
        (top, left), (bottom, right) = starts[number], starts[number] + sizes[number]
        figure = _shrunk(stack[number, top:bottom, left:right], side)
        out[number] = np.pad(figure, [((side - size) // 2, (side - size + 1) // 2) for size in figure.shape])
    return out


def nist(stack: np.ndarray, side: int = 32) -> np.ndarray:
    """Light figures, made binary as NIST's are, then blurred, boxed, and made binary again at a quarter."""
    binary = np.pad(stack >= 128, [(0, 0), (2, 2), (2, 2)]) * np.float32(255)
    blurred = np.rint(gaussian_filter(binary, (0, _BLUR, _BLUR), mode="constant")).astype(np.uint8)
    return (boxed(blurred, side) >= _INK) * np.uint8(255)


def placed(images: Images, settings: Settings, framing: Framing) -> Images:
    """The images on the grid; or, if there is no preprocessing, at their own sizes."""
    if settings.preprocessing == "frame":
        return framing(images)
    if settings.preprocessing == "none":
        own = [framing.polarity(_shrunk(image, LONGEST)) for image in images]
        return np.stack(own) if len({image.shape for image in own}) == 1 else own
    out, place = np.empty((len(images), *framing.grid), np.uint8), nist if settings.preprocessing == "nist" else boxed
    for numbers, stack in by_shape(images):
        for start, stop in spans(len(stack), 1024):
            out[numbers[start:stop]] = place(light_on_dark(stack[start:stop]), settings.grid)
    return out


def looks(stack: np.ndarray, settings: Settings) -> Iterator[np.ndarray]:
    """Placed images without their slant, if the settings say so; then the same through each of the other looks."""
    shape = stack.shape[1:]
    maps = upright(stack) if settings.upright else np.tile(np.eye(2, 3), (len(stack), 1, 1))
    yield warp(stack, maps, shape) if settings.upright else stack
    for look in settings.jitter.posed(_LOOKS[: settings.looks - 1], shape):
        yield warp(stack, compose(maps, look), shape)
