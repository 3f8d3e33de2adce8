"""Text files for node_exporter's textfile collector."""

from __future__ import annotations

from ..._core.host import Host
from .records import Settings

PREFIX = "fabric_rdma_"
USUAL_FOLDERS = (
    "/var/lib/prometheus/node-exporter",
    "/var/lib/node_exporter/textfile_collector",
    "/var/lib/node_exporter",
)
OF_THE_HOST, OF_THE_SWITCHES = "fabric_rdma.prom", "fabric_rdma_switches.prom"
BYTES_IN_A_GIGABIT = 125_000_000
HELP = {
    "check_timestamp_seconds": "When the check last ran.",
    "healthy": "0 if the check's verdict is against this node.",
    "undecided": "1 if there are errors that the check does not hold against this node for now.",
    "drained": "1 if the check has drained this node.",
    "slurm_failed": "1 if the check wanted to drain or resume this node, and did not.",
    "finding": "1 for each finding.",
    "port_info": "A port in use, its GUID and its networks.",
    "port_active": "1 if a port in use is Active.",
    "port_rate_bytes_per_second": "The link's rate.",
    "port_expected_rate_bytes_per_second": "The rate that it should have.",
    "port_lanes": "The link's width.",
    "port_expected_lanes": "The width that it should have.",
    "interface_mtu_bytes": "The interface's MTU.",
    "interface_expected_mtu_bytes": "The model's MTU.",
    "subnet_manager_running": "1 if this host's subnet manager has opened its port.",
    "subnet_manager_master": "1 if it is master, and answers.",
    "switches_timestamp_seconds": "When the switches were last read.",
    "switches_read": "0 if the plane's switches could not be read.",
    "switch_port_info": "A cabled switch port, and its peer.",
    "switch_port_rate_bytes_per_second": "The link's rate.",
    "switch_port_errors_total": "An error counter of the port. One that is full is left out.",
    "switch_port_unread": "1 if the port does not answer, or a counter of damage is full.",
}


def quoted(value: object) -> str:
    text = "" if value is None else str(value)
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


class Metrics:
    def __init__(self) -> None:
        self.series: dict[str, dict[str, float]] = {}  # A series that is there twice would spoil the file.

    def add(self, name: str, value: float, **labels: object) -> None:
        text = ",".join(f"{key}={quoted(label)}" for key, label in labels.items())
        self.series.setdefault(name, {})[f"{{{text}}}" if text else ""] = value

    def text(self) -> str:
        lines = []
        for name, series in self.series.items():
            kind = "counter" if name.endswith("_total") else "gauge"
            lines += [f"# HELP {PREFIX}{name} {HELP[name]}", f"# TYPE {PREFIX}{name} {kind}"]
            lines += [f"{PREFIX}{name}{labels} {int(value)}" for labels, value in series.items()]
        return "".join(f"{line}\n" for line in lines)


def folder_for(host: Host, settings: Settings) -> str | None:
    return settings["metrics_dir"] or next(filter(host.exists, USUAL_FOLDERS), None)


def publish(host: Host, settings: Settings, name: str, metrics: Metrics) -> None:
    if folder := folder_for(host, settings):
        host.write(f"{folder}/{name}", metrics.text())
