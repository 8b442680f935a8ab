"""The arrays of a recording. Each is compressed by itself, so that the browser unpacks only what it shows."""

import base64
import hashlib
import zlib
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np

_WHOLE = ("uint8", "int16", "int32")


def _packed(data: bytes) -> str:
    return base64.b64encode(zlib.compress(data, 4)).decode()


class Arrays:
    """Equal arrays are kept once."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[str, bytes], int] = {}
        self._packing: list[tuple[str, Future[str]]] = []
        self._pool = ThreadPoolExecutor(1)  # compresses while the simulator works

    def add(self, values: np.ndarray) -> int:
        """The number by which the script asks for these booleans or whole numbers."""
        if values.dtype == bool:
            kind, data = "bits", np.packbits(values, axis=None, bitorder="little").tobytes()
        elif values.dtype == np.uint8:
            kind, data = "uint8", values.tobytes()
        else:
            low, high = values.min(initial=0), values.max(initial=0)
            kind = next((each for each in _WHOLE if np.iinfo(each).min <= low <= high <= np.iinfo(each).max), "float64")
            data = values.astype(np.dtype(kind).newbyteorder("<")).tobytes()
        key = kind, hashlib.sha256(data).digest()
        if key not in self._numbers:
            self._numbers[key] = len(self._packing)
            self._packing.append((kind, self._pool.submit(_packed, data)))
        return self._numbers[key]

    def picture(self, image: np.ndarray) -> dict[str, int]:
        return {"pixels": self.add(image), "rows": image.shape[0], "columns": image.shape[1]}

    def finished(self) -> list[Any]:
        self._pool.shutdown()
        return [[kind, text.result()] for kind, text in self._packing]
