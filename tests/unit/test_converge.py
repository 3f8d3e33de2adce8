import pytest

from plugins.module_utils._core import stored
from plugins.module_utils._core.changes import Changes
from plugins.module_utils._core.converge import Transaction, converge
from plugins.module_utils._core.errors import FabricError


def test_a_failed_step_restores_the_files_before_it(host):
    host.write("/etc/kept", "old", 0o600)

    def compare(host, _options):
        changes = Changes(host)
        changes.file("/etc/kept", "new")
        changes.file("/etc/made", "new")
        changes.command("fail", ["missing"])
        return changes

    with pytest.raises(FabricError, match=r"`missing` ended with code 127.*is restored"):
        converge(host, compare, {}, Transaction())
    assert (host.read("/etc/kept"), host.stat("/etc/kept").st_mode & 0o777, host.exists("/etc/made")) == (
        "old",
        0o600,
        False,
    )


def test_a_step_that_changes_nothing_is_a_failure(host):
    def compare(host, _options):
        changes = Changes(host)
        changes.add("set the MTU", lambda: None)
        return changes

    with pytest.raises(FabricError, match="did not take effect: set the MTU"):
        converge(host, compare, {}, Transaction())


def test_what_a_later_release_wrote_is_not_overwritten(host):
    host.put({stored.record_path("ipoib"): '{"version": 2}'})
    host.put({"/etc/security/limits.d/99-fabricops-rdma.conf": "# Managed by fabricops.rdma (format 2)."})
    for module, options in (("ipoib", {"networks": []}), ("memlock", {})):
        with pytest.raises(FabricError, match=r"has format 2.*Upgrade the collection"):
            host.compare(module, **options)
