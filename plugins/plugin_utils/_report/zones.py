"""The plan's names, as a hosts file and as DNS zones."""

from __future__ import annotations

import contextlib
import ipaddress
import re
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from ...module_utils._fabric.name_owners import NamedHost, Owners, parse_line
from .._files import output
from .._model.host_names import LABEL, HostNames, NamedAddress

FOLDER = "names"
HEADING = "Written by fabricops.rdma (format 1) from the model. The next run undoes edits."


def reverse_zone(entry: NamedAddress) -> str:
    """A zone ends at a byte, or for IPv6 at a digit, and must not reach beyond the subnet where it need not."""
    subnet = ipaddress.ip_network(entry.subnet)
    labels = ipaddress.ip_address(entry.address).reverse_pointer.split(".")
    kept = min(-(-subnet.prefixlen // 8), 3) if subnet.version == 4 else min(-(-subnet.prefixlen // 4), 31)
    return ".".join(labels[-(kept + 2) :])


def records_by_zone(names: HostNames) -> dict[str, list[str]]:
    zones = defaultdict(list)
    for entry in names.addresses:
        address, zone = ipaddress.ip_address(entry.address), reverse_zone(entry)
        zones[names.domain].append(f"{entry.name} IN {'A' if address.version == 4 else 'AAAA'} {address}")
        zones[zone].append(f"{address.reverse_pointer.removesuffix(f'.{zone}')} IN PTR {entry.name}.{names.domain}.")
    return zones


def zone_text(names: HostNames, zone: str, records: list[str], serial: int) -> str:
    authority = f"@ IN SOA {names.name_servers[0]}. hostmaster.{names.domain}. {serial} 3600 600 1209600 300"
    servers = [f"@ IN NS {server}." for server in names.name_servers]
    return "".join(
        f"{line}\n" for line in [f"; {HEADING}", f"$ORIGIN {zone}.", "$TTL 3600", authority, *servers, *records]
    )


def write_zone(folder: Path, names: HostNames, zone: str, records: list[str]) -> None:
    """Secondary servers fetch a zone when its serial rises, so it rises only with a change."""
    path = folder / f"{zone}.zone"
    before = path.read_text(errors="replace") if path.exists() else ""
    serial = int(found[1]) if (found := re.search(r" SOA \S+ \S+ (\d{1,10}) ", before)) else 0
    if before != zone_text(names, zone, records, serial):
        output.write(str(folder), path.name, zone_text(names, zone, records, max(serial + 1, int(time.time()))))


def subnet_by_its_zone(address: str, zones: set[str]) -> str:
    """The subnet that the narrowest of these reverse zones stands for. Without one, the address alone."""
    parsed = ipaddress.ip_address(address)
    labels, bits = parsed.reverse_pointer.split("."), 8 if parsed.version == 4 else 4
    for left_out in range(1, len(labels) - 2):
        if ".".join(labels[left_out:]) in zones:
            return str(ipaddress.ip_network((address, parsed.max_prefixlen - left_out * bits), strict=False))
    return address


def names_of_absent_hosts(folder: Path, names: HostNames) -> list[NamedAddress]:
    """Those in the last run's files that belong to no host of this inventory."""
    path, zones = folder / "hosts", {path.stem for path in folder.glob("*.zone")}
    text = path.read_text(errors="replace") if path.exists() else ""
    hosts = {word: NamedHost(planned=planned, held=[], seen=False) for word, planned in names.planned.items()}
    owners, kept = Owners(hosts, names.name_formats()), []
    in_the_plan = {entry.name for entry in names.addresses}
    for line in filter(None, map(parse_line, text.splitlines())):
        name = line.names[-1]
        if owners.of(line) or name in in_the_plan or not re.fullmatch(LABEL, name):
            continue
        with contextlib.suppress(ValueError):  # A line that is no address is an edit, which is undone.
            kept.append(NamedAddress(line.address, name, subnet_by_its_zone(line.address, zones)))
    return kept


def write_names(output_dir: str, names: HostNames, prune: bool = False) -> None:
    """An inventory may lack a host by mistake, so its names stay until `prune`."""
    folder = Path(output_dir, FOLDER)
    if not prune:
        names = replace(names, addresses=[*names.addresses, *names_of_absent_hosts(folder, names)])
    zones = records_by_zone(names)
    output.write(str(folder), "hosts", "".join(f"{line}\n" for line in [f"# {HEADING}", *names.hosts_lines()]))
    for zone, records in zones.items():
        write_zone(folder, names, zone, records)
    outdated = [path for path in folder.glob("*.zone") if path.stem not in zones]
    output.discard(str(folder), [path.name for path in outdated if HEADING in path.read_text(errors="replace")])
