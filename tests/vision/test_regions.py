import numpy as np
import pytest

from neuronet.errors import DataError
from neuronet.vision.anchored import reference_points, registered
from neuronet.vision.blob import lone_blob
from neuronet.vision.regions import box, grid_points, pair_boxes, pair_wedges, pose_region, wedge


def as_set(region):
    return set(map(tuple, region.tolist()))


def test_sixteen_wedges_tile_the_square_of_radius_four():
    wedges = [as_set(wedge(2 * np.pi * k / 16, np.pi / 16, 4)) for k in range(16)]
    assert sum(map(len, wedges)) == 80
    assert set().union(*wedges) == as_set(box(9)) - {(0, 0)}


def test_the_four_regions_point_right_up_right_up_and_up_left():
    for regions in (pair_wedges(4), pair_boxes(3, 3)):
        assert [np.sign(region.sum(axis=0)).tolist() for region in regions] == [[0, 1], [-1, 1], [-1, 0], [-1, -1]]


def test_a_pose_region_holds_every_pose_and_grows_with_distance():
    random, z = np.random.default_rng(0), np.array([12, -9])
    poses = complex(*z) * random.uniform(0.75, 1.25, 500) * np.exp(1j * random.uniform(-0.26, 0.26, 500))
    region = pose_region(z, 0.25, 0.26)
    assert abs(poses[:, None] - (region[:, 0] + 1j * region[:, 1])).min(axis=1).max() < 1
    assert 30 < len(region) < 100
    assert pose_region(np.array([0, 0]), 0.25, 0.26).tolist() == [[0, 0]]


def test_grid_points_are_offsets_from_the_centre():
    points = grid_points((32, 20))
    assert (points[0, 0].tolist(), points[16, 10].tolist()) == ([-16, -10], [0, 0])
    assert grid_points((32, 20), 2).shape == (16, 10, 2)


@pytest.mark.parametrize("ground", [0, 255])
def test_a_lone_blob_is_found_on_either_ground(ground):
    image = np.full((40, 60), ground, np.uint8)
    assert not lone_blob(image).any()
    image[5:10, 41:48] = 128
    assert np.argwhere(lone_blob(image)).tolist() == [[7, 44]]


def dots(points, side):
    image = np.zeros((side, side), np.uint8)
    for x, y in points:
        image[y - 3 : y + 4, x - 3 : x + 4] = 255
    return image


def test_registration_brings_anchors_of_any_size_to_the_reference_points():
    anchors = np.array([[[20, 20], [50, 22], [34, 50]], [[60, 40], [140, 36], [101, 120]]])
    reference = reference_points(anchors.astype(float), "ab", 32)
    stack = registered([dots(each, 160) for each in anchors], anchors.astype(float), reference, 32)
    columns, rows = np.rint(reference + 16).astype(int).T
    assert (stack[:, rows, columns] > 60).all()
    assert (stack > 60).mean() < 0.02


def test_collinear_anchors_name_their_image():
    with pytest.raises(DataError, match=r"flat\.png"):
        reference_points(np.array([[[1.0, 1], [5, 5], [9, 9]]]), ["flat.png"], 32)
