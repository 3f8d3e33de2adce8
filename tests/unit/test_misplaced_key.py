"""An opensm key under `options` is refused. Until then it must reach neither the journal nor the result."""

import pytest
from ansible.module_utils.basic import AnsibleModule
from fleet.executing import given_to_the_module

from plugins.module_utils._subjects.opensm.discreet import OpensmModule
from plugins.module_utils._subjects.opensm.options import OPTIONS


@pytest.mark.parametrize(("name", "is_shown"), [("sm_key", False), ("smkey", False), ("log_flags", True)])
def test_only_a_key_is_kept_out_of_the_journal(monkeypatch, name, is_shown):
    journal = []
    monkeypatch.setattr(AnsibleModule, "log", lambda _self, *entry, **details: journal.append((entry, details)))
    with given_to_the_module({"instances": [{"options": {name: "0xbeef"}}]}):
        module = OpensmModule(argument_spec=OPTIONS)
    assert ("0xbeef" in str(journal), "0xbeef" in module.no_log_values) == (is_shown, not is_shown)
