"""The persistent side of a change of interfaces."""

from __future__ import annotations

from typing import Callable, NamedTuple

from ..._core.changes import Changes
from ..._fabric.interface import Interface, in_order
from .owners import Adoption
from .providers.base import Provider

SYSCTL = "/etc/sysctl.d/90-fabricops-rdma.conf"


class Written(NamedTuple):
    interfaces: set[str]  # Those that must follow new files, by name.
    for_boot_only: int  # How many of the steps the back end need not be told of.


def edit_host_files(changes: Changes, provider: Provider, adoption: Adoption, needed: bool) -> None:
    """Cut adopted configuration out of the host's own files, after a backup."""
    host = changes.host
    edits: list[tuple[str, Callable[[str], str | None]]] = []
    for rivals in adoption.rivals.values():
        edits += [(rival.path, rival.without) for rival in rivals]
    texts: dict[str, str | None] = {}
    for path, edit in [*edits, *provider.host_edits(needed).items()]:
        text = texts.get(path, host.read(path))
        texts[path] = None if text is None else edit(text)
    for path, text in texts.items():
        if text == host.read(path):
            continue
        changes.back_up(path)
        if text is None:
            changes.file(path, None)
        else:
            changes.edit(path, text)


def remove_files(changes: Changes, provider: Provider, recorded: dict[str, Interface], kept: set[str]) -> None:
    for entry in recorded.values():
        for path in (*provider.render(entry, recorded), *provider.outdated_files(entry, recorded)):
            if path in kept:
                continue
            for unwanted in (path, *provider.copies_of(path)):
                changes.file(unwanted, None)


def shared_subnet_lines(wanted: dict[str, Interface]) -> list[str]:
    """The lines for sysctl.d, which udev applies when an interface appears. With slashes: a child's name has a dot."""
    lines = []
    for name in sorted(wanted):
        lines += [f"-{key} = {value}" for key, value in wanted[name].sysctls.items()]
    return lines


def write_files(
    changes: Changes,
    provider: Provider,
    old_provider: Provider,
    wanted: dict[str, Interface],
    recorded: dict[str, Interface],
    spared: set[str],
) -> Written:
    """Write the wanted interfaces' files, and remove the others'. `spared` files are the site's, by any name."""
    rendered = {entry.name: provider.render(entry, wanted) for entry in in_order(list(wanted.values()))}
    remove_files(changes, old_provider, recorded, kept=spared.union(*rendered.values()))
    rewritten, for_boot_only = set(), 0
    for name, files in rendered.items():
        for path, text in files.items():
            if path not in spared and provider.write(changes, path, text):
                if provider.acts_only_at_boot(path, changes.host.read(path), text):
                    for_boot_only += 1
                else:
                    rewritten.add(name)
            provider.mend_owner(changes, path)
    for_boot_only += changes.config(SYSCTL, shared_subnet_lines(wanted))
    return Written(rewritten, for_boot_only)
