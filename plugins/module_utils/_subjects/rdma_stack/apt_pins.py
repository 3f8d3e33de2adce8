"""Making apt take the vendor's packages where another repository, such as CUDA's, has the same names.

The metapackage asks for exact versions, and apt tries only each package's candidate. The pins name versions, since
a site's mirror serves all repositories from one origin.
"""

from __future__ import annotations

import re

from ..._core import stored
from ..._core.host import Host
from ..._host.packages.apt import PREFERENCES
from .packages import SYSTEMS_OWN, Versions

ALSO_TO_DOWNGRADE = 1001
BELOW_THE_DISTRIBUTIONS = 100


def pins(versions: dict[str, str], priority: int) -> list[str]:
    lines = []
    for name, version in sorted(versions.items()):
        lines += ["", f"Package: {name}", f"Pin: version {version}", f"Pin-Priority: {priority}"]
    return lines


def for_the_install(host: Host, names: list[str], vendors: Versions) -> str:
    """The preferences for these packages, and for all of the vendor's that they depend on."""
    found: dict[str, str] = {}
    while new := vendors(sorted(set(names) - set(found) - set(SYSTEMS_OWN))):
        found.update(new)
        argv = ["apt-cache", "depends", "--important", *(f"{name}={version}" for name, version in new.items())]
        names = re.findall(r"Depends: ([^\s<:]+)", host.run(argv).out)
    return stored.marked(pins(found, ALSO_TO_DOWNGRADE))


def settle(host: Host, vendors: Versions) -> None:
    """After the install, holds keep the stack. Pins that high would let an update downgrade what is no part of it."""
    if lines := pins(vendors(list(SYSTEMS_OWN)), BELOW_THE_DISTRIBUTIONS):
        host.write(PREFERENCES, stored.marked(lines))
    else:
        host.remove(PREFERENCES)
