"""Learning the whole loop: an object model for each class (section 11.3), tau, and the classifier that names them."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from neuronet.compiled import spans
from neuronet.data.checkpoint import NOWHERE, Checkpoint
from neuronet.data.datasets import Data, Dataset, dataset
from neuronet.errors import DataError, SettingError, require_whole
from neuronet.layers.arrangement_learning import learn_arrangements
from neuronet.layers.class_clusters import clustered
from neuronet.layers.learning import BATCH, randomness, teach
from neuronet.layers.model import Model
from neuronet.layers.photo_windows import PhotoWindows
from neuronet.layers.plain_windows import PlainWindows
from neuronet.layers.presets import MANY, Settings
from neuronet.layers.presets import preset as preset_settings
from neuronet.layers.resuming import Course
from neuronet.layers.scene_windows import SceneWindows
from neuronet.layers.tau_learning import learn_tau
from neuronet.progress import progress
from neuronet.vision.anchored import lined_up, marks_on_grid, reference_points
from neuronet.vision.edges import Edges
from neuronet.vision.examples import Examples, learn_framing
from neuronet.vision.framing import Framing, Images
from neuronet.vision.photographs import set_by_anchors, set_in_scenery
from neuronet.vision.templates import class_templates

_TURN = 8  # presentations of one class before the background has its turn
_LEAST_GRID = 28
_LEAST_PHOTOGRAPHS = 5  # of each class


def learn_object_models(model: Model, windows: SceneWindows) -> None:
    """The teacher clamps A_c while F drives M. With `contrast_models`, background undoes what it also drives.

    A state then drifts by how much commoner its feature is on the object than on the background.
    """
    settings, simulator, examples = model.settings, model.simulator(), windows.examples
    random = randomness(model.seed, "object models")
    chosen = examples.of_each_class(settings.model_examples, random)

    def show(images: np.ndarray, which: np.ndarray, reverse: bool) -> None:
        simulator.show(images)
        simulator.clamp("A", model.patterns(examples.classes[which]))
        simulator.learn("A", "M", reverse=reverse)

    for start, stop in progress(spans(settings.model_examples, _TURN), "Learning A -> M"):
        turn = chosen[:, start:stop].ravel()
        for which in np.array_split(turn, len(turn) // BATCH + 1):
            if settings.contrast_models:
                show(windows.background(len(which), random), which, reverse=True)
            show(windows.centred(which, random), which, reverse=False)


def _model_and_windows(
    data: Dataset, backgrounds: Images, settings: Callable[[str], Settings], seed: int
) -> tuple[Model, SceneWindows]:
    """`settings` gives those of a job: the data decide between figures on a plain ground and photographs."""
    names, classes = data.classes(unnamed=True)
    sizes = np.bincount(classes)
    if np.median([min(image.shape) for image in data.images]) <= 2 * Edges.border:
        raise DataError(f"the examples are too small to have edges; they need {2 * Edges.border + 1} rows and columns")
    random = randomness(seed, "backgrounds")
    data, marks = lined_up(data, settings("anchors").span)
    own = settings("many" if len(names) >= MANY else "detector")
    if data.anchors is None and (framing := learn_framing(data.images, own.grid)).ground is not None:
        model = Model(own, names.tolist(), framing, seed, marks_on_grid(marks, framing))
        scenery = [framing.polarity(each) for each in backgrounds]
        return model, PlainWindows(model, Examples.framed(framing, data.images, classes), scenery, random)

    if sizes.min() < _LEAST_PHOTOGRAPHS:
        raise DataError(
            f"too few examples: the network needs {_LEAST_PHOTOGRAPHS} photographs of each class, and has "
            f"{sizes.min()} of {str(names[sizes.argmin()])!r}; the method counting can learn from one"
        )
    if data.anchors is None:
        own = settings("photographs")
        # Enlarging the crops would add no detail, and make every search slower.
        native = 2 * round(np.median([image.size for image in data.images]) ** 0.5 / 2)
        framing = learn_framing(data.images, min(own.grid, max(native, _LEAST_GRID)))
        anchors = marks_on_grid(marks, framing)
        examples = set_in_scenery(data.images, classes, framing, backgrounds, random)
    else:
        own = settings("anchors")
        anchors = reference_points(data.anchors, data.names, own.grid, own.span)
        framing = Framing((own.grid, own.grid), (own.grid, own.grid))
        examples = set_by_anchors(data.images, classes, data.anchors, anchors, own.grid)
    model = Model(own, names.tolist(), framing, seed, anchors)
    return model, PhotoWindows(model, examples, data.images, backgrounds, random)


def train_detector(
    data: Data,
    labels: Sequence[object] | np.ndarray | None = None,
    *,
    background: Data | None = None,
    preset: str = "tuned",
    seed: int = 0,
    checkpoint: Checkpoint = NOWHERE,
    **changes: object,
) -> Model:
    """The network's side of `neuronet.train_detector`, which describes the parameters."""
    require_whole("seed", seed, 0)
    crops = dataset(data, labels)
    backgrounds = [] if background is None else dataset(background).images
    model, windows = _model_and_windows(crops, backgrounds, partial(preset_settings, preset, changes=changes), seed)
    settings = model.settings
    if settings.upright or settings.networks > 1:
        raise SettingError("upright and networks are for classifiers: a detector has one A and sees raw windows")

    model.templates = class_templates(windows.examples, model.labels, model.framing, model.anchors)
    model.set_clusters(clustered(windows.examples, model.labels, settings.clusters, randomness(seed, "clusters")))
    course, first = (
        Course(model, checkpoint, windows),
        learn_arrangements if settings.complexity else learn_object_models,
    )
    for learn in course.steps([first, learn_tau] if settings.tau is None else [first]):
        learn(model, windows)
    turns = settings.rounds + 1
    for turn in range(turns):
        for _ in course.steps(range(turn > 0)):
            windows.find_false(model)
        teach(model, np.arange(len(crops)), windows, stretch=(turn / turns, (turn + 1) / turns), course=course)
    return model
