"""Detectors for photographs, on made ones: a long, lopsided object in blotchy scenery."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

import neuronet
from neuronet.data.datasets import Dataset, dataset
from neuronet.errors import DataError
from neuronet.layers.detector_learning import _model_and_windows
from neuronet.layers.presets import preset

QUICK = {"passes": 60, "rounds": 1, "searched": 1500, "features": 24, "model_stride": 2}


def scenery(rng, shape):
    return np.clip(128 + 250 * gaussian_filter(rng.normal(size=shape), 2), 0, 255).astype(np.uint8)


def cart(rng, lopsided=True):
    crop, (y, x) = scenery(rng, (20, 44)), np.ogrid[:20, :44]
    crop[6:14, 4:40] = rng.integers(190, 250)
    crop[2:6, 5 if lopsided else 15 : 19 if lopsided else 29] = 30
    for wheel in (10, 21) if lopsided else (10, 33):
        crop[np.hypot(y - 14, x - wheel) < 4] = 10
    return crop


@pytest.fixture(autouse=True)
def little_scenery(monkeypatch):
    monkeypatch.setattr("neuronet.layers.arrangement_learning._WINDOWS", 1500)
    monkeypatch.setattr("neuronet.layers.photo_windows._SHEET", 256)


@pytest.mark.parametrize("with_background", [True, False])
def test_a_long_object_is_learned_from_crops_and_found_at_another_size(with_background):
    rng = np.random.default_rng(0)
    background = [scenery(rng, (90, 120)) for _ in range(5)] if with_background else None
    model = neuronet.train_detector([cart(rng) for _ in range(20)], background=background, **QUICK)
    assert model.settings.complexity == 3 and model.framing.grid[1] > 2 * model.framing.grid[0]
    image = scenery(rng, (120, 200))
    image[10:30, 20:64], image[60:100, 90:178] = cart(rng), cart(rng).repeat(2, 0).repeat(2, 1)
    truth = neuronet.Truth(np.array([[20, 10, 44, 20], [90, 60, 88, 40]]))
    assert neuronet.score([model.detect(image, -np.inf)], [truth]).recall_at(0) == 1
    assert model.detect(np.full((50, 70), 9, np.uint8)) == model.detect(np.zeros((1, 1), np.uint8)) == []


@pytest.mark.parametrize("lopsided", [True, False])
def test_only_a_symmetric_object_is_shown_mirrored(lopsided):
    rng = np.random.default_rng(0)
    crops = dataset([cart(rng, lopsided) for _ in range(20)])
    _, windows = _model_and_windows(crops, [], lambda job: preset("tuned", job), 0)
    assert windows.mirror == (not lopsided)


def test_too_few_photographs_are_refused():
    rng = np.random.default_rng(0)
    with pytest.raises(DataError, match=r"too few examples.* 2 of 'van'"):
        neuronet.train_detector([cart(rng) for _ in range(8)], ["cart"] * 6 + ["van"] * 2)


def test_the_shipped_faces_model_finds_the_face_in_a_portrait():
    from matplotlib.cbook import get_sample_data

    model = neuronet.load("faces")
    (found,) = model.detect(get_sample_data("grace_hopper.jpg", asfileobj=False))
    assert found.label == "face"
    np.testing.assert_allclose(found.anchors, [(222, 191), (306, 188), (265, 275)], atol=20)
    assert model.settings.complexity == 3
    assert model.detect(np.zeros((200, 300), np.uint8)) == []


@pytest.mark.parametrize(("method", "changes"), [("network", QUICK), ("counting", {"copies": 300, "rounds": 1})])
def test_long_crops_with_anchors_keep_their_shape_and_report_the_anchors(method, changes):
    rng, marks = np.random.default_rng(0), np.array([[10.0, 14], [21, 14], [38, 7]])
    data = Dataset([cart(rng) for _ in range(20)], None, ["cart"] * 20, np.tile(marks, (20, 1, 1)))
    model = neuronet.train_detector(data, method=method, background=[scenery(rng, (200, 200))], **changes)
    image = scenery(rng, (120, 200))
    image[60:100, 90:178] = cart(rng).repeat(2, 0).repeat(2, 1)
    best = model.detect(image, -np.inf)[0]
    assert best.width > 2 * best.height
    np.testing.assert_allclose(best.anchors, 2 * marks + (90.5, 60.5), atol=7)
