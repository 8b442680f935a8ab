"""Whatever a file or a setting holds, it is read or refused with one line. The examples are what fuzzing found."""

import copy
import io
import json
from contextlib import contextmanager
from dataclasses import asdict
from functools import cache
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import neuronet
from neuronet.data.anchors import read_anchors
from neuronet.data.datasets import load_data
from neuronet.data.model_file import read_model
from neuronet.data.truth import load_truth
from neuronet.errors import DataError, NeuronetError
from neuronet.layers import presets
from neuronet.reference import counting, scenes, trees
from neuronet.settings import assignments, changed

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::UserWarning")
TESTS = Path(__file__).parent
MODELS = sorted(str(path.relative_to(TESTS)) for path in TESTS.rglob("*.model"))
stored = cache(lambda name: read_model(TESTS / name))

NUMBERS = [0, 1, -1, 7, 0.5, 1e-9, 10**9, 10**30, 1e300, float("nan"), float("inf")]
VALUES = st.sampled_from([*NUMBERS, None, True, "", "x", [], [1], [[]], {}, {"a": 1}])
CELLS = st.sampled_from(
    [*map(str, NUMBERS), "", "1,5", '"', "a.png", "\0.png", "a/../a.png", "/", "#", "file", "x", "y", "w", "h", "x2"]
)
COCO = {
    "images": [{"id": 1, "file_name": "a.png"}],
    "annotations": [{"image_id": 1, "category_id": 2, "bbox": [1, 2, 3, 4], "iscrowd": 0}],
    "categories": [{"id": 2, "name": "cat"}],
}
TABLES = [
    "file,x1,y1,x2,y2,x3,y3\na.png,1,2,9,2,5,7\nb.png,1,2,9,2,5,8",
    "file,x,y,width,height,label\na.png,1,2,3,4,cat\nb.png,1,2,3,4,dog",
    "a.png,1,2,3,4\na.png,5,6,7,8",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzzing")


@contextmanager
def read_or_refused():
    try:
        yield
    except NeuronetError as error:
        assert "\n" not in str(error)


def places_in(value, path=()):
    """Every key and index of a JSON value; of a list, only the first two."""
    for key in value if isinstance(value, dict) else range(len(value))[:2]:
        yield (*path, key)
        if isinstance(value[key], dict | list):
            yield from places_in(value[key], (*path, key))


def spoilt(document, place, value):
    part = document = copy.deepcopy(document)
    for key in place[:-1]:
        part = part[key]
    part[place[-1]] = value
    return document


@given(st.sampled_from(TABLES), st.lists(st.tuples(st.integers(0, 20), CELLS), max_size=3), st.sampled_from(",;\t"))
@example(TABLES[0], [(8, "1e+300"), (9, "-1.7e308")], ",")
def test_tables(folder, table, changes, separator):
    rows = [line.split(",") for line in table.split("\n")]
    for at, cell in changes:
        rows[at // 7 % len(rows)][at % 7 : at % 7 + 1] = [cell]
    (path := folder / "table.csv").write_text("\n".join(map(separator.join, rows)))
    with read_or_refused():
        assert all(np.isfinite(each.points).all() for each in read_anchors(path).values())
    with read_or_refused():
        assert np.isfinite(load_truth(path, [folder / "a.png"])[0].places).all()


@given(st.sampled_from(list(places_in(COCO))), VALUES)
def test_coco(folder, place, value):
    (path := folder / "truth.json").write_text(json.dumps(spoilt(COCO, place, value)))
    with read_or_refused():
        assert np.isfinite(load_truth(path, [folder / "a.png"])[0].places).all()


def test_a_null_name_is_no_label(folder):
    (path := folder / "truth.json").write_text(json.dumps(spoilt(COCO, ("categories", 0, "name"), None)))
    with pytest.raises(DataError, match="lacks 'name'"):
        load_truth(path, [folder / "a.png"])


@given(st.sampled_from([8, 9, 11, 12, 13, 14, 7]), st.lists(st.sampled_from([0, 1, 2, 5, 2**32 - 1]), max_size=5))
def test_idx_headers(folder, kind, shape):
    body = b"\x3f" * min(int(np.prod(shape, dtype=object)) * {11: 2, 12: 4, 13: 4, 14: 8}.get(kind, 1), 9999)
    path = folder / "images-idx3-ubyte"
    path.write_bytes(bytes([0, 0, kind, len(shape)]) + np.array(shape, ">u4").tobytes() + body)
    with read_or_refused():
        assert load_data(path).images.shape == tuple(shape[:3])


@given(st.integers(0, 2000), st.binary(min_size=1, max_size=4))
def test_damaged_npz(folder, at, damage):
    images = np.arange(24, dtype=np.uint8).reshape(2, 3, 4)
    np.savez(file := io.BytesIO(), images=images, labels=["a", "b"])
    good, at = file.getvalue(), at % len(file.getvalue())
    (folder / "set.npz").write_bytes(good[:at] + damage + good[at + len(damage) :])
    with read_or_refused():
        np.testing.assert_array_equal(load_data(folder / "set.npz").images, images)


@pytest.mark.parametrize("kind", [presets.Settings, counting.Settings, scenes.Settings, scenes.Reading, trees.Settings])
@given(data=st.data())
def test_settings(kind, data):
    key = data.draw(st.sampled_from(list(asdict(kind()))))
    text = data.draw(st.one_of(VALUES.map(str), st.text(max_size=4), st.just("9" * 5000)))
    with read_or_refused():
        value = getattr(changed(kind(), assignments([f"{key}={text}"])), key)
        assert not isinstance(value, float) or np.isfinite(value)


def load_and_use(name, header, arrays):
    image = np.pad(np.eye(20, dtype=np.uint8) * 255, [(9, 11), (12, 12)])
    reading = mock.Mock(return_value=(header, dict(arrays)))
    with read_or_refused(), mock.patch("neuronet.experiments.methods.read_model", reading):
        model = neuronet.load(TESTS / name)
        if hasattr(model, "classify"):
            assert model.classify(image).labels[0] in model.labels
        if getattr(model, "detects", not hasattr(model, "classify")):
            assert all(np.isfinite([each.x, each.y, each.score]).all() for each in model.detect(image))
    assert reading.called


HEADERS = st.sampled_from(MODELS).flatmap(
    lambda name: st.tuples(st.just(name), st.sampled_from(list(places_in(stored(name)[0]))))
)


@given(HEADERS, VALUES)
@example(("layers/formats/2.model", ("settings", "peak_radius")), 10**30)
@example(("layers/formats/2.model", ("clusters", "cluster-1", "tau")), "x")
@example(("layers/formats/2.model", ("framing", "extent")), 1e-9)
@example(("reference/formats/2.model", ("models", 0, "region_edges")), 10**30)
@example(("reference/formats/trees-relational.model", ("settings", "grid")), 250)
def test_model_headers(where, value):
    header, arrays = stored(where[0])
    load_and_use(where[0], spoilt(header, where[1], value), arrays)


SPOILS = [
    np.ravel,
    np.zeros_like,
    lambda a: a[:0],
    lambda a: a[:-1],
    lambda a: a[None],
    lambda a: a[::-1],
    lambda a: a.astype(str) if a.size < 999 else a,
    lambda a: np.full(a.shape, np.nan),
    lambda a: np.full_like(a, 127),
    lambda a: np.full_like(a, np.array(-(2**31) + 255).astype(a.dtype)),
]


@given(st.sampled_from(MODELS), st.integers(0, 99), st.sampled_from(SPOILS))
def test_model_arrays(name, index, spoil):
    header, arrays = stored(name)
    key = list(arrays)[index % len(arrays)]
    load_and_use(name, header, arrays | {key: spoil(np.atleast_1d(arrays[key]))})
