"""Where the lab keeps its images and its running state."""

from __future__ import annotations

import os
from pathlib import Path

SOURCE = Path(__file__).resolve().parent
PROJECT = SOURCE.parent.parent
CACHE = Path(os.environ.get("FABRIC_CACHE") or Path.home() / ".cache/fabricops-rdma")
IMAGES = CACHE / "images"
# Not under the cache: the path of a Unix socket holds only 107 bytes.
RUN = Path(f"/tmp/fabricops-lab-{os.getuid()}")
CONTROL_SOCKET = RUN / "control.sock"
SSH_CONFIG = RUN / "ssh_config"
INVENTORY = RUN / "inventory"
