import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

import numpy as np
import pytest

import neuronet
from neuronet.data.record import Dataset
from neuronet.data.scenes import scatter
from neuronet.data.symbols import NAMES
from neuronet.errors import DataError, SettingError
from neuronet.layers.detector_learning import learn_object_models
from neuronet.layers.plain_windows import PlainWindows
from neuronet.layers.presets import preset
from neuronet.vision.examples import Examples, learn_framing
from neuronet.vision.scoring import match


def test_the_whole_loop_finds_and_names_everything_in_a_scene(detector, scene):
    found = detector.detect(scene.image)
    assert match(found, scene.labels, scene.boxes).tolist() == [True] * 5
    assert [each.score for each in found] == sorted((each.score for each in found), reverse=True)


def test_a_cue_finds_its_own_object(detector, scene):
    for label in scene.labels:
        (found,) = detector.detect(scene.image, target=label)
        assert found.label == label
        assert match([found], scene.labels, scene.boxes).all()


def test_a_wrong_cue_still_gives_the_true_name(detector, fresh):
    model, seven = deepcopy(detector), fresh.images[fresh.labels == "7"][:1]
    model.set_threshold("S", 8)
    assert [each.label for each in model.detect(neuronet.make_scene(seven, ["7"]).image, target="2")] == ["7"]


def test_larger_and_inverted_objects_are_found(detector, fresh):
    scene = neuronet.make_scene(fresh.images[::40], fresh.labels[::40], (220, 260), scales=(1.6, 2.6), seed=1)
    found = detector.detect(scene.image)
    assert match(found, scene.labels, scene.boxes).tolist() == [True] * 3
    assert detector.detect(255 - scene.image) == found


def test_minus_infinity_returns_every_candidate(detector, scene):
    everything = detector.detect(scene.image, threshold=-np.inf)
    assert everything[:5] == detector.detect(scene.image)
    assert detector.detect(scene.image, threshold=2) == []


@pytest.mark.parametrize("shape", [(1, 1), (5, 300), (16, 193), (64, 64)])
def test_small_and_blank_images_are_not_errors(detector, shape):
    assert detector.detect(np.zeros(shape, np.uint8)) == []
    noise = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    assert all(each.label in detector.labels for each in detector.detect(noise, threshold=-np.inf))
    assert detector.classify(noise).labels[0] in detector.labels


def test_the_threshold_of_c_changes_both_detect_and_classify(detector, scene, fresh):
    model = deepcopy(detector)
    model.set_threshold("C", 1)
    before, after = detector.classify(fresh.images), model.classify(fresh.images)
    assert (before.scores != after.scores).mean() > 0.9
    assert model.detect(scene.image) != detector.detect(scene.image)
    cues = [each.search([scene.image], each.labels)[0].tolist() for each in (model, detector)]
    assert cues[0] != cues[1]
    model.set_threshold("C", 0)
    with pytest.raises(SettingError, match="tau must be at most features"):
        model.set_threshold("S", 500)
    assert model.settings == detector.settings
    assert model.detect(scene.image) == detector.detect(scene.image)


def test_gated_trials_give_what_each_would_alone(detector, scene):
    places, together = detector.search([scene.image], detector.labels)
    simulator = detector.simulator()
    simulator.show(scene.image)
    for k in range(0, len(places), len(places) // 6):
        simulator.gate("S", places[k : k + 1])
        simulator.step()
        assert detector.vote(simulator).scores.max() == together.scores[k]


def test_a_lone_object_is_recognized_anywhere(detector, fresh):
    scenes, _ = scatter(fresh.images, (70, 90))
    assert detector.recognize(scenes).accuracy(fresh.labels) >= 0.95


def test_threads_may_share_a_model(detector, scene):
    model = deepcopy(detector)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(model.detect, [scene.image] * 8)) == [detector.detect(scene.image)] * 8


def test_evoking_a_class_recalls_its_own_model_among_293():
    data, settings = neuronet.make_symbols(16), preset(job="detector", changes={"units": 1, "model_examples": 16})
    model = neuronet.Model(settings, NAMES, learn_framing(data.images, settings.grid))
    classes = np.repeat(np.arange(293), 16)
    examples = Examples.framed(model.framing, data.images, classes)
    learn_object_models(model, PlainWindows(model, examples, None, np.random.default_rng(0)))
    simulator = model.simulator()
    simulator.clamp("A", model.patterns(np.arange(293)))
    recalled = simulator.probe("M")[...].reshape(293, -1)
    assert (recalled.sum(axis=1) == settings.features).all()
    assert len(np.unique(recalled, axis=0)) == 293

    simulator = model.simulator()
    simulator.show(neuronet.make_symbols(6, seed=1).images)
    simulator.gate("S")
    frequency = simulator.probe("W")[...].reshape(293, 6, -1).sum(axis=1, dtype=np.float32)
    found = recalled.astype(np.float32) @ frequency.T
    rank = (found > found.diagonal()[:, None]).sum(axis=1)
    assert np.mean(rank < 3) > 0.9


def test_the_seed_alone_fixes_a_model_file(symbols, tmp_path):
    script = (
        "import neuronet, sys; data = neuronet.make_symbols(32, ['2', '7', 'beta', 'heartsuit', 'oplus']);"
        "neuronet.train_classifier(data, passes=2, units=30).save(sys.argv[1])"
    )
    environment = os.environ | {"NUMBA_NUM_THREADS": "3"}
    subprocess.run([sys.executable, "-c", script, tmp_path / "there"], check=True, env=environment)
    for seed in (0, 1):
        neuronet.train_classifier(symbols, passes=2, units=30, seed=seed).save(tmp_path / str(seed))
    assert (tmp_path / "there").read_bytes() == (tmp_path / "0").read_bytes() != (tmp_path / "1").read_bytes()


def test_shuffled_labels_give_chance(symbols, fresh):
    labels = np.random.default_rng(0).permutation(symbols.labels)
    rates = [
        neuronet.train_classifier(symbols.images, each, passes=5).classify(fresh.images).accuracy(fresh.labels)
        for each in (symbols.labels, labels)
    ]
    assert rates[0] > 0.95
    assert rates[1] < 0.4


def test_a_detector_learns_from_anchors_and_reports_them(symbols):
    crops = np.pad(symbols.images[symbols.labels == "heartsuit"], [(0, 0), (30, 10), (5, 35)])
    anchors = np.array([[9.0, 9], [22, 9], [15.5, 22]])
    data = Dataset(crops, None, ["crop"] * len(crops), np.tile(anchors + np.array([5, 30]), (len(crops), 1, 1)))
    model = neuronet.train_detector(data, passes=20, rounds=0, units=16)
    image = np.zeros((100, 140), np.uint8)
    image[50:82, 80:112] = neuronet.make_symbols(1, ["heartsuit"], seed=1).images[0]
    best = model.detect(image)[0]
    assert best.label == "object"
    np.testing.assert_allclose(best.anchors, anchors + np.array([80, 50]), atol=4)


def test_pickling_keeps_a_model(detector, scene):
    assert pickle.loads(pickle.dumps(detector)).detect(scene.image) == detector.detect(scene.image)


def test_mistakes_are_named(detector, symbols, scene):
    with pytest.raises(SettingError, match="unknown class 'gamma'"):
        detector.detect(scene.image, target="gamma")
    with pytest.raises(SettingError, match="train detector"):
        neuronet.train_classifier(symbols, passes=1).detect(scene.image)
    with pytest.raises(DataError, match="needs labels"):
        neuronet.train_classifier(symbols.images)
    with pytest.raises(DataError, match="two classes"):
        neuronet.train_classifier(symbols.images[:3], ["a"] * 3)
