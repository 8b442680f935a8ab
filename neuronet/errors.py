"""The errors that neuronet raises on purpose. Each message is one line that names the file or parameter."""

from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral, Real


class NeuronetError(Exception):
    """The root of them all; the command line prints these without a traceback."""


class DataError(NeuronetError, ValueError):
    """An image, a data set or a model file cannot be used."""


class SettingError(NeuronetError, ValueError):
    """A parameter, a name or the description of a network is wrong."""


class TooLargeError(NeuronetError, MemoryError):
    """A request was refused before anything was allocated for it."""


def unknown(kind: str, name: object, known: Iterable[object]) -> SettingError:
    """The error for a name that is not among `known`, with the nearest ones."""
    names = [str(each) for each in known]
    if len(names) <= 12:
        return SettingError(f"unknown {kind} {name!r}; choose from {', '.join(names)}")
    if near := get_close_matches(str(name), names):
        return SettingError(f"unknown {kind} {name!r}; did you mean {' or '.join(near)}?")
    return SettingError(f"unknown {kind} {name!r}; there are {len(names)}, such as {', '.join(names[:8])}")


def require_whole(name: str, value: object, low: int, high: int | None = None) -> None:
    """Refuse anything but a whole number from `low` to `high`."""
    if not isinstance(value, Integral) or int(value) < low or (high is not None and int(value) > high):
        limits = f"of at least {low}" if high is None else f"from {low} to {high}"
        raise SettingError(f"{name} must be a whole number {limits}, not {value!r}")


def require_share(name: str, value: object) -> None:
    """Refuse anything but a chance that the random streams can draw."""
    if not isinstance(value, Real) or not 2**-16 <= float(value) <= 1:
        raise SettingError(f"{name} must be from 1/65536 to 1, not {value!r}")
