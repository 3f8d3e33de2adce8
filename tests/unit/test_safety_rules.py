"""Rules whose loss would do harm on a fabric, and that no other quick test would miss."""

import pytest
from stand_ins import sysfs

from plugins.module_utils._core import stored
from plugins.module_utils._core.changes import Changes
from plugins.module_utils._core.commands import Result
from plugins.module_utils._core.converge import Transaction, converge
from plugins.module_utils._core.errors import FabricError
from plugins.module_utils._fabric.checks.tracing import Tracer
from plugins.module_utils._fabric.partitions import new_partition
from plugins.module_utils._fabric.retention import retain
from plugins.module_utils._host.facts.gather import read_links

MANAGER_AT = {
    5: "sminfo: sm lid 5 sm guid 0x2c903003178f1, activity count 9 priority 14 state 3 SMINFO_MASTER",
    6: "sminfo: sm lid 6 sm guid 0x2c903003178f2, activity count 9 priority 13 state 2 SMINFO_STANDBY",
}


@pytest.mark.parametrize(
    ("lids", "consent", "stops"),
    [([5], False, False), ([5], True, True), ([5, 6], False, True)],
    ids=["alone", "with consent", "with a standby"],
)
def test_the_only_subnet_manager_is_stopped_only_with_consent(host, lids, consent, stops):
    port = f"{sysfs.add_card(host.root)}/infiniband/mlx5_0/ports/1"
    unit = stored.marked(["[Service]", "ExecStart=/usr/sbin/opensm --config /etc/opensm/opensm.conf"])
    host.put({"/etc/os-release": "ID=debian", "/etc/systemd/system/opensm.service": unit})
    host.put({f"{port}/sm_lid": "0x5", f"{port}/cap_mask": "0xa651e84a"})
    host.put({"/sys/fs/cgroup/system.slice/opensm.service/cgroup.procs": "77"})
    host.install("sminfo", lambda argv: Result(argv, 0, MANAGER_AT[6 if argv[-1] == "6" else 5]))
    host.install("saquery", "".join(f"EndPortLid..............{lid}\n" for lid in lids))
    changes = host.compare("opensm", state="absent", allow_disruption=consent)
    assert ("stop opensm.service" in changes.describe()["changes"]) == stops
    assert any("only subnet manager" in entry["what"] for entry in changes.pending) != stops


@pytest.mark.parametrize(("wanted", "consent", "given"), [(100, False, 40), (100, True, 100), (10, False, 10)])
def test_a_partitions_rate_rises_only_with_consent(wanted, consent, given):
    old, new = ([new_partition("storage", 0x8002, ipoib=True, rate_gbps=rate)] for rate in (40, wanted))
    (partition,), waiting = retain(old, new, lambda _loss: consent)
    assert partition["rate_gbps"] == given
    assert [loss.setting for loss in waiting] == ([] if given == wanted else ["rate_gbps"])


def test_a_rollback_undoes_the_last_step_first(host):
    undone = []

    def compare(host, _options):
        changes = Changes(host)
        for step in ("make the bond", "add its member", "give it the address"):
            changes.add(step, lambda: None, lambda step=step: undone.append(step))
        changes.command("fail", ["missing"])
        return changes

    with pytest.raises(FabricError, match="is restored"):
        converge(host, compare, {}, Transaction())
    assert undone == ["give it the address", "add its member", "make the bond"]


@pytest.mark.parametrize(
    ("actual", "wanted", "codes"),
    [(2044, 2044, []), (1500, 2044, ["mtu_mismatch"]), (4092, 2044, ["mtu_mismatch"]), (2044, 4092, ["mtu_capped"])],
)
def test_a_wrong_mtu_is_a_finding(host, actual, wanted, codes):
    host.put({f"{sysfs.add_card(host.root)}/net/ibp65s0/mtu": actual})
    facts = read_links(host)
    facts["interfaces"][0]["addresses"] = ["10.20.0.1/16"]
    tracer = Tracer("node1", facts, set(), set())
    network = {"name": "default", "type": "ipoib", "pkey": None, "membership": None, "mode": "datagram", "mtu": wanted}
    network.update(dhcp=False, subnets=["10.20.0.0/16"], has_interface=True)
    tracer.trace(network, {"name": "default", "addresses": ["10.20.0.1/16"]}, [0])
    assert [finding["code"] for finding in tracer.findings] == codes
