"""What a plane's UFM holds now, and what of that is the collection's."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from ...module_utils._core.identifiers import DEFAULT_PKEY
from ...module_utils._core.shapes import Survey
from ...module_utils._fabric.partitions import actual_table
from ...module_utils._fabric.ports import managed_ports
from .._model.plan import Plan
from .._model.planes import Plane
from .._model.ufm import Ufm
from . import copies, ledger
from .client import Client, UfmPartition
from .ledger import UfmLedger
from .unrecorded import by_our_interfaces


class UfmReading(NamedTuple):
    found: dict[int, UfmPartition]  # Also the partitions of others.
    ledger: UfmLedger


def model_keys(plan: Plan, plane: Plane) -> dict[int, str]:
    networks = plan.networks_on(plane)
    return {network.pkey: network.name for network in networks if network.pkey and network.pkey != DEFAULT_PKEY}


def read_ufm(plan: Plan, plane: Plane, ufm: Ufm, surveys: Mapping[str, Survey]) -> UfmReading:
    in_reach = copies.copies_in_reach(plan, plane.name, surveys, ledger.load(plan.output_dir, plane.name, ufm.url))
    in_reach.append(copies.Copy(by_our_interfaces(plan, surveys, model_keys(plan, plane)), is_trusted=False))
    client = Client(ufm)
    client.probe()
    found = client.read_all()
    ports = [port for survey in surveys.values() for port in managed_ports(survey["facts"])]
    on_ports = {pkey for port in ports for pkey in actual_table(port["pkeys"])}
    recorded = {pkey for copy in in_reach if copy.is_trusted for pkey in copy.ledger.members}
    # A listing that lacks one of these may have been cut short.
    for pkey in sorted((recorded | on_ports.intersection(model_keys(plan, plane))).difference(found)):
        if partition := client.read(pkey):
            found[pkey] = partition
    return UfmReading(found, copies.joined(plan, surveys, in_reach, found))
