"""Where a file to install comes from, and how it is known to be the right one."""

from __future__ import annotations

import re

DIGEST_LENGTHS = {64: "sha256", 96: "sha384", 128: "sha512"}


def with_a_plain_login(raw: object) -> str:
    """A slash ends the host, so part of such a password would be looked up, and named in the tools' errors."""
    if re.match(r"\w+://[^/:@]*:(?![0-9]+/)[^/@]*[/?].*@", str(raw)):
        raise ValueError("its password has a / or a ?. Write %2F and %3F")
    return str(raw)


def checksum(raw: object) -> str:
    algorithm, _colon, digits = str(raw).strip().lower().rpartition(":")
    fitting = DIGEST_LENGTHS.get(len(digits)) if re.fullmatch(r"[0-9a-f]+", digits) else None
    if not fitting or algorithm not in ("", fitting):
        raise ValueError("expected sha256: and the 64 digits that `sha256sum` prints")
    return f"{fitting}:{digits}"


def is_url(source: str) -> bool:
    return "://" in source
