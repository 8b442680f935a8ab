"""Each fast stage of the fragment hierarchy against its plain formula."""

from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime

from neuronet.reference.fragments import Fragment, preset, scanning
from neuronet.reference.fragments.candidates import Sample, cut
from neuronet.reference.fragments.correlation import Box, Sheet
from neuronet.reference.fragments.growing import Grower, accepted, placed, windows
from neuronet.reference.fragments.hierarchy import field, pooled, trace
from neuronet.reference.fragments.information import select, thresholds
from neuronet.reference.fragments.weights import Frozen, traced, train_weights

SMALL = {"parts": 2, "smallest_part": 0.67, "largest_part": 0.67}
RANDOM = st.integers(0, 2**32).map(np.random.default_rng)


def noise(random, *shape):
    return random.integers(256, size=shape, dtype=np.uint8)


def plain_correlation(patch, image, top, left, softening=0):
    window = image[top : top + len(patch), left : left + patch.shape[1]]
    if min(patch.std(), window.std()) < 2 - 1e-9:
        return 0
    return np.mean((patch - patch.mean()) * (window - window.mean())) / patch.std() / np.hypot(window.std(), softening)


def places(box):
    return product(range(box.top, box.top + box.rows), range(box.left, box.left + box.columns))


def entropy(*variables):
    shares = np.unique(sum(each * 2**k for k, each in enumerate(variables)), return_counts=True)[1] / len(variables[0])
    return -(shares * np.log2(shares)).sum()


def plain_information(x, c, y=None):
    y = np.zeros_like(x) if y is None else y
    return entropy(x, y) + entropy(c, y) - entropy(x, c, y) - entropy(y)


def plain_response(fragment, image, top, left):
    if not fragment.parts:
        return plain_correlation(fragment.patch, image, top, left)
    best = [max(plain_response(each, image, top + y, left + x) for y, x in places(each.roi)) for each in fragment.parts]
    return np.tanh(fragment.bias + np.dot([each.weight for each in fragment.parts], best))


def random_hierarchy(random, shape, depth):
    parts = []
    for _ in range(2 if depth else 0):
        size = np.array(shape) - random.integers(1, 4, 2)
        first, last = np.sort(random.integers(shape - size + 1, size=(2, 2)), axis=0).tolist()
        part = random_hierarchy(random, size, depth - 1 if not parts else int(random.integers(depth)))
        parts.append(replace(part, roi=Box(*first, last[0] - first[0] + 1, last[1] - first[1] + 1)))
    return Fragment(noise(random, *shape), weight=random.normal(), bias=random.normal(0, 0.3), parts=tuple(parts))


def planted(random, count=40, stray=2):
    """Noise, of which the first half holds a patch within `stray` columns of (6, 6)."""
    images, patch, truth = noise(random, count, 18, 18), noise(random, 6, 6), np.arange(count) < count // 2
    for k in range(count // 2):
        left = 6 - stray + k % (2 * stray + 1)
        images[k, 6:12, left : left + 6] = patch
    return Sample(images, truth, 0), patch


@given(RANDOM, st.sampled_from([1, 3, 64]), st.sampled_from([0, 4]), st.sampled_from([5, 8, 256]))
def test_correlation(random, count, softening, levels):
    images, shape = (noise(random, count, 7, 9) % np.int16(levels)).astype(np.uint8), random.integers(1, (8, 10))
    patch, box = noise(random, *shape), Box(0, 0, *((8, 10) - shape).tolist())
    found = Sheet(images, softening).correlation(patch, box)
    for k in {0, count - 1}:
        plain = [plain_correlation(patch, images[k], *place, softening) for place in places(box)]
        np.testing.assert_allclose(found[..., k].ravel(), plain, atol=1e-6)


def test_the_largest_fragment_in_a_scene_whose_integrals_wrap_around():
    image = 255 - noise(np.random.default_rng(0), 300, 300) // 32
    patch, box = image[170:298, 171:299], Box(169, 170, 4, 3)
    found = Sheet(image[None]).correlation(patch, box).ravel()
    np.testing.assert_allclose(found, [plain_correlation(patch, image, *place) for place in places(box)], atol=1e-6)


def test_flat_patches_and_windows_correlate_with_nothing():
    rough, flat = noise(np.random.default_rng(0), 4, 4), np.full((4, 4), 9, np.uint8)
    sheet = Sheet(np.stack([rough, flat]))
    assert sheet.correlation(rough, Box()).ravel() == pytest.approx([1, 0])
    assert not sheet.correlation(flat, Box()).any()


@pytest.mark.parametrize("box", [Box(-1, 0), Box(0, 2), Box(0, 0, 3, 1)])
def test_a_window_cannot_overhang(box):
    with pytest.raises(ValueError, match="leaves the image"):
        Sheet(np.zeros((1, 5, 5), np.uint8)).correlation(np.zeros((4, 4), np.uint8), box)


@pytest.mark.parametrize("name", ["book", "tuned"])
def test_candidates_have_many_sizes_both_classes_and_the_plain_peak(name):
    random = np.random.default_rng(0)
    sample, _ = planted(random, 70)
    candidates = cut(sample, 100, True, preset(name), random)
    assert len(np.unique(candidates.cuts[:, 3:], axis=0)) > 4 and len(set(sample.truth[candidates.cuts[:, 0]])) == 2
    scores = candidates.scores(sample)
    np.testing.assert_allclose(scores[np.arange(len(scores)), candidates.cuts[:, 0]], 1, atol=1e-6)
    for k, n in product((0, 50, -1), (0, 69)):
        plain = (
            plain_correlation(candidates.patch(k), sample.images[n], *p) for p in places(Box(*candidates.boxes[k]))
        )
        assert scores[k, n] == pytest.approx(max(plain), abs=1e-6)


@given(RANDOM, st.integers(2, 20), st.sampled_from([1, 3, 100]))
def test_the_threshold_is_the_lowest_best_midpoint(random, count, levels):
    scores, truth = random.integers(levels, size=count).astype(np.float32), random.random(count) < 0.4
    midpoints = [(low + high) / 2 for low, high in pairwise(np.unique(scores))] or [scores[0]]
    plain = np.round([plain_information(scores >= each, truth) for each in midpoints], 9)
    (level,), (gain,) = thresholds(scores[None], truth)
    assert level == midpoints[plain.argmax()] and gain == pytest.approx(plain.max(), abs=1e-8)


@given(RANDOM, st.sampled_from([5, 64, 70]))
def test_selection_is_fleurets(random, count):
    truth = random.random(count) < 0.5
    fires = (random.random((6, count)) < 0.3) ^ truth
    chosen, gains = select(fires, truth, 4)
    assert len(set(chosen)) == 4
    for turn, (picked, gain) in enumerate(zip(chosen, gains, strict=True)):
        plain = [min(plain_information(x, truth, y) for y in (None, *fires[chosen[:turn]])) for x in fires]
        assert gain == pytest.approx(max(plain), abs=1e-8) and gain == pytest.approx(plain[picked], abs=1e-8)


def test_picks_are_taken_until_they_pass_the_parent_and_the_next_is_small():
    gains = np.array([0.3, 0.1, 0.05, 0.04, 0.01])
    assert [accepted(gains, parent, 0.08) for parent in (0, 0.42, 0.9)] == [2, 3, 5]
    assert accepted(gains, 0, 0) == 5 and accepted(gains[:0], 0, 0) == 0


@pytest.mark.parametrize("refit", [False, True])
@pytest.mark.parametrize("corner", [(6, 6), (1, 11)])
def test_the_roi_is_the_first_box_of_most_information(refit, corner):
    sample, patch = planted(np.random.default_rng(1), 20)
    found = placed(patch, np.array(corner), 0.4, sample, preset("tuned", {"roi_refit": refit}))
    scores, plain = sample.correlation(patch, Box(0, 0, 13, 13)), {}
    for down, across in product(range(6), range(6)):
        top, left = max(corner[0] - down, 0), max(corner[1] - across, 0)  # cropped at the border, never shifted
        inside = scores[top : corner[0] + down + 1, left : corner[1] + across + 1]
        peaks = inside.max(axis=(0, 1))
        told = max(plain_information(peaks >= level, sample.truth) for level in (peaks if refit else [0.4]))
        plain[Box(top, left, *inside.shape[:2])] = round(told, 9)
    assert found.roi == max(plain, key=plain.get) and found.information == pytest.approx(plain[found.roi])


def test_parts_learn_from_the_best_windows_of_both_classes():
    sample, patch = planted(np.random.default_rng(2))
    fragment = Fragment(patch, Box(6, 4, 1, 5), 0.9)
    inside, peaks = windows(fragment, sample, preset("tuned", {"rivals": 0.5}))
    assert (inside.images[inside.truth] == patch).all() and inside.truth.sum() == 20
    rivals = sample.correlation(patch, fragment.roi).max(axis=(0, 1))[20:]
    assert sorted(peaks[~inside.truth]) == sorted(rivals)[10:]
    assert peaks == pytest.approx([plain_correlation(patch, each, 0, 0) for each in inside.images], abs=1e-6)
    assert not windows(fragment, sample, preset("book"))[0].mixed


def test_a_fragment_is_split_only_if_its_parts_tell_as_much_on_other_images():
    random = np.random.default_rng(3)
    taught, patch = planted(random)
    fragment, grower = Fragment(patch, Box(6, 4, 1, 5), 0.9), Grower(preset(), random)
    assert len(grower._split(fragment, taught, taught, 1).parts) == 4
    # Here the patch is faint under noise: the whole of it still tells, but two small parts do not.
    held, grower = Sample(noise(random, 200, 18, 18), np.arange(200) < 100, 0), Grower(preset("tuned", SMALL), random)
    held.images[:100, 6:12, 6:12] = 0.6 * held.images[:100, 6:12, 6:12] + 0.4 * patch
    assert not grower._split(fragment, taught, held, 1).parts


@given(RANDOM, st.integers(1, 7), st.integers(1, 7))
def test_pooling(random, rows, columns):
    scores = random.random((7, 7, 2))
    plain = np.lib.stride_tricks.sliding_window_view(scores, (rows, columns), (0, 1)).max(axis=(3, 4))
    np.testing.assert_array_equal(pooled(scores, rows, columns), plain)


@given(RANDOM, st.integers(1, 3))
def test_tracing_finds_the_places_that_make_the_response(random, depth):
    root, images = random_hierarchy(random, (12, 13), depth), noise(random, 3, 12, 13)
    traces = {fragment: (each.corners[2], each.responses[2]) for fragment, each in trace(root, Sheet(images)).items()}
    for fragment, (corner, response) in traces.items():
        assert response == pytest.approx(plain_response(fragment, images[2], *corner), abs=1e-5)
        assert all(tuple(traces[part][0] - corner) in places(part.roi) for part in fragment.parts)
        if fragment.parts:
            total = fragment.bias + sum(part.weight * traces[part][1] for part in fragment.parts)
            assert response == pytest.approx(np.tanh(total), abs=1e-5)


def test_a_scan_in_tiles_is_the_root_on_every_window(monkeypatch):
    monkeypatch.setattr(scanning, "_TILE", 5)
    random = np.random.default_rng(4)
    root, scene = random_hierarchy(random, (9, 10), 2), noise(random, 16, 21)
    cuts = np.lib.stride_tricks.sliding_window_view(scene, (9, 10)).reshape(-1, 9, 10)
    np.testing.assert_array_equal(scanning.fields([root], scene, 3).ravel(), field(root, Sheet(cuts, 3), Box()).ravel())


def test_a_plateau_has_its_peak_in_the_middle():
    assert scanning.peaks(np.pad(np.ones((5, 5), np.float32), 3), 0.5).tolist() == [[5, 5]]


def test_back_propagation_gives_the_gradient_of_the_hierarchys_own_loss():
    random = np.random.default_rng(5)
    root, sample = random_hierarchy(random, (12, 12), 3), Sample(noise(random, 10, 12, 12), np.arange(10) < 5, 0)
    responses = traced(root, sample)
    network = Frozen(root, responses, sample.truth)
    loss, gradient = network.loss(parameters := network.read())
    assert loss == pytest.approx(-np.log((1 + np.where(sample.truth, 1, -1) * responses[0]) / 2).sum(), rel=1e-5)
    np.testing.assert_allclose(gradient, approx_fprime(parameters, lambda each: network.loss(each)[0]), atol=1e-5)
    network.write(parameters)
    np.testing.assert_allclose(traced(root, sample), responses, atol=1e-6)


def test_rounds_train_every_level_and_end_at_the_goal():
    random = np.random.default_rng(6)
    sample, _ = planted(random)
    root = Grower(preset("tuned", {"candidates": 200, "fragments": 3, "smallest": 0.35, "largest": 0.5}), random).root(
        sample, sample
    )
    before = [each.weight for each in root.family()[1:]]
    errors = train_weights(root, sample, preset("tuned", {"rounds": 3}), random)
    assert len(before) > 3 and all(each.weight not in before for each in root.family()[1:])
    assert len(errors) == 3 and errors[-1] < 0.1 < errors[0]
    assert len(train_weights(root, sample, preset("book"), random)) == 2
