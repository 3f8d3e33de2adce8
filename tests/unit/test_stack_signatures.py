"""Builds for different keys are kept apart, and Secure Boot is judged by the modules' own signatures."""

import pytest

from plugins.module_utils._core.errors import FabricError
from plugins.module_utils._subjects.rdma_stack import preflight
from plugins.module_utils._subjects.rdma_stack.supply import Supply
from plugins.module_utils._subjects.rdma_stack.target import Target

OPTIONS = {"stack": "doca", "version": "3.2.0", "checksum": None, "source": "", "repository": None}
# As kmod 30 prints them.
UNSIGNED = "license:        Dual BSD/GPL\nname:           ib_core\n"
SIGNED = UNSIGNED + "sig_id:         PKCS#7\nsigner:         Our site\nsig_hashalgo:   sha256\n"


def test_a_builds_key_follows_the_certificate(host, monkeypatch):
    def key():
        return Supply(host, {**OPTIONS, "installer_options": []}, Target("rhel9.4", "x86_64", "5.14"), True).key

    host.put({"/etc/os-release": "ID=rhel", "/key.priv": "", "/key.der": "one"})
    unsigned = key()
    monkeypatch.setenv("MODULE_SIGN_PRIV_KEY", "/key.priv")
    monkeypatch.setenv("MODULE_SIGN_PUB_KEY", "/key.der")
    signed = key()
    assert key() == signed
    host.put({"/key.der": "another"})
    assert len({unsigned, signed, key()}) == 3


@pytest.fixture
def installed(host):
    """DOCA is on disk, and its driver is not loaded yet."""
    host.put({"/etc/os-release": "ID=debian\nVERSION_ID=12", "/run/systemd/system/.keep": ""})
    host.put({"/proc/sys/kernel/osrelease": "6.1", "/lib/modules/6.1/modules.dep": "updates/dkms/ib_core.ko.xz:"})
    host.write(preflight.SECURE_BOOT, "\x01")
    host.install("ofed_info", "OFED-internal-25.10-1.2.2:")
    host.answers.update({"dpkg-query": "doca-ofed installed 3.2.0-125000", "dpkg --get-selections": "doca-ofed hold"})
    return host


@pytest.mark.parametrize(
    ("module", "enrolled", "cause"),
    [(UNSIGNED, "Our site", "is not signed"), (SIGNED, "Debian", "'Our site', whose key")],
    ids=["unsigned", "not enrolled"],
)
def test_a_driver_that_secure_boot_would_reject_is_refused(installed, module, enrolled, cause):
    installed.answers.update({"modinfo /lib": module, "mokutil --list-enrolled": f"Subject: CN={enrolled}"})
    with pytest.raises(FabricError, match=cause):
        installed.compare("rdma_stack", stack="doca", version="3.2.0")
    installed.compare("rdma_stack", stack="doca", version="3.2.0", skip_checks=["secure_boot"])


def test_one_that_is_signed_with_an_enrolled_key_is_taken(installed):
    installed.answers.update({"modinfo /lib": SIGNED, "mokutil --list-enrolled": "Subject: CN=Our site"})
    installed.compare("rdma_stack", stack="doca", version="3.2.0")
    assert "modinfo /lib/modules/6.1/updates/dkms/ib_core.ko.xz" in installed.commands
