"""Every experiment at its quick size, with what the chapter predicts of its figures."""

import json
from functools import cache

import numpy as np
import pytest
from PIL import Image

from neuronet.errors import SettingError
from neuronet.experiments import common
from neuronet.experiments.catalogue import EXPERIMENTS, run
from neuronet.experiments.field_histograms import chosen_thresholds
from neuronet.experiments.synapse_theory import agreement

both_presets = pytest.mark.parametrize("preset", ["book", "tuned"])


@pytest.fixture(scope="module")
def quick(tmp_path_factory):
    return cache(lambda name: run(name, quick=True, out=tmp_path_factory.mktemp(name)))


def values(report, prefix):
    named = report.figures.items()
    return {name.removeprefix(f"{prefix}-"): each["value"] for name, each in named if name.startswith(f"{prefix}-")}


@pytest.mark.parametrize("name", list(EXPERIMENTS)[:6])  # the chapter's own
def test_figures_and_plots_are_saved_for_book_and_then_tuned(quick, name):
    report = quick(name)
    saved = json.loads((report.folder / "figures.json").read_text())
    assert saved == report.as_json()
    presets = [figure.split("-")[0] for figure in saved["figures"]]
    assert presets == sorted(presets) and set(presets) == {"book", "tuned"}
    assert len(report.plots) >= 2
    for plot in report.plots:
        with Image.open(report.folder / f"{plot}.png") as image:
            assert np.asarray(image.convert("L")).std() > 10


@both_presets
def test_evoking_a_class_recalls_features_of_that_class(quick, preset):
    for prefix in (preset, f"{preset}-symbols"):
        figures = values(quick("object-model"), prefix)
        assert figures["fewest-features"] > 0
        assert figures["frequency-on-class"] > 1.5 * figures["frequency-off-class"]
        assert figures["recalls-own-model"] > 0.5


@both_presets
def test_classes_differ_in_how_many_units_favour_them(quick, preset):
    figures = values(quick("pq-scatter"), preset)
    assert 0 < 1.5 * figures["fewest-beyond"] < figures["most-beyond"]
    assert 0 < figures["class-0-frequent-beyond"] < figures["class-0-beyond"]


@both_presets
def test_field_dependent_learning_evens_out_the_fields(quick, preset):
    figures = values(quick("field-histograms"), preset)
    assert figures["field-relative-spread"] < figures["plain-relative-spread"] / 2
    assert figures["field-tied-votes"] < figures["plain-tied-votes"]
    assert min(figures["field-rate"], figures["plain-class-thresholds-rate"]) > 0.75


def test_a_threshold_for_each_class_separates_what_one_cannot():
    classes = np.arange(300) % 3
    fields = np.random.default_rng(0).integers(10, size=(300, 3, 5)) + 20 * np.eye(3, dtype=int)[classes, :, None]
    fields += np.array([0, 100, 200])[:, None]
    rates = {
        name: np.mean((fields > row[:, None]).sum(axis=2).argmax(axis=1) == classes)
        for name, row in chosen_thresholds(fields, classes).items()
    }
    assert rates["class-thresholds"] > 0.95 and rates["best-threshold"] < 0.7


# The rho of equation 11.5 is barely above the cut for "frequent", so among those alone even chance would be right.
@pytest.mark.parametrize("case", ["book-11.5", "book-11.7-frequent", "book-11.9-frequent", "tuned-11.7-frequent"])
def test_the_equations_predict_enabled_synapses_better_than_chance(quick, case):
    figures = values(quick("synapse-theory"), case)
    assert figures["jaccard"] > 1.5 * figures["chance-jaccard"] > 0


def test_an_equation_that_does_not_apply_gives_no_figures(quick):
    assert not values(quick("synapse-theory"), "tuned-11.9")


def test_agreement_is_at_chance_for_unrelated_synapses():
    random = np.random.default_rng(0)
    ratio, p = random.random(100_000) * 1.25, np.ones(100_000)
    assert agreement([(ratio, ratio > 1, p)])["jaccard"] == 1
    unrelated = agreement([(ratio, random.permutation(ratio > 1), p)])
    assert unrelated["jaccard"] == pytest.approx(unrelated["chance-jaccard"], rel=0.05)


@both_presets
def test_rates_are_high_except_on_shuffled_labels(quick, preset):
    report = quick("classification-rates")
    figures = values(report, preset)
    assert min(figures[f"{row}-rate"] for row in ("digits", "boosted", "symbols")) > 0.75
    assert figures["shuffled-rate"] < 0.35
    assert all(each["published"] is None for each in report.figures.values())  # a few symbols are not the book's task


@both_presets
def test_gating_recognizes_what_a_fixed_or_ungated_window_cannot(quick, preset):
    figures = values(quick("digit-scenes"), preset)
    blind = max(figures["fixed-window-rate"], figures["ungated-rate"])
    assert min(figures["bottom-up-rate"], figures["top-down-rate"]) > blind + 0.2
    assert figures["cued-selected"] > 0.6 and figures["candidates-a-pixel"] < 0.05
    assert figures["wrong-cue-true-name"] > 0.5


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("pq-scatter", {"network": "sprea=3"}, "did you mean spread"),
        ("pq-scatter", {"network": "spread"}, "KEY=VALUE"),
        ("pq-scatter", {"show": "0 8"}, "from 0 to 7"),
        ("pq-scatter", {"train": 0}, "train must be"),
        ("object-model", {"test": 3}, "too few"),
        ("classification-rates", {"rows": "digits,faces"}, "unknown row"),
        ("digit-scenes", {"objects": 8}, "wrong cue"),
    ],
)
def test_a_wrong_setting_is_refused_and_nothing_is_written(tmp_path, name, changes, message):
    with pytest.raises(SettingError, match=message):
        run(name, quick=True, out=tmp_path, **changes)
    assert not any(tmp_path.iterdir())


def test_changes_reach_the_network_and_held_out_images_are_new():
    settings = common.Settings(data="symbols", classes=3, units=4, network="spread=3, stride=4 chance=0.5")
    train, test = settings.split()
    model = settings.untrained("tuned", "classifier", train)
    assert (model.settings.spread, model.settings.stride, model.settings.chance) == (3, 4, 0.5)
    assert model.subsets.shape == (3, 4)
    assert not {image.tobytes() for image in train.images} & {image.tobytes() for image in test.images}


@pytest.mark.real_data
def test_real_digits_are_reported_beside_the_published_rate(tmp_path):
    changes = {"preset": "tuned", "rows": "digits", "part": "held-out", "train": 3000, "test": 1000, "passes": 2}
    figure = run("classification-rates", out=tmp_path, **changes).figures["tuned-digits-rate"]
    assert figure["value"] > figure["published"] == 0.94
