"""The special kernel for a module that reads windows: at the centre, or through a family of gated copies.

The family (U in chapter 11) is then never computed. The conditions are read off thresholds and efficacies.
"""

from dataclasses import dataclass

import numpy as np

from neuronet.engine.backend import Backend
from neuronet.engine.nodes import Feed, Node, units_by_row
from neuronet.engine.wiring import Aligned, Converge, Window


@dataclass(frozen=True)
class Windows:
    """The module is the union of the windows of `areas`; see `read_windows`."""

    source: Node
    window: Window
    areas: dict[int, np.ndarray]  # by the count that a region must exceed


def _areas(module: Node, source: Node, rows: np.ndarray, corners: np.ndarray, sizes: np.ndarray | int) -> np.ndarray:
    ends = corners + sizes
    columns = rows, module.trials.rows_in(source.trials)[rows], corners[:, 0], ends[:, 0], corners[:, 1], ends[:, 1]
    return np.column_stack(columns)


def centres(module: Node, source: Node) -> np.ndarray:
    trials = module.trials
    return _areas(module, source, np.arange(len(trials)), trials.shapes[trials.source] // 2, 1)


def _uniform_window(feed: Feed) -> Window | None:
    wiring = feed.link.wiring
    return wiring if isinstance(wiring, Window) and wiring.region is not None and feed.link.weight > 0 else None


def windows_of(module: Node, backend: Backend) -> Windows | None:
    """The module's activity as windows, if its description allows that."""
    stage = module.stage
    if len(module.feeds) != 1 or module.listed or stage.threshold.ndim or stage.threshold < 0:
        return None
    (feed,) = module.feeds
    if window := _uniform_window(feed):
        return Windows(feed.node, window, {int(stage.threshold) // feed.link.weight: centres(module, feed.node)})

    family = feed.node
    is_union = isinstance(feed.link.wiring, Converge) and feed.link.weight > stage.threshold
    if not is_union or family.listed or family.stage.threshold.ndim or family.stage.layer.size != stage.layer.size:
        return None
    copies = [each for each in family.feeds if _uniform_window(each)]
    others = [each for each in family.feeds if each not in copies]
    gates = [each for each in others if each.node.stage.layer.retinotopic]
    if len(copies) != 1 or len(gates) > 1 or not (window := _uniform_window(copies[0])):
        return None
    if any(each.node.stage.layer.size != 1 or not isinstance(each.link.wiring, Aligned) for each in others):
        return None

    # How many units a region must exceed, in each trial, away from the gate's active units and at them.
    trials, source, weight = module.trials, copies[0].node, copies[0].link.weight
    threshold = np.full(len(trials), family.stage.threshold)
    for pool in (each for each in others if each not in gates):
        on = np.zeros(len(pool.node.trials), np.int64)
        on[backend.active(pool.node)[:, 0]] = 1
        threshold -= pool.link.weight * on[trials.rows_in(pool.node.trials)]
    boost = gates[0].link.weight if gates else 0
    away, at = threshold // weight, (threshold - boost) // weight
    if boost < 0 or (away < 0).any():
        return None

    everywhere = np.flatnonzero(away < len(window.regions[0]))
    sizes = trials.shapes[trials.source[everywhere]]
    areas, counts = [_areas(module, source, everywhere, 0 * sizes, sizes)], [away[everywhere]]
    if gates:
        units = units_by_row(backend.active(gates[0].node), gates[0].node.trials, trials)
        units = units[at[units[:, 0]] < len(window.regions[0])]
        areas.append(_areas(module, source, units[:, 0], units[:, 2:], 1))
        counts.append(at[units[:, 0]])
    area, count = np.concatenate(areas), np.concatenate(counts)
    if (count < 0).any():
        return None
    return Windows(source, window, {each: area[count == each] for each in np.unique(count).tolist()})
