"""A Broadcom NIC beside a ConnectX card."""

import pytest
from stand_ins import sysfs

from plugins.module_utils._core.commands import Result

BOOT_LIST = "/etc/modules-load.d/fabricops-rdma.conf"


@pytest.fixture
def broadcom(host):
    def modprobe(argv):
        name = argv[-1]
        if "--show-depends" in argv:
            return Result(argv, 0, f"insmod /lib/modules/6.1.0/kernel/{name}.ko\n")
        if name == "bnxt_re" and host.has("ofed_info"):
            return Result(argv, 1, "", "modprobe: ERROR: could not insert 'bnxt_re': Invalid argument")
        host.put({f"/sys/module/{name}/initstate": "live"})
        return Result(argv, 0, "")

    host.answers["modprobe"] = modprobe
    sysfs.add_card(host.root, ethernet=True)
    return sysfs.add_pci(host.root, "0000:05:00.0", "14e4:16d7", "0200", "bnxt_en")


def install_doca(host):
    host.install("ofed_info", "OFED-internal-25.10-1.7.1:")


def loaded_at_boot(host):
    host.converge("kernel_modules")
    return {"mlx5_ib", "bnxt_re"} & set(host.read(BOOT_LIST).split())


def test_the_kernels_own_stack_drives_both(host, broadcom):
    assert loaded_at_boot(host) == {"mlx5_ib", "bnxt_re"}


def test_nvidias_stack_leaves_it_out_with_a_note(host, broadcom):
    install_doca(host)
    assert loaded_at_boot(host) == {"mlx5_ib"}
    (note,) = host.compare("kernel_modules").notes
    assert note.startswith("0000:05:00.0 gets no RDMA: NVIDIA's stack has no working bnxt_re.")


@pytest.mark.parametrize(("core_in_memory", "kept"), [("25.10", True), ("6.1", False)])
def test_a_working_device_keeps_its_module_unless_the_old_core_still_runs(host, broadcom, core_in_memory, kept):
    install_doca(host)
    host.answers["modinfo ib_core"] = "version: 25.10"
    host.put({f"{broadcom}/infiniband/bnxt_re0/node_type": "1: CA", "/sys/module/bnxt_re/initstate": "live"})
    host.put({"/sys/module/ib_core/initstate": "live", "/sys/module/ib_core/version": core_in_memory})
    assert ("bnxt_re" in loaded_at_boot(host)) == kept
