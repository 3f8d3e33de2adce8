import json
import re

import pytest
import yaml
from lab.places import PROJECT

from plugins.module_utils._fabric.catalogue import KINDS
from plugins.module_utils._probes.standing_check import metrics
from plugins.plugin_utils._model import host_names, network, planes, thresholds, ufm, variables, verification

PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md")), *sorted(PROJECT.glob("roles/*/README.md"))]
INVENTORIES = {
    f"{page.stem} {number}": block
    for page in PAGES
    for number, block in enumerate(re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL), 1)
    if re.search(r"^ *fabric_", block, re.MULTILINE)
}
# For an example that shows only variables.
HOSTS = "[storage]\nhead[1:2]\n[compute]\nnode[3:4]\n[all:vars]\nfabric_host_number={{ inventory_hostname[-1] }}\n"


@pytest.mark.parametrize("name", INVENTORIES)
def test_every_example_inventory_can_be_planned(playbook, tmp_path, name):
    content = yaml.safe_load(INVENTORIES[name])
    (tmp_path / "slurm").symlink_to(PROJECT / "examples/slurm")  # The manual says to copy it.
    (tmp_path / "update.yml").write_text("[]")  # The site writes its own.
    (tmp_path / "example.yml").write_text(INVENTORIES[name])
    arguments = ["-i", "example.yml"]
    if "all" not in content:
        (tmp_path / "hosts.ini").write_text(HOSTS.replace("head", "node") if "node1" in INVENTORIES[name] else HOSTS)
        least = {"fabric_networks": [], "fabric_subnet_managers": []}
        arguments = ["-i", "hosts.ini", "-e", json.dumps(least), "-e", "@example.yml"]
    code, output, plan = playbook("plan", *arguments)
    assert code == 0, output
    assert plan["hosts"]


def test_every_finding_is_listed_with_its_severity():
    rows = re.findall(r"^\| `(\w+)` \| (\w+) \|", (PROJECT / "docs/findings.md").read_text(), re.MULTILINE)
    assert dict(rows) == {code: kind.severity for code, kind in KINDS.items()}


def test_every_variable_and_key_is_in_the_reference():
    text = (PROJECT / "docs/model.md").read_text()
    names = {*variables.KNOWN, *network.KEYS, *verification.KEYS, *thresholds.NAMES, *ufm.KEYS, *planes.KEYS}
    assert sorted(name for name in names if f"`{name}`" not in text) == []


def test_every_key_of_the_names_and_every_metric_is_described():
    names, metrics_page = ((PROJECT / "docs" / page).read_text() for page in ("jobs.md", "health-check.md"))
    assert [key for key in host_names.KEYS if f"`{key}`" not in names] == []
    assert [name for name in metrics.HELP if f"`{name}`" not in metrics_page] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_to_sections_lead_to_one():
    links = [(page, *link) for page in PAGES for link in re.findall(r"\]\(([\w/.-]*)#([^)]+)", page.read_text())]
    assert [link for link in links if link[2] not in anchors(link[0].parent / (link[1] or link[0].name))] == []


def test_links_lead_somewhere():
    links = [(page, target) for page in PAGES for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text())]
    assert [(page.name, target) for page, target in links if not (page.parent / target).exists()] == []
