"""Options of the opensm module, and every check that needs no host."""

from __future__ import annotations

from ..._core import identifiers
from ..._core.options import ADOPT, DISRUPTION, STATE
from ..._core.shapes import Partition
from ..._core.types import Json
from ..._core.values import Problems, integer
from ..._fabric.opensm_settings import read_secrets, read_settings
from ..._fabric.partitions import MOST_PARTITIONS, completed, read_partition
from ..._fabric.ports import selector

PARTITION: Json = {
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
INSTANCE: Json = {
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
OPTIONS: Json = {
    "instances": {"type": "list", "elements": "dict", "options": INSTANCE},
    "keys": {"type": "dict", "default": {}, "no_log": True},
    "timeout": {"type": "int", "default": 180},
    **STATE,
    **DISRUPTION,
    **ADOPT,
}


def read_partitions(raw: list[Json], settings: dict[str, str], problems: Problems, where: str) -> list[Partition]:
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


def read_instance(raw: Json, secrets: Json, problems: Problems, where: str) -> Json:
    settings = read_settings(raw["options"], problems, f"{where}.options")
    instance = {
        **raw,
        "plane": problems.read(f"{where}.plane", raw["plane"], identifiers.plain_name),
        "port": problems.read(f"{where}.port", raw["port"], selector),
        "priority": problems.read(f"{where}.priority", raw["priority"], integer(0, 15)),
        "options": {**settings, **read_secrets(secrets.get(raw["plane"]) or {}, problems, f"keys.{raw['plane']}")},
        "retired_guids": problems.read_each(f"{where}.retired_guids", raw["retired_guids"], identifiers.guid),
        "confirm_guids": problems.read_each(f"{where}.confirm_guids", raw["confirm_guids"], identifiers.guid),
    }
    if raw["peers"] is not None:
        instance["peers"] = problems.read_each(f"{where}.peers", raw["peers"], identifiers.guid)
    if raw["hosts"] is not None:
        instance["hosts"] = {
            str(name): sorted(problems.read_each(f"{where}.hosts.{name}", guids, identifiers.guid))
            for name, guids in raw["hosts"].items()
        }
    if raw["partitions"] is not None:
        instance["partitions"] = read_partitions(raw["partitions"], settings, problems, f"{where}.partitions")
    return instance


def read_instances(options: Json) -> list[Json]:
    problems = Problems()
    if options["instances"] is None:
        problems.add("instances", None, "required. For a host that must run no subnet manager, give an empty list")
    planes = [entry["plane"] for entry in options["instances"] or []]
    for plane, secrets in options["keys"].items():
        if plane not in planes or not isinstance(secrets, dict):
            problems.add("keys", plane, "not the plane of an instance. Write keys as {default: {sm_key: ...}}")
    if len(set(planes)) < len(planes):
        problems.add("instances", planes, "a plane appears twice")
    problems.raise_any()
    instances = [
        read_instance(entry, options["keys"], problems, f"instances[{index}]")
        for index, entry in enumerate(options["instances"])
    ]
    problems.raise_any()
    return instances
