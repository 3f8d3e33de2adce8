"""The clusters that the lab can boot."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Adapter:
    switch: int = 1
    datagram_only: bool = False


@dataclass(frozen=True)
class Guest:
    number: int
    release: str
    back_end: str
    adapters: tuple[Adapter, ...] = (Adapter(),)

    @property
    def name(self) -> str:
        return f"node{self.number}"

    @property
    def management_address(self) -> str:
        return f"127.0.10.{self.number}"

    def cable(self, index: int) -> str:
        """Name the cable of an adapter, counted from 0."""
        return f"{self.name}.{index}"


ONE_SWITCH = (Adapter(), Adapter())
TWO_SWITCHES = (Adapter(1), Adapter(2))

LAYOUTS: dict[str, tuple[Guest, ...]] = {
    "default": (
        Guest(1, "bookworm", "networkmanager"),
        Guest(2, "bookworm", "ifupdown"),
        Guest(3, "trixie", "networkmanager"),
    ),
    "dual": (
        Guest(1, "bookworm", "networkmanager", ONE_SWITCH),
        Guest(2, "bookworm", "ifupdown", ONE_SWITCH),
        Guest(3, "trixie", "networkmanager", (Adapter(datagram_only=True),) * 2),
    ),
    "back_ends": (
        Guest(1, "bookworm", "networkd", ONE_SWITCH),
        Guest(2, "bookworm", "ifupdown", ONE_SWITCH),
        Guest(3, "trixie", "netplan", ONE_SWITCH),
    ),
    "owners": (
        Guest(1, "bookworm", "networkmanager"),
        Guest(2, "bookworm", "networkmanager_and_networkd"),
        Guest(3, "trixie", "netplan"),
    ),
    "planes": (
        Guest(1, "bookworm", "networkmanager", TWO_SWITCHES),
        Guest(2, "bookworm", "ifupdown", TWO_SWITCHES),
    ),
    "four": (
        Guest(1, "bookworm", "networkmanager"),
        Guest(2, "bookworm", "ifupdown"),
        Guest(3, "bookworm", "networkmanager"),
        Guest(4, "bookworm", "ifupdown"),
    ),
    "boot": (
        Guest(1, "bookworm", "networkmanager"),
        Guest(2, "bookworm", "ifupdown"),
        Guest(3, "bookworm", "networkd"),
        Guest(4, "trixie", "netplan"),
    ),
    "platforms": (
        Guest(1, "selinux", "networkmanager"),
        Guest(2, "bullseye", "networkd"),
        Guest(3, "bullseye", "netplan"),
    ),
    "pair": (Guest(1, "bookworm", "networkmanager"), Guest(2, "bookworm", "ifupdown")),
    "bench": (Guest(1, "bookworm", "networkmanager"), Guest(2, "bookworm", "networkmanager")),
}
