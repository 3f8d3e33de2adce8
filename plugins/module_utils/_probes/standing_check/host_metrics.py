"""What a look at the host gives that node_exporter lacks."""

from __future__ import annotations

from ..._core.host import Host
from .looking import Look
from .managers import own_managers
from .metrics import BYTES_IN_A_GIGABIT, Metrics
from .records import Settings


def host_metrics(host: Host, settings: Settings, look: Look) -> Metrics:
    metrics = Metrics()
    for entry in look.findings:
        place = {"port": entry["port"], "network": entry.get("network")}
        metrics.add("finding", 1, code=entry["code"], severity=entry["severity"], **place)
    for port, networks, expected in look.ports:
        labels = {"device": port["device"], "port": port["number"]}
        metrics.add(
            "port_info", 1, **labels, guid=port["guid"], networks=",".join(network["name"] for network in networks)
        )
        metrics.add("port_active", port["state"] == "active", **labels)
        metrics.add("port_rate_bytes_per_second", (port["rate_gbps"] or 0) * BYTES_IN_A_GIGABIT, **labels)
        metrics.add("port_expected_rate_bytes_per_second", expected.gbps * BYTES_IN_A_GIGABIT, **labels)
        metrics.add("port_lanes", port["width"] or 0, **labels)
        metrics.add("port_expected_lanes", expected.width, **labels)
    mtus = {network["name"]: network["mtu"] for network in settings["networks"]}
    for endpoint in look.endpoints:
        if endpoint.interface:
            names = {"interface": endpoint.interface, "network": endpoint.network}
            metrics.add("interface_mtu_bytes", endpoint.mtu, **names)
            if mtu := mtus[endpoint.network]:
                metrics.add("interface_expected_mtu_bytes", mtu, **names)
    for manager in own_managers(host, look.hardware):
        metrics.add("subnet_manager_running", bool(manager.port), plane=manager.plane)
        metrics.add("subnet_manager_master", manager.is_master, plane=manager.plane)
    return metrics
