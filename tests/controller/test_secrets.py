"""No password, token or key reaches a plan, a refusal, a diff or what discover lists, however it is spelt."""

import json
import os
import sys

import pytest
from ansible.module_utils.basic import AnsibleModule
from fleet.executing import given_to_the_module

from plugins.module_utils._core.changes import file_diff
from plugins.module_utils._core.discreet import DiscreetModule
from plugins.module_utils._fabric import opensm_settings
from plugins.module_utils._host.opensm.launch import read_arguments
from plugins.plugin_utils._model.building import ModelError
from plugins.plugin_utils._model.plan import publishable

BARE = {"fabric_subnet_managers": [], "fabric_networks": []}
URLS = [
    "http://bob:p@EXAMPLE@proxy.example:3128",
    "https://bob:a/EXAMPLE@repo.example/doca?token=EXAMPLE",
    "https://repo.example/doca?sig=EXAMPLE&more=EXAMPLE",
    "https://bob:one EXAMPLE@repo.example/",
    "https://EXAMPLE@repo.example/",
    "bob:EXAMPLE@proxy.example:3128",
    f"https://bob:EXAMPLE{'x' * 200}@repo.example/",
]


def outcome(plan, model):
    try:
        return json.dumps(publishable(plan({**BARE, **model})))
    except ModelError as error:
        return str(error)


@pytest.mark.parametrize("url", URLS)
@pytest.mark.parametrize("key", ["proxy", "repository", "signing_key", "proxi"])
@pytest.mark.parametrize("stack", ["doca", "inbox"])
def test_a_url(plan, stack, key, url):
    options = {key: url, **({"version": "3.2.0"} if stack == "doca" else {})}
    text = outcome(plan, {"fabric_stack": stack, "fabric_stack_options": options})
    assert "EXAMPLE" not in text and key in text


@pytest.mark.parametrize("url", URLS)
def test_a_firmware_images_url(plan, url):
    pin = {"psid": "MT_0000000223", "version": "20.39.1002", "image": url, "checksum": "0" * 64}
    text = outcome(plan, {"fabric_firmware": [pin]})
    assert "EXAMPLE" not in text and ("%2F" in text) == ("a/EXAMPLE" in url)


@pytest.mark.parametrize("url", URLS)
def test_a_url_in_the_hosts_journal_and_in_a_result(monkeypatch, capsys, url):
    journal = []
    monkeypatch.setattr(AnsibleModule, "log", lambda _module, *entry: journal.append(entry))
    with given_to_the_module({"source": url}), pytest.raises(SystemExit):
        DiscreetModule(argument_spec={"source": {}}).exit_json()
    assert "source=" in str(journal) and "EXAMPLE" not in str(journal) + capsys.readouterr().out


@pytest.mark.skipif(not hasattr(os, "memfd_create"), reason="only Linux has files in memory")
def test_a_module_and_its_options_are_sent_from_memory(run_program, tmp_path):
    """In place of ssh and sftp, scripts run the module here. With these options it only reads."""
    scripts = {
        "ssh": 'for last; do :; done; exec sh -c "$last"',
        "sftp": 'read -r _put source target; grep -rl S3CRET local >on-disk; cp "$source" sent; cp sent "$target"',
    }
    variables = {"ansible_python_interpreter": sys.executable, "ansible_remote_tmp": str(tmp_path / "remote")}
    for name, script in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
        variables[f"ansible_{name}_executable"] = str(tmp_path / name)
    module = ["-m", "fabricops.rdma.rdma_stack", "-a", "stack=keep proxy=http://bob:S3CRET@proxy.invalid", "--check"]
    env = {**os.environ, "ANSIBLE_PIPELINING": "0", "ANSIBLE_LOCAL_TEMP": str(tmp_path / "local")}
    run_program("ansible", "all", "-i", "node1,", *module, "-e", json.dumps(variables), env=env)
    assert "S3CRET" in (tmp_path / "sent").read_text()
    assert (tmp_path / "on-disk").read_text() == ""


@pytest.mark.parametrize("name", ["mkey", "M_Key", "m-key", "m_kye", "sm_keys", "smkey", "sa_ky", "m_key:0x5ec2e7"])
def test_a_misspelt_keys_value(plan, name):
    text = outcome(plan, {"fabric_opensm_options": {name: "0x5ec2e7"}})
    assert "The model has 1 problem" in text and "5ec2e7" not in text


def test_no_real_option_is_taken_for_a_misspelt_key(samples):
    names = {name for path in (samples / "opensm_conf").iterdir() for name in opensm_settings.parse(path.read_text())}
    assert len(names) > 100
    assert {name for name in names if opensm_settings.secret_meant(name)} <= set(opensm_settings.SECRETS)


@pytest.mark.parametrize(
    "line",
    [
        "#m_key 0x5ec2e7",
        "## M_KEY=0x5ec2e7",
        "m_kye 0x5ec2e7",
        "sweep_interval 5 # the old sm_key was 0x5ec2e7",
        "ExecStart=/usr/sbin/opensm --smkey 5ec2e7",
        "ExecStart=/usr/sbin/opensm -B -k0x5ec2e7",
        '      password: "5ec2e7"',
        "baseurl=https://bob:5ec2e7@repo.example/",
    ],
)
def test_a_line_of_a_diff(line):
    plain = "m_key_lease_period 60\nDefault=0x7fff, Q_Key=0xb1b : ALL=full;\n"
    before = file_diff("file", opensm_settings.hide_secrets(f"{line}\n{plain}"), "")["before"]
    assert "5ec2e7" not in before and before.endswith(plain)


@pytest.mark.parametrize("words", ["--smkey 5ec2e7", "--smkey=0x5ec2e7", "-smk 0x5ec2e7", "-k0x5ec2e7", "-Bk 5ec2e7"])
def test_a_key_on_a_command_line_is_read_as_one(words):
    assert read_arguments(words.split()) == ({"sm_key": "0x5ec2e7"}, [])


def test_an_unknown_options_key_is_not_listed():
    unknown = read_arguments(["--vs_key", "0x5ec2e7", "--am_key=0x5ec2e7", "-perfmgr"])[1]
    assert unknown == ["--vs_key", "(hidden)", "--am_key=(hidden)", "-perfmgr"]
