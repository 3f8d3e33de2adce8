"""Partitions on the stand-in UFM."""

import socket
from types import SimpleNamespace

import pytest
from fleet.models import guid
from fleet.surveys import survey
from stand_ins import ufm as stand_in

from plugins.module_utils._core.errors import FabricError
from plugins.plugin_utils._run.coordinating import Coordinator
from plugins.plugin_utils._run.state import HostState, Sighting
from plugins.plugin_utils._run.ufm_step import change_ufm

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
def site(plan, model):
    """The two steps that deal with UFM. Give what they have worked out and done."""

    def run(*networks, seen=(1, 2, 3), meanwhile=lambda: None, **variables):
        made, surveys = plan(model(*networks, **variables)), {f"node{n}": survey(n) for n in seen}
        hosts = {name: HostState(name, sighting=Sighting()) for name in surveys}
        run = SimpleNamespace(playbook="site", consent=made.consent)
        state = SimpleNamespace(plan=made, surveys=surveys, hosts=hosts, run=run, partitioning=None)
        coordinator = Coordinator(state)
        coordinator.compare_ufm(made.planes[0], made.planes[0].ufm)
        state.partitioning = coordinator.outcome
        meanwhile()
        change_ufm(SimpleNamespace(state=state, check_mode=False))
        return state.partitioning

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


def test_without_the_ledger_an_absent_host_loses_nothing(site, ufm, tmp_path):
    site(DATA)
    (tmp_path / "ufm-main.json").unlink()
    site(DATA, seen=[1], allow_disruption=True)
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


def test_a_limited_run_moves_no_first_key_outside_it_on_a_ufm_without_partitions(site, ufm):
    ports = {"name": "ports", "pkey": 0x7FFF}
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


def test_without_the_ledger_a_host_with_a_card_missing_keeps_its_other_ports(site, ufm, tmp_path):
    site(DATA)
    (tmp_path / "ufm-main.json").unlink()
    two_cards = {"own": {"model": "ConnectX-6", "count": 2}}
    site({**DATA, "rails": "own"}, ports=two_cards, allow_disruption=True)
    assert ufm.members(0x2) == AS_MODELLED


def test_without_the_ledger_limited_runs_keep_the_mtu_of_absent_members(site, ufm, tmp_path):
    site(DATA)
    (tmp_path / "ufm-main.json").unlink()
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
