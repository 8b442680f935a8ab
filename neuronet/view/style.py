"""One look for all plots, safe for colour-blind readers. Figures are made without pyplot, so they need no display."""

from collections.abc import Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colorbar import Colorbar
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import ScaledTranslation

# The palette of Okabe and Ito.
BLUE, ORANGE, GREEN, VERMILION, SKY, PURPLE, YELLOW, GREY = COLOURS = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#56B4E9",
    "#CC79A7",
    "#F0E442",
    "#777777",
)
OFF = "0.88"  # a silent unit
HEAT = "magma"
_NAMED = 32  # the most ticks that have room for a name


def figure(width: float, height: float) -> Figure:
    """An empty figure, sized in inches."""
    return Figure(figsize=(width, height), dpi=110, layout="constrained")


def axes(ax: Axes | None, width: float = 6, height: float = 4) -> Axes:
    """The axes that were given, or else those of a new figure."""
    if ax is None:
        plot = figure(width, height)
        plot.set_layout_engine("compressed")  # which allows for axes of fixed proportions
        ax = plot.add_subplot()
    return ax


def short(name: str, most: int = 28) -> str:
    """The end of a name, which for a path is the telling part."""
    name = "".join(each if each.isprintable() else "?" for each in name)
    return name if len(name) <= most else f"...{name[3 - most :]}"


# Names come from users, and matplotlib would read one with two dollar signs as mathematics. These three do not.


def title(ax: Axes, text: str) -> Axes:
    ax.set_title(text, parse_math=False)
    return ax


def name_ticks(axis: Axis, names: Sequence[str]) -> None:
    """A name at each whole number, or at evenly spaced ones if there are too many."""
    places = range(0, len(names), -(-len(names) // _NAMED))
    shown = [short(names[k], 16) for k in places]
    turned = axis is axis.axes.xaxis and max(map(len, shown)) * len(shown) > 40
    axis.set_ticks(places, shown, rotation=90 * turned, size=8, parse_math=False)


def legend(
    ax: Axes, handles: Sequence[Artist], names: Sequence[str], heading: str | None = None, beyond: float | None = 0
) -> None:
    """To the right of the axes, `beyond` inches further out; with None, inside them."""
    # Named afterwards, since matplotlib drops a name that begins with an underscore.
    made = ax.legend(handles, ["?"] * len(names), title=heading, fontsize=8, title_fontsize=8, loc="best")
    if beyond is not None:
        made.set(loc="upper left", frame_on=False)
        made.set_bbox_to_anchor((1, 1), ax.transAxes + ScaledTranslation(beyond, 0, ax.figure.dpi_scale_trans))
    for text, name in zip(made.get_texts(), names, strict=True):
        text.set(text=name, parse_math=False)


def colour_bar(ax: Axes, shown: AxesImage, label: str) -> Colorbar:
    """As tall as the picture, whatever its proportions."""
    bar = ax.figure.colorbar(shown, cax=ax.inset_axes((1.02, 0, 0.04, 1)), label=label)
    bar.locator = MaxNLocator(5, integer=True)
    bar.ax.tick_params(labelsize=8)
    return bar
