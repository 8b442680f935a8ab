import io
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import neuronet
from neuronet.errors import DataError, SettingError
from neuronet.experiments import compare_counts, methods
from neuronet.experiments.cli import main
from neuronet.reference.counting import CountingDetector, count_map, train_counting_detector
from neuronet.vision.scoring import match

FORMATS = Path(__file__).parents[1] / "layers/formats"
NAMES = ["4", "beta"]
SMALL = {"examples": 48, "copies": 200, "rounds": 1, "features": 20}


@pytest.fixture(scope="module")
def counting():
    return train_counting_detector(neuronet.make_symbols(16, NAMES), **SMALL)


@pytest.fixture(scope="module")
def network():
    return neuronet.load(FORMATS / "1.model")


@pytest.fixture(scope="module")
def scene():
    return neuronet.make_scene(neuronet.make_symbols(1, NAMES, seed=1).images, NAMES, (70, 110))


@pytest.fixture
def command(counting, scene, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    counting.save("counting.model")
    Image.fromarray(scene.image).save("scene.png")
    rows = (f"scene.png,{','.join(map(str, box))},{label}\n" for box, label in zip(scene.boxes, NAMES, strict=True))
    Path("truth.csv").write_text("".join(rows))

    def run(line, status=0):
        with pytest.raises(SystemExit) as end:
            main(line.split())
        printed = capsys.readouterr()
        assert end.value.code == status, printed.err
        return printed.err if status else json.loads(printed.out) if "--json" in line else printed.out

    return run


@pytest.mark.parametrize("method", methods.METHODS)
def test_a_model_of_either_side_is_identical_on_the_other(request, method, scene, monkeypatch):
    monkeypatch.setattr(compare_counts, "_PIXELS_AT_ONCE", 2000)
    model, images = request.getfixturevalue(method), [scene.image, neuronet.load_image(FORMATS / "scene.png")]
    result = neuronet.compare(model, [*images, np.zeros((1, 3), np.uint8)])
    assert result.identical and result.learned_by == method and str(result).startswith("Identical")
    levels = result.agreements[1].levels
    assert [(level.height, level.width) for level in levels] == [level.shape for level in model.scan(images[1]).levels]
    assert sum(level.network_centres for each in result.agreements for level in each.levels) > 0
    assert [replace(each, file=None) for each in result.trials[method].detections[1]] == model.detect(images[1])


def test_one_wrong_count_at_a_border_of_one_scale_is_found(counting, scene, monkeypatch):
    rows, columns = counting.scan(scene.image).levels[2].shape

    def perturbed(sparse, image):
        counts = count_map(sparse, image)
        counts[-1, -1] += image.shape == (rows, columns) and sparse is counting.sparse_model("beta")
        return counts

    monkeypatch.setattr(compare_counts, "_PIXELS_AT_ONCE", 500)
    monkeypatch.setattr(compare_counts, "count_map", perturbed)
    result = neuronet.compare(counting, [scene.image[:50], scene.image])
    assert [image["identical"] for image in result.as_json()["images"]] == [True, False] and not result.identical
    (place,) = result.agreements[1].differences
    assert place[:5] == ("count", "beta", 2, rows - 1, columns - 1) and place.counting == place.network + 1
    assert (place.x, place.y) == pytest.approx((109, 69), abs=0.5)
    assert str(result).startswith("Not identical: S and Hough voting differ in 1 count and 0 candidate centres")
    assert any(ax.get_title().startswith("difference: 1 of") for ax in result.plot().axes)


def test_other_centres_from_the_same_counts_are_found_and_the_list_is_bounded(network, monkeypatch):
    own = CountingDetector.sparse_model
    monkeypatch.setattr(CountingDetector, "sparse_model", lambda *given: replace(own(*given), tau=1, peak_radius=0))
    (agreed,) = neuronet.compare(network, FORMATS / "scene.png").agreements
    assert not agreed.identical and not any(level.differing_counts for level in agreed.levels)
    assert all(level.differing_centres == level.counting_centres - level.network_centres for level in agreed.levels)
    listed = [(each.kind, each.network, each.counting) for each in agreed.differences]
    assert listed == [("centre", 0, 1)] * compare_counts.PLACES_LISTED


def test_rates_are_at_the_detector_s_threshold_and_curves_go_beyond_it(counting, scene):
    class Rival:
        labels = ("object",)

        def detect(self, image, threshold=None, target=None):
            boxes = [scene.boxes[0], (0, 0, 2, 2), scene.boxes[1]]
            found = [neuronet.Detection("object", 3 - k, *box, ()) for k, box in enumerate(boxes)]
            return found[:2] if threshold is None else found

    truth = [neuronet.Truth(scene.boxes, NAMES)]
    result = neuronet.compare(counting, scene.image, [Rival()], truth)
    trial = result.trials["against 1"]
    assert trial.rates == (1, 1, 0.5, 0.5) and trial.scores.recall.tolist() == [0.5, 0.5, 1]
    with pytest.warns(UserWarning, match="left out: '4'"):
        assert neuronet.compare(counting, scene.image, truth=truth, target="beta").trials["counting"].rates.recall == 1


def test_names_in_the_figure_are_text(counting, scene, tmp_path):
    counting.save(rival := tmp_path / r"_$\nosuch{$")
    Image.fromarray(scene.image).save(image := tmp_path / r"$\nosuch{$.png")
    neuronet.compare(counting, image, [rival], [neuronet.Truth(scene.boxes)]).plot().savefig(io.BytesIO(), dpi=20)


def test_what_does_not_pair_up_is_refused(counting, scene):
    with pytest.raises(DataError, match="1 images, but truth for 2"):
        neuronet.compare(counting, scene.image, truth=[neuronet.Truth()] * 2)
    with pytest.raises(DataError, match="no data"):
        neuronet.compare(counting, [])
    with pytest.raises(SettingError, match="unknown method 'trees'"):
        neuronet.converted(counting, "trees")


def test_the_command_s_json(command, scene):
    result = command("compare counting.model scene.png --against counting.model --truth truth.csv --json")
    assert result["identical"] is True and not Path("runs").exists()
    assert result["images"][0]["detections"]["counting"] == command("detect counting.model scene.png --json")
    assert [each["name"] for each in result["detectors"]] == ["network", "counting", "counting.model"]
    for each in result["detectors"]:
        found = [neuronet.Detection(**record) for record in result["images"][0]["detections"][each["name"]]]
        hits = match(found, NAMES, scene.boxes)
        assert (each["scores"]["found"], each["scores"]["false"]) == (sum(hits), sum(~hits)) and each["seconds"] > 0
    assert result["detectors"][1]["scores"]["recall"] == 1


def test_the_command_s_table_and_a_figure_that_replaces_nothing(command):
    Path("runs").mkdir()
    Path("runs/comparison.png").write_text("mine")
    lines = command("compare counting.model scene.png --truth truth.csv").splitlines()
    assert lines[0].startswith("Identical") and lines[-2].startswith("network (borrowed)") and "2 of 2" in lines[-1]
    assert Path("runs/comparison.png").read_text() == "mine" and neuronet.load_image("runs/comparison-2.png").std() > 10


def test_the_command_trains_the_counting_detector_and_runs_it_by_the_network(command):
    data = neuronet.make_symbols(16, NAMES[:1])
    counting = train_counting_detector(data, **SMALL)
    counting.save("counting.model")
    np.savez("train.npz", images=data.images, labels=data.labels)
    changes = " ".join(f"--set {name}={value}" for name, value in SMALL.items())
    command(f"train detector train.npz -o new.model --method counting {changes}")
    assert Path("new.model").read_bytes() == Path("counting.model").read_bytes()
    expected = [each.as_json() for each in neuronet.converted(counting, "network").detect("scene.png")]
    assert command("detect new.model scene.png --method network --json") == expected
    assert expected != command("detect new.model scene.png --json")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("classify counting.model scene.png", "counting.model is a counting detector, which cannot classify"),
        ("train classifier symbols -o m --method counting", "makes only detectors"),
        ("train detector symbols -o m --method trees", "choose from network, counting"),
        ("train detector symbols -o m --method counting --set passes=2", "unknown setting 'passes'"),
        ("train detector symbols -o m --method counting --set classifier=x", "unknown setting 'classifier'"),
        ("detect counting.model scene.png --method trees", "unknown method"),
        ("compare counting.model scene.png --target cat", "unknown class 'cat'"),
        ("compare counting.model scene.png --against truth.csv", "truth.csv: not a neuronet model"),
        ("compare counting.model scene.png --truth absent.csv", "absent.csv: no such file"),
        ("compare counting.model scene.png absent.png", "absent.png: no such file"),
        ("compare counting.model scene.png --out truth.csv", "cannot be written"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(command, line, message):
    before, (error,) = set(Path().iterdir()), command(line, status=1).splitlines()
    assert message in error and set(Path().iterdir()) == before


def test_a_file_wins_over_a_shipped_model_but_a_folder_does_not(counting, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(methods, "SHIPPED", FORMATS)
    Path("1").mkdir()
    assert isinstance(neuronet.load("1"), neuronet.Model)
    Path("1").rmdir()
    counting.save("1")
    assert isinstance(neuronet.load("1"), CountingDetector)
    with pytest.raises(DataError, match=r"face: no such file, nor a model that ships with neuronet \(1"):
        neuronet.load("face")


def test_the_manual_s_examples_run(tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs/comparing.md").read_text()
    monkeypatch.chdir(tmp_path)
    exec("\n".join(block.split("```")[0] for block in page.split("```python\n")[1:]), {})
    assert capsys.readouterr().out.startswith("Identical")
