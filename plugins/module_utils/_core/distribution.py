"""Which distribution a host runs, read afresh each time."""

from __future__ import annotations

import re
from typing import NamedTuple

from .host import Host

FAMILIES = {
    "debian": ("debian", "ubuntu"),
    "el": ("rhel", "centos", "fedora"),
    "suse": ("suse", "sles", "opensuse"),
}


class Distribution(NamedTuple):
    name: str
    version: str
    family: str | None

    @property
    def major(self) -> str:
        return self.version.split(".")[0]


def distribution(host: Host) -> Distribution:
    text = host.read("/etc/os-release") or host.read("/usr/lib/os-release") or ""
    fields = dict(re.findall(r"""^(\w+)=["']?(.*?)["']?\s*$""", text, re.MULTILINE))
    lineage = {fields.get("ID", ""), *fields.get("ID_LIKE", "").split()}
    family = next((name for name, members in FAMILIES.items() if lineage.intersection(members)), None)
    return Distribution(fields.get("ID", "unknown"), fields.get("VERSION_ID", ""), family)
