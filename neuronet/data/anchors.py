"""anchors.csv: a file name and three x, y points a row, as a program or a spreadsheet writes it."""

import csv
import math
import re
import unicodedata
from pathlib import Path, PurePosixPath

import numpy as np

from neuronet.data.files import reading
from neuronet.data.images import SUFFIXES
from neuronet.errors import DataError

LAYOUT = "file,x1,y1,x2,y2,x3,y3"


def anchor_key(name: str) -> str:
    """A relative path, spelt the same whether Windows, macOS or Linux wrote it."""
    return unicodedata.normalize("NFC", str(PurePosixPath(name.replace("\\", "/"))))


def read_anchors(path: Path) -> dict[str, np.ndarray]:
    """The (3, 2) points of each image, by `anchor_key`. Rows above the first image are titles and a header."""
    with reading(path, "UTF-8 CSV") as file:
        text = file.read().decode("utf-8-sig")
        # The right separator is the one that leaves file names and numbers in cells of their own.
        rows = max(
            (_rows(text, separator) for separator in ",;\t"), key=lambda rows: sum(map(_is_entry, rows.values()))
        )
    anchors: dict[str, np.ndarray] = {}
    for line, cells in rows.items():
        where = f"{path}, line {line}"
        if not _is_entry(cells):
            if anchors or sum(math.isfinite(_number(cell)) for cell in cells) >= 6:
                raise DataError(f"{where}: expected {LAYOUT}, with the name of an image first, not {','.join(cells)!r}")
            _check_header(where, cells)
            continue
        if len(cells) > 7 and math.isnan(_number(cells[7])):  # Notes. A seventh number may be a split decimal.
            cells = cells[:7]
        if len(cells) != 7:
            raise DataError(f"{where}: expected six numbers after the file name ({LAYOUT}), not {len(cells) - 1}")
        if wrong := [cell for cell in cells[1:] if not math.isfinite(_number(cell))]:
            raise DataError(f"{where}: {wrong[0]!r} is not a number")
        points = np.array([_number(cell) for cell in cells[1:]]).reshape(3, 2)
        if not np.array_equal(anchors.setdefault(anchor_key(cells[0]), points), points):
            raise DataError(f"{where}: {cells[0]} already has other anchors")
    if not anchors:
        raise DataError(f"{path}: no rows of the form {LAYOUT}")
    return anchors


def _rows(text: str, separator: str) -> dict[int, list[str]]:
    """The rows that hold something, by line number, without the empty columns that spreadsheets leave around them."""
    reader = csv.reader(text.splitlines(), delimiter=separator, skipinitialspace=True)
    rows = {}
    for row in reader:
        cells = [cell.strip() for cell in row]
        if filled := [index for index, cell in enumerate(cells) if cell]:
            rows[reader.line_num] = cells[filled[0] : filled[-1] + 1]
    return {line: cells for line, cells in rows.items() if _is_entry(cells) or not cells[0].startswith("#")}


def _is_entry(cells: list[str]) -> bool:
    return len(cells) > 1 and PurePosixPath(cells[0]).suffix.lower() in SUFFIXES


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return math.nan


def _check_header(where: str, cells: list[str]) -> None:
    """Columns are read by position, so a header that shows another order would be misread in silence."""
    axes = ["".join(re.findall(r"(?<![a-z])[xy](?![a-z])", cell.lower())) for cell in cells[1:]]
    if len(axes) == 6 and all(axes) and axes != ["x", "y"] * 3:
        raise DataError(f"{where}: the columns must be in the order {LAYOUT}, not {','.join(cells)}")
