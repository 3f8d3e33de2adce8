"""Units that do for one interface, whenever its port appears, what its back end cannot."""

from __future__ import annotations

from typing import Sequence

from ...._core import stored
from ...._fabric.interface import Interface
from ...._host.facts.interfaces import NET
from .link_commands import link_hooks

READ_AT_BOOT_ONLY = ("/etc/udev/rules.d/", "/etc/systemd/system/")


def rules_path(interface: Interface) -> str:
    return f"/etc/udev/rules.d/91-fabricops-{interface.name}.rules"


def unit_and_rule(interface: Interface, unit_lines: list[str]) -> dict[str, str]:
    unit, port = f"fabricops-{interface.name}.service", interface.parent or interface.name
    # Not on "add" alone: renaming the port is another event, after which udev has forgotten what that one set.
    rule = f'ACTION!="remove", SUBSYSTEM=="net", KERNEL=="{port}", ENV{{SYSTEMD_WANTS}}+="{unit}"'
    return {rules_path(interface): stored.marked([rule]), f"/etc/systemd/system/{unit}": stored.marked(unit_lines)}


def link_unit_files(interface: Interface) -> dict[str, str]:
    """Make the link and set its mode, where systemd-networkd cannot. It still gives the addresses."""
    commands = [f"ExecStart=/bin/sh -c '{hook.replace('$', '$$')}'" for hook in link_hooks(interface)]
    description = f"Description=Make {interface.name}, and set its mode"
    return unit_and_rule(interface, ["[Unit]", description, "[Service]", "Type=oneshot", *commands])


def default_child_files(interface: Interface, back_end_unit: str, start: Sequence[str]) -> dict[str, str]:
    """Bring a child on the default partition back. `start` is the shell commands that hand it to the back end.

    Until a subnet manager has configured the port, the parent is still on that key, and sysfs refuses a second
    interface with it. NetworkManager and ifupdown try once, ifupdown before any hook of the stanza. So the unit keeps
    trying, however late the manager comes. systemd-networkd and the hooks use netlink, which does not refuse.
    """
    if not interface.is_default_child:
        return {}
    name, rules = interface.name, rules_path(interface)
    make = f"echo 0x{interface.pkey:04x} 2>/dev/null > {NET}/{interface.parent}/create_child"
    attempt = f"if {make}; then {'; '.join(start)}; fi"
    lines = [
        "[Unit]",
        f"Description=Make {name} once its port has another key at index 0",
        f"After={back_end_unit}",
        "[Service]",
        f"ExecStart=/bin/sh -c 'while [ -e {rules} ] && [ ! -e {NET}/{name} ]; do {attempt}; sleep 2; done'",
        "KillMode=process",  # A DHCP client that it has started lives on.
    ]
    return unit_and_rule(interface, lines)
