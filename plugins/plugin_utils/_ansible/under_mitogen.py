"""The task variables that Mitogen would act on to a host's harm. Ansible's own strategies read none of this."""

from __future__ import annotations

from collections.abc import Mapping, MutableMapping
from typing import cast


def make_safe(task_vars: MutableMapping[str, object], delegate: str | None) -> None:
    """Mend one worker's variables in place, since Mitogen's connection already holds them."""
    # Mitogen kills a forked module when the connection drops, also in the middle of a change.
    task_vars.pop("mitogen_task_isolation", None)
    # It would start a delegate with the Python that was discovered on the task's own host.
    delegates = cast(Mapping[str, Mapping[str, object]], task_vars.get("ansible_delegated_vars", {}))
    if delegate and delegate in delegates:
        task_vars["ansible_facts"] = delegates[delegate].get("ansible_facts", {})
