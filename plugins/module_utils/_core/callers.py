"""Remedies, in the names of whoever runs the module: a task of the user's, a role, or one of the playbooks.

The action tells which through the environment, since an option would be public on every module.
"""

from __future__ import annotations

import os
from typing import Literal, NamedTuple

Caller = Literal["module", "role", "playbook"]
VARIABLE = "FABRICOPS_RDMA_CALLER"


class Wording(NamedTuple):
    """Put one in an f-string, and it is the text for the present caller."""

    module: str
    role: str
    playbook: str

    def __str__(self) -> str:
        by_caller = {"role": self.role, "playbook": self.playbook}
        return by_caller.get(os.environ.get(VARIABLE, ""), self.module)
