"""The site's netplan files, in any of YAML's spellings."""

import json

import pytest
import yaml
from stand_ins.netplan_files import ENO1, FILES, HEAD, ROUTES

from plugins.module_utils._core.errors import FabricError
from plugins.module_utils._subjects.ipoib.providers import netplan_entries

NETWORKS = [{"name": "a", "port": "ib0", "addresses": ["10.20.0.7/16"]}]
SITE, LATER, OURS = "/etc/netplan/50-site.yaml", "/etc/netplan/60-later.yaml", "/etc/netplan/70-fabricops-0-ib0.yaml"
MERGING = (
    f"{HEAD}    ib1: &common\n      {ROUTES}\n    ib0:\n      <<: *common\n      mtu: 2044\n",
    f"{HEAD}    ib1: &common\n      {ROUTES}\n",
)
SPELLINGS = {**FILES, "a merge key": MERGING}


@pytest.fixture
def node(host):
    host.put({"/etc/systemd/system/multi-user.target.wants/systemd-networkd.service": ""})
    host.install("netplan")
    return host


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_adoption_names_the_routes_that_it_drops_and_leaves_the_rest(node, spelling, line_end):
    before, after = (text.replace("\n", line_end) for text in SPELLINGS[spelling])
    node.write(SITE, before)
    done, (pending,) = node.converge("ipoib", networks=NETWORKS)
    assert (done, pending["what"].endswith("routes 10.9.0.0 10.20.0.1")) == ([], True)
    node.converge("ipoib", networks=NETWORKS, adopt=True)
    assert node.read(SITE) == after


def test_what_another_file_adds_to_the_ports_entry_is_named_and_goes_too(node):
    node.write(SITE, f"{HEAD}    rail0:\n      match: {{driver: ib_ipoib}}\n{ENO1}")
    node.write(LATER, f"{HEAD}    rail0:\n      set-name: ib0\n      {ROUTES}\n{ENO1}")
    assert "adopt ib0 without routes 10.9.0.0 10.20.0.1" in node.converge("ipoib", networks=NETWORKS, adopt=True)[0]
    assert [node.read(path) for path in (SITE, LATER)] == [HEAD + ENO1] * 2
    assert yaml.safe_load(node.read(OURS))["network"]["ethernets"]["ib0"]["match"] == {"driver": "ib_ipoib"}


def test_every_scalar_is_text():
    (entry,) = netplan_entries.entries(
        f"{HEAD}    010:\n      match: {{macaddress: 10:20:30:40:50:59}}\n      dhcp6: N\n"
    )
    assert (entry.name, entry.match, entry.settings) == ("010", {"macaddress": ["10:20:30:40:50:59"]}, [])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{HEAD}    ib0: *common\n", "undefined alias.* in line 5"),
        (f'{HEAD}    wlan0: {{password: "secret\n', "end of stream"),
        (f"{HEAD}    ib0: &itself {{routes: *itself}}\n", "inside its own anchor"),
        (f"# caf\udce9\n{HEAD}{ENO1}", "UTF-8"),
    ],
)
def test_a_file_that_is_no_yaml_keeps_a_new_interface_from_being_taken(node, text, cause):
    node.write(SITE, text)
    with pytest.raises(FabricError, match=f"{SITE} is no YAML: .*{cause}") as refusal:
        node.converge("ipoib", networks=NETWORKS, adopt=True)
    assert "secret" not in str(refusal.value)
    node.write(SITE, json.dumps({"network": {}}))
    node.converge("ipoib", networks=NETWORKS)
    node.write(SITE, text)
    assert node.compare("ipoib", networks=NETWORKS).steps == []


def test_a_python_without_the_library_is_refused_before_anything_changes(node, monkeypatch):
    node.write(SITE, HEAD + ENO1)
    monkeypatch.setattr(netplan_entries, "HAS_YAML", False)
    with pytest.raises(FabricError, match=r"lacks PyYAML\. Install it for that Python"):
        node.converge("ipoib", networks=NETWORKS)
    assert node.names("/etc/netplan") == ["50-site.yaml"]
