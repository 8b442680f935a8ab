"""Object clusters (section 10.3): a few loosened sparse models that together hit every class."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from neuronet.errors import DataError
from neuronet.progress import progress
from neuronet.reference.counting import backgrounds
from neuronet.reference.counting.false_positives import eased, some
from neuronet.reference.counting.search import ObjectModel
from neuronet.reference.counting.thresholds import best_near_centre
from neuronet.reference.counting.training import object_model
from neuronet.reference.counting.views import Views
from neuronet.reference.scenes.settings import Preset
from neuronet.reference.scenes.sight import Sight
from neuronet.reference.trees import Growth, grow_forest
from neuronet.vision.examples import Examples
from neuronet.vision.warp import Jitter

_SURVEYED = 4000  # examples on which coverage is measured, or the tree is grown
_SPREAD = 9  # of the tree's features: clusters should differ in coarse shape
_CANDIDATES = 4096  # predictors from which the tree chooses


class Clustering:
    """Learns the models of clusters of `examples`, whose classes have these `labels`."""

    def __init__(
        self,
        examples: Examples,
        labels: Sequence[str],
        preset: Preset,
        background: list[np.ndarray],
        random: np.random.Generator,
    ) -> None:
        self.examples, self.labels, self.preset, self._random = examples, list(labels), preset, random
        self.background = background or backgrounds.stand_ins(examples, None, random)
        each = max(_SURVEYED // len(labels), 1)
        self._surveyed = np.concatenate([some(self._of_class(c), each, random) for c in range(len(labels))])

    def _of_class(self, c: int) -> np.ndarray:
        return np.flatnonzero(self.examples.classes == c)

    def model(self, name: str, members: np.ndarray) -> ObjectModel:
        """The sparse model of some examples, with both its thresholds lowered."""
        scene, settings = self.preset
        copies = min(settings.copies, 1600)
        model = object_model(name, self.examples, members, self.background, settings, copies, self._random)
        return eased(model, scene.loosen)

    def class_model(self, c: int) -> ObjectModel:
        return self.model(self.labels[c], self._of_class(c))

    def hit(self, model: ObjectModel, near: int) -> np.ndarray:
        """Which of the surveyed examples have a detection within `near` of their centre."""
        views = Views.of(self.examples, self._surveyed, 0, model.settings, self._random)
        hits = model.hits([views.sheet], -np.inf if self.preset.scene.estimate_pose else None)
        return best_near_centre(views, hits.places[:, 1:], hits.counts, near) > 0

    def coverage(self, hit: np.ndarray) -> np.ndarray:
        """The share of each class that is hit."""
        classes = self.examples.classes[self._surveyed]
        return np.bincount(classes, hit) / np.bincount(classes)

    def by_class(self) -> dict[str, ObjectModel]:
        return {
            self.labels[c]: self.class_model(c) for c in progress(range(len(self.labels)), "Learning object models")
        }

    def sequential(self) -> dict[str, ObjectModel]:
        """The model of the first class, then of whichever is hit least so far. Each is named after its class."""
        models: dict[str, ObjectModel] = {}
        hit, waiting = np.zeros(len(self._surveyed), bool), np.ones(len(self.labels), bool)
        while waiting.any() and len(models) < self.preset.scene.clusters:
            coverage = np.where(waiting, self.coverage(hit), np.inf)
            if models and coverage.min() >= self.preset.scene.coverage:
                break
            waiting[c := int(coverage.argmin())] = False
            try:
                models[self.labels[c]] = model = self.class_model(c)
            except DataError:  # a class with too little structure is skipped, as the book skips the 1
                if not (models or waiting.any()):
                    raise
            else:
                hit |= self.hit(model, self.preset.models.near)
        return models

    def terminal_nodes(self) -> list[np.ndarray]:
        """The surveyed examples in each leaf of one tree, as deep as `clusters` allows; the largest first."""
        scene, grid = self.preset.scene, self.examples.grid
        stack = self.examples.jittered(self._surveyed, Jitter(), self._random)
        sight = Sight(replace(scene, spread=_SPREAD, spreads=1), grid).with_pool(stack, _CANDIDATES, self._random)
        rows = sight.rows(stack)
        growth = Growth(trees=1, queries=_CANDIDATES, sample=_SURVEYED, depth=scene.clusters.bit_length() - 1)
        seed, classes = int(self._random.integers(2**31)), self.examples.classes[self._surveyed]
        leaves = grow_forest(rows, classes, growth, features=len(sight.pool), seed=seed).leaves(rows)[:, 0]
        nodes = (self._random.permutation(self._surveyed[leaves == leaf]) for leaf in np.unique(leaves))
        return sorted(nodes, key=len, reverse=True)

    def by_tree(self) -> dict[str, ObjectModel]:
        nodes = {f"cluster-{number}": members for number, members in enumerate(self.terminal_nodes(), 1)}
        return {name: self.model(name, nodes[name]) for name in progress(list(nodes), "Learning cluster models")}

    def models(self) -> dict[str, ObjectModel]:
        ways = {"sequential": self.sequential, "tree": self.by_tree, "classes": self.by_class}
        return ways[self.preset.scene.clustering]()
