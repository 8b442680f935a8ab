"""A CSV file of points: an x and a y a row."""

import numpy as np

from neuronet.data.anchors import axis_named
from neuronet.data.files import FilePath
from neuronet.data.tables import is_number, numbers, read_rows, trimmed
from neuronet.errors import DataError


def read_points(path: FilePath) -> np.ndarray:
    """The points (n, 2: x, y) in their order. Under a header that names x and y, other columns may lie among them."""
    points: list[list[float]] = []
    columns, width = None, 0
    for line, row in read_rows(path).items():
        where, cells = f"{path}, line {line}", trimmed(row)
        axes = [axis_named(cell) for cell in row]
        if axes.count("x") == axes.count("y") == 1 and not any(map(is_number, cells)):
            columns, width = (axes.index("x"), axes.index("y")), len(row)
            continue
        if columns is not None:
            if len(trimmed(["x", *row[width:]])) > 1 and is_number(cells[-1]):  # decimal commas, split by the reader
                raise DataError(f"{where}: more numbers than the header has columns; write decimals with a point")
            cells = [row[index] if index < len(row) else "" for index in columns]
        elif len(cells) > 2 and not any(map(is_number, cells[2:])):  # notes
            cells = cells[:2]
        if not points and columns is None and not is_number(cells[0]) and sum(map(is_number, cells)) < 2:
            continue  # a title, or a header that names no axes
        if len(cells) != 2:
            raise DataError(f"{where}: expected x,y, not {len(cells)} cells; if there are others, head two x and y")
        points.append(numbers(where, cells))
    if not points:
        raise DataError(f"{path}: no rows of the form x,y")
    return np.array(points)
