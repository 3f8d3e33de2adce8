"""Hosts whose default Python is too old for the modules, as that of EL 8 and SLES 15 is."""

from __future__ import annotations

import re
from collections.abc import Callable

from .call import Result, failure_text

# Python's own words, and those of Ansible's check.
SYMPTOM = re.compile(r"future feature annotations is not defined|requires a minimum of Python")
NAMES = " ".join(f"python3.{minor}" for minor in range(14, 7, -1))
# Each is run, since a version manager leaves names behind that do not work.
SEARCH = f"for name in {NAMES}; do $name -c 'import sys; print(sys.executable)' 2>/dev/null && break; done; true"
REMEDY = "Install a newer one beside it: `dnf install python3.11` on EL 8, `zypper install python311` on SLES 15."


def is_the_cause(result: Result) -> bool:
    return bool(result.get("failed") and SYMPTOM.search(failure_text(result)))


def with_a_newer_one(run_shell: Callable[[str], str], execute_with: Callable[[str], Result]) -> Result:
    """Ansible keeps the one that is found as if it had discovered it, and so an inventory's choice still wins."""
    found = re.search(r"^/\S*python3\.\d+", run_shell(SEARCH), re.MULTILINE)
    if not found:
        return {
            "failed": True,
            "msg": f"This host's Python is too old for the modules. {REMEDY}",
        }
    result = execute_with(found[0])
    if is_the_cause(result):
        remedy = f"Set ansible_python_interpreter to {found[0]}, which this host has."
        return {
            "failed": True,
            "msg": f"The Python that Ansible is told to use here is too old. {remedy}",
        }
    return {**result, "ansible_facts": {"discovered_interpreter_python": found[0]}}
