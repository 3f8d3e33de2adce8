"""Getting a vendor's files to a host, and outlasting its connection."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from plugins.module_utils._core.download import download
from plugins.plugin_utils._files import stack_delivery


def test_an_install_from_a_repository_is_awaited_after_ssh_has_dropped(monkeypatch):
    monkeypatch.setattr(stack_delivery, "RECONNECT_PAUSE_S", 0)
    results = iter([{"failed": True, "rc": 255}, {"changed": False}])
    run = stack_delivery.Delivery({"stack": "doca"}, lambda _options: next(results), None, None, None)
    assert run.run() == {"changed": True}


class Proxy(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(self.path.encode())


def test_a_download_goes_through_the_proxy(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "")
    with HTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.handle_request, daemon=True).start()
        address = f"http://127.0.0.1:{proxy.server_port}"
        download(f"{address}/ofed.tgz", str(tmp_path / "file"), address)
    # Only a proxy is asked for the whole URL.
    assert (tmp_path / "file").read_text() == f"{address}/ofed.tgz"
