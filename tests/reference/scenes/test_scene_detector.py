"""Finding and naming several classes: training, detecting, clustering, files, and comparing with the network."""

import json
import re
import subprocess
import sys
from dataclasses import asdict, fields, replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import neuronet
from neuronet.data.datasets import Dataset
from neuronet.data.symbols import make_symbols, prototypes
from neuronet.errors import DataError, SettingError
from neuronet.experiments.cli import main
from neuronet.reference.counting.search import search
from neuronet.reference.counting.training import prepared
from neuronet.reference.scenes import Reading, SceneDetector, Settings, preset, train_scene_detector
from neuronet.reference.scenes.clustering import Clustering
from neuronet.reference.scenes.storage import contents, rebuilt
from neuronet.vision.scoring import Truth, match, score

NAMES = ["0", "4", "7", "beta", "upper-h", "x"]
SMALL = {"examples": 48, "copies": 200, "views": 4000, "trees": 16, "locators": 8, "pool": 1024, "threshold": 0.4}
TINY = SMALL | {"views": 600, "trees": 6, "locators": 4, "pool": 256, "clusters": 1}
TESTS = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def detector():
    return neuronet.train_detector(make_symbols(16, NAMES), method="counting", **SMALL)


def scene_of(seed, scales=(1, 1.5)):
    return neuronet.make_scene(make_symbols(1, NAMES, seed=seed).images, NAMES, (140, 180), scales=scales, seed=seed)


def rates(model, scenes, **options):
    truths = [Truth(each.boxes, each.labels).only(model.labels) for each in scenes]
    return score([model.detect(each.image, **options) for each in scenes], truths).at(-np.inf)


def test_a_few_models_find_every_class_and_trees_name_it(detector):
    assert isinstance(detector, SceneDetector) and detector.cues == ("cluster-1", "cluster-2")
    found = rates(detector, [scene_of(seed) for seed in range(1, 9)])
    assert found.recall > 0.95 and found.precision > 0.95


def test_the_locator_brings_boxes_closer_than_the_models_do(detector):
    def error(model):
        scenes, distances = [scene_of(seed) for seed in range(1, 5)], []
        for scene in scenes:
            centres = np.array([(d.x + d.width / 2, d.y + d.height / 2) for d in model.detect(scene.image, -np.inf)])
            true = scene.boxes[:, None, :2] + scene.boxes[:, None, 2:] / 2
            distances += np.linalg.norm(centres - true, axis=2).min(axis=1).tolist()
        return np.mean(distances)

    rough = SceneDetector(detector.scene_settings, NAMES, detector.clusters, replace(detector.namer, locator=None))
    assert error(detector) < min(2, 0.85 * error(rough))


def test_target_threshold_and_clustering_only_select(detector):
    image = scene_of(1).image
    found, everything = detector.detect(image), detector.detect(image, -np.inf)
    assert found == [each for each in everything if each.score >= 0.4] == sorted(found, key=lambda each: -each.score)
    assert detector.detect(image, target=4) == [each for each in found if each.label == "4"] != []
    assert len(detector.classified(image)) > 2 * len(found)
    box = found[0]
    assert np.allclose(box.anchors[2], (box.x + box.width / 2 - 0.5, box.y + box.height * 3 / 4 - 0.5))


def test_the_other_polarity_is_searched_on_request(detector):
    scene = scene_of(2)
    image = np.hstack([scene.image, scene.image, ~scene.image])
    wanted = scene.boxes + np.array([360, 0, 0, 0])
    counts = [match(detector.searching(both_polarities=b).detect(image), NAMES, wanted).sum() for b in (False, True)]
    assert counts[0] < 4 < counts[1]


def test_models_that_share_their_edges_find_what_each_would_alone(detector):
    levels, models = detector.scan(scene_of(3).image).levels, [detector.clusters.model(cue) for cue in detector.cues]
    for model, posed, rough in zip(models, search(models, levels), search(models, levels, step_two=False), strict=True):
        alone = model.hits(levels)
        assert len(alone) and np.array_equal(alone.matched, posed.matched)
        assert np.array_equal(alone.places, rough.places) and np.array_equal(alone.counts, rough.counts)


@pytest.mark.parametrize("shape", [(1, 1), (3, 200), (90, 90)])
def test_a_blank_image_holds_nothing(detector, shape):
    assert detector.detect(np.full(shape, 9, np.uint8), -np.inf) == []


def test_sequential_clustering_covers_more_with_each_model_and_stops_when_all_is_covered():
    def clustering(**changes):
        chosen = preset("book", {"copies": 64, "examples": 16} | changes)
        names, examples, *_ = prepared(make_symbols(12, NAMES), None, chosen.models)
        return Clustering(examples, names, chosen, [examples.images[0]], np.random.default_rng(0))

    strict = clustering(loosen=1, clusters=3)
    models = strict.models()
    hits = np.logical_or.accumulate([strict.hit(model, 8) for model in models.values()])
    first, second, third = map(strict.coverage, hits)
    assert list(models) == ["0", NAMES[first.argmin()], NAMES[second.argmin()]]
    assert first[0] == 1 and first.mean() < second.mean() < third.mean()
    assert list(clustering(loosen=0.2).models()) == ["0"]


def test_the_leaves_of_a_tree_divide_the_examples_and_keep_classes_together():
    chosen = preset("tuned", {"clusters": 5})
    names, examples, *_ = prepared(make_symbols(12, NAMES), None, chosen.models)
    nodes = Clustering(examples, names, chosen, [examples.images[0]], np.random.default_rng(0)).terminal_nodes()
    assert len(nodes) == 4 and sorted(np.concatenate(nodes)) == list(range(72))
    assert np.max([np.bincount(examples.classes[each], minlength=6) for each in nodes], axis=0).min() >= 10


def test_the_seed_fixes_the_model_for_any_number_of_threads(monkeypatch):
    def arrays(seed, threads):
        monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", threads)
        return contents(train_scene_detector(prototypes(NAMES[:2]), NAMES[:2], seed=seed, **TINY))[1]

    one, same, other = arrays(1, 1), arrays(1, 3), arrays(2, 1)
    assert all(np.array_equal(one[name], same[name]) for name in one)
    assert not np.array_equal(one["namer-nodes"], other["namer-nodes"])


def test_photographs_with_anchors_and_a_model_for_each_class():
    random, points = np.random.default_rng(0), np.array([[9.0, 9], [22, 9], [15.5, 23]])

    def on_texture(image):
        return np.maximum(image, random.integers(40, 56, image.shape, dtype=np.uint8))

    data = make_symbols(6, NAMES[:2])
    images = on_texture(np.pad(data.images, [(0, 0), (20, 8), (10, 18)]))
    examples = Dataset(images, data.labels, data.names, np.tile(points + np.array([10, 20]), (12, 1, 1)))
    model = train_scene_detector(examples, **TINY | {"clustering": "classes", "views": 1500})
    best = model.detect(on_texture(np.pad(prototypes(["4"])[0], [(30, 9), (50, 20)])), -np.inf)[0]
    assert model.cues == ("0", "4") and best.label == "4" and abs(best.anchors - points - (50, 30)).max() < 4


@pytest.mark.parametrize(
    ("names", "options", "error", "message"),
    [
        (NAMES, {"clustrs": 3}, SettingError, "did you mean clusters"),
        (NAMES, {"clustering": "kmeans"}, SettingError, "choose from sequential, tree, classes"),
        (NAMES, {"loosen": 0}, SettingError, "loosen must be from 0.01 to 1"),
        (NAMES, {"right": 2}, SettingError, "right must be at most wrong"),
        (NAMES, {"final": False}, SettingError, "final is a setting of detectors of one class, but the data has sev"),
        (NAMES[:1], {"clusters": 2}, SettingError, "clusters is a setting of detectors of several classes"),
        (NAMES[:2], {"window_contrast": 254}, DataError, "too few edges above window_contrast=254"),
        (NAMES[:2], {"clustering": "sequential", "rho": 1, "examples": 8}, DataError, "no edge arrangement"),
    ],
)
def test_training_names_what_is_wrong(names, options, error, message):
    with pytest.raises(error, match=message):
        neuronet.train_detector(prototypes(names) // 2, names, method="counting", **options)


def test_detect_names_what_is_wrong(detector):
    with pytest.raises(SettingError, match="unknown class 'cluster-1'"):
        detector.detect("absent.png", target="cluster-1")
    with pytest.raises(SettingError, match="not nan"):
        detector.detect(scene_of(1).image, np.nan)


def test_a_saved_detector_gives_the_same_answers_without_heavy_imports(detector, tmp_path):
    model, image = tmp_path / "model", tmp_path / "scene.png"
    detector.save(model)
    Image.fromarray(scene_of(1).image).save(image)
    script = (
        "import json, sys, neuronet; found = neuronet.load(sys.argv[1]).detect(sys.argv[2]);"
        "print(json.dumps([each.as_json() for each in found])); assert not {'sklearn', 'matplotlib'} & set(sys.modules)"
    )
    printed = subprocess.run([sys.executable, "-c", script, model, image], capture_output=True, check=True).stdout
    assert json.loads(printed) == [each.as_json() for each in detector.detect(image)] != []


@pytest.mark.parametrize(
    "damage",
    [
        lambda header, arrays: arrays.update({"namer-pool": arrays["namer-pool"] + 10**6}),
        lambda header, arrays: arrays.update({"locator-pool": arrays["locator-pool"][:64]}),
        lambda header, arrays: arrays.update({"locator-leaves": arrays["locator-leaves"][:, 1:]}),
        lambda header, arrays: arrays.update({"locator-leaves": arrays["locator-leaves"] * np.nan}),
        lambda header, arrays: header.update(labels=NAMES[:2]),
        lambda header, arrays: header["settings"].update(moves=10**9),
    ],
)
def test_a_damaged_model_is_refused(detector, damage):
    header, arrays = contents(detector)
    damage(header, arrays)
    with pytest.raises(ValueError):
        rebuilt(header, arrays)


def test_the_network_and_the_trees_are_compared_with_either_as_the_model(detector):
    network, scene = neuronet.load(TESTS / "layers/formats/1.model"), scene_of(1, (1, 1))
    truth = [Truth(scene.boxes, scene.labels)]
    with pytest.warns(UserWarning, match="not searched for"):
        one, other = (
            neuronet.compare(a, scene.image, [b], truth) for a, b in [(detector, network), (network, detector)]
        )
    assert one.identical and other.identical and sum(each.network_centres for each in one.agreements[0].levels)
    assert one.trials["counting"].rates == other.trials["against 1"].rates == (6, 0, 1, 1)
    assert one.trials["against 1"].rates == other.trials["network"].rates
    assert {each.label for each in one.trials["network"].detections[0]} <= set(detector.cues)
    assert one.trials["network"].scores.objects == 6 and one.trials["network"].rates.found > 1
    with pytest.warns(UserWarning, match="not searched for"):
        assert neuronet.compare(detector, scene.image, truth=truth, target="x").trials["counting"].rates == (1, 0, 1, 1)


def test_the_command_learns_the_whole_loop_from_several_classes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = make_symbols(4, NAMES[:2])
    np.savez("train.npz", images=data.images, labels=data.labels)
    changes = [f"--set={name}={value}" for name, value in TINY.items()]
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["train", "detector", "train.npz", "-o", "by-command", "--method", "counting", *changes])
    train_scene_detector(data, **TINY).save("by-python")
    assert Path("by-command").read_bytes() == Path("by-python").read_bytes()


@pytest.mark.parametrize("kind", ["scenes", "reader"])
def test_stored_models_keep_their_answers(kind):
    folder = TESTS / "reference/formats"
    found = neuronet.load(folder / f"scenes/{kind}.model").detect(folder / "scene.png", -np.inf)
    expected = json.loads((folder / f"scenes/{kind}.json").read_text())
    assert [each.label for each in found] == [each["label"] for each in expected] != []
    for ours, stored in zip((each.as_json() for each in found), expected, strict=True):
        for name in ("score", "x", "y", "width", "height", "anchors"):
            assert np.allclose(ours[name], stored[name], atol=1e-3), name


def test_the_manual_runs_and_its_tables_are_the_presets(tmp_path, monkeypatch, capsys):
    def text(value):
        return f"{value:.3g}" if isinstance(value, float) else str(value).lower()

    page = (TESTS.parent / "docs/scenes.md").read_text()
    rows = {n: v for n, *v in re.findall(r"^\| `(\w+)` \|[^|]*\| (\S+) \| (\S+) \| (\S+) \|$", page, re.M)}
    columns = [
        *(asdict(each.models) | asdict(each.scene) for each in map(preset, ("tuned", "book"))),
        asdict(Reading()),
    ]
    assert rows.keys() >= {field.name for kind in (Settings, Reading) for field in fields(kind)}
    assert rows == {name: [text(each.get(name, "-")) for each in columns] for name in rows}
    monkeypatch.chdir(tmp_path)
    exec(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[0], {})
    assert "beta" in capsys.readouterr().out
