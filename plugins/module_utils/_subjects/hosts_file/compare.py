"""The collection's lines in /etc/hosts."""

from __future__ import annotations

from typing import TypedDict, cast

from ..._core import blocks, callers, stored
from ..._core.changes import Changes
from ..._core.errors import FabricError
from ..._core.host import Host
from ..._core.names import name_a_few
from ..._core.values import read_with
from ..._fabric.name_owners import Owners, parse_line
from .cloud_init import compare_template
from .merging import Merger
from .options import Options, checksum_of, read_options

HOSTS = "/etc/hosts"
RECORD = "hosts-file"


class Shortfall(TypedDict):
    """Why the block is not as wanted. It is recorded, since a comparison by checksum could not tell."""

    wanted: str  # The checksums of the wanted lines,
    written: str  # and of those in the block.
    for_consent: str  # Each has a few of the names in that list of `Merged`.
    for_their_hosts: str
    of_strangers: str


def ask_for_the_lines() -> None:
    raise FabricError(f"{HOSTS} differs from the checksum. Give `lines` to have it changed.")


def note_shadowed(changes: Changes, theirs: str, lines: list[str]) -> None:
    """Name a line of the site's that comes before ours, and gives one of our names another address."""
    addresses = {}
    for text in theirs.splitlines():
        if line := parse_line(text):
            addresses.update(dict.fromkeys(line.lookups, line.address))
    for address, *names in map(str.split, lines):
        for name in names:
            if (other := addresses.get((name, ":" in address), address)) != address:
                changes.notes.append(f"{HOSTS} has its own line that gives {name} the address {other}, not {address}.")
                return


def report(changes: Changes, shortfall: Shortfall) -> None:
    if names := shortfall["for_consent"]:
        changes.note_pending(f"{HOSTS} would change or lose the names {names}", "disruption")
    if names := shortfall["for_their_hosts"]:
        remedy = callers.NO_INTERFACES
        changes.note_pending(f"in {HOSTS}, the names {names} wait for their interfaces. {remedy}", "attention")
    if names := shortfall["of_strangers"]:
        changes.notes.append(f"{HOSTS} keeps {names}, of no host in this inventory, until {callers.PRUNE}.")


def recorded_shortfall(host: Host, wanted: str, written: str) -> Shortfall | None:
    """Why the last run left the block other than wanted. None unless the record is of these very lines."""
    record = stored.read_unchecked(host, RECORD)
    is_whole = all(isinstance(record.get(key), str) for key in Shortfall.__annotations__)
    return (
        cast("Shortfall", record) if is_whole and (record["wanted"], record["written"]) == (wanted, written) else None
    )


def compare_by_checksum(changes: Changes, present: list[str], options: Options) -> None:
    written = checksum_of(present)
    if written == options["checksum"]:
        return
    shortfall = recorded_shortfall(changes.host, options["checksum"] or "", written)
    if (
        not shortfall
        or (shortfall["for_consent"] and options["allow_disruption"])
        or (shortfall["of_strangers"] and options["prune"])
    ):
        changes.add(f"update {HOSTS}", ask_for_the_lines)
        return
    report(changes, shortfall)
    if shortfall["for_their_hosts"]:  # So each run brings the lines, and looks again.
        changes.deferred.append(f"Whether the names that wait can be written to {HOSTS} depends on the other hosts.")


def compare_by_lines(changes: Changes, present: list[str], options: Options) -> list[str]:
    """Give the lines that the block is to have."""
    is_present = options["state"] == "present"
    wanted = (options["lines"] or []) if is_present else []
    owners = Owners(options["hosts"], options["name_formats"]) if is_present and options["hosts"] is not None else None
    merged = Merger(present, owners, options["allow_disruption"], options["prune"]).merge(wanted)
    shortfall = Shortfall(
        wanted=checksum_of(wanted),
        written=checksum_of(merged.lines),
        for_consent=name_a_few(merged.for_consent),
        for_their_hosts=name_a_few(merged.for_their_hosts),
        of_strangers=name_a_few(merged.of_strangers),
    )
    blocks.keep(changes, HOSTS, merged.lines)
    changes.record(RECORD, dict(shortfall) if is_present and merged.lines != wanted else None)
    report(changes, shortfall)
    return merged.lines


def compare(host: Host, options: Options) -> Changes:
    options = read_with(read_options, options)
    changes, parts = Changes(host), blocks.split(HOSTS, host.read(HOSTS))
    lines = parts.block.splitlines()[1:-1]
    if options["state"] == "present" and options["lines"] is None:
        compare_by_checksum(changes, lines, options)
    else:
        lines = compare_by_lines(changes, lines, options)
    compare_template(changes, parts.of_the_site, lines)
    note_shadowed(changes, parts.before, [line for line in lines if line.strip()])
    return changes
