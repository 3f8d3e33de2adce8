"""What NVIDIA's installer, its module builds and libzypp make of what they are given."""

import contextlib
import os
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import pytest

from plugins.module_utils._core.commands import Result
from plugins.module_utils._core.converge import Transaction
from plugins.module_utils._core.errors import FabricError
from plugins.module_utils._host.packages.zypper import Zypper
from plugins.module_utils._subjects.rdma_stack import archive, preflight, sweep
from plugins.module_utils._subjects.rdma_stack.from_repository import FromRepository
from plugins.module_utils._subjects.rdma_stack.target import Target

OFED = {"stack": "mlnx_ofed", "source": "/MLNX_OFED_LINUX-24.10-1.1.4.0-rhel9.4-x86_64.tgz"}
KEYS = {"MODULE_SIGN_PRIV_KEY": "/key.priv", "MODULE_SIGN_PUB_KEY": "/key.der"}


@pytest.mark.parametrize(
    ("release", "name"),
    [("debian", "libarrow2100"), ("debian", "bibutils"), ("debian", "spdk"), ("rhel", "mvapich2"), ("rhel", "qperf")],
)
def test_what_the_installer_would_remove_from_a_bare_host_needs_consent(host, release, name):
    host.put({"/etc/os-release": f"ID={release}\nVERSION_ID=9", "/lib/modules/5.14.0-1/kernel/.keep": ""})
    host.answers.update({"dpkg-query": f"{name} installed 1-1", "apt-get": f"Remv {name} [1-1]"})
    host.answers.update({"rpm --query --queryformat %{NAME} ": f"{name} 1-1\n", "rpm": ""})
    with pytest.raises(FabricError, match=f"no part of the stack: {name}\\."):
        host.compare("rdma_stack", **OFED)
    assert host.compare("rdma_stack", **OFED, allow_removal=[name]).steps


def test_open_vswitch_needs_consent_when_the_installer_brings_its_own(host):
    host.put({"/etc/os-release": "ID=debian\nVERSION_ID=12", "/lib/modules/5.14.0-1/kernel/.keep": ""})
    host.answers.update({"dpkg-query": "openvswitch-switch installed 1-1", "apt-get": "Remv openvswitch-switch [1-1]"})
    assert host.compare("rdma_stack", **OFED).steps
    with pytest.raises(FabricError, match="no part of the stack: openvswitch-switch"):
        host.compare("rdma_stack", **OFED, installer_options=["--ovs-dpdk"])


def test_what_the_scripts_spare(host):
    debs = dict.fromkeys(("opensmtpd", "libopensmtpd0", "opensmt", "libarrow2100"), "1")
    host.put({sweep.UNINSTALLERS[0]: ""})
    assert sweep.swept(host, "deb", debs, by_installer=True) == ["opensmt", "libarrow2100"]
    assert sweep.swept(host, "deb", debs, by_installer=False) == ["opensmt"]
    assert sweep.swept(host, "rpm", {"mvapich2-gnu14-ohpc": "1"}, by_installer=True) == []
    assert sweep.swept(host, "rpm", {"mvapich2": "1"}, by_installer=False) == []


@pytest.mark.parametrize("option", ["--kernel-sources", "--kernel-sources=/usr/src/linux", "--pre-install-ucx=/a.sh"])
def test_an_option_that_would_swallow_the_next_one_is_refused(host, option):
    """The next one is --check-deps-only, and without it the check installs."""
    with pytest.raises(FabricError, match="takes the next word"):
        host.compare("rdma_stack", **OFED, installer_options=["--kernel-only", option])


def test_a_folder_that_runs_no_programs_is_named(host, monkeypatch):
    monkeypatch.setattr(os, "statvfs", lambda path: SimpleNamespace(f_flag=os.ST_NOEXEC | os.ST_NOSUID))
    with pytest.raises(FabricError, match=r"noexec.*work_dir"), archive.opened(host, "/a.tgz", "a.tgz", "/var/tmp/a"):
        pass


@pytest.mark.parametrize(
    ("release", "environment", "is_signed"),
    [
        ("rhel", KEYS, True),
        ("rhel", {"WITH_MOD_SIGN": "1"}, False),
        ("rhel", {**KEYS, "WITH_MOD_SIGN": "1", "MODULE_SIGN_PRIV_KEY": "/missing"}, False),
        ("debian", KEYS, False),
        ("debian", {**KEYS, "WITH_MOD_SIGN": "yes"}, False),
        ("debian", {**KEYS, "WITH_MOD_SIGN": "1"}, True),
    ],
)
def test_what_makes_a_build_sign_its_modules(host, monkeypatch, release, environment, is_signed):
    host.put({"/etc/os-release": f"ID={release}", **dict.fromkeys(KEYS.values(), "")})
    host.write(preflight.SECURE_BOOT, "\x06\0\0\0\x01")
    for name in (*KEYS, "WITH_MOD_SIGN"):
        monkeypatch.setenv(name, environment.get(name, ""))
    assert (preflight.secure_boot_problems(host, "build", host.kernel) == []) == is_signed


@pytest.mark.parametrize(("enforced", "is_refused"), [("N", False), ("Y", True)])
def test_secure_boot_with_validation_turned_off_in_shim(host, enforced, is_refused):
    host.write(preflight.SECURE_BOOT, "\x06\0\0\0\x01")
    host.write("/sys/firmware/efi/efivars/MokSBStateRT-605dab50-e046-4300-abb6-3dd810dd8b23", "\x06\0\0\0\x01")
    host.put({"/sys/module/module/parameters/sig_enforce": enforced})
    assert bool(preflight.secure_boot_problems(host, "dkms", host.kernel)) == is_refused


@pytest.mark.parametrize("query", ["", "?auth=basic"])
def test_zypper_gets_the_proxys_login_and_other_users_do_not(host, query):
    options = {
        "stack": "mlnx_ofed",
        "version": "24.10",
        "mirror": "",
        "repository": f"https://mirror.example/ofed/{query}",
        "proxy": "http://me:se%40cret&+$@proxy.example:3128",
        "signing_key": None,
        "check_signatures": False,
    }
    host.answers["zypper"] = lambda argv: Result(argv, 0, "")
    job = SimpleNamespace(host=host, manager=Zypper(host), options=options, target=Target("", "", ""), work="/")
    transaction, path = Transaction(), Zypper.repository_paths[-1]
    FromRepository(job, contextlib.ExitStack()).add_repository(transaction)
    (url,) = (line[len("baseurl=") :] for line in host.read(path).splitlines() if line.startswith("baseurl="))
    assert parse_qs(urlsplit(url).query) == {
        **parse_qs(query[1:]),
        "proxy": ["proxy.example"],
        "proxyport": ["3128"],
        "proxyuser": ["me"],
        "proxypass": ["se@cret&+$"],
    }
    assert host.stat(path).st_mode & 0o777 == 0o600
    assert "cret" not in str([step.diff for step in transaction.started])
