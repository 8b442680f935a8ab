"""One figure of every layer's activity in a search: a cue primes, S selects, and A names what is gated."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from neuronet.view.detections import plot_detections
from neuronet.view.glyphs import plot_object_model
from neuronet.view.style import BLUE, COLOURS, GREY, ORANGE, SKY, figure
from neuronet.vision.detections import Detection

_Q_SHOWN = 4
_MARGINS = {"left": 0.015, "right": 0.96, "top": 0.92, "bottom": 0.04, "wspace": 0.07, "hspace": 0.53}


@dataclass(frozen=True, eq=False)
class Activity:
    """What the probes read in the two steps of a search. Maps are (rows, columns), and places (row, column)."""

    image: np.ndarray
    detections: Sequence[Detection]
    classes: Sequence[str]
    cue: str
    e: np.ndarray  # the 8 maps
    c: np.ndarray  # all the maps, stacked on the first axis
    f: np.ndarray
    a_cued: np.ndarray  # (class, unit of its subset)
    m: np.ndarray  # rows of (row offset, column offset, alpha)
    regions: Sequence[np.ndarray]
    grid: tuple[int, int]
    q: np.ndarray  # the primed map of each row of `m`
    s_field: np.ndarray
    tau: int
    selected: np.ndarray  # the places that are on in S
    gated: tuple[int, int]
    silenced: tuple[int, int]
    u_gated: np.ndarray  # the two copies, each shaped like W
    u_silenced: np.ndarray
    w: np.ndarray  # (rows, columns, alpha)
    votes: np.ndarray  # the number of units on in each class subset
    named: str


def _label(ax: Axes, title: str, caption: str) -> None:
    ax.set_title(title, loc="left", fontsize=11, fontweight="bold", parse_math=False)
    ax.set_xlabel(caption, loc="left", fontsize=9, color="0.25", parse_math=False)


def _show(ax: Axes, values: np.ndarray, colours: str = "magma", top: float | None = None) -> None:
    ax.imshow(values, cmap=colours, vmin=0, vmax=top or max(values.max(), 1), interpolation="nearest")
    ax.set(xticks=[], yticks=[], autoscale_on=False)


def _name(ax: Axes, column: float, name: str) -> None:
    box = {"facecolor": "white", "edgecolor": ORANGE, "boxstyle": "round"}
    ax.text(column, 0.5, name, transform=ax.get_xaxis_transform(), ha="center", bbox=box, parse_math=False)


def _features(axes: Sequence[Axes], seen: Activity) -> None:
    image, e, c, f = axes
    plot_detections(seen.image, seen.detections, image)
    _label(image, "Image", "with what the search found")

    colours = np.array([to_rgb(colour) for colour in COLOURS])
    _show(e, np.tensordot(seen.e, colours, (0, 0)) / np.maximum(seen.e.sum(axis=0), 1)[..., None])
    _label(e, "E: edges", f"{len(seen.e)} directions, a colour for each")
    _show(c, seen.c.sum(axis=0))
    _label(c, "C: edges, spread", f"how many of {len(seen.c)} maps are on")
    counts = seen.f.sum(axis=0)
    _show(f, counts, top=counts.max() / 2)  # a few crowded pixels would leave the rest dark
    _label(f, "F: pairs of edges", f"how many of {len(seen.f)} maps are on")


def _priming(axes: Sequence[Axes], seen: Activity) -> None:
    a, m, q, s = axes
    a.pcolormesh(seen.a_cued.T, cmap=ListedColormap(["0.88", ORANGE]), vmin=0, vmax=1, edgecolors="white", lw=0.5)
    a.set(xticks=[], yticks=[], frame_on=False)
    _name(a, seen.classes.index(seen.cue) + 0.5, seen.cue)
    _label(a, "A: the cue", "a column of units for each class")

    plot_object_model(seen.m, seen.regions, seen.grid, m)
    m.set(xticks=[], yticks=[])
    _label(m, "M: its model", f"{len(seen.m)} features recalled")

    # The sparsest maps are the easiest to read.
    count, rows, columns = seen.q.shape
    tiles = np.zeros((_Q_SHOWN, rows, columns))
    tiles[:count] = seen.q[np.argsort(seen.q.sum(axis=(1, 2)), kind="stable")[:_Q_SHOWN]]
    _show(q, np.block([[tiles[0], tiles[1]], [tiles[2], tiles[3]]]), "gray")
    q.axhline(rows - 0.5, color=GREY, lw=1)
    q.axvline(columns - 0.5, color=GREY, lw=1)
    _label(q, "Q: primed by M", f"{min(count, _Q_SHOWN)} of {count} maps, one for each feature")

    _show(s, seen.s_field, top=max(count, 1))
    s.scatter(seen.selected[:, 1], seen.selected[:, 0], s=70, facecolors="none", edgecolors=SKY, linewidths=1.2)
    for (row, column), name in ((seen.gated, "y"), (seen.silenced, "y'")):
        corner = column - seen.grid[1] // 2 - 0.5, row - seen.grid[0] // 2 - 0.5
        s.add_patch(Rectangle(corner, *seen.grid[::-1], fill=False, color="white", ls="-" if name == "y" else ":"))
        s.annotate(name, corner, (2, -2), textcoords="offset points", va="top", color="white", annotation_clip=False)
    bar = s.figure.colorbar(s.images[0], cax=s.inset_axes((1.02, 0, 0.04, 1)), ticks=[0, seen.tau, count])
    bar.ax.axhline(seen.tau, color=SKY, lw=2)
    bar.ax.tick_params(labelsize=8)
    _label(s, "S: the sum of Q", f"circled: peaks of at least τ = {seen.tau}")


def _naming(axes: Sequence[Axes], seen: Activity) -> None:
    gated, silenced, w, a = axes
    for ax, title, units in (
        (gated, "U at y: selected", seen.u_gated),
        (silenced, "U at y': silenced", seen.u_silenced),
    ):
        _show(ax, units.sum(axis=2))
        _label(ax, title, f"{units.sum():,} of {units.size:,} units on")
    _show(w, seen.w.sum(axis=2))
    _label(w, "W: the union of all U", f"how many of {seen.w.shape[2]} features are on")

    size, winner = seen.a_cued.shape[1], seen.classes.index(seen.named)
    colours = [ORANGE if k == winner else BLUE for k in range(len(seen.classes))]
    a.bar(range(len(colours)), size, color="0.92")
    a.bar(range(len(colours)), seen.votes, color=colours)
    a.set(xticks=[], yticks=[0, size], ylim=(0, size), xlim=(-0.6, len(colours) - 0.4), frame_on=False)
    _name(a, winner, seen.named)
    _label(a, "A: the vote", f"units on, for each of {len(colours)} classes")


def plot_activity(seen: Activity) -> Figure:
    """Three rows of four panels, in the order in which activity flows."""
    plot = figure(12, 9)
    rows = (
        ("From the image: local features", _features),
        (f"Step 1: the cue “{seen.cue}” is clamped in A, and S finds where its model fits", _priming),
        ("Step 2: S gates one window into W, and A, now released, names it", _naming),
    )
    # Placed by hand: an automatic layout draws everything twice, and does not line up panels of fixed proportions.
    plot.set_layout_engine("none")
    axes = plot.subplots(3, 4, gridspec_kw=_MARGINS)
    for panels, (heading, draw) in zip(axes, rows, strict=True):
        place = panels[0].get_position()
        plot.text(place.x0, place.y1 + 0.045, heading, fontsize=13, color=BLUE, fontweight="bold", parse_math=False)
        draw(panels, seen)
        for ax in panels:
            ax.set_anchor("NW")
    return plot
