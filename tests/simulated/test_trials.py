"""With consent, site interrupts one host of each kind first. node1 is master and node2 standby."""

from pathlib import Path

import pytest
import yaml
from fleet import catalogue, mirror, models, steps
from fleet.cluster import Cluster
from fleet.models import WITH_STANDBY

from plugins.plugin_utils._run import questions
from plugins.plugin_utils._run.gate import trials
from plugins.plugin_utils._run.steps.table import STEPS

HOSTS = [f"node{number}" for number in range(1, 6)]
CLIENTS = HOSTS[2:]
PARAMETERS = "/etc/modprobe.d/zz-fabricops-rdma.conf"
MARK = "/var/lib/fabricops-rdma/trial.json"


def with_profile(value):
    return {**WITH_STANDBY, "fabric_kernel_modules": {"options": {"mlx5_core": {"prof_sel": value}}}}


@pytest.fixture
def cluster(tmp_path):
    return Cluster(tmp_path, 5).provision(WITH_STANDBY)


def rebooted(cluster):
    return [event.host for event in cluster.events("reboot")]


def codes(run, code):
    return {host for found, host in run.findings() if found == code}


def test_a_wrong_module_option_costs_one_host_however_often_it_is_run(cluster):
    wrong = {**with_profile("fast"), "fabric_memlock": "64G"}
    run = cluster.play("site", wrong, allow_reboot=True).refused("it went first, and lost port")
    assert rebooted(cluster) == ["node3"]
    assert run.findings() == {("trial_failed", "node3"), ("step_failed", "node3")}
    assert [name for name in HOSTS if cluster.host(name).exists(PARAMETERS)] == ["node3"]
    assert "node3 went first" in run.pending("attention")
    assert cluster.reaches("node4", "10.21.0.5") and cluster.host("node4").snapshot()["memlock"] == str(2**36)

    assert codes(steps.site(cluster, wrong, allow_reboot=True), "trial_failed") == {"node3"}
    assert rebooted(cluster) == ["node3"]

    run = steps.site(cluster, with_profile(1), allow_reboot=True).passed()
    assert rebooted(cluster) == ["node3", "node4", "node2", "node1", "node5"]
    assert (run.report["pending"], cluster.host("node3").exists(MARK)) == ([], False)


def test_a_new_card_in_the_same_slot_takes_the_place_of_a_lost_port(cluster):
    steps.site(cluster, with_profile("fast"), CLIENTS, allow_reboot=True)
    cluster.swap_card("node3", 1)
    steps.site(cluster, WITH_STANDBY)
    cluster.forget_events()
    steps.site(cluster, with_profile(1), CLIENTS, allow_reboot=True).passed()
    assert (rebooted(cluster), cluster.host("node3").exists(MARK)) == (CLIENTS, False)


def test_a_waiver_takes_a_hosts_note_away(cluster):
    steps.site(cluster, with_profile("fast"), CLIENTS, allow_reboot=True).refused("trial.json")
    waivers = [{"code": "trial_failed", "hosts": "node3", "reason": "its card is gone"}]
    assert cluster.host("node3").exists(MARK)
    steps.site(cluster, WITH_STANDBY, ["node3"], allow_reboot=True, verify={"waivers": waivers})
    assert not cluster.host("node3").exists(MARK)


def test_a_dark_host_does_not_vouch_and_one_that_stays_away_stops_the_rest(cluster):
    cluster.pull_cable("node3")
    cluster.fail("node4", "power_off", at="reboot")
    run = steps.site(cluster, with_profile(1), CLIENTS, allow_reboot=True, max_down=1)
    assert (rebooted(cluster), codes(run.refused("no longer answers"), "trial_failed")) == (["node4"], {"node4"})


def test_a_host_that_fails_before_its_reboot_has_a_substitute(cluster):
    cluster.fail("node3", "crash", at="kernel_modules")
    run = steps.site(cluster, with_profile("fast"), CLIENTS, allow_reboot=True)
    assert (rebooted(cluster), codes(run, "trial_failed")) == (["node4"], {"node4"})


@pytest.mark.parametrize("most_tries", [20, 3])
def test_hosts_that_are_not_interrupted_use_up_no_try_and_put_no_manager_on_trial(tmp_path, monkeypatch, most_tries):
    monkeypatch.setattr(trials, "MOST_TRIES_OF_A_KIND", most_tries)
    cluster = Cluster(tmp_path, 5).provision(models.MODEL)
    for name in HOSTS[1:4]:
        cluster.fail(name, "crash", at="kernel_modules")
    steps.site(cluster, {**with_profile(1), "fabric_subnet_managers": ["node1"]}, allow_reboot=True)
    assert rebooted(cluster) == (["node5", "node1"] if most_tries == 20 else [])


def test_the_substitutes_of_a_large_kind_are_few_and_not_always_the_same():
    names = [f"node{number}" for number in range(1000)]
    one, other = trials.candidates(names), trials.candidates(names)
    assert (len(set(one)), one[:3], other[:3]) == (20, names[:3], names[:3]) and one != other


def test_no_tag_skips_the_trial():
    first_play = yaml.safe_load((Path(__file__).parents[2] / "playbooks/parts/host.yml").read_text())[0]
    assert {tuple(task["tags"]) for task in first_play["tasks"] if "fabricops.rdma.__step" in task} == {("always",)}


def test_nobody_is_rebooted_if_the_planned_trial_does_not_take_place(cluster, monkeypatch):
    for step in ("begin_trial", "judge_trial"):
        monkeypatch.setitem(STEPS, step, lambda _call: {})
    run = steps.site(cluster, with_profile("fast"), CLIENTS, allow_reboot=True)
    assert rebooted(cluster) == [] and "was to go first for its kind, and has not" in run.pending("attention")


def test_a_host_vouches_only_for_those_that_get_the_same_change(cluster):
    wrong = {"fabric_kernel_modules": with_profile("fast")["fabric_kernel_modules"]}
    model = {**with_profile(1), "hosts": {"node4": wrong, "node5": wrong}}
    run = steps.site(cluster, model, CLIENTS, allow_reboot=True)
    assert (rebooted(cluster), codes(run, "trial_failed")) == (["node3", "node4"], {"node4"})


def test_a_standby_tries_for_its_master_where_no_other_host_can(cluster):
    run = steps.site(cluster, with_profile("fast"), ["node1", "node2"], allow_reboot=True)
    assert (rebooted(cluster), codes(run, "trial_failed"), cluster.managers()) == (["node2"], {"node2"}, ["node1"])


def with_a_new_driver_on_disk(folder):
    model = {**models.MODEL, **models.DOCA}
    cluster = Cluster(folder, dict.fromkeys(HOSTS, catalogue.VENDOR_STACK))
    steps.site(cluster, model).passed()
    for name in HOSTS[1:]:
        cluster.host(name).put_new_driver_on_disk()
    return cluster, model


def test_a_driver_that_could_not_be_restarted_on_the_first_hosts_is_restarted_on_none(tmp_path):
    cluster, model = with_a_new_driver_on_disk(tmp_path)
    for name in HOSTS[1:4]:
        cluster.fail(name, "crash", at="rdma_stack")
    run = steps.site(cluster, model, allow_disruption=True)
    assert cluster.events("driver_restart") == []
    assert "node[2-4] went first for its kind" in run.pending("attention")


def test_a_waiver_for_all_hosts_turns_the_trial_off(cluster):
    waivers = [{"code": "trial_failed", "reason": "the ports get other cables"}]
    steps.site(cluster, with_profile("fast"), CLIENTS, allow_reboot=True, verify={"waivers": waivers})
    assert rebooted(cluster) == CLIENTS


def test_check_mode_says_who_would_go_first(cluster):
    before = cluster.snapshot()
    cluster.play("site", with_profile(1), "--check", "--limit", "node3,node4", allow_reboot=True).passed()
    assert "node3 would go first" in (cluster.output / "site.json").read_text()
    assert cluster.snapshot() == before


def first_site(folder, shape, wanted, **consent):
    """The ports are Active, and there is no IPoIB yet."""
    cluster = Cluster(folder, dict.fromkeys(HOSTS[:2], shape))
    cluster.start_switch_manager()
    model = {**models.MODEL, "fabric_subnet_managers": [], "fabric_networks": models.MODEL["fabric_networks"][:1]}
    return steps.Steps(cluster, steps.with_variables({**model, **wanted}, consent))


def test_a_cluster_that_works_on_verbs_alone_has_a_trial_at_its_first_run(tmp_path):
    wrong = {**models.DOCA, "fabric_kernel_modules": with_profile("fast")["fabric_kernel_modules"]}
    run = first_site(tmp_path, catalogue.STALE_DRIVER, wrong, allow_reboot=True)
    list(run.site())
    assert rebooted(run.cluster) == ["node1"]


@pytest.mark.parametrize(
    ("shape", "wanted"),
    [
        (catalogue.STALE_DRIVER, models.DOCA),
        (
            catalogue.VENDOR_STACK,
            {"fabric_stack": "doca", "fabric_stack_options": {"version": "3.2.3", "mirror": mirror.URL}},
        ),
    ],
    ids=["restart", "install"],
)
def test_a_bare_host_with_an_active_port_tries_another_driver_first(tmp_path, shape, wanted):
    run = first_site(tmp_path, shape, wanted, allow_disruption=True)
    next(run.site())
    assert questions.batches_of(run.state, "host", "first")[0] == ["node1"]


def test_a_first_run_that_interrupts_nothing_has_no_trial(tmp_path):
    run = first_site(tmp_path, catalogue.VENDOR_STACK, models.DOCA, allow_reboot=True, allow_disruption=True)
    list(run.site())
    assert (rebooted(run.cluster), run.cluster.events("driver_restart"), run.state.trials.waves) == ([], [], [])


def test_a_restart_vouches_though_something_waits_for_a_reboot_without_consent(tmp_path):
    cluster, model = with_a_new_driver_on_disk(tmp_path)
    queues = {"options": {"ib_ipoib": {"send_queue_size": 512}}}
    steps.site(cluster, model, allow_disruption=True, kernel_modules=queues).passed()
    assert [event.host for event in cluster.events("driver_restart")] == HOSTS[1:]
