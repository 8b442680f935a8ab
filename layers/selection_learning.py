"""Naming the one object in a cluttered scene, and learning to do so from the places that S itself selects.

Each class is evoked in turn, and S selects where its model fits best. A wrong cue selects the place where the object
looks most like the wrong class, so A learns from just such places. A class subset is divided into groups of units,
which come to stand for different styles and placings of the object; the best group at the best place names the scene.
"""

from collections.abc import Callable

import numpy as np

from neuronet.compiled import spans
from neuronet.engine import Simulator
from neuronet.errors import SettingError, require_whole
from neuronet.layers.a_classes import Vote
from neuronet.layers.learning import BATCH, passes_over, randomness
from neuronet.layers.model import Model
from neuronet.progress import progress
from neuronet.vision.examples import Examples
from neuronet.vision.warp import upright

# From objects on the grid to scenes of them, and the (row, column) of each object's centre.
Scenes = Callable[[np.ndarray, np.random.Generator], tuple[np.ndarray, np.ndarray]]

NEAR = 2  # within so many rows and columns of the object's centre, its class is taught
FAR = 10  # beyond so many, no class is. In between, its class is left as it is and the others are off
_OWN_CUE = 0.3  # the share of scenes that are searched under their own class; the rest get any class
_BY_SLANT = 0.1  # the part of learning in which an example's slant, not the field, picks the group
_EASY = 0.25  # how often an example that A always names is drawn, for each time that one it never names is
_MEMORY = 0.7  # what an example keeps of its weight at each presentation
_SCENES_AT_ONCE = 256


def grouped(model: Model, groups: int) -> np.ndarray:
    """The units of A, as (class, group, unit)."""
    require_whole("groups", groups, 1)
    if model.settings.overlap or model.subsets.shape[1] % groups:
        raise SettingError(f"{groups} groups need disjoint subsets of A, with a multiple of {groups} units for a class")
    return model.subsets.reshape(len(model.labels), groups, -1)


def selected(model: Model, scenes: np.ndarray, evoked: np.ndarray) -> np.ndarray:
    """The distinct places (scene, row, column) that S selects, where `evoked` (scene, class) gives the cues."""
    found = [np.zeros((0, 3), np.int64)]
    for label, which in zip(model.labels, map(np.flatnonzero, evoked.T), strict=True):
        if len(which):
            simulator = model.cued(label)
            simulator.show(scenes[which])
            found.append(simulator.active("S"))
            found[-1][:, 0] = which[found[-1][:, 0]]
    return np.unique(np.concatenate(found), axis=0)


def _gated(model: Model, scenes: np.ndarray, places: np.ndarray | None) -> Simulator:
    simulator = model.simulator()
    simulator.show(scenes)
    simulator.gate("S", places)
    simulator.step()
    return simulator


def _scores(model: Model, simulator: Simulator, units: np.ndarray) -> np.ndarray:
    """The vote of each group, as (trial, class, group)."""
    labels = np.repeat(model.labels, units.shape[1]).tolist()
    vote = Vote.read(simulator, ["A"], units.reshape(len(labels), -1), model.settings, labels)
    return vote.scores.reshape(-1, *units.shape[:2])


def name_at(model: Model, scenes: np.ndarray, places: np.ndarray, groups: int) -> tuple[np.ndarray, np.ndarray]:
    """For each scene, the class with the best vote at any of its `places`, and that (row, column); -1 without any."""
    units, classes, where = grouped(model, groups), np.full(len(scenes), -1), np.full((len(scenes), 2), -1)
    for start, stop in progress(spans(len(scenes), _SCENES_AT_ONCE), "Gating"):
        here = places[(start <= places[:, 0]) & (places[:, 0] < stop)]
        if len(here):
            scores = _scores(model, _gated(model, scenes[start:stop], here - [start, 0, 0]), units).max(axis=2)
            order = np.argsort(-scores.max(axis=1), kind="stable")
            seen, first = np.unique(here[order, 0], return_index=True)
            classes[seen], where[seen] = scores[order[first]].argmax(axis=1), here[order[first], 1:]
    return classes, where


def taught(on: np.ndarray, classes: np.ndarray, winners: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """What the teacher clamps, given what is `on` in A; both are (trial, class, group, unit)."""
    pattern, trials = np.zeros_like(on), np.arange(len(on))
    pattern[trials, classes] = on[trials, classes] & (distances <= FAR)[:, None, None]
    pattern[trials, classes, winners] |= (distances <= NEAR)[:, None]
    return pattern


def _by_slant(examples: Examples, groups: int) -> np.ndarray:
    """A group for each example: equal parts of its class, from left-leaning to right-leaning."""
    slants, first = upright(examples.images)[:, 1, 0], np.zeros(len(examples.classes), int)
    for c in np.unique(examples.classes):
        members = np.flatnonzero(examples.classes == c)
        first[members[np.argsort(slants[members], kind="stable")]] = np.arange(len(members)) * groups // len(members)
    return first


def learn_from_selection(model: Model, examples: Examples, scenes_of: Scenes, groups: int) -> None:
    """W -> A learns, in a model whose object models and tau are learned. Each presentation is a new scene."""
    settings, units, random = model.settings, grouped(model, groups), randomness(model.seed, "selection")
    count, first = len(examples.classes), _by_slant(examples, groups)
    total, weights = count * passes_over(count, settings), np.full(count, 2 * _EASY)
    for start, stop in progress(spans(total, min(BATCH, -(-total // 16))), "Learning W -> A"):
        size = max(stop - start, 2)  # clutter may be cut from the others
        which = random.choice(count, size, p=weights / weights.sum())
        scenes, centres = scenes_of(examples.jittered(which, settings.jitter, random), random)
        others = random.integers(len(units), size=len(which))
        cues = np.where(random.random(len(which)) < _OWN_CUE, examples.classes[which], others)
        places = selected(model, scenes, cues[:, None] == np.arange(len(units)))
        if not len(places):
            continue
        shown, distances = which[places[:, 0]], abs(places[:, 1:] - centres[places[:, 0]]).max(axis=1)
        simulator, classes = _gated(model, scenes, places), examples.classes[shown]
        scores, on = _scores(model, simulator, units), simulator.probe("A")[...]
        own = scores[np.arange(len(shown)), classes]
        winners = first[shown] if start < _BY_SLANT * total else own.argmax(axis=1)
        on[:, units] = taught(on[:, units], classes, winners, distances)
        simulator.clamp("A", on)
        simulator.learn("W", "A", rate=0.5 ** (start * (settings.halvings + 1) // total))

        # The rule ignores what A already knows, so examples that it gets wrong are worth showing more often.
        wrong = (scores.max(axis=2).argmax(axis=1) != classes) | (own.max(axis=1) < 0.5)
        near = distances <= NEAR
        weights[shown[near]] += (1 - _MEMORY) * (np.where(wrong[near], 1, _EASY) - weights[shown[near]])
