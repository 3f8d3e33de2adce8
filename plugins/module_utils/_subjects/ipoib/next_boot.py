"""Whether the interfaces would come back at the next boot as they are now."""

from __future__ import annotations

from collections.abc import Iterable

from ..._core import callers, processes
from ..._core.host import Host
from ..._core.shapes import LiveInterface
from ..._fabric.interface import SHARED_SUBNET_SETTINGS, Interface
from ..._host import interface_names
from ..._host.next_boot import command_line, files, name_races, sysctl, units
from ..._host.next_boot.renaming import renaming
from .activation import others_addresses
from .files import SYSCTL
from .providers.base import Provider
from .providers.choice import Providers

# These put addresses on an interface themselves, and do so again after a reboot.
FAILOVER_DAEMONS = ("keepalived", "pacemakerd", "heartbeat", "ctdbd", "ucarp", "kube-vip", "vip-manager", "mmfsd")


def overruled_rail_settings(entries: list[files.Assignment], name: str) -> list[str]:
    found = []
    for key, value in SHARED_SUBNET_SETTINGS.items():
        last = files.last_of(entries, f"net/ipv4/conf/{name}/{key}")
        if last and last.value != value and files.comes_after(last.path, SYSCTL):
            found.append(f"{last.path} sets {key} of {name} to {last.value}, and rails need {value}. Remove that line")
    return found


def file_that_disables_ipv6(entries: list[files.Assignment], name: str) -> str | None:
    for which in (name, "all", "default"):
        if last := files.last_of(entries, f"net/ipv6/conf/{which}/disable_ipv6"):
            return None if last.value == "0" else last.path
    return None


def sysctl_problems(host: Host, interfaces: list[Interface], provider: Provider) -> list[str]:
    entries, found = sysctl.at_boot(host), []
    for interface in interfaces:
        name = interface.name
        if interface.table:
            found += overruled_rail_settings(entries, name)
        needs_ipv6_enabled = interface.addresses_of(6) and not provider.enables_ipv6
        if needs_ipv6_enabled and (path := file_that_disables_ipv6(entries, name)):
            found.append(
                files.Certain(f"{path} disables IPv6, so {name} would not get its addresses. Remove that line")
            )
    if any(interface.addresses_of(6) for interface in interfaces):
        found += [
            files.Certain(f"{argument.source} disables IPv6, which the fabric uses. {argument.remedy}")
            for argument in command_line.arguments(host)
            if (argument.key, argument.value) == ("ipv6.disable", "1")
        ]
    return found


def passing_addresses(host: Host, interface: Interface, former: Interface | None, now: LiveInterface) -> list[str]:
    """Name the addresses that a boot would take away. They are never removed: something may be using one."""
    extra = others_addresses(now, interface, former)
    if interface.dhcp:  # Not every client marks its lease.
        extra = [address for address in extra if ":" in address]
    if not extra or not interface.network or not former or processes.running(host, *FAILOVER_DAEMONS):
        return []
    return [
        f"{interface.name} has {address}, which is not in {callers.THE_MODEL}, and would lose it at boot. "
        f"If nothing needs it, run `ip address del {address} dev {interface.name}`"
        for address in extra
    ]


def ports_as_found(host: Host, interfaces: Iterable[Interface]) -> set[str]:
    """The names of these interfaces' ports, but for those that the collection gives, which are udev_rules' to watch."""
    names = {interface.parent or interface.name for interface in interfaces if interface.kind != "bond"}
    return names - set(interface_names.parse_rules(host.read(interface_names.RULES) or "").values())


def name_problems(host: Host, interfaces: list[Interface], live: dict[str, LiveInterface]) -> list[str]:
    """What would rename a port, whose files go by name."""
    names = ports_as_found(host, interfaces)
    found = []
    races = [name_races.of_any_interface(entry.name, is_bond=True) for entry in interfaces if entry.kind == "bond"]
    for name in sorted(names & set(live)):
        found += renaming(host, live[name])
        races.append(name_races.of_any_interface(name, is_bond=False))
    return found + [race for race in races if race]


def waiting_rivals(host: Host, providers: Providers, interfaces: list[Interface]) -> list[str]:
    """Name the rival files of a back end that does not run now, but is enabled."""
    idle = providers.by_name["networkd"]
    if idle in providers.in_use or not units.is_enabled(host, idle.unit) or units.mask(host, idle.unit):
        return []
    found = []
    for interface in interfaces:
        found += [
            f"{rival.where} configures {interface.name} too, and {idle.unit} would start at boot. Remove that file"
            for rival in idle.rivals(interface.name, None)
        ]
    return found


def problems(
    providers: Providers,
    provider: Provider,
    interfaces: dict[str, Interface],
    recorded: dict[str, Interface],
    live: dict[str, LiveInterface],
) -> list[str]:
    host, wanted = provider.host, list(interfaces.values())
    found = units.problems(host, provider.unit, "bring IPoIB up", provider.must_be_enabled)
    found += provider.obstacles_at_boot(interfaces, live)
    found += waiting_rivals(host, providers, wanted)
    found += name_problems(host, wanted, live)
    found += sysctl_problems(host, wanted, provider)
    for name, interface in interfaces.items():
        if name in live:
            found += passing_addresses(host, interface, recorded.get(name), live[name])
    return found
