"""Training and using a counting detector, on symbols."""

import json
import pickle
import re
import subprocess
import sys
import tracemalloc
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn.naive_bayes import BernoulliNB

from neuronet.data.datasets import Dataset
from neuronet.data.model_file import read_model
from neuronet.data.scenes import make_scene
from neuronet.data.symbols import NAMES as ALL_NAMES
from neuronet.data.symbols import make_symbols, prototypes
from neuronet.errors import DataError, SettingError
from neuronet.reference.counting import CountingDetector, candidate_centres, preset, train_counting_detector
from neuronet.reference.counting.instantiation import mapped
from neuronet.reference.counting.storage import contents, rebuilt
from neuronet.reference.counting.views import Views, examples_of
from neuronet.reference.trees.estimators import BinaryTreesClassifier
from neuronet.vision.edges import Edges
from neuronet.vision.scoring import Truth, match, score
from neuronet.vision.warp import warp

SMALL = {"examples": 40, "copies": 200, "rounds": 2}
NAMES = ["alpha", "upper-r"]
(R,) = prototypes(["upper-r"])
POINTS = np.array([[8.0, 8], [23, 8], [15.5, 24]])  # x, y on the prototype
HERE = Path(__file__).parent


def posed(scale, angle, centre=(60, 70), shape=(120, 150)):
    """An image with the R at a known pose, and where its three points lie."""
    linear = scale * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    back = np.linalg.inv(linear)
    image = warp(R[None], [np.column_stack([back, 15.5 - back @ centre])], shape)[0]
    return image, ((POINTS[:, ::-1] - 15.5) @ linear.T + centre)[:, ::-1]


@pytest.fixture(scope="module")
def detector():
    others = make_symbols(1, ALL_NAMES[::2][:16] + ALL_NAMES[100::2]).images
    return train_counting_detector(make_symbols(20, NAMES), background=others, **SMALL)


@pytest.fixture(scope="module")
def examples():
    images, anchors = zip(*(posed(1.2 + k / 10, (k - 6) / 20) for k in range(12)), strict=True)
    return Dataset(np.array(images), None, [f"{k}.png" for k in range(12)], np.array(anchors))


@pytest.fixture(scope="module")
def anchored(examples):
    return train_counting_detector(examples, preset="book", span=0.5)


def scene_of(seed):
    symbols = make_symbols(1, [*NAMES, "3", "x", "oplus"], seed=seed)
    return make_scene(symbols.images, symbols.labels, (150, 200), clutter=6, scales=(1, 1.5))


@pytest.fixture(scope="module")
def scene():
    return scene_of(1)


def test_each_class_is_found_and_named_in_a_scene(detector, scene):
    scenes = [scene_of(seed) for seed in range(1, 16)]
    rates = score([detector.detect(each.image) for each in scenes], [Truth(each.boxes[:2], NAMES) for each in scenes])
    assert rates.at(0.5).recall > 0.8 and rates.at(0.5).precision > 0.7
    assert [each.label for each in detector.detect(scene.image, target="alpha")] == ["alpha"]
    scores = [each.score for each in detector.detect(scene.image, -np.inf)]
    assert scores == sorted(scores, reverse=True) and 0 <= scores[-1] < 0.5 < scores[0] <= 1


@pytest.mark.parametrize(("scale", "angle"), [(1, 0), (1.5, 0.24), (2.6, -0.24)])
def test_the_triangle_box_and_instantiation_follow_the_pose(anchored, scale, angle):
    image, points = posed(scale, angle)
    (full,) = anchored.instantiations(image)
    assert [full.detection] == anchored.detect(image)
    assert abs(full.detection.anchors - points).max() < 2 * scale
    assert full.detection.width == pytest.approx(32 * scale, rel=0.15)
    assert np.allclose(full.points[~full.found], mapped(full.pose, full.model_points)[~full.found])
    assert full.found.mean() > 0.6
    assert abs(full.points - mapped(full.pose, full.model_points)).max() < 2.5 * scale
    upright = anchored.instantiations(posed(1.2, 0)[0])[0].registered(posed(1.2, 0)[0])
    for method in ("affine", "spline"):
        assert np.corrcoef(full.registered(image, method).ravel(), upright.ravel())[0, 1] > 0.7


def test_splines_pass_through_the_points_that_were_found(anchored):
    (full,) = anchored.instantiations(posed(1.5, 0.1)[0])
    bent = replace(full, points=full.model_points + np.sin(full.model_points[:, ::-1] / 5))
    assert np.allclose(bent.into_image(full.model_points, "spline", 0)[full.found], bent.points[full.found])
    with pytest.raises(DataError, match="three found points"):
        replace(full, found=np.zeros_like(full.found)).into_image(full.model_points, "spline")
    with pytest.raises(SettingError, match="affine, spline"):
        full.into_image(full.model_points, "cubic")


def test_registration_brings_the_edges_of_all_poses_together(examples):
    settings, random = preset("book"), np.random.default_rng(0)
    views = Views.of(examples_of(examples, np.zeros(12, int), settings)[0], np.arange(12), 24, settings, random)

    def agreement(some):
        frequencies = np.unpackbits(some.registered_edges(Edges(), 0)[:, None], axis=1).mean(axis=0)
        return (frequencies**2).sum() / frequencies.sum()

    unmoved = np.tile(np.eye(2, 3) - np.array([0, 0, (views.images.shape[1] - 32) // 2]), (24, 1, 1))
    assert agreement(views) > 1.4 * agreement(replace(views, to_grid=unmoved))


def test_raw_hits_are_the_candidates_of_the_count_maps(anchored):
    image = posed(1.5, 0)[0]
    hits, maps = anchored.hits(image), anchored.count_maps(image)
    assert len(hits) > len(anchored.detect(image, -np.inf)) > 0
    for level, counts in enumerate(maps):
        here = hits[hits.places[:, 0] == level]
        assert np.array_equal(here.places[:, 1:], candidate_centres(anchored.sparse_model(), counts))
        assert np.array_equal(here.counts, counts[tuple(here.places[:, 1:].T)])


def test_polarities_and_scales_are_searched_on_request(anchored):
    image = posed(2.6, 0)[0]
    assert anchored.detect(255 - image) == [] and anchored.searching(smallest_scale=0.7).detect(image) == []
    both = anchored.searching(both_polarities=True)
    (dark,), (light,) = both.instantiations(255 - image), both.instantiations(image)
    assert np.allclose(dark.points, light.points, atol=3) and dark.found.mean() > 0.6
    with pytest.raises(SettingError, match="setting of a search"):
        anchored.searching(grid=40)


def test_one_long_prototype_is_enough():
    prototype = np.hstack(prototypes(["alpha", "upper-r", "3"]))
    detector = train_counting_detector([prototype], preset="book", grid=56, step_two="features", final=False)
    (found,) = detector.detect(np.pad(prototype, [(30, 40), (50, 20)]))
    assert detector.model().template.features == detector.sparse_model().features
    assert np.allclose([found.x, found.y, found.width, found.height], [50, 30, 96, 32], atol=4)


def test_a_borrowed_model_keeps_the_count_map_and_finds_the_objects(detector, scene):
    borrowed = CountingDetector.borrowed(detector)
    assert borrowed.sparse_model("alpha") is detector.sparse_model("alpha") and borrowed.scales == detector.scales
    assert match(borrowed.detect(scene.image, target="alpha")[:1], scene.labels, scene.boxes).tolist() == [True]


@pytest.mark.parametrize("shape", [(1, 1), (1, 900), (80, 80)])
def test_a_blank_image_holds_nothing(detector, shape):
    image = np.full(shape, 9, np.uint8)
    assert detector.detect(image, -np.inf) == detector.instantiations(image) == []


def test_memory_grows_only_by_the_pyramid(anchored, monkeypatch):
    monkeypatch.setattr("neuronet.compiled.all_cores", lambda: 1)

    def peak(side):
        image = np.random.default_rng(0).integers(256, size=(700, side), dtype=np.uint8)
        tracemalloc.start()
        anchored.detect(image)
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    assert peak(5600) < 3 * 700 * 5600 + 1.5 * peak(700)


def test_the_seed_fixes_the_model():
    def nodes(seed):
        return train_counting_detector([R], seed=seed, preset="book").model().classifier.nodes

    assert np.array_equal(nodes(1), nodes(1)) and not np.array_equal(nodes(1), nodes(2))


def test_trees_of_ones_own_can_be_the_final_classifier_and_be_saved(scene):
    trees = BinaryTreesClassifier(7, aggregate="log")
    detector = train_counting_detector([R], ["upper-r"], classifier=trees, **SMALL)
    assert len(detector.model().classifier.roots) == 7
    assert rebuilt(*contents(detector)).detect(scene.image, 0) == detector.detect(scene.image, 0) != []


def test_any_estimator_can_be_the_final_classifier_but_not_be_saved(scene, tmp_path):
    estimator = BernoulliNB()
    detector = train_counting_detector([R], ["upper-r"], classifier=estimator, **SMALL)
    assert not hasattr(estimator, "classes_") and detector.model().classifier.classes_.tolist() == [0, 1]
    found = pickle.loads(pickle.dumps(detector)).detect(scene.image)
    assert match(found, scene.labels, scene.boxes).any()
    with pytest.raises(SettingError, match="cannot hold the final classifier BernoulliNB"):
        detector.save(tmp_path / "model")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("images", "options", "error", "message"),
    [
        ([R], {"examples": 1}, DataError, "too few examples: a class has 1"),
        ([R * 0], {}, DataError, "no edge arrangement is in more than rho=0.5 .* too few edges"),
        ([R], {"rho": 1}, DataError, "rho=1 .* lower rho"),
        ([R], {"tau": 21}, SettingError, "tau=21 cannot be reached"),
        ([R], {"featurs": 3}, SettingError, "did you mean features"),
        ([R], {"neighbourhood": 4}, SettingError, "neighbourhood odd"),
        ([R], {"miss_rate": 2}, SettingError, "miss_rate must be from 0 to"),
        ([R], {"classifier": "svm"}, SettingError, "classifier must be an object with fit"),
        ([R], {"classifier": BernoulliNB(), "final": False}, SettingError, "final is false"),
        (Dataset([R], None, ["flat.png"], np.arange(6.0).reshape(1, 3, 2)), {}, DataError, "flat.png: .* one line"),
    ],
)
def test_training_names_what_is_wrong(images, options, error, message):
    with pytest.raises(error, match=message):
        train_counting_detector(images, preset="book", **options)


def test_detect_names_what_is_wrong(detector):
    with pytest.raises(SettingError, match="unknown class 'beta'"):
        detector.detect("absent.png", target="beta")
    with pytest.raises(SettingError, match="not nan"):
        detector.detect(R, np.nan)


def test_a_saved_detector_gives_the_same_answers_without_heavy_imports(detector, scene, tmp_path):
    model, image = tmp_path / "model", tmp_path / "scene.png"
    detector.save(model)
    Image.fromarray(scene.image).save(image)
    script = (
        "import json, sys, neuronet; found = neuronet.load(sys.argv[1]).detect(sys.argv[2], 0);"
        "print(json.dumps([each.as_json() for each in found])); assert not {'sklearn', 'matplotlib'} & set(sys.modules)"
    )
    printed = subprocess.run([sys.executable, "-c", script, model, image], capture_output=True, check=True).stdout
    assert json.loads(printed) == [each.as_json() for each in detector.detect(image, 0)]
    assert json.loads(printed)[0]["file"] == str(image)


@pytest.mark.parametrize(
    "damage",
    [
        lambda header, arrays: arrays.update({"0-spreads": arrays["0-spreads"] * 10**6}),
        lambda header, arrays: arrays.update({"0-template": arrays["0-template"][1:]}),
        lambda header, arrays: arrays.update({"0-regions-starts": arrays["0-regions-starts"][:2]}),
        lambda header, arrays: arrays.update({"0-final-nodes": arrays["0-final-nodes"][1:]}),
        lambda header, arrays: header["models"][0].update(template=[[8, []]] * len(arrays["0-template"])),
        lambda header, arrays: header["models"][0].update(classifier="oracle"),
        lambda header, arrays: header["framing"].update(grid=[0, 32]),
        lambda header, arrays: header.update(labels=["only"]),
    ],
)
def test_a_damaged_model_is_refused(detector, damage):
    header, arrays = contents(detector)
    damage(header, arrays)
    with pytest.raises(ValueError):
        rebuilt(header, arrays)


@pytest.mark.parametrize("path", sorted(HERE.glob("formats/[0-9]*.model")), ids=lambda path: path.stem)
def test_stored_models_keep_their_answers(path):
    found = rebuilt(*read_model(path)).detect(HERE / "formats/scene.png", -np.inf)
    expected = json.loads(path.with_suffix(".json").read_text())
    assert [each.label for each in found] == [each["label"] for each in expected] != []
    for ours, stored in zip((each.as_json() for each in found), expected, strict=True):
        for name in ("score", "x", "y", "width", "height", "anchors"):
            assert np.allclose(ours[name], stored[name], atol=1e-4), name


def test_the_manual_runs_and_its_table_is_the_presets(tmp_path, monkeypatch, capsys):
    page = (HERE.parents[1] / "docs/counting.md").read_text()
    rows = {name: values for name, *values in re.findall(r"^\| `(\w+)` \|[^|]*\| (\S+) \| (\S+) \|$", page, re.M)}
    presets = [asdict(preset(name)) for name in ("tuned", "book")]
    assert rows == {
        name: [f"{each[name]:.3g}" if isinstance(each[name], float) else str(each[name]).lower() for each in presets]
        for name in presets[0]
    }
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    assert "alpha" in capsys.readouterr().out
