"""Kernel modules: loaded now, loaded at boot, and with the right parameters."""

from __future__ import annotations

from functools import partial

from ..._core import stored
from ..._core.changes import Changes
from ..._core.host import Host
from ..._core.shapes import Adapter
from ..._core.types import Json
from ..._core.values import Problems, read_with, suggestion
from ..._fabric.cards import is_passed_through
from ..._host import modprobe
from ..._host.facts.adapters import read_adapters
from ..._host.facts.devices import DEVICES
from ..._host.facts.installed import VENDOR_STACKS, read_stack
from ..._host.modprobe import PARAMETERS
from . import next_boot
from .options import read_options

BOOT_LIST = "/etc/modules-load.d/fabricops-rdma.conf"
NVIDIA = "15b3"
FOR_ANY_DEVICE = ["ib_uverbs", "rdma_ucm"]
FOR_INFINIBAND = ["ib_umad", "ib_ipoib"]


def why_no_rdma(host: Host, adapter: Adapter) -> str | None:
    """An onboard NIC that could do RDMA must not fail the host."""
    if adapter["infiniband"] or not adapter["modules"]:
        return None
    lacking = [name for name in adapter["modules"] if modprobe.real_name(host, name) is None]
    if lacking:
        return f"this kernel has no {lacking[0]}"
    if adapter["vendor_id"] == NVIDIA:
        return None
    # NVIDIA's stack replaces ib_core. Another vendor's module is then a dummy, or is built for the kernel's own core.
    stack = read_stack(host)
    is_rebuilt_for_it = adapter["devices"] and not stack["stale_modules"]
    if stack["name"] in VENDOR_STACKS and not is_rebuilt_for_it:
        return f"NVIDIA's stack has no working {adapter['modules'][-1]}. If you built one for it, name it in `modules`"
    return None


def detected_modules(host: Host, changes: Changes) -> list[str]:
    adapters = [adapter for adapter in read_adapters(host) if not is_passed_through(adapter)]
    modules = []
    for adapter in adapters:
        if reason := why_no_rdma(host, adapter):
            changes.notes.append(f"{adapter['pci_address']} gets no RDMA: {reason}.")
        else:
            modules += adapter["modules"]
    link_layers = [host.value(path) for path in host.glob(f"{DEVICES}/*/ports/*/link_layer")]
    if modules or link_layers:
        modules += FOR_ANY_DEVICE
    if "InfiniBand" in link_layers or any(adapter["infiniband"] for adapter in adapters):
        modules += FOR_INFINIBAND
    return modules


def check_against_kernel(host: Host, options: Json, problems: Problems) -> None:
    for name in options["modules"]:
        if name not in FOR_ANY_DEVICE + FOR_INFINIBAND and modprobe.real_name(host, name) is None:
            problems.add("modules", name, f"kernel {host.kernel} has no such module. {modprobe.MISSING_REMEDY}")
    for name, values in options["options"].items():
        unseen = [key for key in values if not host.exists(f"/sys/module/{name}/parameters/{key}")]
        known = modprobe.declared_parameters(host, name) if unseen else []
        if known is None:
            problems.add("options", name, f"kernel {host.kernel} has no such module. {modprobe.MISSING_REMEDY}")
            continue
        for key in unseen:
            if key not in known:
                cause = f"this build of {name} has no such parameter, and would ignore it. {suggestion(key, known)}"
                problems.add(f"options.{name}", key, cause)


def compare_live_parameters(host: Host, changes: Changes, name: str, values: Json, written: Json) -> None:
    # It lasts until the reboot, and so tells "not yet" from "a reboot did not help".
    marker = f"{stored.RUN_FOLDER}/new-parameters-{name}"
    fresh = host.exists(marker)
    if values != written and not fresh:
        changes.add(f"note that {name} has new parameters", lambda: host.write(marker, ""), lambda: host.remove(marker))
        fresh = True
    for key, value in values.items():
        live = host.value(f"/sys/module/{name}/parameters/{key}")
        if fresh and (live is None or not modprobe.same_value(value, live)):
            changes.note_pending(f"{name} runs without {key}={value} until it is loaded again", "reboot")
        elif live is not None and not modprobe.same_value(value, live):
            changes.note_pending(
                f"{name} has {key}={live}, not {value}. The driver adjusted the value, someone changed it, "
                "or the module loads from an initramfs that needs rebuilding",
                "attention",
            )


def note_overridden(host: Host, changes: Changes, settings: Json) -> None:
    if not settings:
        return
    for path in host.glob("/etc/modprobe.d/*.conf"):
        theirs = {} if path >= PARAMETERS else modprobe.parse_options(host.read(path) or "")
        changes.notes += [
            f"{path} also sets {key} of {name}, to {value}; {PARAMETERS} overrides it."
            for name, values in theirs.items()
            for key, value in values.items()
            if not modprobe.same_value(settings.get(name, {}).get(key, value), value)
        ]


def is_loaded(host: Host, name: str) -> bool:
    real = modprobe.real_name(host, name)
    return real is not None and (not real or modprobe.in_memory(host, real))


def compare_absent(host: Host, options: Json) -> Changes:
    changes = Changes(host)
    changes.file(BOOT_LIST, None)
    changes.file(PARAMETERS, None)
    if not host.booted:
        return changes
    for name in reversed(options["modules"]):
        real = modprobe.real_name(host, name)
        if real and host.exists(f"/sys/module/{real}/initstate"):
            if options["allow_disruption"]:
                changes.command(f"unload {real}", ["modprobe", "-r", real], undo=["modprobe", real])
            else:
                changes.note_pending(f"{real} stays loaded", "disruption")
    return changes


def compare(host: Host, options: Json) -> Changes:
    options = read_with(read_options, options)
    if options["state"] == "absent":
        return compare_absent(host, options)
    changes, settings = Changes(host), options["options"]
    # The running kernel and the hardware say nothing about an image that is being built.
    if host.booted:
        problems = Problems()
        check_against_kernel(host, options, problems)
        problems.raise_any()
    detected = detected_modules(host, changes) if options["detect"] and host.booted else []
    modules = list(dict.fromkeys(options["modules"] + detected))

    written = modprobe.parse_options(host.read(PARAMETERS) or "")
    lines = [
        f"options {name} " + " ".join(f"{key}={value}" for key, value in sorted(values.items()))
        for name, values in sorted(settings.items())
        if values
    ]
    changes.config(PARAMETERS, lines)
    note_overridden(host, changes, settings)
    next_boot.note_obstacles(changes, modules, settings, PARAMETERS)
    for name, values in settings.items():
        if host.booted and modprobe.in_memory(host, name):
            compare_live_parameters(host, changes, name, values, written.get(name, {}))
    unloaded = [name for name in modules if host.booted and not is_loaded(host, name)]
    if unloaded and read_stack(host)["stale_modules"]:  # The new stack's modules do not fit the core that runs.
        changes.note_pending(f"{', '.join(unloaded)} cannot be loaded beside the old driver", "reboot")
        unloaded = []
    for name in unloaded:
        changes.add(f"load {name}", partial(modprobe.load, host, name))
    changes.config(BOOT_LIST, sorted(modules))
    changes.report.update({"modules": modules, "unloaded_modules": unloaded})
    return changes
