"""One look for all plots, safe for colour-blind readers. Figures are made without pyplot, so they need no display."""

from matplotlib.figure import Figure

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


def figure(width: float, height: float) -> Figure:
    """An empty figure, sized in inches."""
    return Figure(figsize=(width, height), dpi=110, layout="constrained")
