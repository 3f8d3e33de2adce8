"""Whose a package is, what a change of stack takes along, and what it needs first."""

import pytest

from plugins.module_utils._core import stored
from plugins.module_utils._core.commands import Result
from plugins.module_utils._core.errors import FabricError
from plugins.module_utils._host.facts.installed import has_vendor_stack, read_stack
from plugins.module_utils._host.packages.choice import package_manager
from plugins.module_utils._host.packages.rpm import KEY
from plugins.module_utils._subjects.rdma_stack import prerequisites, signing
from plugins.module_utils._subjects.rdma_stack.wanted import can_stay_in_place, identity

DOCA = {"stack": "doca", "version": "3.2.0"}
STACK = {"doca-ofed": "3.2.0-125000", "rdma-core": "2510.0.11-1", "ucx": "1.18.0-1.2410068", "mft": "4.30.1-113"}
ARMOURED = "-----BEGIN PGP PUBLIC KEY BLOCK-----\n{}\n-----END PGP PUBLIC KEY BLOCK-----"


def with_rpms(host, rpms, listed=None):
    """`listed` is what ofed_info claims. Without it the host has none of NVIDIA's scripts."""
    host.put(
        {
            "/etc/os-release": "ID=rhel\nVERSION_ID=9.4",
            "/lib/modules/5.14.0-1/kernel/.keep": "",
            "/lib/modules/5.14.0-1/modules.dep": "extra/mlx5_core.ko:",
        }
    )
    host.answers["rpm --query --queryformat %{NAME} "] = "".join(f"{name} {rpms[name]}\n" for name in rpms)
    host.answers["rpm"] = ""
    if listed is not None:
        host.install("ofed_info", "OFED-internal-25.10-1.7.1:\nInstalled Packages:\n---\n" + "\n".join(listed))
        host.put({"/usr/sbin/ofed_uninstall.sh": ""})


@pytest.mark.parametrize(
    ("name", "version", "is_listed"),
    [
        ("openmpi5-gnu14-ohpc", "5.0.5-320.ohpc.1.1", True),
        ("openmpi", "4.1.1-7.el9", True),
        ("qperf", "0.4.9-22.el9", True),
        ("qemu-block-rdma", "8.2-1.el9", False),
    ],
)
def test_what_the_rpm_uninstaller_would_sweep_away_needs_consent(host, name, version, is_listed):
    with_rpms(host, {**STACK, name: version}, [*STACK, name] if is_listed else STACK)
    with pytest.raises(FabricError, match=f"no part of the stack: {name}\\."):
        host.compare("rdma_stack", stack="inbox")
    assert host.compare("rdma_stack", stack="inbox", allow_removal=[name]).steps


def test_what_the_uninstaller_spares_needs_no_consent(host):
    spared = {"glusterfs-rdma": "6-1", "pcp-pmda-infiniband": "6-1", "openvswitch": "3-1"}
    with_rpms(host, {**STACK, **spared}, [*STACK, "openvswitch"])
    assert host.compare("rdma_stack", stack="inbox").steps


def test_a_record_of_the_first_release_is_mended_without_an_install(host):
    with_rpms(host, {**STACK, "ucx-ohpc": "1.17.0-320.ohpc.1.1"}, [*STACK, "ucx-ohpc"])
    held = ["doca-ofed", "rdma-core", "ucx-ohpc"]
    host.put({stored.record_path("stack"): stored.record_text({"packages": held})})
    package_manager(host).set_held([*held, "kernel"], True)
    done, _pending = host.converge("rdma_stack", **DOCA)
    assert done[-2:] == ["release for updates: ucx-ohpc", "protect from updates: mft, ucx"]
    assert package_manager(host).held() == {*STACK, "kernel"}
    assert host.converge("rdma_stack", **DOCA) == ([], [])


@pytest.mark.parametrize(
    ("rpms", "version"),
    [
        ({"doca-host-basic": "4.0.0-1", "rdma-core": "2610.0.7-1"}, "4.0.0-1"),
        ({"rdma-core": "2604.0.7-1"}, "2604.0.7-1"),
        ({"rdma-core": "57.0-2.el9"}, None),
    ],
)
def test_doca_is_known_without_ofed_info(host, rpms, version):
    with_rpms(host, rpms)
    assert (read_stack(host)["version"], has_vendor_stack(host)) == (version, bool(version))
    auto, inbox = (host.compare("rdma_stack", stack=stack).steps for stack in ("auto", "inbox"))
    assert (not auto, inbox[0].summary.startswith("leave")) == (bool(version), bool(version))


def test_the_profile_host_basic(host):
    with_rpms(host, {})
    (step,) = host.compare("rdma_stack", **DOCA, profile="host-basic").steps
    assert "doca-host-basic is not installed" in step.summary


@pytest.mark.parametrize(
    ("installed", "wanted", "stays"),
    [
        ({"doca-ofed": "2.6.0-1"}, {}, True),
        ({"doca-ofed": "2.5.2-1"}, {}, False),
        ({"doca-ofed": "3.3.0-1"}, {}, False),
        ({"doca-ofed": "2.9.0-1"}, {"source": "doca-host.rpm"}, False),
        ({"doca-ofed": "3.2.0-1"}, {"source": "doca-host.rpm"}, True),
        ({"doca-roce": "3.2.0-1"}, {}, True),
        ({"doca-all": "3.2.0-1", "doca-ofed": "3.2.0-1"}, {}, False),
        ({"mlnx-ofed-all": "24.10-1"}, {}, False),
    ],
)
def test_what_needs_no_uninstall(installed, wanted, stays):
    options = {**DOCA, "state": "present", "profile": "ofed", "source": None, **wanted}
    assert can_stay_in_place(options, installed, {}) == stays


def test_an_unfinished_install_goes_on_as_it_began():
    options = {**DOCA, "state": "present", "profile": "ofed", "source": None, "installer_options": []}
    assert can_stay_in_place(options, {}, {"unfinished": True, "in_place": identity(options)})
    assert not can_stay_in_place(options, {"doca-ofed": "2.9.0-1"}, {"unfinished": True})


@pytest.mark.parametrize(
    ("release", "kernel", "package"),
    [
        ("rhel", "5.14.0-427.el9.x86_64", "kernel-devel-5.14.0-427.el9.x86_64"),
        ("rhel", "5.14.0-427.el9.aarch64+64k", "kernel-64k-devel-5.14.0-427.el9.aarch64"),
        ("rhel", "5.15.0-205.149.5.1.el9uek.x86_64", "kernel-uek-devel-5.15.0-205.149.5.1.el9uek.x86_64"),
        ("sles", "5.14.21-150500.55.65-default", "kernel-default-devel=5.14.21-150500.55.65.1"),
    ],
)
def test_the_headers_are_the_kernels_own(host, release, kernel, package):
    host.put({"/etc/os-release": f"ID={release}"})
    host.answers["rpm"] = "5.14.21-150500.55.65.1\n"
    assert prerequisites.build_tools(package_manager(host), kernel)[-1] == package


def test_dkms_comes_from_epel_with_the_running_kernels_match(host):
    with_rpms(host, {"kernel-core": "5.14.0-503.el9"})
    manager, kernel = package_manager(host), "5.14.0-427.el9.x86_64"
    host.answers["dnf"] = "kernel-devel-matched 5.14.0-503.el9 base\nkernel-devel-matched 5.14.0-427.el9 base\n"
    with pytest.raises(FabricError, match="Enable EPEL"):
        prerequisites.dkms_on_el(manager, kernel)
    host.answers["dnf"] += "dkms 3.4.1-1.el9 epel\n"
    assert prerequisites.dkms_on_el(manager, kernel) == ["dkms", "kernel-devel-matched-5.14.0-427.el9"]


def test_a_mirror_needs_one_of_docas_keys(host):
    options = {"mirror": f"file://{host.root}/mirror", "proxy": None}
    host.put({"/work/.keep": "", f"/mirror/{signing.DOCA_KEYS[0]}": "<html>Sign in</html>"})
    with pytest.raises(FabricError, match="none of DOCA's keys"):
        signing.docas_keys(host, options, "/work")
    host.put({f"/mirror/{signing.DOCA_KEYS[1]}": ARMOURED.format("old")})
    assert signing.docas_keys(host, options, "/work") == ARMOURED.format("old") + "\n"


def test_a_retired_key_that_rpm_rejects_does_not_spoil_the_present_one(host):
    host.put({"/etc/os-release": "ID=rhel", KEY: f"{ARMOURED.format('new')}\n{ARMOURED.format('weak')}"})
    host.answers["rpm --import"] = lambda argv: Result(argv, int("weak" in host.read(argv[-1])), "import failed")
    package_manager(host).trust_key()
    host.put({KEY: ARMOURED.format("weak")})
    with pytest.raises(FabricError, match="import failed"):
        package_manager(host).trust_key()


def test_dkms_stays_when_the_stack_goes_also_if_the_record_lists_it(host):
    with_rpms(host, {**STACK, "dkms": "3.2.1-1", "kmod-nvidia-open-dkms": "580-1"})
    host.put({stored.record_path("stack"): stored.record_text({"brought": [*STACK, "dkms"]})})

    def needing(argv):
        return Result(argv, 0, "kmod-nvidia-open-dkms\n" if "dkms" in argv else "")

    host.answers = {"rpm --query --queryformat %{NAME}\n": needing, **host.answers}
    assert host.compare("rdma_stack", stack="inbox").steps[0].summary.startswith("leave the vendor's stack")
