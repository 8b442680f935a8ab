"""Steps I and II and the final classifier, for one object model over the levels of a pyramid."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from neuronet.compiled import in_threads, spans
from neuronet.reference.counting import final
from neuronet.reference.counting.arrangements import EdgeMap, reach
from neuronet.reference.counting.poses import Matching, Template, moved
from neuronet.reference.counting.settings import Settings
from neuronet.reference.counting.voting import Tile, Voting, candidate_centres, tiles
from neuronet.vision.regions import grid_points
from neuronet.vision.sparse import SparseModel

_AT_ONCE = 4096  # hits whose edges are registered together


@dataclass(frozen=True, eq=False)
class Hits:
    """Candidate centres before any clustering, one a row. Index it as an array."""

    places: np.ndarray  # (level, row, column), from step I
    inverted: np.ndarray  # whether it was found at the opposite polarity
    counts: np.ndarray  # of step I
    matched: np.ndarray  # N_a, of step II
    poses: np.ndarray  # the number of the map a, among `ObjectModel.matching.linear`
    shifts: np.ndarray  # the (rows, columns) by which step II moved the centre
    scores: np.ndarray  # nan where step II discards the candidate
    edges: np.ndarray  # registered to the grid, a byte a point; only if they were asked for

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, which: np.ndarray | slice) -> Hits:
        return Hits(*(getattr(self, field.name)[which] for field in fields(self)))

    @classmethod
    def joined(cls, many: Sequence[Hits]) -> Hits:
        return cls(*(np.concatenate([getattr(each, field.name) for each in many]) for field in fields(cls)))

    @property
    def centres(self) -> np.ndarray:
        """Where the centre of the grid lies in its level, after step II."""
        return self.places[:, 1:] + self.shifts


@dataclass(frozen=True, eq=False)
class ObjectModel:
    """All that is learned of one class."""

    settings: Settings
    grid: tuple[int, int]
    sparse: SparseModel
    template: Template
    classifier: Any = None

    @cached_property
    def voting(self) -> Voting:
        return Voting(self.sparse, self.settings.feature_cluster)

    @cached_property
    def matching(self) -> Matching:
        return Matching(self.template, self.sparse, self.settings, self.grid)

    @cached_property
    def window(self) -> np.ndarray:
        """The points that the final classifier sees, under each map."""
        return moved(self.matching.linear, grid_points(self.grid, self.settings.stride).reshape(-1, 2))

    @cached_property
    def pad(self) -> int:
        return max(self.voting.pad, self.matching.pad, reach(self.window) + self.settings.pose_shift + 1)

    def hits(
        self, levels: Sequence[np.ndarray], least: float | None = None, *, both: bool = False, edges: bool = False
    ) -> Hits:
        """Every candidate centre, or those that pass step II with a score of at least `least`."""
        return search([self], levels, least, both=both, edges=edges)[0]

    def in_tile(
        self, edges: EdgeMap, number: int, tile: Tile, inverted: int, least: float | None, keep_edges: bool, posed: bool
    ) -> Hits:
        count_map = self.voting.counts(edges)
        centres = candidate_centres(self.sparse, count_map)
        first, last = zip(*((each.start, each.stop) for each in tile.inner), strict=True)
        centres = centres[((centres >= first) & (centres < last)).all(axis=1)]
        counts = count_map[tuple(centres.T)].astype(np.int64)
        places = np.column_stack([np.full(len(centres), number), centres + [each.start for each in tile.outer]])
        polarity = np.full(len(places), bool(inverted))
        if not posed:
            none = np.zeros_like(counts)
            return Hits(places, polarity, counts, none, none, np.zeros_like(centres), none * np.nan, centres[:, :0])
        matched, poses, shifts = self.matching.best(edges, centres)

        # Without a classifier, tau_a scores a half, and the count of step I breaks ties.
        surplus = matched - self.template.tau + counts / (len(self.sparse.features) + 1)
        room = max(len(self.template.features) + 1 - self.template.tau, 1)
        scores = np.where(matched >= self.template.tau, (1 + surplus / room) / 2, np.nan)
        registered = np.zeros((len(centres), self.window.shape[1] * keep_edges), np.uint8)
        passed = np.flatnonzero(matched >= self.template.tau)
        if len(passed) and (keep_edges or self.classifier is not None):
            spread, window = edges.spread(edges.codes, 1), edges.steps(self.window)
            for start, stop in spans(len(passed), _AT_ONCE):
                some = passed[start:stop]
                seen = spread[edges.places(centres[some] + shifts[some])[:, None] + window[poses[some]]]
                if self.classifier is not None:
                    scores[some] = final.scores(self.classifier, seen)
                if keep_edges:
                    registered[some] = seen

        hits = Hits(places, polarity, counts, matched, poses, shifts, scores, registered)
        return hits if least is None else hits[scores >= least]

    def instantiation(self, level: np.ndarray, hit: Hits) -> tuple[np.ndarray, np.ndarray]:
        """The (row, column) of each point of the template in the level of one hit, and which of them were found."""
        centre, margin = hit.centres[0], self.pad + self.sparse.edges.border
        top, left = corner = np.maximum(centre - margin, 0)
        piece = level[top : centre[0] + margin + 1, left : centre[1] + margin + 1]
        edges = EdgeMap(self.sparse.edges, ~piece if hit.inverted[0] else piece, self.pad)
        points, found = self.matching.instantiation(edges, centre - corner, hit.poses[0])
        return points + corner, found


def search(
    models: Sequence[ObjectModel],
    levels: Sequence[np.ndarray],
    least: float | None = None,
    *,
    both: bool = False,
    edges: bool = False,
    step_two: bool = True,
) -> list[Hits]:
    """The `hits` of each of several models that have the same edges, which are found only once.

    Without `step_two` they are the candidate centres, each at the identity and with no score.
    """
    first, pad = models[0], max(model.pad for model in models)
    voting = max(model.voting.margin + model.sparse.peak_radius for model in models)
    margin = max(voting, pad + first.sparse.edges.border)

    def in_tile(job: tuple[int, Tile, int]) -> list[Hits]:
        number, tile, inverted = job
        piece = levels[number][tile.outer]
        found = EdgeMap(first.sparse.edges, ~piece if inverted else piece, pad)
        return [model.in_tile(found, *job, least, edges, step_two) for model in models]

    jobs = [
        (number, tile, inverted)
        for number, level in enumerate(levels)
        for tile, inverted in product(tiles(level.shape, margin, first.settings.feature_cluster), range(1 + both))
    ]
    return [Hits.joined(each) for each in zip(*in_threads(in_tile, jobs), strict=True)]
