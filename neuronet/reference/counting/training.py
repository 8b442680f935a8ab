"""Training a counting detector, in the order of section 12.6: features, thresholds, and the final classifier."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from neuronet.data.clutter import add_clutter
from neuronet.data.datasets import Data, dataset
from neuronet.errors import DataError, SettingError, require_whole
from neuronet.progress import progress
from neuronet.reference.counting import backgrounds, final
from neuronet.reference.counting.detector import CountingDetector
from neuronet.reference.counting.greedy import Choice, Greedy, spaced
from neuronet.reference.counting.poses import Template
from neuronet.reference.counting.search import ObjectModel
from neuronet.reference.counting.settings import Settings
from neuronet.reference.counting.settings import preset as preset_settings
from neuronet.reference.counting.thresholds import true_hits, with_thresholds
from neuronet.reference.counting.views import Views, examples_of, mosaic
from neuronet.vision.edges import Edges
from neuronet.vision.examples import Examples
from neuronet.vision.framing import Framing
from neuronet.vision.pyramid import pyramid
from neuronet.vision.regions import spreads, wedges
from neuronet.vision.search import Scales, Scan
from neuronet.vision.sparse import SparseModel

_FEWEST_VIEWS = 4  # below this a frequency says nothing
_MOST_EXAMPLES = 2000  # for the features, unless `examples` asks for more
_RUN = 10  # examples are held out in runs, since neighbours in a folder are often of one person
_SEARCHED = 10_000  # pixels of background in one round, for each view of the object
_WORRYING = 0.05  # the score from which a false detection is kept
_OFF_OBJECT = 0.2  # of the grid's side: a hit further from the centre is false


def _split(members: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Examples for the features, and others for the thresholds if there are enough to spare."""
    held = np.arange(len(members)) // _RUN % 4 == 3
    return (members[~held], members[held]) if len(members) >= 4 * _RUN else (members, members)


def _accepted(choices: list[Choice], what: str, label: str, settings: Settings) -> list[Choice]:
    if accepted := [each for each in choices if each.frequency > settings.rho]:
        return accepted
    best = max(each.frequency for each in choices)
    cure = "lower rho or complexity, or align the examples" if best else "they have too few edges"
    raise DataError(f"class {label!r}: no {what} is in more than rho={settings.rho:g} of the examples; {cure}")


def _features(
    label: str, views: Views, background: list[np.ndarray], settings: Settings, random: np.random.Generator
) -> ObjectModel:
    """The models of steps I and II, with both thresholds at 1."""
    s, pad = settings, settings.wedge_radius + settings.block
    edges, regions = Edges(s.edge_tests, s.edge_contrast), tuple(wedges(s.wedge_radius, s.wedges))
    elsewhere = backgrounds.edge_pieces(background, edges, 2 * pad + 1, random)
    greedy = Greedy(views.registered_edges(edges, pad), views.grid, elsewhere, regions, s)

    def template(chosen: list[Choice]) -> Template:
        return Template(tuple(each.feature for each in chosen), np.array([each.point for each in chosen]), 1)

    accepted = _accepted(greedy.arrangements(), "edge arrangement", label, s)
    first = second = template((spaced(accepted, s.block) if s.spaced else accepted)[: s.features])
    if s.step_two == "edges":
        second = template(_accepted(greedy.edges(), "edge", label, s)[: s.edge_points])
    for name, tau, most in (("tau", s.tau, len(first.points)), ("tau_a", s.tau_a, len(second.points))):
        if tau is not None and tau > most:
            raise SettingError(f"{name}={tau} cannot be reached: class {label!r} has {most} features in that step")
    slack = tuple(spreads(first.points, s.pose_scale, s.pose_rotation, s.slack, False))
    sparse = SparseModel(edges, regions, first.features, first.points, slack, 1, s.peak_radius)
    return ObjectModel(s, views.grid, sparse, second)


def _cluttered(views: Views, framing: Framing, random: np.random.Generator) -> Views:
    """Half of the figures on a plain ground get pieces of the others, or a blank surround would become a cue."""
    if framing.ground is None:
        return views
    flip = np.uint8(0 if framing.ink > framing.ground else 255)  # clutter is light on dark
    images, half = views.images ^ flip, len(views) // 2
    add_clutter(images[half:], images.copy(), random.integers(len(views), size=(len(views) - half, 8)), 6, random)
    return replace(views, images=images ^ flip)


def _some(rows: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    return rows[random.permutation(len(rows))[:count]]


def _with_classifier(
    model: ObjectModel,
    estimator: Any,
    views: Views,
    rivals: list[np.ndarray],
    background: list[np.ndarray],
    random: np.random.Generator,
) -> ObjectModel:
    """Each round adds the false detections that the last classifier likes best. With none at all, none is needed."""
    settings, unframed = model.settings, Framing(model.grid, model.grid)
    hits = model.hits([views.sheet], -np.inf, edges=True)
    true = true_hits(views, hits, settings.near).edges
    if not len(true):
        raise DataError("steps I and II find none of the examples; lower tau or tau_a")
    astray = (abs(views.whose(hits.centres)[1]) > np.maximum(_OFF_OBJECT * np.array(model.grid), settings.near)).any(1)
    false, scales = _some(hits.edges[astray], len(true) // 2, random), Scales(step=settings.scale_step)
    most = max(len(views), 1000)
    for _ in progress(range(settings.rounds), "Learning from false detections"):
        found, pixels = [model.hits(rivals, _WORRYING, edges=True)], 0
        for number in random.permutation(len(background)):
            levels = Scan(background[number], unframed, scales).levels
            found.append(model.hits(levels, _WORRYING, edges=True))
            pixels += sum(level.size for level in levels)
            if pixels > _SEARCHED * most or sum(map(len, found[1:])) > 8 * most:
                break
        edges, scores = np.concatenate([h.edges for h in found]), np.concatenate([h.scores for h in found])
        worst = _some(edges, most, random) if model.classifier is None else edges[np.argsort(-scores, kind="stable")]
        false = np.concatenate([false, worst[:most]])
        if len(false):
            model = replace(model, classifier=final.fitted(estimator, true, false))
    return model


def _rivals(examples: Examples, c: int, views: Views, random: np.random.Generator) -> list[np.ndarray]:
    """What else must not be detected: the object at quite another size, and the other classes."""
    count = min(len(views) // 8 + 1, 400)
    sheets = pyramid(mosaic(_some(views.images, count, random)), [1.8, 0.55])
    others = _some(np.flatnonzero(examples.classes != c), 4 * count, random)
    return [*sheets, mosaic(examples.images[others])] if len(others) else sheets


def train_counting_detector(
    data: Data,
    labels: Sequence[object] | np.ndarray | None = None,
    *,
    background: Data | None = None,
    preset: str = "tuned",
    seed: int = 0,
    classifier: Any = None,
    **changes: object,
) -> CountingDetector:
    """Learn a sparse model for each class, its two thresholds, and a classifier against its false detections.

    Parameters
    ----------
    data
        Centred crops, or images with anchors: a path or a data set's name, a `Dataset`, or images in memory.
        One prototype is enough.
    labels
        One for each image in memory. Images with no labels are of the class "object".
    background
        Images that hold none of the objects. The default is made from the examples.
    classifier
        An estimator in the style of scikit-learn, of which each class gets a copy. The default is linear.
    **changes
        Settings that differ from the preset's. A misspelt one is an error.
    """
    require_whole("seed", seed, 0)
    settings, estimator = preset_settings(preset, changes), final.DEFAULT() if classifier is None else classifier
    final.require_estimator(estimator)
    if classifier is not None and not settings.final:
        raise SettingError("a classifier was given, but final is false")
    crops = dataset(data, labels)
    if not len(crops):
        raise DataError("too few examples: there are no images to learn from")
    names, classes = np.unique(
        np.full(len(crops), "object") if crops.labels is None else crops.labels, return_inverse=True
    )
    if (fewest := max(np.bincount(classes).min(), settings.examples)) < _FEWEST_VIEWS:
        raise DataError(
            f"too few examples: a class has {fewest} with its perturbed copies, and needs {_FEWEST_VIEWS}; "
            "give more, or raise the setting examples"
        )
    examples, framing, anchors = examples_of(crops, classes, settings)
    images = [] if background is None else [framing.polarity(each) for each in dataset(background).images]
    given = backgrounds.gathered(images, framing.grid)

    models, copies = {}, max(settings.copies // len(names), min(settings.copies, 400))
    for c, label in progress(list(enumerate(names.tolist())), "Learning object models"):
        random, members = np.random.default_rng([seed, *label.encode()]), np.flatnonzero(classes == c)
        empty = given or backgrounds.stand_ins(examples, c, random)
        taught, held = _split(members)
        taught = _some(taught, max(settings.examples, _MOST_EXAMPLES), random)
        views = Views.of(examples, taught, settings.examples, settings, random)
        model = _features(label, views, empty, settings, random)
        views = Views.of(examples, _some(held, _MOST_EXAMPLES, random), copies // 4, settings, random)
        model = with_thresholds(model, views)
        if settings.final:
            views = Views.of(examples, _some(members, max(copies, _MOST_EXAMPLES), random), copies, settings, random)
            rivals = _rivals(examples, c, views, random)
            model = _with_classifier(model, estimator, _cluttered(views, framing, random), rivals, empty, random)
        models[label] = model
    return CountingDetector(settings, models, framing, anchors)
