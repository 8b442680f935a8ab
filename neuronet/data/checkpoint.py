"""The file from which an interrupted training resumes. It has the container of a model, and is written as safely."""

import hashlib
import json
import time
import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any
lazy from importlib.metadata import version

import numpy as np

from neuronet.data.files import FilePath, check_writable
from neuronet.data.model_file import read_model, write_model
from neuronet.data.record import Dataset
from neuronet.errors import DataError

State = tuple[dict[str, Any], dict[str, np.ndarray]]  # what JSON can hold, and arrays

INTERVAL = 30.0  # the least seconds between two savings
_SHARE = 0.03  # of the time that saving may take


class Checkpoint:
    """Without a `path` it keeps nothing. It resumes only the same `job` on the same `data`, under the same release."""

    def __init__(
        self, path: FilePath | None = None, job: Mapping[str, object] | None = None, data: Iterable[Dataset] = ()
    ) -> None:
        self.path, self._job, self._data = path, job, data
        self._due = time.monotonic() + INTERVAL
        self._found: State | None = None
        if path is not None:
            check_writable(path)
            self._found = self._read(path) if Path(path).exists() else None

    @staticmethod
    def _read(path: FilePath) -> State:
        advice = "it is left as it is, so remove it or choose another name"
        try:
            header, arrays = read_model(path)
        except DataError as error:
            raise DataError(f"{error}; a checkpoint should go there, and {advice}") from error
        if header.get("method") != "checkpoint":
            raise DataError(f"{path}: a model, where a checkpoint should go; {advice}")
        return header, arrays

    @cached_property
    def _fingerprint(self) -> str:
        about = json.dumps([self._job, version("neuronet"), np.__version__], default=str, sort_keys=True)
        digest = hashlib.sha256(about.encode())
        for data in self._data:
            for array in (np.array(len(data)), *data.images, data.labels, data.anchors):
                digest.update(b"-" if array is None else repr(array.shape).encode() + array.tobytes())
        return digest.hexdigest()

    def resumed(self) -> State | None:
        """What was last saved of this training, if anything. It is handed over once."""
        found, self._found = self._found, None
        if found is None:
            return None
        if found[0].get("fingerprint") != self._fingerprint:
            warnings.warn(
                f"{self.path} is of other data, settings or versions, so training starts afresh", stacklevel=2
            )
            return None
        return found[0]["state"], found[1]

    def offer(self, state: Callable[[], State]) -> None:
        """Save the state, if that is due. A full disk does not stop the training."""
        if self.path is None or (start := time.monotonic()) < self._due:
            return
        header, arrays = state()
        try:
            write_model(self.path, {"method": "checkpoint", "fingerprint": self._fingerprint, "state": header}, arrays)
        except DataError as error:
            warnings.warn(f"{error}; training goes on", stacklevel=2)
        self._due = time.monotonic() + max(INTERVAL, (time.monotonic() - start) / _SHARE)


NOWHERE = Checkpoint()
