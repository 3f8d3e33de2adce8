# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
from __future__ import annotations

DOCUMENTATION = r"""
name: _options
author: fabricops (@fabricops)
version_added: 1.1.0
short_description: Private to the collection's roles
description:
  - Turns a role's variable, in any spelling that the model takes, into a module's options.
  - It may change in any release.
positional: module, previews, its_preview
options:
  _input:
    description: The variable's value.
    type: raw
    required: true
  module:
    description: The module's name.
    type: str
    required: true
  previews:
    description: What opensm returned in check mode on the hosts of the play. These become its peers.
    type: list
    elements: dict
  its_preview:
    description: This host's among the previews.
    type: dict
"""

EXAMPLES = r"""
- name: Show the options that a bare limit stands for
  ansible.builtin.debug:
    msg: "{{ '64G' | fabricops.rdma._options('memlock') }}"
"""

RETURN = r"""
_value:
  description: The options, or V(false) if the module is not to run.
  type: raw
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

from ansible.errors import AnsibleFilterError

if TYPE_CHECKING:
    from ..plugin_utils._model.subject_options import Options
    from ..plugin_utils._roles.results import Outcome


def options(
    raw: object, module: str, previews: list[Outcome] | None = None, its_preview: Outcome | None = None
) -> Options | bool:
    # This refuses an old controller. At the top of the file, Ansible would only say that it cannot load the filter.
    from ..plugin_utils import _ansible  # noqa: F401  # pylint: disable=unused-import

    # isort: split
    from ..module_utils._core.errors import FabricError
    from ..module_utils._subjects.table import subject_named
    from ..plugin_utils._roles.results import peers_among
    from ..plugin_utils._roles.variables import role_options, variable_of

    peers = None if previews is None else peers_among(previews, its_preview or {})
    try:
        found = role_options(module, raw, variable_of(subject_named(module)), peers)
    except FabricError as error:
        raise AnsibleFilterError(str(error)) from error
    return False if found is None else found


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"_options": options}
