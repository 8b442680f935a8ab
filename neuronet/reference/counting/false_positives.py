"""Training the final classifier on the detector's own true and false detections (section 8.4)."""

from dataclasses import replace
from typing import Any

import numpy as np

from neuronet.data.clutter import add_clutter
from neuronet.errors import DataError
from neuronet.progress import progress
from neuronet.reference.counting import final
from neuronet.reference.counting.search import Hits, ObjectModel
from neuronet.reference.counting.thresholds import true_hits
from neuronet.reference.counting.views import Views
from neuronet.vision.examples import Examples
from neuronet.vision.framing import Framing
from neuronet.vision.mosaics import tiled
from neuronet.vision.pyramid import pyramid
from neuronet.vision.search import Scales, Scan

_SEARCHED = 10_000  # pixels of background in one round, for each view of the object
_WORRYING = 0.05  # the score from which a false detection is kept
_OFF_OBJECT = 0.2  # of the grid's side: a hit further from the centre is false
_EASINGS = (1, 0.8, 0.6, 0.4)  # of both thresholds, until there are enough false detections to learn from


def cluttered(views: Views, framing: Framing, random: np.random.Generator) -> Views:
    """Half of the figures on a plain ground get pieces of the others, or a blank surround would become a cue."""
    if framing.ground is None:
        return views
    flip = np.uint8(0 if framing.ink > framing.ground else 255)  # clutter is light on dark
    images, half = views.images ^ flip, len(views) // 2
    add_clutter(images[half:], images.copy(), random.integers(len(views), size=(len(views) - half, 8)), 6, random)
    return replace(views, images=images ^ flip)


def some(rows: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    return rows[random.permutation(len(rows))[:count]]


def rivals(examples: Examples, c: int, views: Views, random: np.random.Generator) -> list[np.ndarray]:
    """What else must not be detected: the object at quite another size, and the other classes."""
    count = min(len(views) // 8 + 1, 400)
    sheets = pyramid(tiled(some(views.images, count, random)), [1.8, 0.55])
    others = some(np.flatnonzero(examples.classes != c), 4 * count, random)
    return [*sheets, tiled(examples.images[others])] if len(others) else sheets


def _false_hits(
    model: ObjectModel, others: list[np.ndarray], background: list[np.ndarray], most: int, random: np.random.Generator
) -> Hits:
    """Up to `most` hits where there is no object: those that the classifier likes best, if there is one yet."""
    unframed, scales = Framing(model.grid, model.grid), Scales(step=model.settings.scale_step)
    found, pixels = [model.hits(others, _WORRYING, edges=True)], 0
    for number in random.permutation(len(background)):
        levels = Scan(background[number], unframed, scales).levels
        found.append(model.hits(levels, _WORRYING, edges=True))
        pixels += sum(level.size for level in levels)
        if pixels > _SEARCHED * most or sum(map(len, found[1:])) > 8 * most:
            break
    hits = Hits.joined(found)
    order = random.permutation(len(hits)) if model.classifier is None else np.argsort(-hits.scores, kind="stable")
    return hits[order[:most]]


def eased(model: ObjectModel, share: float) -> ObjectModel:
    """The model with that share of both its thresholds."""
    tau, tau_a = (max(round(share * each.tau), 1) for each in (model.sparse, model.template))
    return replace(model, sparse=replace(model.sparse, tau=tau), template=model.template._replace(tau=tau_a))


def with_classifier(
    model: ObjectModel,
    estimator: Any,
    views: Views,
    others: list[np.ndarray],
    background: list[np.ndarray],
    random: np.random.Generator,
) -> ObjectModel:
    """Each round adds false detections and trains afresh. If there are none at all, no classifier is needed."""
    near, hits = model.settings.near, model.hits([views.sheet], -np.inf, edges=True)
    true = true_hits(views, hits, near).edges
    if not len(true):
        raise DataError("steps I and II find none of the examples; lower tau or tau_a")
    astray = (abs(views.whose(hits.centres)[1]) > np.maximum(_OFF_OBJECT * np.array(model.grid), near)).any(axis=1)
    false, most = some(hits.edges[astray], len(true) // 2, random), max(len(views), 1000)
    for share in _EASINGS:
        miner = eased(model, share)
        if len(found := _false_hits(miner, others, background, most, random)) >= most // 2:
            break
    for turn in progress(range(model.settings.rounds), "Learning from false detections"):
        if turn:
            found = _false_hits(miner, others, background, most, random)
        if len(false := np.concatenate([false, found.edges])):
            miner = replace(miner, classifier=final.fitted(estimator, true, false))
    return replace(model, classifier=miner.classifier)
