"""Serial search: a winner takes all of S, gates U, is named by A, and gives way to the next (section 11.5)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from neuronet.data.images import ImageSource, one_or_many
from neuronet.errors import SettingError, require_whole
from neuronet.tabular import MOST_ROWS, Table, Tabular, counted, left_out

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from neuronet.layers.model import Model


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

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The scan path on the image."""
        from neuronet.view.time_course import plot_scan_path

        return plot_scan_path(self.image, self.points, ax)


def fixations(
    model: "Model", images: np.ndarray | Sequence[ImageSource] | ImageSource, cue: object, count: int, **changes: Any
) -> list[Fixations]:
    require_whole("count", count, 1)
    chosen = {"select_by": "edges" if cue is None else "cue", "competition": "winner", "dwell": 1} | changes
    if chosen["competition"] != "winner" or chosen["dwell"] != 1 or chosen.get("latency"):
        raise SettingError("fixations sets competition, dwell and latency itself; use `Model.dynamic` for others")
    if cue is not None:
        chosen.setdefault("tau", model.tau(cue))
    simulator, pixels = model.dynamic(**chosen), one_or_many(images)
    # M is held, so that A is free to vote.
    simulator.clamp("M", np.zeros(simulator.network["M"].shape, bool) if cue is None else model.cued(cue).probe("M")[0])
    simulator.show([model.framing.polarity(image) for image in pixels])
    places, labels, scores = [], [], []
    for _ in range(count):  # one step to select, and one in which A votes and the winner is inhibited
        places.append(selected := simulator.active("S"))
        simulator.step()
        named = model.named(model.vote(simulator))
        labels.append(named.labels[selected[:, 0]])
        scores.append(named.scores[selected[:, 0]])
        simulator.step()
        if not len(selected):
            break
    place, label, score = map(np.concatenate, (places, labels, scores))
    owns = (place[:, 0] == trial for trial in range(len(pixels)))
    return [
        Fixations(image, place[own, :0:-1], label[own], score[own]) for image, own in zip(pixels, owns, strict=True)
    ]
