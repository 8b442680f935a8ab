"""The contour against sums over pixels and finite differences, and on starts and images that go wrong."""

import json
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from neuronet.errors import DataError, SettingError
from neuronet.experiments.brain_contours import circle, dice
from neuronet.experiments.recovery_outlines import blob, filled, photographed
from neuronet.reference.deformable.contour import fit_contour
from neuronet.reference.deformable.contour_descent import Energy, wavelets
from neuronet.reference.deformable.fit import FLAT, Pose
from neuronet.reference.deformable.inside_outside import Window
from neuronet.reference.deformable.polygons import crosses_itself, distances, enclosed, signed_area
from neuronet.vision.detections import Detection

seeds = st.integers(0, 10_000)
SHAPE, CENTRE = (61, 83), np.array([40.0, 30.0])
TRUTH = blob(np.random.default_rng(0), CENTRE, 17)
INK = filled(TRUTH, SHAPE)


def assert_sound(fit):
    assert np.isfinite(fit.points).all() and not crosses_itself(fit.points)
    assert (np.diff(fit.history) < 0).all()
    json.dumps(fit.as_json(), allow_nan=False)


@given(seeds, st.sampled_from([(None, None), (40, 200), (None, 90)]), st.integers(1, 6))
def test_the_gradient_is_that_of_finite_differences(seed, means, order):
    random = np.random.default_rng(seed)
    window = Window(random.integers(0, 256, (17, 23), np.uint8), *means)
    # Often partly beyond the window.
    energy = Energy(window, blob(random, random.uniform(3, 15, 2), 6)[::8], wavelets(order, 8, 32), 0.5)
    at, steps = random.normal(0, 0.2, (2, 8)), 1e-6 * np.eye(16).reshape(16, 2, 8)
    slopes = [(energy(at + step).cost - energy(at - step).cost) / 2e-6 for step in steps]
    np.testing.assert_allclose(energy.gradient(energy(at)).ravel(), slopes, rtol=1e-4, atol=1e-7)


@pytest.mark.parametrize("centre", [(9, 7), (1, 2), (17, 12)])
def test_greens_theorem_gives_the_sums_over_the_inside(centre):
    random = np.random.default_rng(1)
    pixels, points = random.integers(0, 256, (14, 19), np.uint8), blob(random, np.array(centre), 5)[::16]
    fine = (np.indices((13 * 24, 18 * 24)) + 0.5) / 24
    values, mask = ndimage.map_coordinates(pixels * 1.0, fine, order=1), enclosed(points * 24 - 0.5, fine.shape[1:])
    split = Window(pixels).split(points)
    assert split.area == pytest.approx(mask.sum() / 24**2, rel=2e-3)
    assert (split.inside, split.outside) == pytest.approx((values[mask].mean(), values[~mask].mean()), abs=0.1)


def test_the_wavelets_are_orthonormal_and_begin_with_the_shift():
    basis = wavelets(5, 16, 1024)
    np.testing.assert_allclose(basis @ basis.T / 1024, np.eye(16), atol=1e-9)
    np.testing.assert_allclose(basis[0], 1)


@given(seeds, st.integers(4, 30), st.floats(0, 0.6))
def test_crossings_are_those_of_every_pair_of_sides(seed, count, noise):
    turns = 1 + (seed % 5 == 0)  # a double loop never turns back, yet crosses itself
    points = np.exp(2j * np.pi * turns * np.arange(count) / count)[:, None].view(float)
    points = points + np.random.default_rng(seed).normal(0, noise + 1e-3, (count, 2))
    sides = [points[[k, (k + 1) % count]] for k in range(count)]

    def parts(side, other):
        return signed_area(np.vstack([side, other[0]])) * signed_area(np.vstack([side, other[1]])) < -1e-20

    assert crosses_itself(points) == any(parts(a, b) and parts(b, a) for a, b in combinations(sides, 2))


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("start", [circle(CENTRE + 5, 16), circle(CENTRE, 3), circle(CENTRE, 29)[::-1]])
def test_a_blob_is_found_from_beside_within_and_around(start, sign):
    fit = fit_contour(photographed(INK, np.random.default_rng(0), 20, sign), start)
    assert_sound(fit)
    assert fit.converged and distances(fit.points, TRUTH, True).mean() < 0.25 and dice(fit.mask, INK > 0.5) > 0.98
    assert (fit.inside, fit.outside) == pytest.approx((128 + 60 * sign, 128 - 60 * sign), abs=5)
    assert signed_area(fit.points) * signed_area(start) > 0


def test_points_of_the_template_are_carried_to_their_places():
    pose = Pose.similarity(CENTRE + np.array([2, -1.5]), 2)
    fit = fit_contour(photographed(INK, np.random.default_rng(0)), (TRUTH - CENTRE) / 2, pose, first=1)
    assert np.linalg.norm(fit.carry((TRUTH - CENTRE) / 2) - TRUTH, axis=1).mean() < 0.3


def test_an_object_may_run_off_the_image():
    fit = fit_contour(photographed(INK, np.random.default_rng(0))[:, :45], circle(CENTRE, 12))
    assert_sound(fit)
    assert fit.converged and dice(fit.mask, INK[:, :45] > 0.5) > 0.98


RING = filled(circle(CENTRE, 22), SHAPE) - filled(circle(CENTRE, 12), SHAPE)


@pytest.mark.parametrize(
    ("image", "start", "settings", "reason"),
    [
        (np.full(SHAPE, 7, np.uint8), circle(CENTRE, 9), {}, FLAT),
        (np.arange(9, dtype=np.uint8)[None], [(1, -0.4), (7, -0.4), (7, 0.4), (1, 0.4)], {}, FLAT),
        (np.random.default_rng(0).integers(0, 256, SHAPE), circle(CENTRE, 9), {}, "noise"),
        (INK, circle(np.array([8, 8]), 5), {"inside": 255, "outside": 0}, "collapsed"),
        (RING, circle(CENTRE + np.array([17, 0]), 4), {"prior": 1e-4, "steps": 2000}, "itself"),
        (INK, circle(CENTRE, 14), {"margin": 2}, "edge of its window"),
        (INK, circle(CENTRE, 14), {"steps": 2}, "still moving"),
    ],
)
def test_a_failure_is_sound_and_says_why(image, start, settings, reason):
    fit = fit_contour(image, start, **settings)
    assert_sound(fit)
    assert not fit.converged and reason in fit.reason


@given(seeds, st.integers(2, 40), st.integers(2, 40))
def test_any_small_image_gives_a_sound_fit(seed, rows, columns):
    random = np.random.default_rng(seed)
    image = ndimage.gaussian_filter(random.random((rows, columns)), random.uniform(0, 3)) > 0.5
    assert_sound(fit_contour(image, circle(np.array([columns - 1, rows - 1]) / 2, min(rows, columns) * 0.45)))


@pytest.mark.parametrize(
    ("template", "settings", "error", "message"),
    [
        (circle(CENTRE + 200, 9), {}, DataError, "outside the image"),
        ([(10, 10), (30, 30), (30, 10), (10, 33)], {}, DataError, "crosses itself"),
        (circle(CENTRE, 0.2), {}, DataError, "encloses"),
        ([(1, 1), (9, 9)], {}, DataError, "3 or more"),
        ([(1, 1), (9, 9), (np.nan, 3)], {}, DataError, "NaN"),
        (TRUTH, {"order": 7}, SettingError, "order"),
        (TRUTH, {"inside": 9, "outside": 9}, SettingError, "differ"),
        (TRUTH, {"priors": 1}, SettingError, "prior"),
    ],
)
def test_bad_input_is_refused(template, settings, error, message):
    with pytest.raises(error, match=message):
        fit_contour(INK, template, **settings)


@given(seeds, st.integers(1, 5))
def test_a_pose_is_recovered_from_pairs_of_points(seed, count):
    random = np.random.default_rng(seed)
    pose = Pose.similarity(random.normal(0, 9, 2), *((1.7, 0.4) if count > 1 else ()))
    pose = pose @ Pose([[1, 0.3, 0], [0, 0.8, 0]]) if count > 2 else pose
    points = random.normal(0, 9, (count, 2))
    np.testing.assert_allclose(Pose.from_points(points, pose(points)).matrix, pose.matrix, atol=1e-6)
    np.testing.assert_allclose(pose.inverse(pose(points)), points, atol=1e-9)
    np.testing.assert_allclose(pose.sampling @ (*points[0, ::-1], 1), pose(points[0])[::-1], atol=1e-9)


def test_a_detection_gives_a_pose_only_with_the_templates_anchors():
    found = Detection("e", 1, 0, 0, 9, 9, ((10, 20), (14, 20), (10, 24)))
    pose = Pose.from_detection(found, [(0, 0), (2, 0), (0, 2)])
    assert pose.scale == pytest.approx(2) and pose((1, 1)) == pytest.approx((12, 22))
    with pytest.raises(SettingError, match="from_detection"):
        fit_contour(INK, TRUTH, found)
    with pytest.raises(DataError, match="one line"):
        Pose.from_detection(found, [(0, 0), (1, 1), (2, 2)])
    with pytest.raises(SettingError, match="flattens"):
        Pose.similarity(scale=0)
