"""A link's bit error rate and optics, from mstlink, which is mlxlink in NVIDIA's tools."""

from __future__ import annotations

import json
import re

from ..._core.host import Host
from ..._core.shapes import LinkQuality, OpticReading, PortPlace
from ..._host.facts.devices import DEVICES

# The raw rate is from before error correction, and is above zero on sound links.
MEASURES = ("Symbol BER", "Effective Physical BER")
OPTICS = ("Rx Power Current [dBm]", "Tx Power Current [dBm]", "Temperature [C]")
NUMBER = r"-?\d+(?:\.\d+)?"


def number(text: object) -> float | None:
    try:
        return float(str(text))
    except ValueError:
        return None


def read_optic(name: str, text: object, lanes: int | None) -> OpticReading | None:
    """A module has lanes that a narrower link leaves dark."""
    match = re.fullmatch(rf"({NUMBER}(?:,{NUMBER})*) \[({NUMBER})\.\.({NUMBER})\]", str(text).strip())
    if not match or float(match[2]) >= float(match[3]):
        return None
    values = list(map(float, match[1].split(",")))[:lanes]
    return {"name": name, "values": values, "lowest": float(match[2]), "highest": float(match[3])}


def parse(text: str) -> LinkQuality:
    try:
        answer = json.loads(text)
        if answer["status"]["code"] != 0:
            return {"error": str(answer["status"]["message"])}
        sections = dict(answer["result"]["output"])
    except (ValueError, KeyError, TypeError):
        return {"error": " ".join(text.split())[-200:] or "it printed nothing"}
    counters, module = sections.get("Physical Counters and BER Info", {}), sections.get("Module Info", {})
    width = re.match(r"\d+", str(sections.get("Operational Info", {}).get("Width")))
    lanes = int(width[0]) if width else None
    optics = [read_optic(name, module.get(name), lanes) for name in OPTICS]
    quality: LinkQuality = {"optics": [optic for optic in optics if optic]}
    for measure in MEASURES:
        if (rate := number(counters.get(measure))) is not None:
            minutes = number(counters.get("Time Since Last Clear [Min]")) or 0
            return {**quality, "measure": measure, "bit_error_rate": rate, "minutes": minutes}
    return quality


def read_link_quality(host: Host, port: PortPlace) -> LinkQuality:
    tool = next(filter(host.has, ("mstlink", "mlxlink")), None)
    if not tool:
        return {"error": "mstlink is not installed"}
    address = host.link_name(f"{DEVICES}/{port['device']}/device") or port["device"]
    # Its other options change the link or clear counters.
    result = host.run([tool, "-d", address, "-p", str(port["number"]), "-m", "-c", "--json"], check=False, timeout=60)
    return parse(result.out or result.err)
