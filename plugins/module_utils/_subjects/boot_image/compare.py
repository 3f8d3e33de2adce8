"""An initramfs that brings IPoIB up, and the kernel arguments that go with it."""

from __future__ import annotations

import hashlib
from functools import partial
from typing import TypedDict

from ..._core import callers, identifiers, stored
from ..._core.changes import Changes
from ..._core.errors import FabricError, NotYet
from ..._core.host import Host
from ..._core.values import read_with
from ..._fabric import ports
from ..._host.facts.adapters import read_adapters
from ..._host.facts.gather import read_links
from ..._host.initramfs.generators import GENERATORS, EarlyNetwork, Generator, installed_generator
from ..._host.initramfs.image import BUILT, listing_of, missing_modules, rebuild_with, stamp
from ..._host.kernels import boot_kernel, installed_kernels
from ..._host.modprobe import PARAMETERS
from .loader import compare_loader
from .options import Options, Wanted, read_options

RECORD = "boot-arguments"


class Record(TypedDict, total=False):
    arguments: list[str]


def interface_and_drivers(host: Host, wanted: Wanted) -> tuple[str, list[str]]:
    if not host.booted:
        if not wanted.modules:
            raise FabricError("An image has no adapter to ask. Name its driver in modules, such as mlx5_ib.")
        return interface_in_image(wanted.port), []
    facts = read_links(host)
    (port,) = ports.network_ports(facts, {"name": wanted.network or "boot", "port": wanted.port})
    if not port["interface"]:
        raise NotYet(f"Port {ports.label(port)} has no IPoIB interface. {callers.NO_IPOIB}")
    drivers = {adapter["pci_address"]: adapter["modules"] for adapter in read_adapters(host)}
    return port["interface"], drivers.get(port["pci_address"] or "", [])


def interface_in_image(port: object) -> str:
    try:
        return identifiers.interface_name(port)
    except ValueError:
        raise FabricError("An image has no adapter to ask. Give port as its interface's name, such as ib0.") from None


def build(generator: Generator, kernel: str, modules: list[str], inputs: str | None) -> None:
    host, record = generator.host, stored.record_path(BUILT)
    rebuild_with(generator, kernel, modules)
    if inputs:
        host.write(record, stored.record_text({"inputs": inputs, "image": stamp(host, generator.image(kernel))}))
    else:
        host.remove(record)


def compare_image(changes: Changes, generator: Generator, kernel: str, modules: list[str]) -> None:
    host, image, built = changes.host, generator.image(kernel), stored.read_unchecked(changes.host, BUILT)
    files = generator.files(modules) if modules else {}
    for kind in GENERATORS:
        for path in kind.paths:
            is_script = files.get(path, "").startswith("#!")
            changes.file(path, files.get(path), 0o755 if is_script else 0o644)
    contents = repr([files, *map(host.read, generator.naming_rules()), host.read(PARAMETERS)])
    inputs = hashlib.sha256(contents.encode(errors="replace")).hexdigest() if modules else None
    # Listing an image takes seconds, so that is done only once something else has rebuilt it.
    is_as_built = not modules or stamp(host, image) == built.get("image")
    is_outdated = inputs != built.get("inputs")
    if is_outdated or (not is_as_built and missing_modules(host, listing_of(generator, image), modules, kernel)):
        changes.add(f"rebuild {image}", partial(build, generator, kernel, modules, inputs))


def compare(host: Host, options: Options) -> Changes:
    wanted = read_with(read_options, options)
    changes, present = Changes(host), options["state"] == "present"
    recorded = stored.read_record(host, RECORD, Record).get("arguments", [])
    if not present and not recorded and not host.exists(stored.record_path(BUILT)):
        return changes
    if present and not wanted.address:
        raise FabricError("address is required: an IPv4 address with its prefix length, or dhcp.")
    generator, arguments, modules = installed_generator(host, options["generator"]), [], []
    if not generator:
        raise FabricError(
            f"generator = '{options['generator']}': it is not installed. Install dracut and its network modules."
        )
    kernel = wanted.kernel or boot_kernel(host) or next(iter(installed_kernels(host)), host.kernel)
    if present and wanted.address:
        parent, drivers = interface_and_drivers(host, wanted)
        is_child = wanted.pkey not in (None, identifiers.DEFAULT_PKEY)
        network = EarlyNetwork(wanted.address, wanted.gateway, wanted.mtu, wanted.link_timeout)
        arguments = generator.arguments(network, f"{parent}.{wanted.pkey:04x}" if is_child else parent)
        modules = list(dict.fromkeys([*drivers, *wanted.modules, "ib_ipoib"]))
        changes.report.update({"kernel_arguments": arguments, "image": generator.image(kernel)})
    compare_image(changes, generator, kernel, modules)
    written = arguments if options["write_boot_loader"] else []
    compare_loader(changes, written, recorded)
    changes.record(RECORD, {"arguments": written} if written else None)
    return changes
