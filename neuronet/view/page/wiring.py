"""What the script needs to list a unit's afferents: where a projection reads, and with what efficacy."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from neuronet.engine import Simulator
from neuronet.engine.activity import synapses_of
from neuronet.engine.build import Link
from neuronet.engine.wiring import Aligned, Window
from neuronet.view.page.arrays import Arrays

SYNAPSES = 8_000_000  # of one randomly wired projection


def exported(simulator: Simulator, link: Link, scale: int, wanted: Sequence[int], arrays: Arrays) -> dict[str, Any]:
    """The projection into the `wanted` maps or units at least; those that matter most come first."""
    pre, post, wiring = simulator.network[link.pre], simulator.network[link.post], link.wiring
    common = {"pre": link.pre, "delayed": link.projection.delayed, "centred": wiring.centred}
    if link.random:
        most = max(SYNAPSES // pre.size, 1)
        units = np.arange(post.size) if post.size <= most else np.sort(np.array(wanted[:most], np.int64))
        # States of equal efficacy share a code, which compresses better. Code 0 is no synapse.
        values, codes = np.unique(link.table[1:], return_inverse=True)
        stored = synapses_of(link, simulator.store).read(units, np.arange(pre.size))
        coded, bits = np.append(0, codes + 1).astype(np.uint8)[stored].ravel(), 2 if len(values) < 4 else 8
        if bits == 2:
            fours = np.pad(coded, (0, -len(coded) % 4))
            coded = fours[::4] | fours[1::4] << 2 | fours[2::4] << 4 | fours[3::4] << 6
        return common | {
            "kind": "random",
            "bits": bits,
            "units": None if len(units) == post.size else units.tolist(),
            "codes": arrays.add(coded),
            "efficacies": [None, *(values / scale).tolist()],
        }
    common["efficacy"] = link.weight / scale
    if isinstance(wiring, Aligned):
        return common | {"kind": "aligned"}
    if isinstance(wiring, Window):
        reached = [(point + region).tolist() for point, region in zip(wiring.points, wiring.regions, strict=True)]
        return common | {"kind": "window", "regions": reached}
    regions: dict[tuple[tuple[int, ...], ...], int] = {}
    taps = {}
    for index in wanted if post.retinotopic else range(post.size):
        maps, offsets = wiring.taps(index, pre, post)
        taps[index] = list(map(int, maps)), regions.setdefault(tuple(map(tuple, offsets.tolist())), len(regions))
    return common | {"kind": "taps", "taps": taps, "regions": list(regions)}
