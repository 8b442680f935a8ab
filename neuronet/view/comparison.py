"""The figure of a comparison: both count maps and their difference, then each detector's answers, time and curves."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure, SubFigure

from neuronet.view.detections import plot_detections
from neuronet.view.scores import colours, plot_precision_recall, plot_roc
from neuronet.view.style import VERMILION, figure, short
from neuronet.vision.detections import Detection
from neuronet.vision.scoring import Scores

_ACROSS = 4
_BOXES, _CAPTIONS = 200, 5  # the best ones of each detector


class CountWindow(NamedTuple):
    """Part of one class's count map at one scale, by the network and then by Hough voting."""

    label: str
    scale: float
    corner: tuple[int, int]  # the row and column of its first pixel in that level
    maps: tuple[np.ndarray, np.ndarray]
    centres: tuple[np.ndarray, ...]  # each side's candidates in it, as (row, column) in the level
    differs: bool

    @property
    def interest(self) -> tuple[bool, int]:
        """Of two windows, a figure shows the one for which this is greater."""
        return self.differs, 0 if self.differs else int(self.maps[1].max())


def plot_counts(window: CountWindow, part: Figure | SubFigure | None = None) -> Figure | SubFigure:
    """The field of S beside the Hough votes, and their difference."""
    part = figure(13, 3.7) if part is None else part
    (top, left), (rows, columns) = window.corner, window.maps[0].shape
    extent = left - 0.5, left + columns - 0.5, top + rows - 0.5, top - 0.5
    *sides, last = part.subplots(1, 3, sharex=True, sharey=True, subplot_kw={"xlabel": "column"})
    highest, titles = max(int(np.max(window.maps)), 1), ("network: the field of S", "counting: the Hough votes")
    for ax, counts, centres, title in zip(sides, window.maps, window.centres, titles, strict=True):
        shown = ax.imshow(counts, cmap="gray", vmin=0, vmax=highest, extent=extent, interpolation="nearest")
        ax.plot(*centres.T[::-1], ".", ms=4, mew=0, color=VERMILION, scalex=False, scaley=False)
        ax.set_title(title, fontsize=10)
    sides[0].set_ylabel("row")
    part.colorbar(shown, ax=sides, label="features found; dots are candidates", shrink=0.85)

    difference = window.maps[0] - window.maps[1]
    reach = max(int(abs(difference).max()), 1)
    shown = last.imshow(difference, cmap="PuOr", vmin=-reach, vmax=reach, extent=extent, interpolation="nearest")
    last.set_title(f"difference: {np.count_nonzero(difference):,} of {difference.size:,} places", fontsize=10)
    part.colorbar(shown, ax=last, label="network less counting", shrink=0.85, ticks=[-reach, 0, reach])
    return part


def _plot_figures(part: SubFigure, seconds: Mapping[str, float], scores: Mapping[str, Scores]) -> None:
    times, *curves = part.subplots(1, 3 if scores else 1, squeeze=False)[0]
    bars = times.barh(range(len(seconds)), list(seconds.values()), 0.6, color=list(colours(seconds).values()))
    times.bar_label(bars, fmt="{:.3g}", padding=3)
    times.set_yticks(range(len(seconds)), map(short, seconds), parse_math=False)
    times.set(xlabel="seconds for all the images", xmargin=0.25)
    times.invert_yaxis()
    if scores:
        plot_precision_recall(scores, curves[0])
        plot_roc(scores, curves[1])


def plot_comparison(
    verdict: str,
    file: str,
    image: np.ndarray,
    window: CountWindow,
    detections: Mapping[str, Sequence[Detection]],
    seconds: Mapping[str, float],
    scores: Mapping[str, Scores],
) -> Figure:
    """The `window` and the `detections` are of the one `image`; `seconds` and `scores`, if any, are of all images."""
    rows = -(-len(detections) // _ACROSS)
    heights = 3.7, 3.5 * rows, 3.2 if scores else 0.7 + 0.35 * len(seconds)
    plot = figure(13, sum(heights) + 0.4)
    plot.suptitle(verdict, fontweight="bold", fontsize=11)
    counts, found, figures = np.ravel(plot.subfigures(3, height_ratios=heights))  # type: ignore[arg-type]

    title = f"The model of {short(window.label)} in {short(file, 60)}, at scale {window.scale:.2f}"
    counts.suptitle(title, fontsize=11, parse_math=False)
    plot_counts(window, counts)
    for number, (name, some) in enumerate(detections.items(), 1):
        ax = found.add_subplot(rows, min(len(detections), _ACROSS), number)
        plot_detections(image, some[:_BOXES], ax, _CAPTIONS)
        ax.set_title(f"{short(name)}: {len(some):,} found", fontsize=10, parse_math=False)
    _plot_figures(figures, seconds, scores)
    return plot
