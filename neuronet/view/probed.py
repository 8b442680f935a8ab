"""Any layer of any simulator, as it is at the present step."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from neuronet.compiled import spans
from neuronet.data.images import ImageSource, load_image
from neuronet.engine import Simulator
from neuronet.errors import SettingError, require_whole
from neuronet.view.maps import plot_map
from neuronet.view.style import OFF, ORANGE, axes, legend, title

_AT_ONCE = 1 << 26  # units probed
_FAMILY = 4096  # a layer of more maps than this is mostly silent, so its active units are listed instead
_IN_A_ROW = 32


def _maps_on(simulator: Simulator, layer: str, trial: int) -> np.ndarray:
    """How many maps are on at each pixel, without holding them all."""
    probe, shape = simulator.probe(layer), simulator.network[layer].shape
    counts = np.zeros(probe[(trial, *[0] * len(shape))].shape, np.int32)
    if simulator.network[layer].size > _FAMILY:
        on = simulator.active(layer)
        np.add.at(counts, tuple(on[on[:, 0] == trial, -2:].T), 1)
        return counts
    for top, bottom in spans(len(counts), max(_AT_ONCE // (simulator.network[layer].size * len(counts[0])), 1)):
        counts[top:bottom] = probe[trial, ..., top:bottom, :].sum(axis=tuple(range(len(shape))), dtype=np.int32)
    return counts


def _plot_module(values: np.ndarray, what: str, ax: Axes) -> None:
    if values.ndim > 2:
        label = "units on" if what == "output" else "summed field"
        plot_map(values.sum(axis=tuple(range(2, values.ndim))), label, ax)
    elif values.ndim == 2:
        plot_map(values, "on" if what == "output" else what, ax)
    elif what == "field":
        ax.bar(range(values.size), values.ravel(), color=ORANGE)
        ax.set(xlabel="unit", ylabel="field")
    else:
        across = min(values.size, max(_IN_A_ROW, int(values.size**0.5)))
        rows = np.append(values, [np.nan] * (-values.size % across)).reshape(-1, across)
        ax.imshow(rows, cmap=ListedColormap([OFF, ORANGE]), vmin=0, vmax=1, interpolation="nearest")
        ax.set(xlabel="unit" if len(rows) == 1 else f"unit, in rows of {across}", yticks=[])
        legend(ax, [Patch(color=ORANGE), Patch(color=OFF)], ["on", "off"])
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def plot_layer(
    simulator: Simulator,
    layer: str,
    ax: Axes | None = None,
    *,
    image: ImageSource | None = None,
    unit: int | tuple[int, ...] | None = None,
    what: str = "output",
    trial: int = 0,
) -> Axes:
    """The "output" or "field" of a layer in one trial, over the `image` that was shown if that is given.

    Of several maps it shows the one numbered `unit`, or else how many are on at each pixel. A module of more than two
    axes is summed over the later ones.
    """
    probe, described = simulator.probe(layer, what), simulator.network[layer]
    require_whole("trial", trial, 0, len(simulator) - 1)
    index = () if unit is None else unit if isinstance(unit, tuple) else (unit,)
    if unit is not None and (not described.retinotopic or len(index) != len(described.shape)):
        kind = f"has maps of shape {described.shape}" if described.retinotopic else "is a module"
        raise SettingError(f"unit {unit!r} names no map of {layer}, which {kind}")
    for number, size in zip(index, described.shape, strict=False):
        require_whole(f"a unit of {layer}", number, 0, size - 1)

    ax = axes(ax)
    if not described.retinotopic:
        _plot_module(np.asarray(probe[trial]), what, ax)
    else:
        if index or described.size == 1:
            values, label = probe[(trial, *(index or [0] * len(described.shape)))], "on" if what == "output" else what
        elif what == "field":
            raise SettingError(f"{layer} has {described.size:,} maps; choose one with `unit` to see its field")
        else:
            values, label = _maps_on(simulator, layer, trial), f"maps on, of {described.size:,}"
        plot_map(values, label, ax, image=None if image is None else load_image(image))
    return title(ax, layer + (f"[{', '.join(map(str, index))}]" if index else ""))
