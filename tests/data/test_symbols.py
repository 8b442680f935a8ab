import re
from itertools import product

import numpy as np
import pytest
from scipy import ndimage

from neuronet.data.datasets import load_data
from neuronet.data.deformations import BEND, ROTATION, random_maps
from neuronet.data.symbols import NAMES, make_symbols, prototypes
from neuronet.errors import SettingError


def test_names_are_safe_and_start_with_digits_and_letters():
    assert len(set(NAMES)) == len(NAMES) == 293
    assert all(re.fullmatch(r"[a-z0-9][a-z-]*", name) for name in NAMES)
    assert not {"con", "prn", "aux", "nul"} & set(NAMES)
    assert all(re.fullmatch(r"(upper-)?.", name) for name in NAMES[:62])


def test_prototypes_are_centred_bright_and_of_one_size():
    for name, image in zip(NAMES, prototypes(), strict=True):
        rows, columns = np.nonzero(image > 40)
        assert 17 <= max(np.ptp(rows), np.ptp(columns)) + 1 <= 23, name
        assert abs(rows.min() + rows.max() - 31) <= 1 and abs(columns.min() + columns.max() - 31) <= 1, name
        assert image.max() > 220, name


def test_no_symbol_is_another_one_turned_or_stretched():
    def unit(images):
        flat = ndimage.gaussian_filter(images.astype(np.float32), (0, 0.7, 0.7)).reshape(len(images), -1)
        flat -= flat.mean(axis=1, keepdims=True)
        return flat / np.linalg.norm(flat, axis=1, keepdims=True)

    images = prototypes()
    plain = unit(images)
    y, x = np.indices((32, 32)) - 15.5
    for angle, wide, tall in product([-0.3, 0, 0.3], [0.8, 1, 1.2], [0.8, 1, 1.2]):
        point = (y * np.cos(angle) - x * np.sin(angle)) / tall, (x * np.cos(angle) + y * np.sin(angle)) / wide
        rows, columns = np.rint(np.add(point, 15.5)).clip(0, 31).astype(int)
        likeness = unit(images[:, rows, columns]) @ plain.T
        np.fill_diagonal(likeness, 0)
        assert likeness.max() < 0.96, [NAMES[index] for index in divmod(likeness.argmax(), 293)]


def test_maps_turn_bend_and_hardly_ever_fold():
    maps = random_maps(2000, np.random.default_rng(0)).reshape(-1, 2, 32, 32)
    y, x = np.indices((32, 32)) - 15.5
    affine = np.stack([x.ravel(), y.ravel()], axis=1)
    fit, residual, *_ = np.linalg.lstsq(affine, maps.reshape(-1, 1024).T)
    assert 0.6 * BEND < np.sqrt(residual.mean() / 1024) < BEND
    assert np.arctan2(fit[1, ::2], fit[0, ::2]).std() == pytest.approx(ROTATION / np.sqrt(3), rel=0.15)
    down, across = np.gradient(maps, axis=(2, 3))
    assert (across[:, 0] * down[:, 1] <= across[:, 1] * down[:, 0]).mean() < 0.001


@pytest.mark.parametrize("clutter", [0, 3])
def test_samples_depend_on_seed_and_name_alone(clutter):
    both = make_symbols(4, ["beta", "7"], seed=5, clutter=clutter)
    assert both.labels.tolist() == ["beta"] * 4 + ["7"] * 4
    np.testing.assert_array_equal(both.images[4:], make_symbols(4, ["7"], seed=5, clutter=clutter).images)
    assert (both.images[4:] != make_symbols(4, ["7"], seed=6, clutter=clutter).images).any()


def test_clutter_only_adds_ink():
    plain, cluttered = (make_symbols(20, ["alpha"], clutter=clutter).images for clutter in (0, 2))
    added = (cluttered > plain).sum(axis=(1, 2))
    assert (cluttered >= plain).all() and added.min() > 0 and added.max() <= 2 * 36


def test_the_named_parts_share_no_image():
    train, test = load_data("symbols"), load_data("symbols", "test")
    assert train.images.shape == (293 * 32, 32, 32) and test.images.shape == (293 * 50, 32, 32)
    assert len({image.tobytes() for image in [*train.images, *test.images]}) == 293 * 82


def test_bad_requests():
    with pytest.raises(SettingError, match="did you mean alpha"):
        prototypes(["alpah"])
    for settings in ({"examples": 0}, {"clutter": -1}, {"seed": 0.5}, {"names": []}):
        with pytest.raises(SettingError, match=next(iter(settings))):
            make_symbols(**settings)
