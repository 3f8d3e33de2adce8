"""Which package manager a host has."""

from __future__ import annotations

from ..._core.distribution import distribution
from ..._core.errors import FabricError
from ..._core.host import Host
from .apt import Apt
from .base import PackageManager
from .dnf import Dnf
from .zypper import Zypper

BY_FAMILY: dict[str, type[PackageManager]] = {"debian": Apt, "el": Dnf, "suse": Zypper}


def family(host: Host) -> str:
    found = distribution(host)
    if found.family is None:
        raise FabricError(
            f"The collection cannot install packages on '{found.name}': it knows the Debian, EL and SUSE families. "
            "Install them yourself; for the stack, set it to keep."
        )
    return found.family


def package_manager(host: Host) -> PackageManager:
    return BY_FAMILY[family(host)](host)
