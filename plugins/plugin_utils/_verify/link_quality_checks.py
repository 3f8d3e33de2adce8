"""Findings from a link's bit error rate and optics. The limits are NVIDIA's for NDR."""

from __future__ import annotations

from ...module_utils._core.shapes import Finding, LinkQuality
from ...module_utils._fabric.catalogue import finding

LIMITS = {"Symbol BER": (5e-15, 1e-14), "Effective Physical BER": (5e-12, 1e-11)}  # For a warning, and an error.
FULL_PERIOD_MIN = 125  # In less time, a single error is above those limits.
LIMIT_OF_A_SHORT_PERIOD = 1e-11


def bit_error_finding(host: str, port: str, quality: LinkQuality) -> Finding | None:
    if "measure" not in quality:
        return None
    rate, (warning, error) = quality["bit_error_rate"], LIMITS[quality["measure"]]
    if quality["minutes"] < FULL_PERIOD_MIN:
        warning = error = LIMIT_OF_A_SHORT_PERIOD
    if rate < warning:
        return None
    evidence = f"{quality['measure']} is {rate:g} over {quality['minutes']:g} min; the limit is {warning:g}"
    entry = finding("bit_errors_high", host, port, evidence)
    return entry if rate >= error else {**entry, "severity": "warning"}


def quality_findings(host: str, port: str, quality: LinkQuality) -> list[Finding]:
    beyond = [
        f"{optic['name']} is {', '.join(f'{value:g}' for value in optic['values'])}, "
        f"outside {optic['lowest']:g} to {optic['highest']:g}"
        for optic in quality.get("optics", [])
        if not all(optic["lowest"] <= value <= optic["highest"] for value in optic["values"])
    ]
    if noisy := bit_error_finding(host, port, quality):
        return [{**noisy, "evidence": "; ".join([noisy["evidence"], *beyond])}]
    return [finding("optics_out_of_range", host, port, "; ".join(beyond))] if beyond else []
