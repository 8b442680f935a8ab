"""The forms of a truth file: a CSV of boxes or of anchors, and COCO JSON."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from neuronet.data.anchors import LAYOUT, anchor_points, axis_named, collinear
from neuronet.data.files import FilePath, reading
from neuronet.data.tables import is_image, is_number, numbers, read_rows, trimmed
from neuronet.errors import DataError

LAYOUTS = f"file,x,y,width,height with an optional label, or {LAYOUT}"
MAX_COCO_BYTES = 1 << 30  # COCO's own largest file has under half of this
_HEADINGS = {
    "file": ("file", "filename", "filepath", "path", "image", "imagefile", "imagename", "imagepath", "img"),
    "label": ("label", "class", "classname", "category", "categoryname"),
    "x": ("x", "xmin", "left", "x0", "x1"),
    "y": ("y", "ymin", "top", "y0", "y1"),
    "width": ("width", "w"),
    "height": ("height", "h"),
    "right": ("xmax", "right", "x2"),
    "bottom": ("ymax", "bottom", "y2"),
}


class Entry(NamedTuple):
    """One object of the image `file`. With no `place`, it says only that the truth covers that image."""

    where: str
    file: str
    place: np.ndarray | None = None
    label: str | None = None


class _Columns(NamedTuple):
    file: int
    place: list[int]
    label: int | None
    corners: bool = False  # the place is x, y, right, bottom


def csv_entries(path: FilePath) -> Iterator[Entry]:
    """Rows above the first image are titles and a header. Without a header, columns are read by position."""
    rows = [(f"{path}, line {line}", cells) for line, cells in read_rows(path).items()]
    data = (any(map(is_image, cells)) or sum(map(is_number, cells)) >= 4 for _, cells in rows)
    if (first := next((index for index, is_data in enumerate(data) if is_data), None)) is None:
        raise DataError(f"{path}: no rows of the form {LAYOUTS}")
    headers = [(where, cells) for where, cells in rows[:first] if sum(map(bool, cells)) >= 5]
    if not headers:
        yield from (_by_position(where, trimmed(cells)) for where, cells in rows[first:])
        return
    where, header = headers[0] if len(headers) == 1 else max(headers, key=lambda row: len(_known(row[1])))
    columns = _columns(where, header)
    for where, cells in rows[first:]:
        if any(cells[len(header) :]):
            raise DataError(f"{where}: more cells than the header has; are there decimal commas without quotes?")
        yield _by_heading(where, cells + [""] * len(header), columns)


def _known(header: list[str]) -> dict[str, int]:
    # "BBox X (px)" is x.
    names = [re.sub(r"^b?box|\(.*\)|\[.*\]|[\W_]", "", cell.lower()) for cell in header]
    return {
        column: names.index(present[0])
        for column, spellings in _HEADINGS.items()
        if (present := [name for name in spellings if name in names])
    }


def _columns(where: str, header: list[str]) -> _Columns:
    known, filled = _known(header), [index for index, cell in enumerate(header) if cell]
    file, label = known.get("file", filled[0]), known.get("label")
    ordered = sorted(filled, key=lambda index: _point_order(header[index].lower()))
    xs, ys = ([index for index in ordered if axis_named(header[index]) == axis] for axis in "xy")
    if len(xs) == len(ys) == 3:
        return _Columns(file, [index for pair in zip(xs, ys, strict=True) for index in pair], label)
    # Beside corners, a width and a height are often those of the image.
    for names in (("x", "y", "right", "bottom"), ("x", "y", "width", "height")):
        if known.keys() >= set(names) and file not in (place := [known[name] for name in names]):
            return _Columns(file, place, label, corners="right" in names)
    if len(filled) >= 7 and file == filled[0] and known.keys() <= {"file"}:
        return _Columns(file, filled[1:7], None)
    raise DataError(f"{where}: expected the columns {LAYOUTS}, not {','.join(trimmed(header))!r}")


def _point_order(heading: str) -> tuple[bool, bool, list[str]]:
    return "mouth" in heading, "right" in heading, re.findall(r"\d", heading)


def _by_heading(where: str, cells: list[str], columns: _Columns) -> Entry:
    file, given = cells[columns.file], [cells[index] for index in columns.place]
    if not file:
        raise DataError(f"{where}: the name of the image is missing")
    if not any(given) and is_image(file):
        return Entry(where, file)
    place = anchor_points(where, given) if len(given) == 6 else np.array(numbers(where, given))
    if columns.corners:
        place[2:] -= place[:2]
    return _checked(where, file, place, None if columns.label is None else cells[columns.label])


def _by_position(where: str, cells: list[str]) -> Entry:
    file, *given = cells
    if not given and is_image(file):
        return Entry(where, file)
    if len(given) < 4 or is_number(file):
        raise DataError(f"{where}: expected {LAYOUTS}, not {','.join(cells)!r}")
    if len(given) >= 6:
        return _checked(where, file, anchor_points(where, given), None)
    return _checked(where, file, np.array(numbers(where, given[:4])), "".join(given[4:]))


def _checked(where: str, file: str, place: np.ndarray, label: str | None) -> Entry:
    if place.ndim == 2 and collinear(place):
        raise DataError(f"{where}: the three anchors lie on one line")
    if place.ndim == 1 and place[2:].min() <= 0:
        raise DataError(f"{where}: the width and height of a box must be above 0, not {place[2]:g} and {place[3]:g}")
    return Entry(where, file, place, label or None)


def _text(entry: dict, key: str) -> str:
    if entry[key] is None:
        raise KeyError(key)
    return str(entry[key]).strip()


def coco_entries(path: FilePath) -> Iterator[Entry]:
    """Each annotation's box, under the name of its category. Crowds are not objects."""
    with reading(path, "COCO JSON", MAX_COCO_BYTES) as file:
        match json.load(file):
            case {"images": list(images), "annotations": list(annotations)} as document:
                pass
            case _:
                raise DataError(f'{path}: not COCO JSON, which has lists of "images" and "annotations"')
        where = str(path)
        try:
            files = {str(image["id"]): _text(image, "file_name") for image in images}
            labels = {str(each["id"]): _text(each, "name") for each in document.get("categories") or []}
            if len(files) < len(images):
                raise DataError(f"{path}: two images have the same id")
            yield from (Entry(where, name) for name in files.values())
            for index, each in enumerate(annotations):
                where, image, category = f"{path}, annotations[{index}]", str(each["image_id"]), each.get("category_id")
                if image not in files:
                    raise DataError(f"{where}: no image has the id {image}")
                if labels and str(category) not in labels:
                    raise DataError(f"{where}: no category has the id {category}")
                if not isinstance(box := each["bbox"], list) or len(box) != 4:
                    raise DataError(f"{where}: bbox must be [x, y, width, height], not {json.dumps(box)}")
                if each.get("iscrowd") not in (1, "1"):
                    label = None if category is None else labels.get(str(category), str(category))
                    yield _checked(where, files[image], np.array(numbers(where, list(map(str, box)))), label)
        except KeyError as error:
            raise DataError(f"{where}: an entry lacks {error}") from error
