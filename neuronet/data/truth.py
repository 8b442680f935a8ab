"""`load_truth`: from a file of boxes or anchors to the true objects of each image."""

import filecmp
import os
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from neuronet.data.files import FilePath
from neuronet.data.tables import path_key
from neuronet.data.truth_formats import Entry, coco_entries, csv_entries
from neuronet.errors import DataError
from neuronet.vision.scoring import Truth


def load_truth(path: FilePath, images: Sequence[FilePath]) -> list[Truth]:
    """The truth of each of the `images`, from a CSV of boxes or anchors, or from COCO JSON (a name ending in .json).

    A name in the file is a path from the file's own folder or, failing that, the end of an image's path. An image that
    the file does not name holds no object, with a warning.
    """
    entries = list((coco_entries if Path(path).suffix.lower() == ".json" else csv_entries)(path))
    _check_alike([entry for entry in entries if entry.place is not None])
    objects: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        objects[path_key(entry.file)] += [] if entry.place is None else [entry]

    given = [os.fspath(each) for each in ([images] if isinstance(images, str | os.PathLike) else images)]
    names = _names(Path(path), list(objects), {_whole(each) for each in given})
    unnamed = [each for each in given if _whole(each) not in names]
    if given and unnamed == given:
        example = f": it has {next(iter(objects))!r}, and they have {given[0]!r}" if objects else ""
        raise DataError(f"{path}: names none of the images{example}")
    if unnamed:
        more = f" and {len(unnamed) - 5} more" if len(unnamed) > 5 else ""
        warnings.warn(f"{path}: images it does not name hold no object: {', '.join(unnamed[:5])}{more}", stacklevel=2)
    return [_truth([entry for name in names.get(_whole(each), []) for entry in objects[name]]) for each in given]


def _check_alike(objects: list[Entry]) -> None:
    for each in objects:
        if np.ndim(each.place) != np.ndim(objects[0].place):  # type: ignore[arg-type]
            raise DataError(f"{each.where}: boxes (four numbers) and anchors (six) cannot be mixed")
        if (each.label is None) != (objects[0].label is None):
            raise DataError(f"{each.where}: either every object has a label, or none has")


def _truth(objects: list[Entry]) -> Truth:
    labels = [each.label for each in objects if each.label is not None]
    return Truth(np.array([each.place for each in objects]), labels or None)


def _whole(path: FilePath) -> str:
    """Links are not followed: the name that the user gave is the one to match."""
    return path_key(os.path.abspath(path))  # noqa: PTH100


def _names(path: Path, names: list[str], images: set[str]) -> dict[str, list[str]]:
    """What the truth calls each image. Longer ends of paths decide first, so that a/1.png and b/1.png stay apart."""
    found: dict[str, list[str]] = defaultdict(list)
    left = set()
    for name in names:
        if (image := _whole(path.parent / name)) in images:
            found[image].append(name)
        else:
            left.add(name)
    for depth in range(max((name.count("/") + 1 for name in left), default=0), 0, -1):
        images_by_end = _by_end(images - found.keys(), depth)
        for end, rivals in _by_end(left, depth).items():
            pairs = [(n, image) for n in rivals for image in images_by_end.get(end, []) if _may_be(path, n, image)]
            if len(pairs) > 1:
                (name, image), (other_name, other_image) = pairs[:2]
                if name == other_name:
                    raise DataError(f"{path}: {name!r} could be {image} or {other_image}; give its folder too")
                raise DataError(f"{path}: {image} could be {name!r} or {other_name!r}; give paths from {path.parent}")
            for name, image in pairs:
                found[image].append(name)
                left.remove(name)
    return dict(found)


def _by_end(paths: Iterable[str], depth: int) -> dict[tuple[str, ...], list[str]]:
    groups = defaultdict(list)
    for path in sorted(paths):
        groups[tuple(path.split("/")[-depth:])].append(path)
    return groups


def _may_be(path: Path, name: str, image: str) -> bool:
    """A name that leads to a file of other content, as train/1.png does beside test/1.png, is another image's."""
    named = path.parent / name
    return not (named.is_file() and Path(image).is_file()) or filecmp.cmp(named, image, shallow=False)
