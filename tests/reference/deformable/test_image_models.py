import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter, map_coordinates

from neuronet.errors import DataError, SettingError
from neuronet.reference.deformable import BernoulliSettings, Pose, fit_bernoulli, fit_image, train_bernoulli
from neuronet.reference.deformable.bernoulli import Bernoulli, searched
from neuronet.reference.deformable.field_basis import FieldBasis
from neuronet.reference.deformable.fit import FLAT
from neuronet.reference.deformable.image import Gaussian
from neuronet.reference.deformable.sampling import Spline, registered, softened
from neuronet.reference.deformable.warping import posterior, verdict
from neuronet.vision.templates import RIM, spread_edges

FITS = [fit_image, fit_bernoulli]
shapes, seeds = st.tuples(st.integers(4, 21), st.integers(4, 21)), st.integers(0, 2**32)


def texture(shape, seed=0):
    smooth = gaussian_filter(np.random.default_rng(seed).standard_normal(shape), 2.5)
    return np.rint(128 + 100 * np.tanh(2 * smooth / smooth.std())).astype(np.uint8)


def deformed(picture):
    """The picture read at p + U(p), and U as (rows, columns, 2: x, y)."""
    y, x = np.indices(picture.shape)
    field = np.array([2 * np.sin(x / 14 + 1), 1 + 1.2 * np.cos(y / 11)])
    image = map_coordinates(picture.astype(float), np.array([y, x]) + field, mode="nearest")
    return image.clip(0, 255).round().astype(np.uint8), np.dstack(field[::-1])


@given(shapes, seeds)
def test_the_spline_is_scipys(shape, seed):
    random = np.random.default_rng(seed)
    maps, field = random.random((2, *shape)), random.normal(0, 4, (2, *shape))
    for values, each in zip(Spline(maps)(field)[0], maps, strict=True):
        places = np.indices(shape) + field + 30
        np.testing.assert_allclose(values, map_coordinates(np.pad(each, 30, "edge"), places, order=2, prefilter=False))
    np.testing.assert_allclose(Spline(maps)(0 * field)[0, 0], softened(maps[0]))


@given(
    shapes, seeds, st.sampled_from(["plain", "weighted", "strided", "bernoulli"]), st.integers(0, 2), st.integers(1, 6)
)
def test_gradients_agree_with_finite_differences(shape, seed, kind, level, order):
    random = np.random.default_rng(seed)
    weights = np.ones(shape) if kind == "plain" else random.random(shape) * (random.random(shape) < 0.9)
    if kind == "bernoulli":
        term = Bernoulli(random.uniform(0.3, 0.95, (8, *shape)), random.integers(2, size=(8, *shape)), weights, 0.3)
    else:
        picture = 255 * random.random(shape)
        term = Gaussian(picture, picture + random.normal(0, 20, shape), weights, 2 if kind == "strided" else 1)
    basis = FieldBasis.of(shape, level, order, 0.1, 2)
    u = random.normal(0, 2, (2, *basis.weights.shape))
    steps = 1e-5 * np.eye(u.size).reshape(-1, *u.shape)
    differences = [(posterior(term, basis, u + h)[0] - posterior(term, basis, u - h)[0]) / 2e-5 for h in steps]
    np.testing.assert_allclose(posterior(term, basis, u)[1].ravel(), differences, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize(("level", "tolerance"), [(2, 1e-8), (4, 0.05)], ids=["Cholesky", "conjugate gradients"])
def test_the_linearized_step_solves_the_normal_equations(level, tolerance):
    random, shape = np.random.default_rng(0), (37, 45)
    basis, slopes = FieldBasis.of(shape, level, 3, 1.0, 2), random.standard_normal((2, *shape))
    wavelets = np.kron(basis.down, basis.across)
    g = np.hstack([each.reshape(-1, 1) * wavelets for each in slopes])
    matrix, right = g.T @ g + np.diag(np.tile(basis.weights.ravel(), 2)), g.T @ random.standard_normal(len(g))
    tensor = slopes[[0, 0, 1]] * slopes[[0, 1, 1]]
    step, exact = basis.solve(tensor, right.reshape(2, *basis.weights.shape)).ravel(), np.linalg.solve(matrix, right)
    assert np.linalg.norm(step - exact) < tolerance * np.linalg.norm(exact)
    np.testing.assert_allclose(basis.diagonal(tensor).ravel(), np.diag(matrix))


def test_the_search_finds_the_least_cost_of_all_shifts():
    image, random = texture((50, 50)), np.random.default_rng(1)
    chances, weights = random.uniform(0.3, 0.95, (8, 15, 19)), random.random((15, 19))
    chosen = BernoulliSettings(shift=3, scale=0, rotation=0, hold=0)
    costs = {}
    for x, y in np.ndindex(7, 7):
        edges = spread_edges(image[None, 12 + y - RIM : 27 + y + RIM, 12 + x - RIM : 31 + x + RIM].copy())[0]
        costs[12 + x, 12 + y] = Bernoulli(chances, edges, weights, 0.3)(np.zeros((2, 15, 19))).cost
    pose, _ = searched(image, chances, weights, Pose.similarity((15, 15)), chosen)
    assert tuple(pose((0, 0))) == min(costs, key=costs.get)


@pytest.mark.parametrize(
    ("fit", "method", "shape", "limit"),
    [
        (fit_image, "linearized", (45, 77), 0.15),
        (fit_image, "descent", (64, 64), 0.2),
        (fit_bernoulli, "linearized", (53, 50), 0.5),
        (fit_bernoulli, "descent", (53, 50), 0.5),
    ],
)
def test_a_known_deformation_is_recovered_under_other_light(fit, method, shape, limit):
    picture = texture(shape)
    image, field = deformed(picture)
    found = fit(np.pad(image // 2 + 40, [(9, 5), (20, 4)], "edge"), picture, Pose.similarity((20, 9)), method=method)
    places = np.dstack(np.indices(shape)[::-1])[5:-5, 5:-5].reshape(-1, 2)
    errors = found.carry(places + field[5:-5, 5:-5].reshape(-1, 2)) - places - (20, 9)
    assert found.converged
    assert np.linalg.norm(errors, axis=1).mean() < limit
    assert (np.diff(found.history) <= 0).all()
    assert found.cost < found.history[0] < 0
    assert np.shape(json.loads(json.dumps(found.as_json(), allow_nan=False))["mesh"]) == (9, 9, 2)


def test_the_search_finds_a_shift_a_size_and_a_turn_of_a_large_object():
    picture, centre = texture((40, 40), 3), (19.5, 19.5)
    start = Pose.similarity((60, 60), 3, 0, centre)
    true = start @ Pose.similarity((3, -2), np.exp(0.16), -0.1, centre)
    image = registered(picture, true.inverse.sampling[None], (160, 160))[0]
    found, corners = fit_bernoulli(image, picture, start), [(8, 8), (32, 8), (20, 32)]
    np.testing.assert_allclose(found.placed(corners), true(corners), atol=2)
    assert found.plot().collections[0].N == 256


def test_training_aligns_the_examples():
    random, picture = np.random.default_rng(0), np.pad(texture((20, 20)), 8, constant_values=128)
    stack = np.array([np.roll(picture, random.integers(-2, 3, 2), (0, 1)) for _ in range(70)])
    plain, aligned = (train_bernoulli(stack, align) for align in (False, True))
    np.testing.assert_array_equal(plain.mean, np.rint(stack.mean(axis=0)))
    edges = spread_edges(np.pad(stack, [(0, 0), (RIM, RIM), (RIM, RIM)], "edge"))
    np.testing.assert_allclose(plain.edges, 255 * edges.mean(axis=0), atol=0.51)
    assert plain.mean.std() < 0.8 * picture.std() < 0.9 * aligned.mean.std()


@pytest.mark.parametrize("fit", FITS)
def test_failures_are_not_convergence(fit):
    picture = texture((30, 30))
    flat = fit(np.full((40, 40), 90, np.uint8), picture)
    assert (flat.converged, flat.reason, flat.displacement.any()) == (False, FLAT, False)
    noise = np.random.default_rng(0).integers(256, size=(40, 40), dtype=np.uint8)
    assert not fit(noise, picture).converged
    hurried = fit(deformed(picture)[0], picture, steps=1, tolerance=1e-12)
    assert (hurried.converged, hurried.reason) == (False, "the cost was still falling at the last step")


def test_a_fold_and_a_slide_are_failures():
    field = np.zeros((2, 10, 10))
    assert verdict(field, True, True)["converged"]
    assert "slid" in verdict(field + 6, True, True)["reason"]
    field[1, :, 5] = 3
    assert "folds" in verdict(field, True, True)["reason"]


@pytest.mark.parametrize("fit", FITS)
def test_a_start_that_overhangs_uses_what_is_on_the_image(fit):
    picture = texture((48, 48))
    found = fit(picture[:, 18:].copy(), picture, Pose.similarity((-16.5, 1)))
    assert found.converged
    np.testing.assert_allclose(found.carry([(32, 24)]), [(14, 24)], atol=0.5)


@pytest.mark.parametrize("fit", FITS)
@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"pose": Pose.similarity((100, 0))}, DataError, "outside the image"),
        ({"template": np.zeros((20, 20), np.uint8)}, DataError, "nothing to match"),
        ({"template": np.eye(3)}, DataError, "sides must be"),
        ({"pose": np.full((2, 3), np.nan)}, SettingError, "pose"),
        ({"prior": 0}, SettingError, "prior"),
        ({"method": "newton"}, SettingError, "linearized"),
        ({"levle": 2}, SettingError, "level"),
    ],
)
def test_bad_input_is_refused(fit, change, error, message):
    with pytest.raises(error, match=message):
        fit(**{"image": texture((30, 30)), "template": texture((20, 20))} | change)


@settings(max_examples=25)
@given(st.tuples(st.integers(1, 40), st.integers(1, 40)), shapes, seeds, st.sampled_from(FITS), st.floats(0.05, 8))
def test_any_sizes_give_finite_numbers_or_a_clear_error(shape, grid, seed, fit, scale):
    random = np.random.default_rng(seed)
    image, picture = (random.integers(256, size=each, dtype=np.uint8) for each in (shape, grid))
    try:
        found = fit(image, picture, Pose.similarity((0, 0), scale), method=("descent", "linearized")[seed % 2])
    except DataError as error:
        assert "outside the image" in str(error) or "nothing to match" in str(error)
    else:
        assert np.isfinite(found.history).all() and np.isfinite(found.mesh).all()
        assert found.cost <= found.history[0]
