"""Files that claim huge sizes are refused at once, in one process that is capped in memory and processor time."""

import gzip
import io
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from neuronet import limits
from neuronet.data.images import load_images
from neuronet.data.model_file import INDEX, read_model, write_model
from neuronet.errors import TooLargeError
from neuronet.layers.a_classes import subsets
from neuronet.layers.presets import Settings
from neuronet.vision.pyramid import pyramid

TESTS = Path(__file__).parent
NETWORK, COUNTING = "layers/formats/2.model", "reference/formats/2.model"
TREES, SCENES = "reference/formats/trees-absolute.model", "reference/formats/scenes/scenes.model"
CAPPED = """
import json, pathlib, resource, sys, time
import neuronet, neuronet.layers.storage, neuronet.reference.scenes.storage, neuronet.reference.trees.storage
from neuronet.data.truth import load_truth
from neuronet.errors import NeuronetError

resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
READERS = {".model": neuronet.load, ".csv": lambda p: load_truth(p, []), ".json": lambda p: load_truth(p, [])}
answers = {}
for path in pathlib.Path(sys.argv[1]).iterdir():
    start, message = time.process_time(), "accepted"
    try:
        READERS.get(path.suffix, neuronet.load_data)(path)
    except NeuronetError as error:
        message = str(error)
    answers[path.name] = message, time.process_time() - start
print(json.dumps(answers))
"""


def claiming(name, part, **claims):
    def write(path):
        header, arrays = read_model(TESTS / name)
        (header[part] if part else header).update(claims)
        write_model(path, header, arrays)

    return write


def sparse(size, start=b"x"):
    """A file of that size which takes no room on the disk."""

    def write(path):
        path.write_bytes(start)
        os.truncate(path, size)

    return write


def idx(*shape):
    return bytes([0, 0, 8, len(shape)]) + np.array(shape, ">u4").tobytes()


def zipped(descr, shape, method=zipfile.ZIP_DEFLATED):
    header = {"descr": descr, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(array := io.BytesIO(), header)
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        archive.writestr(INDEX, json.dumps({"format": 1, "header": {}, "arrays": ["images"]}))
        archive.writestr("images.npy", array.getvalue())
    return file.getvalue()


CLAIMS = {
    "pixels.pgm": (b"P5 60000 60000 255 x", "over the limit of 178,956,970 pixels; shrink it"),
    "short-images-idx3-ubyte": (idx(2**32 - 1, 28, 28), "more than the file holds"),
    "short-images-idx3-ubyte.gz": (gzip.compress(idx(10**9, 28, 28)), "more than the file holds"),
    "huge-images-idx3-ubyte": (sparse(20 << 30, idx(20, 2**15, 2**15)), "over the limit of 16 GiB"),
    "large-images-idx3-ubyte": (sparse(3 << 30, idx(2, 2**15, 2**15)), "2.1 GB, and the limit here is 1.1 GB"),
    "many-images-idx3-ubyte": (sparse(16 + 2**24, idx(2**24, 1, 1)), "the names of 16,777,216 images would take"),
    "shape.npz": (zipped("u1", (10**9, 28, 28)), "claims shape"),
    "shape.model": (zipped("u1", (10**15,)), "claims shape"),
    "nothing.model": (zipped("<U0", (10**15,)), "claims shape"),
    "bzip2.npz": (zipped("u1", (0,), zipfile.ZIP_BZIP2), "another method than deflate"),
    "long.csv": (sparse(257 << 20), "over the limit of 256 MiB"),
    "long.json": (sparse(1025 << 20), "over the limit of 1,024 MiB"),
    "units.model": (claiming(NETWORK, "settings", units=10**9), "units must be"),
    "classes.model": (claiming(NETWORK, "", labels=list(range(50_000))), "subsets do not fit its classes"),
    "networks.model": (claiming(NETWORK, "settings", networks=10**9), "networks must be"),
    "features.model": (claiming(NETWORK, "settings", features=10**9), "features must be"),
    "grid.model": (claiming(NETWORK, "settings", grid=10**6), "grid must be"),
    "scale.model": (claiming(NETWORK, "framing", scale=1e6), "framing does not fit"),
    "counting-grid.model": (claiming(COUNTING, "framing", grid=[10**6, 10**6]), "side of the grid must be"),
    "trees.model": (claiming(TREES, "settings", trees=10**9), "trees must be"),
    "looks.model": (claiming(TREES, "settings", looks=10**9), "looks must be"),
    "spread.model": (claiming(SCENES, "settings", spread=10**9), "spread must be"),
}


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    folder = tmp_path_factory.mktemp("claims")
    for name, (content, _) in CLAIMS.items():
        (folder / name).write_bytes(content) if isinstance(content, bytes) else content(folder / name)
    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # each would reserve address space
    run = subprocess.run([sys.executable, "-c", CAPPED, folder], capture_output=True, text=True, env=one_thread)
    for path in folder.iterdir():
        path.unlink()
    assert run.returncode == 0, run.stderr
    return json.loads(run.stdout)


@pytest.mark.skipif(sys.platform != "linux", reason="caps on address space, and sparse files")
@pytest.mark.parametrize("name", CLAIMS)
def test_a_huge_claim_is_refused_at_once(answers, name):
    message, seconds = answers[name]
    assert CLAIMS[name][1] in message and seconds < 2
    assert name in message


def test_images_classes_and_pyramids_that_would_fill_the_memory(monkeypatch):
    monkeypatch.setattr(limits, "memory", lambda: 10**9)
    image = np.zeros((4000, 4000), np.uint8)
    with pytest.raises(TooLargeError, match=r"the first 32 images would take 0\.5 GB.*fewer at a time"):
        load_images([image] * 1000)
    with pytest.raises(TooLargeError, match="50,000 classes in 300,000 units"):
        subsets(Settings(), 50_000, 0)
    with pytest.raises(TooLargeError, match="lower largest_scale"):
        pyramid(image, [8])


@pytest.mark.skipif(os.name != "posix", reason="containers")
def test_a_container_s_limit_counts(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "_CONTAINER", [tmp_path / "absent", tmp_path / "memory.max"])
    (tmp_path / "memory.max").write_text("max\n")
    assert limits.memory() > 600_000_000
    (tmp_path / "memory.max").write_text("600000000\n")
    assert limits.memory() == 600_000_000
