"""What the experiments share: their settings, their data, and counting how often units are on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from neuronet.compiled import spans
from neuronet.data.datasets import Dataset, load_data
from neuronet.data.record import numbered
from neuronet.data.symbols import NAMES, make_symbols
from neuronet.errors import SettingError
from neuronet.layers import presets
from neuronet.layers.a_classes import all_units, units_per_class
from neuronet.layers.detector_learning import learn_object_models, train_detector
from neuronet.layers.learning import framed, passes_over, randomness, train_classifier, untrained_classifier
from neuronet.layers.model import Model
from neuronet.layers.plain_windows import PlainWindows
from neuronet.progress import progress
from neuronet.settings import assignments, require_counts
from neuronet.vision.warp import Jitter

QUICK = {"data": "symbols", "classes": 8, "units": 12, "passes": 4}
_SYMBOL_EXAMPLES = 32  # of each class, as in the book
_AT_ONCE = 256  # trials whose W is unpacked together


@dataclass(frozen=True)
class Settings:
    """The settings of every experiment."""

    preset: Literal["both", "book", "tuned"] = "both"
    data: Literal["mnist", "usps", "symbols"] = "mnist"  # the book's digits are NIST's
    seed: int = 0
    classes: int | None = None  # keep only the first so many
    train: int | None = 10_000  # the most images to learn from
    test: int | None = 2000  # the most images to measure on
    part: Literal["held-out", "test"] = "held-out"  # those are held out of the training set, or are the test set
    units: int | None = None  # the most units for a class in A
    passes: int | None = None  # the most passes of learning in W -> A
    network: str = ""  # KEY=VALUE changes to the network's settings, separated by spaces or commas

    def __post_init__(self) -> None:
        require_counts(self, clutter=0, classes=2)
        for preset in self.presets:  # a mistake is refused before any work is done
            presets.preset(preset, changes=self.asked)

    @property
    def presets(self) -> list[str]:
        return ["book", "tuned"] if self.preset == "both" else [self.preset]

    @property
    def asked(self) -> dict[str, str]:
        """The changes in `network`."""
        return assignments(words(self.network))

    def changes(self, preset: str, job: str, data: Dataset, **fixed: object) -> dict[str, Any]:
        """How the network departs from a preset: by `network`, by what an experiment has `fixed`, and by the limits."""
        changes: dict[str, Any] = self.asked | fixed
        network = presets.preset(preset, job, changes)
        classes = len(set(labels_of(data)))
        whole, each = all_units(network, classes), units_per_class(network, classes)
        if self.units is not None and self.units < each:  # A shrinks in proportion, so subsets overlap as much
            changes |= {"units": self.units, "all_units": whole * self.units // each}
        if self.passes is not None:
            changes["passes"] = min(self.passes, passes_over(len(data), network))
        return changes

    def classifier(self, preset: str, data: Dataset, **fixed: object) -> Model:
        changes = self.changes(preset, "classifier", data, **fixed)
        return train_classifier(data, preset=preset, seed=self.seed, **changes)

    def detector(self, preset: str, data: Dataset) -> Model:
        return train_detector(data, preset=preset, seed=self.seed, **self.changes(preset, "detector", data))

    def untrained(self, preset: str, job: str, data: Dataset, **fixed: object) -> Model:
        network = presets.preset(preset, job, self.changes(preset, job, data, **fixed))
        labels, classes = np.unique(labels_of(data), return_inverse=True)
        return untrained_classifier(network, labels.tolist(), data.images, classes, self.seed)

    def object_models(self, preset: str, data: Dataset) -> Model:
        """A detector in which only A -> M has learned."""
        model = self.untrained(preset, "detector", data)
        examples = framed(model, data.images, class_numbers(model, data))
        learn_object_models(model, PlainWindows(model, examples, None, randomness(self.seed, "backgrounds")))
        return model

    def split(self) -> tuple[Dataset, Dataset]:
        """The images to learn from, and others to measure on, each in a random order."""
        random = randomness(self.seed, "split")

        def shuffled(data: Dataset) -> Dataset:
            known = np.array(NAMES) if self.data == "symbols" else np.unique(labels_of(data))
            return _some(data, random.permutation(np.flatnonzero(np.isin(labels_of(data), known[: self.classes]))))

        if self.data == "symbols" and self.part == "held-out":  # fresh deformations, so none need be given up
            train, test = (shuffled(make_symbols(_SYMBOL_EXAMPLES, NAMES[: self.classes], seed)) for seed in (0, 2))
        elif self.part == "test":
            train, test = (shuffled(load_data(self.data, part)) for part in ("train", "test"))
        else:
            whole = shuffled(load_data(self.data))
            train, test = _some(whole, slice(len(whole) // 6, None)), _some(whole, slice(len(whole) // 6))
        parts = _some(train, slice(self.train)), _some(test, slice(self.test))
        for name, part in zip(("train", "test"), parts, strict=True):
            if set(labels_of(part)) != set(labels_of(train)):
                raise SettingError(f"{name}={len(part)} is too few: some class of {self.data} has no image")
        return parts


def _some(data: Dataset, which: np.ndarray | slice) -> Dataset:
    return numbered("images", np.asarray(data.images)[which], labels_of(data)[which])


def paste(canvas: np.ndarray, image: np.ndarray, centre: Sequence[int] | np.ndarray) -> None:
    """Put a light object on a dark canvas, with its middle at (row, column)."""
    top, left = np.subtract(centre, np.array(image.shape) // 2)
    covered = canvas[top : top + image.shape[0], left : left + image.shape[1]]
    np.maximum(covered, image, out=covered)


def words(text: str) -> list[str]:
    return text.replace(",", " ").split()


def labels_of(data: Dataset) -> np.ndarray:
    assert data.labels is not None  # every named data set has them
    return data.labels


def class_numbers(model: Model, data: Dataset) -> np.ndarray:
    return np.searchsorted(model.labels, labels_of(data))


def shown_classes(text: str, data: Dataset) -> list[int]:
    """The class numbers that a `show` setting lists. For digits, the number is the digit."""
    count = len(set(labels_of(data)))
    if not words(text) or not all(word.isdecimal() and int(word) < count for word in words(text)):
        raise SettingError(f"show must list class numbers from 0 to {count - 1}, not {text!r}")
    return [int(word) for word in words(text)]


def _counts(model: Model, stack: np.ndarray, classes: np.ndarray, units: np.ndarray | slice) -> np.ndarray:
    """For each class, in how many of its images each of the chosen units of W is on."""
    simulator = model.simulator()
    counts = np.zeros((len(model.labels), len(np.arange(simulator.network["W"].size)[units])), np.int32)
    for c in progress(range(len(counts)), "Counting"):
        images = stack[classes == c]
        for start, stop in spans(len(images), _AT_ONCE):
            simulator.show(images[start:stop])
            simulator.gate("S")
            counts[c] += simulator.probe("W")[...].reshape(stop - start, -1)[:, units].sum(axis=0, dtype=np.uint16)
    return counts


def _presented(model: Model, data: Dataset, jitter: Jitter, margin: int = 0) -> tuple[np.ndarray, np.ndarray]:
    examples = framed(model, data.images, class_numbers(model, data))
    return examples.jittered(np.arange(len(data)), jitter, randomness(model.seed, "counting"), margin), examples.classes


def window_statistics(model: Model, data: Dataset) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """p and q as (class, unit of W), and P(c), over images deformed as they are for learning (section 11.4)."""
    stack, classes = _presented(model, data, model.settings.jitter)
    counts, images = _counts(model, stack, classes, slice(None)), np.bincount(classes)[:, None]
    return counts / images, (counts.sum(axis=0) - counts) / (len(data) - images), images / len(data)


def model_statistics(model: Model, data: Dataset, units: np.ndarray | slice = slice(None)) -> np.ndarray:
    """p_{m,c} of section 11.3 as (class, unit of M): how often F would drive the unit."""
    # F drives M only during learning. A W with M's spacing and spread gets the same input, and can be probed.
    network = replace(model.settings, stride=model.settings.model_stride, spread=model.settings.model_spread)
    stack, classes = _presented(model, data, replace(network.jitter, shift=0), PlainWindows.margin)
    twin = Model(network, model.labels, model.framing, model.seed)
    return _counts(twin, stack, classes, units) / np.bincount(classes)[:, None]
