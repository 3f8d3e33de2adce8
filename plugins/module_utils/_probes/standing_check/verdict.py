"""Whether the findings are a reason to take this node out of service."""

from __future__ import annotations

import contextlib
import fcntl
from collections.abc import Iterator
from typing import NamedTuple

from ..._core import stored
from ..._core.host import Host
from ..._core.shapes import Finding
from ..._host.opensm.queries import run_tool
from .faults import MAY_BE_EVERYWHERE, OF_THE_SUBNET_MANAGER
from .looking import Look
from .records import Settings

ANSWER_S = 5


class Verdict(NamedTuple):
    fault: Finding | None = None
    undecided: str | None = None  # Why it cannot be told now. The last verdict then stands.
    may_be_everywhere: bool = False


@contextlib.contextmanager
def keeping_modules_out(host: Host) -> Iterator[bool]:
    """Whether no module is at work. If so they wait, lest the check save over what they tell it."""
    host.make_folder(stored.RUN_FOLDER)
    with open(host.root + stored.LOCK, "rb" if host.exists(stored.LOCK) else "ab") as lock:
        is_alone = False
        with contextlib.suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            is_alone = True
        yield is_alone


def why_unsettled(host: Host, settings: Settings, is_alone: bool) -> str | None:
    if float((host.value("/proc/uptime") or "inf").split()[0]) < settings["boot_grace"]:
        return "the ports may still be coming up after the boot"
    return None if is_alone else "a playbook is changing this host"


def manager_answers(host: Host, look: Look, network_name: str | None) -> bool:
    """Whether a subnet manager answers on the network's plane. Only an Active port can ask."""
    planes: set[str] = set()
    for watched in look.ports:
        planes.update(network["plane"] for network in watched.networks if network["name"] == network_name)
    for watched in look.ports:
        is_on_the_plane = any(network["plane"] in planes for network in watched.networks)
        if is_on_the_plane and watched.port["state"] == "active":
            return run_tool(host, "saquery", watched.port, "-c", timeout=ANSWER_S).ok
    return False


def decide(host: Host, look: Look, awaited: list[str], unsettled: str | None) -> Verdict:
    errors = [entry for entry in look.findings if entry["severity"] == "error"]
    if not errors:
        return Verdict()
    if unsettled:
        return Verdict(undecided=unsettled)

    def may_be_everywhere(entry: Finding) -> bool:
        """Whether all hosts may have it. On a network that has never worked here, the model may name the wrong port."""
        return entry["code"] in MAY_BE_EVERYWHERE or entry.get("network") in awaited

    # The one that is most surely this node's own.
    fault = min(errors, key=lambda entry: (entry["code"] in OF_THE_SUBNET_MANAGER, may_be_everywhere(entry)))
    if fault["code"] in OF_THE_SUBNET_MANAGER and not manager_answers(host, look, fault.get("network")):
        return Verdict(undecided="no subnet manager is known to answer, which is not this node's fault")
    return Verdict(fault=fault, may_be_everywhere=may_be_everywhere(fault))


def reason_for(fault: Finding) -> str:
    return f"{fault['code']} on {fault['port'] or 'this host'}: {fault['evidence']}"
