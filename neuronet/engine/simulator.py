"""Running a network: stimuli, clamps, steps, learning and probes."""

from copy import copy
from importlib import import_module
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from neuronet.compiled import all_cores
from neuronet.engine.backend import Backend, Lesson
from neuronet.engine.build import Link, Stage, build
from neuronet.engine.chance import odds
from neuronet.engine.network import SCENE, Network
from neuronet.engine.nodes import ONCE, PER_GATE, PER_IMAGE, SHARED, Feed, Images, Node, Trials, pack, units_by_row
from neuronet.engine.probes import LayerProbe, SynapseProbe, described
from neuronet.engine.synapses import Synapses
from neuronet.engine.units import Input, Number
from neuronet.engine.why import Moment, Why, checked, explain
from neuronet.engine.wiring import Random
from neuronet.errors import DataError, SettingError, require_share, require_whole, unknown
from neuronet.tabular import Table, Tabular, counted

if TYPE_CHECKING:
    from neuronet.engine.summary import Summary

BACKENDS = {"packed": ("neuronet.engine.packed.backend", "Packed"), "literal": ("neuronet.engine.literal", "Literal")}
_HORIZON = 40  # a longer chain of recipes is worked out and dropped, so that long runs keep no history


class Simulator(Tabular):
    """A network with activity and synaptic states.

    Each image shown is a trial, and `gate` makes a trial of each selected location. A new stimulus or clamp acts at
    once on every layer downstream, except across delayed projections, which wait for `step`. Nothing is computed until
    it is asked for. Results depend on `seed` alone, not on `backend`, `threads` or the size of a batch.
    """

    def __init__(self, network: Network, *, seed: int = 0, backend: str = "packed", threads: int | None = None) -> None:
        require_whole("seed", seed, 0)
        self.seed = seed
        self.store: dict[tuple[str, str], Synapses] = {}
        for pre, post, projection in network.graph.edges(data="projection"):
            if isinstance(projection.wiring, Random):
                sizes, share = (network[pre].size, network[post].size), projection.wiring.share
                self.store[pre, post] = Synapses(f"{pre} -> {post}", *sizes, share, projection.rule, seed)
        self.network, self._stages = network, build(network, seed)
        self._backend = _backend(backend, threads)
        self.reset()

    def reset(self) -> None:
        """Forget the stimulus, the clamps and earlier steps. What was learned stays."""
        self._images: Images | None = None
        self._shown = self._trials = ONCE
        self._clamps: dict[str, Node] = {}
        self._gating: str | None = None
        self._before: dict[str, Node] = {}
        self._now: dict[str, Node] = {}
        self._swept: list[int] | None = None  # the versions of the synapses at the last sweep, while `_now` holds

    def fork(self, *, backend: str | None = None, threads: int | None = None) -> "Simulator":
        """A simulator that goes on from here by itself, in another thread if need be. The two share their synapses.

        With another `backend` or number of `threads`, it starts at rest.
        """
        other = copy(self)
        other._clamps = dict(self._clamps)
        if backend is not None or threads is not None:
            other._backend = _backend(backend or type(self._backend).__name__.lower(), threads or self._backend.threads)
            other.reset()
        return other

    def set_threshold(self, layer: str, threshold: Number | np.ndarray) -> None:
        """Give a layer another threshold. This resets the activity, and leaves forks as they are."""
        network = self.network.with_threshold(layer, threshold)
        self.network, self._stages = network, build(network, self.seed)
        self.reset()

    def __len__(self) -> int:
        """The number of trials."""
        return len(self._trials)

    def __repr__(self) -> str:
        return f"<Simulator of {', '.join(self._stages)}: {len(self)} trials, seed {self.seed}>"

    # What the experimenter does.

    def show(self, images: Images) -> None:
        """Present a uint8 image, a stack, or a list of images of any sizes.

        Gating ends. If the number or sizes of the images change, so does all else that was held for each trial.
        """
        self._images, shapes = _stimulus(images)
        same = self._shown.level == PER_IMAGE and np.array_equal(shapes, self._shown.shapes)
        if not same:
            self._shown = Trials(PER_IMAGE, shapes, np.arange(len(shapes)))
        self._regroup(self._shown, keep=PER_IMAGE if same else SHARED)

    def clamp(self, layer: str, pattern: ArrayLike) -> None:
        """Hold a layer to a pattern of its own shape, or to one for each trial, until `release`.

        With no image shown, a stack of patterns makes the trials.
        """
        stage, on = self._stage(layer), np.asarray(pattern)
        if on.dtype != bool and not np.isin(on, (0, 1)).all():
            raise SettingError(f"a clamp of {layer} must hold only 0 and 1")
        shape, retinotopic = stage.layer.shape, stage.layer.retinotopic
        if retinotopic:
            shape = self.probe(layer).shape[1:]
        elif self._images is None and on.shape[1:] == shape and on.ndim > len(shape) and 0 < len(on) != len(self):
            self._shown = Trials(PER_IMAGE, np.ones((len(on), 2), np.int64), np.arange(len(on)))
            self._regroup(self._shown, keep=SHARED)
        if on.shape not in (shape, (len(self), *shape)):
            raise SettingError(f"a clamp of {layer} must have shape {shape} or {(len(self), *shape)}, not {on.shape}")
        if retinotopic:
            each = np.broadcast_to(on, (len(self), *shape)).reshape(len(self), -1, *shape[-2:])
            node = Node(stage, self._trials, clamped=True, units=np.ascontiguousarray(np.argwhere(each)))
        else:
            bits = pack(on.astype(bool).reshape(-1, stage.layer.size))
            node = Node(stage, ONCE if on.shape == shape else self._trials, clamped=True, bits=bits)
        self.release(layer)
        self._clamps[layer] = node

    def gate(self, layer: str, places: ArrayLike | None = None) -> None:
        """Make a trial of each place, in which that unit of a single map is clamped on and the others off.

        `places` are rows of (image, row, column), as `active` gives them; the default is the centre of each image.
        The trials of one image share everything upstream.
        """
        stage, shapes = self._stage(layer), self._shown.shapes
        if not stage.layer.retinotopic or stage.layer.size != 1:
            raise SettingError(f"only a single map can gate, and {layer} is not one")
        self._node(layer)
        spots = np.column_stack([self._shown.source, shapes // 2]) if places is None else np.asarray(places)
        if spots.ndim != 2 or spots.shape[1] != 3 or spots.dtype.kind not in "iu":
            raise SettingError("places must be rows of three whole numbers: image, row, column")
        if (spots < 0).any() or (spots[:, 0] >= len(shapes)).any() or (spots[:, 1:] >= shapes[spots[:, 0]]).any():
            raise SettingError(f"a place to gate lies outside the images of {layer}")
        units = np.zeros((len(spots), 4), np.int64)
        units[:, 0], units[:, 2:] = np.arange(len(spots)), spots[:, 1:]
        trials = self._shown if places is None else Trials(PER_GATE, shapes, spots[:, 0].astype(np.int64))
        self._regroup(trials, keep=PER_IMAGE)
        self._clamps[layer], self._gating = Node(stage, trials, clamped=True, units=units), layer

    def release(self, layer: str) -> None:
        """End a clamp. Trials made by `gate` last until the next `show` or `gate`."""
        self._stage(layer)
        self._clamps.pop(layer, None)
        self._gating = None if layer == self._gating else self._gating
        self._swept = None

    def step(self, count: int = 1) -> None:
        """Advance time: delayed projections now deliver the activity of the step that ends."""
        require_whole("the number of steps", count, 0)
        for _ in range(count):
            now = self._sweep()
            self._before = {pre: self._settled(now[pre]) for pre in self._delayed() if pre in now}
            self._swept = None

    def learn(self, pre: str, post: str, *, rate: float = 1, reverse: bool = False) -> None:
        """Present the trials in order to the synapses from `pre` to `post`, with both layers as they are at this step.

        `post` is normally clamped, or driven by a teacher projection. `rate` multiplies the rule's chance of each
        change. `reverse` swaps on and off in `post`, so that the synapses unlearn what is shown.
        """
        link = self._link(pre, post)
        if link.projection.rule is None:
            raise SettingError(f"{pre} -> {post} has no learning rule")
        self._node(pre), self._node(post)
        nodes, synapses = self._nodes(teaching=True), self.store[pre, post]
        if len(self) > 1 and any(synapses in nodes[name].versions for name in (pre, post)):
            raise SettingError(f"{pre} -> {post} changes its own activity: clamp {post}, or show one image at a time")
        require_share("rate", rate)
        chance = max(odds(link.projection.rule.chance * rate), 1)
        pre_rows, post_rows = (self._trials.rows_in(nodes[name].trials) for name in (pre, post))
        lesson = Lesson(pre_rows, post_rows, chance, reverse)
        # Earlier steps must keep what they computed with the old synapses.
        self._before = {name: self._settled(node, synapses) for name, node in self._before.items()}
        self._backend.learn(Feed(link, nodes[pre], synapses), nodes[post], lesson)
        synapses.presentations += len(self)
        self._swept = None

    # What the experimenter sees.

    @property
    def clamped(self) -> frozenset[str]:
        """The layers that a clamp or a gate holds."""
        return frozenset(self._clamps)

    def probe(self, layer: str, what: str = "output") -> LayerProbe:
        """The "output" or "field" of a layer at this step, to be sliced: (trial, *layer shape[, row, column])."""
        if what not in ("output", "field"):
            raise unknown("quantity", what, ("output", "field"))
        node = self._node(layer)
        if what == "field" and isinstance(node.stage.layer, Input):
            raise SettingError(f"{layer} is computed by a function and has no field")
        if what == "field" and node.clamped:
            node = self._computed(node.stage, self._sweep())
        return LayerProbe(self._backend, node, self._trials, what)

    def active(self, layer: str) -> np.ndarray:
        """The units that are on: `np.argwhere(probe(layer)[...])`, for any size of layer and mixed sizes of image."""
        node = self._node(layer)
        units, shape = units_by_row(self._backend.active(node), node.trials, self._trials), node.stage.layer.shape
        listed = units.take([0] + [1] * len(shape) + [2, 3] * node.stage.layer.retinotopic, axis=1)
        if len(shape) > 1:
            listed[:, 1 : 1 + len(shape)] = np.transpose(np.unravel_index(units[:, 1], shape))
        return listed

    def active_fields(self, layer: str) -> np.ndarray:
        """The field of each unit that `active` lists."""
        node = self._node(layer)
        if node.clamped or isinstance(node.stage.layer, Input):
            raise SettingError(f"{layer} is clamped or computed by a function, so no field decides its units")
        units = units_by_row(np.column_stack(self._backend.with_fields(node)), node.trials, self._trials)
        return described(units[:, 4], node.stage.scale)

    def synapses(self, pre: str, post: str, what: str = "state") -> SynapseProbe:
        """The "state" or "efficacy" of randomly wired synapses, to be sliced: (*post shape, *pre shape)."""
        if what not in ("state", "efficacy"):
            raise unknown("quantity", what, ("state", "efficacy"))
        link, shapes = self._link(pre, post), (self.network[post].shape, self.network[pre].shape)
        return SynapseProbe(self.store[pre, post], link, self._stages[post].scale, *shapes, what)

    def why(self, layer: str, index: ArrayLike) -> Why:
        """What decided one unit, indexed as in a probe: its field, its threshold and its active afferents."""
        node, now = self._node(layer), self._sweep()
        unclamped = {name: self._computed(clamp.stage, now) for name, clamp in self._clamps.items()}
        return explain(Moment(self._backend, self._trials, unclamped), node, checked(index, node, self._trials))

    def summary(self, size: tuple[int, int] | None = None) -> "Summary":
        """The network's summary, by default for the first image shown."""
        shown = SCENE if self._images is None else self._shown.shape(0)
        return self.network.summary(shown if size is None else size)

    def _tables(self) -> list[Table]:
        title = (
            f"Simulator: {counted(len(self), 'trial')}, seed {self.seed}, clamped: {', '.join(self._clamps) or 'none'}"
        )
        learned = [(each.name, each.presentations) for each in self.store.values() if each.rule]
        return [Table(title, ("learning", "presentations"), learned), *self.summary()._tables()]

    # Keeping the nodes.

    def _stage(self, name: str) -> Stage:
        if name not in self._stages:
            raise unknown("layer", name, self._stages)
        return self._stages[name]

    def _link(self, pre: str, post: str) -> Link:
        if (pre, post) not in self.store:
            raise unknown("randomly wired projection", f"{pre} -> {post}", [s.name for s in self.store.values()])
        stage = self._stages[post]
        links = stage.links + (stage.taught.links if stage.taught else ())
        return next(link for link in links if link.pre == pre and link.random)

    def _delayed(self) -> set[str]:
        return {pre for pre, _, projection in self.network.graph.edges(data="projection") if projection.delayed}

    def _regroup(self, trials: Trials, keep: int) -> None:
        kept = {name: node for name, node in self._clamps.items() if name != self._gating}
        self._trials, self._gating, self._swept = trials, None, None
        self._clamps = {name: node for name, node in kept.items() if node.trials.level <= keep}
        self._before = {name: node for name, node in self._before.items() if node.trials.level <= keep}

    def _node(self, name: str) -> Node:
        self._stage(name)
        if name not in self._sweep():
            raise SettingError(f"{name} has no units until an image is shown")
        return self._now[name]

    def _sweep(self) -> dict[str, Node]:
        versions = [synapses.version for synapses in self.store.values()]  # a fork may have learned
        if self._swept != versions:
            self._now, self._swept = self._nodes(teaching=False), versions
        return self._now

    def _nodes(self, teaching: bool) -> dict[str, Node]:
        nodes: dict[str, Node] = {}
        for name, stage in self._stages.items():
            if name in self._clamps:
                nodes[name] = self._clamps[name]
            elif self._images is not None or not stage.layer.retinotopic:
                nodes[name] = self._computed(stage.taught if teaching and stage.taught else stage, nodes)
        return nodes

    def _computed(self, stage: Stage, nodes: dict[str, Node]) -> Node:
        """The node of an unclamped layer: the last one, if nothing behind it has changed."""
        images = self._images if isinstance(stage.layer, Input) else None
        node = Node(stage, self._shown if stage.layer.retinotopic else ONCE, images=images)
        for link in stage.links:
            source = (self._before if link.projection.delayed else nodes).get(link.pre)
            if source is not None:
                node.add(link, source, self.store[link.pre, link.post] if link.random else None)
        last = self._now.get(stage.name)
        return last if last is not None and last.same_recipe(node) else node

    def _settled(self, node: Node, changing: Synapses | None = None) -> Node:
        """The node, or its worked-out activity alone if its recipe is too long or is about to go stale."""
        if node.depth < _HORIZON and changing not in node.versions:
            return node
        units = self._backend.active(node)
        return Node(node.stage, node.trials, clamped=True, settled=True, units=units)


def _backend(name: str, threads: int | None) -> Backend:
    if name not in BACKENDS:
        raise unknown("back end", name, BACKENDS)
    if threads is not None:
        require_whole("threads", threads, 1)
    module, kind = BACKENDS[name]
    return getattr(import_module(module), kind)(threads or all_cores())


def _kept(pixels: np.ndarray, axes: int) -> np.ndarray:
    if not isinstance(pixels, np.ndarray) or pixels.dtype != np.uint8 or pixels.ndim != axes or not pixels.size:
        raise DataError("show takes uint8 images of (rows, columns); neuronet.load_image converts any other form")
    # Evaluation is lazy, so pixels that their owner could still change are copied.
    if pixels.flags.writeable or not pixels.flags.c_contiguous:
        pixels = pixels.copy()
        pixels.flags.writeable = False
    return pixels


def _stimulus(images: Images) -> tuple[Images, np.ndarray]:
    if isinstance(images, np.ndarray):
        stack = _kept(images[None] if images.ndim == 2 else images, 3)
        return stack, np.tile(stack.shape[1:], (len(stack), 1))
    if not len(images):
        raise DataError("show needs at least one image")
    each = [_kept(image, 2) for image in images]
    return each, np.array([image.shape for image in each])
