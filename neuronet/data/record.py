"""What every source of data comes to: images, with their labels, names and anchor points."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from neuronet.data.images import Images
from neuronet.errors import DataError
from neuronet.limits import require_memory

_NAME_BYTES = 100

UNNAMED = "object"  # the class of a detector that learned from images without labels


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """`images` is a uint8 stack of shape (n, rows, columns), or a list of arrays when their sizes differ.

    `labels` is an array of n strings. `names` says where each image came from: its path, or "source[index]".
    `anchors` has shape (n, 3, 2): three points x, y for each image.
    """

    images: Images
    labels: np.ndarray | None
    names: Sequence[str]
    anchors: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.images)

    def classes(self, unnamed: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """The names of the classes, and the number of each image's. With `unnamed`, images may lack labels."""
        if self.labels is None and not unnamed:
            raise DataError(f"{self.names[0]}: a classifier needs labels, such as one folder for each class")
        return np.unique(np.full(len(self), UNNAMED) if self.labels is None else self.labels, return_inverse=True)

    def __repr__(self) -> str:
        classes = "no labels" if self.labels is None else f"{len(np.unique(self.labels))} classes"
        return f"<Dataset of {len(self)} images, {classes}{'' if self.anchors is None else ', with anchors'}>"


def numbered(source: str, images: Images, labels: np.ndarray | None) -> Dataset:
    """The data set of images that have no files of their own. Labels of any type become text."""
    require_memory(_NAME_BYTES * len(images), f"{source}: the names of {len(images):,} images")
    names = [f"{source}[{index}]" for index in range(len(images))]
    return Dataset(images, None if labels is None else _text(source, labels, len(images)), names)


def _text(source: str, labels: np.ndarray, count: int) -> np.ndarray:
    if labels.shape not in ((count,), (count, 1)):
        raise DataError(f"{source}: expected one label for each of {count} images, not labels of shape {labels.shape}")
    if labels.dtype.kind == "f" and not np.isfinite(labels).all():
        raise DataError(f"{source}: some labels are NaN or infinite")
    classes, indices = np.unique(labels.ravel(), return_inverse=True)
    if labels.dtype.kind == "f":
        return np.array([np.format_float_positional(label, trim="-") for label in classes])[indices]
    return np.array([label.decode() if isinstance(label, bytes) else str(label) for label in classes])[indices]
