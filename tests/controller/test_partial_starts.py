"""A command line that leaves out the first step must not pass for a run that had nothing to do."""

import pytest

HOSTS = """\
all:
  hosts: {node1: {ansible_ssh_executable: "false", ansible_python_interpreter: "{{ ansible_playbook_python }}"}}
  vars: {fabric_networks: [], fabric_subnet_managers: []}
"""


@pytest.mark.parametrize("arguments", [("--skip-tags", "always"), ("--start-at-task", "Configure the interf*")])
def test_it_is_refused(playbook, tmp_path, arguments):
    (tmp_path / "hosts.yml").write_text(HOSTS)
    code, output, _report = playbook("site", "-i", "hosts.yml", *arguments)
    assert code and f"{arguments[0]} " in output and "use --tags or --limit" in output, output


def test_ones_own_playbook_may_start_after_ours(run_program, tmp_path):
    (tmp_path / "hosts.yml").write_text(HOSTS)
    (tmp_path / "own.yml").write_text(
        "- import_playbook: fabricops.rdma.site\n"
        "- {hosts: all, connection: local, tasks: [{name: Mount the scratch, debug: {msg: mounted}}]}\n"
    )
    assert "mounted" in run_program("ansible-playbook", "-i", "hosts.yml", "own.yml", "--start-at-task", "Mount the*")
