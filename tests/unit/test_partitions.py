import pytest
from hypothesis import given
from hypothesis import strategies as st

from plugins.module_utils._core.errors import FabricError
from plugins.module_utils._fabric import partitions_file
from plugins.module_utils._fabric.partitions import (
    KEYWORDS,
    MTU_CODES,
    RANK,
    RATE_CODES,
    completed,
    membership,
    new_partition,
)
from plugins.module_utils._fabric.retention import retain

GUIDS = [f"0x0002c9030000{number:04x}" for number in range(6)]
PARTITIONS = st.lists(
    st.builds(
        new_partition,
        name=st.from_regex(r"[A-Za-z][A-Za-z0-9_-]{0,30}", fullmatch=True),
        pkey=st.integers(0x8001, 0x8004) | st.just(0xFFFF),
        ipoib=st.booleans(),
        mtu=st.sampled_from(list(MTU_CODES)),
        rate_gbps=st.sampled_from(list(RATE_CODES)),
        service_level=st.integers(0, 15),
        multicast_groups=st.lists(
            st.sampled_from([{"mgid": "ff12:401b::1"}, {"mgid": "ff12::2", "sl": 1}]), unique_by=str
        ),
        flags=st.sampled_from([{}, {"indx0": 1}, {"Q_Key": 0x1234, "scope": 5}]),
        members=st.dictionaries(st.sampled_from([*KEYWORDS, *GUIDS]), st.sampled_from(["full", "limited", "both"])),
    ),
    unique_by=lambda partition: partition["pkey"],
).map(completed)


@given(PARTITIONS, st.text())
def test_what_is_rendered_reads_back_whatever_the_hosts_are_called(partitions, name):
    text = partitions_file.render(partitions, {name: GUIDS})
    assert partitions_file.parse(text, "file") == partitions
    assert "=0x7fff," in text


@given(st.text("aALl=,:;#\r\n 0x19fmtu", max_size=60))
def test_any_text_is_read_or_refused_with_its_line(text):
    try:
        assert partitions_file.parse(text, "file")
    except FabricError as error:
        assert str(error).startswith("file, line ")


@given(PARTITIONS, PARTITIONS)
def test_without_consent_no_port_loses_anything(old, new):
    kept = {partition["pkey"]: partition for partition in retain(old, new, lambda _loss: False)[0]}
    for partition in old:
        for guid in GUIDS:
            assert RANK[membership(kept[partition["pkey"]], guid)] >= RANK[membership(partition, guid)]


@pytest.mark.parametrize(
    ("text", "line"),
    [("a=1 : ALL;\nb=2 ALL;", 2), ("a=1 : ALL\n;", 2), ("a=1 : ALL;\r\n", 1), ("# nothing", 1), ("a=1 :\n node7;", 2)],
)
def test_what_makes_opensm_fail_open_is_refused(text, line):
    with pytest.raises(FabricError, match=f"file, line {line}:"):
        partitions_file.parse(text, "file")


def test_real_files(samples):
    def read(name):
        return {
            entry["pkey"]: entry
            for entry in partitions_file.parse((samples / f"partitions/{name}.conf").read_text(), name)
        }

    assert [read("compact_4k_rate2")[0xFFFF][key] for key in ("mtu", "rate_gbps")] == [4096, 2.5]
    assert read("esos")[0xFFFF]["members"] == read("back_to_back_sriov")[0xFFFF]["members"] == {"ALL": "full"}
    assert read("oracle_switch")[0x8001]["members"] == {"ALL_SWITCHES": "full"}
    assert list(read("lab_full_limited")[0x8002]["members"].values()) == ["full", "limited"]
    assert list(read("mixed_case_guids")[0x8020]["members"].values()) == ["full"] * 3
    assert {"mgid": "ff12:401b::fb"} in read("mailing_list_mgids")[0xFFFF]["multicast_groups"]
    shared = read("upstream_doc_examples")[0x8080]["members"]
    assert [guid[-1] for guid, level in shared.items() if level == "limited"] == list("3467c")


def test_a_file_beyond_the_limit_is_refused():
    with pytest.raises(FabricError, match="larger than 64 MiB"):
        partitions_file.parse("#" * (2**26 + 1), "partitions.conf")
