"""The real modules of awx.awx create the example's objects, whose workflows then run on the simulated cluster."""

import json
import os
import shutil
import subprocess
from collections import Counter

import ansible_runner
import pytest
import yaml
from fetched import pypi
from fleet.cluster import Cluster
from fleet.models import WITH_STANDBY
from lab.places import PROJECT
from stand_ins.awx import Awx, serving

pytestmark = pytest.mark.long
EXAMPLE = PROJECT / "examples/awx"
KEY = "the key's first line\nand its second\n"
WITHOUT_STORAGE = {**WITH_STANDBY, "fabric_networks": WITH_STANDBY["fabric_networks"][:1]}


@pytest.fixture(scope="module")
def awx(tmp_path_factory):
    """After configure.yml has run twice."""
    folder, server = tmp_path_factory.mktemp("awx"), Awx()
    (folder / "key").write_text(KEY)
    given = f"repository=https://example.org/fabric.git image=fabric ssh_user=admin ssh_key_file={folder}/key"
    collections = pypi.unpacked("ansible==10.7.0")  # The last that has awx.awx 24.6.1 and runs on Python 3.10.
    counts = []
    with serving(server) as url:
        variables = {"CONTROLLER_HOST": url, "CONTROLLER_OAUTH_TOKEN": "token", "ANSIBLE_COLLECTIONS_PATH": collections}
        for _run in range(2):
            command = ["ansible-playbook", EXAMPLE / "configure.yml", "-e", given]
            environment = {**os.environ, **variables, "no_proxy": "127.0.0.1"}
            result = subprocess.run(command, env=environment, input="", capture_output=True, text=True, check=False)
            assert result.returncode == 0, result.stdout + result.stderr
            counts.append(Counter(entry["type"] for entry in server.objects.values() if entry["type"] != "update"))
    assert counts[0] == counts[1]
    return server


def mounted_folder(awx, template):
    """Where the template's pod has the claim of volume.yml."""
    claim = yaml.safe_load((EXAMPLE / "volume.yml").read_text())["items"][0]["metadata"]["name"]
    (group,) = awx.linked_to(template, "instance_groups")
    pod = yaml.safe_load(group["pod_spec_override"])["spec"]
    (volume,) = (entry["name"] for entry in pod["volumes"] if entry["persistentVolumeClaim"]["claimName"] == claim)
    return next(entry["mountPath"] for entry in pod["containers"][0]["volumeMounts"] if entry["name"] == volume)


def survey_defaults(awx, template):
    questions = awx.surveys[template["id"]]["spec"] if template.get("survey_enabled") else []
    return {question["variable"]: question["default"] for question in questions}


class Workflow:
    """Runs one as AWX 24.6.1 does, and approves what it is asked to. The cluster's output folder is the volume."""

    def __init__(self, awx, cluster, model):
        self.awx, self.cluster, self.model, self.statuses = awx, cluster, model, {}

    def launch(self, name, **answers):
        (workflow,) = self.awx.find("workflow_job_templates", name=name)
        asked = survey_defaults(self.awx, workflow)
        assert set(answers) <= set(asked)
        node, artifacts = self.awx.find("workflow_job_template_nodes", workflow_job_template=workflow["id"])[0], {}
        while node:
            template, passed = self.awx.objects[node["unified_job_template"]], True
            if template["type"] == "job_template":
                passed, left = self.run_template(template, {**artifacts, **asked, **answers})
                artifacts.update(left)
            self.statuses[node["identifier"]] = passed
            following = self.awx.linked_to(node, "success_nodes" if passed else "failure_nodes")
            node = next(iter(following + self.awx.linked_to(node, "always_nodes")), None)
        return self.statuses

    def run_template(self, template, given):
        variables = {**json.loads(template["extra_vars"]), **survey_defaults(self.awx, template), **given}
        if variables.get("fabric_output_dir") == mounted_folder(self.awx, template):
            variables["fabric_output_dir"] = str(self.cluster.output)
        count = min(template.get("job_slice_count", 1), len(self.cluster.names))
        variables["awx_workflow_job_id"] = 11 if count > 1 else 10  # A sliced job is a workflow of its own.
        passed, artifacts = True, {}
        for number in range(count):
            runner = self.run_job(template, self.cluster.names[number::count], variables)
            passed &= runner.rc == 0
            (stats,) = (event["event_data"] for event in runner.events if event["event"] == "playbook_on_stats")
            artifacts.update(stats["artifact_data"])
        return passed, artifacts

    def run_job(self, template, hosts, variables):
        inventory, folder = self.cluster.inventory(self.model), self.cluster.folder / "job"
        for group in inventory["all"]["children"].values():
            group["hosts"] = {host: own for host, own in group["hosts"].items() if host in hosts}
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(EXAMPLE / "project", folder / "project")
        return ansible_runner.run(
            private_data_dir=str(folder),
            playbook=template["playbook"],
            inventory=inventory,
            extravars=variables,
            envvars=self.cluster.environment(),
            cmdline=f"--skip-tags {template['skip_tags']}" if "skip_tags" in template else None,
        )


def test_every_template_can_log_in_to_the_hosts(awx):
    (machine,) = awx.find("credential_types", name="Machine")
    templates = awx.find("job_templates")
    assert len(templates) == 7
    for template in templates:
        (credential,) = awx.linked_to(template, "credentials")
        assert credential["credential_type"] == machine["id"]
        assert credential["inputs"] == {"username": "admin", "ssh_key_data": KEY}


def test_a_change_gets_the_workflows_consent_and_leaves_its_reports_on_the_volume(awx, tmp_path):
    cluster = Cluster(tmp_path, 2).provision(WITH_STANDBY)
    statuses = Workflow(awx, cluster, WITHOUT_STORAGE).launch("Fabric change", fabric_allow_disruption="yes")
    assert statuses == {"plan": True, "drift": False, "approval": True, "site": True, "verify": True}
    assert not cluster.reaches("node1", "10.21.0.2")
    kept = {path.name for path in cluster.output.iterdir()}
    assert {"plan.json", "drift.html", "site.html", "verify.html", "counters-default.json", "topology.conf"} <= kept


def test_a_change_in_slices_without_consent_interrupts_nothing_and_is_merged(awx, tmp_path):
    cluster = Cluster(tmp_path, 2).provision(WITH_STANDBY)
    statuses = Workflow(awx, cluster, WITHOUT_STORAGE).launch("Fabric change in slices")
    assert statuses == {"managers": True, "hosts": True, "merge": True}
    assert cluster.reaches("node1", "10.21.0.2")
    merged = json.loads((cluster.output / "merge.json").read_text())
    assert sorted(merged["hosts"]) == cluster.names
    assert merged["pending"]
