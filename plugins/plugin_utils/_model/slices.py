"""One host's part of the plan, as options for the modules."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypedDict, cast

from ...module_utils._core.types import ModuleName
from ...module_utils._fabric.addressing import version
from ...module_utils._fabric.network import NetworkOptions
from ...module_utils._subjects.kernel_modules.compare import FOR_ANY_DEVICE, FOR_INFINIBAND
from ...module_utils._subjects.table import SUBJECTS, options_of
from . import consumers
from .host_networks import (
    expected_network,
    host_network,
    without_empty,
)
from .host_ports import ports_called
from .neighbours import neighbours_of
from .network import Network, PortName
from .plan import Plan
from .planes import MASTER_PRIORITY, Plane
from .subject_options import Options


class InstanceOptions(TypedDict, total=False):
    """An item of the opensm module's list."""

    plane: str
    port: PortName | None
    priority: int
    options: dict[str, str]
    partitions: list[Options]
    hosts: dict[str, list[str]]
    ledger_checksum: str
    retired_guids: list[str]
    peers: list[str] | None
    confirm_guids: list[str]
    stand_in_for: list[str]


@dataclass(frozen=True)
class Slice:
    """It holds no consent: `orders` adds that, and all that a run works out."""

    modules: Mapping[ModuleName, Mapping[str, object]] = field(default_factory=dict)
    instances: Sequence[InstanceOptions] | None = None  # opensm's, apart, since the run adds the partitions.
    keys: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # opensm's, apart, since they are secret.
    planes: frozenset[str] = frozenset()  # Those on which the host has a network.
    may_bring_a_device: frozenset[str] = frozenset()  # Kernel modules that the model names.
    has_soft_links: bool = False


def without_consent(module: ModuleName) -> Options:
    return {key: False for key in ("allow_disruption", "adopt") if key in options_of(module)}


def interface_names(plan: Plan, network: Network, host: str) -> list[Options]:
    if network.bond or not network.interface:
        return []
    ports = plan.settings_of(host).ports_in(network) or {0: ""}
    return [without_empty({"name": network.interface[number], "port": port}) for number, port in ports.items()]


def manager_port(plan: Plan, plane: Plane, host: str) -> PortName | None:
    settings = plan.settings_of(host)
    if plane.port:
        return next(iter(ports_called(plane.port, settings.ports)), plane.port)
    joined = [network for network in plan.networks_on(plane) if host in network.members]
    return next((port for network in joined for port in settings.ports_in(network).values()), None)


def manager_instances(plan: Plan, host: str) -> list[InstanceOptions]:
    """Without partitions, which take the whole fleet's GUIDs."""
    return [
        InstanceOptions(
            plane=plane.name,
            port=manager_port(plan, plane, host),
            priority=MASTER_PRIORITY - plane.subnet_managers.index(host),
            options=plane.opensm_options,
        )
        for plane in plan.planes
        if host in plane.subnet_managers
    ]


def manager_options(plan: Plan, host: str, instances: list[InstanceOptions]) -> Options:
    given = plan.settings_of(host).modules.get(plan.manager, {})
    if plan.manager == "opensm":
        return given
    if instances:
        return {**given, "port": instances[0]["port"], "priority": instances[0]["priority"]}
    return {**given, "state": "absent"}


def boot_options(given: Options, networks: list[NetworkOptions]) -> Options:
    """Early boot has one port and one address: the first of the network's."""
    addressed = [entry for entry in networks if entry.get("dhcp") or entry.get("addresses") or entry.get("rails")]
    network = next((entry for entry in addressed if given.get("network") in (None, entry["name"])), NetworkOptions())
    first = network["rails"][0] if network.get("rails") else network
    fixed = next((address for address in first.get("addresses", []) if version(address) == 4), None)
    known = {
        "network": network.get("name"),
        "port": network["bond"][0] if network.get("bond") else first.get("port"),
        "address": "dhcp" if network.get("dhcp") else fixed,
        "mtu": network.get("mtu") if network.get("mode") == "datagram" else None,
        "pkey": network.get("pkey"),
        "gateway": network.get("gateway"),
    }
    return {**without_empty(known), **given}


def kernel_options(given: Options, is_on_infiniband: bool, has_soft_links: bool) -> Options:
    modules = list(cast("list[str]", given.get("modules", [])))
    if is_on_infiniband:
        modules += FOR_INFINIBAND
    if has_soft_links:
        modules += FOR_ANY_DEVICE
    return {**given, "modules": list(dict.fromkeys(modules))} if modules else given


def udev_options(given: Options, names: list[Options]) -> Options:
    interfaces = cast("list[Options]", given.get("interfaces", []))
    return {**given, "interfaces": list({entry["name"]: entry for entry in [*interfaces, *names]}.values())}


def health_check_options(given: Options, plan: Plan, host: str) -> Options:
    waived = [waiver.code for waiver in plan.verify.waivers if waiver.hosts is None or host in waiver.hosts]
    return {
        "switches": plan.manager == "opensm" and any(host in plane.subnet_managers for plane in plan.planes),
        **given,
        "ignore": [*cast("list[str]", given.get("ignore", [])), *waived],
        "networks": [expected_network(plan, network, host) for network in plan.networks if host in network.members],
    }


def host_slice(plan: Plan, host: str) -> Slice:
    settings = plan.settings_of(host)
    joined = [network for network in plan.networks if network.is_ipoib and host in network.members]
    networks = [host_network(plan, network, host) for network in joined]
    modules = {name: given for name, given in settings.modules.items() if SUBJECTS[name].stage != "subnet_manager"}
    instances = manager_instances(plan, host)
    has_soft_links = bool(modules.get("soft_rdma", {}).get("links"))
    named_modules = cast("list[str]", modules.get("kernel_modules", {}).get("modules", []))
    if "kernel_modules" in modules:
        modules["kernel_modules"] = kernel_options(modules["kernel_modules"], bool(joined or instances), has_soft_links)
    if "boot_image" in modules:
        modules["boot_image"] = boot_options(modules["boot_image"], networks)
    if "job_config" in modules:
        modules["job_config"] = consumers.job_options(plan, host)
    if "lnet" in modules:
        modules["lnet"] = {**modules["lnet"], **consumers.lnet_options(plan, host)}
    if plan.host_names and not plan.partial_inventory:  # The lines are added only for a host that needs them.
        is_kept = plan.host_names.etc_hosts
        modules["hosts_file"] = {"checksum": plan.host_names.checksum, "prune": False} if is_kept else consumers.ABSENT
    if "health_check" in modules:
        modules["health_check"] = health_check_options(modules["health_check"], plan, host)
    if names := [name for network in joined for name in interface_names(plan, network, host)]:
        modules["udev_rules"] = udev_options(modules.get("udev_rules", {}), names)
    if plan.planes and not plan.partial_inventory:
        modules[plan.manager] = manager_options(plan, host, instances)
    if plan.modelled:
        modules["ipoib"] = {
            "networks": [options for network, options in zip(joined, networks) if network.has_interface],
            "neighbours": neighbours_of(plan, host),
            "provider": settings.provider,
        }
    return Slice(
        modules={name: {**options, **without_consent(name)} for name, options in modules.items()},
        instances=instances if "opensm" in modules else None,
        keys={plane.name: plane.keys for plane in plan.planes if plane.keys and host in plane.subnet_managers},
        planes=frozenset(network.plane for network in joined if network.plane),
        may_bring_a_device=frozenset(name for name in named_modules if not name.startswith("ib_")),
        has_soft_links=has_soft_links,
    )


def teardown_slice(plan: Plan) -> Slice:
    """Packages and firmware settings stay: others may rely on them by now. Nothing is adopted only to be removed."""
    modules: dict[ModuleName, Options] = {}
    for module, subject in SUBJECTS.items():
        is_managed = subject.stage != "subnet_manager" or (module == plan.manager and not plan.partial_inventory)
        if is_managed and module != "rdma_stack":
            modules[module] = {"state": "absent", **without_consent(module)}
            modules[module].pop("adopt", None)
    return Slice(modules)
