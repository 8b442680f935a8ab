"""The promised rates, with default settings."""

import numpy as np
import pytest

import neuronet
from neuronet.data.collections import cmu_mit, uiuc_cars
from neuronet.data.scenes import scatter
from neuronet.vision.scoring import match

pytestmark = pytest.mark.real_data


def rate(model, name):
    test = neuronet.load_data(name, "test")
    return model.classify(test.images).accuracy(test.labels)


def test_mnist():
    model = neuronet.train_classifier("mnist")
    assert model.settings.upright
    assert rate(model, "mnist") >= 0.992
    assert rate(model, "usps") >= 0.9


def test_mnist_without_slant_removal_centred_and_anywhere():
    model, test = neuronet.train_classifier("mnist", upright=False), neuronet.load_data("mnist:test")
    centred = rate(model, "mnist")
    assert centred >= 0.988
    assert model.recognize(scatter(test.images, (60, 60))[0]).accuracy(test.labels) >= centred - 0.01


def test_a_digit_is_evoked_found_gated_and_named():
    train, test = neuronet.load_data("mnist"), neuronet.load_data("mnist:test")
    model = neuronet.train_detector(train.images[:10_000], train.labels[:10_000], passes=6)
    hits = []
    for k in range(100):
        scene = neuronet.make_scene(test.images[4 * k :][:4], test.labels[4 * k :][:4], clutter=15, seed=k)
        best = model.detect(scene.image, target=scene.labels[0])[:1]
        hits.append(any(match(best, scene.labels, scene.boxes)) and best[0].label == scene.labels[0])
    assert np.mean(hits) >= 0.9


def test_293_symbols():
    assert rate(neuronet.train_classifier("symbols"), "symbols") >= 0.95


def curves(model, truths):
    return neuronet.score([model.detect(path, -np.inf) for path in truths], list(truths.values()))


def test_the_shipped_model_finds_more_faces_than_opencvs_default_cascade():
    scores = curves(neuronet.load("faces"), cmu_mit("test"))
    assert (np.array([scores.recall_at(false) for false in (5, 15, 33)]) > (0.712, 0.822, 0.865)).all()


def test_cars_are_learned_from_crops():
    cars = uiuc_cars()
    model = neuronet.train_detector(cars.positives, background=cars.negatives)
    assert curves(model, cars.test).equal_error_recall >= 0.96
