from fleet.models import WITH_STANDBY


def test_teardown_needs_consent(working):
    working.play("teardown", WITH_STANDBY).refused("fabric_allow_disruption")
    assert working.events() == []


def test_teardown_removes_what_the_collection_made_and_keeps_the_packages(working):
    working.play("teardown", WITH_STANDBY, allow_disruption=True).passed()
    assert working.managers() == []
    assert [event.host for event in working.events("opensm_stop")] == ["node2", "node1"]
    for name in working.names:
        host = working.host(name)
        assert host.addresses() == {}
        assert [path for path, content in host.files("/etc").items() if "fabricops" in f"{path} {content}"] == []
        assert "rdma-core" in host.snapshot()["packages"]
