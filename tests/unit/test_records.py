"""A record on a host is held against its declaration."""

import importlib

import pytest

from plugins.module_utils._core.misfits import misfit
from plugins.module_utils._fabric.interface import Interface
from plugins.module_utils._fabric.partitions import open_default

ROUTE = {"to": "10.9.0.0/16", "via": None, "metric": 100, "table": None}
INTERFACE = Interface("ib0", "port", addresses=["10.20.0.7/16"], routes=[ROUTE])._asdict()
PARTITION = {**open_default(), "rate_gbps": 2.5, "multicast_groups": [{"mgid": "ff12::1", "sl": 1}]}
LEDGER = {"partitions": [PARTITION], "hosts": {"node1": ["0x1"]}}
MANAGERS = {"own": ["opensm"], "packaged": False, "running": True}
IPOIB, OPENSM, UFM = "_host.ipoib_record.Stored", "_host.opensm.ledger.Record", "_host.ufm_records.Record"
STACK, SRIOV = "_subjects.rdma_stack.record.Record", "_subjects.sriov.compare.Record"


def without(content, *keys):
    return {key: value for key, value in content.items() if key not in keys}


@pytest.mark.parametrize(
    ("declaration", "content", "place"),
    [
        (IPOIB, {"provider": "networkd", "interfaces": [INTERFACE], "of_a_later_release": 1}, None),
        (IPOIB, {"interfaces": [without(INTERFACE, "zone", "gateway_metric")]}, None),
        (IPOIB, {"interfaces": [without(INTERFACE, "addresses")]}, "interfaces[0].addresses"),
        (IPOIB, {"interfaces": [{**INTERFACE, "mtu": "2044"}]}, "interfaces[0].mtu"),
        (IPOIB, {"interfaces": [{**INTERFACE, "routes": [without(ROUTE, "via")]}]}, "interfaces[0].routes[0].via"),
        (OPENSM, {"planes": {"a": LEDGER, "b": {**LEDGER, "stand_in_for": ["node2"]}}}, None),
        (OPENSM, {"planes": {"a": {**LEDGER, "stand_in_for": "node2"}}}, "planes.a.stand_in_for"),
        (OPENSM, {"planes": {"a": without(LEDGER, "hosts")}}, "planes.a.hosts"),
        (UFM, {"planes": {"a": {"members": {"0x8002": ["0x1"]}, "hosts": {}}}}, None),
        (UFM, {"planes": {"a": {"members": {"0x8002": [1]}, "hosts": {}}}}, "planes.a.members.0x8002[0]"),
        (STACK, {"in_place": None, "follow_up": {"managers": MANAGERS, "dependents": {"lustre": None}}}, None),
        (STACK, {"installed": {"stack": "doca"}, "follow_up": {"managers": MANAGERS}}, "follow_up.dependents"),
        (SRIOV, {"link_policies": {"0000:41:00.0": "enable"}}, None),
        (SRIOV, {"link_policies": {"0000:41:00.0": "on"}}, "link_policies.0000:41:00.0"),
    ],
)
def test_the_first_place_that_is_not_as_declared_is_named(declaration, content, place):
    module, _dot, name = declaration.rpartition(".")
    assert misfit(content, getattr(importlib.import_module(f"plugins.module_utils.{module}"), name)) == place
