"""Asynchronous updates: which units follow their field at a step. The others stay as they were."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Protocol

import numpy as np

from neuronet.engine.chance import CERTAIN, odds
from neuronet.errors import require_share


class Restless(NamedTuple):
    """The units whose state is not the one that their field asks for, with an entry for each in every array."""

    trial: np.ndarray
    rising: np.ndarray  # it is off, and would turn on
    fields: np.ndarray  # of the rising ones, as built integers; 0 for the others
    lots: np.ndarray  # a random uint64 that the seed fixes for each unit, or with `afresh` for each step and trial too


class Update(Protocol):
    @property
    def afresh(self) -> bool:
        """Whether the lots are drawn again at every step of every trial."""

    def changing(self, restless: Restless) -> np.ndarray:
        """Which of the restless units change at this step."""


def _firsts(trial: np.ndarray, *keys: np.ndarray) -> np.ndarray:
    """For each unit, the one of its trial that sorts first by `keys`."""
    order = np.lexsort((*reversed(keys), trial))
    return order[np.searchsorted(trial[order], trial)]


@dataclass(frozen=True)
class AtRandom:
    """Each unit follows its field with this chance at each step."""

    chance: float
    afresh: ClassVar[bool] = True

    def __post_init__(self) -> None:
        require_share("AtRandom's chance", self.chance)

    def changing(self, restless: Restless) -> np.ndarray:
        return restless.lots % np.uint64(CERTAIN) < odds(self.chance)


@dataclass(frozen=True)
class OneAtATime:
    """Units are visited at random, and a step lasts until one of them changes.

    Without `afresh`, the seed fixes an order of precedence among the units.
    """

    afresh: bool = True

    def changing(self, restless: Restless) -> np.ndarray:
        return _firsts(restless.trial, restless.lots) == np.arange(len(restless.trial))


@dataclass(frozen=True)
class StrongestFirst:
    """A larger field fires sooner: a step turns on only the strongest unit, and turns off all that lost their input.

    Equal fields go by a seeded lot, or `together`.
    """

    together: bool = False
    afresh: ClassVar[bool] = False

    def changing(self, restless: Restless) -> np.ndarray:
        trial, rising, fields, lots = restless
        first = _firsts(trial, ~rising, -fields, lots)
        return ~rising | (fields == fields[first] if self.together else first == np.arange(len(trial)))
