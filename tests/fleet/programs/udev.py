"""The names that udev's rules give to a new device."""

import fnmatch
import re

from .. import links
from ..errors import Unsimulated

NAMING_RULES = "udev/rules.d/60-rdma-persistent-naming.rules"


def device_name(host, port, kernel_name):
    rules = host.read(f"/etc/{NAMING_RULES}") or host.read(f"/lib/{NAMING_RULES}") or ""
    policy = re.search(r"rdma_rename %k (\w+)", rules)
    if not policy or policy[1] == "NAME_KERNEL":
        return kernel_name
    if policy[1] not in ("NAME_PCI", "NAME_FALLBACK"):
        raise Unsimulated(f"the naming policy {policy[1]}")
    _domain, bus, slot, function = (int(part, 16) for part in re.split("[:.]", port.pci_address))
    name = f"{'ib' if host.machine.is_infiniband(port) else 'roce'}p{bus}s{slot}"
    return f"{name}f{function}" if len(port.card.cables) > 1 else name


def interface_name(host, port, kernel_name):
    """The host boots with net.ifnames=0, so only an administrator's rule renames an interface."""
    address = links.hardware_address(port.guid).hex(":")
    rules = "\n".join(host.read(path) for path in host.glob("/etc/udev/rules.d/*.rules"))
    found = re.findall(r'^[^#\n]*ATTR\{address\}=="(.*?)".*\bNAME="(.*?)"', rules, re.MULTILINE)
    names = [name for pattern, name in found if fnmatch.fnmatchcase(address, pattern)]
    return names[-1] if names else kernel_name
