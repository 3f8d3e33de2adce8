"""Addresses that the plan gives to one host while another still has them. Pure."""

from __future__ import annotations

import itertools
from collections.abc import Mapping

from ...module_utils._core.shapes import LiveInterface, Survey
from .._model.addresses import bare
from .._model.plan import Plan


def address_conflicts(plan: Plan, surveys: Mapping[str, Survey]) -> dict[str, str]:
    """Give the first of each host that would get a duplicate."""
    holders: dict[str, dict[str, LiveInterface]] = {}
    for host, survey in surveys.items():
        for interface in survey["facts"]["interfaces"]:
            for address in interface["addresses"]:
                holders.setdefault(bare(address), {})[host] = interface
    conflicts: dict[str, str] = {}
    for host in surveys:
        for address in sorted(map(bare, itertools.chain(*plan.hosts[host].addresses.values()))):
            others = holders.get(address, {})
            if host in others:
                continue
            for other, interface in others.items():
                goes_in_this_run = interface["network"] and plan.consent.allow_disruption
                if not goes_in_this_run:
                    conflicts.setdefault(
                        host,
                        f"{address} would be a duplicate: {other} has it on {interface['name']}. "
                        f"Remove it there, or give {host} another number.",
                    )
    return conflicts
