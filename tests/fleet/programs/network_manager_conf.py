"""NetworkManager's settings, merged as NetworkManager.conf(5) describes."""

import configparser
import io

from ..errors import Exit, Unsimulated


def read(host):
    merged = configparser.ConfigParser(interpolation=None, strict=False, delimiters="=")
    for path in host.glob("/etc/NetworkManager/NetworkManager.conf", "/etc/NetworkManager/conf.d/*.conf"):
        try:
            merged.read_string(host.read(path))
        except configparser.Error as error:
            raise Exit(7, f"Failed to read configuration: {path}: {error.message}") from error
    devices = [name for name in merged if name.startswith("device")]
    if len(devices) > 1 or any(key[-1] in "+-" for name in merged for key in merged[name]):
        raise Unsimulated("the order of [device] sections, and changes to lists")
    return merged


def ignored_carriers(host):
    """Only interfaces that are listed by their exact names."""
    for name, section in read(host).items():
        if name.startswith("device") and section.getboolean("ignore-carrier"):
            return [spec.removeprefix("interface-name:=") for spec in section["match-device"].split(",")]
    return []


def network_manager(host, arguments):
    if arguments != ["--print-config"]:
        raise Unsimulated("a daemon outside systemd")
    shown = io.StringIO()
    read(host).write(shown, space_around_delimiters=False)
    return f"# NetworkManager configuration: /etc/NetworkManager/NetworkManager.conf\n\n{shown.getvalue()}"
