"""Bringing a child on the default partition back at boot, under the back ends that make children through sysfs.

Until a subnet manager has configured the port, the parent is still on that key, and sysfs refuses a second interface
with it. NetworkManager and ifupdown try once, ifupdown before any hook of the stanza. So a unit keeps trying, however
late the manager comes. systemd-networkd and the hooks for ifupdown2 use netlink, which does not refuse.
"""

from __future__ import annotations

from typing import Sequence

from ...._core import stored
from ...._fabric.interface import Interface
from ...._host.facts.interfaces import NET

READ_AT_BOOT_ONLY = ("/etc/udev/rules.d/", "/etc/systemd/system/")


def default_child_files(interface: Interface, back_end_unit: str, start: Sequence[str]) -> dict[str, str]:
    """Give the unit and its rule. `start` is the shell commands that hand the new child to the back end."""
    if not interface.is_default_child:
        return {}
    name, unit = interface.name, f"fabricops-{interface.name}.service"
    rules = f"/etc/udev/rules.d/91-fabricops-{name}.rules"
    # Not on "add" alone: renaming the port is another event, after which udev has forgotten what that one set.
    rule = f'ACTION!="remove", SUBSYSTEM=="net", KERNEL=="{interface.parent}", ENV{{SYSTEMD_WANTS}}+="{unit}"'
    make = f"echo 0x{interface.pkey:04x} 2>/dev/null > {NET}/{interface.parent}/create_child"
    attempt = f"if {make}; then {'; '.join(start)}; fi"
    return {
        rules: stored.marked([rule]),
        f"/etc/systemd/system/{unit}": stored.marked(
            [
                "[Unit]",
                f"Description=Make {name} once its port has another key at index 0",
                f"After={back_end_unit}",
                "[Service]",
                f"ExecStart=/bin/sh -c 'while [ -e {rules} ] && [ ! -e {NET}/{name} ]; do {attempt}; sleep 2; done'",
                "KillMode=process",  # A DHCP client that it has started lives on.
            ]
        ),
    }
