"""The memo's comparison: its sets, what its splits share, and a quick run."""

import numpy as np
import pytest
from PIL import Image

from neuronet.data.collections import pictures_of
from neuronet.errors import DataError, SettingError
from neuronet.experiments import caltech_comparison
from neuronet.experiments.caltech_methods import SharedC1, trained
from neuronet.experiments.caltech_sets import Part, disturbed, split, validation_cut
from neuronet.experiments.catalogue import Report, run


def test_the_quick_run_finds_no_leak_and_that_hmax_bears_a_shift(tmp_path):
    report = run("caltech-comparison", quick=True, out=tmp_path)
    figures = {name: each["value"] for name, each in report.figures.items()}
    assert figures["leak-drawn-raw-auc"] > 0.99 and abs(figures["leak-drawn-auc"] - 0.5) < 0.15
    for method in ("svm", "fragments", "hmax", "network", "trees"):
        assert figures[f"{method}-drawn-auc-best"] >= figures[f"{method}-drawn-auc"] > 0.9
        assert figures[f"{method}-examples-5-auc"] > 0.7 and figures[f"{method}-image-seconds"] > 0
    assert figures["hmax-shift-0.25-auc"] > figures["svm-shift-0.25-auc"] + 0.15
    assert set(report.plots) == {"table-2", "roc", "examples", "disturbances"}


def test_the_table_has_the_mean_spread_and_best_beside_the_memos():
    perfect, fair = np.array([[0, 0, 1], [0, 1, 1]]), np.array([[0, 0.2, 1], [0, 0.8, 1]])
    caltech_comparison.report_table({("leaves", "hmax"): [perfect, fair]}, report := Report("", {}))
    assert report.figures["hmax-leaves-auc"] == {"value": pytest.approx(0.9), "published": 0.982}
    assert report.figures["hmax-leaves-error"] == {"value": pytest.approx(0.2), "published": 0.0515}
    assert report.figures["hmax-leaves-auc-spread"]["value"] == pytest.approx(0.02**0.5)
    assert [report.figures[f"hmax-leaves-{each}-best"]["value"] for each in ("auc", "error")] == [1, 0]


def test_splits_differ_and_their_parts_share_no_image():
    (train, test), (other, _) = split("drawn", 0), split("drawn", 1)
    parts = [{image.tobytes() for image in part.images} for part in (*validation_cut(train), test)]
    assert list(map(len, parts)) == [28, 12, 80] and len(set.union(*parts)) == 120
    assert not np.array_equal(train.images, other.images)


@pytest.mark.parametrize("method", ["hmax", "hmax-book"])
def test_sharing_c1_changes_no_score(method):
    (train, test), shared = (part.first(3) for part in split("drawn")), SharedC1()
    alone, first, again = (
        trained(method, train, {"prototypes": 16, "height": 50}, 0, each)(test.images)
        for each in (None, shared, shared)
    )
    assert np.array_equal(alone, first) and np.array_equal(alone, again)


def test_disturbances_move_scale_and_cover_by_their_amounts():
    images = np.zeros((2, 70, 70), np.uint8)
    images[1, 25:45, 25:45] = 255
    part, random = Part(images, np.array(["background", "object"])), np.random.default_rng(0)
    moved = np.argwhere(disturbed(part, "shift", 0.2, random)[1]).mean(axis=0) - 34.5
    assert np.hypot(*moved) == pytest.approx(14, abs=1)
    assert (disturbed(part, "scale", 1.4, random)[1] > 127).sum() == pytest.approx(28**2, rel=0.05)
    assert 0 < (disturbed(part, "clutter", 30, random)[1] > 0).sum() < 400 == (images > 0).sum()


def test_missing_pictures_are_named(tmp_path, monkeypatch):
    monkeypatch.setenv("NEURONET_DATA", str(tmp_path))
    (tmp_path / "caltech/leaves").mkdir(parents=True)
    Image.new("L", (9, 9)).save(leaf := tmp_path / "caltech/leaves/1.jpg")
    assert pictures_of("leaves") == [leaf]
    with pytest.raises(DataError, match=r"no files faces/\*\.jpg"):
        pictures_of("faces")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"sets": "cats"}, "unknown set 'cats'"),
        ({"methods": ""}, "unknown method"),
        ({"examples": "few"}, "examples must list"),
        ({"study_splits": 4}, "study_splits must be"),
        ({"hmax": "band=3"}, "did you mean bands"),
    ],
)
def test_a_wrong_setting_is_refused_before_any_work(changes, message, tmp_path):
    with pytest.raises(SettingError, match=message):
        run("caltech-comparison", out=tmp_path, **changes)


@pytest.mark.real_data
def test_real_leaves_leak_until_they_are_prepared(tmp_path):
    figures = run("caltech-comparison", out=tmp_path, sets="leaves", parts="leak", scored="held-out").figures
    assert figures["leak-leaves-raw-auc"]["value"] > 0.99 and abs(figures["leak-leaves-auc"]["value"] - 0.5) < 0.12
