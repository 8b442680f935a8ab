"""Figures 8.10 and 8.11: a model of the script E from one prototype, in scenes of other deformed symbols."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFont, ImageOps

from neuronet.data import deformations, symbols
from neuronet.data.record import numbered
from neuronet.data.scenes import Scene, make_scene
from neuronet.experiments import counting_common as common
from neuronet.experiments.catalogue import Report
from neuronet.progress import progress
from neuronet.reference.counting import CountingDetector
from neuronet.reference.counting.views import Views, examples_of
from neuronet.view.counting import plot_sparse_model, plot_triangles
from neuronet.view.style import BLUE, ORANGE, figure
from neuronet.vision.mosaics import tiled
from neuronet.vision.pyramid import pyramid
from neuronet.vision.scoring import Scores, score
from neuronet.vision.warp import Jitter, warp

QUICK = {"scenes": 4, "backgrounds": 4, "counting": "copies=300 rounds=1"}
_LABEL = "object"


@dataclass(frozen=True)
class Settings(common.Settings):
    preset: Literal["both", "book", "tuned"] = "both"
    scenes: int = 100  # each has one to three Es
    symbols: int = 20  # other symbols in a scene
    clutter: int = 0  # 6x6 pieces of symbols in a scene
    backgrounds: int = 60  # scenes without an E, for the final classifier


def drawing() -> np.ndarray:
    """The script E, which is not among the 293 symbols, drawn as they are at several times their resolution."""
    size, side = symbols.FILL * symbols.FINE, deformations.SIDE * symbols.FINE
    font = ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts/ttf/cmsy10.ttf"), symbols.EM)
    glyph, canvas = Image.new("L", (3 * symbols.EM,) * 2), Image.new("L", (side, side))
    ImageDraw.Draw(glyph).text((symbols.EM, symbols.EM), "E", 255, font, stroke_width=1)
    glyph = ImageOps.contain(glyph.crop(glyph.getbbox()), (size, size))
    canvas.paste(glyph, ((side - glyph.width) // 2, (side - glyph.height) // 2))
    return np.array(canvas)


def make_scenes(settings: Settings, count: int, with_e: bool) -> list[Scene]:
    """Every symbol is deformed afresh, and is from 1 to 1.6 times the size of the prototype."""
    random, fine, scenes = np.random.default_rng([settings.seed, with_e]), drawing(), []
    others = symbols.make_symbols(2, seed=2 * settings.seed + with_e).images
    jitter = Jitter(0, deformations.ROTATION, deformations.LOG_SCALE, deformations.LOG_SKEW, bend=symbols.FINE)
    for seed in random.integers(1 << 31, size=count).tolist():
        maps, bends = jitter.draw(random, 3, fine.shape)
        deformed = warp(fine[None], maps, fine.shape, [0, 0, 0], bends)[: random.integers(1, 4) * with_e]
        objects = [pyramid(each, [1 / symbols.FINE])[0] for each in deformed]
        labels = [_LABEL] * len(objects) + ["other"] * settings.symbols
        objects += [others[k] for k in random.integers(len(others), size=settings.symbols)]
        scenes.append(make_scene(objects, labels, (240, 320), settings.clutter, scales=(1, 1.6), seed=seed))
    return scenes


def plot_model(detector: CountingDetector, prototype: np.ndarray, title: str) -> Figure:
    examples = examples_of(numbered("E", prototype[None], None), np.zeros(1, int), detector.settings)[0]
    views = Views.of(examples, np.zeros(1, int), 36, detector.settings, np.random.default_rng(0))
    plot = figure(10, 5.8)
    left, right = plot.subplots(1, 2)
    plot_triangles(tiled(views.images), [], left).set_title("the prototype, then perturbed copies")
    plot_sparse_model(detector.sparse_model(), detector.framing.grid, right).set_title(f"{title}: the model")
    return plot


def plot_scenes(detector: CountingDetector, scenes: list[Scene], title: str) -> Figure:
    plot = figure(4.6 * len(scenes), 7.6)
    for (top, bottom), scene in zip(plot.subplots(2, len(scenes), squeeze=False).T, scenes, strict=True):
        plot_triangles(scene.image, detector.detect(scene.image, -np.inf), top).set_title(f"{title}: steps I and II")
        plot_triangles(scene.image, detector.detect(scene.image), bottom).set_title("after the final classifier")
    return plot


def plot_curves(curves: dict[str, Scores]) -> Figure:
    plot = figure(5.5, 4.6)
    ax = plot.subplots()
    for (name, scores), colour, line in zip(curves.items(), (BLUE, ORANGE), ("--", "-"), strict=False):
        ax.plot(scores.recall, scores.precision, line, color=colour, label=name)
    ax.set(title="the script E among symbols", xlabel="recall", ylabel="precision", xlim=(0, 1.02), ylim=(0, 1.02))
    ax.legend()
    return plot


def run(settings: Settings, report: Report) -> None:
    (prototype,), curves = pyramid(drawing(), [1 / symbols.FINE]), {}
    scenes = make_scenes(settings, settings.scenes, True)
    background = [scene.image for scene in make_scenes(settings, settings.backgrounds, False)]
    for preset in ("book", "tuned") if settings.preset == "both" else (settings.preset,):
        detector = settings.detector([prototype], preset, background, smallest_scale=0.23)
        found = [detector.detect(scene.image, -np.inf) for scene in progress(scenes, "Detecting")]
        curves[preset] = scores = score(found, common.truths(scenes, _LABEL))
        report.figure(f"{preset}-features", len(detector.sparse_model().features), 20 if preset == "book" else None)
        for name, threshold in (("steps", -np.inf), ("final", detector.settings.threshold)):
            report.figure(f"{preset}-{name}-recall", scores.at(threshold).recall)
            report.figure(f"{preset}-{name}-precision", scores.at(threshold).precision)
        report.figure(f"{preset}-average-precision", scores.average_precision)
        report.plot(f"{preset}-model", plot_model(detector, prototype, preset))
        report.plot(f"{preset}-scenes", plot_scenes(detector, scenes[:3], preset))
    report.plot("curves", plot_curves(curves))
