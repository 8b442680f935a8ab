"""Figure 8.9: the Bernoulli model, started at detected faces, and the error at eyes and mouth before and after."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import inf
from typing import Any, Literal

import numpy as np
from matplotlib.figure import Figure

from neuronet.data.collections import cmu_mit
from neuronet.data.face_examples import upright_crop
from neuronet.data.images import load_image
from neuronet.errors import DataError
from neuronet.experiments.catalogue import Report
from neuronet.experiments.refinement import Refiner
from neuronet.progress import progress
from neuronet.reference.deformable import Pose, Template
from neuronet.settings import require_within
from neuronet.view.style import BLUE, GREY, ORANGE, SKY, figure
from neuronet.vision.edges import Edges
from neuronet.vision.scoring import Truth, match
from neuronet.vision.warp import warp

QUICK = {"part": "drawn", "images": 4}
STAGES = {"before": "detected", "searched": "after the search", "after": "deformed"}
_SHOWN = 5
_DRAWN = 50


@dataclass(frozen=True)
class Settings:
    # CMU+MIT sets A and B; the rotated set turned upright, which `faces` learned from; or the model's own mean face
    part: Literal["test", "rotated", "drawn"] = "test"
    seed: int = 0
    images: int | None = None  # the most images to search
    model: str = "faces"

    def __post_init__(self) -> None:
        require_within(self, {"seed": (0, inf), "images": (1, inf)})


def _scenes(settings: Settings, template: Template) -> Iterator[tuple[np.ndarray, Truth]]:
    if settings.part == "drawn":
        random, side = np.random.default_rng(settings.seed), 2 * len(template.mean)
        for _ in range(settings.images or _DRAWN):
            shift, scale, turn = random.uniform(-3, 3, 2) + side / 4, random.uniform(0.9, 1.3), random.normal(0, 0.08)
            pose = Pose.similarity(shift, scale, turn, template.anchors.mean(axis=0))
            image = warp(template.mean[None], pose.inverse.sampling[None], (side, side))[0]
            yield image, Truth(pose(template.anchors)[None])
        return
    for path, truth in progress(list(cmu_mit(settings.part).items())[: settings.images], "Searching"):
        if settings.part == "test":
            yield load_image(path), truth
        else:
            crops = (upright_crop(load_image(path), each) for each in truth.places)
            yield from ((crop, Truth(anchors[None])) for crop, anchors in crops)


def _plot_faces(fits: list[tuple[Any, np.ndarray]], template: Template) -> Figure:
    plot, marks = figure(2.4 * len(fits) + 0.4, 7.4), np.argwhere(Edges(6, 5)(template.mean).any(axis=0))[:, ::-1]
    for column, (fit, truth) in zip(plot.subplots(3, len(fits), squeeze=False).T, fits, strict=True):
        (left, top), (right, bottom) = fit.pose([(-4, -4), np.add(template.mean.shape[::-1], 3)])
        for ax, carry, name in zip(column, (fit.pose, fit.placed, fit.carry), STAGES.values(), strict=True):
            ax.imshow(fit.image, cmap="gray", vmin=0, vmax=255)
            ax.plot(*carry(marks).T, ".", color=ORANGE, markersize=3.5, markeredgewidth=0)
            ax.plot(*carry(template.anchors).T, "o", color=SKY, markersize=4)
            ax.plot(*truth.T, "+", color="white", markersize=9)
            ax.set(
                xlim=(left, right), ylim=(bottom, top), xticks=[], yticks=[], ylabel=name if fit is fits[0][0] else ""
            )
    plot.suptitle("The template's edges (orange) and anchors (blue), and the true anchors (+)")
    return plot


def _plot_errors(errors: np.ndarray) -> Figure:
    plot = figure(6, 4)
    ax = plot.add_subplot(xlabel="mean error of a face, in distances between its eyes", ylabel="share of the faces")
    for each, name, colour in zip(errors.mean(axis=2).T, STAGES.values(), (GREY, SKY, BLUE), strict=True):
        ax.ecdf(each, label=name, color=colour)
    ax.set_xlim(0, 0.3)
    ax.legend()
    return plot


def run(settings: Settings, report: Report) -> None:
    refiner, fits, pixels, faces = Refiner(settings.model), [], [], 0
    template = refiner.model.templates[refiner.model.labels[0]]
    for image, truth in _scenes(settings, template):
        found, faces = refiner.model.detect(image), faces + len(truth)
        for each in refiner(
            image, [each for each, hit in zip(found, match(found, None, truth.places), strict=True) if hit]
        ):
            true = truth.places[np.linalg.norm(truth.places - each.start, axis=2).sum(axis=1).argmin()]
            fit: Any = each.fit
            searched = each.start if fit is None else fit.placed(template.anchors)
            pixels.append(np.linalg.norm(np.array([each.start, searched, each.anchors]) - true, axis=2))
            fits.append((fit, true))
    if not fits:
        raise DataError(f"{settings.model} found none of the {faces} faces, so there is nothing to refine")
    errors = np.array(pixels) / np.array([np.linalg.norm(true[0] - true[1]) for _, true in fits])[:, None, None]
    converged = [(fit, true) for fit, true in fits if fit and fit.converged]
    report.figure("faces", faces)
    report.figure("detected", len(fits))
    report.figure("converged", len(converged))
    for k, stage in enumerate(STAGES):
        report.figure(f"error-{stage}", errors[:, k].mean())
        report.figure(f"median-error-{stage}", np.median(errors[:, k].mean(axis=1)))
        report.figure(f"eyes-error-{stage}", errors[:, k, :2].mean())
        report.figure(f"mouth-error-{stage}", errors[:, k, 2].mean())
        report.figure(f"pixels-{stage}", np.mean(pixels, axis=(0, 2))[k])
    report.figure("share-improved", np.mean(errors[:, 2].sum(axis=1) < errors[:, 0].sum(axis=1)))
    if converged:
        shown = np.random.default_rng(settings.seed).permutation(len(converged))[:_SHOWN]
        report.plot("faces", _plot_faces([converged[k] for k in shown], template))
    report.plot("errors", _plot_errors(errors))
