"""The whole of ansible_facts.rdma."""

from __future__ import annotations

from ..._core.host import Host
from ..._core.shapes import Facts, Links
from .adapters import read_adapters
from .devices import read_devices
from .installed import read_stack
from .interfaces import read_interfaces
from .verbs import add_verbs


def no_links() -> Links:
    """For a comparison that has no need to look, or no running system to look at."""
    return {"devices": [], "interfaces": []}


def read_links(host: Host, with_pkeys: bool = True) -> Links:
    """The part that is cheap enough to poll."""
    devices = read_devices(host, with_pkeys)
    return {"devices": devices, "interfaces": read_interfaces(host, devices)}


def gather(host: Host) -> Facts:
    facts = read_links(host)
    add_verbs(host, facts["devices"])
    return {"kernel": host.kernel, "stack": read_stack(host), "adapters": read_adapters(host), **facts}
