"""A job in slices, as AWX runs it, and the merge of their reports."""

import json

import ansible_runner
import pytest
from fleet.cluster import Cluster
from fleet.models import WITH_STANDBY

from plugins.plugin_utils._report.jobs import PIPELINE_IDS

pytestmark = pytest.mark.long

SLICES = (["node1", "node3"], ["node2", "node4"])


def launch(cluster, playbook, hosts, **variables):
    """Each job has an inventory and a folder of its own. Give its exit code and its artifacts."""
    inventory, folder = cluster.inventory(WITH_STANDBY), cluster.folder / "-".join([playbook, *hosts])
    for group in inventory["all"]["children"].values():
        group["hosts"] = {host: own for host, own in group["hosts"].items() if host in hosts}
    (folder / "project").mkdir(parents=True, exist_ok=True)
    runner = ansible_runner.run(
        private_data_dir=str(folder),
        playbook=f"fabricops.rdma.{playbook}",
        inventory=inventory,
        extravars=variables,
        envvars=cluster.environment(),
        quiet=True,
        suppress_env_files=True,  # It would keep the variables for the next job.
    )
    (stats,) = (event["event_data"] for event in runner.events if event["event"] == "playbook_on_stats")
    return runner.rc, stats["artifact_data"]


@pytest.fixture(scope="module")
def sliced(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("sliced"), 4).provision(WITH_STANDBY)
    variables = {"fabric_partial_inventory": True, "awx_workflow_job_id": 12}
    return cluster, [launch(cluster, "verify", hosts, **variables)[1] for hosts in SLICES]


@pytest.fixture(autouse=True)
def outside_any_pipeline(monkeypatch):
    for name in PIPELINE_IDS:
        monkeypatch.delenv(name, raising=False)


def test_the_slices_artifacts_give_one_verdict_which_fails_without_one_of_them(sliced):
    cluster, (first, second) = sliced
    code, merged = launch(cluster, "merge", cluster.names, **{**first, **second}, awx_workflow_job_id=10)
    assert (code, merged["fabric_report"]["hosts"], merged["fabric_report"]["ports"]["proven"]) == (0, 4, 4)
    code, merged = launch(cluster, "merge", cluster.names, **first)
    assert (code, merged["fabric_report"]["finding_counts"]) == (2, {"slice_missing": 1})
    assert merged["fabric_report"]["failed_hosts"] == SLICES[1]


def test_report_files_are_merged_and_an_old_one_stands_in_for_no_slice(sliced):
    cluster, _artifacts = sliced
    pattern = "verify-*/project/fabric-output/verify.json"
    run = cluster.play("merge", WITH_STANDBY, merge_reports=str(cluster.folder / pattern)).passed()
    assert (sorted(run.report["hosts"]), run.report["playbook"]) == (cluster.names, "verify")
    assert run.report["job"] == "awx-12"
    path = next(cluster.folder.glob(pattern))
    path.write_text(json.dumps({**json.loads(path.read_text()), "started": "2020-01-01T00:00:00Z"}))
    run = cluster.play("merge", WITH_STANDBY, merge_reports=str(cluster.folder / pattern)).refused()
    assert run.findings() == {("slice_missing", None)}
    assert f"LEFT OUT\n  {path}: it ended" in run.text


def test_slices_that_are_not_verified_fail_no_merge_and_only_this_jobs_count(working):
    for name, hosts in (("a", "node1,node2"), ("b", "node3")):
        folder = str(working.folder / name)
        working.play("site", WITH_STANDBY, "--check", "--limit", hosts, output_dir=folder, job_id=7).passed()
    pattern = str(working.folder / "[ab]/site.json")
    report = working.play("merge", WITH_STANDBY, merge_reports=pattern, job_id="7").passed().report
    assert (report["verdict"], report["passed"]) == ("not_verified", False)
    working.play("merge", WITH_STANDBY, merge_reports=pattern, job_id=8).refused("it is of job 7, and this is job 8")


@pytest.mark.parametrize("typed", ["42\n", "nightly: 7", "[7]"])
def test_merge_reads_a_jobs_id_as_its_slices_do(working, typed):
    working.verify(WITH_STANDBY, job_id=typed, verify="quick").passed()
    run = working.play("merge", WITH_STANDBY, job_id=typed, merge_reports=str(working.output / "verify.json"))
    assert run.passed().report["job"] == typed.strip()
