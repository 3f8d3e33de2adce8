import base64
import gzip
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from plugins.module_utils._core.download import download
from plugins.module_utils._core.errors import FabricError

ARCHIVE = gzip.compress(b"the stack")


class Mirror(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers["Authorization"]))
        self.send_response({"/moved": 302, "/missing": 404}.get(self.path, 200))
        self.send_header("Location", "/ofed.tgz")
        self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        self.wfile.write(ARCHIVE)

    def log_message(self, *_arguments):
        pass


@pytest.fixture
def mirror(monkeypatch):
    for name in ("http_proxy", "https_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    with HTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.requests, server.place = [], f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_the_login_stops_at_a_redirect_and_the_archive_stays_packed(mirror, tmp_path):
    download(f"http://user:p%40ss@{mirror.place}/moved", str(tmp_path / "file"), None)
    assert mirror.requests == [("/moved", f"Basic {base64.b64encode(b'user:p@ss').decode()}"), ("/ofed.tgz", None)]
    assert (tmp_path / "file").read_bytes() == ARCHIVE


def test_a_failure_shows_no_password(mirror, tmp_path):
    with pytest.raises(FabricError, match=rf"Cannot fetch http://{mirror.place}/missing: HTTP Error 404") as failure:
        download(f"http://user:secret@{mirror.place}/missing", str(tmp_path / "file"), None)
    assert "secret" not in str(failure.value)


def test_the_proxy_serves_one_download(mirror, tmp_path):
    url = f"http://{mirror.place}/ofed.tgz"
    download(url, str(tmp_path / "file"), f"http://{mirror.place}")
    download(url, str(tmp_path / "file"), None)
    assert [path for path, _login in mirror.requests] == [url, "/ofed.tgz"]  # Only a proxy is asked for the whole URL.
    assert "http_proxy" not in os.environ


def test_a_file_url(tmp_path):
    (tmp_path / "source").write_bytes(ARCHIVE)
    download(f"file://{tmp_path}/source", str(tmp_path / "file"), None)
    assert (tmp_path / "file").read_bytes() == ARCHIVE
