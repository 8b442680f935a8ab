"""Trees with their classes, features and preprocessing."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from neuronet.compiled import in_threads, spans
from neuronet.data.files import FilePath
from neuronet.data.images import ImageSource, Sources, load_image, one_or_many
from neuronet.errors import DataError, SettingError, require_whole
from neuronet.reference.trees.absolute import Absolute
from neuronet.reference.trees.forest import Forest
from neuronet.reference.trees.planes import LocalFeatures
from neuronet.reference.trees.preprocessing import at_once, by_shape, looks, placed
from neuronet.reference.trees.relational import Relational
from neuronet.reference.trees.settings import Settings
from neuronet.vision.framing import Framing, Images
from neuronet.vision.predictions import Predictions
from neuronet.vision.regions import grid_points
lazy from neuronet.reference.trees.storage import save


def predictors(family: LocalFeatures, settings: Settings, grid: tuple[int, int]) -> int:
    """How many there are to choose a pool from."""
    if settings.arrangements == "absolute":
        return settings.spreads * grid_points(grid, settings.stride)[..., 0].size * len(family.parts)
    return len(family.parts)


def arranged(
    family: LocalFeatures, settings: Settings, grid: tuple[int, int], pool: np.ndarray
) -> Absolute | Relational:
    if settings.arrangements == "absolute":
        return Absolute(family, settings, grid, pool)
    return Relational(family, settings, pool)


def top_classes(probabilities: np.ndarray, k: int) -> np.ndarray:
    """The numbers of the `k` likeliest classes of each row, best first; of all the classes if there are fewer."""
    require_whole("k", k, 1)
    return np.argsort(-probabilities, axis=1, kind="stable")[:, :k]


def _in_pieces(work: Callable[[np.ndarray], np.ndarray], images: Images, threads: int | None) -> np.ndarray:
    """A row for each image, from work on small stacks."""
    groups = list(by_shape(images))
    jobs = [stack[start:stop] for _, stack in groups for start, stop in spans(len(stack), at_once(stack)) or [(0, 0)]]
    answers = np.concatenate(in_threads(work, jobs, threads))
    return answers if len(groups) == 1 else answers[np.argsort(np.concatenate([numbers for numbers, _ in groups]))]


@dataclass(frozen=True, eq=False, repr=False)
class TreeModel:
    """Made by `train_trees` or `load`. It may be used from several threads at once."""

    settings: Settings
    labels: tuple[str, ...]
    framing: Framing
    queries: Absolute | Relational
    forest: Forest

    def __repr__(self) -> str:
        trees, kind = len(self.forest.roots), self.settings.arrangements
        return f"<TreeModel: {trees} trees of {kind} arrangements, for {len(self.labels)} classes>"

    def prepared(self, images: Sources) -> Images:
        """One image or many, of any form and size, as the trees see them."""
        own = self._placed(images)
        if isinstance(own, np.ndarray):
            return next(looks(own, self.settings))
        return [next(looks(image[None], self.settings))[0] for image in own]

    def _placed(self, images: Sources) -> Images:
        return placed(one_or_many(images), self.settings, self.framing)

    def _leaves(self, stack: np.ndarray) -> np.ndarray:
        return self.queries.leaves(self.forest, self.queries.rows(stack))

    def _looked_at(self, stack: np.ndarray) -> np.ndarray:
        leaves = self._leaves(np.concatenate(list(looks(stack, self.settings))))
        return self.forest.aggregate(leaves).reshape(self.settings.looks, len(stack), -1).mean(axis=0)

    def leaves(self, images: Sources, threads: int | None = None) -> np.ndarray:
        """The leaf that each image reaches in each tree, at the first look."""
        return _in_pieces(self._leaves, self.prepared(images), threads)

    def probabilities(self, images: Sources, threads: int | None = None) -> np.ndarray:
        """The aggregate distribution A_N of each image, in the order of `labels`."""
        return _in_pieces(self._looked_at, self._placed(images), threads)

    def probabilities_on_grid(self, stack: np.ndarray, threads: int | None = None) -> np.ndarray:
        """The same for a uint8 stack that is registered to the grid already, with no preprocessing and one look."""
        if stack.dtype != np.uint8 or stack.shape[1:] != self.framing.grid:
            raise DataError(f"expected a uint8 stack on the grid {self.framing.grid}, not {stack.dtype} {stack.shape}")
        return _in_pieces(lambda some: self.forest.aggregate(self._leaves(some)), stack, threads)

    def named(self, probabilities: np.ndarray) -> Predictions:
        return Predictions(np.array(self.labels)[probabilities.argmax(axis=1)], probabilities.max(axis=1))

    def classify(self, images: Sources) -> Predictions:
        """Name the object in each image. The score is the aggregate's weight on that class."""
        return self.named(self.probabilities(images))

    def top(self, images: Sources, k: int = 5) -> Predictions:
        """The `k` likeliest classes of each image, best first: labels and scores of shape (images, k)."""
        best = top_classes(probabilities := self.probabilities(images), k)
        return Predictions(np.array(self.labels)[best], np.take_along_axis(probabilities, best, axis=1))

    def arrangement(self, image: ImageSource, tree: int = 0, depth: int | None = None) -> Any:
        """The relational arrangement that a tree finds in an image, as a `networkx.DiGraph` (figures 9.5 to 9.7).

        It is the one pending after `depth` queries, or at the leaf. A vertex has its `feature`, and the `cell` and
        pixel (`x`, `y`) of one instance. An edge has its `wedge`, and that wedge's `angle`. The graph has the prepared
        `image`, which the pixels refer to, and the `answers` so far.
        """
        if not isinstance(self.queries, Relational):
            raise SettingError("only relational trees find a graph; train with arrangements=relational")
        require_whole("tree", tree, 0, len(self.forest.roots) - 1)
        require_whole("depth", depth or 0, 0)
        return self.queries.arrangement(self.forest, self.prepared([load_image(image)])[0], tree, depth)

    def detect(self, image: ImageSource, threshold: float | None = None, target: object = None) -> Any:
        raise SettingError("this model is a classifier, with no object models; make one with `train detector`")

    def save(self, path: FilePath) -> None:
        save(self, path)
