"""kernel_modules, udev_rules, memlock, protocols and port_wait."""

import threading

import pytest
from stand_ins import sysfs

from plugins.module_utils._core.errors import FabricError
from plugins.module_utils._host import modprobe
from plugins.module_utils._subjects.ipoib.port_wait import wait_for_ports


@pytest.fixture
def card(host):
    host.answers.update({"systemctl": "infinity", "udevadm": "", "ip": ""})
    return sysfs.add_card(host.root)


def test_a_parameter_that_is_not_live_is_pending(host, card):
    host.put({"/sys/module/ib_ipoib/parameters/send_queue_size": 128})
    options = {"options": {"ib-ipoib": {"send_queue_size": 256}}, "detect": False}
    _done, pending = host.converge("kernel_modules", **options)
    assert [entry["needs"] for entry in pending] == ["reboot"]
    assert host.converge("kernel_modules", **options)[0] == []


def test_a_parameter_that_the_module_lacks_is_refused(host, card):
    host.answers["modinfo"] = "send_queue_size:Number of descriptors"
    with pytest.raises(FabricError, match="'ipoib_enhanced': this build of ib_ipoib has no such parameter"):
        host.compare("kernel_modules", options={"ib_ipoib": {"ipoib_enhanced": 0}}, detect=False)


def test_real_modprobe_files(samples):
    read = {path.stem: modprobe.parse_options(path.read_text()) for path in (samples / "modprobe").iterdir()}
    assert read["mlnx_ofed_mlx4_en"] == read["rdma_core_mlx4"] == {}
    assert read["ib_ipoib_enhanced_off"] == {"ib_ipoib": {"ipoib_enhanced": "0"}}
    assert read["mlnx_ofed_ib_ipoib"] == {"ib_ipoib": {"lro": "1"}}
    assert read["mlx5_probe_vf"] == {"mlx5_core": {"probe_vf": "0", "max_vfs": "x"}}
    assert read["mlx4_ib_sriov"]["mlx4_core"]["port_type_array"] == "1,1"
    assert len(read["mlx4_sriov_multi_line"]["mlx4_core"]) == 5


def test_a_name_goes_by_the_last_eight_bytes_and_spares_the_children(host, card):
    changes = host.compare("udev_rules", interfaces=[{"name": "ib0", "port": "0000:41:00.0"}])
    assert changes.steps[0].summary == "rename ibp65s0 to ib0"
    assert (
        'DRIVERS=="?*", ATTR{type}=="32", ATTR{address}=="?*00:02:c9:03:00:31:78:f1", NAME="ib0"'
        in changes.steps[1].diff["after"]
    )


def test_the_device_naming_policy_is_applied_now(host, card):
    assert "rename RDMA device mlx5_0 by pci" in host.compare("udev_rules", device_naming="pci").describe()["changes"]


def test_a_job_daemon_with_the_old_limit_is_named(host, card):
    host.put(
        {"/proc/77/comm": "slurmd", "/proc/77/cmdline": "slurmd", "/proc/77/limits": "Max locked memory  65536  65536"}
    )
    _done, pending = host.converge("memlock")
    assert "DefaultLimitMEMLOCK=infinity" in host.read("/etc/systemd/system.conf.d/99-fabricops-rdma.conf")
    assert "slurmd (pid 77) still limits its jobs to 64 KiB" in pending[0]["what"]


def test_a_port_that_comes_late_is_waited_for(host):
    late = threading.Timer(0.6, sysfs.add_card, [host.root])
    late.start()
    result = wait_for_ports(host, {"ports": [], "networks": [], "state": "active", "timeout": 60}, check_mode=False)
    late.join()
    assert [port["state"] for port in result["ports"]] == ["active"]


@pytest.mark.parametrize(("state", "cause"), [("2: INIT", "no subnet manager"), ("1: DOWN", "no link")])
def test_a_wait_that_ends_says_why(host, card, state, cause):
    host.put({f"{card}/infiniband/mlx5_0/ports/1/state": state})
    with pytest.raises(FabricError, match=cause):
        wait_for_ports(host, {"ports": [], "networks": [], "state": "active", "timeout": 0}, check_mode=False)


def test_a_card_that_lacks_its_firmware_file_gets_the_package(host, card):
    sysfs.add_pci(host.root, "0000:05:00.0", "1077:7220")
    host.put({"/etc/os-release": "ID=debian"})
    host.answers["dpkg-query"] = ""
    assert host.compare("protocols").describe()["changes"] == ["install firmware-qlogic"]
    host.put({"/lib/firmware/qlogic/sd7220.fw": ""})
    assert host.compare("protocols").steps == []


def test_the_modules_that_would_be_loaded_are_named(host, card):
    host.put({"/sys/module/ib_umad/initstate": "live"})
    changes = host.compare("kernel_modules", modules=["ib_umad", "ib_ipoib"], detect=False)
    assert changes.report["unloaded_modules"] == ["ib_ipoib"]


@pytest.mark.parametrize("options", [{}, {"modules": ["rpcrdma"], "options": {"ib_ipoib": {"send_queue_size": 256}}}])
def test_a_kernel_without_its_rdma_modules_waits_for_the_stack_and_blames_no_name(host, card, options):
    host.put({"/sys/module/mlx5_core/initstate": "live"})
    preview = host.compare("kernel_modules", **options).describe()
    assert "has no mlx5_ib, ib_uverbs, rdma_ucm, ib_umad, ib_ipoib" in preview["deferred"][0]
    assert "load mlx5_ib" not in preview["changes"]
    with pytest.raises(FabricError, match="The role rdma_stack installs") as refusal:
        host.converge("kernel_modules", **options)
    assert ("Check the name" in str(refusal.value), host.glob("/etc/mod*/*")) == (False, [])


def test_a_misspelt_module_is_refused_at_once(host, card):
    with pytest.raises(FabricError, match=r"'rpcrmda': .* Check the name"):
        host.compare("kernel_modules", modules=["rpcrmda"], detect=False)
