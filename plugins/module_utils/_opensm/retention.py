"""Keeping what a change of partitions would take away. Pure; the controller uses it too."""

from __future__ import annotations

from typing import Callable, NamedTuple

from .._core.identifiers import DEFAULT_PKEY, pkey_text
from .._core.types import Json
from .partitions import RANK, membership


class Loss(NamedTuple):
    pkey: int
    partition: str
    member: str | None  # None when the whole partition would go.

    def describe(self, owner: str | None = None) -> str:
        title = f"partition {self.partition} ({pkey_text(self.pkey)})"
        if self.member is None:
            return f"{title} would be removed"
        return f"{f'{owner} ({self.member})' if owner else self.member} would lose its place in {title}"


def retain(old: list[Json], new: list[Json], may_go: Callable[[Loss], bool]) -> tuple[list[Json], list[Loss]]:
    """Return the new partitions with everything put back that may not go, and a list of what was put back."""
    result = {partition["pkey"]: {**partition, "members": dict(partition["members"])} for partition in new}
    kept = []
    for before in old:
        pkey, after = before["pkey"], result.get(before["pkey"])
        if after is None:
            if not may_go(loss := Loss(pkey, before["name"], None)):
                result[pkey] = before
                kept.append(loss)
            continue
        wanted = {**after, "members": dict(after["members"])}
        for name in {**before["members"], **wanted["members"]}:
            level = membership(before, name)
            if name == "SELF" and pkey == DEFAULT_PKEY:
                continue
            if RANK[level] > RANK[membership(wanted, name)] and not may_go(loss := Loss(pkey, after["name"], name)):
                after["members"][name] = level
                kept.append(loss)
    return list(result.values()), kept


def union(first: list[Json], second: list[Json]) -> list[Json]:
    """Everything that either has. Where settings differ, the first one's stand."""
    return retain(second, first, lambda _loss: False)[0]
