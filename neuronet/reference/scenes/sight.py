"""What trees see at a pose: the 264 generic features of section 9.2 in a registered window, spread."""

from collections.abc import Callable
from math import log

import numpy as np

from neuronet.compiled import all_cores, in_threads, spans
from neuronet.errors import DataError
from neuronet.reference import trees
from neuronet.reference.scenes.settings import Naming
from neuronet.reference.scenes.windows import Levels
from neuronet.reference.trees.absolute import Absolute
from neuronet.reference.trees.edge_pairs import EdgePairs
from neuronet.reference.trees.model import predictors
from neuronet.vision.edges import Edges
from neuronet.vision.warp import Jitter

_AT_ONCE = 4096  # windows that are registered together
_A_JOB = 256
_RARE = 0.02  # a predictor that is on, or off, less often than this is left out of a pool


class Sight:
    """The predictors `pool` of the grid; see `with_pool`. A `coarse` one sees it at half the resolution, for speed."""

    def __init__(
        self, settings: Naming, grid: tuple[int, int], pool: np.ndarray | None = None, *, coarse: bool = False
    ) -> None:
        self._made_of, self._coarse = (settings, grid), coarse
        self.window = (grid[0] // 2 + 2 * Edges.border, grid[1] // 2 + 2 * Edges.border) if coarse else grid
        features = trees.Settings(
            edge_tests=5,
            edge_contrast=settings.window_contrast,
            regions="boxes",
            region_reach=2 if coarse else 3,
            region_side=2,
            spread=3 if coarse else settings.spread,
            spreads=1 if coarse else settings.spreads,
            stride=1,
        )
        family, self.pool = EdgePairs(features), np.zeros(1, np.int64) if pool is None else pool
        self._count = predictors(family, features, self.window)
        if self.pool.ndim != 1 or not len(self.pool) or self.pool.min() < 0 or self.pool.max() >= self._count:
            raise DataError("its predictors do not fit its grid")
        self._predictors = Absolute(family, features, self.window, self.pool)

    def with_pool(self, stack: np.ndarray, size: int, random: np.random.Generator) -> Sight:
        """With at most `size` random predictors, of those that vary among some windows."""
        survey = Sight(*self._made_of, random.permutation(self._count)[: 4 * size], coarse=self._coarse)
        varied = survey.pool[abs(survey._predictors.frequencies(survey.rows(stack)) - 0.5) < 0.5 - _RARE]
        if not len(varied):
            raise DataError(f"the examples have too few edges above window_contrast={self._made_of[0].window_contrast}")
        return Sight(*self._made_of, varied[:size], coarse=self._coarse)

    def windows(
        self, image: Levels, poses: np.ndarray, perturbation: tuple[Jitter, np.random.Generator] | None = None
    ) -> np.ndarray:
        return image.windows(poses + np.array([0, 0, 1, 1, 0]) * log(1 + self._coarse), self.window, perturbation)

    def rows(self, stack: np.ndarray, ask: Callable[[np.ndarray], np.ndarray] = np.asarray) -> np.ndarray:
        """The packed predictors of each window, or what a function says of them."""
        size = min(64 * (len(stack) // (64 * all_cores()) + 1), _A_JOB)  # features are found 64 windows at a time
        jobs = spans(len(stack), size) or [(0, 0)]
        return np.concatenate(in_threads(lambda span: ask(self._predictors.rows(stack[slice(*span)])), jobs))

    def asked(self, ask: Callable[[np.ndarray], np.ndarray], image: Levels, poses: np.ndarray) -> np.ndarray:
        """The same at poses in an image, of which there may be any number."""
        jobs = spans(len(poses), _AT_ONCE) or [(0, 0)]
        return np.concatenate([self.rows(self.windows(image, poses[slice(*span)]), ask) for span in jobs])
