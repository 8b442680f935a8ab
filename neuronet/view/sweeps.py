"""The figures of a sweep against a setting, with error bars over the seeds."""

from collections.abc import Mapping, Sequence
from itertools import cycle, product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from neuronet.view.style import COLOURS, GREY, YELLOW, figure, name_ticks, short

Row = Mapping[str, Any]  # with point, figure, mean, sd and published

_ACROSS, _ON_A_PAGE, _IN_LEGEND = 3, 12, 28


def plot_sweep(name: str, grid: Mapping[str, Sequence[Any]], summary: Sequence[Row]) -> list[Figure]:
    """Pages with a panel for each figure. The first setting that varies runs across; the others give a line each."""
    varied = [key for key, values in grid.items() if len(values) > 1] or list(grid)[:1]
    across, places = (varied[0], grid[varied[0]]) if varied else ("", [""])
    panels: dict[str, dict[str, list[Row]]] = {}
    for row in summary:
        line = ", ".join(f"{key}={row['point'][key]}" for key in varied[1:])
        panels.setdefault(row["figure"], {}).setdefault(line, []).append(row)
    looks = cycle(product("os^Dv", (each for each in COLOURS if each != YELLOW)))
    names = dict.fromkeys(line for lines in panels.values() for line in lines)
    styles = {line: {"marker": marker, "color": colour} for line, (marker, colour) in zip(names, looks, strict=False)}
    pages, titles = [], list(panels)
    for start in range(0, len(titles), _ON_A_PAGE):
        shown = titles[start : start + _ON_A_PAGE]
        columns, rows = min(len(shown), _ACROSS), -(-len(shown) // _ACROSS)
        page = figure(max(4 * columns, 6.5), 2.8 * rows + 1.2)
        for place, title in enumerate(shown, 1):
            ax = page.add_subplot(rows, columns, place)
            _panel(ax, across, places, panels[title], styles)
            ax.set_title(short(title, 44), size=10, parse_math=False)
        bars = "mean and standard deviation over seeds" if any(row["sd"] is not None for row in summary) else "one seed"
        page.suptitle(f"{short(name)}: {bars}", size=11, parse_math=False)
        drawn = [row for title in shown for line in panels[title].values() for row in line]
        _legend(page, styles, any(row["published"] is not None for row in drawn), 1 + columns)
        pages.append(page)
    return pages


def _panel(ax: Axes, across: str, places: Sequence[Any], lines: Mapping[str, list[Row]], styles: Row) -> None:
    numeric = all(type(each) in (int, float) for each in places)
    names = [str(each) for each in places]
    x = np.array(places if numeric else range(len(places)), float)
    order = np.argsort(x)
    for number, (line, rows) in enumerate(lines.items()):
        found = {str(row["point"].get(across, "")): row for row in rows}
        # A point with no value leaves a gap in its line.
        mean, sd, published = (
            np.array([found.get(names[k], {}).get(key) for k in order], float) for key in ("mean", "sd", "published")
        )
        at = x[order] + (0 if numeric else 0.5 * ((number + 0.5) / len(lines) - 0.5))
        ax.errorbar(at, mean, sd, capsize=3, markersize=4, linestyle="-" if numeric else "", **styles[line])
        ax.plot(at, published, "x", color=styles[line]["color"])
    if not numeric:
        name_ticks(ax.xaxis, names)
        ax.set_xlim(-0.5, len(names) - 0.5)
    else:
        if len(x) > 2 and x.min() > 0 and np.median(x) < 0.2 * x.max() and x.max() >= 30 * x.min():
            ax.set_xscale("log")
        if len(x) <= 8:
            ax.set_xticks(x, [f"{each:g}" for each in x])
            ax.minorticks_off()
    ax.set_xlabel(short(across), parse_math=False)
    ax.tick_params(labelsize=8)
    ax.grid(alpha=0.25)


def _legend(page: Figure, styles: Row, published: bool, columns: int) -> None:
    entries = {line: Line2D([], [], markersize=4, **style) for line, style in list(styles.items())[:_IN_LEGEND] if line}
    if len(styles) > _IN_LEGEND:
        entries[f"and {len(styles) - _IN_LEGEND} more"] = Line2D([], [], linestyle="")
    if published:
        entries["published"] = Line2D([], [], marker="x", linestyle="", color=GREY)
    if entries:
        page.set_figheight(page.get_figheight() + 0.2 * (len(entries) // columns))
        place: dict[str, Any] = {"loc": "outside lower center", "ncols": columns, "fontsize": 8, "frameon": False}
        made = page.legend(entries.values(), ["?"] * len(entries), **place)
        for text, name in zip(made.get_texts(), entries, strict=True):
            text.set(text=short(name, 44), parse_math=False)
