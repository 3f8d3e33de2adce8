"""Warnings of what a module has left pending. The playbooks have their summary for that."""

from __future__ import annotations

from typing import Literal

from ...module_utils._core.shapes import Needs, Pending
from ...module_utils._core.text import printable
from ...module_utils._subjects.table import Subject
from .variables import role_of, variable_of

Reboot = Literal["not allowed", "refused", "follows", "done"]  # The role's one reboot.
CONSENT: dict[Needs, str] = {"disruption": "allow_disruption", "adopt": "adopt", "flash": "allow_flash"}


def how_to_reboot(subject: Subject, in_role: bool, reboot: Reboot) -> str:
    if reboot == "done":
        return "The reboot did not bring it. A card may need the host to be powered off and on."
    if not in_role:
        return "Reboot the host: the result has reboot_required."
    role = role_of(subject)
    if subject.before_reboot or role == "rdma_stack":
        return f"Reboot the host, or set {role}_allow_reboot: true."
    return f"Reboot the host: {variable_of(subject)}_result has reboot_required."


def warnings(host: str, subject: Subject, pending: list[Pending], in_role: bool, reboot: Reboot) -> list[str]:
    """Each names its host, since Ansible prints equal warnings only once."""
    name = variable_of(subject) if in_role else f"fabricops.rdma.{subject.module}"
    if not subject.before_reboot and reboot == "done":  # It ran only after the reboot.
        reboot = "not allowed"
    found = []
    for entry in pending:
        text, needs = f"{host}: {name} is pending: {entry['what']}.", entry["needs"]
        if needs == "reboot" and reboot == "follows":
            continue
        if needs == "reboot" and reboot != "refused":
            text += f" {how_to_reboot(subject, in_role, reboot)}"
        elif needs in CONSENT:
            option = f"{name}.{CONSENT[needs]}" if in_role else CONSENT[needs]
            text += f" To go ahead, set {option} to true."
        found.append(printable(text))
    return found
