"""What the experiments on the counting detector share: their settings, the faces, and searching scenes."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from neuronet.data.collections import collection
from neuronet.data.datasets import Data, Dataset, load_data
from neuronet.data.scenes import Scene
from neuronet.errors import DataError
from neuronet.experiments.common import words
from neuronet.reference.counting import CountingDetector, preset, train_counting_detector
from neuronet.settings import assignments, require_counts
from neuronet.vision.scoring import Truth


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    counting: str = ""  # KEY=VALUE changes to the detector's settings, separated by spaces or commas

    def __post_init__(self) -> None:
        require_counts(self, clutter=0)
        preset("book", self.asked)  # a mistake is refused before any work is done

    @property
    def asked(self) -> dict[str, Any]:
        return assignments(words(self.counting))

    def detector(self, data: Data, name: str = "book", background: Data | None = None, **own: Any) -> CountingDetector:
        """Trained with a preset, changed by the experiment's `own` settings and then by the user's."""
        return train_counting_detector(data, background=background, preset=name, seed=self.seed, **own | self.asked)


def faces(folder: Path) -> Dataset:
    """Those that have anchors, as one class."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*skipped")
        data = load_data(folder)
    if data.anchors is None:
        raise DataError(f"{folder}: there is no anchors.csv to mark the eyes and mouths")
    return Dataset(data.images, None, data.names, data.anchors)


def outdoor_images(count: int) -> Dataset:
    folder = collection("bsds500") / "BSDS500/data/images/train"
    return load_data(sorted(folder.glob("*.jpg"))[:count] or folder)


def truths(scenes: Sequence[Scene], label: str) -> list[Truth]:
    """The objects of one class in each scene."""
    return [Truth(scene.boxes[np.array(scene.labels) == label]) for scene in scenes]
