"""HMAX and the pixel SVM as users meet them: training, stages, plots, files, estimators and errors."""

import ast
import json
import pickle
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import neuronet
from neuronet.data.model_file import read_model, write_model
from neuronet.errors import DataError, SettingError, TooLargeError
from neuronet.experiments.cli import main
from neuronet.reference import hmax
from neuronet.reference.hmax import train_hmax
from neuronet.reference.hmax.estimators import HmaxClassifier, PixelSVMClassifier
from neuronet.view.hmax import plot_bands, plot_filters, plot_prototypes

FORMATS = Path(__file__).parents[1] / "formats"
NAMES = ["alpha", "2", "8", "psi"]
SMALL = {"prototypes": 48, "bands": 3}


@pytest.fixture(scope="module")
def train():
    return neuronet.make_symbols(12, NAMES)


@pytest.fixture(scope="module")
def fresh():
    return neuronet.make_symbols(8, NAMES, seed=1)


@pytest.fixture(scope="module")
def model(train):
    return neuronet.train_classifier(train, method="hmax", prototypes=96)


def stripes(count, seed):
    """Upright and level stripes, in images of many shapes, with the labels 10 and 2."""
    random, images = np.random.default_rng(seed), []
    for k in range(count):
        places = np.indices(shape := random.integers(30, 50, 2))[k % 2] / shape[k % 2]
        images.append((128 + 80 * np.sin(25 * places) + random.normal(0, 9, shape)).astype(np.uint8))
    return images, np.array([10, 2])[np.arange(count) % 2]


def test_small_symbols_of_several_classes_are_named(model, fresh):
    named = model.classify(fresh.images)
    assert named.accuracy(fresh.labels) > 0.9 and model.settings.height == 48
    assert named.scores.min() > 0 and 0.5 < np.median(named.scores) < 1


def test_the_memos_model_cuts_from_one_class_if_asked(train):
    images = np.concatenate([train.images[:3], np.zeros((3, 32, 32), np.uint8)])
    model = train_hmax(images, list("aaabbb"), preset="book", source="a", **SMALL)
    assert all(model.prototypes[k].any() for k in range(48)) and model.prepared(images[0]).shape == (140, 140)
    assert "".join(model.classify(images).labels) == "aaabbb"


def test_the_stages_follow_from_each_other(model, fresh):
    image = fresh.images[0]
    s1, c1, c2 = model.s1(image), model.c1(image), model.c2(image)[0]
    assert s1.shape == (16, 48, 48, 4) and [len(band) for band in c1] == [12, 10, 8, 7, 6, 6, 5, 5]
    cell = s1[2:4, 15:25, 20:30].max(axis=(0, 1, 2))
    assert np.allclose(c1[1][3, 4], cell / (np.linalg.norm(cell) + 0.1))
    for number, (band, row, column) in list(enumerate(model.matches(image).places))[::19]:
        s2 = model.s2(image, number)
        assert c2[number] == pytest.approx(max(map(np.max, s2)), rel=1e-4) == s2[band][row, column]


def test_answers_depend_on_the_seed_but_not_on_threads_or_company(train, fresh):
    one, two, other = (
        HmaxClassifier(settings=SMALL, seed=seed, threads=threads).fit(train.images, train.labels)
        for seed, threads in ((0, 1), (0, 3), (1, 1))
    )
    c2 = one.transform(fresh.images)
    assert np.array_equal(c2, two.transform(fresh.images)) and np.array_equal(c2[5:6], two.transform(fresh.images[5:6]))
    assert np.array_equal(one.decision_function(fresh.images), two.decision_function(fresh.images))
    assert not np.allclose(c2, other.transform(fresh.images))


@pytest.mark.parametrize("resize", [True, False])
def test_flat_tiny_and_long_images_get_sound_answers(train, resize):
    model = train_hmax(train, resize=resize, **SMALL)
    odd = [np.full(shape, 200, np.uint8) for shape in ((1, 1), (5, 5), (40, 40), (1, 9000), (900, 2))]
    c2 = model.c2([*odd, np.zeros((40, 40), np.uint8)])
    assert np.allclose(c2, c2[0], atol=1e-4) and np.isfinite(model.classify(odd).scores).all()


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"prototyps": 3}, SettingError, "did you mean prototypes"),
        ({"bands": 1}, SettingError, "source_band"),
        ({"penalty": 0}, SettingError, "penalty must be"),
        ({"preset": "memo"}, SettingError, "unknown preset"),
        ({"source": "cat"}, SettingError, "unknown source 'cat'"),
        ({"seed": -1}, SettingError, "seed must be"),
        ({"height": 10, "prototypes": 4}, DataError, "need 11 pixels"),
        ({"labels": ["a"] * 48}, DataError, "two classes"),
    ],
)
def test_wrong_training_is_refused(train, changes, error, message):
    with pytest.raises(error, match=message):
        train_hmax(train, **changes)


def test_other_mistakes_are_named(model, train):
    with pytest.raises(DataError, match="images are flat"):
        train_hmax(np.full((4, 30, 30), 99, np.uint8), [0, 0, 1, 1], **SMALL)
    with pytest.raises(DataError, match="needs labels"):
        train_hmax(train.images)
    with pytest.raises(TooLargeError, match="lower height"):
        train_hmax(np.zeros((2, 2, 100), np.uint8), [0, 1], height=2048)
    with pytest.raises(SettingError, match="prototype must be"):
        model.s2(train.images[0], 96)
    with pytest.raises(SettingError, match="classifier"):
        model.detect(train.images[0])


def test_the_plots_show_the_stages(model, fresh):
    stages = model.plot(fresh.images[0], band=1, prototype=7)
    assert np.array_equal(stages.axes[1].images[0].get_array(), model.s1(fresh.images[0])[2, ..., 1])
    assert stages.axes[9].images[0].get_array().max() == pytest.approx(model.c2(fresh.images[0])[0, 7], rel=1e-4)
    assert len(plot_bands(model, fresh.images[0]).axes) == 32 and len(plot_prototypes(model, range(7)).axes) == 7
    plot_filters().savefig(file := BytesIO())
    assert np.asarray(Image.open(file).convert("L")).std() > 10


def test_the_command_line_trains_saves_and_classifies(train, tmp_path, capsys):
    np.savez(data := tmp_path / "data.npz", images=train.images, labels=train.labels)
    path = tmp_path / "hmax.model"
    for command in (
        ["train", "classifier", str(data), "-o", str(path), "--method", "hmax", "--set", "prototypes=30"],
        ["classify", str(path), str(data), "--json"],
    ):
        with pytest.raises(SystemExit, match="0"):
            main(command)
    printed = [each["score"] for each in json.loads(capsys.readouterr().out)["predictions"]]
    assert printed == pytest.approx(train_hmax(train, prototypes=30).classify(train.images).scores, abs=1e-3)


def test_only_training_and_the_estimators_import_scikit_learn():
    for path in Path(hmax.__file__).parent.glob("*.py"):
        imports = [each for each in ast.parse(path.read_text()).body if isinstance(each, ast.Import | ast.ImportFrom)]
        assert any(
            name in ast.unparse(each) for each in imports if not each.is_lazy for name in ("sklearn", "estimators")
        ) == (path.name == "estimators.py")


def test_the_stored_model_gives_its_answers():
    kept, model = json.loads((FORMATS / "hmax.json").read_text()), neuronet.load(FORMATS / "hmax.model")
    with Image.open(FORMATS / "hmax.png") as strip:
        images = np.split(np.asarray(strip), len(kept["labels"]), axis=1)
    assert model.classify(images).labels.tolist() == kept["labels"]
    np.testing.assert_allclose(model.margins(images), kept["margins"], atol=1e-3)


@pytest.mark.parametrize(
    "name", ["prototypes-8", "widths", "svm-mean", "svm-scaling", "svm-support", "svm-counts", "svm-dual"]
)
@pytest.mark.parametrize("damage", [lambda array: array[..., 1:], lambda array: array * np.nan])
def test_a_damaged_file_is_refused(name, damage, tmp_path):
    header, arrays = read_model(FORMATS / "hmax.model")
    write_model(path := tmp_path / "damaged.model", header, arrays | {name: damage(arrays[name])})
    with pytest.raises(DataError, match=r"damaged\.model: not a usable hmax model"):
        neuronet.load(path)


@pytest.mark.parametrize(
    ("estimator", "grid"),
    [
        (HmaxClassifier(settings=SMALL), {"seed": [0, 1]}),
        (PixelSVMClassifier(pixels=400), {"kernel": ["linear", "rbf"]}),
    ],
)
def test_the_estimators_keep_scikit_learns_contract_on_images_of_mixed_sizes(estimator, grid):
    (images, labels), (others, truth) = stripes(8, 0), stripes(6, 1)
    with pytest.raises(NotFittedError):
        clone(estimator).predict(others)
    assert cross_val_score(make_pipeline(estimator), images, labels, cv=2, scoring="roc_auc").min() == 1
    best = pickle.loads(pickle.dumps(GridSearchCV(estimator, grid, cv=2).fit(images, labels).best_estimator_))
    assert np.array_equal(best.predict(others), truth)
    assert np.array_equal(best.decision_function(others) > 0, truth == 10)
    for wrong, message in ((labels[1:], "one label for each"), (labels * 0, "two classes")):
        with pytest.raises(DataError, match=message):
            clone(estimator).fit(images, wrong)


def test_c2_can_feed_another_classifier():
    pipeline = make_pipeline(HmaxClassifier(settings=SMALL), StandardScaler(), LogisticRegression())
    assert pipeline.fit(*stripes(8, 0)).score(*stripes(6, 1)) == 1
