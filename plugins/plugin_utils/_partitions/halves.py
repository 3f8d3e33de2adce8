"""A move that spans planes, in two halves: its host leaves on all of them, and only then joins on any. Pure.

Planes change one after the other. Made in one go, a move that fails on the second would leave its host in two tenants.
"""

from __future__ import annotations

from collections.abc import Collection

from ...module_utils._core.shapes import Partition
from ...module_utils._fabric.partitions import completed
from ...module_utils._fabric.withholding import FOR_ANY_HOST, Gain, withhold
from .membership import Membership


def without_gains(membership: Membership, leavers: Collection[str]) -> list[Partition]:
    """The plane's new partitions, without what these hosts would gain."""

    def may_come(gain: Gain) -> bool:
        if gain.member in FOR_ANY_HOST:
            return gain.level == "limited"
        return membership.holder(gain.member) not in leavers

    if not leavers:
        return membership.partitions
    partitions, withheld = withhold(membership.ledger.partitions, membership.partitions, may_come)
    return completed(partitions) if withheld else membership.partitions
