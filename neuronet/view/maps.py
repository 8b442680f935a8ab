"""Retinotopic activity, from arrays of (rows, columns). A `corner` is the row and column of an array's first pixel."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, to_rgb
from matplotlib.image import AxesImage
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from neuronet.errors import SettingError
from neuronet.view.glyphs import plot_arrangements
from neuronet.view.style import COLOURS, GREY, HEAT, ORANGE, SKY, axes, colour_bar, legend
from neuronet.vision.sparse import Arrangement

Place = tuple[int, int]

_SIDE = 500  # about the pixels that a plot has; beyond that, lone units would fall between them
_DARKER_TO = "S", "SE", "E", "NE", "N", "NW", "W", "SW"
_TILES = 2  # each way


def _pooled(values: np.ndarray) -> np.ndarray:
    """The greatest value of each block, if the map is too large to show whole."""
    step = -(-max(values.shape[:2]) // _SIDE)
    for axis in (0, 1) if step > 1 else ():
        values = np.maximum.reduceat(values, np.arange(0, values.shape[axis], step), axis)
    return values


def _extent(shape: Sequence[int], corner: Place) -> tuple[float, float, float, float]:
    return corner[1] - 0.5, corner[1] + shape[1] - 0.5, corner[0] + shape[0] - 0.5, corner[0] - 0.5


def _draw(
    ax: Axes, values: np.ndarray, image: np.ndarray | None, corner: Place, colours: ListedColormap | str = HEAT
) -> AxesImage:
    """Values or RGB colours. Where they are 0, a dimmed `image` shows through."""
    extent, shown = _extent(values.shape, corner), _pooled(values)
    if image is not None:
        if image.shape != values.shape[:2]:
            raise SettingError(f"an image of shape {image.shape} cannot lie under maps of {values.shape[:2]}")
        step = -(-max(image.shape) // _SIDE)
        ax.imshow(image[::step, ::step], cmap="gray", vmin=0, vmax=2.2 * 255, extent=extent)
        shown = np.dstack([shown, shown.any(axis=2)]) if shown.ndim == 3 else np.ma.masked_equal(shown, 0)
    drawn = ax.imshow(shown, cmap=colours, extent=extent, interpolation="nearest")
    ax.set(xlabel="column", ylabel="row", autoscale_on=False)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    return drawn


def plot_map(
    values: np.ndarray,
    label: str = "on",
    ax: Axes | None = None,
    *,
    image: np.ndarray | None = None,
    corner: Place = (0, 0),
    top: float | None = None,
    key: bool = True,
) -> Axes:
    """One map of booleans, or a heat map of numbers up to `top`. `key=False` leaves out the legend or colour bar."""
    if np.ndim(values) != 2:
        raise SettingError(f"a map has rows and columns, not shape {np.shape(values)}")
    ax = axes(ax)
    if values.dtype == bool:
        _draw(ax, values.astype(np.uint8), image, corner, ListedColormap(["black", ORANGE])).set_clim(0, 1)
        if key:
            legend(ax, [Patch(color=ORANGE)], [label])
        return ax
    shown = _draw(ax, values, image, corner)
    shown.set_clim(min(values.min(), 0), top or max(values.max(), 0) or 1)
    if key:
        colour_bar(ax, shown, label)
    return ax


def plot_edges(
    e: np.ndarray, ax: Axes | None = None, *, image: np.ndarray | None = None, corner: Place = (0, 0), key: bool = True
) -> Axes:
    """The 8 maps of E, a colour for each. Where several are on, the colours mix."""
    if np.ndim(e) != 3 or len(e) != len(COLOURS):
        raise SettingError(f"edges are 8 maps of (rows, columns), not of shape {np.shape(e)}")
    ax, colours = axes(ax), np.array([to_rgb(colour) for colour in COLOURS], np.float32)
    _draw(ax, np.tensordot(e, colours, (0, 0)) / np.maximum(e.sum(axis=0, dtype=np.uint8), 1)[..., None], image, corner)
    if key:
        names = [f"{number}: {side}" for number, side in enumerate(_DARKER_TO)]
        legend(ax, [Patch(color=colour) for colour in COLOURS], names, "darker to")
    return ax


def plot_feature(
    on: np.ndarray,
    feature: Arrangement,
    regions: Sequence[np.ndarray],
    ax: Axes | None = None,
    *,
    image: np.ndarray | None = None,
    corner: Place = (0, 0),
    key: bool = True,
) -> Axes:
    """Where one feature is on, and beside that its glyph, with the regions of its further edges shaded."""
    ax = plot_map(on, "on", ax, image=image, corner=corner, key=key)
    side = 2 * int(max(abs(region).max() for region in regions)) + 3
    glyph, cover = ax.inset_axes((1.03, 0, 0.3, 0.4), anchor="SW"), np.zeros((side, side))
    for _, region in feature.parts:
        cover[tuple((regions[region] + side // 2).T)] = 1
    glyph.imshow(cover, cmap="Greys", vmin=0, vmax=6)
    plot_arrangements([feature], np.zeros((1, 2), int), regions, (side, side), glyph)
    glyph.set(xticks=[], yticks=[], xlabel="orange is\nthe light side", ylabel="")
    glyph.xaxis.label.set_fontsize(8)
    return ax


def plot_primed(q: np.ndarray, ax: Axes | None = None) -> Axes:
    """The four sparsest of the primed maps (map, rows, columns), which are the easiest to read, each numbered."""
    ax, (_, rows, columns) = axes(ax), q.shape
    which = np.argsort(q.sum(axis=(1, 2)), kind="stable")[: _TILES**2]
    tiles = np.zeros((_TILES * rows, _TILES * columns), bool)
    for place, number in enumerate(which):
        top, left = place // _TILES * rows, place % _TILES * columns
        tiles[top : top + rows, left : left + columns] = q[number]
        ax.annotate(str(number), (left, top), (2, -2), textcoords="offset points", va="top", color="white", size=8)
    plot_map(tiles, "on", ax, key=False)
    ax.axhline(rows - 0.5, color=GREY, lw=1)
    ax.axvline(columns - 0.5, color=GREY, lw=1)
    ax.set(xticks=[], yticks=[], xlabel=f"{len(which)} of {len(q)} maps, one for each feature", ylabel="")
    return ax


def plot_field(
    field: np.ndarray,
    tau: int,
    selected: np.ndarray,
    ax: Axes | None = None,
    *,
    corner: Place = (0, 0),
    top: int | None = None,
) -> Axes:
    """The field of S, with tau marked on its colour bar and the `selected` places (row, column) circled."""
    top = max(top or 0, int(field.max()), tau)
    ax = plot_map(field, "", ax, corner=corner, top=top, key=False)
    ax.scatter(selected[:, 1], selected[:, 0], s=70, facecolors="none", edgecolors=SKY, linewidths=1.2)
    bar = colour_bar(ax, ax.images[-1], "features found")
    ticks = {0: "0", top: str(top)} | {tau: f"τ = {tau}"}
    bar.set_ticks(list(ticks), labels=list(ticks.values()))
    bar.ax.axhline(tau, color=SKY, lw=2)
    return ax
