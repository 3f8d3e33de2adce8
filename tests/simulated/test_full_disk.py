"""A disk that is full from the start, or fills at any write of a change, leaves the host as it was."""

import errno
import itertools
import os
import tempfile

import pytest
from fleet import models
from fleet.cluster import Cluster

ON_THE_DISK = ("/etc", "/var/lib/fabricops-rdma", "/usr/local")
DEFAULT = {"name": "default", "port": "ib0", "addresses": ["10.20.7.1/16"]}
OTHER = {"name": "storage", "port": "ib0", "pkey": "0x8002", "addresses": ["10.21.7.1/16"]}
MODEL = {**models.WITH_STANDBY, "fabric_health_check": {"interval": 60}}


def new_manager_options(options):
    return {**options, "instances": [{**entry, "options": {"sweep_interval": 30}} for entry in options["instances"]]}


CHANGES = {
    "ipoib": lambda options: {"networks": [DEFAULT, OTHER], "allow_disruption": True},
    "opensm": new_manager_options,
    "memlock": lambda options: {**options, "limit": "4194304"},
    "health_check": lambda options: {**options, "interval": 120},
}


@pytest.fixture(scope="module")
def provisioned(tmp_path_factory):
    """The first manager, and what `site` has told each of its modules."""
    cluster = Cluster(tmp_path_factory.mktemp("cluster"), 2)
    cluster.play("site", MODEL).passed()
    told = {}
    for event in cluster.events("execution"):
        if event.host == "node1":
            told.update(event.options["modules"] if event.name == "__converge" else {event.name: event.options})
    return cluster.host("node1"), told


def fill_the_disk(patch, host, writes):
    """After so many new files, there is no room for another."""
    make, count = tempfile.mkstemp, itertools.count()

    def mkstemp(**options):
        if options["dir"].removeprefix(host.root).startswith(ON_THE_DISK) and next(count) >= writes:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return make(**options)

    patch.setattr(tempfile, "mkstemp", mkstemp)


@pytest.mark.parametrize("module", CHANGES)
def test_wherever_the_disk_fills_the_host_is_as_before(provisioned, module):
    host, told = provisioned
    before = host.files("/etc"), host.files("/var/lib/fabricops-rdma"), host.addresses()
    for writes in itertools.count():
        with pytest.MonkeyPatch.context() as patch:
            fill_the_disk(patch, host, writes)
            result = host.execute(module, CHANGES[module](told[module]))
        if not result.get("failed"):
            break
        assert "No space left on device" in result["msg"]
        assert "failed too" not in result["msg"]
        assert (host.files("/etc"), host.files("/var/lib/fabricops-rdma"), host.addresses()) == before
    assert writes, "the change wrote nothing"
    assert not [path for path in host.files() if path.endswith("~")]
