"""Where the layers of a diagram go: columns along the flow, ordered so that few projections cross (Sugiyama's method).

A projection that skips columns holds a place in each, so that it passes between the layers and never behind one.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

import networkx as nx
import numpy as np
from scipy.optimize import isotonic_regression

_STARTS, _SWEEPS = 24, 4
_CLEARANCE = 0.26  # between the things in a column


@dataclass(frozen=True)
class Layout:
    column: dict[Hashable, int]  # of each layer, and of each place that a projection holds
    height: dict[Hashable, float]
    routes: list[list[Hashable]]  # for each projection, from left to right; one to itself has only its layer


def _columns(names: Sequence[str], edges: Sequence[tuple[str, str, bool]]) -> dict[Hashable, int]:
    flow = nx.DiGraph()
    flow.add_nodes_from(names)
    for pre, post, _ in sorted(edges, key=lambda edge: edge[2]):  # loops are cut at their delayed projections
        if not nx.has_path(flow, post, pre):
            flow.add_edge(pre, post)
    column = {name: k for k, generation in enumerate(nx.topological_generations(flow)) for name in generation}
    for name in reversed(list(nx.topological_sort(flow))):  # side branches move up to what they feed
        if flow.out_degree(name):
            column[name] = min(column[post] for post in flow.successors(name)) - 1
    return column


def _crossings(order: list[list[Hashable]], steps: nx.DiGraph) -> int:
    place = {each: k for column in order for k, each in enumerate(column)}
    spans = ([(place[a], place[b]) for a in column for b in steps.successors(a)] for column in order)
    return sum((a - c) * (b - d) < 0 for each in spans for (a, b), (c, d) in combinations(each, 2))


def _untangled(order: list[list[Hashable]], steps: nx.DiGraph) -> list[list[Hashable]]:
    """Sweep to and fro, sorting each column by the mean place of its neighbours in the last."""
    place = {each: k / len(column) for column in order for k, each in enumerate(column)}
    for sweep in range(_SWEEPS):
        neighbours = steps.succ if sweep % 2 else steps.pred
        for column in order[:: -1 if sweep % 2 else 1]:
            pulls = {each: [place[other] for other in neighbours[each]] or [place[each]] for each in column}
            column.sort(key={each: sum(pull) / len(pull) for each, pull in pulls.items()}.__getitem__)
            place |= {each: (k + 0.5) / len(column) for k, each in enumerate(column)}
    return order


def _heights(order: list[list[Hashable]], steps: nx.DiGraph, talls: Mapping[str, float]) -> dict[Hashable, float]:
    """Each thing as level with its neighbours as the others in its column allow."""
    height = dict.fromkeys(steps, 0.0)
    for column in order * 40:
        tall = np.array([talls.get(each, 0) if isinstance(each, str) else 0 for each in column]) + _CLEARANCE
        stacked = np.cumsum(tall) - tall / 2
        pulls = ([height[other] for other in nx.all_neighbors(steps, each)] or [0] for each in column)
        wanted = np.array([sum(pull) / len(pull) for pull in pulls])
        height |= dict(zip(column, (isotonic_regression(wanted - stacked).x + stacked).tolist(), strict=True))
    return height


def _straighten(held: list[Hashable], layout: Layout, order: list[list[Hashable]], talls: Mapping[str, float]) -> None:
    """Bring the places that a projection holds to one level, for as far as the things above and below allow."""

    def limit(place: Hashable, side: int) -> float:
        column = next(each for each in order if place in each)
        if (k := column.index(place) + side) not in range(len(column)):
            return side * np.inf
        tall = talls[other] if isinstance(other := column[k], str) else 0
        return layout.height[other] - side * (tall / 2 + 0.9 * _CLEARANCE)

    while held:
        lows = np.maximum.accumulate([limit(place, -1) for place in held])
        highs = np.minimum.accumulate([limit(place, 1) for place in held])
        count = max(int((lows <= highs).sum()), 1)
        level = np.clip(np.mean([layout.height[place] for place in held[:count]]), lows[count - 1], highs[count - 1])
        layout.height.update(dict.fromkeys(held[:count], float(level)))
        held = held[count:]


def arrange(talls: Mapping[str, float], edges: Sequence[tuple[str, str, bool]]) -> Layout:
    """Place layers of the given heights, joined by edges of (pre, post, delayed)."""
    column, steps = _columns(list(talls), edges), nx.DiGraph()
    routes: list[list[Hashable]] = []
    steps.add_nodes_from(talls)
    for number, (pre, post, _) in enumerate(edges):
        left, right = sorted((pre, post), key=column.__getitem__)
        between: dict[Hashable, int] = {(number, k): k for k in range(column[left] + 1, column[right])}
        routes.append([left, *between, right] if pre != post else [pre])
        steps.add_edges_from(pairwise(routes[-1]))
        column |= between
    groups = [[each for each in steps if column[each] == k] for k in sorted(set(column.values()))]
    random = np.random.default_rng(0)
    starts = ([[group[k] for k in random.permutation(len(group))] for group in groups] for _ in range(_STARTS))
    order = min((_untangled(start, steps) for start in starts), key=lambda each: _crossings(each, steps))
    layout = Layout(column, _heights(order, steps, talls), routes)
    for route in routes * 3:
        _straighten(route[1:-1], layout, order, talls)
    return layout
