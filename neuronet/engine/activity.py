"""The state of a run: the stimulus, the clamps and the step before, and the sweep that makes this step's nodes."""

from collections.abc import Callable, Iterable
from copy import copy

import numpy as np

from neuronet.engine.backend import Backend
from neuronet.engine.build import Link, Stage
from neuronet.engine.chance import lots
from neuronet.engine.nodes import ONCE, PER_GATE, PER_IMAGE, SHARED, Images, Node, Trials, units_by_row
from neuronet.engine.outcome import NO_UNITS
from neuronet.engine.synapses import Synapses
from neuronet.engine.units import Input

Store = dict[tuple[str, str], Synapses]
_HORIZON = 40  # a longer chain of recipes is worked out and dropped, so that long runs keep no history


def synapses_of(link: Link, store: Store) -> Synapses:
    """Those that act: all that are stored, or what a lesion leaves of them."""
    whole = store[link.pre, link.post]
    return whole if link.thinning is None else link.thinning.of(whole)


class Activity:
    def __init__(self, stages: dict[str, Stage], store: Store, backend: Backend) -> None:
        self.stages, self.store, self.backend = stages, store, backend
        self.images: Images | None = None
        self.shown = self.trials = ONCE
        self.clamps: dict[str, Node] = {}
        self.gating: str | None = None
        self.before: dict[str, Node] = {}
        # Noise is drawn by an image's number among all those shown, the steps since, and the place that is gated.
        self._first = self._clock = 0
        self._places = np.zeros(0, np.int64)
        self._now: dict[str, Node] = {}
        self._swept: list[int] | None = None  # the versions of the synapses at the last sweep, while `_now` holds

    def copy(self) -> Activity:
        other = copy(self)
        other.clamps = dict(self.clamps)
        return other

    def changed(self) -> None:
        self._swept = None

    def present(self, images: Images | None, shapes: np.ndarray) -> None:
        same = self.shown.level == PER_IMAGE and np.array_equal(shapes, self.shown.shapes)
        self._first += len(self.shown) * (self.shown.level == PER_IMAGE)
        self.images, self._clock = images, 0
        if not same:
            self.shown = Trials(PER_IMAGE, shapes, np.arange(len(shapes)))
        self._regroup(self.shown, keep=PER_IMAGE if same else SHARED)

    def gate(self, name: str, trials: Trials, units: np.ndarray) -> None:
        self._regroup(trials, keep=PER_IMAGE)
        self.clamps[name], self.gating = Node(self.stages[name], trials, clamped=True, units=units), name
        self._places = (units[:, 2] << 32) + units[:, 3]

    def release(self, name: str) -> None:
        self.clamps.pop(name, None)
        self.gating, self._swept = None if name == self.gating else self.gating, None

    def _regroup(self, trials: Trials, keep: int) -> None:
        kept = {name: node for name, node in self.clamps.items() if name != self.gating}
        self.trials, self.gating, self._swept = trials, None, None
        self.clamps = {name: node for name, node in kept.items() if node.trials.level <= keep}
        self.before = {name: node for name, node in self.before.items() if node.trials.level <= keep}

    def remembered(self, names: Iterable[str]) -> set[str]:
        """The layers whose activity at one step bears on these at the next."""
        seen, kept = set(names), set()
        for name in (queue := list(seen)):
            stage = self.stages[name]
            if name not in self.clamps:
                kept |= {link.pre for link in stage.links if link.projection.delayed}
                kept |= set() if stage.layer.update is None else {name}
                queue += (new := {link.pre for link in stage.links} - seen)
                seen |= new
        return kept

    def step(self) -> None:
        now, stages = self.sweep(), self.stages.values()
        links = [link for stage in stages for link in stage.every_link]
        kept = {link.pre for link in links if link.projection.delayed}
        kept |= {stage.name for stage in stages if stage.layer.update is not None}
        self.before = {name: now[name] for name in kept if name in now}
        self.work_out(lambda node: node.depth >= _HORIZON)
        self._clock, self._swept = self._clock + 1, None

    def is_steady(self, names: Iterable[str]) -> bool:
        """Whether these layers are as they were a step before, with no unit waiting to change."""
        now = self.sweep()
        for node, before in ((now[name], self.before.get(name)) for name in names if name in now):
            units = units_by_row(self.backend.active(node), node.trials, self.trials)
            held = NO_UNITS if before is None else units_by_row(self.backend.active(before), before.trials, self.trials)
            if node.restless or not np.array_equal(units, held):
                return False
        return True

    def work_out(self, which: Callable[[Node], bool]) -> None:
        """Keep only the activity of some nodes of the step before, whose recipe is too long or about to go stale."""

        def bare(node: Node) -> Node:
            return Node(node.stage, node.trials, clamped=True, settled=True, units=self.backend.active(node))

        self.before = {name: bare(node) if which(node) else node for name, node in self.before.items()}
        self._swept = None

    def sweep(self) -> dict[str, Node]:
        versions = [synapses.version for synapses in self.store.values()]  # a fork may have learned
        if self._swept != versions:
            self._now, self._swept = self.nodes(teaching=False), versions
        return self._now

    def nodes(self, teaching: bool) -> dict[str, Node]:
        nodes: dict[str, Node] = {}
        for name, stage in self.stages.items():
            stage = stage.taught if teaching and stage.taught else stage
            if name in self.clamps:
                nodes[name] = self._outcome(stage, self.clamps[name]) if stage.damage else self.clamps[name]
            elif self.images is not None or not stage.layer.retinotopic:
                node = self.driven(stage, nodes)
                nodes[name] = node if node.stage is stage else self._outcome(stage, node)
        return nodes

    def driven(self, stage: Stage, nodes: dict[str, Node]) -> Node:
        """The node that a layer's inputs make: the last one, if nothing behind it has changed."""
        images = self.images if isinstance(stage.layer, Input) else None
        node = Node(stage.plain, self.shown if stage.layer.retinotopic else ONCE, images=images)
        for link in stage.links:
            source = (self.before if link.projection.delayed else nodes).get(link.pre)
            if source is not None:
                node.add(link, source, synapses_of(link, self.store) if link.random else None)
        if (last := self._now.get(stage.name)) is not None and last.drive is not None:
            last = last.drive
        return last if last is not None and last.same_recipe(node) else node

    def _outcome(self, stage: Stage, drive: Node) -> Node:
        update = None if drive.clamped else stage.layer.update
        node = Node(stage, drive.trials, drive=drive, before=None if update is None else self.before.get(stage.name))
        for source in filter(None, (drive, node.before)):
            node.follow(source)
        if (stage.damage and stage.damage.noises) or (update is not None and update.afresh):
            node.trials = self.shown if node.trials.level == SHARED else node.trials
            node.draws = lots(self._clock, self._first + node.trials.source).view(np.int64)
            if node.trials.level == PER_GATE:
                node.draws = node.draws ^ self._places
        last = self._now.get(stage.name)
        return last if last is not None and last.same_recipe(node) else node
