"""Which hosts a play is for, in which batches, and what each has to do. The playbooks ask through a lookup."""

from __future__ import annotations

from typing import Any

from ...module_utils._core.types import Json
from ...module_utils._drift.subjects import ON_THE_FABRIC, ON_THE_HOST
from .store import Store

EVERYONE_ELSE = "100%"
PORT_WAIT_S = 120  # A link can take a minute to train.


def is_fit(status: Json) -> bool:
    return "work" in status and not (status.get("unreachable") or status.get("failure") or status["no_adapter"])


def may_interrupt(run: Json) -> bool:
    return bool(run.get("allow_reboot") or run.get("allow_disruption"))


def with_work(store: Store, subjects: tuple[str, ...]) -> dict[str, Json]:
    statuses = {} if store.get("halt").get("everything") else store.each("status", store.hosts)
    return {host: status for host, status in statuses.items() if is_fit(status) and set(status["work"]) & set(subjects)}


def managers_singly(statuses: dict[str, Json]) -> tuple[list[str], list[str]]:
    """Running subnet managers, the masters last; and the other hosts."""
    managers = sorted(
        (host for host in statuses if statuses[host]["is_manager"]), key=lambda h: statuses[h]["mastered"]
    )
    return managers, [host for host in statuses if host not in managers]


def batches(store: Store, stage: str) -> list[list[str]]:
    if stage == "host":
        statuses = with_work(store, ON_THE_HOST)
        singly, rest = managers_singly(statuses) if may_interrupt(store.get("run")) else ([], list(statuses))
    elif stage == "subnet_manager":
        waiting = with_work(store, ("opensm", "opa_fm"))
        singly = [host for host in store.get("managers").get("order", []) if host in waiting]
        rest = [host for host in waiting if host not in singly]
    elif stage == "upgrade":
        return list(store.get("upgrade").get("batches", []))
    else:
        singly, rest = [], simple_stage(store, stage)
    return [[host] for host in singly] + [rest] * bool(rest)


def simple_stage(store: Store, stage: str) -> list[str]:
    if stage == "all":
        return store.hosts
    if stage == "one":  # Ansible gives no further task to a host that it has lost.
        lost = store.get("upgrade").get("lost", [])
        return [host for host in store.hosts if host not in lost][:1]
    if stage == "unplanned":
        return [] if store.get("begun") else ["localhost"]
    if stage == "ipoib":
        # After a subnet manager has failed, their ports may never get what they would wait for.
        return [] if store.get("halt") else list(with_work(store, ON_THE_FABRIC))
    if stage == "failed":
        return list(store.get("failed"))
    if stage == "tested":
        return list(store.get("schedule").get("hosts", []))
    return [host for host, status in store.each("status", store.hosts).items() if status.get("stale")]


def work(store: Store, host: str) -> Json:
    """A host's module options, without those of the modules that have nothing to do."""
    status, run = store.get("status", host), store.get("run")
    modules = {name: options for name, options in store.get("slice", host).items() if name in status.get("work", [])}
    if "ipoib" in modules and not status["ports_ready"]:  # Its own wait spares an execution of port_wait.
        modules["ipoib"]["timeout"] = PORT_WAIT_S
    return {"modules": modules, "allow_reboot": bool(run.get("allow_reboot"))}


def answer(store: Store, question: str, subject: str) -> Any:
    if question == "hosts":
        return [host for batch in batches(store, subject) for host in batch] or ["!all"]
    if question == "serial":
        return [len(batch) for batch in batches(store, subject)] or [EVERYONE_ELSE]
    if question == "work":
        return work(store, subject)
    if question == "rounds":
        return list(range(store.get("rounds").get("count", 0)))
    if question == "halted":
        return bool(store.get("halt"))
    return store.get(question, subject)
