"""Names follow their interfaces: the controller's knowledge of the hosts, and what the module makes of it."""

import pytest
from fleet.fake_host import FakeHost
from fleet.models import MODEL
from scenario.playbooks import with_networks

from plugins.module_utils._core.converge import Transaction, converge
from plugins.module_utils._core.errors import FabricError
from plugins.module_utils._subjects import table
from plugins.plugin_utils._model.addresses import bare
from plugins.plugin_utils._report.zones import write_names
from plugins.plugin_utils._run.naming import addresses_after_ipoib, hosts_file_options
from plugins.plugin_utils._run.state import HeldAddress, HostState

NAMED = {**MODEL, "fabric_host_names": {"etc_hosts": True}}
RENUMBERED = with_networks(NAMED, {"name": "storage", "subnet": "10.22.0.0/16"})
DEFAULT, STORAGE = NAMED["fabric_networks"]
NEW = {"name": "new", "pkey": 0x8003, "subnet": "10.23.0.0/16"}
WITHOUT_NODE2 = {f"node{n}": {"ansible_host": f"10.1.0.{n}"} for n in (1, 3)}


def as_planned(planned, *names):
    """These hosts, or all, with the addresses of this plan."""
    states = []
    for name in names or planned.hosts:
        addresses = [bare(own) for of_network in planned.hosts[name].addresses.values() for own in of_network]
        states.append(HostState(name, addresses=tuple(HeldAddress(own, "ib0", True) for own in addresses)))
    return states


class Resolver:
    """A host whose /etc/hosts is kept."""

    def __init__(self, root):
        self.host = FakeHost(root)

    def run(self, **options):
        given, compare = table.prepare("hosts_file", options)
        return [entry["needs"] for entry in converge(self.host, compare, given, Transaction()).pending]

    def site(self, planned, hosts=None, **consent):
        """Give what the pending names need."""
        return self.run(**hosts_file_options(planned, hosts or as_planned(planned)), **consent)

    def survey(self, planned, **consent):
        given, compare = table.prepare("hosts_file", {"checksum": planned.host_names.checksum, **consent})
        changes = compare(self.host, given)
        return bool(changes.steps), bool(changes.deferred), [entry["needs"] for entry in changes.pending]

    def names(self):
        """As the resolver has them: the first line counts."""
        rows = [line.split() for line in (self.host.read("/etc/hosts") or "").splitlines() if line[0] != "#"]
        return {name: row[0] for row in reversed(rows) for name in row[2:]}


@pytest.fixture
def fresh(tmp_path):
    return Resolver(tmp_path)


@pytest.fixture
def resolver(fresh, plan):
    assert (fresh.site(plan(NAMED)), len(fresh.names())) == ([], 6)
    return fresh


def test_a_name_moves_only_with_consent_and_once_its_host_has_the_address(resolver, plan):
    old, new, before = plan(NAMED), plan(RENUMBERED), resolver.names()
    assert (resolver.site(new), resolver.names()) == (["disruption"], before)
    assert (resolver.survey(new), resolver.survey(new, allow_disruption=True)[0]) == (
        (False, False, ["disruption"]),
        True,
    )

    # node2 has failed, and node3 is outside the run.
    assert resolver.site(new, as_planned(new, "node1") + as_planned(old, "node2"), allow_disruption=True) == [
        "attention"
    ]
    assert resolver.names() == {**before, "node1-ib1": "10.22.0.1"}
    assert resolver.survey(new, allow_disruption=True) == (False, True, ["attention"])

    assert (resolver.site(new, allow_disruption=True), resolver.names()["node3-ib1"]) == ([], "10.22.0.3")
    assert (resolver.survey(new), resolver.host.glob("/var/lib/*/*")) == ((False, False, []), [])


def test_an_edit_is_seen_also_while_names_wait(resolver, plan):
    resolver.site(plan(RENUMBERED))
    resolver.host.write("/etc/hosts", resolver.host.read("/etc/hosts").replace("10.20.0.2", "10.20.0.9"))
    assert resolver.survey(plan(RENUMBERED))[0]


def test_a_new_name_waits_for_its_address_and_for_nothing_else(resolver, plan):
    more = plan(with_networks(NAMED, NEW))
    assert resolver.site(more, as_planned(more, "node1") + as_planned(plan(NAMED), "node2")) == ["attention"]
    assert [name for name in resolver.names() if name.endswith("ib2")] == ["node1-ib2"]


def test_a_new_host_learns_the_names_of_those_outside_the_run(fresh, plan):
    assert (fresh.site(plan(NAMED), as_planned(plan(NAMED), "node3")), len(fresh.names())) == ([], 6)


def test_a_new_host_learns_no_name_in_a_network_that_is_still_to_be_renumbered(fresh, plan):
    new = plan(RENUMBERED)
    assert fresh.site(new, as_planned(plan(NAMED), "node1") + as_planned(new, "node3")) == ["attention"]
    assert sorted(fresh.names()) == ["node1-ib0", "node2-ib0", "node3-ib0", "node3-ib1"]


def test_an_inserted_network_shifts_no_name_without_consent(resolver, plan):
    inserted, before = (
        plan({**NAMED, "fabric_networks": [DEFAULT, {**NEW, "members": "node2"}, STORAGE]}),
        resolver.names(),
    )
    assert resolver.site(inserted) == ["disruption"]
    assert resolver.names() == {**before, **{f"node{n}-ib2": f"10.21.0.{n}" for n in (1, 2, 3)}}
    assert resolver.site(inserted, allow_disruption=True) == []
    assert (resolver.names()["node2-ib1"], "node1-ib1" in resolver.names()) == ("10.23.0.2", False)
    assert resolver.survey(inserted) == (False, False, [])


@pytest.mark.parametrize("pattern", ["{host}-ib{index}", "{host}-{network}", "{network}{rail}-{host}"])
def test_a_name_goes_with_consent_once_its_interface_has(fresh, plan, pattern):
    model = {**MODEL, "fabric_host_names": {"pattern": pattern}}
    old, fewer = plan(model), plan({**model, "fabric_networks": [DEFAULT]})
    fresh.site(old)
    assert (fresh.site(fewer, prune=True), len(fresh.names())) == (["disruption"], 6)
    hosts = as_planned(fewer, "node1") + as_planned(old, "node2")
    assert fresh.site(fewer, hosts, allow_disruption=True) == ["attention"]
    assert sorted(fresh.names().values())[3:] == ["10.21.0.2", "10.21.0.3"]


@pytest.mark.parametrize("change", [{"pattern": "{network}-{host}"}, {"domain": "ib.example.org"}])
def test_other_names_are_added_at_once_and_the_old_ones_go_with_consent(resolver, plan, change):
    renamed = plan({**MODEL, "fabric_host_names": change})
    assert resolver.site(renamed) == ["disruption"]
    assert resolver.host.read("/etc/hosts").count("10.21.0.2 ") == 2
    assert (resolver.site(renamed, allow_disruption=True), resolver.survey(renamed)) == ([], (False, False, []))
    assert resolver.host.read("/etc/hosts").count("10.21.0.2 ") == 1


def test_a_host_that_the_inventory_lacks_keeps_its_names_until_pruned(resolver, plan):
    stale, before = plan(NAMED, WITHOUT_NODE2), resolver.host.read("/etc/hosts")
    assert (resolver.site(stale, allow_disruption=True), resolver.host.read("/etc/hosts")) == ([], before)
    assert (resolver.survey(stale), resolver.survey(stale, prune=True)[0]) == ((False, False, []), True)
    resolver.site(stale, prune=True)
    assert sorted(resolver.names()) == ["node1-ib0", "node1-ib1", "node3-ib0", "node3-ib1"]


def test_an_absent_host_is_not_taken_for_one_whose_name_begins_alike(fresh, plan):
    model = {**MODEL, "fabric_host_names": {"pattern": "{host}-{network}"}}
    hosts = {name: {"fabric_host_number": n} for n, name in enumerate(["node1", "node1-gpu", "node10"], 1)}
    fresh.site(plan(model, hosts))
    fresh.site(plan(model, {"node1": hosts["node1"]}), allow_disruption=True)
    assert len(fresh.names()) == 6


def test_the_block_goes_only_with_consent(resolver):
    assert (resolver.run(state="absent"), len(resolver.names())) == (["disruption"], 6)
    assert (resolver.run(state="absent", allow_disruption=True), resolver.names()) == ([], {})


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"hosts": {"node1": ["10.20.0.1"]}}, "hosts.node1"),
        ({"name_formats": ["("]}, "not a regular"),
        ({"name_formats": [".*"]}, "needs a group"),
    ],
)
def test_wrong_options_are_refused(fresh, options, words):
    with pytest.raises(FabricError, match=words):
        fresh.run(lines=[], **options)


def test_the_ipoib_modules_result_replaces_only_the_addresses_that_it_has_set():
    before = [("10.21.0.1", "ib0.8002", True), ("10.9.0.1", "ib1", False), ("10.8.0.1", "ib0", False)]
    host = HostState("node1", addresses=tuple(HeldAddress(*held) for held in before))
    after = addresses_after_ipoib(host, [{"name": "ib0", "addresses": ["10.20.0.1/16"]}])
    assert [held.address for held in after] == ["10.20.0.1", "10.9.0.1"]


def test_the_zones_keep_a_host_that_the_inventory_lacks_until_pruned(plan, tmp_path):
    def written(hosts, **consent):
        model = NAMED if hosts else with_networks(NAMED, {**NEW, "subnet6": "fd00:23::/64", "members": "node2"})
        write_names(str(tmp_path), plan(model, hosts).host_names, **consent)
        files = (tmp_path / "names").iterdir()
        return {path.name: sorted(line for line in path.read_text().splitlines() if "node" in line) for path in files}

    whole = written(None)
    assert (len(whole), written(WITHOUT_NODE2), written(WITHOUT_NODE2)) == (6, whole, whole)
    pruned = written(WITHOUT_NODE2, prune=True)
    assert (len(pruned), "node2" in str(pruned)) == (4, False)
