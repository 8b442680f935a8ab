"""Training a classifier: a hierarchy for the object of two classes, or one for each of more."""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from math import sqrt

import numpy as np

from neuronet.data.checkpoint import NOWHERE, Checkpoint
from neuronet.data.datasets import Data, dataset
from neuronet.errors import DataError, SettingError, require_whole, unknown
from neuronet.reference.fragments.candidates import Sample, cut
from neuronet.reference.fragments.growing import Grower
from neuronet.reference.fragments.hierarchy import Fragment
from neuronet.reference.fragments.information import thresholds
from neuronet.reference.fragments.model import FragmentModel, on_grid
from neuronet.reference.fragments.settings import Settings
from neuronet.reference.fragments.settings import preset as preset_settings
from neuronet.reference.fragments.storage import resumably
from neuronet.reference.fragments.weights import train_weights
from neuronet.vision.examples import Examples, learn_framing
from neuronet.vision.framing import Framing, Images

_GRID = 56
_HELD = 4  # one example in so many is kept from selection, to judge the splits ...
_SPARE = 12  # ... in a class that has at least so many
_SMALL = 32  # images are enlarged to a grid of this side at most


def framing_of(images: Images, classes: np.ndarray, grid: int) -> Framing:
    """No finer than the images. Their ground counts as plain only if it is so in every class."""
    native = sqrt(np.median([image.size for image in images[:: len(images) // 500 + 1]]))
    side = min(grid + 1, max(_SMALL, int(native) + 1)) // 2 * 2
    framing = learn_framing(images, side)
    groups = ([images[k] for k in np.flatnonzero(classes == c)[:50]] for c in np.unique(classes))
    if framing.ground is None or all(learn_framing(group, side).ground is not None for group in groups):
        return framing
    return Framing(framing.grid, framing.size, max(framing.grid) / max(framing.size))


def by_content(images: Images, classes: np.ndarray) -> list[np.ndarray]:
    """The members of each class, in an order that no naming of classes or files changes."""
    marks = np.array([zlib.crc32(image.tobytes()) for image in images])
    order = np.argsort(marks, kind="stable")
    return sorted((order[classes[order] == c] for c in np.unique(classes)), key=lambda each: marks[each].tolist())


def _still(count: int) -> np.ndarray:
    return np.tile(np.eye(2, 3), (count, 1, 1))


def unposed(stack: np.ndarray, classes: np.ndarray) -> Examples:
    """Of images that are on the grid already."""
    return Examples(stack, classes, _still(len(stack)), stack.shape[1:])


def exact(examples: Examples, which: np.ndarray) -> np.ndarray:
    return examples.posed(which, _still(len(which)), None, 0)


def spared(numbers: np.ndarray) -> np.ndarray:
    """Which of the examples with these numbers, from 0, are kept from selection."""
    return (numbers % _HELD == 0) & (numbers.max() + 1 >= _SPARE)


def views(
    examples: Examples, members: np.ndarray, settings: Settings, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Some of the `members` on the grid with their perturbed copies, and which of them are kept from selection."""
    members = random.permutation(members)[: settings.most]
    turns = np.arange(max(len(members), settings.examples)) % len(members)
    stack = exact(examples, members)
    if len(turns) > len(members):
        stack = np.concatenate([stack, examples.jittered(members[turns[len(members) :]], settings.jitter, random)])
    return stack, spared(turns)


def contrasted(objects: np.ndarray, others: np.ndarray, settings: Settings) -> Sample:
    truth = np.arange(len(objects) + len(others)) < len(objects)
    return Sample(np.concatenate([objects, others]), truth, settings.softening)


def hierarchy(name: str, sample: Sample, held: np.ndarray, settings: Settings, random: np.random.Generator) -> Fragment:
    """Fragments, regions of interest and weights. The `held` images judge the splits, if there are any."""
    taught, judges = sample[~held], sample[held]
    if not (taught.mixed and judges.mixed):
        taught = judges = sample
    root = Grower(settings, random).root(taught, judges)
    if not root.parts:
        raise DataError(f"class {name!r}: no fragment tells its images from the others; they are flat, or all alike")
    train_weights(root, sample, settings, random)
    return root


def _likeness(own: np.ndarray, others: np.ndarray, settings: Settings, random: np.random.Generator) -> float:
    """How much the presence of a class's best fragments tells. An object has parts in common; a background has none."""
    sample = contrasted(own[:32], others[:32], settings)
    scores = cut(sample, 200, True, replace(settings, foreign=0.0), random).scores(sample)
    gaps = scores[:, sample.truth].mean(axis=1) - scores[:, ~sample.truth].mean(axis=1)
    return float(np.sort((thresholds(scores, sample.truth)[1] + gaps) * (gaps > 0))[-10:].mean())


def learn(
    images: Images,
    classes: np.ndarray,
    names: Sequence[str],
    settings: Settings,
    seed: int,
    checkpoint: Checkpoint = NOWHERE,
) -> FragmentModel:
    """From images and the number of each one's class in `names`."""
    require_whole("seed", seed, 0)
    if len(names) < 2:
        raise DataError(
            f"fragments need two classes, not only {names[0]!r}; add one of backgrounds, or train a detector"
        )
    if settings.object is not None and len(names) > 2:
        raise SettingError(f"object chooses between two classes, but there are {len(names)}")
    if settings.object not in (None, *names):
        raise unknown("object", settings.object, names)
    members, random = by_content(images, classes), np.random.default_rng(seed)
    order = np.concatenate(members)
    framing = framing_of([images[k] for k in order], classes[order], settings.grid or _GRID)
    examples = unposed(on_grid(framing, images), classes)
    groups = {names[classes[each[0]]]: views(examples, each, settings, random) for each in members}
    objects = list(groups)
    if len(names) == 2:
        stacks = [each for each, _ in groups.values()]
        likeness = [_likeness(stacks[k], stacks[1 - k], settings, random) for k in (0, 1)]
        objects = [objects[int(np.argmax(likeness))] if settings.object is None else settings.object]

    everything, held = (np.concatenate(each) for each in zip(*groups.values(), strict=True))
    owners = np.repeat(list(groups), [len(each) for each, _ in groups.values()])

    def of_class(name: str) -> Fragment:
        own, others = np.flatnonzero(owners == name), random.permutation(np.flatnonzero(owners != name))
        others = others[: settings.most]
        sample = contrasted(everything[own], everything[others], settings)
        return hierarchy(name, sample, held[np.concatenate([own, others])], settings, random)

    roots = resumably(objects, of_class, framing.grid, settings.depth, random, checkpoint)
    return FragmentModel(settings, tuple(names), framing, {name: roots[name] for name in names if name in roots})


def train_fragments(
    data: Data,
    labels: Sequence[object] | np.ndarray | None = None,
    *,
    preset: str = "tuned",
    seed: int = 0,
    checkpoint: Checkpoint = NOWHERE,
    **changes: object,
) -> FragmentModel:
    """Learn to tell two or more classes of images apart by hierarchies of informative fragments.

    The arguments are those of `neuronet.train_classifier`. The images' sizes may differ.
    """
    settings, examples = preset_settings(preset, changes), dataset(data, labels)
    names, classes = examples.classes()
    return learn(examples.images, classes, names.tolist(), settings, seed, checkpoint)
