"""Section 11.8, and the proof that S is step I of the counting detector."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import neuronet
from neuronet.layers.arrangement_search import Search
from neuronet.layers.borrowed import evoking
from neuronet.reference.counting import candidate_centres, count_map
from neuronet.vision.edges import Edges
from neuronet.vision.regions import box, grid_points, spreads, tiles, wedges
from neuronet.vision.sparse import Arrangement, SparseModel


def random_model(rng):
    regions = [wedges(), tiles(2), [box(3, (0, 9)), box(1, (-70, 2))]][rng.integers(3)]
    count, points = int(rng.integers(1, 9)), rng.integers(-9, 10, (8, 2))
    features = tuple(
        Arrangement(int(rng.integers(8)), tuple(map(tuple, rng.integers((8, len(regions)), size=(parts, 2)).tolist())))
        for parts in rng.integers(5, size=count)
    )
    each = spreads(
        points[:count], rng.uniform(0, 0.3), rng.uniform(0, 0.3), int(rng.integers(1, 4)), rng.random() < 0.5
    )
    tau, radius, least = (int(rng.integers(*limits)) for limits in ((1, count + 1), (3,), (1, 3)))
    edges = Edges(int(rng.integers(1, 6)), int(rng.integers(30)))
    return SparseModel(edges, tuple(regions), features, points[:count], tuple(each), tau, radius, least)


def assert_step_one(simulator, sparse, images):
    simulator.show(images)
    selected = simulator.active("S")
    for number, image in enumerate(images):
        counts = count_map(sparse, image)
        np.testing.assert_array_equal(simulator.probe("S", "field")[number], counts)
        np.testing.assert_array_equal(selected[selected[:, 0] == number, 1:], candidate_centres(sparse, counts))
    return len(selected)


@settings(max_examples=60)
@given(st.integers(0, 2**32))
def test_s_is_the_hough_count_map_of_any_model(seed):
    rng = np.random.default_rng(seed)
    sizes = zip(rng.choice([1, 6, 23, 90], 3), rng.choice([1, 17, 63, 64, 65], 3), strict=True)
    sparse = random_model(rng)
    assert_step_one(evoking(sparse), sparse, [rng.integers(0, 256, size, np.uint8) for size in sizes])


@settings(max_examples=5)
@given(st.integers(0, 2**32))
def test_the_literal_back_end_computes_the_same_arrangements(seed):
    rng = np.random.default_rng(seed)
    sparse, image = random_model(rng), rng.integers(0, 256, (9, 11), np.uint8)
    packed = evoking(sparse)
    literal = packed.fork(backend="literal")
    literal.clamp("M", packed.probe("M")[0])
    assert_step_one(literal, sparse, [image])


@pytest.fixture(scope="module")
def richer():
    symbols = neuronet.make_symbols(32, ["7", "oplus"])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("neuronet.layers.arrangement_learning._WINDOWS", 3000)
        return neuronet.train_detector(
            symbols, complexity=3, features=12, model_stride=3, passes=10, rounds=0, units=12
        )


@pytest.mark.parametrize("kind", ["detector", "richer"])
def test_a_trained_network_does_step_one_at_every_scale(kind, scene, request):
    model = request.getfixturevalue(kind)
    for label in model.labels:
        assert assert_step_one(model.cued(label), model.sparse_model(label), model.scan(scene.image).levels)


def test_fz_computes_whatever_model_is_evoked_and_nothing_without_one(richer, scene):
    fields = []
    for label in richer.labels[:2]:
        assert [len(feature.parts) for feature in richer.sparse_model(label).features] == [3] * 12
        assert richer.object_model(label).shape == (12 * 4, 4)
        simulator = richer.cued(label)
        simulator.show(scene.image)
        fields.append(simulator.active("Fz").tolist())
    assert fields[0] and fields[1] and fields[0] != fields[1]
    simulator = richer.simulator()
    simulator.show(scene.image)
    assert not len(simulator.active("Cz"))


def test_richer_features_find_and_name_the_objects(richer, scene):
    found = richer.detect(scene.image)
    assert neuronet.score([found], [neuronet.Truth(scene.boxes, scene.labels).only(richer.labels)]).at(0).recall == 1


def test_the_search_finds_what_only_the_objects_have():
    rng = np.random.default_rng(0)
    objects, others = rng.integers(0, 256, (2, 640, 24, 24), np.uint8)
    objects[:, 3:12, 3:12] = 0
    objects[:, 7:12, 7:12] = 255  # a corner at (-5, -5) from the centre
    points = grid_points((16, 16), 3).reshape(-1, 2)
    each = tuple(spreads(points, 0, 0, 3, True))
    every = SparseModel(Edges(6, 20), tuple(wedges()), (Arrangement(0),) * len(points), points, each, 1)
    search = Search(every, objects, 3)
    search.extend(others, 1, rng)
    ((location, feature),) = search.chosen.items()
    sparse = replace(every, features=(feature,), points=points[[location]], spreads=(each[location],))
    rates = [np.mean([count_map(sparse, image)[12, 12] for image in stack]) for stack in (objects, others)]
    assert len(set(feature.parts)) == 3
    assert rates[0] > 0.95 and rates[1] < 0.05
