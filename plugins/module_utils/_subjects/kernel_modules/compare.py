"""Kernel modules: loaded now, loaded at boot, and with the right parameters."""

from __future__ import annotations

from functools import partial

from ..._core import callers, stored
from ..._core.changes import Changes
from ..._core.host import Host
from ..._core.shapes import Adapter, Hardware
from ..._core.values import Problems, read_with, suggestion
from ..._fabric.belonging import idle_ethernet_without_a_model
from ..._fabric.cards import FOR_ANY_DEVICE, FOR_INFINIBAND, NVIDIA, is_passed_through
from ..._host import modprobe
from ..._host.driver_health import idle_links
from ..._host.facts.adapters import read_adapters
from ..._host.facts.devices import DEVICES, read_devices
from ..._host.facts.installed import VENDOR_STACKS, read_stack
from ..._host.modprobe import PARAMETERS
from ..._host.module_directives import barring, read_directives
from . import initramfs, next_boot
from .options import Options, Wanted, read_options

BOOT_LIST = "/etc/modules-load.d/fabricops-rdma.conf"
WHO_INSTALLS = callers.outside_the_playbooks("The role rdma_stack installs", playbook="The stack's step installs")


def lacking_modules(host: Host, adapter: Adapter) -> list[str]:
    return [name for name in adapter["modules"] if modprobe.real_name(host, name) is None]


def why_no_rdma(host: Host, adapter: Adapter, adapters: list[Adapter]) -> str | None:
    """Why a card gets no RDMA modules, or None. An onboard NIC or a spare card must not fail the host for one."""
    others = [other for other in adapters if other["infiniband"] or other["devices"]]
    others = [other for other in others if other["modules"] != adapter["modules"]]
    if not adapter["modules"] or (adapter["infiniband"] and all(lacking_modules(host, other) for other in others)):
        return None
    if lacking := lacking_modules(host, adapter):
        return f"this kernel has no {lacking[0]}"
    if adapter["infiniband"] or adapter["vendor_id"] == NVIDIA:
        return None
    # NVIDIA's stack replaces ib_core. Another vendor's module is then a dummy, or is built for the kernel's own core.
    stack = read_stack(host)
    is_rebuilt_for_it = adapter["devices"] and not stack["stale_modules"]
    if stack["name"] in VENDOR_STACKS and not is_rebuilt_for_it:
        return f"NVIDIA's stack has no working {adapter['modules'][-1]}. If you built one for it, name it in `modules`"
    return None


def is_barred(host: Host, adapter: Adapter) -> bool:
    """Whether the site keeps an Ethernet card's RDMA module from loading."""
    if adapter["infiniband"] or adapter["devices"]:
        return False
    return bool(barring(host, read_directives(host), set(adapter["modules"])))


def is_an_ordinary_nic(host: Host, adapter: Adapter, adapters: list[Adapter]) -> bool:
    """Whether it is foreign, as far as that shows without a model. If the model needs it, verification says so."""
    if adapter["infiniband"] or adapter["devices"]:
        return False
    hardware = Hardware(devices=read_devices(host, with_pkeys=False), interfaces=[], adapters=adapters)
    return adapter not in idle_ethernet_without_a_model(hardware, idle_links(host, hardware))


def detected_modules(host: Host, changes: Changes) -> list[str]:
    adapters = [adapter for adapter in read_adapters(host) if not is_passed_through(adapter)]
    modules = []
    for adapter in adapters:
        reason = why_no_rdma(host, adapter, adapters)
        if (reason or is_barred(host, adapter)) and is_an_ordinary_nic(host, adapter, adapters):
            continue
        if reason:
            changes.notes.append(f"{adapter['pci_address']} gets no RDMA: {reason}.")
        else:
            modules += adapter["modules"]
    link_layers = [host.value(path) for path in host.glob(f"{DEVICES}/*/ports/*/link_layer")]
    if modules or link_layers:
        modules += FOR_ANY_DEVICE
    if "InfiniBand" in link_layers or any(adapter["infiniband"] for adapter in adapters):
        modules += FOR_INFINIBAND
    return modules


def await_the_stack(changes: Changes, modules: list[str]) -> list[str]:
    """Make a precondition of those of the stack's own modules that the kernel lacks, and give them."""
    host = changes.host
    lacking = [name for name in modules if modprobe.real_name(host, name) is None]
    if not lacking or read_stack(host)["stale_modules"]:  # Then nothing is loaded before the reboot.
        return []
    changes.unmet.append(
        f"Kernel {host.kernel} has no {', '.join(lacking)}, which RDMA needs. {WHO_INSTALLS} the kernel's "
        f"RDMA modules. {modprobe.MISSING_REMEDY}"
    )
    return lacking


def check_against_kernel(host: Host, wanted: Wanted) -> None:
    """Refuse modules and parameters that the running kernel does not have."""
    problems = Problems()
    no_such_module = f"kernel {host.kernel} has no such module. Check the name. {modprobe.MISSING_REMEDY}"
    for name in wanted.modules:
        if modprobe.real_name(host, name) is None:
            problems.add("modules", name, no_such_module)
    for name, values in wanted.parameters.items():
        unseen = [key for key in values if not host.exists(f"/sys/module/{name}/parameters/{key}")]
        if not unseen:
            continue
        known = modprobe.declared_parameters(host, name)
        if known is None:
            problems.add("options", name, no_such_module)
            continue
        for key in unseen:
            if key not in known:
                cause = f"this build of {name} has no such parameter, and would ignore it. {suggestion(key, known)}"
                problems.add(f"options.{name}", key, cause)
    problems.raise_any()


def compare_live_parameters(changes: Changes, name: str, values: dict[str, str], are_new: bool) -> None:
    """Note each parameter that a loaded module does not have as wanted."""
    host = changes.host
    # It lasts until the reboot, and so tells "not yet" from "a reboot did not help".
    marker = f"{stored.RUN_FOLDER}/new-parameters-{name}"
    fresh = host.exists(marker)
    if are_new and not fresh:
        changes.add(f"note that {name} has new parameters", lambda: host.write(marker, ""), lambda: host.remove(marker))
        fresh = True
    for key, value in values.items():
        live = host.value(f"/sys/module/{name}/parameters/{key}")
        if live is not None and not modprobe.same_value(value, live):
            if fresh:
                changes.report.setdefault("awaited_parameters", {}).setdefault(name, {})[key] = live
            else:
                changes.report.setdefault("differing_parameters", {}).setdefault(name, {})[key] = live
        if fresh and (live is None or not modprobe.same_value(value, live)):
            changes.note_pending(f"{name} runs without {key}={value} until it is loaded again", "reboot")
        elif live is not None and not modprobe.same_value(value, live):
            changes.note_pending(
                f"{name} has {key}={live}, not {value}. The driver adjusted the value, someone changed it, "
                "or the host boots an initramfs that is not in /boot and needs rebuilding",
                "attention",
            )


def note_overridden(changes: Changes, settings: dict[str, dict[str, str]]) -> None:
    """Name the site's lines that give a parameter another value, and lose since their file is read earlier."""
    if not settings:
        return
    for path in changes.host.glob("/etc/modprobe.d/*.conf"):
        if path >= PARAMETERS:
            continue
        for name, theirs in modprobe.parse_options(changes.host.read(path) or "").items():
            ours = settings.get(name, {})
            for key, value in theirs.items():
                if key in ours and not modprobe.same_value(ours[key], value):
                    changes.notes.append(f"{path} also sets {key} of {name}, to {value}; {PARAMETERS} overrides it.")


def is_loaded(host: Host, name: str) -> bool:
    real = modprobe.real_name(host, name)
    return real is not None and (not real or modprobe.in_memory(host, real))


def compare_absent(host: Host, modules: list[str], may_disrupt: bool) -> Changes:
    changes = Changes(host)
    initramfs.compare(changes, [], was_managed=host.exists(BOOT_LIST), stays_managed=False)
    changes.file(BOOT_LIST, None)
    if not host.booted:
        return changes
    for name in reversed(modules):
        real = modprobe.real_name(host, name)
        if not real or not host.exists(f"/sys/module/{real}/initstate"):
            continue
        if may_disrupt:
            changes.command(f"unload {real}", ["modprobe", "-r", real], undo=["modprobe", real])
        else:
            changes.note_pending(f"{real} stays loaded", "disruption")
    return changes


def parameter_lines(settings: dict[str, dict[str, str]]) -> list[str]:
    lines = []
    for name, values in sorted(settings.items()):
        if values:
            lines.append(f"options {name} " + " ".join(f"{key}={value}" for key, value in sorted(values.items())))
    return lines


def load_missing(changes: Changes, modules: list[str]) -> list[str]:
    """Add a step for each module that is not loaded and can be, and give those."""
    host = changes.host
    unloaded = [name for name in modules if not is_loaded(host, name)]
    if unloaded and read_stack(host)["stale_modules"]:  # The new stack's modules do not fit the core that runs.
        changes.note_pending(f"{', '.join(unloaded)} cannot be loaded beside the old driver", "reboot")
        return []
    for name in unloaded:
        changes.add(f"load {name}", partial(modprobe.load, host, name))
    return unloaded


def compare(host: Host, options: Options) -> Changes:
    wanted = read_with(read_options, options)
    if options["state"] == "absent":
        return compare_absent(host, wanted.modules, options["allow_disruption"])
    changes = Changes(host)
    # The running kernel and the hardware say nothing about an image that is being built.
    detected = detected_modules(host, changes) if options["detect"] and host.booted else []
    modules = list(dict.fromkeys(wanted.modules + detected))
    of_the_stack = [name for name in modules if name in detected + FOR_ANY_DEVICE + FOR_INFINIBAND]
    lacking = await_the_stack(changes, of_the_stack) if host.booted else []
    if host.booted and not lacking:  # Otherwise the user's modules may come with those.
        check_against_kernel(host, wanted)

    written = modprobe.parse_options(host.read(PARAMETERS) or "")
    lines = parameter_lines(wanted.parameters)
    stale = initramfs.compare(changes, lines, was_managed=host.exists(BOOT_LIST), stays_managed=True)
    note_overridden(changes, wanted.parameters)
    next_boot.note_obstacles(changes, modules, wanted.parameters, PARAMETERS)
    for name, values in wanted.parameters.items():
        if host.booted and modprobe.in_memory(host, name):
            compare_live_parameters(changes, name, values, are_new=values != written.get(name, {}) or name in stale)
    unloaded = load_missing(changes, [name for name in modules if name not in lacking]) if host.booted else []
    changes.config(BOOT_LIST, sorted(modules))
    changes.report.update({"modules": modules, "unloaded_modules": unloaded + lacking})
    return changes
