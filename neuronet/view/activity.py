"""Every layer's activity in a search: a cue primes, S selects, and A names what is gated."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from neuronet.data.files import FilePath
from neuronet.errors import SettingError, require_whole, unknown
from neuronet.view.animation import animate
from neuronet.view.classes import plot_raster, plot_vote
from neuronet.view.detections import plot_detections
from neuronet.view.glyphs import glyph_legend, plot_arrangements
from neuronet.view.maps import Place, plot_edges, plot_feature, plot_field, plot_map, plot_primed
from neuronet.view.style import BLUE, axes, figure, short, title
from neuronet.vision.detections import Detection
from neuronet.vision.pairs import features
from neuronet.vision.sparse import Arrangement

TITLES = {
    "image": "Image",
    "E": "E: edges",
    "C": "C: edges, spread",
    "F": "F: pairs of edges",
    "cue": "A: the cue",
    "M": "M: its model",
    "Q": "Q: primed by M",
    "S": "S: the sum of Q",
    "window": "The gated window",
    "U": "U at y: selected",
    "silenced": "U at y': silenced",
    "W": "W: the union of all U",
    "A": "A: released",
    "vote": "A: the vote",
}
_MARGINS = {"left": 0.015, "right": 0.945, "top": 0.92, "bottom": 0.04, "wspace": 0.07, "hspace": 0.53}


@dataclass(frozen=True, eq=False, repr=False)
class Activity:
    """What the probes read in the two steps of a search; `Model.watch` makes one.

    Maps are (rows, columns), and cover `pixels`: the image at one scale, or a part of that which starts at `corner`.
    Places are (row, column) at that scale.
    """

    image: np.ndarray
    detections: Sequence[Detection]
    classes: Sequence[str]
    cue: str
    pixels: np.ndarray
    corner: Place
    e: np.ndarray  # the 8 maps
    c: np.ndarray  # all the maps, stacked on the first axis
    f: np.ndarray
    pair_regions: Sequence[np.ndarray]  # those of F
    a_cued: np.ndarray  # (class, unit of its subset)
    m: Sequence[Arrangement]  # the features recalled
    points: np.ndarray  # their (row, column) offsets from the centre of the grid
    regions: Sequence[np.ndarray]  # and those of their further edges
    grid: tuple[int, int]
    q: np.ndarray  # the primed map of each of `m`
    s_field: np.ndarray
    tau: int
    selected: np.ndarray  # the places that are on in S
    gated: Place
    silenced: Place
    u_gated: np.ndarray  # the two copies, each shaped like W
    u_silenced: np.ndarray
    w: np.ndarray  # (rows, columns, alpha)
    a_released: np.ndarray  # like `a_cued`
    named: str

    def __repr__(self) -> str:
        return f"<Activity under the cue {self.cue!r}: {len(self.selected)} on in S, {self.named!r} at {self.gated}>"

    @property
    def votes(self) -> np.ndarray:
        """The number of units on in each class subset, once A is released."""
        return self.a_released.sum(axis=1)

    def plot(self, layer: str, ax: Axes | None = None, *, unit: int | None = None) -> Axes:
        """One of `TITLES`, with its axes and legend. `unit` picks one map of E, C or F, or one primed map of Q."""
        if layer not in TITLES:
            raise unknown("layer", layer, TITLES)
        if unit is not None:
            return title(self._one_map(layer, unit, ax), f"{layer}: map {unit}")
        return title(self._draw(layer, ax, key=True), TITLES[layer])

    def figure(self) -> Figure:
        """All the layers at once."""
        return plot_activity(self)

    def animate(self, path: FilePath, seconds: float = 1.4) -> None:
        """Write the search as a GIF, which stays `seconds` on each stage."""
        animate(self, path, seconds)

    def panel(self, layer: str, ax: Axes) -> None:
        """A small plot for a figure of many: a caption takes the place of axes and legend."""
        self._draw(layer, ax, key=False)
        ax.set(xticks=[], yticks=ax.get_yticks() if layer == "vote" else [], xlabel="", ylabel="", anchor="NW")
        for bar in ax.child_axes:
            bar.set_ylabel("")
        ax.set_title(TITLES[layer], loc="left", fontsize=11, fontweight="bold")
        ax.set_xlabel(self._caption(layer), loc="left", fontsize=9, color="0.25")

    def outline(self, ax: Axes, name: str) -> None:
        """Draw the window at "y", which is gated, or at "y'"."""
        corner, style = self._window(self.gated if name == "y" else self.silenced), "-" if name == "y" else ":"
        ax.add_patch(Rectangle(corner, *self.grid[::-1], fill=False, color="white", ls=style))
        ax.annotate(name, corner, (2, -2), textcoords="offset points", va="top", color="white")

    def _window(self, place: Place) -> tuple[float, float]:
        return place[1] - self.grid[1] // 2 - 0.5, place[0] - self.grid[0] // 2 - 0.5

    def _one_map(self, layer: str, unit: int, ax: Axes | None) -> Axes:
        stacks = {"E": self.e, "C": self.c, "F": self.f, "Q": self.q}
        if layer not in stacks:
            raise SettingError(f"unit picks a map of {', '.join(stacks)}, not of {layer}")
        require_whole(f"a unit of {layer}", unit, 0, len(stacks[layer]) - 1)
        on = stacks[layer][unit]
        if layer in "EC":
            return plot_map(on, "on", ax, image=self.pixels, corner=self.corner)
        glyph = (self.m[unit], self.regions) if layer == "Q" else (features(True)[unit].arrangement, self.pair_regions)
        return plot_feature(on, *glyph, ax, image=self.pixels, corner=self.corner)

    def _draw(self, layer: str, ax: Axes | None, key: bool) -> Axes:
        under = self.pixels if key else None
        match layer:
            case "image":
                return plot_detections(self.image, self.detections, ax)
            case "E":
                return plot_edges(self.e, ax, corner=self.corner, key=key)
            case "C" | "F":
                maps = self.c if layer == "C" else self.f
                counts = maps.sum(axis=0)
                top = counts.max() / 2 if layer == "F" and not key else None  # crowded pixels leave the rest dark
                label = f"maps on, of {len(maps)}"
                return plot_map(counts, label, ax, image=under, corner=self.corner, top=top, key=key)
            case "cue":
                return plot_raster(self.a_cued, self.classes, self.cue, ax, key=key)
            case "M":
                ax = plot_arrangements(self.m, self.points, self.regions, self.grid, ax)
                return glyph_legend(ax) if key else ax
            case "Q":
                return plot_primed(self.q, ax)
            case "S":
                top = min(len(self.q), 2 * self.tau)  # fields far below the number of features would all be dark
                return plot_field(self.s_field, self.tau, self.selected, ax, corner=self.corner, top=top)
            case "window":
                ax = plot_map(self.pixels, "", axes(ax, 4.4), corner=self.corner, key=False)
                x, y = self._window(self.gated)
                ax.images[0].set(cmap="gray", clim=(0, 255))
                ax.set(xlim=(x, x + self.grid[1]), ylim=(y + self.grid[0], y), facecolor="black")
                return ax
            case "A":
                return plot_raster(self.a_released, self.classes, self.named, ax, key=key)
            case "vote":
                return plot_vote(self.votes, self.a_cued.shape[1], self.classes, self.classes.index(self.named), ax)
        units = {"U": self.u_gated, "silenced": self.u_silenced, "W": self.w}[layer]
        ax = plot_map(units.sum(axis=2), f"features on, of {units.shape[2]}", ax, key=key)
        ax.set(xlabel="column of W", ylabel="row of W")
        return ax

    def _caption(self, layer: str) -> str:
        return {
            "image": "with what the search found" if self.detections else "",
            "E": f"{len(self.e)} directions, a colour for each",
            "C": f"how many of {len(self.c)} maps are on",
            "F": f"how many of {len(self.f)} maps are on",
            "cue": "a column of units for each class",
            "M": f"{len(self.m)} features recalled",
            "Q": f"the sparsest of {len(self.q)} maps",
            "S": f"circled: peaks of at least τ = {self.tau}",
            "window": f"y is row {self.gated[0]}, column {self.gated[1]}",
            "U": f"{self.u_gated.sum():,} of {self.u_gated.size:,} units on",
            "silenced": f"{self.u_silenced.sum():,} of {self.u_silenced.size:,} units on",
            "W": f"how many of {self.w.shape[2]} features are on",
        }.get(layer, "units on, for each class")


def plot_activity(seen: Activity) -> Figure:
    """Three rows of four panels, in the order in which activity flows."""
    plot = figure(12, 9)
    cue = short(seen.cue)
    rows = {
        "From the image: local features": ("image", "E", "C", "F"),
        f"Step 1: the cue “{cue}” is clamped in A, and S finds where its model fits": ("cue", "M", "Q", "S"),
        "Step 2: S gates one window into W, and A, now released, names it": ("U", "silenced", "W", "vote"),
    }
    # Placed by hand: an automatic layout draws everything twice, and does not line up panels of fixed proportions.
    plot.set_layout_engine("none")
    grid = plot.subplots(3, 4, gridspec_kw=_MARGINS)
    for panels, (heading, layers) in zip(grid, rows.items(), strict=True):
        place = panels[0].get_position()
        plot.text(place.x0, place.y1 + 0.045, heading, fontsize=13, color=BLUE, fontweight="bold", parse_math=False)
        for layer, ax in zip(layers, panels, strict=True):
            seen.panel(layer, ax)
    for name in ("y", "y'"):
        seen.outline(grid[1, 3], name)
    return plot
