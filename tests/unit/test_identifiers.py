import pytest

from plugins.module_utils._core import identifiers
from plugins.module_utils._fabric.ports import selector


@pytest.mark.parametrize("spelling", ["0x000a", "0x800a", 10, "10", "0x800A", 32778, "800a", " 0X800A "])
def test_a_pkey_has_one_meaning_in_every_spelling(spelling):
    assert identifiers.pkey(spelling) == 0x800A


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        (8002, "ambiguous"),
        (9001, "ambiguous"),
        ("1001", "ambiguous"),
        ("0010", "ambiguous"),
        (0, "range"),
        ("0x8000", "range"),
        (70000, "range"),
        (True, "not a P_Key"),
    ],
)
def test_a_doubtful_pkey_is_refused(raw, cause):
    with pytest.raises(ValueError, match=cause):
        identifiers.pkey(raw)


@pytest.mark.parametrize(
    "spelling",
    ["0x0002C903003178F1", "0002c903003178f1", "0002:c903:0031:78f1", "00:02:c9:03:00:31:78:f1", "0x2c903003178f1"],
)
def test_a_guid_has_one_meaning_in_every_spelling(spelling):
    assert identifiers.guid(spelling) == "0x0002c903003178f1"


@pytest.mark.parametrize(("reader", "raw"), [(identifiers.guid, 0x2C903003178F1), (selector, 2460.0)])
def test_what_yaml_has_rewritten_must_be_quoted(reader, raw):
    with pytest.raises(ValueError, match="Quote it"):
        reader(raw)


def test_a_port_is_never_named_by_position():
    with pytest.raises(ValueError, match="never a position"):
        selector(1)
