"""What dkms and the package managers really do, where it is not what one would expect."""

import pytest
from stand_ins import sysfs

from plugins.module_utils._core import stored, waiting
from plugins.module_utils._core.commands import Result
from plugins.module_utils._core.errors import FabricError
from plugins.module_utils._host.packages.apt import Apt
from plugins.module_utils._host.packages.dnf import Dnf
from plugins.module_utils._host.packages.zypper import Zypper
from plugins.module_utils._subjects.rdma_stack import dependents, driver, logs, prerequisites

KERNEL = "6.8.0-1"
BUILT = f"/var/lib/dkms/nvidia/570.2/{KERNEL}/x86_64/module/nvidia.ko"
INSTALLED = f"/lib/modules/{KERNEL}/updates/dkms/nvidia.ko"


class Dkms:
    """`remove` takes the installed modules and the build. `install` compiles only if there is no build."""

    def __init__(self, host):
        self.host, self.compiler = host, "works"
        host.put({BUILT: "old", INSTALLED: "old"})
        host.answers.update({"dkms": self, "depmod": ""})

    def __call__(self, argv):
        assert argv[2:] == ["nvidia/570.2", "-k", KERNEL]
        if argv[1] == "remove":
            self.host.remove(INSTALLED)
            self.host.remove_tree("/var/lib/dkms/nvidia")
            return Result(argv, 0, "Deleting module nvidia/570.2 completely from the DKMS tree.")
        if not self.host.exists(BUILT):
            if self.compiler == "is killed":
                raise KeyboardInterrupt
            if self.compiler == "fails":
                return Result(argv, 10, "", f"Error! Bad return status for module build on kernel: {KERNEL}")
            self.host.put({BUILT: "new"})
        self.host.put({INSTALLED: self.host.value(BUILT)})
        return Result(argv, 0, "")

    def rebuild(self, compiler):
        self.compiler, options = compiler, {"rebuild_commands": {}, "install_timeout": 1}
        dependents.rebuild(self.host, {"nvidia_peermem": "nvidia/570.2"}, options, KERNEL)


@pytest.mark.parametrize("was_cut_off", [False, True])
def test_a_failed_rebuild_leaves_the_host_its_gpu_driver(host, was_cut_off):
    dkms = Dkms(host)
    if was_cut_off:
        with pytest.raises(KeyboardInterrupt):
            dkms.rebuild("is killed")
    with pytest.raises(FabricError, match=r"Bad return status.*previous build is installed again"):
        dkms.rebuild("fails")
    assert host.value(INSTALLED) == "old"
    dkms.rebuild("works")
    assert (host.value(INSTALLED), host.names(stored.STATE_FOLDER)) == ("new", [])


@pytest.mark.parametrize(("kind", "holds"), [(32, True), (1, False)])
def test_an_ipoib_bond_which_openibd_would_delete_holds_the_driver(host, kind, holds):
    sysfs.add_card(host.root)
    host.put({"/sys/class/net/bonding_masters": "bond0", "/sys/class/net/bond0/type": kind})
    assert driver.holders(host) == (["the bond bond0"] if holds else [])


def test_dnf_5_removes_a_held_package(host):
    held = {"ucx"}

    def dnf5(argv):
        if any(word.startswith("--disableexclude") for word in argv):
            return Result(argv, 2, "", 'Unknown argument "--disableexcludes=all" for command "dnf5".')
        if {"--setopt=disable_excludes=main", "--setopt=disable_excludes=*"} & set(argv):
            held.discard(argv[-1])
        return Result(argv, 0, "")

    host.answers["dnf"] = dnf5
    Dnf(host).remove(["ucx"])
    assert not held


def test_a_sites_apt_settings_do_not_widen_a_removal(host):
    def apt_get(argv):
        settings = {"APT::Get::AutomaticRemove": "true", "APT::Get::Purge": "true"}
        settings.update(word[2:].split("=", 1) for word in argv if word.startswith("-o"))
        verb = "Purg" if settings["APT::Get::Purge"] == "true" else "Remv"
        names = ["perftest", "unneeded"] if settings["APT::Get::AutomaticRemove"] == "true" else ["perftest"]
        return Result(argv, 0, "".join(f"{verb} {name} [1]\n" for name in names))

    host.answers["apt-get"] = apt_get
    assert Apt(host).would_remove(["perftest"]) == ["perftest"]
    assert Apt(host).apt_get("--simulate", "remove", "perftest").out.startswith("Remv")


def test_apt_waits_while_the_daily_update_has_the_lists(host, monkeypatch):
    locked = "E: Could not get lock /var/lib/apt/lists/lock. It is held by process 9 (apt-get)\n"
    locked += "E: Unable to lock directory /var/lib/apt/lists/"
    replies = [(100, "", locked), (100, "", locked), (0, ""), (100, "", "E: Failed to fetch")]
    host.answers["apt-get"] = lambda argv: Result(argv, *replies.pop(0))
    monkeypatch.setattr(waiting.time, "sleep", lambda seconds: None)
    Apt(host).refresh(only_ours=True)
    with pytest.raises(FabricError, match="Failed to fetch"):
        Apt(host).refresh(only_ours=True)


def test_zypper_has_installed_a_package_whose_script_failed(host):
    host.answers["zypper"] = lambda argv: Result(argv, 107, "warning: %post(ucx-1-1.x86_64) scriptlet failed, exit")
    assert Zypper(host).zypper("install", "ucx").code == 107
    host.answers["zypper"] = lambda argv: Result(argv, 8, "Installation has completed with error.")
    with pytest.raises(FabricError, match="code 8"):
        Zypper(host).install(["ucx"])


def test_a_search_that_zypper_could_not_make_is_not_an_empty_one(host):
    host.answers["zypper"] = lambda argv: Result(argv, 104, "No matching items found.")
    assert Zypper(host).offers(["ucx"]) == []
    host.answers["zypper"] = lambda argv: Result(argv, 7, "System management is locked")
    with pytest.raises(FabricError, match="is locked"):
        Zypper(host).offers(["ucx"])


@pytest.mark.parametrize(
    ("output", "words"),
    [
        (
            "Error: \n Problem: problem with installed package python3-pyverbs-48.0-1.x86_64\n"
            "  - package python3-pyverbs-48.0-1.x86_64 requires libefa.so.1, but none of the providers can be\n"
            "(try to add '--allowerasing' to command line)",
            "Problem: problem with installed package python3-pyverbs-48.0-1.x86_64 - package python3-pyverbs-48.0-1"
            ".x86_64 requires libefa.so.1",
        ),
        (
            "The following packages have unmet dependencies:\n doca-ofed : Depends: mft (= 4.34) but 4.35 is to be\n"
            "             Depends: ucx (= 1.20) but 1.21 is to be\nE: Unable to correct problems",
            "doca-ofed : Depends: mft (= 4.34) but 4.35 is to be | Depends: ucx (= 1.20)",
        ),
    ],
    ids=["dnf", "apt"],
)
def test_the_packages_that_do_not_fit_together_are_named(host, output, words):
    assert words in logs.cause(host, output)


def test_an_exclude_that_holds_the_kernel_lets_its_headers_through_and_keeps_the_rest(host):
    host.answers["dnf"] = ""
    host.put({"/etc/dnf/dnf.conf": "[main]\nexcludepkgs=kernel-mft*,slurm*"})
    Dnf(host).install(["kernel-devel"])
    assert "excludepkgs" not in host.commands[-1]
    host.put({"/etc/dnf/dnf.conf": "[main]\nexclude=kernel* kmod*\n  slurm*"})
    host.put({"/etc/yum.repos.d/rocky.repo": "[baseos]\nexclude=kernel-*\n[appstream]\nexclude=*"})
    Dnf(host).install(["kernel-devel"])
    kernels = "kernel,kernel*-uki-virt,kernel-*-core,kernel-core,kernel-uek"
    assert f"--setopt=excludepkgs=,{kernels},slurm* --setopt=baseos.excludepkgs=,{kernels} install" in host.commands[-1]


def install_headers(host, *rows):
    table = ["Installing:", " kernel-devel  x86_64  5.14.0-570.el9  appstream  18 M", *rows, "", "Transaction Summary"]
    host.answers.update({"rpm": "", "dnf": "\n".join(table)})
    prerequisites.install(Dnf(host), ["kernel-devel-5.14.0-570.el9"], {"allow_removal": [], "skip_checks": []})


def test_the_oldest_headers_that_dnf_drops_for_a_fourth_kernels_are_no_casualty(host):
    install_headers(host, "Removing:", " kernel-devel  x86_64  5.14.0-362.el9  @appstream  62 M")
    assert "--assumeyes" in host.commands[-1]


def test_a_unified_image_that_comes_as_a_dependency_is_a_new_kernel_too(host):
    with pytest.raises(FabricError, match=r"would add a kernel \(kernel-uki-virt\)"):
        install_headers(host, "Installing dependencies:", " kernel-uki-virt  x86_64  5.14.0-570.el9  baseos  60 M")
