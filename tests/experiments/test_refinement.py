"""Deformable models started at detections, from Python and from the command line, and their experiments."""

import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageColor

import neuronet
from neuronet.data.model_file import read_model, write_model
from neuronet.data.points import read_points
from neuronet.errors import DataError, SettingError
from neuronet.experiments.cli import main
from neuronet.experiments.refinement import cost_bounds, reject_by_fit
from neuronet.reference.deformable import choose_by_fit, learn_templates
from neuronet.view.style import GREEN
from neuronet.vision.predictions import Predictions

TESTS = Path(__file__).parents[1]
MODEL, OLD, SCENE = (TESTS / "layers/formats" / name for name in ("3.model", "2.model", "scene.png"))
KEYS = {"file", "label", "score", "x", "y", "width", "height", "anchors"}


@pytest.fixture(scope="module")
def model():
    return neuronet.load(MODEL)


@pytest.fixture
def detect(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as end:
            main(["detect", *map(str, arguments)])
        return end.value.code, *capsys.readouterr()

    return run


@pytest.mark.parametrize("how", ["contour", "curve", "image", "bernoulli"])
def test_the_command_prints_and_draws_each_fit(how, detect, model):
    code, out, _ = detect(MODEL, SCENE, "--refine", how, "--json", "--draw", "drawn")
    records, plain = json.loads(out), [each.as_json() for each in model.detect(SCENE)]
    assert code == 0
    assert records == json.loads(json.dumps([each.as_json() for each in neuronet.refine(model, SCENE, how)]))
    for record, before in zip(records, plain, strict=True):
        assert set(record) == KEYS | {"fit"}
        assert all(record[key] == before[key] for key in KEYS - {"anchors"})
        assert (record["fit"]["model"], record["fit"]["converged"]) == (how, True)
        assert record["fit"]["start"] == before["anchors"]
        assert (record["anchors"] != before["anchors"]) == ("mesh" in record["fit"])
    drawn = np.asarray(Image.open("drawn/scene.detections.png"))
    assert (drawn == ImageColor.getrgb(GREEN)).all(axis=2).sum() > 30


def test_a_stored_template_gives_what_it_gave(model):
    expected = json.loads(MODEL.with_suffix(".json").read_text())["refined anchors"]
    np.testing.assert_allclose([each.anchors for each in neuronet.refine(model, SCENE)], expected, atol=0.5)


@pytest.mark.parametrize("how", ["curve", "image", "bernoulli"])
def test_a_large_inverted_scene_gives_the_same_fit(how, model):
    small = neuronet.load_image(SCENE)
    large = 255 - np.asarray(Image.fromarray(small).resize(np.multiply(small.shape[::-1], 4).tolist()))
    (before,) = neuronet.refine(model, small, how, detections=model.detect(small, target="7"))
    start = replace(before, anchors=tuple(map(tuple, 4 * np.array(before.start) + 1.5)))
    (after,) = neuronet.refine(model, large, how, detections=[start])
    points = model.templates["7"].anchors
    assert np.linalg.norm((after.fit.carry(points) - 1.5) / 4 - before.fit.carry(points), axis=1).mean() < 1


def test_a_detection_outside_the_image_has_no_fit(model):
    (found, _) = model.detect(SCENE)
    (lost,) = neuronet.refine(model, SCENE, detections=[replace(found, anchors=((-90, 0), (-80, 0), (-85, 9)))])
    assert (lost.fit, lost.as_json()["fit"], lost.lines) == (None, None, [])


def test_an_old_model_needs_a_template_and_works_with_one(detect, model):
    code, out, err = detect(OLD, SCENE, "--refine", "image")
    assert (code, out) == (1, "")
    assert re.fullmatch(r"error: .*2\.model has no templates: .*--template FILE.*train.*\n", err)
    Image.fromarray(255 - model.templates["7"].mean).resize((90, 90)).save("seven.png")
    code, out, _ = detect(OLD, SCENE, "--refine", "image", "--template", "seven.png", "--json")
    likeness = {each["label"]: each["fit"]["correlation"] for each in json.loads(out)}
    assert likeness["7"] > 0.85 > likeness["oplus"]


def test_points_from_a_spreadsheet_start_a_contour(detect):
    ring = 15.5 + 15.5j + 13 * np.exp(2j * np.pi * np.arange(13) / 12)  # closed by its first point
    Path("ring.csv").write_text("x;y\r\n" + "".join(f"{z.real:.2f};{z.imag:.2f}\r\n".replace(".", ",") for z in ring))
    code, out, err = detect(MODEL, SCENE, "--refine", "contour", "--template", "ring.csv", "--target", "oplus")
    assert (code, err) == (0, "")
    assert out.split()[-1] == "converged"
    points = read_points("ring.csv")
    (own, _), (learned, _) = (neuronet.refine(MODEL, SCENE, "contour", each) for each in (points, None))
    assert (own.fit.mask & learned.fit.mask).sum() > 0.85 * (own.fit.mask | learned.fit.mask).sum()
    with pytest.warns(UserWarning, match="not in the pixels of a 32x32 training image"):
        (scaled, _) = neuronet.refine(MODEL, SCENE, "contour", 20 * points + 300)
    np.testing.assert_allclose(scaled.fit.start.mean(axis=0), own.fit.start.mean(axis=0), atol=0.2)


@pytest.mark.parametrize(
    "text",
    [
        "1.5,2\n3,4\n",
        "1,5;2,0\r\n3,0;4,0\r\n",
        "\ufeffMy outline\n\nx,y\n1.5,2\n,\n3,4,a note\n",
        "point\tY\tX\n1\t2\t1,5\n2\t4\t3\n",
        ',column,row\n,"1,5",2\n,3,4\n',
    ],
)
def test_points_are_read_as_people_write_them(text, tmp_path):
    (tmp_path / "p.csv").write_text(text, encoding="utf-8")
    assert read_points(tmp_path / "p.csv").tolist() == [[1.5, 2], [3, 4]]


@pytest.mark.parametrize(
    ("how", "text", "message"),
    [
        ("contour", "x,y\n", "t.csv: no rows"),
        ("contour", "1,2\n3,oops\n", "t.csv, line 2: 'oops' is not a number"),
        ("curve", "1,2\n#DIV/0!,4\n9,9\n", "t.csv, line 2: '#DIV/0!' is not a number"),
        ("curve", "1,2,3\n4,5,6\n", "t.csv, line 1: expected x,y"),
        ("curve", "x,y\n1,5,2,5\n", "t.csv, line 2: more numbers"),
        ("contour", "1,2\n30,4\n", "t.csv: expected 3 or more"),
        ("curve", "5,5\n5,5\n", "t.csv: all its points coincide"),
        ("contour", "1,1\n20,20\n20,1\n1,20\n", "t.csv: the contour crosses itself"),
        ("image", "1,1\n20,20\n", "needs a picture"),
        ("snake", "", "unknown deformable model 'snake'"),
        (None, "", "add --refine"),
    ],
)
def test_a_bad_template_is_one_line_and_writes_nothing(how, text, message, detect):
    Path("t.csv").write_text(text)
    code, out, err = detect(MODEL, SCENE, "--template", "t.csv", "--draw", "drawn", *["--refine", how] * bool(how))
    assert (code, out, len(err.splitlines()), Path("drawn").exists()) == (1, "", 1, False)
    assert message in err


def test_a_classifier_cannot_refine():
    with pytest.raises(SettingError, match="has no templates"):
        neuronet.refine(TESTS / "reference/formats/trees-absolute.model", SCENE)


@pytest.mark.parametrize("path", [MODEL, TESTS / "reference/formats/3.model"], ids=["network", "counting"])
def test_templates_are_saved_again_and_damaged_ones_refused(path, tmp_path):
    neuronet.load(path).save(tmp_path / "copy.model")
    (header, arrays), (_, again) = read_model(path), read_model(tmp_path / "copy.model")
    for name in ("templates-mean", "templates-edges", "templates-anchors"):
        np.testing.assert_array_equal(again[name], arrays[name])
        for spoilt in (arrays[name][:0], arrays[name][:, 1:], arrays[name] * np.nan):
            write_model(tmp_path / "bad.model", header, arrays | {name: spoilt})
            with pytest.raises(DataError, match=r"bad\.model: not a usable"):
                neuronet.load(tmp_path / "bad.model")


def test_a_detector_of_several_classes_keeps_a_template_of_each(tmp_path):
    data = neuronet.make_symbols(8, ["7", "oplus"])
    tiny = {"views": 300, "trees": 2, "locators": 0, "rounds": 1, "copies": 40}
    neuronet.train_detector(data, method="counting", **tiny).save(tmp_path / "scenes.model")
    templates = neuronet.load(tmp_path / "scenes.model").templates
    for label, own in learn_templates(data).items():
        assert np.corrcoef(own.mean.ravel(), templates[label].mean.ravel())[0, 1] > 0.95


def test_a_wrong_name_is_rejected_by_its_fit(model):
    bounds = cost_bounds(model, neuronet.make_symbols(12, model.labels), keep=1)
    right = model.detect(SCENE)
    wrong = [replace(each, label=other.label) for each, other in zip(right, right[::-1], strict=True)]
    refined = neuronet.refine(model, SCENE, detections=right + wrong)
    assert reject_by_fit(refined, bounds) == refined[:2]


def test_the_fit_overrules_a_classifier_only_where_it_doubts(model):
    images = neuronet.make_symbols(1, ["7", "oplus"], seed=1).images
    top = Predictions(np.array([["oplus", "7"], ["7", "oplus"]]), np.array([[0.6, 0.4], [0.9, 0.1]]))
    assert choose_by_fit(images, top, model.templates).labels.tolist() == ["7", "oplus"]
    chosen = choose_by_fit(images, top, model.templates, "image", doubt=0.5)
    assert (chosen.labels.tolist(), chosen.scores.tolist()) == (["7", "7"], [0.4, 0.9])
    with pytest.raises(SettingError, match="unknown template 'oplus'"):
        choose_by_fit(images, top, {"7": model.templates["7"]})


def figures(name, folder, **changes):
    return {key: each["value"] for key, each in neuronet.run(name, quick=True, out=folder, **changes).figures.items()}


def test_every_model_recovers_a_deformation(tmp_path):
    found = figures("deformable-recovery", tmp_path, trials=1)
    for name in ("contour", "curve", "image", "linearized", "bernoulli", "graph"):
        assert found[f"{name}-error"] < min(1, found[f"{name}-error-before"] / 2), name


def test_the_shipped_template_brings_eyes_and_mouth_nearer(tmp_path):
    found = figures("deformable-faces", tmp_path, images=2)
    assert found["converged"] == 2
    assert found["error-after"] < found["error-searched"] < found["error-before"]


def test_the_fit_rejects_false_detections_and_decides(tmp_path):
    found = figures("fit-and-decide", tmp_path)
    assert found["symbols-false-after"] < found["symbols-false-before"]
    assert found["symbols-found-after"] >= 0.8 * found["symbols-found-before"] > 0
    assert found["4-pieces-top-5"] >= found["4-pieces-bernoulli"] >= 0.5


@pytest.mark.real_data
def test_the_error_falls_on_real_faces(tmp_path):
    found = figures("deformable-faces", tmp_path, part="rotated", images=8)
    assert found["error-after"] < 0.85 * found["error-before"]
