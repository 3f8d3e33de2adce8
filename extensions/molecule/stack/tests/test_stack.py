"""From inbox to a vendor's stack, to a newer one, and back, on a running fabric. The vendor's files are stand-ins."""

import io
import tarfile

import pytest
from lab import access, places
from scenario import guests, playbooks
from scenario.guests import sh
from scenario.playbooks import play
from stand_ins import artefacts
from stand_ins.artefacts import NEWER, OLDER

PAIR = ("node1", "node2")
MODEL = {
    "fabric_subnet_managers": ["node1"],
    "fabric_management_subnet": "127.0.10.0/24",
    "fabric_networks": [{"name": "default", "subnet": "10.20.0.0/16"}],
    "fabric_kernel_modules": ["mlx5_core"],
    "fabric_upgrade": {f"{hook}_tasks": str(places.RUN / f"{hook}.yml") for hook in ("drain", "resume")},
}
CARD = "/sys/bus/pci/devices/0000:00:09.0"


def vendor(source, **options):
    options = {"source": str(source), "kernel_support": "prebuilt", "cache_dir": str(places.RUN / "cache"), **options}
    return {**MODEL, "fabric_stack": "mlnx_ofed", "fabric_stack_options": options}


def packages(guest):
    return sh(guest, "dpkg-query -Wf '${Package} ${Version} ${db:Status-Status}\\n'")


def events(guest):
    return [line for line in sh(guest, "cat /var/log/stand-in; : > /var/log/stand-in").splitlines() if line[0] != "-"]


def loaded_version(guest):
    return sh(guest, "cat /sys/module/mlx5_core/version 2>/dev/null || echo inbox")


def upgrade(model, **consent):
    run = play("upgrade", model, **consent).passed()
    play("upgrade", model, **consent).unchanged()
    play("site", model).unchanged()
    guests.reaches("node2", "10.20.0.1", 2044)
    assert guests.is_master("node1")
    assert sh("node1", "systemctl is-enabled opensm") == "enabled"
    return run


@pytest.fixture(scope="module", autouse=True)
def provisioned():
    for hook in ("drain", "resume"):
        (places.RUN / f"{hook}.yml").write_text(f"- ansible.builtin.raw: echo {hook} >> /var/log/stand-in\n")
    play("site", MODEL).passed()
    for guest in PAIR:
        sh(guest, "touch /var/log/stand-in")


@pytest.fixture
def old_stack_stays():
    before = packages("node2")
    yield
    assert packages("node2") == before
    assert "installing" not in events("node2")
    assert sh("node2", "ls /var/tmp | grep fabricops || true") == ""
    assert guests.pings("node2", "10.20.0.1", 2044)


def refused(model, *words):
    task = {
        "fabricops.rdma.rdma_stack": {"stack": "mlnx_ofed", "allow_disruption": True, **model["fabric_stack_options"]}
    }
    playbooks.run_tasks("node2", task).refused(*words)


def test_a_wrong_checksum_and_a_404(old_stack_stays):
    with artefacts.served() as (url, _requests):
        refused(vendor(f"{url}/{artefacts.archive().name}", checksum="0" * 64), "has the checksum")
        refused(vendor(f"{url}/gone/{artefacts.archive().name}", checksum="0" * 64), "404")
    refused(vendor(artefacts.archive(), checksum="0" * 64), "has the checksum")


def test_a_truncated_archive(old_stack_stays, tmp_path):
    path = tmp_path / artefacts.archive().name
    path.write_bytes(artefacts.archive().read_bytes()[:-5000])
    refused(vendor(path), "truncated")


def test_an_archive_with_paths_outside_its_folder(old_stack_stays, tmp_path):
    with tarfile.open(tmp_path / artefacts.archive().name, "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("../../../../root/escaped"), io.BytesIO())
    refused(vendor(archive.name), "outside its own folder")
    assert not guests.succeeds("node2", "test -e /root/escaped")


def test_a_wrong_distribution(old_stack_stays):
    refused(vendor(artefacts.archive(distro="rhel")), "is for rhel9.4, and this host is debian12")


def test_an_unsupported_card(old_stack_stays):
    for name, value in (("vendor", "0x15b3"), ("device", "0x1003")):
        sh("node2", f"echo {value} > /run/{name}; mount --bind /run/{name} {CARD}/{name}")
    try:
        refused(vendor(artefacts.archive()), "does not support the ConnectX-3")
    finally:
        sh("node2", f"umount {CARD}/vendor {CARD}/device")


def test_a_newer_kernel_that_would_boot_and_has_no_modules(old_stack_stays):
    sh("node2", "touch /boot/vmlinuz-6.99.0-1-amd64")
    try:
        refused(vendor(artefacts.archive()), "6.99.0-1-amd64 will boot")
    finally:
        sh("node2", "rm /boot/vmlinuz-6.99.0-1-amd64")


def test_site_without_consent_leaves_a_working_stack_alone(old_stack_stays):
    assert "install mlnx_ofed" in play("site", vendor(artefacts.archive())).unchanged().pending("disruption")


def test_a_drain_that_loses_its_connection_stops_the_upgrade(old_stack_stays, tmp_path):
    (tmp_path / "ssh").write_text("#!/bin/sh\nexit 255\n")
    (tmp_path / "ssh").chmod(0o755)
    (tmp_path / "drain.yml").write_text(f"- {{raw: 'true', vars: {{ansible_ssh_executable: {tmp_path}/ssh}}}}\n")
    model = {**vendor(artefacts.archive()), "fabric_upgrade": {"drain_tasks": str(tmp_path / "drain.yml")}}
    play("upgrade", model, allow_disruption=True).refused("UNREACHABLE")
    assert events("node1") == []


def test_a_failing_first_batch_stops_the_upgrade():
    before = packages("node1")
    sh("node2", "echo build-fails > /etc/stand-in")
    run = play("upgrade", vendor(artefacts.archive(OLDER)), allow_disruption=True).refused("netif_napi_add")
    sh("node2", "rm /etc/stand-in")
    assert ("upgrade_stopped", None) in run.findings()
    assert (events("node1"), events("node2")) == ([], ["drain", "installing"])
    assert packages("node1") == before


def test_to_the_vendors_stack_by_a_restart_of_the_driver():
    run = upgrade(vendor(artefacts.archive(OLDER)), allow_disruption=True)
    assert "node1 is the only subnet manager" in run.text
    assert [events(guest) for guest in PAIR] == [["drain", "installing", "restarted", "resume"]] * 2
    assert [loaded_version(guest) for guest in PAIR] == [OLDER] * 2


def test_an_install_outlasts_its_connection_and_a_held_driver_is_not_restarted():
    model = vendor(artefacts.archive(NEWER, ending="iso"))
    sh("node2", "echo slow > /etc/stand-in; modprobe rdma_rxe; rdma link add rxe0 type rxe netdev ens9")
    sh("node2", "systemd-run --unit=job ibv_rc_pingpong -d rxe0 -g 1")
    playbooks.set_model(model)
    process = playbooks.start("upgrade", allow_disruption=True)
    guests.eventually(lambda: guests.succeeds("node2", "grep installing /var/log/stand-in"), "the installer runs")
    access.hang_up("node2")
    text = process.communicate()[0]
    sh("node2", "rm /etc/stand-in; systemctl stop job")
    assert process.returncode != 0
    assert "held by the program ibv_rc_pingpong" in text, text[-5000:]
    assert events("node2") == ["drain", "installing"]
    assert (sh("node2", "ofed_info -s"), loaded_version("node2")) == (f"MLNX_OFED_LINUX-{NEWER}:", OLDER)


def test_to_a_newer_version_by_a_reboot():
    upgrade(vendor(artefacts.archive(NEWER, ending="iso")), allow_reboot=True)
    assert [events(guest) for guest in PAIR] == [["drain", "installing", "resume"], ["drain", "resume"]]
    assert [loaded_version(guest) for guest in PAIR] == [NEWER] * 2


def test_firmware_is_flashed_on_request_once_and_a_failure_in_its_log_is_one():
    model = vendor(artefacts.archive(NEWER), update_firmware=True)
    sh("node2", "echo firmware-fails > /etc/stand-in")
    refused(model, "the firmware update failed", "not distributed")
    sh("node2", "rm /etc/stand-in")
    playbooks.converge(model)
    assert [events(guest) for guest in PAIR] == [["flashed"], ["flashed", "flashed"]]


def test_back_to_inbox():
    upgrade({**MODEL, "fabric_stack": "inbox"}, allow_reboot=True)
    for guest in PAIR:
        assert loaded_version(guest) == "inbox"
        assert not [line for line in packages(guest).splitlines() if "mlnx" in line and line.endswith(" installed")]
    play("verify", MODEL).passed()
