"""The network, the counting detector and OpenCV's cascades on the CMU+MIT faces, and the first two on the UIUC cars."""

import math
import time
import warnings
from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from matplotlib.figure import Figure

from neuronet.data.collections import Cars, cmu_mit, uiuc_cars
from neuronet.data.datasets import Dataset
from neuronet.data.face_examples import backgrounds, face_examples
from neuronet.data.images import ImageSource, load_image
from neuronet.errors import require_whole
from neuronet.experiments import opencv_peer
from neuronet.experiments.catalogue import Report
from neuronet.experiments.common import words
from neuronet.experiments.compare_trials import FALSE_DETECTIONS, Trial
from neuronet.experiments.methods import METHODS, Detector, check_settings, load, train_detector
from neuronet.progress import progress
from neuronet.settings import assignments
from neuronet.view.scores import plot_precision_recall, plot_roc
from neuronet.view.style import figure
from neuronet.vision.scoring import Scores, Truth

QUICK = {
    "part": "trial",
    "images": 4,
    "examples": 60,
    "network": "passes=4 rounds=0",
    "counting": "copies=300 rounds=1",
}
# Viola and Jones (2001) at 10, 31 and 65 false detections in 130 images: as many an image as ours in these 65.
VIOLA_JONES = dict(zip(FALSE_DETECTIONS, (0.761, 0.884, 0.920), strict=True))
# Recall at equal error on the single-scale cars, as commonly quoted.
CAR_RATES = {"Agarwal, Awan and Roth 2004": 0.765, "Mutch and Lowe 2006": 0.9994}
_HELD_OUT = 10  # one crop in so many

Scenes = list[tuple[ImageSource, Truth]]


@dataclass(frozen=True)
class Settings:
    objects: Literal["both", "faces", "cars"] = "both"
    # trial leaves both tests unseen: it has the rotated faces, which are learned too, and cars that are not
    part: Literal["test", "trial"] = "test"
    seed: int = 0
    images: int | None = None  # the most images to search
    examples: int | None = None  # the most examples, and the most backgrounds, to learn from
    model: str = "faces"  # the network for faces, which is not trained here
    lbp: str = ""  # OpenCV's lbpcascade_frontalface.xml, if it is not in a usual place
    network: str = ""  # KEY=VALUE changes to the settings of the network for cars, separated by spaces or commas
    counting: str = ""  # likewise for both counting detectors

    def __post_init__(self) -> None:
        require_whole("seed", self.seed, 0)
        for name in ("images", "examples"):
            if getattr(self, name) is not None:
                require_whole(name, getattr(self, name), 1)
        for method in METHODS:
            check_settings(method, "tuned", "detector", self.changes(method))

    def changes(self, method: str) -> dict[str, Any]:
        return assignments(words(getattr(self, method)))

    @property
    def comparable(self) -> bool:
        """Whether published figures are for the same test."""
        return self.part == "test" and self.images is None


def _picked(data: Dataset, which: np.ndarray) -> Dataset:
    labels, anchors = (None if each is None else each[which] for each in (data.labels, data.anchors))
    return Dataset([data.images[i] for i in which], labels, [data.names[i] for i in which], anchors)


def _trained(settings: Settings, report: Report, name: str, method: str, *data: Dataset) -> Any:
    random = np.random.default_rng(settings.seed)
    examples, background = (_picked(each, np.sort(random.permutation(len(each))[: settings.examples])) for each in data)
    start = time.perf_counter()
    model = train_detector(
        examples, method=method, background=background, seed=settings.seed, **settings.changes(method)
    )
    report.figure(f"{name}-{method}-training-seconds", time.perf_counter() - start)
    return model


def _searched(report: Report, name: str, detectors: Mapping[str, Detector], scenes: Scenes) -> dict[str, Scores]:
    trials = [Trial(key, each, [truth for _, truth in scenes], -math.inf) for key, each in detectors.items()]
    for source, _ in progress(scenes, f"Searching for {name}"):
        image = load_image(source)
        for trial in trials:
            trial.run(name, image)
    for trial in trials:
        report.figure(f"{name}-{trial.name}-seconds", sum(trial.seconds))
    return {trial.name: scores for trial in trials if (scores := trial.scores) is not None}


def _cascades(settings: Settings) -> dict[str, Detector]:
    if not opencv_peer.installed():
        return {}
    files = {name: opencv_peer.cascade_file(name) for name in opencv_peer.CASCADES}
    found = {name: (name == "lbp" and settings.lbp) or path for name, path in files.items()}
    if lacking := [name for name, path in found.items() if not path]:
        warnings.warn(f"OpenCV's cascades that were not found are left out: {', '.join(lacking)}", stacklevel=2)
    return {f"opencv-{name}": opencv_peer.Cascade(path) for name, path in found.items() if path}


def faces(settings: Settings, report: Report) -> None:
    scenes: Scenes = list(cmu_mit("test" if settings.part == "test" else "rotated").items())
    network, cascades = load(settings.model), _cascades(settings)
    counting = _trained(settings, report, "faces", "counting", face_examples(), backgrounds())
    detectors = {"network": network, "counting": counting} | cascades
    scores = _searched(report, "faces", detectors, scenes[: settings.images])
    published = VIOLA_JONES if settings.comparable else {}
    for name, each in scores.items():
        for false in FALSE_DETECTIONS:
            report.figure(f"faces-{name}-recall-at-{false}", each.recall_at(false), published.get(false))

    plot = _curves("CMU+MIT sets A and B" if settings.part == "test" else "The CMU rotated set", scores, "faces")
    if published:
        _mark(plot.axes[0], "Viola and Jones 2001, on sets A to C", list(published), list(published.values()))
    report.plot("faces", plot)


def held_out(cars: Cars) -> tuple[Dataset, Dataset, Scenes]:
    """Crops to learn from, and scenes of the last ones: each a car among eight crops without one."""
    cut = [len(each) - max(len(each) // _HELD_OUT, 1) for each in cars[:2]]
    others = np.asarray(cars.negatives.images[cut[1] :])
    scenes: Scenes = []
    for number, car in enumerate(cars.positives.images[cut[0] :]):
        tiles, (rows, columns) = others.take(range(8 * number, 8 * number + 9), axis=0, mode="wrap"), car.shape
        tiles[4] = car
        image = tiles.reshape(3, 3, rows, columns).swapaxes(1, 2).reshape(3 * rows, 3 * columns)
        scenes.append((image, Truth(np.array([[columns, rows, columns, rows]]))))
    return _picked(cars.positives, np.arange(cut[0])), _picked(cars.negatives, np.arange(cut[1])), scenes


def at_one_scale(model: Any) -> Any:
    """A copy that searches only for objects of the size that it learned."""
    single = copy(model)
    # A scan always holds the learned size, and no other lies within so long a step of it.
    single.settings = replace(model.settings, largest_scale=1.0, smallest_scale=1.0, scale_step=16.0)
    return single


def cars(settings: Settings, report: Report) -> None:
    data = uiuc_cars()
    scenes: Scenes = list(data.test.items())
    positives, negatives, scenes = (*data[:2], scenes) if settings.part == "test" else held_out(data)
    models = {method: _trained(settings, report, "cars", method, positives, negatives) for method in METHODS}
    detectors = {f"{method}-single-scale": at_one_scale(model) for method, model in models.items()}
    detectors |= {f"{method}-default-scales": model for method, model in models.items()}
    scores = _searched(report, "cars", detectors, scenes[: settings.images])
    for name, each in scores.items():
        published = max(CAR_RATES.values()) if settings.comparable and name.endswith("single-scale") else None
        report.figure(f"cars-{name}-equal-error-recall", each.equal_error_recall, published)

    plot = _curves("The UIUC cars" if settings.part == "test" else "Held-out crops of the UIUC cars", scores, "cars")
    for source, rate in CAR_RATES.items() if settings.comparable else ():
        _mark(plot.axes[1], source, [rate], [rate])
    report.plot("cars", plot)


def _curves(title: str, scores: dict[str, Scores], objects: str) -> Figure:
    plot = figure(12, 5)
    plot.suptitle(f"{title}: {next(iter(scores.values())).objects} {objects}")
    left, right = plot.subplots(1, 2)
    plot_roc(scores, left, most_false=100)
    plot_precision_recall(scores, right)
    return plot


def _mark(ax: Any, source: str, x: list[Any], y: list[float]) -> None:
    ax.plot(x, y, "x", color="black")
    side = -1 if x[0] > np.mean(ax.get_xlim()) else 1
    align = "left" if side > 0 else "right"
    ax.annotate(source, (x[0], y[0]), (6 * side, -11), textcoords="offset points", ha=align, fontsize=8)


def run(settings: Settings, report: Report) -> None:
    if settings.objects != "cars":
        faces(settings, report)
    if settings.objects != "faces":
        cars(settings, report)
