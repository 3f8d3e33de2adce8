"""`NetworkManager --print-config`, which merges the files as NetworkManager.conf(5) describes."""

import configparser
import io

from ..errors import Exit, Unsimulated


def network_manager(host, arguments):
    if arguments != ["--print-config"]:
        raise Unsimulated("a daemon outside systemd")
    merged = configparser.ConfigParser(interpolation=None, strict=False, delimiters="=")
    for path in host.glob("/etc/NetworkManager/NetworkManager.conf", "/etc/NetworkManager/conf.d/*.conf"):
        try:
            merged.read_string(host.read(path))
        except configparser.Error as error:
            raise Exit(7, f"Failed to read configuration: {path}: {error.message}") from error
    if any(name.startswith("device") or key[-1] in "+-" for name in merged for key in merged[name]):
        raise Unsimulated("the order of [device] sections, and changes to lists")
    shown = io.StringIO()
    merged.write(shown, space_around_delimiters=False)
    return f"# NetworkManager configuration: /etc/NetworkManager/NetworkManager.conf\n\n{shown.getvalue()}"
