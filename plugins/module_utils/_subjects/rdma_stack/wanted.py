"""Whether the vendor's stack on a host is the one that is wanted. Pure."""

from __future__ import annotations

from ..._core.shapes import Stack
from ..._core.types import Json
from ..._core.versions import is_release_of, numbers
from ..._host.facts.installed import DOCA_PROFILES, VENDOR_STACKS

RECORD = "stack"
FIRST_DOCA_WITH_DKMS = (3, 2)
FIRST_DOCA_THAT_UPGRADES = (2, 6)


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


def has_release(options: Json, installed: dict[str, str]) -> bool:
    """Whether the wanted version of DOCA is there, in any profile."""
    return any(is_release_of(installed.get(f"doca-{name}", ""), options["version"]) for name in DOCA_PROFILES)


def can_stay_in_place(options: Json, installed: dict[str, str], record: Json) -> bool:
    """NVIDIA supports an upgrade from the online repository. It supports no way back, nor to fewer packages."""
    if not is_vendor_wanted(options) or options["stack"] != "doca":
        return False
    if record.get("unfinished"):
        return bool(record.get("in_place") == identity(options))
    present = [profile for profile in DOCA_PROFILES if f"doca-{profile}" in installed]
    if not present or DOCA_PROFILES.index(present[-1]) > DOCA_PROFILES.index(options["profile"]):
        return False
    version = installed[f"doca-{present[-1]}"]
    if is_release_of(version, options["version"]):
        return True
    is_upgrade = FIRST_DOCA_THAT_UPGRADES <= numbers(version.rpartition(":")[2]) < numbers(options["version"])
    return is_upgrade and not options["source"]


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
