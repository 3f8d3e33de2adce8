"""Installing the collection as a user does, and the files for AWX and CI."""

import os
import re
import shutil
import tarfile

import pytest
import yaml
from fleet.cluster import Cluster
from fleet.models import MODEL
from lab.places import PROJECT


@pytest.fixture
def archive(tmp_path, run_program):
    run_program("ansible-galaxy", "collection", "build", PROJECT)
    return next(tmp_path.glob("fabricops-rdma-*.tar.gz"))


@pytest.fixture
def assert_site_runs_from(tmp_path, run_program):
    def check(source):
        argv, env = Cluster(tmp_path, 2).command("site", MODEL)
        env["ANSIBLE_COLLECTIONS_PATH"] = str(tmp_path / "installed")
        run_program("ansible-galaxy", "collection", "install", source, env=env)
        assert "site passed: 2 hosts" in run_program(*argv, env=env)

    return check


def test_the_archive_holds_the_product_alone_and_installs(archive, assert_site_runs_from):
    with tarfile.open(archive) as content:
        names = content.getnames()
    assert {name.split("/")[0] for name in names} == {
        *("MANIFEST.json", "FILES.json", "README.md", "CHANGELOG.md", "LICENSE", "requirements.txt"),
        *("changelogs", "docs", "examples", "meta", "playbooks", "plugins", "roles"),
    }
    assert [name for name in names if "cache_" in name or "__pycache__" in name] == []
    assert_site_runs_from(archive)


def test_no_private_plugin_is_listed_or_announced(run_program):
    listed = re.findall(
        r"^fabricops\.rdma\.(\w+)", run_program("ansible-doc", "--list", "fabricops.rdma"), re.MULTILINE
    )
    assert listed == sorted(path.stem for path in PROJECT.glob("plugins/modules/[a-z]*.py"))
    assert r"fabricops\.rdma\.\_" not in (PROJECT / "CHANGELOG.md").read_text()


def test_it_installs_from_git(tmp_path, run_program, assert_site_runs_from):
    shutil.copytree(PROJECT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "__pycache__", "output"))
    for words in (
        ["init"],
        ["add", "."],
        ["-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m."],
    ):
        run_program("git", "-C", "source", *words)
    assert_site_runs_from(f"git+file://{tmp_path}/source")


@pytest.mark.skipif(not os.environ.get("GALAXY_IMPORTER_PYTHON"), reason="make cores installs galaxy-importer")
def test_galaxy_importer_accepts_the_archive(archive, run_program):
    python = os.environ["GALAXY_IMPORTER_PYTHON"]
    env = {**os.environ, "PATH": f"{os.path.dirname(python)}:{os.environ['PATH']}"}
    output = run_program(python, "-m", "galaxy_importer.main", archive, env=env)
    assert "Importer processing completed successfully" in output
    complaints = [line for line in output.splitlines() if line.startswith(("ERROR", "WARNING"))]
    # It lints without installing, and so cannot follow the AWX example's imports of the collection's playbooks.
    # Nor does it have awx.awx.
    expected = r"Failed to find fabricops\.rdma\.\w+ playbook|awx\.awx\."
    assert [line for line in complaints if not re.search(expected, line)] == []


def test_ansible_builder_accepts_the_execution_environment(archive, tmp_path, run_program):
    shutil.copy(PROJECT / "examples/awx/execution-environment.yml", tmp_path)
    run_program("ansible-builder", "create")
    assert (tmp_path / "context/_build/collections" / archive.name).exists()
    assert "netaddr" in run_program("ansible-builder", "introspect", PROJECT.parents[2])


@pytest.mark.parametrize(("index", "names"), [(0, ("site", "site", "merge")), (1, ("plan", "drift", "site", "verify"))])
def test_a_workflow_names_templates_and_playbooks_that_exist(index, names):
    objects = yaml.safe_load((PROJECT / "examples/awx/objects.yml").read_text())
    playbooks = {job["name"]: PROJECT / "examples/awx/project" / job["playbook"] for job in objects["job_templates"]}
    steps = [node["unified_job_template"] for node in objects["workflow_job_templates"][index]["workflow_nodes"]]
    imported = [
        yaml.safe_load(playbooks[step["name"]].read_text())[0] for step in steps if step["type"] == "job_template"
    ]
    assert [play["ansible.builtin.import_playbook"] for play in imported] == [
        f"fabricops.rdma.{name}" for name in names
    ]


@pytest.mark.parametrize("name", ["github-actions.yml", "gitlab-ci.yml"])
def test_a_pipeline_publishes_what_the_playbooks_write(name):
    assert "fabric-output/*.xml" in str(yaml.safe_load((PROJECT / "examples/ci" / name).read_text()))
