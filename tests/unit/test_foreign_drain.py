"""A node that somebody else has drained keeps their reason, whatever the standing check finds."""

import pytest

from plugins.module_utils._core.commands import Result
from plugins.module_utils._fabric.catalogue import finding
from plugins.module_utils._probes.standing_check.slurm import OURS, Slurm

FAULT = finding("no_link", None, "mlx5_0:1", "the port is Down")
ACTS = {
    "drain": lambda slurm: slurm.drain(FAULT, may_be_everywhere=False),
    "take room for NHC": lambda slurm: slurm.take_room_for_nhc(FAULT),
    "resume": lambda slurm: slurm.resume(),
}


def updates_by(host, act, reason):
    """What Slurm is told of a node that has this reason."""
    updates = []

    def scontrol(argv):
        updates.append(argv[3])
        return Result(argv, 0, "")

    host.answers.update(sinfo=lambda argv: Result(argv, 0, f"node1|{reason}\n"), scontrol=scontrol)
    ACTS[act](Slurm(host, {"slurm_bin": None, "slurm_node": "node1"}))
    return updates


@pytest.mark.parametrize("act", ACTS)
def test_anothers_reason_is_neither_replaced_nor_cleared(host, act):
    assert updates_by(host, act, "DIMM 3 is to be replaced") == []


@pytest.mark.parametrize(
    ("act", "reason", "update"),
    [
        ("drain", "none", "State=DRAIN"),
        ("drain", f"{OURS}link_flapping on mlx5_0:1: twice", "State=DRAIN"),
        ("take room for NHC", "none", "State=DRAIN"),
        ("resume", f"{OURS}no_link on mlx5_0:1: the port is Down", "State=UNDRAIN"),
    ],
)
def test_a_node_without_anothers_reason_is_changed(host, act, reason, update):
    assert updates_by(host, act, reason) == [update]
