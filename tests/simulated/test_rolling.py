"""upgrade rolls new kernels, the site's updates, and whatever else waits. node1 is the subnet manager."""

import json

import pytest
import yaml
from fleet import catalogue, kernels, mirror, models, power, steps
from fleet.cluster import Cluster
from fleet.models import MODEL
from fleet.programs import modules
from scenario.playbooks import with_networks
from stand_ins.mstconfig import Firmware

HOSTS = ["node1", "node2", "node3"]
IN_ORDER = ["node2", "node3", "node1"]
QUEUES = {"fabric_kernel_modules": {"options": {"ib_ipoib": {"send_queue_size": 512}}}}
VIRTUAL_FUNCTIONS = {"fabric_hca": {"virtual_functions": 4}}
STATE = "/var/lib/fabricops-rdma"
IN_MEMORY = {"/proc/mounts": "wwroot / tmpfs rw,relatime 0 0\n"}


def provisioned(folder, shape):
    cluster = Cluster(folder, dict.fromkeys(HOSTS, shape))
    steps.site(cluster, MODEL).passed()
    cluster.forget_events()
    return cluster


@pytest.fixture
def cluster(tmp_path):
    return provisioned(tmp_path, catalogue.EL_9)


@pytest.fixture
def updating(tmp_path):
    (tmp_path / "update.yml").write_text("[]")
    return {**MODEL, "fabric_upgrade": {"update_tasks": str(tmp_path / "update.yml")}}


def rebooted(cluster):
    return [event.host for event in cluster.events("reboot")]


def new_kernel(host):
    return host.install_new_kernel()


def kernel_without_ipoib(host):
    """One that the site has built, so that no package has the rest."""
    index = "\n".join(f"kernel/{name}.ko:" for name in modules.DEPENDS)
    for release, text in ((host.kernel, index), ("9.0.0", index.replace("kernel/ib_ipoib.ko:", ""))):
        host.put({f"/boot/vmlinuz-{release}": "", f"/lib/modules/{release}/modules.dep": text})


def test_a_kernel_that_the_sites_tasks_install_gets_the_vendors_driver_and_boots_in_the_same_batch(tmp_path):
    cluster = Cluster(tmp_path, dict.fromkeys(HOSTS[:2], catalogue.EL_9))
    cluster.start_switch_manager()
    model = {**MODEL, "fabric_subnet_managers": [], "fabric_networks": MODEL["fabric_networks"][:1]}
    model.update(fabric_stack="doca", fabric_stack_options={"version": "3.2.0", "mirror": mirror.URL})
    cluster.provision(model, allow_reboot=True)
    commands = {
        "drain": "echo drain",
        "update": "dnf --assumeyes install kernel-devel-matched",
        "resume": "echo resume",
    }
    for step, command in commands.items():
        (tmp_path / f"{step}.yml").write_text(yaml.safe_dump([{"ansible.builtin.command": command}]))
    model["fabric_upgrade"] = {f"{step}_tasks": str(tmp_path / f"{step}.yml") for step in commands}
    release = cluster.host("node1").install_new_kernel()

    run = cluster.play("upgrade", model, allow_reboot=True, allow_disruption=True).passed()
    events = [event for event in cluster.events() if event.name == "command" or event.kind == "reboot"]
    order = [(event.host, event.options.get("cmd") or event.options.get("_raw_params") or "reboot") for event in events]
    turn = [commands["drain"], commands["update"], "reboot", commands["resume"]]
    assert order == [(name, step) for name in HOSTS[:2] for step in turn]
    for host in map(cluster.host, HOSTS[:2]):
        assert (host.kernel, host.value("/sys/module/mlx5_core/version")) == (release, "25.10-1.2.2")
        assert not host.exists(f"{STATE}/updated.json")
    assert (run.report["pending"], run.report["passed"]) == ([], True)


def test_a_new_kernel_and_a_module_parameter_share_one_reboot(cluster):
    release = new_kernel(cluster.host("node3"))
    run, drained = steps.upgrade(cluster, {**MODEL, **QUEUES}, allow_reboot=True)
    assert (drained, rebooted(cluster), run.passed().report["pending"]) == (IN_ORDER, IN_ORDER, [])
    assert cluster.host("node3").kernel == release
    assert cluster.host("node2").value("/sys/module/ib_ipoib/parameters/send_queue_size") == "512"
    assert steps.upgrade(cluster, {**MODEL, **QUEUES}, allow_reboot=True)[1] == []


def test_only_a_host_with_a_new_kernel_is_rolled_and_only_with_consent_to_reboot(cluster):
    release = new_kernel(cluster.host("node3"))
    run, drained = steps.upgrade(cluster, MODEL, allow_disruption=True, memlock="64G")
    assert drained == [] and f"{release} will boot" in run.passed().pending("reboot")
    run, drained = steps.upgrade(cluster, MODEL, allow_reboot=True, stack_options=False)
    assert (drained, rebooted(cluster), run.passed().report["pending"]) == (["node3"], ["node3"], [])


def test_a_host_that_comes_back_with_the_old_kernel_stays_drained(cluster, monkeypatch):
    old, release = cluster.host("node2").kernel, new_kernel(cluster.host("node2"))
    new_kernel(cluster.host("node3"))
    monkeypatch.setattr(kernels, "default", lambda host: release if host.live.kernel else old)
    run, drained = steps.upgrade(cluster, MODEL, allow_reboot=True)
    run.refused(f"it came back with kernel {old}, not {release}")
    assert (drained, rebooted(cluster)) == (["node2"], ["node2"])
    assert cluster.host("node2").exists(f"{STATE}/upgrading.json")


def booting_with_queues_of(monkeypatch, size):
    parameters = modules.parameters
    adjusted = {"ib_ipoib": {"parameters/send_queue_size": size}}
    monkeypatch.setattr(modules, "parameters", lambda host, name: {**parameters(host, name), **adjusted.get(name, {})})


def test_a_parameter_that_the_reboot_did_not_load_stops_the_upgrade_and_vouches_for_nobody(cluster, monkeypatch):
    booting_with_queues_of(monkeypatch, "128")
    run, drained = steps.upgrade(cluster, {**MODEL, **QUEUES}, allow_reboot=True)
    run.refused("ib_ipoib has send_queue_size=128 as before its reboot")
    assert drained == ["node2"]
    site = steps.Steps(cluster, {**MODEL, **QUEUES, "fabric_allow_reboot": True})
    list(site.site())
    assert {outcome.vouches for outcome in site.state.trial_outcomes.values()} == {False}


def test_a_parameter_that_the_driver_adjusts_is_rolled_and_stops_no_later_upgrade(cluster, monkeypatch):
    booting_with_queues_of(monkeypatch, "256")
    run, drained = steps.upgrade(cluster, {**MODEL, **QUEUES}, allow_reboot=True)
    assert drained == IN_ORDER and "has send_queue_size=256, not 512" in run.passed().pending("attention")
    new_kernel(cluster.host("node2"))
    assert steps.upgrade(cluster, {**MODEL, **QUEUES}, allow_reboot=True)[0].report["passed"]


def test_a_firmware_setting_that_needs_a_power_cycle_keeps_the_upgrade_stopped_until_then(tmp_path, monkeypatch):
    cluster, model = provisioned(tmp_path, catalogue.SERVER), {**MODEL, **VIRTUAL_FUNCTIONS}
    steps.site(cluster, model).passed()
    with monkeypatch.context() as warm:
        warm.setattr(Firmware, "power_cycle", lambda _firmware: None)
        for _attempt in range(2):
            steps.upgrade(cluster, model, allow_reboot=True)[0].refused("node2: a reboot did not load")
    assert rebooted(cluster) == ["node2"]
    cluster.reboot("node2")
    assert steps.upgrade(cluster, model, allow_reboot=True)[0].report["passed"]


def test_no_playbook_reboots_into_a_kernel_that_lacks_the_driver(tmp_path, updating):
    cluster = provisioned(tmp_path, catalogue.SERVER)
    kernel_without_ipoib(cluster.host("node2"))
    run, drained = steps.upgrade(cluster, MODEL, allow_reboot=True)
    assert drained == [] and "has no ib_ipoib" in run.pending("attention")
    run = steps.site(cluster, {**MODEL, **QUEUES}, ["node2"], allow_reboot=True)
    assert "it was not rebooted or interrupted, since kernel" in run.pending("attention")
    run, drained = steps.upgrade(cluster, updating, ["node3"], kernel_without_ipoib, allow_reboot=True)
    run.refused("it was not rebooted, since kernel")
    assert (drained, rebooted(cluster)) == (["node3"], [])


def test_updates_go_on_where_they_stopped_and_take_every_host_again_after_that(cluster, updating):
    cluster.fail("node3", "power_off", at="reboot")
    run, drained = steps.upgrade(cluster, updating, update=new_kernel, allow_reboot=True)
    assert (drained, ("upgrade_stopped", None) in run.findings()) == (["node2", "node3"], True)
    run, drained = steps.upgrade(cluster, updating, ["node1", "node2"], new_kernel, allow_reboot=True)
    assert drained == ["node1"] and "node2 had update_tasks in an upgrade that stopped" in run.passed().text
    cluster.mend("node3")
    cluster.forget_events()
    assert (steps.upgrade(cluster, updating, allow_reboot=True)[1], rebooted(cluster)) == (
        ["node3", "node2", "node1"],
        [],
    )


@pytest.mark.parametrize("spoil", [{"at": 1}, {"checksum": "of another file"}, {"at": "damaged"}])
def test_an_old_or_another_update_does_not_count(cluster, updating, spoil):
    cluster.fail("node1", "crash", at="rdma_stack")
    steps.upgrade(cluster, updating, ["node1", "node2"], allow_reboot=True)[0].refused()
    host, path = cluster.host("node2"), f"{STATE}/updated.json"
    host.write(path, json.dumps({**json.loads(host.read(path)), **spoil}))
    assert steps.upgrade(cluster, updating, ["node2"], allow_reboot=True)[1] == ["node2"]


def numbered(**numbers):
    return {**MODEL, "hosts": {name: {"fabric_host_number": number} for name, number in numbers.items()}}


def test_new_addresses_are_rolled_only_with_consent_to_disrupt(cluster):
    model = numbered(node2=12, node3=13)
    assert steps.upgrade(cluster, model, allow_reboot=True)[1] == []
    run, drained = steps.upgrade(cluster, model, allow_disruption=True)
    assert (drained, run.passed().report["pending"]) == (["node2", "node3"], [])
    assert cluster.reaches("node2", "10.21.0.13", mtu=4092)


@pytest.fixture
def lustre_client(cluster, tmp_path, monkeypatch):
    """node2 has Lustre mounted over TCP. A boot gives LNet what its file says then. Gives the new model."""
    networks, switch_on = "/sys/module/lnet/parameters/networks", power.switch_on

    def boot_with_lnet(host):
        options = host.read("/etc/modprobe.d/fabricops-rdma-lnet.conf") or '"tcp(eth0)"'
        host.machine.other_files[networks] = options.split('"')[-2]
        switch_on(host)

    cluster.plug_in("node2", {networks: "tcp(eth0)", "/proc/mounts": "10.0.0.1@tcp:/fs /scratch lustre rw 0 0\n"})
    cluster.host("node2").install("lnetctl")
    monkeypatch.setattr(power, "switch_on", boot_with_lnet)
    (tmp_path / "drain.yml").write_text("[]")
    return {**MODEL, "fabric_lustre": "storage", "fabric_upgrade": {"drain_tasks": str(tmp_path / "drain.yml")}}


def test_lnet_under_a_mount_that_outlasts_the_drain_takes_a_reboot(cluster, lustre_client):
    run, drained = steps.upgrade(cluster, lustre_client, allow_reboot=True)
    assert (drained, rebooted(cluster), run.passed().report["pending"]) == (["node2"], ["node2"], [])


def test_without_a_reboot_the_batch_fails_until_the_drain_unmounts_lustre(cluster, lustre_client):
    steps.upgrade(cluster, lustre_client, allow_disruption=True)[0].refused("since /scratch is mounted")

    def unmount(host):
        cluster.plug_in(host.name, {"/proc/mounts": "", "/sys/module/lnet/parameters/networks": "o2ib(ib0.8002)"})

    run, drained = steps.upgrade(cluster, lustre_client, update=unmount, allow_disruption=True)
    assert (drained, rebooted(cluster), run.passed().report["pending"]) == (["node2"], [], [])


def test_a_port_type_that_waits_for_its_reboot_is_rolled(tmp_path):
    cluster = Cluster(tmp_path, {"node1": catalogue.SERVER, "node2": catalogue.VPI_AS_ETHERNET})
    steps.site(cluster, MODEL, ["node1"])
    model = {**MODEL, "hosts": {"node2": {"fabric_hca": {"port_types": ["ib"]}}}}
    steps.site(cluster, {**model, "fabric_networks": MODEL["fabric_networks"][:1]}, allow_disruption=True)
    run, drained = steps.upgrade(cluster, {**model, "fabric_networks": MODEL["fabric_networks"][:1]}, allow_reboot=True)
    assert (drained, rebooted(cluster), run.passed().report["pending"]) == (["node2"], ["node2"], [])
    assert cluster.reaches("node2", "10.20.0.1")


MOVED = [
    {**MODEL["fabric_networks"][1], "members": "node1,node2"},
    {"name": "blue", "pkey": 0x8003, "subnet": "10.22.0.0/16", "members": "node3"},
]
FOR_SITE = {
    "an address of node3": numbered(node2=3, node3=2),
    "gets another subnet": with_networks(MODEL, {"name": "storage", "subnet": "10.23.0.0/16"}),
    "not yet in the partition of blue": with_networks(MODEL, *MOVED),
}


@pytest.mark.parametrize("reason", FOR_SITE)
def test_what_cannot_be_done_one_host_at_a_time_is_left_to_site(cluster, reason):
    before = cluster.snapshot()
    run, drained = steps.upgrade(cluster, FOR_SITE[reason], allow_disruption=True)
    assert (drained, cluster.snapshot()) == ([], before)
    assert reason in run.pending("attention")


@pytest.mark.parametrize(
    ("before", "reason"),
    [({"subnet": "10.21.1.0/24"}, "gets another subnet"), ({"mtu": 2044}, "does not carry the MTU of 4092 yet")],
)
def test_a_wider_subnet_or_a_larger_mtu_is_left_to_site_also_in_kernel_week(tmp_path, before, reason):
    cluster = Cluster(tmp_path, dict.fromkeys(HOSTS[:2], catalogue.EL_9))
    steps.site(cluster, with_networks(MODEL, {"name": "storage", **before})).passed()
    new_kernel(cluster.host("node2"))
    run, drained = steps.upgrade(cluster, MODEL, allow_reboot=True, allow_disruption=True)
    assert (drained, rebooted(cluster)) == ([], []) and reason in run.pending("attention")


def test_a_host_without_a_link_is_not_drained_for_a_kernel_and_holds_up_no_other(cluster):
    cluster.pull_cable("node2")
    for name in ("node2", "node3"):
        new_kernel(cluster.host(name))
    run, drained = steps.upgrade(cluster, MODEL, allow_reboot=True)
    assert drained == ["node3"] and "none of its ports has a link" in run.pending("attention")


@pytest.mark.parametrize("down_at", [1, 2], ids=["the drain", "the update"])
def test_a_manager_that_was_refused_is_not_rebooted_once_its_standby_is_back(tmp_path, updating, monkeypatch, down_at):
    cluster = Cluster(tmp_path, dict.fromkeys(HOSTS, catalogue.EL_9))
    steps.site(cluster, models.WITH_STANDBY).passed()
    new_kernel(cluster.host("node1"))
    check, checked = steps.Steps.check_standbys, []

    def check_beside_a_loose_cable(run, stage, host):
        checked.append(host)
        cluster.set_port("node2", 1, plugged=(host, checked.count(host)) != ("node1", down_at))
        check(run, stage, host)

    monkeypatch.setattr(steps.Steps, "check_standbys", check_beside_a_loose_cable)
    model = {**models.WITH_STANDBY, "fabric_upgrade": updating["fabric_upgrade"]}
    steps.upgrade(cluster, model, allow_reboot=True)[0].refused("node1 was not upgraded, since no other subnet manager")
    assert (checked.count("node1"), rebooted(cluster)) == (3, [])


def test_a_failed_batch_is_remembered_by_a_host_whose_reboot_empties_its_root(tmp_path, monkeypatch):
    cluster, switch_off = provisioned(tmp_path, catalogue.SERVER), power.switch_off

    def lose_the_mark_and_the_link(host):
        switch_off(host)
        host.remove(f"{STATE}/upgrading.json")
        host.machine.ports[0].plugged = False

    cluster.plug_in("node3", IN_MEMORY)
    monkeypatch.setattr(power, "switch_off", lose_the_mark_and_the_link)
    model = {**MODEL, "hosts": {"node3": VIRTUAL_FUNCTIONS}}
    steps.site(cluster, model, ["node3"]).passed()
    steps.upgrade(cluster, model, allow_reboot=True)[0].refused("upgrade_stopped")
    assert rebooted(cluster) == ["node3"] and cluster.host("node3").exists(f"{STATE}/upgrading.json")


def test_a_host_whose_root_is_in_memory_is_named_and_not_rebooted(cluster):
    cluster.plug_in("node3", IN_MEMORY)
    new_kernel(cluster.host("node3"))
    run = steps.site(cluster, {**MODEL, **QUEUES}, ["node2", "node3"], allow_reboot=True).passed()
    assert (rebooted(cluster), run.findings("warning")) == (["node2"], {("root_in_memory", "node3")})
    assert "A reboot would throw that away" in run.pending("attention") and not run.pending("reboot")
    assert steps.upgrade(cluster, {**MODEL, **QUEUES}, ["node3"], allow_reboot=True)[1] == []


def test_drift_and_the_roles_know_a_root_in_memory(tmp_path):
    cluster = Cluster(tmp_path, {"node1": catalogue.STALE_DRIVER})
    cluster.plug_in("node1", IN_MEMORY)
    assert ("root_in_memory", "node1") in cluster.play("drift", {**MODEL, **models.DOCA}).findings("warning")
    roles = [{"role": f"fabricops.rdma.{name}", f"{name}_allow_reboot": True} for name in ("rdma_stack", "rdma_host")]
    variables = {"rdma_stack_options": {"stack": "doca", "version": "3.2.0"}, "rdma_host_reboot_due": True}
    play = {"hosts": "all", "gather_facts": False, "vars": variables, "roles": roles}
    (tmp_path / "own.yml").write_text(yaml.safe_dump([play]))
    run = cluster.play(tmp_path / "own.yml", {}).passed()
    assert "its root is in memory" in " ".join(run.text.split()) and rebooted(cluster) == []
