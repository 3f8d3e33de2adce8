"""What would keep the fabric from coming back after a reboot fails drift. site mends its own, and names the rest."""

import pytest
from scenario import guests, meddling
from scenario.guests import sh
from scenario.meddling import Meddling, foreign_file
from scenario.playbooks import example_model, play

MODEL = {
    **example_model(),
    "fabric_udev": {"umad_group": "fabric"},
    "fabric_soft_rdma": "ens9",
    "fabric_kernel_modules": {"options": {"ib_ipoib": {"send_queue_size": 128}}},
}
UNITS = "/etc/systemd/system"
NM = "/etc/NetworkManager"
PROFILE = f"{NM}/system-connections/fabricops-ibs4.nmconnection"
SETTINGS = "/etc/opensm/opensm.conf"
THRESHOLD = "net.ipv4.neigh.default.gc_thresh3"


def systemctl(guest, verb, unit, words):
    opposite = {"mask": "unmask", "disable": "enable"}[verb]
    return Meddling(guest, words, f"systemctl {verb} {unit}", f"systemctl {opposite} {unit}")


def drop_in(guest, unit, text):
    """systemd is not told of it, as it need not be before a boot."""
    entry = foreign_file(guest, f"{UNITS}/{unit}.service.d/site.conf", text)
    return entry._replace(undo=f"{entry.undo}; systemctl daemon-reload")


def appended(guest, path, line):
    return Meddling(guest, path, f"echo '{line}' >> {path}", f"sed -i '$d' {path}")


THE_SITES = [
    foreign_file("node1", "/etc/modprobe.d/site.conf", "blacklist ib_ipoib"),
    foreign_file("node2", "/usr/lib/modprobe.d/site.conf", "install ib_core /bin/true"),
    foreign_file("node3", "/etc/modprobe.d/zzz.conf", "options ib_ipoib send_queue_size=64"),
    foreign_file("node3", "/etc/modprobe.d/queue.conf", "options ib_ipoib recv_queue_size=64"),
    foreign_file("node3", "/etc/default/grub.d/site.cfg", 'GRUB_CMDLINE_LINUX="module_blacklist=ib_umad"'),
    systemctl("node2", "mask", "systemd-modules-load", "masks systemd-modules-load.service"),
    foreign_file("node1", "/etc/security/limits.d/zz.conf", "* - memlock 64"),
    foreign_file("node2", "/etc/systemd/system.conf.d/zz.conf", "[Manager]\nDefaultLimitMEMLOCK=64K"),
    drop_in("node3", "ssh", "[Service]\nLimitMEMLOCK=64K"),
    drop_in("node1", "opensm", "[Unit]\nConditionPathExists=/etc/is-head"),
    drop_in("node2", "opensm", "[Service]\nExecStart=\nExecStart=/usr/sbin/opensm"),
    systemctl("node3", "mask", "fabricops-rdma-soft-rdma@ens9", "masks fabricops-rdma-soft-rdma@ens9.service"),
    systemctl("node1", "disable", "NetworkManager", "NetworkManager.service is disabled"),
    systemctl("node2", "disable", "networking", "networking.service is disabled"),
    foreign_file("node1", f"{NM}/conf.d/site.conf", "[keyfile]\nunmanaged-devices+=type:infiniband"),
    foreign_file("node1", f"{NM}/conf.d/path.conf", "[keyfile]\npath=/srv/profiles"),
    foreign_file("node3", f"{NM}/conf.d/site.conf", "[device-ib]\nmatch-device=interface-name:ib*\nmanaged=0"),
    foreign_file(
        "node3", f"{NM}/system-connections/site", "[connection]\ntype=infiniband\ninterface-name=ibs4", mode="600"
    ),
    appended("node2", "/etc/default/networking", 'EXCLUDE_INTERFACES="ib*"'),
    Meddling(
        "node2",
        "ifup would not start",
        "sed -i '1i adress 10.0.0.1' /etc/network/interfaces",
        "sed -i 1d /etc/network/interfaces",
    ),
    foreign_file("node2", "/etc/udev/rules.d/70-site.rules", 'KERNELS=="0000:00:04.0", SUBSYSTEM=="net", NAME="ib9"'),
    foreign_file("node1", "/etc/udev/rules.d/99-site.rules", 'KERNEL=="umad*", MODE="0600"'),
    foreign_file("node3", "/etc/sysctl.d/99-site.conf", f"{THRESHOLD} = 4"),
    Meddling("node2", "10.20.9.9/16", "ip address add 10.20.9.9/16 dev ibs4", "ip address del 10.20.9.9/16 dev ibs4"),
    Meddling("node3", "raise net.ipv4.neigh|create .*neighbours.conf", "sysctl net.ipv4.neigh.default.gc_thresh2=8"),
]
OUR_OWN = [
    Meddling("node1", f"give {PROFILE} to root", f"chown nobody {PROFILE}"),
    Meddling("node3", f"update {PROFILE}|configure ibs4:", f"chmod 644 {PROFILE}"),
    Meddling("node3", "ibs4.8002", "nmcli connection modify fabricops-ibs4.8002 autoconnect no"),
    Meddling("node2", "update /etc/network/interfaces", "sed -i /^source/d /etc/network/interfaces"),
    Meddling("node2", "enable opensm.service|reload systemd", "systemctl disable opensm"),
    Meddling(
        "node1",
        "may run with other options",
        f"cp -p {SETTINGS} /run/kept; echo 'routing_engine updn' >> {SETTINGS}; systemctl restart opensm; "
        f"sleep 5; cp -p /run/kept {SETTINGS}",
    ),
    Meddling(
        "node2",
        "runs with other arguments",
        f"cp {UNITS}/opensm.service /run/kept; sed -i 's/^ExecStart=.*/& -R updn/' {UNITS}/opensm.service; "
        f"systemctl daemon-reload; systemctl restart opensm; cp /run/kept {UNITS}/opensm.service",
    ),
]


@pytest.fixture(scope="module", autouse=True)
def provisioned():
    play("site", MODEL, allow_disruption=True).passed()


def test_the_sites_files_are_named_and_left_as_they_are():
    with meddling.done(THE_SITES):
        meddling.assert_named(THE_SITES, meddling.findings(play("drift", MODEL).refused()))
        managers = [sh(guest, "pgrep -x opensm") for guest in ("node1", "node2")]
        run = play("site", MODEL, "--skip-tags", "verify", allow_disruption=True).passed()
        meddling.assert_site_names_what_is_not_its_own(THE_SITES, run)
        assert run.changed == {"node3"}
        assert [sh(guest, "pgrep -x opensm") for guest in ("node1", "node2")] == managers
    assert sh("node3", f"sysctl -q {THRESHOLD}=9; systemctl restart systemd-sysctl; sysctl -n {THRESHOLD}") == "1024"


def test_what_is_the_collections_own_is_mended():
    with meddling.done(OUR_OWN):
        guests.becomes_master("node1")
        meddling.assert_named(OUR_OWN, meddling.findings(play("drift", MODEL).refused()))
    play("site", MODEL, allow_disruption=True).passed()
    play("drift", MODEL).unchanged()
    assert sh("node1", f"stat -c %U {PROFILE}") == "root"
    assert "updn" not in sh("node2", "pgrep -a -x opensm")


def test_a_later_stanza_is_named_and_a_parameter_that_was_changed_by_hand():
    model = {**MODEL, "fabric_kernel_modules": {"options": {"ib_ipoib": {"send_queue_size": 128, "debug_level": 0}}}}
    level = "/sys/module/ib_ipoib/parameters/debug_level"
    play("site", model, "--tags", "host").passed()
    meddlings = [
        appended("node2", "/etc/network/interfaces", "iface ibs4 inet dhcp"),
        Meddling("node1", "debug_level", f"echo 1 > {level}", f"echo 0 > {level}"),
    ]
    with meddling.done(meddlings):
        meddling.assert_named(meddlings, meddling.findings(play("drift", model).refused()))
