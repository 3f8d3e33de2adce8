"""The collection's lines in /etc/nccl.conf and ucx.conf."""

from __future__ import annotations

import re
import shlex
from typing import TypedDict

from ..._core import blocks, reapply, stored
from ..._core.changes import Changes
from ..._core.errors import FabricError, NotYet
from ..._core.host import Host
from ..._core.shapes import Port
from ..._core.values import read_with
from ..._fabric.ports import label
from ..._host.facts.adapters import PCI
from . import key_index, peermem, ucx_copy
from .options import USUAL_UCX_CONF, Options, Wanted, read_options
from .values import Values, work_out

NCCL_CONF = "/etc/nccl.conf"
DEVICES = re.compile(r"^(?:NCCL_IB_HCA=|UCX_NET_DEVICES)=(\S+)", re.MULTILINE)


class Record(TypedDict, total=False):
    ucx_conf: str


def listed_ports(host: Host, options: Wanted) -> list[str]:
    paths = (NCCL_CONF, options["ucx_conf"], ucx_copy.PATH)
    ours = "".join(blocks.split(path, host.read(path)).block for path in paths)
    return ",".join(DEVICES.findall(ours)).split(",")


def keep_settings(changes: Changes, path: str, settings: dict[str, object], comments: list[str]) -> None:
    """Keep the block where its lines count over the site's.

    In nccl.conf the first of two lines counts. In ucx.conf it is the last, and a section makes lines conditional.
    """
    theirs = blocks.split(path, changes.host.read(path)).of_the_site
    place = 0 if path == NCCL_CONF else ucx_copy.first_section(theirs)
    blocks.keep(changes, path, [*comments, *(f"{name}={value}" for name, value in settings.items())], at=place)
    for match in re.finditer(r"^[ \t]*(\w+)[ \t]*=[ \t]*(.*?)\s*$", theirs, re.MULTILINE):
        if match[1] in settings and match[2] != str(settings[match[1]]):
            is_conditional = path != NCCL_CONF and match.start() > place
            effect = "It counts where its section applies" if is_conditional else "The collection's line counts"
            changes.notes.append(f"{path} also sets {match[1]}. {effect}.")


def renaming(chosen: list[Port], lines: dict[str, str]) -> reapply.Setting:
    """A new stack or naming rule may rename the devices at the next boot. `lines` has each file's start of the line."""
    commands = ["devices="]
    for port in chosen:
        if not port["pci_address"]:
            commands.append(f"devices=$devices,{label(port)}")
            continue
        # On XDR, a card has a second device for management packets.
        finding = f"ls {PCI}/{port['pci_address']}/infiniband 2>/dev/null | grep -v ^smi | head -n 1"
        commands += [f"name=$({finding})", f'[ -z "$name" ] || devices=$devices,$name:{port["number"]}']
    commands.append('[ -n "$devices" ] || exit 0')
    block = "/^# BEGIN fabricops.rdma/,/^# END fabricops.rdma/"
    for path, start in lines.items():
        wanted, file = f"{start}${{devices#,}}", shlex.quote(path)
        is_there = f'sed -n "{block}p" {file} | grep -qxF "{wanted}"'  # The site may have that very line too.
        commands.append(f'{is_there} || sed -i --follow-symlinks "{block}s/^{start}.*/{wanted}/" {file}')
    return reapply.Setting("name the jobs' devices as they are called now", commands, holds=True)


def ucx_files(host: Host, path: str, settings: dict[str, object]) -> dict[str, dict[str, object]]:
    """Give each file that UCX may read, with the settings for its block.

    The copy is before the original, since the boot script stops at a file that went with UCX's package.
    """
    earlier = stored.read_record(host, "job-config", Record).get("ucx_conf", USUAL_UCX_CONF)
    files: dict[str, dict[str, object]] = {earlier: {}} if earlier != path else {}
    if host.resolve(ucx_copy.PATH) != host.resolve(path):
        theirs = blocks.split(path, host.read(path)).of_the_site
        files[ucx_copy.PATH] = ucx_copy.without_conditional(settings, theirs) if ucx_copy.is_needed(host, path) else {}
    return {**files, path: settings}


def keep_files(changes: Changes, options: Wanted, values: Values | None) -> None:
    ucx_conf = options["ucx_conf"]
    nccl = values.nccl if values and "nccl" in options["libraries"] else {}
    ucx = values.ucx if values and "ucx" in options["libraries"] else {}
    key = values.key if values and nccl else None
    keep_settings(changes, NCCL_CONF, nccl, [key_index.key_note(key)] if key else [])
    lines = {NCCL_CONF: "NCCL_IB_HCA=="} if nccl else {}
    for path, settings in ucx_files(changes.host, ucx_conf, ucx).items():
        keep_settings(changes, path, settings, [])
        if "UCX_NET_DEVICES" in settings:
            lines[path] = "UCX_NET_DEVICES="
    changes.record("job-config", {"ucx_conf": ucx_conf} if ucx and ucx_conf != USUAL_UCX_CONF else None)
    reapply.persist(changes, "jobs", [renaming(values.ports, lines)] if values and lines else [])
    key_index.keep_service(changes, bool(key))


def compare_files(host: Host, options: Wanted, may_wait: bool) -> Changes:
    changes, is_present, values = Changes(host), options["state"] == "present", None
    peermem.compare(changes, is_present and options["peermem"])
    listed = listed_ports(host, options)
    try:
        if is_present and options["libraries"] and not host.booted:
            raise FabricError("An image has no ports to name.")
        if is_present and options["libraries"]:
            values = work_out(host, options, listed)
    except FabricError as error:  # A dead port must not stop the rest of the host's changes, nor shorten the list.
        if may_wait and isinstance(error, NotYet):
            changes.unmet.append(str(error))
            changes.compare_the_rest = lambda host, _given: compare_files(host, options, may_wait=False)
        else:
            changes.note_pending(f"NCCL's and UCX's files stay as they are. {str(error).rstrip('.')}", "attention")
        return changes
    if values and values.is_limited:
        changes.notes.append("The host is a limited member of the jobs' partition, and reaches only its full members.")
    keep_files(changes, options, values)
    return changes


def compare(host: Host, options: Options) -> Changes:
    return compare_files(host, read_with(read_options, options), may_wait=True)
