# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options: {}
requirements:
  - Linux with systemd, and Python 3.8 or later
"""

    CHANGING = r"""
options:
  state:
    description: With V(absent), remove what this module made, and nothing else.
    type: str
    choices: [present, absent]
    default: present
attributes:
  check_mode:
    description: Lists the changes without making them. What cannot be known yet is returned as C(deferred).
    support: full
  diff_mode:
    description: Shows each file's difference and each other step.
    support: full
  idempotent:
    description: A second run changes nothing and restarts nothing.
    support: full
notes:
  - The module succeeds only after it has read the live state back, and undoes a change that fails.
  - Besides its own results it returns four lists. C(changes) is what it did. C(pending) is what waits, each item with
    C(what) and C(needs) (V(reboot), V(disruption), V(adopt) or V(attention)). C(deferred) is what check mode cannot
    know
    yet, and C(notes) is advice. C(reboot_required) tells whether anything pending needs a reboot.
  - Where systemd is not running, as in a chroot that builds an image, only the persistent part is written.
"""

    READING = r"""
options: {}
attributes:
  check_mode:
    description: The module changes no configuration in any mode.
    support: full
  diff_mode:
    description: There is no difference to show.
    support: N/A
"""

    DISRUPTION = r"""
options:
  allow_disruption:
    description: Consent to steps that can interrupt traffic. Without it they are returned as pending.
    type: bool
    default: false
"""

    ADOPT = r"""
options:
  adopt:
    description:
      - Consent to replacing configuration that the collection did not write. Without it that is left alone and named.
      - The replaced files are kept under C(/var/lib/fabricops-rdma/backup).
    type: bool
    default: false
"""
