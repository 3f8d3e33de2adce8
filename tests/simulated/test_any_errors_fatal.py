"""A site's ansible.cfg may set any_errors_fatal. The playbooks fail a host last all the same."""

import pytest
import yaml
from fleet.models import WITH_STANDBY
from lab.places import PROJECT


def test_no_play_takes_the_setting():
    entries = [entry for path in PROJECT.glob("playbooks/**/*.yml") for entry in yaml.safe_load(path.read_text())]
    assert {entry.get("any_errors_fatal") for entry in entries if "hosts" in entry} == {False}


@pytest.mark.parametrize(("kind", "code"), [("error", "step_failed"), ("unreachable", "host_unreachable")])
def test_the_report_blames_the_host_that_failed(working, monkeypatch, kind, code):
    monkeypatch.setenv("ANSIBLE_ANY_ERRORS_FATAL", "1")
    working.fail("node3", kind, at="memlock")
    run = working.play("site", {**WITH_STANDBY, "fabric_memlock": 4194304}).refused("site FAILED")
    assert (code, "node3") in run.findings()
    assert {host for _code, host in run.findings()} == {"node3"}
