"""The kernel's command line: this boot's, and what the boot loader is set to give the next."""

from __future__ import annotations

import itertools
import re
from typing import NamedTuple

from ..._core.host import Host
from .files import assignments, lines_of

RUNNING = "/proc/cmdline"
GRUB_VARIABLES = ("GRUB_CMDLINE_LINUX", "GRUB_CMDLINE_LINUX_DEFAULT")


class Argument(NamedTuple):
    path: str
    key: str  # To the kernel, '-' and '_' in it are the same.
    value: str

    @property
    def source(self) -> str:
        return "the kernel command line" if self.path == RUNNING else f"the kernel command line in {self.path}"

    @property
    def remedy(self) -> str:
        if self.path == RUNNING:
            return "Take it out of the boot loader's configuration, and reboot"
        return "Take it out, and update the boot loader"


def parse(path: str, text: str) -> list[Argument]:
    pairs = (word.partition("=") for word in re.sub("[\"']", " ", text.replace('="', "=")).split())
    return [Argument(path, key.replace("-", "_"), value) for key, _equals, value in pairs]


def running(host: Host) -> list[Argument]:
    return parse(RUNNING, host.value(RUNNING) or "")


def from_grub_defaults(host: Host) -> list[Argument]:
    """The arguments in GRUB's defaults. Those are shell: an assignment replaces earlier ones unless it quotes them."""
    variables: dict[str, list[Argument]] = {name: [] for name in GRUB_VARIABLES}
    for entry in assignments(host, "/etc/default/grub", *host.glob("/etc/default/grub.d/*.cfg")):
        name = entry.key.rstrip("+").rpartition(" ")[2]
        if name in variables:
            appends = entry.key.endswith("+") or re.search(rf"\$\{{?{name}\b", entry.value)
            earlier = variables[name] if appends else []
            variables[name] = earlier + parse(entry.path, entry.value.partition(" #")[0])
    return list(itertools.chain.from_iterable(variables.values()))


def configured(host: Host) -> list[Argument]:
    """The arguments that the boot loader's files have for the next boot."""
    found = from_grub_defaults(host)
    found += parse("/etc/kernel/cmdline", " ".join(lines_of(host.read("/etc/kernel/cmdline"))))
    # grubby writes here. The entries of other kernels, such as the rescue one, are not what boots.
    for path in host.glob(f"/boot/loader/entries/*{host.kernel}.conf"):
        options = " ".join(line for line in lines_of(host.read(path)) if line.startswith("options"))
        found += parse(path, options)
        if "$kernelopts" not in options:
            continue
        for entry in assignments(host, "/boot/grub2/grubenv"):
            if entry.key == "kernelopts":
                found += parse(entry.path, entry.value)
    return found


def arguments(host: Host) -> list[Argument]:
    """This boot's and the next one's, each once, from a file if one has it. A boot server's are in no file."""
    found: dict[tuple[str, str], Argument] = {}
    for argument in configured(host) + running(host):
        found.setdefault((argument.key, argument.value), argument)
    return list(found.values())


def booted_at(host: Host) -> int | None:
    match = re.search(r"^btime (\d+)", host.read("/proc/stat") or "", re.MULTILINE)
    return int(match[1]) if match else None
