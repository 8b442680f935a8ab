"""Arrays out of files whose headers may lie: the part that IDX, .npz and model files share."""

import math
import zipfile
from pathlib import Path
from typing import IO

import numpy as np
from numpy.lib import format as npy

from neuronet.data.files import FilePath
from neuronet.errors import DataError
from neuronet.limits import require_memory

MAX_BYTES = 16 << 30
DEFLATE_RATIO = 1032  # The most that one byte of a gzip or zip file can grow to.


def check_claim(path: FilePath, claimed: int, compressed: bool) -> None:
    """Refuse, before anything is allocated, a size that the file cannot hold or that is over the limit."""
    if claimed > Path(path).stat().st_size * (DEFLATE_RATIO if compressed else 1):
        raise DataError(f"{path}: truncated or damaged: its header claims {claimed:,} bytes, more than the file holds")
    if claimed > MAX_BYTES:
        raise DataError(f"{path}: claims {claimed:,} bytes, over the limit of {MAX_BYTES >> 30} GiB")
    require_memory(claimed, f"{path}: its arrays")


def open_member(path: FilePath, archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    """zipfile unpacks bzip2 and LZMA with no bound, whatever size a member claims. NumPy writes neither."""
    if archive.getinfo(name).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise DataError(f"{path}: {name!r} is packed by another method than deflate; use the file as it was saved")
    return archive.open(name)


def read_arrays(path: FilePath, archive: zipfile.ZipFile, names: list[str]) -> dict[str, np.ndarray]:
    """The members `name`.npy of the open zip file `path`. Nothing is unpickled."""
    members = {name: archive.getinfo(f"{name}.npy") for name in names}
    check_claim(path, sum(member.file_size for member in members.values()), compressed=True)
    arrays = {}
    for name, member in members.items():
        with open_member(path, archive, member.filename) as file:
            read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
            shape, _, dtype = read_header(file)
            if dtype.hasobject:
                raise DataError(f"{path}: {name!r} holds pickled objects, which could run code; save numbers or text")
            if not dtype.itemsize or math.prod(shape) * dtype.itemsize != member.file_size - file.tell():
                raise DataError(f"{path}: damaged: the header of {name!r} claims shape {shape}, which it does not hold")
            file.seek(0)
            arrays[name] = npy.read_array(file, allow_pickle=False)
    return arrays
