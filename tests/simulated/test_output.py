"""What a run tells the person who started it."""

import pytest
from fleet import catalogue, steps
from fleet.cluster import Cluster
from fleet.models import WITH_STANDBY

pytestmark = pytest.mark.long

LIMITS = "/etc/security/limits.d/99-fabricops-rdma.conf"
BACKWARDS = [f"{card.slot}.0" for card in reversed(catalogue.RAILS)]
COMPUTE = {"name": "compute", "pkey": 0x7FFF, "subnet": "10.20.0.0/16", "rails": BACKWARDS}
RAILS = {"fabric_subnet_managers": ["gpu1"], "fabric_host_number": "name", "fabric_networks": [COMPUTE]}


def test_the_summary_says_what_changed_and_which_managers_were_restarted(working):
    model = {**WITH_STANDBY, "fabric_memlock": "64G", "fabric_opensm_options": {"routing_engine": "updn"}}
    run = working.play("site", model).passed()
    assert f"CHANGED\n  node[1-3]: memlock: update {LIMITS}" in run.text
    assert "SUBNET MANAGERS\n  node[1-2]: restarted\n" in run.text
    assert "Keep the failure" not in run.text
    assert "Validating" not in run.text


def test_drift_shows_the_differing_line(working):
    host = working.host("node2")
    host.write(LIMITS, host.read(LIMITS).replace("* - memlock unlimited", "* - memlock 64"))
    working.play("drift", WITH_STANDBY).refused("it has `* - memlock 64` in place of `* - memlock unlimited`")


def test_a_run_that_skips_verification_does_not_say_passed(working):
    run = working.play("site", WITH_STANDBY, "--skip-tags", "verify").passed()
    assert ("site NOT VERIFIED" in run.text, "passed" in run.text, run.report["level"]) == (True, False, None)
    assert "<h1>site NOT VERIFIED</h1>" in (working.output / "site.html").read_text()
    assert "no traffic was tested" in (working.output / "site.xml").read_text()


def test_virtual_functions_need_a_manager_that_serves_them(working):
    run = working.play("drift", {**WITH_STANDBY, "fabric_sriov": 4})
    assert run.findings("warning") == {("virtual_functions_unserved", None)}


@pytest.fixture
def gpu_nodes(tmp_path):
    """gpu1 alone has a storage card, which the fabric does not use."""
    shapes = {"gpu1": catalogue.GPU_NODE, **dict.fromkeys(("gpu2", "gpu3"), catalogue.Shape(cards=catalogue.RAILS))}
    return Cluster(tmp_path, shapes).provision(RAILS)


def table_of(run):
    return [" ".join(line.split()[:4]) for line in run.text.strip().split("\nSubnet managers:")[0].splitlines()[1:]]


def test_like_hosts_are_one_line_and_rows_are_in_rail_order(gpu_nodes):
    assert table_of(gpu_nodes.verify(RAILS, verify="quick")) == ["gpu[1-3] 8 active 400"]
    for port in (2, 3, 5):
        gpu_nodes.pull_cable("gpu2", port)
    in_pci_order = ["gpu2 ibp64s0:1 down -", "gpu2 ibp79s0:1 down -", "gpu2 ibp154s0:1 down -"]
    assert table_of(gpu_nodes.verify(RAILS, verify="quick")) == ["gpu[1,3] 8 active 400", *reversed(in_pci_order)]
    assert [row for row in table_of(gpu_nodes.verify({}, verify="quick")) if "down" in row] == in_pci_order


def test_a_tenant_on_eight_rails_is_one_line_for_each_change(gpu_nodes):
    red = {"name": "red", "pkey": 0x8010, "subnet": "10.30.0.0/16", "rails": BACKWARDS, "tenant": "gpu2,gpu3"}
    run = steps.site(gpu_nodes, RAILS, networks=[{**COMPUTE, "members": "gpu1", "limited_members": "all"}, red])
    assert "PENDING\n  fabric: gpu[2-3] and ALL would become a limited member of partition Default" in run.text
    assert (len(run.report["pending"]), " 1 pending" in run.text, "0x021b" in run.text) == (1, True, False)
    assert "gpu1: opensm: update /etc/opensm/partitions.conf; reload opensm.service\n" in run.text
    assert "configure ib[0-7].8010: start" in " ".join(run.text.split())
    run = steps.site(gpu_nodes, RAILS)
    assert "gpu[2-3]: ib[0-7].8010 would be removed" in run.text
    assert f" {run.text.count('(needs ')} pending" in run.text


def test_a_switchs_manager_gets_a_note_only_if_the_model_needs_something_of_it(bare):
    bare.start_switch_manager()
    on_a_switch, (default, storage) = {**WITH_STANDBY, "fabric_subnet_managers": []}, WITH_STANDBY["fabric_networks"]
    assert "NOTES" not in steps.site(bare, on_a_switch, networks=[default]).passed().text
    assert "partitions-default.conf" in str(steps.site(bare, on_a_switch, networks=[default, storage]).report["notes"])
