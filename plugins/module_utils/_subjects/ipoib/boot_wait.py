"""One bounded wait at boot for the fabric's interfaces, the same on every back end.

An IPoIB interface has a carrier only after its link has trained and a subnet manager has swept it. No back end waits
that long and then goes on without keeping SSH waiting too.
"""

from __future__ import annotations

import shlex

from ..._core import services, stored
from ..._core.changes import Changes
from ..._core.reapply import SCRIPTS
from ..._fabric.interface import Interface
from ..._host.next_boot import files, units

UNIT = "fabricops-wait-online.service"
UNIT_PATH = f"{services.ADMIN_UNITS}/{UNIT}"
SCRIPT = f"{SCRIPTS}/wait-online.sh"
TARGET = "network-online.target"
PATIENCE_S = 10  # So long, an ordinary boot keeps its order: mounts first, then logins.
FUNCTIONS = r"""
# Usage: lack INTERFACE ADDRESS... Says what the interface is still without. "lease" stands for DHCP's address.
lack() {
    name=$1 && shift
    [ -e "/sys/class/net/$name" ] || { echo "$name is not there."; return; }
    grep -qsx 1 "/sys/class/net/$name/carrier" || { echo "$name has no carrier."; return; }
    usable=$(ip -oneline address show dev "$name" -tentative)
    for address; do
        if [ "$address" = lease ]; then
            case $usable in *" inet "*) ;; *) echo "$name has no lease." ;; esac
        else
            case $usable in *" $address "*) ;; *) echo "$name does not have $address." ;; esac
        fi
    done
}

is_queued() {
    case $queue in *" $1 "*) ;; *) return 1 ;; esac
}

# Logins wait for the remote mounts, and those for this. Let them go ahead, unless something else holds them too.
let_users_in() {
    logins=systemd-user-sessions.service before_them=
    is_queued $logins || return
    for unit in $(systemctl show --property=After --value $logins); do
        is_queued "$unit" || continue
        case $unit in
        remote-fs.target | home.mount) ;;
        # These set passwords and lock a TPM's secrets. They wait for this too, and have no need to.
        cloud-config.service | systemd-pcrphase.service) before_them="$before_them $unit" ;;
        *) return ;;
        esac
    done
    systemctl start --no-block --job-mode=ignore-dependencies ${before_them:-$logins}
}

# Another tool's subnet manager may be ordered after this wait. Then it is still queued when nothing else runs.
holds_up_a_manager() {
    [ "$(echo "$queue" | grep -c ' running *$')" = 1 ] && echo "$queue" | grep -Eq ' (opensm|opafm|ufm)[^ ]*[.]service '
}

now() {
    read -r uptime _ </proc/uptime && echo "${uptime%.*}"
}
"""
LOOP = r"""
began=$(now) said=
while missing=$(lacking) && [ -n "$missing" ]; do
    [ "$missing" = "$said" ] || echo "$missing"
    said=$missing
    waited=$(($(now) - began))
    if [ "$waited" -ge "$limit" ]; then
        echo "Going on after $limit s without the fabric. Check the cables and the subnet manager."
        exit 1
    fi
    sleep 1
    [ "$waited" -ge "$patience" ] || continue
    queue=$(systemctl list-jobs --full --no-legend)
    let_users_in
    if holds_up_a_manager && [ -n "$(lacking)" ]; then
        echo "Going on without the fabric, since this host's subnet manager starts only after network-online.target."
        exit 1
    fi
done
"""
UNIT_LINES = [
    "[Unit]",
    "Description=Wait for the fabric's interfaces",
    "# After sysinit.target it would close a circle with any early unit that needs the network.",
    "DefaultDependencies=no",
    "After=network.target systemd-udev-trigger.service",
    "# Every remote mount comes after network-online.target.",
    f"Before={TARGET} shutdown.target",
    "Conflicts=shutdown.target",
    "",
    "[Service]",
    "Type=oneshot",
    "RemainAfterExit=yes",
    f"ExecStart=/bin/sh {SCRIPT}",
    "",
    "[Install]",
    f"WantedBy={TARGET}",
]


def script(awaited: list[Interface], limit: int) -> list[str]:
    lines = [f"limit={limit} patience={PATIENCE_S}", "", "lacking() {"]
    for interface in awaited:
        lease = ["lease"] if interface.dhcp else []
        lines.append(f"    lack {shlex.join([interface.name, *lease, *interface.addresses])}")
    return [*lines, "}", *FUNCTIONS.splitlines(), *LOOP.splitlines()]


def compare(changes: Changes, interfaces: dict[str, Interface], limit: int) -> None:
    """It acts only at boot, so nothing is started or reloaded. A bond is ready with one member."""
    host = changes.host
    awaited = [entry for _name, entry in sorted(interfaces.items()) if entry.network and not entry.bond]
    is_masked = host.link(UNIT_PATH) == "/dev/null"
    if not awaited or not limit:
        services.disable(changes, UNIT)
        if stored.is_ours(UNIT_PATH, host.read(UNIT_PATH)):
            changes.file(UNIT_PATH, None)
        changes.file(SCRIPT, None)
        return
    changes.config(SCRIPT, script(awaited, limit))
    if not is_masked:
        changes.config(UNIT_PATH, UNIT_LINES)
    services.enable(changes, UNIT, UNIT_PATH, TARGET)
    if host.booted:
        files.ask_attention(changes, units.problems(host, UNIT, "wait for the fabric"))
