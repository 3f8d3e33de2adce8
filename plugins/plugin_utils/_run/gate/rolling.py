"""What an upgrade has to do on a host: whether that is worth a drain, and what is left undone after it."""

from __future__ import annotations

from ....module_utils._core.shapes import Needs, Pending
from ....module_utils._core.types import ModuleName
from ....module_utils._fabric.ports import is_cabled, managed_ports
from ....module_utils._subjects.table import SUBJECTS
from ..state import HostState, RunState
from .admission import is_fit
from .outlook import waits_for
from .reboots import (
    lnet_needs_a_reboot,
    lustre_mounts_in_the_way,
    may_be_rebooted,
    new_kernel,
    not_loaded_by_its_reboot,
    waiting_for_a_reboot,
)
from .trials import OF_THE_DRIVER

# The subnet managers and the names concern the whole fabric, so no host's drain makes their change safe.
ROLLED: tuple[ModuleName, ...] = tuple(
    module for module, subject in SUBJECTS.items() if subject.stage != "subnet_manager" and module != "hosts_file"
)
UPDATE_COUNTS_S = 7 * 24 * 3600  # After that, the same tasks may well install something newer.


def firmware_waits_for(host: HostState, needs: Needs) -> bool:
    firmware = host.seen.drift.get("hca_firmware")
    return bool(firmware and waits_for(firmware, needs))


def is_to_be_flashed(state: RunState, host: HostState) -> bool:
    return state.run.consent.allow_flash and firmware_waits_for(host, "flash")


def has_had_the_update(host: HostState, checksum: str | None, now: float) -> bool:
    """In an upgrade that stopped."""
    mark = host.seen.update_mark
    return bool(mark and mark.get("checksum") == checksum and 0 <= now - mark.get("at", 0) < UPDATE_COUNTS_S)


def pending_of_the_stack(host: HostState) -> list[Pending]:
    """Without the reboot that only starts a new kernel. Until then the host works as it did."""
    stack = host.seen.drift.get("rdma_stack")
    only_awaits_its_kernel = host.seen.next_kernel and not host.seen.runs_an_old_driver
    pending = stack["pending"] if stack else []
    return [entry for entry in pending if not (only_awaits_its_kernel and entry["needs"] == "reboot")]


def stack_is_to_change(host: HostState) -> bool:
    stack = host.seen.drift.get("rdma_stack")
    waits = any(entry["needs"] != "attention" for entry in pending_of_the_stack(host))
    return waits or bool(stack and stack["changes"])


def is_to_be_rebooted(state: RunState, host: HostState) -> bool:
    waits = new_kernel(state, host) or waiting_for_a_reboot(host) or lnet_needs_a_reboot(state, host)
    return may_be_rebooted(state, host) and bool(waits)


def is_to_be_unmounted(state: RunState, host: HostState) -> bool:
    """By the site's tasks, after which LNet can be restarted."""
    has_tasks = state.run.upgrade.drain_tasks or state.run.upgrade.update_tasks
    return state.run.consent.allow_disruption and bool(has_tasks and lustre_mounts_in_the_way(host))


def is_to_be_disrupted(state: RunState, host: HostState) -> bool:
    drifts = [drift for module, drift in host.seen.drift.items() if module in ROLLED]
    return state.run.consent.allow_disruption and any(waits_for(drift, "disruption") for drift in drifts)


def is_due_for_upgrade(state: RunState, host: HostState, is_to_be_updated: bool) -> bool:
    """A change that interrupts nothing is left to site, unless the host is drained for another."""
    if not is_fit(state, "upgrade", host.name):
        return False
    if host.seen.upgrade_unfinished or is_to_be_updated or stack_is_to_change(host) or is_to_be_unmounted(state, host):
        return True
    return is_to_be_flashed(state, host) or is_to_be_rebooted(state, host) or is_to_be_disrupted(state, host)


def stays_dark(state: RunState, host: HostState) -> bool:
    """Whether none of its ports has a link, and nothing is to change that could bring one."""
    ports = managed_ports(state.surveys[host.name]["facts"]) if host.planes and not host.seen.has_an_active_port else []
    drifts = [drift for module, drift in host.seen.drift.items() if module in OF_THE_DRIVER]
    may_get_one = any(drift["changes"] or drift["pending"] for drift in drifts)
    return bool(ports) and not any(map(is_cabled, ports)) and not may_get_one


def why_a_drain_would_not_help(state: RunState, host: HostState) -> str | None:
    """Whether it is clear already that the host would stay drained, with a change that it cannot load."""
    if host.seen.root_in_memory and stack_is_to_change(host) and not state.run.consent.allow_disruption:
        return "its root is in memory, and a reboot would throw the new stack away. Put that into its image"
    if unloaded := not_loaded_by_its_reboot(host):
        return unloaded[0]
    if stays_dark(state, host):
        return "none of its ports has a link, so it could not be tested. Check its cables"
    if not state.run.upgrade.update_tasks and not stack_is_to_change(host) and (left := pending_of_the_stack(host)):
        return left[0]["what"]
    booting, stack = new_kernel(state, host), host.seen.drift.get("rdma_stack")
    may_get_a_driver = state.run.upgrade.update_tasks or (stack and (stack["changes"] or stack["deferred"]))
    return booting["problem"] if booting and state.run.consent.allow_reboot and not may_get_a_driver else None


def left_undone(state: RunState, host: HostState) -> list[str]:
    """What keeps a host drained after its turn, though its ports may work."""
    left = []
    if host.awaited_kernel and host.seen.kernel != host.awaited_kernel:
        left.append(
            f"it came back with kernel {host.seen.kernel}, not {host.awaited_kernel}. See what its boot loader starts"
        )
    if is_to_be_rebooted(state, host) and not host.told_to_reboot:
        left.append(
            f"it was not rebooted, since {host.not_rebooted or host.spared or 'a step before that was left out'}"
        )
    if host.has_rebooted and firmware_waits_for(host, "reboot") and state.run.consent.allow_reboot:
        left.append("a reboot did not start the new firmware. Switch the host off and on")
    if is_to_be_unmounted(state, host) or (host.has_rebooted and lustre_mounts_in_the_way(host)):
        remedy = "Unmount it in drain_tasks, or run again with fabric_allow_reboot"
        left.append(f"LNet keeps its old networks, since {lustre_mounts_in_the_way(host)[0]} is mounted. {remedy}")
    return left + not_loaded_by_its_reboot(host) + [entry["what"] for entry in pending_of_the_stack(host)]
