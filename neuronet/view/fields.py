"""The displacement field of a deformable image."""

from textwrap import fill

import numpy as np
from matplotlib.axes import Axes

from neuronet.view import style


def plot_field(image: np.ndarray, start: np.ndarray, end: np.ndarray, title: str, ax: Axes | None = None) -> Axes:
    """Arrows of true length from `start` to `end`, both (n, 2: x, y), on the part of the image around them."""
    ax, both = style.axes(ax, 5, 5), np.vstack([start, end])
    margin = 0.05 * np.ptp(both, axis=0).max() + 1
    left, top = np.maximum(both.min(axis=0) - margin, -0.5)
    right, bottom = np.minimum(both.max(axis=0) + margin, np.subtract(image.shape[::-1], 0.5))
    ax.imshow(image, cmap="gray", vmin=0, vmax=255)
    ax.quiver(*start.T, *(end - start).T, color=style.ORANGE, angles="xy", scale_units="xy", scale=1, width=0.004)
    ax.set(xlim=(left, right), ylim=(bottom, top), xticks=[], yticks=[])
    return style.title(ax, fill(title, 36))
