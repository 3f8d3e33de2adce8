"""The inbox stack's kernel modules, which cloud images of Ubuntu and EL leave out."""

from __future__ import annotations

import re
from functools import partial

from ..._core.changes import Changes
from ..._core.errors import FabricError
from ..._core.host import Host
from ..._fabric.cards import FOR_ANY_DEVICE, FOR_INFINIBAND, NVIDIA, is_passed_through
from ..._host.facts.adapters import read_adapters
from ..._host.kernels import installed_kernels, lacking_modules
from ..._host.packages.base import PackageManager
from . import prerequisites
from .options import Wanted
from .target import target_kernel

# Ubuntu's metapackages that bring a kernel without the rest of its modules.
LEAN_METAPACKAGE = re.compile(r"linux-image-(virtual|aws|azure|gcp|oracle|ibm)((?:-.+)?)")


def needed_modules(host: Host) -> set[str]:
    """Those of the fabric's cards. An image is for any host, and an onboard NIC counts only if there is no other."""
    if not host.booted:
        return {*FOR_ANY_DEVICE, *FOR_INFINIBAND, "mlx5_ib"}
    adapters = [adapter for adapter in read_adapters(host) if not is_passed_through(adapter)]
    cards = [card for card in adapters if card["infiniband"] or card["devices"] or card["vendor_id"] == NVIDIA]
    needed: set[str] = set()
    for card in cards or adapters:
        needed.update(card["modules"], FOR_ANY_DEVICE, FOR_INFINIBAND if card["infiniband"] else [])
    return needed


def absent_package(manager: PackageManager, installed: dict[str, str], kernel: str) -> str | None:
    """The package with the rest of the kernel's modules, if the distribution has one and the host does not."""
    if manager.name == "apt":
        package = f"linux-modules-extra-{kernel}"
        return package if f"linux-modules-{kernel}" in installed and package not in installed else None
    name, version = prerequisites.el_kernel(kernel)
    if manager.name != "dnf" or f"{name}-core" not in installed:
        return None
    package = f"{name}-modules-{version}"  # Updates of the kernel then bring theirs along.
    return None if manager.host.run(["rpm", "--query", package], check=False).ok else package


def install(manager: PackageManager, package: str, options: Wanted, reason: str) -> None:
    try:
        prerequisites.install(manager, [package], options)
    except FabricError as error:
        raise FabricError(
            f"{reason}. Enable a repository that has {package}, or use a newer kernel. {error}"
        ) from error


def compare_follower(changes: Changes, manager: PackageManager, installed: dict[str, str]) -> None:
    """The metapackage that brings the modules with each new kernel. Any version but the lean one's adds a kernel."""
    for lean in filter(None, map(LEAN_METAPACKAGE.fullmatch, installed)):
        flavour, series, version = lean[1], lean[2], installed[lean[0]]
        # linux-image-extra-virtual only asks for its version of the first, which apt refuses once there is a newer.
        follower = f"linux-image-generic{series}" if flavour == "virtual" else f"linux-modules-extra-{flavour}{series}"
        if follower in installed:
            continue
        if manager.held() & {lean[0], f"linux-{flavour}{series}"}:  # It would bring kernels past the site's hold.
            continue
        if version in manager.available([follower]).get(follower, []):
            package = manager.pinned(follower, version)
            changes.add(f"install {follower}, for later kernels", partial(manager.install, [package]))
        else:
            changes.notes.append(
                f"{follower} is no longer on offer for this kernel. After the next update of the kernel, "
                "run again before the reboot: that installs it, and the new kernel's RDMA modules."
            )


def compare_kernels(changes: Changes, manager: PackageManager, installed: dict[str, str], options: Wanted) -> None:
    host, needed = changes.host, needed_modules(changes.host)
    indexed = [kernel for kernel in installed_kernels(host) if host.exists(f"/lib/modules/{kernel}/modules.dep")]
    lacking = {kernel: lacking_modules(host, kernel, needed) for kernel in indexed}
    if not any(lacking.values()):  # Asking the boot loader is slow.
        return
    booting = target_kernel(host, options)
    running = host.kernel if host.booted else booting
    for kernel in [kernel for kernel in indexed if kernel in (booting, running) and lacking[kernel]]:
        package = absent_package(manager, installed, kernel)
        has = "has" if kernel == running else "will boot and has"
        reason = f"kernel {kernel} {has} no {', '.join(lacking[kernel])}"
        if package and kernel != booting and not manager.offers([package]):
            changes.note_pending(f"{reason}, and {package} is no longer on offer. {booting} will boot", "reboot")
        elif package:
            changes.add(f"install {package} ({reason})", partial(install, manager, package, options, f"The {reason}"))
        elif set(lacking[kernel]) - set(lacking.get(running or "", [])):
            changes.note_pending(f"{reason}. Install a kernel that has, or make {running} the default", "attention")


def compare(changes: Changes, manager: PackageManager, installed: dict[str, str], options: Wanted) -> None:
    compare_kernels(changes, manager, installed, options)
    if any(name.startswith("linux-modules-extra-") for name in installed) and needed_modules(changes.host):
        compare_follower(changes, manager, installed)
