"""The site's own files and the kernel command line, against the modules of the host stage and opensm."""

import os
import time

import pytest
from stand_ins import sysfs

from plugins.module_utils._core.commands import Result
from plugins.module_utils._host.opensm.layout import Layout
from plugins.module_utils._subjects.opensm import in_effect

UNITS = "/etc/systemd/system"
LOADER = "/usr/lib/systemd/system/systemd-modules-load.service"
LOADER_DROP_IN = f"{UNITS}/systemd-modules-load.service.d/site.conf"
OPENIBD = {f"{UNITS}/sysinit.target.wants/openibd.service": "", "/etc/modprobe.d/mlnx.conf": "blacklist ib_ipoib"}


def attention(changes):
    return [entry["what"] for entry in changes.pending if entry["needs"] == "attention"]


def assert_names(changes, files, words):
    """With no words, nothing may be named. Otherwise one problem, in the last of the files."""
    found = attention(changes)
    assert len(found) == bool(words), found
    if words:
        assert words in found[0]
        assert list(files)[-1].replace("/proc/cmdline", "the kernel command line") in found[0]


@pytest.fixture
def booted(host):
    host.answers.update({"systemctl": "infinity", "udevadm": ""})
    sysfs.add_card(host.root)
    host.put(
        {
            "/proc/sys/kernel/osrelease": "5.14.0",
            "/proc/stat": f"btime {int(time.time()) - 1000}",
            "/sys/module/ib_ipoib/parameters/send_queue_size": 256,
            "/sys/module/ib_ipoib/parameters/recv_queue_size": 256,
            "/sys/module/ib_core/holders/ib_cm": "",
            "/sys/module/ib_cm/holders/ib_ipoib": "",
            "/sys/module/mlx4_core/holders/mlx4_ib": "",
            "/sys/module/mlx4_ib/initstate": "live",
            "/sys/module/usb_storage/initstate": "live",
            LOADER: "[Service]\nType=oneshot\nExecStart=/usr/lib/systemd/systemd-modules-load",
        }
    )
    return host


def kernel_modules(host):
    modules, options = ["ib_ipoib", "mlx4_core", "mlx4_ib"], {"ib_ipoib": {"send_queue_size": 256}}
    return host.compare("kernel_modules", modules=modules, options=options, detect=False)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"/etc/modprobe.d/a.conf": "blacklist ib-ipoib"}, "blacklists ib_ipoib"),
        ({"/usr/lib/modprobe.d/a.conf": "blacklist \\\n ib_ipoib"}, "blacklists ib_ipoib"),
        ({"/usr/lib/modprobe.d/a.conf": "blacklist ib_ipoib", "/etc/modprobe.d/a.conf": ""}, None),
        ({"/etc/modprobe.d/a.conf.off": "blacklist ib_ipoib"}, None),
        ({"/etc/modprobe.d/a.conf": "blacklist mlx4_core\nblacklist ib_core"}, None),
        ({"/run/modprobe.d/a.conf": "install ib_core /bin/true"}, "in the place of ib_core"),
        ({"/etc/modprobe.d/a.conf": "install usb-storage /bin/false"}, None),
        ({"/etc/modprobe.d/a.conf": "install ib_ipoib modprobe -i ib_ipoib $CMDLINE_OPTS && /sbin/tune"}, None),
        ({"/etc/modprobe.d/a.conf": "alias ib_ipoib off"}, "an alias of off"),
        ({"/etc/modprobe.d/a.conf": "options ib_ipoib send_queue_size=64"}, None),
        ({"/lib/modprobe.d/zzz.conf": "options ib_ipoib send_queue_size=64"}, "overrules the play's 256"),
        ({"/lib/modprobe.d/zzz.conf": "options ib_ipoib send_queue_size=0x100"}, None),
        ({"/etc/modprobe.d/a.conf": "options ib_ipoib recv_queue_size=64"}, "from 256 to 64"),
        ({"/etc/modprobe.d/a.conf": "options ib_ipoib recv_queue_size=200", "/proc/stat": "btime 9999999999"}, None),
        ({"/proc/cmdline": "ro modprobe.blacklist=nouveau,ib_ipoib"}, "blacklists ib_ipoib"),
        ({"/proc/cmdline": "ib_ipoib.send-queue-size=64"}, "overrules"),
        ({"/proc/cmdline": "ib_ipoib.recv_queue_size=200 rd.driver.blacklist=nouveau"}, None),
        ({"/etc/default/grub": 'GRUB_CMDLINE_LINUX="quiet module_blacklist=ib_cm"'}, "blacklists ib_cm"),
        ({"/etc/default/grub": '#GRUB_CMDLINE_LINUX="module_blacklist=ib_cm"'}, None),
        (
            {
                "/etc/default/grub": "GRUB_CMDLINE_LINUX=module_blacklist=ib_cm",
                "/etc/default/grub.d/a.cfg": 'GRUB_CMDLINE_LINUX="quiet"',
            },
            None,
        ),
        (
            {
                "/etc/default/grub.d/a.cfg": 'GRUB_CMDLINE_LINUX="$GRUB_CMDLINE_LINUX quiet"',
                "/etc/default/grub": 'GRUB_CMDLINE_LINUX="module_blacklist=ib_cm"',
            },
            "blacklists ib_cm",
        ),
        ({"/boot/loader/entries/id-5.14.0.conf": "options ro module_blacklist=ib_ipoib"}, "blacklists"),
        ({"/boot/loader/entries/id-0-rescue.conf": "options ro module_blacklist=ib_ipoib"}, None),
        (
            {
                "/boot/loader/entries/id-5.14.0.conf": "options $kernelopts",
                "/boot/grub2/grubenv": "kernelopts=ro module_blacklist=ib_ipoib",
            },
            "blacklists",
        ),
        ({"/etc/infiniband/openib.conf": "ONBOOT=yes\nIPOIB_LOAD=yes", **OPENIBD}, None),
        ({"/etc/infiniband/openib.conf": "ONBOOT=no\nIPOIB_LOAD=yes", **OPENIBD}, "blacklists"),
        (
            {
                "/etc/modules-load.d/fabricops-rdma-protocols.conf": "usb_storage",
                "/etc/modprobe.d/a.conf": "blacklist usb_storage",
            },
            "blacklists usb_storage",
        ),
        ({"/proc/cmdline": "systemd.mask=systemd-modules-load"}, "masks systemd-modules-load.service"),
        ({LOADER_DROP_IN: "[Service]\nExecStart=\nExecStart=/bin/true"}, "sets ExecStart"),
        ({LOADER_DROP_IN: "[Service]\nExecStart=\nExecStart=/lib/systemd/systemd-modules-load -v"}, None),
        ({LOADER_DROP_IN: "[Service]\nType=simple\nExecStart=/bin/true"}, "sets ExecStart"),
        ({LOADER_DROP_IN: "[Service]\nExecStartPre=/opt/gone"}, "sets ExecStartPre"),
        ({LOADER_DROP_IN: "[Service]\nExecStartPre=-/opt/gone\nTimeoutSec=5\n[Unit]\nAfter=gone.service"}, None),
        ({LOADER_DROP_IN: "[Unit]\nRequires=gone.service"}, "sets Requires"),
        ({f"{UNITS}/systemd-.service.d/a.conf": "[Service]\nProtectKernelModules=yes"}, "sets ProtectKernelModules"),
        ({f"{UNITS}/service.d/a.conf": "[Service]\nPrivateDevices=no"}, None),
        ({f"{UNITS}/systemd-modules-load.service": "[Service]\nExecStart=/bin/true"}, "sets ExecStart"),
    ],
)
def test_what_keeps_a_module_from_loading_as_modelled(booted, files, words):
    booted.put(files)
    assert_names(kernel_modules(booted), files, words)


def test_the_files_of_nvidia_and_rdma_core_bar_nothing(booted, samples):
    booted.put({f"/etc/modprobe.d/{path.name}": path.read_text() for path in (samples / "modprobe").iterdir()})
    assert attention(kernel_modules(booted)) == []


@pytest.mark.parametrize(("shown", "words"), [("blacklist ib_ipoib", "blacklists"), ("blacklist nouveau", None)])
def test_modprobe_says_which_folders_count(booted, shown, words):
    files = {"/usr/local/lib/modprobe.d/a.conf": "blacklist ib_ipoib"}
    booted.put(files)
    booted.answers["modprobe --showconfig"] = shown
    assert_names(kernel_modules(booted), files, words)


@pytest.mark.parametrize(("code", "words"), [(0, None), (1, "sets ConditionPathExists")])
def test_systemd_judges_a_condition(booted, code, words):
    files = {LOADER_DROP_IN: "[Unit]\nConditionPathExists=/x"}
    booted.put(files)
    booted.answers["systemd-analyze condition ConditionPathExists=/x"] = lambda argv: Result(argv, code, "")
    assert_names(kernel_modules(booted), files, words)


def test_a_masked_unit_is_named_with_the_remedy(booted):
    booted.symlink(f"{UNITS}/systemd-modules-load.service", "/dev/null")
    assert "Run `systemctl unmask systemd-modules-load.service`" in attention(kernel_modules(booted))[0]


SLURMD = {"/usr/lib/systemd/system/slurmd.service": "[Service]\nLimitMEMLOCK=infinity"}


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"/etc/security/limits.d/zz.conf": "* - memlock 64"}, "of * to 64 KiB"),
        ({"/etc/security/limits.d/zz.conf": "* hard memlock unlimited\n* - nofile 64\n#* - memlock 64"}, None),
        ({"/etc/security/limits.d/10.conf": "* - memlock 64", "/etc/security/limits.conf": "root - memlock 1"}, None),
        ({"/etc/group": "users:x:100:", "/etc/security/limits.conf": "@users soft memlock 64"}, "of @users"),
        ({"/etc/security/limits.conf": "ann - memlock 64", "/etc/security/limits.d/a.conf": "ann - memlock -1"}, None),
        ({"/etc/group": "pipewire:x:990:", "/etc/security/limits.d/25.conf": "@pipewire - memlock 4194304"}, None),
        ({"/usr/lib/systemd/system.conf.d/zz.conf": "[Manager]\nDefaultLimitMEMLOCK=8M:infinity"}, "every service"),
        ({"/etc/systemd/system.conf.d/10.conf": "[Manager]\nDefaultLimitMEMLOCK=8M"}, None),
        ({**SLURMD, f"{UNITS}/slurmd.service.d/a.conf": "[Service]\nLimitMEMLOCK=64K"}, "of slurmd.service to 64K"),
        ({**SLURMD, f"{UNITS}/slurmd.service.d/a.conf": "[Service]\nLimitMEMLOCK=2G"}, None),
    ],
)
def test_what_lowers_the_locked_memory(booted, files, words):
    booted.put(files)
    assert_names(booted.compare("memlock", limit="1G"), files, words)


def test_an_overruled_default_does_not_fail_the_module(booted):
    booted.answers["systemctl"] = "65536"
    booted.put({"/etc/systemd/system.conf.d/zz.conf": "[Manager]\nDefaultLimitMEMLOCK=64K"})
    booted.converge("memlock")
    done, pending = booted.converge("memlock")
    assert (done, len(pending)) == ([], 1)


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"/etc/udev/rules.d/99-a.rules": 'KERNEL=="umad*", MODE="0600"'}, "MODE 0600"),
        ({"/etc/udev/rules.d/90-ib.rules": 'KERNEL=="umad*", MODE="0666"'}, None),
        ({"/etc/udev/rules.d/99-a.rules": 'KERNEL=="*", SUBSYSTEM=="usb", MODE="0666"'}, None),
        ({"/etc/udev/rules.d/99-a.rules": 'ATTR{address}=="?*78:f1", NAME="x"'}, "rename ibp65s0 to x"),
        ({"/etc/udev/rules.d/70-a.rules": 'ATTR{address}=="?*78:f1", NAME="x"'}, None),
        ({"/etc/udev/rules.d/70-a.rules": 'ATTR{address}=="?*78:f1", NAME:="x"'}, "rename ibp65s0 to x"),
        ({"/etc/default/grub": "GRUB_CMDLINE_LINUX=net.ifnames=0"}, None),
    ],
)
def test_what_overrules_a_udev_rule(booted, files, words):
    options = {"umad_group": "root", "interfaces": [{"name": "ibp65s0", "port": "0000:41:00.0"}]}
    booted.converge("udev_rules", **options)
    booted.put(files)
    assert_names(booted.compare("udev_rules", **options), files, words)


def test_a_masked_instance_of_a_unit_that_udev_starts(booted):
    booted.put({f"{UNITS}/fabricops-rdma-roce@.service": "[Service]"})
    assert attention(booted.compare("udev_rules")) == []
    booted.symlink(f"{UNITS}/fabricops-rdma-roce@mlx5_0.service", "/dev/null")
    assert "masks fabricops-rdma-roce@mlx5_0.service" in attention(booted.compare("udev_rules"))[0]


LAYOUT = Layout("default", "/etc/opensm")


@pytest.fixture
def manager(booted):
    """Its opensm has run since the boot, and was told of its files just now."""
    booted.put({"/etc/os-release": "ID=debian"})
    for step in booted.compare("opensm", instances=[{}]).steps:
        if step.diff or step.summary.startswith(("enable", "create")):
            step.apply()
    booted.install("opensm")
    port = "/sys/class/infiniband/mlx5_0/ports/1"
    booted.put({f"{port}/cap_mask": "0x2", "/sys/fs/cgroup/system.slice/opensm.service/cgroup.procs": 9})
    booted.put({"/proc/9/comm": "opensm", "/proc/9/cgroup": "0::/system.slice/opensm.service"})
    booted.put({"/proc/9/stat": "9 (opensm) S " + "0 " * 18 + "500"})
    booted.write("/proc/9/cmdline", f"/usr/sbin/opensm\0--config\0{LAYOUT.settings}\0")
    booted.write(in_effect.stamp_path(LAYOUT), "")
    tell_daemon(booted, seconds_ago=0)
    return booted


def tell_daemon(host, seconds_ago):
    when = in_effect.changed_at(host, LAYOUT) - seconds_ago
    os.utime(host.root + in_effect.stamp_path(LAYOUT), (when, when))


def outcome(host, **options):
    changes = host.compare("opensm", instances=[{}], **options)
    return [step.daemon_action for step in changes.steps], [entry["needs"] for entry in changes.pending]


def run_with_other_arguments(host):
    host.write("/proc/9/cmdline", f"/usr/sbin/opensm\0--config\0{LAYOUT.settings}\0-R\0updn\0")


def put_the_file_back(host):
    tell_daemon(host, seconds_ago=60)
    os.utime(host.root + LAYOUT.settings, (0, 0))


@pytest.mark.parametrize("meddle", [run_with_other_arguments, put_the_file_back])
def test_an_opensm_that_is_not_its_files_is_restarted_only_with_consent(manager, meddle):
    assert outcome(manager, allow_disruption=True) == ([], [])
    meddle(manager)
    assert outcome(manager) == ([], ["disruption"])
    assert outcome(manager, allow_disruption=True) == (["restart"], [])


def test_an_opensm_that_started_after_the_edit_or_has_no_stamp_is_left_running(manager):
    put_the_file_back(manager)
    manager.put({"/proc/stat": f"btime {int(time.time())}"})
    assert outcome(manager, allow_disruption=True) == ([], [])
    manager.put({"/proc/stat": "btime 1"})
    manager.remove(in_effect.stamp_path(LAYOUT))
    assert outcome(manager, allow_disruption=True) == ([], [])


@pytest.mark.parametrize("setting", ["ExecStart=\nExecStart=/usr/sbin/opensm -k secret", "Restart=no", "User=nobody"])
def test_an_opensm_under_a_drop_in_is_named_and_not_restarted(manager, setting):
    manager.put({f"{UNITS}/opensm.service.d/a.conf": f"[Service]\nNice=-5\n{setting}"})
    run_with_other_arguments(manager)
    assert outcome(manager, allow_disruption=True) == ([], ["attention"])
    assert "secret" not in attention(manager.compare("opensm", instances=[{}]))[0]


def test_the_collections_own_mask_is_no_obstacle_to_a_new_manager(booted):
    booted.put({"/etc/os-release": "ID=debian"})
    booted.symlink(f"{UNITS}/opensm.service", "/dev/null")
    assert booted.compare("opensm", instances=[{}]).pending == []
