"""Every module's own comparison in one call."""

from __future__ import annotations

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from .._core.changes import Changes
from .._core.converge import look
from .._core.errors import FabricError, Unfit, refuse
from .._core.host import Host
from .._core.types import Json
from .._facts.gather import gather
from .._facts.health import read_health
from .._facts.ports import managed_ports
from .._opensm.layout import DEFAULT_PLANE
from . import subjects

OPTIONS: Json = {
    **{name: {"type": "dict"} for name in subjects.NAMES},
    "opensm_keys": {"type": "dict", "default": {}, "no_log": True},
    "diagnose": {"type": "bool", "default": False},
    "describe": {"type": "bool", "default": False},
}


def audit_subject(host: Host, name: str, given: Json) -> Json:
    spec, compare = subjects.load(name)
    validated = ArgumentSpecValidator(spec).validate(given)
    refuse([f"{name}: {message}" for message in validated.error_messages])
    try:
        changes = look(host, compare, validated.validated_parameters)
        return {**changes.describe(), "result": changes.report, "error": None, "unfit": False}
    except (FabricError, OSError) as error:  # One subject's trouble must not hide the others' state.
        return {**Changes(host).describe(), "result": {}, "error": str(error), "unfit": isinstance(error, Unfit)}


def read_ledgers(host: Host, planes: list[str], is_managing: bool) -> Json:
    from .._opensm import foreign, ledger

    ledgers: Json = {}
    try:
        recorded = ledger.recorded_planes(host)
        # Someone else's subnet manager may be about to hand over to the collection's.
        in_use = [DEFAULT_PLANE] if is_managing and foreign.daemons(host) else []
        for plane in {*recorded, *planes, *in_use}:
            known = ledger.read_ledger(host, plane)
            if known:
                ledgers[plane] = {**known, "recorded": plane in recorded, "in_use": plane in in_use}
    except FabricError as error:
        return {plane: {"error": str(error)} for plane in planes}
    return ledgers


def audit(host: Host, options: Json) -> Json:
    given = {name: options[name] for name in subjects.NAMES if options[name] is not None}
    result: Json = {"facts": gather(host), "ledgers": {}}
    if "opensm" in given:
        given["opensm"] = {**given["opensm"], "keys": options["opensm_keys"]}
    drift = {name: audit_subject(host, name, wanted) for name, wanted in given.items()}
    if "opensm" in given:
        instances = given["opensm"].get("instances") or []
        is_managing = any(port["runs_subnet_manager"] for port in managed_ports(result["facts"]))
        result["ledgers"] = read_ledgers(host, [entry.get("plane", DEFAULT_PLANE) for entry in instances], is_managing)
    if options["diagnose"]:
        result["health"] = read_health(host, result["facts"])
    if options["describe"]:
        from .._discovery.describe import describe

        result["configuration"] = describe(host, result["facts"])
    drifted = [name for name, found in drift.items() if found["changes"] or found["pending"] or found["error"]]
    return {**result, "drift": drift, "drifted": drifted}
