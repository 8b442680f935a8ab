"""Section 10.1: three grey-level objects, learned from one prototype each, found by one model and named by trees."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from matplotlib.figure import Figure

from neuronet.data.scenes import Scene, make_scene
from neuronet.experiments import scene_common as common
from neuronet.experiments.catalogue import Report
from neuronet.experiments.compare_trials import Trial
from neuronet.experiments.object_views import view
from neuronet.reference.scenes import SceneDetector, train_scene_detector
from neuronet.view.counting import plot_sparse_model
from neuronet.view.scenes import plot_names
from neuronet.view.style import figure
from neuronet.vision.scoring import match

QUICK = {
    "preset": "tuned",
    "scenes": 3,
    "backgrounds": 4,
    "trees": "views=2000 trees=12 locators=8 pool=512 copies=200",
}
PIECES = {"duck": 0, "block": 1, "cat": 3}  # of COIL-20, in place of the knight, the rook and the queen
_SEEN, _UNSEEN = (2, 4, 6, 8), (5, 7, 9)  # the other objects: in the training backgrounds, and only in the test
_GRID, _SIDE = 40, 64


@dataclass(frozen=True)
class Settings(common.Settings):
    preset: Literal["both", "book", "tuned"] = "both"
    scenes: int = 100  # each has the three objects and three others
    backgrounds: int = 40  # scenes without the three, to learn from
    angle: int = 20  # an object is turned from its prototype by up to so many degrees
    clutter: int = 40  # 8x8 pieces of the others, which fall on the objects too


def scene_of(settings: Settings, random: np.random.Generator, *, test: bool) -> Scene:
    """The objects are from 1 to 1.6 times the size of the grid."""
    numbers = random.choice(_SEEN + _UNSEEN, 3) if test else random.choice(_SEEN, 6)
    others, steps = [view(k, 5 * int(random.integers(72)), _SIDE) for k in numbers], settings.angle // 5
    pieces = [view(k, 5 * int(random.integers(-steps, steps + 1)), _SIDE) for k in PIECES.values() if test]
    labels, seed = [*PIECES][: len(pieces)] + ["other"] * len(others), int(random.integers(1 << 31))
    return make_scene(pieces + others, labels, (180, 240), settings.clutter, others, 8, (_GRID / _SIDE, 1), seed)


def plot_examples(detector: SceneDetector, prototypes: list[np.ndarray], trial: Trial, scenes: list[Scene]) -> Figure:
    plot = figure(13, 7.2)
    first, second, *axes = plot.subplots(2, 3).ravel()
    plot_names(np.hstack(prototypes), [], first).set_title(f"the prototypes: {', '.join(PIECES)}")
    model = detector.sparse_model(detector.cues[0])
    plot_sparse_model(model, detector.framing.grid, second).set_title(f"{trial.name}: the model of their union")
    for scene, found, ax in zip(scenes, trial.detections, axes, strict=False):
        right = match(found, scene.labels, scene.boxes)
        plot_names(scene.image, found, ax, right).set_title(f"{right.sum()} of 3 right, {(~right).sum()} false")
    return plot


def run(settings: Settings, report: Report) -> None:
    random, prototypes = np.random.default_rng(settings.seed), [view(k, 0, _GRID) for k in PIECES.values()]
    scenes = [scene_of(settings, random, test=True) for _ in range(settings.scenes)]
    background = [scene_of(settings, random, test=False).image for _ in range(settings.backgrounds)]
    for preset in ("book", "tuned") if settings.preset == "both" else (settings.preset,):
        own = {"clustering": "tree", "clusters": 1, "grid": _GRID}
        if preset == "book":  # section 10.1 takes every arrangement of three edges that it finds, in 100 copies of each
            own |= {"complexity": 2, "features": 200, "examples": 300, "loosen": 1}
        detector = train_scene_detector(
            prototypes, list(PIECES), background=background, preset=preset, seed=settings.seed, **own | settings.asked
        )
        model = detector.sparse_model(detector.cues[0])
        report.figure(f"{preset}-features", len(model.features), 30 if preset == "book" else None)
        report.figure(f"{preset}-tau", model.tau, 17 if preset == "book" else None)
        trial = common.tried(preset, detector, scenes, report)
        assert trial.scores is not None
        report.figure(f"{preset}-equal-error-recall", trial.scores.equal_error_recall)
        report.plot(f"{preset}-examples", plot_examples(detector, prototypes, trial, scenes))
