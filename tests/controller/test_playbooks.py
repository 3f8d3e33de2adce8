"""The real playbooks, on inventories as people write them, as far as they contact no host."""

import json
import re

import pytest

CLEAN = """\
all:
  hosts:
    node1: {ansible_host: 10.1.0.1}
    node2: {ansible_host: 10.1.0.2}
  vars:
    fabric_subnet_managers: [node1]
    fabric_management_subnet: 10.1.0.0/16
    fabric_networks:
      - {name: storage, pkey: 0x8002, subnet: 10.21.0.0/16, mtu: 4092}
"""
NETWORKS = '[{"name": "storage", "pkey": "0x8002", "subnet": "10.21.0.0/16", "mtu": "4092"}]'
INI_HOSTS = 'node1 ansible_host=10.1.0.1\nnode2 fabric_host_number="{{ inventory_hostname[4:] }}"\n'
FLAT = ["fabric_subnet_managers=node1", "fabric_management_subnet=10.1.0.0/255.255.0.0"]


@pytest.mark.parametrize(
    ("name", "text", "extra"),
    [
        ("windows.yml", "\ufeff" + CLEAN.replace("\n", "\r\n"), []),
        ("hosts.ini", "\r\n".join([INI_HOSTS, "[all:vars]", *FLAT, f"fabric_networks={NETWORKS}"]), []),
        ("hosts.ini", INI_HOSTS, ["-e", " ".join([*FLAT, f"fabric_networks='{NETWORKS}'"])]),
    ],
    ids=["CRLF and a byte-order mark", "INI", "extra variables"],
)
def test_every_form_of_inventory_gives_the_same_plan(playbook, tmp_path, name, text, extra):
    (tmp_path / "clean.yml").write_text(CLEAN)
    (tmp_path / name).write_bytes(text.encode())
    clean = playbook("plan", "-i", "clean.yml")[2]
    assert clean["hosts"]["node2"]["addresses"] == {"storage": ["10.21.0.2/16"]}
    code, output, typed = playbook("plan", "-i", name, "--limit", "node2", *extra)
    assert (code, typed) == (0, clean), output


def test_a_wrong_model_stops_site_before_any_host_is_contacted(playbook, tmp_path):
    (tmp_path / "hosts.yml").write_text(CLEAN.replace("0x8002", "8002"))
    code, output, _report = playbook("site", "-i", "hosts.yml", "-e", "ansible_ssh_executable=false")
    assert (code, "ambiguous" in output, "Read the host's state" in output) == (2, True, False), output


def test_too_many_hosts_for_all_pairs_stop_site_before_any_is_contacted(playbook, tmp_path):
    (tmp_path / "hosts.ini").write_text("node[1:513]\n")
    model = "{fabric_networks: [], fabric_subnet_managers: [], fabric_verify: {all_pairs: true}}"
    code, output, _report = playbook("site", "-i", "hosts.ini", "-e", model, "-e", "ansible_ssh_executable=false")
    assert (code, "512 hosts at most" in output, "Read the host's state" in output) == (2, True, False), output


def test_an_inventory_that_cannot_be_read_does_not_pass(playbook, tmp_path):
    (tmp_path / "hosts.yml").write_text(CLEAN.replace("  ", "\t"))
    code, output, _report = playbook("drift", "-i", "hosts.yml")
    assert (code, "The inventory has no host" in output) == (2, True), output


@pytest.mark.parametrize(
    ("of_the_switch", "of_all"),
    [
        ('{ansible_user: "{{ in_the_vault }}"}', ""),
        ("{ansible_connection: not.installed.network_cli}", ""),
        ("{}", '    ansible_become: true\n    ansible_become_password: "{{ in_the_vault }}"\n'),
    ],
    ids=["no vault", "no such connection", "no vault for any host"],
)
def test_plan_needs_no_hosts_connection(playbook, tmp_path, of_the_switch, of_all):
    text = CLEAN.replace("  hosts:\n", f"  hosts:\n    switch1: {of_the_switch}\n")
    (tmp_path / "hosts.yml").write_text(f"{text}    fabric_hosts: node*\n{of_all}")
    code, output, plan = playbook("plan", "-i", "hosts.yml")
    assert (code, list(plan["hosts"])) == (0, ["node1", "node2"]), output


def test_play_variables_are_each_hosts_own(run_program, tmp_path):
    (tmp_path / "hosts.yml").write_text(CLEAN.replace("10.1.0.2}", "10.1.0.2, number: 9}"))
    (tmp_path / "own.yml").write_text(
        "- import_playbook: fabricops.rdma.plan\n"
        '  vars: {fabric_host_number: "{{ base + number | default(1) }}", base: 100}\n'
    )
    run_program("ansible-playbook", "-i", "hosts.yml", "own.yml")
    hosts = json.loads((tmp_path / "fabric-output/plan.json").read_text())["hosts"]
    assert [host["addresses"]["storage"] for host in hosts.values()] == [["10.21.0.101/16"], ["10.21.0.109/16"]]


@pytest.mark.parametrize("name", ["site", "verify", "upgrade", "teardown"])
def test_list_hosts_lists_the_fabrics_hosts(playbook, tmp_path, name):
    text = CLEAN.replace("  hosts:\n", "  hosts:\n    switch1:\n")
    (tmp_path / "hosts.yml").write_text(f"{text}    fabric_hosts: node*\n")
    code, output, _report = playbook(name, "-i", "hosts.yml", "--list-hosts")
    plays = {frozenset(re.findall(r"^      (\w+)$", play, re.MULTILINE)) for play in output.split("play #")[2:]}
    assert (code, plays) == (0, {frozenset(["node1", "node2"])}), output


@pytest.mark.parametrize(("right", "wrong"), [("0x8002", "8002"), ("  ", "\t")], ids=["wrong model", "unreadable"])
def test_a_run_that_ends_early_leaves_no_report_from_before(playbook, tmp_path, right, wrong):
    (tmp_path / "hosts.yml").write_text(CLEAN.replace(right, wrong))
    (tmp_path / "out").mkdir()
    for name in ("site.json", "site.html", "site.xml", "plan.json", "drift.json"):
        (tmp_path / "out" / name).write_text("passed")
    assert playbook("site", "-i", "hosts.yml", "-e", "fabric_output_dir=out")[0] == 2
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["drift.json"]
