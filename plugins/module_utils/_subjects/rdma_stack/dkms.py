"""Building with DKMS: the vendor's driver, and once more what is built against it."""

from __future__ import annotations

import shutil

from ..._core import stored
from ..._core.commands import Result
from ..._core.errors import FabricError
from ..._core.host import Host
from . import logs
from .target import has_vendor_modules

KEPT = f"{stored.STATE_FOLDER}/dkms"
DRIVERS = ("mlnx-ofed-kernel", "mlnx-ofa_kernel")  # From a .deb, and from an RPM.


def has_drivers_source(host: Host) -> bool:
    return bool(host.glob(*(f"/var/lib/dkms/{name}/*/source" for name in DRIVERS)))


def with_compilers_log(host: Host, result: Result, tree: str = "/var/lib/dkms") -> Result:
    """DKMS points to it only if `make` fails, and NVIDIA's script before DOCA 3.2 hides that."""
    places = [f"{tree}/{name}/*/build/make.log" for name in DRIVERS]
    return result._replace(out="".join(f"Consult {path}\n" for path in host.glob(*places)) + result.out)


def build_driver(host: Host, kernel: str, limit: int) -> None:
    """Build all that DKMS has for the kernel. Only the driver must succeed: the rest may be anybody's."""
    result = host.run(["dkms", "autoinstall", "-k", kernel], check=False, timeout=limit)
    host.run(["depmod", kernel], timeout=limit)
    if not has_vendor_modules(host, kernel):
        logs.require(host, with_compilers_log(host, result), f"Building the driver for {kernel}")
        raise FabricError(f"DKMS reported success, but it left no driver for kernel {kernel}. See `dkms status`.")


def copy_tree(host: Host, source: str, target: str) -> None:
    host.remove_tree(target)
    shutil.copytree(host.root + source, host.root + target, symlinks=True)


def rebuild(host: Host, package: str, kernel: str, limit: int) -> None:
    """The old build must go first, and with it modules that would work on, such as a GPU's driver. So keep a copy."""
    build, kept = f"/var/lib/dkms/{package}/{kernel}", f"{KEPT}/{package}/{kernel}"
    if host.glob(f"{build}/*/module"):  # Otherwise a run that was cut off has made the copy.
        copy_tree(host, build, kept)
    host.run(["dkms", "remove", package, "-k", kernel], check=False, timeout=limit)
    install = ["dkms", "install", package, "-k", kernel]
    try:
        logs.require(host, host.run(install, check=False, timeout=limit), f"Rebuilding {package}")
    except FabricError as error:
        if host.exists(kept):
            copy_tree(host, kept, build)
            if host.run(install, check=False, timeout=limit).ok:
                raise FabricError(f"{error} Its previous build is installed again.") from error
        raise


def forget_copies(host: Host) -> None:
    host.remove_tree(KEPT)
