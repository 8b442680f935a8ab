import gzip
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pooch
import pytest

from neuronet.data import named
from neuronet.data.datasets import load_data
from neuronet.errors import DataError

DIGIT = gzip.compress(b"6.0000 " + b"-1 " * 254 + b"0.2 1 \n")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(len(DIGIT)))
        self.end_headers()
        self.wfile.write(self.server.body)


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A loopback server in place of the home of USPS, and an empty cache."""
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.body, server.status, server.requests = DIGIT, 200, 0
        monkeypatch.delenv("NEURONET_DATA", raising=False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / "cache")
        monkeypatch.setattr(named, "URLS", {"usps": f"http://127.0.0.1:{server.server_port}/"})
        monkeypatch.setitem(named.SHA256, "zip.train.gz", hashlib.sha256(DIGIT).hexdigest())
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_set_is_downloaded_once(server):
    for _ in range(2):
        data = load_data("usps")
        assert data.labels.tolist() == ["6"] and data.images[0, -1, -3:].tolist() == [0, 153, 255]
    assert server.requests == 1


def test_own_copy_is_used_and_the_name_overrides_the_part(server, tmp_path, monkeypatch):
    (tmp_path / "usps").mkdir()
    (tmp_path / "usps/zip.test.gz").write_bytes(DIGIT)
    monkeypatch.setenv("NEURONET_DATA", str(tmp_path))
    assert load_data("usps:test", "train").names == ["usps:test[0]"]
    assert server.requests == 0


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [(DIGIT[::-1], 200, "wrong checksum"), (DIGIT[:9], 200, "connection was cut"), (DIGIT, 503, "answered 503")],
    ids=["wrong", "cut", "busy"],
)
def test_a_bad_download_says_what_to_do_and_is_not_kept(server, tmp_path, body, status, message):
    server.body, server.status = body, status
    with pytest.raises(DataError, match=f"{message}; try again.*NEURONET_DATA"):
        load_data("usps")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
    server.body, server.status = DIGIT, 200
    assert len(load_data("usps")) == 1


def test_no_network(server):
    server.shutdown()
    server.server_close()
    with pytest.raises(DataError, match=r"cannot be reached; check the network.*NEURONET_DATA"):
        load_data("usps")


def test_a_damaged_copy_in_the_cache_is_fetched_again(server):
    named.fetch("usps", "zip.train.gz").write_bytes(DIGIT[:9])
    assert len(load_data("usps")) == 1 and server.requests == 2


@pytest.mark.parametrize(
    ("fault", "raised", "message"),
    [(KeyboardInterrupt(), KeyboardInterrupt, None), (OSError(28, "No space left"), DataError, "No space.*make room")],
)
def test_a_fault_in_a_download_leaves_nothing(server, tmp_path, monkeypatch, fault, raised, message):
    def chunks(*_, **__):
        yield DIGIT[:9]
        raise fault

    monkeypatch.setattr("requests.Response.iter_content", chunks)
    with pytest.raises(raised, match=message):
        load_data("usps")
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
