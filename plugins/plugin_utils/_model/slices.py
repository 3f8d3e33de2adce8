"""One host's part of the plan, as options for the modules.

A module gets the options in its variable. Only one that takes some from the rest of the model has a function here.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import cast

from ...module_utils._core.options import WithState
from ...module_utils._core.types import ModuleName
from ...module_utils._fabric.cards import FOR_ANY_DEVICE, FOR_INFINIBAND
from ...module_utils._subjects.health_check import options as health_check
from ...module_utils._subjects.hosts_file import options as hosts_file
from ...module_utils._subjects.ipoib import options as ipoib
from ...module_utils._subjects.kernel_modules import options as kernel_modules
from ...module_utils._subjects.opa_fm import options as opa_fm
from ...module_utils._subjects.opensm import options as opensm
from ...module_utils._subjects.table import SUBJECTS, options_of
from ...module_utils._subjects.udev_rules import options as udev_rules
from . import consumers
from .host_networks import expected_network, host_network
from .host_ports import ports_called
from .modules import HEALTH_CHECK, KERNEL_MODULES, OPA_FM, SOFT_RDMA, UDEV_RULES, AnyOptions, Consents, Modules, merged
from .neighbours import neighbours_of
from .network import Network, PortName
from .plan import Manager, Plan
from .planes import MASTER_PRIORITY, Plane


@dataclass(frozen=True)
class Slice:
    """It holds no consent: `orders` adds that, and all that a run works out."""

    modules: Modules = field(default_factory=dict)
    instances: Sequence[opensm.InstanceOptions] | None = None  # Apart, since the run adds the partitions.
    keys: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # opensm's, apart, since they are secret.
    planes: frozenset[str] = frozenset()  # Those on which the host has a network.
    may_bring_a_device: frozenset[str] = frozenset()  # Kernel modules that the model names.
    has_soft_links: bool = False


def planes_managed_by(plan: Plan, host: str) -> list[Plane]:
    return [plane for plane in plan.planes if host in plane.subnet_managers]


def manager_port(plan: Plan, plane: Plane, host: str) -> PortName | None:
    """The plane's port, or else the first that one of the host's networks there names."""
    settings = plan.settings_of(host)
    if plane.port:
        return next(iter(ports_called(plane.port, settings.ports)), plane.port)
    for network in plan.networks_on(plane):
        if host in network.members and (ports := settings.ports_in(network)):
            return next(iter(ports.values()))
    return None


def manager_instances(plan: Plan, host: str) -> list[opensm.InstanceOptions]:
    """The host's subnet managers, without their partitions, which take the whole fleet's GUIDs."""
    return [
        opensm.InstanceOptions(
            plane=plane.name,
            port=manager_port(plan, plane, host),
            priority=MASTER_PRIORITY - plane.subnet_managers.index(host),
            options=plane.opensm_options,
        )
        for plane in planes_managed_by(plan, host)
    ]


def is_in_charge_of(plan: Plan, manager: Manager) -> bool:
    """Whether the model says on which hosts this kind of subnet manager runs. A slice of the inventory cannot."""
    return plan.manager == manager and bool(plan.planes) and not plan.partial_inventory


def opensm_options(plan: Plan, _host: str) -> opensm.Options | None:
    return {} if is_in_charge_of(plan, "opensm") else None


def opa_fm_options(plan: Plan, host: str) -> opa_fm.Options | None:
    if not is_in_charge_of(plan, "opa_fm"):
        return None
    given = OPA_FM.options_in(plan.settings_of(host).modules)
    if instances := manager_instances(plan, host):
        return {**given, "port": instances[0]["port"], "priority": instances[0]["priority"]}
    return {**given, "state": "absent"}


def has_soft_links(plan: Plan, host: str) -> bool:
    return bool(SOFT_RDMA.options_in(plan.settings_of(host).modules).get("links"))


def kernel_options(plan: Plan, host: str) -> kernel_modules.Options | None:
    """With the modules that the host's networks, subnet managers and software devices need."""
    modules = plan.settings_of(host).modules
    if "kernel_modules" not in modules:
        return None
    given = KERNEL_MODULES.options_in(modules)
    names = list(given.get("modules", []))
    if plan.ipoib_networks_of(host) or planes_managed_by(plan, host):
        names += FOR_INFINIBAND
    if has_soft_links(plan, host):
        names += FOR_ANY_DEVICE
    return {**given, "modules": list(dict.fromkeys(names))} if names else given


def interface_names(plan: Plan, network: Network, host: str) -> list[udev_rules.InterfaceOptions]:
    if network.bond or not network.interface:
        return []
    ports = plan.settings_of(host).ports_in(network)
    if not ports:
        return [{"name": network.interface[0]}]
    return [{"name": network.interface[number], "port": port} for number, port in ports.items()]


def udev_options(plan: Plan, host: str) -> udev_rules.Options | None:
    """With the names that networks give to the host's ports. Those are set even with `fabric_udev: false`."""
    modules = plan.settings_of(host).modules
    given = UDEV_RULES.options_in(modules)
    names: list[udev_rules.InterfaceOptions] = []
    for network in plan.ipoib_networks_of(host):
        names += interface_names(plan, network, host)
    if not names:
        return given if "udev_rules" in modules else None
    by_name = {entry["name"]: entry for entry in [*given.get("interfaces", []), *names]}
    return {**given, "interfaces": list(by_name.values())}


def health_check_options(plan: Plan, host: str) -> health_check.Options | None:
    modules = plan.settings_of(host).modules
    if "health_check" not in modules:
        return None
    given = HEALTH_CHECK.options_in(modules)
    waivers = [waiver for waiver in plan.verify.waivers if waiver.hosts is None or host in waiver.hosts]
    return {
        "switches": plan.manager == "opensm" and bool(planes_managed_by(plan, host)),
        **given,
        "ignore": [*given.get("ignore", []), *(waiver.code for waiver in waivers if waiver.code)],
        "networks": [expected_network(plan, network, host) for network in plan.networks if host in network.members],
    }


def ipoib_options(plan: Plan, host: str) -> ipoib.Options | None:
    if not plan.modelled:  # An empty list would remove the host's interfaces.
        return None
    networks = [network for network in plan.ipoib_networks_of(host) if network.has_interface]
    settings = plan.settings_of(host)
    options: ipoib.Options = {
        "networks": [host_network(plan, network, host) for network in networks],
        "neighbours": neighbours_of(plan, host),
        "provider": settings.provider,
    }
    if settings.boot_wait is not None:
        options["boot_wait"] = settings.boot_wait
    return options


def hosts_file_options(plan: Plan, _host: str) -> hosts_file.Options | None:
    """Only the lines' checksum. `orders` adds the lines for a host that needs them."""
    if not plan.host_names or plan.partial_inventory:
        return None
    if not plan.host_names.etc_hosts:
        return {"state": "absent"}
    return {"checksum": plan.host_names.checksum, "prune": False}


# Each gives a host's options for the module, or None to leave that subject alone.
FROM_THE_MODEL: dict[ModuleName, Callable[[Plan, str], AnyOptions | None]] = {
    "kernel_modules": kernel_options,
    "udev_rules": udev_options,
    "health_check": health_check_options,
    "opensm": opensm_options,
    "opa_fm": opa_fm_options,
    "ipoib": ipoib_options,
    "boot_image": consumers.boot_options,
    "job_config": consumers.job_options,
    "lnet": consumers.lnet_options,
    "hosts_file": hosts_file_options,
}


def without_consent(module: ModuleName) -> Consents:
    """`False` for each consent that the module takes."""
    return cast("Consents", {key: False for key in Consents.__annotations__ if key in options_of(module)})


def host_slice(plan: Plan, host: str) -> Slice:
    given, modules = plan.settings_of(host).modules, {}
    for module in SUBJECTS:
        options = FROM_THE_MODEL[module](plan, host) if module in FROM_THE_MODEL else given.get(module)
        if options is not None:
            modules[module] = merged(options, without_consent(module))
    named_modules = KERNEL_MODULES.options_in(given).get("modules", [])
    return Slice(
        modules=modules,
        instances=manager_instances(plan, host) if "opensm" in modules else None,
        keys={plane.name: plane.keys for plane in planes_managed_by(plan, host) if plane.keys},
        planes=frozenset(network.plane for network in plan.ipoib_networks_of(host) if network.plane),
        may_bring_a_device=frozenset(name for name in named_modules if not name.startswith("ib_")),
        has_soft_links=has_soft_links(plan, host),
    )


def teardown_slice(plan: Plan) -> Slice:
    """Every subject absent. Packages and firmware settings stay: others may rely on them by now."""
    modules: dict[ModuleName, AnyOptions] = {}
    for module, subject in SUBJECTS.items():
        if module == "rdma_stack":
            continue
        if subject.stage == "subnet_manager" and (module != plan.manager or plan.partial_inventory):
            continue
        consents = without_consent(module)
        consents.pop("adopt", None)  # Nothing is adopted only to be removed.
        modules[module] = merged(WithState(state="absent"), consents)
    return Slice(modules)
