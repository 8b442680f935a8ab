"""Learning classifiers (section 11.4): the teacher clamps a class in A while an example drives W."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from neuronet.compiled import spans
from neuronet.data.checkpoint import NOWHERE, Checkpoint
from neuronet.data.datasets import Data, dataset
from neuronet.engine import Simulator
from neuronet.engine.chance import stream
from neuronet.errors import DataError, SettingError, require_whole
from neuronet.layers import a_classes
from neuronet.layers.model import Model
from neuronet.layers.presets import Settings
from neuronet.layers.presets import preset as preset_settings
from neuronet.layers.resuming import Course
from neuronet.progress import progress
from neuronet.vision.examples import Examples, learn_framing
from neuronet.vision.warp import Jitter, gains_by_upright

# From the numbers of some examples to the windows that are shown for them, and the class of each (-1 for none).
Windows = Callable[[np.ndarray, np.random.Generator], tuple[np.ndarray, np.ndarray]]
# Told the model, the modules that have begun to learn, and the presentations since it was last told: 0 at the start.
Record = Callable[[Model, Sequence[str], int], None]

BATCH = 2048


def untrained_classifier(
    settings: Settings, labels: list[str], images: np.ndarray | Sequence[np.ndarray], classes: np.ndarray, seed: int
) -> Model:
    """A model whose preprocessing suits these training images."""
    framing = learn_framing(images, settings.grid)
    if settings.upright is None:
        some = np.linspace(0, len(images) - 1, min(len(images), 4000)).astype(int)
        gains = framing.ground is not None and gains_by_upright(framing([images[k] for k in some]), classes[some])
        settings = replace(settings, upright=gains)
    return Model(settings, labels, framing, seed)


def randomness(seed: int, name: str) -> np.random.Generator:
    return np.random.default_rng(stream(seed, name))


def framed(model: Model, images: np.ndarray | Sequence[np.ndarray], classes: np.ndarray) -> Examples:
    """The examples as `classify` would show them."""
    return Examples.framed(model.framing, images, classes, bool(model.settings.upright))


def present(
    model: Model, simulator: Simulator, windows: np.ndarray, classes: np.ndarray, module: str = "A", rate: float = 1
) -> None:
    """Show each window at the centre with its class clamped, and let W -> A learn."""
    simulator.show(windows)
    simulator.gate("S")
    simulator.clamp(module, model.patterns(classes))
    simulator.learn("W", module, rate=rate)


def passes_over(count: int, settings: Settings) -> int:
    return settings.passes or min(max(round(settings.presentations / count), 5), settings.most_passes)


def teach(
    model: Model,
    which: np.ndarray,
    windows: Windows,
    module: str = "A",
    stretch: tuple[float, float] = (0, 1),
    record: Record | None = None,
    course: Course | None = None,
) -> None:
    """Shuffled passes over the examples numbered `which`; or only a `stretch` of them, from 0 to 1.

    The chance of a change is halved at even intervals, so that the last examples do not outweigh the rest.
    """
    settings, simulator = model.settings, model.simulator()
    random = randomness(model.seed, f"order of {module}")
    order = np.concatenate([random.permutation(which) for _ in range(passes_over(len(which), settings))])
    size = min(BATCH, -(-len(order) // 16))
    batches = [span for span in spans(len(order), size) if stretch[0] <= span[0] / len(order) < stretch[1]]
    for start, stop in (course or Course(model)).steps(progress(batches, f"Learning W -> {module}")):
        rate = 0.5 ** (start * (settings.halvings + 1) // len(order))
        shown = windows(order[start:stop], randomness(model.seed, f"windows of {module} from {start}"))
        present(model, simulator, *shown, module, rate)
        if record is not None:
            names = a_classes.modules(settings)
            record(model, names[: names.index(module) + 1], stop - start)


def fit_classifier(
    model: Model, examples: Examples, record: Record | None = None, checkpoint: Checkpoint = NOWHERE
) -> None:
    """With several networks, each learns from examples drawn by the weights of section 9.1, which rise on errors."""
    count, names = len(examples.classes), a_classes.modules(model.settings)

    def windows(which: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        return examples.jittered(which, model.settings.jitter, random), examples.classes[which]

    which, weights, random = np.arange(count), np.full(count, 1 / count), randomness(model.seed, "boosting")
    if record is not None:
        record(model, names[:1], 0)
    course = Course(model, checkpoint)
    for name in names:
        teach(model, which, windows, name, record=record, course=course)
        if name != names[-1]:
            plain = examples.jittered(np.arange(count), Jitter(), random)
            wrong = model.votes_at_centre(plain, [name]).winners != examples.classes
            weights[wrong] /= weights[wrong].sum() or 1  # 1 / e_n
            weights /= weights.sum()
            which = random.choice(count, count, p=weights)


def train_classifier(
    data: Data,
    labels: Sequence[object] | np.ndarray | None = None,
    *,
    preset: str = "tuned",
    seed: int = 0,
    record: Any = None,
    checkpoint: Checkpoint = NOWHERE,
    **changes: object,
) -> Model:
    """The network's side of `neuronet.train_classifier`, which describes the parameters."""
    settings = preset_settings(preset, "classifier", changes)
    require_whole("seed", seed, 0)
    if record is not None and not callable(record):
        raise SettingError(f"record must be a LearningCurve, not a {type(record).__name__}")
    examples = dataset(data, labels)
    names, classes = examples.classes()
    if len(names) < 2:
        raise DataError(
            f"{examples.names[0]}: a classifier needs at least two classes, and there is only {str(names[0])!r}"
        )
    model = untrained_classifier(settings, names.tolist(), examples.images, classes, seed)
    fit_classifier(model, framed(model, examples.images, classes), record, checkpoint)
    return model
