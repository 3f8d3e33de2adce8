"""A plane's UFM, and what of a network it cannot be given."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field

from ...module_utils._core.identifiers import DEFAULT_PKEY
from ...module_utils._core.values import Problems, integer, suggestion
from ...module_utils._fabric.partitions import KEYWORDS
from .network import Network
from .reading import Fields, structured
from .verification import existing_path

KEYS = ("url", "token", "username", "password", "ca_file", "fingerprint", "timeout")
NOT_SHOWN = "(not shown)"
URL = re.compile(r"(https://(?:[A-Za-z0-9._-]+|\[[0-9A-Fa-f:]+\])(?::[0-9]{1,5})?)(?:/(?:ufm\w*/?)?)?")
HIGHEST_RATE_GBPS = 300
RATES_THAT_IT_LACKS = (28, 50)


@dataclass(frozen=True)
class Ufm:
    url: str
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    token: str | None = field(default=None, repr=False)
    ca_file: str | None = None
    timeout: int = 30
    fingerprint: str | None = None  # SHA-256, in upper case and with colons.

    def publishable(self) -> dict[str, object]:
        return {
            key: "(hidden)" if value and key in ("password", "token") else value for key, value in vars(self).items()
        }


def read_secret(given: Fields, key: str) -> str | None:
    raw = given.raw(key)
    if raw is None:
        return None
    text = str(raw).strip() if key == "token" else str(raw).rstrip("\r\n")  # As a file's lookup leaves it.
    if not isinstance(raw, str) or not text.isprintable() or (key == "token" and not text.isascii()):
        given.problems.add(f"{given.where}.{key}", NOT_SHOWN, "expected one line of text. Quote it")
    return text


def ca_file(raw: object) -> str:
    path = existing_path(raw)
    if not os.path.isfile(path):
        raise ValueError("it is a folder. Name the file with the authority's certificate")
    return path


def fingerprint(raw: object) -> str:
    """A certificate's SHA-256 in openssl's spelling, from that, its whole line, or a browser's."""
    digits = re.sub(r"^sha-?256fingerprint=|:", "", "".join(str(raw).lower().split()))
    if not isinstance(raw, str) or not re.fullmatch(r"[0-9a-f]{64}", digits):
        raise ValueError("expected the 64 hexadecimal digits of `openssl x509 -noout -fingerprint -sha256`, in quotes")
    return bytes.fromhex(digits).hex(":").upper()


def read_ufm(raw: object, problems: Problems, where: str) -> Ufm | None:
    value = structured(raw)
    if value is None:
        return None
    if not isinstance(value, dict):
        problems.add(where, NOT_SHOWN, "expected a mapping with url, and token or username and password")
        return Ufm("")
    for key in value:
        if key not in KEYS:  # YAML makes a key of token:abc, and of what follows a comma in a password.
            problems.add(where, NOT_SHOWN, f"unknown key. {suggestion(key, KEYS)}")
    given = Fields({key: value[key] for key in KEYS if key in value}, KEYS, problems, where)
    url = URL.fullmatch(str(given.raw("url")).strip())
    if not url:  # It may hold a password.
        problems.add(f"{where}.url", NOT_SHOWN, "expected https:// and a host, such as https://ufm.example.org")
    present = {key for key in ("token", "username", "password") if given.raw(key) is not None}
    if present not in ({"token"}, {"username", "password"}):
        problems.found.append(f"{where}: give either `token`, or `username` and `password`.")
    if given.raw("ca_file") is not None and given.raw("fingerprint") is not None:
        problems.found.append(f"{where}: give `ca_file` or `fingerprint`, not both.")
    return Ufm(
        url=url[1] if url else "",
        username=given.read("username", str),
        password=read_secret(given, "password"),
        token=read_secret(given, "token"),
        ca_file=given.read("ca_file", ca_file),
        timeout=given.read_or("timeout", integer(1, 600), 30),
        fingerprint=given.read("fingerprint", fingerprint),
    )


def check_on_ufm(network: Network, on_its_plane: list[Network], problems: Problems) -> None:
    where = f"fabric_networks[{network.name}]"
    if network.partition_key == DEFAULT_PKEY:  # UFM keeps that one in its own files, and it is only verified.
        return
    unsupported = {
        "partition_mtu": network.partition_mtu < 2048,
        "rate_gbps": network.rate_gbps > HIGHEST_RATE_GBPS or network.rate_gbps in RATES_THAT_IT_LACKS,
        "multicast_groups": bool(network.multicast_groups),
        "partition_flags": bool(network.partition_flags.keys() - {"indx0"}),
        "extra_guids": any(name in KEYWORDS or level == "both" for name, level in network.extra_guids.items()),
    }
    for key in filter(unsupported.get, unsupported):
        problems.add(f"{where}.{key}", getattr(network, key), "UFM's API cannot express this. Remove it")
    if not network.partition_flags.get("indx0"):
        return
    for other in on_its_plane:
        if other.partition_key == DEFAULT_PKEY and other.has_interface and other.members.keys() & network.members:
            cause = (
                f"indx0 would cut off network {other.name} for as long as UFM takes, which it does not tell. "
                "Remove indx0, or give that network a pkey"
            )
            problems.add(f"{where}.partition_flags", network.partition_flags, cause)
