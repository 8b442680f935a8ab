"""`load_data`: from whatever a command takes as DATA to a `Dataset`."""

import os
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from neuronet.data.archive import read_arrays
from neuronet.data.files import FilePath, cause, reading
from neuronet.data.folders import list_folder, read_folder
from neuronet.data.idx import IMAGES, PARTS, find_idx, read_idx_folder, read_idx_pair
from neuronet.data.images import SUFFIXES, ImageSource, load_images, one_or_many
from neuronet.data.named import NAMED
from neuronet.data.record import Dataset, numbered
from neuronet.errors import DataError, unknown

__all__ = ["Data", "Dataset", "dataset", "load_data"]

Data = Dataset | FilePath | Sequence[FilePath] | np.ndarray | Sequence[np.ndarray]


def load_data(source: FilePath | Sequence[FilePath], part: str = "train") -> Dataset:
    """Read one source, or join several in order.

    A source is an image file, a folder of images or of class folders, an .npz file, IDX files, or the name of a data
    set. `part` is "train" or "test", for the sources that have both; "mnist:test" overrides it.
    """
    sources = [source] if isinstance(source, str | os.PathLike) else list(source)
    if part not in PARTS:
        raise unknown("part", part, PARTS)
    if not sources:
        raise DataError("no data was given")
    try:
        sets = [_load(os.fspath(each), part) for each in sources]
    except OSError as error:  # Listing a folder; files report for themselves.
        raise DataError(f"{error.filename}: {cause(error)}") from error
    return sets[0] if len(sets) == 1 else _join(sources, sets)


def dataset(data: Data, labels: Sequence[object] | np.ndarray | None = None) -> Dataset:
    """Any DATA form, or images in memory with their `labels`."""
    if isinstance(data, Dataset):
        return data if labels is None else dataset(data.images, labels)
    if labels is None and _on_disk(data):
        return load_data(data)  # type: ignore[arg-type]
    return numbered("images", load_images(data), None if labels is None else np.asarray(labels))  # type: ignore[arg-type]


def as_many(data: Data) -> Data:
    """The same data, where a single image in memory has become a stack of one."""
    return one_or_many(data) if isinstance(data, np.ndarray | Image.Image) else data


def _on_disk(data: Data) -> bool:
    if isinstance(data, Dataset):
        return False
    return isinstance(data, str | os.PathLike) or all(isinstance(each, str | os.PathLike) for each in data)


def unread(data: Data) -> Iterator[list[tuple[str, ImageSource]]]:
    """The names and images of the test part of any DATA, in runs. Image files are left for the caller to read."""
    if not _on_disk(data) or (not isinstance(data, str | os.PathLike) and not len(data)):
        whole = dataset(data)
        yield list(zip(whole.names, whole.images, strict=True))
        return
    files: list[tuple[str, ImageSource]] = []
    for source in map(os.fspath, [data] if isinstance(data, str | os.PathLike) else data):  # type: ignore[arg-type]
        path = Path(source)
        try:
            if path.is_file() and path.suffix.lower() in SUFFIXES:
                files.append((source, source))
                continue
            if source and path.is_dir() and not find_idx(path):
                files += [(str(each), each) for each in list_folder(path, "test")[0]]
                continue
        except OSError as error:
            raise DataError(f"{error.filename}: {cause(error)}") from error
        held = load_data(source, "test")
        yield [*files, *zip(held.names, held.images, strict=True)]
        files = []
    if files:
        yield files


def _load(source: str, part: str) -> Dataset:
    path = Path(source)
    if not source or not path.exists():
        return _named(source, part)
    if path.is_dir():
        return read_idx_folder(path, part) if find_idx(path) else read_folder(path, part)
    if path.suffix.lower() == ".npz":
        return _npz(source)
    if IMAGES.fullmatch(path.name):
        return read_idx_pair(source, path, find_idx(path.parent).get(path))
    return Dataset(load_images([source]), None, [source])


def _named(source: str, part: str) -> Dataset:
    name, colon, own_part = source.lower().partition(":")
    if name not in NAMED:
        raise DataError(f"{source or repr(source)}: no such file, folder or data set ({', '.join(NAMED)})")
    if colon and own_part not in PARTS:
        raise DataError(f"{source}: the parts are {name}:train and {name}:test")
    return NAMED[name](own_part or part)


def _npz(source: str) -> Dataset:
    with reading(source, "an .npz file") as file, zipfile.ZipFile(file) as archive:
        found = [name.removesuffix(".npy") for name in archive.namelist()]
        if "images" not in found:
            raise DataError(f"{source}: expected arrays named images and labels; found {', '.join(found) or 'none'}")
        wanted = [name for name in found if name in ("images", "labels")]
        if others := [name for name in found if name not in wanted]:
            warnings.warn(f"{source}: skipped arrays other than images and labels: {', '.join(others)}", stacklevel=2)
        arrays = read_arrays(source, archive, wanted)
        if arrays["images"].dtype.kind == "U":  # `load_images` would open these as paths.
            raise DataError(f"{source}: images must hold pixels, not text")
        return numbered(source, load_images(arrays["images"], source), arrays.get("labels"))


def _join(sources: Sequence[FilePath], sets: list[Dataset]) -> Dataset:
    def joined(field: str) -> np.ndarray | None:
        values = [getattr(each, field) for each in sets]
        lacking = [source for source, value in zip(sources, values, strict=True) if value is None]
        if 0 < len(lacking) < len(sets):
            warnings.warn(f"{lacking[0]}: has no {field}, so those of the other sources are not used", stacklevel=2)
        return None if lacking else np.concatenate(values)

    images = load_images([image for each in sets for image in each.images])
    return Dataset(images, joined("labels"), [name for each in sets for name in each.names], joined("anchors"))
