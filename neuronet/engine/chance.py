"""Random streams that depend only on the seed, a name and counters, never on the order of the work."""

from hashlib import blake2b
from typing import Any

import numpy as np

from neuronet.compiled import inlined, kernel
from neuronet.keys import keyed
from neuronet.simd import trailing_zeros

CERTAIN = 1 << 16  # chances are whole numbers out of this


def stream(seed: int, name: str) -> int:
    """The key of the stream that belongs to one named part."""
    return int.from_bytes(blake2b(f"{seed}/{name}".encode(), digest_size=8).digest(), "little") >> 1


def odds(chance: float) -> int:
    return round(chance * CERTAIN)


@inlined
def coins(key: Any, word: int, chance: int) -> Any:
    """64 independent bits, each set with `chance` / CERTAIN. Costs one draw for each binary digit of the chance."""
    if chance >= CERTAIN:
        return ~np.uint64(0)
    bits = np.uint64(0)
    for digit in range(trailing_zeros(chance), 16):
        fair = keyed(key, 16 * word + digit)
        bits = bits | fair if chance >> digit & 1 else bits & fair
    return bits


@kernel
def tosses(key: int, presentation: int, units: np.ndarray, ranks: np.ndarray, chance: int) -> np.ndarray:
    """For each unit, whether the synapse from its active input of that rank may change at this presentation."""
    heads = np.empty(len(units), np.bool_)
    for i in range(len(units)):
        word = coins(keyed(keyed(key, presentation), units[i]), ranks[i] >> 6, chance)
        heads[i] = (word >> np.uint64(ranks[i] & 63)) & np.uint64(1)
    return heads


@kernel
def lots(key: int, units: np.ndarray) -> np.ndarray:
    """A fixed random number for each unit, to break ties."""
    numbers = np.empty(len(units), np.uint64)
    for i in range(len(units)):
        numbers[i] = keyed(key, units[i])
    return numbers


def unit_lots(key: int, units: np.ndarray) -> np.ndarray:
    """The same for rows of (trial, map or module unit, row, column), whatever the trial."""
    return lots(key, (units[:, 2] << 44) + (units[:, 3] << 24) + units[:, 1])


@kernel
def coin_words(keys: np.ndarray, count: int, chance: int) -> np.ndarray:
    """`count` words of `coins` for each key."""
    words = np.empty((len(keys), count), np.uint64)
    for k in range(len(keys)):
        for word in range(count):
            words[k, word] = coins(keys[k], word, chance)
    return words
