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


def outside_the_playbooks(text: str, playbook: str) -> Wording:
    return Wording(module=text, role=text, playbook=playbook)


NO_DRIVER = outside_the_playbooks(
    "Is its driver loaded? The role rdma_stack installs it, and the role rdma_host loads it.",
    playbook="Is its driver loaded?",
)
NO_TOOLS = outside_the_playbooks("The role rdma_stack installs infiniband-diags", playbook="Install infiniband-diags")
NO_IPOIB = outside_the_playbooks("The role rdma_host loads ib_ipoib.", playbook="Load ib_ipoib.")
NO_UMAD = outside_the_playbooks("The role rdma_host loads ib_umad.", playbook="Load ib_umad.")
NO_MANAGER = Wording(
    module="Run one with the role subnet_manager or the module opensm, or start the switch's.",
    role="Run the role subnet_manager first, with subnet_manager_opensm: true on one host, or start the switch's.",
    playbook="Name one in fabric_subnet_managers, or start the switch's.",
)
NO_MEMBERSHIP = Wording(
    module="Add it to the partitions of the module opensm, or of the role subnet_manager",
    role="Add it to the partitions in subnet_manager_opensm, of the role subnet_manager",
    playbook="Run site with the subnet managers included in --limit",
)
NO_INTERFACES = outside_the_playbooks(
    "Run again once the role ipoib has given their hosts those addresses",
    playbook="Run site with their hosts in the run, once those can have the model's addresses",
)

THE_MODEL = outside_the_playbooks("the play", playbook="the model")
NOR_A_NAMED_PORT = outside_the_playbooks("", playbook=", nor in fabric_ports")
KERNEL_MODULES = Wording("the module kernel_modules", "rdma_host_kernel_modules", "fabric_kernel_modules")
HCA_CONFIG = Wording("the module hca_config", "rdma_host_hca_config", "fabric_hca")
PRUNE = Wording("prune is set", "ipoib_hosts_file.prune is set", "fabric_prune_members")
OPENSM_CONSENT = Wording("allow_disruption", "subnet_manager_opensm.allow_disruption", "fabric_allow_disruption")
