"""Writing a run's folder: safe names, users' text that stays text, and the versions that were used."""

import platform
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from io import BytesIO
from itertools import count
from pathlib import Path
from typing import Any
lazy from importlib.metadata import PackageNotFoundError, version

from neuronet.data.files import atomic
from neuronet.tabular import cell, write_csv

_PACKAGES = "neuronet numpy scipy numba llvmlite networkx scikit-learn pillow pywavelets matplotlib"
_LONGEST = 160  # bytes of a file's name, which leaves room for a number and a suffix


def file_name(text: str) -> str:
    """A name that stays in its folder, on any file system, and needs no quoting in a link."""
    name = re.sub(r"[^\w.=+,-]+", "_", text).lstrip(".")
    return name.encode()[:_LONGEST].decode(errors="ignore") or "_"


def numbered(name: str) -> Iterator[str]:
    """NAME, NAME-2, NAME-3 and so on."""
    return (name if number == 1 else f"{name}-{number}" for number in count(1))


def new_folder(parent: Path, name: str) -> Path:
    """Make the first numbered folder that is free. Of several processes that try one, only one gets it."""
    parent.mkdir(parents=True, exist_ok=True)
    names = numbered(file_name(name))
    while True:
        with suppress(FileExistsError):
            (folder := parent / next(names)).mkdir()
            return folder


def write_files(folder: Path, files: Iterable[tuple[str, bytes]]) -> None:
    for name, content in files:
        with atomic(folder / name) as file:
            file.write(content)


def as_bytes(write: Callable[..., object], *arguments: Any, **options: Any) -> bytes:
    """What `write(file, ...)` puts in a file."""
    write(file := BytesIO(), *arguments, **options)
    return file.getvalue()


def csv_bytes(header: Sequence[str], rows: Iterable[Iterable[object]]) -> bytes:
    return as_bytes(write_csv, header, rows)


def markdown(value: object) -> str:
    # An underscore inside a word means nothing in Markdown, and many settings have one.
    return re.sub(r"[\\`*\[\]<>|&#$~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", cell(value))


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Padded, so that it also reads as plain text."""
    cells = [list(map(markdown, row)) for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths, strict=True))} |" for row in cells)


@cache
def versions() -> dict[str, str]:
    found = {"python": platform.python_version(), "platform": platform.platform()}
    for package in _PACKAGES.split():
        with suppress(PackageNotFoundError):
            found[package] = version(package)
    return found
