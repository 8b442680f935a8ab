"""Running a network: stimuli, clamps, steps, learning and probes."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from functools import partial
from importlib import import_module

import numpy as np
from numpy.typing import ArrayLike

from neuronet.compiled import all_cores
from neuronet.engine import interventions
from neuronet.engine.activity import Activity, Store, synapses_of
from neuronet.engine.backend import Backend, Lesson
from neuronet.engine.build import Link, Stage, build
from neuronet.engine.chance import odds
from neuronet.engine.interventions import Freeze, Intervention, Reversible, damaged
from neuronet.engine.network import SCENE, Network
from neuronet.engine.nodes import ONCE, Feed, Images, Node, units_by_row
from neuronet.engine.probes import LayerProbe, SynapseProbe, described
from neuronet.engine.snapshot import Snapshot
from neuronet.engine.stimuli import clamp, gate, stimulus
from neuronet.engine.synapses import Synapses
from neuronet.engine.units import Input, Number
from neuronet.engine.why import Moment, Why, checked, explain
from neuronet.engine.wiring import Random
from neuronet.errors import SettingError, require_share, require_whole, unknown
from neuronet.tabular import Table, Tabular, counted
lazy from neuronet.engine.summary import Summary

BACKENDS = {"packed": ("neuronet.engine.packed.backend", "Packed"), "literal": ("neuronet.engine.literal", "Literal")}


class Simulator(Tabular):
    """A network with activity and synaptic states.

    Each image shown is a trial, and `gate` makes a trial of each selected location. A new stimulus or clamp acts at
    once on every layer downstream, except across delayed projections, which wait for `step`. Nothing is computed until
    it is asked for. Results depend on `seed` alone, not on `backend`, `threads` or the size of a batch.
    """

    def __init__(self, network: Network, *, seed: int = 0, backend: str = "packed", threads: int | None = None) -> None:
        require_whole("seed", seed, 0)
        self.seed = seed
        self.store: Store = {}
        self._interventions: tuple[Intervention, ...] = ()
        self._adopt(network, _backend(backend, threads))

    def _adopt(self, network: Network, backend: Backend) -> None:
        """Start at rest on a description, with whichever of the present synapses it has too."""
        network, store = network.copy(), {}
        for pre, post, projection in network.graph.edges(data="projection"):
            if isinstance(projection.wiring, Random):
                sizes, share = (network[pre].size, network[post].size), projection.wiring.share
                new = Synapses(f"{pre} -> {post}", *sizes, share, projection.rule, self.seed)
                store[pre, post] = self.store.get((pre, post), new)
                if store[pre, post].form != new.form:
                    raise SettingError(f"{new.name} cannot keep its synapses: its sizes, share or top state differ")
        self._intact = build(network, self.seed)
        self.network, self.store = network, store
        self._run = Activity(self._damaged(), store, backend)

    def _damaged(self) -> dict[str, Stage]:
        return {name: damaged(stage, self._interventions) for name, stage in self._intact.items()}

    def reset(self) -> None:
        """Forget the stimulus, the clamps and earlier steps. What was learned stays, and so do lesions and noise."""
        self._run = Activity(self._run.stages, self.store, self._run.backend)

    def fork(self, *, backend: str | None = None, threads: int | None = None) -> Simulator:
        """A simulator that goes on from here by itself, in another thread if need be. The two share their synapses.

        With another `backend` or number of `threads`, it starts at rest.
        """
        other, own = copy(self), self._run.backend
        other._run = self._run.copy()
        if backend is not None or threads is not None:
            other._run.backend = _backend(backend or type(own).__name__.lower(), threads or own.threads)
            other.reset()
        return other

    def rewired(self, network: Network) -> Simulator:
        """A simulator at rest of another network, which shares the synapses of the projections that both have."""
        other = copy(self)
        other._adopt(network, self._run.backend)
        return other

    def set_threshold(self, layer: str, threshold: Number | np.ndarray) -> None:
        """Give a layer another threshold. This resets the activity, and leaves forks as they are."""
        self._adopt(self.network.with_threshold(layer, threshold), self._run.backend)

    def __len__(self) -> int:
        """The number of trials."""
        return len(self._run.trials)

    def __repr__(self) -> str:
        return f"<Simulator of {', '.join(self._run.stages)}: {len(self)} trials, seed {self.seed}>"

    # What the experimenter does.

    def show(self, images: Images) -> None:
        """Present a uint8 image, a stack, or a list of images of any sizes.

        Gating ends. If the number or sizes of the images change, so does all else that was held for each trial.
        """
        self._run.present(*stimulus(images))

    def clamp(self, layer: str, pattern: ArrayLike) -> None:
        """Hold a layer to a pattern of its own shape, or to one for each trial, until `release`.

        With no image shown, a stack of patterns makes the trials.
        """
        stage = self._stage(layer)
        clamp(self._run, stage, pattern, self.probe(layer).shape[1:] if stage.layer.retinotopic else stage.layer.shape)

    def gate(self, layer: str, places: ArrayLike | None = None) -> None:
        """Make a trial of each place, in which that unit of a single map is clamped on and the others off.

        `places` are rows of (image, row, column), as `active` gives them; the default is the centre of each image.
        The trials of one image share everything upstream.
        """
        self._node(layer)
        gate(self._run, self._stage(layer), places)

    def release(self, layer: str) -> None:
        """End a clamp. Trials made by `gate` last until the next `show` or `gate`."""
        self._run.release(self._stage(layer).name)

    @contextmanager
    def keeping_clamps(self) -> Iterator[None]:
        """A block after which the clamps are as they were before it, so far as the trials are still the same."""
        clamps, trials = dict(self._run.clamps), self._run.trials
        try:
            yield
        finally:
            same = trials is self._run.trials
            self._run.clamps = {name: node for name, node in clamps.items() if same or node.trials is ONCE}
            self._run.changed()

    def step(self, count: int = 1) -> None:
        """Advance time: delayed projections now deliver the activity of the step that ends."""
        require_whole("the number of steps", count, 0)
        for _ in range(count):
            self._run.step()

    def settle(self, *layers: str, limit: int = 10_000) -> int:
        """Step until these layers, by default all, can change no more in any trial. Returns the number of steps."""
        require_whole("limit", limit, 0)
        activity = self._run
        watched = activity.remembered([self._stage(name).name for name in layers] or activity.stages)
        for steps in range(limit + 1):
            if activity.is_steady(watched):
                return steps
            activity.step()
        raise SettingError(f"{', '.join(layers) or 'the network'} did not settle in {limit:,} steps")

    def learn(self, pre: str, post: str, *, rate: float = 1, reverse: bool = False) -> None:
        """Present the trials in order to the synapses from `pre` to `post`, with both layers as they are at this step.

        `post` is normally clamped, or driven by a teacher projection. `rate` multiplies the rule's chance of each
        change. `reverse` swaps on and off in `post`, so that the synapses unlearn what is shown.
        """
        link = self._link(pre, post)
        if link.projection.rule is None:
            raise SettingError(f"{pre} -> {post} has no learning rule")
        self._node(pre), self._node(post)
        require_share("rate", rate)
        if any(isinstance(each, Freeze) and (pre, post) in each.projections for each in self._interventions):
            return
        nodes, synapses = self._run.nodes(teaching=True), synapses_of(link, self.store)
        if len(self) > 1 and any(synapses in nodes[name].versions for name in (pre, post)):
            raise SettingError(f"{pre} -> {post} changes its own activity: clamp {post}, or show one image at a time")
        chance = max(odds(link.projection.rule.chance * rate), 1)
        pre_rows, post_rows = (self._run.trials.rows_in(nodes[name].trials) for name in (pre, post))
        lesson = Lesson(pre_rows, post_rows, chance, reverse)
        # Earlier steps must keep what they computed with the old synapses.
        self._run.work_out(lambda node: synapses in node.versions)
        self._run.backend.learn(Feed(link, nodes[pre], synapses), nodes[post], lesson)
        synapses.presentations += len(self)
        if link.thinning is not None:
            link.thinning.learned(self.store[pre, post])

    # Interventions. Each returns a handle that undoes it. They act on this simulator and its later forks alone.

    def lesion(
        self, layer: str, post: str | None = None, *, share: float = 1, units: ArrayLike | None = None, seed: int = 0
    ) -> Reversible:
        """Silence the units of a layer, or with `post` cut its synapses on that layer: all, or a random `share`.

        `units` are booleans in the layer's shape, which confine the lesion to those maps or module units.
        """
        return self._intervene(interventions.lesion(self.network, layer, post, share, units, (self.seed, seed)))

    def add_noise(self, layer: str, chance: float, *, seed: int = 0) -> Reversible:
        """Reverse the output of each unit with this chance, anew for each trial and step, even under a clamp."""
        return self._intervene(interventions.noise(self.network, layer, chance, (self.seed, seed), self._interventions))

    def freeze(self, pre: str | None = None, post: str | None = None) -> Reversible:
        """Make `learn` change nothing in one projection, or in any."""
        return self._intervene(interventions.freeze(self.network, pre, post))

    def _intervene(self, intervention: Intervention) -> Reversible:
        def hold(held: tuple[Intervention, ...]) -> None:
            self._interventions = held
            self._run.stages = self._damaged()
            self._run.changed()

        hold((*self._interventions, intervention))
        return Reversible(lambda: hold(tuple(each for each in self._interventions if each is not intervention)))

    @property
    def intact(self) -> bool:
        """Whether no lesion or noise is in force."""
        return all(stage is self._intact[name] for name, stage in self._run.stages.items())

    def dead(self, layer: str) -> np.ndarray:
        """Which units of a module the lesions silence, in its shape."""
        stage = self._stage(layer)
        if stage.layer.retinotopic:
            raise SettingError(f"{layer} is maps, whose units depend on the image; ask `why` of one")
        return (np.zeros(stage.layer.size, bool) if stage.damage is None else stage.damage.of_module).reshape(
            stage.layer.shape
        )

    def snapshot(self) -> Snapshot:
        """A copy of the activity, the synapses, the thresholds and the interventions, for `restore`."""
        activity = self._run.copy()
        activity.work_out(lambda node: bool(node.versions))
        copies = {each: each.copy() for each in self.store.values() if each.rule}
        return Snapshot(self.network, self._intact, self._interventions, activity, copies)

    def restore(self, snapshot: Snapshot) -> None:
        """Return to a snapshot of this simulator or of a fork. The synapses return for all that share them."""
        if snapshot.activity.store != self.store or list(snapshot.intact) != list(self._intact):
            raise SettingError("this snapshot is of another simulator, which is no fork of this one")
        for synapses, kept in snapshot.synapses.items():
            synapses.take(kept)
        backend, self._run = self._run.backend, snapshot.activity.copy()
        self._run.backend = backend
        self.network, self._intact, self._interventions = snapshot.network, snapshot.intact, snapshot.interventions

    # What the experimenter sees.

    @property
    def stages(self) -> Mapping[str, Stage]:
        """The built layers in the order of a sweep, as any lesions leave them."""
        return self._run.stages

    @property
    def clamped(self) -> frozenset[str]:
        """The layers that a clamp or a gate holds."""
        return frozenset(self._run.clamps)

    def probe(self, layer: str, what: str = "output") -> LayerProbe:
        """The "output" or "field" of a layer at this step, to be sliced: (trial, *layer shape[, row, column])."""
        if what not in ("output", "field"):
            raise unknown("quantity", what, ("output", "field"))
        node = self._node(layer)
        if what == "field" and isinstance(node.stage.layer, Input):
            raise SettingError(f"{layer} is computed by a function and has no field")
        if what == "field" and (node.clamped or node.drive):
            node = self._driven(layer)
        return LayerProbe(self._run.backend, node, self._run.trials, what)

    def active(self, layer: str) -> np.ndarray:
        """The units that are on: `np.argwhere(probe(layer)[...])`, for any size of layer and mixed sizes of image."""
        node = self._node(layer)
        units, shape = (
            units_by_row(self._run.backend.active(node), node.trials, self._run.trials),
            node.stage.layer.shape,
        )
        listed = units.take([0] + [1] * len(shape) + [2, 3] * node.stage.layer.retinotopic, axis=1)
        if len(shape) > 1:
            listed[:, 1 : 1 + len(shape)] = np.transpose(np.unravel_index(units[:, 1], shape))
        return listed

    def active_fields(self, layer: str) -> np.ndarray:
        """The field of each unit that `active` lists."""
        node = self._node(layer)
        if layer in self.clamped or isinstance(node.stage.layer, Input):
            raise SettingError(f"{layer} is clamped or computed by a function, so no field decides its units")
        units = units_by_row(np.column_stack(self._run.backend.with_fields(node)), node.trials, self._run.trials)
        return described(units[:, 4], node.stage.scale)

    def synapses(self, pre: str, post: str, what: str = "state") -> SynapseProbe:
        """The "state" or "efficacy" of randomly wired synapses, to be sliced: (*post shape, *pre shape)."""
        if what not in ("state", "efficacy"):
            raise unknown("quantity", what, ("state", "efficacy"))
        link, shapes = self._link(pre, post), (self.network[post].shape, self.network[pre].shape)
        return SynapseProbe(partial(synapses_of, link, self.store), link, *shapes, what)

    def why(self, layer: str, index: ArrayLike) -> Why:
        """What decided one unit, indexed as in a probe: its field, its threshold and its active afferents."""
        node, unclamped = self._node(layer), {name: self._driven(name) for name in self.clamped}
        return explain(
            Moment(self._run.backend, self._run.trials, unclamped),
            node,
            checked(index, node, self._run.trials),
        )

    def summary(self, size: tuple[int, int] | None = None) -> Summary:
        """The network's summary, by default for the first image shown."""
        shown = SCENE if self._run.images is None else self._run.shown.shape(0)
        return self.network.summary(shown if size is None else size)

    def _tables(self) -> list[Table]:
        held = ", ".join(self._run.clamps) or "none"
        title = f"Simulator: {counted(len(self), 'trial')}, seed {self.seed}, clamped: {held}"
        learned = [(each.name, each.presentations) for each in self.store.values() if each.rule]
        return [Table(title, ("learning", "presentations"), learned), *self.summary()._tables()]

    def _stage(self, name: str) -> Stage:
        if name not in self._run.stages:
            raise unknown("layer", name, self._run.stages)
        return self._run.stages[name]

    def _link(self, pre: str, post: str) -> Link:
        if (pre, post) not in self.store:
            raise unknown("randomly wired projection", f"{pre} -> {post}", [s.name for s in self.store.values()])
        return next(link for link in self._stage(post).every_link if link.pre == pre and link.random)

    def _node(self, name: str) -> Node:
        self._stage(name)
        if name not in (now := self._run.sweep()):
            raise SettingError(f"{name} has no units until an image is shown")
        return now[name]

    def _driven(self, name: str) -> Node:
        return self._run.driven(self._stage(name), self._run.sweep())


def _backend(name: str, threads: int | None) -> Backend:
    if name not in BACKENDS:
        raise unknown("back end", name, BACKENDS)
    if threads is not None:
        require_whole("threads", threads, 1)
    module, kind = BACKENDS[name]
    return getattr(import_module(module), kind)(threads or all_cores())
