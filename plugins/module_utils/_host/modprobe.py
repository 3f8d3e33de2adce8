"""Kernel modules on disk and in memory, and modprobe's configuration."""

from __future__ import annotations

import os
import re

from .._core.errors import FabricError
from .._core.host import Host
from .._core.values import matching

_word = matching(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", "letters, digits, '_' and '-'")

PARAMETERS = "/etc/modprobe.d/zz-fabricops-rdma.conf"  # Last in order, since the last value wins.

MISSING_REMEDY = (
    "Ubuntu keeps RDMA modules in linux-modules-extra, EL in kernel-modules-<kernel>, "
    "and a vendor's stack must be built for this kernel."
)


def in_memory(host: Host, name: str) -> bool:
    return host.exists(f"/sys/module/{name}")


def real_name(host: Host, name: str) -> str | None:
    """Resolve an alias, such as xprtrdma. None if the kernel has no such module; '' if it is built in."""
    if in_memory(host, name):
        return name
    listing = host.run(["modprobe", "--ignore-install", "--show-depends", name], check=False)
    if not listing.ok:
        return None
    paths = re.findall(r"^insmod (\S+)", listing.out, re.MULTILINE)
    names = [os.path.basename(path).split(".ko")[0].replace("-", "_") for path in paths]
    if not names:
        return ""
    return name if name in names else names[-1]


def load(host: Host, name: str) -> None:
    result = host.run(["modprobe", name], check=False, timeout=300)
    if not result.ok:
        remedy = MISSING_REMEDY if "not found" in result.err else "See `dmesg` for the kernel's reason."
        raise FabricError(f"Kernel module {name} does not load: {result.output}. {remedy}")
    host.run(["udevadm", "settle", "--timeout=30"], check=False)  # udev renames what the module brings.


def declared_parameters(host: Host, name: str) -> list[str] | None:
    listing = host.run(["modinfo", "--parameters", name], check=False)
    return re.findall(r"^(\w+):", listing.out, re.MULTILINE) if listing.ok else None


def plain_word(word: str) -> str:
    if re.fullmatch(r"0x[0-9a-f]+", word):
        return str(int(word, 16))
    return {"y": "1", "n": "0"}.get(word, word)


def same_value(wanted: str, live: str) -> bool:
    """Whether two spellings of a parameter's value mean the same, as Y and 1 do."""
    return list(map(plain_word, wanted.lower().split(","))) == list(map(plain_word, live.lower().split(",")))


def parse_options(text: str) -> dict[str, dict[str, str]]:
    """Read the `options` lines of a modprobe.d file. Lines add up, and the last value wins."""
    settings: dict[str, dict[str, str]] = {}
    for line in text.replace("\\\n", "").splitlines():
        words = re.findall(r'(?:[^\s"]|"[^"]*")+', line)
        if len(words) <= 2 or words[0] != "options":
            continue
        values = settings.setdefault(words[1].replace("-", "_"), {})
        for word in words[2:]:
            name, equals, value = word.partition("=")
            values[name.replace("-", "_")] = value.strip('"') if equals else "1"
    return settings


def kernel_name(raw: object) -> str:
    return _word(raw).replace("-", "_")
