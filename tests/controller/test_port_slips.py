"""A port's name that is nearly one of fabric_ports."""

import pytest

from plugins.module_utils._core.errors import FabricError

PORTS = {"storage": "0000:81:00.0", "rail0": "0000:18:00.0", "ib0": "0000:40:00.0"}
BARE = {"fabric_ports": PORTS, "fabric_networks": []}


@pytest.mark.parametrize("name", ["Storage", "storag", "stroage", "storages"])
def test_a_planes_is_refused(plan, name):
    with pytest.raises(FabricError, match=r"1 problem.*\n.*fabric_planes\[main\].port.*Did you mean 'storage'"):
        plan({**BARE, "fabric_planes": [{"name": "main", "port": name, "subnet_managers": ["node1"]}]})


@pytest.mark.parametrize("ports", [{"port": "Rail0"}, {"rails": ["storage", "rial0"]}, {"bond": ["storage", "rall0"]}])
def test_a_networks_is_refused(plan, ports):
    network = {"name": "main", "subnet": "10.20.0.0/16", **ports}
    with pytest.raises(FabricError, match="Did you mean 'rail0'"):
        plan({**BARE, "fabric_subnet_managers": [], "fabric_host_number": "name", "fabric_networks": [network]})


@pytest.mark.parametrize(
    ("name", "more"), [("ib1", {}), ("ibs0", {}), ("rail1", {}), ("storage0", {}), ("Storage", {"Storage": "Storage"})]
)
def test_an_interfaces_own_name_is_taken(plan, name, more):
    planes = [{"name": "main", "port": name, "subnet_managers": []}]
    assert plan({**BARE, "fabric_ports": {**PORTS, **more}, "fabric_planes": planes}).planes[0].port == name
