"""The shape of a finding."""

from __future__ import annotations

from typing import NamedTuple

from .types import Json


class Kind(NamedTuple):
    code: str
    severity: str
    cause: str
    remedy: str

    def at(self, host: str | None, port: str | None, evidence: str, **more: object) -> Json:
        return {**self._asdict(), "host": host, "port": port, "evidence": evidence, **more}
