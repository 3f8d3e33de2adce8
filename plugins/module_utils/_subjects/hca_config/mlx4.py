"""The commands that switch the ports of an mlx4 card."""

from __future__ import annotations

from ..._core.host import Host
from ..._core.reapply import Setting

UNLIKE_PORTS = "mlx4 refused this type. Some cards need both ports of one type. See dmesg."


def port_settings(host: Host, address: str, kinds: dict[str, str]) -> list[Setting]:
    """Give a setting for each port. `kinds` is by each port's file.

    Where both ports must be alike, the driver refuses the first write, remembers it, and switches both on the second.
    """
    settings = []
    for path, kind in kinds.items():
        command = f"grep -qx {kind} {path} || echo {kind} > {path}"
        for other in sorted(set(kinds) - {path}):
            if kinds[other] == kind:
                command += f" || {{ echo {kind} > {other}; grep -qx {kind} {path}; }}"
            else:
                command += f" || {{ echo '{UNLIKE_PORTS}' >&2; exit 1; }}"
        settings.append(Setting(f"port {path[-1]} of {address} as {kind}", [command], host.value(path) == kind, path))
    return settings
