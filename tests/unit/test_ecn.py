import re

import pytest
from stand_ins import sysfs

from plugins.module_utils._core.commands import Result

SIDES = ("roce_np", "roce_rp")
DEFAULTS = "/sys/kernel/config/rdma_cm/mlx5_0/ports/1"
MLNX_QOS = "Priority trust state: dscp\nPFC configuration:\n\tenabled     0   0   0   1   0   0   0   0\n"


def set_switches(host, row):
    host.put({f"/sys/class/net/eth0/ecn/{side}/enable/{n}": row[n] for side in SIDES for n in range(8)})


def switches(host):
    return {"".join(host.value(f"/sys/class/net/eth0/ecn/{side}/enable/{n}") for n in range(8)) for side in SIDES}


def run_script(host, text):
    for value, path in re.findall(r"echo (\d) > (\S+)", text):
        host.put({path: value})


def after_a_boot(host):
    set_switches(host, "11111111")
    run_script(host, host.read("/etc/fabricops-rdma/roce.sh") or "")
    return switches(host)


@pytest.fixture(autouse=True)
def lossless_but_for_ecn(host):
    def shell(argv):
        run_script(host, argv[-1])
        return Result(argv, 0, "")

    sysfs.add_card(host.root, interface="eth0", ethernet=True)
    host.put({f"{DEFAULTS}/default_roce_mode": "RoCE v2", f"{DEFAULTS}/default_roce_tos": 106})
    host.install("mlnx_qos", MLNX_QOS)
    host.answers.update({"sh": shell, "systemctl": "", "udevadm": ""})


@pytest.mark.parametrize("consent", [False, True])
@pytest.mark.parametrize(("before", "after"), [("11111111", "11111111"), ("10000010", "10010010")])
def test_lossless_only_turns_priority_3_on(host, consent, before, after):
    set_switches(host, before)
    _done, pending = host.converge("roce", ports=[{"lossless": True}], allow_disruption=consent)
    assert (switches(host), pending, after_a_boot(host)) == ({after}, [], {"11111111"})


@pytest.mark.parametrize(("ecn", "meanwhile", "wanted"), [([3], "11111111", "00010000"), ([], "11101111", "00000000")])
def test_turning_a_priority_off_waits_for_consent(host, ecn, meanwhile, wanted):
    set_switches(host, "11101111")
    _done, pending = host.converge("roce", ports=[{"ecn": ecn}])
    assert (switches(host), after_a_boot(host)) == ({meanwhile}, {meanwhile})
    assert [entry["needs"] for entry in pending] == ["disruption"]
    assert "0, 1, 2, 4, 5, 6, 7 of eth0" in pending[0]["what"]

    host.converge("roce", ports=[{"ecn": ecn}], allow_disruption=True)
    assert (switches(host), after_a_boot(host)) == ({wanted}, {wanted})
    assert host.converge("roce", ports=[{"ecn": ecn}]) == ([], [])
