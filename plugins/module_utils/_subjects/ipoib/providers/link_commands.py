"""Shell commands that make a link, and give it its mode and MTU, for a back end that cannot."""

from __future__ import annotations

from ...._fabric.interface import Interface

APPEARANCE_WAIT_S = 30


def unless_present(name: str, command: str) -> str:
    return f"[ -e /sys/class/net/{name} ] || {command}"


def link_hooks(interface: Interface) -> list[str]:
    """The commands that make the link. Each can run twice: ifreload runs them on interfaces that are up."""
    name = interface.name
    if interface.kind == "bond":
        hooks = [unless_present(name, f"ip link add {name} type bond mode active-backup miimon 100")]
        hooks += [
            f"[ -e /sys/class/net/{member}/master ] || [ ! -e /sys/class/net/{member} ] || "
            f"{{ ip link set dev {member} down && ip link set dev {member} master {name}; }}"
            for member in interface.members
        ]
    elif interface.is_default_child:
        mode = " mode connected" if interface.mode == "connected" else ""  # It gets no file for that.
        hooks = [unless_present(name, f"ip link add {name} link {interface.parent} type ipoib pkey 0xffff{mode}")]
    elif interface.parent:
        hooks = [unless_present(name, f"echo 0x{interface.pkey:04x} > /sys/class/net/{interface.parent}/create_child")]
    else:
        hooks = [f"for try in $(seq {APPEARANCE_WAIT_S}); do {unless_present(name, 'sleep 1')}; done"]
    if interface.mode:
        path = f"/sys/class/net/{name}/mode"
        # A child that someone made with `ip` lacks this file.
        hooks.append(f"[ ! -e {path} ] || grep -qx {interface.mode} {path} || echo {interface.mode} > {path}")
    if interface.mtu:
        hooks.append(f"ip link set dev {name} mtu {interface.mtu}")
    return hooks
