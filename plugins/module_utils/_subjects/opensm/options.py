"""Options of the opensm module, and every check that needs no host."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypedDict

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ..._core import identifiers
from ..._core.options import ADOPT, DISRUPTION, STATE, Spec, WithAdopt, WithDisruption, WithState
from ..._core.shapes import Partition
from ..._core.values import Problems, integer
from ..._fabric.opensm_settings import read_secrets, read_settings
from ..._fabric.partitions import (
    DEFAULT_MTU,
    DEFAULT_RATE_GBPS,
    MOST_PARTITIONS,
    completed,
    extra_flags,
    link_mtu,
    multicast_group,
    new_partition,
    rate,
    read_members,
)
from ..._fabric.ports import selector

PARTITION: Spec = {
    "name": {"type": "str", "required": True},
    "pkey": {"type": "raw", "required": True, "no_log": False},
    "members": {"type": "raw", "default": []},
    "limited_members": {"type": "raw", "default": []},
    "ipoib": {"type": "bool", "default": True},
    "mtu": {"type": "int", "default": 2048},
    "rate_gbps": {"type": "float", "default": 10},
    "service_level": {"type": "int", "default": 0},
    "multicast_groups": {"type": "list", "elements": "raw", "default": []},
    "flags": {"type": "dict", "default": {}},
}
INSTANCE: Spec = {
    "plane": {"type": "str", "default": "default"},
    "port": {"type": "raw"},
    "priority": {"type": "int", "default": 14},
    "stand_in_for": {"type": "list", "elements": "str"},
    "options": {"type": "dict", "default": {}},
    "partitions": {"type": "list", "elements": "dict", "options": PARTITION},
    "hosts": {"type": "dict"},
    "ledger_checksum": {"type": "str"},
    "retired_guids": {"type": "list", "elements": "str", "default": []},
    "peers": {"type": "list", "elements": "str"},
    "confirm_guids": {"type": "list", "elements": "str", "default": []},
}
OPTIONS: Spec = {
    "instances": {"type": "list", "elements": "dict", "options": INSTANCE},
    "keys": {"type": "dict", "default": {}, "no_log": True},
    "timeout": {"type": "int", "default": 180},
    **STATE,
    **DISRUPTION,
    **ADOPT,
}


class PartitionOptions(TypedDict, total=False):
    name: str
    pkey: object
    members: object
    limited_members: object
    ipoib: bool
    mtu: int
    rate_gbps: float
    service_level: int
    multicast_groups: Sequence[object]
    flags: Mapping[str, object]


class InstanceOptions(TypedDict, total=False):
    plane: str
    port: object
    priority: int
    stand_in_for: list[str] | None
    options: Mapping[str, object]
    partitions: list[PartitionOptions] | None
    hosts: Mapping[str, object] | None
    ledger_checksum: str | None
    retired_guids: list[str]
    peers: list[str] | None
    confirm_guids: list[str]


class Options(WithState, WithDisruption, WithAdopt, total=False):
    instances: list[InstanceOptions] | None
    keys: Mapping[str, object]
    timeout: int


class WantedInstance(NamedTuple):
    """An item of `instances`, checked and in one spelling."""

    plane: str
    port: str | int | None
    priority: int
    stand_in_for: list[str] | None  # None leaves it as the ledger has it, and so for the partitions and the hosts.
    settings: dict[str, str]  # For opensm.conf: the options, and the plane's keys.
    partitions: list[Partition] | None
    hosts: dict[str, list[str]] | None
    ledger_checksum: str | None
    retired_guids: list[str]
    peers: list[str] | None
    confirm_guids: list[str]


def read_partition(raw: PartitionOptions, problems: Problems, where: str) -> Partition:
    members = read_members(raw["limited_members"], "limited", problems, f"{where}.limited_members")
    members.update(read_members(raw["members"], "full", problems, f"{where}.members"))
    return new_partition(
        problems.read(f"{where}.name", raw["name"], identifiers.plain_name) or "",
        problems.read(f"{where}.pkey", raw["pkey"], identifiers.pkey) or 0,
        ipoib=raw["ipoib"],
        mtu=problems.read(f"{where}.mtu", raw["mtu"], link_mtu) or DEFAULT_MTU,
        rate_gbps=problems.read(f"{where}.rate_gbps", raw["rate_gbps"], rate) or DEFAULT_RATE_GBPS,
        service_level=problems.read(f"{where}.service_level", raw["service_level"], integer(0, 15)) or 0,
        multicast_groups=problems.read_each(f"{where}.multicast_groups", raw["multicast_groups"], multicast_group),
        flags=problems.read(f"{where}.flags", raw["flags"], extra_flags),
        members=members,
    )


def read_partitions(
    raw: list[PartitionOptions], settings: dict[str, str], problems: Problems, where: str
) -> list[Partition]:
    if len(raw) > MOST_PARTITIONS:
        problems.add(where, len(raw), f"more than the limit of {MOST_PARTITIONS} partitions")
        return []
    partitions = [read_partition(entry, problems, f"{where}[{index}]") for index, entry in enumerate(raw)]
    keys = [partition["pkey"] for partition in partitions]
    for key in sorted({key for key in keys if key and keys.count(key) > 1}):
        problems.add(where, identifiers.pkey_text(key), "two partitions have this key. Join them")
    for partition in partitions:
        if partition["service_level"] and settings.get("qos") != "TRUE":
            cause = "opensm ignores it unless QoS is on. Set the option qos: true"
            problems.add(f"{where}.{partition['name']}.service_level", partition["service_level"], cause)
    return completed(partitions)


def read_hosts(raw: Mapping[str, object], problems: Problems, where: str) -> dict[str, list[str]]:
    return {
        str(name): sorted(problems.read_each(f"{where}.{name}", guids, identifiers.guid)) for name, guids in raw.items()
    }


def read_instance(raw: InstanceOptions, secrets: dict[str, object], problems: Problems, where: str) -> WantedInstance:
    settings = read_settings(dict(raw["options"]), problems, f"{where}.options")
    peers, hosts, partitions = raw["peers"], raw["hosts"], raw["partitions"]
    return WantedInstance(
        plane=problems.read(f"{where}.plane", raw["plane"], identifiers.plain_name) or "",
        port=problems.read(f"{where}.port", raw["port"], selector),
        priority=problems.read(f"{where}.priority", raw["priority"], integer(0, 15)) or 0,
        stand_in_for=raw["stand_in_for"],
        settings={**settings, **read_secrets(secrets, problems, f"keys.{raw['plane']}")},
        ledger_checksum=raw["ledger_checksum"],
        retired_guids=problems.read_each(f"{where}.retired_guids", raw["retired_guids"], identifiers.guid),
        confirm_guids=problems.read_each(f"{where}.confirm_guids", raw["confirm_guids"], identifiers.guid),
        peers=None if peers is None else problems.read_each(f"{where}.peers", peers, identifiers.guid),
        hosts=None if hosts is None else read_hosts(hosts, problems, f"{where}.hosts"),
        partitions=None
        if partitions is None
        else read_partitions(partitions, settings, problems, f"{where}.partitions"),
    )


def read_instances(options: Options) -> list[WantedInstance]:
    problems, entries = Problems(), options["instances"]
    if entries is None:  # With no peers, it leaves a fabric to the master that it has.
        entries = [ArgumentSpecValidator(INSTANCE).validate({"peers": []}).validated_parameters]
    planes = [entry["plane"] for entry in entries]
    secrets: dict[str, dict[str, object]] = {}
    for plane, keys in options["keys"].items():
        if plane in planes and isinstance(keys, dict):
            secrets[plane] = keys
        else:
            problems.add("keys", plane, "not the plane of an instance. Write keys as {default: {sm_key: ...}}")
    if len(set(planes)) < len(planes):
        problems.add("instances", planes, "a plane appears twice")
    problems.raise_any()
    instances = [
        read_instance(entry, secrets.get(entry["plane"], {}), problems, f"instances[{index}]")
        for index, entry in enumerate(entries)
    ]
    problems.raise_any()
    return instances
