"""What link_test refuses before it sends anything."""

import pytest

from plugins.module_utils._core.errors import FabricError
from plugins.module_utils._core.values import read_with
from plugins.module_utils._probes.traffic.options import OPTIONS, TEST, lacking_keys, read_options


def with_defaults(spec, **given):
    return {name: entry.get("default") for name, entry in spec.items()} | given


@pytest.mark.parametrize(
    ("given", "lacking"),
    [
        ({"test": "ping"}, ["address"]),
        ({"test": "duplicate"}, ["address", "interface"]),
        ({"test": "query"}, ["device"]),
        ({"test": "rping", "role": "server"}, ["address"]),
        ({"test": "write_bw"}, ["address", "device"]),
        ({"test": "write_bw", "role": "server"}, ["device"]),
        ({"test": "write_bw", "role": "server", "on_demand": True}, ["id", "address", "device"]),
        ({"test": "gpu_write_bw", "role": "server"}, ["device", "gpu"]),
        ({"test": "ibping"}, ["device", "guid"]),
        ({"test": "ibping", "lid": 7}, ["device"]),
        ({"test": "ibping", "lid": 7, "server": "s"}, ["address", "device"]),
    ],
)
def test_each_kind_of_test_needs_its_own_keys(given, lacking):
    assert lacking_keys(with_defaults(TEST, **given)) == lacking


def test_every_problem_is_named_at_once():
    tests = [with_defaults(TEST, test="ping", size=10), with_defaults(TEST, test="query", device="-C")]
    with pytest.raises(FabricError) as refusal:
        read_with(read_options, with_defaults(OPTIONS, tests=tests))
    for part in ("tests[0].size = 10", "tests[0]: a ping client needs `address`", "tests[1].device = '-C'"):
        assert part in str(refusal.value)
