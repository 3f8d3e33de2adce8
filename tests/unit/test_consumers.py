"""The files of NCCL, UCX, LNet and the resolver. Their readers here are written from those programs' parsers."""

import json
import re
import subprocess

import pytest
import yaml
from stand_ins import sysfs

from plugins.module_utils._core import blocks
from plugins.module_utils._core.commands import Result
from plugins.module_utils._core.errors import FabricError
from plugins.module_utils._fabric.interface import Interface
from plugins.module_utils._subjects.hosts_file.options import checksum_of
from plugins.module_utils._subjects.job_config import key_index

NCCL, UCX, LNET = "/etc/nccl.conf", "/etc/ucx/ucx.conf", "/etc/lnet.conf"
CARDS = {"mlx5_1": "0000:18:00.0", "mlx5_2": "0000:40:00.0", "mlx5_10": "0000:81:00.0"}
JOBS = {"ports": ["0000:18:00.0", "0000:40:00.0"], "pkey": "0x8010", "bootstrap": "ib10"}


def read_by_nccl(text):
    """It divides a line at its first =, trims nothing, and keeps the first value of a name."""
    pairs = [line.split("=", 1) for line in text.split("\n") if "=" in line and not line.startswith("#")]
    return dict(reversed(pairs))


def chosen_by_nccl(value, devices):
    names = [entry.partition(":")[0] for entry in value.removeprefix("=").split(",")]
    return [own for own in devices if (own in names if value.startswith("=") else own.startswith(tuple(names)))]


def set_keys(host, device, *keys):
    host.put({f"/sys/class/infiniband/{device}/ports/1/pkeys/{index}": key for index, key in enumerate(keys)})


@pytest.fixture
def node(host):
    for number, (name, address) in enumerate(CARDS.items()):
        sysfs.add_card(host.root, name, f"ib{name[5:]}", f"0002:c903:0031:78f{number}", address=address)
        set_keys(host, name, "0xffff", "0x0000", "0x8010")
    for program in ("systemctl", "udevadm"):
        host.install(program)
    return host


def test_nccl_gets_exact_names_and_an_index_and_ucx_a_key(node):
    node.converge("job_config", **JOBS, service_level=3)
    values = read_by_nccl(node.read(NCCL))
    assert chosen_by_nccl(values.pop("NCCL_IB_HCA"), CARDS) == ["mlx5_1", "mlx5_2"]
    assert values == {"NCCL_IB_PKEY": "2", "NCCL_IB_SL": "3", "NCCL_SOCKET_IFNAME": "=ib10"}
    assert "UCX_NET_DEVICES=mlx5_1:1,mlx5_2:1\nUCX_IB_PKEY=0x10\nUCX_IB_SL=3\n" in node.read(UCX)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_sites_lines_stay_and_do_not_win(node, ending):
    theirs = {
        NCCL: f"NCCL_DEBUG=WARN{ending}NCCL_IB_HCA=mlx5{ending}",
        UCX: f"UCX_NET_DEVICES=all{ending}[Grace Hopper]{ending}CPU model=Grace{ending}",
    }
    for path, text in theirs.items():
        node.write(path, text, 0o640)
    node.converge("job_config", **JOBS)
    assert read_by_nccl(node.read(NCCL))["NCCL_IB_HCA"] == "=mlx5_1:1,mlx5_2:1"
    assert re.findall(r"UCX_NET_DEVICES=(\S+)", node.read(UCX).partition("[")[0]) == ["all", "mlx5_1:1,mlx5_2:1"]
    assert (len(node.compare("job_config", **JOBS).notes), node.stat(NCCL).st_mode & 0o777) == (2, 0o640)
    node.converge("job_config", state="absent")
    assert {path: node.read(path) for path in theirs} == theirs


def test_a_dead_rail_stays_in_the_list_and_a_lost_key_changes_nothing(node):
    node.converge("job_config", **JOBS)
    node.put({"/sys/class/infiniband/mlx5_2/ports/1/state": "1: DOWN"})
    set_keys(node, "mlx5_2", "0xffff", "0x0000", "0x0000")
    assert node.converge("job_config", **JOBS) == ([], [])
    set_keys(node, "mlx5_1", "0xffff", "0x0000", "0x0000")
    done, (pending,) = node.converge("job_config", **JOBS, timeout=0)
    assert (done, "does not hold the key 0x8010" in pending["what"]) == ([], True)


def test_a_key_at_two_indexes_is_not_guessed(node):
    set_keys(node, "mlx5_2", "0xffff", "0x8010", "0x0000")
    done, (pending,) = node.converge("job_config", **JOBS)
    assert (done, "at 2 on mlx5_1:1, 1 on mlx5_2:1" in pending["what"]) == ([], True)


def test_the_boot_script_follows_a_rename(node, tmp_path):
    node.write(NCCL, "NCCL_IB_HCA==mlx5_1:1,xp64s0:1\n")  # The site's line from before, which does not count.
    node.converge("job_config", **JOBS)
    folder = tmp_path / "sys/bus/pci/devices/0000:40:00.0/infiniband"
    (folder / "mlx5_2").rename(folder / "xp64s0")
    (folder / "smi0").mkdir()
    script = re.sub(r" (/sys|/etc)/", rf" {tmp_path}\1/", node.read("/etc/fabricops-rdma/jobs.sh"))
    subprocess.run(["sh", "-c", script], check=True)
    assert read_by_nccl(node.read(NCCL))["NCCL_IB_HCA"] == "=mlx5_1:1,xp64s0:1"
    assert "\nUCX_NET_DEVICES=mlx5_1:1,xp64s0:1\n" in node.read(UCX)


@pytest.fixture
def key_script(node, tmp_path):
    """The command of the service that follows the key, on the fake root."""
    node.write(NCCL, "NCCL_IB_PKEY=9\n")
    node.converge("job_config", **JOBS)
    script = re.sub(r"([ =])(/sys|/etc)/", rf"\1{tmp_path}\2/", node.read(key_index.SCRIPT))
    return ["sh", "-c", script, "nccl-key.sh"]


def indexes_in_nccl_conf(host):
    return re.findall(r"(?m)^NCCL_IB_PKEY=(.*)", host.read(NCCL))


@pytest.mark.parametrize(
    ("first", "second", "index"),
    [
        ("0xffff 0x0000 0x8010", "0xffff 0x8002 0x8010", "2"),
        ("0xffff 0x8010 0x8002", "0xffff 0x8010 0x8002", "1"),
        ("0x0010 0x7fff 0x8002", "0x0010 0x7fff 0x8002", "0"),
        ("0x0010 0x8010 0x8002", "0x0010 0x8010 0x8002", "1"),
        ("0xffff 0x8010 0x8002", None, "1"),
        ("0xffff 0x8010 0x8002", "0xffff 0x8002 0x8010", "65535"),
        ("0xffff 0x0000 0x8011", "0xffff 0x0000 0x8011", "65535"),
        (None, None, "65535"),
    ],
)
def test_nccls_index_names_the_jobs_key_or_none(node, key_script, first, second, index):
    for device, table in {"mlx5_1": first, "mlx5_2": second}.items():
        set_keys(node, device, *(table or "0xffff 0x0000 0x0000").split())
        node.put({f"/sys/class/infiniband/{device}/ports/1/state": "4: ACTIVE" if table else "2: INIT"})
    assert subprocess.run(key_script, check=True, capture_output=True).stderr == b""
    assert indexes_in_nccl_conf(node) == [index, "9"]
    assert node.compare("job_config", **JOBS).steps == []


def test_nccls_index_comes_back_once_the_subnet_manager_has_filled_the_tables(node, key_script):
    for table, index in ((["0xffff", "0x0000", "0x0000"], "65535"), (["0xffff", "0x8010", "0x8002"], "1")):
        for device in CARDS:
            set_keys(node, device, *table)
        subprocess.run(key_script, check=True)
        assert indexes_in_nccl_conf(node)[0] == index


def test_the_service_that_follows_the_key_runs_only_while_nccl_has_one(node):
    node.converge("job_config", **JOBS)
    assert f"systemctl restart {key_index.UNIT}" in node.commands
    assert node.link(f"/etc/systemd/system/multi-user.target.wants/{key_index.UNIT}")
    node.converge("job_config", **JOBS, libraries=["ucx"])
    assert f"systemctl stop {key_index.UNIT}" in node.commands
    assert node.glob("/etc/*/*nccl*", "/etc/systemd/system/*nccl*", "/etc/systemd/system/*/*nccl*") == []


def test_roce_gets_its_traffic_class_and_no_gid_index(host):
    sysfs.add_card(host.root, ethernet=True, interface="ens1")
    host.put({"/sys/kernel/config/rdma_cm/mlx5_0/ports/1/default_roce_tos": 106})
    changes = host.compare("job_config", type="roce", ports=["ens1"], subnets=["10.9.0.0/16"], bootstrap="ens1")
    values = read_by_nccl(changes.steps[0].diff["after"])
    assert (values["NCCL_IB_TC"], values["NCCL_IB_ADDR_RANGE"]) == ("106", "10.9.0.0/16")
    assert not {"NCCL_IB_GID_INDEX", "NCCL_IB_PKEY"} & set(values)


@pytest.mark.parametrize("has_a_gpu", [True, False])
def test_peermem_is_kept_loaded_where_there_is_a_gpu(node, has_a_gpu):
    sysfs.add_pci(node.root, "0000:19:00.0", "10de:2330" if has_a_gpu else "1a03:2000", "0302")
    node.answers["modprobe --ignore-install"] = "insmod /lib/modules/nvidia-peermem.ko"
    node.answers["modprobe nvidia"] = lambda argv: (
        node.put({"/sys/module/nvidia_peermem/version": 1}) or Result(argv, 0, "")
    )
    done, _pending = node.converge("job_config", libraries=[], peermem=True)
    assert done == ["load nvidia_peermem", "create /etc/modules-load.d/fabricops-rdma-gpu.conf"][: 2 * has_a_gpu]


RAILS = [{"net": "o2ib1", "interfaces": ["ib1", "ib2"]}]
TCP = "net:\n  - net type: tcp\n    local NI(s):\n      - interfaces:\n          0: eth0\nroute:\n  - net: o2ib9\n"


@pytest.mark.parametrize("theirs", ["# net:\n#     - net type: o2ib1\n", TCP], ids=["as shipped", "with tcp"])
def test_lnet_conf_has_one_list_of_nets(node, theirs):
    node.write(LNET, theirs)
    node.converge("lnet", nets=RAILS)
    nets = {net["net type"]: net["local NI(s)"] for net in yaml.safe_load(node.read(LNET))["net"]}
    assert nets["o2ib1"] == [{"interfaces": {0: "ib1"}}, {"interfaces": {0: "ib2"}}]
    assert ("tcp" in nets) == (theirs == TCP)
    node.converge("lnet", state="absent")
    assert (node.read(LNET), node.names("/etc/modprobe.d")) == (theirs, [])


def test_a_sites_own_lnet_settings_are_not_overruled(node):
    node.write("/etc/modprobe.d/lustre.conf", 'options lnet networks="o2ib1(ib10),tcp0(eth0)"\n')
    _done, (pending,) = node.converge("lnet", nets=RAILS)
    assert ("lustre.conf" in pending["what"], node.names("/etc/modprobe.d")) == (True, ["lustre.conf"])
    node.write(LNET, TCP.replace("tcp", "o2ib1"))
    with pytest.raises(FabricError, match="has its own o2ib1, on eth0"):
        node.compare("lnet", nets=RAILS)


@pytest.mark.parametrize(
    ("mounts", "consent", "needs"),
    [("", False, ["disruption"]), ("10.0.0.1@o2ib:/fs /scratch lustre rw 0 0", True, ["attention"]), ("", True, [])],
)
def test_a_loaded_lnet_is_restarted_only_with_consent_and_no_mount(node, mounts, consent, needs):
    node.put({"/sys/module/lnet/initstate": "live", "/proc/mounts": mounts})
    node.install("lnetctl", TCP)
    node.install("lustre_rmmod", lambda argv: node.remove_tree("/sys/module/lnet") or Result(argv, 0, ""))
    _done, pending = node.converge("lnet", nets=RAILS, allow_disruption=consent)
    assert [entry["needs"] for entry in pending] == needs
    assert ("lustre_rmmod" in node.commands) == (not needs)


def test_lnet_takes_a_networks_rails_from_the_record_also_if_one_is_down(node):
    rail = Interface("", "port", "storage")._asdict()
    rails = [{**rail, "name": f"ib{n}", "addresses": [f"10.0.{n}.1/16"]} for n in (10, 2)]
    node.write("/var/lib/fabricops-rdma/ipoib.json", json.dumps({"version": 1, "interfaces": rails}))
    node.converge("lnet", nets=[{"network": "storage"}])
    assert 'networks="o2ib(ib2,ib10)"' in node.read("/etc/modprobe.d/fabricops-rdma-lnet.conf")


def test_etc_hosts_keeps_its_lines_and_can_be_compared_by_checksum(host):
    lines = ["10.20.0.1 node1-ib0"]
    host.write("/etc/hosts", "127.0.0.1 localhost\n10.9.9.9 node1-ib0")
    assert host.compare("hosts_file", checksum=checksum_of(lines)).steps
    host.converge("hosts_file", lines=lines)
    assert host.read("/etc/hosts").splitlines()[1::2] == ["10.9.9.9 node1-ib0", lines[0]]
    changes = host.compare("hosts_file", checksum=checksum_of(lines))
    assert (changes.steps, "gives node1-ib0 the address 10.9.9.9" in changes.notes[0]) == ([], True)


def test_a_block_that_has_lost_a_marker_is_not_guessed_at(host):
    host.write("/etc/hosts", f"{blocks.BEGIN}\n10.20.0.1 node1-ib0\n127.0.0.1 localhost\n")
    with pytest.raises(FabricError, match="cannot tell its lines from yours"):
        host.compare("hosts_file", lines=[])


def test_a_file_that_cannot_be_read_is_not_replaced(host):
    host.write("/etc/hosts", "127.0.0.1 localhost\n")
    host.read = lambda path: None
    with pytest.raises(FabricError, match="its own lines would be lost"):
        host.compare("hosts_file", lines=["10.20.0.1 node1-ib0"])


def test_a_byte_order_mark_stays_first_and_hides_no_section(node):
    node.write(UCX, "\ufeff[Grace]\r\nCPU model=Grace\r\n")
    node.converge("job_config", **JOBS)
    assert re.match(r"\ufeff\n# BEGIN.*UCX_NET_DEVICES.*\n\[Grace\]", node.read(UCX), re.DOTALL)


@pytest.mark.parametrize(
    ("keys", "index"), [(["0x8005", "0x7fff"], "0"), (["0x8005", "0xffff"], "1"), (["0x0005", "0x7fff"], "1")]
)
def test_a_tenant_is_not_sent_into_the_default_partition_as_a_limited_member(node, keys, index):
    set_keys(node, "mlx5_1", *keys)
    node.converge("job_config", ports=["mlx5_1"], bootstrap="ib10")
    assert read_by_nccl(node.read(NCCL))["NCCL_IB_PKEY"] == index


def test_a_list_that_ucx_would_cut_off_is_not_written(host):
    names = [f"ibP{number}p129s0f0np0" for number in range(11)]
    for number, name in enumerate(names):
        sysfs.add_card(
            host.root, name, f"ib{number}", f"0002:c903:0031:78f{number:x}", address=f"000{number:x}:81:00.0"
        )
    changes = host.compare("job_config", ports=names, bootstrap="ib0")
    assert (changes.steps, "UCX reads 199 characters" in changes.pending[0]["what"]) == ([], True)


ROCE = {"type": "roce", "subnets": ["10.9.0.0/16"], "bootstrap": "ens0"}


def give_addresses(host, **addresses):
    listing = [{"ifname": name, "addr_info": [{"local": own, "prefixlen": 16}]} for name, own in addresses.items()]
    for entry in listing:
        entry["addr_info"][0]["scope"] = "global"
    host.answers["ip -json -details address"] = json.dumps(listing)


@pytest.fixture
def on_roce(host):
    for number in range(2):
        sysfs.add_card(host.root, f"mlx5_{number}", f"ens{number}", ethernet=True, address=f"0000:4{number}:00.0")
    for program in ("systemctl", "udevadm"):
        host.install(program)
    give_addresses(host, ens0="10.9.0.1", ens1="10.9.1.1")
    host.converge("job_config", **ROCE)
    return host


def test_a_roce_rail_stays_in_the_list_while_it_has_no_link(on_roce):
    give_addresses(on_roce, ens0="10.9.0.1")
    assert on_roce.compare("job_config", **ROCE).steps
    on_roce.put({"/sys/class/infiniband/mlx5_1/ports/1/state": "1: DOWN"})
    assert on_roce.converge("job_config", **ROCE) == ([], [])


def test_ucx_gets_the_subnet_where_a_port_carries_another_network_too(on_roce):
    assert "SUBNETS" not in on_roce.read(UCX)
    on_roce.put({"/sys/class/infiniband/mlx5_0/ports/1/gids/1": "0000:0000:0000:0000:0000:ffff:0a08:0001"})
    on_roce.converge("job_config", **ROCE)
    assert "\nUCX_IB_ROCE_SUBNETS=10.9.0.0/16\n" in on_roce.read(UCX)


def saved_nets(name, *interfaces):
    return {"net": [{"net type": name, "local NI(s)": [{"interfaces": {0: own}} for own in interfaces]}]}


SAVED_BY = {
    "Lustre 2.16": lambda nets: yaml.safe_dump(nets, indent=6, sort_keys=False),
    "to_nice_yaml": lambda nets: yaml.safe_dump(nets, indent=4, explicit_start=True),
    "to_yaml": lambda nets: yaml.safe_dump(nets, default_flow_style=None),
    "quotes": lambda nets: re.sub(r": (\w+)\n", r': "\1"  # 9: eth9\n', yaml.safe_dump(nets)),
    "Notepad": lambda nets: "\ufeff" + yaml.safe_dump(nets).replace("\n", "\r\n"),
}


@pytest.mark.parametrize("saver", SAVED_BY)
def test_lnet_conf_is_understood_as_people_save_it(host, saver):
    rule = {"ip2nets": [{"net-spec": "tcp7", "interfaces": {0: "eth7"}}]}
    host.write(LNET, own := SAVED_BY[saver](saved_nets("o2ib1", "ib1", "ib2")) + yaml.safe_dump(rule))
    host.converge("lnet", nets=RAILS)
    assert host.read(LNET) == own
    host.write(LNET, SAVED_BY[saver](saved_nets("tcp", "eth0")))
    host.converge("lnet", nets=RAILS)
    expected = saved_nets("o2ib1", "ib1", "ib2")["net"] + saved_nets("tcp", "eth0")["net"]
    assert yaml.safe_load(host.read(LNET))["net"] == expected
    assert len(set(re.findall(r"(?m)^- +", host.read(LNET)))) == 1


@pytest.mark.parametrize(
    "theirs", ["# Ours\n---\nglobal:\n  discovery: 0\n", "net:\n# none\nglobal:\n  discovery: 0\n"]
)
def test_lnet_conf_stays_one_document(host, theirs):
    host.write(LNET, theirs)
    host.converge("lnet", nets=RAILS)
    assert yaml.safe_load(host.read(LNET)) == {**saved_nets("o2ib1", "ib1", "ib2"), "global": {"discovery": 0}}


def test_a_net_that_an_ip2nets_rule_makes_is_not_made_twice(host):
    host.write(LNET, "ip2nets:\n  - net-spec: o2ib1\n    interfaces:\n      0: ib1\n")
    host.converge("lnet", nets=RAILS)
    assert "net type" not in host.read(LNET)


@pytest.mark.parametrize(("loaded_with", "needs"), [("", ["disruption"]), ("o2ib1(ib1,ib2)", [])])
def test_an_lnet_that_is_loaded_but_not_up_keeps_its_old_option(node, loaded_with, needs):
    node.put({"/sys/module/lnet/parameters/networks": loaded_with})
    assert [entry["needs"] for entry in node.converge("lnet", nets=RAILS)[1]] == needs
