"""How isolated images of any size are brought to the reference grid."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from neuronet.errors import DataError, SettingError

Images = np.ndarray | Sequence[np.ndarray]

_SAMPLE = 500  # images that `learn` looks at
_FAINT = 20  # grey levels: a smaller difference is noise, not ink
_PLAIN = 0.7  # the share of a typical border that must be ground; USPS digits cover a good part of theirs
_INK_SHARE = 22 / 32  # of the grid's side, for enlarged figures: about what MNIST has, clear of the edgeless border
_SPECK = 0.02  # of the ink: a detached mark with less is dirt


@dataclass(frozen=True)
class Framing:
    """Call it on images to get a uint8 stack on the grid. Made by `learn`; its fields are plain JSON values.

    An image of the training size is scaled by `scale` and padded. So is any other, after resizing, unless the training
    images were figures on a plain ground: then its figure is found, and given their size, place and contrast.
    """

    grid: tuple[int, int]  # rows, columns
    size: tuple[int, int]  # of the typical training image
    scale: float = 1.0  # grid pixels per training pixel
    ground: int | None = None  # the level of a plain ground; without one, the fields below are not used
    ink: int = 255  # the typical level of the strongest ink
    extent: float = 0.0  # the typical longer side of the ink's box, in grid pixels
    centring: str = "box"  # the "mass" or the "box" of the ink ...
    centre: tuple[float, float] = (0.0, 0.0)  # ... is centred at this row and column of the grid

    def __post_init__(self) -> None:
        for name in ("grid", "size", "centre"):
            object.__setattr__(self, name, tuple(getattr(self, name)))  # JSON gives lists

    @classmethod
    def learn(cls, images: Images, side: int = 32, square: bool = False) -> "Framing":
        """The framing for these training images. The grid's longer side is `side`; the other follows their shape."""
        if side < 8 or side % 2:
            raise SettingError(f"the side of the grid must be even and at least 8, not {side}")
        if not len(images):
            raise DataError("there are no images to learn from")
        chosen = np.linspace(0, len(images) - 1, min(len(images), _SAMPLE)).astype(int)
        sample = [_checked(images[index], 2) for index in chosen]
        shapes = np.array([image.shape for image in sample])
        aspect = float(np.median(shapes[:, 0] / shapes[:, 1]))
        longer, ratio = round(float(np.median(shapes.max(1)))), min(aspect, 1 / aspect)
        size = (longer, max(1, round(longer * ratio)))
        grid = (side, side if square or ratio >= 0.9 else max(8, 2 * math.ceil(side * size[1] / longer / 2)))
        if aspect < 1:
            size, grid = size[::-1], grid[::-1]
        framing = cls(grid, size, 1.0 if side - 4 <= longer <= side else side / longer)

        if (levels := _plain_levels(sample)) is None:
            return framing
        plain = replace(framing, ground=levels[0], ink=levels[1])._measured(sample)
        if plain is not None and longer < side - 4 and plain.extent > _INK_SHARE * side:
            plain = replace(plain, scale=max(1.0, plain.scale * _INK_SHARE * side / plain.extent))._measured(sample)
        return plain or framing

    def __call__(self, images: Images) -> np.ndarray:
        """The images (a stack, or a list of any sizes) as an (n, *grid) stack."""
        if isinstance(images, np.ndarray) and _checked(images, 3).shape[1:] == self.size:
            return self._fit(self._same_polarity(images))
        out = np.empty((len(images), *self.grid), np.uint8)
        usual = []
        for index, image in enumerate(images):
            if _checked(image, 2).shape == self.size:
                usual.append(index)
            else:
                out[index] = self._fit(image[None])[0] if self.ground is None else self._find(image, self.ground)
        if usual:
            out[usual] = self(np.stack([images[index] for index in usual]))
        return out

    def polarity(self, image: np.ndarray) -> np.ndarray:
        """A scene, inverted if its median is on the side of the training images' ink. Otherwise the image itself."""
        if self.ground is None:
            return image
        # A few thousand pixels settle the median, and this runs before every search.
        step = max(1, math.isqrt(image.size // 4096))
        median = np.median(image[::step, ::step])
        return 255 - image if (median - self._middle(image[None])[0]) * (self.ink - self.ground) > 0 else image

    def _middle(self, stack: np.ndarray) -> np.ndarray:
        """The level that parts ink from ground in each image; a blank one is judged by the training levels."""
        low, high = stack.min((1, 2)), stack.max((1, 2))
        return np.where(high - low < _FAINT, ((self.ground or 0) + self.ink) / 2, low / 2 + high / 2)

    def _same_polarity(self, stack: np.ndarray) -> np.ndarray:
        if self.ground is None:
            return stack
        light = self.ink > self.ground
        border, middle = border_pixels(stack), self._middle(stack).astype(np.uint8)[:, None]
        # A bare majority is not enough: a bold figure can cover half of its border.
        opposite = np.count_nonzero(border > middle if light else border < middle, 1) > 0.75 * border.shape[1]
        if not opposite.any():
            return stack
        # Their own ground goes to ours, or the padding would draw a frame.
        own = np.percentile(border[opposite], 70 if light else 30, axis=1).astype(np.int16)
        stack = stack.copy()
        stack[opposite] = np.clip(self.ground + own[:, None, None] - stack[opposite], 0, 255)
        return stack

    def _fit(self, stack: np.ndarray) -> np.ndarray:
        """Resize whole images as the training images are, keeping their proportions, and pad them to the grid."""
        shape = np.array(stack.shape[1:])
        factor = min(self.scale * max(self.size) / shape.max(), *(self.grid / shape))
        rows, columns = (max(1, round(side * factor)) for side in shape)
        if (rows, columns) != stack.shape[1:]:
            resized = np.empty((len(stack), rows, columns), np.uint8)
            for index, image in enumerate(stack):
                resized[index] = Image.fromarray(image).resize((columns, rows), Image.Resampling.BICUBIC)
            stack = resized
        top, left = (self.grid[0] - rows) // 2, (self.grid[1] - columns) // 2
        if self.ground is None:
            return np.pad(
                stack, [(0, 0), (top, self.grid[0] - rows - top), (left, self.grid[1] - columns - left)], "edge"
            )
        out = np.full((len(stack), *self.grid), self.ground, np.uint8)
        out[:, top : top + rows, left : left + columns] = stack
        return out

    def _measured(self, sample: list[np.ndarray]) -> "Framing | None":
        """This framing with the size and place of the sample's ink on the grid, or None if none is left there."""
        sign = 1 if self.ink > (self.ground or 0) else -1
        extents, centres = [], []
        for image in sample:
            framed = self._fit(self._same_polarity(image[None]))[0]
            ink = np.maximum(sign * (framed.astype(np.float32) - (self.ground or 0)), 0)
            if ink.any():
                box = _box(ink)
                extents.append((box[1] - box[0]).max())
                centres.append([_centre(ink, box, "mass"), _centre(ink, box, "box")])
        if not extents:
            return None
        scatter = np.var(centres, axis=0).sum(1)
        tighter = 0 if scatter[0] < scatter[1] else 1
        row, column = np.mean(centres, axis=0)[tighter].tolist()
        return replace(self, extent=float(np.median(extents)), centring=("mass", "box")[tighter], centre=(row, column))

    def _find(self, image: np.ndarray, ground: int) -> np.ndarray:
        """The figure in a picture of any size, polarity and contrast, drawn like the training figures."""
        ink = _ink(image)
        if not ink.any():
            return np.full(self.grid, ground, np.uint8)
        box = _box(ink)
        # Keep the soft rim of the strokes, and nothing further out.
        rim = 1 + (box[1] - box[0]).max() // 16
        (top, left), (bottom, right) = np.maximum(box[0] - rim, 0), box[1] + rim
        ink, box = ink[top:bottom, left:right], box - (top, left)
        factor = min(self.extent / (box[1] - box[0]).max(), *(self.grid / (box[1] - box[0])))

        # The grid's window on the picture. Pillow counts from pixel corners, and crops with zeros beyond the border.
        first = _centre(ink, box, self.centring) + 0.5 - (np.array(self.centre) + 0.5) / factor
        last = first + np.array(self.grid) / factor
        y, x = math.floor(first[0]), math.floor(first[1])
        window = Image.fromarray(ink).crop((x, y, math.ceil(last[1]) + 1, math.ceil(last[0]) + 1))
        exact = (first[1] - x, first[0] - y, last[1] - x, last[0] - y)
        framed = np.maximum(np.asarray(window.resize(self.grid[::-1], Image.Resampling.BICUBIC, exact)), 0)
        # Contrast is set last, since shrinking makes a thin pen faint.
        full = np.median(framed[framed >= framed.max() * 0.75]) or 1
        return np.rint(ground + (self.ink - ground) * np.minimum(framed / full, 1)).astype(np.uint8)


def _checked(array: np.ndarray, axes: int) -> np.ndarray:
    if array.ndim != axes or array.dtype != np.uint8 or 0 in array.shape[-2:]:
        raise DataError(f"expected uint8 images of (rows, columns), not an array of {array.dtype} {array.shape}")
    return array


def border_pixels(images: np.ndarray) -> np.ndarray:
    return np.concatenate([images[..., 0, :], images[..., -1, :], images[..., :, 0], images[..., :, -1]], -1)


def _plain_levels(sample: list[np.ndarray]) -> tuple[int, int] | None:
    """The levels of ground and ink, if the images are figures on one plain ground."""
    borders = [border_pixels(image).astype(np.int16) for image in sample]
    ground = int(np.median([np.median(border) for border in borders]))
    darkest, lightest = (int(level) for level in np.median([(image.min(), image.max()) for image in sample], axis=0))
    ink = lightest if lightest - ground >= ground - darkest else darkest
    plain = np.median([np.mean(np.abs(border - ground) <= _FAINT) for border in borders]) >= _PLAIN
    return (ground, ink) if plain and abs(ink - ground) > _FAINT else None


def _ink(image: np.ndarray) -> np.ndarray:
    """How far each pixel of a picture stands out from its paper, whether darker or lighter; 0 for paper and noise."""
    # Averaging large pictures down saves time and quietens their noise.
    levels = np.asarray(Image.fromarray(image).reduce(max(1, max(image.shape) // 400)), np.float32)
    rows, columns = np.mgrid[: levels.shape[0], : levels.shape[1]]
    border = border_pixels(levels)
    # Light is seldom even, so the paper is a plane, fitted to the part of the border that ink has not reached.
    distance = np.abs(border - np.percentile(border, 50, method="lower"))
    bare = distance <= 3 * np.median(distance)
    places = np.stack([np.ones_like(border), border_pixels(rows), border_pixels(columns)], 1)
    level, down, across = np.linalg.lstsq(places[bare], border[bare])[0]
    ink = levels - (level + down * rows + across * columns)
    noise = 1.5 * np.median(np.abs(border_pixels(ink)))
    if -ink.min() > ink.max():
        ink = -ink
    if ink.max() < max(_FAINT, 5 * noise):
        return np.zeros_like(ink)
    return np.maximum(ink - 2.5 * noise, 0).astype(np.float32)


def _box(ink: np.ndarray) -> np.ndarray:
    """[[top, left], [bottom, right]] around the strong ink, ends excluded, leaving out specks."""
    strong = ink >= 0.4 * ink.max()
    limits = []
    for profile in (strong.sum(1), strong.sum(0)):
        runs = np.cumsum(profile == 0)
        mass = np.bincount(runs, profile)
        kept = np.flatnonzero((profile > 0) & (mass[runs] >= min(_SPECK * mass.sum(), mass.max())))
        limits.append((kept[0], kept[-1] + 1))
    return np.array(limits).T


def _centre(ink: np.ndarray, box: np.ndarray, centring: str) -> np.ndarray:
    if centring == "box" or not ink.any():
        return (box[0] + box[1] - 1) / 2
    return np.array([profile @ np.arange(len(profile)) for profile in (ink.sum(1), ink.sum(0))]) / ink.sum()
