"""Figures 8.15 and 8.16: 100 features on a 128x128 grid for axial MRI slices, with the same features in step II."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from matplotlib.figure import Figure
from PIL import Image
from scipy import ndimage

from neuronet.data.collections import collection
from neuronet.data.datasets import Dataset
from neuronet.data.files import reading
from neuronet.errors import DataError, require_whole
from neuronet.experiments import counting_common as common
from neuronet.experiments.catalogue import Report
from neuronet.progress import progress
from neuronet.reference.counting import CountingDetector, Instantiation
from neuronet.view.counting import plot_instantiation, plot_sparse_model
from neuronet.view.style import figure

QUICK = {"test": 4, "counting": "block=5"}
_MODEL = {"grid": 128, "span": 0.68, "features": 100, "step_two": "features", "neighbourhood": 5, "final": False}
_METHODS: tuple[Literal["affine", "spline"], ...] = ("affine", "spline")
_RIGHT = 0.1  # of the head's height: the mean error of the anchors of a right detection
# Three points a third of a turn apart on an ellipse, as x, y in halves of its width and height.
_ON_OUTLINE = np.array([[-(0.75**0.5), -0.5], [0.75**0.5, -0.5], [0, 1]])


@dataclass(frozen=True)
class Settings(common.Settings):
    train: int = 18  # slices, each of another patient
    test: int = 37  # the most of the other slices


def outline_anchors(image: np.ndarray) -> np.ndarray:
    """Model-labelled anchors: on the ellipse that fills the box of the head, the largest bright patch."""
    smooth = ndimage.gaussian_filter(image.astype(np.float64), 2)
    patches = ndimage.label(smooth > smooth.mean() * 0.8)[0]
    places = np.argwhere(patches == np.bincount(patches.ravel())[1:].argmax() + 1)[:, ::-1]
    return (places.min(axis=0) + places.max(axis=0) + _ON_OUTLINE * np.ptp(places, axis=0)) / 2


def slices(seed: int) -> tuple[list[np.ndarray], list[str]]:
    """The FLAIR channel of each slice, and its name, in a random order."""
    folder, images = collection("lgg-mri"), []
    paths = [str(path) for path in sorted(folder.glob("kaggle_3m/*/*.tif")) if not path.stem.endswith("_mask")]
    if len(paths) < 2:
        raise DataError(f"{folder}: there are too few slices kaggle_3m/*/*.tif")
    paths = np.random.default_rng(seed).permutation(paths).tolist()
    for path in paths:
        with reading(path, "an image") as file:
            images.append(np.array(Image.open(file).convert("RGB").getchannel(1)))
    return images, paths


def plot_model(detector: CountingDetector, found: list[tuple[np.ndarray, Instantiation]]) -> Figure:
    plot = figure(14, 5.6)
    first, *axes = plot.subplots(1, 3)
    plot_sparse_model(detector.sparse_model(), detector.framing.grid, first, detector.anchors).set_title("the model")
    for ax, method in zip(axes, _METHODS if found else (), strict=False):
        ax.imshow(np.mean([full.registered(image, method) for image, full in found], axis=0), cmap="gray")
        ax.set(title=f"mean of the test slices, registered: {method}", xticks=[], yticks=[])
    return plot


def plot_instantiations(found: list[tuple[np.ndarray, Instantiation]]) -> Figure:
    plot = figure(10, 10.5)
    for ax, (image, full) in zip(plot.subplots(2, 2).ravel(), found, strict=False):
        plot_instantiation(image, full, ax, numbered=True).set_title(f"{full.found.sum()} features found")
        ax.legend(loc="lower left", fontsize=8)
    return plot


def run(settings: Settings, report: Report) -> None:
    (images, names), count = slices(settings.seed), settings.train
    require_whole("train", count, 1, len(images) - 1)
    anchors = np.array([outline_anchors(image) for image in images])
    data = Dataset(images[:count], None, names[:count], anchors[:count])
    detector = settings.detector(data, "book", None, **_MODEL, smallest_scale=0.3)
    found, errors = [], []
    test = list(zip(images, anchors, strict=True))[count:][: settings.test]
    for image, true in progress(test, "Detecting"):
        for best in detector.instantiations(image)[:1]:
            found.append((image, best))
            height = np.ptp(true[:, 1]) / np.ptp(_ON_OUTLINE[:, 1]) * 2
            errors.append(np.linalg.norm(best.detection.anchors - true, axis=1).mean() / height)
    report.figure("features", len(detector.sparse_model().features), 100)
    report.figure("tau", detector.sparse_model().tau)
    report.figure("tau-a", detector.model().template.tau)
    report.figure("detected", len(found) / len(test))
    report.figure("rightly-placed", np.sum(np.array(errors) <= _RIGHT) / len(test))
    report.figure("median-anchor-error", float(np.median(errors or np.nan)))
    report.figure("features-found", float(np.mean([full.found.mean() for _, full in found] or np.nan)))
    report.plot("model", plot_model(detector, found))
    report.plot("instantiations", plot_instantiations(found))
