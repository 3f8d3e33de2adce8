"""site through ansible-runner, as AWX runs it: in slices after an unsliced step, and whole."""

import json
import shutil

import ansible_runner
import yaml
from lab import places
from scenario import guests
from scenario.playbooks import example_model

LAB = json.loads((places.INVENTORY / "hosts.json").read_text())["all"]
TEMPLATES = {
    entry["name"]: entry
    for entry in yaml.safe_load((places.PROJECT / "examples/awx/objects.yml").read_text())["job_templates"]
}


def launch(template, hosts, folder, artifacts=None):
    """A slice's inventory has every group, but only its own hosts. Nothing is kept between jobs."""
    job, folder = TEMPLATES[template], folder / "-".join([*template.split(), *hosts])
    groups = {name: {"hosts": {h: {} for h in group["hosts"] if h in hosts}} for name, group in LAB["children"].items()}
    inventory = {"hosts": {host: LAB["hosts"][host] for host in hosts}, "children": groups}
    shutil.copytree(places.PROJECT / "examples/awx/project", folder / "project")
    survey = {question["variable"]: question["default"] for question in job.get("survey_spec", {}).get("spec", [])}
    runner = ansible_runner.run(
        private_data_dir=str(folder),
        playbook=job["playbook"],
        inventory={"all": {**inventory, "vars": {**LAB["vars"], **example_model()}}},
        extravars={**job["extra_vars"], "fabric_output_dir": str(folder / "output"), **survey, **(artifacts or {})},
        cmdline=f"--skip-tags {job['skip_tags']}" if "skip_tags" in job else None,
        quiet=True,
    )
    assert runner.rc == 0, runner.stdout.read()[-5000:]
    (stats,) = (event["event_data"] for event in runner.events if event["event"] == "playbook_on_stats")
    return stats


def test_slices_and_then_the_whole(tmp_path):
    report = launch("Fabric subnet managers", guests.NODES, tmp_path)["artifact_data"]["fabric_report"]
    assert (report["verdict"], report["passed"]) == ("not_verified", False)
    assert guests.addresses("node3") == set()
    managers = [guests.sh(guest, "cat /etc/opensm/partitions.conf; pgrep -x opensm") for guest in guests.NODES[:2]]

    artifacts = {}
    for hosts in (["node1", "node3"], ["node2"]):
        stats = launch("Fabric hosts", hosts, tmp_path)
        artifacts.update(stats["artifact_data"])
        assert set(stats["changed"]) == set(hosts)
        assert stats["artifact_data"]["fabric_report"]["hosts"] == len(hosts)
    assert [
        guests.sh(guest, "cat /etc/opensm/partitions.conf; pgrep -x opensm") for guest in guests.NODES[:2]
    ] == managers
    guests.reaches("node3", "10.21.0.2", 4092)
    merged = launch("Fabric merge", guests.NODES, tmp_path, artifacts)["artifact_data"]["fabric_report"]
    assert (merged["passed"], merged["hosts"]) == (True, 3)

    stats = launch("Fabric site", guests.NODES, tmp_path)
    report = stats["artifact_data"]["fabric_report"]
    assert (stats["changed"], report["passed"], report["hosts"], set(report["tests"])) == ({}, True, 3, {"passed"})
