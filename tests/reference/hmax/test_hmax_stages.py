"""Each fast stage of HMAX against its plain formula."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.svm import SVC

from neuronet.reference.hmax import SIZES, STRIDES, Prototypes, gabors
from neuronet.reference.hmax.prototypes import SIDES, cut
from neuronet.reference.hmax.s1_c1 import c1, s1
from neuronet.reference.hmax.svm import fit_svm

seeds = st.integers(0, 2**32)


def plain_s1(image, size):
    out, half = np.zeros((*image.shape, 4)), size // 2
    if min(image.shape) >= size:
        windows = sliding_window_view(image.astype(float), (size, size))
        norms = np.sqrt((windows**2).sum(axis=(2, 3)))[..., None]
        out[half:-half, half:-half] = abs(np.einsum("yxij,oij->yxo", windows, gabors(size))) / np.where(norms, norms, 1)
    return out


def plain_distances(band, prototype):
    side, (rows, columns, _) = len(prototype), band.shape
    padded = np.zeros((rows + side, columns + side, 4))
    padded[side // 2 - 1 :, side // 2 - 1 :][:rows, :columns] = band
    return ((sliding_window_view(padded, prototype.shape)[:rows, :columns, 0] - prototype) ** 2).sum(axis=(2, 3, 4))


def noise(shape, seed):
    return np.random.default_rng(seed).integers(256, size=shape, dtype=np.uint8)


@pytest.mark.parametrize(("size", "sigma", "wavelength"), [(7, 2.8, 3.5), (21, 9.2, 11.5), (37, 18.2, 22.8)])
def test_the_filters_have_the_published_widths_and_wavelengths(size, sigma, wavelength):
    filters, steps = gabors(size), np.arange(size) - size // 2
    assert np.allclose(filters.sum(axis=(1, 2)), 0) and np.allclose((filters**2).sum(axis=(1, 2)), 1)
    upright = (filters[0] - filters[0, 0, 0]) / (filters[0].max() - filters[0, 0, 0])
    across = np.exp(-(steps**2) / (2 * sigma**2)) * np.cos(2 * np.pi * steps / wavelength)
    assert np.allclose(upright[size // 2], across, atol=0.02)
    assert np.allclose(upright[:, size // 2], np.exp(-((0.3 * steps) ** 2) / (2 * sigma**2)), atol=0.01)
    assert np.allclose(filters[2], filters[0].T) and np.allclose(filters[3], filters[1, ::-1])


@pytest.mark.parametrize("size", SIZES)
def test_s1_is_the_normalized_response_with_black_and_flat_patches_at_zero(size):
    image = noise((size + 3, 3 * size + 6), size)
    image[:, :size], image[:, -size:] = 0, 255
    found = s1(image, size)
    assert np.allclose(found, plain_s1(image, size), atol=1e-6)
    assert not found[:, size // 2].any() and found[:, -1 - size // 2].max() < 1e-6 and found.max() > 0.01


@given(st.integers(1, 44), st.integers(1, 66), st.integers(0, 7), seeds)
def test_c1_is_the_maximum_over_two_sizes_and_a_square(rows, columns, band, seed):
    image, step = noise((rows, columns), seed), STRIDES[band]
    both = np.maximum(*(plain_s1(image, size) for size in SIZES[2 * band : 2 * band + 2]))
    pooled = [
        [both[y : y + 2 * step, x : x + 2 * step].max(axis=(0, 1)) for x in range(0, columns, step)]
        for y in range(0, rows, step)
    ]
    np.testing.assert_allclose(c1(image, band), pooled, atol=1e-6)


@given(st.lists(st.tuples(st.integers(1, 11), st.integers(1, 14)), min_size=1, max_size=3), st.integers(1, 18), seeds)
def test_the_search_finds_the_nearest_window_of_all_bands(shapes, count, seed):
    random = np.random.default_rng(seed)
    bands = [random.random((*shape, 4), np.float32) for shape in shapes]
    prototypes = Prototypes([random.random((count, side, side, 4)) ** 2 for side in SIDES])
    distances, places = prototypes.matches(bands)
    for number in range(0, len(prototypes), 3):
        maps, (band, row, column) = [plain_distances(each, prototypes[number]) for each in bands], places[number]
        assert distances[number] == pytest.approx(min(map(np.min, maps)), rel=1e-4)
        assert distances[number] == pytest.approx(maps[band][row, column], rel=1e-5)
    np.testing.assert_allclose(prototypes.distances(bands[0], number), maps[0], rtol=1e-5)


@pytest.mark.parametrize("shape", [(20, 23), (5, 30), (1, 1)])
def test_a_prototype_is_at_no_distance_from_the_band_that_it_was_cut_from(shape):
    random = np.random.default_rng(0)
    band = random.random((*shape, 4), np.float32) + 0.1
    prototypes = Prototypes([[cut(band, side, random) for _ in range(5)] for side in SIDES])
    assert not prototypes.matches([band]).distances.any()
    for group in prototypes.groups:  # as much of it as can be lies within the band
        assert (np.count_nonzero(group, axis=(1, 2, 3)) == 4 * np.minimum(shape, group.shape[1]).prod()).all()


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize(("gamma", "components"), [(0, None), (0.7, None), (0.7, 6)])
def test_the_stored_svm_decides_as_scikit_learn_does(classes, gamma, components):
    random, labels = np.random.default_rng(0), np.arange(90) % classes
    inputs = (random.normal(size=(90, 6)) + random.normal(size=(classes, 6))[labels]) * np.arange(1, 7)
    scaled = (inputs - inputs[:60].mean(axis=0)) / inputs[:60].std(axis=0) / 6**0.5
    svc = SVC(C=2, kernel="rbf" if gamma else "linear", gamma=gamma, decision_function_shape="ovo")
    values = svc.fit(scaled[:60], labels[:60]).decision_function(scaled[60:])
    pairs, (first, second) = np.full((30, classes, classes), np.inf), np.triu_indices(classes, 1)
    pairs[:, first, second] = -values[:, None] if classes == 2 else values
    pairs[:, second, first] = -pairs[:, first, second]
    inputs = np.column_stack([inputs, np.ones(90)])  # a constant is ignored, and leaves six components
    svm = fit_svm(inputs[:60], labels[:60], gamma, 2, components)
    np.testing.assert_allclose(svm.margins(inputs[60:]), pairs.min(axis=2), atol=0.01)
