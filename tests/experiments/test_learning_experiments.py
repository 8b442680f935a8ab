"""Cluttered digits, forgetting and the trade among features at their quick sizes, and their parts against oracles."""

import numpy as np
import pytest
from scipy.ndimage import convolve

from neuronet.data.cluttered import cluttered
from neuronet.engine import Simulator
from neuronet.errors import SettingError
from neuronet.experiments import cluttered_digits, conjunctions, forgetting
from neuronet.experiments.catalogue import run
from neuronet.layers import c_regions, e_edges
from neuronet.layers.selection_learning import FAR, NEAR, name_at, taught
from neuronet.vision.regions import box


def figures(name, folder, **changes):
    return {key: each["value"] for key, each in run(name, quick=True, out=folder, **changes).figures.items()}


@pytest.fixture(scope="module")
def small():
    settings = cluttered_digits.Settings(data="symbols", part="held-out", classes=3, units=4, passes=4, groups=1)
    train, test = settings.split()
    return cluttered_digits.trained(settings, train), np.asarray(test.images)[:12]


def test_selection_names_what_a_fixed_window_cannot(tmp_path):
    report = run("cluttered-digits", quick=True, out=tmp_path)
    for task in cluttered_digits.TASKS:
        error, fixed = (report.figures[f"{kind}-{task}"] for kind in ("error", "fixed-centre-error"))
        assert error["value"] < 0.2 < 0.4 < fixed["value"]
        assert error["published"] is None  # symbols are not the published task


def test_with_one_group_a_scene_gets_the_best_name_of_a_search(small):
    model, images = small
    scenes, _ = cluttered(images)
    scenes[5] = 0
    places, named = model.search(scenes, model.labels)
    np.testing.assert_array_equal(cluttered_digits.fixations(model, scenes), places)
    classes, where = name_at(model, scenes, places, 1)
    assert set(places[:, 0]) == set(range(12)) - {5} and classes[5] == -1
    for k in set(places[:, 0]):
        best = np.where(places[:, 0] == k, named.scores, -1).argmax()
        assert (model.labels[classes[k]], *where[k]) == (named.labels[best], *places[best, 1:])


def test_the_teacher_turns_on_one_group_and_leaves_the_rest_of_its_class():
    on = np.ones((4, 2, 3, 2), bool)
    on[:, 1, 1:] = False
    pattern = taught(on, np.ones(4, int), np.full(4, 2), np.array([NEAR, NEAR + 1, FAR, FAR + 1]))
    assert not pattern[:, 0].any()
    assert pattern[:, 1].sum(axis=2).tolist() == [[2, 0, 2], [2, 0, 0], [2, 0, 0], [0, 0, 0]]


def test_smoothing_is_the_binomial_filter():
    scenes = np.random.default_rng(0).integers(0, 256, (2, 5, 7), dtype=np.uint8)
    expected = convolve(scenes.astype(int), np.outer([1, 2, 1], [1, 2, 1])[None], mode="constant") // 16
    np.testing.assert_array_equal(cluttered_digits.smoothed(scenes), expected)


def test_classes_in_turn_are_forgotten_and_interleaved_ones_are_not(tmp_path):
    found = figures("forgetting", tmp_path)
    for rule in ("field", "gated", "ungated"):
        assert found[f"{rule}-interleaved-rate"] > max(0.85, found[f"{rule}-sequential-rate"] + 0.1)
        assert found[f"{rule}-sequential-earlier-when-new"] > 0.85
    assert found["ungated-sequential-forgotten"] > found["gated-sequential-forgotten"] > 0.2


def test_the_orders_differ_only_in_what_they_should():
    stages = np.arange(900) % 3
    turn, rehearsed, mixed = (forgetting.lessons(stages, order, 2, 0.2, 0) for order in forgetting.ORDERS)
    assert [set(stages[each]) for each in turn] == [{0}, {1}, {2}]
    assert sorted(np.concatenate(mixed)) == sorted(np.concatenate(turn)) == sorted([*range(900)] * 2)
    assert all(set(stages[each]) == {0, 1, 2} for each in mixed)
    assert [stages[each].max() for each in rehearsed] == [0, 1, 2]
    assert np.mean(stages[rehearsed[2]] < 2) == pytest.approx(0.2, abs=0.05)


def test_forgetting_is_the_fall_of_the_earlier_classes():
    rates = np.array([[0.9, np.nan, np.nan], [0.5, 0.7, np.nan], [0.2, 0.4, 0.9]])
    assert list(forgetting.summary(rates, np.arange(3)).values()) == pytest.approx([0.5, 0.8, 0.3, 0.5])


def test_spreading_over_the_grid_needs_many_rich_features(tmp_path):
    found = figures("feature-trade", tmp_path)
    edges, few, many = (f"complexity-{each}-spread" for each in ("0-number-8", "2-number-8", "2-number-128"))
    assert found[f"error-{edges}-4"] < 0.2 < 0.6 < found[f"error-{edges}-32"]
    assert found[f"error-{many}-32"] < found[f"error-{few}-32"] - 0.3
    assert found[f"displaced-error-{many}-4"] > found[f"error-{many}-4"] + 0.1
    false = {(c, n): found[f"false-complexity-{c}-number-{n}-spread-4"] for c in (0, 2) for n in (4, 32)}
    assert false[0, 4] > max(false[0, 32], false[2, 4])


@pytest.mark.parametrize("complexity", [0, 1, 3])
def test_a_unit_of_w_is_its_conjunction_anywhere_in_its_region(small, complexity):
    model, images = small
    features = conjunctions.sampled(model, images, complexity, 8, np.random.default_rng(0))
    assert len(set(features)) == 8 and {len(each.parts) for each in features} == {complexity}
    points, regions = np.array([[-4, 0], [3, 2]]), c_regions.regions(model.settings)
    simulator = Simulator(conjunctions.window_network(model.settings, features, points, 6))
    simulator.show(images[:4])

    def holds(edges, feature, x):
        return edges[feature.edge, *x] and all(edges[e, *(x + regions[k]).T].any() for e, k in feature.parts)

    expected = [
        [[any(holds(edges, each, x) for x in len(images[0]) // 2 + z + box(6)) for each in features] for z in points]
        for edges in map(e_edges.edges(model.settings), images[:4])
    ]
    assert 0 < np.mean(expected) < 1
    np.testing.assert_array_equal(simulator.probe("W")[...], expected)


@pytest.mark.parametrize(("miss_rate", "expected"), [(0.1, 0.75), (0.2, 0.625), (0.3, 0.5), (0.65, 0.375)])
def test_the_false_rate_lies_between_two_thresholds(miss_rate, expected):
    objects = np.array([1, 2, 2, 3, 3, 3, 3, 3, 3, 3])
    assert conjunctions.false_rate(objects, np.arange(1, 5), miss_rate) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("cluttered-digits", {"groups": 5}, "multiple of 5"),
        ("forgetting", {"rules": "feld"}, "unknown rule 'feld'"),
        ("forgetting", {"rules": "plain", "preset": "tuned"}, "no rule"),
        ("forgetting", {"together": 4}, "second stage"),
        ("forgetting", {"rehearsal": 1}, "rehearsal"),
        ("feature-trade", {"spreads": "0 4"}, "spreads must list"),
        ("feature-trade", {"miss_rate": 0}, "miss_rate"),
    ],
)
def test_a_wrong_setting_is_refused(tmp_path, name, changes, message):
    with pytest.raises(SettingError, match=message):
        run(name, quick=True, out=tmp_path, **changes)
