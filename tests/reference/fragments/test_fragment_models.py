"""Fragment models as users meet them. `formats/fragments.model` and its answers are never made again."""

import json
import pickle
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from PIL import Image
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import neuronet
from neuronet.data.collections import uiuc_cars
from neuronet.data.model_file import read_model, write_model
from neuronet.data.record import Dataset
from neuronet.errors import DataError, SettingError
from neuronet.experiments.cli import main
from neuronet.reference.fragments import detector_training, train_fragment_detector, train_fragments
from neuronet.view.fragments import plot_parts

FORMATS = Path(__file__).parents[1] / "formats"
SMALL = {"candidates": 200, "part_candidates": 12, "fragments": 6, "parts": 2, "examples": 0, "grid": 32}
FLAT = SMALL | {"depth": 1}
MARK = np.kron(np.random.default_rng(0).integers(2, size=(6, 6)) * 200 + 20, np.ones((4, 4))).astype(np.uint8)


def clutter(seed, count, rows=48, columns=48):
    blocks = np.random.default_rng(seed).integers(256, size=(count, rows // 3, columns // 3), dtype=np.uint8)
    return blocks.repeat(3, 1).repeat(3, 2)


def photographs(seed, count=16):
    """Clutter, of which the first half holds the mark near its middle."""
    images = clutter(seed, 2 * count)
    for image, (top, left) in zip(images, np.random.default_rng(seed).integers(9, 16, (count, 2)), strict=False):
        image[top : top + 24, left : left + 24] = MARK
    return images, np.repeat(["mark", "clutter"], count)


@pytest.fixture(scope="module", autouse=True)
def little_scenery():
    with pytest.MonkeyPatch.context() as patch:
        for name, value in (("_SIDE", 100), ("_SHEETS", 2), ("_WINDOWS", 96)):
            patch.setattr(detector_training, name, value)
        yield


@pytest.fixture(scope="module")
def model():
    return neuronet.train_classifier(*photographs(0), method="fragments", **SMALL)


@pytest.fixture(scope="module")
def detector():
    return neuronet.train_detector(
        np.stack([MARK] * 2), method="fragments", background=clutter(1, 9), **SMALL | {"examples": 12, "grid": 24}
    )


def scene():
    image = clutter(2, 1, 90, 120)[0]
    image[10:34, 80:104], image[35:83, 12:60] = MARK, MARK.repeat(2, 0).repeat(2, 1)
    return image


@pytest.mark.parametrize("name", ["tuned", "book"])
def test_an_object_is_told_from_clutter(name):
    learned, (images, labels) = train_fragments(*photographs(0), preset=name, **SMALL), photographs(1)
    assert learned.objects == ("mark",) and learned.classify(images).accuracy(labels) >= 0.9
    np.testing.assert_allclose(learned.probabilities(images).sum(axis=1), 1)


def test_names_and_order_change_nothing(model):
    images, labels = photographs(0)
    renamed = train_fragments(images[::-1], np.where(labels == "mark", "a", "b")[::-1], **SMALL)
    assert renamed.objects == ("a",)
    np.testing.assert_array_equal(renamed.fields(images), model.fields(images)[:, ::-1])
    assert train_fragments(images, labels, object="clutter", **FLAT).objects == ("clutter",)


def test_threads_and_batches_change_nothing(monkeypatch):
    images, labels = photographs(0, 48)
    alone = []
    for threads in (1, 3):
        monkeypatch.setattr("neuronet.compiled.all_cores", lambda threads=threads: threads)
        learned = train_fragments(images, labels, **SMALL, screen=16)
        alone.append(learned.fields(images))
    np.testing.assert_array_equal(*alone)
    np.testing.assert_array_equal(learned.fields(images[70]), alone[0][70:71])


def test_several_classes_of_28x28_figures():
    train, test = (neuronet.make_symbols(12, ["2", "8", "alpha"], seed) for seed in (0, 1))
    learned = train_fragments(train.images[:, 2:30, 2:30], train.labels, **FLAT | {"fragments": 12})
    assert (
        learned.objects == learned.labels and learned.classify(test.images[:, 2:30, 2:30]).accuracy(test.labels) > 0.85
    )
    assert learned.parts(test.images[0, 2:30, 2:30])[0].response > 0
    with pytest.raises(SettingError, match="name a class"):
        learned.tree()


def test_mixed_sizes():
    images, labels = photographs(0)
    mixed = [
        np.asarray(Image.fromarray(each).resize((40 + k % 3 * 20, 50 + k % 2 * 9))) for k, each in enumerate(images)
    ]
    learned = train_fragments(mixed, labels, **FLAT | {"fragments": 24})
    assert learned.classify(photographs(1)[0]).accuracy(labels) >= 0.9


@pytest.mark.parametrize("shape", [(1, 1), (3, 2), (2, 300), (60, 60)])
def test_tiny_and_flat_images_hold_no_object(model, detector, shape):
    image = np.full(shape, 90, np.uint8)
    assert model.classify(image).labels.tolist() == ["clutter"] and detector.detect(image) == []
    assert np.isfinite([part[1:] for part in model.parts(image)]).all()


@pytest.mark.parametrize("shape", [(3, 3), (2, 40)])
def test_one_tiny_example_of_each_class_is_enough(shape):
    images = np.random.default_rng(0).integers(256, size=(2, *shape), dtype=np.uint8)
    assert train_fragments(images, [0, 1], **SMALL).classify(list(images)).labels.tolist() == ["0", "1"]


@pytest.mark.parametrize(
    ("labels", "changes", "message"),
    [
        ("ab" * 120, {"examples": 0}, "flat, or all alike"),
        ("aaaa", {}, "need two classes"),
        ("abcc", {"object": "a"}, "between two classes"),
        ("abab", {"object": "c"}, "unknown object 'c'"),
        ("abab", {"fragmets": 3}, "did you mean fragments"),
        ("abab", {"smallest": 0.9}, "must not be above largest"),
        ("abab", {"depth": 0}, "depth must be"),
        ("abab", {"seed": -1}, "seed must be"),
        ("abab", {"preset": "memo"}, "unknown preset"),
    ],
)
def test_what_cannot_be_learned_is_refused(labels, changes, message):
    with pytest.raises(neuronet.NeuronetError, match=message):
        train_fragments(np.zeros((len(labels), 9, 9), np.uint8), list(labels), **FLAT | changes)


def test_parts_follow_the_object(model):
    images = clutter(3, 2)
    images[0, 12:36, 9:33] = images[1, 12:36, 15:39] = MARK
    first, second = (np.array([(p.x, p.y) for p in model.parts(image) if len(p.node) == 1]) for image in images)
    assert np.median(second - first, axis=0) == pytest.approx([6, 0], abs=1.6)  # a pixel of the grid
    assert model.parts(images[0])[0].response == pytest.approx(np.tanh(model.fields(images[0])[0, 1]))


def test_the_tree_and_its_drawings(model):
    tree, image = model.tree(), photographs(1)[0][0]
    parts = model.parts(image)
    assert nx.is_arborescence(tree) and len(nx.dag_longest_path(tree, weight=None)) == 3 and len(tree[()]) == 6
    assert [part.node for part in parts] == list(tree)
    shown = sum(not node or node[0] < 2 for node in tree)
    assert len(model.plot(most=2).images) == len(plot_parts(image, parts, most=2).patches) == shown


def test_scenes_are_searched_at_several_scales(detector):
    found = detector.detect(scene())
    truth = neuronet.Truth(np.array([[80, 10, 24, 24], [12, 35, 48, 48]]))
    assert neuronet.score([found], [truth]).equal_error_recall == 1
    everything = detector.detect(scene(), -np.inf, "object")
    assert len(everything) > len(found) and [each for each in everything if each.score >= 0] == found
    assert {each.width for each in detector.searching(smallest_scale=1).detect(scene())} == {24}
    for each in everything[:4]:
        root = detector.parts(scene(), detection=each)[0]
        assert root[1:] == pytest.approx((np.tanh(each.score), each.x, each.y, each.width, each.height), abs=1e-5)
    with pytest.raises(SettingError, match="unknown object class"):
        detector.detect(scene(), target="car")
    with pytest.raises(SettingError, match="this model made"):
        detector.parts(scene(), detection=neuronet.Detection("object", 0, 0, 0, 5, 5, ()))


def test_a_detector_of_two_classes_from_anchors_and_no_background():
    images, points = clutter(4, 8, 60, 60), np.array([[6, 6], [17, 6], [11.5, 17]])
    corners = np.random.default_rng(0).integers(14, 22, (8, 2))
    for k, (x, y) in enumerate(corners):
        images[k, y : y + 24, x : x + 24] = MARK if k % 2 else 255 - MARK
    data = Dataset(images, np.array(["dark", "light"] * 4), list("abcdefgh"), corners[:, None] + points)
    learned = train_fragment_detector(data, **FLAT | {"grid": 24, "examples": 12, "mining": 1, "fragments": 12})
    best = learned.searching(smallest_scale=0.7).detect(scene())[0]
    assert best.label == "light" and abs(best.anchors - (points + np.array([80, 10]))).max() < 4


def test_the_estimator():
    images, labels = photographs(0)
    numbers, estimator = (labels == "clutter") * 7, neuronet.FragmentsClassifier(settings=FLAT)
    pipeline = make_pipeline(FunctionTransformer(np.invert), clone(estimator))
    assert cross_val_score(pipeline, images, numbers, cv=2, scoring="roc_auc").min() > 0.9
    search = GridSearchCV(estimator, {"seed": [0, 1]}, cv=2).fit(list(images), numbers)
    copy = pickle.loads(pickle.dumps(search.best_estimator_))
    np.testing.assert_array_equal(copy.predict(images), numbers)
    np.testing.assert_array_equal(copy.decision_function(images), search.decision_function(images))


def test_the_command_line(tmp_path, capsys, detector):
    def run(*words):
        with pytest.raises(SystemExit) as end:
            main([str(word) for word in words])
        assert not end.value.code
        return capsys.readouterr().out

    images, labels = photographs(0)
    np.savez(data := tmp_path / "set.npz", images=images, labels=labels)
    changes = [f"--set={key}={value}" for key, value in FLAT.items()]
    run("train", "classifier", data, "-o", path := tmp_path / "a.model", "--method", "fragments", *changes)
    assert json.loads(run("classify", path, data, "--json"))["accuracy"] == 1
    detector.save(path)
    Image.fromarray(scene()).save(picture := tmp_path / "scene.png")
    assert json.loads(run("detect", path, picture, "--json")) == [each.as_json() for each in detector.detect(picture)]


@pytest.mark.real_data
def test_cars_are_told_from_other_crops():
    cars = uiuc_cars()
    images, labels = np.concatenate([cars.positives.images[:500], cars.negatives.images]), np.repeat(["a", "b"], 500)
    learned = train_fragments(images[::8], labels[::8], examples=0)
    assert learned.objects == ("a",) and learned.classify(images[4::8]).accuracy(labels[4::8]) > 0.93


def test_a_file_of_format_3_gives_its_answers():
    stored, answers = neuronet.load(FORMATS / "fragments.model"), json.loads((FORMATS / "fragments.json").read_text())
    image = neuronet.load_image(FORMATS / "scene.png")
    found = stored.detect(image, -np.inf)[:4]
    assert [each.label for each in found] == answers["labels"]
    np.testing.assert_allclose(
        [(each.score, each.x, each.y, each.width) for each in found], answers["found"], atol=1e-4
    )
    np.testing.assert_allclose(stored.fields([image[:32, :32], image[20:52, 30:62]]), answers["fields"], atol=1e-4)


@pytest.mark.parametrize(
    ("name", "index", "value", "message"),
    [
        ("0-layout", (1, 3), 99, "does not fit in its parent"),
        ("0-layout", (1, 5), 0, "does not fit in its parent"),
        ("0-layout", (0, 0), 1, "not a tree"),
        ("0-layout", (1, 1), 1, "do not fit each other"),
        ("0-numbers", (1, 2), np.nan, "not finite"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, name, index, value, message):
    header, arrays = read_model(FORMATS / "fragments.model")
    arrays[name] = arrays[name].copy()
    arrays[name][index] = value
    write_model(tmp_path / "bad.model", header, arrays)
    with pytest.raises(DataError, match=message):
        neuronet.load(tmp_path / "bad.model")
