"""Data sets known by name: read from the folder in NEURONET_DATA, downloaded, or made on the spot."""

import gzip
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from neuronet.data.downloads import download, own_copy
from neuronet.data.files import reading
from neuronet.data.idx import read_idx_pair
from neuronet.data.images import load_images
from neuronet.data.record import Dataset, numbered
from neuronet.data.symbols import make_symbols
lazy from neuronet.data.face_examples import backgrounds, face_examples

URLS = {
    "mnist": "https://storage.googleapis.com/cvdf-datasets/mnist/",
    "usps": "https://hastie.su.domains/ElemStatLearn/datasets/",
}
SHA256 = {
    "train-images-idx3-ubyte.gz": "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
    "train-labels-idx1-ubyte.gz": "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
    "t10k-images-idx3-ubyte.gz": "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
    "t10k-labels-idx1-ubyte.gz": "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
    "zip.train.gz": "66ebf231ab51f2cf6ac1a892d0f98ccffee1079d7a5db638c1f11f366046ca16",
    "zip.test.gz": "8dacc3c6e136af6c3488de9e5113a7daf140c8c2f1f0b61c54ee02f03f1a962f",
}


def fetch(name: str, file: str) -> Path:
    """One file of a named set: the user's copy if there is one, else a checked download kept in the user's cache."""
    return own_copy(name, file) or download(name, URLS[name] + file, SHA256[file])


def _mnist(part: str) -> Dataset:
    prefix = "train" if part == "train" else "t10k"
    images, labels = (fetch("mnist", f"{prefix}-{kind}-ubyte.gz") for kind in ("images-idx3", "labels-idx1"))
    return read_idx_pair(f"mnist:{part}", images, labels)


def _usps(part: str) -> Dataset:
    path = fetch("usps", f"zip.{part}.gz")
    with reading(path, "USPS digits") as file, gzip.open(file, "rt") as text:
        table = np.loadtxt(text, ndmin=2)
        pixels = (table[:, 1:].reshape(len(table), 16, 16) + 1) / 2
    return numbered(f"usps:{part}", load_images(pixels, str(path)), table[:, 0])


def _symbols(part: str) -> Dataset:
    data = make_symbols(32, seed=0) if part == "train" else make_symbols(50, seed=1)
    return replace(data, names=[f"symbols:{part}[{index}]" for index in range(len(data))])


def _faces(part: str) -> Dataset:
    return face_examples()


def _face_backgrounds(part: str) -> Dataset:
    return backgrounds()


NAMED: dict[str, Callable[[str], Dataset]] = {
    "mnist": _mnist,
    "usps": _usps,
    "symbols": _symbols,
    "face-examples": _faces,
    "face-backgrounds": _face_backgrounds,
}
