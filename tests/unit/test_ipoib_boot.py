"""What makes a boot wait for the fabric, and keeps everything else from waiting."""

import os
import subprocess

import pytest

from plugins.module_utils._core.changes import Changes
from plugins.module_utils._core.errors import FabricError
from plugins.module_utils._fabric.interface import Interface
from plugins.module_utils._subjects.ipoib import boot_wait
from plugins.module_utils._subjects.ipoib.files import shared_subnet_lines, write_files
from plugins.module_utils._subjects.ipoib.providers import idle_wait, ignored_carrier
from plugins.module_utils._subjects.ipoib.providers.netplan import Netplan, without_the_wait
from plugins.module_utils._subjects.ipoib.providers.networkd import Networkd

from .test_ipoib import MARKS, STORAGE, use

PORT = Interface("ib0", "port", "default", mode="datagram", mtu=2044, addresses=["10.20.0.7/16"])
LINK = f"/etc/systemd/system/network-online.target.wants/{boot_wait.UNIT}"
OLD_SYSTEMD = "/lib/systemd/libsystemd-shared-249.so"
# A second passes in each pause. LATER is what happens in the 14th.
PROGRAMS = """
now() { cat ROOT/clock; }
sleep() { echo $(($(now) + 1)) > ROOT/clock.new; mv ROOT/clock.new ROOT/clock; [ "$(now)" != 14 ] || { LATER; }; }
ip() { cat "ROOT/addresses-$5"; }
systemctl() {
    case $1 in
    list-jobs) cat ROOT/jobs ;;
    show) echo "system.slice remote-fs.target home.mount network.target site-guard.service systemd-pcrphase.service" ;;
    start) for unit; do :; done; echo "$unit at $(now)"; sed -i "/$unit/d" ROOT/jobs ;;
    esac
}
"""
WAITING = "7 fabricops-wait-online.service start running\n8 network-online.target start waiting\n"
LOGINS = (
    "9 remote-fs.target start waiting\n10 systemd-user-sessions.service start waiting\n11 home.mount start waiting\n"
)
PLUG_IN = "echo 1 > ROOT/sys/class/net/ib0/carrier"


def boot(host, interfaces=(PORT,), later=":", jobs="", carrier=0, addresses="inet 10.20.0.7/16 brd"):
    """Run the script on the fake root. Give its status, the seconds that it took, and what it said."""
    host.put({"/clock": "0", "/jobs": WAITING + jobs, "/addresses-ib0": f"3: ib0 {addresses}"})
    host.put({"/sys/class/net/ib0/carrier": str(carrier)})
    text = "\n".join(boot_wait.script(list(interfaces), 16)).replace("/sys/", "ROOT/sys/")
    text = text.replace("\nbegan=", PROGRAMS.replace("LATER", later) + "began=").replace("ROOT", host.root)
    result = subprocess.run(["sh", "-c", text], capture_output=True, text=True, check=False)
    assert result.stderr == ""
    return result.returncode, int(host.read("/clock")), result.stdout.splitlines()


def test_a_fabric_that_is_up_costs_no_second(host):
    assert boot(host, carrier=1) == (0, 0, [])


def test_it_goes_on_as_soon_as_the_carrier_comes(host):
    assert boot(host, later=PLUG_IN) == (0, 14, ["ib0 has no carrier."])


@pytest.mark.parametrize(
    ("interface", "addresses", "said"),
    [
        (PORT, "inet 110.20.0.7/16 brd", "ib0 does not have 10.20.0.7/16."),
        (PORT._replace(addresses=[], dhcp=True), "inet6 fe80::1/64 scope", "ib0 has no lease."),
        (PORT._replace(name="ib0.8002"), "", "ib0.8002 is not there."),
    ],
)
def test_it_gives_up_at_its_limit_and_says_what_was_missing(host, interface, addresses, said):
    status, seconds, lines = boot(host, [interface], carrier=1, addresses=addresses)
    assert (status, seconds, lines[0]) == (1, 16, said)


def test_users_are_let_in_while_it_waits(host):
    said = boot(host, later=PLUG_IN, jobs=LOGINS + "12 systemd-pcrphase.service start waiting\n")[2]
    assert said[1:] == ["systemd-pcrphase.service at 11", "systemd-user-sessions.service at 12"]


def test_logins_that_the_site_holds_stay_held(host):
    assert boot(host, later=PLUG_IN, jobs=LOGINS + "12 site-guard.service start waiting\n")[2] == [
        "ib0 has no carrier."
    ]


def test_a_manager_that_is_ordered_after_it_is_not_waited_for(host):
    status, seconds, lines = boot(host, jobs="9 ufm-enterprise.service start waiting\n")
    assert (status, seconds) == (1, 11) and "this host's subnet manager" in lines[-1]


def test_a_manager_that_waits_for_the_driver_is_waited_for(host):
    jobs = "9 opensmd.service start waiting\n10 openibd.service start running\n"
    assert boot(host, later=PLUG_IN, jobs=jobs)[:2] == (0, 14)


@pytest.mark.parametrize("provider", [*MARKS, "netplan"])
def test_every_back_end_waits_for_the_interfaces_that_have_addresses(host, provider):
    use(host, provider)
    bond = {"name": "io", "bond": ["ib1", "ib2"], "addresses": ["10.22.0.7/16"]}
    host.converge("ipoib", networks=[STORAGE, bond], boot_wait=45)
    lines = host.read(boot_wait.SCRIPT).splitlines()
    assert [line.strip() for line in lines if line.startswith(("limit=", "    lack "))] == [
        "limit=45 patience=10",
        "lack ib-io 10.22.0.7/16",
        "lack ib0.8002 10.21.0.7/16 fd00:21::7/64",
    ]
    assert host.link(LINK) == boot_wait.UNIT_PATH
    host.converge("ipoib", networks=[STORAGE, bond], boot_wait=0)
    assert not any(map(host.exists, (boot_wait.SCRIPT, boot_wait.UNIT_PATH))) and not host.link(LINK)


def test_a_negative_wait_is_refused(host):
    with pytest.raises(FabricError, match="boot_wait = -1: out of range"):
        host.compare("ipoib", networks=[STORAGE], boot_wait=-1)


def test_a_masked_wait_stays_masked_and_is_named(host):
    host.put({"/run/systemd/system/marker": ""})
    host.symlink(boot_wait.UNIT_PATH, "/dev/null")
    changes = Changes(host)
    boot_wait.compare(changes, {"ib0": PORT}, 300)
    assert not any(boot_wait.UNIT_PATH in step.summary for step in changes.steps)
    assert f"systemctl unmask {boot_wait.UNIT}" in changes.pending[0]["what"]


@pytest.mark.parametrize(
    ("back_end", "now", "then"),
    [(Networkd, "RequiredForOnline= no", "RequiredForOnline=yes"), (Netplan, ',\n        "optional": true', "")],
)
def test_leaving_the_back_ends_own_wait_restarts_nothing(host, back_end, now, then):
    provider, wanted = back_end(host), {"ib0": PORT}
    ((path, text),) = provider.render(PORT, wanted).items()
    assert now in text
    host.write(path, text.replace(now, then), provider.file_mode(path))
    assert write_files(Changes(host), provider, provider, wanted, wanted, set()) == (set(), 1)
    wanted = {"ib0": PORT._replace(mtu=4092)}
    assert write_files(Changes(host), provider, provider, wanted, wanted, set()) == ({"ib0"}, 0)


def test_a_later_reload_of_networkd_does_not_notice_that_change(host):
    provider, wanted, changes = Networkd(host), {"ib0": PORT}, Changes(host)
    ((path, text),) = provider.render(PORT, wanted).items()
    host.write(path, text.replace("Online= no", "Online=yes"))

    def what_networkd_compares():
        return host.stat(path).st_ino, host.stat(path).st_size, host.stat(path).st_mtime_ns

    before = what_networkd_compares()
    write_files(changes, provider, provider, wanted, wanted, set())
    changes.steps[0].apply()
    assert (host.read(path), what_networkd_compares()) == (text, before)
    changes.steps[0].undo()
    assert "Online=yes" in host.read(path)


def test_netplans_file_for_an_optional_link_counts_as_the_same():
    text = "[Match]\nName=ib0\n\n{}[Network]\nDHCP=ipv4\n"
    assert without_the_wait(text.format("[Link]\nRequiredForOnline=no\n\n")) == text.format("")


@pytest.mark.parametrize(("state", "is_skipped"), [("", True), ("NETWORK_FILE=/etc/site.network\n", False)])
def test_networkds_wait_is_skipped_where_it_would_have_no_link(host, state, is_skipped):
    host.put(
        {"/run/systemd/system/marker": "", "/sys/class/net/eth0/ifindex": "2", "/run/systemd/netif/links/2": state}
    )
    changes = Changes(host)
    idle_wait.compare(changes, {"ib0": PORT})
    assert bool(changes.steps) == is_skipped


@pytest.mark.parametrize(("edited_at", "reloads"), [(0, True), (2**32, False)])
def test_networkmanager_ignores_the_carrier_but_no_edit_of_the_sites_is_put_into_effect(host, edited_at, reloads):
    host.put({"/run/systemd/system/marker": "", "/etc/NetworkManager/conf.d/site.conf": "[main]\n"})
    host.put({"/sys/fs/cgroup/system.slice/NetworkManager.service/cgroup.procs": "7"})
    host.symlink("/run/systemd/units/invocation:NetworkManager.service", "5e1f")
    os.utime(f"{host.root}/etc/NetworkManager/conf.d/site.conf", (edited_at, edited_at))
    changes = Changes(host)
    ignored_carrier.compare(changes, {"ib0": PORT, "ib0.8002": PORT})
    after = changes.steps[0].diff["after"]
    assert "match-device=interface-name:=ib0,interface-name:=ib0.8002\nignore-carrier=yes\n" in after
    assert (len(changes.steps), len(changes.notes)) == ((2, 0) if reloads else (1, 1))


def test_a_rail_without_a_carrier_leaves_its_subnet_to_the_others():
    lines = shared_subnet_lines({"ib0": PORT._replace(table=20000, addresses=["10.20.0.7/16", "fd00::7/64"])})
    assert {f"-net/ipv{family}/conf/ib0/ignore_routes_with_linkdown = 1" for family in (4, 6)} <= set(lines)


@pytest.mark.parametrize("provider", ["networkd", "netplan"])
def test_before_systemd_250_units_make_the_children_and_set_the_mode(host, provider):
    use(host, provider)
    host.put({OLD_SYSTEMD: ""})
    networks = [STORAGE, {"name": "default", "port": "ib0", "mode": "connected", "addresses": ["10.20.0.7/16"]}]
    host.converge("ipoib", networks=networks)
    child, port = (host.read(f"/etc/systemd/system/fabricops-{name}.service") for name in ("ib0.8002", "ib0"))
    assert "echo 0x8002 > /sys/class/net/ib0/create_child" in child
    assert port.index("echo connected > /sys/class/net/ib0/mode") < port.index("mtu 65520") and "$$(seq" in port
    assert 'KERNEL=="ib0"' in host.read("/etc/udev/rules.d/91-fabricops-ib0.8002.rules")
    written = "".join(host.read(path) or "" for path in host.glob("/etc/systemd/network/*", "/etc/netplan/*"))
    assert "Address=10.21.0.7/16" in written and "IPoIB" not in written and "infiniband-mode" not in written

    host.remove(OLD_SYSTEMD)
    host.converge("ipoib", networks=networks)
    assert host.glob("/etc/systemd/system/fabricops-ib*", "/etc/udev/rules.d/*") == [
        "/etc/systemd/system/fabricops-ib0.service",
        "/etc/udev/rules.d/91-fabricops-ib0.rules",
    ]
    assert "PartitionKey=0x8002" in host.read("/etc/systemd/network/05-fabricops-ib0.8002.netdev")
