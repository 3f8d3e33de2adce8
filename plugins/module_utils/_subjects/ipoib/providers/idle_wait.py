"""Where systemd-networkd runs nothing but the fabric, its own wait has no link to wait for, and waits two minutes."""

from __future__ import annotations

from ...._core.changes import Changes
from ...._core.host import Host
from ...._core.services import ADMIN_UNITS
from ...._fabric.interface import Interface
from .networkd import FOLDER, UNTIL_BOOT

DROP_IN = f"{ADMIN_UNITS}/systemd-networkd-wait-online.service.d/fabricops-rdma.conf"
# Asked at each boot, since the site may give it a link of its own at any time.
ANY_IS_REQUIRED = f'grep -rsL --include="*.network" "RequiredForOnline= *no" {FOLDER} {UNTIL_BOOT} | grep -q .'
LINES = ["[Service]", f"ExecCondition=/bin/sh -c '{ANY_IS_REQUIRED}'"]


def requires_another_link(host: Host, interfaces: dict[str, Interface]) -> bool:
    for path in host.glob("/sys/class/net/*/ifindex"):
        if path.split("/")[4] not in interfaces:
            state = host.read(f"/run/systemd/netif/links/{host.number(path)}") or ""
            if "NETWORK_FILE=" in state and "REQUIRED_FOR_ONLINE=no" not in state:
                return True
    return False


def compare(changes: Changes, interfaces: dict[str, Interface]) -> None:
    host = changes.host
    is_idle = bool(interfaces) and host.booted and not requires_another_link(host, interfaces)
    changes.config(DROP_IN, LINES if is_idle else [])
