"""A network's description as GraphML, whose attributes can only be numbers, Booleans and text."""

import json
import os

import networkx as nx
import numpy as np

from neuronet.engine.units import Input, Layer
from neuronet.errors import DataError


def _layer(layer: Layer) -> dict[str, object]:
    attributes: dict[str, object] = {"kind": layer.kind, "shape": json.dumps(layer.shape), "size": layer.size}
    if (threshold := np.asarray(layer.threshold, float)).ndim:
        attributes["thresholds"] = json.dumps(threshold.tolist())
    elif not isinstance(layer, Input):
        attributes["threshold"] = float(threshold)
    parts = {"selection": layer.select, "update": layer.update}
    return attributes | {name: repr(part) for name, part in parts.items() if part is not None}


def write(graph: nx.MultiDiGraph, path: str | os.PathLike[str]) -> None:
    plain = nx.MultiDiGraph()
    plain.add_nodes_from((name, _layer(layer)) for name, layer in graph.nodes(data="layer"))
    for number, (pre, post, each) in enumerate(graph.edges(data="projection")):
        numbers = {"efficacy": float(each.efficacy), "inhibition": float(each.inhibition)}
        flags = {"delayed": bool(each.delayed), "teacher": bool(each.teacher)}
        rule = {} if each.rule is None else {"rule": repr(each.rule)}
        plain.add_edge(pre, post, number, wiring=repr(each.wiring), **numbers, **flags, **rule)  # ids must be unique
    try:
        nx.write_graphml(plain, os.fspath(path))
    except OSError as error:
        raise DataError(f"cannot write {os.fspath(path)}: {error.strerror}") from None
