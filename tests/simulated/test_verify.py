import pytest
from fleet.models import WITH_STANDBY

STANDARD = {"ping", "duplicate", "ibping", "rping", "rc_pingpong", "topology"}
FULL = STANDARD | {f"{verb}_{what}" for verb in ("write", "read", "send") for what in ("bw", "lat")}


@pytest.mark.parametrize(("level", "tests"), [("standard", STANDARD), ("full", FULL)])
def test_a_sound_fabric_passes_and_is_left_as_it_was(working, level, tests):
    before = working.snapshot()
    run = working.play("verify", WITH_STANDBY, verify_level=level).unchanged()
    assert run.findings("error", "warning") == set()
    assert {(test["test"], test["status"]) for test in run.report["tests"]} == {(test, "passed") for test in tests}
    assert len(run.report["topology"]["default"]["adapters"]) == 3
    assert working.snapshot() == before


def test_a_pulled_cable_is_one_finding_on_its_host(working):
    working.pull_cable("node3")
    assert working.play("verify", WITH_STANDBY).refused().findings() == {("no_link", "node3")}
