"""What a host would be rebooted for, and what a reboot must not be used for. The host has the last word."""

from __future__ import annotations

from ....module_utils._core.shapes import NextKernel
from ....module_utils._core.types import ModuleName
from ....module_utils._subjects.table import SUBJECTS
from ..._model.modules import RDMA_STACK
from ..state import HostState, RunState
from .outlook import waits_for

KEPT_BY_THE_CARD: tuple[ModuleName, ...] = ("hca_firmware", "hca_config")


def ignores_the_next_kernel(state: RunState, host: HostState) -> bool:
    return "boot_kernel" in RDMA_STACK.options_in(state.slices[host.name].modules).get("skip_checks", [])


def new_kernel(state: RunState, host: HostState) -> NextKernel | None:
    """The one that an upgrade is to start."""
    booting = host.seen.next_kernel
    if not booting or state.run.playbook != "upgrade" or host.seen.root_in_memory:
        return None
    return None if ignores_the_next_kernel(state, host) else booting


def waiting_for_a_reboot(host: HostState) -> list[ModuleName]:
    return [module for module, drift in host.seen.drift.items() if waits_for(drift, "reboot")]


def lustre_mounts_in_the_way(host: HostState) -> list[str]:
    return host.seen.result_of("lnet").get("blocking_mounts", [])


def lnet_needs_a_reboot(state: RunState, host: HostState) -> bool:
    """Where an upgrade cannot restart it, for a mount or for want of that consent."""
    lnet = host.seen.drift.get("lnet")
    if not lnet or state.run.playbook != "upgrade" or not may_be_rebooted(state, host):
        return False
    lacks_consent = waits_for(lnet, "disruption") and not state.run.consent.allow_disruption
    return lacks_consent or bool(lustre_mounts_in_the_way(host))


def not_loaded_by_its_reboot(host: HostState) -> list[str]:
    """A driver that adjusts a new value has loaded it. One that runs exactly as before has gained nothing."""
    left = []
    if settings := host.seen.result_of("hca_config").get("awaiting_power_cycle"):
        left.append(f"a reboot did not load {', '.join(settings)}. Power the host off and on")
    for module, values in host.seen.result_of("kernel_modules").get("differing_parameters", {}).items():
        if values == host.parameters_before_reboot.get(module):
            kept = ", ".join(f"{key}={value}" for key, value in values.items())
            left.append(
                f"{module} has {kept} as before its reboot. Rebuild the initramfs that the host boots, "
                "or put that in the model if the driver takes nothing else"
            )
    return left


def may_lose_its_root(state: RunState, host: HostState) -> bool:
    """A card keeps its firmware and settings, and upgrade sets the host up again. It cannot restore a ledger."""
    if state.run.playbook != "upgrade" or host.seen.recorded_planes:
        return False
    return any(module in KEPT_BY_THE_CARD for module in waiting_for_a_reboot(host))


def may_be_rebooted(state: RunState, host: HostState) -> bool:
    return state.run.consent.allow_reboot and (not host.seen.root_in_memory or may_lose_its_root(state, host))


def checks_to_skip(state: RunState, host: HostState) -> list[str]:
    skipped = ["boot_kernel"] if ignores_the_next_kernel(state, host) else []
    return [*skipped, "root_in_memory"] if may_lose_its_root(state, host) else skipped


def is_reboot_due(state: RunState, host: HostState) -> bool:
    """For what no module asks for itself: a new kernel, or files that only count at a boot and are written already."""
    if state.run.playbook != "upgrade":
        return False
    for module in waiting_for_a_reboot(host):
        if module != "rdma_stack" and not SUBJECTS[module].before_reboot and not host.seen.drift[module]["changes"]:
            return True
    return bool(new_kernel(state, host)) or lnet_needs_a_reboot(state, host)
