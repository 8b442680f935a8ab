"""Activity over time, within a bound on memory."""

from collections import deque
from collections.abc import Callable
from math import prod
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from neuronet.engine.simulator import Simulator
from neuronet.errors import SettingError, TooLargeError, require_whole, unknown
from neuronet.tabular import Table, Tabular, counted

Channel = str | Callable[[Simulator], ArrayLike]


class _Kept(NamedTuple):
    values: np.ndarray  # outputs take a bit each
    shape: tuple[int, ...]
    bits: bool

    def opened(self) -> np.ndarray:
        values = np.unpackbits(self.values, count=prod(self.shape)).view(bool) if self.bits else self.values
        return values.reshape(self.shape)


class _Moment(NamedTuple):
    step: int
    phase: str
    channels: dict[str, _Kept]

    @property
    def size(self) -> int:
        return sum(each.values.nbytes + _OVERHEAD for each in self.channels.values())


_OVERHEAD = 600  # the bytes of the objects around an array


class Recording(Tabular):
    """Keeps the latest steps that fit in `most_bytes`. `recording[name]` is an array with the step first.

    A channel is the output of a layer, or any function of the simulator:
    `Recording("A", peak=lambda simulator: simulator.probe("S", "field")[...].max())`.
    """

    def __init__(self, *layers: str, most_bytes: int = 256 << 20, **functions: Channel) -> None:
        require_whole("most_bytes", most_bytes, 1)
        self._channels: dict[str, Channel] = {name: name for name in layers} | functions
        if not self._channels:
            raise SettingError("a recording needs a layer or a function to record")
        self._most, self._size, self._moments = most_bytes, 0, deque[_Moment]()
        self.dropped = 0  # the earliest steps, which no longer fit

    def __len__(self) -> int:
        return len(self._moments)

    def _read(self, simulator: Simulator, name: str, channel: Channel) -> _Kept:
        source = simulator.probe(channel) if isinstance(channel, str) else np.array(channel(simulator))
        if isinstance(channel, str):
            self._require(prod(source.shape) // 8, name)  # before it is computed
        values = np.asarray(source)
        if self._moments and (earlier := self._moments[-1].channels[name].shape) != values.shape:
            raise SettingError(f"{name} had the shape {earlier} and now has {values.shape}; start another recording")
        bits = values.dtype == bool
        return _Kept(np.packbits(values) if bits else values, values.shape, bits)

    def _require(self, size: int, what: str) -> None:
        if size > self._most:
            raise TooLargeError(
                f"one step of {what} takes {size:,} bytes, and most_bytes is {self._most:,}; record a slice or a sum"
            )

    def note(self, simulator: Simulator, phase: str = "") -> None:
        """Add the simulator's present activity as the next step."""
        read = {name: self._read(simulator, name, channel) for name, channel in self._channels.items()}
        moment = _Moment(self.dropped + len(self), phase, read)
        self._require(moment.size, ", ".join(read))
        self._moments.append(moment)
        self._size += moment.size
        while self._size > self._most:
            self._size -= self._moments.popleft().size
            self.dropped += 1

    @property
    def names(self) -> list[str]:
        return list(self._channels)

    @property
    def steps(self) -> np.ndarray:
        """The numbers of the steps that are kept."""
        return np.array([moment.step for moment in self._moments], np.int64)

    @property
    def phases(self) -> np.ndarray:
        """The name of the phase at each of those."""
        return np.array([moment.phase for moment in self._moments], str)

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self._channels:
            raise unknown("channel", name, self._channels)
        return np.array([moment.channels[name].opened() for moment in self._moments])

    def _tables(self) -> list[Table]:
        shapes = [(name, str(each.shape)) for name, each in self._moments[-1].channels.items()] if self else []
        note = f"{counted(self.dropped, 'earlier step')} did not fit" * bool(self.dropped)
        return [Table(f"A recording of {counted(len(self), 'step')}", ("channel", "shape"), shapes, note)]

    __repr__ = Tabular.__str__
