"""How isolated images of any size are brought to the reference grid."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from neuronet.errors import DataError, SettingError, require_whole
from neuronet.vision.ink import (
    FAINT,
    STRONG,
    border_pixels,
    box_of,
    centre_of,
    mostly_paper,
    on_plain_paper,
    plain_levels,
    poses,
    reduced,
    stroke_width,
)
lazy from neuronet.vision.strokes import figure, page

Images = np.ndarray | Sequence[np.ndarray]

_SAMPLE = 500  # images that `learn` looks at
_INK_SHARE = 22 / 32  # of the grid's side, for enlarged figures: about what MNIST has, clear of the edgeless border
_SOLID = 0.22  # of a figure's extent: what is wider is a body, not a stroke
_LARGEST_GRID = 2048


@dataclass(frozen=True)
class Framing:
    """Call it on images to get a uint8 stack on the grid. Made by `learn`; its fields are plain JSON values.

    An image of the training size is scaled by `scale` and padded. So is any other, after resizing, unless the training
    images were figures on a plain ground: then its figure is found, and given their size, place and contrast. That
    is also done to one of the training size but the other polarity, if its figure is not where theirs are.
    """

    grid: tuple[int, int]  # rows, columns
    size: tuple[int, int]  # of the typical training image
    scale: float = 1.0  # grid pixels per training pixel
    ground: int | None = None  # the level of a plain ground; without one, the fields below are not used
    ink: int = 255  # the typical level of the strongest ink
    extent: float = 0.0  # the typical longer side of the ink's box, in grid pixels
    centring: str = "box"  # the "mass" or the "box" of the ink ...
    centre: tuple[float, float] = (0.0, 0.0)  # ... is centred at this row and column of the grid
    boldness: float = 0.0  # the typical width of the strokes over the extent; 0 if the figures are not strokes
    play: tuple[float, float] | None = None  # how far the centres and the extents stray, in grid pixels

    def __post_init__(self) -> None:
        for name in ("grid", "size", "centre", "play")[: 4 if self.play is not None else 3]:
            first, second = getattr(self, name)  # JSON gives lists
            object.__setattr__(self, name, (first, second))
        # A damaged model file is refused here, before an image is resized by what it says.
        for side, own in zip(self.grid, self.size, strict=True):
            require_whole("a side of the grid", side, 1, _LARGEST_GRID)
            require_whole("a side of the training images", own, 1, 1 << 28)
        for level in (self.ink, 0 if self.ground is None else self.ground):
            require_whole("the level of ink or ground", level, 0, 255)
        lengths = (self.extent, *self.centre, *(self.play or ()))
        if not (
            0.5 <= self.scale * max(self.size) <= 8 * max(self.grid)
            and all(0 <= each <= max(self.grid) for each in lengths)
            and 0 <= self.boldness <= 1
        ):
            raise DataError("its framing does not fit its grid")

    @classmethod
    def learn(cls, images: Images, side: int = 32, square: bool = False) -> Framing:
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

        if (levels := plain_levels(sample)) is None:
            return framing
        plain = replace(framing, ground=levels[0], ink=levels[1])._measured(sample)
        if plain is not None and longer < side - 4 and plain.extent > _INK_SHARE * side:
            plain = replace(plain, scale=max(1.0, plain.scale * _INK_SHARE * side / plain.extent))._measured(sample)
        return plain or framing

    def __call__(self, images: Images) -> np.ndarray:
        """The images (a stack, or a list of any sizes) as an (n, *grid) stack."""
        if isinstance(images, np.ndarray) and _checked(images, 3).shape[1:] == self.size:
            turned, opposite = self._same_polarity(images)
            out = self._fit(turned)
            if self.play is not None and len(opposite):
                for index in opposite[self._astray(out[opposite], self.play)]:
                    out[index] = self._find(images[index])
            return out
        out = np.empty((len(images), *self.grid), np.uint8)
        usual = []
        for index, image in enumerate(images):
            if _checked(image, 2).shape == self.size:
                usual.append(index)
            else:
                out[index] = self._fit(image[None])[0] if self.ground is None else self._find(image)
        if usual:
            out[usual] = self(np.stack([images[index] for index in usual]))
        return out

    def polarity(self, image: np.ndarray) -> np.ndarray:
        """A scene, inverted if its median is on the side of the training images' ink. Otherwise the image itself.

        If they were strokes, then faint or thin writing on bare paper is also drawn as strong and bold as they were.
        """
        if self.ground is None:
            return image
        # A few thousand pixels settle the median, and this runs before every search.
        step = max(1, math.isqrt(image.size // 4096))
        median = np.median(sample := image[::step, ::step])
        contrast = abs(self.ink - self.ground)
        written = self.boldness and abs(median - self.ground) > contrast / 4 and mostly_paper(sample)
        if written and (light := page(image, self.boldness, contrast)) is not None:
            return light if self.ink > self.ground else 255 - light
        return 255 - image if (median - self._middle(image[None])[0]) * (self.ink - self.ground) > 0 else image

    def _middle(self, stack: np.ndarray) -> np.ndarray:
        """The level that parts ink from ground in each image; a blank one is judged by the training levels."""
        low, high = stack.min((1, 2)), stack.max((1, 2))
        return np.where(high - low < FAINT, ((self.ground or 0) + self.ink) / 2, low / 2 + high / 2)

    def _same_polarity(self, stack: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The stack with the training images' polarity, and the numbers of the images that had the other."""
        if self.ground is None:
            return stack, np.zeros(0, int)
        light = self.ink > self.ground
        border, middle = border_pixels(stack), self._middle(stack).astype(np.uint8)[:, None]
        # A bare majority is not enough: a bold figure can cover half of its border.
        inked = np.count_nonzero(border > middle if light else border < middle, 1)
        if not len(opposite := np.flatnonzero(inked > 0.75 * border.shape[1])):
            return stack, opposite
        # Their own ground goes to ours, or the padding would draw a frame.
        own = np.percentile(border[opposite], 70 if light else 30, axis=1).astype(np.int16)
        stack = stack.copy()
        stack[opposite] = np.clip(self.ground + own[:, None, None] - stack[opposite], 0, 255)
        return stack, opposite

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

    def _ink(self, framed: np.ndarray) -> np.ndarray:
        ground = np.float32(self.ground or 0)
        return np.maximum(framed - ground if self.ink > ground else ground - framed, 0)

    def _measured(self, sample: list[np.ndarray]) -> Framing | None:
        """This framing with the size and place of the sample's ink on the grid, or None if none is left there."""
        inks = self._ink(np.concatenate([self._fit(self._same_polarity(image[None])[0]) for image in sample]))
        if not len(inks := inks[inks.any((1, 2))]):
            return None
        boxes = [box_of(ink) for ink in inks]
        centres = [[centre_of(*each, "mass"), centre_of(*each, "box")] for each in zip(inks, boxes, strict=True)]
        scatter = np.var(centres, axis=0).sum(1)
        tighter = 0 if scatter[0] < scatter[1] else 1
        row, column = np.mean(centres, axis=0)[tighter].tolist()
        extent = float(np.median([(box[1] - box[0]).max() for box in boxes]))
        framing = replace(self, extent=extent, centring=("mass", "box")[tighter], centre=(row, column))
        # At the lower level, the dim parts of a shaded object count as its body.
        body, stroke = (
            float(np.median([stroke_width(ink >= level * ink.max()) for ink in inks])) / extent
            for level in (STRONG / 3, STRONG)
        )
        drift, growth = framing._deviations(inks).max(0).tolist()
        return replace(framing, boldness=stroke if max(body, stroke) < _SOLID else 0.0, play=(drift, growth))

    def _deviations(self, inks: np.ndarray) -> np.ndarray:
        """A row for each figure on the grid: how far it is from the usual centre, and from the usual extent."""
        centres, extents = poses(inks, self.centring)
        return np.column_stack([abs(centres - self.centre).max(1), abs(extents - self.extent)])

    def _astray(self, framed: np.ndarray, play: tuple[float, float]) -> np.ndarray:
        """Which figures are fainter than the training figures, or beyond their range of places and sizes."""
        inks = self._ink(framed)
        faint = inks.max((1, 2)) < STRONG * abs(self.ink - (self.ground or 0))
        return faint | (self._deviations(inks) > np.add(play, 0.5)).any(1)

    def _find(self, image: np.ndarray) -> np.ndarray:
        """The figure in a picture of any size, polarity and contrast, drawn like the training figures."""
        ground = self.ground or 0
        ink = figure(image, self.boldness) if self.boldness else on_plain_paper(reduced(image)[0])
        if not ink.any():
            return np.full(self.grid, ground, np.uint8)
        box = box_of(ink)
        # Keep the soft rim of the strokes, and nothing further out.
        rim = 1 + (box[1] - box[0]).max() // 16
        (top, left), (bottom, right) = np.maximum(box[0] - rim, 0), box[1] + rim
        ink, box = ink[top:bottom, left:right], box - (top, left)
        factor = min(max(self.extent, 1) / (box[1] - box[0]).max(), *(self.grid / (box[1] - box[0])))

        # The grid's window on the picture. Pillow counts from pixel corners, and crops with zeros beyond the border.
        first = centre_of(ink, box, self.centring) + 0.5 - (np.array(self.centre) + 0.5) / factor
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
