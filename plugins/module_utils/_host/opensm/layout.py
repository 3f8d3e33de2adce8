"""Where a plane's subnet manager lives on a host.

Each packaging has its own launcher, and each launcher overrides the configuration in its own way. So the collection
keeps the distribution's folder and unit name, and supplies the unit itself.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from ..._core import services, stored
from ..._core.distribution import distribution
from ..._core.host import Host
from ..._core.identifiers import DEFAULT_PLANE
from ..facts.installed import has_vendor_stack

PACKAGED_UNIT = "opensm.service"
VENDOR_UNIT = "opensmd.service"


class Layout(NamedTuple):
    plane: str
    folder: str

    @property
    def suffix(self) -> str:
        return "" if self.plane == DEFAULT_PLANE else f"-{self.plane}"

    @property
    def settings(self) -> str:
        return f"{self.folder}/opensm{self.suffix}.conf"

    @property
    def partitions(self) -> str:
        return f"{self.folder}/partitions{self.suffix}.conf"

    @property
    def log(self) -> str:
        return f"/var/log/opensm{self.suffix}.log"

    @property
    def unit(self) -> str:
        return f"opensm{self.suffix}.service"

    @property
    def unit_path(self) -> str:
        return f"{services.ADMIN_UNITS}/{self.unit}"

    def unit_text(self) -> str:
        return stored.marked(
            [
                "[Unit]",
                f"Description=InfiniBand subnet manager ({self.plane} plane)",
                "Documentation=man:opensm(8)",
                "After=systemd-modules-load.service",
                "Before=network-online.target remote-fs-pre.target",
                "StartLimitIntervalSec=0",
                "",
                "[Service]",
                f"ExecStart=/usr/sbin/opensm --config {self.settings}",
                "ExecReload=/bin/kill -HUP $MAINPID",
                f"CacheDirectory=opensm{self.suffix}",
                f"Environment=OSM_CACHE_DIR=/var/cache/opensm{self.suffix}",
                "# opensm exits with 0 also when its port is not there yet.",
                "Restart=always",
                "RestartSec=5",
                # opensm prints and syslogs every option that it loads. A sweep can make it reread its file at any
                # time, so it must be silent before the first key is written. Standard error is kept: it says why a
                # program cannot start.
                "StandardOutput=null",
                "StandardError=journal",
                "SyslogLevel=notice",
                "LogLevelMax=notice",
                "",
                "[Install]",
                "WantedBy=multi-user.target",
            ]
        )


def installed_planes(host: Host) -> dict[str, Layout]:
    """The planes that have a unit of the collection's."""
    planes = {}
    for path in host.glob(f"{services.ADMIN_UNITS}/opensm*.service"):
        text = host.read(path)
        match = re.search(r"--config (\S+)/opensm(?:-(\S+))?\.conf", text or "")
        if match and stored.is_ours(path, text):
            plane = match[2] or DEFAULT_PLANE
            planes[plane] = Layout(plane, folder=match[1])
    return planes


def layout_of(host: Host, plane: str) -> Layout:
    """Where the plane lives, or would. It stays where it is, also when the host changes its stack."""
    distribution_folder = distribution(host).family == "el" and not has_vendor_stack(host)
    return installed_planes(host).get(plane) or Layout(plane, "/etc/rdma" if distribution_folder else "/etc/opensm")
