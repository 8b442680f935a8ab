"""Section 11.7: delayed match to sample. A sample, a delay, then the sample's class beside a distractor."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from neuronet.data.datasets import Dataset
from neuronet.engine import Phase, Recording, Simulator, play
from neuronet.errors import SettingError
from neuronet.experiments import common
from neuronet.experiments.catalogue import Report
from neuronet.experiments.pages import hints_of
from neuronet.layers.learning import randomness
from neuronet.layers.model import Model
from neuronet.view.page import script_page
from neuronet.view.style import figure
from neuronet.view.time_course import plot_time_course

QUICK = common.QUICK | {"classes": 4, "trials": 6, "steps": 4, "latency": 2, "network": "rounds=0 stride=2"}
_SHAPE, _APART = (40, 104), 32  # the display, and how far to either side of its centre the two objects lie


@dataclass(frozen=True)
class Settings(common.Settings):
    data: Literal["mnist", "symbols"] = "symbols"  # these need no resizing to the grid
    classes: int | None = 10
    units: int | None = 24
    trials: int = 60
    steps: int = 6  # of the sample, of the delay, and of the test once S has gated
    latency: int = 4  # the steps that S takes to gate U
    attractor: int | None = None  # None is twice the field that learning aims for

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.classes is not None and self.classes < 3:
            raise SettingError("classes must be at least 3: a target, a distractor and another")


@dataclass(frozen=True)
class Trials:
    samples: np.ndarray
    tests: np.ndarray
    targets: np.ndarray  # class numbers
    distractors: np.ndarray
    sides: np.ndarray  # -1 where the target is on the left, else 1

    def only(self, trial: int) -> Trials:
        return Trials(*(each[[trial]] for each in vars(self).values()))


def make_trials(settings: Settings, model: Model, data: Dataset) -> Trials:
    """The sample and the target are different examples of one class."""
    random, classes = randomness(settings.seed, "trials"), common.class_numbers(model, data)
    pairs = np.array([random.choice(len(model.labels), 2, replace=False) for _ in range(settings.trials)])
    sides, displays = random.choice([-1, 1], len(pairs)), np.zeros((2, len(pairs), *_SHAPE), np.uint8)
    for trial, ((target, distractor), side) in enumerate(zip(pairs, sides, strict=True)):
        for display, shown, offset in ((0, target, 0), (1, target, side), (1, distractor, -side)):
            image = data.images[random.choice(np.flatnonzero(classes == shown))]
            common.paste(displays[display, trial], image, (_SHAPE[0] // 2, _SHAPE[1] // 2 + offset * _APART))
    return Trials(displays[0], displays[1], pairs[:, 0], pairs[:, 1], sides)


def script(settings: Settings, trials: Trials) -> list[Phase]:
    """The subject must hold its gaze until the test, so S is clamped: on the centre, and then silent."""
    centre = np.zeros(_SHAPE, bool)
    centre[_SHAPE[0] // 2, _SHAPE[1] // 2] = True
    return [
        Phase("fixation", settings.latency, clamp={"S": centre}),
        Phase("sample", settings.steps, trials.samples, {"S": centre}),
        Phase("delay", max(settings.steps, settings.latency), clamp={"S": np.zeros(_SHAPE, bool)}),
        Phase("test, ungated", settings.latency + 1, trials.tests),
        Phase("test, gated", settings.steps, trials.tests),
    ]


def populations(model: Model, trials: Trials) -> dict[str, Callable[[Simulator], np.ndarray]]:
    """The share of each population that is on, in each trial."""
    target, distractor = model.patterns(trials.targets), model.patterns(trials.distractors)
    groups = {"target": target, "distractor": distractor, "other classes": ~(target | distractor)}

    def share(units: np.ndarray) -> Callable[[Simulator], np.ndarray]:
        return lambda simulator: np.mean(simulator.probe("A")[...], axis=1, where=units)

    return {name: share(units) for name, units in groups.items()}


def measure(simulator: Simulator, recording: Recording, trials: Trials) -> dict[str, float]:
    figures: dict[str, float] = {}
    for when, phase in (("delay", "delay"), ("ungated", "test, ungated"), ("end", "test, gated")):
        last = np.flatnonzero(recording.phases == phase)[-1]
        figures |= {f"{name.split()[0]}-{when}": recording[name][last].mean() for name in recording.names}
    trial, _, column = simulator.active("S").T
    on_target = abs(column - _SHAPE[1] // 2 - _APART * trials.sides[trial]) < _APART // 2
    return figures | {"target-selected": on_target.sum() / len(trials.sides)}


def run(settings: Settings, report: Report) -> None:
    train, test = settings.split()
    plot = figure(13, 3.8 * len(settings.presets))
    for preset, axes in zip(settings.presets, plot.subplots(len(settings.presets), 2, squeeze=False), strict=True):
        model = settings.detector(preset, train)
        trials = make_trials(settings, model, test)
        attractor = settings.attractor or round(2 * (model.settings.a_threshold + model.settings.margin))
        circuits = {"competition": "winner", "hold": True, "latency": settings.latency, "a_update": "random"}
        subject = model.dynamic(attractor=max(attractor, 1), **circuits)
        for condition, ax in zip(("intact", "cut"), axes, strict=True):
            simulator, recording = subject.fork(), Recording(**populations(model, trials))  # type: ignore[arg-type]
            if condition == "cut":
                simulator.lesion("M", "Cz" if model.settings.complexity else "Q")
            play(simulator, script(settings, trials), recording)
            for name, value in measure(simulator, recording, trials).items():
                report.figure(f"{preset}-{condition}-{name}", value)
            plot_time_course({name: recording[name] for name in recording.names}, recording.phases, ax)
            title = f"{preset}, {'intact' if condition == 'intact' else 'with M → Q cut'}"
            ax.set(title=title, ylabel="share of the population on in A", ylim=(-0.03, 1.15))
        first = trials.only(0)
        title = f"Match to sample, {preset}: the first trial"
        report.page(
            preset, script_page(subject, script(settings, first), populations(model, first), title, hints_of(model))
        )
    report.plot("time-course", plot)
