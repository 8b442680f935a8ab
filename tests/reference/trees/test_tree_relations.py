"""Relational arrangements, against the book's explicit lists of instances."""

from dataclasses import replace
from functools import cache

import networkx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import neuronet
from neuronet.errors import DataError, SettingError
from neuronet.reference.trees import Growth, train_trees
from neuronet.reference.trees.growing import Grower
from neuronet.reference.trees.instances import MOST_VERTICES, descend, in_wedge, wedge_table
from neuronet.reference.trees.planes import feature_maps
from neuronet.view.trees import plot_panels

NAMES = ["alpha", "2", "8", "psi", "infty"]


@pytest.fixture(scope="module")
def model():
    changes = {"arrangements": "relational", "preprocessing": "none", "trees": 20, "copies": 2, "looks": 1}
    return train_trees(neuronet.make_symbols(24, NAMES), **changes)


@pytest.fixture(scope="module")
def fresh():
    return neuronet.make_symbols(8, NAMES, seed=1)


@cache
def related(cell, other, wedge, wedges):
    down, right = other // 8 - cell // 8, other % 8 - cell % 8
    direction = np.exp(2j * np.pi * wedge / wedges)
    return cell != other and abs(np.angle(complex(right, -down) / direction)) <= 2 * np.pi / wedges + 1e-9


def dropped(forest, tree, row, wedges):
    """Section 9.3 to the letter: the leaf, and every instance of the arrangement that is pending there."""
    cells = [[cell for cell in range(64) if int(word) >> cell & 1] for word in row]
    node, instances = forest.roots[tree], []
    while node >= 0:
        first, feature, wedge = np.unravel_index(forest.nodes[node, 0], (99, len(row), wedges))
        start, vertex = (instances, first) if instances else ([(cell,) for cell in cells[first]], 0)
        longer = [(*each, new) for each in start for new in cells[feature] if related(each[vertex], new, wedge, wedges)]
        node, instances = forest.nodes[node, 2 if longer else 1], longer or instances
    return ~node, instances


@settings(max_examples=12)
@given(st.integers(0, 10**6), st.sampled_from([4, 8, 16, 24]), st.sampled_from([0, 1]))
def test_the_factored_lists_hold_what_the_lists_of_instances_do(seed, wedges, boost):
    random = np.random.default_rng(seed)
    rows = np.packbits(random.random((60, 8 * 64)) < 0.05, axis=1).view(np.uint64)
    classes = random.integers(6, size=60)
    forest = Grower(rows, classes, Growth(2, queries=20, depth=5, boost=boost), wedges).forest(seed)
    leaves, lists = np.empty((60, 2), np.int32), np.zeros(MOST_VERTICES, np.uint64)
    for k, row in enumerate(rows):
        descend(row[None], forest.nodes, forest.roots, wedge_table(wedges), leaves[k : k + 1], lists)
        leaf, instances = dropped(forest, 1, row, wedges)
        assert leaves[k, 1] == leaf
        for vertex, cells in enumerate(zip(*instances, strict=True)):
            assert lists[vertex] == sum(1 << cell for cell in set(cells))
    # Growing sent the data the same way, so each leaf knows just the classes that arrive.
    assert len(set(leaves.ravel())) == len(forest.sizes) > 10
    for leaf in range(len(forest.sizes)):
        assert set(forest.classes[slice(*forest.starts[leaf : leaf + 2])]) == set(classes[(leaves == leaf).any(axis=1)])


def test_the_best_relation_is_found():
    random = np.random.default_rng(0)
    rows, classes = np.uint64(1) << random.integers(64, size=(200, 8), dtype=np.uint64), np.arange(200) % 2
    rows[:, 2], rows[:, 5] = 1 << 27, np.where(classes, 1 << 3, 1 << 51)  # above it, or below
    forest = Grower(rows, classes, Growth(3, queries=3000), 8).forest(0)
    assert len(forest.nodes) == 3 and not forest.errors.any()


def test_an_arrangement_stops_growing_at_the_bound():
    rows = np.full((80, 80), ~np.uint64(0))
    np.fill_diagonal(rows, 0)  # a query can set apart only one image, and the rest answer 'yes'
    forest = Grower(rows, np.arange(80), Growth(1), 8).forest(0)
    assert max(ayes.max() for _, ayes in forest.levels()) == MOST_VERTICES - 1


def test_cells_cover_the_square_around_the_features(model):
    image = np.pad(neuronet.make_symbols(1, ["psi"]).images[0], [(3, 20), (9, 0)])
    maps = feature_maps(model.queries.family, image)
    places = np.argwhere(maps)
    low, high = places[:, 1:].min(axis=0), places[:, 1:].max(axis=0) + 1
    cells = np.floor(4 + 8 * (places[:, 1:] + 0.5 - (low + high) / 2) / (high - low).max()).astype(int)
    expected = np.zeros((len(maps), 64), bool)
    expected[places[:, 0], cells @ (8, 1)] = True
    found = np.unpackbits(model.queries.rows(image[None]).view(np.uint8), bitorder="little").reshape(-1, 64)
    np.testing.assert_array_equal(found, expected[model.queries.pool])


def test_place_and_the_size_of_the_image_do_not_matter(model, fresh):
    centred = np.pad(fresh.images, [(0, 0), (4, 4), (4, 4)])
    moved = [np.pad(image, [(k % 7, 30), (2 * k, k % 3)]) for k, image in enumerate(centred)]
    np.testing.assert_array_equal(model.probabilities(moved), model.probabilities(centred))
    assert model.classify(moved).accuracy(fresh.labels) > 0.9


def test_a_busy_image_takes_no_more_room_and_a_blank_one_has_no_arrangement(model):
    busy = np.random.default_rng(0).integers(256, size=(700, 500), dtype=np.uint8)
    assert model.queries.rows(model.prepared(busy)).nbytes <= 8 * 264
    assert 2 <= len(model.arrangement(busy)) <= MOST_VERTICES
    assert len(model.arrangement(np.zeros((1, 1), np.uint8))) == 0


def test_the_graph_is_an_instance_in_the_image(model, fresh):
    graphs = [model.arrangement(image, tree) for image in fresh.images[::5] for tree in (0, 1, 19)]
    assert max(map(len, graphs)) >= 4
    for graph in filter(len, graphs):
        assert networkx.is_arborescence(graph) and len(graph) == sum(graph.graph["answers"]) + 1
        maps = feature_maps(model.queries.family, graph.graph["image"])
        assert all(maps[about["feature"], about["y"], about["x"]] for about in graph.nodes.values())
        for first, second, wedge in graph.edges.data("wedge"):
            assert in_wedge(*np.subtract(graph.nodes[second]["cell"], graph.nodes[first]["cell"]), wedge, 16)
    assert len(model.arrangement(fresh.images[0], 0, depth=1).graph["answers"]) == 1

    largest = max(graphs, key=len)
    drawn, plain = plot_panels([largest, fresh.images[0]], ["a", "b"], "title").axes
    assert (len(drawn.lines), len(plain.lines)) == (len(largest.edges), 0)
    assert [text.get_position() for text in drawn.texts] == [(v["x"], v["y"]) for v in largest.nodes.values()]
    with pytest.raises(SettingError, match="tree must be"):
        model.arrangement(fresh.images[0], 20)


def test_a_query_about_a_missing_vertex_is_refused(model):
    model.queries.check(model.forest)
    nodes = model.forest.nodes.copy()
    second = next(node for node in nodes[model.forest.roots, 2] if node >= 0)
    nodes[second, 0] = 2 * model.queries.words * 16
    with pytest.raises(DataError, match="impossible arrangement"):
        model.queries.check(replace(model.forest, nodes=nodes))
