"""nmcli."""

from .. import links
from ..errors import Exit, Unsimulated
from . import network_manager
from .arguments import read


def profile_with(host, uuid):
    if uuid not in host.live.profiles:
        raise Exit(10, f"Error: unknown connection '{uuid}'.")
    return host.live.profiles[uuid]


def show(host, fields):
    lines = []
    for profile in host.live.profiles.values():
        device = network_manager.device_of(host, profile) or ""
        values = {"UUID": profile.uuid, "TYPE": profile.type, "DEVICE": device, "FILENAME": profile.path}
        lines.append(":".join(values[field] for field in fields.split(",")) + "\n")
    return "".join(lines)


def up(host, profile):
    link = network_manager.make_link(host, profile)
    if link:
        links.set_up(host, link, False)  # It always does, to write the mode.
        links.set_up(host, link, True)
    if not network_manager.can_activate(host, profile, link):
        raise Exit(4, "Error: Connection activation failed: No suitable device found for this connection")
    host.live.held_down = [uuid for uuid in host.live.held_down if uuid != profile.uuid]
    network_manager.apply(host, profile, link)


def down(host, profile):
    if not network_manager.device_of(host, profile):
        raise Exit(10, f"Error: '{profile.uuid}' is not an active connection.")
    host.live.held_down.append(profile.uuid)
    network_manager.take_down(host, profile)


def reapply(host, name):
    if name not in host.live.applied:
        raise Exit(6, f"Error: Reapplying connection to device '{name}' failed: Device is not activated")
    applied = host.live.applied[name]
    profile = host.live.profiles[applied.uuid]
    if (profile.mode, profile.pkey, profile.bond) != (applied.mode, applied.pkey, applied.bond):
        raise Exit(6, f"Error: Reapplying connection to device '{name}' failed: Can't reapply changes to this setting")
    network_manager.apply(host, profile, host.live.links[name])


def nmcli(host, arguments):
    options, words = read(arguments, long=["terse", "escape=", "fields=", "wait="])
    if not network_manager.is_running(host):
        raise Exit(8, "Error: NetworkManager is not running.")
    match words:
        case ["connection", "show"] if "--terse" in options and options.get("--escape") == "no":
            return show(host, options["--fields"])
        case ["connection", "reload"]:
            network_manager.read_profiles(host)
        case ["general", "reload", "conf"]:
            network_manager.read_settings(host)
        case ["connection", "up", "uuid", uuid]:
            up(host, profile_with(host, uuid))
        case ["connection", "down", "uuid", uuid]:
            down(host, profile_with(host, uuid))
        case ["device", "reapply", name]:
            reapply(host, name)
        case ["device", "set", name, "managed", "yes"]:
            if name not in host.live.links:
                raise Exit(10, f"Error: Device '{name}' not found.")
        case _:
            raise Unsimulated("this verb")
    return ""
