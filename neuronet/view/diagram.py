"""A network drawn from its graph, as in figures 11.5 and 11.10: maps are stacked sheets, and modules are boxes."""

from collections.abc import Hashable
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import FancyBboxPatch, Patch, PathPatch, Rectangle
from matplotlib.path import Path

from neuronet.engine import Layer, Network, Projection, Simulator
from neuronet.errors import SettingError
from neuronet.tabular import counted
from neuronet.view.diagram_layout import Layout, arrange
from neuronet.view.style import BLUE, GREEN, GREY, ORANGE, SKY, VERMILION, figure

# Lengths are in inches of a diagram that has a figure to itself.
_TALL, _GAP, _SHEET, _HEAD, _LOOP, _LEGEND = 0.74, 0.52, 0.05, 0.09, 0.2, 0.5
_INK = "#333333"
_FILLS = {"input": GREY, "maps": SKY, "module": ORANGE}
# A projection of several kinds takes something from each, and no kind is told by its colour alone.
_LINES: dict[str, dict[str, Any]] = {
    "excitatory": {"color": _INK, "linewidth": 1.2, "linestyle": "-"},
    "inhibitory": {"color": VERMILION},
    "learning": {"color": BLUE, "linewidth": 2.8},
    "delayed": {"linestyle": (0, (3, 1.5))},
    "teacher": {"color": GREEN, "linewidth": 2, "linestyle": (0, (1, 1.5))},
}

Point = tuple[float, float]


def _kinds(projection: Projection) -> list[str]:
    inhibits = projection.efficacy < projection.inhibition
    flags = not inhibits, inhibits, projection.rule is not None, projection.delayed, projection.teacher
    return [kind for kind, flag in zip(_LINES, flags, strict=True) if flag]


def _line(kinds: list[str], scale: float) -> dict[str, Any]:
    style = {key: value for kind in ("excitatory", *kinds) for key, value in _LINES[kind].items()}
    return style | {"linewidth": style["linewidth"] * scale}


def _fill(kind: str) -> dict[str, Any]:
    return {"facecolor": tuple(0.7 + 0.3 * np.array(to_rgb(_FILLS[kind]))), "edgecolor": _INK, "linewidth": 0.8}


def _caption(layer: Layer) -> str:
    noun = "map" if layer.retinotopic else "unit"
    if len(layer.shape) < 2:
        return counted(layer.size, noun)
    return "\N{MULTIPLICATION SIGN}".join(map(str, layer.shape)) + f"\n{noun}s"


def _width(name: str, layer: Layer) -> float:
    return max(0.115 * len(name), 0.08 * len(_caption(layer).split("\n")[0]) + 0.06, 0.4) + 0.2


def _draw_layer(ax: Axes, name: str, layer: Layer, centre: Point, scale: float) -> None:
    behind = min(layer.size, 3) - 1 if layer.retinotopic else 0
    wide, tall = _width(name, layer) - behind * _SHEET, _TALL - behind * _SHEET
    left, bottom = centre[0] - _width(name, layer) / 2, centre[1] - _TALL / 2
    look: dict[str, Any] = _fill(layer.kind) | {"gid": name, "zorder": 2}
    for shift in _SHEET * np.arange(behind, -1, -1):
        frame = (left + shift, bottom + shift), wide, tall
        rounded = FancyBboxPatch(*frame, boxstyle="round,pad=0,rounding_size=0.14", **look)
        ax.add_patch(Rectangle(*frame, **look) if layer.retinotopic else rounded)
    text: dict[str, Any] = {"ha": "center", "va": "center", "parse_math": False}
    ax.text(left + wide / 2, bottom + 0.73 * tall, name, size=12 * scale, weight="bold", **text)
    ax.text(left + wide / 2, bottom + 0.29 * tall, _caption(layer), size=8.5 * scale, linespacing=1, **text)


def _ports(layout: Layout) -> dict[tuple[int, int], float]:
    """The height of each (route, end). Those on one side of a layer are spread in the order of where they lead."""
    sides: dict[tuple[Hashable, int], list[tuple[float, int]]] = {}
    for number, route in enumerate(layout.routes):
        for end, neighbour in ((0, 1), (-1, -2)) if len(route) > 1 else ():
            sides.setdefault((route[end], end), []).append((layout.height[route[neighbour]], number))
    return {
        (number, end): layout.height[name] + (k - (len(ends) - 1) / 2) * min(0.19, 0.7 * _TALL / len(ends))
        for (name, end), ends in sides.items()
        for k, (_, number) in enumerate(sorted(ends))
    }


def _arch(x: float, y: float) -> Path:
    """From the top of a layer back to itself."""
    vertices = [(x - 0.15, y), (x - 0.15, y + 1.6 * _LOOP), (x + 0.15, y + 1.6 * _LOOP), (x + 0.15, y + _HEAD / 2)]
    return Path(vertices, [Path.MOVETO] + [Path.CURVE4] * 3)


def _waypoints(middles: np.ndarray, widths: np.ndarray, levels: list[float], insets: list[float]) -> list[Point]:
    """Level across each column, so as to bend only between them. The ends lie `insets` from their layers' middles."""
    xs = np.column_stack([middles - widths / 2 - _HEAD, middles + widths / 2 + _HEAD]).ravel()
    xs[0], xs[-1] = middles[0] + insets[0], middles[-1] - insets[1]
    return list(zip(xs.tolist(), np.repeat(levels, 2).tolist(), strict=True))


def _curve(points: list[Point]) -> Path:
    """Through the points, and level at each."""
    vertices = [points[0]]
    for (x0, y0), (x1, y1) in pairwise(points):
        vertices += [((x0 + x1) / 2, y0), ((x0 + x1) / 2, y1), (x1, y1)]
    return Path(vertices, [Path.MOVETO] + [Path.CURVE4] * (len(vertices) - 1))


def _draw_projection(ax: Axes, path: Path, marker: str, kinds: list[str], name: str, scale: float) -> None:
    style, tip = _line(kinds, scale), np.asarray(path.vertices)[-1]
    ax.add_patch(PathPatch(path, fill=False, gid=name, zorder=1, **style))
    head = "o" if "inhibitory" in kinds else marker
    ax.plot(*tip, marker=head, markersize=(7 + 2 * ("learning" in kinds)) * scale, color=style["color"], mew=0)


def _legend(ax: Axes, network: Network, scale: float) -> None:
    layers = {network[name].kind for name in network.graph}
    kinds = {kind for _, _, projection in network.graph.edges(data="projection") for kind in _kinds(projection)}
    handles: list[Any] = [Patch(label=kind, **_fill(kind)) for kind in _FILLS if kind in layers]
    for kind in filter(kinds.__contains__, _LINES):
        head = {"excitatory": ">", "inhibitory": "o"}.get(kind, "")
        handles.append(Line2D([], [], label=kind, marker=head, markevery=[-1], ms=6 * scale, **_line([kind], scale)))
    columns = len(handles) if np.ptp(ax.get_xlim()) > 1.25 * len(handles) else 4
    ax.legend(handles=handles, loc="lower center", ncols=columns, frameon=False, fontsize=9.5 * scale, borderpad=0)


def plot_network(network: Network | Simulator, ax: Axes | None = None) -> Axes:
    """Layers from left to right, with inhibitory, learning, delayed and teacher projections told apart."""
    network = network.network if isinstance(network, Simulator) else network
    if not isinstance(network, Network):
        raise SettingError(f"a diagram needs a Network or a Simulator, not a {type(network).__name__}")
    if not network.graph:
        raise SettingError("the network has no layers to draw")
    edges = list(network.graph.edges(data="projection"))
    talls = {name: _TALL + 2 * _LOOP * network.graph.has_edge(name, name) for name in network.graph}
    layout = arrange(talls, [(pre, post, projection.delayed) for pre, post, projection in edges])
    widths = np.zeros(max(layout.column.values()) + 1)
    for name in network.graph:
        widths[layout.column[name]] = max(widths[layout.column[name]], _width(name, network[name]))
    middles = np.cumsum(widths + _GAP) - widths / 2 - _GAP

    reach = {each: talls.get(each, 0) / 2 + 0.1 if isinstance(each, str) else 0.1 for each in layout.height}
    bottom = min(layout.height[each] - reach[each] for each in reach) - _LEGEND
    top, right = max(layout.height[each] + reach[each] for each in reach), middles[-1] + widths[-1] / 2
    wide = max(right + 0.2, 5.5)  # room for the legend
    ax = ax or figure(wide + 0.1, top - bottom + 0.1).add_subplot()
    ax.set(xlim=((right - wide) / 2, (right + wide) / 2), ylim=(bottom, top))
    # Lettering follows the room that the axes give. A layout engine will widen them to fill their share of a figure.
    spec, whole = ax.get_subplotspec(), np.array(ax.figure.bbox.size) / ax.figure.dpi
    alone = spec is not None and spec.get_geometry()[:2] == (1, 1) and ax.figure.get_layout_engine() is not None
    room = whole * (1 if alone else ax.get_position().size)
    scale = float(min(room / (wide + 0.1, top - bottom + 0.1)))
    ax.set_aspect("equal")
    ax.set_axis_off()

    for name in network.graph:
        _draw_layer(ax, name, network[name], (middles[layout.column[name]], layout.height[name]), scale)
    ports = _ports(layout)
    for number, ((pre, post, projection), route) in enumerate(zip(edges, layout.routes, strict=True)):
        if pre == post:
            path, marker = _arch(middles[layout.column[pre]], layout.height[pre] + _TALL / 2), "v"
        else:
            levels = [ports[number, 0], *(layout.height[each] for each in route[1:-1]), ports[number, -1]]
            spans = slice(layout.column[route[0]], layout.column[route[-1]] + 1)
            ends = str(route[0]), str(route[-1])
            insets = [_width(name, network[name]) / 2 + (name == post) * _HEAD / 2 for name in ends]
            points = _waypoints(middles[spans], widths[spans], levels, insets)
            path, marker = (_curve(points), ">") if route[0] == pre else (_curve(points[::-1]), "<")
        _draw_projection(ax, path, marker, _kinds(projection), f"{pre} -> {post}", scale)
    _legend(ax, network, scale)
    return ax
