"""ifcfg files: shell variables, which wicked reads on SUSE and NetworkManager on EL."""

from __future__ import annotations

import re

from .base import Setting

ASSIGNMENT = re.compile(r"""^\s*(?:export\s+)?(\w+)=(?:"([^"]*)"|'([^']*)'|([^\s#]*))""", re.MULTILINE)
# What the collection's own files say in their way, from the model.
RESTATED = re.compile(
    r"DEVICE|NAME|UUID|TYPE|HWADDR|ONBOOT|STARTMODE|BOOTPROTO|NM_CONTROLLED|MTU|(PREFIX|PREFIXLEN|NETMASK)\w*"
    r"|(BROADCAST|NETWORK)\w*|CONNECTED_MODE|PKEY|PKEY_ID|PHYSDEV|IPOIB|IPOIB_(MODE|DEVICE|PKEY)"
    r"|MASTER|SLAVE|BONDING_(MASTER|SLAVE\w*)|IPV6INIT"
)
# Installers write these into every file.
DEFAULTS = {
    ("PROXY_METHOD", "none"),
    ("BROWSER_ONLY", "no"),
    ("DEFROUTE", "yes"),
    ("IPV6_DEFROUTE", "yes"),
    ("IPV6_AUTOCONF", "yes"),
    ("IPV4_FAILURE_FATAL", "no"),
    ("IPV6_FAILURE_FATAL", "no"),
    ("USERCTL", "no"),
}


def parse(text: str | None) -> dict[str, str]:
    return {key: "".join(spellings) for key, *spellings in ASSIGNMENT.findall(text or "")}


def is_off(value: str | None) -> bool:
    return (value or "").lower() in ("no", "n", "false", "f", "0")


def settings(text: str | None) -> list[Setting]:
    """Those that adoption could drop."""
    found = []
    for key, value in parse(text).items():
        if value and (key, value) not in DEFAULTS and not is_restated(key, value):
            found.append((key, value))
    return found


def is_restated(key: str, value: str) -> bool:
    """Whether the collection's file says it too. Not `nfsroot`, which keeps the interface up through a shutdown."""
    return bool(RESTATED.fullmatch(key)) and (key, value) != ("STARTMODE", "nfsroot")


def line_settings(kind: str, text: str | None) -> list[Setting]:
    """The settings of a file of routes or of rules, which has one on each line."""
    lines = [line.partition("#")[0].strip() for line in (text or "").splitlines()]
    return [(kind, line) for line in lines if line and not line.startswith("NETMASK")]
