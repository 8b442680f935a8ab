"""What the contour, the curve and the graph leave of a known smooth deformation.

Each function draws a random figure, moves it by a random smooth field whose largest displacement on the figure is
`largest` pixels, adds noise, and fits the unmoved figure with default settings. It returns the mean error in pixels of
the start and of the fit. For the graph that is the distance of each landmark from its true place. For the contour and
the curve it is the distance of each point from the true line, since a slide along a line leaves no trace in an image;
with `pointwise` it is each point's distance from its own true place, slide included.
"""

from collections.abc import Callable

import numpy as np
from scipy.spatial import KDTree

from neuronet.reference.deformable.contour import fit_contour
from neuronet.reference.deformable.curve import fit_curve
from neuronet.reference.deformable.graph import fit_graph, train_graph
from neuronet.reference.deformable.polygons import distances, enclosed, resampled

SIDE = 96
NOISE = 8  # grey levels, against a contrast of 120
_FINE = 4  # samples across a pixel


def smooth_field(random: np.random.Generator, largest: float, on: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """A map of points: a sum of six waves, each 0.7 to 2 times as long as the image."""
    waves = np.exp(2j * np.pi * random.random(6)) * random.uniform(0.5, 1.4, 6) * 2 * np.pi / SIDE
    phases, sizes = random.uniform(0, 2 * np.pi, 6), random.standard_normal((6, 2))

    def field(points: np.ndarray) -> np.ndarray:
        return np.sin(points @ [waves.real, waves.imag] + phases) @ sizes

    gain = largest / np.linalg.norm(field(on), axis=1).max()
    return lambda points: points + gain * field(points)


def blob(random: np.random.Generator, centre: float | np.ndarray, radius: float, rough: float = 0.15) -> np.ndarray:
    """A closed outline whose radius varies by harmonics 2 to 5."""
    angles, harmonics = np.linspace(0, 2 * np.pi, 256, endpoint=False), np.arange(2, 6)
    waves = np.cos(np.outer(angles, harmonics) + random.uniform(0, 2 * np.pi, 4)) @ (random.normal(0, 2, 4) / harmonics)
    return centre + radius * np.exp(rough * waves)[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])


def filled(outline: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """The share of each pixel that an outline covers."""
    fine = enclosed((outline + 0.5) * _FINE - 0.5, (shape[0] * _FINE, shape[1] * _FINE))
    return fine.reshape(shape[0], _FINE, shape[1], _FINE).mean(axis=(1, 3))


def stroked(line: np.ndarray, shape: tuple[int, int], width: float) -> np.ndarray:
    """The same, of a line drawn with a round pen."""
    pixels = np.indices(shape).reshape(2, -1).T[:, ::-1]
    away = KDTree(resampled(line, 16 * len(line))).query(pixels, distance_upper_bound=width + 1)[0]
    return (width / 2 + 0.5 - away).clip(0, 1).reshape(shape)


def photographed(ink: np.ndarray, random: np.random.Generator, noise: float = NOISE, sign: int = 0) -> np.ndarray:
    """Ink from 0 to 1 as a noisy image: light on dark or, with a `sign` of -1, dark on light. 0 tosses a coin."""
    grey = 128 + 120 * (sign or random.choice((-1, 1))) * (ink - 0.5) + random.normal(0, noise, ink.shape)
    return np.rint(grey).clip(0, 255).astype(np.uint8)


def _errors(
    start: np.ndarray, end: np.ndarray, truth: np.ndarray, pointwise: bool, closed: bool = False
) -> tuple[float, float]:
    before, after = (
        np.hypot(*(each - truth).T) if pointwise else distances(each, truth, closed) for each in (start, end)
    )
    return float(before.mean()), float(after.mean())


def contour(random: np.random.Generator, largest: float, pointwise: bool = False) -> tuple[float, float]:
    """A filled blob about 50 pixels across."""
    template = blob(random, SIDE / 2, 24, 0.12)
    truth = smooth_field(random, largest, template)(template)
    fit = fit_contour(photographed(filled(truth, (SIDE, SIDE)), random), template)
    return _errors(template, fit.carry(template), truth, pointwise, closed=True)


def curve(random: np.random.Generator, largest: float, pointwise: bool = False) -> tuple[float, float]:
    """Three quarters of a blob's outline, drawn 2 to 4 pixels wide."""
    template = blob(random, SIDE / 2, 24, 0.12)[:192:2]
    truth = smooth_field(random, largest, template)(template)
    fit = fit_curve(photographed(stroked(truth, (SIDE, SIDE), random.uniform(2, 4)), random), template)
    return _errors(fit.start, fit.points, truth, pointwise)


def graph(random: np.random.Generator, largest: float) -> tuple[float, float]:
    """The eight corners of two quadrilaterals, learned from the unmoved picture alone and sought in the whole image."""
    square = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    marks = np.vstack([centre + 12 * square + random.uniform(-4, 4, (4, 2)) for centre in ((28, 32), (66, 62))])
    outlines = [resampled(corners, 512, closed=True) for corners in (marks[:4], marks[4:])]
    moved = smooth_field(random, largest, marks)
    before, after = (np.add(*(filled(move(each), (SIDE, SIDE)) for each in outlines)) for move in (np.asarray, moved))
    fit = fit_graph(photographed(after, random), train_graph(photographed(before, random), marks))
    return _errors(fit.start, fit.points, moved(marks), pointwise=True)
