"""A host's copy of a UFM's ledger."""

import json

import pytest

from plugins.module_utils._core.errors import FabricError
from plugins.module_utils._subjects.ufm_ledger.compare import compare

PATH = "/var/lib/fabricops-rdma/ufm-ledger.json"


def ledger(*numbers):
    guids = {f"node{number}": [f"0x{number:016x}"] for number in numbers}
    return {"main": {"members": {"0x8010": [guid for (guid,) in guids.values()]}, "hosts": guids}}


def keep(host, planes, surveyed):
    for step in compare(host, {"planes": planes, "surveyed": surveyed}).steps:
        step.apply()
    return json.loads(host.read(PATH))["planes"]


def test_what_another_run_has_added_meanwhile_stays(host):
    keep(host, ledger(1, 2, 3), {})
    assert keep(host, ledger(1), surveyed=ledger(1, 2)) == ledger(1, 3)
    assert compare(host, {"planes": ledger(1), "surveyed": ledger(1, 2)}).steps == []


def test_a_damaged_copy_is_replaced_and_a_later_releases_is_not(host):
    host.put({PATH: "{"})
    assert keep(host, ledger(1), {}) == ledger(1)
    host.put({PATH: host.read(PATH).replace('"version": 1', '"version": 2')})
    with pytest.raises(FabricError, match="Upgrade the collection"):
        keep(host, ledger(1), {})
