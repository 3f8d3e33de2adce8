import json
import re
import subprocess
import sys

import pytest
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from stand_ins import sysfs

from plugins.module_utils._core import stored
from plugins.module_utils._core.errors import FabricError
from plugins.module_utils._subjects import table
from plugins.module_utils._subjects.audit import OPTIONS, audit
from plugins.module_utils._subjects.memlock.compare import PAM_LIMITS


def survey(host, **options):
    return audit(host, ArgumentSpecValidator(OPTIONS).validate(options).validated_parameters)


@pytest.mark.parametrize("subject", table.SUBJECTS.values(), ids=lambda subject: subject.module)
def test_a_subject_loads_the_parts_of_one_module(subject):
    options, compare = table.options_of(subject.module), subject.import_compare()
    assert compare.__module__.replace(".compare", ".options") == subject.import_options().__name__
    assert subject.shorthand in (None, *options)
    assert subject.variable is None or callable(table.reader_of(subject.module))


@pytest.mark.parametrize("ask", [table.subject_named, table.options_of, table.reader_of])
def test_an_unknown_subject_is_an_error(ask):
    with pytest.raises(FabricError, match="Did you mean 'memlock'"):
        ask("memlok")


def test_reading_options_imports_no_comparison():
    script = (
        "import sys; from plugins.module_utils._subjects import table;"
        "[table.options_of(name) for name in table.SUBJECTS];"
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


@pytest.mark.parametrize(
    ("edit", "found", "wanted"),
    [
        (
            lambda text: text.replace("* - memlock unlimited", "* - memlock 64"),
            "* - memlock 64",
            "* - memlock unlimited",
        ),
        (lambda text: text + "x" * 300, "x" * 200, None),
        (lambda text: text + "# http://me:p@ss@proxy/", "# http://(hidden)@proxy/", None),
        (lambda text: text + "\udcff", "?", None),
        (lambda text: text.partition("root")[0], None, "root - memlock unlimited"),
    ],
)
def test_the_first_differing_line(host, edit, found, wanted):
    assert survey(host, memlock={})["drift"]["memlock"]["differing_lines"] == []
    host.converge("memlock")
    host.write(PAM_LIMITS, edit(host.read(PAM_LIMITS)))
    assert survey(host, memlock={})["drift"]["memlock"]["differing_lines"] == [
        {"change": f"update {PAM_LIMITS}", "found": found, "wanted": wanted}
    ]


def test_no_line_of_a_sites_file_is_shown(host):
    host.install("ifup")
    host.put({"/etc/network/interfaces": "iface ib0 inet dhcp\niface wlan0 inet dhcp\n wpa-psk secret"})
    drift = survey(host, ipoib={"networks": [{"name": "a", "port": "ib0"}], "adopt": True})["drift"]["ipoib"]
    assert "update /etc/network/interfaces" in drift["changes"]
    assert drift["differing_lines"] == []


@pytest.mark.parametrize("line", ["m_key 0xbeef", "# m_key 0xbeef"])
def test_no_key_is_shown(host, line):
    sysfs.add_card(host.root)
    host.put({"/etc/os-release": "ID=debian"})
    for step in host.compare("opensm", instances=[{}]).steps:
        if step.diff:
            step.apply()
    host.write("/etc/opensm/opensm.conf", host.read("/etc/opensm/opensm.conf") + line)
    (differing,) = survey(host, opensm={"instances": [{}]})["drift"]["opensm"]["differing_lines"]
    assert differing["found"] == line.replace("0xbeef", "(hidden)")


@pytest.mark.parametrize(
    ("module", "record", "content", "place"),
    [
        ("ipoib", "ipoib", {"interfaces": {"ib0": {}}}, "interfaces"),
        ("ipoib", "ipoib", {"interfaces": [{"name": "ib0"}]}, "interfaces[0].kind"),
        ("soft_rdma", "soft-rdma", {"links": ["rxe0"]}, "links[0]"),
        ("hca_config", "hca-config", {"cards": []}, "cards"),
        ("rdma_stack", "stack", {"packages": 7}, "packages"),
    ],
)
def test_a_record_of_another_shape_is_named(host, module, record, content, place):
    host.put({"/etc/os-release": "ID=debian\nVERSION_ID=12", "/run/systemd/system/.keep": ""})
    host.write(f"/var/lib/fabricops-rdma/{record}.json", json.dumps({"version": 1, **content}))
    with pytest.raises(FabricError, match=re.escape(f"{record}.json is damaged: `{place}`")):
        host.compare(module)
