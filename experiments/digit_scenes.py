"""Figures 11.9 and 11.10: primed detection in scenes of digits, and recognition away from the centre."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

import numpy as np
from matplotlib.figure import Figure

from neuronet.data.datasets import Dataset
from neuronet.data.scenes import Scene, make_scene, scatter
from neuronet.engine import Simulator
from neuronet.errors import SettingError
from neuronet.experiments import common
from neuronet.experiments.catalogue import Report
from neuronet.layers.learning import randomness
from neuronet.layers.model import Model
from neuronet.progress import progress
from neuronet.view.style import BLUE, GREY, ORANGE, VERMILION, figure, name_ticks
from neuronet.vision.scoring import Truth, score

QUICK = common.QUICK | {"part": "held-out", "test": 60, "scenes": 3, "objects": 3, "network": "rounds=0"}
_NEAR = 3  # S selects an object if it is on within so many rows and columns of its centre


@dataclass(frozen=True)
class Settings(common.Settings):
    data: Literal["mnist", "symbols"] = "mnist"  # these need no resizing to the grid
    part: Literal["held-out", "test"] = "test"
    test: int | None = 500
    units: int | None = 32
    scenes: int = 40
    objects: int = 4  # in a scene, each of another class
    clutter: int = 12  # pieces of other digits in a scene
    side: int = 112  # of a scene
    lone_side: int = 64  # of the image in which one digit lies anywhere


def make_scenes(settings: Settings, data: Dataset) -> list[Scene]:
    random, labels, scenes = randomness(settings.seed, "scenes"), common.labels_of(data), []
    if settings.objects >= len(known := np.unique(labels)):
        raise SettingError(f"objects must be below the number of classes, {len(known)}, to leave a wrong cue")
    for seed in random.integers(1 << 31, size=settings.scenes).tolist():
        present = random.choice(known, settings.objects, replace=False)
        objects = [data.images[random.choice(np.flatnonzero(labels == label))] for label in present]
        scenes.append(make_scene(objects, present, (settings.side,) * 2, settings.clutter, data.images, seed=seed))
    return scenes


def centres(scene: Scene) -> np.ndarray:
    """The (row, column) of each object."""
    return (scene.boxes[:, :2] + scene.boxes[:, 2:] // 2)[:, ::-1].astype(int)


def primed_detection(model: Model, scenes: list[Scene]) -> dict[str, float]:
    """Each scene is searched under the cue of its first object, and under that of a class which is absent."""
    seen: dict[str, list[float]] = defaultdict(list)
    random = randomness(model.seed, "wrong cues")
    for scene in progress(scenes, "Searching under one cue"):
        cue, targets = scene.labels[0], centres(scene)
        places, named = model.search(scene.image, [cue])
        near = abs(places[:, 1:] - targets[0]).max(axis=1) <= _NEAR
        seen["cued-selected"].append(near.any())
        seen["candidates-a-pixel"].append(len(places) / scene.image.size)
        seen["cued-best"].append(near.any() and near[np.argmax(named.scores * (named.labels == cue))])

        places, named = model.search(scene.image, [random.choice(np.setdiff1d(model.labels, scene.labels))])
        for label, target in zip(scene.labels, targets, strict=True):
            near = abs(places[:, 1:] - target).max(axis=1) <= _NEAR
            seen["wrong-cue-selected"].append(near.any())
            if near.any():
                seen["wrong-cue-true-name"].append(named.labels[near][named.scores[near].argmax()] == label)
    names = ("cued-selected", "wrong-cue-selected", "candidates-a-pixel", "cued-best", "wrong-cue-true-name")
    return {name: float(np.mean(seen[name] or np.nan)) for name in names}


def every_class(model: Model, scenes: list[Scene]) -> tuple[dict[str, float], np.ndarray, np.ndarray]:
    """`detect` with each class evoked in turn: its rates, and the curves of recall and precision."""
    found = [model.detect(scene.image, threshold=-np.inf) for scene in progress(scenes, "Detecting")]
    scores = score(found, [Truth(scene.boxes, scene.labels) for scene in scenes])
    kept = scores.at(model.settings.threshold)
    rates = {"recall": kept.recall, "precision": kept.precision, "average-precision": scores.average_precision}
    return rates, scores.recall, scores.precision


def looking(model: Model, images: np.ndarray, place: np.ndarray | None = None) -> Simulator:
    """The network after one step with no cue: S is silent and all of U reaches W, unless a `place` is selected."""
    simulator = model.simulator()
    simulator.show(images)
    simulator.clamp("M", np.zeros(simulator.network["M"].shape, bool))
    if place is not None:
        simulator.gate("S", [[0, *place]])
    simulator.step()
    return simulator


def off_centre(classifier: Model, detector: Model, data: Dataset, canvases: np.ndarray) -> dict[str, float]:
    """The rates on the same objects, centred and then placed anywhere."""
    truth = common.labels_of(data)
    places, named = detector.search(canvases, detector.labels)
    order = np.argsort(-named.scores, kind="stable")
    images, best = np.unique(places[order, 0], return_index=True)  # an image where S selects nothing is an error
    return {
        "centred": classifier.classify(data.images).accuracy(truth),
        "bottom-up": classifier.recognize(canvases).accuracy(truth),
        "fixed-window": classifier.named(classifier.votes_at_centre(canvases)).accuracy(truth),
        "ungated": classifier.named(classifier.vote(looking(classifier, canvases))).accuracy(truth),
        "detector-centred": detector.classify(data.images).accuracy(truth),
        "top-down": np.sum(named.labels[order[best]] == truth[images]) / len(truth),
    }


def plot_priming(model: Model, scene: Scene, title: str) -> Figure:
    cues = scene.labels[:2]
    plot = figure(4.4 * (len(cues) + 1), 4.8)
    plot.suptitle(f"{title}: the cue in A decides what S counts")
    axes = plot.subplots(1, len(cues) + 1, subplot_kw={"xlabel": "column", "ylabel": "row"})
    axes[0].imshow(scene.image, cmap="gray")
    axes[0].set_title("the scene")
    for ax, cue, (row, column) in zip(axes[1:], cues, centres(scene), strict=False):
        simulator = model.cued(cue)
        simulator.show(scene.image)
        field = ax.imshow(simulator.probe("S", "field")[0], cmap="gray", vmin=0, vmax=model.settings.features)
        ax.plot(*simulator.active("S")[:, :0:-1].T, ".", ms=5, mew=0, color=VERMILION, label="on in S")
        ax.plot(column, row, "o", ms=16, mfc="none", mew=1.5, color=BLUE, label="the cued object")
        ax.set_title(f"S with {cue} evoked", parse_math=False)
    plot.colorbar(field, ax=axes, label="field of S: features found", shrink=0.8)
    plot.legend(*axes[1].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return plot


def plot_gating(model: Model, scene: Scene, title: str) -> Figure:
    places = {"S silent: all of U": None} | {
        f"S selects the {label}": place for label, place in zip(scene.labels[:2], centres(scene), strict=False)
    }
    plot = figure(4.4 * len(places), 7)
    plot.suptitle(f"{title}: W and the vote of A, without and with gating")
    for (top, bottom), (name, place) in zip(plot.subplots(2, len(places)).T, places.items(), strict=True):
        simulator = looking(model, scene.image, place)
        plot.colorbar(top.imshow(simulator.probe("W")[0].sum(axis=2), vmin=0), label="features on")
        top.set_title(name, parse_math=False)
        top.set(xlabel="column of W", ylabel="row of W")
        bottom.bar_label(
            bottom.bar(range(len(model.labels)), model.vote(simulator).units[0], color=GREY if place is None else BLUE)
        )
        bottom.set(xlabel="class", ylabel="units on in A", ylim=(0, 1.1 * model.subsets.shape[1]))
        name_ticks(bottom.xaxis, model.labels)
    return plot


def plot_rates(rates: dict[str, float], recall: np.ndarray, precision: np.ndarray, title: str) -> Figure:
    plot = figure(12, 4.4)
    plot.suptitle(title)
    left, right = plot.subplots(1, 2, width_ratios=[2, 1])
    for names, colour, model in ((list(rates)[:4], BLUE, "the classifier"), (list(rates)[4:], ORANGE, "the detector")):
        left.bar_label(left.bar(names, [rates[name] for name in names], color=colour, label=model), fmt="{:.1%}")
    left.set(title="one object, centred or anywhere", ylabel="recognition rate", ylim=(0, 1.08))
    left.legend(loc="upper center")
    right.plot(recall, precision, color=ORANGE)
    right.set(title="scenes, every class evoked", xlabel="recall", ylabel="precision", xlim=(0, 1.02), ylim=(0, 1.02))
    return plot


def run(settings: Settings, report: Report) -> None:
    train, test = settings.split()
    scenes = make_scenes(settings, test)
    canvases, _ = scatter(test.images, (settings.lone_side,) * 2, seed=settings.seed)
    for preset in settings.presets:
        detector = settings.detector(preset, train)
        detection, recall, precision = every_class(detector, scenes)
        for name, value in (
            {"tau": detector.settings.tau or 0} | primed_detection(detector, scenes) | detection
        ).items():
            report.figure(f"{preset}-{name}", value)
        rates = off_centre(settings.classifier(preset, train, upright=False), detector, test, canvases)
        for name, value in rates.items():
            report.figure(f"{preset}-{name}-rate", value)
        report.plot(f"{preset}-priming", plot_priming(detector, scenes[0], preset))
        report.plot(f"{preset}-gating", plot_gating(detector, scenes[0], preset))
        report.plot(f"{preset}-rates", plot_rates(rates, recall, precision, preset))
