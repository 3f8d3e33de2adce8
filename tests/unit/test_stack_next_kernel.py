"""A host that runs DOCA, after an update has brought another kernel."""

import pytest
from stand_ins import sysfs

from plugins.module_utils._core.errors import FabricError
from plugins.module_utils._subjects.rdma_stack import dependents

OLD, NEW = "6.8.0-45-generic", "6.8.0-47-generic"
DOCA = {"stack": "doca", "version": "3.2.3"}
INBOX, DRIVER = "kernel/ib_core.ko:\n", "updates/dkms/ib_core.ko:\n"
LUSTRE = "extra/ko2iblnd.ko: updates/dkms/ib_core.ko\n"
COMMANDS = {"rebuild_commands": {"ko2iblnd": "/root/build-lustre"}}


def with_modules(host, running, booting):
    for kernel, index in ((OLD, running), (NEW, booting)):
        host.put({f"/boot/vmlinuz-{kernel}": "", f"/lib/modules/{kernel}/kernel/.keep": ""})
        host.put({f"/lib/modules/{kernel}/modules.dep": index})


@pytest.fixture
def server(host):
    sysfs.add_card(host.root)
    host.put({"/etc/os-release": "ID=ubuntu\nVERSION_ID=24.04", "/proc/sys/kernel/osrelease": OLD})
    host.put({"/var/lib/dkms/mlnx-ofed-kernel/25.10/source": "", "/sys/module/ko2iblnd/initstate": "live"})
    host.answers.update({"dpkg-query": "doca-ofed installed 3.2.3-1", "dpkg --get-selections": "doca-ofed\thold"})
    return host


@pytest.mark.parametrize(("running", "needs"), [(DRIVER, []), (INBOX, ["reboot"])])
def test_a_reboot_is_pending_only_if_the_running_kernel_lacks_the_driver(server, running, needs):
    with_modules(server, running, DRIVER)
    changes = server.compare("rdma_stack", **DOCA)
    assert (changes.steps, [entry["needs"] for entry in changes.pending]) == ([], needs)


def test_a_command_of_the_sites_runs_under_a_mounted_lustre_only_with_consent(server):
    with_modules(server, DRIVER + LUSTRE, INBOX)
    waiting = server.compare("rdma_stack", **DOCA, **COMMANDS)
    assert (waiting.steps, [entry["needs"] for entry in waiting.pending]) == ([], ["disruption"])
    (step,) = server.compare("rdma_stack", **DOCA, **COMMANDS, allow_disruption=True).steps
    assert step.summary == f"build the driver for kernel {NEW}, which will boot, and rebuild ko2iblnd"


def test_a_command_that_builds_for_the_running_kernel_does_not_pass_for_the_next(server):
    server.answers.update({"sh": "", "depmod": ""})
    options = {**COMMANDS, "install_timeout": 1, "skip_checks": []}
    with_modules(server, DRIVER + LUSTRE, DRIVER)
    with pytest.raises(FabricError, match=f"{NEW} will boot, and has no ko2iblnd"):
        dependents.rebuild(server, {"ko2iblnd": None}, options, NEW)
    with_modules(server, DRIVER + LUSTRE, DRIVER + LUSTRE)
    dependents.rebuild(server, {"ko2iblnd": None}, options, NEW)


def test_a_kernel_whose_packages_still_fail_is_refused_also_once_it_has_the_driver(server):
    with_modules(server, DRIVER, DRIVER)
    server.answers["dpkg-query"] += f"\nlinux-headers-{NEW} half-configured 6.8.0-47.47"
    server.answers["dpkg --force-confdef"] = ""
    with pytest.raises(FabricError, match=f"linux-headers-{NEW} cannot be configured"):
        server.converge("rdma_stack", **DOCA)
