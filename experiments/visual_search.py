"""Section 11.5: how many fixations it takes to find a target, with its model primed and without."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Literal

import numpy as np

from neuronet.data.datasets import Dataset
from neuronet.errors import SettingError
from neuronet.experiments import common
from neuronet.experiments.catalogue import Report
from neuronet.layers.fixations import Fixations
from neuronet.layers.learning import randomness
from neuronet.layers.model import Model
from neuronet.progress import progress
from neuronet.view.style import BLUE, GREY, figure

QUICK = common.QUICK | {"classes": 4, "trials": 2, "distractors": (1, 7), "network": "rounds=0", "preset": "tuned"}
_CELL, _JITTER = 38, 3  # objects lie in the cells of a square array, a little off their centres


@dataclass(frozen=True)
class Settings(common.Settings):
    data: Literal["mnist", "symbols"] = "symbols"
    classes: int | None = 16
    units: int | None = 16
    trials: int = 6  # with each class as the target, at each point
    distractors: tuple[int, ...] = (1, 3, 7, 15)

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(set(self.distractors)) < 2 or min(self.distractors) < 0:
            raise SettingError(f"distractors must list at least two counts of 0 or more, not {self.distractors}")


def by_likeness(model: Model, data: Dataset) -> np.ndarray:
    """For each class the others, from most like it to least, by the correlation of their mean images."""
    classes, images = common.class_numbers(model, data), np.asarray(data.images).reshape(len(data), -1)
    likeness = np.corrcoef([images[classes == c].mean(axis=0) for c in range(len(model.labels))])
    np.fill_diagonal(likeness, np.inf)
    return np.argsort(-likeness, axis=1)[:, 1:]


def display(
    examples: list[np.ndarray], target: int, distractor: int, count: int, cells: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The target among `count` examples of the distractor, and its (x, y)."""
    image = np.zeros((cells * _CELL,) * 2, np.uint8)
    chosen = np.transpose(np.divmod(random.choice(cells**2, count + 1, replace=False), cells))
    places = chosen * _CELL + _CELL // 2 + random.integers(-_JITTER, _JITTER + 1, chosen.shape)
    for shown, place in zip([target] + [distractor] * count, places, strict=True):
        common.paste(image, random.choice(examples[shown]), place)
    return image, places[0, ::-1]


def arrival(path: Fixations, target: np.ndarray, most: int) -> int:
    """The number of the first fixation in the target's cell; one that never comes counts as `most` + 1."""
    there = np.flatnonzero(abs(path.points - target).max(axis=1, initial=0) < _CELL // 2)
    return int(there[0]) + 1 if len(there) else most + 1


def searched(
    fixations: Callable[..., list[Fixations]], shown: list[tuple[np.ndarray, np.ndarray]], most: int
) -> tuple[list[Fixations], list[int]]:
    """The path and the arrival in each display. Most primed searches end at once, so two fixations are tried first."""
    paths = fixations([image for image, _ in shown], count=2)
    if longer := [k for k, (path, (_, at)) in enumerate(zip(paths, shown, strict=True)) if arrival(path, at, 2) > 2]:
        for k, path in zip(longer, fixations([shown[k][0] for k in longer], count=most), strict=True):
            paths[k] = path
    return paths, [arrival(path, at, most) for path, (_, at) in zip(paths, shown, strict=True)]


def run(settings: Settings, report: Report) -> None:
    train, test = settings.split()
    counts, cells = sorted(set(settings.distractors)), int(np.ceil(np.sqrt(max(settings.distractors) + 1)))
    for preset in settings.presets:
        model = settings.detector(preset, train)
        classes, others = common.class_numbers(model, test), by_likeness(model, train)
        examples = [np.asarray(test.images)[classes == c] for c in range(len(model.labels))]
        # S takes a low count too, so that a search goes on until it has seen every object.
        tau = max(model.settings.features // 4, 1)
        plot = figure(14, 4.6)
        ax, *pictures = plot.subplots(1, 3, width_ratios=[1.3, 1, 1])
        for (priming, colour), (likeness, line) in product(
            {"primed": BLUE, "unprimed": GREY}.items(), {"like": "o-", "unlike": "s--"}.items()
        ):
            taken, found = np.zeros((2, len(counts), len(model.labels), settings.trials))
            random = randomness(settings.seed, f"{likeness} displays")  # the same with and without priming
            for k, target in progress(list(np.ndindex(taken.shape[:2])), f"Searching, {priming}"):
                distractor, most = others[target, 0 if likeness == "like" else -1], 2 * counts[k] + 2
                shown = [
                    display(examples, target, distractor, counts[k], cells, random) for _ in range(settings.trials)
                ]
                cue, least = (model.labels[target], tau) if priming == "primed" else (None, None)
                paths, taken[k, target] = searched(partial(model.fixations, cue=cue, tau=least), shown, most)
                found[k, target] = taken[k, target] <= most
            means, name = taken.mean(axis=(1, 2)), f"{preset}-{priming}-{likeness}"
            for count, mean in zip(counts, means, strict=True):
                report.figure(f"{name}-fixations-{count}", mean)
            report.figure(f"{name}-slope", np.polyfit(counts, means, 1)[0])
            report.figure(f"{name}-found", found.mean())
            errors = taken.std(axis=(1, 2)) / np.sqrt(taken[0].size)
            ax.errorbar(counts, means, errors, fmt=line, color=colour, capsize=3, label=f"{priming}, {likeness}")
            if likeness == "like":
                picture, last = pictures[priming == "unprimed"], int(taken[-1, -1, -1])
                replace(paths[-1], points=paths[-1].points[:last]).plot(picture)
                picture.set_title(f"{priming}: the path to {model.labels[-1]}", parse_math=False)
        ax.set(
            title=preset, xlabel="distractors", ylabel="fixations to reach the target", ylim=(0, None), xticks=counts
        )
        ax.legend()
        report.plot(preset, plot)
