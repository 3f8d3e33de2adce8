import tarfile
from pathlib import Path

import pytest
from stand_ins import sysfs

from plugins.module_utils._core.errors import FabricError
from plugins.module_utils._fabric import ports
from plugins.module_utils._host.facts.dependents import read_dependents
from plugins.module_utils._host.facts.gather import gather
from plugins.module_utils._host.facts.installed import parse_ofed_info, read_stack, stray_packages
from plugins.module_utils._host.facts.verbs import parse_devinfo


@pytest.mark.parametrize(
    ("name", "device", "rate"), [("hwloc_qib", "qib0", 40), ("node_exporter", "mlx4_0", 40), ("procfs", "hfi1_0", 100)]
)
def test_real_sysfs_trees(samples, host, name, device, rate):
    with tarfile.open(samples / f"sysfs/{name}.tar.gz") as archive:
        archive.extraction_filter = lambda member, _folder: member
        archive.extractall(f"{host.root}/sys")
    port = next(entry for entry in gather(host)["devices"] if entry["name"] == device)["ports"][0]
    assert (port["number"], port["state"], port["rate_gbps"]) == (1, "active", rate)


def test_no_unreadable_file_fails_the_facts(host):
    sysfs.add_card(host.root)
    for path in [path for path in Path(host.root, "sys/bus").rglob("*") if path.is_file()]:
        content = path.read_bytes()
        for damage in (b"\xff\x00garbage", b""):
            path.write_bytes(damage)
            assert gather(host)["devices"][0]["name"] == "mlx5_0", path
        path.unlink()
        assert gather(host)["devices"][0]["name"] == "mlx5_0", path
        path.write_bytes(content)


@pytest.mark.parametrize(
    ("ids", "modules"),
    [("15b3:1003", ["mlx4_core", "mlx4_ib"]), ("15b3:1013", ["mlx5_core", "mlx5_ib"]), ("8086:24f0", ["hfi1"])],
)
def test_a_card_without_a_driver_is_found_and_gets_the_right_one(host, ids, modules):
    sysfs.add_pci(host.root, ids=ids)
    sysfs.add_pci(host.root, "0000:01:00.0", "8086:1521", "0200")
    host.put({"/run/systemd/system/.keep": ""})
    host.answers["modprobe --ignore-install"] = "insmod /lib/other.ko"
    (adapter,) = gather(host)["adapters"]
    assert (adapter["driver"], adapter["numa_node"]) == (None, 1)
    assert host.compare("kernel_modules").report["modules"] == [
        *modules,
        "ib_uverbs",
        "rdma_ucm",
        "ib_umad",
        "ib_ipoib",
    ]


@pytest.mark.parametrize("name", ["0x0002c903003178f1", 0x0002C903003178F1, "41:00.0", "ibp65s0:1", "ibs4"])
def test_a_port_is_found_whatever_it_is_called(host, name):
    sysfs.add_card(host.root, "ibp65s0", "ibs4")
    sysfs.add_card(host.root, "a_irdma0", "eth0", ethernet=True, address="0000:01:00.0")
    assert ports.find_port(gather(host), ports.selector(name))["guid"] == "0x0002c903003178f1"


def test_a_node_guid_is_told_from_a_port_guid(host):
    sysfs.add_card(host.root)
    with pytest.raises(FabricError, match="is a node GUID"):
        ports.find_port(gather(host), "0x0002c903003178f0")


def test_a_word_that_names_no_port_is_told_what_would(host):
    sysfs.add_card(host.root)
    with pytest.raises(
        FabricError, match=r"Port Storage .* no device, interface, .* PCI address here. Ports: mlx5_0:1"
    ):
        ports.find_port(gather(host), ports.selector("Storage"))


def test_tools_output(samples):
    folder = samples / "tool_output"
    assert [parse_ofed_info(path.read_text()) for path in sorted(folder.glob("ofed_info/*"))] == [
        ("mlnx_ofed", "24.10-1.1.4.0"),
        ("mlnx_ofed", "4.0-2.0.0.1"),
        ("mlnx_ofed", "4.7-1.0.0.1"),
        ("doca", "25.10-1.7.1"),
    ]
    assert [parse_devinfo(path.read_text()) for path in sorted(folder.glob("ibv_devinfo/*"))] == [
        {"mlx4_0": {"1": 4096}},
        {"mlx5_3": {"1": 4096}},
    ]


def test_the_installed_driver_is_told_from_the_loaded_one(host):
    host.install("ofed_info", "MLNX_OFED_LINUX-24.10-1.1.4.0:")
    host.put(
        {
            "/run/systemd/system/.keep": "",
            "/sys/module/mlx5_core/initstate": "live",
            "/sys/module/mlx5_core/srcversion": "OLD",
        }
    )
    host.answers["modinfo"] = "srcversion: NEW"
    assert read_stack(host)["stale_modules"] == ["mlx5_core"]
    host.answers["modinfo"] = "srcversion: OLD"
    assert read_stack(host)["stale_modules"] == []


def test_a_vendors_rdma_core_beside_the_distributions_headers_is_a_mixture(host):
    host.put({"/etc/os-release": "ID=rhel"})
    host.answers["rpm"] = "rdma-core 2410mlnx54-1\nrdma-core-devel 48.0-1.el9\ntzdata 2024.1-1"
    assert set(stray_packages(host)) == {"rdma-core", "rdma-core-devel"}


def test_a_module_built_against_another_stack_is_found(host):
    core = "updates/ib_core.ko"
    host.put({"/lib/modules/6.1/modules.dep": f"extra/ko2iblnd.ko: {core}\nupdates/rdma_cm.ko: {core}"})
    host.answers["modprobe --dump-modversions /lib/modules/6.1/extra"] = "0x01\tib_alloc_mr\n0x02\tib_dereg_mr"
    host.answers["modprobe"] = "0x99\tib_alloc_mr\n0x02\tib_dereg_mr"
    assert [(entry["name"], entry["mismatched_symbols"]) for entry in read_dependents(host, "6.1")] == [
        ("ko2iblnd", ["ib_alloc_mr"])
    ]


def test_the_gid_index_of_an_address_and_roce_version(host):
    port = f"{sysfs.add_card(host.root, interface='eth0', ethernet=True)}/infiniband/mlx5_0/ports/1"
    for index, version in ((2, "IB/RoCE v1"), (3, "RoCE v2")):
        host.put({f"{port}/gids/{index}": "0000:0000:0000:0000:0000:ffff:0a1e:0007"})
        host.put({f"{port}/gid_attrs/types/{index}": version, f"{port}/gid_attrs/ndevs/{index}": "eth0"})
    assert gather(host)["devices"][0]["ports"][0]["gid_indexes"]["10.30.0.7"] == {"v1": 2, "v2": 3}
