"""What Mitogen is kept from doing. Scenario mitogen shows each on the real one."""

import re
from types import SimpleNamespace

import pytest
from ansible.errors import AnsibleConnectionFailure
from ansible.playbook.play_context import PlayContext
from ansible.plugins.loader import connection_loader
from lab.places import PROJECT

from plugins.action.ipoib import ActionModule
from plugins.plugin_utils._ansible.under_mitogen import make_safe

MASTERS, STANDBYS = ({"discovered_interpreter_python": f"/usr/bin/python3.{minor}"} for minor in (12, 9))


def test_a_module_is_not_forked():
    task_vars = {"mitogen_task_isolation": "fork", "ansible_facts": MASTERS}
    make_safe(task_vars, None)
    assert task_vars == {"ansible_facts": MASTERS}


def test_a_standby_is_asked_with_its_own_python():
    task_vars = {"ansible_facts": MASTERS, "ansible_delegated_vars": {"node2": {"ansible_facts": STANDBYS}}}
    make_safe(task_vars, "node2")
    assert task_vars["ansible_facts"] == STANDBYS


@pytest.mark.parametrize("admits_new_logins", [True, False])
def test_a_change_is_confirmed_only_by_a_login_that_shares_no_connection(admits_new_logins):
    connection = connection_loader.get("ssh", PlayContext())
    connection.set_options(var_options={"ansible_ssh_extra_args": "-o ControlPath=/run/shared"})
    connection.reset = lambda: None  # As under Mitogen, the shared one lives on.

    def execute(_command):
        if connection.get_option("ssh_extra_args").endswith(" -S none") and not admits_new_logins:
            raise AnsibleConnectionFailure("timed out")
        return {"rc": 0}

    action = ActionModule(SimpleNamespace(), connection, None, None, None, None)
    action._low_level_execute_command = execute
    assert action.confirm("/run/unconfirmed") == admits_new_logins
    assert connection.get_option("ssh_extra_args") == "-o ControlPath=/run/shared"


@pytest.mark.parametrize("path", sorted(PROJECT.glob("plugins/modules/*.py")), ids=lambda path: path.stem)
def test_mitogen_takes_each_module_for_python(path):
    """It would run any other as a script, in which the imports fail. The pattern is its NewStylePlanner's."""
    source = path.read_text()
    assert "def main(" not in source or re.search(r"from ansible(?:_collections|\.module_utils)\.", source)
