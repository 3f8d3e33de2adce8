"""Modules that are built against the stack, and must follow it."""

from __future__ import annotations

from ..._core.errors import FabricError
from ..._core.host import Host
from ..._host.facts.dependents import read_dependents
from ..._host.kernels import lacking_modules
from . import dkms, logs
from .options import Wanted


def dkms_package(host: Host, module: str, kernel: str) -> str | None:
    spellings = (module, module.replace("_", "-"))
    built = host.glob(*(f"/var/lib/dkms/*/[!k]*/{kernel}/*/module/{name}.ko*" for name in spellings))
    packages = ["/".join(path.split("/")[4:6]) for path in built]
    # Several versions can be built for one kernel. A link leads to the one that is installed.
    links = host.glob(f"/var/lib/dkms/*/kernel-{kernel}-*/module")
    active = {"/".join(host.resolve(link).split("/")[-5:-3]) for link in links}
    return next((package for package in packages if package in active), next(iter(packages), None))


def find(host: Host, kernel: str) -> dict[str, str | None]:
    """Give each dependent module with its DKMS package."""
    return {entry["name"]: dkms_package(host, entry["name"], kernel) for entry in read_dependents(host, kernel)}


def commands_of(options: Wanted) -> dict[str, str]:
    return {str(name).replace("-", "_"): str(command) for name, command in options["rebuild_commands"].items()}


def to_carry_over(host: Host, options: Wanted) -> dict[str, str | None]:
    """Those of the running kernel that can be built for another."""
    found = find(host, host.kernel)
    return {name: package for name, package in found.items() if package or name in commands_of(options)}


def problems(found: dict[str, str | None], options: Wanted) -> list[str]:
    """Name each dependent module that nothing would rebuild."""
    if "dependent_modules" in options["skip_checks"]:
        return []
    return [
        f"{name} is built against the present stack, and would not load with the new one. Give a command for it in "
        "rebuild_commands, or add dependent_modules to skip_checks and rebuild it yourself."
        for name, package in found.items()
        if not package and name not in commands_of(options)
    ]


def require_built(host: Host, names: list[str], kernel: str) -> None:
    """A command that goes by `uname -r` succeeds, and leaves the kernel that boots next without the module."""
    if lacking := lacking_modules(host, kernel, names):
        raise FabricError(
            f"Kernel {kernel} will boot, and has no {', '.join(lacking)} after rebuild_commands. "
            "Make the command build for the kernel that $KERNEL names."
        )


def rebuild(host: Host, found: dict[str, str | None], options: Wanted, kernel: str) -> None:
    commands, limit = commands_of(options), options["install_timeout"]
    for package in sorted({package for name, package in found.items() if package and name not in commands}):
        dkms.rebuild(host, package, kernel, limit)
    dkms.forget_copies(host)
    for name in sorted(set(found) & set(commands)):
        result = host.run(["sh", "-c", commands[name]], check=False, timeout=limit, env={"KERNEL": kernel})
        logs.require(host, result, f"The command that rebuilds {name}")
    rebuilt = [name for name, package in found.items() if package or name in commands]
    if not rebuilt:
        return
    host.run(["depmod", kernel], timeout=limit)
    if host.booted and kernel != host.kernel and "dependent_modules" not in options["skip_checks"]:
        require_built(host, [name for name in found if name in commands], kernel)
    for entry in read_dependents(host, kernel):
        if entry["name"] in rebuilt and entry["mismatched_symbols"]:
            raise FabricError(
                f"{entry['name']} was rebuilt, but still disagrees with the stack about "
                f"{entry['mismatched_symbols'][0]}. Build it against /usr/src/ofa_kernel/default, or the kernel's own."
            )
