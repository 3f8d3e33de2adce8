"""The persistent side of a change of interfaces."""

from __future__ import annotations

from typing import Callable

from ..._core.changes import Changes
from ..._fabric.interface import SHARED_SUBNET_SETTINGS, Interface, in_order
from .providers.base import Provider, Rival
from .providers.default_child import READ_AT_BOOT_ONLY

SYSCTL = "/etc/sysctl.d/90-fabricops-rdma.conf"


def edit_host_files(changes: Changes, provider: Provider, rivals: list[Rival], needed: bool) -> None:
    """Cut adopted configuration out of the host's own files, after a backup."""
    host = changes.host
    edits: list[tuple[str, Callable[[str], str | None]]] = [(rival.path, rival.without) for rival in rivals]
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


def write_files(
    changes: Changes,
    provider: Provider,
    old_provider: Provider,
    wanted: dict[str, Interface],
    recorded: dict[str, Interface],
    spared: set[str],
) -> set[str]:
    """Return the interfaces that must follow new files, by name. `spared` files are the site's, by any name."""
    rendered = {entry.name: provider.render(entry, wanted) for entry in in_order(list(wanted.values()))}
    kept = {path for files in rendered.values() for path in files} | spared
    for entry in recorded.values():
        for path in old_provider.render(entry, recorded):
            if path not in kept:
                for unwanted in (path, *old_provider.copies_of(path)):
                    changes.file(unwanted, None)
    rewritten = set()
    for name, files in rendered.items():
        for path, text in files.items():
            is_changed = path not in spared and changes.file(path, text, provider.file_mode(path))
            if is_changed and not path.startswith(READ_AT_BOOT_ONLY):
                rewritten.add(name)
            provider.mend_owner(changes, path)
    # With slashes, since a child's name has a dot. udev applies these when the interface appears.
    settings = [
        f"-net/ipv4/conf/{name}/{key} = {value}"
        for name in sorted(wanted)
        for key, value in SHARED_SUBNET_SETTINGS.items()
        if wanted[name].table
    ]
    changes.config(SYSCTL, settings)
    return rewritten
