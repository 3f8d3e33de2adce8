"""With `manage_etc_hosts`, cloud-init writes /etc/hosts from a template at each boot. So the names go there too."""

from __future__ import annotations

import re

from ..._core import blocks
from ..._core.changes import Changes
from ..._core.distribution import distribution
from ..._core.host import Host

# The system's settings, and this instance's user data and vendor data as cloud-init has merged them.
SETTINGS = (
    "/etc/cloud/cloud.cfg",
    "/etc/cloud/cloud.cfg.d/*.cfg",
    "/var/lib/cloud/instance/*cloud-config.txt",
    "/run/cloud-init/combined-cloud-config.json",
)
REWRITES = re.compile(r"""^[^#\n]*\bmanage_etc_hosts["']?\s*:\s*["']?(true|1|on|yes|template)\b""", re.I | re.M)
TEMPLATES_DIR = re.compile(r"""^\s*templates_dir:\s*["']?(/[^\s"']*)""", re.MULTILINE)
HEADER = "has configured 'manage_etc_hosts' as True"  # Of the packaged templates.


def compare_template(changes: Changes, hosts_text: str, lines: list[str]) -> None:
    """Any source that asks for the rewriting counts, since lines in a template that is not used do no harm."""
    host = changes.host
    settings = "\n".join(host.read(path) or "" for path in host.glob(*SETTINGS))
    if not settings or not host.exists(template := template_path(host, settings)):
        return
    rewrites = (HEADER in hosts_text or REWRITES.search(settings)) and not host.exists("/etc/cloud/cloud-init.disabled")
    blocks.keep(changes, template, lines if rewrites else [])


def template_path(host: Host, settings: str) -> str:
    folder = ["/etc/cloud/templates", *TEMPLATES_DIR.findall(settings)][-1].rstrip("/")
    family = distribution(host).family
    return f"{folder}/hosts.{'redhat' if family == 'el' else family}.tmpl"
