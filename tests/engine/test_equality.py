"""The packed back end gives the same bits as the literal one, on random networks."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from neuronet.engine import (
    HERE,
    AtRandom,
    Broadcast,
    Converge,
    FieldDependent,
    Groups,
    Hebbian,
    Input,
    LocalMaxima,
    Maps,
    Module,
    Network,
    OneAtATime,
    OneToOne,
    Ramp,
    Random,
    RandomSubset,
    Regions,
    Rule,
    Simulator,
    Steps,
    Strongest,
    StrongestFirst,
    Window,
    Wiring,
)
from neuronet.engine.packed import backend as packed_backend
from neuronet.engine.packed import canvas, conjunctions, maps
from neuronet.vision.edges import Edges
from neuronet.vision.regions import box, grid_points


@pytest.fixture(autouse=True, scope="module")
def threads_even_for_small_work():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("neuronet.engine.packed.maps._WORTH_THREADS", 0)
        yield


SEEDS = st.integers(0, 2**32)
THREADS = st.integers(1, 3)


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def random_region(rng):
    if rng.random() < 0.4:
        return box(int(rng.integers(1, 5)), tuple(rng.integers(-3, 4, 2)))
    reach = pick(rng, 1, 3, 6)
    return np.unique(rng.integers(-reach, reach + 1, (rng.integers(1, 7), 2)), axis=0) * pick(rng, 1, 1, 1, (1, 13))


def random_images(rng):
    def size():
        return int(pick(rng, 1, 5, 9, 14)), int(pick(rng, 1, 7, 20, 63, 64, 65))

    count = int(rng.integers(1, 4))
    if rng.random() < 0.5:
        return rng.integers(0, 256, (count, *size()), np.uint8)
    return [rng.integers(0, 256, size(), np.uint8) for _ in range(count)]


class Scattered(Wiring):
    """A pattern as a user would write it, with no kernel of its own."""

    def __init__(self, rng, pre, post):
        self.centred = bool(rng.integers(2))
        placed = pre.retinotopic and (post.retinotopic or self.centred)
        self.table = [
            (rng.permutation(pre.size)[: rng.integers(3)].tolist(), random_region(rng) if placed else HERE)
            for _ in range(post.size)
        ]

    def taps(self, index, pre, post):
        return self.table[index]


def wirings(rng, pre, post):
    options = [OneToOne(), Broadcast(), Converge(), Groups(), Random(pick(rng, 0.3, 1)), Scattered(rng, pre, post)]
    sources = [pick(rng, None, *rng.integers(pre.size, size=4).tolist()) for _ in range(post.size)]
    options += [Regions(sources, [random_region(rng) for _ in sources])] * 2
    if post.size % pre.size == 0:
        points = rng.integers(-4, 5, (post.size // pre.size, 2))
        options += [Window(points, random_region(rng)), Window(points, [random_region(rng) for _ in points])]
    return [wiring for wiring in options if wiring.fault(pre, post) is None]


def random_network(rng):
    network = Network()
    network.add("E", Input(Edges(int(rng.integers(3, 7)), int(rng.integers(40))), 8))
    network.add("bright", Input(lambda image: np.stack([image > 100, image > 200]), 2))
    for name in "abcdef":
        size = pick(rng, 1, 1, 2, 4, 8)
        threshold = pick(rng, 0, 0, 1, 2, 0.5, -1, rng.integers(-1, 3, size))
        select = pick(
            rng, None, None, None, None, Strongest(3), Strongest(2, one_in=2), LocalMaxima(2), RandomSubset(4)
        )
        network.add(name, pick(rng, Maps, Maps, Module)(size, threshold, select))
    names = list(network.graph)
    for position, post in enumerate(names[2:], 2):
        for pre in rng.choice(names, 4, replace=False).tolist():
            if options := wirings(rng, network[pre], network[post]):
                efficacy = pick(rng, 1, 1, 1, 2, 5, -1, -3, 0.5, Fraction(2, 3), 0)
                network.connect(pre, post, pick(rng, *options), efficacy, delayed=names.index(pre) >= position)
    return network


def assert_same(packed, literal, layers=None):
    for name in layers or packed.network.graph:
        np.testing.assert_array_equal(packed.active(name), literal.active(name), f"active units of {name}")
        for what in ("output",) if isinstance(packed.network[name], Input) else ("output", "field"):
            for trial in range(len(packed)):
                ours, theirs = (each.probe(name, what)[trial] for each in (packed, literal))
                np.testing.assert_array_equal(ours, theirs, f"{what} of {name}", strict=True)


def both(network, threads):
    return Simulator(network, seed=1, threads=threads), Simulator(network, seed=1, backend="literal")


@settings(max_examples=60)
@given(SEEDS, THREADS)
def test_random_networks_agree_over_steps_and_clamps(seed, threads):
    rng = np.random.default_rng(seed)
    network, images = random_network(rng), random_images(rng)
    pair = both(network, threads)
    for simulator in pair:
        simulator.show(images)
    assert_same(*pair)
    modules = [name for name in network.graph if not network[name].retinotopic]
    gates = [name for name in network.graph if network[name].retinotopic and network[name].size == 1]
    pattern = rng.random((len(images), network[modules[0]].size)) < 0.5 if modules else None
    places = [(k, *rng.integers(images[k].shape)) for k in rng.integers(len(images), size=3)]
    for simulator in pair:
        simulator.step()
        if modules:
            simulator.clamp(modules[0], pattern)
        if gates:
            simulator.gate(gates[0], places)
        simulator.step()
    assert_same(*pair)


@settings(max_examples=50)
@given(SEEDS, THREADS)
def test_asynchronous_noisy_and_lesioned_networks_agree(seed, threads):
    rng = np.random.default_rng(seed)
    network, images = random_network(rng), random_images(rng)
    for name in "abcdef":
        updates = AtRandom(0.5), OneAtATime(), OneAtATime(afresh=False), StrongestFirst(), StrongestFirst(together=True)
        network.change(name, update=pick(rng, None, pick(rng, *updates)))
    names, edges = list(network.graph), list(network.graph.edges())
    lesions = [((pick(rng, *names),), pick(rng, 0.4, 0.4, 1)), *((pick(rng, *edges), share) for share in (0.5, 0.3, 1))]
    noisy, gates = pick(rng, *names), [name for name in names if network[name].retinotopic and network[name].size == 1]
    pair = both(network, threads)
    for simulator in pair:
        simulator.add_noise(noisy, 0.2)
        for where, share in lesions:
            simulator.lesion(*where, share=share)
        simulator.show(images)
        simulator.step(2)
        simulator.show([image[::-1] for image in images])
        if gates and seed % 2:
            simulator.gate(gates[0], [(0, 0, 0), (len(images) - 1, 0, 0)])
        simulator.step()
    assert_same(*pair)


@settings(max_examples=15)
@given(SEEDS, THREADS)
def test_strips_agree_with_whole_images(seed, threads):
    rng = np.random.default_rng(seed)
    network, image = random_network(rng), rng.integers(0, 256, (150, 130), np.uint8)
    pair = both(network, threads)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(canvas, "_CACHED_WORDS", 0)
        patch.setattr(canvas, "_LEAST_WORDS", 8)
        patch.setattr(maps, "_LARGE", 0)
        for simulator in pair:
            simulator.show(image)
        assert_same(*pair, layers="cf")


@pytest.mark.parametrize("radius", [1, 3])
def test_local_maxima_taken_strip_by_strip_are_those_of_the_whole_image(radius, monkeypatch):
    network = Network()
    network.add("E", Input(Edges(4, 0), 8))
    network.add("S", Maps(threshold=1, select=LocalMaxima(radius)))
    network.connect("E", "S", Converge(), 0.5)
    for name, value in ((canvas, "_CACHED_WORDS"), (maps, "_LARGE")):
        monkeypatch.setattr(name, value, 0)
    monkeypatch.setattr(canvas, "_LEAST_WORDS", 8)
    packed, literal = both(network, 2)
    for simulator in (packed, literal):
        simulator.show(np.random.default_rng(radius).integers(0, 256, (60, 70), np.uint8))
    places = literal.active("S")
    assert len(places) > 20
    np.testing.assert_array_equal(packed.active("S"), places)
    np.testing.assert_array_equal(packed.active_fields("S"), literal.probe("S", "field")[...][tuple(places.T)])


def gated_network(rng):
    size, points, region = (
        pick(rng, 8, 3, 70),
        grid_points((4, 5), int(rng.integers(1, 3))),
        random_region(rng),
    )
    shape, strong = (*points.shape[:2], size), len(region) + pick(rng, 1, 1, 0, -1)
    few = [random_region(rng)[:2] for _ in range(3)]
    network = Network()
    network.add("E", Input(Edges(pick(rng, 2, 5), 20), 8))
    network.add("F", Maps(size, pick(rng, 0, 1, rng.integers(3, size=size))))  # ORs, ANDs and silent maps
    network.add("S", Maps(threshold=pick(rng, 2, 3, 9)))
    network.add("pool", Module())
    network.add("U", Maps(shape, pick(rng, 0, 0, 1)))
    network.add("W", Module(shape))
    network.connect(
        "E", "F", Regions(rng.integers(8, size=size).tolist(), [few[k] for k in rng.integers(3, size=size)])
    )
    network.connect("E", "S", Converge())
    network.connect("S", "pool", Converge())
    network.connect("F", "U", Window(points, region))
    network.connect("S", "U", Broadcast(), strong)
    network.connect("pool", "U", Broadcast(), -strong)
    network.connect("U", "W", Converge())
    return network


@settings(max_examples=16)
@given(SEEDS, THREADS)
def test_the_window_kernel_agrees_with_the_general_one_and_the_literal(seed, threads):
    rng = np.random.default_rng(seed)
    network, images = gated_network(rng), random_images(rng)
    places = [(k, *rng.integers(images[k].shape)) for k in rng.integers(len(images), size=4)]

    def windows(**options):
        simulator = Simulator(network, **options)
        simulator.show(images)
        free = simulator.probe("W")[...]
        simulator.gate("S", places)
        return np.concatenate([free, simulator.probe("W")[...]])

    special = windows(threads=threads)
    np.testing.assert_array_equal(special, windows(backend="literal"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(packed_backend, "windows_of", lambda *_: None)
        np.testing.assert_array_equal(special, windows(threads=threads))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(conjunctions, "MOST_FACTORS", 0)
        np.testing.assert_array_equal(special, windows(threads=threads))


@pytest.mark.parametrize("grid", [(19, 3), (2, 70), (3, 130)])
def test_windows_of_conjunctions_may_be_tall_or_wider_than_a_word(grid, monkeypatch):
    network, points = Network(), grid_points(grid)
    network.add("E", Input(Edges(2, 0), 8))
    network.add("F", Maps(20, threshold=1))
    network.add("W", Module((*grid, 20)))
    network.connect("E", "F", Regions([k % 8 for k in range(20)], [[(0, 0), (k % 3, 2)] for k in range(20)]))
    network.connect("F", "W", Window(points, box(2)))
    calls, expand = [], conjunctions.expand
    monkeypatch.setattr(conjunctions, "expand", lambda *given: calls.append(expand(*given)))
    pair = both(network, 1)
    for simulator in pair:
        simulator.show(np.random.default_rng(0).integers(0, 256, (2, 17, 101), np.uint8))
    np.testing.assert_array_equal(*(simulator.active("W") for simulator in pair))
    assert calls


class Covariance(Rule):
    """Changes the synapses of silent inputs too, and reads the state and the field."""

    def change(self, state, pre, post, field):
        return np.where(pre == post, 1 + (field < 3), -1) * (state != 5)


def random_rule(rng):
    top = int(pick(rng, 2, 15, 254))
    low = int(rng.integers(min(top, 20)))
    curves = Ramp(low, low), Ramp(low, min(low + 3, top)), Ramp(low, top), Steps((0, low + 1)), lambda state: state % 7
    common = {
        "transfer": pick(rng, *curves),
        "top": top,
        "potentiation": int(rng.integers(min(top, 5) + 1)),
        "depression": int(rng.integers(3)),
        "start": pick(rng, 0, low, top),
        "chance": pick(rng, 1, 1, 0.1, 0.5),
    }
    if rng.random() < 0.2:
        return Covariance(**{name: common[name] for name in ("transfer", "top", "start", "chance")})
    if rng.random() < 0.25:
        return Hebbian(**common)
    return FieldDependent(potentiate_below=pick(rng, 3, 20, 7.5), depress_above=pick(rng, None, -4, 2.5), **common)


@settings(max_examples=80)
@given(SEEDS, THREADS)
def test_learning_agrees_whatever_the_batches(seed, threads):
    rng = np.random.default_rng(seed)
    inputs, units = int(pick(rng, 5, 63, 64, 65, 700)), int(pick(rng, 1, 63, 64, 65, 300))
    network = Network()
    network.add("in", Module(inputs))
    network.add("out", Module(units, threshold=2))
    wiring, efficacy = Random(pick(rng, 0.2, 0.5, 1)), pick(rng, 1, 2, 3, 10, -1)
    network.connect("in", "out", wiring, efficacy, rule=random_rule(rng), inhibition=pick(rng, 0, 1, 0.5))
    pre, post, reverse = rng.random((12, inputs)) < rng.random(), rng.random((12, units)) < 0.3, rng.random() < 0.2
    rate = pick(rng, 1, 1, 0.25)
    packed, literal = both(network, threads)
    for simulator, cuts in ((packed, [0, 1, 8, 12]), (literal, [0, 12])):
        simulator.lesion("in", "out", share=0.3 * (seed % 4 == 0))
        for batch in map(slice, cuts, cuts[1:], strict=False):
            simulator.clamp("in", pre[batch])
            simulator.clamp("out", post[batch])
            simulator.learn("in", "out", rate=rate, reverse=reverse)
        simulator.release("out")
        simulator.clamp("in", pre[:3])
    np.testing.assert_array_equal(packed.synapses("in", "out")[...], literal.synapses("in", "out")[...])
    assert_same(packed, literal)
