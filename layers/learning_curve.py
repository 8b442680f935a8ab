"""Classification rates measured while W -> A learns."""

from collections.abc import Mapping, Sequence

import numpy as np
lazy from matplotlib.axes import Axes

from neuronet.data.datasets import Data, dataset
from neuronet.errors import DataError
from neuronet.layers.model import Model
lazy from neuronet.view.classes import plot_learning_curves


class LearningCurve:
    """Give it to `train_classifier` as `record`. It holds the latest training, which measuring does not change.

    `data` is labelled images, or several sets of them by name. `rates[name][k]` is the rate on one set after
    `presentations[k]` examples.
    """

    def __init__(self, data: Data | Mapping[str, Data]) -> None:
        named = data if isinstance(data, Mapping) else {"test": data}
        self._sets = {str(name): dataset(each) for name, each in named.items()}
        if not self._sets or any(each.labels is None for each in self._sets.values()):
            raise DataError("a learning curve needs images with labels, such as one folder for each class")
        self.presentations: list[int] = []
        self.rates: dict[str, list[float]] = {}
        self._stacks: dict[str, np.ndarray] = {}

    def __repr__(self) -> str:
        last = "".join(f", {name} {rates[-1]:.1%}" for name, rates in self.rates.items())
        return f"<LearningCurve of {len(self.presentations)} points{last}>"

    def __call__(self, model: Model, modules: Sequence[str], shown: int) -> None:
        """Measure the vote of `modules`, after `shown` more presentations. 0 begins a training."""
        if not shown:
            self._stacks = {name: model.prepared(each.images) for name, each in self._sets.items()}
            self.presentations, self.rates = [], {name: [] for name in self._sets}
        self.presentations.append(sum(self.presentations[-1:]) + shown)
        for name, each in self._sets.items():
            named = model.named(model.votes_at_centre(self._stacks[name], modules))
            self.rates[name].append(named.accuracy(np.asarray(each.labels)))

    def plot(self, ax: Axes | None = None) -> Axes:
        if not self.presentations:
            raise DataError("this curve is empty; give it to train_classifier as `record` first")
        return plot_learning_curves(self.presentations, self.rates, ax)
