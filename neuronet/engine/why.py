"""Why a unit is on or off: its row of the literal back end's matrix, against the activity of the layers behind it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any

import numpy as np

from neuronet.engine.backend import Backend
from neuronet.engine.nodes import Feed, Node, Trials
from neuronet.engine.outcome import noise_in
from neuronet.engine.probes import described
from neuronet.engine.units import Input, WordFunction
from neuronet.errors import SettingError
from neuronet.tabular import Table, Tabular, cell
lazy from neuronet.engine.literal import efficacies

Index = tuple[int, ...]  # as in a probe: (trial, *layer shape[, row, column])
_RADIUS = 2  # of the pixels shown, where an input function does not say how far it looks
_LISTED = 5  # afferents printed for each projection


@dataclass(frozen=True, eq=False)
class Moment:
    """The step at which a question is asked."""

    backend: Backend
    trials: Trials
    unclamped: Mapping[str, Node]  # what the clamped layers would be; kept for the present step alone
    steps_back: int = 0


@dataclass(frozen=True, eq=False, slots=True)
class Afferent:
    """An active unit, and the efficacy of its synapse on the unit that was asked about."""

    layer: str
    index: Index
    efficacy: float
    delayed: bool  # it was on at the step before
    _node: Node = field(repr=False)
    _moment: Moment = field(repr=False)

    def why(self) -> Why:
        """The same question of this unit, at the step when it acted."""
        return explain(self._moment, self._node, self.index)


@dataclass(frozen=True, eq=False, repr=False)
class Why(Tabular):
    """What decided a unit. The efficacies of its `afferents` sum to its `field`.

    `decided_by` is "threshold"; "selection", for a unit above the threshold of a layer that selects; "clamp";
    "update", for one that waits its turn; "lesion"; "noise";
    "image", in an input layer; or "history", at an earlier step of which only the activity was kept. `field` is None
    in an input layer, and wherever the inputs of an earlier step are no longer known.
    """

    layer: str
    index: Index
    output: bool
    field: float | None
    threshold: float | None
    decided_by: str
    afferents: tuple[Afferent, ...]
    steps_back: int  # the delayed projections crossed since the first question
    image: int | None  # the number of the image that a retinotopic unit lies on
    pixels: np.ndarray | None = None  # around a unit of an input layer
    corner: tuple[int, int] | None = None  # the (row, column) of the first of those pixels

    def trace(self) -> list[Why]:
        """A chain of excitatory afferents from this unit back to an input layer; empty if none is found.

        Of each projection, the strongest afferent is tried.
        """
        seen: set[Node] = set()

        def follow(unit: Why) -> list[Why]:
            if unit.decided_by == "image":
                return [unit]
            for group in unit._groups():
                strongest = group[0]
                if strongest.efficacy > 0 and strongest._node not in seen:
                    seen.add(strongest._node)
                    if rest := follow(strongest.why()):
                        return [unit, *rest]
            return []

        return follow(self)

    @property
    def verdict(self) -> str:
        """The answer in one sentence."""
        when = f", {self.steps_back} step{'s' * (self.steps_back > 1)} back," if self.steps_back else ""
        above = self.decided_by == "selection" or self.output
        sums = f"field {cell(self.field)}", f"threshold {cell(self.threshold)}"
        compared = f"its {sums[0]} is {'' if above else 'not '}above the {sums[1]}"
        reason = {
            "threshold": compared,
            "selection": f"{compared}, {'and the selection keeps' if self.output else 'but the selection drops'} it",
            "clamp": "it is clamped" + ("" if self.field is None else f" ({', '.join(sums)})"),
            "image": f"it is computed from image {self.image}",
            "update": f"it has not yet followed its {sums[0]} across the {sums[1]}",
            "lesion": "it is lesioned",
            "noise": "noise reversed it",
            "history": "only the activity of that step was kept",
        }[self.decided_by]
        return f"{self.layer}{list(self.index)}{when} is {'on' if self.output else 'off'}: {reason}"

    def _groups(self) -> list[list[Afferent]]:
        """The afferents of each layer and step, strongest first."""
        groups: dict[tuple[str, bool], list[Afferent]] = {}
        for each in sorted(self.afferents, key=lambda each: -each.efficacy):
            groups.setdefault((each.layer, each.delayed), []).append(each)
        return list(groups.values())

    def _tables(self) -> list[Table]:
        if self.pixels is not None and self.corner is not None:
            top, left = self.corner
            header = ["row \\ column", *map(str, range(left, left + self.pixels.shape[1]))]
            return [Table(self.verdict, header, [(y, *line) for y, line in enumerate(self.pixels.tolist(), top)])]
        rows: list[tuple[object, ...]] = []
        for group in self._groups():
            name = group[0].layer + " (the step before)" * group[0].delayed
            rows += [(name, list(each.index), each.efficacy) for each in group[:_LISTED]]
            if rest := group[_LISTED:]:
                rows.append((name, f"{len(rest):,} more, together", sum(each.efficacy for each in rest)))
        return [Table(self.verdict, ("active afferent", "index", "efficacy"), rows)]

    __repr__ = Tabular.__str__


def checked(index: Any, node: Node, trials: Trials) -> Index:
    """The index of one unit, with negative numbers counted from the end."""
    layer, name = node.stage.layer, node.stage.name
    given = tuple(index) if isinstance(index, Sequence) or np.ndim(index) else (index,)
    axes = ["trial", *(f"one of {size}" for size in layer.shape), *("row", "column") * layer.retinotopic]
    if len(given) != len(axes) or not all(isinstance(each, Integral) for each in given):
        raise SettingError(f"a unit of {name} is named by whole numbers ({', '.join(axes)}), not {given}")
    given = tuple(map(int, given))
    if not -len(trials) <= given[0] < len(trials):
        raise SettingError(f"there is no trial {given[0]} among the {len(trials)}")
    shape = (len(trials), *layer.shape, *trials.shape(given[0]) * layer.retinotopic)
    if not all(-size <= each < size for each, size in zip(given, shape, strict=True)):
        raise SettingError(f"{name} has no unit {given}: its shape is {shape}")
    return tuple(each % size for each, size in zip(given, shape, strict=True))


def _full_shape(moment: Moment, node: Node, trial: int) -> Index:
    layer = node.stage.layer
    return (*layer.shape, *moment.trials.shape(trial) * layer.retinotopic)


def _row(moment: Moment, node: Node, trial: int) -> int:
    return int(moment.trials.rows_in(node.trials)[trial])


def _outputs(moment: Moment, node: Node, trial: int, units: np.ndarray) -> np.ndarray:
    """Whether each of some units is on. Only the block that holds them is computed."""
    row = _row(moment, node, trial)
    maps, rows, columns = (np.unique(axis, return_inverse=True) for axis in np.unravel_index(units, node.extent(row)))
    block = moment.backend.outputs(node, (np.array([row]), maps[0], rows[0], columns[0]))
    return block[0, maps[1], rows[1], columns[1]]


def _active(moment: Moment, node: Node, feed: Feed, trial: int, unit: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The active units that reach `unit` through one projection, and their whole efficacies."""
    row = efficacies(node, feed, _row(moment, node, trial), unit)
    row.eliminate_zeros()
    on = _outputs(moment, feed.node, trial, row.indices) if row.nnz else slice(None)
    return row.indices[on], row.data[on].astype(np.int64)


def _afferents(moment: Moment, feed: Feed, trial: int, units: np.ndarray, weights: np.ndarray) -> Iterator[Afferent]:
    delayed = feed.link.projection.delayed
    then = replace(moment, unclamped={}, steps_back=moment.steps_back + 1) if delayed else moment
    shape = (1, *_full_shape(moment, feed.node, trial))
    for index, weight in zip(np.transpose(np.unravel_index(units, shape)).tolist(), weights.tolist(), strict=True):
        yield Afferent(feed.link.pre, (trial, *index[1:]), weight, delayed, feed.node, then)


def _with_pixels(answer: Why, layer: Input, image: np.ndarray) -> Why:
    radius = layer.function.border if isinstance(layer.function, WordFunction) else _RADIUS
    row, column = answer.index[-2:]
    top, left = max(row - radius, 0), max(column - radius, 0)
    pixels = image[top : row + radius + 1, left : column + radius + 1]
    return replace(answer, decided_by="image", pixels=pixels, corner=(top, left))


def _damage(node: Node, row: int, unit: int) -> str | None:
    """ "lesion" or "noise", if that is what decides the unit."""
    if node.drive is None or node.stage.damage is None:
        return None
    place = np.array([[row, *np.unravel_index(unit, node.extent(row))]])
    if node.stage.damage.dead(place)[0]:
        return "lesion"
    return "noise" if (noise_in(node) == place).all(axis=1).any() else None


def explain(moment: Moment, node: Node, index: Index) -> Why:
    name, layer, trial = node.stage.name, node.stage.layer, index[0]
    drive = node.drive or node
    driven = moment.unclamped.get(name) if drive.clamped else drive
    if node.stale or (driven is not None and driven.stale):
        raise SettingError(f"the synapses behind this unit of {name} have learned since; ask the simulator again")
    unit = np.array([np.ravel_multi_index((0, *index[1:]), (1, *_full_shape(moment, node, trial)))])
    output = bool(_outputs(moment, node, trial, unit)[0])
    image = int(moment.trials.source[trial]) if layer.retinotopic else None
    damage = _damage(node, _row(moment, node, trial), int(unit[0]))
    cause = damage or ("history" if node.settled else "clamp" if drive.clamped else "threshold")
    answer = Why(name, index, output, None, None, cause, (), moment.steps_back, image)
    if isinstance(layer, Input):
        seen = drive.images is not None and image is not None and not damage
        return _with_pixels(answer, layer, drive.images[image]) if seen else answer  # type: ignore[index]

    which = index[1 : 1 + len(layer.shape)]
    answer = replace(answer, threshold=float(np.broadcast_to(np.asarray(layer.threshold), layer.shape)[which]))
    if driven is None:
        return answer
    total, afferents, scale = 0, list[Afferent](), node.stage.scale
    for feed in driven.feeds:
        units, weights = _active(moment, driven, feed, trial, unit)
        total += int(weights.sum())
        afferents += _afferents(moment, feed, trial, units, described(weights, scale))
    above = total > node.stage.thresholds(int(np.ravel_multi_index((0, *which), (1, *layer.shape))))
    if cause == "threshold" and above and layer.select is not None:
        cause = "selection"
    elif cause == "threshold" and above != output:
        cause = "update"
    return replace(answer, field=total if scale == 1 else total / scale, decided_by=cause, afferents=tuple(afferents))
