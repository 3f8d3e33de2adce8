"""Whether the vendor's stack on a host is the one that is wanted. Pure."""

from __future__ import annotations

from ..._core.shapes import Stack
from ..._core.versions import is_release_of, numbers
from ..._host.facts.installed import DOCA_PROFILES, VENDOR_STACKS
from .options import Wanted
from .record import Record

RECORD = "stack"
FIRST_DOCA_WITH_DKMS = (3, 2)
FIRST_DOCA_THAT_UPGRADES = (2, 6)


def is_vendor_wanted(options: Wanted) -> bool:
    return options["stack"] in VENDOR_STACKS and options["state"] == "present"


def uses_installer(options: Wanted) -> bool:
    """Whether the stack comes from an MLNX_OFED archive, and not from a repository."""
    return options["stack"] == "mlnx_ofed" and bool(options["source"])


def needs_modules(options: Wanted) -> bool:
    return options["profile"] != "ofed-userspace" and "--user-space-only" not in options["installer_options"]


def metapackage(options: Wanted) -> str:
    return f"{'doca' if options['stack'] == 'doca' else 'mlnx-ofed'}-{options['profile']}"


def identity(options: Wanted) -> dict[str, object]:
    """What the record keeps of the options, to tell one install from another."""
    return {
        "stack": options["stack"],
        "version": options["version"],
        "profile": options["profile"],
        "installer_options": sorted(options["installer_options"]),
    }


def kernel_method(options: Wanted, package_format: str) -> str:
    if not is_vendor_wanted(options) or not needs_modules(options):
        return "none"
    if options["kernel_support"] != "auto":
        return options["kernel_support"]
    if package_format == "deb" or (options["stack"] == "doca" and numbers(options["version"]) >= FIRST_DOCA_WITH_DKMS):
        return "dkms"
    # The archive's installer builds only if it has no modules for the kernel.
    return "build" if uses_installer(options) else "prebuilt"


def has_release(options: Wanted, installed: dict[str, str]) -> bool:
    """Whether the wanted version of DOCA is there, in any profile."""
    return any(is_release_of(installed.get(f"doca-{name}", ""), options["version"]) for name in DOCA_PROFILES)


def can_stay_in_place(options: Wanted, installed: dict[str, str], record: Record) -> bool:
    """Whether the present stack can be upgraded or added to, without being removed first.

    NVIDIA supports an upgrade from the online repository. It supports no way back, nor to fewer packages.
    """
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


def difference(options: Wanted, current: Stack, installed: dict[str, str], record: Record) -> str | None:
    """Say how the host differs. A stack that was installed by hand counts if its version is right."""
    if uses_installer(options):
        name, version = "MLNX_OFED", current["version"] if current["name"] == "mlnx_ofed" else None
    else:
        name, version = metapackage(options), installed.get(metapackage(options))
    if not version or not is_release_of(version, options["version"]):
        return f"{name} is at {version}" if version else f"{name} is not installed"
    before, wanted = record.get("installed", {}), identity(options)
    changed = [key for key in ("profile", "installer_options") if before.get(key, wanted[key]) != wanted[key]]
    return f"it was installed with other {changed[0]}" if changed else None
