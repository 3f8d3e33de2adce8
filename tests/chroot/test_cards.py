"""SR-IOV, PFC and port types on stand-in cards. The scripts that run at boot are run for real."""

import json
import shutil
from functools import partial
from pathlib import Path

import pytest
from stand_ins import sysfs

CARD = "/sys/bus/pci/devices/0000:41:00.0"
DEFAULTS = "/sys/kernel/config/rdma_cm/mlx5_0/ports/1"


@pytest.fixture
def host_with(make_chroot):
    def make(lay_out, tools=("ip", "dcb")):
        host = make_chroot()
        lay_out(host.shared / "root")
        shutil.copy(Path(sysfs.__file__).with_name("link_tools.py"), host.shared)
        host.sh("cp -a /mnt/root/. /; ln -s python3 /usr/bin/python")
        installs = [f"install /mnt/link_tools.py /usr/sbin/{name}" for name in tools]
        # configfs keeps a device's values when its folder goes.
        installs += [f"ln -sf /bin/true /usr/sbin/{name}" for name in ("systemctl", "udevadm", "modprobe", "rmdir")]
        host.sh("rm -f /usr/sbin/ip /usr/sbin/dcb; " + "; ".join(installs))
        return host

    return make


def links(host):
    return json.loads(host.sh("cat /run/links.json"))


def reboot(host, subject, forget="true"):
    host.sh(f"rm /run/links.json; {forget}; sh /etc/fabricops-rdma/{subject}.sh")


def sriov_card(root, **card):
    folder = sysfs.add_card(root, sriov_totalvfs=4, sriov_numvfs=0, **card)
    for number in range(4):
        sysfs.link(root, f"{folder}/virtfn{number}", f"/sys/devices/0000:41:00.{number + 1}")
    Path(f"{root}/sys/bus/pci/drivers/vfio-pci").mkdir()


def mlx4_card(root):
    sysfs.add_card(root, ids="15b3:1003", driver="mlx4_core", mlx4_port1="auto (ib)", mlx4_port2="ib")


def roce_card(root):
    folder = sysfs.add_card(root, interface="eth0", ethernet=True)
    sysfs.write(root, {f"{DEFAULTS}/default_roce_mode": "IB/RoCE v1", f"{DEFAULTS}/default_roce_tos": 0})
    return folder


def nvidias_roce_card(root):
    folder = roce_card(root)
    sysfs.write(root, {f"{folder}/net/eth0/ecn/roce_{side}/enable/{n}": 1 for side in ("np", "rp") for n in range(8)})


def test_functions_keep_their_guids_and_one_in_use_is_not_destroyed(host_with, run_module, converge):
    host, count = host_with(sriov_card), f"{CARD}/sriov_numvfs"
    assert "allows 4 virtual functions" in run_module(host, "sriov", adapters=[{"count": 5}])["msg"]
    converge(host, "sriov", adapters=[{"count": 2, "link_policy": "enable"}])
    assert {own["state"] for own in links(host)["vfs"].values()} == {"enable"}
    functions = converge(host, "sriov", adapters=[{"count": 2}])["functions"]
    made = links(host)["vfs"]
    assert [f"0x{own['port_guid'].replace(':', '')}" for own in made.values()] == [f["port_guid"] for f in functions]
    assert len({own[key] for own in made.values() for key in ("node_guid", "port_guid")}) == 4
    reboot(host, "sriov", f"echo 0 > {count}")
    assert (links(host)["vfs"], host.sh(f"cat {count}")) == (made, "2")

    host.sh("ln -s /sys/bus/pci/drivers/vfio-pci /sys/devices/0000:41:00.2/driver")
    for options in ({"adapters": [{"count": 3}]}, {"state": "absent"}):
        result = run_module(host, "sriov", **options)
        assert (result["changed"], result["pending"][0]["needs"]) == (False, "disruption")
    converge(host, "sriov", state="absent", allow_disruption=True)
    assert host.sh(f"cat {count}; ls /etc/fabricops-rdma") == "0"


def test_functions_on_ethernet_get_a_mac_address_before_their_driver_binds_again(host_with, converge):
    host, driver = host_with(partial(sriov_card, interface="eth0", ethernet=True)), "/sys/bus/pci/drivers/mlx5_core"
    host.sh(f"ln -s {driver} /sys/devices/0000:41:00.2/driver")
    converge(host, "sriov", adapters=[{"count": 2}])
    made = links(host)["vfs"]
    assert (len({function["mac"] for function in made.values()}), host.sh(f"cat {driver}/bind")) == (2, "0000:41:00.2")
    reboot(host, "sriov", f"echo 0 > {CARD}/sriov_numvfs; rm {driver}/bind")
    assert (links(host)["vfs"], host.sh(f"cat {driver}/bind")) == (made, "0000:41:00.2")

    # udev runs the script again for each device that a rebinding or a guest's end brings.
    host.sh(f"ip link set dev eth0 vf 1 mac 52:54:00:00:00:01; rm {driver}/bind; sh /etc/fabricops-rdma/sriov.sh")
    assert links(host)["vfs"]["1"]["mac"] == "52:54:00:00:00:01"
    host.sh(f"test ! -e {driver}/bind")


def test_lossless_through_dcb(host_with, run_module, converge):
    host = host_with(roce_card)
    assert "has no switch for ECN" in run_module(host, "roce", ports=[{"ecn": [3]}])["msg"]
    assert {entry["needs"] for entry in converge(host, "roce", ports=[{"lossless": True}])["pending"]} == {"disruption"}
    host.sh("sh /etc/fabricops-rdma/roce.sh")
    assert links(host)["pfc"] == []
    converge(host, "roce", ports=[{"lossless": True}], allow_disruption=True)
    reboot(host, "roce", f"echo 0 > {DEFAULTS}/default_roce_tos")
    assert (links(host)["pfc"], links(host)["dscp"]) == ([3], ["26:3", "48:6"])
    assert (
        host.sh("ls /etc/systemd/system/sys-subsystem-net-devices-eth0.device.wants")
        == "fabricops-rdma-roce@eth0.service"
    )
    assert host.sh(f"cat {DEFAULTS}/*").splitlines() == ["RoCE v2", "106"]


def test_lossless_through_nvidias_tools(host_with, converge):
    host = host_with(nvidias_roce_card, ("ip", "mlnx_qos"))
    converge(host, "roce", ports=[{"lossless": True}], allow_disruption=True)
    reboot(host, "roce")
    assert (links(host)["pfc"], links(host)["trust"]) == ([3], "dscp")
    assert host.sh("cat /sys/class/net/eth0/ecn/roce_rp/enable/*").split() == list("11111111")
    converge(host, "roce", ports=[{"lossless": True, "ecn": [3]}], allow_disruption=True)
    assert host.sh("cat /sys/class/net/eth0/ecn/roce_rp/enable/*").split() == list("00010000")


def test_mlx4_switches_its_ports_without_the_firmware(host_with, converge):
    host, ports = host_with(mlx4_card), f"{CARD}/mlx4_port"
    assert not converge(host, "hca_config", adapters=[{"port_types": ["infiniband", "Ethernet"]}])["reboot_required"]
    reboot(host, "port-types", f"echo ib > {ports}2")
    assert host.sh(f"cat {ports}?").split() == ["ib", "eth"]


def test_the_omni_path_manager_accepts_its_configuration(make_chroot, run_module, converge):
    host = make_chroot()
    converge(host, "opa_fm", priority=9, settings={"Common/Sm/SweepInterval": 120})
    assert host.sh("grep -c '<SweepInterval>120<' /etc/opa-fm/opafm.xml; systemctl is-enabled opa-fm").split() == [
        "1",
        "enabled",
    ]
    assert "rejects" in run_module(host, "opa_fm", settings={"Common/Sm/NoSuchElement": 1})["msg"]
    assert "NoSuchElement" not in host.sh("cat /etc/opa-fm/opafm.xml")
    assert "opensm needs another host" in run_module(host, "opensm", instances=[{"port": "0x0002c903003178f1"}])["msg"]


@pytest.mark.parametrize(
    ("module", "lay_out", "options", "meddling"),
    [
        ("sriov", sriov_card, {"adapters": [{"count": 2}]}, f"echo 0 > {CARD}/sriov_numvfs"),
        (
            "hca_config",
            mlx4_card,
            {"adapters": [{"port_types": ["infiniband", "ethernet"]}]},
            f"echo ib > {CARD}/mlx4_port2",
        ),
        ("opa_fm", None, {"priority": 9}, "sed -i 's,<Priority>9<,<Priority>1<,' /etc/opa-fm/opafm.xml"),
    ],
    ids=["sriov", "hca_config", "opa_fm"],
)
def test_drift_sees_a_change_by_hand_where_the_lab_has_no_card(
    host_with, make_chroot, run_module, converge, module, lay_out, options, meddling
):
    host = host_with(lay_out) if lay_out else make_chroot()
    converge(host, module, **options)
    host.sh(meddling)
    assert run_module(host, "drift_info", **{module: options})["drifted"] == [module]
    assert run_module(host, module, **options)["changed"]
    assert run_module(host, "drift_info", **{module: options})["drifted"] == []
