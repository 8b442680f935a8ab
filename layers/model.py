"""A network with its classes and what it has learned. All its answers come from the simulator."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
lazy from matplotlib.axes import Axes

from neuronet.compiled import all_cores, in_threads, spans
from neuronet.data.files import FilePath
from neuronet.data.images import ImageSource, Sources, load_image, load_images, one_or_many
from neuronet.engine import Network, Simulator
from neuronet.errors import SettingError, unknown
from neuronet.layers import a_classes, c_regions, e_edges, primed_arrangements, q_priming
from neuronet.layers.a_classes import Vote
from neuronet.layers.class_clusters import Cluster
from neuronet.layers.network import visual_network
from neuronet.layers.presets import Settings
from neuronet.progress import progress
from neuronet.tabular import MOST_ROWS, Table, Tabular, left_out
from neuronet.vision.detections import Detection
from neuronet.vision.framing import Framing
from neuronet.vision.pairs import features
from neuronet.vision.predictions import Predictions
from neuronet.vision.regions import grid_points
from neuronet.vision.search import Scales, Scan, answer, checked_threshold
from neuronet.vision.sparse import Arrangement, SparseModel
from neuronet.vision.templates import Template
from neuronet.vision.warp import upright, warp
lazy from neuronet.engine.summary import Summary
lazy from neuronet.layers.dynamics import dynamic
lazy from neuronet.layers.fixations import Fixations, fixations
lazy from neuronet.layers.storage import contents, rebuilt, save
lazy from neuronet.layers.watching import plot_learned, plot_object_model, watch
lazy from neuronet.view.activity import Activity

TRIALS_AT_ONCE = 2048
_A_THREAD = 512  # isolated images


class Model(Tabular):
    """Made by `train_classifier`, `train_detector` or `load`. It may be used from several threads at once."""

    def __init__(
        self,
        settings: Settings,
        labels: Sequence[str],
        framing: Framing,
        seed: int = 0,
        anchors: np.ndarray | None = None,
    ) -> None:
        self.settings, self.labels, self.framing, self.seed = settings, tuple(map(str, labels)), framing, seed
        self.anchors = anchors  # the three reference points (x, y) on the grid, if the training data had any
        self.subsets = a_classes.subsets(settings, len(labels), seed)
        self._simulator = Simulator(visual_network(settings, len(labels), framing.grid), seed=seed)
        self.clusters: dict[str, Cluster] = {}
        self.templates: dict[str, Template] = {}  # of a detector's classes, for `refine`
        self._cued: dict[Hashable, Simulator] = {}  # ready to fork

    def __repr__(self) -> str:
        job, (rows, columns) = "detector" if self.detects else "classifier", self.framing.grid
        return f"<Model: a {job} of {len(self.labels)} classes on a {rows}x{columns} grid>"

    def summary(self, size: tuple[int, int] | None = None) -> Summary:
        """Layers, units, synapses and kernels on an image of (rows, columns); a classifier's default is its grid."""
        return self._simulator.summary(self.framing.grid if size is None and not self.detects else size)

    def _tables(self) -> list[Table]:
        rows = [("classes", f"{', '.join(self.labels[:MOST_ROWS])} {left_out(len(self.labels))}".rstrip())]
        if self.detects:
            taus = ", ".join(f"{cue}: {self.tau(cue)}" for cue in self.cues[:MOST_ROWS])
            rows.append(("tau", f"{taus} {left_out(len(self.cues))}".rstrip()))
        rows += [(each.name, f"{each.presentations:,} presentations") for each in self._simulator.store.values()]
        return [Table(repr(self)[1:-1], (), rows), *self.summary()._tables()]

    @property
    def detects(self) -> bool:
        """Whether A -> M has learned object models."""
        return self._simulator.store["A", "M"].presentations > 0

    @property
    def cues(self) -> tuple[str, ...]:
        """The names of the object models that `detect` evokes in turn: the clusters, if there are any."""
        return tuple(self.clusters) or self.labels

    def members(self, cue: object) -> list[int]:
        """The numbers of the classes that a class or a cluster stands for."""
        if str(cue) not in self.clusters and str(cue) not in self.labels:
            raise unknown("class", str(cue), self.labels)
        labels = self.clusters[str(cue)].labels if str(cue) in self.clusters else [str(cue)]
        return [self.labels.index(label) for label in labels]

    def tau(self, cue: object) -> int:
        """The count that S needs under a cue."""
        own = self.clusters[str(cue)].tau if str(cue) in self.clusters else None
        return own or self.settings.tau or self.settings.features

    def set_clusters(self, clusters: dict[str, Cluster]) -> None:
        self.clusters, self._cued = clusters, {}

    def network(self) -> Network:
        """A copy of the description, to add to or change."""
        return self._simulator.network.copy()

    def simulator(
        self, network: Network | None = None, *, backend: str | None = None, threads: int | None = None
    ) -> Simulator:
        """A simulator at rest that shares this model's synapses, of its own network or of a changed one."""
        simulator = self._simulator.fork(backend=backend, threads=threads)
        return simulator if network is None else simulator.rewired(network)

    def dynamic(self, **circuits: Any) -> Simulator:
        """A simulator with recurrent circuits added, as named by the fields of `Dynamics`."""
        return dynamic(self, circuits)

    def lesioned(
        self, layer: str, post: str | None = None, *, share: float = 1, units: ArrayLike | None = None, seed: int = 0
    ) -> Model:
        """A twin that classifies and detects with a lesion (see `Simulator.lesion`). This model is left whole."""
        twin = self._twin()
        twin._simulator.lesion(layer, post, share=share, units=units, seed=seed)
        return twin

    def noisy(self, layer: str, chance: float, *, seed: int = 0) -> Model:
        """A twin in which each unit of a layer is reversed with this chance."""
        twin = self._twin()
        twin._simulator.add_noise(layer, chance, seed=seed)
        return twin

    def _twin(self) -> Model:
        twin = object.__new__(Model)  # `copy` would go through `__reduce__`, and copy the synapses
        vars(twin).update(vars(self), _simulator=self.simulator(), _cued={})
        return twin

    def set_threshold(self, layer: str, threshold: float) -> None:
        """Change the threshold of C, S or A, for `classify`, `detect` and `save` too."""
        names = {"C": "c_threshold", "S": "tau", "A": "a_threshold"}
        if layer not in names:
            raise unknown("layer with a threshold among the settings", layer, names)
        value: Any = {"C": int(threshold // 1), "S": int(threshold // 1) + 1, "A": threshold}[layer]
        settings = replace(self.settings, **{names[layer]: value})
        simulator = self._simulator.rewired(visual_network(settings, len(self.labels), self.framing.grid))
        self.settings, self._simulator, self._cued = settings, simulator, {}
        if layer == "S":
            self.set_clusters({name: Cluster(each.labels) for name, each in self.clusters.items()})

    def save(self, path: FilePath) -> None:
        save(self, path)

    def __reduce__(self) -> tuple[Any, ...]:
        return rebuilt, contents(self)

    # The teacher and the read-out.

    def patterns(self, classes: np.ndarray) -> np.ndarray:
        """A with A_c on, for each class number c; -1 leaves all of A off."""
        table = np.zeros((len(self.labels) + 1, self._simulator.network["A"].size), bool)
        np.put_along_axis(table[:-1], self.subsets, True, axis=1)
        return table[classes]

    def cue(self, label: object) -> np.ndarray:
        """The pattern of A that evokes a class, or a cluster of them."""
        return np.logical_or.reduce(self.patterns(np.array(self.members(label))))

    def vote(self, simulator: Simulator, modules: Sequence[str] | None = None) -> Vote:
        """The present activity of A, by class."""
        names = modules or a_classes.modules(self.settings)
        return Vote.read(simulator, names, self.subsets, self.settings, self.labels)

    def named(self, vote: Vote) -> Predictions:
        return Predictions(np.array(self.labels)[vote.winners], vote.scores.max(axis=1))

    # Isolated images.

    def prepared(self, images: Sources) -> np.ndarray:
        """One image or many, of any form and size, as the stack that `classify` shows to the network."""
        stack = self.framing(one_or_many(images))
        return warp(stack, upright(stack), self.framing.grid) if self.settings.upright else stack

    def votes_at_centre(self, stack: np.ndarray, modules: Sequence[str] | None = None) -> Vote:
        def voted(trial: Simulator) -> Vote:
            trial.gate("S")
            trial.step()
            return self.vote(trial, modules)

        def shown(span: tuple[int, int]) -> Simulator:
            simulator.show(stack[slice(*span)])
            return simulator.fork()

        # The first batch prepares the kernels and synapses with all the threads. Then each takes batches of its own.
        simulator, (first, *others) = self.simulator(), spans(len(stack), _A_THREAD)
        votes = [voted(shown(first))]
        for start, stop in progress(spans(len(others), 8 * all_cores()), "Classifying"):
            votes += in_threads(voted, list(map(shown, others[start:stop])))
        return Vote.joined(votes)

    def classify(self, images: Sources) -> Predictions:
        """Name the object in each image, with the centre of S clamped."""
        return self.named(self.votes_at_centre(self.prepared(images)))

    # Scenes.

    def _require_scenes(self) -> None:
        if self.settings.upright:
            raise SettingError("this model removes slant, which a gated window cannot do; train it with upright=false")

    def recognize(self, scenes: np.ndarray | Sequence[ImageSource]) -> Predictions:
        """Name a lone object that may lie anywhere in each scene: its blob pops out in S and gates U (section 11.6)."""
        self._require_scenes()
        simulator, images, votes = self.simulator(), load_images(scenes), []
        simulator.clamp("M", np.zeros(simulator.network["M"].shape, bool))
        simulator.clamp("bottom-up", True)
        for start, stop in progress(spans(len(images), TRIALS_AT_ONCE), "Recognizing"):
            trial = simulator.fork()
            trial.show([self.framing.polarity(image) for image in images[start:stop]])
            trial.step()
            votes.append(self.vote(trial))
        return self.named(Vote.joined(votes))

    def cued(self, label: object) -> Simulator:
        """A simulator with a class clamped in A, and so its object model on in M."""
        if str(label) not in self._cued:
            simulator = self.simulator()
            if self.tau(label) != self.tau(self.labels[0]):
                simulator.set_threshold("S", self.tau(label) - 1)
            simulator.clamp("A", self.cue(label))
            if not self.detects:
                raise SettingError("this model is a classifier, with no object models; make one with `train detector`")
            simulator.active("M")  # recalled once, for all the forks
            self._cued[str(label)] = simulator
        return self._cued[str(label)].fork()

    def object_model(self, label: object) -> np.ndarray:
        """The features that evoking a class turns on in M, as rows of (row offset, column offset, alpha).

        With a `complexity` there is a row for each edge of an arrangement: (row offset, column offset, k, e).
        """
        _, row, column, *kind = self.cued(label).active("M").T
        return np.column_stack([grid_points(self.framing.grid, self.settings.model_stride)[row, column], *kind])

    def search(
        self, images: np.ndarray | Sequence[np.ndarray], cues: Sequence[object]
    ) -> tuple[np.ndarray, Predictions]:
        """The places (image, row, column) that S selects under any of the cues, and what A sees at each."""
        self._require_scenes()
        found = []
        for label in cues:  # The first step: the cue is clamped in A, and M, Q and S follow.
            simulator = self.cued(label)
            simulator.show(images)
            found.append(simulator.active("S"))
        places = found[0] if len(found) == 1 else _distinct(np.concatenate(found))
        names = [Predictions(np.array(self.labels)[:0], np.zeros(0))]
        # The second step: A is released, and votes on the gated window.
        for start, stop in progress(spans(len(places), TRIALS_AT_ONCE), "Gating", least=10):
            simulator.gate("S", places[start:stop])
            simulator.step()
            simulator.release("A")
            names.append(self.named(self.vote(simulator)))
        labels, scores = np.concatenate([n.labels for n in names]), np.concatenate([n.scores for n in names])
        return places, Predictions(labels, scores)

    @property
    def scales(self) -> Scales:
        s = self.settings
        return Scales(s.largest_scale, s.smallest_scale, s.scale_step, s.overhang)

    def sparse(self, arrangements: Sequence[Arrangement], points: np.ndarray, tau: int = 1) -> SparseModel:
        """Features at `points`, with this network's edges, regions and B_z."""
        s = self.settings
        regions = tuple(c_regions.around(s) if s.complexity else c_regions.regions(s))
        spreads = tuple(q_priming.spreads(s, points))
        return SparseModel(
            e_edges.edges(s), regions, tuple(arrangements), points, spreads, tau, s.peak_radius, s.c_threshold + 1
        )

    def sparse_model(self, label: object) -> SparseModel:
        """What S counts when a class is evoked, in the form that the counting detector takes."""
        if not self.settings.complexity:
            recalled, alphas = self.object_model(label), features(self.settings.plain_edges)
            return self.sparse(
                [alphas[alpha].arrangement for alpha in recalled[:, 2]], recalled[:, :2], self.tau(label)
            )
        on = self.cued(label).probe("M")[0]
        used = on.any(axis=(2, 3))
        points = grid_points(self.framing.grid, self.settings.model_stride)
        return self.sparse([primed_arrangements.arrangement(each) for each in on[used]], points[used], self.tau(label))

    def scan(self, image: ImageSource) -> Scan:
        """The image at all the scales that `detect` searches."""
        return Scan(self.framing.polarity(load_image(image)), self.framing, self.scales)

    def detect(self, image: ImageSource, threshold: float | None = None, target: object = None) -> list[Detection]:
        """The objects in an image, best first.

        Without a `target`, each of `cues` is evoked in turn. With one, only it is, and the objects of that class are
        returned; if there is none, then whatever the cue found instead, under its true name. A `threshold` of -inf
        returns every candidate that is left after clustering.
        """
        threshold = checked_threshold(threshold, self.settings.threshold)
        cues = self.cues if target is None else [target]
        self.cued(cues[0])  # refuses an unknown class, or a classifier, before the image is read
        scan = self.scan(image)
        places, named = self.search(scan.levels, cues)
        good = named.scores >= threshold
        found = scan.detections(
            places[good], named.labels[good], named.scores[good], self.anchors, self.settings.cluster_overlap
        )
        if target is not None and threshold > -np.inf:
            found = [each for each in found if each.label == str(target)] or found
        return answer(found, image)

    def fixations(
        self,
        images: Sources,
        cue: object = None,
        count: int = 10,
        *,
        tau: int | None = None,
        radius: int | None = None,
    ) -> list[Fixations]:
        """For each image at its own scale, the first places that win S under a cue, or with none by their edges.

        `tau` and `radius` are those of `Dynamics`.
        """
        self._require_scenes()
        by, tau = ("edges", tau) if cue is None else ("cue", self.tau(cue) if tau is None else tau)
        if (key := (by, tau, radius)) not in self._cued:
            self._cued[key] = self.dynamic(select_by=by, tau=tau, radius=radius, competition="winner", dwell=1)
        simulator = self._cued[key].fork()
        # M is held, so that A is free to vote.
        simulator.clamp("M", np.zeros(simulator.network["M"].shape) if cue is None else self.cued(cue).probe("M")[0])
        return fixations(self, simulator, images, count)

    # Plots. With one class, it need not be named.

    def watch(self, image: ImageSource, cue: object = None) -> Activity:
        """Every layer's activity in a search for the cue, at the scale and the place of its best answer."""
        return watch(self, image, cue)

    def plot_object_model(self, label: object = None, ax: Axes | None = None) -> Axes:
        """The features that a class or a cluster evokes in M, as oriented glyphs."""
        return plot_object_model(self, label, ax)

    def plot_learned(self, label: object = None, ax: Axes | None = None, *, unit: int | None = None) -> Axes:
        """The edges that excite a class subset of A through W, or one `unit` of that subset."""
        return plot_learned(self, label, unit, ax)


def _distinct(places: np.ndarray) -> np.ndarray:
    sizes = places.max(axis=0, initial=0) + 1
    return np.column_stack(np.unravel_index(np.unique(np.ravel_multi_index(tuple(places.T), sizes)), sizes))
