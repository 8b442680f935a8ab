"""Table 8.1: the thresholds of a face model, and how much background passes them, by the complexity of its features."""

from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure
from scipy import ndimage

from neuronet.data.collections import collection
from neuronet.data.datasets import Dataset
from neuronet.experiments import counting_common as common
from neuronet.experiments.catalogue import Report
from neuronet.progress import progress
from neuronet.reference.counting import CountingDetector
from neuronet.view.counting import plot_sparse_model
from neuronet.view.style import BLUE, GREY, ORANGE, figure

QUICK = {"complexities": 3, "images": 6}
COLUMNS = ("tau", "candidates-a-pixel", "tau-a", "false-a-pixel")
PUBLISHED = {
    1: (29, 9e-4, 58, 8e-5),
    2: (25, 2e-4, 58, 3e-5),
    3: (21, 5e-5, 53, 3e-5),
    4: (15, 8e-5, 58, 2e-5),
    5: (8, 2e-4, 58, 5e-5),
    6: (5, 3e-4, 57, 7e-5),
}
# A tau of 29 needs more than the usual 20 features. rho is 0 so that every complexity has as many.
_MODEL = {"features": 40, "edge_points": 110, "rho": 0, "spaced": False, "copies": 1, "final": False}


@dataclass(frozen=True)
class Settings(common.Settings):
    complexities: int = 6  # n_r goes from 1 to this
    images: int = 110  # the most outdoor images


def densities(detector: CountingDetector, data: Dataset) -> dict[str, float]:
    """For each pixel at one scale. Candidate centres come in patches, which are counted too."""
    detector, totals = detector.searching(smallest_scale=1), np.zeros(3)
    for image in data.images:
        centres = np.zeros(image.shape, bool)
        centres[tuple(detector.hits(image).places[:, 1:].T)] = True
        totals += centres.sum(), ndimage.label(centres, np.ones((3, 3)))[1], len(detector.detect(image, -np.inf))
    names = ("candidates-a-pixel", "patches-a-pixel", "false-a-pixel")
    return dict(zip(names, totals / sum(image.size for image in data.images), strict=True))


def plot_table(rows: dict[int, dict[str, float]]) -> Figure:
    plot = figure(13, 4.2)
    plot.suptitle("Faces: thresholds that miss 5%, and what passes them in outdoor images")
    panels = (
        ("thresholds", "features found", {"tau": "τ", "tau-a": "τₐ"}),
        ("step I", "for each pixel", {"candidates-a-pixel": "candidate centres", "patches-a-pixel": "patches of them"}),
        ("steps I and II", "for each pixel", {"false-a-pixel": "false positives"}),
    )
    for ax, (title, unit, curves) in zip(plot.subplots(1, 3), panels, strict=True):
        for (name, label), colour, marker in zip(curves.items(), (BLUE, ORANGE), "os", strict=False):
            ax.plot(list(rows), [row[name] or np.nan for row in rows.values()], marker=marker, c=colour, label=label)
            if name in COLUMNS:
                book = [row[COLUMNS.index(name)] for row in PUBLISHED.values()]
                ax.plot(list(PUBLISHED), book, "--", marker=marker, mfc="none", c=GREY, label=f"{label}, book")
        ax.set(title=title, xlabel="complexity $n_r$", ylabel=unit, yscale="linear" if "tau" in curves else "log")
        ax.legend()
    return plot


def run(settings: Settings, report: Report) -> None:
    faces, outdoors = common.faces(collection("orl-faces")), common.outdoor_images(settings.images)
    rows, models = {}, figure(12, 4.2 * -(-settings.complexities // 3))
    for n_r in progress(range(1, settings.complexities + 1), "Training and searching"):
        detector = settings.detector(faces, "book", None, **_MODEL, complexity=n_r)
        model = detector.model()
        rows[n_r] = {"tau": model.sparse.tau, "tau-a": model.template.tau} | densities(detector, outdoors)
        published = dict(zip(COLUMNS, PUBLISHED.get(n_r, ()), strict=False))
        for name, value in rows[n_r].items():
            report.figure(f"complexity-{n_r}-{name}", value, published.get(name))
        ax = models.add_subplot(-(-settings.complexities // 3), 3, n_r, title=f"the face model with $n_r$ = {n_r}")
        plot_sparse_model(model.sparse, model.grid, ax, detector.anchors)
    report.plot("densities", plot_table(rows))
    report.plot("models", models)
