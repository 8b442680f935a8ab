"""Serial search: a winner takes all of S, gates U, is named by A, and gives way to the next (section 11.5)."""

from dataclasses import dataclass

import numpy as np
lazy from matplotlib.axes import Axes

from neuronet.data.images import Sources, one_or_many
from neuronet.engine import Simulator
from neuronet.errors import require_whole
from neuronet.tabular import MOST_ROWS, Table, Tabular, counted, left_out
lazy from neuronet.layers.model import Model
lazy from neuronet.view.time_course import plot_scan_path


@dataclass(frozen=True, eq=False, repr=False)
class Fixations(Tabular):
    """The places that S selected in one image, in order, and what A saw at each."""

    image: np.ndarray
    points: np.ndarray  # (x, y)
    labels: np.ndarray
    scores: np.ndarray

    def __len__(self) -> int:
        return len(self.points)

    def _tables(self) -> list[Table]:
        rows = [
            (*at, name, round(score, 3)) for at, name, score in zip(self.points, self.labels, self.scores, strict=True)
        ]
        return [
            Table(counted(len(self), "fixation"), ("x", "y", "label", "score"), rows[:MOST_ROWS], left_out(len(self)))
        ]

    __repr__ = Tabular.__str__

    def plot(self, ax: Axes | None = None) -> Axes:
        """The scan path on the image."""
        return plot_scan_path(self.image, self.points, ax)


def fixations(model: Model, simulator: Simulator, images: Sources, count: int) -> list[Fixations]:
    """`simulator` has a winner in S, inhibition of return after one step, and M clamped."""
    require_whole("count", count, 1)
    pixels = one_or_many(images)
    simulator.show([model.framing.polarity(image) for image in pixels])
    places, labels, scores, silent = [], [], [], np.zeros(simulator.network["W"].shape, bool)
    for _ in range(count):  # one step to select, and one in which A votes and the winner is inhibited
        places.append(selected := simulator.active("S"))
        simulator.step()
        named = model.named(model.vote(simulator))
        labels.append(named.labels[selected[:, 0]])
        scores.append(named.scores[selected[:, 0]])
        with simulator.keeping_clamps():  # between fixations W is the union of all windows, which nothing needs
            simulator.clamp("W", silent)
            simulator.step()
        if not len(selected):
            break
    place, label, score = map(np.concatenate, (places, labels, scores))
    owns = (place[:, 0] == trial for trial in range(len(pixels)))
    return [
        Fixations(image, place[own, :0:-1], label[own], score[own]) for image, own in zip(pixels, owns, strict=True)
    ]
