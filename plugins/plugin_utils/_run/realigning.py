"""The opensm options that make a standby agree with a master that did not get this run's change."""

from __future__ import annotations

from ...module_utils._host.opensm.ledger import checksum
from .._model.slices import InstanceOptions
from .._partitions.delivery import as_options
from . import gate
from .state import RunState


def like_its_master(state: RunState, standby: str, instance: InstanceOptions) -> InstanceOptions:
    """Its port and priority stay its own. So does all else, on a plane whose master has the change too."""
    plane = instance["plane"]
    master = gate.unchanged_masters(state, state.hosts[standby]).get(plane)
    if not master:
        return instance
    ledger, theirs = state.surveys[master]["ledgers"][plane], gate.instance_on(state.hosts[master], plane)
    return {
        **instance,
        "options": theirs["options_in_file"] if theirs else {},
        "partitions": as_options(ledger["partitions"]),
        "hosts": ledger["hosts"],
        "ledger_checksum": checksum(state.surveys[standby]["ledgers"].get(plane)),
        "confirm_guids": [],
    }
