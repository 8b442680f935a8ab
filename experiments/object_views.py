"""Figures 8.13 and 8.14: a model of a 3D object from one prototype, at other viewing angles and in clutter."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from matplotlib.figure import Figure

from neuronet.data.collections import collection
from neuronet.data.images import load_image
from neuronet.data.scenes import Scene, make_scene
from neuronet.errors import require_whole
from neuronet.experiments import counting_common as common
from neuronet.experiments.catalogue import Report
from neuronet.progress import progress
from neuronet.reference.counting import CountingDetector
from neuronet.view.counting import plot_sparse_model, plot_triangles
from neuronet.view.style import BLUE, ORANGE, figure
from neuronet.vision.pyramid import pyramid
from neuronet.vision.scoring import score

QUICK = {"objects": 1, "scenes": 1, "counting": "copies=300 rounds=1"}
ANGLES = range(-60, 61, 10)  # degrees of the turntable from the prototype
_OBJECTS, _VIEWS, _GRID, _LABEL = 10, 72, 40, "object"


@dataclass(frozen=True)
class Settings(common.Settings):
    preset: Literal["both", "book", "tuned"] = "both"
    objects: int = _OBJECTS  # of COIL-20, each with its own model
    scenes: int = 3  # for each object and angle
    others: int = 5  # other objects in a scene
    clutter: int = 30  # 8x8 pieces of them, which fall on the object too

    def __post_init__(self) -> None:
        super().__post_init__()
        require_whole("objects", self.objects, 1, _OBJECTS)


def view(number: int, angle: int, side: int = 128) -> np.ndarray:
    """An object with a dark margin, so that its outline has edges."""
    image = load_image(collection("coil-20") / f"coil-20-proc/obj{number + 1}__{angle // 5 % _VIEWS}.png")
    image = np.pad(image, len(image) // 10)
    return pyramid(image, [side / len(image)])[0]


def scene_of(settings: Settings, number: int, angle: int, random: np.random.Generator) -> Scene:
    """The objects are from 1 to 1.6 times the size of the grid."""
    numbers = random.choice(np.delete(np.arange(_OBJECTS), number), settings.others)
    others = [view(k, 5 * int(random.integers(_VIEWS)), 64) for k in numbers]
    labels, seed = [_LABEL] + ["other"] * len(others), int(random.integers(1 << 31))
    objects = [view(number, angle, 64), *others]
    return make_scene(objects, labels, (180, 240), settings.clutter, others, 8, (_GRID / 64, 1), seed)


def plot_examples(detector: CountingDetector, scenes: dict[int, list[Scene]], title: str) -> Figure:
    plot = figure(12, 6.6)
    plot.suptitle(f"{title}: the first object")
    first, second, *axes = plot.subplots(2, 4).ravel()
    plot_triangles(view(0, 0, _GRID), [], first).set_title("the prototype")
    plot_sparse_model(detector.sparse_model(), detector.framing.grid, second).set_title("the model")
    for ax, angle in zip(axes, (-40, -20, 0, 10, 20, 40), strict=True):
        image = scenes[angle][0].image
        plot_triangles(image, detector.detect(image), ax).set_title(f"turned by {angle}°")
    return plot


def plot_recall(recalls: dict[str, np.ndarray]) -> Figure:
    plot = figure(6.5, 4.4)
    ax = plot.subplots()
    for (name, recall), colour, line in zip(recalls.items(), (BLUE, ORANGE), ("s--", "o-"), strict=False):
        ax.plot(ANGLES, recall, line, color=colour, label=name)
    ax.set(title="one prototype, in clutter", xlabel="degrees from the prototype", ylabel="recall", ylim=(0, 1.03))
    ax.legend()
    return plot


def run(settings: Settings, report: Report) -> None:
    random, recalls = np.random.default_rng(settings.seed), {}
    scenes = [
        {angle: [scene_of(settings, number, angle, random) for _ in range(settings.scenes)] for angle in ANGLES}
        for number in range(settings.objects)
    ]
    for preset in ("book", "tuned") if settings.preset == "both" else (settings.preset,):
        rates = np.zeros((settings.objects, len(ANGLES), 2))
        for number in progress(range(settings.objects), "Training and searching"):
            # As in the book there is no final classifier, and so nothing is learned of the background.
            detector = settings.detector([view(number, 0, _GRID)], preset, grid=_GRID, final=False, smallest_scale=0.23)
            for k, some in enumerate(scenes[number].values()):
                at = score([detector.detect(each.image) for each in some], common.truths(some, _LABEL)).at(-np.inf)
                rates[number, k] = at.recall, at.false / len(some)
            if not number:
                report.plot(f"{preset}-examples", plot_examples(detector, scenes[0], preset))
        recalls[preset] = rates[..., 0].mean(axis=0)
        for angle in ANGLES[len(ANGLES) // 2 :]:
            report.figure(f"{preset}-recall-at-{angle}-degrees", recalls[preset][np.abs(ANGLES) == angle].mean())
        report.figure(f"{preset}-false-a-scene", rates[..., 1].mean())
    report.plot("recall", plot_recall(recalls))
