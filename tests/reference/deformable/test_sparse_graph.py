"""Comparison arrays against their definition, the graph's dynamic program against brute force, and whole matches."""

import json
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from neuronet.errors import DataError, SettingError
from neuronet.experiments.recovery_outlines import filled, photographed
from neuronet.reference.deformable import comparisons
from neuronet.reference.deformable.fit import FLAT, Pose
from neuronet.reference.deformable.graph import fit_graph, train_graph
from neuronet.reference.deformable.triangles import best_match, peeling_order, triangulated

seeds = st.integers(0, 10_000)
SHAPE = (59, 67)
CORNERS = np.array([(14, 14), (40, 11), (29, 26), (45, 42), (12, 39.0)])


def picture(corners, sign=1, shape=SHAPE):
    return photographed(filled(corners, shape), np.random.default_rng(0), 5, sign)


@pytest.fixture(scope="module")
def graph():
    marks = CORNERS + np.random.default_rng(0).uniform(-1, 1, (4, 5, 2))
    return train_graph([picture(each) for each in marks], marks)


def test_shares_are_those_of_the_definition_and_ignore_an_increasing_map():
    grey, masks = np.random.default_rng(0).integers(0, 9, (11, 13)).astype(np.float32), comparisons.pool(7)[::9]
    maps = comparisons.share_maps(grey, masks)
    for (k, mask), row, column in product(enumerate(masks), (3, 7), (3, 5, 9)):
        signs = np.sign(grey[row - 3 : row + 4, column - 3 : column + 4] - grey[row, column])
        wanted = [np.mean(signs[mask == sign] == sign) if (mask == sign).any() else 1 for sign in (1, -1)]
        np.testing.assert_allclose(maps[k, :, row, column], wanted, atol=1e-6)
    np.testing.assert_array_equal(comparisons.share_maps(grey**2 + 3, masks), maps)


def test_a_chosen_mask_fires_near_its_landmark_in_every_training_image():
    marks = np.rint(CORNERS + np.random.default_rng(1).uniform(-2, 2, (3, 5, 2)))
    greys = [comparisons.smoothed(picture(each), 11) for each in marks]
    masks, thresholds = comparisons.choose_masks(greys, marks, 11, 0)
    for grey, each in zip(greys, marks.astype(int), strict=True):
        fires = (comparisons.share_maps(grey, masks) >= thresholds[..., None, None] - 1e-6).all(axis=1)
        assert all(fires[k, y - 1 : y + 2, x - 1 : x + 2].any() for k, (x, y) in enumerate(each))
        assert fires.mean() < 0.005


def phi(model, points, bound):
    def shape(corners):
        sides = np.roll(corners, -1) - corners
        return np.append(np.angle(-sides / np.roll(sides, 1)), np.log(abs(sides / np.roll(sides, 1)))), sides

    (wanted, before), (seen, after) = shape(model), shape(points)
    allowed = wanted[0] * seen[0] > 0 and max(*abs(seen - wanted), *abs(np.log(after / before))) <= bound
    return ((seen - wanted) ** 2).sum() if allowed else np.inf


@settings(max_examples=15)
@given(seeds, st.integers(3, 5), st.sampled_from([0.5, 3.0]))
def test_the_match_is_the_best_of_all(seed, count, bound):
    random = np.random.default_rng(seed)
    points = random.uniform(0, 30, (count, 2))
    model, triangles = points @ (1, 1j), triangulated(points)
    places = [each + random.normal(0, 2, (random.integers(2, 4), 2)) @ (1, 1j) for each in model]
    costs = [random.random(len(each)) / 4 for each in places]

    def whole(taken):
        at = np.array([each[k] for each, k in zip(places, taken, strict=True)])
        own = sum(each[k] for each, k in zip(costs, taken, strict=True))
        return own + sum(phi(model[list(each)], at[list(each)], bound) for each in triangles)

    taken, history = best_match(model, peeling_order(triangles, count), places, costs, bound)
    least = min(map(whole, product(*(range(len(each)) for each in places))))
    assert history[-1] == pytest.approx(least) and whole(taken) == pytest.approx(least)


@pytest.mark.parametrize(
    ("triangles", "count", "message"),
    [
        ([(0, 1, 4), (1, 2, 4), (2, 3, 4), (3, 0, 4)], 5, "not decomposable"),
        ([(0, 1, 2), (2, 3, 4)], 5, "not decomposable"),
        ([(0, 1, 2)], 4, "left out"),
        ([(0, 1, 2, 3)], 4, "three"),
    ],
)
def test_a_graph_that_cannot_be_peeled_is_refused(triangles, count, message):
    with pytest.raises(DataError, match=message):
        peeling_order(triangles, count)


@pytest.mark.parametrize("sign", [1, -1])
def test_landmarks_are_found_anywhere_without_a_pose(graph, sign):
    truth = graph.points * 1.1 + (9.4, 3.7)
    fit = fit_graph(picture(truth, sign), graph)
    assert fit.converged and fit.found.all() and np.linalg.norm(fit.points - truth, axis=1).mean() < 0.4


def test_a_pose_turns_and_scales_the_masks(graph):
    pose = Pose.similarity((30, 30), 2, 2.0, (28, 28))
    truth = pose(graph.points + np.array([2.3, -1.5]))
    fit = fit_graph(picture(truth, shape=(120, 120)), graph, pose)
    assert fit.converged and np.linalg.norm(fit.carry(graph.points) - truth, axis=1).mean() < 0.8


@pytest.mark.parametrize(
    ("image", "reason"),
    [(np.zeros(SHAPE), FLAT), (np.random.default_rng(0).integers(0, 256, SHAPE), "found"), (np.eye(3), "no places")],
)
def test_a_failure_is_sound_and_says_why(graph, image, reason):
    fit = fit_graph(image, graph)
    assert not fit.converged and reason in fit.reason
    json.dumps(fit.as_json(), allow_nan=False)


def test_bad_input_is_refused(graph):
    image = picture(CORNERS)
    with pytest.raises(DataError, match="outside the image"):
        fit_graph(image, graph, Pose.similarity((200, 0)))
    with pytest.raises(DataError, match="train_graph"):
        fit_graph(image, CORNERS)
    with pytest.raises(SettingError, match="odd"):
        train_graph(image, CORNERS, side=8)
    for marks, message in ((CORNERS + 40, "outside"), ([CORNERS] * 2, "same number"), (CORNERS[:, [0, 0]], "one line")):
        with pytest.raises(DataError, match=message):
            train_graph(image, marks)
    with pytest.raises(DataError, match="flat"):
        train_graph(np.zeros(SHAPE), CORNERS)
