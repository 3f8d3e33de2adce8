"""Every module's own comparison in one call."""

from __future__ import annotations

from typing import TypedDict

from .._core.changes import Changes
from .._core.converge import look
from .._core.errors import FabricError, Unfit
from .._core.host import Host
from .._core.identifiers import DEFAULT_PLANE
from .._core.options import Spec
from .._core.secrets import without_logins
from .._core.shapes import Configuration, Facts, Health, Links, SubjectDrift, SurveyedLedger
from .._core.types import Json, ModuleName
from .._fabric.ports import managed_ports
from .._host.facts.gather import gather
from .._probes.health import read_health
from . import table
from .lines import differing_lines

OPTIONS: Spec = {
    **{name: {"type": "dict"} for name in table.SUBJECTS},
    "opensm_keys": {"type": "dict", "default": {}, "no_log": True},
    "diagnose": {"type": "bool", "default": False},
    "find_masters": {"type": "bool", "default": False},
    "next_boot": {"type": "bool", "default": False},
    "describe": {"type": "bool", "default": False},
}


class Options(TypedDict):
    """Beside these, each subject's options stand under its name."""

    opensm_keys: dict[str, object]
    diagnose: bool
    find_masters: bool
    next_boot: bool
    describe: bool


class Audit(TypedDict, total=False):
    """A Survey, in which the health too is there only on request."""

    facts: Facts
    drift: dict[ModuleName, SubjectDrift]
    drifted: list[ModuleName]
    ledgers: dict[str, SurveyedLedger]
    health: Health
    configuration: Configuration


def options_by_module(options: Options) -> dict[ModuleName, Json]:
    """The modules that are asked about, each with its options as they were given."""
    by_name: Json = dict(options)
    given = {name: by_name[name] for name in table.SUBJECTS if by_name[name] is not None}
    if "opensm" in given:
        given["opensm"] = {**given["opensm"], "keys": options["opensm_keys"]}
    return given


def runs_a_manager(facts: Links) -> bool:
    return any(port["runs_subnet_manager"] for port in managed_ports(facts))


def audit_subject(host: Host, name: ModuleName, given: Json) -> SubjectDrift:
    options, compare = table.prepare(name, given)
    try:
        changes = look(host, compare, options)
        return {
            **changes.describe(),
            "result": changes.report,
            "error": None,
            "unfit": False,
            "differing_lines": differing_lines(changes.steps),
        }
    except (FabricError, OSError) as error:  # One subject's trouble must not hide the others' state.
        return {
            **Changes(host).describe(),
            "result": {},
            "error": without_logins(str(error)),
            "unfit": isinstance(error, Unfit),
            "differing_lines": [],
        }


def read_ledgers(host: Host, facts: Links, wanted_planes: list[str]) -> tuple[dict[str, SurveyedLedger], str | None]:
    """The ledgers that can be read, by plane, and why another cannot."""
    from .._host.opensm import foreign, ledger

    try:
        recorded = ledger.recorded_planes(host)
        # Someone else's subnet manager may be about to hand over to the collection's.
        in_use = [DEFAULT_PLANE] if runs_a_manager(facts) and foreign.daemons(host) else []
    except FabricError as error:
        return {}, str(error)
    ledgers: dict[str, SurveyedLedger] = {}
    problem = None
    for plane in sorted({*recorded, *wanted_planes, *in_use}):
        try:
            known = ledger.read_ledger(host, plane)
        except FabricError as error:
            problem = problem or str(error)
            continue
        if known:
            ledgers[plane] = {
                **known,
                "recorded": plane in recorded,
                "in_use": plane in in_use,
                "checksum": ledger.checksum(known),
            }
    return ledgers, problem


def audit_ledgers(host: Host, facts: Links, opensm: Json, drift: SubjectDrift) -> dict[str, SurveyedLedger]:
    """The ledgers that can be read. Why another cannot is added to opensm's error."""
    planes = [instance.get("plane", DEFAULT_PLANE) for instance in opensm.get("instances") or []]
    ledgers, problem = read_ledgers(host, facts, planes)
    # A comparison that waits for consent or for a port ends before it comes to the ledger.
    if problem and problem != drift["error"]:
        drift["error"] = f"{drift['error']}\n{problem}" if drift["error"] else problem
    return ledgers


def has_drifted(drift: SubjectDrift) -> bool:
    return bool(drift["changes"] or drift["pending"] or drift["error"])


def audit(host: Host, options: Options) -> Audit:
    given = options_by_module(options)
    facts = gather(host)
    drift = {name: audit_subject(host, name, wanted) for name, wanted in given.items()}
    result: Audit = {"facts": facts, "drift": drift, "ledgers": {}}
    if "opensm" in given:
        result["ledgers"] = audit_ledgers(host, facts, given["opensm"], drift["opensm"])
    elif runs_a_manager(facts):
        result["ledgers"], _problem = read_ledgers(host, facts, [])
    if options["diagnose"]:
        result["health"] = read_health(host, facts)
    if options["diagnose"] and options["find_masters"]:
        from .._host.opensm.queries import masters_by_port

        result["health"]["masters"] = masters_by_port(host, managed_ports(facts))
    if options["diagnose"] and options["next_boot"]:
        from .rebooting import read_next_kernel
        from .survival import boot_problems

        result["health"]["next_kernel"] = booting = read_next_kernel(host, facts)
        result["health"]["next_boot"] = boot_problems(host, facts, booting["release"] if booting else None)
    if options["describe"]:
        from .._probes.describing.describe import describe

        result["configuration"] = describe(host, facts)
    result["drifted"] = [name for name, found in drift.items() if has_drifted(found)]
    return result
