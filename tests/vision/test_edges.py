import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neuronet.engine import Input, Network, Simulator
from neuronet.errors import SettingError
from neuronet.vision.edges import Edges

ROWS, COLUMNS = np.mgrid[:12, :12]
INNER = (np.minimum(ROWS, COLUMNS) >= 2) & (np.maximum(ROWS, COLUMNS) < 10)


def picture(bright):
    return np.uint8(200) * bright


def only(**maps):
    edges = np.zeros((8, 12, 12), bool)
    for name, where in maps.items():
        edges[int(name[1])] = where & INNER
    return edges


@pytest.mark.parametrize("tests", [5, 6])
def test_straight_and_diagonal_steps(tests):
    np.testing.assert_array_equal(Edges(tests)(picture(ROWS < 6)), only(e0=ROWS == 5))
    diagonal = ROWS + COLUMNS
    np.testing.assert_array_equal(Edges(tests)(picture(diagonal < 12)), only(e1=(diagonal == 10) | (diagonal == 11)))


def test_four_tests_let_the_neighbouring_orientations_in():
    np.testing.assert_array_equal(Edges(4)(picture(ROWS < 6)), only(e0=ROWS == 5, e1=ROWS == 5, e7=ROWS == 6))


@pytest.mark.parametrize(("tests", "density"), [(6, 0.05), (5, 0.14), (4, 0.22)])
def test_density_on_white_noise(tests, density):
    noise = np.random.default_rng(0).integers(0, 256, (200, 200), np.uint8)
    assert Edges(tests, 0)(noise)[:, 2:-2, 2:-2].mean() == pytest.approx(density, abs=0.012)


def test_inverting_the_image_swaps_the_polarities():
    noise = np.random.default_rng(1).integers(0, 256, (20, 30), np.uint8)
    np.testing.assert_array_equal(Edges()(255 - noise), np.roll(Edges()(noise), 4, axis=0))


def test_the_contrast_must_be_exceeded():
    step = np.uint8(24) * (ROWS < 6)
    assert Edges(5, 23)(step).any()
    assert not Edges(5, 24)(step).any()


@given(
    st.integers(0, 2**32),
    st.sampled_from([1, 4, 5, 17, 90]),
    st.sampled_from([1, 5, 63, 64, 65, 130, 700]),
    st.integers(1, 6),
    st.sampled_from([0, 7, 127, 128, 254]),
)
def test_words_agree_with_the_definition(seed, rows, columns, tests, contrast):
    random = np.random.default_rng(seed)
    images = random.choice(np.uint8([0, 1, 9, 128, 129, 255]), (2, rows, columns))
    network = Network()
    network.add("E", Input(Edges(tests, contrast), 8))
    simulator = Simulator(network)
    simulator.show(images)
    np.testing.assert_array_equal(simulator.probe("E")[...], [Edges(tests, contrast)(image) for image in images])


def test_impossible_settings_are_refused():
    with pytest.raises(SettingError, match="tests"):
        Edges(tests=7)
