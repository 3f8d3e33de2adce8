"""Options of the soft_rdma module."""

from __future__ import annotations

from ..._core import identifiers
from ..._core.options import DISRUPTION, STATE
from ..._core.types import Json
from ..._core.values import Problems, choice, matching

LINK: Json = {
    "interface": {"type": "str", "required": True},
    "type": {"type": "str", "default": "roce"},
    "name": {"type": "str"},
}
OPTIONS: Json = {"links": {"type": "list", "elements": "dict", "default": [], "options": LINK}, **STATE, **DISRUPTION}
DRIVERS = {"roce": "rxe", "rxe": "rxe", "iwarp": "siw", "siw": "siw"}


def read_options(options: Json, problems: Problems, prefix: str = "") -> Json:
    name = matching(r"[A-Za-z][A-Za-z0-9_.-]{0,62}", "a name of letters, digits, '_', '.' and '-'")
    links = []
    for index, link in enumerate(options["links"]):
        where = f"{prefix}links[{index}]"
        links.append(
            {
                "interface": problems.read(f"{where}.interface", link["interface"], identifiers.interface_name),
                "type": DRIVERS.get(problems.read(f"{where}.type", link["type"], choice(*DRIVERS)) or ""),
                "name": problems.read(f"{where}.name", link["name"], name),
            }
        )
    for key in ("interface", "name"):
        values = [link[key] for link in links if link[key]]
        if len(set(values)) < len(values):
            problems.add(f"{prefix}links", values, f"two links have the same {key}, and connections could take either")
    return {**options, "links": links}
