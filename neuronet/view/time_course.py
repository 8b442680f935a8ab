"""Activity through a trial, and the path of a search."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes

from neuronet.view.style import COLOURS, ORANGE, axes, legend, short


def plot_time_course(curves: Mapping[str, np.ndarray], phases: np.ndarray, ax: Axes | None = None) -> Axes:
    """A line for each curve, which is (step) or (step, trial), over the `phases` of a `Recording`.

    Of several trials it shows the mean and its standard error.
    """
    ax, steps, lines = axes(ax, 7, 3.6), np.arange(len(phases)), []
    for number, values in enumerate(curves.values()):
        trials, colour = np.reshape(values, (len(steps), -1)).astype(float), COLOURS[number % len(COLOURS)]
        mean, error = trials.mean(axis=1), trials.std(axis=1) / np.sqrt(trials.shape[1])
        lines += ax.plot(steps, mean, ".-", color=colour)
        ax.fill_between(steps, mean - error, mean + error, color=colour, alpha=0.25, lw=0)
    starts = np.flatnonzero(np.append(True, phases[1:] != phases[:-1]))
    for number, (start, stop) in enumerate(zip(starts, [*starts[1:], len(steps)], strict=True)):
        ax.axvspan(start - 0.5, stop - 0.5, color="0.93" if number % 2 else "white", zorder=0)
        name = ax.text((start + stop - 1) / 2, 0.98, short(phases[start]), size=9, parse_math=False)
        name.set(transform=ax.get_xaxis_transform(), ha="center", va="top")
    ax.margins(x=0, y=0.12)
    ax.set_xlabel("step")
    legend(ax, lines, list(curves))
    return ax


def plot_scan_path(image: np.ndarray, points: np.ndarray, ax: Axes | None = None) -> Axes:
    """Numbered fixations at (x, y)."""
    ax = axes(ax, 5, 5)
    ax.imshow(image, cmap="gray", vmin=0, vmax=255)
    ax.plot(*points.T, "o-", color=ORANGE, mfc="none", ms=18, lw=1)
    for number, point in enumerate(points, 1):
        ax.annotate(str(number), point, (9, 9), textcoords="offset points", color=ORANGE, weight="bold")
    ax.set(xlabel="x", ylabel="y")
    return ax
