"""The same answers from threads, from forked and spawned workers, and from a read-only install on a plain processor."""

import json
import multiprocessing
import os
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from matplotlib import cbook
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import neuronet
from neuronet.compiled import in_threads

ROOT = Path(__file__).parents[1]
PHOTOGRAPH = str(cbook.get_sample_data("grace_hopper.jpg", asfileobj=False))
STORED = sorted([*ROOT.glob("tests/layers/formats/3.model"), *ROOT.glob("tests/reference/formats/*.model")])


def answers(model):
    scene = neuronet.load_image(ROOT / "tests/layers/formats/scene.png")
    if hasattr(model, "classify"):
        return model.classify([scene[:32, :32], scene[20:60, 30:70], scene]).scores.tolist()
    return model.detect(scene, -np.inf)


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_a_model_answers_alike_from_several_threads_and_after_pickling(path):
    model = neuronet.load(path)
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(answers, [model] * 6))
    assert together[0] and together == [answers(pickle.loads(pickle.dumps(model)))] * 6


@pytest.mark.filterwarnings("ignore:.*multi-threaded, use of fork")
@pytest.mark.parametrize("method", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods())))
def test_workers_find_the_same_faces_after_the_parent_has_used_its_threads(method):
    model = neuronet.load("faces")
    expected = neuronet.detect(model, [PHOTOGRAPH] * 3)
    assert len(expected[0]) == 1 and expected == [model.detect(PHOTOGRAPH)] * 3
    colour = np.repeat(neuronet.load_image(PHOTOGRAPH)[..., None], 3, axis=2)
    assert [[each.x for each in some] for some in neuronet.detect(model, colour)] == [[expected[0][0].x]]
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        assert pool.submit(neuronet.detect, model, [PHOTOGRAPH] * 3).result(120) == expected


def test_work_within_work_runs_and_a_failure_stops_the_rest():
    assert in_threads(lambda n: sum(in_threads(abs, range(n), 2)), range(5), 2) == [0, 0, 1, 3, 6]
    done = []
    with pytest.raises(ZeroDivisionError):
        in_threads(lambda n: done.append(1 / n), range(10**6), 2)
    assert len(done) < 10**6 - 1


@pytest.mark.skipif(sys.platform != "linux", reason="it makes folders unwritable, even for root, as Linux allows")
def test_a_read_only_install_with_no_home_gives_the_same_bits_without_avx(tmp_path):
    """A file stands wherever a cache folder would go. The kernels are compiled for the plainest processor."""
    package, ignored = tmp_path / "neuronet", shutil.ignore_patterns("__pycache__")
    for folder in ("neuronet", "layers", "experiments"):
        shutil.copytree(ROOT / folder, package if folder == "neuronet" else package / folder, ignore=ignored)
    for marker in package.rglob("__init__.py"):
        (marker.parent / "__pycache__").touch()
    before = sorted(tmp_path.rglob("*"))
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA_", "XDG_"))}
    environment |= {"HOME": os.devnull, "NUMBA_CPU_NAME": "generic"}
    command = [sys.executable, "-m", "neuronet", "detect", "faces", PHOTOGRAPH, "--threshold", "-inf", "--json"]
    found = json.loads(subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, check=True).stdout)
    expected = neuronet.load("faces").detect(PHOTOGRAPH, -np.inf)
    assert len(found) > 5 and sorted(tmp_path.rglob("*")) == before
    assert [(each["score"], each["x"], each["y"]) for each in found] == [(e.score, e.x, e.y) for e in expected]


@pytest.mark.parametrize(
    ("estimator", "grid"),
    [
        (neuronet.NetworkClassifier(), {"settings": [{"passes": n, "units": 4, "stride": 4} for n in (2, 3)]}),
        (neuronet.BoostedNetworkClassifier(settings={"passes": 2, "units": 4, "stride": 4}), {"networks": [1, 2]}),
        (neuronet.TreesClassifier(), {"settings": [{"trees": n, "views": 200, "looks": 1} for n in (3, 5)]}),
    ],
    ids=["network", "boosted", "trees"],
)
def test_estimators_survive_the_tools_of_scikit_learn(estimator, grid):
    data = neuronet.make_symbols(12, ["2", "psi"])
    pipeline = make_pipeline(FunctionTransformer(np.invert), clone(estimator))
    named = {f"{pipeline.steps[-1][0]}__{name}": values for name, values in grid.items()}
    search = GridSearchCV(pipeline, named, cv=2, error_score="raise").fit(data.images, data.labels)
    assert search.best_score_ > 0.7
    assert cross_val_score(search.best_estimator_, data.images, data.labels, cv=2).mean() == search.best_score_
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(search)).predict(data.images), search.predict(data.images))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks for a batch")
def test_a_batch_is_shared_among_forks_in_order_and_names_a_broken_image(tmp_path):
    code = f"""
import os, neuronet
from neuronet.experiments.batches import over_images
model, image = neuronet.load("faces"), neuronet.load_image({PHOTOGRAPH!r})[::3, ::3]
images = [image[:, shift:] for shift in range(20)]
found = neuronet.detect(model, images)
assert [[each.x for each in some] for some in found] == [[each.x for each in model.detect(one)] for one in images]
assert all(found) and set(over_images(lambda *_: os.getpid(), images, "")[1:]).isdisjoint([os.getpid()])
neuronet.detect(model, [{PHOTOGRAPH!r}] * 19 + ["broken.png"])
"""
    (tmp_path / "broken.png").write_text("no picture")
    environment = os.environ | {"NUMBA_NUM_THREADS": "2"}
    result = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert "DataError: broken.png: not an image" in result.stderr.splitlines()[-1]
