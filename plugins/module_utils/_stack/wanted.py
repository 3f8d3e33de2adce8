"""Whether the vendor's stack on a host is the one that is wanted. Pure."""

from __future__ import annotations

from .._core.shapes import Stack
from .._core.types import Json
from .._core.versions import is_release_of, numbers
from .._facts.installed import VENDOR_STACKS

RECORD = "stack"
FIRST_DOCA_WITH_DKMS = (3, 2)


def is_vendor_wanted(options: Json) -> bool:
    return options["stack"] in VENDOR_STACKS and options["state"] == "present"


def needs_modules(options: Json) -> bool:
    return options["profile"] != "ofed-userspace" and "--user-space-only" not in options["installer_options"]


def metapackage(options: Json) -> str:
    return f"{'doca' if options['stack'] == 'doca' else 'mlnx-ofed'}-{options['profile']}"


def identity(options: Json) -> Json:
    chosen = {key: options[key] for key in ("stack", "version", "profile")}
    return {**chosen, "installer_options": sorted(options["installer_options"])}


def kernel_method(options: Json, package_format: str) -> str:
    if not is_vendor_wanted(options) or not needs_modules(options):
        return "none"
    if options["kernel_support"] != "auto":
        return str(options["kernel_support"])
    if package_format == "deb" or (options["stack"] == "doca" and numbers(options["version"]) >= FIRST_DOCA_WITH_DKMS):
        return "dkms"
    # The archive's installer builds only if it has no modules for the kernel.
    return "build" if options["stack"] == "mlnx_ofed" and options["source"] else "prebuilt"


def difference(options: Json, current: Stack, installed: dict[str, str], record: Json) -> str | None:
    """Say how the host differs. A stack that was installed by hand counts if its version is right."""
    if options["stack"] == "mlnx_ofed" and options["source"]:
        name, version = "MLNX_OFED", current["version"] if current["name"] == "mlnx_ofed" else None
    else:
        name, version = metapackage(options), installed.get(metapackage(options))
    if not version or not is_release_of(version, options["version"]):
        return f"{name} is at {version}" if version else f"{name} is not installed"
    before, wanted = record.get("installed", {}), identity(options)
    changed = [key for key in ("profile", "installer_options") if before.get(key, wanted[key]) != wanted[key]]
    return f"it was installed with other {changed[0]}" if changed else None
