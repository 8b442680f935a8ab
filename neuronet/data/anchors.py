"""anchors.csv: a file name and three x, y points a row."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from neuronet.data.tables import is_entry, is_number, numbers, path_key, read_rows, trimmed
from neuronet.errors import DataError

LAYOUT = "file,x1,y1,x2,y2,x3,y3"


class Anchors(NamedTuple):
    """The (3, 2) points of one image, and the file and line that give them."""

    points: np.ndarray
    where: str


def read_anchors(path: Path) -> dict[str, Anchors]:
    """The anchors of each image, by `path_key`. Rows above the first image are titles and a header."""
    anchors: dict[str, Anchors] = {}
    for line, row in read_rows(path).items():
        where, cells = f"{path}, line {line}", trimmed(row)
        if not is_entry(cells):
            if anchors or sum(map(is_number, cells)) >= 6:
                raise DataError(f"{where}: expected {LAYOUT}, with the name of an image first, not {','.join(cells)!r}")
            _check_header(where, cells)
            continue
        points = anchor_points(where, cells[1:])
        if not np.array_equal(anchors.setdefault(path_key(cells[0]), Anchors(points, where)).points, points):
            raise DataError(f"{where}: {cells[0]} already has other anchors")
    if not anchors:
        raise DataError(f"{path}: no rows of the form {LAYOUT}")
    return anchors


def anchor_points(where: str, cells: list[str]) -> np.ndarray:
    """The cells after the file name, as (3, 2) points."""
    if len(cells) > 6 and not is_number(cells[6]):  # Notes. A seventh number may be a split decimal.
        cells = cells[:6]
    if len(cells) != 6:
        raise DataError(f"{where}: expected six numbers after the file name ({LAYOUT}), not {len(cells)}")
    return np.reshape(numbers(where, cells), (3, 2))


def collinear(points: np.ndarray) -> bool:
    """Whether three points (3, 2) are too near one line to fix an affine map."""
    return bool(np.linalg.matrix_rank(points - points.mean(axis=0), rtol=1e-3) < 2)


def axis_named(heading: str) -> str:
    """The "x" or "y" in a heading such as left_eye_x or Y2, or else nothing."""
    return "".join(re.findall(r"(?<![a-z])[xy](?![a-z])", heading.lower()))


def _check_header(where: str, cells: list[str]) -> None:
    """Columns are read by position, so a header that shows another order would be misread in silence."""
    axes = [axis_named(cell) for cell in cells[1:]]
    if len(axes) == 6 and all(axes) and axes != ["x", "y"] * 3:
        raise DataError(f"{where}: the columns must be in the order {LAYOUT}, not {','.join(cells)}")
