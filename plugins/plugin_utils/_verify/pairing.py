"""Who is tested with whom. Each host gets two partners, so that a bad host can be told from its partner."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")


def ring(members: Sequence[T]) -> list[T]:
    """The members with their halves interleaved. Neighbours in a list share a switch, so most pairs cross the spine."""
    half = (len(members) + 1) // 2
    woven = itertools.zip_longest(members[:half], members[half:])
    return [member for member in itertools.chain.from_iterable(woven) if member is not None]


def ring_rounds(members: Sequence[T]) -> list[list[tuple[T, T]]]:
    """At most three rounds, however many members; nobody appears twice in a round."""
    order, count = ring(members), len(members)
    if count < 2:
        return []
    edges = [(order[index], order[(index + 1) % count]) for index in range(count)]
    closing = [edges.pop()] if count % 2 else []
    return [pairs for pairs in (edges[0::2], edges[1::2], closing) if pairs]


def all_pair_rounds(members: Sequence[T]) -> list[list[tuple[T, T]]]:
    """A round robin: one member stays, and the others rotate."""
    seats: list[T | None] = list(members)
    if len(seats) % 2:
        seats.append(None)  # Whoever faces it sits the round out.
    rounds = []
    for _round in range(len(seats) - 1):
        facing = zip(seats[: len(seats) // 2], reversed(seats))
        rounds.append([(one, other) for one, other in facing if one is not None and other is not None])
        seats.insert(1, seats.pop())
    return [pairs for pairs in rounds if pairs]


def rounds_for(full: Sequence[T], limited: Sequence[T], all_pairs: bool) -> list[list[tuple[T, T]]]:
    """Pairs are (client, server). Limited members cannot reach each other, so each needs a full one."""
    rounds = (all_pair_rounds if all_pairs else ring_rounds)(full)
    if not full or not limited:
        return rounds
    if not all_pairs:  # One round takes as many as there are full members.
        return [*rounds, list(zip(limited, full))]
    count = max(len(full), len(limited))
    for shift in range(count):
        rounds.append(
            [(member, full[at]) for n, member in enumerate(limited) if (at := (n + shift) % count) < len(full)]
        )
    return rounds


def test_pairs(full: Sequence[T], limited: Sequence[T], all_pairs: bool) -> list[tuple[T, T]]:
    """In an order in which few pairs have to wait for a host."""
    return list(itertools.chain.from_iterable(rounds_for(full, limited, all_pairs)))


def ping_pairs(full: Sequence[T], limited: Sequence[T], all_pairs: bool) -> list[tuple[T, T]]:
    """Pings need no server, so they all go in one call."""
    if all_pairs:
        return [*itertools.combinations(full, 2), *itertools.product(limited, full)]
    order, pairs = ring(full), []
    for index, member in enumerate(order):  # With the next two in the ring.
        pairs += [(member, order[(index + step) % len(order)]) for step in range(1, min(len(order), 3))]
    for index, member in enumerate(limited):  # With two full members.
        pairs += [(member, order[(index + step) % len(order)]) for step in range(min(len(order), 2))]
    return pairs
