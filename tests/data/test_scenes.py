import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neuronet.data.scenes import make_scene, scatter
from neuronet.errors import DataError, SettingError

BLOCKS = np.full((5, 10, 14), np.arange(1, 6)[:, None, None] * 40, np.uint8)


@given(st.integers(0, 2**32), st.sampled_from([(1, 1), (0.5, 1.5)]))
def test_boxes_are_exactly_where_the_objects_are(seed, scales):
    scene = make_scene(BLOCKS, np.arange(5), (50, 70), scales=scales, seed=seed)
    assert scene.labels == tuple("01234") and scene.image.shape == (50, 70)
    for block, (x, y, width, height) in zip(BLOCKS, scene.boxes.astype(int), strict=True):
        assert (scene.image[y : y + height, x : x + width] == block[0, 0]).sum() == width * height
        assert 14 * scales[0] <= width <= 14 * scales[1]
    assert np.count_nonzero(scene.image) == scene.boxes[:, 2:].prod(axis=1).sum()


def test_clutter_is_inked_and_moves_nothing():
    dot = np.zeros((1, 30, 30), np.uint8)
    dot[0, 29, 0] = 255
    plain = make_scene(BLOCKS, list("abcde"))
    cluttered = make_scene(BLOCKS, list("abcde"), clutter=7, clutter_from=dot)
    np.testing.assert_array_equal(plain.boxes, cluttered.boxes)
    assert (cluttered.image != plain.image).sum() == (cluttered.image == 255).sum() == 7


def test_clutter_alone_and_mixed_sizes():
    scene = make_scene([], [], clutter=3, clutter_from=BLOCKS)
    assert scene.boxes.shape == (0, 4) and scene.image.any()
    assert make_scene([BLOCKS[0], BLOCKS[1].T], ["a", "b"], clutter=3).boxes[:, 2:].tolist() == [[14, 10], [10, 14]]


def test_impossible_scenes():
    for shape in [(9, 500), (20, 20), (19, 60)]:
        with pytest.raises(SettingError, match="do not fit"):
            make_scene(BLOCKS, list("abcde"), shape)
    with pytest.raises(DataError, match="5 objects but 1 labels"):
        make_scene(BLOCKS, ["a"])
    with pytest.raises(SettingError, match="piece"):
        make_scene(BLOCKS, list("abcde"), clutter=1, piece=11)
    with pytest.raises(SettingError, match="does not fit"):
        scatter(BLOCKS, (9, 60))


def test_scatter_reaches_every_place():
    images = np.random.default_rng(0).integers(1, 256, (300, 10, 14), dtype=np.uint8)
    stack, corners = scatter(images, (12, 17))
    assert len(np.unique(corners, axis=0)) == 3 * 4 and np.count_nonzero(stack) == images.size
    for canvas, image, (row, column) in zip(stack, images, corners, strict=True):
        np.testing.assert_array_equal(canvas[row : row + 10, column : column + 14], image)


def test_scatter_cuts_clutter_from_the_other_images():
    plain, corners = scatter(BLOCKS[:2], (60, 60))
    cluttered, same = scatter(BLOCKS[:2], (60, 60), clutter=4)
    np.testing.assert_array_equal(corners, same)
    assert set(cluttered[0][cluttered[0] != plain[0]]) == {80}
    assert set(cluttered[1][cluttered[1] != plain[1]]) == {40}
