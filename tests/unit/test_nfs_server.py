import pytest

from plugins.module_utils._core.changes import Changes
from plugins.module_utils._subjects.protocols import nfs_server

STOCK = "[nfsd]\n# rdma=n\nthreads=64\n[statd]\n"


def settle(host, serves, version):
    changes = Changes(host)
    nfs_server.compare_settings(changes, serves, version)
    for step in changes.steps:
        step.apply()
    return host.read("/etc/nfs.conf")


@pytest.mark.parametrize("version", ["2.3.3-59.el8", "2.1.1-150500.22.3.1"])
def test_a_release_without_drop_ins_gets_the_port_in_its_main_file(host, version):
    host.write("/etc/nfs.conf", STOCK)
    edited = settle(host, True, version)
    assert (edited.startswith(STOCK), edited.endswith("\n[nfsd]\nrdma=20049\n")) == (True, True)
    assert settle(host, True, version) == edited
    assert settle(host, False, None) == STOCK


@pytest.mark.parametrize(
    ("text", "version"), [(STOCK, "2.5.4-25.el9"), (STOCK, "1:2.6.2-4"), ("[nfsd]\nrdma=y", "2.3.3")]
)
def test_otherwise_the_main_file_stays(host, text, version):
    host.write("/etc/nfs.conf", text)
    assert settle(host, True, version) == text
