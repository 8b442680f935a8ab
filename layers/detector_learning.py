"""Learning the whole loop: an object model for each class (section 11.3), tau, and the classifier that names them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from neuronet.compiled import spans
from neuronet.data.datasets import Data, Dataset, dataset
from neuronet.data.scenes import Scene
from neuronet.errors import SettingError, require_whole
from neuronet.layers.learning import BATCH, randomness, teach
from neuronet.layers.model import Model
from neuronet.layers.presets import Settings
from neuronet.layers.presets import preset as preset_settings
from neuronet.layers.scene_windows import MARGIN, SceneWindows
from neuronet.progress import progress
from neuronet.vision.anchored import reference_points, registered
from neuronet.vision.examples import Examples, learn_framing
from neuronet.vision.framing import Framing

_TURN = 8  # presentations of one class before the background has its turn
_TAU_EXAMPLES = 2000
# The limits of one round against false detections.
_MINED_SCENES = 300
_MINED_WINDOWS = 120_000
_FALSE_KEPT = 10_000


def _of_each_class(examples: Examples, count: int, random: np.random.Generator) -> np.ndarray:
    """(classes, count) example numbers; a small class repeats its own."""
    members = [np.flatnonzero(examples.classes == c) for c in range(examples.classes.max() + 1)]
    return np.array([np.resize(random.permutation(each), count) for each in members])


def learn_object_models(model: Model, windows: SceneWindows) -> None:
    """The teacher clamps A_c while F drives M. With `contrast_models`, background undoes what it also drives.

    A state then drifts by how much commoner its feature is on the object than on the background.
    """
    settings, simulator, examples = model.settings, model.simulator(), windows.examples
    random = randomness(model.seed, "object models")
    chosen = _of_each_class(examples, settings.model_examples, random)

    def show(images: np.ndarray, which: np.ndarray, reverse: bool) -> None:
        simulator.show(images)
        simulator.clamp("A", model.patterns(examples.classes[which]))
        simulator.learn("A", "M", reverse=reverse)

    for start, stop in progress(spans(settings.model_examples, _TURN), "Learning A -> M"):
        turn = chosen[:, start:stop].ravel()
        for which in np.array_split(turn, len(turn) // BATCH + 1):
            if settings.contrast_models:
                show(windows.background(len(which), random), which, reverse=True)
            show(examples.jittered(which, replace(settings.jitter, shift=0), random, MARGIN), which, reverse=False)


def learn_tau(model: Model, examples: Examples) -> None:
    """The highest tau at which S misses at most `miss_rate` of the examples, within a pixel of their centre."""
    random, counts = randomness(model.seed, "tau"), []
    chosen = _of_each_class(examples, -(-_TAU_EXAMPLES // len(model.labels)), random)
    row, column = np.array(examples.shape(MARGIN)) // 2
    for label, which in progress(list(zip(model.labels, chosen, strict=True)), "Learning tau"):
        simulator = model.cued(label)
        simulator.show(examples.jittered(which, replace(model.settings.jitter, shift=0), random, MARGIN))
        counts.append(simulator.probe("S", "field")[:, row - 1 : row + 2, column - 1 : column + 2].max(axis=(1, 2)))
    model.set_threshold("S", max(np.quantile(counts, model.settings.miss_rate, method="lower"), 1) - 1)


def _is_false(scene: Scene, boxes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Candidates that are neither on an object, nor near one and rightly named."""
    centres, true = (each[:, :2] + each[:, 2:] / 2 for each in (boxes, scene.boxes))
    distance = np.linalg.norm((centres[:, None] - true) / scene.boxes[:, 2:], axis=2)
    size = abs(np.log(boxes[:, 2:3] / scene.boxes[:, 2]))
    near = (distance < 0.2) & (size < 0.45) & (labels[:, None] == np.array(scene.labels, str))
    return ~(near | (distance < 0.1) & (size < 0.3)).any(axis=1)


def false_detections(model: Model, windows: SceneWindows, random: np.random.Generator) -> np.ndarray:
    """The windows that S selects and A likes best, where there is no such object."""
    found, scores, gated = [windows.false[:0]], [np.zeros(0)], 0
    for _, scene in zip(
        progress(range(_MINED_SCENES), "Finding false detections"), windows.scenes(random), strict=False
    ):
        scan = model.scan(scene.image)
        places, named = model.search(scan.levels, random.permutation(model.labels)[:4].tolist())
        false = np.flatnonzero(_is_false(scene, scan.boxes(places), named.labels))
        best = false[np.argsort(-named.scores[false], kind="stable")[: len(places) // 5 + 1]]
        for level in np.unique(places[best, 0]):
            here = best[places[best, 0] == level]
            found.append(windows.cut(scan.levels[level], places[here, 1:]))
            scores.append(named.scores[here])
        gated += len(places)
        if gated > _MINED_WINDOWS:
            break
    return np.concatenate(found)[np.argsort(-np.concatenate(scores), kind="stable")[:_FALSE_KEPT]]


def _model_and_examples(data: Dataset, settings: Callable[[str], Settings], seed: int) -> tuple[Model, Examples]:
    """`settings` gives those of a job: the data decide between figures on a plain ground and photographs."""
    labels = np.full(len(data), "object") if data.labels is None else data.labels
    names, classes = np.unique(labels, return_inverse=True)
    if data.anchors is None:
        framing = learn_framing(data.images, settings("detector").grid)
        model = Model(settings("photographs" if framing.ground is None else "detector"), names.tolist(), framing, seed)
        return model, Examples.framed(framing, data.images, classes)
    side = settings("photographs").grid
    anchors = reference_points(data.anchors, data.names, side)
    stack = registered(data.images, data.anchors, anchors, side)
    model = Model(settings("photographs"), names.tolist(), Framing((side, side), (side, side)), seed, anchors)
    inner = np.eye(2, 3) + np.array([0, 0, (stack.shape[1] - side) // 2])
    return model, Examples(stack, classes, np.tile(inner, (len(stack), 1, 1)), (side, side))


def train_detector(
    data: Data,
    labels: Sequence[object] | np.ndarray | None = None,
    *,
    background: Data | None = None,
    preset: str = "tuned",
    seed: int = 0,
    **changes: object,
) -> Model:
    """Learn to find objects in scenes and to name them.

    Parameters
    ----------
    data
        Centred crops, or images with anchors: a path or a data set's name, a `Dataset`, or images in memory.
    labels
        One for each image in memory. Images with no labels are of the class "object".
    background
        Images that hold none of the objects. The default is made from small pieces of the examples.
    **changes
        Settings that differ from the preset's. A misspelt one is an error.
    """
    require_whole("seed", seed, 0)
    crops = dataset(data, labels)
    model, examples = _model_and_examples(crops, partial(preset_settings, preset, changes=changes), seed)
    settings = model.settings
    if settings.upright or settings.networks > 1:
        raise SettingError("upright and networks are for classifiers: a detector has one A and sees raw windows")
    images = None if background is None else [model.framing.polarity(each) for each in dataset(background).images]
    random = randomness(seed, "backgrounds")
    windows = SceneWindows(model, examples, images, random)

    learn_object_models(model, windows)
    if settings.tau is None:
        learn_tau(model, examples)
    turns = settings.rounds + 1
    for turn in range(turns):
        if turn:
            windows.false = np.concatenate([windows.false, false_detections(model, windows, random)])
        teach(model, np.arange(len(crops)), windows, stretch=(turn / turns, (turn + 1) / turns))
    return model
