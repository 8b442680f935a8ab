"""Figures 10.10 and 10.11: scenes of the 62 digits and letters, with every symbol found and named."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from neuronet.data.datasets import Dataset
from neuronet.data.scenes import Scene, make_scene
from neuronet.data.symbols import NAMES, make_symbols
from neuronet.errors import SettingError, require_whole, unknown
from neuronet.experiments import scene_common as common
from neuronet.experiments.catalogue import Report
from neuronet.experiments.common import words
from neuronet.experiments.compare_trials import Trial
from neuronet.experiments.methods import check_settings, train_detector
from neuronet.reference.counting.search import search
from neuronet.reference.counting.training import prepared
from neuronet.reference.scenes import preset
from neuronet.reference.scenes.clustering import Clustering
from neuronet.settings import assignments
from neuronet.view.scenes import plot_coverage, plot_names
from neuronet.view.style import BLUE, ORANGE, figure
from neuronet.vision.scoring import match

QUICK = {
    "classes": 11,
    "examples": 8,
    "depth": 1,
    "scenes": 2,
    "methods": "trees",
    "trees": "views=1500 trees=8 locators=8 pool=512 examples=32 copies=100",
}
_METHODS = ("trees", "book", "network")
_SEEDS = ("0", "4", "7", "a")  # the classes whose models the book takes in turn
_PUBLISHED = {"0": 6, "0-4-7-a": 20}  # classes with more than 28 of 32 examples hit
_COVERED = 28 / 32
_ANYWHERE = 16  # the book counts a hit on any part of an example


@dataclass(frozen=True)
class Settings(common.Settings):
    methods: str = "trees book network"  # the pipeline with its defaults, and with the preset book; the network
    network: str = ""  # KEY=VALUE changes to the network's settings
    classes: int = 62  # the ten digits, then the small letters and the capitals
    examples: int = 32  # of each class, as in the book
    depth: int = 3  # of the deepest clustering tree
    scenes: int = 100
    symbols: int = 30  # in a scene of 240x320
    largest: float = 1.0  # each symbol, already deformed, is enlarged by up to this factor, and the scene with them
    clutter: int = 0  # 6x6 pieces of symbols in a scene

    def check(self) -> None:
        super().check()
        require_whole("classes", self.classes, 11, len(NAMES))
        require_whole("depth", self.depth, 1, 8)
        if not 1 <= self.largest <= 4:
            raise SettingError(f"largest must be from 1 to 4, not {self.largest}")
        for method in set(words(self.methods)) - set(_METHODS):
            raise unknown("method", method, _METHODS)
        check_settings("network", "tuned", "detector", assignments(words(self.network)))


def training_data(settings: Settings) -> Dataset:
    return make_symbols(settings.examples, NAMES[: settings.classes], 2 * settings.seed)


def make_scenes(settings: Settings) -> list[Scene]:
    """Symbols of random classes, in deformations that are not among the examples and are each used once."""
    random, count = np.random.default_rng(settings.seed), settings.scenes * settings.symbols
    fresh = make_symbols(-(-count // settings.classes), NAMES[: settings.classes], 2 * settings.seed + 1)
    images, labels = np.asarray(fresh.images), np.asarray(fresh.labels)
    shape, scales = (round(240 * settings.largest), round(320 * settings.largest)), (1, settings.largest)
    return [
        make_scene(images[some], labels[some], shape, settings.clutter, scales=scales, seed=int(random.integers(2**31)))
        for some in random.permutation(len(fresh))[:count].reshape(settings.scenes, -1)
    ]


def clustering(settings: Settings, data: Dataset, name: str, **own: Any) -> Clustering:
    chosen = preset(name, settings.asked | own)
    names, examples, *_ = prepared(data, None, chosen.models)
    return Clustering(examples, names, chosen, [], np.random.default_rng(settings.seed))


def sequential_coverage(settings: Settings, data: Dataset, report: Report) -> Figure:
    """The book's four models, one more each time."""
    plot, book, hits = figure(13, 3.4), clustering(settings, data, "book"), []
    for count, (label, ax) in enumerate(zip(_SEEDS, plot.subplots(1, len(_SEEDS)), strict=True), 1):
        model, name = book.class_model(book.labels.index(label)), "-".join(_SEEDS[:count])
        if count == 1:
            report.figure("features-of-0", len(model.sparse.features), 32)
            report.figure("loosened-tau-of-0", model.sparse.tau, 19)
        hits.append(book.hit(model, _ANYWHERE))
        shares = book.coverage(np.any(hits, axis=0))
        report.figure(f"classes-covered-by-{name}", int(sum(shares > _COVERED)), _PUBLISHED.get(name))
        plot_coverage(np.rint(shares * settings.examples), settings.examples, ax)
        ax.set_title(f"the models of {', '.join(_SEEDS[:count])}")
    return plot


def tree_coverage(settings: Settings, data: Dataset, image: np.ndarray, report: Report) -> Figure:
    """The balance of section 10.3: a deeper tree gives more models, which should each have fewer candidates."""
    plot, depths, totals, means = figure(5.5, 4.2), range(settings.depth + 1), [], []
    for depth in depths:
        tree = clustering(settings, data, "tuned", clustering="tree", clusters=2**depth)
        models = list(tree.models().values())
        shares = tree.coverage(np.any([tree.hit(model, tree.preset.models.near) for model in models], axis=0))
        counts = [len(hits) for hits in search(models, [image], step_two=False)]
        report.figure(f"classes-covered-at-depth-{depth}", int(sum(shares > _COVERED)))
        report.figure(f"candidates-at-depth-{depth}", sum(counts))
        totals.append(sum(counts))
        means.append(np.mean(counts))
    ax = plot.subplots()
    ax.plot(depths, totals, "o-", color=BLUE, label="of all the models")
    ax.plot(depths, means, "s--", color=ORANGE, label="of one model")
    ax.set(title="clusters from a tree", xlabel="depth", ylabel="candidates in a scene", xticks=depths, ylim=(0, None))
    ax.legend()
    return plot


def plot_scenes(trials: list[Trial], scenes: list[Scene]) -> Figure:
    plot = figure(6 * len(trials), 4.8 * len(scenes))
    for trial, axes in zip(trials, plot.subplots(len(scenes), len(trials), squeeze=False).T, strict=True):
        for scene, found, ax in zip(scenes, trial.detections, axes, strict=False):
            right = match(found, scene.labels, scene.boxes)
            short = [replace(each, label=each.label[-1].upper()) if "upper-" in each.label else each for each in found]
            title = f"{trial.name}: {right.sum()} of {len(scene.labels)} right, {(~right).sum()} false"
            plot_names(scene.image, short, ax, right).set_title(title)
    return plot


def run(settings: Settings, report: Report) -> None:
    data, scenes, trials = training_data(settings), make_scenes(settings), []
    report.plot("coverage", sequential_coverage(settings, data, report))
    report.plot("tree-clusters", tree_coverage(settings, data, scenes[0].image, report))
    for name in dict.fromkeys(words(settings.methods)):
        own: dict[str, Any] = {"method": "counting", "preset": "book" if name == "book" else "tuned"} | settings.asked
        detector = train_detector(
            data, seed=settings.seed, **assignments(words(settings.network)) if name == "network" else own
        )
        trials.append(common.tried(name, detector, scenes, report, 250 if name == "book" else None))
    if trials:
        report.plot("scenes", plot_scenes(trials, scenes[:2]))
