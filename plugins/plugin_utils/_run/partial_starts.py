"""Command lines with which Ansible leaves out a playbook's first step, so that no later play has any host."""

from __future__ import annotations

import re
from collections.abc import Collection
from fnmatch import fnmatchcase
from pathlib import Path

COLLECTION = Path(__file__).parents[3]
PARTS = "To run a part, use --tags or --limit. A whole rerun changes only what is left to do."


def names_our_task(pattern: str) -> bool:
    """The site's own playbook may import one of ours, and start at a task of its own after that."""
    wanted = pattern.rpartition(" : ")[2]  # Ansible also takes the name with its role before it.
    for path in (*COLLECTION.glob("playbooks/**/*.yml"), *COLLECTION.glob("roles/*/tasks/*.yml")):
        for name in re.findall(r"^ *- name: (.*)", path.read_text(), re.MULTILINE):
            if fnmatchcase(name, wanted):
                return True
    return False


def refusal(skipped_tags: Collection[str], start_at_task: str | None) -> str | None:
    """Why a playbook whose first step has not run must fail. None if nobody meant it to run."""
    if "always" in skipped_tags:
        return f"--skip-tags always leaves out the plan and the survey, without which nothing is done. {PARTS}"
    if start_at_task and names_our_task(start_at_task):
        return f"--start-at-task leaves out the plan and the survey, without which nothing is done. {PARTS}"
    return None
