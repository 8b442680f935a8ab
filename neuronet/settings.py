"""Typed settings as frozen dataclasses, changed by name from Python values or from `KEY=VALUE` text."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from math import inf, isfinite
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from neuronet.errors import SettingError, require_whole, unknown

Settings = TypeVar("Settings", bound=Any)

_WORDS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def assignments(texts: Iterable[str]) -> dict[str, str]:
    pairs = {}
    for text in texts:
        key, equals, value = text.partition("=")
        if not equals:
            raise SettingError(f"a setting is written KEY=VALUE, not {text!r}")
        pairs[key.strip().replace("-", "_")] = value.strip()
    return pairs


def changed(settings: Settings, changes: Mapping[str, object]) -> Settings:
    """A copy with some fields set. Text is read as the field's type."""
    kinds = get_type_hints(type(settings))
    for name in changes:
        if name not in kinds:
            raise unknown("setting", name, kinds)
    return replace(settings, **{name: _typed(name, value, kinds[name]) for name, value in changes.items()})


def require_within(settings: Any, limits: Mapping[str, tuple[float, float]]) -> None:
    """Refuse a field that is outside its (least, greatest) value. None passes, and so do names that are not fields."""
    for name, (low, high) in limits.items():
        if (value := vars(settings).get(name)) is not None and not low <= value <= high:
            wanted = f"at least {low}" if high == inf else f"from {low} to {high}"
            raise SettingError(f"{name} must be {wanted}, not {value!r}")


def require_counts(settings: Any, **least: int) -> None:
    """Refuse a whole-number field below its `least` value. That is 0 for `seed`, and 1 for a field not named."""
    for name, value in vars(settings).items():
        if isinstance(value, int) and not isinstance(value, bool):
            require_whole(name, value, ({"seed": 0} | least).get(name, 1))


def _typed(name: str, value: Any, kind: Any) -> Any:
    if isinstance(kind, UnionType):
        if value is None or str(value).lower() == "none":
            return None
        (kind,) = set(get_args(kind)) - {NoneType}
    if get_origin(kind) is Literal:
        if value not in get_args(kind):
            raise unknown(name, value, get_args(kind))
        return value
    if kind is str and isinstance(value, str):
        return value
    if kind is bool and str(value).lower() in _WORDS:
        return _WORDS[str(value).lower()]
    if kind in (int, float) and isinstance(value, str | (Integral if kind is int else Real)):
        with suppress(ValueError, OverflowError):
            if isfinite(number := kind(value)):
                return number
    wanted = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}[kind]
    raise SettingError(f"{name} must be {wanted}, not {value!r}")
