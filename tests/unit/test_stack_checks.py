import io
import re
import tarfile

import pytest
from stand_ins import sysfs

from plugins.module_utils._core.commands import Result
from plugins.module_utils._core.errors import FabricError
from plugins.module_utils._host.kernels import boot_kernel
from plugins.module_utils._host.packages.base import Repository
from plugins.module_utils._host.packages.choice import package_manager
from plugins.module_utils._subjects.rdma_stack import archive, dependents, driver, logs, packages, preflight
from plugins.module_utils._subjects.rdma_stack.from_repository import repository_url
from plugins.module_utils._subjects.rdma_stack.target import Target, distro_name

OFED = {"stack": "mlnx_ofed", "source": "/MLNX_OFED_LINUX-24.10-1.1.4.0-rhel9.4-x86_64.tgz"}


@pytest.fixture
def running(host):
    host.put(
        {
            "/etc/os-release": "ID=rhel\nVERSION_ID=9.4",
            "/proc/sys/kernel/osrelease": "5.14.0-1",
            "/run/systemd/system/.keep": "",
        }
    )
    host.answers["rpm"] = ""
    return host


@pytest.mark.parametrize(
    ("ids", "version", "supported"),
    [
        ("15b3:1003", "5.1-0.6.6.0", False),
        ("15b3:1011", "24.10", False),
        ("15b3:1003", "4.9-7.1.0.0", True),
        ("15b3:1021", "4.9", False),
        ("8086:24f0", "24.10", False),
        ("15b3:1013", "24.10", True),
    ],
)
def test_cards(running, ids, version, supported):
    sysfs.add_pci(running.root, ids=ids)
    assert (preflight.card_problems(running, {"stack": "mlnx_ofed", "version": version}) == []) == supported


@pytest.mark.parametrize(
    ("ids", "stack", "version", "remedy"),
    [
        ("15b3:1013", "doca", "2.9.3", None),
        ("15b3:1013", "doca", "2.10.0", "DOCA 2.9"),
        ("15b3:1015", "doca", "3.2.0", None),
        ("15b3:1023", "doca", "2.9.3", "a newer version"),
        ("15b3:1023", "doca", "2.10.0", None),
        ("15b3:1023", "mlnx_ofed", "24.10", "DOCA"),
        ("15b3:a2dc", "mlnx_ofed", "24.10", "DOCA"),
        ("15b3:a2dc", "doca", "2.9.3", None),
    ],
)
def test_cards_that_came_or_went_with_doca(running, ids, stack, version, remedy):
    sysfs.add_pci(running.root, ids=ids)
    problems = preflight.card_problems(running, {"stack": stack, "version": version})
    assert [problem.rpartition(", or ")[2] for problem in problems] == ([f"{remedy}."] if remedy else [])


def test_a_card_does_not_keep_the_release_that_drives_it_from_a_new_kernel(running):
    sysfs.add_pci(running.root, ids="15b3:a2dc")
    running.install("ofed_info", "OFED-internal-24.10-1.1.4.0:")
    with pytest.raises(FabricError, match="does not support the BlueField-3"):
        running.compare("rdma_stack", **OFED)
    running.install("ofed_info", "MLNX_OFED_LINUX-24.10-1.1.4.0:")
    assert "has no driver" in running.compare("rdma_stack", **OFED).steps[0].summary


def test_the_kernel_is_read_afresh_and_the_one_that_boots_must_be_whole(running):
    running.put({"/boot/vmlinuz-5.14.0-1": "", "/boot/vmlinuz-5.14.0-10": "", "/boot/vmlinuz-5.14.0-9": ""})
    with pytest.raises(FabricError, match=r"5\.14\.0-10 will boot"):
        running.compare("rdma_stack", **OFED)
    running.put({"/proc/sys/kernel/osrelease": "5.14.0-10"})
    assert running.compare("rdma_stack", **OFED).steps[0].summary.startswith("install mlnx_ofed 24.10-1.1.4.0")
    running.put({"/etc/default/grub": 'GRUB_DEFAULT="Advanced options>Linux 5.14.0-9"'})
    assert boot_kernel(running) == "5.14.0-9"


@pytest.mark.parametrize(
    ("menu", "drop_in", "booting"),
    [
        (["6.8.0-9-nvidia", "6.8.0-40-generic"], "GRUB_FLAVOUR_ORDER=nvidia", "6.8.0-9-nvidia"),
        (["6.8.0-9-nvidia"], "", "6.8.0-40-generic"),  # Nothing keeps this menu up to date.
        (["6.8.0-40-generic"], 'GRUB_DEFAULT="Advanced>Linux 6.8.0-9-nvidia"', "6.8.0-9-nvidia"),
        (["6.8.0-40-generic"], 'GRUB_DEFAULT="Advanced>Linux 6.8.0-9-nvidia-64k"', "6.8.0-9-nvidia-64k"),
    ],
)
def test_grub_does_not_always_boot_the_newest_kernel(host, menu, drop_in, booting):
    host.put({f"/boot/vmlinuz-6.8.0-{name}": "" for name in ("9-nvidia", "9-nvidia-64k", "40-generic")})
    host.put(
        {
            "/etc/default/grub": "GRUB_DEFAULT=0",
            "/etc/default/grub.d/site.cfg": drop_in,
            "/boot/grub/grub.cfg": "".join(f"menuentry a {{\n\tlinux\t/vmlinuz-{name} ro\n}}\n" for name in menu),
        }
    )
    assert boot_kernel(host) == booting


def test_secure_boot_needs_an_enrolled_key(running):
    running.write(preflight.SECURE_BOOT, "\x06\0\0\0\x01")
    with pytest.raises(FabricError, match="Secure Boot is on"):
        running.compare("rdma_stack", **OFED, kernel_support="prebuilt")
    running.answers["mokutil"] = "Issuer: CN=Mellanox Technologies signing key"
    assert running.compare("rdma_stack", **OFED, kernel_support="prebuilt").steps


def test_disk_space(running):
    with pytest.raises(FabricError, match="GiB free, and the install needs"):
        preflight.check_space(running, {"work_dir": "/etc", "skip_checks": []}, 2**60, builds=False)


@pytest.mark.parametrize(
    ("release", "distro", "place"),
    [
        ("ID=ubuntu\nVERSION_ID=24.04", "ubuntu24.04", "ubuntu24.04"),
        ("ID=almalinux\nID_LIKE=rhel\nVERSION_ID=10.0", "rhel10.0", "rhel10"),
        ("ID=sles\nVERSION_ID=15.6", "sles15sp6", "sles15sp6"),
    ],
)
def test_nvidias_names_for_distributions(host, release, distro, place):
    host.put({"/etc/os-release": release})
    options = {"stack": "doca", "version": "3.2.0", "mirror": "https://m/", "repository": None}
    assert distro_name(host) == distro
    assert repository_url(options, Target(distro, "aarch64", "")) == f"https://m/doca/3.2.0/{place}/arm64-sbsa/"


@pytest.mark.parametrize(
    "members",
    [
        [("/etc/x", None)],
        [("a/../../x", None)],
        [("link", "/etc")],
        [("a/up", ".."), ("a/up/again", ".."), ("a/up/again/x", None)],
    ],
)
def test_nothing_is_unpacked_outside_the_folder(tmp_path, members):
    with tarfile.open(tmp_path / "a.tgz", "w:gz") as packed:
        for name, target in members:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = (tarfile.SYMTYPE, target) if target else (tarfile.REGTYPE, "")
            packed.addfile(member, io.BytesIO())
    (tmp_path / "work").mkdir()
    with pytest.raises(FabricError, match="outside its own folder"):
        archive.unpack(str(tmp_path / "a.tgz"), str(tmp_path / "work"), "a.tgz")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.tgz", "work"]


def test_what_holds_the_driver_is_named(host):
    sysfs.add_card(host.root, interface="eth0", ethernet=True)
    host.put(
        {
            "/sys/module/ko2iblnd/refcnt": 1,
            "/sys/class/nvme/nvme0/transport": "rdma",
            "/sys/class/net/bond0/lower_eth0": "",
        }
    )
    host.answers["ip -json route"] = '[{"dev": "bond0"}]'
    assert driver.holders(host) == ["Lustre (ko2iblnd)", "an NVMe-oF connection", "the management interface bond0"]


def test_a_module_that_cannot_be_unloaded_holds_the_driver(host):
    counts = {"rpcrdma": 2, "nvidia_peermem": 0, "smc": 1, "smc_diag": 0}
    host.put({f"/sys/module/{name}/refcnt": count for name, count in counts.items()})
    sysfs.link(host.root, "/sys/module/smc/holders/smc_diag", "/sys/module/smc_diag")
    assert driver.holders(host) == ["a user of rpcrdma"]


def test_of_two_built_versions_the_installed_one_is_rebuilt(host):
    for version in ("535.1", "570.2"):
        host.put({f"/var/lib/dkms/nvidia/{version}/6.8.0-1/x86_64/module/nvidia-peermem.ko.zst": ""})
    assert dependents.dkms_package(host, "nvidia_peermem", "6.8.0-1") == "nvidia/535.1"
    sysfs.link(host.root, "/var/lib/dkms/nvidia/kernel-6.8.0-1-x86_64", "/var/lib/dkms/nvidia/570.2/6.8.0-1/x86_64")
    assert dependents.dkms_package(host, "nvidia_peermem", "6.8.0-1") == "nvidia/570.2"


@pytest.mark.parametrize(
    ("name", "place", "holds"),
    [
        ("nvlsm", "system.slice/nvidia-fabricmanager.service", True),
        ("opensm", "user.slice/session-1.scope", True),
        ("opensm", "system.slice/opensm.service", False),
        ("ibacm", "system.slice/ibacm.service", False),
    ],
)
def test_a_management_program_holds_the_driver_unless_the_restart_stops_it(host, name, place, holds):
    host.put({"/proc/9/comm": name, "/proc/9/cmdline": name, "/proc/9/cgroup": f"0::/{place}"})
    host.symlink("/proc/9/fd/4", "/dev/infiniband/umad0")
    assert driver.holders(host) == ([f"the program {name}"] if holds else [])


def test_what_openibd_stops_runs_again(running):
    active = {"ibacm.socket", "srp_daemon.service"}

    def systemctl(argv):
        if argv[1] == "restart":
            active.clear()
        elif argv[1] == "start":
            active.update(argv[2:])
        return Result(argv, 3 if "is-active" in argv and argv[-1] not in active else 0, "")

    running.put({f"/usr/lib/systemd/system/{unit}": "" for unit in driver.HELPERS})
    running.answers["systemctl"] = systemctl
    driver.restart(running, ["systemctl", "restart", "openibd.service"])
    assert active == {"ibacm.socket", "srp_daemon.service"}


def test_the_unit_is_discovered_not_assumed(host):
    assert driver.restart_command(host) is None
    host.put({"/usr/lib/systemd/system/openibd.service": ""})
    assert driver.restart_command(host) == ["systemctl", "restart", "openibd.service"]


def test_real_logs(samples, host):
    log = {path.stem: path.read_text() for path in (samples / "tool_output/mlnxofedinstall").iterdir()}
    host.put({"/tmp/MLNX_OFED_LINUX.11004.logs/mlnx-ofed-kernel-dkms.debinstall.log": log["fail_dkms_debinstall"]})
    host.put({"/tmp/MLNX_OFED_LINUX.60098.logs/general.log": log["fail_proxmox_apt_hook"]})
    causes = {
        "fail_dkms": "Bad return status for module build",
        "fail_proxmox": "attempting to remove the meta-package 'proxmox-ve'",
        "fail_unsupported_os": "not supported (linuxmint20.2)",
        "fail_no_driver_for_kernel": "does not have drivers available",
        "fail_missing_build_deps": "'createrepo' is not installed",
    }
    assert [name for name, words in causes.items() if words not in logs.cause(host, log[name])] == []
    assert "ifupdown" in logs.missing_packages(log["fail_proxmox"])
    assert logs.missing_packages(log["fail_missing_build_deps"])[-1] == "rpm-build"
    logs.check_firmware_update(host, log["ok_debian12"])
    with pytest.raises(FabricError, match="not distributed inside Mellanox driver"):
        logs.check_firmware_update(host, log["ok_but_firmware_failed_tail"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"stack": "doca", "version": 24.10}, "Quote it"),
        ({**OFED, "source": "https://example.com/a.tgz", "version": "24.10"}, "checksum = None"),
        ({**OFED, "installer_options": ["--force-fw-update"]}, "See update_firmware"),
        ({"stack": "doca", "version": "3.2.0", "profile": "hpc"}, "doca has these"),
        ({"stack": "doca", "version": "3.2.0", "repository": "https://a/\ndeb x"}, "expected a URL"),
    ],
)
def test_bad_options(host, options, cause):
    with pytest.raises(FabricError, match=cause):
        host.compare("rdma_stack", **options)


@pytest.mark.parametrize(
    "listing", ["ii  ucx:amd64  1.17.0-1  Unified communication with hcoll", "ucx-1.17.0-1.x86_64", "ucx"]
)
def test_the_vendors_own_list_tells_its_packages(host, listing):
    host.install("ofed_info", f"hcoll:\nsource.rpm\n\nInstalled Packages:\n-------------------\n{listing}\n")
    assert packages.listed_by_vendor(host, {"ucx": "1.17.0-1", "hcoll": "4-1"}) == ["ucx"]


def test_what_the_debian_installer_would_sweep_away_by_its_name_is_refused(running):
    running.put({"/etc/os-release": "ID=ubuntu\nVERSION_ID=24.04"})
    running.answers.update({"dpkg-query": "libsimdjson19 installed 3.6", "apt-get": "Remv libsimdjson19 [3.6]"})
    with pytest.raises(FabricError, match="no part of the stack: libsimdjson19"):
        running.compare("rdma_stack", **OFED)


def test_a_key_that_only_awaits_enrolment_does_not_count(running):
    running.write(preflight.SECURE_BOOT, "\x01")
    running.put({"/var/lib/dkms/mok.pub": ""})
    running.answers["mokutil"] = "mok.pub is already in the enrollment request"
    assert preflight.secure_boot_problems(running, "dkms", running.kernel)
    running.answers["mokutil"] = "mok.pub is already enrolled"
    assert not preflight.secure_boot_problems(running, "dkms", running.kernel)


@pytest.mark.parametrize(
    ("files", "key", "command"),
    [
        ({"/etc/dkms/framework.conf": "# mok_certificate=/x"}, "/var/lib/dkms/mok.pub", "dkms generate_mok"),
        ({"/etc/os-release": "ID=ubuntu"}, "/var/lib/shim-signed/mok/MOK.der", "update-secureboot-policy"),
        (
            {
                "/etc/dkms/framework.conf": "mok_certificate=/overridden",
                "/etc/dkms/framework.conf.d/site.conf": 'mok_certificate="/root/${kernelver}.der"',
            },
            "/root/5.14.0-1.der",
            "dkms generate_mok",
        ),
    ],
)
def test_dkms_signs_with_the_key_of_its_settings(running, files, key, command):
    running.write(preflight.SECURE_BOOT, "\x01")
    running.put(files)
    (problem,) = preflight.secure_boot_problems(running, "dkms", running.kernel)
    assert f"make its key with `{command}" in problem
    running.put({key: ""})
    running.answers[f"mokutil --test-key {key}"] = "is already enrolled"
    assert not preflight.secure_boot_problems(running, "dkms", running.kernel)


def test_secure_boot_does_not_concern_a_profile_without_modules(running):
    running.write(preflight.SECURE_BOOT, "\x01")
    assert running.compare("rdma_stack", stack="doca", version="3.2.0", profile="ofed-userspace").steps


@pytest.mark.parametrize(
    ("program", "output", "start"),
    [
        ("/a/mlnxofedinstall", "Can't locate sigtrap.pm in @INC", "code 2 (a Perl module is missing): Can't locate"),
        ("/a/mlnxofedinstall", "no image", "code 2 (the firmware updater"),
        ("sh", "make: Error 2", "code 2: make"),
    ],
)
def test_an_exit_code_is_explained_only_where_it_is_the_vendors(host, program, output, start):
    with pytest.raises(FabricError, match=re.escape(start)):
        logs.require(host, Result([program], 2, output), "It")


def test_a_dummy_module_is_no_storage_protocol(running):
    running.install("ofed_info")
    running.answers["modinfo"] = "rpcrdma dummy kernel module"
    with pytest.raises(FabricError, match="only a dummy of rpcrdma"):
        running.compare("protocols", initiator=["nfs"])


def test_an_archives_name_gives_the_whole_version(running):
    assert (
        running.compare("rdma_stack", **OFED, version="24.10")
        .steps[0]
        .summary.startswith("install mlnx_ofed 24.10-1.1.4.0")
    )
    with pytest.raises(FabricError, match=r"the source is 24\.10-1\.1\.4\.0"):
        running.compare("rdma_stack", **OFED, version="23.10")


@pytest.mark.parametrize(
    ("release", "words"),
    [
        ("ID=debian", 'Acquire::https::Proxy::mirror.example "http://proxy.example:3128";'),
        ("ID=rhel", "proxy=http://proxy.example:3128"),
        ("ID=sles", "?proxy=proxy.example&proxyport=3128"),
    ],
)
def test_each_package_manager_is_told_of_the_proxy(host, release, words):
    host.put({"/etc/os-release": release})
    repository = Repository("https://mirror.example/doca", None, "http://proxy.example:3128")
    assert words in "".join(package_manager(host).repository_files(repository).values())
