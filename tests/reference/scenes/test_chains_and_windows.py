"""The dynamic programming against trying every chain, and registration against plain sampling."""

from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import map_coordinates

from neuronet.reference.scenes import lines
from neuronet.reference.scenes.chains import best_chain
from neuronet.reference.scenes.windows import Levels, boxes_at, distinct, moved, offsets, upright_poses
from neuronet.vision.pyramid import pyramid

SEEDS = st.integers(0, 2**32 - 1)
SLICES = st.lists(st.tuples(st.integers(0, 12), st.integers(1, 6), st.integers(-4, 8)), max_size=7)


def worth(chain, overlap, crowding):
    """Of slices (left, width, gain) in their order; None if they are no chain."""
    total = sum(gain for _, _, gain in chain)
    for (a, wide, _), (b, other, _) in pairwise(chain):
        shared = len(set(range(a, a + wide)) & set(range(b, b + other))) / min(wide, other)
        if shared > overlap or a + wide / 2 >= b + other / 2:
            return None
        total -= crowding * shared
    return total


@given(SLICES, st.sampled_from([0, 0.4, 0.5, 1]), st.sampled_from([0, 3]))
def test_the_best_chain_is_the_best_of_all_subsets(slices, overlap, crowding):
    ordered, table = sorted(slices, key=lambda each: each[0] + each[1] / 2), np.reshape(slices, (-1, 3))
    for length in (None, 1, 2, 3, 8):
        sizes = range(len(slices) + 1) if length is None else [length]
        worths = [worth(chain, overlap, crowding) for size in sizes for chain in combinations(ordered, size)]
        chain = best_chain(table[:, :2].cumsum(axis=1), table[:, 2], overlap, crowding, length)
        if possible := [each for each in worths if each is not None]:
            assert worth([slices[k] for k in chain], overlap, crowding) == pytest.approx(max(possible))
            assert length in (None, len(chain))
        else:
            assert not len(chain)


def test_two_slices_beat_a_more_confident_one_that_covers_both():
    spans, gains = np.array([[10, 20], [0, 20], [0, 10], [30, 35]]), np.array([0.5, 0.8, 0.5, -0.1])
    chains = [best_chain(spans, gains, 0.3, 0, length).tolist() for length in (None, 1, 3, 4)]
    assert chains == [[2, 0], [1], [2, 0, 3], []]


@given(SEEDS)
def test_a_window_is_the_image_sampled_at_its_pose(seed):
    random, grid = np.random.default_rng(seed), (6, 10)
    image = random.integers(256, size=(30, 40), dtype=np.uint8)
    pose = random.uniform([-5, -5, -0.5, -0.5, -3], [35, 45, 0.5, 0.5, 3])
    down, across = (np.indices(grid) + 0.5 - np.reshape(grid, (2, 1, 1)) / 2) * np.exp(pose[2:4, None, None])
    points = complex(*pose[:2]) + (down + 1j * across) * np.exp(1j * pose[4])
    expected = map_coordinates(image.astype(float), [points.real - 0.5, points.imag - 0.5], order=1, mode="nearest")
    assert abs(Levels(image.shape, [image]).windows(pose[None], grid)[0] - expected).max() < 2


def test_a_large_window_comes_from_a_small_level():
    image = np.random.default_rng(0).integers(256, size=(64, 96), dtype=np.uint8)
    levels = Levels(image.shape, pyramid(image, [1, 0.5, 0.25]))
    poses = upright_poses(np.array([[32.0, 48]] * 3), np.log([[4], [1], [2]]))
    expected = [levels.levels[2][4:12, 8:16], image[28:36, 44:52], levels.levels[1][12:20, 20:28]]
    assert np.array_equal(levels.windows(poses, (8, 8)), expected)
    assert np.allclose(boxes_at(poses, np.array([2, 0, 4, 8]), (8, 8))[0], [40, 16, 16, 32])


@given(SEEDS)
def test_offsets_lead_to_their_targets_and_boxes_survive_as_poses(seed):
    random = np.random.default_rng(seed)
    boxes = random.uniform(1, 90, (2, 5, 4))
    poses, targets = (lines.poses_of(each, 32) for each in boxes)
    assert np.allclose(lines.boxes_of(moved(poses, offsets(poses, targets, (32, 20)), (32, 20)), 32), boxes[1])


@given(SEEDS)
def test_only_poses_near_an_earlier_one_are_dropped(seed):
    poses = np.random.default_rng(seed).uniform([-9, -9, 0, 0, 0], [9, 9, 0.4, 0.4, 0], (200, 5))
    kept = distinct(poses, (32, 32), 1.0)
    assert kept[0] == 0 and len(kept) < 64
    for k in range(len(poses)):
        assert abs(offsets(poses[k], poses[kept[kept <= k]], (32, 32))).max(axis=1).min() < 1.2


@given(SEEDS)
def test_the_ink_in_boxes_is_a_plain_sum(seed):
    random = np.random.default_rng(seed)
    image, boxes = random.integers(256, size=(9, 14), dtype=np.uint8), random.integers([-4, -4, 4, 4], 16, (6, 4))
    columns = [image[:, max(x, 0) : x + width] for x, _, width, _ in boxes]
    inside = [each[max(y, 0) : y + height].sum() for each, (_, y, _, height) in zip(columns, boxes, strict=True)]
    assert np.array_equal(lines.ink_in(image, boxes), [inside, [each.sum() for each in columns]])


@pytest.mark.parametrize("width", [20, 2000])
def test_ink_is_light_on_either_paper_and_a_faint_pattern_goes(width):
    image = np.full((20, width), 200, np.uint8)
    image[::4], image[5:15, 8] = 190, 90
    assert np.array_equal(lines.ink(image), 255 * (image == 90)) and np.array_equal(lines.ink(~image), lines.ink(image))
