"""The memo's table 2 with the network and the trees in it, and how each method bears few examples and disturbances."""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from itertools import product
from math import inf
from statistics import fmean
from time import perf_counter
from timeit import repeat
from typing import Literal

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import auc, roc_auc_score, roc_curve

from neuronet.errors import SettingError, unknown
from neuronet.experiments.caltech_methods import METHODS, Scorer, SharedC1, trained
from neuronet.experiments.caltech_plots import plot_areas, plot_roc, plot_table
from neuronet.experiments.caltech_sets import LABELS, SETS, Part, disturbed, measures, split, validation_cut
from neuronet.experiments.catalogue import Report
from neuronet.experiments.common import words
from neuronet.experiments.methods import check_settings
from neuronet.progress import progress
from neuronet.settings import assignments, require_within

# fmt: off
QUICK = {
    "sets": "drawn", "splits": 2, "examples": "5", "sample": 12, "hmax": "prototypes=64",
    "fragments": "grid=32 candidates=100 fragments=6 depth=1 examples=24",
    "network": "grid=24 presentations=600", "trees": "grid=24 trees=10 views=200 pool=1024",
}
# Table 2: the ROC area and the least total error, each the best of three trials.
PUBLISHED = {
    "weizmann-faces": {"svm": (0.9900, 0.00), "fragments": (0.9898, 0.01), "hmax": (0.9990, 0.00)},
    "cows": {"svm": (0.9446, 0.2067), "fragments": (0.9030, 0.2000), "hmax": (0.9650, 0.1600)},
    "leaves": {"svm": (0.9410, 0.2541), "fragments": (0.8446, 0.1156), "hmax": (0.9820, 0.0515)},
    "faces": {"svm": (0.8593, 0.3687), "fragments": (0.8919, 0.2719), "hmax": (0.9911, 0.0533)},
    "motorbikes": {"svm": (0.9133, 0.3228), "fragments": (0.8268, 0.4412), "hmax": (0.9993, 0.0201)},
}
# fmt: on
PARTS = ("table", "leak", "examples", "disturbances", "time")
# What the amount is; and the amounts, of which the first changes nothing.
DISTURBANCES = {
    "clutter": ("squares of clutter", (0, 8, 24)),
    "shift": ("shift, in heights", (0, 0.1, 0.25)),
    "scale": ("scale", (1, 0.7, 1.4)),
}


@dataclass(frozen=True)
class Settings:
    sets: str = " ".join(PUBLISHED)
    methods: str = "svm fragments hmax network trees"
    parts: str = " ".join(PARTS)
    scored: Literal["test", "held-out"] = "test"  # held-out is a third of the training part
    seed: int = 0
    splits: int = 3
    study_splits: int = 1  # the first so many of them serve the examples and the disturbances too ...
    sample: int = 50  # ... with at most so many test images of each class
    examples: str = "5 10 30"  # of each class
    # KEY=VALUE changes to the settings of a method.
    hmax: str = ""
    fragments: str = ""
    network: str = ""
    trees: str = ""

    def __post_init__(self) -> None:
        require_within(self, {"seed": (0, inf), "splits": (1, inf), "study_splits": (1, self.splits)})
        require_within(self, {"sample": (1, inf)})
        for name, known in (("sets", SETS), ("methods", METHODS), ("parts", PARTS)):
            for word in words(getattr(self, name)) or [""]:
                if word not in known:
                    raise unknown(name[:-1], word, known)
        if not all(word.isdecimal() and int(word) > 1 for word in words(self.examples) or [""]):
            raise SettingError(f"examples must list whole numbers from 2, not {self.examples!r}")
        for method in ("hmax", "fragments", "network", "trees"):
            check_settings(method, "tuned", "classifier", self.changes(method))

    def listed(self, name: str) -> list[str]:
        return list(dict.fromkeys(words(getattr(self, name))))

    def changes(self, method: str) -> dict[str, str]:
        return assignments(words(vars(self).get(method.partition("-")[0], "")))

    def split(self, name: str, number: int, raw: bool = False) -> tuple[Part, Part]:
        train, test = split(name, number, self.seed, raw)
        return (train, test) if self.scored == "test" else validation_cut(train)

    def trained(self, method: str, train: Part, number: int, shared: SharedC1 | None = None) -> Scorer:
        return trained(method, train, self.changes(method), self.seed + number, shared)


def leak(train: Part, test: Part) -> float:
    """The ROC area of a forest that is given only the `measures` of each image."""
    train, test = (
        Part(np.array([measures(each) for each in part.images]), part.labels) if part.images.ndim == 3 else part
        for part in (train, test)
    )
    forest = RandomForestClassifier(20, min_samples_leaf=5, random_state=0).fit(*train)
    return roc_auc_score(test.labels, forest.predict_proba(test.images)[:, 1])


def report_table(curves: dict[tuple[str, str], list[tuple[np.ndarray, np.ndarray]]], report: Report) -> None:
    rows = []
    best: dict[str, dict[str, tuple[np.ndarray, np.ndarray, float]]] = defaultdict(dict)
    for (name, method), own in curves.items():
        areas, errors = np.array([(auc(false, true), (false + 1 - true).min()) for false, true in own]).T
        best[name][method] = (*own[areas.argmax()], areas.max())
        memo, row = PUBLISHED.get(name, {}).get(method.removesuffix("-book"), (None, None)), [name, method]
        for measure, values, top, published in zip(("auc", "error"), (areas, errors), (max, min), memo, strict=True):
            spread = values.std(ddof=1) if len(values) > 1 else np.nan
            report.figure(f"{method}-{name}-{measure}", values.mean(), published)
            report.figure(f"{method}-{name}-{measure}-spread", spread)
            report.figure(f"{method}-{name}-{measure}-best", top(values), published)
            row += [f"{values.mean():.4f} ± {spread:.4f}".removesuffix(" ± nan"), f"{top(values):.4f}"]
            row.append("" if published is None else f"{published:.4f}")
        rows.append(row)
    report.plot(
        "table-2", plot_table(("set", "method", "ROC area", "best", "memo", "least error", "best", "memo"), rows)
    )
    report.plot("roc", plot_roc(best))


def report_studies(areas: dict[tuple[str, float, str, str], list[float]], report: Report) -> None:
    """`areas` has those of each split, by the kind of study, its amount, the method and the set."""
    by_set: dict[tuple[str, float, str], list[float]] = defaultdict(list)
    for (kind, amount, method, name), own in areas.items():
        report.figure(f"{method}-{name}-{kind}-{amount}-auc", fmean(own))
        by_set[kind, amount, method].append(fmean(own))
    panels: dict[str, dict[str, dict[float, float]]] = defaultdict(lambda: defaultdict(dict))
    for (kind, amount, method), own in by_set.items():
        panels[kind][method][amount] = fmean(own)
        report.figure(f"{method}-{kind}-{amount}-auc", panels[kind][method][amount])
    if "examples" in panels:
        report.plot("examples", plot_areas({"examples of each class": panels.pop("examples")}, "Mean of the sets"))
    if panels:
        named = {DISTURBANCES[kind][0]: own for kind, own in panels.items()}
        report.plot("disturbances", plot_areas(named, "Disturbed test images; mean of the sets"))


def report_times(settings: Settings, report: Report) -> None:
    """On one set, with nothing shared."""
    sets = settings.listed("sets")
    train, test = settings.split("faces" if "faces" in sets else sets[0], 0)
    images = test.first(settings.sample).images
    for method in settings.listed("methods"):
        settings.trained(method, train.first(5), 0)(images[:2])  # compiles the kernels
        start = perf_counter()
        scores = settings.trained(method, train, 0)
        report.figure(f"{method}-training-seconds", perf_counter() - start)
        report.figure(f"{method}-image-seconds", min(repeat(partial(scores, images), repeat=2, number=1)) / len(images))


def run(settings: Settings, report: Report) -> None:
    parts, shared = settings.listed("parts"), SharedC1()
    curves = defaultdict(list)
    areas: dict[tuple[str, float, str, str], list[float]] = defaultdict(list)
    cells = list(product(settings.listed("sets"), range(settings.splits), settings.listed("methods")))
    for name, number, method in progress(cells, "Comparing"):
        train, test = settings.split(name, number)
        studied, few = parts if number < settings.study_splits else [], test.first(settings.sample)
        if "table" in parts or "disturbances" in studied:
            scores = settings.trained(method, train, number, shared)
        if "table" in parts:
            curves[name, method].append(roc_curve(test.labels, scores(test.images), pos_label=LABELS[1])[:2])
        if "disturbances" in studied:
            plain, random = (
                roc_auc_score(few.labels, scores(few.images)),
                np.random.default_rng([settings.seed, number]),
            )
            for kind, (_, (neutral, *amounts)) in DISTURBANCES.items():
                areas[kind, neutral, method, name].append(plain)
                for amount in amounts:
                    images = disturbed(few, kind, amount, random)
                    areas[kind, amount, method, name].append(roc_auc_score(few.labels, scores(images)))
        for count in map(int, settings.listed("examples") if "examples" in studied else []):
            scores = settings.trained(method, train.first(count), number, shared)
            areas["examples", count, method, name].append(roc_auc_score(few.labels, scores(few.images)))
    if curves:
        report_table(curves, report)
    for name, raw in product(settings.listed("sets") if "leak" in parts else [], (False, True)):
        leaks = [leak(*settings.split(name, number, raw)) for number in range(settings.splits)]
        report.figure(f"leak-{name}{'-raw' * raw}-auc", fmean(leaks))
    report_studies(areas, report)
    if "time" in parts:
        report_times(settings, report)
