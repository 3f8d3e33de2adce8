"""mstflint, which is flint in NVIDIA's tools. It is never given an option that overrides one of its checks."""

from __future__ import annotations

import re
from typing import NamedTuple

from ..._core.errors import FabricError
from ..._core.host import Host

TOOLS = ("flint", "mstflint")
BURN_LIMIT_S = 3600


class Firmware(NamedTuple):
    psid: str
    version: str  # Of an image, or on a card's flash. The card may still run another.


def tool(host: Host) -> str:
    """Empty if neither is installed."""
    return next(filter(host.has, TOOLS), "")


def parse(text: str) -> Firmware | None:
    values = dict(re.findall(r"^(PSID|FW Version|FW Version\(Running\)):[ \t]*(\S+)", text, re.MULTILINE))
    version = values.get("FW Version") or values.get("FW Version(Running)")
    return Firmware(values.get("PSID", ""), version) if version else None


def query(host: Host, option: str, target: str, name: str) -> Firmware:
    result = host.run([tool(host), option, target, "query"], check=False)
    firmware = parse(result.out) if result.ok else None
    if not firmware:
        raise FabricError(f"The firmware of {name} cannot be read: {' '.join(result.output.split())[-300:]}")
    return firmware


def of_card(host: Host, address: str) -> Firmware:
    return query(host, "-d", address, f"the card at {address}")


def of_image(host: Host, path: str, name: str) -> Firmware:
    return query(host, "-i", path, f"{name}, which must be an unpacked .bin file,")


def burn(host: Host, address: str, path: str) -> None:
    host.run([tool(host), "-d", address, "-i", path, "-y", "burn"], timeout=BURN_LIMIT_S)
