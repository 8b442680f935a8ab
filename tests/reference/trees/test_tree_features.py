"""Local features, their spreading and the preprocessing, against the network and against plain NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view

import neuronet
from neuronet.errors import DataError
from neuronet.layers import presets
from neuronet.reference.trees import preset
from neuronet.reference.trees.absolute import Absolute
from neuronet.reference.trees.bits import unpack
from neuronet.reference.trees.edge_pairs import EdgePairs
from neuronet.reference.trees.micro_codes import MicroCodes, unsupervised_tree
from neuronet.reference.trees.model import predictors
from neuronet.reference.trees.planes import feature_maps
from neuronet.reference.trees.preprocessing import boxed, light_on_dark, nist
from neuronet.vision.framing import Framing
from neuronet.vision.regions import grid_points

seeds = st.integers(0, 10**6)


def noise(seed, *shape):
    return np.random.default_rng(seed).integers(256, size=shape, dtype=np.uint8)


def all_predictors(family, settings, stack):
    count = predictors(family, settings, stack.shape[1:])
    return unpack(Absolute(family, settings, stack.shape[1:], np.arange(count)).rows(stack), count)


@pytest.mark.parametrize(
    ("grid", "shared"),
    [
        ((32, 32), {"regions": "boxes", "region_reach": 3, "region_side": 2, "spread": 6, "stride": 2}),
        ((14, 22), {"regions": "wedges", "region_reach": 4, "wedge_angle": 90, "spread": 3, "stride": 1}),
        ((16, 16), {"edge_tests": 6, "edge_contrast": 7, "spread": 15, "stride": 3}),
    ],
)
def test_the_predictors_are_the_networks_w(grid, shared):
    stack = noise(0, 70, *grid)  # more than one word of images
    simulator = neuronet.Model(presets.preset(changes=shared), ["a", "b"], Framing(grid, grid)).simulator()
    simulator.show(stack)
    simulator.gate("S")
    w = simulator.probe("W")[...].reshape(70, -1)
    settings = preset(changes=shared | {"spreads": 1})
    assert w.shape[1] % 264 == 0 and 0.01 < w.mean() < 0.99
    np.testing.assert_array_equal(all_predictors(EdgePairs(settings), settings, stack), w)


@given(seeds, st.integers(2, 5), st.integers(1, 4), st.integers(1, 13), st.integers(1, 13))
def test_a_code_is_a_node_on_the_path_of_a_micro_image(seed, side, depth, rows, columns):
    queries = np.random.default_rng(seed).integers(side**2, size=2**depth - 1)
    image, expected = noise(seed, rows, columns) // 3 * 2, np.zeros((2 ** (depth + 1) - 2, rows, columns), bool)
    windows = sliding_window_view(np.pad(image >= 128, (side // 2, (side - 1) // 2)), (side, side))
    for place in np.ndindex(rows, columns):
        node, pixels = 0, windows[place].ravel()
        for _ in range(depth if pixels.any() and not pixels.all() else 0):
            node = 2 * node + 1 + pixels[queries[node]]
            expected[node - 1][place] = True
    np.testing.assert_array_equal(feature_maps(MicroCodes(queries, side), image), expected)


@given(seeds, st.integers(1, 20), st.integers(1, 3), st.integers(1, 4))
def test_a_predictor_is_the_or_of_a_box_in_any_pool(seed, spread, spreads, stride):
    settings = preset(changes={"spread": spread, "spreads": spreads, "stride": stride})
    family, stack = MicroCodes(np.array([5, 0, 9]), 4), 255 * (noise(seed, 2, 10, 13) > 250).astype(np.uint8)
    maps = np.pad([feature_maps(family, image) for image in stack], [(0, 0), (0, 0), (20, 20), (20, 20)])
    expected = [
        maps[:, :, row - side // 2 :, column - side // 2 :][:, :, :side, :side].any(axis=(2, 3))
        for side in np.linspace(spread, (spread + 1) // 2, spreads).astype(int)
        for row, column in grid_points((10, 13), stride).reshape(-1, 2) + np.array([25, 26])
    ]
    expected = np.concatenate(expected, axis=1)
    pool = np.random.default_rng(seed).integers(expected.shape[1], size=100)
    queries = Absolute(family, settings, (10, 13), pool)
    np.testing.assert_array_equal(unpack(queries.rows(stack), 100), expected[:, pool])
    np.testing.assert_array_equal(queries.frequencies(queries.rows(stack)), expected[:, pool].mean(axis=0))


def test_the_unsupervised_tree_halves_its_data():
    points = np.random.default_rng(0).random((2000, 5)) < [0.1, 0.9, 0.5, 0.2, 0.3]
    points[:, 0] |= points[:, 2] & (np.arange(2000) % 2 == 0)  # even only among the 'yes' of column 2
    assert unsupervised_tree(points, 2).tolist() == [2, 4, 0]


def test_the_codes_of_symbols_share_out_their_micro_images():
    images = neuronet.make_symbols(6, ["alpha", "8", "beta"]).images
    family = MicroCodes.learn(images, 4, 5)
    counts = sum(feature_maps(family, image).sum(axis=(1, 2)) for image in images)
    assert len(counts) == 62 and counts[:2].sum() == counts[30:].sum()
    assert counts[6:14].max() < 3 * counts[6:14].min()
    with pytest.raises(DataError, match="need binary images"):
        MicroCodes.learn(images // 4, 4, 5)


def test_a_figure_is_centred_by_its_box_and_shrunk_only_if_too_large():
    stack = np.zeros((3, 90, 70), np.uint8)
    stack[0, :10, 64:] = stack[1, 5:85, 10:50] = 255
    expected = np.zeros((3, 32, 32), np.uint8)
    expected[0, 11:21, 13:19] = expected[1, :, 8:24] = 255
    np.testing.assert_array_equal(boxed(stack, 32), expected)
    np.testing.assert_array_equal(light_on_dark(255 - stack[:2]), stack[:2])


def test_the_nist_preprocessing_thickens_strokes_and_drops_specks():
    image = np.zeros((1, 50, 50), np.uint8)
    image[0, 5:25, 8:10] = image[0, 45, 45] = 200
    out = nist(image)[0]
    assert set(out.ravel()) == {0, 255}
    assert np.flatnonzero(out[16]).tolist() == [14, 15, 16, 17]
    assert np.flatnonzero(out.any(axis=1)).tolist() == list(range(6, 26))
