"""A host's RDMA configuration, for the discover playbook."""

from __future__ import annotations

from ..._core.errors import FabricError
from ..._core.host import Host
from ..._core.shapes import Configuration, Links
from ..._host import modprobe
from ..._host.facts.dependents import PART_OF_A_STACK
from .interfaces import describe_interfaces
from .managers import describe_managers


def module_options(host: Host) -> tuple[dict[str, dict[str, str]], list[str]]:
    """The options of the stack's kernel modules, and a line for each that this kernel ignores."""
    options: dict[str, dict[str, str]] = {}
    ignored = []
    for path in host.glob("/etc/modprobe.d/*.conf"):
        for name, values in modprobe.parse_options(host.read(path) or "").items():
            if not PART_OF_A_STACK.fullmatch(name):
                continue
            known = modprobe.declared_parameters(host, name) or []
            options.setdefault(name, {}).update({key: value for key, value in values.items() if key in known})
            ignored += [
                f"{path} sets {key}, which this kernel's {name} does not have" for key in values if key not in known
            ]
    return {name: values for name, values in options.items() if values}, ignored


def describe(host: Host, facts: Links) -> Configuration:
    options, ignored = module_options(host)
    names = [entry["name"] for entry in facts["interfaces"] if entry["kind"] != "ethernet"]
    configuration: Configuration = {
        "module_options": options,
        "unexpressed": ignored,
        "interfaces": describe_interfaces(host, names),
        "managers": [],
        "error": None,
    }
    try:
        configuration["managers"] = describe_managers(host, facts)
    except FabricError as error:
        configuration["error"] = str(error)
    return configuration
