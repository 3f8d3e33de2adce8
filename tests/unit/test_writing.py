"""Whose a file is after it was written, edited or put back, with the real atomic_move."""

import errno
import os
import stat
import tempfile
from functools import partial

import pytest
from ansible.module_utils import basic

from plugins.module_utils._core import entry, originals
from plugins.module_utils._core.changes import Changes
from plugins.module_utils._core.converge import Transaction, converge
from plugins.module_utils._core.errors import FabricError
from plugins.module_utils._host.packages.dnf import SETTINGS, Dnf

SITE_OWNER = (1234, 2345) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
OUR_OWNER = (os.geteuid(), os.getegid())


class Module(basic.AnsibleModule):
    def __init__(self):
        self.check_mode = False

    def selinux_enabled(self):
        return False


@pytest.fixture
def host(host):
    host.atomic_move = partial(entry.atomic_move, Module())
    return host


def site_file(host, path, text, mode=0o600):
    host.put({path: text})
    os.chown(host.root + path, *SITE_OWNER)
    os.chmod(host.root + path, mode)


def attributes(host, path):
    status = os.lstat(host.root + path)
    return stat.S_IMODE(status.st_mode), (status.st_uid, status.st_gid)


def fail_after(host, plan):
    def compare(host, _options):
        changes = Changes(host)
        plan(changes)
        changes.command("fail", ["missing"])
        return changes

    with pytest.raises(FabricError, match="is restored") as failure:
        converge(host, compare, {}, Transaction())
    return str(failure.value)


def test_holding_packages_keeps_the_attributes_of_dnf_conf(host):
    site_file(host, SETTINGS, "[main]\nproxy_password=secret")
    Dnf(host).set_held(["ucx"], True)
    assert host.read(SETTINGS) == "[main]\nexcludepkgs=ucx\nproxy_password=secret\n"
    assert attributes(host, SETTINGS) == (0o600, SITE_OWNER)


def test_a_linked_interfaces_file_is_edited_where_it_is(host):
    host.install("ifup")
    site_file(host, "/etc/network/site", "auto lo", 0o640)
    host.symlink("/etc/network/interfaces", "site")
    host.converge("ipoib", networks=[{"name": "a", "port": "ib0"}])
    assert host.link("/etc/network/interfaces") == "site"
    assert "fabricops" in host.read("/etc/network/site")
    assert attributes(host, "/etc/network/site") == (0o640, SITE_OWNER)


def test_the_mode_of_opafm_xml_is_the_sites_business(host):
    path = "/etc/opa-fm/opafm.xml"
    site_file(host, path, "<Config><Fm/></Config>")
    host.put({"/etc/os-release": "ID=debian", "/usr/lib/systemd/system/opafm.service": ""})
    host.answers["/usr/lib/opa-fm/bin/config_check"] = ""
    host.converge("opa_fm", adopt=True)
    assert "<Priority>14</Priority>" in host.read(path)
    assert attributes(host, path) == (0o600, SITE_OWNER)


ON_A_SITES_FILE = [
    lambda changes: changes.file("/etc/site", None),
    lambda changes: changes.file("/etc/site", "ours"),
    lambda changes: changes.edit("/etc/site", "edited"),
    lambda changes: changes.edit("/etc/link", "edited"),
    lambda changes: changes.file("/etc/link", "ours"),
    lambda changes: changes.symlink("mask", "/etc/site", "/dev/null"),
]


@pytest.mark.parametrize("plan", ON_A_SITES_FILE)
def test_a_rollback_gives_the_site_its_file_back(host, plan):
    site_file(host, "/etc/site", "theirs", 0o640)
    host.symlink("/etc/link", "site")
    fail_after(host, plan)
    assert (host.read("/etc/site"), host.link("/etc/link")) == ("theirs\n", "site")
    assert attributes(host, "/etc/site") == (0o640, SITE_OWNER)
    assert host.names("/etc") == ["link", "site"]


def test_without_hard_links_a_removed_file_comes_back_with_its_label(host, monkeypatch):
    def link(*_arguments, **_options):
        raise OSError(errno.EPERM, os.strerror(errno.EPERM))

    monkeypatch.setattr(os, "link", link)
    site_file(host, "/etc/site", "theirs")
    labels = []
    monkeypatch.setattr(os, "listxattr", lambda path: ["security.selinux", "security.ima"])
    monkeypatch.setattr(os, "getxattr", lambda path, name: b"system_u:object_r:site_t:s0")
    monkeypatch.setattr(os, "setxattr", lambda file, name, value: labels.append((name, value)))
    fail_after(host, lambda changes: changes.file("/etc/site", None))
    assert labels == [("security.selinux", b"system_u:object_r:site_t:s0")]


@pytest.mark.parametrize("before", ["nothing", "open", "closed", "the site's", "link"])
def test_a_key_is_never_open_to_others(host, monkeypatch, before):
    path, seen = "/etc/opensm.conf", set()
    if before == "link":
        host.write("/etc/target", "old", 0o666)
        host.symlink(path, "target")
    elif before == "the site's":
        site_file(host, path, "old")
    elif before != "nothing":
        host.write(path, "old", 0o644 if before == "open" else 0o600)

    def watched(call, *arguments, **keywords):
        call(*arguments, **keywords)
        files = [f"/etc/{name}" for name in host.names("/etc")]
        seen.update(attributes(host, file) for file in files if host.read(file) == "key")

    for name in ("chmod", "chown", "rename", "replace"):
        monkeypatch.setattr(os, name, partial(watched, getattr(os, name)))
    host.write(path, "key", 0o600)
    assert seen == {(0o600, OUR_OWNER)}
    assert host.read("/etc/target") in (None, "old")


def test_a_new_file_has_its_mode_whatever_the_umask(host):
    previous = os.umask(0o077)
    try:
        host.write("/etc/hook", "#!/bin/sh", 0o755)
    finally:
        assert os.umask(previous) == 0o077
    assert attributes(host, "/etc/hook") == (0o755, OUR_OWNER)


def test_a_move_that_fails_is_rolled_back(host, monkeypatch):
    def rename(source, destination):
        if os.fsdecode(destination).endswith("second"):
            raise OSError(28, "No space left on device")
        os.replace(source, destination)

    monkeypatch.setattr(os, "rename", rename)
    message = fail_after(host, lambda changes: [changes.file(f"/etc/{name}", "new") for name in ("first", "second")])
    assert message.startswith("Cannot write /etc/second: No space left on device.")
    assert host.names("/etc") == []


def test_fail_json_in_a_move_does_not_end_the_module(host):
    class Older(Module):
        def atomic_move(self, source, destination):
            self.fail_json(path=destination, msg="set selinux context failed")

    host.atomic_move = partial(entry.atomic_move, Older())
    assert "set selinux context failed" in fail_after(host, lambda changes: changes.file("/etc/new", "new"))


def fill_the_disk(monkeypatch):
    """Whatever would take a block or an inode fails. Renaming and deleting do not."""

    def no_space(*_arguments, **_options):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    for module, name in ((tempfile, "mkstemp"), (os, "symlink"), (os, "link"), (os, "mkdir")):
        monkeypatch.setattr(module, name, no_space)


@pytest.mark.parametrize("plan", ON_A_SITES_FILE)
@pytest.mark.parametrize("from_the_start", [False, True])
def test_a_rollback_needs_no_free_disk(host, monkeypatch, plan, from_the_start):
    site_file(host, "/etc/site", "theirs", 0o640)
    host.symlink("/etc/link", "site")

    def plan_and_fill(changes):
        if not from_the_start:
            plan(changes)
        changes.add("fill the disk", partial(fill_the_disk, monkeypatch))
        if from_the_start:
            plan(changes)

    assert ("No space left" in fail_after(host, plan_and_fill)) == from_the_start
    assert (host.read("/etc/site"), host.link("/etc/link")) == ("theirs\n", "site")
    assert attributes(host, "/etc/site") == (0o640, SITE_OWNER)
    assert host.names("/etc") == ["link", "site"]


def test_a_file_that_two_rounds_have_changed_is_restored_on_a_full_disk(host, monkeypatch):
    host.write("/etc/ours", "0")

    def compare(host, _options):
        changes = Changes(host)
        if host.read("/etc/ours") == "2":
            fill_the_disk(monkeypatch)
        changes.file("/etc/ours", str(int(host.read("/etc/ours")) + 1))
        return changes

    with pytest.raises(FabricError, match=r"No space left.*is restored"):
        converge(host, compare, {}, Transaction())
    assert (host.read("/etc/ours"), host.names("/etc")) == ("0", ["ours"])


def test_a_restored_file_is_new_to_a_daemon_that_goes_by_its_time(host):
    host.write("/etc/ours", "old")
    os.utime(host.root + "/etc/ours", (1, 1))
    fail_after(host, lambda changes: changes.file("/etc/ours", "new"))
    assert host.stat("/etc/ours").st_mtime > 1


def test_a_change_leaves_no_original_behind_nor_that_of_a_killed_run(host):
    host.put({"/etc/ours": "old", f"/etc/.0badf00d{originals.SUFFIX}": "older", "/etc/.theirs~": "a backup"})

    def compare(host, _options):
        changes = Changes(host)
        changes.file("/etc/ours", "new")
        return changes

    converge(host, compare, {}, Transaction())
    assert host.names("/etc") == [".theirs~", "ours"]
