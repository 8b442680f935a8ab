"""The activity of a layer, stimulus by unit, with labels: what a decoder or a similarity analysis takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from neuronet.compiled import spans
from neuronet.data.datasets import Data, as_many, dataset
from neuronet.data.files import FilePath, atomic
from neuronet.engine import Simulator
from neuronet.errors import DataError, SettingError, require_whole
from neuronet.layers.model import Model
from neuronet.limits import require_memory
from neuronet.progress import progress
from neuronet.tabular import Table, Tabular, counted, write_csv

_AT_ONCE = 256


@dataclass(frozen=True, eq=False, repr=False)
class Responses(Tabular):
    """`activity[i, j]` is the response of the unit `units[j]` to `stimuli[i]`, whose class is `labels[i]`."""

    layer: str
    activity: np.ndarray
    stimuli: np.ndarray
    labels: np.ndarray | None
    units: np.ndarray  # the index of each, as in a probe less the trial

    def _tables(self) -> list[Table]:
        sizes = counted(len(self.units), "unit"), counted(len(self.stimuli), "stimulus", "stimuli")
        return [Table(f"Responses of {sizes[0]} of {self.layer} to {sizes[1]}")]

    __repr__ = Tabular.__str__

    def save(self, path: FilePath) -> None:
        """Write these fields as an .npz file, or a .csv file with a row for each stimulus."""
        if (suffix := Path(path).suffix.lower()) not in (".npz", ".csv"):
            raise DataError(f"{path}: responses are saved as .npz or .csv")
        with atomic(path) as file:
            if suffix == ".npz":
                arrays: dict[str, Any] = {name: each for name, each in vars(self).items() if each is not None}
                np.savez_compressed(file, **arrays)
                return
            names = [self.layer + (f"[{' '.join(map(str, index))}]" if index else "") for index in self.units.tolist()]
            labels = [None] * len(self.stimuli) if self.labels is None else self.labels.tolist()
            rows = zip(self.stimuli.tolist(), labels, self.activity, strict=True)
            write_csv(file, ["stimulus", "label", *names], ([*about, *(1 * row).tolist()] for *about, row in rows))


def responses(
    model: Model | Simulator,
    data: Data,
    layer: str,
    labels: Sequence[object] | np.ndarray | None = None,
    *,
    what: str = "output",
    units: Any = ...,
    steps: int = 1,
) -> Responses:
    """Show each image of `data`, and read a layer's "output" or "field" after so many `steps`.

    A model sees them as `classify` does: on its grid, with the centre of S clamped. A simulator sees them as they are,
    with its clamps. `units` slices the layer as a probe does, less the trial: `np.s_[2, 10:20, 10:20]`.
    """
    require_whole("steps", steps, 0)
    if not isinstance(model, Model | Simulator):
        raise SettingError(f"a {type(model).__name__} has no layers; give a network model or a simulator")
    start = model.simulator() if isinstance(model, Model) else model.fork()
    start.network[layer]
    shown, key = dataset(as_many(data), labels), units if isinstance(units, tuple) else (units,)
    images = model.prepared(shown.images) if isinstance(model, Model) else shown.images
    if start.network[layer].retinotopic and len({image.shape for image in images}) > 1:
        raise DataError(f"the images differ in size, so the units of {layer} are not the same for all")
    parts: list[np.ndarray] = []
    for first, stop in progress(spans(len(images), _AT_ONCE), "Recording"):
        simulator = start.fork()
        simulator.show(images[first:stop])
        start.show(images[first:stop])  # counts them, so that each has noise of its own
        if isinstance(model, Model):
            simulator.gate("S")
        simulator.step(steps)
        probe = simulator.probe(layer, what)
        parts.append(probe[(slice(None), *key)].reshape(stop - first, -1))
        require_memory(2 * len(images) * parts[0][0].nbytes, f"the responses of {layer}", "; choose fewer units")
    return Responses(layer, np.concatenate(parts), np.array(shown.names), shown.labels, probe.indices(key))
