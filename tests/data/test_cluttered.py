"""The benchmark's scenes: places and crops are uniform, and pieces are added to the object and clipped."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from neuronet.data.cluttered import cluttered
from neuronet.errors import DataError, SettingError


def flat(*levels, side=10):
    return np.array([np.full((side, side), level, np.uint8) for level in levels])


def test_an_object_lies_whole_at_its_centre_and_reaches_every_place():
    images = np.random.default_rng(0).integers(1, 256, (300, 10, 10), dtype=np.uint8)
    scenes, centres = cluttered(images, 13, 0)
    assert len(np.unique(centres, axis=0)) == 4 * 4 and np.count_nonzero(scenes) == images.size
    for scene, image, (row, column) in zip(scenes, images, centres, strict=True):
        np.testing.assert_array_equal(scene[row - 5 : row + 5, column - 5 : column + 5], image)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(10, 30), st.integers(0, 8), st.booleans(), st.integers(0, 99))
def test_whole_pieces_of_the_other_images_are_added(side, pieces, inked, seed):
    plain, centres = cluttered(flat(7, 20), side, 0, seed=seed)
    scenes, same = cluttered(flat(7, 20), side, pieces, inked=inked, seed=seed)
    np.testing.assert_array_equal(centres, same)
    assert (scenes - plain).sum(axis=(1, 2)).tolist() == [pieces * 64 * 20, pieces * 64 * 7]


def test_sums_are_clipped_at_white():
    assert set(cluttered(flat(200, 100), 10, 1)[0][0].ravel()) == {200, 255}


def test_crops_are_uniform_unless_inked():
    dots = np.zeros((2000, 16, 16), np.uint8)
    dots[:, 7, 7] = 1  # 8 x 8 of the 9 x 9 crops hold it
    holding = [cluttered(dots, 16, 1, inked=inked)[0].sum() / len(dots) - 1 for inked in (False, True)]
    assert holding == [pytest.approx(64 / 81, abs=0.03), 1]


@pytest.mark.parametrize(
    ("images", "changes", "error", "message"),
    [
        (flat(1, 2), {"side": 9}, SettingError, "side"),
        (flat(1, 2), {"pieces": -1}, SettingError, "pieces"),
        (flat(1), {}, SettingError, "other images"),
        (flat(1, 2, side=7), {}, SettingError, "7x7"),
        ([flat(1)[0], flat(1, side=12)[0]], {}, DataError, "one size"),
    ],
)
def test_impossible_scenes_are_refused(images, changes, error, message):
    with pytest.raises(error, match=message):
        cluttered(images, **changes)
