import gzip
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from neuronet.data.anchors import read_anchors
from neuronet.data.datasets import load_data
from neuronet.data.idx import read_idx
from neuronet.errors import DataError, SettingError

pytestmark = pytest.mark.filterwarnings("error")
STACK = np.arange(60, dtype=np.uint8).reshape(3, 4, 5)
ANCHORS = "file,x1,y1,x2,y2,x3,y3\na/é 1.png,1.5,2,3,4,5,6\nb/2.png,7,8,9,10,5,12\n"


def put(folder, *names, shape=(4, 5)):
    for level, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.full(shape, level, np.uint8)).save(folder / name)


def idx(array):
    return bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.astype(np.uint8).tobytes()


def test_folder_of_images_in_natural_order(tmp_path):
    put(tmp_path, "10.PNG", "2 é.bmp")
    data = load_data(tmp_path)
    assert [Path(name).name for name in data.names] == ["2 é.bmp", "10.PNG"]
    assert data.images[:, 0, 0].tolist() == [1, 0]
    assert data.labels is None and data.anchors is None


def test_class_folders_name_all_that_they_skip(tmp_path):
    put(tmp_path, "a/1.png", "a/2.png", "preview.png", ".git/x.png", "a/deep/3.png")
    put(tmp_path, "b/1.png", shape=(9, 9))
    (tmp_path / "b/._1.png").write_text("resource fork")
    (tmp_path / "notes.txt").write_text("notes")
    with pytest.warns(UserWarning, match=r"\.git, a.deep, b.\._1\.png, notes\.txt, preview\.png$"):
        data = load_data(tmp_path)
    assert data.labels.tolist() == ["a", "a", "b"]
    assert [image.shape for image in data.images] == [(4, 5), (4, 5), (9, 9)]


def test_a_folder_without_images_shows_what_it_has(tmp_path):
    put(tmp_path, "train/cat/1.png")
    with pytest.raises(DataError, match=r"no images.*only the likes of train.cat$"):
        load_data(tmp_path)


def test_images_beside_idx_files_are_reported(tmp_path):
    put(tmp_path, "1.png")
    (tmp_path / "train-images-idx3-ubyte").write_bytes(idx(STACK))
    with pytest.warns(UserWarning, match="skipped the image files"):
        assert len(load_data(tmp_path)) == 3


def test_a_broken_image_is_an_error(tmp_path):
    put(tmp_path, "1.png")
    (tmp_path / "2.png").write_text("text")
    with pytest.raises(DataError, match=r"2\.png: not an image"):
        load_data(tmp_path)


def test_sources_are_joined_in_order(tmp_path):
    put(tmp_path, "one/a/1.png", "two/b/1.png", "loose.png")
    data = load_data([tmp_path / "two", tmp_path / "one"])
    assert data.labels.tolist() == ["b", "a"] and data.images[:, 0, 0].tolist() == [1, 0]
    with pytest.warns(UserWarning, match=r"loose\.png: has no labels"):
        assert load_data([tmp_path / "one", tmp_path / "loose.png"]).labels is None


def test_missing_sources(tmp_path):
    for source, message in [(tmp_path, "no images"), ("", "no such"), ("mnst", "mnist, usps"), ("usps:x", "usps:test")]:
        with pytest.raises(DataError, match=message):
            load_data(source)
    with pytest.raises(SettingError, match="part"):
        load_data("symbols", "validation")


def test_a_path_wins_over_a_name(tmp_path, monkeypatch):
    put(tmp_path, "symbols/1.png")
    monkeypatch.chdir(tmp_path)
    assert len(load_data("symbols")) == 1


@pytest.mark.parametrize("labels", [[7, 0, 10], [7.0, 0.0, 10.0], [[7], [0], [10]], [b"7", b"0", b"10"]])
def test_npz_labels_become_text(tmp_path, labels):
    np.savez(path := tmp_path / "set.npz", images=STACK / 255, labels=labels)
    data = load_data(path)
    np.testing.assert_array_equal(data.images, STACK)
    assert data.labels.tolist() == ["7", "0", "10"] and data.names[2] == f"{path}[2]"


def test_npz_without_labels(tmp_path):
    np.savez_compressed(tmp_path / "set.npz", images=STACK)
    assert load_data(tmp_path / "set.npz").labels is None


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"x_train": STACK}, "found x_train"),
        ({"images": STACK, "labels": [1, 2]}, "one label for each of 3"),
        ({"images": STACK, "labels": [1, 2, np.nan]}, "NaN"),
        ({"images": STACK, "labels": np.array([1, 2, 3], object)}, "pickled"),
        ({"images": STACK.reshape(3, 20)}, "shape"),
        ({"images": ["a.png"]}, "not text"),
    ],
)
def test_bad_npz(tmp_path, arrays, message):
    np.savez(tmp_path / "set.npz", **arrays)
    with pytest.raises(DataError, match=rf"set\.npz: .*{message}"):
        load_data(tmp_path / "set.npz")


def test_idx_folder(tmp_path):
    (tmp_path / "t10k-images.idx3-ubyte").write_bytes(idx(STACK[:1]))
    (tmp_path / "t10k-labels.idx1-ubyte").write_bytes(idx(np.array([9])))
    assert load_data(tmp_path, "train").labels.tolist() == ["9"]
    (tmp_path / "train-images-idx3-ubyte.gz").write_bytes(gzip.compress(idx(STACK)))
    (tmp_path / "train-labels-idx1-ubyte.gz").write_bytes(gzip.compress(idx(np.arange(3))))
    np.testing.assert_array_equal(load_data(tmp_path).images, STACK)
    assert load_data(tmp_path, "test").labels.tolist() == ["9"]
    assert load_data(tmp_path / "train-images-idx3-ubyte.gz", "test").labels.tolist() == ["0", "1", "2"]
    (tmp_path / "more-train-images-idx3-ubyte").write_bytes(idx(STACK))
    with pytest.raises(DataError, match="cannot tell"):
        load_data(tmp_path)


@pytest.mark.parametrize("suffix", ["", ".gz"])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (idx(STACK)[:-1], "truncated"),
        (idx(STACK)[:9], "truncated"),
        (idx(STACK) + b"x", "longer"),
        (b"\0\0\x08\x03" + b"\xff" * 12, "claims"),
        (b"hello", "not an IDX"),
    ],
)
def test_bad_idx(tmp_path, suffix, content, message):
    (path := tmp_path / f"bad{suffix}").write_bytes(gzip.compress(content) if suffix else content)
    with pytest.raises(DataError, match=message):
        read_idx(path)


@given(st.data())
def test_damaged_files_raise_nothing_but_data_errors(tmp_path_factory, data):
    for read, good in [(read_idx, idx(STACK)), (read_anchors, ANCHORS.encode())]:
        start = data.draw(st.integers(0, len(good)))
        damaged = good[:start] + data.draw(st.binary(max_size=4)) + good[start + data.draw(st.integers(0, 4)) :]
        (path := tmp_path_factory.getbasetemp() / "damaged").write_bytes(damaged)
        with suppress(DataError):
            read(path)


@pytest.mark.parametrize(
    "text",
    [
        ANCHORS,
        ANCHORS.split("\n", 1)[1],
        "\ufeff" + ANCHORS.replace("\n", "\r\n").replace("/", "\\"),
        ANCHORS.replace(",", ";").replace("1.5", "1,5"),
        ANCHORS.replace(",", "\t"),
        ANCHORS.replace("y3", "y3,note").replace(",6", ",6,blurred"),
        ANCHORS.replace(",", ", ").replace("b/2.png", '"./b/2.png"'),
        "Faces, marked in May\n\n" + ANCHORS.replace("\n", ",,\n") + ",,,,\n# the end\n",
        ANCHORS.replace("é", "e\u0301"),
    ],
)
def test_anchors_as_spreadsheets_save_them(tmp_path, text):
    put(tmp_path, "a/é 1.png", "b/2.png")
    (tmp_path / "anchors.csv").write_bytes(text.encode())
    assert load_data(tmp_path).anchors.tolist() == [[[1.5, 2], [3, 4], [5, 6]], [[7, 8], [9, 10], [5, 12]]]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1.5", "one", "line 2: 'one' is not a number"),
        (",9,", ",,", "line 3: '' is not a number"),
        ("1.5", "1,5", "line 2: expected six numbers"),
        ("1.5,2,", '"1,5",2.030,', "line 2: is 2.030 2030 or 2,030"),
        ("1.5", "1e300", "line 2: 1e300 is beyond any image"),
        (",12", "", "line 3: expected six numbers"),
        ("1.png", "1", "line 2: expected file"),
        ("b/2", "a/é 1", "line 3: .* already has"),
        ("x1,y1", "y1,x1", "line 1: the columns must be in the order"),
        (".png", ".jpg", "names none of the images"),
        ("b/2", "b/3", r"anchors\.csv, line 3: there is no file 'b/3\.png'"),
        (",5,12", ",11,12", r"anchors\.csv, line 3: the three anchors of b/2\.png lie on one line"),
    ],
)
def test_bad_anchors(tmp_path, old, new, message):
    put(tmp_path, "a/é 1.png", "b/2.png")
    (tmp_path / "anchors.csv").write_bytes(ANCHORS.replace(old, new).encode())
    with pytest.raises(DataError, match=message):
        load_data(tmp_path)


def test_anchors_in_another_encoding_say_how_to_save_them(tmp_path):
    (tmp_path / "anchors.csv").write_bytes(ANCHORS.encode("cp1252"))
    with pytest.raises(DataError, match=r'line 2: not UTF-8 text; save the table as "CSV UTF-8"'):
        read_anchors(tmp_path / "anchors.csv")


def test_images_without_anchors_are_tested_but_not_trained_on(tmp_path):
    put(tmp_path, "a/é 1.png", "b/1.png", "b/2.png")
    (tmp_path / "anchors.csv").write_bytes(ANCHORS.encode())
    with pytest.warns(UserWarning, match=r"no row: b/1\.png"):
        assert load_data(tmp_path).images[:, 0, 0].tolist() == [0, 2]
    assert np.isnan(load_data(tmp_path, "test").anchors).all(axis=(1, 2)).tolist() == [False, True, False]


def test_only_training_needs_every_file_that_has_anchors(tmp_path):
    put(tmp_path, "b/2.png")
    (tmp_path / "anchors.csv").write_bytes(ANCHORS.encode())
    with pytest.warns(UserWarning, match="name no image here: a/é 1"):
        assert len(load_data(tmp_path, "test")) == 1


def test_importing_is_light():
    code = "import sys, neuronet.data.datasets, neuronet.data.scenes, neuronet.data.model_file; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"matplotlib", "sklearn", "scipy", "pooch", "pywt", "numba"} & set(modules)


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("name", "shape", "first"),
    [
        ("mnist", (60000, 28, 28), "504"),
        ("mnist:test", (10000, 28, 28), "721"),
        ("usps", (7291, 16, 16), "654"),
        ("usps:test", (2007, 16, 16), "963"),
    ],
)
def test_real_digits(name, shape, first):
    assert Path(os.environ["NEURONET_DATA"], name.split(":")[0]).is_dir()
    data = load_data(name)
    assert data.images.shape == shape and "".join(data.labels[:3]) == first
    assert data.images.max() == 255 and np.median(data.images) == 0


@pytest.mark.real_data
def test_real_anchors():
    with pytest.warns(UserWarning):
        data = load_data(Path(os.environ["NEURONET_DATA"], "orl-faces"))
    assert data.images.shape == (396, 112, 92) and data.anchors.shape == (396, 3, 2)
