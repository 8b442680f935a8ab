"""Figure 8.12: the contour and the curve of the script E, traced on its prototype and started from its detections."""

from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure
from scipy import ndimage

from neuronet.data import symbols
from neuronet.experiments import counting_common as common
from neuronet.experiments import script_e
from neuronet.experiments.brain_contours import dice
from neuronet.experiments.catalogue import Report
from neuronet.progress import progress
from neuronet.reference.deformable.contour import ContourFit, fit_contour
from neuronet.reference.deformable.curve import CurveFit, fit_curve
from neuronet.reference.deformable.fit import Pose
from neuronet.reference.deformable.polygons import enclosed
from neuronet.reference.deformable.tracing import contour_of, curve_of
from neuronet.view.style import figure
from neuronet.vision.pyramid import pyramid
from neuronet.vision.search import reference_triangle

QUICK = {"scenes": 2, "counting": "copies=100"}


@dataclass(frozen=True)
class Settings(common.Settings):
    scenes: int = 40  # each has one to three Es, among 20 other symbols


def ink_in(image: np.ndarray, box: np.ndarray) -> np.ndarray:
    """The true figure: the pixels of an object's box that are more ink than ground."""
    ink, (left, top, width, height) = np.zeros(image.shape, bool), np.rint(box).astype(int)
    ink[top : top + height, left : left + width] = True
    return ink & (image > 127)


def plot_fits(fits: list[tuple[ContourFit, CurveFit]]) -> Figure:
    plot = figure(3.2 * len(fits), 7.4)
    for column, pair in zip(plot.subplots(2, len(fits), squeeze=False).T, fits, strict=True):
        for ax, fit in zip(column, pair, strict=True):
            fit.plot(ax)
    return plot


def run(settings: Settings, report: Report) -> None:
    (prototype,) = pyramid(script_e.drawing(), [1 / symbols.FINE])
    detector = settings.detector([prototype], "book", None, smallest_scale=0.23, final=False)
    picture, anchors = detector.framing([prototype])[0], reference_triangle(detector.framing, detector.anchors)
    outline, stroke, fits, scores, total = contour_of(picture), curve_of(picture), [], [], 0
    scenes = script_e.make_scenes(script_e.Settings(settings.seed), settings.scenes, True)
    for scene, truth in zip(progress(scenes, "Fitting"), common.truths(scenes, "object"), strict=True):
        found, total = detector.detect(scene.image, -np.inf), total + len(truth.places)
        for box in truth.places:
            centre = box[:2] + box[2:] / 2
            near = [d for d in found if np.hypot(*(centre - (d.x + d.width / 2, d.y + d.height / 2))) < box[3] / 4]
            if not near:
                continue
            pose, ink = Pose.from_detection(near[0], anchors), ink_in(scene.image, box)
            fits.append(pair := (fit_contour(scene.image, outline, pose), fit_curve(scene.image, stroke, pose)))
            overlaps = [dice(enclosed(points, ink.shape), ink) for points in (pair[0].start, pair[0].points)]
            inked = [ndimage.map_coordinates(ink, p.T[::-1], order=0).mean() for p in (pair[1].start, pair[1].points)]
            scores.append([*overlaps, pair[0].converged, *inked, pair[1].converged])
    report.figure("detected", len(fits) / total)
    names = "contour-dice-before contour-dice contour-converged curve-on-ink-before curve-on-ink curve-converged"
    for name, values in zip(names.split(), np.transpose(scores), strict=False):
        report.figure(name, values.mean())
    if fits:
        report.plot("fits", plot_fits(fits[:5]))
