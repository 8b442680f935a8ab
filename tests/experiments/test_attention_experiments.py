"""The experiments on attention and damage at their quick size, with what the network must show in them."""

import pytest

from neuronet.errors import SettingError
from neuronet.experiments.catalogue import run


def figures(report):
    return {name.removeprefix("tuned-"): each["value"] for name, each in report.figures.items()}


def test_match_to_sample_needs_the_priming_of_q(tmp_path):
    report = run("match-to-sample", quick=True, out=tmp_path, preset="tuned")
    found = figures(report)
    assert found["intact-target-delay"] > 0.9 and found["intact-target-ungated"] < 0.5
    assert found["intact-target-end"] > 0.8 and found["intact-target-selected"] == 1
    assert found["cut-target-end"] < 0.1 and found["cut-target-selected"] == 0
    assert '"curves":[["target"' in (report.folder / "tuned.html").read_text()


def test_priming_acts_from_q_on_and_receptive_fields_grow(tmp_path):
    found = figures(run("recordings", quick=True, out=tmp_path))
    assert all(found[f"{name}-primed"] == found[f"{name}-unprimed"] > 0 for name in "ECF")
    assert all(found[f"{name}-primed"] > 0 == found[f"{name}-unprimed"] for name in "MQSUW")
    assert 0 == found["M-field-pixels"] < found["E-field-pixels"] < found["Q-field-pixels"]


def test_priming_shortens_the_search(tmp_path):
    found = figures(run("visual-search", quick=True, out=tmp_path))
    assert found["primed-like-fixations-7"] < 2.5 < found["unprimed-like-fixations-7"]
    assert found["primed-like-found"] == found["unprimed-like-found"] == 1


def test_rates_fall_with_damage_to_the_network_and_to_the_image(tmp_path):
    found = figures(run("lesions", quick=True, out=tmp_path))
    assert all(found[f"{part}-lost-0.5"] > 0.8 > 0.5 > found[f"{part}-lost-1"] for part in ("A", "W", "synapses"))
    for method in ("", "counting-"):
        assert found[f"{method}occlusion-0"] > 0.6 > found[f"{method}occlusion-0.65"]


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("lesions", {"shares": "0 50"}, "from 0 to 1"),
        ("visual-search", {"distractors": "3"}, "at least two"),
        ("match-to-sample", {"classes": 2}, "at least 3"),
    ],
)
def test_a_setting_that_leaves_no_experiment_is_refused(tmp_path, name, changes, message):
    with pytest.raises(SettingError, match=message):
        run(name, quick=True, out=tmp_path, **changes)
