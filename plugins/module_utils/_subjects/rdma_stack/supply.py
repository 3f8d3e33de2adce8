"""The large files of an install: the source, and what was built from it for this kernel."""

from __future__ import annotations

import hashlib
import json
import os
import shutil

from ..._core import download
from ..._core.errors import FabricError
from ..._core.host import Host
from ..._core.sources import is_url
from .options import NeededFiles, Wanted, file_name
from .preflight import build_signs
from .target import Target

BUILDS = "/var/cache/fabricops-rdma"


def certificate_digest(host: Host) -> str:
    """Of the one that a build signs with. Hosts may have different ones under one path."""
    with open(host.root + os.environ["MODULE_SIGN_PUB_KEY"], "rb") as certificate:
        return hashlib.sha256(certificate.read()).hexdigest()


class Supply:
    """A build is a file that is kept under its key. An empty one says that this kernel needs none."""

    def __init__(self, host: Host, options: Wanted, target: Target, builds: bool) -> None:
        self.host, self.options = host, options
        origin = options["checksum"] or options["source"] or options["repository"]
        identity = [options["stack"], options["version"], origin, options["installer_options"], *target]
        if builds and build_signs(host):
            identity.append(certificate_digest(host))
        self.key = hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:32] if builds else None
        self.build_path = f"{BUILDS}/build-{self.key}"
        self.name = file_name(options["source"])

    def has_build(self) -> bool:
        return bool(self.key) and self.host.exists(self.build_path)

    def build_size(self) -> int:
        status = self.host.stat(self.build_path)
        return status.st_size if status else 0

    def keep_build(self, path: str | None) -> None:
        self.host.remove_tree(BUILDS)
        self.host.write(f"{self.build_path}~", "")
        if path:
            shutil.copyfile(self.host.root + path, f"{self.host.root}{self.build_path}~")
        shutil.move(f"{self.host.root}{self.build_path}~", self.host.root + self.build_path)

    def ask_controller(self) -> None:
        """The action plugin sees `needs_files`, and runs the module again with them."""
        delivered, replaces = self.options["delivered"], self.options["stack"] == "mlnx_ofed"
        if delivered is not None:
            if "build" in delivered:
                self.keep_build(delivered["build"])
            return
        source = bool(self.name) and not self.options["remote_src"] and not (replaces and self.build_size())
        build = None if self.has_build() else self.key
        if source or build:
            needs: NeededFiles = {"source": source, "build": build, "build_replaces_source": replaces}
            raise FabricError("The stack's files have not come from the controller.", needs_files=needs)

    def source(self, work: str) -> str:
        """Give the path of the verified source, under its own name."""
        host, source, path = self.host, self.options["source"], f"{work}/{self.name}"
        if self.options["remote_src"] and is_url(source):
            download.download(source, host.root + path, self.options["proxy"])
        elif self.options["remote_src"]:
            host.symlink(path, host.root + source)
        else:
            delivered = self.options["delivered"] or {}  # `ask_controller` has seen to it.
            host.symlink(path, host.root + delivered["source"])
        download.verify(host.root + path, self.options["checksum"], source)
        return path
