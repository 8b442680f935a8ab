"""The experiments on trees at their quick size, with what chapter 9 predicts of their figures."""

import numpy as np
import pytest
from PIL import Image

from neuronet.errors import SettingError
from neuronet.experiments.catalogue import run


def quick(name, folder, plots):
    report = run(name, quick=True, out=folder)
    assert set(plots) <= set(report.plots)
    for plot in report.plots:
        with Image.open(report.folder / f"{plot}.png") as image:
            assert np.asarray(image.convert("L")).std() > 10
    assert all(each["published"] is None for each in report.figures.values())  # the quick tasks are not the book's
    return {name: each["value"] for name, each in report.figures.items()}


def test_many_trees_beat_one_and_a_lower_m_gives_better_single_trees(tmp_path):
    figures = quick("tree-digits", tmp_path, ["table-9.1", "table-9.5", "rate-by-trees", "mistakes"])
    for protocol in ("table-9.1-q20", "table-9.1-relational-q20-k8", "table-9.2-all", "table-9.4-boosted-m10"):
        assert figures[f"{protocol}-rate"] > figures[f"{protocol}-single-rate"] + 0.05
    assert figures["table-9.3-m1-single-rate"] > figures["table-9.3-m20-single-rate"]


def test_spreading_and_more_queries_help_a_tree(tmp_path):
    figures = quick("tree-symbols", tmp_path, ["table-9.6", "one-node", "one-split", "five-trees"])
    assert figures["table-9.6-s15-single-rate"] > figures["table-9.6-s3-single-rate"] + 0.1
    assert figures["table-9.7-q1000-single-rate"] > figures["table-9.7-q20-single-rate"]
    assert min(figures["tuned-absolute-rate"], figures["tuned-relational-rate"]) > 0.9


def test_clutter_hurts_and_the_top_five_console(tmp_path):
    figures = quick("tree-clutter", tmp_path, ["rates", "examples"])
    for method in ("book-absolute", "book-relational"):
        assert figures[f"{method}-0-pieces-rate"] > figures[f"{method}-4-pieces-rate"] + 0.05
        assert figures[f"{method}-4-pieces-top-5"] > figures[f"{method}-4-pieces-rate"]


def test_the_error_falls_as_the_margin_grows(tmp_path):
    figures = quick("tree-margins", tmp_path, ["digits", "symbols"])
    assert figures["digits-power-of-margin"] < 0 and figures["digits-r-squared"] > 0.5
    assert figures["symbols-median-nu-over-gamma"] > 2


def test_both_classifiers_gain_from_more_examples(tmp_path):
    figures = quick("trees-and-network", tmp_path, ["errors", "seconds"])
    for name in ("network", "trees", "trees-without-copies"):
        assert figures[f"all-{name}-rate"] > max(figures[f"3-{name}-rate"], 0.85)


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("tree-symbols", {"trees": "querys=3"}, "did you mean queries"),
        ("tree-digits", {"train": 0}, "train must be"),
        ("trees-and-network", {"examples": "many"}, "examples must list"),
    ],
)
def test_a_wrong_setting_is_refused_before_any_work(name, changes, message, tmp_path):
    with pytest.raises(SettingError, match=message):
        run(name, out=tmp_path, **changes)
