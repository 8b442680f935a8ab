import json
import os
import shutil
import subprocess
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

import neuronet
from neuronet.experiments import catalogue
from neuronet.experiments.cli import main

NAMES = ["4", "beta", "oplus"]
SMALL = ["--set", "passes=8", "--set", "units=4", "--set", "model_examples=24", "--set", "rounds=0"]
TRAIN = ["train", "classifier", "train.npz", *SMALL]


def status(*arguments):
    with pytest.raises(SystemExit) as end:
        main([str(each) for each in arguments])
    return end.value.code


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cli")
    train, test = neuronet.make_symbols(24, NAMES), neuronet.make_symbols(8, NAMES, seed=1)
    np.savez(folder / "train.npz", images=train.images, labels=train.labels)
    np.savez(folder / "test.npz", images=test.images, labels=test.labels)
    Image.fromarray(test.images[0]).save(folder / "four.png")
    Image.fromarray(neuronet.make_scene(test.images[::8], NAMES, (80, 130)).image).save(folder / "scene.png")
    for job in ("classifier", "detector"):
        assert status("train", job, folder / "train.npz", "-o", folder / f"{job}.model", *SMALL) == 0

    (folder / "empty.png").touch()
    (folder / "notes.txt").write_text("my notes")
    (folder / "cut.png").write_bytes((folder / "scene.png").read_bytes()[:300])
    (folder / "cut.model").write_bytes((folder / "detector.model").read_bytes()[:3000])
    with zipfile.ZipFile(folder / "newer.model", "w") as archive:
        archive.writestr("neuronet.json", '{"format": 99}')
    return folder


@pytest.fixture(autouse=True)
def here(originals, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(originals, tmp_path / "here"))


@pytest.fixture
def command(capsys):
    def run(*arguments):
        code = status(*arguments)
        return SimpleNamespace(code=code, **capsys.readouterr()._asdict())

    return run


@pytest.fixture
def document(command):
    def run(*arguments):
        result = command(*arguments, "--json")
        assert result.code == 0, result.err
        return json.loads(result.out, parse_constant=pytest.fail)

    return run


def files():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def test_training_is_that_of_the_library_and_may_replace_a_model(command):
    result = command("train", "classifier", "train.npz", "-o", "detector.model", "--seed", 3, "--set", "passes=2")
    assert (result.code, result.out, result.err) == (0, "", "Saved a classifier of 3 classes as detector.model\n")
    neuronet.train_classifier("train.npz", seed=3, passes=2).save("same.model")
    assert Path("detector.model").read_bytes() == Path("same.model").read_bytes()


def test_the_preset_and_the_background_reach_the_training(command, monkeypatch):
    calls = []
    model = neuronet.load("detector.model")
    monkeypatch.setattr(neuronet, "train_detector", lambda *a, **k: calls.append((a, k)) or model)
    result = command("train", "detector", "a", "b", "-o", "new/m", "--preset", "book", "--background", "c")
    assert result.code == 0 and neuronet.load("new/m").detects
    given = {"preset": "book", "seed": 0, "background": ["c"], "method": "network"}
    assert calls == [((["a", "b"],), given | {"checkpoint": Path("new/m.checkpoint")})]


def test_classify_gives_the_accuracy_of_its_predictions(document):
    result = document("classify", "classifier.model", "test.npz")
    assert list(result) == ["accuracy", "predictions"] and list(result["predictions"][0]) == ["input", "label", "score"]
    labels = [each["label"] for each in result["predictions"]]
    assert result["accuracy"] == np.mean(labels == np.repeat(NAMES, 8)) > 0.8


def test_classify_without_labels_prints_names_as_they_are(command, document):
    name = shutil.copy("four.png", "[bold]$x$.png")
    assert document("classify", "classifier.model", name)["accuracy"] is None
    assert command("classify", "classifier.model", name).out.splitlines()[1].split()[:2] == [name, "4"]


def test_classify_with_labels_is_brief_and_warns_of_classes_that_the_model_lacks(command):
    np.savez("many.npz", images=np.zeros((500, 32, 32), np.uint8), labels=["other"] * 500)
    result = command("classify", "classifier.model", "many.npz")
    assert len(result.out.splitlines()) < 15 and result.out.endswith("accuracy 0.00% (0 of 500)\n")
    assert result.err == "warning: classifier.model has no class other; these count as errors\n"


def test_classify_reads_the_test_part(document):
    Path("idx").mkdir()
    for part, count in (("train", 5), ("t10k", 2)):
        header = np.array([0x803, count, 32, 32], ">u4").tobytes()
        Path(f"idx/{part}-images-idx3-ubyte").write_bytes(header + bytes(count * 1024))
    assert len(document("classify", "classifier.model", "idx")["predictions"]) == 2


def test_detect_merges_the_library_s_records_best_first(document):
    Path("folder").mkdir()
    copy = str(Path(shutil.copy("four.png", "folder")))
    model, found = neuronet.load("detector.model"), document("detect", "detector.model", "scene.png", "folder")
    expected = [each.as_json() for name in ("scene.png", copy) for each in model.detect(name)]
    assert found == sorted(expected, key=lambda each: -each["score"])
    assert {each["file"] for each in found} == {"scene.png", copy}


def test_the_target_and_the_threshold(command, document):
    search = "detect", "detector.model", "scene.png", "--target", "beta"
    found, everything = document(*search), document(*search, "--threshold", "-inf")
    assert {each["label"] for each in found} == {"beta"}
    assert everything == [
        each.as_json() for each in neuronet.load("detector.model").detect("scene.png", -np.inf, "beta")
    ]
    assert document(*search, "--threshold", "2") == []
    assert command(*search).out.splitlines()[1].split()[:2] == ["scene.png", "beta"]


def test_an_image_smaller_than_the_grid_is_no_error(document):
    Image.new("L", (1, 3)).save("tiny.png")
    assert document("detect", "detector.model", "tiny.png", "--draw", "drawn") == []
    assert len(document("classify", "classifier.model", "tiny.png")["predictions"]) == 1


def test_drawings_replace_no_input_and_not_each_other(command):
    Path("other").mkdir()
    np.savez("two.npz", images=np.zeros((2, 40, 40), np.uint8))
    inputs = "scene.png", shutil.copy("four.png", "other/scene.png"), shutil.copy("four.png", "scene.detections.png")
    before = files()
    assert command("detect", "detector.model", *inputs, "two.npz", "--draw", ".").code == 0
    assert before.items() <= files().items()
    stems = "scene-2", "scene-3", "scene.detections", "two-npz-0", "two-npz-1"
    assert files().keys() - before.keys() == {Path(f"{stem}.detections.png") for stem in stems}
    with Image.open("scene-2.detections.png") as drawing:
        assert drawing.size == (130, 80) and np.ptp(np.asarray(drawing), axis=2).any()


@pytest.fixture
def toy(monkeypatch):
    @dataclass(frozen=True)
    class Settings:
        size: int = 100
        seed: int = 0

    def run(settings, report):
        report.figure("rate", 1 / settings.size, 0.25)
        report.figure("ratio", np.inf)

    monkeypatch.setitem(catalogue.EXPERIMENTS, "toy", ("A toy", "nowhere"))
    module = SimpleNamespace(Settings=Settings, QUICK={"size": 2}, run=run)
    monkeypatch.setitem(sys.modules, "neuronet.experiments.toy", module)


def test_list_and_run(toy, command, document):
    assert document("list") == neuronet.list_experiments()
    assert command("list").out.splitlines()[-1].split() == ["toy", "A", "toy", "nowhere"]
    assert document("run", "toy", "--quick", "--set", "seed=4", "--out", "results") == {
        "experiment": "toy",
        "settings": {"size": 2, "seed": 4},
        "figures": {"rate": {"value": 0.5, "published": 0.25}, "ratio": {"value": None, "published": None}},
    }
    assert Path("results/toy/figures.json").exists()
    assert command("run", "toy").out.splitlines()[1].split() == ["rate", "0.01", "0.25"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["detect", "detector.model", "absent.png"], "absent.png: no such file"),
        (["detect", "detector.model", "two\nlines.png"], r"two\nlines.png: no such file"),
        (["detect", "detector.model", "empty.png"], "empty.png: the file is empty"),
        (["detect", "detector.model", "scene.png", "cut.png", "--draw", "drawn"], "cut.png: cannot be read"),
        (["detect", "detector.model", "scene.png", "--draw", "notes.txt"], "cannot be written"),
        (["detect", "detector.model", "scene.png", "--target", "[red]"], "unknown class '[red]'"),
        (["detect", "detector.model", "scene.png", "--threshold", "nan"], "threshold must be a number"),
        (["detect", "classifier.model", "scene.png"], "this model is a classifier"),
        (["detect", "scene.png", "detector.model"], "scene.png: not a neuronet model"),
        (["classify", "classifier.model", "notes.txt"], "notes.txt: not an image"),
        (["classify", "absent.model", "four.png"], "absent.model: no such file"),
        (["classify", "cut.model", "four.png"], "truncated"),
        (["classify", "newer.model", "four.png"], "upgrade neuronet"),
        (["train", "classifier", "four.png", "-o", "classifier.model"], "needs labels"),
        ([*TRAIN, "-o", "m", "--method", "shrubs"], "unknown method 'shrubs'; choose from network, trees"),
        ([*TRAIN, "-o", "m", "--preset", "best"], "unknown preset"),
        ([*TRAIN, "-o", "m", "--seed", "-1"], "seed must be"),
        ([*TRAIN, "-o", "m", "--set", "pases=2"], "did you mean passes"),
        ([*TRAIN, "-o", "m", "--set", "passes=many"], "passes must be a whole number"),
        ([*TRAIN, "-o", "m", "--set", "passes"], "KEY=VALUE"),
        *(([*TRAIN, "-o", "m", "--set", f"{name}=1"], f"use --{name}") for name in ("seed", "preset", "out")),
        *(([*TRAIN, "-o", "m", "--set", f"{name}=1"], "unknown setting") for name in ("data", "labels", "background")),
        (["train", "detector", "train.npz", "-o", "m", "--set", "background=x"], "use --background"),
        (["run", "absent"], "unknown experiment"),
        (["run", "toy", "--set", "out=x"], "use --out"),
        (["run", "toy", "--set", "quick=1"], "use --quick"),
        (["run", "toy", "--set", "experiment=1"], "unknown setting"),
        (["run", "toy", "--out", "notes.txt"], "cannot be written"),
        (["demo", "--out", "notes.txt"], "cannot be written"),
    ],
)
def test_bad_input_gets_one_line_and_changes_no_file(arguments, message, command, toy):
    before, result = files(), command(*arguments)
    assert (result.code, result.out, len(result.err.splitlines())) == (1, "", 1)
    assert result.err.startswith("error: ") and message in result.err
    assert files() == before


@pytest.mark.parametrize(
    ("out", "message"),
    [
        ("notes.txt", "not a neuronet model"),
        ("newer.model", "left as it is"),
        ("./train.npz", "one of the inputs"),
        ("notes.txt/m", "cannot be written"),
        (".", "it is a folder"),
    ],
)
def test_the_model_s_path_is_checked_before_training(out, message, command, monkeypatch):
    monkeypatch.setattr(neuronet, "train_classifier", lambda *_, **__: pytest.fail("trained"))
    before, result = files(), command(*TRAIN, "-o", out)
    assert result.code == 1 and message in result.err
    assert files() == before


def test_ctrl_c_is_quiet_and_keeps_the_old_model(command, monkeypatch):
    def interrupted(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(neuronet, "train_classifier", interrupted)
    before, result = files(), command(*TRAIN, "-o", "classifier.model")
    assert (result.code, result.err) == (130, "")
    assert files() == before


def test_a_closed_pipe_is_quiet():
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        result = subprocess.run([sys.executable, "-m", "neuronet", "list"], stdout=pipe, stderr=subprocess.PIPE)
    assert (result.returncode, result.stderr) == (1, b"")


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "numba"}),
        (["list"], {"numba", "matplotlib", "sklearn"}),
        (["classify", "classifier.model", "four.png"], {"matplotlib", "sklearn"}),
        (["detect", "detector.model", "scene.png"], {"matplotlib", "sklearn"}),
    ],
)
def test_commands_import_only_what_they_need(arguments, unwanted):
    python = [sys.executable, "-X", "importtime", "-m", "neuronet"]
    result = subprocess.run([*python, *arguments], capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported and not imported & unwanted
