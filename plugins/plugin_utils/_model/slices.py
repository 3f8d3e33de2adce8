"""One host's part of the plan, as options for the modules."""

from __future__ import annotations

from ...module_utils._core.types import Json
from ...module_utils._core.values import listed
from ...module_utils._drift.subjects import ON_THE_HOST
from ...module_utils._ipoib.addressing import version
from ...module_utils._kernel.compare import FOR_ANY_DEVICE, FOR_INFINIBAND
from ...module_utils._sriov.guids import function_guids
from .host_settings import SUBJECTS
from .planes import MASTER_PRIORITY

SPECS = {subject.module: subject.spec for subject in SUBJECTS}


def host_network(plan: Json, network: Json, host: str) -> Json:
    """An item of the ipoib module's list."""
    entry = plan["hosts"][host]
    aliases, addresses = plan["settings"][entry["settings"]]["ports"], entry["addresses"].get(network["name"], [])
    bare = {address.partition("/")[0] for address in addresses}
    rails = [aliases.get(port, port) for port in network["rails"]]
    by_version = [[address for address in addresses if version(address) == family] for family in (4, 6)]
    options = {
        **{key: network[key] for key in ("name", "mode", "mtu", "dhcp", "dns")},
        "pkey": f"0x{network['pkey']:04x}" if network["pkey"] else None,
        "port": aliases.get(network["port"], network["port"]),
        "bond": [aliases.get(port, port) for port in network["bond"]],
        "bond_name": network["interface"][0] if network["bond"] and network["interface"] else None,
        "rails": [
            {"port": port, "addresses": [family[number] for family in by_version if family]}
            for number, port in enumerate(rails)
        ],
        "addresses": [] if rails else addresses,
        # A router does not route through itself.
        **{key: network[key] for key in ("gateway", "gateway6") if network[key] not in bare},
        "routes": [
            {key: value for key, value in route.items() if value}
            for route in network["routes"]
            if route["via"] not in bare
        ],
    }
    return {key: value for key, value in options.items() if value}


def interface_names(network: Json, options: Json) -> list[Json]:
    if network["bond"]:
        return []
    ports = [rail["port"] for rail in options.get("rails", [])] or [options.get("port")]
    return [{"name": name, **({"port": port} if port else {})} for name, port in zip(network["interface"], ports)]


def manager_port(plan: Json, plane: Json, host: str) -> object:
    aliases = plan["settings"][plan["hosts"][host]["settings"]]["ports"]
    named = listed(plane["port"]) + [
        port
        for network in plan["networks"]
        if network["plane"] == plane["name"] and host in network["members"]
        for port in (*listed(network["port"]), *network["bond"], *network["rails"])
    ]
    return aliases.get(named[0], named[0]) if named else None


def manager_options(plan: Json, host: str, own: Json) -> Json:
    """Without partitions, which take the whole fleet's GUIDs and are added once those are known."""
    planes = [plane for plane in plan["planes"] if host in plane["subnet_managers"]]
    instances = [
        {
            "plane": plane["name"],
            "port": manager_port(plan, plane, host),
            "priority": MASTER_PRIORITY - plane["subnet_managers"].index(host),
            "options": plane["opensm_options"],
        }
        for plane in planes
    ]
    consent = {key: plan["consent"][key] for key in ("allow_disruption", "adopt")}
    if plan["manager"] == "opensm":
        keys = {plane["name"]: plane["keys"] for plane in planes if plane["keys"]}
        return {"opensm": {"instances": instances, "keys": keys, **consent}}
    chosen = {key: instances[0][key] for key in ("port", "priority")} if instances else {"state": "absent"}
    return {"opa_fm": {**own, **chosen, **consent}}


def boot_options(given: Json, networks: list[Json]) -> Json:
    """Early boot has one port and one address: the first of the network's."""
    addressed = [n for n in networks if n.get("dhcp") or n.get("addresses") or n.get("rails")]
    network: Json = next((n for n in addressed if given.get("network") in (None, n["name"])), {})
    first = network["rails"][0] if network.get("rails") else network
    known = {
        "network": network.get("name"),
        "port": next(iter(network.get("bond", [])), first.get("port")),
        "address": "dhcp"
        if network.get("dhcp")
        else next((a for a in first.get("addresses", []) if version(a) == 4), None),
        "mtu": network.get("mtu") if network.get("mode") == "datagram" else None,
        **{key: network.get(key) for key in ("pkey", "gateway")},
    }
    return {**{key: value for key, value in known.items() if value}, **given}


def host_slice(plan: Json, host: str) -> Json:
    settings, consent = plan["settings"][plan["hosts"][host]["settings"]], plan["consent"]
    modules = {
        name: {**options, **{key: consent[key] for key in ("allow_disruption", "adopt") if key in SPECS[name]}}
        for name, options in settings["modules"].items()
    }
    opa_fm = modules.pop("opa_fm", {})
    joined = [network for network in plan["networks"] if network["type"] == "ipoib" and host in network["members"]]
    networks = [(network, host_network(plan, network, host)) for network in joined]
    is_manager = any(host in plane["subnet_managers"] for plane in plan["planes"])
    needed = FOR_INFINIBAND * bool(joined or is_manager) + FOR_ANY_DEVICE * bool(
        modules.get("soft_rdma", {}).get("links")
    )
    if "kernel_modules" in modules and needed:
        extra = modules["kernel_modules"].get("modules", [])
        modules["kernel_modules"]["modules"] = list(dict.fromkeys([*extra, *needed]))
    if "rdma_stack" in modules:
        modules["rdma_stack"].setdefault("restart_driver", consent["allow_disruption"] and not consent["allow_reboot"])
    if "boot_image" in modules:
        modules["boot_image"] = boot_options(modules["boot_image"], [options for _network, options in networks])
    names = [name for network, options in networks for name in interface_names(network, options)]
    if names:
        udev = modules.setdefault("udev_rules", {key: consent[key] for key in ("allow_disruption", "adopt")})
        udev["interfaces"] = list({entry["name"]: entry for entry in [*udev.get("interfaces", []), *names]}.values())
    if plan["planes"] and not plan["partial_inventory"]:
        modules.update(manager_options(plan, host, opa_fm))
    modules["ipoib"] = {
        "networks": [options for network, options in networks if network["has_interface"]],
        "provider": settings["provider"],
        **{key: consent[key] for key in ("allow_disruption", "adopt")},
    }
    return modules


def teardown_slice(plan: Json, is_whole_fabric: bool) -> Json:
    """Packages and firmware settings stay: others may rely on them by now."""
    names = [name for name in (*ON_THE_HOST, "boot_image") if name != "rdma_stack"]
    modules = {
        name: {"state": "absent", **({"allow_disruption": True} if "allow_disruption" in SPECS[name] else {})}
        for name in names
    }
    modules["ipoib"] = {"state": "absent", "allow_disruption": True}
    if not plan["partial_inventory"]:  # The last subnet manager stays for the hosts outside the run.
        modules[plan["manager"]] = {"state": "absent", "allow_disruption": is_whole_fabric}
    return modules


def functions_on(plan: Json, host: str, port: Json) -> Json | None:
    """The entry of fabric_sriov that gives this port's adapter virtual functions."""
    entries = plan["settings"][plan["hosts"][host]["settings"]]["modules"].get("sriov", {}).get("adapters", [])
    names = (port["pci_address"], (port["pci_address"] or "")[len("0000:") :], port["device"], port["interface"])
    named = [entry for entry in entries if str(entry.get("adapter")).lower() in names]
    entry = next(iter(named or [entry for entry in entries if "adapter" not in entry]), None)
    return entry if entry and entry["count"] else None


def virtual_function_guids(plan: Json, host: str, ports: list[Json]) -> list[str]:
    """The GUIDs of the ports' virtual functions that are to join the host's partitions."""
    return [
        function_guids(port["guid"], number)[1]
        for port in ports
        if (entry := functions_on(plan, host, port)) and entry["join_partitions"]
        for number in range(entry["count"])
    ]
