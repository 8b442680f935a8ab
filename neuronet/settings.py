"""Typed settings as frozen dataclasses, changed by name from Python values or from `KEY=VALUE` text."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import fields, replace
from math import inf, isfinite
from numbers import Integral, Real
from pathlib import Path
from types import NoneType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from neuronet.errors import SettingError, require_whole, unknown

_WORDS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_WANTED = {int: "a whole number", float: "a number", bool: "true or false", str: "text", Path: "a path"}


def assignments(texts: Iterable[str]) -> dict[str, str]:
    pairs = {}
    for text in texts:
        key, equals, value = text.partition("=")
        if not equals:
            raise SettingError(f"a setting is written KEY=VALUE, not {text!r}")
        pairs[key.strip().replace("-", "_")] = value.strip()
    return pairs


def changed[Settings: Any](settings: Settings, changes: Mapping[str, object]) -> Settings:
    """A copy with some fields set. Text is read as the field's type."""
    hints = get_type_hints(type(settings))
    kinds = {field.name: hints[field.name] for field in fields(settings) if field.init}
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
    origin, parts = get_origin(kind), get_args(kind)
    if origin is Union:
        if NoneType in parts and (value is None or str(value).lower() == "none"):
            return None
        *others, last = (part for part in parts if part is not NoneType)
        for other in others:
            with suppress(SettingError):
                return _typed(name, value, other)
        return _typed(name, value, last)
    if origin is Literal:
        for choice in parts:
            if choice == value or str(choice) == value:
                return choice
        raise unknown(name, value, parts)
    if origin in (tuple, list) and parts:
        return origin(_items(name, value, parts if origin is tuple else (*parts, ...)))
    if kind not in _WANTED:  # a user's own type
        if isinstance(value, str) and kind not in (Any, object):
            raise SettingError(f"{name} is a {getattr(kind, '__name__', kind)}, which cannot be given as text")
        return value
    if kind in (str, Path) and isinstance(value, str | kind):
        return kind(value) if kind is Path else value
    if kind is bool and str(value).lower() in _WORDS:
        return _WORDS[str(value).lower()]
    if kind in (int, float) and isinstance(value, str | (Integral if kind is int else Real)):
        with suppress(ValueError, OverflowError):
            if isfinite(number := kind(value)):
                return number
    raise SettingError(f"{name} must be {_WANTED[kind]}, not {value!r}")


def _items(name: str, value: Any, kinds: tuple[Any, ...]) -> list[Any]:
    """The members of a tuple or list. In text, spaces or commas separate them."""
    value = value.replace(",", " ").split() if isinstance(value, str) else value
    items = list(value) if isinstance(value, Iterable) else [value]
    if kinds[-1] is ...:
        kinds = kinds[:1] * len(items)
    if len(items) != len(kinds):
        raise SettingError(f"{name} must be {len(kinds)} values, not {len(items)}")
    return [_typed(name, item, kind) for item, kind in zip(items, kinds, strict=True)]
