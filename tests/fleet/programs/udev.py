"""The names that udev's rules give to a new device."""

import fnmatch
import re

from .. import links
from ..errors import Unsimulated

NAMING_RULES = "udev/rules.d/60-rdma-persistent-naming.rules"
# Where no policy gives a name, systemd's rule assigns the kernel's own.
SETUP_LINK = {"80-net-setup-link.rules": 'NAME=="", NAME="%k"'}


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


def rules_for_ipoib(host):
    """Each as its terms. The host boots with net.ifnames=0, so only an administrator's rule renames an interface."""
    files = {path.rpartition("/")[2]: host.read(path) for path in host.glob("/etc/udev/rules.d/*.rules")}
    text = "\n".join(rules for _name, rules in sorted({**SETUP_LINK, **files}.items()))
    lines = re.findall(r'^(?:[^#\n]*ATTR\{address\}|NAME=="").*', text, re.MULTILINE)
    return [re.findall(r'([\w{}]+)(==|!=|\+=|:=|=)"(.*?)"', line) for line in lines]


def fits(value, patterns):
    return any(fnmatch.fnmatchcase(value, pattern) for pattern in patterns.split("|"))


def assignments(host, port, kernel_name):
    """The NAME and the RUN that the rules leave for a new port."""
    seen = {
        "KERNEL": kernel_name,
        "NAME": "",
        "RUN": "",
        "ATTR{address}": links.hardware_address(port.guid).hex(":"),
        "DEVPATH": f"/devices/pci0000:00/{port.pci_address}/net/{kernel_name}",
    }
    for terms in rules_for_ipoib(host):
        tests = [term for term in terms if term[0] in seen and term[1] in ("==", "!=")]
        if all(fits(seen[key], patterns) == (operator == "==") for key, operator, patterns in tests):
            for key, operator, value in terms:
                if operator not in ("==", "!="):
                    seen[key] = value.replace("$env{IFINDEX}", str(port.lid)).replace("%k", kernel_name)
    return seen["NAME"], seen["RUN"]


def interface_names(host, kernel_names):
    """By port GUID. The kernel has named all the ports before udev sees the first, and refuses a name that is taken."""
    names, waiting = dict(kernel_names), {}

    def rename(guid, name):
        is_free = name not in names.values() and name not in host.live.links
        if is_free:
            names[guid] = name
        return is_free

    for guid, kernel_name in kernel_names.items():
        name, command = assignments(host, host.machine.port(guid), kernel_name)
        if name and rename(guid, name) and (retried := re.search(r"until ip link set dev \S+ name (\S+)", command)):
            waiting[guid] = retried[1]
    for guid, name in waiting.items():
        rename(guid, name)
    return names
