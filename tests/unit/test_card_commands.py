"""The commands for virtual functions and mlx4 ports, where the drivers are particular about them."""

import subprocess

import pytest
from stand_ins import sysfs

from plugins.module_utils._core.commands import Result
from plugins.module_utils._core.errors import FabricError, Unfit
from plugins.module_utils._subjects.sriov.functions import Functions

# mlx4 on a card whose ports must be alike: it refuses a write that would make them differ, but remembers the wish.
ALIKE_PORTS = """
echo() {
    port=$(readlink /proc/$$/fd/1)
    case $port in *mlx4_port?) ;; *) printf '%s\\n' "$*"; return ;; esac
    card=${port%/*}
    printf '%s\\n' "$1" > "$port.wish"
    if cmp -s "$card/mlx4_port1.wish" "$card/mlx4_port2.wish"; then cp "$port.wish" "$card/type"; fi
    cp "$card/type" "$card/mlx4_port1"
    cp "$card/type" "$card/mlx4_port2"
    cmp -s "$card/mlx4_port1.wish" "$card/mlx4_port2.wish"
}
"""


def shell(host, script):
    """Run it on the host's folder."""
    argv = ["sh", "-ec", script.replace("/sys/", f"{host.root}/sys/")]
    done = subprocess.run(argv, capture_output=True, text=True, check=False)
    return Result(argv, done.returncode, done.stdout, done.stderr)


@pytest.fixture
def alike_ports(host):
    files = dict.fromkeys(["type", "mlx4_port1", "mlx4_port2", "mlx4_port1.wish", "mlx4_port2.wish"], "ib")
    host.answers.update({"sh": lambda argv: shell(host, ALIKE_PORTS + argv[2]), "systemctl": "", "udevadm": ""})
    return sysfs.add_card(host.root, ids="15b3:1003", driver="mlx4_core", **files)


def test_mlx4_ports_that_must_be_alike_switch_together(host, alike_ports):
    host.converge("hca_config", adapters=[{"port_types": ["eth"]}])
    assert [host.value(f"{alike_ports}/mlx4_port{number}") for number in (1, 2)] == ["eth", "eth"]


def test_mlx4_ports_that_must_be_alike_say_so(host, alike_ports):
    with pytest.raises(FabricError, match=r"code 1: .*need both ports of one type"):
        host.converge("hca_config", adapters=[{"port_types": ["ib", "eth"]}])


@pytest.mark.parametrize(("driver", "is_rebound"), [("mlx5_core", True), ("mlx5_vfio_pci", False), ("vfio-pci", False)])
def test_a_new_guid_rebinds_only_the_hosts_own_driver(host, driver, is_rebound):
    folder, function = sysfs.add_card(host.root), "/sys/devices/0000:41:00.1"
    sysfs.link(host.root, f"{folder}/virtfn0", function)
    sysfs.link(host.root, f"{function}/driver", f"/sys/bus/pci/drivers/{driver}")
    setting = Functions(host, "0000:41:00.0").guid_setting(0, ("0xfa00000000000002", "0xfa00000000000003"))
    shell(host, "\n".join(["ip() { :; }; udevadm() { :; }; seq() { :; }", *setting.commands])).require()
    assert host.value(f"/sys/bus/pci/drivers/{driver}/unbind") == ("0000:41:00.1" if is_rebound else None)


def roce_card_in_mode(host, mode):
    sysfs.add_card(host.root, interface="eth0", ethernet=True, sriov_totalvfs=4, sriov_numvfs=0)
    host.install("devlink", f"pci/0000:41:00.0: mode {mode} inline-mode none encap-mode basic")


@pytest.mark.parametrize("mode", ["legacy", "switchdev"])
def test_under_switchdev_the_link_is_left_to_the_representor(host, mode):
    roce_card_in_mode(host, mode)
    steps = host.compare("sriov", adapters=[{"count": 1}]).describe()["changes"]
    assert "1 virtual functions on 0000:41:00.0" in steps
    assert ("link policy auto for function 0 of 0000:41:00.0" in steps) == (mode == "legacy")


def test_under_switchdev_a_forced_link_is_refused(host):
    roce_card_in_mode(host, "switchdev")
    with pytest.raises(Unfit, match="switchdev"):
        host.compare("sriov", adapters=[{"count": 1, "link_policy": "enable"}])
