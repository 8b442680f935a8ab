"""Random numbers for kernels, which depend only on a key and a counter, never on the order of the work."""

from typing import Any

import numpy as np

from neuronet.compiled import inlined

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@inlined
def _mixed(x: Any) -> Any:
    # The finalizer of SplitMix64.
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


@inlined
def keyed(key: Any, counter: int) -> Any:
    """A new key from a key and a counter."""
    return _mixed(np.uint64(key) + np.uint64(counter + 1) * _GOLDEN)
