"""Section 11.4: classes are learned one after another, and the earlier ones are tested as learning goes on."""

from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure

from neuronet.compiled import spans
from neuronet.data.datasets import Dataset
from neuronet.errors import SettingError, unknown
from neuronet.experiments import common
from neuronet.experiments.report import Report
from neuronet.layers.learning import BATCH, framed, passes_over, present, randomness
from neuronet.layers.model import Model
from neuronet.progress import progress
from neuronet.view.style import COLOURS, figure, name_ticks

QUICK = common.QUICK | {"classes": 4, "units": 8, "passes": 2, "test": 80}

# name: (its title, its preset, the changes to that)
RULES: dict[str, tuple[str, str, dict[str, object]]] = {
    "plain": ("plain Hebbian (equation 11.3)", "book", {"rule": "plain"}),
    "field": ("field-dependent (equation 11.8)", "book", {}),
    "gated": ("gated and stochastic", "tuned", {}),
    "ungated": ("the same, depression not gated", "tuned", {"depression_margin": None}),
}
ORDERS = ("sequential", "rehearsed", "interleaved")


@dataclass(frozen=True)
class Settings(common.Settings):
    train: int | None = 5000
    test: int | None = 1000
    units: int | None = 24
    passes: int | None = 2  # over the classes of a stage; the most that `tuned` would make is far more
    rules: str = " ".join(RULES)
    together: int = 2  # classes that are new at each stage
    rehearsal: float = 0.05  # in the `rehearsed` order, the share of presentations that are of earlier classes

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in common.words(self.rules):
            if name not in RULES:
                raise unknown("rule", name, RULES)
        if not self.chosen:
            raise SettingError(f"rules names no rule of the preset {self.preset}")
        if not 0 < self.rehearsal < 1:
            raise SettingError(f"rehearsal must be above 0 and below 1, not {self.rehearsal}")

    @property
    def chosen(self) -> list[str]:
        return [name for name in common.words(self.rules) if RULES[name][1] in self.presets]


def lessons(stages: np.ndarray, order: str, passes: int, rehearsal: float, seed: int) -> list[np.ndarray]:
    """The examples presented in each stage, given the stage that each is new in. Every order presents as many."""
    random = randomness(seed, "lessons")
    each = [random.permutation(np.flatnonzero(stages == k).repeat(passes)) for k in range(stages.max() + 1)]
    if order == "interleaved":
        return np.split(random.permutation(np.concatenate(each)), np.cumsum(list(map(len, each)))[:-1])
    for stage, shown in enumerate(each):
        if stage and order == "rehearsed":
            old = random.random(len(shown)) < rehearsal
            shown[old] = random.choice(np.flatnonzero(stages < stage), old.sum())
    return each


def history(model: Model, train: Dataset, test: Dataset, stages: list[np.ndarray]) -> np.ndarray:
    """The rate of each class after each stage, as (stage, class). Only classes that were taught so far compete."""
    examples, simulator = framed(model, train.images, common.class_numbers(model, train)), model.simulator()
    stack, truth = model.prepared(test.images), common.class_numbers(model, test)
    random, taught, rates = randomness(model.seed, "deformations"), np.zeros(len(model.labels), bool), []
    for shown in stages:
        for start, stop in spans(len(shown), BATCH):  # at one chance throughout: halving it would favour early classes
            which = shown[start:stop]
            present(model, simulator, examples.jittered(which, model.settings.jitter, random), examples.classes[which])
        taught[examples.classes[shown]] = True
        named = np.where(taught, model.votes_at_centre(stack).scores, -1).argmax(axis=1)
        rates.append(np.where(taught, np.bincount(truth, named == truth) / np.bincount(truth), np.nan))
    return np.array(rates)


def within_stage(model: Model, test: Dataset, new_in: np.ndarray) -> float:
    """The rate of the earlier classes when only those of the right stage compete."""
    truth, scores = common.class_numbers(model, test), model.votes_at_centre(model.prepared(test.images)).scores
    named = np.where(new_in == new_in[truth, None], scores, -1).argmax(axis=1)
    return float(np.mean((named == truth)[new_in[truth] < new_in.max()]))


def summary(rates: np.ndarray, new_in: np.ndarray) -> dict[str, float]:
    """Means over the classes. The earlier ones are all but those of the last stage."""
    fresh, earlier = rates[new_in, np.arange(len(new_in))], new_in < new_in.max()
    return {
        "rate": rates[-1].mean(),
        "earlier-when-new": fresh[earlier].mean(),
        "earlier-at-end": rates[-1, earlier].mean(),
        "forgotten": (fresh - rates[-1])[earlier].mean(),
    }


def plot_histories(histories: dict[str, dict[str, np.ndarray]], new_in: np.ndarray, labels: np.ndarray) -> Figure:
    names = [" ".join(labels[new_in == stage]) for stage in range(new_in.max() + 1)]
    plot = figure(1.4 + 3.1 * len(histories), 7.6)
    axes = plot.subplots(len(ORDERS), len(histories), sharex=True, sharey=True, squeeze=False)
    for column, (rule, orders) in zip(axes.T, histories.items(), strict=True):
        column[0].set_title(RULES[rule][0], size=10)
        for ax, (order, rates) in zip(column, orders.items(), strict=True):
            for c, stage in enumerate(new_in):
                ax.plot(rates[:, c], ".-", color=COLOURS[stage % len(COLOURS)], lw=1.2)
            ax.set(ylim=(-0.03, 1.03), xlabel="stage, by its new classes", ylabel=f"{order}: rate of each class")
            name_ticks(ax.xaxis, names)
            ax.label_outer()
    plot.suptitle("The rate of each class after each stage. A colour is the classes of one stage")
    return plot


def run(settings: Settings, report: Report) -> None:
    train, test = settings.split()
    labels, classes = np.unique(common.labels_of(train), return_inverse=True)
    if settings.together >= len(labels):
        raise SettingError(f"together must be below the number of classes, {len(labels)}, to leave a second stage")
    new_in = np.arange(len(labels)) // settings.together
    histories: dict[str, dict[str, np.ndarray]] = {rule: {} for rule in settings.chosen}
    for rule, order in progress([(rule, order) for rule in histories for order in ORDERS], "Learning in stages"):
        _, preset, changes = RULES[rule]
        # In overlapping subsets a unit serves old and new classes at once, which is another cause of forgetting.
        model = settings.untrained(preset, "classifier", train, overlap=0, networks=1, **changes)
        passes = passes_over(len(train), model.settings)
        stages = lessons(new_in[classes], order, passes, settings.rehearsal, settings.seed)
        histories[rule][order] = rates = history(model, train, test, stages)
        figures = summary(rates, new_in) | {"earlier-within-stage": within_stage(model, test, new_in)}
        for name, value in figures.items():
            if order != "interleaved" or name == "rate":  # there no class is earlier than another
                report.figure(f"{rule}-{order}-{name}", value)
    report.plot("rates", plot_histories(histories, new_in, labels))
