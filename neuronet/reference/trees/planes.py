"""Binary maps of up to 64 images at once: a word is one pixel, and its bits are the images."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from neuronet.reference.trees.bits import block, transpose


@dataclass(frozen=True)
class Sheet:
    """The layout of a flat map with an empty margin, on which a shift in two dimensions is a shift in one."""

    rows: int
    columns: int
    margin: int

    @property
    def pitch(self) -> int:
        return self.columns + self.margin  # the margin to the right of a row is also to the left of the next

    @property
    def first(self) -> int:
        """Where the upper left pixel is."""
        return self.margin * (self.pitch + 1)

    @property
    def last(self) -> int:
        return self.first + self.rows * self.pitch

    @property
    def size(self) -> int:
        return self.last + self.first + 16  # with room for a vector that starts in the margin

    def shifts(self, offsets: np.ndarray) -> np.ndarray:
        return offsets @ np.array([self.pitch, 1])

    def pixels(self, planes: np.ndarray) -> np.ndarray:
        """A view of planes as (..., rows, columns)."""
        rows = planes[..., self.first : self.last].reshape(*planes.shape[:-1], self.rows, self.pitch)
        return rows[..., : self.columns]

    def planes(self, codes: np.ndarray, count: int) -> np.ndarray:
        """`count` empty planes, of which the first 8 hold the 8 bits of a stack of bytes."""
        area = self.rows * self.columns
        words = block(-(-area // 8))
        words.view(np.uint8)[: len(codes), :area] = codes.reshape(len(codes), area)
        transpose(words)
        planes = np.zeros((count, self.size), np.uint64)
        by_bit = words.reshape(8, 8, -1).transpose(1, 2, 0).reshape(8, -1)
        self.pixels(planes[:8])[...] = by_bit[:, :area].reshape(8, self.rows, self.columns)
        return planes


class LocalFeatures(Protocol):
    """A family of local features. Feature alpha is on where both of the planes `parts[alpha]` are."""

    parts: np.ndarray
    reach: int  # the margin that `planes` needs

    def planes(self, stack: np.ndarray, sheet: Sheet) -> np.ndarray: ...


def feature_maps(family: LocalFeatures, image: np.ndarray) -> np.ndarray:
    """Where each feature is on in one image: (alpha, rows, columns) booleans."""
    sheet = Sheet(image.shape[0], image.shape[1], family.reach)
    on = (sheet.pixels(family.planes(image[None], sheet)) & np.uint64(1)).astype(bool)
    return on[family.parts[:, 0]] & on[family.parts[:, 1]]
