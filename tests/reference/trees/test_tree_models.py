"""Trees on images as users meet them: from Python, as estimators, as files and from the command line."""

import json
import pickle
import re
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.sparse import csr_array
from sklearn.utils.estimator_checks import check_estimator

import neuronet
from neuronet.data.model_file import read_model, write_model
from neuronet.errors import DataError, SettingError
from neuronet.experiments.cli import main
from neuronet.reference.trees import preset, train_trees

FORMATS = Path(__file__).parents[1] / "formats"
NAMES = ["alpha", "2", "8", "psi", "infty"]
SMALL = {"trees": 20, "copies": 3, "pool": 1024, "looks": 3}
KINDS = {
    "tuned": SMALL,
    "relational": SMALL | {"arrangements": "relational"},
    "codes": {"preset": "book", "features": "codes", "preprocessing": "nist", "trees": 30, "stride": 2},
    "vote": {"preset": "book", "boost": 1, "aggregate": "vote", "trees": 30, "stride": 4, "depth": 3},
    "relational-codes": SMALL | {"arrangements": "relational", "features": "codes", "preprocessing": "none"},
}


@pytest.fixture(scope="module")
def train():
    return neuronet.make_symbols(24, NAMES)


@pytest.fixture(scope="module")
def fresh():
    return neuronet.make_symbols(12, NAMES, seed=1)


@pytest.fixture(scope="module")
def model(train):
    return neuronet.train_classifier(train, method="trees", **SMALL)


def resized(images):
    """Dark on light, and of several sizes."""
    return [255 - np.asarray(Image.fromarray(each).resize((34 + k % 3, 36 + k % 2))) for k, each in enumerate(images)]


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_learns_from_unequal_images_and_survives_a_file(kind, train, fresh, tmp_path):
    model, images = train_trees(resized(train.images), train.labels, **KINDS[kind]), resized(fresh.images)
    assert model.classify(images).accuracy(fresh.labels) > 0.85
    model.save(tmp_path / "a.model")
    for copy in (neuronet.load(tmp_path / "a.model"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(copy.probabilities(images), model.probabilities(images))
        copy.save(tmp_path / "b.model")
        assert (tmp_path / "a.model").read_bytes() == (tmp_path / "b.model").read_bytes()


@pytest.mark.parametrize("kind", ["trees-absolute", "trees-relational"])
def test_a_stored_model_gives_its_answers(kind):
    image = neuronet.load_image(FORMATS / "scene.png")
    expected = json.loads((FORMATS / "trees.json").read_text())[kind]
    crops = [image[:32, :32], image[10:50, 20:70], image]
    np.testing.assert_allclose(neuronet.load(FORMATS / f"{kind}.model").probabilities(crops), expected, atol=1e-5)


def test_an_answer_does_not_depend_on_the_other_images(model, fresh):
    images = np.tile(fresh.images, (6, 1, 1))
    together = model.probabilities(images, threads=3)
    np.testing.assert_allclose(together.sum(axis=1), 1, rtol=1e-5)
    np.testing.assert_array_equal(together[-1:], model.probabilities(images[-1]))
    np.testing.assert_array_equal(together[[3, 9]], model.probabilities([images[3], images[0][:9], images[9]])[::2])
    one_look = model.probabilities_on_grid(model.prepared(images))
    np.testing.assert_array_equal(one_look, model.forest.aggregate(model.leaves(images)))
    assert not np.allclose(one_look, together)


def test_the_top_classes_come_best_first(model, fresh):
    top, best = model.top(fresh.images, 3), model.classify(fresh.images)
    assert top.labels.shape == (60, 3) and (np.diff(top.scores) <= 0).all()
    assert (top.labels[:, 0] == best.labels).all() and (top.scores[:, 0] == best.scores).all()
    assert sorted(model.top(fresh.images[0], 99).labels[0]) == sorted(NAMES)


def test_learning_with_clutter_helps_in_clutter():
    names = neuronet.data.symbols.NAMES[:20]
    train, test = neuronet.make_symbols(12, names), neuronet.make_symbols(10, names, seed=1, clutter=6)
    plain, taught = (
        train_trees(255 - train.images, train.labels, trees=30, copies=12, pool=2048, looks=1, clutter=pieces)
        .classify(255 - test.images)
        .accuracy(test.labels)
        for pieces in (0, 8)
    )
    assert taught > plain + 0.05


@pytest.mark.parametrize("arrangements", ["absolute", "relational"])
def test_one_class_and_blank_images_work(arrangements, train):
    alone = train_trees(train.images[:1], ["only"], arrangements=arrangements, **SMALL).classify(train.images[-2:])
    assert alone.labels.tolist() == ["only", "only"] and alone.scores.tolist() == [1, 1]
    blank = train_trees(np.zeros((4, 9, 9), np.uint8), list("abbb"), arrangements=arrangements, **SMALL | {"boost": 0})
    np.testing.assert_allclose(blank.probabilities(train.images[0]), [[0.25, 0.75]], rtol=1e-5)


def test_wrong_requests_are_named(model, train):
    for error, message, call in [
        (DataError, "needs labels", lambda: train_trees(train.images)),
        (DataError, "on the grid", lambda: model.probabilities_on_grid(train.images[:, 1:])),
        (SettingError, "did you mean queries", lambda: train_trees(train, querys=3)),
        (SettingError, "wedges must be even", lambda: train_trees(train, wedges=7)),
        (SettingError, "need a reference grid", lambda: train_trees(train, preprocessing="none")),
        (SettingError, "only relational trees", lambda: model.arrangement(train.images[0])),
        (SettingError, "is a classifier", lambda: model.detect(train.images[0])),
        (SettingError, "is a classifier", lambda: neuronet.compare(model, train.images[0])),
    ]:
        with pytest.raises(error, match=message):
            call()


@pytest.mark.parametrize(
    "spoil",
    [
        lambda header, arrays: header.update(labels=["a"]),
        lambda header, arrays: header["settings"].update(code_side=2),
        lambda header, arrays: header["settings"].update(code_depth=2),
        lambda header, arrays: header["framing"].update(grid=[10**6, 10**6]),
        lambda header, arrays: arrays.pop("nodes"),
        lambda header, arrays: arrays.update(pool=arrays["pool"] + 10**6),
        lambda header, arrays: arrays.update(pool=arrays["pool"][:3]),
        lambda header, arrays: arrays.update(nodes=arrays["nodes"] / 1),
    ],
)
def test_contents_that_do_not_fit_are_refused(spoil, tmp_path):
    header, arrays = read_model(FORMATS / "trees-relational.model")
    spoil(header, arrays)
    write_model(tmp_path / "bad.model", header, arrays)
    with pytest.raises(DataError, match=r"bad\.model: not a usable trees model"):
        neuronet.load(tmp_path / "bad.model")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_the_estimator_over_matrices_keeps_scikit_learns_contract():
    check_estimator(neuronet.BinaryTreesClassifier(5))


def test_dense_sparse_and_packed_matrices_give_the_same_trees():
    matrix = np.random.default_rng(0).random((400, 24)) < 0.5
    labels = np.array(["none", "one", "both"])[matrix[:, 3].astype(int) + matrix[:, 20]]
    answers = []
    for form, packed in ((matrix, False), (csr_array(matrix), False), (np.packbits(matrix, 1, "little"), True)):
        estimator = neuronet.BinaryTreesClassifier(9, queries=6, packed=packed).fit(form[:300], labels[:300])
        assert estimator.score(form[300:], labels[300:]) > 0.95
        answers.append(estimator.predict_proba(form))
    np.testing.assert_array_equal(answers[1:], answers[:2])


@pytest.mark.parametrize("arrangements", ["absolute", "relational"])
def test_the_estimator_over_images_keeps_the_type_of_its_labels(arrangements, train, fresh):
    numbers = np.repeat([10, 9, 100, -1, 2], 24)  # their order as text is another
    one, three = (
        neuronet.TreesClassifier(arrangements, settings=SMALL, threads=n).fit(list(train.images), numbers)
        for n in (1, 3)
    )
    assert one.score(fresh.images, numbers[::2]) > 0.9 and one.predict_top(fresh.images, 2).shape == (60, 2)
    np.testing.assert_array_equal(one.predict_proba(fresh.images), three.predict_proba(fresh.images))
    with pytest.raises(DataError, match="one label for each"):
        one.fit(train.images, numbers[1:])


def test_the_command_line_trains_and_classifies_without_scikit_learn(model, train, fresh, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, data in (("train", train), ("fresh", fresh)):
        np.savez(name, images=data.images, labels=data.labels)
    changes = [f"--set={key}={value}" for key, value in SMALL.items()]
    with pytest.raises(SystemExit, match="0"):
        main(["train", "classifier", "train.npz", "-o", "a.model", "--method", "trees", *changes])
    command = [sys.executable, "-X", "importtime", "-m", "neuronet", "classify", "a.model", "fresh.npz", "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    scores = [each["score"] for each in json.loads(done.stdout)["predictions"]]
    assert scores == pytest.approx(model.classify(fresh.images).scores, abs=1e-3)
    assert "reference.trees" in done.stderr and "sklearn" not in done.stderr and "matplotlib" not in done.stderr


def test_the_manuals_example_runs_and_its_table_is_the_presets(tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[3] / "docs/trees.md").read_text()
    monkeypatch.chdir(tmp_path)
    exec("\n".join(part.split("```")[0] for part in page.split("```python\n")[1:]), {})
    assert float(capsys.readouterr().out.split()[0]) > 0.9
    rows = re.findall(r"^\| `(\w+)` \|[^|]*\| (\S+) \| (\S+) \|$", page, re.M)
    assert [row[0] for row in rows] == list(asdict(preset()))
    for column, name in enumerate(("tuned", "book"), 1):
        assert preset("tuned", {row[0]: row[column] for row in rows}) == preset(name)


@pytest.mark.real_data
def test_trees_name_mnist_digits():
    train, test = neuronet.load_data("mnist"), neuronet.load_data("mnist:test")
    model = train_trees(train.images[:20_000], train.labels[:20_000], copies=3)
    assert model.classify(test.images).accuracy(test.labels) > 0.99
