"""What every classifier answers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from neuronet.errors import SettingError


@dataclass(frozen=True, eq=False)
class Predictions:
    """The name that a classifier gives to each image, and its score from 0 to 1."""

    labels: np.ndarray
    scores: np.ndarray

    def accuracy(self, truth: Sequence[object] | np.ndarray) -> float:
        if len(truth) != len(self.labels):
            raise SettingError(f"there are {len(self.labels)} predictions but {len(truth)} true labels")
        return float(np.mean(self.labels == np.asarray(truth).astype(str)))
