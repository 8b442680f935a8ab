"""IDX files, the format of MNIST and its relatives."""

import gzip
import math
import re
import warnings
from pathlib import Path

import numpy as np

from neuronet.data.archive import check_claim
from neuronet.data.files import reading
from neuronet.data.images import SUFFIXES, load_images
from neuronet.data.record import Dataset, numbered
from neuronet.errors import DataError

TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
IMAGES = re.compile(r"(?!\.)(.*)images[-._]idx[34](?:[-._]\w+?)?(?:\.gz)?", re.IGNORECASE)
LABELS = re.compile(r"(?!\.)(.*)labels[-._]idx1(?:[-._]\w+?)?(?:\.gz)?", re.IGNORECASE)
PARTS = {"train": "train", "test": "t10k|test"}
CHUNK = 1 << 20


def read_idx(path: Path) -> np.ndarray:
    """The array in an IDX file, which is gzipped if its name ends in .gz."""
    compressed = path.suffix.lower() == ".gz"
    with reading(path, "an IDX file") as raw:
        file = gzip.GzipFile(fileobj=raw) if compressed else raw
        magic = file.read(4)
        if len(magic) < 4 or magic[:2] != b"\0\0" or magic[2] not in TYPES:
            raise DataError(f"{path}: not an IDX file")
        sides = file.read(4 * magic[3])
        if len(sides) < 4 * magic[3]:
            raise DataError(f"{path}: truncated inside its header")
        shape, dtype = np.frombuffer(sides, ">u4").tolist(), np.dtype(TYPES[magic[2]])
        size = math.prod(shape) * dtype.itemsize
        check_claim(path, size, compressed)
        data = bytearray()
        while len(data) <= size and (chunk := file.read(CHUNK)):
            data += chunk
        if len(data) != size:
            fault = "truncated" if len(data) < size else "longer than it should be"
            raise DataError(f"{path}: {fault}: its header claims shape {tuple(shape)}")
        return np.frombuffer(data, dtype).reshape(shape)


def read_idx_pair(source: str, images: Path, labels: Path | None) -> Dataset:
    """The data set in a file of images and a file of labels."""
    return numbered(source, load_images(read_idx(images), str(images)), read_idx(labels) if labels else None)


def find_idx(folder: Path) -> dict[Path, Path | None]:
    """Each IDX file of images in a folder, with its file of labels. An unpacked copy wins over the gzipped one."""
    paths = sorted((path for path in folder.iterdir() if path.is_file()), reverse=True)
    images = {match[1]: path for path in paths if (match := IMAGES.fullmatch(path.name))}
    labels = {match[1]: path for path in paths if (match := LABELS.fullmatch(path.name))}
    return {path: labels.get(prefix) for prefix, path in images.items()}


def read_idx_folder(folder: Path, part: str) -> Dataset:
    """The pair of files for `part`, or the only pair there is."""
    pairs = find_idx(folder)
    chosen = [path for path in pairs if len(pairs) == 1 or re.search(PARTS[part], path.name, re.IGNORECASE)]
    if len(chosen) != 1:
        names = ", ".join(sorted(path.name for path in pairs))
        raise DataError(f"{folder}: cannot tell which file is the {part} part; name one of {names}")
    if pictures := sum(path.suffix.lower() in SUFFIXES for path in folder.iterdir()):
        warnings.warn(f"{folder}: read {chosen[0].name}, and skipped the image files ({pictures})", stacklevel=2)
    return read_idx_pair(str(chosen[0]), chosen[0], pairs[chosen[0]])
