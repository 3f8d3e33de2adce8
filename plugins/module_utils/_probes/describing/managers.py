"""The running subnet managers' configuration, whoever wrote it."""

from __future__ import annotations

import re

from ..._core import processes
from ..._core.errors import FabricError
from ..._core.host import Host
from ..._core.shapes import DescribedManager, Links
from ..._fabric import opensm_settings, partitions_file
from ..._fabric.partitions import open_default
from ..._fabric.ports import managed_ports
from ..._host.opensm import dry_run
from ..._host.opensm.launch import launch_of
from ..._host.opensm.layout import installed_planes


def read_settings_file(text: str, path: str) -> dict[str, str]:
    for number, line in enumerate(text.splitlines(), 1):
        for name, value in opensm_settings.parse(line).items():
            try:
                if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
                    raise ValueError("expected an option's name, a space, and its value")
                opensm_settings.value_text(name, value or None)
            except ValueError as error:
                raise FabricError(f"{path}, line {number}: {error}. Correct the file.") from error
    return {name: value for name, value in opensm_settings.parse(text).items() if value}


def bound_port(facts: Links, configured_guid: str) -> str | None:
    """The GUID of the daemon's port. Told none, opensm takes the first that has a link."""
    running = [port["guid"] for port in managed_ports(facts) if port["runs_subnet_manager"]]
    named = [port["guid"] for port in managed_ports(facts) if opensm_settings.same_value(configured_guid, port["guid"])]
    return next(iter(named + running), None)


def secrets_in_use(configured: dict[str, str], defaults: dict[str, str]) -> list[str]:
    given = [name for name in opensm_settings.SECRETS if name in configured]
    return [name for name in given if not opensm_settings.same_value(configured[name], defaults.get(name, "0"))]


def options_for_the_model(effective: dict[str, str], given: dict[str, str], defaults: dict[str, str]) -> dict[str, str]:
    """Those that the site gave, that differ from opensm's defaults, and that the collection does not set itself."""
    options = {}
    for name, value in effective.items():
        if name in (*opensm_settings.SET_BY_THE_COLLECTION, "log_file"):
            continue
        if name in given and value != defaults.get(name):
            options[name] = value
    return options


def describe_manager(host: Host, facts: Links, pid: int) -> DescribedManager:
    path, rules_path, overrides, unknown_arguments = launch_of(host, pid)
    configured = {**read_settings_file(host.text(path) or "", path), **overrides}
    defaults = dry_run.effective_settings(host, {})[0]
    # Keys stay on the host, and opensm would send them to syslog.
    plain = {name: value for name, value in configured.items() if name not in opensm_settings.SECRETS}
    effective = dry_run.effective_settings(host, plain)[0]
    unexpressed = [
        f"opensm has {name}, which is not copied. Add it to fabric_opensm_options from a vault"
        for name in secrets_in_use(configured, defaults)
    ]
    unexpressed += [f"{path} has {name}, which the installed opensm ignores" for name in plain if name not in effective]
    if unknown_arguments:
        unexpressed.append(f"opensm runs with the arguments {' '.join(unknown_arguments)}")
    rules = host.text(rules_path)
    return {
        "guid": bound_port(facts, configured.get("guid", "0")),
        "plane": next((plane for plane, layout in installed_planes(host).items() if layout.settings == path), None),
        "priority": int(effective.get("sm_priority", "0"), 0),
        "options": options_for_the_model(effective, plain, defaults),
        "partitions": [open_default()] if rules is None else partitions_file.parse(rules, rules_path),
        "unexpressed": unexpressed,
    }


def describe_managers(host: Host, facts: Links) -> list[DescribedManager]:
    return [describe_manager(host, facts, process.pid) for process in processes.running(host, "opensm")]
