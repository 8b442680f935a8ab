"""CSV files of image names and numbers, as a program or a spreadsheet writes them."""

import csv
import io
import math
import re
import unicodedata
from pathlib import PurePosixPath

from neuronet.data.files import FilePath, reading
from neuronet.data.images import SUFFIXES
from neuronet.errors import DataError

Rows = dict[int, list[str]]

MAX_BYTES = 256 << 20
FURTHEST = 10**9
_COMMENT = re.compile(r"#(?!N/A$|[A-Z/0]+[!?]$)")  # not a spreadsheet's #N/A or #DIV/0!


def read_rows(path: FilePath) -> Rows:
    """The cells of each row by line number, without empty rows and comments."""
    with reading(path, "a CSV file", MAX_BYTES) as file:
        try:
            text = file.read().decode("utf-8-sig")
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise DataError(f'{path}, line {line}: not UTF-8 text; save the table as "CSV UTF-8"') from error
        # The right separator is the one that leaves file names and numbers in cells of their own.
        # Cut at its commas, 1,5;2,5 gives as many numbers as it truly has, so commas come last.
        rows = max((_rows(text, separator) for separator in ";\t,"), key=_readable)
    _check_marks(path, rows)
    return rows


def _check_marks(path: FilePath, rows: Rows) -> None:
    """A comma may part thousands unless some number shows that it is decimal; and then a point may."""
    marked = [(line, cell) for line, cells in rows.items() for cell in cells if is_number(cell)]
    doubtful = [(line, cell) for line, cell in marked if re.fullmatch(r"[1-9][,.]\d{3}", cell)]
    decimal_commas = sum("," in cell for _, cell in marked) > sum("," in cell for _, cell in doubtful)
    for line, cell in doubtful:
        if cell[1] == ("." if decimal_commas else ","):
            decimal = f"{cell[0]}{',' if decimal_commas else '.'}{cell[2:]}"
            raise DataError(f"{path}, line {line}: is {cell} {cell[0]}{cell[2:]} or {decimal}? Write one of these")


def _rows(text: str, separator: str) -> Rows:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    rows = {}
    for row in reader:
        cells = [cell.strip() for cell in row]
        if (filled := trimmed(cells)) and (is_entry(filled) or not _COMMENT.match(filled[0])):
            rows[reader.line_num] = cells
    return rows


def _readable(rows: Rows) -> int:
    return sum(is_image(cell) or is_number(cell) for cells in rows.values() if len(cells) > 1 for cell in cells)


def trimmed(cells: list[str]) -> list[str]:
    """Without the empty columns that spreadsheets leave around a table."""
    filled = [index for index, cell in enumerate(cells) if cell]
    return cells[filled[0] : filled[-1] + 1] if filled else []


def is_image(cell: str) -> bool:
    return PurePosixPath(cell).suffix.lower() in SUFFIXES


def is_entry(cells: list[str]) -> bool:
    """Whether the row is the name of an image and something about it."""
    return len(cells) > 1 and is_image(cells[0])


def is_number(cell: str) -> bool:
    return math.isfinite(_number(cell))


def numbers(where: str, cells: list[str]) -> list[float]:
    """The cells as coordinates, with decimal points or commas."""
    if wrong := [cell for cell in cells if not is_number(cell)]:
        raise DataError(f"{where}: {wrong[0]!r} is not a number")
    if far := [cell for cell in cells if abs(_number(cell)) > FURTHEST]:
        raise DataError(f"{where}: {far[0]} is beyond any image; the limit is {FURTHEST:,} pixels")
    return [_number(cell) for cell in cells]


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return math.nan


def path_key(name: str) -> str:
    """A path, spelt the same whether Windows, macOS or Linux wrote it."""
    return unicodedata.normalize("NFC", str(PurePosixPath(name.replace("\\", "/"))))
