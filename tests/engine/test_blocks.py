import numpy as np
import pytest

from neuronet.engine import Broadcast, Input, Maps, Module, Network, Simulator, Window
from neuronet.vision.regions import box


# One place and a few are indexed, and many go through a circuit.
@pytest.mark.parametrize(("rows", "columns"), [([0], [64]), ([7], [9]), ([1, 5], [2, 3]), (range(20), range(65))])
@pytest.mark.parametrize("what", ["output", "field"])
def test_a_block_of_a_primed_family_is_the_literal_slice(rows, columns, what):
    network = Network()
    network.add("E", Input(lambda image: np.array([image > 200, image < 40]), 2))
    network.add("M", Module((3, 2)))
    network.add("Q", Maps((3, 2), threshold=9))
    network.connect("E", "Q", Window([[0, 0], [-2, 1], [3, -4]], box(3)))
    network.connect("M", "Q", Broadcast(), efficacy=9)
    probes = []
    for backend in ("packed", "literal"):
        simulator = Simulator(network, backend=backend)
        simulator.show(np.random.default_rng(0).integers(0, 256, (2, 20, 65), np.uint8))
        simulator.clamp("M", [[1, 0], [0, 1], [1, 1]])
        probes.append(simulator.probe("Q", what))
    maps, rows, columns = np.array([0, 1, 3, 5]), np.array(rows), np.array(columns)
    expected = probes[1][1].reshape(6, 20, 65)[np.ix_(maps, rows, columns)]
    assert expected.any()
    np.testing.assert_array_equal(probes[0].block(1, maps, rows, columns), expected)
