"""Training a counting detector, in the order of section 12.6: features, thresholds, and the final classifier."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from neuronet.data.datasets import Data, Dataset, dataset
from neuronet.errors import DataError, SettingError, require_whole
from neuronet.progress import progress
from neuronet.reference.counting import backgrounds, final
from neuronet.reference.counting.detector import CountingDetector
from neuronet.reference.counting.false_positives import cluttered, rivals, some, with_classifier
from neuronet.reference.counting.greedy import Choice, Greedy, spaced
from neuronet.reference.counting.poses import Template
from neuronet.reference.counting.search import ObjectModel
from neuronet.reference.counting.settings import Settings
from neuronet.reference.counting.settings import preset as preset_settings
from neuronet.reference.counting.thresholds import with_thresholds
from neuronet.reference.counting.views import Views, examples_of
from neuronet.vision.anchored import lined_up, marks_on_grid
from neuronet.vision.edges import Edges
from neuronet.vision.examples import Examples
from neuronet.vision.framing import Framing
from neuronet.vision.regions import spreads, wedges
from neuronet.vision.sparse import SparseModel
from neuronet.vision.templates import class_templates

_FEWEST_VIEWS = 4  # below this a frequency says nothing
_MOST_EXAMPLES = 2000  # for the features, unless `examples` asks for more
_RUN = 10  # examples are held out in runs, since neighbours in a folder are often of one person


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


def prepared(
    crops: Dataset, background: Data | None, settings: Settings
) -> tuple[list[str], Examples, Framing, np.ndarray | None, list[np.ndarray]]:
    """The classes, what `examples_of` gives, and the background images."""
    if not len(crops):
        raise DataError("too few examples: there are no images to learn from")
    names, classes = crops.classes(unnamed=True)
    if (fewest := max(int(np.bincount(classes).min()), settings.examples)) < _FEWEST_VIEWS:
        raise DataError(
            f"too few examples: a class has {fewest} with its perturbed copies, and needs {_FEWEST_VIEWS}; "
            "give more, or raise the setting examples"
        )
    crops, marks = lined_up(crops, settings.span)
    examples, framing, anchors = examples_of(crops, classes, settings)
    anchors = marks_on_grid(marks, framing) if anchors is None else anchors
    images = [] if background is None else [framing.polarity(each) for each in dataset(background).images]
    return names.tolist(), examples, framing, anchors, backgrounds.gathered(images, framing.grid)


def object_model(
    name: str,
    examples: Examples,
    members: np.ndarray,
    background: list[np.ndarray],
    settings: Settings,
    copies: int,
    random: np.random.Generator,
) -> ObjectModel:
    """The features and thresholds of the examples `members`. The thresholds get a quarter of `copies` views."""
    taught, held = _split(members)
    taught = some(taught, max(settings.examples, _MOST_EXAMPLES), random)
    views = Views.of(examples, taught, settings.examples, settings, random)
    model = _features(name, views, background, settings, random)
    return with_thresholds(model, Views.of(examples, some(held, _MOST_EXAMPLES, random), copies // 4, settings, random))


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
        An estimator in the style of scikit-learn, of which each class gets a copy. The default is boosted trees.
    **changes
        Settings that differ from the preset's. A misspelt one is an error.
    """
    require_whole("seed", seed, 0)
    settings = preset_settings(preset, changes)
    if classifier is not None:
        final.require_estimator(classifier)
    if classifier is not None and not settings.final:
        raise SettingError("a classifier was given, but final is false")
    names, examples, framing, anchors, given = prepared(dataset(data, labels), background, settings)
    models, copies = {}, max(settings.copies // len(names), min(settings.copies, 400))
    for c, label in progress(list(enumerate(names)), "Learning object models"):
        random, members = np.random.default_rng([seed, *label.encode()]), np.flatnonzero(examples.classes == c)
        empty = given or backgrounds.stand_ins(examples, c, random)
        model = object_model(label, examples, members, empty, settings, copies, random)
        if settings.final:
            views = Views.of(examples, some(members, max(copies, _MOST_EXAMPLES), random), copies, settings, random)
            others = rivals(examples, c, views, random)
            model = with_classifier(model, classifier, cluttered(views, framing, random), others, empty, random)
        models[label] = model
    detector = CountingDetector(settings, models, framing, anchors)
    detector.templates = class_templates(examples, names, framing, anchors)
    return detector
