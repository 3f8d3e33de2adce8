import subprocess
import sys

import pytest
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from stand_ins import sysfs

from plugins.module_utils._core import stored
from plugins.module_utils._core.errors import FabricError
from plugins.module_utils._drift import subjects
from plugins.module_utils._drift.audit import OPTIONS, audit


def survey(host, **options):
    return audit(host, ArgumentSpecValidator(OPTIONS).validate(options).validated_parameters)


@pytest.mark.parametrize("subject", subjects.SUBJECTS.values(), ids=lambda subject: subject.module)
def test_a_subject_loads_the_parts_of_one_module(subject):
    options, compare = subjects.load(subject.module)
    assert compare.__module__.replace(".compare", ".options") == subject.import_options().__name__
    assert subject.shorthand in (None, *options)
    assert subject.variable is None or callable(subjects.reader_of(subject.module))


@pytest.mark.parametrize("ask", [subjects.load, subjects.options_of, subjects.reader_of])
def test_an_unknown_subject_is_an_error(ask):
    with pytest.raises(FabricError, match="Did you mean 'memlock'"):
        ask("memlok")


def test_reading_options_imports_no_comparison():
    script = (
        "import sys; from plugins.module_utils._drift import subjects;"
        "[subjects.options_of(name) for name in subjects.SUBJECTS];"
        "print([name for name in sys.modules if name.endswith('.compare')])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


def test_a_damaged_record_is_no_ledger_and_opensm_says_why(host):
    sysfs.add_card(host.root)
    host.put({"/etc/os-release": "ID=debian", stored.record_path("opensm-ledger"): "{"})
    found = survey(host, opensm={"instances": [{}]})
    assert found["ledgers"] == {}
    assert found["drift"]["opensm"]["error"].count("opensm-ledger.json cannot be read") == 1


def test_an_unreadable_ledger_is_an_error_also_while_adoption_is_pending(host):
    sysfs.add_card(host.root)
    host.put({"/proc/9/comm": "opensm", "/proc/9/cmdline": "opensm\0-P\0/site.conf\0-B", "/site.conf": "nonsense"})
    found = survey(host, opensm={"instances": [{}]})
    assert found["ledgers"] == {}
    assert "/site.conf, line 1" in found["drift"]["opensm"]["error"]
