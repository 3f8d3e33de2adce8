"""An InfiniBand subnet: who is its master, and what that makes of a port.

Nothing is pushed to the ports. Each works out its state from its subnet's one record, so size costs nothing.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from .programs.partitions_conf import FULL_MEMBER, Rules, key_table

DEFAULT_PREFIX = 0xFE80000000000000
NO_LID = 0xFFFF
SWITCH = "switch"  # In place of a host's name.
SWITCH_GUID = 0x0002C90300A00000
SWITCH_LID = 0xB000


@dataclass
class Manager:
    host: str
    guid: int
    lid: int
    priority: int
    rules: Rules
    groups: dict  # The broadcast group of each partition that has one.
    prefix: int = DEFAULT_PREFIX
    lmc: int = 0
    linked: bool = True
    is_frozen: bool = False  # It holds its port, and answers nothing.


@dataclass
class Subnet:
    name: str
    managers: dict[int, Manager] = field(default_factory=dict)
    master: Manager | None = None
    last_master: Manager | None = None
    outages: int = 0
    m_key: int = 0  # With it, queries that lack the key are dropped.

    def working(self):
        """The master first."""
        linked = [manager for manager in self.managers.values() if manager.linked]
        return sorted(linked, key=lambda manager: (-manager.priority, manager.guid))

    def elect(self):
        best = next(iter(self.working()), None)
        if self.master and not best:
            self.outages += 1
        self.master = best
        self.last_master = best or self.last_master


class PortState(NamedTuple):
    state: str
    lid: int = NO_LID
    sm_lid: int = 0
    pkeys: tuple[int, ...] = (0xFFFF,)
    manager: Manager | None = None  # The one that configured it.

    def key(self, pkey):
        """Its table's entry for that partition, which shows whether it is a full member."""
        return next((held for held in self.pkeys if held | FULL_MEMBER == pkey | FULL_MEMBER), None)


def state_of(store, port):
    if port.linked_after is None:
        return PortState("down")
    subnet = store.get("subnet", port.subnet)
    if not subnet.master and port.linked_after == subnet.outages:  # No master has seen this link.
        return PortState("init")
    manager = subnet.last_master
    pkeys = key_table(store, manager.rules, port.guid, is_manager=port.guid == manager.guid)
    return PortState("active", port.lid, manager.lid, pkeys, manager)


def share_partition(one, other, pkey):
    keys = one.key(pkey), other.key(pkey)
    return None not in keys and any(key & FULL_MEMBER for key in keys)


def set_link(store, port, has_link):
    if has_link == (port.linked_after is not None):
        return
    subnet = store.get("subnet", port.subnet)
    port.linked_after = subnet.outages if has_link else None
    if port.guid in subnet.managers:
        subnet.managers[port.guid].linked = has_link
        subnet.elect()
