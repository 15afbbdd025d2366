"""Downloads, from a server on loopback."""

import hashlib
import socket
import subprocess
import threading
import time
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from helpers import rar, zipped

import labelmetric as lm
from labelmetric._utils.arrays import dense
from labelmetric.datasets.sources import fetching as sources
from labelmetric.datasets.sources.fetching import Fetcher, RemoteFile, Unavailable
from labelmetric.errors import InputError

DATA = b"@relation real\n" * 50
CHECKSUM = hashlib.sha256(DATA).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        replies = self.server.replies.get(self.path, [404])
        reply = replies.pop(0) if len(replies) > 1 else replies[0]
        self.server.times.append(time.monotonic())
        if reply == "stall":
            return time.sleep(0.4)
        if reply == "later":
            self.send_response(429)
            self.send_header("Retry-After", "1")
            return self.end_headers()
        if isinstance(reply, int):
            return self.send_error(reply)
        self.send_response(200)
        self.send_header("Content-Length", str(len(DATA if reply == "cut" else reply)))
        self.end_headers()
        self.wfile.write(DATA[:100] if reply == "cut" else reply)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(sources, "FIRST_PAUSE_SECONDS", 0)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        running.requests, running.replies, running.url = [], {}, f"http://127.0.0.1:{running.server_port}"
        running.times = []
        running.file = RemoteFile(
            "toy", "a.arff", CHECKSUM, f"{running.url}/pinned", f"{running.url}/archive"
        )
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        yield running
        running.shutdown()


def test_an_archives_copy_may_have_windows_line_ends(server, tmp_path):
    server.replies = {"/archive": [zipped({"a.arff": DATA.replace(b"\n", b"\r\n")})]}
    assert b"\n" in DATA and Fetcher(tmp_path).fetch(server.file).read_bytes() == DATA


def test_a_file_that_the_archive_lacks_is_joined_from_a_folds_parts(server, tmp_path):
    header = b"@relation 'r: -C 2'\r\n@attribute a {0,1}\r\n"
    header += b"@attribute b {0,1}\r\n@attribute x numeric\r\n@DATA\r\n"
    members = {
        "f/a-train.arff": header + b"{0 1,2 5}\r\n{1 1,2 6}",
        "f/a-test.arff": header + b"{0 1,2 7}\r\n",
    }
    server.replies = {"/archive": [rar(members)]}
    file = replace(server.file, archive_parts=("a-train.arff", "a-test.arff"))
    data = lm.load(Fetcher(tmp_path).fetch(file))
    assert dense(data.X).ravel().tolist() == [5, 6, 7] and data.Y.tolist() == [[1, 0], [0, 1], [1, 0]]
    assert Fetcher(tmp_path, offline=True).fetch(file).name == "a.arff"
    with pytest.raises(Unavailable, match=r"the archive has no a\.arff"):
        Fetcher(tmp_path / "other").fetch(replace(file, archive_parts=("a-train.arff", "absent.arff")))


def test_mirror_then_pinned_url_then_archive(server, tmp_path, capsys):
    server.replies = {"/pinned": [b"other bytes"], "/archive": [zipped({"toy/A.arff": DATA, "b.arff": b""})]}
    assert Fetcher(tmp_path, f"{server.url}/mirror/").fetch(server.file).read_bytes() == DATA
    assert server.requests == ["/mirror/toy/a.arff", "/pinned", "/archive"]
    assert "100%" in capsys.readouterr().err


def test_passing_faults_are_retried(server, tmp_path):
    server.replies = {"/pinned": [503, "cut", DATA]}
    assert Fetcher(tmp_path).fetch(server.file).read_bytes() == DATA
    assert server.requests == ["/pinned"] * 3


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("cut", "cut off"),
        (b"wrong", "checksum"),
        (b"", "is empty"),
        (b"<!DOCTYPE html>", "HTML page"),
        (b"\xef\xbb\xbf<!-- x --><head>", "HTML page"),
        (404, "HTTP 404"),
    ],
)
def test_a_failed_download_leaves_no_file(server, tmp_path, reply, cause):
    server.replies = {"/pinned": [reply]}
    with pytest.raises(Unavailable, match=cause):
        Fetcher(tmp_path).fetch(replace(server.file, sha256=CHECKSUM if reply == b"wrong" else None))
    assert not [file for file in tmp_path.rglob("*") if file.is_file()]


def test_a_dead_host_is_given_up_on(server, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        host, fetcher = f"127.0.0.1:{closed.getsockname()[1]}", Fetcher(tmp_path)
        with pytest.raises(Unavailable, match="cannot be reached"):
            fetcher.fetch(RemoteFile("toy", "a.arff", url=f"http://{host}/a"))
    assert fetcher.unreachable == {host}


def test_offline_uses_a_mirror_folder_and_asks_no_server(server, tmp_path):
    fetcher = Fetcher(tmp_path / "data", str(tmp_path), offline=True)
    with pytest.raises(Unavailable, match="downloads are off"):
        fetcher.fetch(server.file)
    (tmp_path / "toy").mkdir()
    (tmp_path / "toy/a.arff").write_bytes(DATA)
    assert fetcher.fetch(server.file).read_bytes() == DATA
    assert not server.requests


def test_a_file_in_place_is_verified_and_never_overwritten(server, tmp_path):
    place = tmp_path / "toy/a.arff"
    place.parent.mkdir()
    place.write_bytes(DATA)
    assert Fetcher(tmp_path).fetch(server.file) == place
    place.write_bytes(b"mine")
    with pytest.raises(InputError, match=r"a\.arff: has the SHA-256"):
        Fetcher(tmp_path).fetch(server.file)
    assert (place.read_bytes(), server.requests) == (b"mine", [])


def test_retry_after_is_honoured(server, tmp_path):
    server.replies = {"/pinned": ["later", DATA]}
    assert Fetcher(tmp_path).fetch(server.file).read_bytes() == DATA
    assert server.times[1] - server.times[0] >= 1


def test_a_stalled_file_does_not_condemn_its_host(server, tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "TIMEOUT_SECONDS", (5, 0.1))
    server.replies, fetcher = {"/stalls": ["stall"], "/pinned": [DATA]}, Fetcher(tmp_path)
    with pytest.raises(Unavailable, match="no answer in time"):
        fetcher.fetch(RemoteFile("toy", "b.arff", url=f"{server.url}/stalls"))
    monkeypatch.setattr(sources, "TIMEOUT_SECONDS", (5, 5))
    assert fetcher.fetch(server.file).read_bytes() == DATA


def test_a_tls_error_is_named(server, tmp_path):
    with pytest.raises(Unavailable, match="TLS failed"):
        Fetcher(tmp_path).fetch(RemoteFile("toy", "a.arff", url=server.url.replace("http", "https")))


def test_a_second_source_is_checked_by_its_git_blob_id(server, tmp_path):
    other = DATA + b"% another copy\n"
    blob = subprocess.check_output(["git", "hash-object", "--stdin"], input=other).decode().strip()
    file = replace(server.file, git_blob=blob, second_url=f"{server.url}/second", archive=None)
    server.replies = {"/second": [b"neither", other]}
    with pytest.raises(Unavailable, match="checksum"):
        Fetcher(tmp_path).fetch(file)
    assert Fetcher(tmp_path).fetch(file).read_bytes() == other


def test_a_new_url_with_no_checksum_is_downloaded_once(server, tmp_path):
    server.replies = {"/v1": [b"one"], "/v2": [b"two"]}
    for version, expected in (("v1", b"one"), ("v2", b"two"), ("v2", b"two")):
        file = RemoteFile("toy", "a.csv", url=f"{server.url}/{version}")
        assert Fetcher(tmp_path).fetch(file).read_bytes() == expected
    assert server.requests == ["/v1", "/v2"]
