"""Learning rules (section 11.2 and equation 11.8), and the curves that turn a synaptic state into an efficacy."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeGuard

import numpy as np
from numpy.typing import ArrayLike

from neuronet.engine.units import Number
from neuronet.errors import SettingError, require_share, require_whole

MOST_STATES = 254  # a state and "no synapse" share one byte


@dataclass(frozen=True)
class Ramp:
    """Equation 11.4: nothing up to state `low`, the full efficacy from `high`. With `low == high` it is binary."""

    low: int
    high: int

    def __post_init__(self) -> None:
        require_whole("Ramp's low", self.low, 0, MOST_STATES)
        require_whole("Ramp's high", self.high, self.low, MOST_STATES)

    def __call__(self, state: int) -> Fraction:
        width = max(self.high - self.low, 1)
        return Fraction(min(max(state - self.low, 0), width), width)


@dataclass(frozen=True)
class Steps:
    """An equal part of the efficacy for each of the `levels` that the state exceeds."""

    levels: tuple[int, ...]

    def __post_init__(self) -> None:
        if not self.levels:
            raise SettingError("Steps needs at least one level")

    def __call__(self, state: int) -> Fraction:
        return Fraction(sum(state > level for level in self.levels), len(self.levels))


@dataclass(frozen=True, kw_only=True)
class Rule:
    """Synapses with the states 0 to `top`. A change that would leave them is not made; others are made with `chance`.

    A rule of your own is a subclass with a method `change`.
    """

    transfer: Callable[[int], Number]  # from the state to the part of the projection's efficacy
    top: int  # S_max
    start: int = 0
    chance: float = 1.0

    def __post_init__(self) -> None:
        require_whole("the rule's top state", self.top, 1, MOST_STATES)
        require_whole("the rule's start", self.start, 0, self.top)
        require_share("the rule's chance", self.chance)

    def change(self, state: np.ndarray, pre: np.ndarray, post: np.ndarray, field: np.ndarray) -> ArrayLike:
        """The whole number to add to a state, element by element, for arrays that broadcast together.

        `pre` and `post` are 0 or 1, and `field` is what this projection gives the post-synaptic unit.
        """
        raise SettingError(f"{type(self).__name__} needs a method change(state, pre, post, field)")

    def after(self, state: np.ndarray, pre: np.ndarray, post: np.ndarray, field: np.ndarray) -> np.ndarray:
        """The states that `change` leads to."""
        change = np.asarray(self.change(state, pre, post, field))
        if change.dtype.kind not in "biu":
            raise SettingError(f"{type(self).__name__}.change must give whole numbers, not {change.dtype}")
        moved = state + change.astype(np.int64)
        return np.where((moved >= 0) & (moved <= self.top), moved, state)

    @property
    def gates(self) -> tuple[Number | None, Number | None]:
        """The field below which synapses rise, and the field above which they fall; None is any field."""
        return None, None


@dataclass(frozen=True, kw_only=True)
class Hebbian(Rule):
    """Equation 11.3. A synapse from an active unit rises if its own unit is on, and falls if that is off."""

    potentiation: int = 1  # c+
    depression: int = 1  # c-

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("potentiation", "depression"):
            require_whole(f"the rule's {name}", getattr(self, name), 0, self.top)

    def change(self, state: np.ndarray, pre: np.ndarray, post: np.ndarray, field: np.ndarray) -> ArrayLike:
        below, above = self.gates
        rises = post * (True if below is None else field < float(below))
        falls = (1 - post) * (True if above is None else field > float(above))
        return pre * (self.potentiation * rises - self.depression * falls)


def is_hebbian(rule: Rule) -> TypeGuard[Hebbian]:
    """Whether the rule is equation 11.3 or 11.8 as it stands, for which there are special kernels."""
    return type(rule).change is Hebbian.change


@dataclass(frozen=True, kw_only=True)
class FieldDependent(Hebbian):
    """Equation 11.8: synapses rise only while the field that this projection gives their unit is below a limit.

    The book's limit is theta (1 + k_p). `depress_above` gates depression in the same way.
    """

    potentiate_below: Number
    depress_above: Number | None = None

    @property
    def gates(self) -> tuple[Number | None, Number | None]:
        return self.potentiate_below, self.depress_above
