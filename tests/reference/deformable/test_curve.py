"""The curve's dynamic program and the tracker's posterior against brute force; both at work; and tracing."""

import json
from itertools import pairwise, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from neuronet.errors import DataError, SettingError
from neuronet.experiments.brain_contours import circle
from neuronet.experiments.recovery_outlines import blob, filled, photographed, stroked
from neuronet.reference.deformable.arcs import Arc, Tree
from neuronet.reference.deformable.curve import CurveSettings, best_polygon, fit_curve
from neuronet.reference.deformable.fit import FLAT, Pose
from neuronet.reference.deformable.polygons import crosses_itself, distances
from neuronet.reference.deformable.ridges import Ridge, ridge_features
from neuronet.reference.deformable.tracing import contour_of, curve_of
from neuronet.reference.deformable.tracking import TrackSettings, track_curve

seeds = st.integers(0, 10_000)
SHAPE = (57, 101)
WAVE = np.column_stack([np.arange(10.0, 90), 28 + 7 * np.sin(np.arange(80) / 16)])
NOISE = np.random.default_rng(0).integers(0, 256, SHAPE)


def polygon_cost(features, model, corners, chosen):
    cost = chosen.shift * ((corners - model) ** 2).sum()
    for (a, b), wanted in zip(pairwise(corners), np.diff(model, axis=0) @ (1, 1j), strict=True):
        step, count = (b - a) @ (1, 1j), np.abs(b - a).max()
        if not count:
            return np.inf
        x, y = np.floor(a + np.outer(np.arange(1, count + 1), b - a) / count + 0.5).astype(int).T
        on = features[round(np.angle(step) * 4 / np.pi) % 4, y, x]
        cost += chosen.angle * abs(np.angle(step / wanted)) + chosen.length * abs(np.log(abs(step / wanted)))
        cost -= np.log(np.where(on, chosen.on / chosen.off, (1 - chosen.on) / (1 - chosen.off))).sum()
    return cost


@settings(max_examples=12)
@given(seeds)
def test_the_polygon_is_the_best_of_all(seed):
    random, chosen = np.random.default_rng(seed), CurveSettings(radius=1, angle=2, length=3, on=0.8, off=0.3, shift=0.1)
    features = random.random((4, 24, 24)) < 0.4
    model = 12 + np.cumsum([(0, 0), *random.choice([-4, -2, 1, 3], (2, 2))], axis=0)
    moves = product(product((-1, 0, 1), repeat=2), repeat=3)
    corners, cost, unmoved = best_polygon(features, model, chosen)
    assert cost == pytest.approx(min(polygon_cost(features, model, model + each, chosen) for each in moves))
    assert cost == pytest.approx(polygon_cost(features, model, corners, chosen))
    assert unmoved == pytest.approx(polygon_cost(features, model, model, chosen))


@pytest.mark.parametrize(("direction", "step"), list(enumerate([(1, 0), (1, 1), (0, 1), (-1, 1)])))
def test_a_ridge_feature_fires_on_its_line_and_not_across_it(direction, step):
    line, (x, y) = np.zeros((21, 21), np.float32), (10 + np.outer(np.arange(-10, 11), step)).T
    line[y, x] = 100
    features = ridge_features(Ridge(line, 2, 100), 0.25)
    assert features[direction, y[2:-2], x[2:-2]].all() and not features[:, line == 0].any()
    assert not features[(direction + 2) % 4, y[2:-2], x[2:-2]].any()


@pytest.mark.parametrize(("sign", "width"), [(1, 1.5), (-1, 3), (1, 9)])
def test_a_curve_of_any_shade_and_width_is_found(sign, width):
    image = photographed(stroked(WAVE, SHAPE, width), np.random.default_rng(0), 12, sign)
    fit = fit_curve(image, WAVE[::3], Pose.similarity((1, -3), 1, 0.04, WAVE[40]))
    assert fit.converged and fit.polarity == ("light" if sign > 0 else "dark") and fit.cost < fit.history[0]
    assert len(fit.points) == len(WAVE[::3]) and distances(fit.points, WAVE).mean() < 0.25


def test_long_segments_are_divided():
    fit = fit_curve(stroked(WAVE, SHAPE, 3), WAVE[[0, 25, 75]])
    assert fit.converged and len(fit.points) > 6 and distances(fit.points, WAVE).mean() < 0.25


def entropy(chances):
    return -(chances * np.log(chances)).sum()


@settings(max_examples=12)
@given(seeds)
def test_the_posterior_and_the_choice_of_test_are_those_of_all_paths(seed):
    random, chosen = np.random.default_rng(seed), TrackSettings(on=0.7, off=0.4)
    tree, paths = Tree(Arc(None, 0j, 10 + 0j), chosen, 10), np.array(list(product(range(3), repeat=4)))

    def arcs():
        """Each arc of the first four levels: its posterior by the tree, itself, and which paths hold it."""
        found = [(1.0, tree.root, np.ones(81, bool))]
        for level in range(4):
            for z, arc, on in found[-(3**level) :]:
                found += [(*each, on & (paths[:, level] == turn)) for turn, each in enumerate(tree.below(arc, z))]
        return found[1:]

    posterior = np.full(81, 1 / 81)
    for number in random.permutation(39)[: random.integers(15)]:
        (_, arc, on), present = arcs()[number], bool(random.random() < 0.6)
        tree.record(arc, present)
        posterior *= np.where(on, 0.7, 0.4) if present else np.where(on, 0.3, 0.6)
    posterior /= posterior.sum()
    np.testing.assert_allclose([z for z, _, _ in arcs()], [posterior[on].sum() for _, _, on in arcs()])
    left = {}
    for _, arc, on in arcs():
        if arc.evidence is None:
            joints = posterior * np.where(on, 0.7, 0.4), posterior * np.where(on, 0.3, 0.6)
            left[arc] = sum(joint.sum() * entropy(joint / joint.sum()) for joint in joints)
    assert left[tree.most_informative()] == pytest.approx(min(left.values()))


@pytest.mark.parametrize("sign", [1, -1])
def test_a_track_bridges_a_gap_and_stops_at_the_end(sign):
    ink = stroked(WAVE, SHAPE, 3)
    ink[:, 40:46] = 0
    track = track_curve(photographed(ink, np.random.default_rng(0), 12, sign), WAVE[[0, 5]] + [(0, 2), (0, 4)])
    assert track.converged and track.reason == "the curve ended"
    assert distances(track.points, WAVE).mean() < 0.3 and np.linalg.norm(track.points[-1] - WAVE[-1]) < 7


def test_a_track_knows_a_loop_the_border_and_its_own_limit():
    loop = circle(np.array([45, 45]), 35)
    ring = stroked(np.vstack([loop, loop[:1]]), (91, 91), 3)
    assert track_curve(ring, loop[[0, 3]]).reason == "the curve closed on itself"
    assert track_curve(ring[:70], loop[[0, 3]]).reason == "the curve left the image"
    assert not track_curve(ring, loop[[0, 3]], arcs=3).converged


@pytest.mark.parametrize("method", [fit_curve, track_curve])
def test_failures_are_sound_and_bad_input_is_refused(method):
    for image, reason in ((np.zeros(SHAPE), FLAT), (NOISE, "no clear ridge")):
        fit = method(image, WAVE[::4])
        assert not fit.converged and reason in fit.reason
        json.dumps(fit.as_json(), allow_nan=False)
    assert not method(
        np.zeros((1, 1)), [(0, 0), (5, 0)] if method is track_curve else [(0, 0)] * 4 + [(5, 0)]
    ).converged
    with pytest.raises(DataError, match="outside the image"):
        method(NOISE, WAVE + 300)
    with pytest.raises(DataError, match="template"):
        method(NOISE, [(9, 9), (9, 9)])
    with pytest.raises(SettingError, match="greater than off"):
        method(NOISE, WAVE, on=0.01)


@pytest.mark.parametrize("sign", [1, -1])
def test_tracing_gives_back_the_outline_and_the_stroke(sign):
    random = np.random.default_rng(0)
    outline = blob(random, np.array([50, 28]), 16)
    ink = (
        filled(outline, SHAPE)
        - filled(circle(np.array([50, 28]), 4), SHAPE)
        + filled(circle(np.array([9, 9]), 3), SHAPE)
    )
    assert distances(contour_of(photographed(ink, random, 5, sign)), outline, True).max() < 1
    stroke = curve_of(photographed(stroked(WAVE, SHAPE, 4), random, 5, sign))
    assert distances(stroke, WAVE).mean() < 0.5 and distances(WAVE, stroke).max() < 4


@settings(max_examples=15)
@given(seeds, st.integers(1, 12), st.integers(2, 12))
def test_any_picture_gives_templates_that_can_be_fitted(seed, rows, columns):
    picture = np.random.default_rng(seed).integers(0, 256, (rows, columns))
    picture[0, :2] = 0, 255
    assert not crosses_itself(contour_of(picture))
    assert np.isfinite(fit_curve(np.pad(picture, 9), curve_of(picture) + 9, radius=2).points).all()


@pytest.mark.parametrize("trace", [contour_of, curve_of])
def test_a_flat_picture_cannot_be_traced(trace):
    with pytest.raises(DataError, match="flat"):
        trace(np.zeros(SHAPE))
