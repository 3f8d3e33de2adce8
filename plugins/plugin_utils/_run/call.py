"""What a step of a playbook is given, and what it gives back."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, TypedDict

from ...module_utils._core.shapes import (
    Configuration,
    Facts,
    Health,
    PathReading,
    PortReading,
    SubjectDrift,
    SurveyedLedger,
    TestOutcome,
)
from ...module_utils._core.text import printable
from ...module_utils._core.types import ModuleName
from .._model.inventory import Inventory
from .naming import SetUpInterface
from .state import Playbook, RunState, Stage


class Diff(TypedDict):
    before_header: str
    after_header: str
    before: str
    after: str


class Result(TypedDict, total=False):
    """Of a module or a task: the keys that the controller reads or returns."""

    changed: bool
    failed: bool
    unreachable: bool
    skipped: bool
    msg: str
    module_stdout: str
    module_stderr: str
    ansible_facts: dict[str, object]
    ansible_stats: dict[str, object]
    results: list[Result]  # Of a loop's items,
    item: str  # and the item of each.

    changes: list[str]
    daemon_actions: list[str]
    unready_networks: list[str]
    interfaces: list[SetUpInterface]
    modules: dict[ModuleName, Result]
    reboots: bool
    not_rebooted: str | None
    failed_module: str

    facts: Facts
    health: Health
    drift: dict[ModuleName, SubjectDrift]
    ledgers: dict[str, SurveyedLedger]
    configuration: Configuration

    tests: list[TestOutcome]
    ports: list[PortReading]
    paths: list[PathReading]

    run: str
    verdict: str
    passed: bool
    diff: list[Diff]
    problems: list[str]
    files: list[str]
    batches: list[list[str]]


class Arguments(TypedDict, total=False):
    """Of the __step action. Each step reads its own."""

    step: str
    playbook: Playbook
    is_role: bool
    variables: dict[str, object]
    verify: dict[str, object]
    stage: Stage
    wait: int
    await_manager: bool
    awx_workflow: str | None
    may_reboot: bool
    reboot_due: bool
    witness: str
    part: Literal["pings", "clients", "finish"]
    state: Literal["present", "absent"]
    in_rescue: bool  # The action then adds the next two.
    failed_action: str
    failed_result: Result


@dataclass
class Call:
    state: RunState
    arguments: Arguments
    host: str
    batch: list[str]  # The hosts of the play's batch that Ansible still gives tasks.
    play_hosts: list[str]  # All that the play names within --limit, also those that have failed.
    check_mode: bool
    forks: int
    read_inventory: Callable[[Mapping[str, object]], Inventory]  # It takes variables that override every host's.
    execute: Callable[[str, Mapping[str, object]], Result]  # Runs one of the collection's modules.
    show: Callable[[str], None]


def failure_text(result: Result) -> str:
    details = [str(text or "").strip()[-1000:] for text in (result.get("module_stderr"), result.get("module_stdout"))]
    return " ".join(filter(None, [str(result.get("msg") or "").strip(), *details])) or "it gave no reason"


def fit_to_show(result: Result) -> Result:
    """Ansible prints a task's message as it is, and a host's programs wrote part of it."""
    if "msg" in result:
        result["msg"] = "\n".join(map(printable, str(result["msg"]).splitlines()))
    return result


def combined(results: Iterable[tuple[str, Result]]) -> Result:
    """What several modules did, as the result of the one task that ran them."""
    task: Result = {"changed": False, "changes": [], "diff": []}
    for module, result in results:
        task["changed"] |= bool(result.get("changed"))
        task["changes"] += [f"{module}: {change}" for change in result.get("changes", [])]
        task["diff"] += result.get("diff", [])
    return task
