"""What a run tells the person who started it."""

from fleet.models import WITH_STANDBY

LIMITS = "/etc/security/limits.d/99-fabricops-rdma.conf"


def test_the_summary_says_what_changed_and_which_managers_were_restarted(working):
    model = {**WITH_STANDBY, "fabric_memlock": "64G", "fabric_opensm_options": {"routing_engine": "updn"}}
    run = working.play("site", model).passed()
    assert f"CHANGED\n  node[1-3]: memlock: update {LIMITS}" in run.text
    assert "SUBNET MANAGERS\n  node[1-2]: restarted\n" in run.text
    assert "Keep the failure" not in run.text
    assert "Validating" not in run.text


def test_drift_shows_the_differing_line(working):
    host = working.host("node2")
    host.write(LIMITS, host.read(LIMITS).replace("* - memlock unlimited", "* - memlock 64"))
    working.play("drift", WITH_STANDBY).refused("it has `* - memlock 64` in place of `* - memlock unlimited`")


def test_a_run_that_skips_verification_does_not_say_passed(working):
    run = working.play("site", WITH_STANDBY, "--skip-tags", "verify").passed()
    assert ("site NOT VERIFIED" in run.text, "passed" in run.text, run.report["level"]) == (True, False, None)
    assert "<h1>site NOT VERIFIED</h1>" in (working.output / "site.html").read_text()
    assert "no traffic was tested" in (working.output / "site.xml").read_text()


def test_virtual_functions_need_a_manager_that_serves_them(working):
    run = working.play("drift", {**WITH_STANDBY, "fabric_sriov": 4})
    assert run.findings("warning") == {("virtual_functions_unserved", None)}
