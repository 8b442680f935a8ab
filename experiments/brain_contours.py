"""Figure 8.17: the front horns of the ventricles from a detection; and tumours from a seed, against their masks."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy import ndimage

from neuronet.data.datasets import Dataset
from neuronet.data.images import load_image
from neuronet.errors import require_whole
from neuronet.experiments import counting_common as common
from neuronet.experiments.brain_slices import outline_anchors, slices
from neuronet.experiments.catalogue import Report
from neuronet.experiments.recovery_outlines import blob, filled
from neuronet.progress import progress
from neuronet.reference.counting import preset
from neuronet.reference.deformable.contour import ContourFit, fit_contour
from neuronet.reference.deformable.fit import Pose
from neuronet.reference.deformable.polygons import enclosed
from neuronet.reference.deformable.tracing import contour_of
from neuronet.settings import require_counts
from neuronet.view.style import GREEN, figure
from neuronet.vision.warp import warp

QUICK = {"phantoms": 6, "train": 4, "counting": "grid=48 features=20 copies=100"}
_MODEL = {"grid": 128, "span": 0.68, "features": 100, "step_two": "features", "neighbourhood": 5, "final": False}
_HORNS = np.array([[-0.3, -0.5], [0.3, 0.02]])  # the corners of their box, in halves of the head's width and height
Case = tuple[np.ndarray, np.ndarray]  # an image, and the mask of its tumour


@dataclass(frozen=True)
class Settings(common.Settings):
    train: int = 18  # slices for the detector and the template; the others are searched
    phantoms: int = 0  # use so many drawn heads in place of lgg-mri

    def __post_init__(self) -> None:
        require_counts(self, phantoms=0)
        preset("book", self.asked)


def circle(centre: np.ndarray, radius: float) -> np.ndarray:
    return centre + radius * np.exp(2j * np.pi * np.arange(128) / 128)[:, None].view(np.float64)


def dice(one: np.ndarray, other: np.ndarray) -> float:
    return float(2 * (one & other).sum() / (one.sum() + other.sum()))


def tumours(images: list[np.ndarray], names: list[str]) -> tuple[list[Case], list[Case]]:
    """(image, mask) of the slices with a tumour: every third by name, on which settings are chosen, and the rest."""
    masks = {name: load_image(Path(name).with_stem(f"{Path(name).stem}_mask")) > 0 for name in sorted(names)}
    cases = [(images[names.index(name)], mask) for name, mask in masks.items() if mask.any()]
    return cases[::3], [case for k, case in enumerate(cases) if k % 3]


def seed_in(mask: np.ndarray, radius: float = 5) -> np.ndarray:
    """A small circle where a user would click: at the deepest point of the mask."""
    return circle(np.array(np.unravel_index(ndimage.distance_transform_edt(mask).argmax(), mask.shape)[::-1]), radius)


def phantom(random: np.random.Generator) -> Case:
    """A grey head in a bright skull, with dark ventricles and a bright tumour."""
    shape, centre, size = (128, 128), random.uniform(60, 68, 2), random.uniform(0.95, 1.05) * np.array([42, 52])
    parts = [(circle(np.zeros(2), 1), 170), (circle(np.zeros(2), 0.93), -80), (blob(random, 0, 0.15) - (0, 0.25), -70)]
    tumour = filled(centre + size * blob(random, np.array([random.choice((-0.4, 0.4)), 0.35]), 0.22), shape)
    grey = 10 + 70 * tumour + sum(level * filled(centre + size * outline, shape) for outline, level in parts)
    return (grey + random.normal(0, 4, shape)).clip(0, 255).astype(np.uint8), tumour > 0.5


def horns_of(images: list[np.ndarray], anchors: np.ndarray) -> np.ndarray:
    """The outline of the dark figure in the horns' box, on the mean of the heads. It is placed as `anchors[0]` are."""
    maps = [Pose.from_points(anchors[0], each).sampling for each in anchors]
    heads = warp(np.array(images), maps, images[0].shape)
    centre, (width, height) = anchors[0].mean(axis=0), np.ptp(anchors[0], axis=0)
    (left, top), (right, bottom) = np.rint(centre + _HORNS * (width / 3**0.5, height / 1.5)).astype(int)
    crops = heads[:, top:bottom, left:right]
    crops = crops / np.median(crops, axis=(1, 2), keepdims=True)
    crops = np.concatenate([crops, crops[..., ::-1]])
    # A low quantile, since the horns are thin and lie in a different place in each head.
    outline = contour_of(200 * ndimage.gaussian_filter(np.quantile(crops, 0.2, axis=0).clip(0, 1), 1.5))
    # Rounded off, or the tips would pinch wherever they miss.
    return ndimage.gaussian_filter1d(outline, 7, axis=0, mode="wrap") + np.array([left, top])


def tissue_of(image: np.ndarray) -> float:
    """The median grey of the head."""
    return float(np.median(image[image > 0.8 * image.mean()]))


def fit_horns(image: np.ndarray, template: np.ndarray, pose: Pose) -> ContourFit:
    """Fluid is dark in these images, so both means are fixed, and the contour cannot settle on something light."""
    tissue = tissue_of(image)
    return fit_contour(image, template, pose, inside=0.5 * tissue, outside=tissue, prior=0.002)


def plot_fits(fits: list[ContourFit], truths: list[np.ndarray] | None = None) -> Figure:
    plot = figure(15, 2.7 * -(-len(fits) // 6))
    for number, fit in enumerate(fits):
        ax = fit.plot(plot.add_subplot(-(-len(fits) // 6), 6, number + 1))
        ax.title.set_fontsize(9)
        if truths:
            ax.contour(truths[number], [0.5], colors=GREEN, linewidths=1)
            ax.set(xlim=(0, fit.image.shape[1]), ylim=(fit.image.shape[0], 0))
            ax.set_title(f"Dice {dice(fit.mask, truths[number]):.2f} with the mask (green)", size=9)
    return plot


def run_ventricles(settings: Settings, report: Report, images: list[np.ndarray]) -> None:
    count = settings.train
    require_whole("train", count, 1, len(images) - 1)
    anchors = np.array([outline_anchors(image) for image in images[:count]])
    data = Dataset(images[:count], None, [f"slice {number}" for number in range(count)], anchors)
    detector, template = (
        settings.detector(data, "book", None, **_MODEL, smallest_scale=0.3),
        horns_of(images[:count], anchors),
    )
    fits = [
        fit_horns(image, template, Pose.from_detection(best, anchors[0]))
        for image in progress(images[count:], "Fitting")
        for best in detector.detect(image)[:1]
    ]
    report.figure("heads-detected", len(fits) / len(images[count:]))
    # Many slices miss the horns, or a tumour has closed them. Fluid is taken to be under 0.6 of the tissue's grey.
    wet = [fit for fit in fits if np.mean(fit.image[enclosed(fit.start, fit.image.shape)] < 0.6 * fit.outside) > 0.25]
    report.figure("starts-on-fluid", len(wet) / max(len(fits), 1))
    report.figure("converged-on-fluid", float(np.mean([fit.converged for fit in wet] or np.nan)))
    if good := [fit for fit in fits if fit.converged]:
        report.figure("ventricles-converged", len(good) / len(fits))
        # Nobody has outlined the ventricles, so the measure is how dark the inside is against the tissue.
        for name, outlines in (("-before", [fit.start for fit in good]), ("", [fit.points for fit in good])):
            shades = [
                fit.image[enclosed(each, fit.image.shape)].mean() / fit.outside
                for fit, each in zip(good, outlines, strict=True)
            ]
            report.figure(f"ventricles-shade{name}", float(np.median(shades)))
    if fits:
        report.plot("ventricles", plot_fits(fits[:18]))


def run_tumours(report: Report, name: str, cases: list[Case]) -> list[ContourFit]:
    """With the defaults; and with the settings chosen on the tuning slices, whose fits are returned."""
    for kind in ("-defaults", ""):
        fits = []
        for image, mask in cases:
            chosen = {} if kind else {"outside": tissue_of(image), "prior": 0.001}
            fits.append(fit_contour(image, seed_in(mask), None, **chosen))
        scores = [dice(fit.mask, mask) for fit, (_, mask) in zip(fits, cases, strict=True)]
        report.figure(f"{name}{kind}-dice", float(np.mean(scores)))
        report.figure(f"{name}{kind}-median-dice", float(np.median(scores)))
    return fits


def run(settings: Settings, report: Report) -> None:
    if settings.phantoms:
        random = np.random.default_rng(settings.seed)
        tuning = test = [phantom(random) for _ in range(settings.phantoms)]
        images = [image for image, _ in test]
    else:
        images, names = slices(settings.seed)
        tuning, test = tumours(images, names)
    run_ventricles(settings, report, images)
    run_tumours(report, "tuning-tumours", tuning)
    report.plot("tumours", plot_fits(run_tumours(report, "tumours", test)[:18], [mask for _, mask in test]))
