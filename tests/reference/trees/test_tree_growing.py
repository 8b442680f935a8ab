"""Trees on plain binary features, against section 9.1 written out in NumPy."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import xlogy

from neuronet.errors import DataError, SettingError, TooLargeError
from neuronet.reference.trees import Forest, Growth, diagnose, grow_forest, pack
from neuronet.reference.trees.bits import empty_rows, reordered, unpack
from neuronet.reference.trees.growing import Grower

seeds = st.integers(0, 10**6)
widths = st.sampled_from([1, 7, 63, 64, 65, 130, 600])


def problem(seed, count, features, classes=4):
    """Each class has its own frequency for each feature."""
    random = np.random.default_rng(seed)
    labels = random.integers(classes, size=count)
    return random.random((count, features)) < random.uniform(0.2, 0.8, (classes, features))[labels], labels


def nodes_with_data(forest, tree, matrix):
    """Each node of a tree, its depth, and the data points that reach it."""
    waiting = [(forest.roots[tree], 0, np.arange(len(matrix)))]
    while waiting:
        yield (node := waiting.pop())
        reference, depth, here = node
        if reference >= 0:
            query, no, yes = forest.nodes[reference]
            waiting += [(no, depth + 1, here[~matrix[here, query]]), (yes, depth + 1, here[matrix[here, query]])]


def entropies(matrix, labels, weights):
    """Equation 9.1 for every feature."""
    members = np.eye(labels.max() + 1)[labels] * (weights / weights.sum())[:, None]
    sides = np.array([matrix.T @ members, ~matrix.T @ members])
    return (xlogy(sides.sum(axis=2), sides.sum(axis=2)) - xlogy(sides, sides).sum(axis=2)).sum(axis=0)


def mu(forest, leaf):
    out, own = np.zeros(forest.class_count), slice(*forest.starts[leaf : leaf + 2])
    out[forest.classes[own]] = forest.shares[own]
    return out


@given(seeds, widths, st.integers(1, 150))
def test_packing_and_reordering_keep_every_bit(seed, features, count):
    matrix, _ = problem(seed, count, features)
    columns = np.random.default_rng(seed).integers(features, size=128)
    np.testing.assert_array_equal(unpack(pack(matrix), features), matrix)
    np.testing.assert_array_equal(unpack(reordered(pack(matrix), columns), 128), matrix[:, columns])


@given(seeds, widths, st.integers(1, 120), st.integers(1, 6), st.sampled_from([None, 0, 2]))
def test_a_node_takes_the_query_of_least_entropy_until_the_rule_stops_it(seed, features, count, second, deepest):
    matrix, labels = problem(seed, count, features)
    growth = Growth(trees=1, queries=10**4, second=second, depth=deepest)
    forest = grow_forest(pack(matrix), labels, growth, features=features, seed=seed)
    leaves, depths = forest.leaves(pack(matrix))[:, 0], forest.depths()
    for reference, depth, here in nodes_with_data(forest, 0, matrix):
        counts, costs = np.bincount(labels[here], minlength=4), entropies(matrix[here], labels[here], here * 0 + 1.0)
        gain = -xlogy(counts / len(here), counts / len(here)).sum() - costs.min()
        allowed = np.sort(counts)[-2] >= second and depth != deepest
        if reference >= 0:
            assert allowed and gain > 0 and costs[forest.nodes[reference, 0]] < costs.min() + 1e-4
        else:
            assert not allowed or gain < 1e-4
            assert (leaves[here] == ~reference).all() and depths[~reference] == depth == len(forest.path(~reference))
            np.testing.assert_allclose(mu(forest, ~reference), counts[: forest.class_count] / len(here), rtol=1e-6)


@given(seeds, st.sampled_from([0.5, 1]))
def test_boosting_multiplies_the_weight_of_errors_by_one_over_e(seed, boost):
    matrix, labels = problem(seed, 90, 20)
    forest = grow_forest(pack(matrix), labels, Growth(trees=5, depth=2, boost=boost), features=20, seed=seed)
    weights = np.full(90, 1 / 90)
    for tree, leaves in enumerate(forest.leaves(pack(matrix)).T):
        costs = entropies(matrix, labels, weights)
        assert costs[forest.nodes[forest.roots[tree], 0]] < costs.min() + 0.01  # weights are rounded to 1/2048
        for leaf in set(leaves):
            masses = np.bincount(labels, weights * (leaves == leaf))
            np.testing.assert_allclose(mu(forest, leaf), masses / masses.sum(), rtol=1e-5)
        wrong = forest.modes[leaves] != labels
        assert forest.errors[tree] == pytest.approx(weights[wrong].sum())
        weights[wrong] /= weights[wrong].sum() ** boost
        weights /= weights.sum()


@pytest.mark.parametrize(("classes", "depth", "beta"), [(2, 3, lambda e: (1 - e) / e), (9, 1, lambda e: 1 / e)])
def test_the_aggregate_is_the_average_the_geometric_mean_or_the_weighted_vote(classes, depth, beta):
    matrix, labels = problem(0, 400, 12, classes)
    rows = pack(matrix)
    average, vote = (
        grow_forest(rows, labels, Growth(7, depth=depth, boost=1, aggregate=how), features=12)
        for how in ("average", "vote")
    )
    each = np.array([[mu(average, leaf) for leaf in row] for row in average.leaves(rows)])
    np.testing.assert_allclose(average.probabilities(rows), each.mean(axis=1))
    np.testing.assert_allclose(average.aggregate(average.leaves(rows)[:, :3]), each[:, :3].mean(axis=1))
    geometric = np.exp(np.log(each + 0.01).mean(axis=1)) - 0.01
    expected = geometric / geometric.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(replace(average, rule="log").probabilities(rows), expected, atol=1e-6)
    betas = np.log(beta(vote.errors))
    votes = np.einsum("ntc,t->nc", np.eye(classes)[vote.modes[vote.leaves(rows)]], betas)
    np.testing.assert_allclose(vote.probabilities(rows), votes / betas.sum())


def test_a_leaf_keeps_its_commonest_classes():
    forest = grow_forest(pack(np.zeros((10, 1))), np.repeat([0, 1, 2, 3], [1, 4, 2, 3]), Growth(1, kept=2))
    np.testing.assert_allclose(forest.probabilities(pack(np.zeros((1, 1)))), [[0, 4 / 7, 0, 3 / 7]], rtol=1e-6)


def test_a_node_sees_only_q_queries_and_a_sample_of_its_data():
    matrix, labels = problem(0, 2000, 256, 2)
    matrix[:, 0] = labels

    def found(**growth):
        forest = grow_forest(pack(matrix), labels, Growth(300, depth=1, **growth))
        return np.mean(forest.nodes[:, 0] == 0)

    assert found(queries=256) == 1
    assert 0.15 < found(queries=64) < 0.35 and 0.02 < found(queries=20) < 0.15
    assert found(queries=256, sample=4) < 0.3  # on four points, many queries are as good


def test_a_large_node_is_sampled_by_weight():
    labels = np.arange(4000) % 2
    light = np.arange(4000) < 3600
    rows = pack(np.tile(np.column_stack([labels * light, labels * ~light]), 32))
    grower = Grower(rows, labels, Growth(1, depth=1))
    for weights, best in ((np.ones(4000), 0), (np.where(light, 1, 100), 1)):
        assert grower.tree(5, weights / weights.sum())[0].nodes[0, 0] % 2 == best


@pytest.mark.parametrize("boost", [0, 1])
def test_trees_depend_on_the_seed_and_not_on_threads(boost):
    matrix, labels = problem(1, 6000, 40)  # enough for the branches of a boosted tree to be shared out
    growth = Growth(4, queries=8, second=3, boost=boost)
    one, *others = (grow_forest(pack(matrix), labels, growth, threads=n).arrays() for n in (1, 2, 5))
    for other in others:
        np.testing.assert_equal(other, one)
    assert not np.array_equal(grow_forest(pack(matrix), labels, growth, seed=1).nodes[:9], one["nodes"][:9])


def test_the_margin_and_the_variances_are_those_of_section_9_5():
    matrix, labels = problem(2, 300, 30)
    forest = grow_forest(pack(matrix), labels, Growth(6, queries=3, second=5), features=30)
    leaves = forest.leaves(pack(matrix))
    each = np.array([[mu(forest, leaf) for leaf in row] for row in leaves])
    by_class = [each[labels == c] for c in range(4)]
    theta = np.array([own.mean(axis=(0, 1)) for own in by_class])
    covariances = np.mean([sum(np.cov(own[..., d].T, bias=True) for d in range(4)) for own in by_class], axis=0)
    found = diagnose(forest, leaves, labels)
    assert found.margin == pytest.approx(np.mean([theta[c, c] - np.delete(theta[c], c).max() for c in range(4)]))
    assert found.gamma == pytest.approx(np.mean([own.mean(axis=1).var(axis=0).sum() for own in by_class]))
    assert found.nu == pytest.approx(np.diag(covariances).mean())
    assert found.covariance == pytest.approx(covariances[~np.eye(6, dtype=bool)].mean())


def changed_at(name, place, value):
    def spoil(arrays):
        arrays[name][place] = value

    return spoil


@pytest.mark.parametrize(
    "spoil",
    [
        changed_at("nodes", (0, 0), 30),
        changed_at("nodes", (0, 0), -1),
        changed_at("nodes", (0, 1), 0),
        changed_at("nodes", (0, 2), 10**6),
        changed_at("roots", 0, -(10**6)),
        changed_at("classes", 0, 4),
        changed_at("sizes", 0, 99),
        changed_at("shares", 0, np.nan),
        changed_at("errors", 0, 2),
        lambda arrays: arrays.update(nodes=arrays["nodes"][:, :2]),
        lambda arrays: arrays.update(errors=arrays["errors"][:1]),
    ],
)
def test_arrays_that_are_not_a_forest_are_refused(spoil):
    matrix, labels = problem(0, 100, 30)
    arrays = grow_forest(pack(matrix), labels, Growth(3), features=30).arrays()
    Forest.from_arrays(arrays, 4, 30)
    spoil(arrays)
    with pytest.raises(DataError):
        Forest.from_arrays(arrays, 4, 30)


def test_wrong_input_is_named():
    matrix, labels = problem(0, 50, 100)
    rows = pack(matrix)
    forest = grow_forest(rows, labels, Growth(2))
    for error, message, call in [
        (DataError, "uint8 or uint64", lambda: grow_forest(matrix, labels)),
        (DataError, "one for each row", lambda: grow_forest(rows, labels[1:])),
        (DataError, "one for each row", lambda: grow_forest(rows, labels - 1)),
        (DataError, "no data points", lambda: grow_forest(rows[:0], labels[:0])),
        (DataError, "a row holds 64", lambda: forest.probabilities(rows[:, :1])),
        (DataError, "not leaves", lambda: forest.aggregate(np.array([[10**6]]))),
        (SettingError, "features must be", lambda: grow_forest(rows, labels, features=129)),
        (SettingError, "trees must be", lambda: Growth(0)),
        (TooLargeError, "lower pool", lambda: empty_rows(10**8, 10**4)),
    ]:
        with pytest.raises(error, match=message):
            call()
