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


class Sizes:
    """What sysctl.d holds for the neighbour tables, and what the collection's file is to hold."""

    def __init__(self, changes: Changes) -> None:
        entries = sysctl.at_boot(changes.host)
        self.changes = changes
        self.written = numbers([entry for entry in entries if entry.path == SETTINGS])
        self.earlier = numbers([entry for entry in entries if files.comes_after(SETTINGS, entry.path)])
        self.later = [entry for entry in entries if files.comes_after(entry.path, SETTINGS)]
        self.at_boot, self.overruled = numbers(entries), numbers(self.later)
        self.to_write = {key: max(value, self.earlier.get(key, 0)) for key, value in self.written.items()}
        self.problems: list[str] = []

    def fit(self, family: str, count: int) -> None:
        """Make one family's table hold this many of the fabric's addresses, now and after a boot."""
        host = self.changes.host
        table = {f"net/{family}/neigh/default/{threshold.name}": threshold for threshold in THRESHOLDS}
        now: dict[str, int | None] = dict.fromkeys(table, 0)
        if host.booted:
            now = {key: host.number(f"/proc/sys/{key}") for key in table}
        if None in now.values():  # The kernel has no IPv6, or this is a container.
            return
        is_too_small = any(self.at_boot.get(key, entry.usual) < entry.least * count for key, entry in table.items())
        for key, threshold in table.items():
            least, live = threshold.least * count, now[key] or 0
            ample = threshold.ample << (count - 1).bit_length()
            if is_too_small:
                known = (self.earlier.get(key, 0), self.written.get(key, 0))
                self.to_write[key] = max(ample, live, threshold.usual, *known)
            rival = files.last_of(self.later, key)
            if rival and self.overruled.get(key, least) < least:
                self.problems.append(
                    f"{rival.path} sets {key.replace('/', '.')} to {rival.value} at boot, too few for the fabric's "
                    f"{count} addresses. Raise it to {ample}, or remove that line"
                )
            if host.booted:
                self.raise_now(key, live, least, ample)

    def raise_now(self, key: str, live: int, least: int, ample: int) -> None:
        wanted = 0 if key in self.overruled else self.to_write.get(key, 0)
        if live < least:
            wanted = max(wanted, ample, self.overruled.get(key, self.at_boot.get(key, 0)))
        if live < wanted:
            self.changes.attribute(f"raise {key.replace('/', '.')} to {wanted}", f"/proc/sys/{key}", wanted, live)


def compare(changes: Changes, addresses: Neighbours) -> None:
    """Size the tables. No value is ever lowered, nor one of the collection's: a partial inventory counts too few."""
    host, sizes = changes.host, Sizes(changes)
    sizes.fit("ipv4", addresses["ipv4"] or 0)
    sizes.fit("ipv6", addresses["ipv6"] or 0)
    changes.config(SETTINGS, [f"-{key.replace('/', '.')} = {value}" for key, value in sorted(sizes.to_write.items())])
    if sizes.to_write and host.booted:
        sizes.problems += units.problems(host, "systemd-sysctl.service", "size the neighbour table")
    files.ask_attention(changes, sizes.problems)
