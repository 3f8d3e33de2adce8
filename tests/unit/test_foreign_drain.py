"""A node that somebody else has drained keeps their reason, whatever the standing check finds."""

import pytest
from fleet.standing_check import sinfo_line

from plugins.module_utils._core.commands import Result
from plugins.module_utils._fabric.catalogue import finding
from plugins.module_utils._probes.standing_check.slurm import OURS, Slurm

FAULT = finding("no_link", None, "mlx5_0:1", "the port is Down")
ACTS = {
    "drain": lambda slurm: slurm.drain(FAULT, may_be_everywhere=False),
    "take room for NHC": lambda slurm: slurm.take_room_for_nhc(FAULT),
    "resume": lambda slurm: slurm.resume(),
}


def updates_by(host, act, reason, state=None):
    """What Slurm is told of a node that has this reason."""
    updates = []

    def scontrol(argv):
        updates.append(argv[3])
        return Result(argv, 0, "")

    line = f"node1|{state}|{reason}\n" if state else sinfo_line("node1", reason)
    host.answers.update(sinfo=lambda argv: Result(argv, 0, line), scontrol=scontrol)
    ACTS[act](Slurm(host, {"slurm_bin": None, "slurm_node": "node1"}))
    return updates


@pytest.mark.parametrize("state", ["drained", "draining", "down*", "fail", "reboot", "mixed@"])
@pytest.mark.parametrize("act", ACTS)
def test_anothers_reason_is_neither_replaced_nor_cleared(host, act, state):
    assert updates_by(host, act, "DIMM 3 is to be replaced", state) == []


@pytest.mark.parametrize("state", ["idle", "idle*", "mixed-", "allocated"])
@pytest.mark.parametrize("reason", ["DIMM 3 is to be replaced", f"{OURS}no_link on mlx5_0:1: the port is Down"])
def test_a_reason_that_slurm_has_kept_after_a_resume_does_not_keep_a_faulty_node_in_service(host, reason, state):
    assert updates_by(host, "drain", reason, state) == ["State=DRAIN"]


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
