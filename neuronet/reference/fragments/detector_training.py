"""Training a detector: a hierarchy for each class, against background windows and then its own false detections."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from neuronet.data.checkpoint import NOWHERE, Checkpoint
from neuronet.data.datasets import Data, Dataset, dataset
from neuronet.errors import SettingError, require_whole
from neuronet.progress import progress
from neuronet.reference.counting.backgrounds import gathered, stand_ins
from neuronet.reference.fragments.candidates import Sample
from neuronet.reference.fragments.hierarchy import Fragment
from neuronet.reference.fragments.model import FragmentModel
from neuronet.reference.fragments.scanning import fields, padded, peaks
from neuronet.reference.fragments.settings import Settings
from neuronet.reference.fragments.settings import preset as preset_settings
from neuronet.reference.fragments.storage import resumably
from neuronet.reference.fragments.training import contrasted, exact, framing_of, hierarchy, spared, unposed, views
from neuronet.reference.fragments.weights import train_weights
from neuronet.vision.anchored import lined_up, marks_on_grid, reference_points
from neuronet.vision.examples import Examples
from neuronet.vision.framing import Framing
from neuronet.vision.mosaics import mosaic
from neuronet.vision.photographs import set_by_anchors, set_in_scenery
from neuronet.vision.pyramid import pyramid
from neuronet.vision.warp import Jitter

_GRID = 40
_SPAN = 0.42  # of the grid, that the anchors cover
_SIDE = 400  # of a sheet of scenery
_SHEETS = 12  # searched for false detections in a round; several classes share twice as many
_WINDOWS = 512  # of background to start with, and added in each round


def _examples(
    crops: Dataset, classes: np.ndarray, background: list[np.ndarray], settings: Settings, random: np.random.Generator
) -> tuple[Examples, Framing, np.ndarray | None]:
    """The objects with some surroundings, their framing, and the reference points if the data has anchors."""
    (crops, marks), grid = lined_up(crops, _SPAN), settings.grid or _GRID
    if crops.anchors is not None:
        side = (grid + 1) // 2 * 2
        reference = reference_points(crops.anchors, crops.names, side, _SPAN)
        examples = set_by_anchors(crops.images, classes, crops.anchors, reference, side)
        return examples, Framing(examples.grid, examples.grid), reference
    framing = framing_of(crops.images, classes, grid)
    if framing.ground is None:
        examples = set_in_scenery(crops.images, classes, framing, background, random)
    else:
        examples = Examples.framed(framing, crops.images, classes)
    return examples, framing, marks_on_grid(marks, framing)


def _misplaced(examples: Examples, members: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Windows that see an object well off their centre, or far too large or small. They teach where it lies."""
    shares = random.uniform(-1, 1, (count, 6)) * (0.5, 0.5, 0, 0.3, 0, 0)
    wrong = random.choice([0, 1, 3], count)
    shares[np.arange(count), wrong] = random.choice([-1, 1], count) * random.uniform(0.6, 1, count)
    shares[:, :2] *= examples.grid
    return examples.posed(random.choice(members, count), Jitter(0.45, scale=0.9).posed(shares, examples.grid), None, 0)


class Scenery:
    """Ever new sheets without the object, from which windows are cut."""

    def __init__(self, images: list[np.ndarray], grid: tuple[int, int], random: np.random.Generator) -> None:
        self.images, self.grid, self.random = images, grid, random

    def _sheet(self) -> np.ndarray:
        scale = self.random.uniform(0.5, 1)
        return padded(pyramid(mosaic(self.images, round(_SIDE / scale), self.random), [scale])[0], self.grid)[0]

    def anywhere(self, count: int) -> np.ndarray:
        cuts = [sliding_window_view(self._sheet(), self.grid) for _ in range(8)]
        return np.concatenate([each[*self.random.integers(each.shape[:2], size=(count // 8, 2)).T] for each in cuts])

    def mistaken(self, root: Fragment, sheets: int, softening: float) -> np.ndarray:
        """The windows that the hierarchy likes best."""
        found = []
        for sheet in (self._sheet() for _ in range(sheets)):
            scores = fields([root], sheet, softening)[0]
            corners = peaks(scores, -np.inf)
            corners = corners[np.argsort(-scores[*corners.T], kind="stable")[: _WINDOWS // sheets + 1]]
            found.append(sliding_window_view(sheet, self.grid)[*corners.T])
        return np.concatenate(found)


def _object_model(
    name: str, examples: Examples, c: int, scenery: Scenery, settings: Settings, random: np.random.Generator
) -> Fragment:
    members, rivals = np.flatnonzero(examples.classes == c), np.flatnonzero(examples.classes != c)
    objects, held = views(examples, members, replace(settings, examples=4 * settings.examples), random)
    others = [scenery.anywhere(_WINDOWS), _misplaced(examples, members, _WINDOWS // 2, random)]
    if len(rivals):
        others.append(examples.jittered(random.choice(rivals, 2 * _WINDOWS), settings.jitter, random))
    sheets = min(max(2 * _SHEETS // (examples.classes.max() + 1), 2), _SHEETS)

    def sample() -> Sample:
        return contrasted(objects, np.concatenate(others), settings)

    def grown(how: Settings) -> Fragment:
        kept = np.concatenate([held, spared(np.arange(sum(map(len, others))))])
        return hierarchy(name, sample(), kept, how, random)

    # A flat hierarchy is enough to find what fragments are needed against. Later rounds mend only the weights.
    root = grown(replace(settings, depth=1) if settings.mining else settings)
    for turn in progress(range(settings.mining), "Learning from false detections"):
        others.append(scenery.mistaken(root, sheets, settings.softening))
        if turn:
            train_weights(root, sample(), replace(settings, rounds=1), random)
        else:
            root = grown(settings)
    return root


def train_fragment_detector(
    data: Data,
    labels: Sequence[object] | np.ndarray | None = None,
    *,
    background: Data | None = None,
    preset: str = "tuned",
    seed: int = 0,
    checkpoint: Checkpoint = NOWHERE,
    **changes: object,
) -> FragmentModel:
    """Learn a hierarchy of fragments for each class, to be found in scenes.

    The arguments are those of `neuronet.train_detector`: centred crops, or images with anchors, of one class or more.
    """
    require_whole("seed", seed, 0)
    settings, crops, random = preset_settings(preset, changes), dataset(data, labels), np.random.default_rng(seed)
    if settings.object is not None:
        raise SettingError("object chooses between a classifier's two classes; a detector learns all its classes")
    names, classes = crops.classes(unnamed=True)
    given = [] if background is None else list(dataset(background).images)
    examples, framing, anchors = _examples(crops, classes, given, settings, random)
    given = [framing.polarity(each) for each in given]
    plain = unposed(exact(examples, np.arange(len(classes))), classes)

    def of_class(name: str) -> Fragment:
        c = names.tolist().index(name)
        scenery = Scenery(gathered(given, framing.grid) or stand_ins(plain, c, random), framing.grid, random)
        return _object_model(name, examples, c, scenery, settings, random)

    roots = resumably(names.tolist(), of_class, framing.grid, settings.depth, random, checkpoint)
    return FragmentModel(settings, tuple(roots), framing, roots, anchors)
