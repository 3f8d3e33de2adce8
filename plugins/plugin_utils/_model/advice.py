"""Warnings about a model that is valid, but does not do what its author probably means."""

from __future__ import annotations

from ...module_utils._core.shapes import Finding
from ...module_utils._fabric.catalogue import finding
from .plan import Plan
from .planes import Plane
from .tenants import leaks


def option_values(plane: Plane) -> set[tuple[str, str]]:
    return {*plane.opensm_options.items(), *plane.keys.items()}


def unread_options(plan: Plan) -> list[Finding]:
    """The fabric-wide options are on every plane, and it is enough that one reads them."""
    ours = [plane for plane in plan.planes if plan.runs_opensm_on(plane)]
    read = set().union(*map(option_values, ours))
    found = []
    for plane in plan.planes:
        if names := sorted(name for name, _value in option_values(plane) - read if name != "subnet_prefix"):
            evidence = f"the collection runs no opensm on plane {plane.name}, so nothing reads {', '.join(names)}"
            found.append(finding("opensm_options_unused", None, None, evidence))
    return found


def model_warnings(plan: Plan) -> list[Finding]:
    if plan.partial_inventory:  # A slice does not know the managers, or all of a tenant.
        return []
    evidence = [leak for plane in plan.planes for leak in leaks(plan.networks, plane.name, plane.subnet_managers)]
    return unread_options(plan) + [finding("tenant_not_isolated", None, None, leak) for leak in evidence]
