"""Pen strokes in a scan or a photograph: among shadows, dirt and the edges of the sheet, and however thin."""

from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage

from neuronet.vision.ink import (
    FAINT,
    SPECK,
    STRONG,
    border_pixels,
    box_of,
    on_any_paper,
    on_plain_paper,
    reduced,
    stroke_width,
)

_SLENDER = 4  # length over width: a square has this much
_COARSE = 64  # pixels: a figure that reduction left smaller is looked at again
_THIN = 0.6  # of the wanted width: a thinner stroke is widened
_BARE = 0.8  # of a page, at least, is paper


class Marks(NamedTuple):
    """The connected pieces of strong ink."""

    numbers: np.ndarray  # a map: 0 for none, else the mark's index plus 1
    masses: np.ndarray
    boxes: np.ndarray  # (marks, 2, 2), each as `box_of` gives it

    @classmethod
    def of(cls, ink: np.ndarray) -> Marks:
        strong = ink >= STRONG * ink.max()
        numbers = ndimage.label(strong, np.ones((3, 3)))[0]
        boxes = [[(y.start, x.start), (y.stop, x.stop)] for y, x in ndimage.find_objects(numbers)]
        return cls(numbers, np.bincount(numbers[strong])[1:], np.array(boxes))

    @property
    def extents(self) -> np.ndarray:
        return (self.boxes[:, 1] - self.boxes[:, 0]).max(1)

    @property
    def inside(self) -> np.ndarray:
        """Which are clear of the border."""
        return np.all((self.boxes[:, 0] > 0) & (self.boxes[:, 1] < self.numbers.shape), axis=1)

    @property
    def edging(self) -> np.ndarray:
        """Which run along the border, as the edge of a scanned sheet does."""
        band = max(self.numbers.shape) // 16 + 1
        inner = np.bincount(self.numbers[band:-band, band:-band].ravel(), minlength=len(self.masses) + 1)[1:]
        return ~self.inside & (inner < 0.2 * self.masses)


class _Figure(NamedTuple):
    ink: np.ndarray
    slenderness: float = 0.0  # the length of its strokes over their width
    inside: bool = False
    extent: int = 0  # of its main mark

    @property
    def doubtful(self) -> bool:
        """Whether what stood out from plain paper may be a shadow, or a whole sheet."""
        if not self.inside or np.mean(border_pixels(self.ink) > STRONG / 2 * self.ink.max()) > SPECK:
            return True
        return self.slenderness < 1.5 * _SLENDER and self.extent > max(self.ink.shape) / 5


def figure(image: np.ndarray, boldness: float) -> np.ndarray:
    """The ink of the one figure in a picture, with strokes that are not far below `boldness` times its extent."""
    levels, factor = reduced(image)
    faint = max(FAINT / factor, 5)  # averaging dims a thin line
    best = _alone(on_plain_paper(levels, faint))
    if best.doubtful and max(levels.shape) >= 24:
        # Writing is more slender than those, and than the gaps between its strokes, which settles the polarity.
        rivals = [_alone(on_any_paper(each, faint)) for each in (levels, -levels)]
        rival = max(rivals, key=lambda each: each.slenderness)
        if rival.inside and rival.slenderness > max(1.2 * best.slenderness, _SLENDER):
            best = rival
    if not best.ink.any():
        return best.ink
    box = box_of(best.ink)
    extent = (box[1] - box[0]).max()
    if factor > 1 and extent < _COARSE:
        return figure(_around(image, factor * box, factor * (extent + 2)), boldness)
    ink = _around(best.ink, box, extent // 4 + 1)
    return _widened(np.pad(ink, more), more) if (more := _lacking(ink, boldness * extent)) else ink


def _around(image: np.ndarray, box: np.ndarray, margin: int) -> np.ndarray:
    (top, left), (bottom, right) = np.maximum(box[0] - margin, 0), box[1] + margin
    return image[top:bottom, left:right]


def _alone(ink: np.ndarray) -> _Figure:
    """Without dirt, and without what reaches in from the border."""
    if not ink.any():
        return _Figure(ink)
    marks, main = Marks.of(ink), 0
    if len(marks.masses) > 1:
        main = int(np.argmax(marks.masses * np.select([marks.inside, marks.edging], [2, 0.02], 1)))
    # Seen coarsely, noise has no outline, and a sheet or a shadow has no writing on it.
    coarse, _ = reduced(_around(ink, marks.boxes[main], marks.extents[main] // 8 + 1), 32)
    body = coarse >= 0.25 * coarse.max()
    if len(marks.masses) > 1 and not (kept := _belonging(marks, main)).all():
        dirt = np.append(False, ~kept)[marks.numbers]
        ink = np.where(ndimage.binary_dilation(dirt, iterations=2), np.float32(0), ink)
    return _Figure(ink, body.sum() / stroke_width(body) ** 2, bool(marks.inside[main]), marks.extents[main])


def _belonging(marks: Marks, main: int) -> np.ndarray:
    """Which marks make one figure with the main one."""
    inside, masses, boxes, extents = marks.inside, marks.masses, marks.boxes, marks.extents
    kept = (masses >= masses[main] / 4) & (inside | ~inside[main])  # the dots of a colon are far apart, but alike
    possible = inside | (extents <= 2 * extents[main])
    possible &= (masses >= SPECK * masses[main]) | (extents**2 > 3 * masses)  # a speck is round
    while True:  # a broken line is gathered piece by piece
        first, last = boxes[kept, 0].min(0), boxes[kept, 1].max(0)
        gaps = np.maximum(boxes[:, 0] - last, first - boxes[:, 1]).max(1) / (last - first).max()
        near = gaps <= np.where(masses >= 2 * SPECK * masses[kept].sum(), np.where(inside, 0.5, 0.25), 0.03)
        if not (new := near & possible & ~kept).any():
            return kept
        kept |= new


def _widened(ink: np.ndarray, more: int) -> np.ndarray:
    """Only the strong ink is kept, or noise and the paper's ruling would grow too."""
    strong = ink >= STRONG * ink.max()
    return ndimage.maximum_filter(np.minimum(ink, np.median(ink[strong])) * strong, more + 1)


def _lacking(ink: np.ndarray, width: float) -> int:
    """The pixels to add to the strokes, if they are far thinner than `width`."""
    own = stroke_width(ink >= STRONG * ink.max())
    return int(0.8 * width - own) if own < _THIN * width else 0


def page(image: np.ndarray, boldness: float, contrast: float) -> np.ndarray | None:
    """Writing on bare paper as light figures on black, with about this `boldness` and `contrast`.

    None for any other picture. Writing that is bold and strong enough is at most inverted.
    """
    levels, factor = reduced(image, 800)
    # A stroke makes the differences from the local mean lopsided, which an edge or a slope does not.
    detail = levels - ndimage.uniform_filter(levels, max(levels.shape) // 16 | 3)
    dark = (detail * detail * detail).sum() < 0
    ink = on_any_paper(levels if dark else -levels, max(FAINT / factor, 5))
    if not ink.any() or np.mean(ink < 0.1 * ink.max()) < _BARE:
        return None
    marks = Marks.of(ink)
    extent = np.median(marks.extents[marks.masses >= marks.masses.max() / 8])
    more, full = _lacking(ink, boldness * extent), np.median(ink[ink >= STRONG * ink.max()])
    if not more and full >= contrast / 2:
        return 255 - image if dark else image
    drawn = np.minimum((_widened(ink, more) if more else ink) * (contrast / full), contrast).astype(np.uint8)
    height, width = image.shape
    whole = (0, 0, width / factor, height / factor)
    return np.array(Image.fromarray(drawn).resize((width, height), Image.Resampling.BILINEAR, whole))
