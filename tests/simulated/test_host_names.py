"""/etc/hosts through whole runs. tests/controller/test_naming.py has the rules."""

import pytest
from fleet.models import MODEL
from scenario.playbooks import with_networks

pytestmark = pytest.mark.long

NAMED = {**MODEL, "fabric_host_names": {"etc_hosts": True}}


def storage_names(cluster):
    rows = map(str.split, cluster.host("node1").read("/etc/hosts").splitlines())
    return {row[-1]: row[0] for row in rows if row[-1].endswith("-ib1")}


def test_names_follow_a_renumbering_host_by_host(bare):
    assert bare.play("site", NAMED).passed().report["pending"] == []
    before, renumbered = storage_names(bare), with_networks(NAMED, {"name": "storage", "subnet": "10.22.0.0/16"})
    assert "node1-ib1" in bare.play("site", renumbered).passed().pending("disruption")
    assert (len(before), storage_names(bare)) == (3, before)

    bare.fail("node3", "unreachable", at="ipoib")
    run = bare.play("site", renumbered, allow_disruption=True).refused()
    assert storage_names(bare) == {"node1-ib1": "10.22.0.1", "node2-ib1": "10.22.0.2", "node3-ib1": "10.21.0.3"}
    assert ("node3-ib1" in run.pending("attention"), run.findings()) == (True, {("host_unreachable", "node3")})

    bare.mend("node3")
    assert bare.play("site", renumbered, allow_disruption=True).passed().report["pending"] == []
    assert storage_names(bare)["node3-ib1"] == "10.22.0.3"


def test_a_host_that_has_left_keeps_its_names_until_pruned(bare):
    bare.provision(NAMED)
    bare.play("plan", NAMED).passed()
    stale, in_dns = {**NAMED, "fabric_hosts": "node1,node2"}, bare.output / "names/ib.internal.zone"
    assert bare.play("site", stale, allow_disruption=True).passed().report["pending"] == []
    assert "node3-ib1" in storage_names(bare) and "node3-ib1" in in_dns.read_text()
    bare.play("site", stale, prune_members=True).passed()
    assert "node3-ib1" not in storage_names(bare) and "node3-ib1" not in in_dns.read_text()
