"""A port's errors and link drops. A finding stands for a while, so that a node does not go in and out of service."""

from __future__ import annotations

from ..._core.shapes import Finding, Port
from ..._fabric.catalogue import finding
from ..._fabric.checks.counters import counter_findings
from ..._fabric.ports import label
from ..._fabric.topology.rises import ALLOWED_IN_AN_HOUR, Period, rises_between
from .records import History

DAMAGE_WINDOW_S = 600
HOUR_S = 3600
FLAP_WINDOW_S = 12 * HOUR_S
FLAPS = 3
DOWNED, SYMBOLS = "link_downed", "symbol_error"


def counters_to_keep(port: Port) -> dict[str, int]:
    """The counters to compare later. A link that comes up garbles symbols, so damage counts only once it is Active."""
    counters = port["error_counters"]
    if port["state"] == "active":
        return counters
    return {name: value for name, value in counters.items() if name == DOWNED}


def note_rises(name: str, before: dict[str, int], after: dict[str, int], history: History, now: float) -> None:
    risen = rises_between(before, {counter: value for counter, value in after.items() if counter in before})
    drops = [time for time in history["drops"].get(name, []) if now - time <= FLAP_WINDOW_S]
    history["drops"][name] = drops + [now] * min(risen.get(DOWNED, 0), 100)
    garbled = [[time, count] for time, count in history["garbled"].get(name, []) if now - time <= HOUR_S]
    if SYMBOLS in risen and DOWNED not in risen:
        garbled.append([now, risen[SYMBOLS]])
    history["garbled"][name] = garbled


def damage_findings(
    name: str, before: dict[str, int], after: dict[str, int], period: Period, history: History
) -> list[Finding]:
    found = counter_findings(None, name, before, after, period)
    if sum(count for _time, count in history["garbled"][name]) > ALLOWED_IN_AN_HOUR["SymbolErrorCounter"]:
        return found
    # A short burst has the pace of a bad cable, but is within what a whole hour allows.
    others = {counter: value for counter, value in after.items() if counter != SYMBOLS}
    without_symbols = counter_findings(None, name, before, others, period)
    errors = {entry["code"] for entry in without_symbols if entry["severity"] == "error"}
    for entry in found:
        if entry["code"] not in errors:
            entry["severity"] = "warning"
    return found


def rise_findings(ports: list[Port], history: History, now: float) -> list[Finding]:
    """The findings of errors and drops since the earlier samples. It brings the history up to date."""
    counters = {label(port): counters_to_keep(port) for port in ports}
    earlier = [sample for sample in history["samples"] if sample["time"] <= now]
    recent = [sample for sample in earlier if now - sample["time"] <= DAMAGE_WINDOW_S] or earlier[-1:]
    history["samples"] = [*recent, {"time": now, "counters": counters}]
    if not recent:
        return []
    minutes = (now - recent[0]["time"]) / 60
    period, found = Period(f"in the last {max(minutes, 1):.0f} min", minutes / 60), []
    for name, after in counters.items():
        note_rises(name, recent[-1]["counters"].get(name, {}), after, history, now)
        of_the_port = damage_findings(name, recent[0]["counters"].get(name, {}), after, period, history)
        if (drops := len(history["drops"][name])) >= FLAPS:
            found.append(finding("link_flapping", None, name, f"the link has gone down {drops} times in 12 hours"))
            of_the_port = [entry for entry in of_the_port if entry["code"] != "link_flapping"]
        found += of_the_port
    return found
