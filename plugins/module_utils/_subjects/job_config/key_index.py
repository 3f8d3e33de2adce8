"""A service that keeps NCCL_IB_PKEY on the jobs' key.

NCCL takes an index into the ports' tables, which the subnet manager fills some time after a boot and may rewrite at any
time. The kernel tells udev of neither, so the service looks once a second. It reads the key and the ports from
nccl.conf, and so needs no restart when they change.
"""

from __future__ import annotations

from functools import partial

from ..._core import reapply, services
from ..._core.changes import Changes
from ..._core.host import Host
from ..._core.identifiers import pkey_text

UNIT = "fabricops-rdma-nccl-key.service"
UNIT_PATH = f"{services.ADMIN_UNITS}/{UNIT}"
SCRIPT = f"{reapply.SCRIPTS}/nccl-key.sh"
RENAMING = f"{reapply.SCRIPTS}/jobs.sh"  # It edits the same file, under a lock on itself.
KEY_NOTE = "# NCCL_IB_PKEY follows the key "
NO_INDEX = 65535  # Beyond every table, so that a job fails, and does not run in another partition.

SCRIPT_TEXT = f"""\
read_block() {{
    key= index= devices= inside=
    while IFS= read -r line; do
        case $inside$line in
        "# BEGIN fabricops.rdma"*) inside=+ ;;
        "+# END fabricops.rdma"*) break ;;
        "+{KEY_NOTE}"*) key=${{line##* }} ;;
        +NCCL_IB_PKEY=*) index=${{line#*=}} ;;
        +NCCL_IB_HCA==*) devices=${{line#*==}}, ;;
        esac
    done < /etc/nccl.conf
}}

# NCCL passes over a port that is not Active. If none is, all count.
find_ports() {{
    present= active=
    while [ -n "$devices" ]; do
        device=${{devices%%,*}} devices=${{devices#*,}}
        port=/sys/class/infiniband/${{device%:*}}/ports/${{device##*:}}
        read -r state 2>/dev/null < "$port/state" || continue
        present="$present $port"
        [ "$state" != "4: ACTIVE" ] || active="$active $port"
    done
    ports=${{active:-$present}}
}}

all_hold_the_key_at() {{
    for port in $ports; do
        read -r held 2>/dev/null < "$port/pkeys/$1" && [ $((held | 0x8000)) = $((key)) ] || return 1
    done
    [ -n "$ports" ]
}}

correct_the_index() {{
    read_block
    case $key in 0x[89a-f][0-9a-f][0-9a-f][0-9a-f]) ;; *) return 0 ;; esac
    find_ports
    all_hold_the_key_at "$index" && return 0
    found={NO_INDEX}
    set -- $ports
    for entry in ${{1:+$1/pkeys/*}}; do
        all_hold_the_key_at "${{entry##*/}}" || continue
        found=${{entry##*/}}
        [ $((held)) != $((key)) ] || break  # A port may be a limited member and a full one.
    done
    [ "$found" != "$index" ] || return 0
    [ "$found" != {NO_INDEX} ] || echo "The jobs' ports do not all hold $key at one index. NCCL fails until they do."
    echo "NCCL_IB_PKEY goes from $index to $found."
    block="/^# BEGIN fabricops.rdma/,/^# END fabricops.rdma/"
    flock {RENAMING} sed -i --follow-symlinks "${{block}}s/^NCCL_IB_PKEY=.*/NCCL_IB_PKEY=$found/" /etc/nccl.conf
}}

correct_the_index
while [ "$1" = --follow ]; do
    sleep 1
    correct_the_index
done
"""
UNIT_LINES = [
    "[Unit]",
    "Description=Keep NCCL's P_Key index on the jobs' partition",
    "Before=network-online.target slurmd.service",
    "",
    "[Service]",
    f"ExecStartPre=-/bin/sh {SCRIPT}",
    f"ExecStart=/bin/sh {SCRIPT} --follow",
    "Restart=always",
    "RestartSec=1",
    "",
    "[Install]",
    "WantedBy=multi-user.target",
]


def key_note(key: int) -> str:
    """The line of nccl.conf that tells the service the key."""
    return f"{KEY_NOTE}{pkey_text(key)}"


def start_again(host: Host) -> None:
    """Its files have been put back, which systemd does not know yet."""
    services.systemctl(host, "daemon-reload")
    services.systemctl(host, "restart", UNIT)


def keep_service(changes: Changes, is_wanted: bool) -> None:
    host = changes.host
    could_run = host.booted and host.exists(UNIT_PATH)
    runs = could_run and host.run(["systemctl", "is-active", "--quiet", UNIT], check=False).ok
    if runs and not is_wanted:
        changes.add(f"stop {UNIT}", partial(services.systemctl, host, "stop", UNIT))
    rewritten = changes.config(SCRIPT, SCRIPT_TEXT.splitlines() if is_wanted else [])
    rewritten |= changes.config(UNIT_PATH, UNIT_LINES if is_wanted else [])
    if is_wanted:
        services.enable(changes, UNIT, UNIT_PATH)
    else:
        services.disable(changes, UNIT)
    if runs and rewritten:
        changes.recovery.append(partial(start_again, host))
    if host.booted and rewritten:
        changes.add(f"make systemd read {UNIT}", partial(services.systemctl, host, "daemon-reload"))
    if is_wanted and (rewritten or not runs):
        changes.command(f"start {UNIT}", ["systemctl", "restart", UNIT], ["systemctl", "stop", UNIT])
