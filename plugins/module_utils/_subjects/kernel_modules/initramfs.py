"""A module that the initramfs loads takes its parameters from the copy of modprobe.d in there."""

from __future__ import annotations

import re
from functools import partial
from typing import TypedDict

from ..._core import stored
from ..._core.changes import Changes
from ..._core.errors import FabricError
from ..._core.host import Host
from ..._host.initramfs.generators import Dracut, Generator, installed_generator
from ..._host.initramfs.image import NEW_IMAGE, listing_of, maker_of, modules_in, rebuild, rebuild_with, stamp
from ..._host.kernels import boot_kernel, installed_kernels
from ..._host.modprobe import PARAMETERS
from ..._host.module_directives import parse
from ..._host.next_boot.problems import keeps_its_files

RECORD = "initramfs-parameters"
DRACUT_CONF = "/etc/dracut.conf.d/90-fabricops-rdma-parameters.conf"
UPDATE_CONF = "/etc/initramfs-tools/update-initramfs.conf"


class Record(TypedDict, total=False):
    """The last image that was seen to be right. Listing one takes seconds, and this spares that."""

    image: str | None  # None while the host has never had parameters.
    image_stamp: list[int]
    file_stamp: list[int]  # Of the file of parameters, then.


def lines_by_module(text: str) -> set[tuple[str, str, str]]:
    return {(entry.module, entry.verb, entry.rest) for entry in parse(PARAMETERS, text)}


def stale_modules(generator: Generator, image: str, listing: str, lines: list[str]) -> list[str]:
    """The image's modules of which its copy of the file says something else than the lines."""
    copy = generator.read_packed(image, PARAMETERS) if PARAMETERS[1:] in listing else ""
    differing = lines_by_module(copy) ^ lines_by_module("\n".join(lines))
    return sorted({module for module, _verb, _rest in differing} & modules_in(listing))


def is_known_to_be_right(host: Host, record: Record, image: str) -> bool:
    """Whether it is the image that was seen, or was built since, from the same file."""
    noted, built = stamp(host, stored.record_path(RECORD)), stamp(host, image)
    if not noted or record.get("file_stamp") != stamp(host, PARAMETERS):
        return False
    return (record.get("image"), record.get("image_stamp")) == (image, built) or built[1] > noted[1]


def next_kernel(host: Host) -> str:
    """Asking the boot loader costs a process, which a host with one kernel is spared."""
    kernels = installed_kernels(host)
    chosen = boot_kernel(host) if len(kernels) > 1 else None
    if not chosen and host.booted and host.kernel in kernels:  # A default that cannot be read is seldom the newest.
        return host.kernel
    return chosen or next(iter(kernels), host.kernel)


def forbids_updates(generator: Generator) -> bool:
    says_no = re.search(r"""^update_initramfs=["']?no\b""", generator.host.read(UPDATE_CONF) or "", re.MULTILINE)
    return bool(says_no) and not isinstance(generator, Dracut)


def plan_rebuild(changes: Changes, generator: Generator, kernel: str, lines: list[str], stale: list[str]) -> None:
    host, image = changes.host, generator.image(kernel)
    before = stamp(host, image)

    def check(listing: str) -> None:
        if lacking := stale_modules(generator, NEW_IMAGE, listing, lines):
            raise FabricError(f"{generator.name} does not pack the new parameters of {', '.join(lacking)}.")

    def follow_the_restored_files() -> None:
        if stamp(host, image) != before:
            rebuild_with(generator, kernel, [])

    summary = f"rebuild {image}, which has old parameters of {', '.join(stale)}"
    changes.add(summary, partial(rebuild, generator, kernel, check), lambda: None)
    changes.recovery.append(follow_the_restored_files)


def compare_image(changes: Changes, lister: Generator, kernel: str, lines: list[str]) -> list[str] | None:
    """Give the modules for which the image is to be rebuilt. None if it needs attention instead."""
    image = lister.image(kernel)
    listing = listing_of(lister, image)
    if not listing:
        if lines:
            changes.note_pending(f"`{lister.lister} {image}` fails, so its parameters cannot be told", "attention")
        return None
    generator = maker_of(lister, listing)
    stale = stale_modules(generator, image, listing, lines)
    if stale and forbids_updates(generator):
        what = f"{image} has old parameters of {', '.join(stale)}, and {UPDATE_CONF} forbids updates. Rebuild it"
        changes.note_pending(what, "attention")
        return None
    if stale:
        plan_rebuild(changes, generator, kernel, lines, stale)
    return stale


def compare_files(changes: Changes, lines: list[str]) -> bool:
    is_changing = changes.config(PARAMETERS, lines)
    # By itself dracut packs /etc/modprobe.d only into a host-only image.
    include = [f'install_optional_items+=" {PARAMETERS} "'] if lines and changes.host.has(Dracut.program) else []
    return changes.config(DRACUT_CONF, include) or is_changing


def compare(changes: Changes, lines: list[str], *, was_managed: bool, stays_managed: bool) -> list[str]:
    """Keep the file of parameters, and its copy in the next boot's image. Give the modules whose copy is stale."""
    host, is_changing = changes.host, compare_files(changes, lines)
    lister, record = installed_generator(host), stored.read_record(host, RECORD, Record)

    def remember(seen: Record) -> list[str]:
        changes.record(RECORD, dict(seen) if stays_managed else None)
        return []

    if not lister or (host.booted and not keeps_its_files(host)):
        return remember({})
    may_have_had_some = bool(record.get("image")) if record else was_managed
    if not (lines or is_changing or may_have_had_some):
        return remember({"image": None})
    kernel = next_kernel(host)
    image = lister.image(kernel)
    if not host.exists(image) or (not is_changing and is_known_to_be_right(host, record, image)):
        return remember(record)
    stale = compare_image(changes, lister, kernel, lines)
    if stale == [] and not is_changing:
        return remember({"image": image, "image_stamp": stamp(host, image), "file_stamp": stamp(host, PARAMETERS)})
    return stale or []
