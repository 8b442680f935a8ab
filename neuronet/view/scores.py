"""The curves of several detectors on one plot."""

from collections.abc import Iterator, Mapping
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from neuronet.view.style import COLOURS, YELLOW, axes, legend, short
from neuronet.vision.scoring import Scores


def colours(names: Mapping[str, object]) -> dict[str, str]:
    """The colour of each detector, the same in every plot."""
    return dict(zip(names, cycle(each for each in COLOURS if each != YELLOW), strict=False))


def styles() -> Iterator[str]:
    """Dashes, so that a curve shows through another that it coincides with."""
    return cycle(("-", "--", "-.", ":"))


def _steps(ax: Axes, curves: Mapping[str, tuple[np.ndarray, np.ndarray]], where: str) -> None:
    # Steps, because a slope between two points would claim results that no threshold gives.
    lines = [
        ax.plot(*curves[name], dashes, drawstyle=f"steps-{where}", color=colour)[0]
        for (name, colour), dashes in zip(colours(curves).items(), styles(), strict=False)
    ]
    legend(ax, lines, [short(name, 40) for name in curves], beyond=None)
    ax.grid(alpha=0.25)


def plot_precision_recall(scores: Mapping[str, Scores], ax: Axes | None = None) -> Axes:
    """Precision against recall for each named detector. The area under a curve is its average precision."""
    curves = {
        name: (np.r_[0 * each.recall[:1], each.recall], np.r_[each.precision[:1], each.precision])
        for name, each in scores.items()
    }
    ax = axes(ax, 5)
    _steps(ax, curves, "pre")
    ax.set(xlabel="recall", ylabel="precision", xlim=(0, 1.02), ylim=(0, 1.02))
    return ax


def plot_roc(scores: Mapping[str, Scores], ax: Axes | None = None, most_false: int | None = None) -> Axes:
    """Recall against the number of false detections in all the images, by default up to the number of objects."""
    limit = most_false or max([10, *(each.objects for each in scores.values())])
    curves = {
        name: (np.r_[0, each.false, each.false.max(initial=limit)], np.r_[0, each.recall, each.recall.max(initial=0)])
        for name, each in scores.items()
    }
    ax = axes(ax, 5)
    _steps(ax, curves, "post")
    ax.set(xlabel="false detections", ylabel="recall", xlim=(-limit / 100, limit), ylim=(0, 1.02))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    return ax
