"""Installing the standing check, and what starts it."""

from __future__ import annotations

import contextlib
from functools import partial

from ..._core import blocks, services, stored
from ..._core.changes import Changes
from ..._core.errors import FabricError
from ..._core.host import Host
from ..._core.values import read_with
from ..._probes.standing_check import metrics, records
from ..._probes.standing_check.records import Settings
from ..._probes.standing_check.slurm import OURS, Slurm
from . import program
from .options import Options, Wanted, read_options
from .program import LAUNCHER

CHECK, SWITCHES = "fabricops-rdma-check", "fabricops-rdma-switches"
SWITCHES_INTERVAL_S = 300
NHC_SCRIPT, NHC_CONF = "/etc/nhc/scripts/fabricops_rdma.nhc", "/etc/nhc/nhc.conf"
NHC_WOULD_DRAIN = "-n $NHC_RM && $MARK_OFFLINE -eq 1 && $FAIL_CNT -eq 0"


def service_lines(description: str, option: str) -> list[str]:
    return [
        *("[Unit]", f"Description={description}", ""),
        *("[Service]", "Type=oneshot", f"ExecStart={LAUNCHER} {option}", "TimeoutStartSec=280", "Nice=10"),
        "# A faulty node is the check's result, not its failure.",
        "SuccessExitStatus=1",
        "# Keep the findings in the journal, and each start out of it.",
        *("SyslogLevel=notice", "LogLevelMax=notice"),
    ]


def timer_lines(description: str, interval: int) -> list[str]:
    return [
        *("[Unit]", f"Description={description}", ""),
        *("[Timer]", "OnActiveSec=1", f"OnUnitInactiveSec={interval}", "AccuracySec=1"),
        *(f"RandomizedDelaySec={interval // 4}", ""),
        *("[Install]", "WantedBy=timers.target"),
    ]


def start_again(host: Host, timer: str) -> None:
    """Start a timer whose files have been put back, which systemd does not know yet."""
    services.systemctl(host, "daemon-reload")
    services.systemctl(host, "start", timer)


def keep_timer(changes: Changes, name: str, description: str, option: str, interval: int | None) -> None:
    """Install and start a timer with its service. With no interval, remove them."""
    host, timer, base = changes.host, f"{name}.timer", f"{services.ADMIN_UNITS}/{name}"
    could_run = host.booted and host.exists(f"{base}.timer")
    runs = could_run and host.run(["systemctl", "is-active", "--quiet", timer], check=False).ok
    if runs and not interval:
        stop = partial(services.systemctl, host, "stop", timer, f"{name}.service")
        changes.add(f"stop {timer}", stop, partial(start_again, host, timer))
    rewritten = changes.config(f"{base}.service", service_lines(description, option) if interval else [])
    rewritten |= changes.config(f"{base}.timer", timer_lines(description, interval) if interval else [])
    if interval:
        services.enable(changes, timer, f"{base}.timer", "timers.target")
    else:
        services.disable(changes, timer)
    if host.booted and rewritten:
        changes.add(f"make systemd read {name}", partial(services.systemctl, host, "daemon-reload"))
    if host.booted and interval and (rewritten or not runs):
        changes.command(f"start {timer}", ["systemctl", "restart", timer], ["systemctl", "stop", timer])


def nhc_lines(may_drain: bool) -> list[str]:
    """The check's function for NHC, which drains and resumes by itself. It evaluates the message in single quotes."""
    on_a_fault = ["die 1 \"${output%%$'\\n'*}\"", "return 1"] if may_drain else ['log "$output"']
    return [
        "function check_fabric_rdma() {",
        "    local output mode=--no-drain",
        *([f"    [[ {NHC_WOULD_DRAIN} ]] && mode=--nhc"] if may_drain else []),
        f"    output=$({LAUNCHER} $mode --quiet)",
        "    if [[ $? == 1 ]]; then",
        r"        output=${output//\'/}",
        *(f"        {line}" for line in on_a_fault),
        "    elif [[ -n $output ]]; then",
        '        log "$output"',
        "    fi",
        "    return 0",
        "}",
    ]


def keep_nhc_check(changes: Changes, is_wanted: bool, may_drain: bool) -> None:
    """Install or remove it. NHC fails a node on a check that it lacks, so nhc.conf's line comes last, goes first."""
    if not is_wanted:
        blocks.keep(changes, NHC_CONF, [])
    changes.config(NHC_SCRIPT, nhc_lines(may_drain) if is_wanted else [])
    if is_wanted and changes.host.exists(NHC_CONF):
        blocks.keep(changes, NHC_CONF, ["* || check_fabric_rdma"])
    elif is_wanted:
        changes.note_pending(f"{NHC_CONF} is not there. Install NHC, and run again", "attention")


def await_new_networks(host: Host, settings: Settings, earlier: Settings | None) -> None:
    """Note what the host still lacks. The check learns of a change before it is made, and must not drain for that."""
    from ..._probes.standing_check.expecting import note_change
    from ..._probes.standing_check.looking import read_hardware, update_choices

    memory = records.read_memory(host)
    if earlier:
        update_choices(earlier["networks"], memory)
    note_change(earlier["networks"] if earlier else None, settings["networks"], read_hardware(host), memory)
    records.save(host, records.MEMORY, memory)


def earlier_settings(host: Host) -> Settings | None:
    with contextlib.suppress(FabricError):
        return records.read_settings(host)
    return None


def give_back(changes: Changes, earlier: Settings | None) -> None:
    """Resume the node if the check has drained it, since nothing else would."""
    if not (earlier and earlier["drain"] and changes.host.booted):
        return
    slurm, is_drained = Slurm(changes.host, earlier), records.read_history(changes.host)["drained"]
    if is_drained is None:  # As after a reboot.
        with contextlib.suppress(FabricError):  # The host may be none of Slurm's.
            is_drained = slurm.reason().startswith(OURS)
    if is_drained:
        changes.add("resume the node in Slurm", slurm.resume, lambda: None)


def remove_metrics(changes: Changes, earlier: Settings | None, kept: list[str]) -> None:
    """Remove the files that are no longer written, which node_exporter would serve for ever."""
    if folder := earlier and metrics.folder_for(changes.host, earlier):
        for path in (f"{folder}/{name}" for name in (metrics.OF_THE_HOST, metrics.OF_THE_SWITCHES)):
            if path not in kept and changes.host.exists(path):
                changes.add(f"remove {path}", partial(changes.host.remove, path), lambda: None)


def install(changes: Changes, settings: Settings, earlier: Settings | None) -> None:
    host, text = changes.host, stored.record_text(dict(settings))
    if host.booted and settings != earlier:
        undo = partial(host.restore, host.snapshot(records.MEMORY))
        changes.add("note which networks are still to come", partial(await_new_networks, host, settings, earlier), undo)
    changes.file(records.SETTINGS, text)
    program.install(changes)


def settings_of(wanted: Wanted) -> Settings:
    """What the check is told. Under NHC it does not drain, since NHC does."""
    return {
        "networks": wanted["networks"],
        "ignore": wanted["ignore"],
        "drain": wanted["drain"] and "nhc" not in wanted["run_from"],
        "slurm_node": wanted["slurm_node"],
        "slurm_bin": wanted["slurm_bin"],
        "boot_grace": wanted["boot_grace"],
        "metrics_dir": wanted["metrics_dir"],
    }


def compare(host: Host, options: Options) -> Changes:
    wanted = read_with(read_options, options)
    changes, is_present = Changes(host), wanted["state"] == "present"
    settings, earlier = settings_of(wanted), earlier_settings(host)
    callers = wanted["run_from"] if is_present else []
    has_switches = is_present and wanted["switches"]
    if is_present:
        install(changes, settings, earlier)
    keep_timer(changes, CHECK, "Check the RDMA ports", "--quiet", wanted["interval"] if "timer" in callers else None)
    interval = SWITCHES_INTERVAL_S if has_switches else None
    keep_timer(changes, SWITCHES, "Read the InfiniBand switches' counters", "--switches", interval)
    keep_nhc_check(changes, "nhc" in callers, wanted["drain"])
    if not (is_present and settings["drain"]):
        give_back(changes, earlier)
    folder = metrics.folder_for(host, settings) if is_present else None
    names = [metrics.OF_THE_HOST, metrics.OF_THE_SWITCHES] if has_switches else [metrics.OF_THE_HOST]
    remove_metrics(changes, earlier, [f"{folder}/{name}" for name in names])
    if not is_present:
        program.remove(changes)
        for path in (records.MEMORY, records.HISTORY, records.SETTINGS):
            changes.file(path, None)
    return changes
