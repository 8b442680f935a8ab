"""The runs of a sweep: a grid times seeds, each checked before any of them starts."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import prod
from pathlib import PurePath
from typing import Any

from neuronet.data.files import FilePath
from neuronet.errors import SettingError, TooLargeError, require_whole
from neuronet.experiments.experiment import Experiment, find_experiment, plain
from neuronet.experiments.report_files import versions

_MOST_RUNS = 100_000  # each has a folder


def identity(settings: Mapping[str, Any]) -> str:
    """Equal for equal settings, whether one was written 1 and the other 1.0."""
    whole = json.loads(json.dumps(settings), parse_float=lambda x: int(n) if (n := float(x)).is_integer() else n)
    return json.dumps(whole, sort_keys=True)


def written(value: Any) -> str:
    """A setting as `--set` takes it."""
    if isinstance(value, list):
        return " ".join(map(written, value))
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def label(point: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={written(value)}" for key, value in point.items())


@dataclass(frozen=True)
class Task:
    """All that a worker needs for one run."""

    experiment: Experiment
    version: str | None  # of neuronet, where the sweep was started
    changes: dict[str, object]
    quick: bool
    settings: dict[str, Any]  # what those changes come to
    point: dict[str, Any]  # the settings that the sweep varies, and the seed


@dataclass(frozen=True)
class Plan:
    experiment: Experiment
    grid: dict[str, list[Any]]
    seeds: list[Any]
    tasks: list[Task]

    @cached_property
    def fixed(self) -> dict[str, Any]:
        """The settings outside the grid, but for any that an experiment works out from those in it."""
        first = self.tasks[0]
        outside = {key: value for key, value in first.settings.items() if key not in first.point}
        return {key: value for key, value in outside.items() if all(each.settings[key] == value for each in self.tasks)}


def make_plan(
    experiment: FilePath, grid: Mapping[str, Iterable[object]], seeds: int, quick: bool, changes: Mapping[str, object]
) -> Plan:
    require_whole("seeds", seeds, 1)
    axes = _axes(grid, changes)
    for key, value in (axes | dict(changes)).items():
        _require_recordable(key, value)
    if "seed" in axes and seeds > 1:
        raise SettingError("seed is in the grid, so leave out seeds")
    if (total := prod(map(len, axes.values())) * seeds) > _MOST_RUNS:
        raise TooLargeError(f"the grid times seeds is {total:,} runs; a sweep takes at most {_MOST_RUNS:,}")
    found, version, tasks = find_experiment(experiment), versions().get("neuronet"), {}
    keys = [key for key in axes if key != "seed"]
    with found.loaded() as loaded:
        for values in product(*axes.values()):
            asked = {**changes, **dict(zip(axes, values, strict=True))}
            first: Any = plain(loaded.settings(asked, quick)).get("seed")
            if seeds > 1 and not isinstance(first, int):
                raise SettingError(f"{found.name} needs a whole-number setting called seed to be run for {seeds} seeds")
            for own in [asked] + [asked | {"seed": first + step} for step in range(1, seeds)]:
                settings = plain(loaded.settings(own, quick))
                point = {key: settings.get(key) for key in (*keys, "seed")}
                tasks[identity(settings)] = Task(found, version, own, quick, settings, point)

    def distinct(key: str) -> list[Any]:
        return list({written(task.point[key]): task.point[key] for task in tasks.values()}.values())

    return Plan(found, {key: distinct(key) for key in keys}, distinct("seed"), list(tasks.values()))


def _require_recordable(key: str, value: object) -> None:
    """Saved runs are known by their settings in JSON, where one function or object would pass for another."""

    def check(each: object) -> None:
        if not isinstance(each, PurePath) and not hasattr(each, "tolist"):
            raise SettingError(f"a sweep cannot record a {type(each).__name__} as {key}; use numbers, text or lists")

    json.dumps(value, default=check)


def _axes(grid: Mapping[str, Iterable[object]], changes: Mapping[str, object]) -> dict[str, list[object]]:
    if not isinstance(grid, Mapping):
        raise SettingError(f"grid must be a dict of settings and their values, not {grid!r}")
    axes = {}
    for key, values in grid.items():
        axes[key] = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else []
        if not axes[key]:
            raise SettingError(f"the grid needs a list of one or more values for {key}, not {values!r}")
        if key in changes:
            raise SettingError(f"{key} is both in the grid and set to one value")
    return axes
