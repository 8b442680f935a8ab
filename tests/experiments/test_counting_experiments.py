"""The experiments on the counting detector at their quick sizes, with what chapter 8 predicts of their figures."""

import numpy as np
import pytest
from PIL import Image

from neuronet.errors import SettingError
from neuronet.experiments.brain_slices import outline_anchors
from neuronet.experiments.catalogue import run
from neuronet.experiments.script_e import drawing


@pytest.fixture
def quick(tmp_path):
    def figures(name):
        report = run(name, quick=True, out=tmp_path)
        assert len(report.plots) >= 2
        for plot in report.plots:
            with Image.open(report.folder / f"{plot}.png") as image:
                assert np.asarray(image.convert("L")).std() > 10
        return {name: each["value"] for name, each in report.figures.items()}

    return figures


def test_the_script_e_is_found_among_symbols(quick):
    figures = quick("script-e")
    for preset in ("book", "tuned"):
        assert figures[f"{preset}-final-recall"] > 0.7
        assert figures[f"{preset}-final-precision"] >= max(figures[f"{preset}-steps-precision"], 0.6)


def test_the_script_e_is_whole_and_centred():
    ink = np.argwhere(drawing() > 128)
    assert np.ptp(ink, axis=0)[0] > np.ptp(ink, axis=0)[1]
    assert abs((ink.min(axis=0) + ink.max(axis=0)) / 2 - 79.5).max() < 2


def test_the_anchors_of_a_head_lie_on_its_outline():
    rows, columns = np.indices((200, 200))
    head = (np.hypot((rows - 90) / 70, (columns - 110) / 50) < 1) | (rows + columns < 9)
    x, y = outline_anchors(head.astype(np.uint8) * 99).T
    assert np.allclose(np.hypot((y - 90) / 70, (x - 110) / 50), 1, atol=0.05)


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("script-e", {"counting": "rhoo=1"}, "did you mean rho"),
        ("object-views", {"objects": 11}, "objects must be"),
        ("candidate-density", {"images": 0}, "images must be"),
    ],
)
def test_wrong_settings_are_refused_before_any_data_is_read(name, changes, message, tmp_path):
    with pytest.raises(SettingError, match=message):
        run(name, out=tmp_path, **changes)


@pytest.mark.real_data
def test_richer_features_pass_fewer_candidates(quick):
    figures = quick("candidate-density")
    assert figures["complexity-1-tau"] > figures["complexity-2-tau"] > figures["complexity-3-tau"]
    assert figures["complexity-1-candidates-a-pixel"] > 3 * figures["complexity-3-candidates-a-pixel"]
    assert 0 < figures["complexity-1-false-a-pixel"] < figures["complexity-1-patches-a-pixel"]


@pytest.mark.real_data
def test_the_votes_peak_at_the_face(quick):
    figures = quick("hough-stages")
    assert figures["count-at-the-face"] > figures["highest-count-elsewhere"] > figures["mean-count"]
    assert figures["count-at-the-face"] >= figures["tau"]


@pytest.mark.real_data
def test_one_prototype_covers_the_nearby_views(quick):
    figures = quick("object-views")
    for preset in ("book", "tuned"):
        assert figures[f"{preset}-recall-at-10-degrees"] == 1 > figures[f"{preset}-recall-at-60-degrees"]


@pytest.mark.real_data
def test_the_heads_of_other_patients_are_found(quick):
    figures = quick("brain-slices")
    assert figures["rightly-placed"] >= 0.75 and figures["features-found"] > 0.5
