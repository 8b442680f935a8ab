"""The cost of a contour's wavelet coefficients, and its descent from coarse to fine.

Each step is Newton's, damped as by Levenberg and Marquardt. It is taken only if it lowers the cost and leaves the
contour simple, so the history falls and the result never crosses itself.
"""

from functools import lru_cache
from math import log, sqrt
from typing import NamedTuple

import numpy as np
import pywt

from neuronet.reference.deformable.contour_step import moves_of, solved, springs_of
from neuronet.reference.deformable.inside_outside import Split, Window
from neuronet.reference.deformable.polygons import mark_crossings

SETTLED = "the contour stopped moving"
COLLAPSED = "the contour collapsed"
PRESSED = "the contour presses against itself"
CRAMPED = "the contour reached the edge of its window"
LEVELS = 10  # the basis is drawn on 2^10 points
_STIFFER = 8  # the prior's weight on a level of wavelets, against that on the coarser one
_DAMPING = 0.08  # at the start of a level: a point on the wrong side moves by about 1 / 0.08 pixels
_REACH = 0.28  # the longest move in a step, as a share of the root of the area
_COARSE = 0.2  # a mean move under this share, and under 3 pixels, frees the next level
_LINKED = 1 / 12  # the damping moves this share of the contour as one,
_SLOW = 0.5  # and less once the mean move is under this many pixels
_JAMMED = 1e4  # a point held so hard has stopped the descent


@lru_cache(16)
def wavelets(order: int, count: int, samples: int) -> np.ndarray:
    """The first `count` periodic Daubechies wavelets, coarsest first and of mean square 1: (count, samples)."""
    levels = np.split(np.eye(count, 2**LEVELS), 2 ** np.arange(LEVELS), axis=1)
    fine = pywt.waverec(levels, f"db{order}", "periodization") * 2 ** (LEVELS / 2)
    places = np.arange(samples) * 2**LEVELS / samples
    return np.array([np.interp(places, np.arange(2**LEVELS), row) for row in fine])


class State(NamedTuple):
    coefficients: np.ndarray  # (2, free): those of x and of y, less the template's
    points: np.ndarray
    split: Split
    cost: float


class Energy:
    """The cost of displacing a start of positive area, given in the window's coordinates."""

    def __init__(self, window: Window, start: np.ndarray, basis: np.ndarray, prior: float) -> None:
        self.window, self.start, self.basis = window, start, basis
        levels = np.ceil(np.log2(np.arange(1, len(basis) + 1)))
        self.weights = prior / window.area * _STIFFER**levels * (levels > 0)  # lambda; a shift is free

    def __call__(self, coefficients: np.ndarray) -> State:
        free = coefficients.shape[1]
        points = self.start + self.basis[:free].T.dot(coefficients.T)
        split = self.window.split(points)
        prior = float(np.vdot(self.weights[:free] * coefficients, coefficients)) / 2
        return State(coefficients, points, split, log(split.unexplained) + prior)

    def gradient(self, state: State) -> np.ndarray:
        """The wavelet transform of the forces on the points, and the prior's pull."""
        free = state.coefficients.shape[1]
        return state.split.slopes[:2].dot(self.basis[:free].T) + self.weights[:free] * state.coefficients


Descent = tuple[State, list[float], str]  # the last state, the cost before and after each step, and why it stopped


def descend(energy: Energy, state: State, tolerance: float, steps: int, limits: np.ndarray) -> Descent:
    """A contour that has run into itself tries again, more stiffly and slowly. The lower cost is kept."""
    tries = [_descent(energy, state, tolerance, steps, limits, 1)]
    if tries[0][2] == PRESSED:
        tries.append(_descent(energy, state, tolerance, steps, limits, 3))
    return min(tries, key=lambda each: each[0].cost)


def _descent(energy: Energy, state: State, tolerance: float, steps: int, limits: np.ndarray, care: int) -> Descent:
    last, count = energy.basis.shape
    history, damping, held, least = [state.cost], _DAMPING, np.zeros((2, count)), min(4, state.split.area / 4)
    moved = _SLOW
    for _ in range(steps):
        split, free = state.split, state.coefficients.shape[1]
        size = sqrt(max(split.area, 1))
        springs = springs_of(
            state.points,
            split.slopes[2],
            split.pull + 1e-12,
            damping,
            _LINKED * min(max(moved / _SLOW, 0.25), care),
            held,
        )
        step = solved(springs, energy.basis[:free], energy.weights, energy.gradient(state), max(_REACH * size, 2.0))
        trial, crossed = energy(state.coefficients - step), np.zeros(count, bool)
        if not trial.cost < state.cost:
            trial, damping = energy(state.coefficients - 0.4 * step), damping * 8
        moved, beyond = moves_of(state.points, trial.points, limits)
        if not trial.cost < state.cost:
            damping *= 8
        elif loop := mark_crossings(trial.points, crossed):
            # A small loop is a cusp, which may travel on. A large one is a collision, where both sides must stop.
            rows = 1 + (loop > count / 8)
            held[:rows, crossed] = 4 * held[:rows, crossed] + 2
            if held.max() < 10 * _JAMMED:
                continue
            damping *= 8
        else:
            state, damping = trial, max(damping / 1.2, _DAMPING / 8)
            held /= 2
            history.append(state.cost)
            if state.split.area < least:
                return state, history, COLLAPSED
            if beyond:
                return state, history, CRAMPED
        if free == last and moved < tolerance:
            return state, history, PRESSED if held[0].max() > _JAMMED or held[1].max() > 1 else SETTLED
        if free < last and moved < min(_COARSE * size, 3) / care**2:
            finer = np.concatenate([state.coefficients, np.zeros((2, min(free, last - free)))], axis=1)
            state, damping = state._replace(coefficients=finer), min(damping, _DAMPING)
    return state, history, f"the contour was still moving after {steps} steps"
