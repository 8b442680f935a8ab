"""The files that the commands read and write. None of the user's own is ever replaced."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path

import numpy as np
lazy from matplotlib.figure import Figure

from neuronet.data.datasets import unread
from neuronet.data.files import FilePath, atomic, check_writable
from neuronet.data.images import load_image
from neuronet.data.model_file import read_model
from neuronet.errors import DataError
from neuronet.progress import progress
from neuronet.vision.detections import Detection
lazy from neuronet.view.detections import draw_detections


def check_model_path(path: FilePath, inputs: Sequence[FilePath] = ()) -> None:
    """Refuse, before any training, to write a model where it cannot go or over anything but another model."""
    check_writable(path)
    if Path(path).resolve() in {Path(each).resolve() for each in inputs}:
        raise DataError(f"{path}: this is one of the inputs; write the model elsewhere")
    if Path(path).exists():
        try:
            read_model(path)
        except DataError as error:
            raise DataError(f"{error}; it is left as it is, so remove it or write the model elsewhere") from error


def each_image(sources: Sequence[str], description: str) -> Iterator[tuple[str, np.ndarray]]:
    """The name and pixels of every image, one after another."""
    for images in unread(sources):
        for name, image in progress(images, description):
            yield name, load_image(image)


def save_drawings(
    folder: Path, sources: Sequence[str], found: Sequence[Sequence[Detection]], keep: Sequence[str]
) -> None:
    """Save STEM.detections.png for each image, numbering a name that is taken by another or by a file to `keep`."""
    # Some file systems ignore case.
    taken = {str(Path(each).resolve()).casefold() for each in keep}
    tries: Counter[str] = Counter()
    for (name, image), detections in zip(each_image(sources, "Drawing"), found, strict=True):
        stem = Path(name).stem if Path(name).is_file() else re.sub(r"\W+", "-", Path(name).name).strip("-")
        while True:
            tries[stem] += 1
            path = folder / f"{stem}{'' if tries[stem] == 1 else f'-{tries[stem]}'}.detections.png"
            if (key := str(path.resolve()).casefold()) not in taken:
                break
        taken.add(key)
        with atomic(path) as file:
            # From its file, a photograph keeps its colours.
            draw_detections(name if Path(name).is_file() else image, detections).save(file, "png", compress_level=1)


def save_new_figure(figure: Figure, folder: FilePath, stem: str) -> Path:
    """Save STEM.png or, if that is taken, STEM-2.png and so on."""
    paths = (Path(folder, f"{stem}{'' if number == 1 else f'-{number}'}.png") for number in count(1))
    path = next(path for path in paths if not os.path.lexists(path))
    with atomic(path) as file:
        figure.savefig(file, format="png")
    return path
