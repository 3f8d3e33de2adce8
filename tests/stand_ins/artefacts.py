"""The stand-ins for NVIDIA's downloads: built once and cached, and served on loopback."""

import contextlib
import functools
import hashlib
import http.server
import shutil
import subprocess
import tempfile
import threading
from pathlib import Path

from lab import chroots, images, places

SOURCES = Path(__file__).with_name("vendor")
OLDER, NEWER = "23.10-1.1.9.0", "24.10-1.1.4.0"


@functools.cache
def folder():
    target = places.CACHE / f"vendor-{images.fingerprint(SOURCES, images.SCRIPTS / 'bootstrap.sh')}"
    if not target.exists():
        with tempfile.TemporaryDirectory() as scratch, chroots.Chroot.made(Path(scratch)) as chroot:
            shutil.copytree(SOURCES, chroot.shared / "sources")
            chroot.sh("python3 -B /mnt/sources/build.py /mnt/out; chmod -R a+rX /mnt/out")
            subprocess.run(["cp", "-r", chroot.shared / "out", f"{target}.new"], check=True)
        Path(f"{target}.new").rename(target)
    return target


def archive(version=NEWER, distro="debian", ending="tgz"):
    (path,) = folder().glob(f"MLNX_OFED_LINUX-{version}-{distro}*.{ending}")
    return path


def checksum(path):
    return f"sha256:{hashlib.sha256(Path(path).read_bytes()).hexdigest()}"


@contextlib.contextmanager
def served():
    """Give the URL, and the list of the paths that have been asked for."""
    requests = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, code="-", size="-"):
            requests.append(self.path)

        def log_message(self, *arguments):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=folder())) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()


if __name__ == "__main__":
    folder()
