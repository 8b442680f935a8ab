"""Probes: windows on activity and synapses that compute only the slice that is asked for."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np

from neuronet.engine.backend import Backend
from neuronet.engine.build import Link
from neuronet.engine.nodes import Node, Trials
from neuronet.engine.synapses import Synapses
from neuronet.errors import NeuronetError, SettingError
from neuronet.limits import require_memory
from neuronet.tabular import Table, Tabular

_BYTES = {"output": 2, "field": 16, "state": 4, "efficacy": 16}  # for each value, working copies included


class Probe(Tabular, ABC):
    """Indexed like an array, except that a list of indices picks along its own axis alone. `probe[...]` is all."""

    def __init__(self, name: str, what: str) -> None:
        self.name, self.what = name, what

    @property
    @abstractmethod
    def shape(self) -> tuple[int, ...]: ...

    @abstractmethod
    def __getitem__(self, key: Any) -> np.ndarray: ...

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self[...], dtype)

    def __repr__(self) -> str:
        return f"<Probe of the {self.what} of {self.name}>"

    @property
    @abstractmethod
    def axes(self) -> list[str]:
        """What each index stands for."""

    def _tables(self) -> list[Table]:
        """The axes alone: showing a probe must not compute it."""
        title = f"Probe of the {self.what} of {self.name}"
        try:
            rows = list(zip(self.axes, self.shape, strict=True))
        except NeuronetError as error:
            return [Table(title, note=f"Indexed ({', '.join(self.axes)}); {error}")]
        return [Table(title, ("axis", "length"), rows, "Slice it for the values: [...] gives all")]

    def _keys(self, key: Any, axes: int) -> list[Any]:
        keys = list(key) if isinstance(key, tuple) else [key]
        at = next((k for k, each in enumerate(keys) if each is Ellipsis), len(keys))
        keys[at : at + 1] = [slice(None)] * (axes - len(keys) + (at < len(keys)))
        if len(keys) != axes or any(each is None or np.ndim(each) > 1 for each in keys):
            raise IndexError(f"{self.name} has {axes} axes; each takes a number, a slice or a list")
        return keys

    def _picks(self, keys: list[Any], shape: tuple[int, ...]) -> tuple[list[np.ndarray], list[int]]:
        """The indices along each axis, and the shape of the result."""
        picks = [np.arange(size)[key] for key, size in zip(keys, shape, strict=True)]
        result = [len(pick) for pick in picks if pick.ndim]
        what = f"the {self.what} of {prod(result):,} units or synapses of {self.name}"
        require_memory(prod(result) * _BYTES[self.what], what, "; probe a slice")
        return [np.atleast_1d(pick) for pick in picks], result


def _flat(picks: list[np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    return np.ravel_multi_index(np.ix_(*picks), shape).ravel() if shape else np.zeros(1, np.int64)


def _named(noun: str, shape: tuple[int, ...]) -> list[str]:
    return [noun if len(shape) == 1 else f"{noun}, axis {k}" for k in range(len(shape))]


def described(values: np.ndarray, scale: int) -> np.ndarray:
    return values if scale == 1 else values / scale


class LayerProbe(Probe):
    """The output or field of a layer at the step when the probe was made: (trial, *layer shape[, row, column])."""

    def __init__(self, backend: Backend, node: Node, trials: Trials, what: str) -> None:
        super().__init__(node.stage.name, what)
        self._backend, self._node, self._trials = backend, node, trials

    def _shape(self, trials: Any) -> tuple[int, ...]:
        layer = self._node.stage.layer
        if not layer.retinotopic:
            return (len(self._trials), *layer.shape)
        sizes = self._trials.shapes[self._trials.source[trials]].reshape(-1, 2)
        if (sizes != sizes[:1]).any():
            raise SettingError(f"the images differ in size, so probe {self.name} one trial at a time")
        return (len(self._trials), *layer.shape, *(sizes[0].tolist() if len(sizes) else (0, 0)))

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape(slice(None))

    @property
    def axes(self) -> list[str]:
        layer = self._node.stage.layer
        own = _named("map" if layer.retinotopic else "unit", layer.shape)
        return ["trial", *own, *("row", "column") * layer.retinotopic]

    def indices(self, key: Any) -> np.ndarray:
        """The units that a key picks from one trial, as a row of indices for each."""
        shape = self.shape[1:]
        picks, _ = self._picks(self._keys(key, len(shape)), shape)
        return (
            np.stack(np.meshgrid(*picks, indexing="ij"), -1).reshape(-1, len(shape)) if shape else np.zeros((1, 0), int)
        )

    def block(self, trial: int, maps: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Maps or module units by their flat numbers, as (maps, rows, columns). Fields are the built integers."""
        if not len(maps):
            return np.zeros((0, len(rows), len(columns)), bool if self.what == "output" else np.int64)
        read = self._backend.outputs if self.what == "output" else self._backend.fields
        return read(self._node, (self._trials.rows_in(self._node.trials)[[trial]], maps, rows, columns))[0]

    def __getitem__(self, key: Any) -> np.ndarray:
        node, layer = self._node, self._node.stage.layer
        if node.stale:
            raise SettingError(f"the synapses behind this probe of {self.name} have learned since; make a new probe")
        keys = self._keys(key, 1 + len(layer.shape) + 2 * layer.retinotopic)
        picks, shape = self._picks(keys, self._shape(keys[0]))
        if not prod(shape):
            return np.zeros(shape, bool if self.what == "output" else np.int64)
        rows, columns = picks[-2:] if layer.retinotopic else [np.zeros(1, np.int64)] * 2
        maps = _flat(picks[1 : 1 + len(layer.shape)], layer.shape)
        block = self._trials.rows_in(node.trials)[picks[0]], maps, rows, columns
        if self.what == "output":
            return self._backend.outputs(node, block).reshape(shape)[()]
        return described(self._backend.fields(node, block), node.stage.scale).reshape(shape)[()]


class SynapseProbe(Probe):
    """The present state or efficacy of synapses: (*post shape, *pre shape). Where there is none, the state is -1."""

    def __init__(
        self, synapses: Callable[[], Synapses], link: Link, post: tuple[int, ...], pre: tuple[int, ...], what: str
    ) -> None:
        super().__init__(f"{link.pre} -> {link.post}", what)
        self._synapses, self._link, self._post, self._pre = synapses, link, post, pre

    @property
    def shape(self) -> tuple[int, ...]:
        return self._post + self._pre

    @property
    def axes(self) -> list[str]:
        return _named(f"unit of {self._link.post}", self._post) + _named(f"unit of {self._link.pre}", self._pre)

    def __getitem__(self, key: Any) -> np.ndarray:
        picks, shape = self._picks(self._keys(key, len(self.shape)), self.shape)
        split = len(self._post)
        stored = self._synapses().read(_flat(picks[:split], self._post), _flat(picks[split:], self._pre))
        stored = stored.reshape(shape)
        if self.what == "state":
            return stored.astype(np.int16) - 1
        return described(self._link.table, self._link.scale)[stored]
