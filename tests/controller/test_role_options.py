import pytest

from plugins.module_utils._core.errors import FabricError
from plugins.plugin_utils._roles.variables import role_options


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
