"""A misspelt key, option, module or finding fails mypy, on the hosts and on the controller."""

import re
import shutil
import subprocess

import pytest
from lab.places import PROJECT

# The files in which to look, what stands there, and what is planted in its place.
TYPOS = [
    ("_run/gate/*.py", 'drift["unfit"]', 'drift["unfitt"]'),
    ("_run/**/*.py", "state.upgrade.notes", "state.upgrade.note"),
    ("_verify/*.py", 'port["guid"]', 'port["giud"]'),
    ("_model/*.py", "network.gateway6 not in", "network.gatway6 not in"),
    ("_partitions/*.py", '["connected_through"]', '["connected_thru"]'),
    ("_report/*.py", 'port["subnet_manager"]', 'port["subnet_managers"]'),
    # Consent
    ("_run/gate/orders.py", 'consents["allow_disruption"] =', 'consents["allow_disrupton"] ='),
    ("_run/gate/orders.py", "(allow_flash=True)", "(alow_flash=True)"),
    ("_run/gate/orders.py", "    may_reboot =", '    modules["ipoib"]["allow_disrupton"] = may_reboot ='),
    ("_model/slices.py", '"prune": False', '"prun": False'),
    ("_subjects/opensm/*.py", 'options["allow_disruption"]', 'options["allow_disrupton"]'),
    ("_subjects/ipoib/*.py", 'options["allow_disruption"]', 'options["allow_disrupton"]'),
    # Other options
    ("_subjects/ipoib/*.py", 'network["mtu"]', 'network["mut"]'),
    ("_fabric/interface_layout.py", 'network["mtu"]', 'network["mut"]'),
    ("_run/gate/orders.py", 'options["partial"]', 'options["partal"]'),
    ("_model/consumers.py", 'options["gateway"] =', 'options["gatway"] ='),
    ("_run/steps/testing.py", '"stop_servers": True', '"stop_server": True'),
    ("_probes/traffic/pairs.py", 'test["on_demand"]', 'test["on_demnad"]'),
    # Modules and findings
    ("_verify/accounting.py", '== "port_not_found"', '== "port_not_fuond"'),
    ("_fabric/catalogue.py", 'explains=("cable_missing",)', 'explains=("cable_mising",)'),
    ("_run/gate/*.py", 'drift.get("opensm")', 'drift.get("opensn")'),
    ("_run/steps/*.py", '["drift"].get("opensm")', '["drift"].get("opensn")'),
    ("_run/gate/orders.py", 'module == "ipoib"', 'module == "ipiob"'),
    ("_fabric/checks/*.py", 'finding("firmware_missing"', 'finding("firmware_mising"'),
    # What mypy finds only with tests/mypy_keys.py
    ("_subjects/opensm/*.py", 'options["allow_disruption"]', 'options.get("allow_disrupton")'),
    ("_run/gate/orders.py", '"adopt" in takes', '"adpot" in takes'),
    ("_run/gate/orders.py", 'in ("opensm", "opa_fm")', 'in ("opensn", "opa_fm")'),
    ("_run/gate/*.py", '"opensm" in host.seen.drift', '"opensn" in host.seen.drift'),
]


def plant(root, pattern, right, wrong):
    """Misspell the first occurrence, and give its file and line."""
    for path in sorted(root.glob(f"plugins/*_utils/{pattern}")):
        before, found, after = path.read_text().partition(right)
        if found:
            path.write_text(before + wrong + after)
            return str(path.relative_to(root)), str(before.count("\n") + 1)
    raise AssertionError(f"{pattern} no longer has {right}. Plant that typo where such code is now")


@pytest.mark.long
def test_every_planted_typo_is_found(tmp_path):
    shutil.copytree(PROJECT / "plugins", tmp_path / "plugins", ignore=shutil.ignore_patterns("__pycache__"))
    planted = {plant(tmp_path, *typo): typo for typo in TYPOS}
    assert len(planted) == len(TYPOS), "Two typos are on one line, where one could hide that the other passes"
    argv = ["mypy", "--config-file", PROJECT / "pyproject.toml", "plugins"]
    output = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True, check=False).stdout
    reported = set(re.findall(r"^(\S+):(\d+): error", output, re.MULTILINE))
    assert [typo for place, typo in planted.items() if place not in reported] == [], output
    assert {file for file, _line in reported} == {file for file, _line in planted}, output
