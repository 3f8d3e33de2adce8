"""The programs that have an RDMA device open. They need no interface and no address."""

from __future__ import annotations

from ..._core.host import Host

# These open every device, and carry nobody's data.
SERVICES = ("opensm", "ibacm", "srp_daemon")


def verbs_programs(host: Host) -> dict[str, set[str]]:
    """The names of the programs that have each device node open, such as uverbs0."""
    found: dict[str, set[str]] = {}
    for path in host.glob("/proc/[0-9]*/fd/*"):
        folder, _slash, node = (host.link(path) or "").rpartition("/")
        if folder == "/dev/infiniband" and node.startswith("uverbs"):
            name = host.value(f"/proc/{path.split('/')[2]}/comm") or "?"
            if name not in SERVICES:
                found.setdefault(node, set()).add(name)
    return found


def is_open(host: Host, pci_folder: str, programs: dict[str, set[str]]) -> bool:
    return any(node in programs for node in host.names(f"{pci_folder}/infiniband_verbs"))
