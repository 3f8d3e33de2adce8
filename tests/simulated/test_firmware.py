import hashlib

import pytest
from fleet import catalogue
from fleet.cluster import Cluster
from fleet.models import WITH_STANDBY

PSID, OLD, NEW = "MT_0000000223", "20.39.1002", "20.43.1014"
TWO_FUNCTIONS = catalogue.Shape(cards=(catalogue.Card(cables=("default", None)),))


@pytest.fixture
def cluster(tmp_path):
    shapes = {"node1": catalogue.SERVER, "node2": catalogue.SERVER, "node3": TWO_FUNCTIONS}
    return Cluster(tmp_path, shapes).provision(WITH_STANDBY)


@pytest.fixture
def pinned(tmp_path):
    def model(content=f"{PSID} {NEW}"):
        (tmp_path / "fw.bin").write_text(content)
        checksum = hashlib.sha256(content.encode()).hexdigest()
        pin = {"psid": PSID, "version": NEW, "image": str(tmp_path / "fw.bin"), "checksum": checksum}
        return {**WITH_STANDBY, "fabric_firmware": [pin], "fabric_upgrade": {"batches": 1}}

    return model


def hosts_with(cluster, kind):
    return [event.host for event in cluster.events(kind)]


@pytest.mark.long
def test_only_upgrade_flashes_with_its_own_consent_and_each_card_once(cluster, pinned):
    model = pinned()
    assert f"runs firmware {OLD}, not {NEW}" in cluster.play("site", model, allow_flash=True).passed().pending("flash")
    cluster.play("upgrade", model, allow_reboot=True).unchanged()
    assert cluster.disruptions() == []

    run = cluster.play("upgrade", model, "--limit", "node3", allow_flash=True, allow_disruption=True).passed()
    assert f"has {NEW} on its flash" in run.pending("reboot")
    assert (hosts_with(cluster, "flash"), hosts_with(cluster, "reboot")) == (["node3"], [])

    run = cluster.play("upgrade", model, allow_flash=True, allow_reboot=True).passed()
    assert hosts_with(cluster, "flash") == hosts_with(cluster, "reboot") == ["node3", "node2", "node1"]
    assert run.report["pending"] == []
    assert not any(event.hit_last_manager for event in cluster.events("reboot"))


def test_the_wrong_image_flashes_nothing_and_stops_the_upgrade(cluster, pinned):
    run = cluster.play("upgrade", pinned(f"MT_0000000838 {NEW}"), allow_flash=True, allow_reboot=True)
    run.refused("for PSID MT_0000000838", "No card was flashed")
    assert cluster.disruptions() == []


def test_another_version_is_drift_and_a_damaged_image_is_refused(cluster, pinned):
    (pin,) = pinned()["fabric_firmware"]
    host = cluster.host("node3")
    assert host.execute("drift_info", {"hca_firmware": {"pins": [pin]}})["drifted"] == ["hca_firmware"]
    host.write("/root/fw.bin", f"{PSID} {NEW}\n\n")
    options = {"pins": [{**pin, "image": "/root/fw.bin"}], "remote_src": True, "allow_flash": True}
    assert host.execute("hca_firmware", options, check_mode=True)["changes"] == ["install mstflint"]
    assert "is damaged or is another one" in host.execute("hca_firmware", options)["msg"]
    assert hosts_with(cluster, "flash") == []
