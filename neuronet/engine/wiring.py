"""Wiring patterns: which units of one layer feed which units of another.

A module is treated as maps of one place each. A pattern says which maps a post-synaptic map reads, and at which
offsets; a synapse whose unit would lie outside the image does not exist.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from neuronet.engine.units import Layer
from neuronet.errors import SettingError, require_share

HERE = np.zeros((1, 2), np.int64)


def _offsets(region: ArrayLike) -> np.ndarray:
    offsets = np.array(region)
    if offsets.ndim < 2 or offsets.shape[-1] != 2 or offsets.dtype.kind not in "iu" or not offsets.size:
        raise SettingError("a region is a non-empty list of whole (row, column) offsets")
    offsets = offsets.astype(np.int64)
    offsets.flags.writeable = False
    return offsets


def _region(region: ArrayLike) -> np.ndarray:
    offsets = _offsets(region).reshape(-1, 2)
    if len(set(map(tuple, offsets.tolist()))) < len(offsets):
        raise SettingError("a region names the same offset twice")
    return offsets


def _regions(regions: Sequence[ArrayLike]) -> tuple[np.ndarray, ...]:
    """A region that is given many times is checked once."""
    given = list(regions)
    checked = {key: _region(region) for key, region in dict(zip(map(id, given), given, strict=True)).items()}
    return tuple(map(checked.__getitem__, map(id, given)))


class Wiring:
    """A fixed pattern. Between retinotopic layers it is the same at every location.

    A pattern of your own needs only `taps`.
    """

    centred = False  # a module reads maps at offsets from the image's centre, and not at all their places

    def fault(self, pre: Layer, post: Layer) -> str | None:
        """Why this pattern cannot join the two layers, if it cannot."""
        for index in range(post.size):
            maps, offsets = self.taps(index, pre, post)
            if not all(isinstance(each, Integral) and 0 <= int(each) < pre.size for each in maps):
                return f"the taps of {index} name something other than the {pre.size} maps or units before it"
            if len(set(maps)) < len(maps):
                return f"the taps of {index} name a map or unit twice"
            if not isinstance(offsets, np.ndarray) or offsets.dtype.kind != "i" or offsets.shape[1:] != (2,):
                return f"the offsets of {index} must be an array of whole (row, column) pairs"
            if not len(offsets) or (self._placeless(pre, post) and offsets.tolist() != [[0, 0]]):
                return f"the offsets of {index} must be HERE, or between maps at least one"
        return None

    def _placeless(self, pre: Layer, post: Layer) -> bool:
        return not (pre.retinotopic and (post.retinotopic or self.centred))

    def taps(self, index: int, pre: Layer, post: Layer) -> tuple[Sequence[int], np.ndarray]:
        """The maps of `pre` that map `index` of `post` reads, and the offsets at which it reads each of them."""
        raise NotImplementedError

    def fan_in(self, pre: Layer, post: Layer) -> np.ndarray | int:
        """The synapses on a unit of each map of `post`, away from the borders."""
        taps = (self.taps(index, pre, post) for index in range(post.size))
        return np.array([len(maps) * len(offsets) for maps, offsets in taps])

    def __repr__(self) -> str:
        return type(self).__name__


class Aligned(Wiring):
    """Patterns that join like with like, as NumPy broadcasts or sums over the maps and over the places."""

    def taps(self, index: int, pre: Layer, post: Layer) -> tuple[Sequence[int], np.ndarray]:
        return (index,) if pre.size == post.size else range(pre.size), HERE

    def fan_in(self, pre: Layer, post: Layer) -> int:
        return 1 if pre.size == post.size else pre.size


class OneToOne(Aligned):
    """Each unit feeds its twin in a layer of the same kind and size."""

    def fault(self, pre: Layer, post: Layer) -> str | None:
        return None if (pre.size, pre.retinotopic) == (post.size, post.retinotopic) else "they differ in kind or size"


class Broadcast(Aligned):
    """One to many: unit i of a module feeds all of map i; a single map feeds every map; a single unit feeds all."""

    def fault(self, pre: Layer, post: Layer) -> str | None:
        if pre.retinotopic and not post.retinotopic:
            return "maps do not broadcast to a module; use Converge"
        return None if pre.size in (1, post.size) else f"{pre.size} does not broadcast to {post.size}"


class Converge(Aligned):
    """Many to one: all maps feed a single map; all of map i feeds unit i of a module; all feed a single unit."""

    def fault(self, pre: Layer, post: Layer) -> str | None:
        if post.retinotopic and not pre.retinotopic:
            return "a module does not converge on maps; use Broadcast"
        return None if post.size in (1, pre.size) else f"{pre.size} does not converge on {post.size}"


class Regions(Wiring):
    """Map j at x reads map `sources[j]` in x + `regions[j]`. A source of None is no input; no regions means x alone."""

    def __init__(self, sources: Sequence[int | None], regions: Sequence[ArrayLike] | None = None) -> None:
        self.sources = tuple(sources)
        self.regions = (HERE,) * len(sources) if regions is None else _regions(regions)
        if len(self.regions) != len(self.sources):
            raise SettingError(f"Regions has {len(self.sources)} sources but {len(self.regions)} regions")

    def fault(self, pre: Layer, post: Layer) -> str | None:
        if not (pre.retinotopic and post.retinotopic):
            return "both layers must be maps"
        if any(source is not None and source not in range(pre.size) for source in set(self.sources)):
            return f"a source is not among the {pre.size} maps"
        return None if len(self.sources) == post.size else f"{len(self.sources)} sources for {post.size} maps"

    def taps(self, index: int, pre: Layer, post: Layer) -> tuple[Sequence[int], np.ndarray]:
        source = self.sources[index]
        return () if source is None else (source,), self.regions[index]

    def fan_in(self, pre: Layer, post: Layer) -> np.ndarray:
        return np.array(list(map(len, self.regions))) * np.not_equal(self.sources, None)  # type: ignore[call-overload]


class Groups(Wiring):
    """Map or unit j reads the j-th of equal runs of consecutive ones; or, from fewer to more, feeds its run."""

    def fault(self, pre: Layer, post: Layer) -> str | None:
        if pre.retinotopic != post.retinotopic:
            return "both layers must be maps, or both modules"
        few, many = sorted((pre.size, post.size))
        return f"{many} maps do not make {few} equal groups" if many % few else None

    def taps(self, index: int, pre: Layer, post: Layer) -> tuple[Sequence[int], np.ndarray]:
        first = index * pre.size // post.size
        return range(first, first + self.fan_in(pre, post)), HERE

    def fan_in(self, pre: Layer, post: Layer) -> int:
        return pre.size // post.size or 1


class Window(Wiring):
    """A copy of every map for each of the `points` z: the copy (z, a) at x reads map a in x + z + `region`.

    `region` is one set of offsets, or one for each point. A module has no x of its own, and reads the window at the
    image's centre.
    """

    centred = True

    def __init__(self, points: ArrayLike, region: np.ndarray | Sequence[np.ndarray] = HERE) -> None:
        self.points = _offsets(points).reshape(-1, 2)
        shared = np.ndim(region[0]) == 1
        self.region = _region(region) if shared else None
        self.regions = (_region(region),) * len(self.points) if shared else _regions(list(region))
        if len(self.regions) != len(self.points):
            raise SettingError(f"Window has {len(self.points)} points but {len(self.regions)} regions")

    def fault(self, pre: Layer, post: Layer) -> str | None:
        if not pre.retinotopic:
            return "a window is taken from maps"
        if not post.retinotopic and self.region is None:
            return "a module reads the same region around every point"
        size = len(self.points) * pre.size
        return None if post.size == size else f"{len(self.points)} points of {pre.size} maps need a size of {size}"

    def taps(self, index: int, pre: Layer, post: Layer) -> tuple[Sequence[int], np.ndarray]:
        point, source = divmod(index, pre.size)
        return (source,), self.points[point] + self.regions[point]

    def fan_in(self, pre: Layer, post: Layer) -> np.ndarray:
        return np.repeat([len(region) for region in self.regions], pre.size)


@dataclass(frozen=True)
class Random(Wiring):
    """Between modules: each pair of units is joined with chance `share`. Only this pattern can learn."""

    share: float = 1.0

    def __post_init__(self) -> None:
        require_share("Random's share", self.share)

    def fault(self, pre: Layer, post: Layer) -> str | None:
        return "both layers must be modules" if pre.retinotopic or post.retinotopic else None

    def fan_in(self, pre: Layer, post: Layer) -> int:
        return round(self.share * pre.size)
