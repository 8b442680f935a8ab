"""Section 12.5: landmarks by dynamic programming, on a deformed letter among others, and on real faces."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy import ndimage

from neuronet.data import symbols
from neuronet.data.collections import collection
from neuronet.experiments.catalogue import Report
from neuronet.experiments.counting_common import faces
from neuronet.experiments.recovery_outlines import SIDE, photographed, smooth_field
from neuronet.experiments.script_e import drawing
from neuronet.progress import progress
from neuronet.reference.deformable.fit import Pose
from neuronet.reference.deformable.graph import Graph, GraphFit, fit_graph, train_graph
from neuronet.reference.deformable.polygons import resampled
from neuronet.reference.deformable.tracing import curve_of
from neuronet.settings import require_counts, require_within
from neuronet.view.style import figure
from neuronet.vision.pyramid import pyramid

QUICK = {"train": 6, "test": 3, "faces": False}
# Beside a face's eyes and mouth, the landmarks that those three imply: nose, ends of the mouth, bridge of the nose.
_ON_FACE = np.array(
    [[1, 0, 0], [0, 1, 0], [0, 0, 1], [0.22, 0.22, 0.56], [0.33, -0.33, 1], [-0.33, 0.33, 1], [0.5, 0.5, 0]]
)


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    train: int = 20  # letters
    test: int = 50
    landmarks: int = 8  # evenly spaced along the letter's stroke
    bend: float = 3  # pixels: the largest smooth displacement, beside a turn of up to 0.15 and a scale of up to 10%
    clutter: int = 4  # other symbols around the letter
    faces: bool = True  # also learn from half the people of orl-faces, and search the others

    def __post_init__(self) -> None:
        require_counts(self, clutter=0)
        require_within(self, {"landmarks": (3, 30), "bend": (0, 8)})


def letters(settings: Settings, random: np.random.Generator, count: int) -> tuple[list[np.ndarray], np.ndarray]:
    """Images of the script E at twice its usual size, anywhere among other symbols, and its true landmarks."""
    (letter,), images, truths = pyramid(drawing(), [2 / symbols.FINE]), [], []
    marks = resampled(curve_of(letter), settings.landmarks)
    others = symbols.prototypes(symbols.NAMES[::20])
    grid = np.indices((SIDE * 3 // 2,) * 2)[::-1].reshape(2, -1).T
    for _ in range(count):
        shift = random.uniform(5, SIDE * 3 // 2 - len(letter) - 5, 2)
        pose = Pose.similarity(
            shift, np.exp(random.uniform(-0.1, 0.1)), random.uniform(-0.15, 0.15), marks.mean(axis=0)
        )
        back, truth = smooth_field(random, settings.bend, pose(marks)), pose(marks)
        for _ in range(20):  # the places that `back` takes to the posed landmarks
            truth = truth + pose(marks) - back(truth)
        ink = ndimage.map_coordinates(letter / 255, pose.inverse(back(grid)).T[::-1], order=1).reshape(
            SIDE * 3 // 2, -1
        )
        for other in others[random.integers(len(others), size=settings.clutter)]:
            top, left = random.integers(len(ink) - len(other), size=2)
            under = ink[top : top + len(other), left : left + len(other)]
            np.maximum(under, other / 255, out=under)
        images.append(photographed(ink, random, sign=1))
        truths.append(truth)
    return images, np.array(truths)


def plot_fits(graph: Graph, fits: list[GraphFit]) -> Figure:
    plot = figure(14, 5.6)
    top, bottom = plot.subfigures(2, squeeze=False, height_ratios=(2, 5))[:, 0]
    for number, (ax, mask) in enumerate(zip(top.subplots(1, len(graph.masks)), graph.masks, strict=True)):
        ax.imshow(mask, cmap="gray", vmin=-1, vmax=1)
        ax.set(title=f"mask {number}", xticks=[], yticks=[])
    for ax, fit in zip(bottom.subplots(1, len(fits), squeeze=False)[0], fits, strict=True):
        fit.plot(ax)
    return plot


def scored(report: Report, name: str, graph: Graph, images: list[np.ndarray], truths: np.ndarray, near: float) -> None:
    """Searches each whole image. Only the first landmarks, those in `truths`, are scored."""
    fits = [fit_graph(image, graph) for image in progress(images, "Matching")]
    errors = np.linalg.norm([fit.points[: truths.shape[1]] for fit in fits] - truths, axis=2)
    report.figure(
        f"{name}-error-before", float(np.median(np.linalg.norm(graph.points[: truths.shape[1]] - truths, axis=2)))
    )
    report.figure(f"{name}-error", float(np.median(errors)))
    report.figure(f"{name}-matched", float(np.mean(errors.mean(axis=1) < near)))
    converged = np.array([fit.converged for fit in fits])
    report.figure(f"{name}-converged", converged.mean())
    report.figure(f"{name}-converged-but-wrong", (converged & (errors.mean(axis=1) >= near)).mean())
    report.plot(name, plot_fits(graph, fits[:: max(len(fits) // 4, 1)][:4]))


def run(settings: Settings, report: Report) -> None:
    images, truths = letters(settings, np.random.default_rng(settings.seed), settings.train + settings.test)
    graph = train_graph(images[: settings.train], truths[: settings.train])
    scored(report, "letter", graph, images[settings.train :], truths[settings.train :], 3)
    if settings.faces:
        data = faces(collection("orl-faces"))
        assert data.anchors is not None
        people = [Path(name).parent for name in data.names]
        half = people.index(people[len(people) // 2])  # nobody is on both sides
        graph = train_graph(data.images[:half], _ON_FACE @ data.anchors[:half], side=25)
        scored(report, "face", graph, list(data.images[half:]), data.anchors[half:], 4)
