import pytest

from plugins.module_utils._core.errors import FabricError, NotYet
from plugins.module_utils._fabric.ports import find_port, selector
from plugins.module_utils._host.facts.devices import imagined_device

RAIL, STORAGE = "MT_0000000838", "MT_0000000892"


def facts(*cards):
    """Each card is a board, a rate and optionally that it is a virtual function. Their names run against PCI order."""
    devices = []
    for slot, (board, rate, *is_function) in enumerate(cards):
        device = imagined_device(f"mlx5_{len(cards) - slot}")
        device.update(product="ConnectX-7", board_id=board, pci_address=f"0000:{slot:02x}:00.0")
        device["virtual_function"] = bool(is_function)
        device["ports"][0].update(rate_gbps=rate, state="active" if rate else "down")
        devices.insert(0, device)
    return {"devices": devices, "interfaces": []}


def slots(kind, total, host):
    names = [selector(f"{kind},port={position + 1}/{total}") for position in range(total)]
    return [int(find_port(host, name)["pci_address"][5:7], 16) for name in names]


@pytest.mark.parametrize("second_rail", [400, 200, None], ids=["sound", "slow", "down"])
def test_a_rail_keeps_its_place_whatever_its_link_does(second_rail):
    host = facts((RAIL, 400), (STORAGE, 200), (RAIL, second_rail), (RAIL, 400, "function"), (RAIL, 400))
    assert slots("rate=400", 3, host) == slots(f"model={RAIL}", 3, host) == [0, 2, 4]
    assert slots("model=connectx7,rate=200", 1, host) == [1]


def test_like_boards_are_told_apart_by_their_links():
    host = facts((RAIL, 400), (RAIL, None), (RAIL, 200))
    assert (slots("rate=400", 1, host), slots("rate=200", 1, host)) == ([0], [2])


def test_a_missing_card_does_not_shift_the_others():
    with pytest.raises(FabricError, match="this host has 2 such ports, not 3"):
        slots("rate=400", 3, facts((RAIL, 400), (STORAGE, 200), (RAIL, 400)))


def test_a_rate_waits_for_the_first_link():
    with pytest.raises(NotYet):
        slots("rate=400", 1, facts((RAIL, None)))


@pytest.mark.parametrize("name", ["port=1/2", "rate=400,port=3/2", "rate=400,port=0/2", "model=a;b,port=1/1"])
def test_a_wrong_kind_is_no_port(name):
    with pytest.raises(ValueError, match="not a port"):
        selector(name)
