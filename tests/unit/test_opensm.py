import pytest
from hypothesis import given
from hypothesis import strategies as st
from stand_ins import sysfs

from plugins.module_utils._core.errors import FabricError
from plugins.module_utils._fabric import opensm_settings
from plugins.module_utils._host.opensm import dry_run
from plugins.module_utils._host.opensm.launch import launch_of, read_arguments
from plugins.module_utils._probes.describing.managers import read_settings_file


def written(changes):
    return {step.diff["after_header"]: step.diff["after"] for step in changes.steps if step.diff}


@pytest.fixture
def bare(host):
    host.put({"/etc/os-release": "ID=debian"})
    sysfs.add_card(host.root, "a_irdma0", "eth0", ethernet=True, address="0000:01:00.0")
    return host


def test_it_binds_to_the_infiniband_ports_guid_even_before_the_port_is_active(bare):
    bare.put({f"{sysfs.add_card(bare.root)}/infiniband/mlx5_0/ports/1/state": "2: INIT"})
    changes = bare.compare("opensm", instances=[{}])
    assert "guid 0x0002c903003178f1\n" in written(changes)["/etc/opensm/opensm.conf"]
    summaries = changes.describe()["changes"]
    assert summaries[:2] == ["mask opensm.service", "install opensm"]
    assert summaries[-1] == "start opensm.service"


@pytest.mark.parametrize(
    ("release", "vendor", "folder"),
    [
        ("ID=rocky\nID_LIKE=rhel", False, "/etc/rdma"),
        ("ID=rhel", True, "/etc/opensm"),
        ("ID=sles", False, "/etc/opensm"),
    ],
)
def test_each_packaging_has_its_folder(bare, release, vendor, folder):
    sysfs.add_card(bare.root)
    bare.put({"/etc/os-release": release})
    if vendor:
        bare.install("ofed_info")
    changes = bare.compare("opensm", instances=[{}])
    assert f"--config {folder}/opensm.conf" in written(changes)["/etc/systemd/system/opensm.service"]
    assert ("mask opensmd.service" in changes.describe()["changes"]) == vendor


def test_each_manager_refuses_the_others_fabric(bare):
    sysfs.add_card(bare.root, "hfi1_0", driver="hfi1", ids="8086:24f0")
    sysfs.add_card(bare.root, interface="ib1", guid="0002:c903:0031:0001", address="0000:42:00.0")
    with pytest.raises(FabricError, match="Omni-Path, which opensm cannot manage"):
        bare.compare("opensm", instances=[{"port": "hfi1_0"}])
    with pytest.raises(FabricError, match="InfiniBand, which opa-fm cannot manage"):
        bare.compare("opa_fm", port="mlx5_0")


def test_keys_are_hidden_in_the_diff(bare):
    sysfs.add_card(bare.root)
    text = written(bare.compare("opensm", instances=[{}], keys={"default": {"sm_key": "0xbeef"}}))[
        "/etc/opensm/opensm.conf"
    ]
    assert ("sm_key (hidden)" in text, "beef" in text) == (True, False)


@given(
    st.dictionaries(
        st.from_regex(r"[a-z][a-z_]{0,9}", fullmatch=True), st.text(max_size=9) | st.booleans() | st.integers()
    )
)
def test_a_value_is_refused_or_reads_back_as_one_line(raw):
    problems = opensm_settings.Problems()
    read = opensm_settings.read_settings(raw, problems, "options")
    assert opensm_settings.parse(opensm_settings.render(read)) == read
    assert len(read) + len(problems.found) == len(raw)


@pytest.mark.parametrize(
    ("old", "new", "restart"),
    [
        ({"sm_priority": "1"}, {"sm_priority": "2"}, False),
        ({}, {"routing_engine": "updn"}, True),
        ({"qos": "TRUE"}, {}, True),
    ],
)
def test_what_needs_a_restart(old, new, restart):
    assert opensm_settings.needs_restart(old, new) == restart


def test_real_files_are_read_or_refused_with_their_line(samples):
    def read(name):
        return read_settings_file((samples / "opensm_conf" / name).read_text(), name)

    assert read("partial_both_pkeys.conf") == {"allow_both_pkeys": "TRUE"}
    assert read("partial_qos.conf")["qos_vlarb_low"].endswith("2:64,2:64")
    assert read("upstream_scinet10_master.conf")["subnet_prefix"] == "0x200104681f07b005"
    for name in ("upstream_qnib.conf", "el6_3.3.5_packaged.conf"):
        assert read(name)["sweep_interval"].isdigit()
    with pytest.raises(FabricError, match=r"nvidia_fasrc.conf.erb, line \d+:"):
        read("nvidia_fasrc.conf.erb")


def test_a_launchers_arguments_count_as_settings():
    assert read_arguments(["-B", "-p", "7", "--guid=0x1", "-y"]) == ({"sm_priority": "7", "guid": "0x1"}, ["-y"])


def test_adoption_keeps_the_partitions_of_a_file_that_is_elsewhere(bare):
    sysfs.add_card(bare.root)
    bare.put(
        {"/proc/9/comm": "opensm", "/proc/9/cmdline": "opensm\0-P\0/site.conf\0-B", "/site.conf": "lustre=5 : ALL;"}
    )
    changes = bare.compare("opensm", instances=[{"plane": "a", "partitions": []}], adopt=True)
    assert "lustre=0x8005" in written(changes)["/etc/opensm/partitions-a.conf"]
    assert "lustre (0x8005) would be removed" in changes.pending[0]["what"]


def test_options_are_checked_before_someone_elses_daemon_is_stopped(bare):
    sysfs.add_card(bare.root)
    bare.put({"/proc/9/comm": "opensm", "/proc/9/cmdline": "/opt/site/opensm"})
    steps = bare.compare("opensm", instances=[{}], adopt=True).describe()["changes"]
    assert [step.split()[0] for step in steps[:4]] == ["mask", "install", "check", "stop"]


def test_a_plane_cannot_be_renamed(bare):
    sysfs.add_card(bare.root)
    bare.put(written(bare.compare("opensm", instances=[{}])))
    with pytest.raises(FabricError, match="Keep the name default"):
        bare.compare("opensm", instances=[{"plane": "a"}])


def test_a_flag_of_zero_is_the_default(bare):
    sysfs.add_card(bare.root)
    changes = bare.compare("opensm", instances=[{"partitions": [{"name": "a", "pkey": 2, "flags": {"indx0": 0}}]}])
    assert "a=0x8002, ipoib, mtu=4, rate=3 :" in written(changes)["/etc/opensm/partitions.conf"]


def make_master(host, device="mlx5_0", **card):
    port = f"{sysfs.add_card(host.root, device, **card)}/infiniband/{device}/ports/1"
    host.put({f"{port}/cap_mask": "0xa651e84a", f"{port}/sm_lid": "0x5"})
    return port


def test_adoption_does_not_leave_another_subnet_without_its_manager(bare):
    make_master(bare)
    make_master(bare, "mlx5_1", interface="ib1", guid="0002:c903:0031:0001", address="0000:42:00.0")
    for pid in (9, 10):
        bare.put({f"/proc/{pid}/comm": "opensm", f"/proc/{pid}/cmdline": "opensm\0-B"})
    options = {"instances": [{"port": "mlx5_0"}], "adopt": True}
    changes = bare.compare("opensm", **options)
    assert (changes.steps, [entry["needs"] for entry in changes.pending]) == ([], ["disruption"])
    assert "mlx5_1:1" in changes.pending[0]["what"]
    assert bare.compare("opensm", **options, allow_disruption=True).pending == []


@pytest.mark.parametrize(
    ("options", "live", "kept"),
    [
        ({"subnet_prefix": "0xfe80000000000001"}, {}, {}),
        ({}, {"gids/0": "fe80:0000:0000:0007:0002:c903:0031:78f1"}, {"subnet_prefix": "0xfe80000000000007"}),
        ({"lmc": 1}, {"lid_mask_count": 2}, {"lmc": "2"}),
    ],
)
def test_a_running_subnet_is_renumbered_only_with_consent(bare, options, live, kept):
    def addressing(**consent):
        changes = bare.compare("opensm", instances=[{"options": options}], **consent)
        held = opensm_settings.parse(written(changes)["/etc/opensm/opensm.conf"])
        return {key: held[key] for key in ("subnet_prefix", "lmc") if key in held}, len(changes.pending)

    port = make_master(bare)
    bare.put({f"{port}/{name}": value for name, value in live.items()})
    assert addressing() == (kept, 1)
    assert addressing(allow_disruption=True) == ({key: str(value) for key, value in options.items()}, 0)


def test_the_omni_path_manager_refuses_a_host_that_runs_opensm(bare):
    bare.put({"/proc/9/comm": "opensm", "/proc/9/cmdline": "opensm"})
    with pytest.raises(FabricError, match="This host runs opensm"):
        bare.compare("opa_fm")


@pytest.mark.parametrize("words", ["-P /r.conf", "-P/r.conf", "--Pconfig=/r.conf", "-Pconfig /r.conf", "--Pc /r.conf"])
def test_the_partitions_file_is_found_however_it_is_named(words):
    argv = ["--daemon", "--pidfile", "/var/run/opensm.pid", *words.split(), "-J", "/run/other.pid"]
    assert read_arguments(argv) == ({"partition_config_file": "/r.conf"}, [])


def test_a_relative_path_is_the_daemons_and_a_container_is_refused(host):
    host.put({"/etc/os-release": "ID=debian", "/proc/7/cmdline": "opensm\0-P\0rules.conf\0"})
    host.symlink("/proc/7/cwd", "/srv/sm")
    assert launch_of(host, 7).partitions_path == "/srv/sm/rules.conf"
    host.make_folder("/proc/7/root")
    with pytest.raises(FabricError, match="runs in a container"):
        launch_of(host, 7)


def test_nvidias_engines_are_those_of_the_file_that_it_writes(samples):
    usage = "Supported engines: updn, dnup, file, ftree, lash, dor\n\n--do_mesh_analysis"
    engines = dry_run.listed_engines(usage, (samples / "opensm_conf/nvidia_fasrc.conf.erb").read_text())
    assert {"ar_updn", "ar_ftree", "kdor-hc", "updn"} <= set(engines) and "EXPERIMENTAL" not in engines
