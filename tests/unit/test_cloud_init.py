"""The fabric's names on a host whose cloud-init writes /etc/hosts at each boot."""

import jinja2
import pytest

from plugins.module_utils._subjects.hosts_file.options import checksum_of

LINES = ["10.21.0.1 oss1-ib"]
TEMPLATE = "/etc/cloud/templates/hosts.debian.tmpl"
TEXT = "## template:jinja\n{# A comment -#}\n127.0.1.1 {{fqdn}} {{hostname}}"
USER_DATA = "/var/lib/cloud/instance/cloud-config.txt"


@pytest.fixture
def instance(host):
    host.put({"/etc/os-release": "ID=ubuntu", "/etc/cloud/cloud.cfg": "# manage_etc_hosts: true", TEMPLATE: TEXT})
    host.put({"/etc/hosts": "127.0.1.1 node1"})
    return host


def boot(host, template=TEMPLATE):
    _header, text = host.read(template).split("\n", 1)
    host.put({"/etc/hosts": jinja2.Template(text, trim_blocks=True).render(fqdn="node1.example", hostname="node1")})


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("/etc/cloud/cloud.cfg", "manage_etc_hosts: True"),
        ("/etc/cloud/cloud.cfg.d/90-site.cfg", "manage_etc_hosts: 'template'"),
        (USER_DATA, "#cloud-config\n---\nmanage_etc_hosts: true"),
        ("/var/lib/cloud/instance/vendor-cloud-config.txt", "manage_etc_hosts: yes"),
        ("/run/cloud-init/combined-cloud-config.json", '{\n "manage_etc_hosts": true\n}'),
        ("/etc/hosts", "# Your system has configured 'manage_etc_hosts' as True."),
    ],
)
def test_the_names_survive_a_boot_wherever_the_setting_comes_from(instance, path, text):
    instance.put({path: text})
    site_template = f"{TEXT}\n{text}\n" if path == "/etc/hosts" else f"{TEXT}\n"
    instance.write(TEMPLATE, site_template)
    instance.converge("hosts_file", lines=LINES)
    boot(instance)
    assert LINES[0] in instance.read("/etc/hosts").splitlines()
    assert instance.compare("hosts_file", checksum=checksum_of(LINES)).steps == []
    instance.converge("hosts_file", state="absent", allow_disruption=True)
    assert instance.read(TEMPLATE) == site_template


@pytest.mark.parametrize(
    "files",
    [
        {},
        {USER_DATA: "manage_etc_hosts: localhost"},
        {USER_DATA: "manage_etc_hosts: false"},
        {USER_DATA: "manage_etc_hosts: true", "/etc/cloud/cloud-init.disabled": ""},
    ],
)
def test_a_template_that_is_not_used_is_left_alone(instance, files):
    instance.put(files)
    assert instance.converge("hosts_file", lines=LINES)[0] == ["update /etc/hosts"]


def test_names_that_only_the_hosts_file_has_are_drift(instance):
    instance.converge("hosts_file", lines=LINES)
    instance.put({USER_DATA: "manage_etc_hosts: true"})
    assert instance.compare("hosts_file", checksum=checksum_of(LINES)).describe()["changes"] == [f"update {TEMPLATE}"]


def test_the_template_is_that_of_the_distribution_in_the_sites_folder(instance):
    settings = "manage_etc_hosts: true\nsystem_info:\n  paths:\n    templates_dir: /srv/templates/"
    template = "/srv/templates/hosts.redhat.tmpl"
    instance.put({"/etc/os-release": "ID=rhel", "/etc/cloud/cloud.cfg": settings, template: TEXT})
    instance.converge("hosts_file", lines=LINES)
    boot(instance, template)
    assert LINES[0] in instance.read("/etc/hosts")
