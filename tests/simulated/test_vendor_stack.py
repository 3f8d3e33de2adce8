"""A vendor's stack on hosts in use: a kernel that waits for its boot, and what else is on the host."""

import re

import pytest
from fleet import catalogue, mirror
from fleet.cluster import Cluster
from fleet.programs import dkms

from plugins.module_utils._core import stored
from plugins.module_utils._host.packages.choice import package_manager

RECORD = stored.record_path("stack")
SHAPES = {"el8": catalogue.EL_8, "el9": catalogue.EL_9, "sles": catalogue.SLES_15, "ubuntu": catalogue.UBUNTU}
DOCA = {"stack": "doca", "version": "3.2.0", "mirror": mirror.URL}


def converge(host, module="rdma_stack", **options):
    result = host.execute(module, options)
    assert not result.get("failed"), result
    return result


def running(tmp_path, shape, **stack):
    """A cluster of one host, whose fabric is in use."""
    cluster = Cluster(tmp_path, {"node1": SHAPES[shape]})
    host = cluster.host("node1")
    converge(host, **stack)
    converge(host, "kernel_modules")
    converge(host, "opensm", instances=[{}])
    cluster.forget_events()
    return cluster, host


def driver_after_a_reboot(cluster):
    cluster.reboot("node1")
    host = cluster.host("node1")
    return host.kernel, host.value("/sys/module/mlx5_core/version")


@pytest.mark.parametrize("shape", SHAPES)
def test_the_driver_is_built_for_the_next_kernel_without_consent_or_interruption(tmp_path, shape):
    cluster, host = running(tmp_path, shape, **DOCA)
    kernel = host.install_new_kernel()
    result = converge(host, **DOCA)
    assert result["changes"] == [f"build the driver for kernel {kernel}, which will boot"]
    assert (result["reboot_required"], cluster.disruptions()) == (False, [])
    again = converge(host, **DOCA, allow_disruption=True)
    assert (again["changed"], again["reboot_required"]) == (False, False)
    assert driver_after_a_reboot(cluster) == (kernel, "25.10-1.2.2")
    after = converge(host, **DOCA)
    assert (after["changed"], after["pending"]) == (False, [])


@pytest.mark.parametrize("shape", ["el9", "ubuntu"])
@pytest.mark.parametrize("before", [{"stack": "inbox"}, DOCA], ids=["inbox", "doca"])
def test_a_new_stack_is_installed_for_the_next_kernel(tmp_path, shape, before):
    cluster, host = running(tmp_path, shape, **before)
    kernel, wanted = host.install_new_kernel(), {**DOCA, "version": "3.2.1"}
    waiting = converge(host, **wanted)
    assert (waiting["changed"], [entry["needs"] for entry in waiting["pending"]]) == (False, ["disruption"])
    result = converge(host, **wanted, allow_disruption=True)
    assert [entry["needs"] for entry in result["pending"]] == ["reboot"]
    assert driver_after_a_reboot(cluster) == (kernel, "25.10-1.7.1")


def test_prebuilt_modules_that_the_next_kernel_lacks_are_refused_before_any_change(tmp_path):
    _cluster, host = running(tmp_path, "el9", **DOCA)
    kernel, before = host.install_new_kernel(), host.snapshot()
    result = host.execute("rdma_stack", {**DOCA, "kernel_support": "prebuilt", "allow_disruption": True})
    assert f"Kernel {kernel} will boot, and the vendor's prebuilt modules do not fit it" in result["msg"]
    assert host.snapshot() == before


def test_a_build_that_fails_stops_the_reboot_and_leaves_the_running_driver(tmp_path):
    cluster, host = running(tmp_path, "el9", **DOCA)
    kernel = host.install_new_kernel()
    host.put({f"/lib/modules/{kernel}/build/{dkms.DPLL}": "struct dpll_ffo_param"})
    modules = {"rdma_stack": DOCA, "kernel_modules": {}}
    result = host.execute("__converge", {"modules": modules, "may_reboot": True})
    assert not result["reboots"]
    assert f"untouched, but {kernel} will boot and has none" in result["modules"]["rdma_stack"]["msg"]
    assert cluster.disruptions() == []


def test_a_site_that_knows_better_which_kernel_boots_keeps_to_the_running_one(tmp_path):
    _cluster, host = running(tmp_path, "el9", **DOCA)
    host.install_new_kernel()
    result = converge(host, **DOCA, skip_checks=["boot_kernel"])
    assert (result["changed"], result["pending"]) == (False, [])


@pytest.mark.parametrize("shape", ["el9", "sles", "ubuntu"])
def test_a_driver_that_does_not_build_leaves_the_old_stack_untouched(tmp_path, shape):
    cluster, host = running(tmp_path, shape, stack="inbox")
    host.put({f"/lib/modules/{host.kernel}/build/{dkms.DPLL}": "struct dpll_ffo_param"})
    before = host.snapshot()["packages"]
    message = host.execute("rdma_stack", {**DOCA, "allow_disruption": True})["msg"]
    assert re.search(r"trial build .* incompatible pointer type The present stack is untouched", message)
    assert before.items() <= host.snapshot()["packages"].items()
    assert (converge(host, stack="inbox")["changed"], cluster.disruptions()) == (False, [])
    assert converge(host, **{**DOCA, "version": "3.2.3"}, allow_disruption=True)["stack"]["name"] == "doca"


def test_without_the_trial_a_driver_that_does_not_build_leaves_the_install_unfinished(tmp_path):
    _cluster, host = running(tmp_path, "el9", stack="inbox")
    host.put({f"/lib/modules/{host.kernel}/build/{dkms.DPLL}": "struct dpll_ffo_param"})
    result = host.execute("rdma_stack", {**DOCA, "allow_disruption": True, "skip_checks": ["trial_build"]})
    assert "The install is unfinished" in result["msg"]


@pytest.mark.parametrize(("shape", "version"), [("ubuntu", "3.0.11-1ubuntu13"), ("sles", "3.2.1-1")])
def test_dkms_is_the_distributions_if_it_has_one_and_never_a_part_of_the_stack(tmp_path, shape, version):
    _cluster, host = running(tmp_path, shape, **DOCA)
    assert host.snapshot()["packages"]["dkms"] == version
    assert '"dkms"' not in host.read(RECORD)
    assert "dkms" not in package_manager(host).held()


def test_dkms_that_an_earlier_release_took_for_a_part_of_the_stack_is_released(tmp_path):
    cluster, host = running(tmp_path, "ubuntu", **DOCA)
    host.write(RECORD, host.read(RECORD).replace('"doca-ofed"', '"dkms", "doca-ofed"'))
    host.run(["apt-mark", "hold", "dkms"])
    assert converge(host, **DOCA)["changes"][-1] == "release for updates: dkms"
    assert '"dkms"' not in host.read(RECORD)
    assert ("dkms" in package_manager(host).held(), cluster.disruptions()) == (False, [])


def test_an_inbox_package_that_the_vendor_does_not_build_makes_way(tmp_path):
    _cluster, host = running(tmp_path, "el9", stack="inbox", components=["pyverbs"])
    converge(host, **DOCA, allow_disruption=True)
    assert {"python3-pyverbs", "libpcap"} & host.snapshot()["packages"].keys() == {"libpcap"}
