"""What Ansible and mypy make a subject repeat outside its row. Each failure says what to add."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from importlib import import_module
from types import NoneType, UnionType
from typing import Literal, Union, get_args, get_origin, get_type_hints, is_typeddict

import pytest
import yaml
from lab.places import PROJECT

from plugins.module_utils._core.types import ModuleName
from plugins.module_utils._subjects.table import SUBJECTS
from plugins.plugin_utils._model import modules

OPTIONS_FILES = "plugins/module_utils/_subjects/*/options.py"


def test_every_subject_is_a_module_name():
    for name in SUBJECTS:
        assert name in get_args(ModuleName), f'Add "{name}" to ModuleName in plugins/module_utils/_core/types.py'
    assert set(get_args(ModuleName)) == set(SUBJECTS)


def test_every_folder_with_options_has_its_row_and_its_page():
    for path in PROJECT.glob(OPTIONS_FILES):
        name = path.parent.name
        if (PROJECT / f"plugins/modules/__{name}.py").exists():
            continue
        assert name in SUBJECTS, f"Add a row for {name} to plugins/module_utils/_subjects/table.py"
        assert (PROJECT / f"plugins/modules/{name}.py").exists(), f"Write plugins/modules/{name}.py"


def test_ansible_sends_a_host_every_subject(tmp_path, run_program):
    """The module stops at its unknown option, before it reads anything of this machine."""
    argv = ["ansible", "localhost", "-m", "fabricops.rdma.drift_info", "-a", "unknown=1"]
    env = {**os.environ, "ANSIBLE_KEEP_REMOTE_FILES": "1", "ANSIBLE_REMOTE_TMP": str(tmp_path)}
    result = subprocess.run(argv, cwd=tmp_path, env=env, input="", capture_output=True, text=True, check=False)
    assert "Unsupported parameters" in result.stdout + result.stderr
    (sent,) = tmp_path.glob("*/AnsiballZ_drift_info.py")
    run_program(sys.executable, sent, "explode")
    (folder,) = tmp_path.glob("*/debug_dir/ansible_collections/fabricops/rdma/plugins/module_utils/_subjects")
    for name in SUBJECTS:
        advice = f"Add `from .{name} import compare as {name}` to plugins/module_utils/_subjects/table.py"
        assert (folder / name / "compare.py").exists(), advice
        assert (folder / name / "options.py").exists(), f"{name}/compare.py must import its options.py"


def test_every_subject_runs_through_an_action_of_ours():
    routes = yaml.safe_load((PROJECT / "meta/runtime.yml").read_text())["plugin_routing"]["modules"]
    for name in SUBJECTS:
        has_an_action = (PROJECT / f"plugins/action/{name}.py").exists() or "action_plugin" in routes.get(name, {})
        assert has_an_action, f"Add `{name}: {{action_plugin: fabricops.rdma.__change}}` to meta/runtime.yml"


def test_the_page_of_drift_info_has_every_subject(run_program):
    page, _end = json.JSONDecoder().raw_decode(run_program("ansible-doc", "--json", "fabricops.rdma.drift_info"))
    options = page["fabricops.rdma.drift_info"]["doc"]["options"]
    for name in SUBJECTS:
        assert name in options, f"Add the option {name} to DOCUMENTATION in plugins/modules/drift_info.py"
        assert options[name]["description"] == f"Options of M(fabricops.rdma.{name})."


PLAIN_TYPES = {"str": str, "path": str, "int": int, "float": float, "bool": bool, "raw": object}


def assert_typed_as(hint, argument, where):
    """The hint has no None here."""
    kind = argument["type"]
    if kind == "list":
        assert get_origin(hint) in (list, Sequence), f"{where} is a list"
        assert_typed_as(get_args(hint)[0], {**argument, "type": argument["elements"]}, f"{where}[]")
    elif "options" in argument:
        assert_matches(hint, argument["options"], where)
    elif kind == "dict":
        assert is_typeddict(hint) or get_origin(hint) in (dict, Mapping), f"{where} is a mapping"
    elif get_origin(hint) is Literal:
        assert set(get_args(hint)) == set(argument.get("choices", ())), f"{where} has other choices"
    else:
        assert hint is PLAIN_TYPES[kind], f"{where} is of type {kind}"


def assert_matches(options, spec, where):
    hints = get_type_hints(options)
    assert set(hints) == set(spec), f"{where} has other keys than its argument spec"
    for key, argument in spec.items():
        is_union = get_origin(hints[key]) in (Union, UnionType)
        (hint,) = set(get_args(hints[key])) - {NoneType} if is_union else [hints[key]]
        may_be_unset = "default" not in argument and not argument.get("required")
        assert is_union == (may_be_unset and hint is not object), (
            f"{where}.{key} is `| None` exactly if it may be unset"
        )
        assert_typed_as(hint, argument, f"{where}.{key}")


@pytest.mark.parametrize("name", sorted(path.parent.name for path in PROJECT.glob(OPTIONS_FILES)))
def test_a_subjects_options_are_typed_as_its_argument_spec_says(name):
    file = import_module(f"plugins.module_utils._subjects.{name}.options")
    assert_matches(file.Options, file.OPTIONS, f"{name}.Options")


@pytest.mark.parametrize("name", ["traffic.options", "subnet.survey"])
def test_a_probes_options_are_typed_as_its_argument_spec_says(name):
    file = import_module(f"plugins.module_utils._probes.{name}")
    assert_matches(file.Options, file.OPTIONS, f"{name}.Options")


def test_the_controller_takes_each_modules_options_for_that_modules_type():
    for variable, hint in get_type_hints(modules).items():
        (options,) = get_args(hint)
        assert options is SUBJECTS[getattr(modules, variable).name].import_options().Options
