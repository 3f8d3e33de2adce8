import gzip
import json
import re

import pytest
from stand_ins.fat_tree import rail_optimized

from plugins.module_utils._core.errors import FabricError
from plugins.module_utils._fabric.topology import analysis, ibnetdiscover, sources
from plugins.module_utils._probes.subnet import reading

FABRIC = """
Switch 8 "S-00000000000000a0" # "leaf" base port 0 lid 2 lmc 0
[1] "H-0000000000000010"[1](11) # "node1 mlx5_0" lid 1 4xHDR
[2] "H-0000000000000020"[1](21) # "node2 mlx5_0" lid 3 4xHDR
[3] "H-0000000000000030"[1](31) # "node3 mlx5_0" lid 4 4xHDR
""" + "".join(f'Ca 1 "H-00000000000000{n}0" # "node{n} mlx5_0"\n' for n in "123")


def findings(text, baseline=None):
    earlier = ibnetdiscover.parse(baseline, "baseline") if baseline else None
    return [
        (entry["code"], entry["evidence"]) for entry in analysis.analyse(ibnetdiscover.parse(text, "text"), earlier)
    ]


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("hdr_selene_compute.ibnetdiscover.gz", (666, 4341, 12852)),
        ("hdr_edr_selene_storage.ibnetdiscover.gz", (160, 1247, 3286)),
        ("mixed_fdr_edr_hdr_lab.ibnetdiscover", (2, 13, 16)),
        ("mixed_with_mad_timeout.ibnetdiscover", (2, 6, 10)),
        ("qdr_fdr10_2014.ibnetdiscover", (8, 144, 192)),
        ("sdr_manpage_2007.ibnetdiscover", (2, 4, 7)),
        ("single_ca_no_links.ibnetdiscover", (0, 1, 0)),
    ],
)
def test_real_topologies(samples, name, counts):
    topology = sources.load(str(samples / "topology" / name))
    assert tuple(len(topology[part]) for part in sources.PARTS) == counts


def test_a_degraded_link_names_both_ends():
    assert findings(FABRIC) == []
    ((code, evidence),) = findings(FABRIC.replace("lid 3 4xHDR", "lid 3 2xHDR"))
    assert code == "link_degraded"
    assert re.match(r'"leaf" \S+ port 2 to "node2 mlx5_0" \S+ port 1: 2x HDR', evidence)


def test_missing_and_moved_cables():
    now = re.sub(r".*node1.*\n", "", FABRIC).replace("[3]", "[7]")
    assert [(code, re.search(r"node\d", evidence)[0]) for code, evidence in sorted(findings(now, FABRIC))] == [
        ("cable_missing", "node1"),
        ("cable_moved", "node3"),
    ]


@pytest.mark.parametrize(
    "save",
    [
        lambda text: (
            ("\x1b[32mroot@head\x1b[0m:~# ibnetdiscover\n" + text + "root@head:~# exit\n")
            .replace("\n", "\r\n")
            .encode()
        ),
        lambda text: text.replace("\n", "\n[2026-01-02 10:11:12] ").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: json.dumps(ibnetdiscover.parse(text, "")).encode(),
    ],
    ids=["terminal", "time stamps", "powershell", "json"],
)
def test_output_as_people_save_it(tmp_path, save):
    (tmp_path / "saved").write_bytes(save(FABRIC))
    assert sources.load(str(tmp_path / "saved")) == ibnetdiscover.parse(FABRIC, "")


def test_text_without_a_node_is_refused():
    with pytest.raises(FabricError, match="has no switch or adapter"):
        ibnetdiscover.parse("ibwarn: can't open UMAD port", "saved")


def test_ibdiagnet_runs_where_it_is_installed(host):
    request = reading.Request({"device": "mlx5_0", "number": 1})
    assert reading.run_ibdiagnet(host, request)[0] == {"status": "not_run", "detail": "ibdiagnet is not installed"}
    host.install("ibdiagnet", "--device\n-I- Discovering\n-E- Link speed check finished with errors")
    outcome, found = reading.run_ibdiagnet(host, request)
    assert (outcome["status"], [entry["evidence"] for entry in found]) == (
        "failed",
        ["Link speed check finished with errors"],
    )
    assert found[0]["code"] == "ibdiagnet_problem"
    assert host.commands[-1].startswith("ibdiagnet -i mlx5_0 -p 1")


def test_a_file_that_unpacks_beyond_the_limit_is_refused(tmp_path):
    (tmp_path / "huge.gz").write_bytes(gzip.compress(bytes(2**20)) * 257)
    with pytest.raises(FabricError, match="more than 256 MiB"):
        sources.load(str(tmp_path / "huge.gz"))


def test_two_adapters_back_to_back_have_both_guids_and_a_rate():
    text = (
        'Ca\t1 "H-0000000000000010"\t\t# "a"\n'
        '[1](11) \t"H-0000000000000020"[1] (21) \t\t# lid 1 lmc 0 "b" lid 2 4xEDR\n'
        'Ca\t1 "H-0000000000000020"\t\t# "b"\n'
        '[1](21) \t"H-0000000000000010"[1] (11) \t\t# lid 2 lmc 0 "a" lid 1 4xEDR\n'
    )
    (link,) = ibnetdiscover.parse(text, "text")["links"]
    assert [end["port_guid"] for end in link["ends"]] == ["0x0000000000000011", "0x0000000000000021"]
    assert link["rate_gbps"] == 100


@pytest.mark.parametrize("tab", ["", " ", "        "])
def test_a_capture_pasted_from_a_terminal_reads_whole(tab):
    text = rail_optimized().text()
    pasted = "[root@head ~]# ibnetdiscover\n" + text.replace("\t", tab) + "[root@head ~]# \n"
    assert ibnetdiscover.parse(pasted, "pasted") == ibnetdiscover.parse(text, "text")


@pytest.mark.parametrize("width", [64, 72, 80])
def test_a_capture_that_the_terminal_wrapped_is_refused(width):
    lines = rail_optimized().text().expandtabs().splitlines()
    wrapped = "\n".join(f"{line[:width]}\n{line[width:]}" for line in lines)
    with pytest.raises(FabricError, match="wrapped or cut"):
        ibnetdiscover.parse(wrapped, "pasted")


def test_only_the_last_runs_own_warnings_count():
    run = "# Topology file: generated on Monday\n" + FABRIC
    warning = "src/query_smp.c:195; umad (DR path 0,1 Attr 0x11:0) bad status 110; Connection timed out"
    assert findings(f"Last failed login: Monday\n{run}") == findings(f"{warning}\n{run}{run}") == []
    assert findings(f"{run}{warning}\n{run}") == [("topology_incomplete", warning)]


def test_a_log_with_two_subnets_is_refused():
    run = "# Topology file: generated on Monday\n" + FABRIC
    with pytest.raises(FabricError, match="different subnets"):
        ibnetdiscover.parse(run + run.replace("S-0", "S-1"), "log")
