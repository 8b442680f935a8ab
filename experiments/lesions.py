"""Damage to the network, and damage to the image: how gracefully the network and the algorithms give way."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from PIL import Image

from neuronet.data.datasets import Dataset
from neuronet.data.scenes import Scene, make_scene
from neuronet.errors import SettingError
from neuronet.experiments import common
from neuronet.experiments.catalogue import Report
from neuronet.experiments.methods import Detector, check_settings, train_classifier, train_detector
from neuronet.layers.learning import randomness
from neuronet.progress import progress
from neuronet.settings import assignments
from neuronet.view.style import COLOURS, figure
from neuronet.vision.scoring import Truth, score

QUICK = common.QUICK | {
    **{"preset": "tuned", "classes": 3, "test": 60, "scenes": 1, "shares": (0, 0.5, 1), "repeats": 1},
    **{
        "network": "rounds=0",
        "trees": "trees=10",
        "counting": "views=600 trees=4 locators=4 pool=256 examples=16 copies=60",
    },
}
_LESIONS = {"A": ("A", None), "W": ("W", None), "synapses": ("W", "A")}
# The levels of each, and what they are.
_DEGRADATIONS: dict[str, tuple[tuple[float, ...], str]] = {
    "occlusion": ((0, 0.2, 0.35, 0.5, 0.65), "share of the object hidden"),
    "noise": ((0, 10, 20, 40, 80), "standard deviation, grey levels"),
    "contrast": ((0.05, 0.1, 0.2, 0.5, 1), "share of the full contrast"),
    "scale": ((0.6, 0.8, 1, 1.4, 2), "size of the object"),
    "rotation": ((0, 10, 20, 30, 45), "degrees"),
}
_OBJECTS, _CLUTTER, _SHAPE = 3, 8, (96, 128)


@dataclass(frozen=True)
class Settings(common.Settings):
    data: Literal["mnist", "symbols"] = "mnist"
    train: int | None = 5000
    test: int | None = 1000
    units: int | None = 24
    shares: tuple[float, ...] = (0, 0.25, 0.5, 0.75, 0.9, 0.97)
    repeats: int = 3  # random lesions at each share
    scenes: int = 20  # at each level of a degradation
    trees: str = ""  # KEY=VALUE changes to the randomized trees
    counting: str = ""  # likewise for the counting detector with its trees

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.shares or not all(0 <= share <= 1 for share in self.shares):
            raise SettingError(f"shares must lie from 0 to 1, not {self.shares}")
        check_settings("trees", "tuned", "classifier", self.of("trees"))
        check_settings("counting", "tuned", "detector", self.of("counting"))

    def of(self, method: str) -> dict[str, Any]:
        return assignments(common.words(getattr(self, method)))


def damaged_rates(settings: Settings, train: Dataset, test: Dataset) -> dict[str, list[float]]:
    truth, rates = common.labels_of(test), {}

    def curve(rate: Callable[[float, int], float]) -> list[float]:
        shares = progress(settings.shares, "Lesioning")
        return [
            float(np.mean([rate(share, seed) for seed in range(settings.repeats if share else 1)])) for share in shares
        ]

    for preset in settings.presets:
        model = settings.classifier(preset, train)
        for name, where in _LESIONS.items():
            rates[f"{preset}-{name}"] = curve(
                lambda share, seed, model=model, where=where: (  # type: ignore[misc]
                    model.lesioned(*where, share=share, seed=seed).classify(test.images).accuracy(truth)
                )
            )
    forest = train_classifier(train, method="trees", seed=settings.seed, **settings.of("trees"))
    leaves = forest.leaves(test.images)

    def with_fewer_trees(share: float, seed: int) -> float:
        kept = randomness(seed, "trees").permutation(leaves.shape[1])[round(share * leaves.shape[1]) :]
        return forest.named(forest.forest.aggregate(leaves[:, kept])).accuracy(truth) if len(kept) else np.nan

    return rates | {"trees": curve(with_fewer_trees)}


def _occluded(crop: np.ndarray, share: float, side: int) -> np.ndarray:
    turned = np.rot90(crop, side).copy()
    inked = np.flatnonzero(turned.max(axis=1) > 127)
    if share and len(inked):
        turned[: inked[0] + round(share * (inked[-1] - inked[0] + 1))] = 0
    return np.rot90(turned, -side)


def degraded(data: Dataset, kind: str, level: float, seed: int) -> Scene:
    """One seed gives the same objects at every level."""
    random = np.random.default_rng(seed)
    which = random.choice(len(data), _OBJECTS, replace=False)
    crops, sides = [data.images[k] for k in which], random.integers(4, size=_OBJECTS)
    if kind == "occlusion":
        crops = [_occluded(crop, level, side) for crop, side in zip(crops, sides, strict=True)]
    elif kind == "rotation":
        turns = zip(map(Image.fromarray, crops), level * (-1) ** sides, strict=True)
        crops = [np.asarray(crop.rotate(turn, Image.Resampling.BICUBIC)) for crop, turn in turns]
    size = level if kind == "scale" else 1
    shape = round(_SHAPE[0] * max(size, 1)), round(_SHAPE[1] * max(size, 1))
    scene = make_scene(crops, common.labels_of(data)[which], shape, _CLUTTER, data.images, 6, (size, size), seed)
    pixels = scene.image * (level if kind == "contrast" else 1.0)
    if kind == "noise":
        pixels += random.normal(0, level, shape)
    return replace(scene, image=pixels.round().clip(0, 255).astype(np.uint8))


def average_precision(detector: Detector, scenes: Sequence[Scene]) -> float:
    found = [detector.detect(scene.image, -np.inf) for scene in scenes]
    return score(found, [Truth(scene.boxes, scene.labels) for scene in scenes]).average_precision


def _draw(report: Report, ax: Axes, levels: Sequence[float], curves: Mapping[str, Sequence[float]], name: str) -> None:
    for (label, values), colour in zip(curves.items(), COLOURS, strict=False):
        ax.plot(levels, values, "s--" if label.startswith("book") else "o-", color=colour, label=label)
        for level, value in zip(levels, values, strict=True):
            report.figure(f"{label}-{name}-{level:g}", value)
    ax.set_ylim(0, 1.03)


def run(settings: Settings, report: Report) -> None:
    train, test = settings.split()
    ax = figure(7, 4.6).subplots(subplot_kw={"xlabel": "share lost", "ylabel": "recognition rate"})
    _draw(report, ax, settings.shares, damaged_rates(settings, train, test), "lost")
    ax.legend()
    ax.set_title("Units of A or W, synapses from W to A, or trees lost")
    report.plot("lesions", ax)

    detectors: dict[str, Detector] = {preset: settings.detector(preset, train) for preset in settings.presets}
    detectors["counting"] = train_detector(train, method="counting", seed=settings.seed, **settings.of("counting"))
    seeds, plot = randomness(settings.seed, "scenes").integers(1 << 31, size=settings.scenes).tolist(), figure(16, 6)
    pictures, axes = plot.subplots(2, len(_DEGRADATIONS), height_ratios=[2, 3])
    for (kind, (levels, meaning)), picture, ax in zip(
        progress(list(_DEGRADATIONS.items()), "Detecting"), pictures, axes, strict=True
    ):
        sets = [[degraded(test, kind, level, seed) for seed in seeds] for level in levels]
        curves = {name: [average_precision(each, scenes) for scenes in sets] for name, each in detectors.items()}
        _draw(report, ax, levels, curves, kind)
        ax.set_xlabel(meaning)
        picture.imshow(sets[-2][0].image, cmap="gray", vmin=0, vmax=255)
        picture.set(title=f"{kind} {levels[-2]:g}", xticks=[], yticks=[])
    axes[0].set_ylabel("average precision")
    axes[0].legend()
    report.plot("degradations", plot)
