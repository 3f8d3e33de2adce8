"""The size of the kernel's neighbour tables. In a full one, packets to any further peer are dropped."""

from __future__ import annotations

from typing import NamedTuple

from ..._core.changes import Changes
from ..._host.next_boot import files, sysctl, units
from .options import Neighbours

SETTINGS = "/etc/sysctl.d/90-fabricops-rdma-neighbours.conf"


class Threshold(NamedTuple):
    name: str
    usual: int  # The kernel's.
    least: int  # What suffices, as a multiple of the fabric's addresses.
    ample: int  # What is set, as a multiple of the next power of two, so that the fabric can grow.


# Below the first nothing is evicted, above the second unused entries go at once, and the third is the limit.
# The table is for all interfaces: twice leaves room for the management network and for link-local addresses.
THRESHOLDS = (
    Threshold("gc_thresh1", 128, least=0, ample=1),
    Threshold("gc_thresh2", 512, least=2, ample=2),
    Threshold("gc_thresh3", 1024, least=2, ample=4),
)


def numbers(entries: list[files.Assignment]) -> dict[str, int]:
    return {entry.key: int(entry.value) for entry in entries if entry.value.isdecimal()}


def compare(changes: Changes, addresses: Neighbours) -> None:
    """No value is ever lowered, nor one of the collection's own: a partial inventory counts too few addresses."""
    host, entries = changes.host, sysctl.at_boot(changes.host)
    written = numbers([entry for entry in entries if entry.path == SETTINGS])
    earlier = numbers([entry for entry in entries if files.comes_after(SETTINGS, entry.path)])
    later = [entry for entry in entries if files.comes_after(entry.path, SETTINGS)]
    at_boot, overruled = numbers(entries), numbers(later)
    to_write = {key: max(value, earlier.get(key, 0)) for key, value in written.items()}
    problems = []
    for family, count in (("ipv4", addresses["ipv4"] or 0), ("ipv6", addresses["ipv6"] or 0)):
        table = {f"net/{family}/neigh/default/{threshold.name}": threshold for threshold in THRESHOLDS}
        now = {key: host.number(f"/proc/sys/{key}") if host.booted else 0 for key in table}
        if None in now.values():  # The kernel has no IPv6, or this is a container.
            continue
        is_too_small = any(at_boot.get(key, entry.usual) < entry.least * count for key, entry in table.items())
        for key, threshold in table.items():
            least, live = threshold.least * count, now[key] or 0
            ample = threshold.ample << (count - 1).bit_length()
            if is_too_small:
                to_write[key] = max(ample, live, threshold.usual, earlier.get(key, 0), written.get(key, 0))
            rival = files.last_of(later, key)
            if rival and overruled.get(key, least) < least:
                problems.append(
                    f"{rival.path} sets {key.replace('/', '.')} to {rival.value} at boot, too few for the fabric's "
                    f"{count} addresses. Raise it to {ample}, or remove that line"
                )
            wanted = to_write.get(key, 0) if key not in overruled else 0
            if live < least:
                wanted = max(wanted, ample, overruled.get(key, at_boot.get(key, 0)))
            if host.booted and live < wanted:
                changes.attribute(f"raise {key.replace('/', '.')} to {wanted}", f"/proc/sys/{key}", wanted, live)
    changes.config(SETTINGS, [f"-{key.replace('/', '.')} = {value}" for key, value in sorted(to_write.items())])
    if to_write and host.booted:
        problems += units.problems(host, "systemd-sysctl.service", "size the neighbour table")
    files.ask_attention(changes, problems)
