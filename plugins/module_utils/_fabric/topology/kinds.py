"""The kinds of finding about cables. The codes are part of the public interface."""

from __future__ import annotations

from ..._core.findings import Kind

LINK_DEGRADED = Kind(
    "link_degraded",
    "error",
    "A badly seated, damaged or wrong cable, or a port that is forced to a lower rate.",
    "Reseat or replace the cable; then reset the port with `ibportstate`. If it is built so, save a baseline.",
)
LINKS_SLOWER_ALIKE = Kind(
    "links_slower_alike",
    "info",
    "One device ID covers cards of several rates, so these may well be built so.",
    "If they are, save a baseline. To have them judged, set expected_rate_gbps.",
)
CABLE_MISSING = Kind(
    "cable_missing",
    "error",
    "A cable of the baseline is unplugged, or the node at one end is off.",
    "Check both ends. If the change is meant, save a new baseline.",
)
CABLE_MOVED = Kind(
    "cable_moved",
    "warning",
    "A cable was plugged into another port than in the baseline.",
    "Move it back, since routing may depend on it, or save a new baseline.",
)
CABLES_UNPLANNED = Kind(
    "cables_unplanned",
    "info",
    "The cable plan covers only a part of the fabric, or is out of date.",
    "Add these cables to the plan to have them checked.",
)
BASELINE_NOT_COMPARED = Kind(
    "baseline_not_compared",
    "error",
    "The topology could not be read, or the baseline is another subnet's, or its names do not tell the nodes apart.",
    "Mend what the evidence names, or take topology_baseline out of the model.",
)
RAIL_MISCABLED = Kind(
    "rail_miscabled",
    "warning",
    "The adapter is on another leaf than the same adapter of its neighbours, so their traffic crosses the spines.",
    "Move the cables as the evidence says.",
)
UPLINKS_MISSING = Kind(
    "uplinks_missing",
    "warning",
    "Cables to the spines are unplugged or dead, so the leaf's hosts share less bandwidth than others.",
    "Find the dark ports with `iblinkinfo --down`, and mend their cables. If it is meant, save a baseline.",
)
TOPOLOGY_INCOMPLETE = Kind(
    "topology_incomplete",
    "warning",
    "Some nodes did not answer, or the saved output is cut off.",
    "Look at the ports that the messages name, and run the discovery again.",
)
IBDIAGNET_PROBLEM = Kind(
    "ibdiagnet_problem", "warning", "ibdiagnet reported an error.", "Run ibdiagnet by hand and read its report."
)
ERROR_COUNTERS_RISING = Kind(
    "error_counters_rising",
    "error",
    "A failing cable or transceiver corrupts packets.",
    "Reseat the cable at both ends, and clean its connectors. If the counters go on rising, replace it.",
)
LINK_FLAPPING = Kind(
    "link_flapping",
    "error",
    "A loose or failing cable or transceiver drops the link, unless somebody has been replugging it.",
    "Reseat the cable at both ends. If the link drops again, replace it.",
)
LINK_CONGESTED = Kind(
    "link_congested",
    "warning",
    "Packets waited so long that the port dropped them. The cable is not at fault.",
    "Look for a slow or hung receiver behind this port, and for missing uplinks.",
)
COUNTERS_UNREAD = Kind(
    "counters_unread",
    "warning",
    "A counter that is full no longer rises, and a port that does not answer shows none. Damage there goes unseen.",
    "Clear a full one with `perfquery -R <LID> <port>`, and verify again. For a silent port, check its node.",
)
KINDS = (
    LINK_DEGRADED,
    LINKS_SLOWER_ALIKE,
    CABLE_MISSING,
    CABLE_MOVED,
    CABLES_UNPLANNED,
    BASELINE_NOT_COMPARED,
    RAIL_MISCABLED,
    UPLINKS_MISSING,
    TOPOLOGY_INCOMPLETE,
    IBDIAGNET_PROBLEM,
    ERROR_COUNTERS_RISING,
    LINK_FLAPPING,
    LINK_CONGESTED,
    COUNTERS_UNREAD,
)
