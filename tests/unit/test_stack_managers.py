"""A host's subnet managers across a change of stack."""

import pytest

from plugins.module_utils._core.commands import Result
from plugins.module_utils._core.errors import FabricError
from plugins.module_utils._host.opensm.layout import Layout
from plugins.module_utils._host.packages.choice import package_manager
from plugins.module_utils._subjects.rdma_stack import managers

VIRTUAL = "Default=0x7fff : ALL=full;\nguests=2 :\n  ALL_VCAS=full;\n"
BY_SCRIPT = "/usr/sbin/opensm --daemon --pidfile /var/run/opensm.pid"
OURS = Layout("default", "/etc/opensm")


@pytest.fixture
def vendors(host, monkeypatch):
    monkeypatch.setattr(managers, "START_S", 0)
    host.put(
        {
            "/etc/os-release": "ID=rhel\nVERSION_ID=9.4",
            "/proc/sys/kernel/osrelease": "5.14.0-1",
            "/run/systemd/system/.keep": "",
            "/etc/init.d/opensmd": "# Default-Start: null",
            "/etc/rc3.d/.keep": "",
        }
    )
    host.install("ofed_info", "MLNX_OFED_LINUX-24.10-1.1.4.0:")
    host.install("opensm")
    host.answers["rpm"] = ""
    host.answers["systemctl enable opensmd"] = lambda argv: Result(argv, 1, "Default-Start contains no runlevels")
    host.answers["systemctl start opensmd"] = lambda argv: run_daemon(host, BY_SCRIPT) or Result(argv, 0, "")
    host.answers["systemctl"] = ""
    return host


def run_daemon(host, command):
    host.put({"/proc/7/comm": "opensm"})
    host.write("/proc/7/cmdline", command.replace(" ", "\0"))


def across_an_install(host, daemon_ends=True):
    before = managers.note(host)
    for link in host.glob("/etc/rc3.d/S*"):
        host.remove(link)
    host.symlink("/etc/rc3.d/K01opensmd", "../init.d/opensmd")
    if daemon_ends:
        host.remove_tree("/proc/7")
    managers.restore(host, package_manager(host), before)


@pytest.mark.parametrize(("is_enabled", "is_running"), [(True, True), (True, False), (False, True), (False, False)])
def test_an_init_script_is_left_as_it_was(vendors, is_enabled, is_running):
    if is_enabled:
        vendors.symlink("/etc/rc3.d/S01opensmd", "../init.d/opensmd")
    if is_running:
        run_daemon(vendors, BY_SCRIPT)
    across_an_install(vendors)
    assert vendors.glob("/etc/rc3.d/*") == [f"/etc/rc3.d/{'S09' if is_enabled else 'K01'}opensmd"]
    assert vendors.exists("/proc/7") == is_running


def test_a_daemon_that_outlives_its_package_gets_no_twin(vendors):
    run_daemon(vendors, BY_SCRIPT)
    across_an_install(vendors, daemon_ends=False)
    assert not [command for command in vendors.commands if command.startswith("systemctl start")]


def test_a_daemon_started_by_hand_is_missed_and_not_replaced_by_one_with_other_settings(vendors):
    run_daemon(vendors, "opensm -B -F /root/site.conf")
    with pytest.raises(FabricError, match="ran before the install, and does not now"):
        across_an_install(vendors)
    assert not vendors.exists("/proc/7")


def test_a_note_of_the_first_release_is_taken_up(vendors):
    managers.restore(vendors, package_manager(vendors), {"own": [], "packaged": True, "running": True})
    assert vendors.exists("/proc/7")


@pytest.mark.parametrize("options", [{"stack": "inbox"}, {"stack": "mlnx_ofed", "state": "absent"}])
def test_leaving_is_refused_while_our_partitions_need_nvidias_opensm(vendors, options):
    vendors.put({OURS.partitions: VIRTUAL})
    assert vendors.compare("rdma_stack", **options).steps  # No manager reads the file.
    vendors.put({OURS.unit_path: OURS.unit_text()})
    with pytest.raises(FabricError, match=f"{OURS.partitions} has the member ALL_VCAS"):
        vendors.compare("rdma_stack", **options, allow_disruption=True)
    assert vendors.compare("rdma_stack", stack="doca", version="3.2.0").steps
    vendors.put({OURS.partitions: "Default=0x7fff : ALL=full;  # no longer ALL_VCAS"})
    assert vendors.compare("rdma_stack", **options).steps


@pytest.mark.parametrize("is_running", [True, False])
def test_leaving_is_refused_for_the_sites_own_manager_too(vendors, is_running):
    vendors.put({"/srv/rules": VIRTUAL})
    if is_running:
        run_daemon(vendors, "opensm -P /srv/rules")
    else:
        vendors.put({"/etc/opensm/opensm.conf": "partition_config_file /srv/rules"})
        vendors.symlink("/etc/rc3.d/S01opensmd", "../init.d/opensmd")
    with pytest.raises(FabricError, match="/srv/rules has the member ALL_VCAS"):
        vendors.compare("rdma_stack", stack="inbox", allow_disruption=True)


def test_the_sites_manager_is_not_moved_away_from_its_partitions(vendors):
    rules = "Default=0x7fff : ALL=limited;"
    vendors.put({OURS.partitions: rules})
    vendors.answers = {"rpm --query --file": lambda argv: Result(argv, 1, "not owned"), **vendors.answers}
    run_daemon(vendors, BY_SCRIPT)
    with pytest.raises(FabricError, match="would read /etc/rdma/partitions"):
        vendors.compare("rdma_stack", stack="inbox", allow_disruption=True)
    assert vendors.compare("rdma_stack", stack="doca", version="3.2.0", allow_disruption=True).steps
    vendors.put({"/etc/rdma/partitions.conf": rules})
    assert vendors.compare("rdma_stack", stack="inbox", allow_disruption=True).steps


def test_a_profile_without_opensm_does_not_bring_the_distributions_to_such_partitions(vendors):
    vendors.put({OURS.partitions: VIRTUAL, OURS.unit_path: OURS.unit_text()})
    before = managers.note(vendors)
    vendors.remove("/usr/bin/opensm")
    vendors.answers["dnf"] = "opensm 3.3.24-2.el9 base\n"
    with pytest.raises(FabricError, match="has the member ALL_VCAS"):
        managers.restore(vendors, package_manager(vendors), before)
    vendors.answers["dnf"] += "opensm 5.21.0.MLNX20241126-0.1 vendor\n"
    managers.restore(vendors, package_manager(vendors), before)
    assert sum(command.endswith("install opensm") for command in vendors.commands) == 1
