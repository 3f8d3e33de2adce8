"""Which fabric_ variables exist, and that every host sees the same fabric."""

from __future__ import annotations

from dataclasses import dataclass, fields

from ...module_utils._core.values import Problems
from ...module_utils._subjects.table import SUBJECTS
from .inventory import HostVariables
from .reading import structured

PREFIX = "fabric_"
SLICE_PREFIX = "fabric_slice_"  # Of the artifacts that the slices of an AWX job leave.
# In a shorter name, one other letter makes another word: role and roce, slack and stack.
SHORTEST_WITH_A_WRONG_LETTER = 6
SHORTEST_WITH_TWO_SLIPS = 12
LIKELY_THE_SITES = ("host_name",)  # Near ours, but with a meaning of their own.


@dataclass(frozen=True)
class FabricVariables:
    """The fabric-wide variables as they were given, without their prefix."""

    networks: object
    subnet_managers: object
    planes: object
    opensm_options: object
    manager: object
    management_subnet: object
    hosts: object
    other_hosts: object
    max_down: object
    host_names: object
    verify: object
    verify_level: object
    upgrade: object
    partial_inventory: object
    merge_reports: object
    job_id: object
    output_dir: object
    allow_reboot: object
    allow_disruption: object
    allow_flash: object
    adopt: object
    prune_members: object


FABRIC_WIDE = tuple(PREFIX + field.name for field in fields(FabricVariables))
HOST_SETTINGS = (
    "fabric_stack",
    "fabric_ports",
    "fabric_ipoib_provider",
    "fabric_boot_wait",
    "fabric_thresholds",
    *(subject.variable for subject in SUBJECTS.values() if subject.variable),
)
SETTING_UP_A_HOST = (
    "fabric_stack",
    *(subject.variable for subject in SUBJECTS.values() if subject.variable and subject.stage != "subnet_manager"),
)
KNOWN = frozenset([*FABRIC_WIDE, *HOST_SETTINGS, "fabric_addresses", "fabric_host_number"])


class Unresolved(str):
    """Stands for a variable whose template failed. The text is the reason."""


def is_within(slips: int, typed: str, meant: str, wrong_letters: bool) -> bool:
    """Whether so many slips explain it: a letter too many, one too few, two that changed places, or a wrong one."""
    while typed and meant and typed[0] == meant[0]:
        typed, meant = typed[1:], meant[1:]
    if typed == meant:
        return True
    if not slips:
        return False
    rests = [(typed[1:], meant), (typed, meant[1:])]
    if wrong_letters:
        rests.append((typed[1:], meant[1:]))
    if typed[:2] == meant[:2][::-1]:
        rests.append((typed[2:], meant[2:]))
    return any(is_within(slips - 1, *rest, wrong_letters) for rest in rests)


def near_miss(name: str) -> str | None:
    """Give the variable that a name is a misspelling of."""
    typed = name.removeprefix(PREFIX).lower()
    if typed in LIKELY_THE_SITES:
        return None
    for known in sorted(KNOWN):
        meant = known.removeprefix(PREFIX)
        slips = 2 if len(meant) >= SHORTEST_WITH_TWO_SLIPS else 1
        if is_within(slips, typed, meant, len(meant) >= SHORTEST_WITH_A_WRONG_LETTER):
            return known
    return None


def check_names(variables: dict[str, HostVariables], problems: Problems) -> None:
    """Report misspelt variables. A site may keep its own under the prefix, so only near misses are errors."""
    first_seen: dict[str, str] = {}
    for host, values in variables.items():
        for name in values.keys() - KNOWN:
            first_seen.setdefault(name, host)
    for name, host in sorted(first_seen.items()):
        if name.startswith(PREFIX) and (meant := near_miss(name)):
            problems.found.append(
                f"{name} (on {host}): unknown variable. Did you mean '{meant}'? If it is your own, rename it."
            )


def drop_unresolved(variables: dict[str, HostVariables], problems: Problems) -> None:
    reported = set()
    for host, values in variables.items():
        for name in [name for name, value in values.items() if isinstance(value, Unresolved)]:
            reason = values.pop(name)
            cause = (name, reason) if name == "fabric_host_number" else name  # Each host has its own to correct.
            if cause not in reported:
                reported.add(cause)
                problems.found.append(f"{name} (on {host}): it cannot be read: {reason}")


def shared_value(name: str, variables: dict[str, HostVariables], problems: Problems) -> object:
    hosts = iter(variables)
    first = next(hosts, None)
    value = variables[first].get(name) if first else None
    for host in hosts:
        other = variables[host].get(name)
        if other is not value and other != value:
            problems.found.append(
                f"{name}: {first} and {host} see different values. It describes the whole fabric, so define it once, "
                "in group_vars/all beside the inventory."
            )
            if value is None:
                value = other
            break
    value = structured(value)
    return None if value == "" else value


def shared_variables(variables: dict[str, HostVariables], problems: Problems) -> FabricVariables:
    return FabricVariables(*(shared_value(name, variables, problems) for name in FABRIC_WIDE))
