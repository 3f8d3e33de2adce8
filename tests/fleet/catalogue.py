"""The shapes of host that a cluster is made of."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Card:
    """A card of the mlx5 family, which has one PCI function for each port."""

    slot: str = "0000:41:00"
    ids: str = "15b3:101b"
    cables: tuple[str | None, ...] = ("default",)  # For each port the subnet that it is cabled to, or None.
    rate: str = "200 Gb/sec (4X HDR)"
    ethernet: bool = False
    board_id: str = "MT_0000000223"


@dataclass(frozen=True)
class Shape:
    """A Debian 12 host with NetworkManager."""

    cards: tuple[Card, ...] = (Card(),)
    vendor_stack: bool = False
    stale_driver: bool = False  # The vendor's driver on disk is newer than the one that was loaded at boot.


SERVER = Shape()
NO_ADAPTER = Shape(cards=())
TWO_PORTS = Shape(cards=(Card(cables=("default", "default")),))
TWO_SUBNETS = Shape(cards=(Card(), Card("0000:81:00", cables=("storage",))))
NDR = {"ids": "15b3:1021", "rate": "400 Gb/sec (4X NDR)", "board_id": "MT_0000000838"}
RAIL_SLOTS = ("18", "40", "4f", "5e", "9a", "c0", "ce", "dc")
STORAGE_CARD = Card("0000:29:00", cables=("storage", "storage"))
GPU_NODE = Shape(cards=(*(Card(f"0000:{slot}:00", **NDR) for slot in RAIL_SLOTS), STORAGE_CARD))
CPU_NODE = Shape(cards=(Card(**NDR), Card("0000:81:00", cables=("storage",))))
STORAGE_SERVER = Shape(cards=(STORAGE_CARD,))
VPI_AS_ETHERNET = Shape(cards=(Card(ids="15b3:1017", rate="100 Gb/sec (4X EDR)", ethernet=True),))
VENDOR_STACK = Shape(vendor_stack=True)
STALE_DRIVER = Shape(vendor_stack=True, stale_driver=True)
