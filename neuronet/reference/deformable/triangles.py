"""Decomposable graphs of triangles, and dynamic programming on them (section 12.5; Amit and Kong, 1996)."""

from collections.abc import Sequence
from itertools import combinations

import networkx as nx
import numpy as np

from neuronet.errors import DataError

Triangle = tuple[int, int, int]


def triangulated(points: np.ndarray) -> list[Triangle]:
    """A decomposable graph: landmarks join it one by one, each making the smallest, roundest triangle it can."""
    places = points @ (1, 1j)

    def badness(triangle: Triangle) -> float:
        a, b, c = places[list(triangle)]
        squares, area = abs(a - b) ** 2 + abs(b - c) ** 2 + abs(c - a) ** 2, abs(((b - a).conj() * (c - a)).imag)
        return squares**1.5 / area if area > 1e-9 * squares else np.inf

    graph = nx.Graph([min(combinations(range(len(points)), 2), key=lambda pair: abs(np.subtract(*places[list(pair)])))])
    triangles = []
    while rest := [c for c in range(len(points)) if c not in graph]:
        a, b, c = min(((a, b, c) for a, b in graph.edges for c in rest), key=badness)
        if badness((a, b, c)) == np.inf:
            raise DataError("landmarks: two coincide or all lie on one line, so they make no triangles")
        graph.add_edges_from([(a, c), (b, c)])
        triangles.append((a, b, c))
    return triangles


def peeling_order(triangles: Sequence[Triangle], count: int) -> list[Triangle]:
    """The triangles (a, b, c), in an order in which each c belongs to no later one."""
    graph = nx.Graph(side for triangle in triangles for side in combinations(triangle, 2))
    if set(graph) != set(range(count)) or any(len(set(each)) != 3 or len(each) != 3 for each in triangles):
        raise DataError(f"triangles: each must have three of the landmarks 0 to {count - 1}, and none may be left out")
    order = []
    while len(graph) > 2:
        c = next((c for c, many in nx.triangles(graph).items() if many == 1 and graph.degree[c] == 2), None)
        if c is None:
            raise DataError(f"triangles: they are not decomposable; none of landmarks {sorted(graph)} is in just one")
        a, b = graph[c]
        order.append((a, b, c))
        graph.remove_node(c)
    return order


def shape_cost(model: np.ndarray, a: np.ndarray, b: np.ndarray, c: np.ndarray, bound: float) -> np.ndarray:
    """phi: the squared changes of a triangle's three angles and three log ratios of sides. Points are x + iy.

    It is infinite if the triangle is mirrored, or if one of those six, or a side's stretch and turn, is over `bound`.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        # The complex logarithm of a side over the model's holds its stretch and its turn.
        ab, bc, ca = (
            np.log(side / own) for side, own in zip((b - a, c - b, a - c), np.roll(model, -1) - model, strict=True)
        )
        changes = [each.real for each in (ab - bc, bc - ca, ca - ab)]
        changes += [
            np.pi - np.abs(np.pi - np.abs(each)) for each in (ab.imag - bc.imag, bc.imag - ca.imag, ca.imag - ab.imag)
        ]
        allowed = ((b - a).conj() * (c - a)).imag * ((model[1] - model[0]).conj() * (model[2] - model[0])).imag > 0
        for change in (*changes, ab, bc, ca):
            allowed = allowed & (np.abs(change) <= bound)
        return np.where(allowed, sum(change**2 for change in changes), np.inf)


def best_match(
    model: np.ndarray,
    order: Sequence[Triangle],
    places: Sequence[np.ndarray],
    costs: Sequence[np.ndarray],
    bound: float,
) -> tuple[list[int], list[float]]:
    """Which of its `places` each landmark takes, for the least sum of those places' `costs` and of phi.

    The second result is the least cost of the triangles peeled so far, after each. Its last entry is the whole cost.
    """
    tables: dict[tuple[int, int], np.ndarray] = {}  # H, by its two landmarks in either order

    def table(a: int, b: int) -> np.ndarray:
        return tables.get((a, b), np.zeros((len(places[a]), len(places[b]))))

    choices, least = [], []
    for a, b, c in order:
        phi = shape_cost(model[[a, b, c]], places[a][:, None, None], places[b][:, None], places[c], bound)
        whole = phi + table(a, c)[:, None] + table(b, c) + costs[c]
        choices.append(whole.argmin(axis=2))
        tables[a, b] = table(a, b) + whole.min(axis=2)
        tables[b, a] = tables[a, b].T
        least.append(float(tables[a, b].min()))
    last = tables[a, b] + costs[a][:, None] + costs[b]
    taken = dict(zip((a, b), np.unravel_index(last.argmin(), last.shape), strict=True))
    for (a, b, c), choice in zip(order[::-1], choices[::-1], strict=True):
        taken[c] = choice[taken[a], taken[b]]
    return [int(taken[k]) for k in range(len(model))], [*least[:-1], float(last.min())]
