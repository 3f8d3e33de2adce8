"""The distribution's own stack."""

from __future__ import annotations

from functools import partial

from ..._core.changes import Changes
from ..._core.errors import FabricError
from ..._host.facts.gather import read_links
from ..._host.facts.interfaces import is_working
from ..._host.packages.choice import family, package_manager
from . import kernel_half
from .components import SHARED, packages_for
from .options import Wanted


def compare_present(changes: Changes, options: Wanted) -> None:
    manager = package_manager(changes.host)
    installed = manager.installed()
    wanted = packages_for(family(changes.host), ["core", *options["components"]])
    missing = [name for name in wanted if name not in installed]
    if missing:
        changes.add(f"install {', '.join(missing)}", partial(manager.install, missing))
    kernel_half.compare(changes, manager, installed, options)


def compare_absent(changes: Changes, options: Wanted) -> None:
    host, manager = changes.host, package_manager(changes.host)
    installed = manager.installed()
    going = [
        name for name in packages_for(family(host), options["components"]) if name in installed and name not in SHARED
    ]
    if not going:
        return
    if "rdma-core" in going and "librdmacm1" in installed and family(host) == "suse":
        going.append("librdmacm1")  # The tools bring it, and there it needs rdma-core.
    others = sorted(set(manager.would_remove(going)) - set(going))
    if others:
        raise FabricError(f"Removing {', '.join(going)} would take {', '.join(others)} along. Remove those first.")
    in_use = host.booted and any(map(is_working, read_links(host)["interfaces"]))
    if "rdma-core" in going and in_use and not options["allow_disruption"]:
        changes.note_pending("rdma-core stays, since the fabric is in use", "disruption")
    else:
        changes.add(f"remove {', '.join(going)}", partial(manager.remove, going))
