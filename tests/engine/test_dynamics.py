"""Asynchronous updates, and the circuits that the selections are short cuts for."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from neuronet.engine import (
    AtRandom,
    Converge,
    Input,
    LocalMaxima,
    Maps,
    Module,
    Network,
    OneAtATime,
    OneToOne,
    Random,
    RandomSubset,
    Simulator,
    Strongest,
    circuits,
)
from neuronet.errors import SettingError

SEEDS = st.integers(0, 2**32)
backends = pytest.mark.parametrize("backend", ["packed", "literal"])


def levels(select=None):
    """S has the field image // 32 at each pixel."""
    network = Network()
    network.add("level", Input(lambda image: image >= 32 * np.arange(1, 8)[:, None, None], 7))
    network.add("S", Maps(threshold=2, select=select))
    network.connect("level", "S", Converge())
    return network


def shown(network, images, **options):
    simulator = Simulator(network, seed=5, **options)
    simulator.show(images)
    return simulator


@backends
@settings(max_examples=10)
@given(SEEDS, st.sampled_from([Strongest(1), Strongest(4), RandomSubset(3), LocalMaxima(1), LocalMaxima(2)]))
def test_dynamics_in_maps_settle_to_the_selection(backend, seed, select):
    images = np.random.default_rng(seed).integers(0, 256, (2, 6, 9), np.uint8)
    circuits.unfold(network := levels(select), "S")
    assert network["S"].select is None
    dynamic = shown(network, images, backend=backend)
    dynamic.settle()
    np.testing.assert_array_equal(dynamic.active("S"), shown(levels(select), images).active("S"))


@backends
@settings(max_examples=10)
@given(SEEDS, st.sampled_from([Strongest(5), Strongest(3, one_in=8), RandomSubset(6), RandomSubset(60)]))
def test_a_pool_settles_to_the_selection_and_lets_go_when_the_input_does(backend, seed, select):
    network = Network()
    network.add("in", Module(20))
    network.add("M", Module(40, threshold=3, select=select))
    network.connect("in", "M", Random(0.4))
    circuits.unfold(unfolded := network.copy(), "M")
    short, dynamic = Simulator(network), Simulator(unfolded, backend=backend)
    for simulator in (short, dynamic):
        simulator.clamp("in", np.random.default_rng(seed).random((3, 20)) < 0.5)
    assert dynamic.settle() <= select.count + 1
    np.testing.assert_array_equal(dynamic.active("M"), short.active("M"))
    np.testing.assert_array_equal(dynamic.active_fields("M"), short.active_fields("M"))
    dynamic.clamp("in", np.zeros(20))
    dynamic.settle()
    assert not len(dynamic.active("M"))


@backends
@pytest.mark.parametrize("dwell", [1, 3])
def test_inhibition_of_return_visits_the_peaks_in_turn(backend, dwell):
    image = np.zeros((9, 20), np.uint8)
    image[4, [2, 3, 9, 16]], image[0, 12] = (160, 128, 224, 192), 96  # the second lies beside a stronger one
    circuits.add_pool(network := levels(), "S", 1, strongest=True)
    circuits.add_inhibition_of_return(network, "S", 2, dwell)
    simulator, seen = shown(network, image, backend=backend), []
    for _ in range(5 * (dwell + 1)):
        seen.append(simulator.active("S")[:, 1:].tolist())
        simulator.step()
    fixations = [[[4, 9]], [[4, 16]], [[4, 2]], [[0, 12]], []]
    assert seen == [each for place in fixations for each in [place] * dwell + [[]]]


def attractors(update, backend="packed"):
    network, patterns = Network(), np.repeat(np.eye(3, dtype=bool), 10, axis=1)
    network.add("A", Module(30, update=update))
    circuits.add_attractors(network, "A", 1)
    circuits.store(simulator := Simulator(network, backend=backend), "A", patterns)
    return simulator, patterns


@backends
@pytest.mark.parametrize("update", [None, OneAtATime(), AtRandom(0.3)])
def test_an_attractor_completes_a_majority_and_holds_it(backend, update):
    simulator, patterns = attractors(update, backend)
    noisy = patterns.copy()
    noisy[:, ::3] ^= np.arange(10) % 2 == 0
    simulator.clamp("A", noisy)
    simulator.step()
    simulator.release("A")
    simulator.settle()
    simulator.step(50)  # beyond the horizon of a run
    np.testing.assert_array_equal(simulator.probe("A")[...], patterns)


def test_mutual_inhibition_oscillates_together_and_settles_one_at_a_time():
    network = Network()
    network.add("pair", Module(2, threshold=-1))
    network.connect("pair", "pair", Random(), -1, delayed=True)
    network.connect("pair", "pair", OneToOne(), 1, delayed=True)
    with pytest.raises(SettingError, match="did not settle in 20 steps"):
        Simulator(network).settle(limit=20)
    network.change("pair", update=OneAtATime())
    winners = set()
    for seed in range(8):
        (simulator := Simulator(network, seed=seed)).settle()
        ((_, winner),) = simulator.active("pair")
        winners.add(winner)
    assert winners == {0, 1}


def test_random_updates_have_their_chance_and_do_not_depend_on_the_batch():
    network, images = levels(), np.full((4, 30, 30), 255, np.uint8)
    network.change("S", update=AtRandom(0.25))
    together = shown(network, images)
    together.step()
    on = together.probe("S")[...]
    assert on.mean() == pytest.approx(1 - 0.75**2, abs=0.03) and (on[0] != on[1]).any()
    apart = shown(network, images[:3])
    apart.show(images[3:])
    apart.step()
    np.testing.assert_array_equal(apart.probe("S")[0], on[3])
    assert "not yet followed" in together.why("S", (0, *np.argwhere(~on[0])[0])).verdict


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda network: circuits.unfold(network, "S"), "no dynamics for the selection of S"),
        (lambda network: circuits.add_pool(network, "s", 1), "unknown layer 's'; choose from level, S"),
        (lambda network: circuits.add_pool(network, "S", 1, one_in=2), "needs a module"),
        (lambda network: network.change("S", treshold=1), "choose from threshold"),
        (lambda network: network.change("level", threshold=1), "computed by a function"),
        (lambda network: network.disconnect("S", "level"), "choose from level -> S"),
    ],
)
def test_a_wrong_change_is_refused(act, message):
    with pytest.raises(SettingError, match=message):
        act(levels())
