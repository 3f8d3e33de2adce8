"""The roles in a play of one's own, with no model: the README's, on bare guests."""

from lab import places
from scenario import guests
from scenario.guests import sh
from scenario.playbooks import play, run_tasks
from scenario.readmes import FIRST_PLAY, PLAYS


def play_text(text, *arguments, prefix="10.20.0"):
    path = places.RUN / "readme.yml"
    path.write_text(text)
    hosts = {f"node{number}": {"ib_address": f"{prefix}.{number}/24"} for number in (1, 2)}
    return play(str(path), {"hosts": hosts}, *arguments)


def test_without_a_manager_the_roles_name_the_variable():
    run = play_text(FIRST_PLAY, "-e", "subnet_manager_opensm=false ipoib_wait_timeout=15")
    run.refused("No host of this play sets subnet_manager_opensm", "Run the role subnet_manager first")
    assert guests.addresses("node2") == set()


def test_the_readmes_play_makes_a_fabric():
    play_text(FIRST_PLAY).passed()
    guests.reaches("node2", "10.20.0.1", 2044)
    assert guests.is_master("node1")
    assert sh("node2", "systemd-run --quiet --pipe --wait sh -c 'ulimit -l'") == "unlimited"
    assert "verify passed: 2 hosts" in play_text(PLAYS["Check that traffic flows"]).passed().text
    play_text(FIRST_PLAY).unchanged()


def test_a_second_host_that_says_true_joins_the_first():
    run = play_text(FIRST_PLAY, "-e", "subnet_manager_opensm=true").passed()
    assert (run.changed, "is pending" in run.text) == ({"node2"}, False)
    assert sh("node2", "systemctl is-active opensm") == "active"
    guests.reaches("node2", "10.20.0.1", 2044)


def test_another_address_is_a_warning_until_there_is_consent():
    assert "ipoib_options.allow_disruption" in play_text(FIRST_PLAY, prefix="10.9.9").unchanged().text
    guests.reaches("node2", "10.20.0.1")
    play_text(PLAYS["Change an address, or take over an interface"], prefix="10.9.9").passed()
    guests.reaches("node2", "10.9.9.1")


def test_a_misspelt_option_is_refused():
    task = {
        "ansible.builtin.import_role": {"name": "fabricops.rdma.rdma_host"},
        "vars": {"rdma_host_kernel_modules": {"moduls": ["ib_srp"]}},
    }
    run_tasks("node1", task).refused("rdma_host_kernel_modules = 'moduls'", "Did you mean 'modules'?")
