"""A copy of UCX's settings that outlasts an update of its RPM.

From 1.17 the RPM has /etc/ucx/ucx.conf as a plain file, which every install replaces. Those same releases go on to read
../etc/ucx/ucx.conf from their library's folder, /usr/lib64, and no package has that file.
"""

from __future__ import annotations

import os
import re

from ..._core.distribution import distribution
from ..._core.host import Host
from .options import USUAL_UCX_CONF

PATH = "/usr/etc/ucx/ucx.conf"
SECTION = re.compile(r"^\ufeff?[ \t]*\[", re.MULTILINE)


def is_needed(host: Host, ucx_conf: str) -> bool:
    """Whether an RPM may replace the file. It cannot while /usr is read-only, and dpkg keeps a file that was edited."""
    if ucx_conf != USUAL_UCX_CONF or distribution(host).family not in ("el", "suse"):
        return False
    if host.exists(PATH) or not host.exists("/usr"):
        return True
    return not os.statvfs(host.root + "/usr").f_flag & os.ST_RDONLY


def first_section(text: str) -> int:
    """The place in a ucx.conf from which its lines are conditional. Its end, if none are."""
    section = SECTION.search(text)
    return section.start() if section else len(text)


def without_conditional(settings: dict[str, object], sites_text: str) -> dict[str, object]:
    """Leave out what a section of the site's sets. UCX reads the copy later, so it would overrule that section."""
    conditional = re.findall(r"^[ \t]*(\w+)[ \t]*=", sites_text[first_section(sites_text) :], re.MULTILINE)
    return {name: value for name, value in settings.items() if name not in conditional}
