"""Layers of binary threshold units. These are descriptions: they hold no activity."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from fractions import Fraction
from math import prod
from typing import Any, ClassVar, Protocol, Self, runtime_checkable

import numpy as np

from neuronet.engine.selection import Selection
from neuronet.engine.updates import Update
from neuronet.errors import SettingError, require_whole, unknown

Number = int | float | Fraction


@dataclass(frozen=True, eq=False, init=False)
class Layer:
    """Units that are on when their field is strictly above the threshold (equation 11.1) and `select` keeps them.

    All follow their field at once, unless the layer has an asynchronous `update`.
    """

    shape: tuple[int, ...]
    threshold: Number | np.ndarray
    select: Selection | None
    update: Update | None
    retinotopic: ClassVar[bool]
    kind: ClassVar[str]

    def __init__(
        self,
        shape: int | tuple[int, ...] = (),
        threshold: Number | np.ndarray = 0,
        select: Selection | None = None,
        update: Update | None = None,
    ) -> None:
        sizes: tuple[int, ...] = tuple(shape) if isinstance(shape, tuple | list) else (shape,)
        for size in sizes:
            require_whole("a layer's size", size, 1)
        if (each := np.array(threshold)).ndim:
            try:
                threshold = np.broadcast_to(each, sizes)
            except ValueError:
                raise SettingError(f"thresholds of shape {each.shape} do not fit a layer of {sizes}") from None
        object.__setattr__(self, "shape", tuple(map(int, sizes)))
        object.__setattr__(self, "threshold", threshold)
        object.__setattr__(self, "select", select)
        object.__setattr__(self, "update", update)

    def changed(self, **changes: Any) -> Self:
        """A copy with another `threshold`, `select` or `update`."""
        parts: dict[str, Any] = {"threshold": self.threshold, "select": self.select, "update": self.update}
        for name in changes.keys() - parts:
            raise unknown("part of a layer", name, parts)
        other = copy(self)
        Layer.__init__(other, self.shape, **parts | changes)
        return other

    @property
    def size(self) -> int:
        """The number of maps of a retinotopic layer, or of units of a module."""
        return prod(self.shape)


class Maps(Layer):
    """A retinotopic layer: `shape` maps, each as large as the image. `Maps()` is a single map.

    The threshold is one number, or one for each map.
    """

    retinotopic = True
    kind = "maps"


class Module(Layer):
    """A layer of `shape` units with no place in the image. The threshold is one number, or one for each unit."""

    retinotopic = False
    kind = "module"


class Input(Maps):
    """Maps computed from the image by `function`, which returns booleans of shape (*shape, rows, columns)."""

    kind = "input"
    function: Callable[[np.ndarray], np.ndarray]
    by_words: bool  # whether it is a `WordFunction` too

    def __init__(self, function: Callable[[np.ndarray], np.ndarray], shape: int | tuple[int, ...] = ()) -> None:
        super().__init__(shape)
        object.__setattr__(self, "function", function)
        object.__setattr__(self, "by_words", isinstance(function, WordFunction))

    def activity(self, image: np.ndarray) -> np.ndarray:
        """The function's result, as (maps, rows, columns)."""
        maps = np.asarray(self.function(image))
        if maps.shape != (*self.shape, *image.shape):
            raise SettingError(f"an input function returned shape {maps.shape}, not {(*self.shape, *image.shape)}")
        return maps.astype(bool).reshape(self.size, *image.shape)


@runtime_checkable
class WordFunction(Protocol):
    """What an input function may offer besides being callable, to be computed 64 pixels at a time."""

    @property
    def border(self) -> int:
        """How far a unit looks. No unit is on this close to the image's border."""

    def words(
        self, pixels: np.ndarray, pitch: int, start: int, stop: int, inside: int, out: np.ndarray, maps: np.ndarray
    ) -> None:
        """For each word from `start` to `stop`, set `out[maps[m] + word]` for every map m.

        Its bit i is the unit at `pixels[64 * word + i]`, where rows lie `pitch` pixels apart. Only the bits that are
        set in `out[inside + word]` may be set. `pixels` can be read `border` rows and a word beyond either end.
        """
