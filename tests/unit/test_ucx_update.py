"""UCX's settings after its RPM has replaced /etc/ucx/ucx.conf. The reader follows ucs_config_parse_config_files."""

import os
import re
import subprocess
from types import SimpleNamespace

import pytest
from stand_ins import sysfs

UCX, BESIDE_THE_LIBRARY = "/etc/ucx/ucx.conf", "/usr/etc/ucx/ucx.conf"
PACKAGED = "[Grace Hopper]\nCPU model=Grace\nUCX_GDR_COPY_LAT=30ns\n"
JOBS = {"libraries": ["ucx"], "pkey": "0x8010", "service_level": 3}
SETTINGS = {"UCX_NET_DEVICES": "mlx5_0:1", "UCX_IB_PKEY": "0x10", "UCX_IB_SL": "3"}


def read_by_ucx(host, section=None):
    """The later file wins, and so does the later line. `section` is the one that applies to the host."""
    settings = {}
    for path in (UCX, BESIDE_THE_LIBRARY):
        applies = True
        for line in (host.read(path) or "").splitlines():
            if line.startswith("["):
                applies = line == section
            elif applies and line.startswith("UCX_"):
                settings.update([line.split("=", 1)])
    return settings


@pytest.fixture
def node(host):
    sysfs.add_card(host.root)
    host.put({"/sys/class/infiniband/mlx5_0/ports/1/pkeys/1": "0x8010", "/etc/os-release": "ID=rocky\nID_LIKE=rhel"})
    host.make_folder("/usr/lib64")
    for program in ("systemctl", "udevadm"):
        host.install(program)
    return host


@pytest.mark.parametrize("release", ["ID=rocky\nID_LIKE=rhel", "ID=sles\nID_LIKE=suse"])
def test_jobs_keep_their_settings_and_the_replaced_file_is_drift(node, release):
    node.put({"/etc/os-release": release})
    node.converge("job_config", **JOBS)
    node.write(UCX, PACKAGED)
    assert read_by_ucx(node) == SETTINGS
    assert node.converge("job_config", **JOBS) == ([f"update {UCX}"], [])


@pytest.mark.parametrize("later", [{"state": "absent"}, {"libraries": []}, {"ucx_conf": "/opt/ucx/ucx.conf"}])
def test_the_copy_goes_when_the_original_does(node, later):
    node.write(UCX, PACKAGED)
    node.converge("job_config", **JOBS)
    node.converge("job_config", **{**JOBS, **later})
    assert (node.read(UCX), node.exists(BESIDE_THE_LIBRARY)) == (PACKAGED, False)


def test_the_copy_follows_the_model(node):
    node.converge("job_config", **JOBS)
    node.converge("job_config", **{**JOBS, "service_level": 5})
    assert read_by_ucx(node) == {**SETTINGS, "UCX_IB_SL": "5"}


def test_the_copy_does_not_overrule_a_section_of_the_sites(node):
    node.write(UCX, "[login]\nHost name=login*\nUCX_IB_SL=7\n")
    node.converge("job_config", **JOBS)
    assert (read_by_ucx(node), read_by_ucx(node, "[login]")) == (SETTINGS, {**SETTINGS, "UCX_IB_SL": "7"})


def test_the_copy_follows_a_rename_also_while_the_package_is_gone(node, tmp_path):
    node.converge("job_config", **JOBS)
    node.remove(UCX)
    (device,) = tmp_path.glob("sys/bus/pci/devices/*/infiniband/mlx5_0")
    device.rename(device.with_name("ibp65s0"))
    script = re.sub(r" (/sys|/etc|/usr)/", rf" {tmp_path}\1/", node.read("/etc/fabricops-rdma/jobs.sh"))
    subprocess.run(["sh", "-c", script], check=False, capture_output=True)
    assert read_by_ucx(node)["UCX_NET_DEVICES"] == "ibp65s0:1"


def test_the_copys_place_can_be_the_file_itself(node):
    for ucx_conf in (BESIDE_THE_LIBRARY, UCX):
        node.converge("job_config", **JOBS, ucx_conf=ucx_conf)
        assert "UCX_IB_PKEY=0x10" in node.read(BESIDE_THE_LIBRARY)


def test_a_read_only_usr_gets_no_copy(node, monkeypatch):
    monkeypatch.setattr(os, "statvfs", lambda _path: SimpleNamespace(f_flag=os.ST_RDONLY))
    assert [step for step in node.compare("job_config", **JOBS).describe()["changes"] if "ucx" in step] == [
        f"create {UCX}"
    ]


def test_debian_gets_no_copy(node):
    node.put({"/etc/os-release": "ID=debian"})
    node.converge("job_config", **JOBS)
    assert (read_by_ucx(node), node.exists(BESIDE_THE_LIBRARY)) == (SETTINGS, False)
