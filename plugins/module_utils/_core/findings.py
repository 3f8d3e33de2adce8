"""The shape of a finding."""

from __future__ import annotations

from typing import NamedTuple

from .shapes import Finding, FindingDetails, Severity


class Kind(NamedTuple):
    code: str
    severity: Severity
    cause: str
    remedy: str

    def at(self, host: str | None, port: str | None, evidence: str, details: FindingDetails | None = None) -> Finding:
        finding: Finding = {
            "code": self.code,
            "severity": self.severity,
            "cause": self.cause,
            "remedy": self.remedy,
            "host": host,
            "port": port,
            "evidence": evidence,
        }
        return {**finding, **details} if details else finding
