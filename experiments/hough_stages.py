"""Figure 8.3: the count map of the face model as its features vote, and what the later steps make of it."""

from dataclasses import dataclass, replace

import numpy as np
from matplotlib.figure import Figure

from neuronet.data.collections import collection
from neuronet.errors import require_whole
from neuronet.experiments import counting_common as common
from neuronet.experiments.catalogue import Report
from neuronet.reference.counting import CountingDetector, candidate_centres, count_map
from neuronet.view.counting import plot_count_map, plot_instantiation, plot_sparse_model, plot_triangles
from neuronet.view.style import BLUE, ORANGE, VERMILION, figure
from neuronet.vision.anchored import shrunk
from neuronet.vision.regions import box
from neuronet.vision.sparse import SparseModel

QUICK = {"images": 6}


@dataclass(frozen=True)
class Settings(common.Settings):
    face: int = 1  # which of the Caltech photographs is searched
    images: int = 40  # outdoor images, for the final classifier


def only(sparse: SparseModel, which: slice) -> SparseModel:
    return replace(sparse, features=sparse.features[which], points=sparse.points[which], spreads=sparse.spreads[which])


def plot_stages(detector: CountingDetector, image: np.ndarray, stages: list[np.ndarray]) -> Figure:
    sparse, plot, last = detector.sparse_model(), figure(14, 6), len(stages)
    plot.suptitle("The Hough transform: each instance of a feature votes for a region of centres")
    top, bottom = plot.subplots(2, 4)
    for ax, number in zip(top, range(min(last, 2)), strict=False):
        itself = replace(only(sparse, slice(number, number + 1)), spreads=(box(1),))
        instances = np.argwhere(count_map(itself, image, cluster=detector.settings.feature_cluster))
        plot_triangles(image, [], ax).plot(*instances[:, ::-1].T, "+", color=ORANGE)
        ax.set_title(f"instances of feature {number + 1}")
    plot_triangles(image, [], top[2]).set_title("the image")
    plot_sparse_model(sparse, detector.framing.grid, top[3], detector.anchors).set_title("the model")
    for ax, count in zip(bottom, (1, min(2, last), (last + 1) // 2, last), strict=True):
        plot.colorbar(plot_count_map(stages[count - 1], count, ax), shrink=0.6, ticks=[0, count], label="votes")
        ax.set_title(f"after {count} of {last} features")
    return plot


def plot_steps(detector: CountingDetector, image: np.ndarray, counts: np.ndarray, centre: np.ndarray) -> Figure:
    sparse, plot = detector.sparse_model(), figure(14, 3.6)
    first, second, third, close = plot.subplots(1, 4)
    plot_triangles(image, [], first).set_title(f"step I: τ = {sparse.tau}")
    first.plot(*candidate_centres(sparse, counts)[:, ::-1].T, ".", ms=3, color=VERMILION, label="candidate centre")
    first.plot(*centre[::-1], "o", ms=16, mfc="none", color=BLUE, label="the face")
    first.legend(loc="lower left", fontsize=8)
    everything = detector.instantiations(image, -np.inf)
    plot_triangles(image, [each.detection for each in everything], second).set_title("step II, at all scales")
    plot_triangles(image, detector.detect(image), third).set_title("after the final classifier")
    if everything:
        plot_instantiation(image, everything[0], close).legend(loc="lower left", fontsize=8)
    close.set_title("the best instantiation")
    return plot


def run(settings: Settings, report: Report) -> None:
    photographs = common.faces(collection("caltech") / "faces")
    require_whole("face", settings.face, 1, len(photographs))
    detector = settings.detector(common.faces(collection("orl-faces")), "book", common.outdoor_images(settings.images))
    assert detector.anchors is not None and photographs.anchors is not None
    image, pose = shrunk(
        photographs.images[settings.face - 1], photographs.anchors[settings.face - 1], detector.anchors
    )
    sparse, centre = detector.sparse_model(), pose @ (*np.array(detector.framing.grid) // 2, 1)
    stages = [
        count_map(only(sparse, slice(count + 1)), image, cluster=detector.settings.feature_cluster)
        for count in range(len(sparse.features))
    ]
    distance = abs(np.indices(image.shape) - centre[:, None, None]).max(axis=0)
    report.figure("features", len(stages), 20)
    report.figure("edge-points", len(detector.model().template.points), 110)
    report.figure("tau", sparse.tau)
    report.figure("count-at-the-face", stages[-1][distance <= detector.settings.near + 0.5].max(initial=0))
    report.figure("highest-count-elsewhere", stages[-1][distance > max(detector.framing.grid) / 2].max(initial=0))
    report.figure("mean-count", stages[-1].mean())
    report.plot("stages", plot_stages(detector, image, stages))
    report.plot("steps", plot_steps(detector, image, stages[-1], centre))
