"""The stages of HMAX: its filters and prototypes, and what each stage makes of an image."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from neuronet.data.images import ImageSource
from neuronet.errors import SettingError, require_whole
from neuronet.reference.hmax import ANGLES, SIZES, STRIDES, HmaxModel, gabors
from neuronet.view.style import COLOURS, HEAT, ORANGE, figure, short


def _show(ax: Axes, values: np.ndarray, caption: str, top: float | None = None, colours: str = HEAT) -> None:
    ax.imshow(values, cmap=colours, vmin=0, vmax=top or None, interpolation="nearest")
    ax.set(xticks=[], yticks=[])
    ax.set_title(caption, size=9)


def _draw_bars(ax: Axes, cells: np.ndarray, caption: str) -> None:
    """A bar along the stripes of each orientation in each cell, as dark as the response is strong."""
    y, x, angle = np.indices(cells.shape).reshape(3, -1)
    centres, turn = np.stack([x, y], axis=1), np.radians(ANGLES)[angle]
    half = 0.45 * np.stack([-np.sin(turn), np.cos(turn)], axis=1)
    colours = np.zeros((len(x), 4))
    colours[:, 3] = (cells.ravel() / max(cells.max(), 1e-6)).clip(0, 1) ** 2
    ax.add_collection(LineCollection(list(np.stack([centres - half, centres + half], axis=1)), colors=colours))
    ax.set(xlim=(-0.5, cells.shape[1] - 0.5), ylim=(cells.shape[0] - 0.5, -0.5), xticks=[], yticks=[], aspect=1)
    ax.set_title(caption, size=9)


def _grid(rows: int, columns: int, shape: Sequence[int], width: float = 2.4) -> tuple[Figure, np.ndarray]:
    plot = figure(width * columns, (width * float(np.clip(shape[0] / shape[1], 0.3, 1.5)) + 0.3) * rows + 0.3)
    return plot, plot.subplots(rows, columns, squeeze=False)


def plot_filters() -> Figure:
    """The 64 filters of S1, to one scale."""
    plot = figure(12, 3.4)
    ax, pitch = plot.add_subplot(xlabel="size in pixels", ylabel="degrees"), SIZES[-1] + 1
    padded = [np.pad(gabors(size), [(0, 0), *[((pitch - size) // 2, (pitch - size + 1) // 2)] * 2]) for size in SIZES]
    ax.imshow(np.hstack([np.vstack(each / each.max()) for each in padded]), cmap="RdBu_r", vmin=-1, vmax=1)
    ax.set_xticks(pitch * np.arange(len(SIZES)) + pitch // 2 - 1, map(str, SIZES))
    ax.set_yticks(pitch * np.arange(len(ANGLES)) + pitch // 2 - 1, map(str, ANGLES))
    return plot


def plot_prototypes(model: HmaxModel, numbers: Sequence[int] | None = None) -> Figure:
    """Prototypes as oriented bars; by default 24 of them, from all the sides."""
    count = len(model.prototypes)
    numbers = np.unique(np.arange(24) * count // 24).tolist() if numbers is None else numbers
    if not len(numbers):
        raise SettingError("numbers must list at least one prototype")
    plot, axes = _grid(-(-len(numbers) // 6), min(len(numbers), 6), (1, 1), 1.7)
    for ax, number in zip(axes.flat, numbers, strict=False):
        require_whole("prototype", number, 0, count - 1)
        _draw_bars(ax, model.prototypes[number], f"prototype {number}")
    for ax in axes.flat[len(numbers) :]:
        ax.remove()
    return plot


def plot_bands(model: HmaxModel, image: ImageSource) -> Figure:
    """C1: a row for each band, and a column for each orientation."""
    bands = model.c1(image)
    plot, axes = _grid(len(bands), len(ANGLES), bands[0].shape, 2)
    for (band, k), ax in np.ndenumerate(axes):
        _show(ax, bands[band][..., k], f"C1, band {band}, {ANGLES[k]}°", max(each.max() for each in bands))
    return plot


def plot_stages(model: HmaxModel, image: ImageSource, band: int = 0, prototype: int | None = None) -> Figure:
    """S1 and C1 in one band, S2 for one prototype, and C2. The default is the best matched prototype of side 12."""
    require_whole("band", band, 0, model.settings.bands - 1)
    pixels, c2 = model.prepared(image), model.c2([image])[0]
    sides = np.array([group.shape[1] for group in model.prototypes.groups for _ in group])
    prototype = int(np.argmax(c2 * (sides == min(sides.max(), 12)))) if prototype is None else prototype
    s1, c1, s2 = model.s1(image)[2 * band], model.c1(image)[band], model.s2(image, prototype)

    plot, (first, second, third) = _grid(3, len(ANGLES), pixels.shape, 2.8)
    for k, angle in enumerate(ANGLES):
        _show(first[k], s1[..., k], f"S1, size {SIZES[2 * band]}, {angle}°", s1.max())
        _show(second[k], c1[..., k], f"C1, band {band}, {angle}°", c1.max())

    (best, row, column), side = model.matches(image).places[prototype], sides[prototype]
    _draw_bars(third[0], model.prototypes[prototype], f"prototype {prototype}")
    _show(third[1], s2[best], f"its S2 in band {best}", c2[prototype])
    _show(third[2], pixels, "its best window", 255, "gray")
    left, top = STRIDES[best] * (np.array([column, row]) - (side - 1) // 2) - 0.5
    third[2].add_artist(Rectangle((left, top), *[STRIDES[best] * (side + 1)] * 2, fill=False, color=ORANGE, lw=2))
    third[3].scatter(np.arange(len(c2)), c2, 4, [COLOURS[each // 4 - 1] for each in sides], linewidths=0)
    third[3].set(ylim=(0, 1.02))
    third[3].set_title("C2 of each prototype, coloured by side", size=9)
    third[3].tick_params(labelsize=8)
    plot.suptitle(f"Named {short(str(model.classify([image]).labels[0]))}", parse_math=False)
    return plot
