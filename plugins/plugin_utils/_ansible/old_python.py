"""Hosts whose default Python is too old for the modules, as that of EL 8 and SLES 15 is."""

from __future__ import annotations

import re
from collections.abc import Callable

from ansible.module_utils import basic

from .._run.call import Result, failure_text

# Python's own words, and the two wordings of Ansible's check.
SYMPTOM = re.compile(r"future feature annotations is not defined|requires a minimum of Python|or newer on the target")
OUR_OLDEST, NEWEST = (3, 8), (3, 14)
REMEDY = (
    "Install a newer one beside it: `dnf install python3.11` on EL 8, `zypper install python311` on SLES 15, "
    "`apt install python3.9` on Ubuntu 20.04."
)


def search_script() -> str:
    """Print the newest Python that both the collection and this ansible-core run on."""
    oldest = max(OUR_OLDEST, getattr(basic, "_PY_MIN", OUR_OLDEST))
    names = " ".join(f"python3.{minor}" for minor in range(NEWEST[1], oldest[1] - 1, -1))
    # Each is run, since a version manager leaves names behind that do not work.
    return f"for name in {names}; do $name -c 'import sys; print(sys.executable)' 2>/dev/null && break; done; true"


def is_the_cause(result: Result) -> bool:
    return bool(result.get("failed") and SYMPTOM.search(failure_text(result)))


def as_result(execute: Callable[[], Result]) -> Result:
    """Give what it returns. Under Mitogen this one failure is an exception, of a class that is Mitogen's own."""
    try:
        return execute()
    except Exception as error:
        if not SYMPTOM.search(str(error)):
            raise
        return {"failed": True, "msg": str(error)}


def with_a_newer_one(run_shell: Callable[[str], str], execute_with: Callable[[str], Result]) -> Result:
    """Ansible keeps the one that is found as if it had discovered it, and so an inventory's choice still wins."""
    search = as_result(lambda: {"msg": run_shell(search_script())})
    if is_the_cause(search):  # Mitogen runs even a shell from that Python.
        remedy = f"{REMEDY} Then name that one in ansible_python_interpreter."
        return {"failed": True, "msg": f"The Python that Mitogen starts on this host is too old. {remedy}"}
    found = re.search(r"^/\S*python3\.\d+", search["msg"], re.MULTILINE)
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
