import hashlib
import shutil
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import numpy as np
import pooch
import pytest
from PIL import Image

from neuronet.data.collections import SOURCES, Source, cmu_mit, collection, uiuc_cars
from neuronet.errors import DataError, SettingError


def put(folder, *names):
    for value, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.full((4, 5), value, np.uint8)).save(folder / name)


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("NEURONET_DATA", str(tmp_path / "data"))
    monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / "cache")
    return tmp_path / "data"


def test_a_set_without_a_checksum_is_never_downloaded(root):
    with pytest.raises(DataError, match=r"get it from https://.*att_faces\.zip.* \$NEURONET_DATA/orl-faces/"):
        collection("orl-faces")
    (root / "orl-faces").mkdir(parents=True)
    assert collection("orl-faces") == root / "orl-faces"
    with pytest.raises(SettingError, match="unknown collection 'orl'"):
        collection("orl")


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_is_checked_and_unpacked_once(root, tmp_path, monkeypatch, kind):
    put(tmp_path / "home", "views/1.png")
    archive = Path(shutil.make_archive(tmp_path / "set", kind, tmp_path / "home"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/{archive.name}"
        monkeypatch.setitem(SOURCES, "coil-20", Source(url, "views/", "0" * 64))
        with pytest.raises(DataError, match=r"wrong checksum.* unpack the file in \$NEURONET_DATA/coil-20/"):
            collection("coil-20")
        monkeypatch.setitem(SOURCES, "coil-20", Source(url, "views/", hashlib.sha256(archive.read_bytes()).hexdigest()))
        folder = collection("coil-20")
        server.shutdown()
    assert collection("coil-20") == folder and (folder / "views/1.png").is_file()


def test_unpacking_that_is_cut_short_is_done_again(root, tmp_path, monkeypatch):
    put(tmp_path / "home", "views/1.png")
    archive = Path(shutil.make_archive(tmp_path / "cache/coil-20/set", "zip", tmp_path / "home"))
    monkeypatch.setattr(pooch, "retrieve", lambda *_: str(archive))

    def half(self, path):
        Path(path, "views").mkdir()
        Path(path, "views/1.png").write_bytes(b"\x89PN")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(zipfile.ZipFile, "extractall", half)
        collection("coil-20")
    assert list(archive.parent.iterdir()) == [archive]
    assert (collection("coil-20") / "views/1.png").read_bytes() == (tmp_path / "home/views/1.png").read_bytes()


def test_faces_have_eyes_and_mouth_and_some_images_have_none(root):
    put(root / "cmu-mit-faces", "test/a.gif", "test/none.gif", "test-low/b.gif", "rotated/r.gif")
    lines = "".join(f"{name}.gif 1 2 9 2 5 5 3 8 5 9 7 8\r\n" for name in "aabr")
    (root / "cmu-mit-faces/list.txt").write_text(f"List of Faces\n\n{lines}")
    assert {path.name: len(truth) for path, truth in cmu_mit().items()} == {"a.gif": 2, "none.gif": 0, "b.gif": 1}
    assert [truth.places.tolist() for truth in cmu_mit("rotated").values()] == [[[[1, 2], [9, 2], [5, 9]]]]


def test_the_corners_of_cars_are_listed_row_first(root):
    folder = root / "uiuc-cars/CarData"
    put(folder / "TrainImages", "pos-10.pgm", "pos-2.pgm", "neg-0.pgm")
    (folder / "trueLocations.txt").write_text("0: (48,-6) (1,2)\n\n")
    positives, negatives, test = uiuc_cars()
    assert (positives.images[:, 0, 0].tolist(), positives.labels.tolist(), len(negatives)) == ([1, 0], ["car"] * 2, 1)
    assert test[folder / "TestImages/test-0.pgm"].places.tolist() == [[-6, 48, 100, 40], [2, 1, 100, 40]]
    (folder / "TrainImages/neg-0.pgm").unlink()
    with pytest.raises(DataError, match="TrainImages: there are no files neg-"):
        uiuc_cars()


@pytest.mark.real_data
def test_the_real_sets_have_their_published_sizes():
    sets = cmu_mit("test"), cmu_mit("rotated"), uiuc_cars().test
    assert [(len(each), sum(map(len, each.values()))) for each in sets] == [(65, 326), (50, 223), (170, 200)]
    assert all(path.is_file() for each in sets for path in each)
