"""What would keep the collection's modules from loading at the next boot, or give them other parameters."""

from __future__ import annotations

import fnmatch
import re
from typing import NamedTuple

from ..._core import callers
from ..._core.changes import Changes
from ..._core.host import Host
from ..._host import modprobe
from ..._host.next_boot import command_line, files, units

LOADER = "systemd-modules-load.service"
PROTOCOLS_LIST = "/etc/modules-load.d/fabricops-rdma-protocols.conf"
# NVIDIA's service loads these by name, which no blacklist prevents.
OPENIBD_SWITCHES = {
    "MLX4_LOAD": ("mlx4_core", "mlx4_ib"),
    "MLX5_LOAD": ("mlx5_core", "mlx5_ib"),
    "UMAD_LOAD": ("ib_umad",),
    "UVERBS_LOAD": ("ib_uverbs",),
    "IPOIB_LOAD": ("ib_ipoib",),
    "RDMA_UCM_LOAD": ("rdma_ucm",),
}


class Directive(NamedTuple):
    source: str
    verb: str  # modprobe.d's, or `refuse` for the kernel's own blacklist.
    module: str
    rest: str
    remedy: str = "Remove that line"
    path: str | None = None  # Of a modprobe.d file.

    def is_for(self, name: str) -> bool:
        if self.verb in ("install", "alias"):
            return fnmatch.fnmatchcase(name, self.module)
        return name == self.module

    @property
    def parameters(self) -> dict[str, str]:
        return modprobe.parse_options(f"{self.verb} {self.module} {self.rest}").get(self.module, {})


def parse(path: str, text: str | None) -> list[Directive]:
    rows = [[*line.split(None, 2), ""] for line in files.lines_of(text)]
    return [Directive(path, row[0], row[1].replace("-", "_"), row[2], path=path) for row in rows if len(row) > 2]


def from_command_line(host: Host) -> list[Directive]:
    found = []
    for argument in command_line.arguments(host):
        verb = {"modprobe.blacklist": "blacklist", "module_blacklist": "refuse"}.get(argument.key)
        module, dot, parameter = argument.key.partition(".")
        if verb:
            names = argument.value.replace("-", "_").split(",")
            found += [Directive(argument.source, verb, name, "", argument.remedy) for name in names]
        elif dot:
            setting = f"{parameter}={argument.value or 1}"
            found.append(Directive(argument.source, "options", module, setting, argument.remedy))
    return found


def read_directives(host: Host) -> list[Directive]:
    """All of them, in the order in which modprobe reads them."""
    found = []
    for path in files.layered(host, "modprobe.d"):
        found += parse(path, host.read(path))
    return found + from_command_line(host)


def confirmed(host: Host, suspects: list[Directive]) -> list[Directive]:
    """Leave out the lines of files that modprobe does not read. Which folders it reads depends on its build."""
    if not any(entry.path for entry in suspects):
        return suspects
    # With a kernel that is not there it leaves out the aliases of every module, which are megabytes.
    shown = host.run(["modprobe", "--showconfig", "--set-version", "none"], check=False)
    if not shown.ok:
        return suspects
    known = {(entry.verb, entry.module) for entry in parse("", shown.out)}
    return [entry for entry in suspects if not entry.path or (entry.verb, entry.module) in known]


def is_held_by(host: Host, name: str, modules: set[str]) -> bool:
    """Whether one of the modules depends on this loaded one, directly or through others."""
    holders = host.names(f"/sys/module/{name}/holders")
    return any(holder in modules or is_held_by(host, holder, modules) for holder in holders)


def loaded_by_openibd(host: Host) -> set[str]:
    switched_on = {
        entry.key for entry in files.assignments(host, "/etc/infiniband/openib.conf") if entry.value == "yes"
    }
    if "ONBOOT" not in switched_on or not units.is_enabled(host, "openibd.service"):
        return set()
    loaded: set[str] = set()
    for switch in switched_on:
        loaded.update(OPENIBD_SWITCHES.get(switch, ()))
    return loaded


def still_loads(command: str, name: str) -> bool:
    """Whether an `install` command loads the module after all, as the distributions' and NVIDIA's wrappers do."""
    loads = re.search(r"\binsmod\b|\bmodprobe\b.*\s(--ignore-install|-[a-z]*i[a-z]*)\b", command)
    return bool(loads) and name in command.replace("-", "_")


def barring(host: Host, directives: list[Directive], modules: set[str]) -> dict[Directive, str]:
    """Give each line that bars a module, with what it does."""
    loaded = set(host.names("/sys/module"))
    # A blacklist does not stop a module that another depends on.
    unlisted = modules - {entry.module for entry in directives if entry.verb == "blacklist"}
    found, installed = {}, set()
    for entry in directives:
        if entry.verb not in ("blacklist", "refuse", "install", "alias"):
            continue
        for name in sorted(filter(entry.is_for, modules | loaded)):
            is_needed = name in modules or is_held_by(host, name, modules)
            if entry.verb == "blacklist" and name in modules:
                if not is_held_by(host, name, unlisted) and name not in loaded_by_openibd(host):
                    found[entry] = f"blacklists {name}"
            elif entry.verb == "refuse" and is_needed:
                found[entry] = f"blacklists {name}"
            elif entry.verb == "install" and is_needed and name not in installed:
                installed.add(name)  # Only the first counts.
                if not still_loads(entry.rest, name):
                    found[entry] = f"has an `install` command in the place of {name}"
            elif entry.verb == "alias" and name in modules and entry.rest.replace("-", "_") != name:
                found[entry] = f"makes {name} an alias of {entry.rest}"
    return found


def is_newer_than_boot(host: Host, entry: Directive) -> bool:
    """Whether this boot has not had the line yet."""
    if not entry.path:
        key, _equals, value = f"{entry.module}.{entry.rest}".partition("=")
        return not any((now.key, now.value or "1") == (key, value) for now in command_line.running(host))
    status, booted_at = host.stat(entry.path), command_line.booted_at(host)
    return bool(status and booted_at and status.st_ctime > booted_at)


def overruling(
    host: Host, directives: list[Directive], modules: set[str], settings: dict[str, dict[str, str]], our_file: str
) -> dict[Directive, str]:
    """Give each line that has the last word on a parameter, and another value than the model or the running module."""
    last = {}
    for entry in directives:
        for key in entry.parameters:
            last[entry.module, key] = entry
    found = {}
    for (name, key), entry in last.items():
        value, wanted = entry.parameters[key], settings.get(name, {}).get(key)
        if wanted is not None:
            is_later = not entry.path or files.comes_after(entry.path, our_file)
            if is_later and not modprobe.same_value(wanted, value):
                found[entry] = f"sets {key} of {name} to {value}, which overrules {callers.THE_MODEL}'s {wanted}"
        elif name in modules and entry.path != our_file:
            live = host.value(f"/sys/module/{name}/parameters/{key}")
            # A value that this boot has had already differs only because the driver adjusts it.
            if live is not None and not modprobe.same_value(value, live) and is_newer_than_boot(host, entry):
                change = f"would change {key} of {name} from {live} to {value}"
                found[entry] = f"{change}, which {callers.THE_MODEL} does not ask for"
    return found


def note_obstacles(changes: Changes, modules: list[str], settings: dict[str, dict[str, str]], our_file: str) -> None:
    host = changes.host
    if not host.booted:
        return
    listed = [*modules, *files.lines_of(host.read(PROTOCOLS_LIST))]
    real_names = {modprobe.real_name(host, name) for name in listed}
    needed = {name for name in real_names if name}
    directives = read_directives(host)
    found = {
        entry: f"{does}, so it would not load at boot" for entry, does in barring(host, directives, needed).items()
    }
    found.update(overruling(host, directives, needed, settings, our_file))
    problems = [f"{entry.source} {found[entry]}. {entry.remedy}" for entry in confirmed(host, list(found))]
    if listed:
        problems += units.problems(host, LOADER, "load the RDMA modules")
    files.ask_attention(changes, problems)
