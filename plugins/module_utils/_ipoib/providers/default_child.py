"""Bringing a child on the default partition back at boot, under NetworkManager.

NetworkManager tries once, while the parent may still be on that key, and the kernel refuses. It cannot use a child
that netlink made, which has no mode file. So a unit keeps trying until the subnet manager has moved the parent.
"""

from __future__ import annotations

from ..._core import stored
from ..._facts.interfaces import NET
from ..._udev.interface_names import port_appears
from ..interface import Interface


def default_child_files(interface: Interface) -> dict[str, str]:
    if not interface.is_default_child or not interface.port_guid:
        return {}
    name, unit = interface.name, f"fabricops-{interface.name}.service"
    rules = f"/etc/udev/rules.d/91-fabricops-{name}.rules"
    attempt = f"echo 0x{interface.pkey:04x} 2>/dev/null > {NET}/{interface.parent}/create_child"
    return {
        rules: stored.marked([f'{port_appears(interface.port_guid)}, ENV{{SYSTEMD_WANTS}}+="{unit}"']),
        f"/etc/systemd/system/{unit}": stored.marked(
            [
                "[Unit]",
                f"Description=Make {name} once its port has another key at index 0",
                "[Service]",
                f"ExecStart=/bin/sh -c 'while [ -e {rules} ] && [ ! -e {NET}/{name} ]; do {attempt}; sleep 2; done'",
            ]
        ),
    }
