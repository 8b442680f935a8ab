"""A folder of images, or a folder of class folders, with its anchors.csv."""

import re
import unicodedata
import warnings
from pathlib import Path

import numpy as np

from neuronet.data.anchors import collinear, read_anchors
from neuronet.data.images import SUFFIXES, load_images
from neuronet.data.record import Dataset
from neuronet.data.tables import path_key
from neuronet.errors import DataError


def read_folder(folder: Path, part: str) -> Dataset:
    paths, labels, anchors = list_folder(folder, part)
    return Dataset(load_images(paths, str(folder)), labels, [str(path) for path in paths], anchors)


def list_folder(folder: Path, part: str) -> tuple[list[Path], np.ndarray | None, np.ndarray | None]:
    """The images in natural order (2 before 10), with labels and anchors. What is left out is named in a warning."""
    entries = _entries(folder)
    table = next((path for path in entries if path.name.lower() == "anchors.csv"), None)
    inside = {path: _entries(path) for path in entries if path.is_dir() and not _is_hidden(path)}
    loose = [path for path in entries if _is_image(path)]
    classed = [path for paths in inside.values() for path in paths if _is_image(path)]
    # Photographs beside a folder of results, or class folders beside a preview: the data is the larger share.
    labelled = len(classed) > len(loose)
    paths = classed if labelled else loose
    if not paths:
        found = [path for entry in entries for path in inside.get(entry) or [entry] if not _is_hidden(path)]
        only = f", only the likes of {found[0].relative_to(folder)}" if found else ""
        raise DataError(f"{folder}: no images, folders of images or IDX files directly inside this folder{only}")
    if labelled:
        entries = [path for entry in entries for path in inside.get(entry) or [entry]]
    used = {table, *paths}
    stray = [str(path.relative_to(folder)) for path in entries if path not in used]
    _warn(folder, "skipped what is hidden, not an image, or at another depth than the images", stray)

    anchors = None
    if table:
        paths, anchors = _with_anchors(table, paths, part)
    labels = np.array([unicodedata.normalize("NFC", path.parent.name) for path in paths]) if labelled else None
    return paths, labels, anchors


def _with_anchors(table: Path, paths: list[Path], part: str) -> tuple[list[Path], np.ndarray]:
    rows = read_anchors(table)
    keys = {path_key(path.relative_to(table.parent).as_posix()): path for path in paths}
    if not keys.keys() & rows.keys():
        raise DataError(f"{table}: names none of the images; write {next(iter(keys))!r}, not {next(iter(rows))!r}")
    # Training cannot register an image without anchors, but a test still owes an answer for it.
    if part == "train":
        for key, row in rows.items():
            if key not in keys and not (table.parent / key).is_file():
                raise DataError(f"{row.where}: there is no file {key!r}")
            if collinear(row.points):
                raise DataError(f"{row.where}: the three anchors of {key} lie on one line")
        _warn(table, "skipped images that have no row", [key for key in keys if key not in rows])
        keys = {key: path for key, path in keys.items() if key in rows}
    _warn(table, "skipped rows that name no image here", [key for key in rows if key not in keys])
    return list(keys.values()), np.array([rows[key].points if key in rows else np.full((3, 2), np.nan) for key in keys])


def _entries(folder: Path) -> list[Path]:
    def natural(path: Path) -> tuple[list[int | str], str]:
        pieces = re.split(r"(\d+)", path.name)
        return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], path.name

    return sorted(folder.iterdir(), key=natural)


def _is_hidden(path: Path) -> bool:
    return path.name.startswith(".") or path.name == "__MACOSX"


def _is_image(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not _is_hidden(path) and not path.is_dir()


def _warn(where: Path, what: str, names: list[str]) -> None:
    if names:
        more = f" and {len(names) - 5} more" if len(names) > 5 else ""
        warnings.warn(f"{where}: {what}: {', '.join(names[:5])}{more}", stacklevel=2)
