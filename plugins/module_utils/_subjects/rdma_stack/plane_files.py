"""Keeping the default plane's files on EL, where the distribution's opensm package owns their paths."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from ..._core import services, stored
from ..._core.host import Host
from ..._core.identifiers import DEFAULT_PLANE
from ..._host.facts.installed import has_vendor_stack
from ..._host.opensm.layout import Layout, installed_planes


def put_back(host: Host, layout: Layout) -> None:
    for path in (layout.settings, layout.partitions):
        saved = f"{path}.rpmsave"
        if not host.exists(path) and stored.is_ours(path, host.read(saved)):
            host.restore(host.snapshot(saved)._replace(path=path))
            host.remove(saved)


@contextlib.contextmanager
def kept(host: Host) -> Iterator[None]:
    """As that package goes, rpm renames the files and restarts the unit. Without them opensm would open the fabric."""
    layout = installed_planes(host).get(DEFAULT_PLANE)
    if not layout or layout.folder != "/etc/rdma":
        yield
        return
    must_pause = host.booted and services.has_processes(host, layout.unit) and not has_vendor_stack(host)
    if must_pause:
        services.systemctl(host, "stop", layout.unit)
    try:
        yield
    finally:
        put_back(host, layout)
        if must_pause:  # The package may be gone by now. Then it is installed and started with the others.
            host.run(["systemctl", "start", layout.unit], check=False, timeout=300)
