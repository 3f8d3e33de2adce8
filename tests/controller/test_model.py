import copy
import json

import pytest
from fleet.models import MODEL
from scenario.playbooks import with_networks

from plugins.module_utils._core.errors import FabricError
from plugins.plugin_utils._model import addresses
from plugins.plugin_utils._model.plan import publishable
from plugins.plugin_utils._model.slices import host_slice

HOSTILE = ["a\nb", 'a"b', "a'b", "a;b", "$(id)", "{{ x }}", "`id`", "../a", "-a"]


def storage(**keys):
    return with_networks(MODEL, {"name": "storage", **keys})


def test_an_address_depends_on_the_hosts_own_variables_alone(plan):
    hosts = {
        "a": {"ansible_host": "10.1.1.7"},
        "node1": {"ansible_host": "10.1.0.1", "fabric_host_number": "9"},
        "c": {"fabric_host_number": 3, "fabric_addresses": {"default": "10.20.9.9"}},
    }
    planned = {host: entry.addresses for host, entry in plan(MODEL, hosts).hosts.items()}
    assert [own["default"] + own["storage"] for own in planned.values()] == [
        ["10.20.1.7/16", "10.21.1.7/16"],
        ["10.20.0.9/16", "10.21.0.9/16"],
        ["10.20.9.9/16", "10.21.0.3/16"],
    ]
    grown = plan(MODEL, {"new": {"ansible_host": "10.1.0.2"}, **dict(reversed(hosts.items()))}).hosts
    assert {host: grown[host].addresses for host in hosts} == planned


def test_rails_and_offsets(plan):
    model = storage(rails=["ib0", "ib1"], rail_stride=512, offset=100, subnet6="fd00::/64")
    rails = host_slice(plan(model), "node2").modules["ipoib"]["networks"][1]["rails"]
    assert [rail["addresses"] for rail in rails] == [
        ["10.21.0.102/16", "fd00::66/64"],
        ["10.21.2.102/16", "fd00::266/64"],
    ]


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ({"mode": "Connected", "mtu": "65520"}, {"mode": "connected", "mtu": 65520}),
        ({"pkey": "0X0002", "mtu": " 4092 ", "subnet": "10.21.0.0/255.255.0.0"}, {}),
        ({"subnet": "10.21.0.0 255.255.0.0", "dhcp": "no"}, {}),
        ({"members": "node1, node2"}, {"members": ["storage"]}),
        ({"members": "all:!compute"}, {"members": "~node[12]"}),
        ({"extra_guids": "00:02:C9:03:00:31:78:F1"}, {"extra_guids": ["0x0002c903003178f1"]}),
        ({"dns": "10.0.0.1, 10.0.0.2"}, {"dns": ["10.0.0.1", "10.0.0.2"]}),
    ],
)
def test_a_network_as_people_type_it(plan, typed, clean):
    assert plan(storage(**typed)) == plan(storage(**clean))


def test_a_surveys_strings(plan):
    typed = {"fabric_networks": json.dumps(MODEL["fabric_networks"]), "fabric_subnet_managers": "node1"}
    typed.update(fabric_allow_reboot="Yes", fabric_adopt="", fabric_verify="level: FULL\nduration: '9'")
    assert plan({**MODEL, **typed}) == plan(
        {**MODEL, "fabric_allow_reboot": True, "fabric_verify": {"level": "full", "duration": 9}}
    )


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (storage(pkey=8002), "fabric_networks[storage].pkey = 8002: ambiguous"),
        (storage(mtuu=1), "Did you mean 'mtu'?"),
        (storage(members="storag"), "matches no host or group. Did you mean 'storage'?"),
        (storage(members=None), "it is empty"),
        (storage(subnet="10.21.0.5/16"), "Did you mean 10.21.0.0/16?"),
        (storage(subnet="10.21.0.0/30"), "node3: in network storage, address number 3 is not a host address"),
        (storage(subnet="10.20.3.0/24"), "overlaps 10.20.0.0/16"),
        (storage(port=2460.0), "Quote it"),
        (storage(bond=["a", "b"], bond_mode="802.3ad"), "active-backup only"),
        (storage(service_level=2), "unless QoS is on"),
        ({**MODEL, "fabric_allow_rebot": True}, "Did you mean 'fabric_allow_reboot'?"),
        ({**MODEL, "fabric_networks": None}, "fabric_networks is not defined"),
        ({**MODEL, "fabric_subnet_managers": None}, "fabric_subnet_managers is not defined"),
        ({**MODEL, "fabric_management_subnet": None}, "node[1-3]: nothing says which address each host gets"),
        (
            {**MODEL, "fabric_host_number": 4},
            "node[2-3]: in network default, it would get 10.20.0.4, a duplicate of node1's",
        ),
        ({**MODEL, "fabric_roce": {"tos": 300}}, "fabric_roce (on node[1-3]).ports[0].tos = 300: out of range"),
        ({**MODEL, "fabric_boot": "storrage"}, "Did you mean 'storage'?"),
        ({**MODEL, "fabric_verify": {"waivers": "no_lnk"}}, "Did you mean 'no_link'?"),
        ({**MODEL, "fabric_upgrade": {"drain_tasks": "/missing.yml"}}, "there is no file"),
        ({**MODEL, "fabric_networks": [{}] * 10**5}, "the limit is 256"),
        (storage(rails=[f"ib{number}" for number in range(65)]), "64"),
        (storage(pkey=0x2001), "If you wrote 0x2001, quote it"),
        ({**MODEL, "fabric_hosts": []}, "selects no host"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_model_names_the_cause(plan, model, words):
    with pytest.raises(FabricError) as error:
        plan(model)
    assert words in str(error.value)


@pytest.mark.parametrize(
    ("size", "model", "words"),
    [
        (65537, {}, "the limit is 65536"),
        (15, {"fabric_subnet_managers": "all"}, "14"),
    ],
)
def test_limits_on_hosts(plan, size, model, words):
    with pytest.raises(FabricError, match=words):
        plan({**MODEL, **model}, {f"node{number}": {"fabric_host_number": number} for number in range(1, size + 1)})


def test_a_byte_order_mark_in_a_hosts_name_is_named(plan):
    with pytest.raises(FabricError, match="starts with a byte-order mark"):
        plan(MODEL, {"\ufeffnode1": {"fabric_host_number": 1}})


def test_a_level_for_one_run_keeps_the_models_thresholds(plan):
    model = {**MODEL, "fabric_verify": {"level": "quick", "thresholds": {"min_bandwidth_gbps": 350}}}
    verify = plan({**model, "fabric_verify_level": "Full"}).verify
    assert (verify.level, verify.thresholds.min_bandwidth_gbps) == ("full", 350)


def test_a_stack_of_false_is_left_alone(plan):
    assert host_slice(plan({**MODEL, "fabric_stack": False}), "node1").modules["rdma_stack"]["stack"] == "keep"


def test_every_problem_is_named_at_once(plan):
    with pytest.raises(FabricError, match="has 3 problems"):
        plan({**storage(pkey=0, mode="fast"), "fabric_memlock": "plenty"})


def test_hosts_must_see_one_fabric(plan):
    with pytest.raises(FabricError, match="node1 and node2 see different values"):
        plan(MODEL, {"node1": {"fabric_host_number": 1}, "node2": {"fabric_host_number": 2, "fabric_networks": []}})


def test_a_slice_accepts_patterns_that_match_nothing_and_leaves_the_managers_alone(plan):
    sliced = plan({**storage(members="elsewhere"), "fabric_partial_inventory": "true"})
    assert "opensm" not in host_slice(sliced, "node1").modules


@pytest.mark.parametrize("answer", ["false", "No", ""])
def test_a_surveys_no_does_not_make_a_slice(plan, answer):
    with pytest.raises(FabricError, match="Did you mean 'compute'"):
        plan({**MODEL, "fabric_hosts": "storage,compte", "fabric_partial_inventory": answer})


@pytest.mark.parametrize("text", HOSTILE)
def test_no_name_can_carry_commands_or_configuration(plan, text):
    settings = {
        "fabric_kernel_modules": {"options": {"ib_ipoib": {text: 1}}},
        "fabric_udev": {"umad_group": text},
        "fabric_soft_rdma": {"interface": text},
        "fabric_protocols": {"node_description": f"{text}\\"},
        "fabric_hca": {"settings": {"KEY": text}},
        "fabric_sriov": {"count": 1, "adapter": text},
        "fabric_boot": {"modules": [text]},
        "fabric_opensm_options": {text: 1},
        "fabric_stack_options": {"stack": "doca", "version": "3.2.0", "distro": text},
    }
    models = [{**MODEL, name: value} for name, value in settings.items()]
    for model in [
        *models,
        storage(interface=[text]),
        storage(port=text),
        with_networks(MODEL, {"name": text, "pkey": 3}),
    ]:
        with pytest.raises(FabricError):
            plan(copy.deepcopy(model))


def test_the_published_plan_has_no_secret(plan):
    stack = {"stack": "doca", "version": "3.2.0", "mirror": "https://user:hunter2@example.com"}
    text = json.dumps(
        publishable(plan({**MODEL, "fabric_opensm_options": {"sm_key": "0xbeef"}, "fabric_stack_options": stack}))
    )
    assert ("beef" in text, "hunter2" in text, "sm_key" in text) == (False, False, True)


def test_the_boot_image_takes_its_address_from_the_network(plan):
    options = host_slice(plan({**MODEL, "fabric_boot": "storage"}), "node2").modules["boot_image"]
    assert options == {"network": "storage", "address": "10.21.0.2/16", "pkey": "0x8002", "mtu": 4092}


def test_a_missing_netaddr_gives_the_command(monkeypatch):
    monkeypatch.setattr(addresses, "HAS_NETADDR", False)
    with pytest.raises(FabricError, match="/opt/python -m pip install netaddr"):
        addresses.require_netaddr("/opt/python")


@pytest.mark.parametrize(
    "name",
    ["role", "root", "name", "rack", "slack", "zone", "manager_ip", "network_name", "stack_version", "host_name"],
)
def test_a_sites_own_variable_is_left_alone(plan, name):
    assert plan({**MODEL, f"fabric_{name}": "x"}) == plan(MODEL)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("network", "networks"),
        ("Networks", "networks"),
        ("rcoe", "roce"),
        ("sr_iov", "sriov"),
        ("memlack", "memlock"),
        ("subnetmanager", "subnet_managers"),
        ("allow_disrupiton", "allow_disruption"),
    ],
)
def test_a_near_miss_of_a_variable_is_refused(plan, typed, meant):
    with pytest.raises(FabricError, match=f"Did you mean 'fabric_{meant}'"):
        plan({**MODEL, f"fabric_{typed}": "x"})


def test_neighbours_are_counted_for_each_interface_and_ip_version(plan):
    rails = plan(storage(rails=["ib0", "ib1"], subnet6="fd00::/64", members="storage"))
    counts = {host: host_slice(rails, host).modules["ipoib"]["neighbours"] for host in ("node1", "node3")}
    assert counts == {"node1": {"ipv4": 3 + 2 * 4, "ipv6": 2 * 4}, "node3": {"ipv4": 3}}
    others = [{"name": "leased", "dhcp": True}, {"name": "roce", "type": "roce", "subnet": "10.30.0.0/16"}]
    assert host_slice(plan({**MODEL, "fabric_networks": others}), "node1").modules["ipoib"]["neighbours"] == {"ipv4": 6}
