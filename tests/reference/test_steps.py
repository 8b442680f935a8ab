"""Steps I and II and the greedy training, against their definitions in plain NumPy."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neuronet.errors import DataError, SettingError
from neuronet.reference.counting import candidate_centres, count_map, preset, voting
from neuronet.reference.counting.greedy import Choice, Greedy, spaced
from neuronet.reference.counting.poses import Template, linear_maps, moved
from neuronet.reference.counting.search import ObjectModel
from neuronet.reference.counting.thresholds import highest_threshold
from neuronet.vision.edges import Edges
from neuronet.vision.regions import box, wedges
from neuronet.vision.sparse import Arrangement, SparseModel

seeds, sides = st.integers(0, 10**6), st.integers(1, 70)


def noise(random, shape):
    return random.integers(256, size=shape, dtype=np.uint8)


def random_model(random):
    def region(reach, most):
        return random.permutation(box(2 * reach + 1))[: random.integers(most + 1)]

    def feature():
        parts = random.integers((8, 3), size=(random.integers(4), 2)).tolist()
        return Arrangement(int(random.integers(8)), tuple(map(tuple, parts)))

    count, (tests, tau, radius, least) = random.integers(1, 14), random.integers((3, 1, 0, 1), (7, 4, 4, 3)).tolist()
    points = random.integers(-7, 8, (count, 2))
    features, spreads = tuple(feature() for _ in points), tuple(z + region(2, 20) for z in points)
    return SparseModel(
        Edges(tests, 5), tuple(region(3, 30) for _ in "abc"), features, points, spreads, tau, radius, least
    )


def within(on, region):
    """At each x, how many pixels of x + region are on."""
    padded, (rows, columns) = np.pad(on, 40).astype(int), on.shape
    return sum((padded[40 + r :, 40 + c :][:rows, :columns] for r, c in region), np.zeros(on.shape, int))


def instances(sparse, feature, edges):
    parts = [within(edges[edge], sparse.regions[k]) >= sparse.region_edges for edge, k in feature.parts]
    return np.all([edges[feature.edge], *parts], axis=0)


def clustered(on, side):
    out = np.zeros_like(on)
    for top, left in product(range(0, on.shape[0], side), range(0, on.shape[1], side)):
        if len(places := np.argwhere(on[top : top + side, left : left + side])):
            out[tuple(np.floor(places.mean(axis=0) + 0.5).astype(int) + np.array([top, left]))] = True
    return out


@given(seeds, sides, st.integers(1, 200))
def test_the_bytes_of_edges_are_the_definition(seed, rows, columns):
    image, edges = noise(np.random.default_rng(seed), (rows, columns)), Edges(seed % 6 + 1, seed % 40)
    assert np.array_equal(edges.codes(image), np.packbits(edges(image), axis=0, bitorder="little")[0])


@given(seeds, sides, sides, st.sampled_from([1, 3, 5]), st.sampled_from([17, 1000]))
def test_the_count_map_is_the_definition_whatever_the_tiles(seed, rows, columns, side, tile):
    random = np.random.default_rng(seed)
    sparse, image = random_model(random), noise(random, (rows, columns))
    found = [instances(sparse, feature, sparse.edges(image)) for feature in sparse.features]
    expected = sum(
        within(on if side == 1 else clustered(on, side), spread) > 0
        for on, spread in zip(found, sparse.spreads, strict=True)
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(voting, "TILE", tile)
        assert np.array_equal(count_map(sparse, image, cluster=side), expected)


@given(seeds, st.integers(1, 20), st.integers(1, 20))
def test_candidates_are_the_high_counts_with_no_higher_one_near(seed, rows, columns):
    random = np.random.default_rng(seed)
    sparse, counts = random_model(random), random.binomial(5, 0.3, (rows, columns))
    r = sparse.peak_radius
    expected = [
        [y, x]
        for y, x in np.ndindex(rows, columns)
        if counts[y, x] >= max(sparse.tau, counts[max(y - r, 0) : y + r + 1, max(x - r, 0) : x + r + 1].max())
    ]
    assert candidate_centres(sparse, counts).tolist() == expected


def test_step_one_refuses_what_it_cannot_use():
    sparse = random_model(np.random.default_rng(0))
    with pytest.raises(DataError, match="whole numbers"):
        candidate_centres(sparse, np.zeros((3, 3)))
    with pytest.raises(SettingError, match="cluster"):
        count_map(sparse, np.zeros((9, 9), np.uint8), cluster=0)


@given(seeds, st.booleans(), st.sampled_from([1, 3, 5]), st.integers(0, 1))
def test_step_two_finds_the_best_pose_and_its_instantiation(seed, plain, side, shift):
    random = np.random.default_rng(seed)
    sparse, image = replace(random_model(random), tau=1), noise(random, (30, 41))
    features = tuple(Arrangement(each.edge) if plain else each for each in sparse.features) * 3
    template = Template(features, random.integers(-8, 9, (len(features), 2)), 3)
    settings = preset("book", {"neighbourhood": side, "pose_shift": shift, "feature_cluster": 2})
    model = ObjectModel(settings, (16, 16), sparse, template)
    hits = model.hits([image], edges=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(voting, "TILE", 15)
        tiled = model.hits([image], edges=True)
    tiled = tiled[np.lexsort(tiled.places.T[::-1])]
    for name, whole in vars(hits).items():
        assert np.array_equal(getattr(tiled, name), whole, equal_nan=True), name
    assert np.array_equal(hits.places[:, 1:], candidate_centres(sparse, count_map(sparse, image, cluster=2)))
    assert np.array_equal(np.isnan(hits.scores), hits.matched < 3)

    edges = sparse.edges(image)
    on = np.pad([instances(sparse, each, edges) for each in features], [(0, 0), (20, 20), (20, 20)])
    near, which = np.array([within(each, box(side)) > 0 for each in on]), np.arange(len(features))
    expected = moved(linear_maps(settings, (16, 16)), template.points)
    for k in range(0, len(hits), len(hits) // 5 + 1):
        places = 20 + hits.places[k, 1:] + expected[:, None] + box(2 * shift + 1)[:, None]
        assert hits.matched[k] == near[which, places[..., 0], places[..., 1]].sum(axis=2).max()
        points, found = model.instantiation(image, hits[k : k + 1])
        assert found.sum() == hits.matched[k]
        assert np.array_equal(on[which, 20 + points[:, 0], 20 + points[:, 1]], found)
        strayed = abs(points - hits.centres[k] - expected[hits.poses[k]]).max(axis=1)
        assert (strayed <= found * (side // 2)).all()


def test_the_maps_span_the_range_of_poses_from_the_identity():
    maps = linear_maps(preset("book"), (32, 32))
    factors = maps[:, 0, 0] + 1j * maps[:, 1, 0]
    assert np.array_equal(maps[0], np.eye(2))
    assert [abs(factors).min(), abs(factors).max(), np.angle(factors).max()] == pytest.approx([0.75, 1.25, 0.26])


@pytest.mark.parametrize("complexity", [0, 1, 3])
def test_each_part_of_an_arrangement_leaves_the_most_images(complexity):
    edges = np.random.default_rng(complexity).random((12, 8, 17, 17)) < 0.15
    codes, regions = np.packbits(edges, axis=1, bitorder="little")[:, 0], wedges(4, 4)
    settings = preset("book", {"complexity": complexity})
    (choice,) = Greedy(codes, (3, 3), codes, regions, settings).arrangements()
    near = np.array([[[within(each, region) > 0 for region in regions] for each in image] for image in edges])

    def share(centre, parts):
        alive = np.all([edges[:, centre], *(near[:, edge, k] for edge, k in parts)], axis=0)
        return alive[:, 7:10, 7:10].any(axis=(1, 2)).mean()

    (centre, parts), pairs = choice.feature, list(product(range(8), range(4)))
    assert len(set(parts)) == complexity and choice.frequency == share(centre, parts)
    firsts = [[pair] for pair in pairs] if parts else [[]]
    assert share(centre, parts[:1]) == max(share(edge, first) for edge in range(8) for first in firsts)
    for j in range(1, complexity):
        others = [share(centre, [*parts[:j], pair]) for pair in pairs if pair not in parts[:j]]
        assert share(centre, parts[: j + 1]) == max(others)


def test_rarity_prefers_a_feature_that_the_background_lacks():
    codes, background = np.zeros((2, 10, 15, 15), np.uint8)
    codes[:, 7], background[:, 7] = 1, 1
    codes[:8, :, 7] |= 4
    for rarity, edge in ((0, 0), (1, 2)):
        settings = preset("book", {"complexity": 2, "rarity": rarity})
        (choice,) = Greedy(codes, (3, 3), background, wedges(), settings).arrangements()
        assert (2 in [choice.feature.edge, *(e for e, _ in choice.feature.parts)]) == (edge == 2)


def test_blocks_that_touch_a_better_one_come_last():
    choices = [Choice(Arrangement(0), np.array([0, x]), 1, 1) for x in (0, 3, 6, 9)]
    assert [each.point[1] for each in spaced(choices, 3)] == [0, 6, 3, 9]


@pytest.mark.parametrize(
    ("counts", "rate", "most", "expected"),
    [
        (range(1, 101), 0.05, 100, 6),
        (range(1, 101), 0, 100, 1),
        (range(50, 100), 0.1, 30.5, 30),
        ([0, 0, 0, 7, 9], 0.1, 20, 7),
        ([0, 0], 0.1, 20, 20),
    ],
)
def test_a_threshold_is_the_highest_that_misses_few_enough(counts, rate, most, expected):
    assert highest_threshold(np.array(counts), rate, most) == expected
