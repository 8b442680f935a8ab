import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import map_coordinates

from neuronet import compiled
from neuronet.errors import DataError, SettingError
from neuronet.vision.warp import Jitter, compose, register, upright, warp

seeds = st.integers(0, 2**32 - 1)
shapes = st.tuples(st.integers(1, 40), st.integers(1, 70))
IDENTITY = np.eye(2, 3)


def noise(seed, *shape):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def plain_warp(image, matrix, shape, bend):
    pixels = np.indices(shape)
    knots = [pixels[axis] * (bend.shape[1] - 1) / max(shape[axis] - 1, 1) for axis in (0, 1)]
    places = np.tensordot(matrix[:, :2], pixels, 1) + matrix[:, 2, None, None]
    places += [map_coordinates(each, knots, order=1, mode="nearest") for each in bend]
    return map_coordinates(image.astype(float), places, order=1, mode="nearest")


def slanted_bar(shear, ground=0, ink=255):
    rows, columns = np.indices((32, 32))
    share = np.clip(2 - np.abs(columns - 16 - shear * (rows - 13)), 0, 1) * (np.abs(rows - 13) <= 5)
    return np.rint(ground + (ink - ground) * share).astype(np.uint8)


@given(seeds, shapes, shapes, st.sampled_from([0, 2, 3, 4, 7]))
def test_warp_is_bilinear_sampling(seed, source, shape, knots):
    rng = np.random.default_rng(seed)
    images, which = noise(seed, 2, *source), [1, 0, 1]
    maps = IDENTITY + rng.normal(0, (0.4, 0.4, 5), (3, 2, 3))
    bends = rng.normal(0, 2, (3, 2, knots, knots)) if knots else None
    for k, result in enumerate(warp(images, maps, shape, which, bends)):
        expected = plain_warp(images[which[k]], maps[k], shape, bends[k] if knots else np.zeros((2, 2, 2)))
        assert np.abs(result - expected).max() < 1.52  # half a level for the result and for each axis


@given(shapes, st.integers(-50, 50), st.integers(-50, 50))
def test_whole_shifts_are_copies_with_the_edge_repeated(shape, down, across):
    image = noise(0, *shape)
    expected = np.pad(image, 50, "edge")[50 + down :, 50 + across :][: shape[0], : shape[1]]
    assert np.array_equal(warp(image[None], [[[1, 0, down], [0, 1, across]]], shape)[0], expected)


def test_a_very_wide_image_is_copied_exactly():
    image = noise(0, 1, 2, 30_000)
    assert np.array_equal(warp(image, [IDENTITY], (2, 30_000)), image)


def test_maps_far_outside_read_the_corners():
    image = noise(0, 1, 5, 5)
    result = warp(image, [[[0, 0, 1e30], [0, 0, -1e30]], [[1e300, -1e300, 0], [0, 0, 0]]], (3, 3), [0, 0])
    assert (result[0] == image[0, -1, 0]).all()
    assert np.isin(result[1], image[0, :, 0]).all()


def test_results_do_not_depend_on_threads_or_batches(monkeypatch):
    images = noise(0, 2500, 32, 32)
    images.flags.writeable = False
    maps, bends = Jitter(2, 0.2, 0.1, 0.1, 0.1, 1).draw(np.random.default_rng(0), len(images), (32, 32))
    results = []
    for threads in (1, 3):
        monkeypatch.setattr(compiled, "all_cores", lambda threads=threads: threads)
        results.append(warp(images, compose(upright(images), maps), (32, 32), bends=bends))
    assert np.array_equal(*results)
    alone = warp(images[-1:], compose(upright(images[-1:]), maps[-1:]), (32, 32), bends=bends[-1:])
    assert np.array_equal(alone[0], results[0][-1])


def test_no_maps_give_no_images():
    assert warp(noise(0, 0, 4, 4), upright(noise(0, 0, 4, 4)), (3, 5)).shape == (0, 3, 5)


@pytest.mark.parametrize(
    "change",
    [
        {"which": [1]},
        {"which": [-1]},
        {"maps": [IDENTITY] * 2},
        {"maps": [IDENTITY * np.nan]},
        {"bends": np.zeros((2, 2, 4, 4))},
        {"shape": (0, 4)},
        {"images": np.zeros((1, 4, 4))},
    ],
)
def test_bad_arguments_never_reach_the_kernel(change):
    with pytest.raises((SettingError, DataError)):
        warp(**{"images": noise(0, 1, 4, 4), "maps": [IDENTITY], "shape": (4, 4), **change})


def test_compose_applies_inner_first():
    outer, inner = np.random.default_rng(0).normal(size=(2, 5, 2, 3))
    point = np.array([2.0, -3.0, 1.0])
    expected = [a @ [*(b @ point), 1] for a, b in zip(outer, inner, strict=True)]
    assert np.allclose(compose(outer, inner) @ point, expected)
    assert np.allclose(compose(IDENTITY, inner), inner)


@pytest.mark.parametrize(("ground", "ink"), [(0, 255), (255, 0), (180, 60)])
def test_upright_removes_slant_about_the_centre_of_mass(ground, ink):
    images = slanted_bar(0.5, ground, ink)[None]
    maps = upright(images)
    assert np.allclose(maps[0], [[1, 0, 0], [0.5, 1, -6.5]], atol=0.01)
    assert np.allclose(upright(warp(images, maps, (32, 32)))[0], IDENTITY, atol=0.01)


@given(seeds, shapes)
def test_upright_follows_the_second_moments(seed, shape):
    image = noise(seed, shape[0] + 1, shape[1])
    ground = np.percentile([*image[0], *image[-1], *image[:, 0], *image[:, -1]], 50, method="lower")
    ink = np.abs(image.astype(int) - ground)
    if np.count_nonzero(ink.sum(1)) > 1:
        moments = np.cov(np.indices(image.shape).reshape(2, -1), fweights=ink.ravel(), bias=True)
        assert upright(image[None])[0, 1, 0] == pytest.approx(np.clip(moments[0, 1] / moments[0, 0], -1, 1), abs=1e-9)


def test_upright_is_bounded_and_leaves_blanks_and_dashes_alone():
    blank = np.full((32, 32), 90, np.uint8)
    dash = blank.copy()
    dash[13, 5:20] = 255
    maps = upright(np.stack([blank, dash, slanted_bar(2)]))
    assert (maps[:2] == IDENTITY).all()
    assert maps[2, 1, 0] == 1


def test_no_jitter_is_the_identity():
    maps, bends = Jitter().draw(np.random.default_rng(0), 3, (20, 31))
    assert (maps == IDENTITY).all()
    assert bends is None


@pytest.mark.parametrize(
    ("name", "measure"),
    [
        ("shift", lambda maps: maps[:, :, 2]),
        ("rotation", lambda maps: np.arctan2(maps[:, 1, 0], maps[:, 0, 0])),
        ("scale", lambda maps: np.log(np.linalg.det(maps[:, :, :2])) / 2),
        ("stretch", lambda maps: np.log(maps[:, 0, 0] / maps[:, 1, 1])),
        ("shear", lambda maps: maps[:, 1, 0]),
    ],
)
def test_jitter_fills_its_range(name, measure):
    values = measure(Jitter(**{name: 0.3}).draw(np.random.default_rng(0), 2000, (20, 31))[0])
    assert np.allclose([values.min(), values.max()], [-0.3, 0.3], atol=0.005)


def test_jitter_turns_about_the_centre_and_bends_by_its_deviation():
    maps, bends = Jitter(0, 0.3, 0.2, 0.2, 0.2, bend=1.5).draw(np.random.default_rng(0), 500, (20, 31))
    assert np.allclose(maps @ [9.5, 15, 1], [9.5, 15])
    assert bends.shape == (500, 2, 4, 4)
    assert bends.std() == pytest.approx(1.5, rel=0.03)


def test_a_negative_range_is_named():
    with pytest.raises(SettingError, match="rotation"):
        Jitter(rotation=-1)


def test_register_takes_the_reference_to_each_image():
    reference = np.array([[8, 6], [8, 17], [19, 11.5]])
    points = np.random.default_rng(0).uniform(0, 100, (4, 3, 2))
    assert np.allclose(register(points, reference) @ np.c_[reference, np.ones(3)].T, points.transpose(0, 2, 1))
    points[2] = [[0, 0], [1, 2], [3, 6]]
    with pytest.raises(DataError, match="image 2"):
        register(points, reference)
    with pytest.raises(DataError, match="reference"):
        register(points[:1], points[2])
