"""The distribution's packages that a vendor's stack needs first."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator

from ..._core.errors import FabricError
from ..._core.host import Host
from ..._core.versions import newest_first
from ..._host.packages.base import PackageManager, Preview
from .options import Wanted
from .packages import refuse_casualties

KERNEL_RPMS = re.compile(r"kernel(-64k|-uek|-rt|-debug)*(-core|-uki-virt)?|kernel-default(-base)?")
KERNEL_DEBS = re.compile(r"(linux|proxmox)-(headers|image|kernel)-")
INSTALLERS_PERL_MODULES = (
    "sigtrap",
    "File::Basename",
    "File::Compare",
    "File::Copy",
    "File::Find",
    "File::Path",
    "Term::ANSIColor",
)


def refuse_new_kernel(preview: Preview, options: Wanted, cause: str) -> None:
    """A kernel that comes as a dependency lacks most of its modules, and is the one that boots next."""
    kernels = sorted(filter(KERNEL_RPMS.fullmatch, preview.adding))
    if kernels and "boot_kernel" not in options["skip_checks"]:
        raise FabricError(
            f"{cause} would add a kernel ({', '.join(kernels)}), which would boot next and have no driver. "
            "Update the kernel and reboot first, or enable a repository that has this kernel's development packages."
        )


def kernels_unconfigured(manager: PackageManager, kernel: str = "") -> list[str]:
    return [name for name in manager.unconfigured() if KERNEL_DEBS.match(name) and kernel in name]


def is_held_up_by_dkms(manager: PackageManager, names: list[str]) -> bool:
    """Whether an install that failed has brought all the same what a build needs.

    A kernel's packages build all that DKMS has, and fail each run of apt while the present driver is too old for them.
    """
    waiting = kernels_unconfigured(manager)
    return bool(waiting) and {name.partition("=")[0] for name in names} <= {*manager.installed(), *waiting}


def require_configured(manager: PackageManager, kernel: str) -> None:
    """With the driver built, whatever still holds the kernel's packages up would be missing after a reboot."""
    if kernels_unconfigured(manager, kernel):
        manager.finish_interrupted()
        if waiting := kernels_unconfigured(manager, kernel):
            raise FabricError(
                f"{', '.join(waiting)} cannot be configured, most likely since a module of DKMS's does not build for "
                f"{kernel}. `dpkg --configure -a` names it."
            )


@contextlib.contextmanager
def leaving_apt_usable(manager: PackageManager, kernel: str) -> Iterator[None]:
    """After a failure, take back the headers that were added, if they would fail every later run of apt."""
    had_headers = has_headers(manager.host, kernel)
    try:
        yield
    except FabricError:
        waiting = kernels_unconfigured(manager)
        if waiting and not had_headers and headers(manager, kernel) in waiting:
            manager.remove([headers(manager, kernel)])
        raise


def install(manager: PackageManager, names: list[str], options: Wanted) -> None:
    installed = manager.installed()
    missing = [name for name in names if name not in installed]
    if not missing:
        return
    preview, cause = manager.preview(missing), f"Installing what the stack needs ({', '.join(missing)})"
    refuse_casualties(preview.removing, [], options, cause)
    refuse_new_kernel(preview, options, cause)
    # zypper needs leave to install headers that are older than some it has.
    try:
        manager.install(missing, replacing=bool(preview.removing) or manager.name == "zypper")
    except FabricError:
        if not is_held_up_by_dkms(manager, missing):
            raise


def el_kernel(kernel: str) -> tuple[str, str]:
    """Give the name of a kernel's package, and its version."""
    version, plus, flavour = kernel.partition("+")
    if plus:
        return f"kernel-{flavour}", version
    return "kernel-uek" if "uek" in version else "kernel", version


def headers(manager: PackageManager, kernel: str) -> str:
    if manager.name == "apt":
        return f"{'proxmox' if kernel.endswith('-pve') else 'linux'}-headers-{kernel}"
    if manager.name == "dnf":
        name, version = el_kernel(kernel)
        return f"{name}-devel-{version}"
    # SUSE's packages have one number more than the kernel tells.
    argv = ["rpm", "--query", "--queryformat", "%{VERSION}-%{RELEASE}\n", "--file", f"/lib/modules/{kernel}/kernel"]
    owner = manager.host.run(argv, check=False)
    if not owner.ok:
        raise FabricError(f"No package owns /lib/modules/{kernel}, so they cannot be named. Install them yourself.")
    return manager.pinned(f"kernel-{kernel.rpartition('-')[2]}-devel", owner.out.split()[0])


def has_headers(host: Host, kernel: str) -> bool:
    return host.exists(f"/lib/modules/{kernel}/build/Makefile")


def build_tools(manager: PackageManager, kernel: str) -> list[str]:
    """The packages that building modules still needs."""
    missing = [tool for tool in ("gcc", "make") if not manager.host.has(tool)]
    if not has_headers(manager.host, kernel):
        missing.append(headers(manager, kernel))
    return missing


def install_build_tools(manager: PackageManager, kernel: str, options: Wanted) -> None:
    try:
        install(manager, build_tools(manager, kernel), options)
    except FabricError as error:
        raise FabricError(f"Building the driver needs gcc, make and the headers of {kernel}. {error}") from error


def dkms_on_el(manager: PackageManager, kernel: str) -> list[str]:
    """dkms needs kernel-devel-matched. Left to choose, dnf takes the newest, and that one's kernel."""
    installed = manager.installed()
    if "dkms" in installed:
        return []
    kernel_name, kernel_version = el_kernel(kernel)
    cores = [name for name in dict.fromkeys(("kernel", kernel_name)) if f"{name}-core" in installed]
    offered = manager.available(["dkms", *(f"{name}-devel-matched" for name in cores)])
    if "dkms" not in offered:
        raise FabricError("DOCA builds its driver with dkms, which no repository of this host offers. Enable EPEL.")
    needed = ["dkms"]
    for name in cores:
        matched = f"{name}-devel-matched"
        versions = [] if matched in installed else offered.get(matched, [])
        # Failing the running kernel's, that of another kernel which is installed adds none either.
        fitting = [version for version in versions if name == kernel_name and kernel_version.startswith(f"{version}.")]
        fitting += [version for version in versions if version == installed[f"{name}-core"]]
        if fitting:
            needed.append(manager.pinned(matched, fitting[0]))
    return needed


def dkms_packages(manager: PackageManager, kernel: str, vendors_repositories: list[str]) -> list[str]:
    """The distribution's dkms, if the host has none. Failing that, the driver's package brings the vendor's."""
    if manager.name == "dnf":
        return dkms_on_el(manager, kernel)
    if manager.host.has("dkms"):
        return []
    if manager.name == "apt":  # A new host may have no lists but the vendor's.
        manager.refresh()
    versions = [offer.version for offer in manager.offers(["dkms"]) if offer.repository not in vendors_repositories]
    return [manager.pinned("dkms", version) for version in newest_first(versions)[:1]]


def perl_on_el(manager: PackageManager) -> list[str]:
    """The archive's installer loads these before it reads an option. Which package has each depends on the release."""
    needed = ["perl-interpreter", *(f"perl({module})" for module in INSTALLERS_PERL_MODULES)]
    return [name for name in needed if not manager.host.run(["rpm", "--query", "--whatprovides", name], check=False).ok]
