"""Draining this node, and giving it back. Another's reason is never replaced or cleared."""

from __future__ import annotations

import os
import re

from .._core.errors import FabricError
from .._core.host import Host
from .._core.shapes import Finding
from .looking import MAY_BE_EVERYWHERE
from .records import Settings
from .verdict import reason_for

OURS = "fabricops.rdma: "
LONGEST_REASON = 200
MOST_DRAINED_SHARE = 0.1
ANSWER_S = 10  # Slurm ends the whole check after 60 s.


class Slurm:
    def __init__(self, host: Host, settings: Settings) -> None:
        self.host, self.folder = host, settings["slurm_bin"] or ""
        short_name = (host.value("/proc/sys/kernel/hostname") or "").partition(".")[0]
        self.node = settings["slurm_node"] or os.environ.get("SLURMD_NODENAME") or short_name

    def run(self, program: str, *arguments: str) -> str:
        return self.host.run([os.path.join(self.folder, program), *arguments], timeout=ANSWER_S).out

    def reasons(self, *selection: str) -> dict[str, str]:
        """By node. Empty for one that has none."""
        listing = self.run("sinfo", "--all", "--noheader", "--Node", "--format=%N|%E", *selection)
        rows = (line.partition("|") for line in listing.splitlines())
        return {node.strip(): "" if reason.strip() == "none" else reason.strip() for node, _bar, reason in rows}

    def reason(self) -> str:
        reasons = self.reasons(f"--nodes={self.node}")
        if self.node not in reasons:
            raise FabricError(f"Slurm has no node {self.node} in any partition. Set slurm_node.")
        return reasons[self.node]

    def check_room(self, code: str) -> None:
        """Nodes with a broken cable do not use it up."""
        reasons, alike = self.reasons(), tuple(f"{OURS}{own} " for own in (code, *MAY_BE_EVERYWHERE))
        drained = sum(reason.startswith(alike) for node, reason in reasons.items() if node != self.node)
        if drained >= max(1, len(reasons) * MOST_DRAINED_SHARE):
            raise FabricError(
                f"Not drained: this check has drained {drained} of {len(reasons)} nodes already, "
                "and this fault may be the whole fabric's."
            )

    def drain(self, fault: Finding, may_be_everywhere: bool) -> bool:
        """Say whether the node is now drained by this check."""
        current = self.reason()
        if current and not current.startswith(OURS):
            return False
        code, is_limited = fault["code"], may_be_everywhere and not current
        if is_limited:
            self.check_room(code)
        wanted = re.sub(r"[^ -~]|[\"|]", " ", OURS + reason_for(fault))[:LONGEST_REASON]
        if current.split(": ")[:2] != wanted.split(": ")[:2]:  # The figures in the evidence change all the time.
            self.run("scontrol", "update", f"NodeName={self.node}", "State=DRAIN", f"Reason={wanted}")
        if is_limited:
            try:
                self.check_room(code)  # Slurm starts the check on all nodes at once, and each may have seen room.
            except FabricError:
                self.resume()
                raise
        return True

    def resume(self) -> None:
        if not self.reason().startswith(OURS):
            return
        try:  # RESUME would also bring up a node that is down.
            self.run("scontrol", "update", f"NodeName={self.node}", "State=UNDRAIN")
        except FabricError:  # For a node whose slurmd has not registered, Slurm does it and still gives an error.
            if self.reason().startswith(OURS):
                raise
