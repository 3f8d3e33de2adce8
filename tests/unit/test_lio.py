"""The service that restores iSER and SRP targets."""

import pytest

SERVICES = {"debian": "rtslib-fb-targetctl.service", "rhel": "target.service"}
TARGET = "/sys/kernel/config/target"


@pytest.fixture(params=SERVICES)
def unit(request, host):
    name = SERVICES[request.param]
    host.put({"/etc/os-release": f"ID={request.param}", f"/usr/lib/systemd/system/{name}": ""})
    host.put({"/run/systemd/system/.keep": "", "/sys/module/ib_isert/refcnt": 0, "/sys/module/ib_srpt/refcnt": 0})
    host.answers.update({"dpkg-query": "", "rpm": "", "systemctl": ""})
    return name


def changes(host, **options):
    return host.compare("protocols", **options).describe()["changes"]


@pytest.mark.parametrize("protocol", ["iser", "srp"])
def test_targets_are_restored_after_the_network_while_the_host_serves_them(host, unit, protocol):
    path = f"/etc/systemd/system/{unit}.d/fabricops-rdma.conf"
    for step in host.compare("protocols", target=[protocol]).steps:
        if path in step.summary:
            step.apply()
    assert {"Wants=network-online.target", "After=network-online.target"} <= set(host.read(path).splitlines())
    host.converge("protocols", state="absent")
    assert not host.exists(path)


def test_the_service_is_started_where_the_kernel_has_no_targets(host, unit):
    host.put({f"{TARGET}/core/alua/lu_gps/default_lu_gp/members": "", f"{TARGET}/iscsi/discovery_auth/userid": ""})
    assert f"start {unit}" in changes(host, target=["iser"])


@pytest.mark.parametrize("path", ["core/iblock_0/disk/enable", "iscsi/iqn.2026-01.test:a/tpgt_1/enable"])
def test_targets_that_run_without_the_service_are_not_deleted_by_its_start(host, unit, path):
    host.put({f"{TARGET}/{path}": 1})
    found = changes(host, target=["iser"])
    assert (f"enable {unit}" in found, f"start {unit}" in found) == (True, False)
