"""Debian's own way of starting opensm: one unit that starts an instance for each port."""

import re

LAUNCHER = "/usr/libexec/opensm-on-each-port"  # In the package it is a line of shell in the unit.
MAIN_UNIT = f"[Service]\nType=oneshot\nExecStart={LAUNCHER}\n[Install]\nWantedBy=network-online.target"
INSTANCE_UNIT = (
    "[Unit]\nPartOf=opensm.service\n[Service]\nExecStart=/usr/sbin/opensm --guid %I --log_file /var/log/opensm.%I.log"
)
PACKAGED_FILES = (
    ("/lib/systemd/system/opensm.service", MAIN_UNIT),
    ("/lib/systemd/system/opensm@.service", INSTANCE_UNIT),
    ("/etc/default/opensm", "PORTS=ALL"),
)


def instances(host):
    ports = re.findall(r'^PORTS="?([^"\n]*)', host.read("/etc/default/opensm"), re.MULTILINE)[-1]
    if ports == "NONE":
        return []
    guids = [f"0x{guid:016x}" for guid in host.live.devices] if ports == "ALL" else ports.split()
    return [f"opensm@{guid}.service" for guid in guids]
