"""Draining this node, and giving it back. Another's reason is never replaced or cleared."""

from __future__ import annotations

import os
import re

from ..._core.errors import FabricError
from ..._core.host import Host
from ..._core.shapes import Finding
from .faults import MAY_BE_EVERYWHERE
from .records import Settings
from .verdict import reason_for

OURS = "fabricops.rdma: "
OF_NHC = "NHC: "
# Without an accounting database, Slurm 24.11 still shows the last reason of such a node.
IN_SERVICE = re.compile(r"(idle|allocated|mixed|completing|planned|reserved|maint|unknown)[-+*~#%!$]?")
LONGEST_REASON = 200
ANSWER_S = 10  # Slurm ends the whole check after 60 s.
ANSWER_UNDER_NHC_S = 4  # It fails a node whose checks take 30 s.


class NoRoom(FabricError):
    """A tenth of the nodes is drained for faults that may be the whole fabric's."""


def takes_room(reason: str, code: str) -> bool:
    """Whether a node with this reason counts against the limit for that fault. One with a broken cable does not."""
    counted = tuple(f"{counted_code} " for counted_code in (code, *MAY_BE_EVERYWHERE))
    return any(reason.startswith(leader) and reason[len(leader) :].startswith(counted) for leader in (OURS, OF_NHC))


def reason_text(leader: str, fault: Finding) -> str:
    return re.sub(r"[^ -~]|[\"|]", " ", leader + reason_for(fault))[:LONGEST_REASON]


class Slurm:
    def __init__(self, host: Host, settings: Settings, timeout: float = ANSWER_S, leader: str = OURS) -> None:
        """`leader` starts the reasons that `drain` writes, and that it and `resume` may change."""
        self.leader = leader
        self.host, self.folder, self.timeout = host, settings["slurm_bin"] or "", timeout
        short_name = (host.value("/proc/sys/kernel/hostname") or "").partition(".")[0]
        self.node = settings["slurm_node"] or os.environ.get("SLURMD_NODENAME") or short_name

    def run(self, program: str, *arguments: str) -> str:
        return self.host.run([os.path.join(self.folder, program), *arguments], timeout=self.timeout).out

    def reasons(self, *selection: str) -> dict[str, str]:
        """Why each node is out of service. Empty for one that has no reason, or is in service."""
        listing = self.run("sinfo", "--all", "--noheader", "--Node", "--format=%N|%T|%E", *selection)
        reasons = {}
        for line in listing.splitlines():
            node, _bar, rest = map(str.strip, line.partition("|"))
            state, _bar, reason = map(str.strip, rest.partition("|"))
            reasons[node] = "" if reason == "none" or IN_SERVICE.fullmatch(state) else reason
        return reasons

    def reason(self) -> str:
        reasons = self.reasons(f"--nodes={self.node}")
        if self.node not in reasons:
            raise FabricError(f"Slurm has no node {self.node} in any partition. Set slurm_node.")
        return reasons[self.node]

    def check_room(self, code: str) -> None:
        reasons = self.reasons()
        drained = sum(takes_room(reason, code) for node, reason in reasons.items() if node != self.node)
        if drained >= max(1, len(reasons) // 10):
            raise NoRoom(
                f"Not drained: this check has drained {drained} of {len(reasons)} nodes already, "
                "and this fault may be the whole fabric's."
            )

    def update(self, *settings: str) -> None:
        self.run("scontrol", "update", f"NodeName={self.node}", *settings)

    def drain(self, fault: Finding, may_be_everywhere: bool) -> bool:
        """Say whether the node is now drained by this check."""
        current, wanted, code = self.reason(), reason_text(self.leader, fault), fault["code"]
        if current and not current.startswith(self.leader):
            return False
        # Also if it is drained already: all nodes lose their links while the switches restart, and then have flapped.
        needs_room = may_be_everywhere and not takes_room(current, code)
        try:
            if needs_room:
                self.check_room(code)
            if current.split(": ")[:2] != wanted.split(": ")[:2]:  # The figures in the evidence change all the time.
                self.update("State=DRAIN", f"Reason={wanted}")
            if needs_room:
                self.check_room(code)  # Slurm starts the check on all nodes at once, and each may have seen room.
        except NoRoom:
            self.resume()
            raise
        return True

    def take_room_for_nhc(self, fault: Finding) -> None:
        """Drain the node as NHC is about to, so that the others count it. NHC resumes it if the check passes."""
        current, code = self.reason(), fault["code"]
        if takes_room(current, code) or (current and not current.startswith(OF_NHC)):
            return
        self.check_room(code)
        self.update("State=DRAIN", f"Reason={reason_text(OF_NHC, fault)}")
        self.check_room(code)

    def resume(self) -> None:
        if not self.reason().startswith(self.leader):
            return
        try:  # RESUME would also bring up a node that is down.
            self.update("State=UNDRAIN")
        except FabricError:  # For a node whose slurmd has not registered, Slurm does it and still gives an error.
            if self.reason().startswith(self.leader):
                raise
