"""Training trees on images: preprocessing, local features, the pool of predictors, perturbed copies, and growth."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from neuronet.compiled import all_cores, in_threads, spans
from neuronet.data.checkpoint import NOWHERE, Checkpoint
from neuronet.data.clutter import cut_pieces, paste_anywhere
from neuronet.data.datasets import Data, dataset
from neuronet.errors import DataError, require_whole
from neuronet.progress import progress
from neuronet.reference.trees.absolute import Absolute
from neuronet.reference.trees.bits import empty_rows
from neuronet.reference.trees.edge_pairs import EdgePairs
from neuronet.reference.trees.growing import Grower
from neuronet.reference.trees.micro_codes import MicroCodes
from neuronet.reference.trees.model import TreeModel, arranged, predictors
from neuronet.reference.trees.planes import LocalFeatures
from neuronet.reference.trees.preprocessing import at_once, boxed, by_shape, placed
from neuronet.reference.trees.relational import Relational
from neuronet.reference.trees.settings import Settings
from neuronet.reference.trees.settings import preset as preset_settings
from neuronet.reference.trees.splitting import BUNDLE
from neuronet.vision.examples import Examples, learn_framing
from neuronet.vision.framing import Framing, Images
from neuronet.vision.warp import gains_by_upright, upright

_CANDIDATES = 8  # for each place in the pool
_SURVEYED = 1024  # images on which the pool is chosen
_PIECE = 6  # the side of a piece of clutter, as in section 9.4


class Views:
    """The data points of a training set: its images, and perturbed copies of them."""

    def __init__(self, images: Images, classes: np.ndarray, settings: Settings, framing: Framing, seed: int) -> None:
        self.settings, self.seed, self.groups = settings, seed, []
        self.copies = min(max(round(settings.views / len(images)), 1), settings.copies)
        self.dark_ink = settings.preprocessing in ("frame", "none") and framing.ink < (framing.ground or 0)
        for numbers, stack in by_shape(images):
            maps = upright(stack) if settings.upright else np.tile(np.eye(2, 3), (len(stack), 1, 1))
            self.groups.append(Examples(stack, classes[numbers], maps, stack.shape[1:]))

    def exact(self, group: Examples, which: np.ndarray) -> np.ndarray:
        if not self.settings.upright:
            return group.images[which]
        return group.posed(which, np.tile(np.eye(2, 3), (len(which), 1, 1)), None, 0)

    def some(self, count: int) -> list[np.ndarray]:
        """Stacks of about `count` of the images in all."""
        step = sum(len(group.images) for group in self.groups) // count + 1
        return [self.exact(group, np.arange(0, len(group.images), step)) for group in self.groups[:count]]

    def _perturbed(self, group: Examples, which: np.ndarray, random: np.random.Generator) -> np.ndarray:
        stack = group.jittered(which, self.settings.jitter, random)
        if not self.settings.clutter or min(group.grid) < _PIECE:
            return stack
        flip = np.uint8(255 * self.dark_ink)
        stack, sources = stack ^ flip, group.images[random.integers(len(group.images), size=len(which))] ^ flip
        pieces = random.integers(self.settings.clutter + 1, size=len(which))
        for turn in range(self.settings.clutter):
            patches = cut_pieces(sources, random.permutation(len(which)), _PIECE, random)
            paste_anywhere(stack, patches * (pieces > turn)[:, None, None], random)
        # Clutter moves the bounding box, as it will in the images to be classified.
        return boxed(stack, self.settings.grid) if self.settings.preprocessing == "box" else stack ^ flip

    def rows(self, queries: Absolute | Relational, threads: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The features and the class of every data point."""
        jobs, count = [], 0
        for group in self.groups:
            order = np.argsort(group.classes, kind="stable")  # growing then reads the rows in their order
            for exact, numbers in ((True, order), (False, order.repeat(self.copies - 1))):
                for start, stop in spans(len(numbers), at_once(group.images)):
                    jobs.append((group, numbers[start:stop], exact, count + start))
                count += len(numbers)
        rows = empty_rows(count, queries.words)

        def work(job: tuple[Examples, np.ndarray, bool, int]) -> None:
            group, which, exact, first = job
            random = np.random.default_rng([self.seed, 1, first])
            stack = self.exact(group, which) if exact else self._perturbed(group, which, random)
            rows[first : first + len(which)] = queries.rows(stack)

        for span in progress(spans(len(jobs), 32 * (threads or all_cores())), "Finding features"):
            in_threads(work, jobs[slice(*span)], threads)
        return rows, np.concatenate([group.classes[which] for group, which, _, _ in jobs])


def _pool(family: LocalFeatures, views: Views, grid: tuple[int, int], random: np.random.Generator) -> np.ndarray:
    """Predictors in a random order. If their number is limited, those that vary most are the likeliest."""
    settings, count = views.settings, predictors(family, views.settings, grid)
    pool = random.choice(count, count if settings.pool is None else min(count, _CANDIDATES * settings.pool), False)
    if settings.pool is not None:
        candidates = arranged(family, settings, grid, pool)
        on = candidates.frequencies(np.concatenate([candidates.rows(stack) for stack in views.some(_SURVEYED)]))
        variances = on * (1 - on)
        best = np.argsort(random.exponential(size=len(pool)) / (variances + 1e-12))
        pool = random.permutation(pool[best[: min(settings.pool, np.count_nonzero(variances) or 1)]])
    run = 64 if settings.arrangements == "absolute" else BUNDLE
    return np.resize(pool, -(-len(pool) // run) * run)


class TrainingSet:
    """Images turned into features, on which any number of forests can be grown."""

    def __init__(
        self, images: Images, classes: np.ndarray, settings: Settings, seed: int = 0, threads: int | None = None
    ) -> None:
        require_whole("seed", seed, 0)
        require_whole("threads", 1 if threads is None else threads, 1)
        if settings.preprocessing in ("frame", "none"):
            framing = learn_framing(images, settings.grid)
        else:
            framing = Framing((settings.grid, settings.grid), (settings.grid, settings.grid), ground=0)
        images = placed(images, settings, framing)
        if settings.upright is None:
            some = np.linspace(0, len(images) - 1, min(len(images), 4000)).astype(int)
            plain = framing.ground is not None and settings.preprocessing != "none"
            settings = replace(settings, upright=plain and gains_by_upright(np.asarray(images)[some], classes[some]))
        views = Views(images, classes, settings, framing, seed)
        family: LocalFeatures = EdgePairs(settings)
        if settings.features == "codes":
            sample = [image for stack in views.some(_SURVEYED) for image in stack]
            family = MicroCodes.learn(sample, settings.code_side, settings.code_depth)
        pool = _pool(family, views, framing.grid, np.random.default_rng([seed, 0]))
        self.settings, self.framing, self.seed, self.threads = settings, framing, seed, threads
        self.queries = arranged(family, settings, framing.grid, pool)
        self.rows, self.classes = views.rows(self.queries, threads)

    def model(self, labels: Sequence[str], checkpoint: Checkpoint = NOWHERE, **growth: object) -> TreeModel:
        """Grow trees, with any of the settings of `Growth` changed."""
        settings = replace(self.settings, **growth)  # type: ignore[arg-type]
        wedges = settings.wedges if settings.arrangements == "relational" else None
        forest = Grower(self.rows, self.classes, settings, wedges).forest(self.seed, self.threads, checkpoint)
        return TreeModel(settings, tuple(labels), self.framing, self.queries, forest)


def train_trees(
    data: Data,
    labels: Sequence[object] | np.ndarray | None = None,
    *,
    preset: str = "tuned",
    seed: int = 0,
    checkpoint: Checkpoint = NOWHERE,
    **changes: object,
) -> TreeModel:
    """Grow randomized trees that name isolated objects. With one class they always name it.

    Parameters
    ----------
    data
        A path or a data set's name, a `Dataset`, or images in memory. Their sizes may differ.
    labels
        One for each image in memory.
    **changes
        Settings that differ from the preset's. A misspelt one is an error.
    """
    settings, examples = preset_settings(preset, changes), dataset(data, labels)
    if not len(examples):
        raise DataError("there are no images to learn from")
    names, classes = examples.classes()
    return TrainingSet(examples.images, classes, settings, seed).model(names.tolist(), checkpoint)
