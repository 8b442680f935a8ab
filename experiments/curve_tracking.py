"""Section 12.4: roads of known course, and the vessels of a real retina, tracked by active testing."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from warnings import warn

import numpy as np
from matplotlib.figure import Figure
from PIL import Image
from scipy import ndimage

from neuronet.experiments.catalogue import Report
from neuronet.experiments.recovery_outlines import photographed, stroked
from neuronet.progress import progress
from neuronet.reference.deformable.fit import inside
from neuronet.reference.deformable.polygons import arc_lengths, distances
from neuronet.reference.deformable.tracking import Track, track_curve
from neuronet.settings import require_counts, require_within
from neuronet.view.style import ORANGE, SKY, figure

QUICK = {"roads": 2, "side": 96, "retina": False}
_NEAR = 2  # pixels from the road
# Model-labelled, on the retina: a start, a point ahead of it, and a point far along the same vessel.
_VESSELS = np.array(
    [
        [[557, 327], [618, 336], [1027, 422]],
        [[727, 159], [782, 154], [1054, 170]],
        [[646, 1227], [700, 1229], [959, 1229]],
        [[482, 966], [537, 966], [755, 909]],
        [[428, 508], [482, 506], [693, 478]],
    ]
)


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    roads: int = 30
    side: int = 256  # of each road's image
    noise: float = 40  # grey levels, against a contrast of 120
    clutter: int = 12  # short strokes like the road, in 256x256 pixels
    retina: bool = True  # the photograph that comes with scikit-image, if that is installed

    def __post_init__(self) -> None:
        require_counts(self, clutter=0)
        require_within(self, {"side": (48, 2048), "noise": (0, 255)})


def road(random: np.random.Generator, settings: Settings) -> tuple[np.ndarray, np.ndarray]:
    """An image, and the course of a road that winds across it from the left, 2 to 5 pixels wide."""
    shape, width, along = (settings.side,) * 2, random.uniform(2, 5), np.arange(3 * settings.side)
    waves = np.sin(np.outer(along, 2 * np.pi / random.uniform(110, 300, 3)) + random.uniform(0, 2 * np.pi, 3))
    course = (complex(4, settings.side / 2) + np.exp(0.35j * waves.sum(axis=1)).cumsum())[:, None].view(np.float64)
    course = course[: inside(course, shape).argmin()]
    ink = stroked(course, shape, width)
    for _ in range(round(settings.clutter * (settings.side / 256) ** 2)):
        ends = random.uniform(0, settings.side, 2) + np.outer(np.arange(20), _heading(random))
        ink = np.maximum(ink, stroked(ends, shape, width))
    shade = ndimage.gaussian_filter(random.standard_normal(shape), 12)
    return photographed(ink + 0.15 * shade / shade.std(), random, settings.noise), course


def _heading(random: np.random.Generator) -> np.ndarray:
    return np.exp(2j * np.pi * random.random(1)).view(np.float64)


def plot_roads(tracks: list[Track]) -> Figure:
    plot = figure(4 * len(tracks), 4.3)
    for ax, track in zip(plot.subplots(1, len(tracks), squeeze=False)[0], tracks, strict=True):
        track.plot(ax).set_title(f"{track.tests} tests: {track.reason}")
    return plot


def run_retina(report: Report) -> None:
    package = find_spec("skimage")
    if not (package and package.origin and (path := Path(package.origin).parent / "data/retina.jpg").exists()):
        warn("the retina is left out: its photograph comes with scikit-image, which is not installed", stacklevel=2)
        return
    with Image.open(path) as photograph:
        green = np.array(photograph.getchannel("G"))
    tracks = [track_curve(green, vessel[:2]) for vessel in _VESSELS]
    misses = [distances(vessel[2:], track.points)[0] for vessel, track in zip(_VESSELS, tracks, strict=True)]
    report.figure("vessels-followed", float(np.mean(np.less(misses, 8))))
    report.figure("vessel-length", float(np.mean([arc_lengths(track.points)[-1] for track in tracks])))
    plot = figure(9, 9)
    ax = plot.subplots()
    ax.imshow(green, cmap="gray", vmin=30, vmax=140)
    for track in tracks:
        ax.plot(*track.points.T, color=ORANGE, linewidth=1.2)
    ax.plot(*_VESSELS[:, 0].T, "o", color=SKY, label="start")
    ax.plot(*_VESSELS[:, 2].T, "x", color="white", label="a point of the same vessel")
    ax.set(title="a retina (Mikael Häggström, CC0), with five tracks", xticks=[], yticks=[])
    ax.legend(loc="lower left")
    report.plot("retina", plot)


def run(settings: Settings, report: Report) -> None:
    random, tracks, errors, covered = np.random.default_rng(settings.seed), [], [], []
    for _ in progress(range(settings.roads), "Tracking"):
        image, course = road(random, settings)
        tracks.append(track := track_curve(image, course[[0, 8]]))
        errors.append(distances(track.points, course))
        covered.append(np.mean(distances(course, track.points) < _NEAR))
    report.figure("road-covered", float(np.mean(covered)))
    report.figure("followed-to-the-end", float(np.mean(np.greater(covered, 0.93))))
    report.figure("track-on-road", float(np.mean(np.concatenate(errors) < _NEAR)))
    report.figure("median-error", float(np.median(np.concatenate(errors))))
    report.figure("tests-an-arc", sum(track.tests for track in tracks) / sum(len(track.history) for track in tracks))
    report.plot("roads", plot_roads(tracks[:4]))
    if settings.retina:
        run_retina(report)
