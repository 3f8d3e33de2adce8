"""The example pipelines fit their services' schemas, and their own script lines run on the simulated cluster."""

import shlex
import shutil
import subprocess
import sys

import pytest
import yaml
from fetched import pypi
from fleet.cluster import Cluster
from fleet.models import MODEL
from lab.chroots import Chroot
from lab.places import PROJECT

pytestmark = pytest.mark.long
GITHUB, GITLAB = (PROJECT / "examples/ci" / name for name in ("github-actions.yml", "gitlab-ci.yml"))
LOG_IN = "ansible all -i head1, -u root -m raw -a 'echo logged in' --ssh-extra-args=\"$TO_SSHD\""


class Runner:
    """A new machine of the CI service, with a checkout of a site's repository."""

    def __init__(self, folder, cluster):
        self.checkout, self.temporary = folder / "checkout", folder / "temporary"
        for path in (self.checkout / "inventory", self.temporary):
            path.mkdir(parents=True)
        (self.checkout / "inventory/hosts.yml").write_text(yaml.safe_dump(cluster.inventory(MODEL)))
        collections = [{"name": str(PROJECT), "type": "dir"}]
        (self.checkout / "requirements.yml").write_text(yaml.safe_dump({"collections": collections}))
        subprocess.run([sys.executable, "-m", "venv", folder / "python"], check=True)
        self.variables = {**cluster.environment(), "PATH": f"{folder}/python/bin:/usr/bin:/bin"}
        self.variables.update(ANSIBLE_HOME=str(folder / "ansible"), TMPDIR=str(self.temporary))
        del self.variables["ANSIBLE_COLLECTIONS_PATH"]

    def sh(self, script, **variables):
        environment = {**self.variables, **variables}
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.run(
            ["bash", "-ec", script], cwd=self.checkout, env=environment, text=True, check=False, **streams
        )

    def files(self, *patterns):
        return {path.name for pattern in patterns for path in self.checkout.glob(pattern)}


@pytest.fixture(scope="module")
def sshd(tmp_path_factory):
    """A real one, behind a pipe. Gives the two secrets, as a form trims them, and the options that lead ssh to it."""
    with Chroot.made(tmp_path_factory.mktemp("sshd")) as host:
        host.sh(
            "cd /mnt; for name in user host; do ssh-keygen -q -t ed25519 -N '' -f $name; done; mkdir -p /run/sshd; "
            "install -D -m 600 user.pub /root/.ssh/authorized_keys; usermod -p '*' root"
        )
        secrets = {
            "SSH_PRIVATE_KEY": host.sh("cat /mnt/user"),
            "SSH_KNOWN_HOSTS": "head1 " + host.sh("cat /mnt/host.pub"),
        }
        proxy = shlex.join(host.command("/usr/sbin/sshd -i -f /dev/null -h /mnt/host"))
        yield secrets, shlex.join(["-o", f"ProxyCommand={proxy}", "-o", "ControlPath=none"])


@pytest.mark.parametrize(("schema", "path"), [("vendor.github-workflows", GITHUB), ("vendor.gitlab-ci", GITLAB)])
def test_a_pipeline_fits_its_services_schema(schema, path):
    subprocess.run(
        [pypi.programs("check-jsonschema") / "check-jsonschema", "--builtin-schema", schema, path], check=True
    )


def run_github_job(runner, name, secrets):
    """Give the names of the steps that failed. The test's failures skip no step of these jobs."""
    workflow, failed = yaml.safe_load(GITHUB.read_text()), []
    exported = runner.temporary / "exported"
    exported.touch()
    runner.variables.update(workflow["env"], RUNNER_TEMP=str(runner.temporary), GITHUB_ENV=str(exported))
    for step in workflow["jobs"][name]["steps"]:
        if "run" not in step:
            continue
        own = {key: secrets[text.strip("${} ").removeprefix("secrets.")] for key, text in step.get("env", {}).items()}
        result = runner.sh(step["run"], **own)
        print(result.stdout)
        if result.returncode:
            failed.append(step["name"])
        runner.variables.update(line.split("=", 1) for line in exported.read_text().splitlines())
    return failed


def test_githubs_plan_needs_no_secret(tmp_path):
    runner = Runner(tmp_path, Cluster(tmp_path, 2))
    assert run_github_job(runner, "plan", {}) == []
    assert runner.files("fabric-output/*") == {"plan.json"}


def test_githubs_nightly_job_logs_in_and_keeps_the_reports_of_a_failure(tmp_path, sshd):
    (secrets, to_sshd), cluster = sshd, Cluster(tmp_path, 3).provision(MODEL)
    cluster.pull_cable("node3")
    runner = Runner(tmp_path, cluster)
    assert "Test the fabric" in run_github_job(runner, "fabric", secrets)
    assert "logged in" in runner.sh(f".venv/bin/{LOG_IN}", TO_SSHD=to_sshd).stdout

    kept = {}
    for step in yaml.safe_load(GITHUB.read_text())["jobs"]["fabric"]["steps"]:
        if step.get("if") == "always()":
            pattern = step["with"].get("path") or step["with"]["report_paths"]
            kept[step["uses"].partition("@")[0]] = runner.files(pattern)
    assert kept == {
        "actions/cache/save": {"counters-default.json"},
        "mikepenz/action-junit-report": {"drift.xml", "verify.xml"},
        "actions/upload-artifact": {"fabric-output"},
    }


def gitlab_job(name):
    jobs = yaml.safe_load(GITLAB.read_text())
    return {**gitlab_job(jobs[name]["extends"]), **jobs[name]} if "extends" in jobs[name] else jobs[name]


def run_gitlab_job(runner, name, then="", **variables):
    shutil.rmtree(runner.checkout / "fabric-output", ignore_errors=True)
    job = gitlab_job(name)
    return runner.sh("\n".join([*job["before_script"], job["script"], then]), **variables)


def test_gitlabs_jobs_provision_log_in_and_keep_the_reports_of_a_failure(tmp_path, sshd):
    (secrets, to_sshd), cluster = sshd, Cluster(tmp_path, 3)
    runner = Runner(tmp_path, cluster)
    planned = run_gitlab_job(runner, "plan")
    assert planned.returncode == 0, planned.stdout
    assert "SSH_PRIVATE_KEY: is not among the variables" in run_gitlab_job(runner, "drift").stdout

    for name, text in secrets.items():
        (tmp_path / name).write_text(text)
        runner.variables[name] = str(tmp_path / name)
    applied = run_gitlab_job(runner, "site", then=LOG_IN, TO_SSHD=to_sshd)
    assert "site passed: 3 hosts" in applied.stdout
    assert "logged in" in applied.stdout

    cluster.pull_cable("node3")
    job = gitlab_job("verify")
    assert run_gitlab_job(runner, "verify").returncode != 0
    assert job["artifacts"]["when"] == job["cache"]["when"] == "always"
    assert runner.files(job["artifacts"]["reports"]["junit"]) == {"verify.xml"}
    assert runner.files(*job["cache"]["paths"]) == {"counters-default.json"}
