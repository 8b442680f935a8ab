"""Results plot themselves, with the simulator's numbers and with names as plain text."""

from dataclasses import replace

import numpy as np
import pytest
from matplotlib.text import Text
from PIL import Image

import neuronet
from neuronet.engine import Converge, Input, Maps, Module, Network, Simulator
from neuronet.errors import DataError, SettingError
from neuronet.experiments import digit_scenes, object_model
from neuronet.layers import watching
from neuronet.view import animation, probed
from neuronet.view.activity import TITLES
from neuronet.view.animation import frames
from neuronet.view.classes import plot_confusion
from neuronet.view.glyphs import plot_efficacies
from neuronet.view.maps import plot_map
from neuronet.vision.predictions import Predictions
from neuronet.vision.regions import grid_points
from neuronet.vision.scoring import Scores

NAMES = ["$x_1$", r"$\bad$", "</script>"]
CUE = NAMES[1]


@pytest.fixture(scope="module")
def data():
    return replace(neuronet.make_symbols(16, ["2", "beta", "oplus"]), labels=np.repeat(NAMES, 16))


@pytest.fixture(scope="module")
def model(data):
    return neuronet.train_detector(data, passes=10, rounds=0, units=4, features=16, model_examples=32)


@pytest.fixture(scope="module")
def scene(data):
    return neuronet.make_scene(data.images[::16], NAMES, (90, 120))


@pytest.fixture(scope="module")
def seen(model, scene):
    return model.watch(scene.image, CUE)


def names_in(plot):
    """The names that a plot shows, having checked that none is read as mathematics."""
    plot.figure.set_layout_engine("none")
    plot.figure.draw_without_rendering()
    found = [(name, text) for text in plot.figure.findobj(Text) for name in NAMES if name in text.get_text()]
    assert not any(text.get_parse_math() for _, text in found)
    return {name for name, _ in found}


@pytest.mark.parametrize("layer", TITLES)
def test_each_layer_plots_itself(seen, layer):
    ax = seen.plot(layer)
    assert ax.get_xlabel()
    assert names_in(ax) == set(NAMES if layer in ("cue", "A", "vote") else [CUE] * (layer == "image"))


def test_names_are_text_in_the_other_plots(model, data, scene):
    for plot in (
        model.plot_object_model(CUE),
        model.plot_learned(CUE, unit=1),
        model.classify(data.images).plot(data.labels),
        model.votes_at_centre(model.prepared(data.images)).plot(),
        Scores([1], [True], 1).plot(curve="roc", name=CUE),
        object_model.plot_models(model, data, ""),
        object_model.plot_recall(model, np.eye(3), ""),
        digit_scenes.plot_priming(model, scene, ""),
        digit_scenes.plot_gating(model, scene, ""),
    ):
        assert CUE in names_in(plot)


def test_one_feature_is_its_map_with_its_glyph(seen):
    alpha = int(seen.f[:256].sum(axis=(1, 2)).argmax())
    ax = seen.plot("F", unit=alpha)
    np.testing.assert_array_equal(ax.images[-1].get_array().filled(0), seen.f[alpha])
    (link,) = ax.child_axes[0].collections[0].get_segments()
    assert link[1] - link[0] == pytest.approx(seen.pair_regions[alpha % 4].mean(axis=0)[::-1])


def test_part_of_a_large_image_is_recorded_exactly(model, scene, seen, monkeypatch):
    monkeypatch.setattr(watching, "_RECORDED", (40, 50))
    part = model.watch(scene.image, CUE)
    top, left = part.corner
    assert (top or left) and (part.gated, part.named) == (seen.gated, CUE)
    for name in ("pixels", "f", "q", "s_field"):
        np.testing.assert_array_equal(getattr(part, name), getattr(seen, name)[..., top : top + 40, left : left + 50])
    assert part.plot("S").get_xlim() == (left - 0.5, left + 49.5)


def test_the_arrangements_of_faces_are_shown(scene):
    faces = neuronet.load("faces")
    seen = faces.watch(scene.image)
    np.testing.assert_array_equal(seen.q.sum(axis=0), seen.s_field)
    drawn = {each.get_label(): len(each.get_segments()) for each in faces.plot_object_model().collections}
    assert (drawn["edge, dark side"], drawn["further edge, dark side"]) == (len(seen.q), 3 * len(seen.q))


def test_the_animation_builds_up_to_the_simulators_field(seen, tmp_path, monkeypatch):
    stages = list(frames(seen))
    sums = [each.seen.s_field for each in stages if "sums" in each.heading]
    assert not sums[0].any() and (np.diff(sums, axis=0) >= 0).all() and (sums[-1] == seen.s_field).all()
    monkeypatch.setattr(animation, "frames", lambda _: [stages[0], stages[-1]])  # those whose headings hold a name
    seen.animate(tmp_path / "run.gif", seconds=2)
    with Image.open(tmp_path / "run.gif") as gif:
        assert (gif.n_frames, gif.info["duration"]) == (2, 2000)


def test_learned_edges_lie_where_their_synapses_are_strong():
    efficacies = np.zeros((4, 4, 256))
    efficacies[1, 3, 64:96] = 1  # the pairs whose first edge is darker to the east
    dark, light = plot_efficacies(efficacies, grid_points((8, 8), 2), (8, 8)).collections
    (dark,), (light,) = dark.get_segments(), light.get_segments()
    assert (dark + light).mean(axis=0) / 2 == pytest.approx([6, 2])
    assert (dark[:, 0] > light[:, 0]).all()


def test_any_layer_of_a_users_network(monkeypatch):
    network = Network()
    network.add(CUE, Input(lambda image: np.stack([image > 60, image > 180]), 2))
    network.add("both", Maps(threshold=1))
    network.add("any", Module(2))
    network.connect(CUE, "both", Converge())
    network.connect(CUE, "any", Converge())
    simulator, images = Simulator(network), np.random.default_rng(0).integers(256, size=(2, 9, 12), dtype=np.uint8)
    simulator.show(images)
    counts = (images[1] > 60) * 1 + (images[1] > 180)

    def shown(layer, **options):
        return np.ma.filled(neuronet.plot_layer(simulator, layer, trial=1, **options).images[-1].get_array(), 0)

    monkeypatch.setattr(probed, "_AT_ONCE", 50)
    np.testing.assert_array_equal(shown(CUE, image=images[1]), counts)
    monkeypatch.setattr(probed, "_FAMILY", 1)
    np.testing.assert_array_equal(shown(CUE), counts)
    np.testing.assert_array_equal(shown(CUE, unit=0), counts > 0)
    np.testing.assert_array_equal(shown("both", what="field"), counts)
    bars = neuronet.plot_layer(simulator, "any", what="field", trial=1).patches
    assert [bar.get_height() for bar in bars] == [(counts > 0).sum(), (counts > 1).sum()]
    assert names_in(neuronet.plot_layer(simulator, CUE)) == {CUE}
    for options, cause in ({"unit": 2}, "from 0 to 1"), ({"trial": 2}, "trial"), ({"image": images[0, :5]}, "under"):
        with pytest.raises(SettingError, match=cause):
            neuronet.plot_layer(simulator, CUE, **options)


def test_a_lone_unit_of_a_large_map_is_not_lost():
    on = np.zeros((1500, 2100), bool)
    on[1499, 7] = True
    shown = plot_map(on).images[0].get_array()
    assert shown.sum() == 1 and max(shown.shape) <= 500


def test_confusions_are_counted_and_the_commonest_listed():
    ax = Predictions(np.array(["1", "2", "3"]), np.ones(3)).plot([1, 1, 1])
    assert ax.images[0].get_array().tolist() == [[1, 1, 1], [0, 0, 0], [0, 0, 0]]
    right = [str(k) for k in range(293)]
    ax = plot_confusion([*right, "5", CUE, CUE], [*right, "6", "7", "7"])
    assert [text.get_text() for text in ax.get_legend().get_texts()] == [f"1. {CUE} as 7: 2", "2. 5 as 6: 1"]
    assert CUE in names_in(ax)


@pytest.mark.parametrize("networks", [1, 2])
def test_recording_a_curve_leaves_the_training_as_it_was(data, networks):
    curve, settings = neuronet.LearningCurve({CUE: data}), {"passes": 2, "units": 2, "networks": networks}
    plain, recorded = (neuronet.train_classifier(data, record=each, **settings) for each in (None, curve))
    np.testing.assert_array_equal(*(each.simulator().synapses("W", "A")[...] for each in (plain, recorded)))
    assert (curve.presentations[0], curve.presentations[-1]) == (0, 2 * networks * len(data))
    assert curve.rates[CUE][0] < curve.rates[CUE][-1] == plain.classify(data.images).accuracy(data.labels)
    assert names_in(curve.plot()) == {CUE}


def test_bad_requests_name_their_cause(model, seen, data, tmp_path):
    for request, cause in (
        (lambda: seen.plot("Z"), "unknown layer 'Z'"),
        (lambda: seen.plot("F", unit=999), "a unit of F"),
        (lambda: seen.plot("S", unit=0), "not of S"),
        (lambda: seen.animate(tmp_path / "run.mp4"), "end in .gif"),
        (lambda: model.watch(seen.image), "choose a cue"),
        (lambda: model.plot_learned("cat"), "unknown class 'cat'"),
        (lambda: model.plot_learned(CUE, unit=4), "from 0 to 3"),
        (lambda: plot_confusion([1], [1, 2]), "2 predictions and 1 true"),
        (lambda: neuronet.LearningCurve(data.images), "labels"),
        (lambda: neuronet.LearningCurve(data).plot(), "empty"),
        (lambda: neuronet.train_classifier(data, record=True), "record must be"),
    ):
        with pytest.raises((SettingError, DataError), match=cause):
            request()
