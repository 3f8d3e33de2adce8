"""Confirming, from the daemon and from the ports, that a configuration has taken effect."""

from __future__ import annotations

import re

from ..._core import callers, services
from ..._core.errors import FabricError
from ..._core.host import Host
from ..._core.shapes import AnsweringManager, Partition, Port
from ..._core.waiting import wait_for_no_problem
from ..._fabric.key_tables import MOST_PORTS_ASKED, table_problem
from ..._fabric.partitions import expected_table, first_key
from ..._fabric.ports import find_port, label
from ..._host.facts.devices import read_devices
from ..._host.opensm import queries
from ..._host.opensm.layout import Layout
from . import build

FATAL_LOG_LINES = re.compile(r".*(PARSE ERROR|retrying with default config|cannot find or setup routing engine).*")


def changed_members(old: list[Partition], new: list[Partition]) -> list[str]:
    """The GUIDs of the ports whose table of keys is to change."""
    guids: set[str] = set()
    for partition in old + new:
        guids.update(name for name in partition["members"] if name.startswith("0x"))
    changed = []
    for guid in sorted(guids):
        if expected_table(old, guid) != expected_table(new, guid) or first_key(old, guid) != first_key(new, guid):
            changed.append(guid)
    return changed


class Daemon:
    def __init__(self, host: Host, layout: Layout, settings: dict[str, str], partitions: list[Partition]) -> None:
        self.host = host
        self.layout = layout
        self.settings = settings
        self.partitions = partitions
        self.log = settings["log_file"]
        # With keys set, the fabric ignores tools that lack them, and a command line would show them to all.
        self.can_ask = host.has("sminfo") and not {"m_key", "sm_key"} & set(settings)

    def port(self) -> Port:
        return find_port({"devices": read_devices(self.host), "interfaces": []}, self.settings["guid"])

    def is_running(self) -> bool:
        return services.has_processes(self.host, self.layout.unit)

    def has_its_priority(self, local: AnsweringManager) -> bool:
        if local["priority"] == int(self.settings["sm_priority"]):
            return True
        return local["state"] == "master" and local["priority"] == build.master_priority(self.host, self.settings)

    def local_problem(self, port: Port) -> str | None:
        """What is wrong with a running daemon, as far as that shows without waiting. None if nothing."""
        if not port["runs_subnet_manager"]:
            return f"it has not opened port {label(port)}"
        if port["state"] != "active":
            return None
        if self.can_ask:
            local = queries.subnet_manager(self.host, port, port["lid"])
            if not local:
                return "it does not answer sminfo"
            if not self.has_its_priority(local):
                return f"it runs with priority {local['priority']}"
        if port["sm_lid"] == port["lid"]:
            return table_problem(port["guid"], port["pkeys"], self.partitions, is_master=True)
        return None

    def fabric_problem(self, port: Port, watched: list[str]) -> str | None:
        """Why the subnet has not settled yet, with the right master and the watched ports' keys. None if it has."""
        managers = queries.subnet_managers(self.host, port)
        if not managers or managers[0]["state"] != "master":
            return "the fabric has no master"
        local = queries.subnet_manager(self.host, port, port["lid"])
        if not local or local["state"] not in ("master", "standby"):
            return "it is neither master nor standby"
        standbys = [manager for manager in [local, *managers] if manager["state"] == "standby"]
        if any(standby["priority"] > managers[0]["priority"] for standby in standbys):
            return "the subnet manager with the highest priority has not taken over"
        return self.members_problem(port, watched)

    def members_problem(self, port: Port, guids: list[str]) -> str | None:
        """What is wrong with the keys of the first of these ports that has wrong ones. Only the master asks."""
        is_master = port["state"] == "active" and port["sm_lid"] == port["lid"]
        if not is_master or not self.can_ask:
            return None
        for guid in guids[:MOST_PORTS_ASKED]:
            pkeys = queries.remote_pkeys(self.host, port, guid)  # None for a host that is switched off.
            if pkeys and (problem := table_problem(guid, pkeys, self.partitions, guid == port["guid"])):
                return problem
        return None

    def check_log(self, since: int) -> None:
        """Fail if the log has a fatal complaint after this many bytes, or anywhere once it has been rotated."""
        try:
            with open(self.host.root + self.log, "rb") as log:
                log.seek(since if log.seek(0, 2) >= since else 0)
                complaint = FATAL_LOG_LINES.search(log.read(2**22).decode(errors="replace"))
        except OSError:
            return
        if complaint:
            raise FabricError(f"opensm rejected its configuration. {self.log} says: {complaint[0].strip()}.")

    def problem(self, watched: list[str], log_size: int) -> str | None:
        """Why what the daemon was told has not taken effect yet. None once it has."""
        self.check_log(log_size)
        port = self.port()
        if not self.is_running():
            return "it is not running"
        if port["state"] not in ("active", "down"):
            return f"port {label(port)} is still {port['state']}"
        if local_problem := self.local_problem(port):
            return local_problem
        if not self.can_ask or port["state"] != "active":
            return None
        return self.fabric_problem(port, watched)

    def tell(self, verb: str, watched: list[str], timeout: int) -> None:
        """Start, reload or restart, and wait until the fabric shows it."""
        status = self.host.stat(self.log)
        log_size = status.st_size if status else 0
        services.systemctl(self.host, verb, self.layout.unit)
        remaining = wait_for_no_problem(lambda: self.problem(watched, log_size), timeout, interval=1)
        if remaining:
            advice = f"See {self.log} and `journalctl -u {self.layout.unit}`."
            if not self.host.exists("/sys/module/ib_umad"):
                advice = f"{callers.NO_UMAD} {advice}"
            raise FabricError(f"{timeout} s after the {verb} of {self.layout.unit}, {remaining}. {advice}")
