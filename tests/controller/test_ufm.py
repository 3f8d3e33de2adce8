"""Partitions on the stand-in UFM."""

import copy
import json
import socket
from types import SimpleNamespace

import pytest
import yaml
from fleet.models import guid
from fleet.surveys import survey, surveyed_run
from lab.places import PROJECT
from stand_ins import ufm as stand_in

from plugins.module_utils._core.errors import FabricError
from plugins.plugin_utils._run.judging.auditing import stranger_findings
from plugins.plugin_utils._run.judging.step_findings import partition_findings
from plugins.plugin_utils._run.steps.coordinating import work_out
from plugins.plugin_utils._run.steps.ufm import change_ufm

STRANGER = "0x0002c90300000001"
DATA = {"name": "data", "pkey": 0x8002, "mtu": 4092, "members": "node3", "limited_members": "node1,node2"}
AS_MODELLED = {guid(1): "limited", guid(2): "limited", guid(3): "full"}
WITHOUT_NODE2 = {**DATA, "limited_members": "node1"}
FIRST = {"partition_flags": {"indx0": 1}}


@pytest.fixture
def ufm(tmp_path):
    with stand_in.Ufm(tmp_path) as server:
        yield server


@pytest.fixture
def model(ufm, tmp_path):
    def make(*networks, access=None, **variables):
        given = {"url": f"{ufm.url}/", "token": f"{stand_in.TOKEN}\n", "ca_file": ufm.ca_file, **(access or {})}
        shared = {"planes": [{"name": "main", "ufm": given}], "networks": list(networks), "output_dir": str(tmp_path)}
        return {f"fabric_{name}": value for name, value in {**shared, "host_number": "name", **variables}.items()}

    return make


@pytest.fixture
def kept():
    """What each host keeps of the ledger."""
    return {}


@pytest.fixture
def forget(tmp_path, kept):
    def lose_the_folder(and_the_hosts=False):
        (tmp_path / "ufm-main.json").unlink(missing_ok=True)
        if and_the_hosts:
            kept.clear()

    return lose_the_folder


@pytest.fixture
def site(plan, model, kept, tmp_path):
    """The steps that deal with UFM. Give what they have worked out and done. `cards` has hosts' other cards."""

    def run(*networks, seen=(1, 2, 3), dead=(), cards=None, meanwhile=lambda: None, playbook="site", **variables):
        made = plan(model(*networks, **variables))
        surveys = {f"node{n}": survey((cards or {}).get(n, n)) for n in seen if n not in dead}
        for host, answer in surveys.items():
            answer["health"]["ufm_records"] = kept.get(host, {})
        state = surveyed_run(tmp_path, made, surveys, playbook, [f"node{n}" for n in dead])
        work_out(state)
        meanwhile()
        change_ufm(SimpleNamespace(state=state, check_mode=False))
        kept.update(state.ufm_records)
        strangers = " ".join(entry["evidence"] for entry in stranger_findings(state, made.planes[0], surveys))
        outcome = {**vars(state.partitioning), "findings": partition_findings(state)}
        return SimpleNamespace(**outcome, ufm_changes=state.ufm_changes, strangers=strangers)

    return run


def needs(outcome):
    return [entry["needs"] for entry in outcome.pending]


@pytest.mark.parametrize("access", [{}, {"token": None, "username": "admin", "password": stand_in.PASSWORD}])
def test_a_partition_gets_each_members_level_and_its_qos_once(site, ufm, access):
    outcome = site(DATA, access=access)
    assert (outcome.findings, ufm.members(0x2)) == ([], AS_MODELLED)
    assert ufm.partitions[0x2]["qos_conf"] == {"mtu_limit": 4, "rate_limit": 10, "service_level": 0}
    ufm.writes.clear()
    assert (site(DATA, access=access).ufm_changes, ufm.writes) == ([], [])


def test_a_member_goes_only_with_consent_in_a_run_that_reaches_it(site, ufm):
    site(DATA)
    assert needs(site(WITHOUT_NODE2)) == ["disruption"]
    assert needs(site(WITHOUT_NODE2, seen=[1, 3], allow_disruption=True)) == ["attention"]
    assert ufm.members(0x2) == AS_MODELLED
    assert site(WITHOUT_NODE2, allow_disruption=True).ufm_changes == ["plane main: change partition 0x8002: drop node2"]
    assert guid(2) not in ufm.members(0x2)


def test_without_the_ledger_an_absent_host_loses_nothing(site, ufm, forget):
    site(DATA)
    forget(and_the_hosts=True)
    assert "No host of this run has the ledger" in site(DATA, seen=[1], allow_disruption=True).notes[0]
    assert ufm.members(0x2) == AS_MODELLED


def test_what_others_made_stays(site, ufm):
    ufm.add(0x2, STRANGER)
    ufm.add(0x9, guid(1))
    assert (needs(site(DATA, allow_disruption=True)), ufm.writes) == (["adopt"], [])
    site(DATA, adopt=True, allow_disruption=True)
    assert ufm.members(0x2) == {STRANGER: "full", **AS_MODELLED}
    site(allow_disruption=True)
    assert (ufm.members(0x2), ufm.members(0x9)) == ({STRANGER: "full"}, {guid(1): "full"})


def test_index_0_waits_for_consent(site, ufm):
    first = {**DATA, "partition_flags": {"indx0": 1}}
    for consent in (False, True):
        assert needs(site(first, allow_disruption=consent)) == ["disruption"] * (not consent)
        assert {entry["index0"] for entry in ufm.partitions[0x2]["guids"]} == {consent}


def test_a_member_that_someone_adds_during_the_run_is_not_overwritten(site, ufm):
    site(WITHOUT_NODE2)
    (failure,) = site(DATA, meanwhile=lambda: ufm.add(0x2, STRANGER)).findings
    assert "was changed on UFM during this run" in failure["evidence"]
    assert STRANGER in ufm.members(0x2)


def test_a_write_that_does_not_show_is_an_error(site, ufm):
    ufm.ignores_writes = True
    outcome = site(DATA)
    assert ("but does not show it" in outcome.findings[0]["evidence"], outcome.ufm_changes) == (True, [])


@pytest.mark.parametrize(
    ("access", "words"), [({"token": "wr0ngT0ken"}, "HTTP 401. Check the token"), ({"ca_file": None}, "Pin it")]
)
def test_a_refusal_names_its_remedy_and_no_secret(site, access, words):
    (failure,) = site(DATA, access=access).findings
    assert (failure["code"], words in failure["evidence"], "T0ken" in failure["evidence"]) == (
        "step_failed",
        True,
        False,
    )


def test_a_silent_ufm_times_out(site):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        (failure,) = site(DATA, access={"url": f"https://127.0.0.1:{silent.getsockname()[1]}", "timeout": 1}).findings
    assert "timed out" in failure["evidence"]


@pytest.mark.parametrize(
    ("network", "access", "words"),
    [
        (DATA, {"url": "https://admin:hunter2@ufm"}, "expected https:// and a host"),
        (DATA, {"url": "http://ufm"}, "expected https:// and a host"),
        (DATA, {"password": "hunter2"}, "either `token`, or `username` and `password`"),
        (DATA, {"token": "hunter2\nmore"}, "one line of text"),
        (DATA, {"token:hunter2": None}, "unknown key"),
        ({**DATA, "extra_guids": "ALL_SWITCHES"}, {}, "cannot express"),
        ({**DATA, "rate_gbps": 400}, {}, "cannot express"),
    ],
)
def test_a_wrong_model_is_refused_without_its_secrets(plan, model, network, access, words):
    with pytest.raises(FabricError) as error:
        plan(model(network, access=access))
    assert (words in str(error.value), "hunter2" in str(error.value)) == (True, False)


def test_a_plane_with_a_bracket_missing_is_not_quoted(plan):
    with pytest.raises(FabricError) as error:
        plan({"fabric_networks": [], "fabric_planes": '[{"name": "main", "ufm": {"token": "hunter2"}]'})
    assert ("Check its brackets" in str(error.value), "hunter2" in str(error.value)) == (True, False)


def test_a_limited_run_moves_no_first_key_outside_it(site, ufm):
    ports = {"name": "ports", "pkey": 0x8003, "limited_members": "all"}
    site(ports)
    outcome = site(ports, {"name": "red", "pkey": 0x8010, "tenant": "node3", **FIRST}, seen=[1])
    assert ([entry["index0"] for entry in ufm.partitions[0x10]["guids"]], needs(outcome)) == ([False], ["disruption"])


@pytest.mark.parametrize("was_first", [False, True])
def test_index_0_waits_for_consent_in_a_partition_without_ipoib(site, ufm, was_first):
    ufm.add(0x2, guid(3), ip_over_ib=False, index0=was_first)
    network = {"name": "data", "pkey": 0x8002, "members": "node3", **({} if was_first else FIRST)}
    assert needs(site(network)) == ["disruption"]
    assert ufm.partitions[0x2]["guids"][0]["index0"] == was_first
    site(network, allow_disruption=True)
    assert ufm.partitions[0x2]["guids"][0]["index0"] != was_first


def test_without_the_ledger_a_host_with_a_card_missing_keeps_its_other_ports(site, ufm, forget):
    site(DATA)
    forget(and_the_hosts=True)
    two_cards = {"own": {"model": "ConnectX-6", "count": 2}}
    site({**DATA, "rails": "own"}, ports=two_cards, allow_disruption=True)
    assert ufm.members(0x2) == AS_MODELLED


def test_without_the_ledger_limited_runs_keep_the_mtu_of_absent_members(site, ufm, forget):
    site(DATA)
    forget(and_the_hosts=True)
    for _run in range(2):
        site({**DATA, "mtu": 2044}, seen=[1], allow_disruption=True)
    assert ufm.partitions[0x2]["qos_conf"]["mtu_limit"] == 4


@pytest.mark.parametrize("version", ["6.17.2-1", "6.18.0-5"])
@pytest.mark.parametrize("nth", [2, 3])
def test_a_rerun_finishes_a_broken_off_creation_without_consent(site, ufm, version, nth):
    ufm.version = version
    ufm.fail(500, stand_in.WRITES, nth=nth, onwards=True)
    assert "HTTP 500" in site(DATA).findings[0]["evidence"]
    ufm.faults.clear()
    assert (needs(site(DATA)), ufm.members(0x2)) == ([], AS_MODELLED)
    assert ufm.groups[0x2] == {"mtu_limit": 4, "rate_limit": 10, "service_level": 0}


def tenants(red, blue, **flags):
    """The site's own host is node1, unless a tenant has it."""
    named = {"red": (0x8010, red), "blue": (0x8011, blue)}
    networks = [{"name": name, "pkey": key, "tenant": hosts, **flags} for name, (key, hosts) in named.items() if hosts]
    servers = [] if "node1" in f"{red},{blue}" else ["node1"]
    return [{"name": "shared", "pkey": 0x8003, "members": servers, "limited_members": "all"}, *networks]


def holders(ufm):
    return {pkey: sorted(int(member[-5]) for member in ufm.members(pkey)) for pkey in ufm.partitions if pkey >= 0x10}


def after_each_write(ufm, look):
    """Gives a list of what `look` has seen. An assertion would be lost in the server's thread."""
    seen = []
    ufm.on_change = lambda _ufm: seen.append(look())
    return seen


@pytest.mark.parametrize("flags", [{}, FIRST], ids=["", "index 0"])
def test_two_hosts_trade_tenants_and_are_never_in_both(site, ufm, flags):
    site(*tenants("node2", "node3", **flags), allow_disruption=True)
    in_both = after_each_write(ufm, lambda: set(holders(ufm).get(0x10, [])) & set(holders(ufm).get(0x11, [])))
    assert set(needs(site(*tenants("node3", "node2", **flags)))) == {"disruption"}
    assert holders(ufm) == {0x10: [2], 0x11: [3]}
    assert site(*tenants("node3", "node2", **flags), allow_disruption=True).pending == []
    assert (holders(ufm), len(in_both) > 3, any(in_both)) == ({0x10: [3], 0x11: [2]}, True, False)


@pytest.mark.parametrize("request_start", ["DELETE", "POST"])
@pytest.mark.parametrize("lasts", [False, True], ids=["once", "for good"])
def test_a_move_that_ufm_refuses_leaves_the_host_in_a_tenant(site, ufm, request_start, lasts):
    site(*tenants("node1,node2", "node3"))
    serve = ufm.change

    def refuse_blue(method, rest, body):
        if method == request_start and (method == "DELETE" or body["pkey"] == "0x11"):
            ufm.change = refuse_blue if lasts else serve
            raise stand_in.Refused(503)
        serve(method, rest, body)

    ufm.change = refuse_blue
    outcome = site(*tenants("node1", "node2,node3"), allow_disruption=True)
    has_moved = request_start == "POST" and not lasts
    assert holders(ufm) == ({0x10: [1], 0x11: [2, 3]} if has_moved else {0x10: [1, 2], 0x11: [3]})
    assert [entry["code"] for entry in outcome.findings].count("step_failed") == (not has_moved)


def test_a_port_that_another_run_has_given_to_a_tenant_does_not_join_a_second(site, ufm):
    site(*tenants("node2", None))
    outcome = site(*tenants("node2", "node3"), meanwhile=lambda: ufm.add(0x10, guid(3)))
    assert ("Let the other run end" in outcome.findings[-1]["evidence"], holders(ufm)) == (True, {0x10: [2, 3]})


@pytest.mark.parametrize("seen", [(1, 2, 3), (2, 3)], ids=["whole", "limited"])
def test_a_new_controller_takes_the_hosts_out_of_a_tenant_that_has_ended(site, ufm, forget, seen):
    site(*tenants("node2", "node3"))
    forget()
    site(*tenants(None, "node2,node3"), seen=seen, allow_disruption=True)
    assert holders(ufm) == {0x11: [2, 3]}


@pytest.mark.parametrize("flags", [{}, FIRST], ids=["", "index 0"])
def test_a_new_controller_moves_a_dead_host(site, ufm, forget, flags):
    site(*tenants("node2", "node3", **flags), allow_disruption=True)
    forget()
    site(*tenants("node2,node3", None, **flags), dead=[3], allow_disruption=True)
    assert holders(ufm) == {0x10: [2, 3]}


def test_the_word_of_a_tenants_host_takes_access_away_and_gives_none(site, ufm, forget):
    site(*tenants("node1", "node2,node3"))
    forget()
    for _run in range(2):  # Nor once the controller has heard it.
        outcome = site(*tenants("node1,node3", "node2"), dead=[3], allow_disruption=True)
        assert holders(ufm) == {0x10: [1], 0x11: [2]}
    assert "for a run that reaches node3" in outcome.pending[0]["what"]


def test_a_tenants_host_learns_nothing_of_the_others(site, kept):
    site(*tenants("node2", "node3"))
    assert {host: list(records["main"]["hosts"]) for host, records in kept.items()} == {
        "node1": ["node1", "node2", "node3"],
        "node2": ["node2"],
        "node3": ["node3"],
    }


def test_a_new_controller_drops_a_replaced_card_in_a_whole_run_and_names_it_until_then(site, ufm, forget):
    site(*tenants("node2", "node3"))
    forget()
    assert guid(3) in site(*tenants("node2", "node3"), seen=[3], cards={3: 9}).strangers
    assert holders(ufm)[0x11] == [3, 9]
    forget()
    assert site(*tenants("node2", "node3"), cards={3: 9}).strangers == ""
    assert holders(ufm)[0x11] == [9]


def test_a_stranger_in_a_tenant_is_named_and_goes_only_with_all_three_consents(site, ufm):
    site(*tenants("node2", "node3"))
    ufm.add(0x10, STRANGER)
    consents = ("allow_disruption", "prune_members", "adopt")
    for lacking in consents:
        assert STRANGER in site(*tenants("node2", "node3"), **{one: one != lacking for one in consents}).strangers
    assert site(*tenants("node2", "node3"), **dict.fromkeys(consents, True)).strangers == ""
    assert ufm.members(0x10) == {guid(2): "full"}


def test_a_limited_run_that_finds_no_ledger_names_the_host_to_include(site, ufm, forget):
    site(*tenants("node2", None))
    forget()
    outcome = site(*tenants("node2,node3", None), seen=[3])
    assert (holders(ufm), "include node1" in outcome.pending[0]["what"]) == ({0x10: [2]}, True)


def test_anothers_partition_with_one_of_our_ports_needs_adopt(site, ufm):
    ufm.add(0x10, STRANGER, guid(1))
    theirs = copy.deepcopy(ufm.partitions[0x10])
    assert "adopt" in needs(site(*tenants("node2", "node3"), allow_disruption=True))
    assert (ufm.partitions[0x10], ufm.members(0x11)) == (theirs, {guid(3): "full"})


@pytest.mark.parametrize("has_a_stranger", [False, True])
def test_teardown_without_any_ledger_removes_the_models_partitions_or_fails(site, ufm, forget, has_a_stranger):
    site(*tenants("node2", "node3"))
    forget(and_the_hosts=True)
    if has_a_stranger:
        ufm.add(0x10, STRANGER)
    outcome = site(*tenants("node2", "node3"), playbook="teardown", allow_disruption=True)
    assert list(holders(ufm)) == [0x10] * has_a_stranger
    assert [entry["code"] for entry in outcome.findings] == ["step_failed"] * has_a_stranger


def test_teardown_leaves_no_ledger_on_the_hosts(site, kept):
    site(*tenants("node2", "node3"))
    site(*tenants("node2", "node3"), playbook="teardown", allow_disruption=True)
    assert list(kept.values()) == [{}] * 3


def test_the_ledger_of_1_1_0_moves_to_the_hosts(site, ufm, forget, tmp_path):
    released = PROJECT / "tests/released/1.1.0/ufm"
    stored = json.loads((released / "ufm-main.json").read_text())
    (tmp_path / "ufm-main.json").write_text(json.dumps({**stored, "url": ufm.url}))
    ufm.partitions.update(
        {int(key, 0): one for key, one in json.loads((released / "partitions.json").read_text()).items()}
    )
    networks = yaml.safe_load((released / "model.yml").read_text().replace(",node4", "").replace("node4", "[]"))
    site(*networks["fabric_networks"])
    assert ufm.writes == []
    forget()
    site(allow_disruption=True, prune_members=True)
    ours = {(int(key, 16) & 0x7FFF, member) for key, members in stored["members"].items() for member in members}
    assert ours and ours.isdisjoint((pkey, member) for pkey in ufm.partitions for member in ufm.members(pkey))


@pytest.mark.parametrize("nth", [1, 2], ids=["as the host leaves", "as it joins"])
def test_a_run_that_is_overtaken_between_its_writes_stops_and_says_so(site, ufm, nth):
    site(*tenants("node1,node2", "node3"))
    writes_before = len(ufm.writes)

    def overtake(_ufm):
        if len(ufm.writes) == writes_before + nth:
            ufm.add(0x12, guid(2))

    ufm.on_change = overtake
    outcome = site(*tenants("node1", "node2,node3"), allow_disruption=True)
    assert "Let the other run end" in outcome.findings[-1]["evidence"]
    assert holders(ufm) == {0x10: [1], 0x11: [3] if nth == 1 else [2, 3], 0x12: [2]}


def test_a_run_that_was_overtaken_takes_nothing_away_either(site, ufm):
    site(*tenants("node1,node2", "node3"))
    site(*tenants("node1", "node2,node3"), allow_disruption=True, meanwhile=lambda: ufm.add(0x12, guid(2)))
    assert holders(ufm)[0x10] == [1, 2]


def refuse_to_add_to(ufm, key):
    change = ufm.change

    def unless_it_adds(method, rest, body):
        if method == "POST" and body["pkey"] == key:
            raise stand_in.Refused(503)
        change(method, rest, body)

    ufm.change = unless_it_adds


def test_a_host_is_not_put_back_into_a_partition_that_another_has_joined(site, ufm):
    site(*tenants("node2", "node3"))
    refuse_to_add_to(ufm, "0x11")
    site(*tenants("node3", "node2"), allow_disruption=True)
    assert {key: members for key, members in holders(ufm).items() if members} == {0x10: [3]}


def test_a_server_becomes_a_limited_member_before_it_joins_a_tenant(site, ufm):
    late = {"name": "late", "pkey": 0x8020, "limited_members": "all"}
    site(*tenants("node2", "node3"), {**late, "members": "node1"})
    states = after_each_write(ufm, lambda: (1 in holders(ufm)[0x10], ufm.members(0x20)[guid(1)]))
    assert site(*tenants("node1,node2", "node3"), late, allow_disruption=True).pending == []
    assert (states[-1], (True, "full") in states) == ((True, "limited"), False)


def test_a_tenant_that_no_ledger_has_holds_its_hosts_apart_until_it_is_taken_over(site, ufm):
    ufm.add(0x12, guid(2), guid(3))
    outcome = site(*tenants("node2", "node3"), allow_disruption=True)
    assert (holders(ufm), "no longer meet in UFM's partition 0x8012" in outcome.pending[0]["what"]) == (
        {0x12: [2, 3]},
        True,
    )
    site(*tenants("node2", "node3"), allow_disruption=True, adopt=True, prune_members=True)
    assert holders(ufm) == {0x10: [2], 0x11: [3]}


def test_a_key_with_one_of_our_interfaces_is_ours_without_any_ledger(site, ufm):
    ufm.add(0x2, guid(1), guid(2), guid(3))  # The hosts have an interface on it.
    assert needs(site()) == ["disruption"]
    site(allow_disruption=True)
    assert ufm.partitions == {}


def test_a_host_waits_while_it_stays_in_a_partition_that_may_be_a_tenants(site, ufm):
    site({"name": "red", "pkey": 0x8010, "members": "node2"})
    site({"name": "blue", "pkey": 0x8011, "members": "node2,node3"})
    assert holders(ufm) == {0x10: [2], 0x11: [3]}


def test_our_server_in_anothers_partition_still_joins_ours(site, ufm):
    ufm.add(0x10, STRANGER, guid(1))
    site(*tenants("node2", "node3"))
    assert ufm.members(0x3)[guid(1)] == "full"


def test_a_host_that_cannot_be_taken_out_of_anothers_partition_joins_no_second_tenant(site, ufm):
    ufm.add(0x10, STRANGER, guid(3))
    site(*tenants("node2", "node3"), allow_disruption=True)
    assert 0x11 not in ufm.partitions


def test_a_host_does_not_leave_for_a_partition_that_is_anothers(site, ufm):
    site(*tenants(None, "node2,node3"))
    ufm.add(0x10, STRANGER)
    site(*tenants("node2", "node3"), allow_disruption=True)
    assert ufm.members(0x11).keys() == {guid(2), guid(3)}


@pytest.mark.parametrize("consent", [False, True])
def test_a_limited_run_of_a_model_from_before_the_tenants_promotes_nobody(site, ufm, forget, consent):
    site(*tenants("node2", None))
    forget()
    site({"name": "shared", "pkey": 0x8003}, seen=[3], allow_disruption=consent)
    assert ufm.members(0x3)[guid(3)] == "limited"


def test_a_model_from_before_the_tenants_makes_no_tenants_host_a_keeper(site, kept):
    site(*tenants("node2", "node3"))
    site({"name": "shared", "pkey": 0x8003})
    assert [len(records["main"]["hosts"]) for records in kept.values()] == [3, 1, 1]
