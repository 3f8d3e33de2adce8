import re
import runpy
from types import SimpleNamespace
from typing import get_args

import pytest
import yaml
from ansible.errors import AnsibleError
from lab.places import PROJECT

from plugins.module_utils._core.errors import FabricError
from plugins.module_utils._core.shapes import Needs
from plugins.module_utils._subjects.table import SUBJECTS
from plugins.plugin_utils._ansible.actions import ChangingAction
from plugins.plugin_utils._roles.pending import warnings
from plugins.plugin_utils._roles.variables import modules_to_run, role_of, role_options, variable_of


@pytest.mark.parametrize(
    ("module", "typed", "options"),
    [
        *(("memlock", typed, None) for typed in (False, "false", "No", " off", None, "")),
        *(("memlock", typed, {}) for typed in (True, "true", "Yes", {})),
        ("memlock", "64G", {"limit": "64G"}),
        ("kernel_modules", "ib_srp, ib_iser", {"modules": ["ib_srp", "ib_iser"]}),
        ("udev_rules", '{"adopt": true}', {"adopt": "true"}),
        ("ipoib", {"networks": [], "allow_disruption": True}, {"networks": [], "allow_disruption": True}),
    ],
)
def test_a_roles_variable_takes_the_models_spellings(module, typed, options):
    assert role_options(module, typed, "variable") == options


@pytest.mark.parametrize("typed", [4, "4", {"count": 4}])
def test_one_item_stands_for_its_list(typed):
    assert [entry["count"] for entry in role_options("sriov", typed, "variable")["adapters"]] == [4]


@pytest.mark.parametrize(("module", "typed"), [("opensm", "master"), ("memlock", "plenty")])
def test_anything_else_is_refused(module, typed):
    with pytest.raises(FabricError, match="expected"):
        role_options(module, typed, "variable")


@pytest.mark.parametrize(
    ("typed", "options"),
    [
        (True, {"instances": [{"peers": ["0x1"]}]}),
        ({}, {"instances": [{"peers": ["0x1"]}]}),
        ({"priority": 3, "adopt": True}, {"adopt": True, "instances": [{"priority": 3, "peers": ["0x1"]}]}),
        ({"instances": []}, {"instances": []}),
        ({"instances": [{}]}, {"instances": [{}]}),
    ],
)
def test_opensm_without_instances_is_one_that_knows_its_peers(typed, options):
    assert role_options("opensm", typed, "variable", ["0x1"]) == options


@pytest.mark.parametrize(
    ("module", "typed", "message"),
    [
        ("kernel_modules", {"moduls": []}, "variable = 'moduls': unknown key. Did you mean 'modules'?"),
        ("ipoib", {"networks": [{"adresses": []}]}, "variable.networks[0] = 'adresses': unknown key. Did you mean"),
        ("opensm", {"priorty": 3}, "variable = 'priorty': unknown key. Did you mean 'priority'?"),
    ],
)
def test_a_misspelt_key_is_named_in_its_variable(module, typed, message):
    with pytest.raises(FabricError, match=re.escape(message)):
        role_options(module, typed, "variable")


@pytest.mark.parametrize(
    "variables", [{"rdma_host_memlock": {"limit": "plenty"}}, {"rdma_host_health_check": {"interval": "often"}}]
)
def test_a_wrong_value_is_refused_before_any_module_runs(variables):
    with pytest.raises(FabricError, match=f"^{next(iter(variables))}"):
        modules_to_run("rdma_host", variables.get)


def role_file(role, name):
    return (PROJECT / "roles" / role / name).read_text()


@pytest.mark.parametrize("subject", SUBJECTS.values(), ids=SUBJECTS)
def test_every_changing_module_is_reached_from_a_role_that_describes_it(subject):
    role, variable = role_of(subject), variable_of(subject)
    options = yaml.safe_load(role_file(role, "meta/argument_specs.yml"))["argument_specs"]["main"]["options"]
    assert variable in options, f"Add {variable} to the argument spec, the defaults and the README of role {role}"
    option = options[variable]
    description, defaults = " ".join(option["description"]), yaml.safe_load(role_file(role, "defaults/main.yml"))
    tasks = "".join(path.read_text() for path in PROJECT.glob(f"roles/{role}/tasks/*.yml"))
    assert f"M(fabricops.rdma.{subject.module})" in description
    assert f"`{variable}`" in role_file(role, "README.md")
    assert option.get("default") == defaults.get(variable)
    assert (f"fabricops.rdma.{subject.module}:" in tasks) == subject.has_its_own_task

    example = yaml.safe_load(re.search(r"For example C\((.*)\)", description)[1])
    if subject.has_its_own_task:
        assert role_options(subject.module, example, variable)
    else:
        assert list(modules_to_run(role, {variable: example}.get)) == [subject.module]
        assert "fabricops.rdma.__converge:" in tasks
        assert defaults[f"{variable}_result"]["skipped"]


REMEDIES = {  # Of a module, and of its role.
    "reboot": (
        " Reboot the host: the result has reboot_required.",
        " Reboot the host, or set rdma_host_allow_reboot: true.",
    ),
    "disruption": (" set allow_disruption to true.", " set rdma_host_hca_config.allow_disruption to true."),
    "adopt": (" set adopt to true.", " set rdma_host_hca_config.adopt to true."),
    "flash": (" set allow_flash to true.", " set rdma_host_hca_config.allow_flash to true."),
    "attention": (" it waits.", " it waits."),
}


@pytest.mark.parametrize("needs", get_args(Needs))
@pytest.mark.parametrize("in_role", [False, True])
def test_whatever_is_pending_is_a_warning_in_the_callers_names(needs, in_role):
    (text,) = warnings("node1", SUBJECTS["hca_config"], [{"what": "it waits", "needs": needs}], in_role, "not allowed")
    assert text.startswith("node1: ")
    assert text.endswith(REMEDIES[needs][in_role])


@pytest.mark.parametrize(
    ("module", "reboot", "remedy"),
    [
        ("rdma_stack", "not allowed", "set rdma_stack_allow_reboot"),
        ("hca_config", "done", "powered off and on"),
        ("udev_rules", "not allowed", "rdma_host_udev_rules_result has reboot_required"),
        ("udev_rules", "done", "rdma_host_udev_rules_result has reboot_required"),
    ],
)
def test_consent_to_a_reboot_is_named_only_where_it_would_help(module, reboot, remedy):
    (text,) = warnings("node1", SUBJECTS[module], [{"what": "it waits", "needs": "reboot"}], True, reboot)
    assert remedy in text


def test_an_old_controller_is_told_what_to_install(monkeypatch):
    monkeypatch.setattr("ansible.release.__version__", "2.15.13")
    with pytest.raises(AnsibleError, match=r"needs ansible-core 2\.16 or later, and this is 2\.15\.13"):
        runpy.run_path(str(PROJECT / "plugins/plugin_utils/_ansible/__init__.py"))


def test_a_task_outside_the_playbooks_finds_a_newer_python():
    class Action(ChangingAction):
        run = None

        def change(self, _tmp, task_vars):
            if task_vars["ansible_facts"].get("discovered_interpreter_python") == "/usr/bin/python3.11":
                return {"changed": True}
            return {"failed": True, "module_stderr": "SyntaxError: future feature annotations is not defined"}

    action = Action(SimpleNamespace(), SimpleNamespace(close=lambda: None), None, None, None, None)
    action._low_level_execute_command = lambda _script, sudoable: {"stdout": "/usr/bin/python3.11\n"}
    result = action.change_with_a_fit_python(None, {"ansible_facts": {}})
    assert result == {"changed": True, "ansible_facts": {"discovered_interpreter_python": "/usr/bin/python3.11"}}
