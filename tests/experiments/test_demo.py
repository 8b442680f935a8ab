import io
import json
import shlex
from contextlib import redirect_stdout
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import neuronet
from neuronet.errors import DataError
from neuronet.experiments import demo
from neuronet.experiments.cli import main


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    with redirect_stdout(io.StringIO()) as text:
        result = neuronet.demo(tmp_path_factory.mktemp("demo") / "a folder")
    return result, text.getvalue()


def test_the_demo_finds_and_names_its_target(shown):
    result, text = shown
    best, box = result.detections[0], result.scene.boxes[result.scene.labels.index(demo.TARGET)]
    assert result.correct and best.label == demo.TARGET
    assert (best.x, best.y) == pytest.approx(box[:2], abs=8)
    assert f"Found {demo.TARGET!r} at x={best.x:.0f}, y={best.y:.0f} with score {best.score:.2f}: correct." in text
    with Image.open(result.folder / "layers.png") as figure:
        assert figure.width > 1000
    np.testing.assert_array_equal(neuronet.load_image(result.folder / "scene.png"), result.scene.image)


def test_the_counting_detector_agrees(shown):
    result, text = shown
    assert result.comparison.identical and "Identical: S and Hough voting" in text
    assert result.comparison.trials["network"].rates.found == 1
    assert neuronet.load_image(result.folder / "comparison.png").std() > 10


def test_the_command_that_it_suggests_works(shown, capsys):
    result, text = shown
    _, *arguments = shlex.split(text.splitlines()[-1])
    with pytest.raises(SystemExit) as end:
        main([*arguments, "--json"])
    best = neuronet.Detection(**json.loads(capsys.readouterr().out)[0])
    assert end.value.code == 0
    assert best.label == demo.truth_at(result.scene, best) == arguments[-1]


def test_the_figure_shows_the_search_that_was_made(shown):
    result, _ = shown
    seen = result.model.watch(result.scene.image, demo.TARGET)
    np.testing.assert_array_equal(seen.q.sum(axis=0), seen.s_field)
    assert list(seen.gated) in seen.selected.tolist()
    assert (seen.s_field[tuple(seen.selected.T)] >= seen.tau).all()
    assert seen.u_gated.any() and not seen.u_silenced.any()
    assert (seen.w == seen.u_gated).all()
    assert seen.a_cued.any(axis=1).tolist() == [label == demo.TARGET for label in seen.classes]
    assert seen.named == demo.TARGET


def test_a_detection_in_the_wrong_place_is_not_true(shown):
    result, _ = shown
    assert demo.truth_at(result.scene, replace(result.detections[0], x=-100)) is None


@pytest.mark.parametrize(("count", "said"), [(0, "Found nothing."), (1, "wrong, no symbol is there")])
def test_a_failure_is_reported_as_one(shown, count, said, tmp_path, monkeypatch, capsys):
    found = [replace(shown[0].detections[0], x=-100)] * count
    monkeypatch.setattr(demo, "train_detector", lambda *_, **__: shown[0].model)
    monkeypatch.setattr(neuronet.Model, "detect", lambda *_, **__: found)
    assert not demo.demo(tmp_path).correct
    text = capsys.readouterr().out
    assert said in text and "correct" not in text and "The true" in text


def test_an_unwritable_folder_is_refused_before_learning(tmp_path, capsys):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(DataError, match="cannot be written"):
        neuronet.demo(tmp_path / "file")
    assert capsys.readouterr().out == ""


def test_the_demo_writes_a_small_page(shown):
    result, text = shown
    assert str(result.folder / "page.html") in text
    assert 100_000 < (result.folder / "page.html").stat().st_size < 5_000_000
