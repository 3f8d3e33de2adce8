"""What one playbook run knows, in files that its forked workers share.

Variables would be copied to and templated for every host, which makes a run quadratic. Here each host's task reads
only that host's files.
"""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ansible import constants

from ...module_utils._core.types import Json


class Store:
    def __init__(self, folder: str | None = None) -> None:
        # Ansible makes this folder for each run, readable by its user alone, and removes it at the end.
        self.folder = Path(folder or constants.DEFAULT_LOCAL_TMP) / "fabricops-rdma"

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def path(self, kind: str, host: str) -> Path:
        return self.folder / kind / f"{quote(host, safe='')}.json"

    def put(self, kind: str, value: object, host: str = "") -> None:
        path = self.path(kind, host)
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary = path.with_suffix(f".{os.getpid()}")
        temporary.write_text(json.dumps(value))
        temporary.replace(path)

    def get(self, kind: str, host: str = "") -> Any:
        try:
            return json.loads(self.path(kind, host).read_bytes())
        except FileNotFoundError:
            return {}

    def update(self, kind: str, host: str = "", /, **values: object) -> None:
        self.put(kind, {**self.get(kind, host), **values}, host)

    def each(self, kind: str, hosts: Iterable[str]) -> dict[str, Json]:
        return {host: value for host in hosts if (value := self.get(kind, host))}

    def drop(self, kind: str, host: str = "") -> None:
        self.path(kind, host).unlink(missing_ok=True)

    @property
    def hosts(self) -> list[str]:
        """The fabric's hosts that are in this run."""
        return list(self.get("hosts"))
