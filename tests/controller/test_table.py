"""What Ansible and mypy make a subject repeat outside its row. Each failure says what to add."""

import json
import os
import subprocess
import sys
from typing import get_args

import yaml
from lab.places import PROJECT

from plugins.module_utils._core.types import ModuleName
from plugins.module_utils._subjects.table import SUBJECTS


def test_every_subject_is_a_module_name():
    for name in SUBJECTS:
        assert name in get_args(ModuleName), f'Add "{name}" to ModuleName in plugins/module_utils/_core/types.py'
    assert set(get_args(ModuleName)) == set(SUBJECTS)


def test_every_folder_with_options_has_its_row_and_its_page():
    for path in PROJECT.glob("plugins/module_utils/_subjects/*/options.py"):
        name = path.parent.name
        if (PROJECT / f"plugins/modules/_{name}.py").exists():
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
        assert has_an_action, f"Add `{name}: {{action_plugin: fabricops.rdma._change}}` to meta/runtime.yml"


def test_the_page_of_drift_info_has_every_subject(run_program):
    page, _end = json.JSONDecoder().raw_decode(run_program("ansible-doc", "--json", "fabricops.rdma.drift_info"))
    options = page["fabricops.rdma.drift_info"]["doc"]["options"]
    for name in SUBJECTS:
        assert name in options, f"Add the option {name} to DOCUMENTATION in plugins/modules/drift_info.py"
        assert options[name]["description"] == f"Options of M(fabricops.rdma.{name})."
