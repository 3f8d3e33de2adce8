"""Names that another interface may have at the next boot, and with them the addresses, since back ends go by name."""

from __future__ import annotations

from ..._core import callers
from ..._core.host import Host
from ..contested_names import is_kernels_for_ethernet, is_kernels_for_ipoib
from ..facts.interfaces import NET, is_ipoib

RENAMED_BY_USER_SPACE = 4  # NET_NAME_RENAMED
FIX_THE_NAMES = callers.Wording(
    module="Give each port its name with the module udev_rules",
    role="Give each port its name in rdma_host_udev_rules",
    playbook="Give each port its name with its network's `interface`",
)


def physical_ports(host: Host) -> list[str]:
    """The IPoIB interfaces that are neither a child, a bond nor a virtual function's."""
    found = []
    for name in host.names(NET):
        is_port = host.exists(f"{NET}/{name}/device") and not host.exists(f"{NET}/{name}/parent")
        if is_port and is_ipoib(host, name) and not host.link(f"{NET}/{name}/device/physfn"):
            found.append(name)
    return found


def of_a_port(host: Host, name: str) -> str | None:
    """Why the name may go to another interface. For a port that the collection's rules do not name."""
    if not is_kernels_for_ipoib(name) or len(ports := physical_ports(host)) < 2:
        return None
    drivers = {host.link_name(f"{NET}/{port}/device/driver") for port in ports}
    if host.number(f"{NET}/{name}/name_assign_type") == RENAMED_BY_USER_SPACE:
        cause = f"{name} was renamed to a name that the kernel gives to ports too"
    elif len(drivers) > 1:
        cause = f"the kernel gives the name {name} by which of several drivers is first"
    else:
        return None
    return f"{cause}, so at boot another port may get it, and its addresses. {FIX_THE_NAMES}"


def of_any_interface(name: str, is_bond: bool) -> str | None:
    """Why no rule of the collection's can secure the name."""
    if is_kernels_for_ethernet(name):
        holder = "an Ethernet card"
    elif is_bond and is_kernels_for_ipoib(name):
        holder = "a port"
    else:
        return None
    return f"at boot the kernel may give the name {name} to {holder} first. Choose another, such as ibr0"


def shifting(host: Host, names: set[str]) -> list[str]:
    """Of these names, those that the kernel would give to a later card's port if their own card failed at boot."""
    if not any(map(is_kernels_for_ipoib, names)):
        return []
    ports = sorted(filter(is_kernels_for_ipoib, physical_ports(host)), key=lambda name: int(name[2:]))
    cards = {name: (host.link_name(f"{NET}/{name}/device") or "").rpartition(".")[0] for name in ports}
    last_card = cards[ports[-1]] if ports else None
    return [name for name in ports if name in names and cards[name] != last_card]
