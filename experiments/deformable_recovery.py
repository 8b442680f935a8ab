"""What each deformable model leaves of a known smooth deformation, in pixels. Every model has its default settings."""

from dataclasses import dataclass
from math import inf

import numpy as np
from matplotlib.figure import Figure
from scipy.ndimage import gaussian_gradient_magnitude

from neuronet.experiments import recovery_outlines as outlines
from neuronet.experiments.catalogue import Report
from neuronet.experiments.recovery_outlines import SIDE, blob, filled, photographed, smooth_field
from neuronet.progress import progress
from neuronet.reference.deformable import Fit, fit_bernoulli, fit_image, train_bernoulli
from neuronet.settings import require_within
from neuronet.view.style import BLUE, GREY, figure

QUICK = {"trials": 2}
_EXAMPLES = 32  # noisy pictures from which the Bernoulli model learns its frequencies
_LEAVES = 40
_STRUCTURE = 4  # grey levels a pixel


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    trials: int = 20  # figures and deformations, for each model
    largest: float = 3.0  # pixels: the largest displacement

    def __post_init__(self) -> None:
        require_within(self, {"seed": (0, inf), "trials": (1, inf), "largest": (0, 8)})


def heap(leaves: list[np.ndarray], shades: np.ndarray) -> np.ndarray:
    """Outlines filled one over another, as ink from 0 to 1."""
    ink = np.full((SIDE, SIDE), 0.5)
    for outline, shade in zip(leaves, shades, strict=True):
        ink += filled(outline, (SIDE, SIDE)) * (shade - ink)
    return ink


def image_trial(random: np.random.Generator, largest: float) -> tuple[dict[str, tuple[float, float]], dict[str, Fit]]:
    """A heap of blobs, drawn twice with its own noise. The errors are of all points where the first has a slope."""
    leaves = [blob(random, random.uniform(0, SIDE, 2), random.uniform(6, 14))[::4] for _ in range(_LEAVES)]
    shades = random.random(_LEAVES)
    ink = heap(leaves, shades)
    sloping = 120 * gaussian_gradient_magnitude(ink, 1) > _STRUCTURE
    rim = int(largest) + 1  # what is nearer to the border may leave the image
    points = np.argwhere(sloping[rim:-rim, rim:-rim])[:, ::-1] + float(rim)
    moved = smooth_field(random, largest, points)
    template, image = (photographed(each, random, sign=1) for each in (ink, heap(list(map(moved, leaves)), shades)))

    def error(found: np.ndarray) -> float:
        return float(np.linalg.norm(found - moved(points), axis=1).mean())

    frequencies = train_bernoulli([photographed(ink, random, sign=1) for _ in range(_EXAMPLES)], align=False)
    fits: dict[str, Fit] = {
        "image": fit_image(image, template, method="descent"),
        "linearized": fit_image(image, template, method="linearized"),
        "bernoulli": fit_bernoulli(image, frequencies),
    }
    return {name: (error(points), error(fit.carry(points))) for name, fit in fits.items()}, fits


def _plot(errors: dict[str, np.ndarray], fits: dict[str, Fit]) -> Figure:
    plot = figure(11, 7.5)
    panels = plot.subplot_mosaic([list(fits), ["errors"] * len(fits)])
    for name, fit in fits.items():
        fit.plot(panels[name]).set_title(name)
    ax, places = panels["errors"], np.arange(len(errors))
    for k, (name, colour) in enumerate((("before", GREY), ("after", BLUE))):
        means = [each[:, k].mean() for each in errors.values()]
        ax.bar_label(ax.bar(places + 0.4 * k - 0.2, means, 0.4, color=colour, label=name), fmt="%.2f")
    ax.set(ylabel="mean error, pixels", ymargin=0.25)
    ax.set_xticks(places, list(errors))
    ax.legend(ncols=2)
    return plot


def run(settings: Settings, report: Report) -> None:
    trials = []
    for trial in progress(range(settings.trials), "Fitting"):
        contour, curve, image, graph = np.random.default_rng([settings.seed, trial]).spawn(4)
        found, fits = image_trial(image, settings.largest)
        trials.append(
            {"contour": outlines.contour(contour, settings.largest), "curve": outlines.curve(curve, settings.largest)}
            | found
            | {"graph": outlines.graph(graph, settings.largest)}
        )
    errors = {name: np.array([each[name] for each in trials]) for name in trials[0]}
    for name, each in errors.items():
        report.figure(f"{name}-error", each[:, 1].mean())
        report.figure(f"{name}-error-before", each[:, 0].mean())
        report.figure(f"{name}-worst-trial", each[:, 1].max())
    report.plot("recovery", _plot(errors, fits))
