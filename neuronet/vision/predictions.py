"""What every classifier answers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
lazy from matplotlib.axes import Axes

from neuronet.errors import SettingError
from neuronet.tabular import MOST_ROWS, Table, Tabular, counted, left_out
lazy from neuronet.view.classes import plot_confusion


@dataclass(frozen=True, eq=False, repr=False)
class Predictions(Tabular):
    """The name that a classifier gives to each image, and its score from 0 to 1."""

    labels: np.ndarray
    scores: np.ndarray

    def _tables(self) -> list[Table]:
        count = len(self.labels)
        rows = [(k, str(self.labels[k]), round(float(self.scores[k]), 3)) for k in range(min(count, MOST_ROWS))]
        return [Table(counted(count, "prediction"), ("image", "label", "score"), rows, left_out(count))]

    __repr__ = Tabular.__str__

    def accuracy(self, truth: Sequence[object] | np.ndarray) -> float:
        if len(truth) != len(self.labels):
            raise SettingError(f"there are {len(self.labels)} predictions but {len(truth)} true labels")
        return float(np.mean(self.labels == np.asarray(truth).astype(str)))

    def plot(self, truth: Sequence[object] | np.ndarray, ax: Axes | None = None) -> Axes:
        """The confusion matrix."""
        return plot_confusion(truth, self.labels, ax)
