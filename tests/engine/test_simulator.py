"""What the engine promises, by examples worked out on paper, on both back ends."""

from fractions import Fraction

import numpy as np
import pytest

from neuronet.engine import (
    Broadcast,
    Converge,
    FieldDependent,
    Hebbian,
    Input,
    Maps,
    Module,
    Network,
    OneToOne,
    Ramp,
    Random,
    Regions,
    Simulator,
    Window,
)
from neuronet.engine.packed import maps
from neuronet.errors import DataError, SettingError, TooLargeError
from neuronet.vision.regions import box, grid_points


@pytest.fixture(params=["packed", "literal"])
def backend(request):
    return request.param


def bright(image):
    return image > 0


def pair(wiring, pre=3, post=1, threshold=0, **options):
    network = Network()
    network.add("in", Module(pre))
    network.add("out", Module(post, threshold))
    network.connect("in", "out", wiring, **options)
    return network


def neighbours(threshold):
    network = Network()
    network.add("pixels", Input(bright))
    network.add("near", Maps(threshold=threshold))
    network.connect("pixels", "near", Regions([0], [[(0, -1), (0, 0), (0, 1)]]))
    return network


@pytest.mark.parametrize(
    ("threshold", "expected"),
    [(-1, "1111111"), (0, "1111110"), (1, "1111000"), (1.5, "1111000"), (2, "0100000"), (3, "0000000")],
)
def test_the_threshold_decides_between_or_count_and_and(backend, threshold, expected):
    simulator = Simulator(neighbours(threshold), backend=backend)
    simulator.show(np.uint8([[1, 1, 1, 0, 1, 0, 0]]))
    assert simulator.probe("near", "field")[0, 0].tolist() == [2, 3, 2, 2, 1, 1, 0]
    assert simulator.probe("near")[0, 0].tolist() == [digit == "1" for digit in expected]


@pytest.mark.parametrize("efficacy", [0.1, Fraction(1, 10), np.float32(0.1)])
def test_fractions_are_exact(backend, efficacy):
    # In floating point, 0.1 + 0.1 + 0.1 > 0.3.
    simulator = Simulator(pair(Converge(), threshold=0.3, efficacy=efficacy), backend=backend)
    simulator.clamp("in", [1, 1, 1])
    assert simulator.probe("out", "field")[0, 0] == 0.3
    assert not simulator.probe("out")[0, 0]


def test_a_delayed_projection_reads_the_step_before(backend):
    simulator = Simulator(pair(Converge(), delayed=True), backend=backend)
    simulator.clamp("in", [1, 0, 0])
    record = [simulator.probe("out")]
    simulator.step()
    simulator.release("in")
    record.append(simulator.probe("out"))
    simulator.step()
    record.append(simulator.probe("out"))
    assert [bool(probe[0, 0]) for probe in record] == [False, True, False]


def test_an_oscillator_runs_for_long_without_keeping_its_history(backend):
    network = Network()
    network.add("unit", Module(threshold=-1))
    network.connect("unit", "unit", OneToOne(), -1, delayed=True)
    simulator = Simulator(network, backend=backend)
    simulator.step(3000)
    assert simulator.probe("unit")[0]
    simulator.step()
    assert not simulator.probe("unit")[0]


def test_a_layer_is_computed_only_when_asked_and_only_once():
    calls = []
    network = neighbours(0)
    network.add("spy", Input(lambda image: calls.append(1) or image > 0))
    simulator = Simulator(network)
    simulator.show(np.ones((3, 3), np.uint8))
    simulator.active("near")
    assert not calls
    for _ in range(3):
        simulator.active("spy")
        simulator.step()
    assert len(calls) == 1


def test_only_primed_maps_get_gates(monkeypatch):
    network = Network()
    network.add("pixels", Input(bright))
    network.add("model", Module(900))
    network.add("primed", Maps(900, threshold=9))
    network.add("sum", Maps())
    network.connect("pixels", "primed", Window(grid_points((30, 30)), box(3)))
    network.connect("model", "primed", Broadcast(), 9)
    network.connect("primed", "sum", Converge())
    sizes, canvas = [], maps.Canvas
    monkeypatch.setattr(maps, "Canvas", lambda p, *rest: sizes.append(len(p.tape.instructions)) or canvas(p, *rest))
    simulator = Simulator(network)
    simulator.show(np.eye(40, dtype=np.uint8))
    simulator.clamp("model", np.arange(900) % 300 == 0)
    assert len(simulator.active("sum"))
    assert 0 < max(sizes) < 10


def test_changing_an_image_after_showing_it_changes_nothing():
    simulator, image = Simulator(neighbours(0)), np.zeros((4, 4), np.uint8)
    simulator.show(image)
    image[:] = 9
    assert not len(simulator.active("near"))


def states_after(rule, lessons, backend, **options):
    simulator = Simulator(pair(Random(), rule=rule, **options), backend=backend)
    for pre, post in lessons:
        simulator.clamp("in", pre)
        simulator.clamp("out", [post])
        simulator.learn("in", "out")
    return simulator.synapses("in", "out")[0].tolist(), simulator.synapses("in", "out", "efficacy")[0].tolist()


def test_equations_11_3_and_11_4(backend):
    rule = Hebbian(transfer=Ramp(2, 6), top=10, potentiation=4, depression=1)
    # The third rise would pass the top and is not made; the third synapse cannot fall below 0.
    lessons = [([1, 1, 0], 1), ([1, 0, 0], 1), ([1, 0, 0], 1), ([0, 1, 1], 0)]
    assert states_after(rule, lessons, backend, efficacy=10) == ([8, 3, 0], [10, 2.5, 0])


def test_equation_11_8_stops_potentiation_at_the_limit(backend):
    rule = FieldDependent(transfer=Ramp(0, 0), top=9, potentiate_below=2)
    lessons = [([1, 1, 0], 1), ([1, 1, 1], 1), ([1, 0, 1], 1)]
    assert states_after(rule, lessons, backend) == ([2, 1, 1], [1, 1, 1])


def test_gated_depression_and_feed_forward_inhibition(backend):
    rule = FieldDependent(transfer=Ramp(0, 2), top=2, start=1, potentiate_below=5, depress_above=-2)
    lessons = [([1, 1, 0], 0), ([1, 1, 1], 0)]
    assert states_after(rule, lessons, backend, efficacy=2, inhibition=1) == ([0, 0, 1], [-1, -1, 0])


def test_wiring_and_changes_have_the_chances_asked_for():
    rule = Hebbian(transfer=Ramp(0, 0), top=1, chance=0.3)
    simulator = Simulator(pair(Random(0.2), 2000, 100, rule=rule))
    simulator.clamp("in", np.ones(2000))
    simulator.clamp("out", np.ones(100))
    simulator.learn("in", "out")
    states = simulator.synapses("in", "out")[...]
    assert (states >= 0).mean() == pytest.approx(0.2, abs=0.005)
    assert states[states >= 0].mean() == pytest.approx(0.3, abs=0.01)
    assert abs(np.corrcoef(states) - np.eye(100)).max() < 0.12


def test_the_seed_and_the_name_alone_fix_the_wiring():
    network = pair(Random(0.5), 50, 50)
    first, other_seed = (Simulator(network, seed=seed).synapses("in", "out")[...] for seed in (1, 2))
    network.add("more", Module(5))
    network.connect("in", "more", Random(0.5))
    np.testing.assert_array_equal(Simulator(network, seed=1).synapses("in", "out")[...], first)
    assert (first != other_seed).any()


def test_learning_that_feeds_on_itself_goes_one_trial_at_a_time(backend):
    simulator = Simulator(pair(Random(), rule=Hebbian(transfer=Ramp(0, 4), top=4, start=1)), backend=backend)
    simulator.clamp("in", [1, 0, 0])
    before = simulator.probe("out", "field")
    simulator.learn("in", "out")
    assert simulator.probe("out", "field")[0, 0] == 0.5
    with pytest.raises(SettingError, match="learned since"):
        before[0]
    simulator.clamp("in", np.eye(3))
    with pytest.raises(SettingError, match="changes its own activity"):
        simulator.learn("in", "out")


def test_probes_slice_like_arrays():
    network = neighbours(0)
    network.add("copies", Maps((2, 3)))
    network.connect("pixels", "copies", Window(grid_points((2, 3))))
    simulator = Simulator(network)
    simulator.show(np.random.default_rng(0).integers(0, 2, (2, 9, 70), np.uint8))
    for name in ("copies", "near"):
        probe = simulator.probe(name)
        whole = np.asarray(probe)
        assert whole.shape == probe.shape
        np.testing.assert_array_equal(np.argwhere(whole), simulator.active(name))
        for key in (1, (..., -1), (..., slice(None, None, -2), slice(60, 66)), [1, 0, 1], (0, ..., slice(0))):
            np.testing.assert_array_equal(probe[key], whole[key])
    with pytest.raises(IndexError):
        probe[0, 9]


def test_what_cannot_fit_is_refused_with_its_size():
    with pytest.raises(TooLargeError, match=r"in -> out would take 10,000\.0 GB"):
        Simulator(pair(Random(), 10**7, 10**6)).synapses("in", "out")[0, 0]


def test_mistakes_are_named():
    network = neighbours(0)
    simulator = Simulator(network)
    with pytest.raises(SettingError, match="choose from pixels, near"):
        simulator.probe("naer")
    with pytest.raises(SettingError, match="until an image is shown"):
        simulator.probe("near")
    with pytest.raises(DataError, match="load_image"):
        simulator.show(np.zeros((4, 4)))
    simulator.show(np.zeros((4, 4), np.uint8))
    with pytest.raises(SettingError, match=r"shape \(4, 4\)"):
        simulator.clamp("near", np.ones((3, 3)))
    with pytest.raises(SettingError, match="outside"):
        simulator.gate("near", [(0, 4, 0)])
    with pytest.raises(SettingError, match="only Random wiring can learn"):
        pair(Converge(), rule=Hebbian(transfer=Ramp(0, 0), top=1))
    with pytest.raises(SettingError, match="OneToOne cannot join in to out"):
        pair(OneToOne())
    network.connect("near", "near", OneToOne())
    with pytest.raises(SettingError, match="near -> near needs a delayed"):
        Simulator(network)


def test_a_window_beyond_the_border_sees_nothing_of_the_next_image(backend):
    network = Network()
    network.add("pixels", Input(bright))
    network.add("window", Module(21))
    network.connect("pixels", "window", Window(grid_points((1, 21)), box(7)))
    simulator = Simulator(network, backend=backend)
    simulator.show(np.uint8([1, 0, 1])[:, None, None] * np.ones((5, 5), np.uint8))
    assert simulator.probe("window")[...].sum(axis=1).tolist() == [11, 0, 11]
