"""Kernel arguments in the boot loader."""

from __future__ import annotations

from functools import partial

from ..._core.changes import Changes
from ..._core.errors import FabricError
from ..._core.host import Host

GRUB_DROP_IN = "/etc/default/grub.d/90-fabricops-rdma.cfg"
MENUS = ("/boot/grub/grub.cfg", "/boot/grub2/grub.cfg")


def written_arguments(host: Host) -> list[str]:
    if host.has("grubby"):
        return host.run(["grubby", "--info=DEFAULT"]).out.replace('"', " ").split()
    return " ".join(host.read(path) or "" for path in MENUS).split()


def update_with_grubby(host: Host, added: list[str], dropped: list[str]) -> None:
    # grubby replaces every word that has the same key, such as the site's own ip=.
    keys = {word.partition("=")[0] for word in added}
    kept = [word for word in written_arguments(host) if word.partition("=")[0] in keys and word not in dropped]
    if dropped:
        host.run(["grubby", "--update-kernel=ALL", f"--remove-args={' '.join(dropped)}"])
    if added:
        host.run(["grubby", "--update-kernel=ALL", f"--args={' '.join(kept + added)}"])


def update_arguments(host: Host, added: list[str], dropped: list[str]) -> None:
    if host.has("grubby"):
        update_with_grubby(host, added, dropped)
    elif host.has("update-grub"):
        host.run(["update-grub"], timeout=600)
    else:
        for word in dropped:
            host.run(["update-bootloader", "--del-option", word])
        for word in added:
            host.run(["update-bootloader", "--add-option", word])
        host.run(["update-bootloader", "--config"], timeout=600)


def compare_loader(changes: Changes, wanted: list[str], recorded: list[str]) -> None:
    host = changes.host
    if not wanted and not recorded:
        return
    if not any(map(host.has, ("grubby", "update-grub", "update-bootloader"))):
        raise FabricError(
            "write_boot_loader needs grubby, update-grub or update-bootloader, and this host has none. "
            f"Turn it off, and give the boot server these arguments: {' '.join(wanted)}"
        )
    if host.has("update-grub") and not host.has("grubby"):
        line = f'GRUB_CMDLINE_LINUX="$GRUB_CMDLINE_LINUX {" ".join(wanted)}"'
        changes.config(GRUB_DROP_IN, [line] if wanted else [])
    written = written_arguments(host)
    added = [word for word in wanted if word not in written]
    dropped = [word for word in recorded if word in written and word not in wanted]
    if added or dropped:
        changes.add("update the boot loader's kernel arguments", partial(update_arguments, host, added, dropped))
