def test_site_with_the_discovered_model_changes_nothing(working):
    before = working.snapshot()
    working.play("discover", {}).unchanged()
    working.play("site", {}, "-i", working.output / "discovered").unchanged()
    assert working.snapshot() == before
    assert working.disruptions() == []
