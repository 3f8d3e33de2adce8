"""What the records on a host hold. At the top every key may be missing; below, those listed must be there."""

from __future__ import annotations

NOTHING = type(None)
TEXT, NUMBER = (str, NOTHING), (int, NOTHING)
ANY_KEY = "*"
INTERFACE = {
    **dict.fromkeys(("name", "kind"), str),
    **dict.fromkeys(("network", "port_guid", "parent", "mode", "bond"), TEXT),
    **{key: [str] for key in ("members", "addresses", "dns", "gateways")},
    **dict.fromkeys(("mtu", "table"), NUMBER),
    "pkey": int,
    "dhcp": bool,
    "routes": [{"to": str, "via": TEXT, "metric": int, "table": NUMBER}],
}
PARTITION = {
    "name": str,
    "pkey": int,
    "ipoib": bool,
    "mtu": int,
    "rate_gbps": (int, float),
    "service_level": int,
    "multicast_groups": [dict],
    "flags": {ANY_KEY: int},
    "members": {ANY_KEY: str},
}
SHAPES: dict[str, dict[str, object]] = {
    "ipoib": {"provider": str, "interfaces": [INTERFACE]},
    "opensm-ledger": {"planes": {ANY_KEY: {"partitions": [PARTITION], "hosts": {ANY_KEY: [str]}}}},
    "ufm-ledger": {"planes": {ANY_KEY: {"members": {ANY_KEY: [str]}, "hosts": {ANY_KEY: [str]}}}},
    "hca-config": {"cards": {ANY_KEY: dict}},
    "soft-rdma": {"links": [{"name": str, "type": str, "interface": str}]},
    "sriov": {"link_policies": {ANY_KEY: TEXT}},
    "boot-arguments": {"arguments": [str]},
    "stack": {"packages": [str], "follow_up": (dict, NOTHING)},
    "job-config": {"ucx_conf": str},
}


def misfit(value: object, shape: object, where: str) -> str | None:
    """Give the first place at which the value has another shape."""
    if isinstance(shape, (type, tuple)):
        return None if isinstance(value, shape) else where
    if isinstance(shape, list) and isinstance(value, list):
        parts = [(item, shape[0], f"{where}[{index}]") for index, item in enumerate(value)]
    elif isinstance(shape, dict) and isinstance(value, dict):
        shapes = dict.fromkeys(value, shape[ANY_KEY]) if ANY_KEY in shape else shape
        parts = [(value.get(key, ...), own, f"{where}.{key}") for key, own in shapes.items()]
    else:
        return where
    return next(filter(None, (misfit(*part) for part in parts)), None)


def first_misfit(name: str, content: dict[str, object]) -> str | None:
    shapes = SHAPES.get(name, {})
    return next(filter(None, (misfit(content[key], shapes[key], key) for key in shapes if key in content)), None)
