import io
import json
import os
import pickle
import signal
import subprocess
import sys
import time
import tracemalloc
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from neuronet.data.files import atomic, check_writable
from neuronet.data.model_file import FORMAT, INDEX, read_model, write_model
from neuronet.errors import DataError

HEADER = {"classes": ["é", "7"], "threshold": -np.inf, "size": np.int64(3)}
ARRAYS = {
    "W->A/state": np.arange(600).astype(np.uint8).reshape(20, 30).T,
    "scalar": np.array(1.5),
    "none": np.zeros((0, 3), bool),
    "text": np.array(["a", "bc"]),
}


def check(path):
    header, arrays = read_model(path)
    assert header == HEADER and arrays.keys() == ARRAYS.keys()
    for name, array in arrays.items():
        np.testing.assert_array_equal(array, ARRAYS[name], strict=True)
        assert array.flags.writeable and array.flags.c_contiguous


def test_round_trip_with_the_same_bytes_at_any_time(tmp_path, monkeypatch):
    write_model(tmp_path / "a", HEADER, ARRAYS)
    check(tmp_path / "a")
    monkeypatch.setattr(time, "time", lambda: 2e9)
    write_model(tmp_path / "b", HEADER, dict(reversed(ARRAYS.items())))
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_large_arrays_are_not_copied(tmp_path):
    states = np.zeros(100 << 20, np.uint8)
    tracemalloc.start()
    write_model(tmp_path / "big", {}, {"states": states})
    writing = tracemalloc.get_traced_memory()[1]
    read_model(tmp_path / "big")
    reading = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert writing < 0.5 * states.size and reading < 1.2 * states.size


@given(st.data())
def test_damage_is_an_error_or_harmless(tmp_path_factory, data):
    write_model(path := tmp_path_factory.getbasetemp() / "model", HEADER, ARRAYS)
    good = bytearray(path.read_bytes())
    at = data.draw(st.integers(0, len(good) - 1))
    path.write_bytes(good[:at])
    with pytest.raises(DataError):
        read_model(path)
    good[at] ^= data.draw(st.integers(1, 255))
    path.write_bytes(good)
    try:
        check(path)
    except DataError as error:
        assert str(error).startswith(str(path)) and "\n" not in str(error)


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def claiming(descr, shape):
    np.lib.format.write_array_header_1_0(
        array := io.BytesIO(), {"descr": descr, "fortran_order": False, "shape": shape}
    )
    return zipped({INDEX: json.dumps({"format": 1, "header": {}, "arrays": ["a"]}), "a.npy": array.getvalue()})


BAD = {
    "no such file": None,
    "empty": b"",
    "not a neuronet model$": b"\x89PNG\r\n",
    "other zip or .npz": zipped({"images.npy": b""}),
    "truncated": claiming("u1", (0,))[:-30],
    "upgrade neuronet": zipped({INDEX: json.dumps({"format": FORMAT + 1})}),
    "header of the model is damaged": zipped({INDEX: "[]"}),
    "claims shape": claiming("u1", (10**15,)),
    "pickled": claiming("O", (1,)),
}


@pytest.mark.parametrize("message", BAD)
def test_bad_models(tmp_path, message):
    if BAD[message] is not None:
        (tmp_path / "bad.net").write_bytes(BAD[message])
    with pytest.raises(DataError, match=rf"bad\.net: .*{message}"):
        read_model(tmp_path / "bad.net")


@pytest.mark.parametrize(
    ("fault", "raised"), [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(28, "No space left"), DataError)]
)
def test_a_fault_leaves_the_old_file_and_nothing_else(tmp_path, fault, raised):
    (path := tmp_path / "model").write_text("good")
    with pytest.raises(raised), atomic(path) as file:
        file.write(b"half")
        raise fault
    assert path.read_text() == "good" and list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(os.name != "posix", reason="permission bits and links")
def test_atomic_makes_folders_follows_links_and_keeps_to_the_umask(tmp_path):
    (tmp_path / "link").symlink_to(target := tmp_path / "a/b/model")
    (tmp_path / "plain").touch()
    with atomic(tmp_path / "link") as file:
        file.write(b"new")
    assert target.read_text() == "new" and target.stat().st_mode == (tmp_path / "plain").stat().st_mode


@pytest.mark.skipif(os.name != "posix", reason="permission bits")
def test_a_private_file_stays_private(tmp_path):
    (path := tmp_path / "model").touch(0o600)
    write_model(path, HEADER, ARRAYS)
    assert path.stat().st_mode & 0o777 == 0o600


SAVING = """
import os, resource, signal, sys
import numpy as np
from neuronet.data.model_file import write_model

class Faulty:  # It is asked for its numbers when the array before it has been written.
    def __array__(self, dtype=None, copy=None):
        os.kill(os.getpid(), getattr(signal, sys.argv[2]))

signal.signal(signal.SIGINT, signal.default_int_handler)
if sys.argv[2] == "full":
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
write_model(sys.argv[1], {}, {"a": np.random.default_rng(0).random(20_000), "b": Faulty()})
"""


@pytest.mark.skipif(os.name != "posix", reason="signals and resource limits")
@pytest.mark.parametrize(
    ("fault", "last_words"), [("SIGINT", "KeyboardInterrupt"), ("SIGKILL", ""), ("full", "model: cannot be written")]
)
def test_a_real_fault_in_saving_leaves_the_old_model(tmp_path, fault, last_words):
    write_model(path := tmp_path / "model", HEADER, ARRAYS)
    run = subprocess.run([sys.executable, "-B", "-c", SAVING, path, fault], capture_output=True, text=True, timeout=60)
    assert run.returncode == (1 if fault == "full" else -getattr(signal, fault))
    assert last_words in run.stderr.strip().rpartition("\n")[2]
    check(path)
    assert [each.suffix for each in tmp_path.iterdir() if each != path] == [".partial"] * (fault == "SIGKILL")


def test_no_pickle_is_ever_opened(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    index, trap = json.dumps({"format": 1, "header": {}, "arrays": ["a"]}), pickle.dumps(Trap())
    np.save(array := io.BytesIO(), np.array([Trap()]))
    for content in (
        trap,
        zipped({INDEX: trap}),
        *(zipped({INDEX: index, "a.npy": a}) for a in (trap, array.getvalue())),
    ):
        (tmp_path / "model").write_bytes(content)
        with pytest.raises(DataError):
            read_model(tmp_path / "model")
    assert not (tmp_path / "sprung").exists()
    pickle.loads(trap)
    assert (tmp_path / "sprung").exists()


def test_check_writable(tmp_path):
    check_writable(tmp_path / "a/b/model")
    assert not list(tmp_path.iterdir())
    (tmp_path / "file").touch()
    for path in (tmp_path, tmp_path / "file/model"):
        with pytest.raises(DataError, match="cannot be written"):
            check_writable(path)
