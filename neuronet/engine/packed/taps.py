"""Fixed wiring to or from a module. A pattern with no kernel of its own is applied as a sparse matrix of its taps."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
lazy from scipy.sparse import csr_array

from neuronet.engine.backend import Backend
from neuronet.engine.build import Link
from neuronet.engine.nodes import Feed, Node
from neuronet.engine.wiring import Aligned, Groups
lazy from neuronet.engine.literal import efficacies

_MATRICES: WeakKeyDictionary[Link, dict[Any, Any]] = WeakKeyDictionary()


def active_taps(node: Node, feed: Feed, counts: np.ndarray) -> np.ndarray:
    """From the active units in each map or unit before, as (rows, those), to the same for each after, or for all."""
    wiring, pre, post = feed.link.wiring, feed.node.stage.layer, node.stage.layer
    if isinstance(wiring, Aligned | Groups):
        if pre.size > post.size:
            return counts.reshape(len(counts), post.size, -1).sum(axis=2)
        return counts if pre.size in (1, post.size) else counts.repeat(post.size // pre.size, axis=1)
    known = _MATRICES.setdefault(feed.link, {})
    if None not in known:
        read = [np.asarray(wiring.taps(index, pre, post)[0], np.int64) for index in range(post.size)]
        starts = np.cumsum([0, *map(len, read)])
        known[None] = csr_array((np.ones(starts[-1], np.int64), np.concatenate(read), starts), (post.size, pre.size))
    return (known[None] @ counts.T.astype(np.int64)).T


def at_centre(backend: Backend, node: Node, feed: Feed, rows: np.ndarray) -> np.ndarray:
    """The field, as (rows, units), that maps give a module which reads them around the image's centre."""
    known, sources = _MATRICES.setdefault(feed.link, {}), node.trials.rows_in(feed.node.trials)
    fields = np.zeros((len(rows), node.stage.layer.size), np.int64)
    for field, row in zip(fields, rows.tolist(), strict=True):
        if (extent := feed.node.extent(sources[row])) not in known:
            known[extent] = efficacies(node, feed, row, np.arange(len(field)))
        maps, ys, xs = map(np.arange, extent)
        field[:] = known[extent] @ backend.outputs(feed.node, (sources[[row]], maps, ys, xs)).ravel().astype(np.int64)
    return fields
