"""The container of a model: one zip file of a JSON header and .npy arrays. Reading it never runs code."""

import json
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.lib import format as npy

from neuronet.data.archive import open_member, read_arrays
from neuronet.data.files import FilePath, atomic, reading
from neuronet.errors import DataError

FORMAT = 3  # each format adds methods and settings to the last, whose files are read as they are
INDEX = "neuronet.json"
MAX_INDEX_BYTES = 64 << 20


def write_model(path: FilePath, header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
    """Write atomically. The same content gives the same bytes. NumPy values in `header` come back as plain ones."""
    names = sorted(arrays)
    index = json.dumps({"format": FORMAT, "header": dict(header), "arrays": names}, indent=1, default=_plain)
    with atomic(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        # Unlike `writestr`, `open` stamps a member with a fixed date.
        with archive.open(INDEX, "w") as member:
            member.write(index.encode())
        for name in names:
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                npy.write_array(member, np.asarray(arrays[name], order="C"), allow_pickle=False)


def read_model(path: FilePath) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """The header and the arrays that `write_model` was given."""
    with reading(path, "a neuronet model") as file:
        if file.read(2) != b"PK":
            raise DataError(f"{path}: not a neuronet model")
        if not zipfile.is_zipfile(file):
            raise DataError(f"{path}: the model file is truncated or damaged")
        with zipfile.ZipFile(file) as archive:
            if INDEX not in archive.namelist():
                raise DataError(f"{path}: not a neuronet model, but some other zip or .npz file")
            if archive.getinfo(INDEX).file_size > MAX_INDEX_BYTES:
                raise DataError(f"{path}: its header is over the limit of {MAX_INDEX_BYTES >> 20} MiB")
            with open_member(path, archive, INDEX) as member:
                index = json.loads(member.read(MAX_INDEX_BYTES))
            match index:
                case {"format": int(version)} if version > FORMAT:
                    raise DataError(f"{path}: model format {version} is newer than {FORMAT}; upgrade neuronet")
                case {"format": 1 | 2 | 3, "header": dict(header), "arrays": list(names)}:
                    return header, read_arrays(path, archive, names)
            raise DataError(f"{path}: the header of the model is damaged")


def _plain(value: object) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise TypeError(f"a model's header cannot hold a {type(value).__name__}")
