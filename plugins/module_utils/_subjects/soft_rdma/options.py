"""Options of the soft_rdma module."""

from __future__ import annotations

from typing import TypedDict

from ..._core import identifiers
from ..._core.options import DISRUPTION, STATE, Spec, WithDisruption, WithState
from ..._core.values import Problems, choice, matching

LINK: Spec = {
    "interface": {"type": "str", "required": True},
    "type": {"type": "str", "default": "roce"},
    "name": {"type": "str"},
}
OPTIONS: Spec = {"links": {"type": "list", "elements": "dict", "default": [], "options": LINK}, **STATE, **DISRUPTION}
DRIVERS = {"roce": "rxe", "rxe": "rxe", "iwarp": "siw", "siw": "siw"}


class LinkOptions(TypedDict, total=False):
    interface: str
    type: str
    name: str | None


class Options(WithState, WithDisruption, total=False):
    links: list[LinkOptions]


class Link(TypedDict):
    """One that is wanted, live or recorded."""

    interface: str
    type: str  # rxe or siw.
    name: str  # Empty for a wanted one that may have any.


def read_link(raw: LinkOptions, problems: Problems, where: str) -> Link:
    name = matching(r"[A-Za-z][A-Za-z0-9_.-]{0,62}", "a name of letters, digits, '_', '.' and '-'")
    return {
        "interface": problems.read(f"{where}.interface", raw["interface"], identifiers.interface_name) or "",
        "type": DRIVERS[problems.read(f"{where}.type", raw["type"], choice(*DRIVERS)) or "roce"],
        "name": problems.read(f"{where}.name", raw["name"], name) or "",
    }


def read_options(options: Options, problems: Problems, prefix: str = "") -> list[Link]:
    links = [read_link(raw, problems, f"{prefix}links[{index}]") for index, raw in enumerate(options["links"])]
    for key in ("interface", "name"):
        values = [link[key] for link in links if link[key]]
        if len(set(values)) < len(values):
            problems.add(f"{prefix}links", values, f"two links have the same {key}, and connections could take either")
    return links
