"""A misspelt key on the controller fails mypy."""

import re
import shutil
import subprocess

from lab.places import PROJECT

TYPOS = {
    "_run/gate/outlook.py": ('drift["unfit"]', 'drift["unfitt"]'),
    "_run/steps/reporting.py": ("state.upgrade.notes", "state.upgrade.note"),
    "_verify/cable_ends.py": ('port["guid"]', 'port["giud"]'),
    "_model/host_networks.py": ("network.gateway6 not in", "network.gatway6 not in"),
    "_partitions/membership.py": ('["connected_through"]', '["connected_thru"]'),
    "_report/terminal.py": ('port["subnet_manager"]', 'port["subnet_managers"]'),
}


def test_a_planted_typo_is_found(tmp_path):
    shutil.copytree(PROJECT / "plugins", tmp_path / "plugins")
    for name, (right, wrong) in TYPOS.items():
        path = tmp_path / "plugins/plugin_utils" / name
        path.write_text(path.read_text().replace(right, wrong))
    argv = ["mypy", "--config-file", PROJECT / "pyproject.toml", "plugins/plugin_utils"]
    output = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True, check=False).stdout
    assert set(re.findall(r"^plugins/plugin_utils/(\S+):\d+: error", output, re.MULTILINE)) == set(TYPOS), output
