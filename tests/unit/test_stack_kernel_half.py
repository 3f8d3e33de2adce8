"""The inbox stack on cloud images, whose kernels lack the RDMA modules; and the cards' firmware files."""

import pytest
from stand_ins import sysfs

from plugins.module_utils._core.commands import Result
from plugins.module_utils._subjects.rdma_stack.components import DEFAULT_COMPONENTS, packages_for

OLD, NEW = "6.8.0-45-generic", "6.8.0-47-generic"
LEAN = ["mlx5_core", "ib_core"]
WHOLE = [*LEAN, "mlx5_ib", "ib_uverbs", "ib_umad", "rdma_ucm", "ib_ipoib"]
LACKING = "no ib_ipoib, ib_umad, ib_uverbs, mlx5_ib, rdma_ucm"


def with_kernels(host, release, kernels):
    """The first one runs, and the newest boots next."""
    sysfs.add_pci(host.root, ids="15b3:101b")
    host.put({"/etc/os-release": release, "/run/systemd/system/.keep": ""})
    host.put({"/proc/sys/kernel/osrelease": next(iter(kernels))})
    for kernel, modules in kernels.items():
        index = "\n".join(f"kernel/drivers/{name}.ko.zst:" for name in modules)
        host.put({f"/boot/vmlinuz-{kernel}": "", f"/lib/modules/{kernel}/kernel/.keep": ""})
        host.put({f"/lib/modules/{kernel}/modules.dep": index})


def ubuntu(host, kernels, *packages, offered=(), held=()):
    with_kernels(host, "ID=ubuntu\nVERSION_ID=24.04", kernels)
    names = [*packages_for("debian", DEFAULT_COMPONENTS), *(f"linux-modules-{kernel}" for kernel in kernels), *packages]
    host.answers["dpkg-query"] = "\n".join(f"{name} installed 6.8.0-45.45" for name in names)
    host.answers["dpkg --get-selections"] = "".join(f"{name}\t\thold\n" for name in held)
    host.answers["apt-cache madison"] = lambda argv: Result(
        argv, 0, "".join(f"{name} | {version} | archive Packages\n" for name, version in offered if name in argv)
    )
    return host.compare("rdma_stack").describe()


def test_the_running_kernel_gets_the_rest_of_its_modules(host):
    assert ubuntu(host, {OLD: LEAN})["changes"] == [f"install linux-modules-extra-{OLD} (kernel {OLD} has {LACKING})"]


def test_so_does_the_kernel_that_boots_next(host):
    assert ubuntu(host, {OLD: WHOLE, NEW: LEAN}, f"linux-modules-extra-{OLD}")["changes"] == [
        f"install linux-modules-extra-{NEW} (kernel {NEW} will boot and has {LACKING})"
    ]


def test_a_kernel_that_neither_runs_nor_boots_is_left_alone(host):
    assert ubuntu(host, {NEW: WHOLE, OLD: LEAN})["changes"] == []


def test_a_running_kernel_whose_package_is_gone_waits_for_the_reboot_into_the_next(host):
    result = ubuntu(host, {OLD: LEAN, NEW: WHOLE})
    assert (result["changes"], [entry["needs"] for entry in result["pending"]]) == ([], ["reboot"])


def test_a_next_kernel_that_no_package_completes_is_named(host):
    (entry,) = ubuntu(host, {OLD: WHOLE, NEW: LEAN}, f"linux-modules-extra-{NEW}")["pending"]
    assert (entry["needs"], f"kernel {NEW} will boot and has {LACKING}" in entry["what"]) == ("attention", True)


@pytest.mark.parametrize(
    ("lean", "follower"),
    [
        ("linux-image-virtual-hwe-22.04", "linux-image-generic-hwe-22.04"),
        ("linux-image-aws", "linux-modules-extra-aws"),
    ],
)
@pytest.mark.parametrize("version", ["6.8.0-45.45", "6.8.0-47.47"])
def test_the_metapackage_for_later_kernels_comes_unless_it_would_add_one(host, lean, follower, version):
    result = ubuntu(host, {OLD: WHOLE}, f"linux-modules-extra-{OLD}", lean, offered=[(follower, version)])
    comes = version == "6.8.0-45.45"
    assert result["changes"] == [f"install {follower}, for later kernels"] * comes
    assert len(result["notes"]) == (not comes)


@pytest.mark.parametrize("held", ["linux-image-virtual", "linux-virtual"])
def test_a_site_that_holds_its_kernel_gets_no_metapackage_that_would_bring_newer_ones(host, held):
    packages, offered = (f"linux-modules-extra-{OLD}", "linux-image-virtual"), [("linux-image-generic", "6.8.0-45.45")]
    assert ubuntu(host, {OLD: WHOLE}, *packages, offered=offered, held=[held])["changes"] == []


def test_a_whole_host_is_asked_nothing_more(host):
    packages = (f"linux-modules-extra-{OLD}", "linux-image-virtual", "linux-image-generic")
    host.install("grubby")
    assert ubuntu(host, {OLD: WHOLE, NEW: WHOLE}, *packages) == {
        "changes": [],
        "pending": [],
        "deferred": [],
        "notes": [],
    }
    assert {command.split()[0] for command in host.commands} == {"dpkg-query"}


def test_on_el_the_modules_are_those_of_this_very_kernel(host):
    kernel = "5.14.0-427.el9.x86_64"
    with_kernels(host, "ID=rhel", {kernel: LEAN})
    names = [*packages_for("el", DEFAULT_COMPONENTS), "kernel-core"]
    host.answers["rpm --query --queryformat"] = "".join(f"{name} 48.0-1\n" for name in names)
    (step,) = host.compare("rdma_stack").steps
    assert step.summary.startswith(f"install kernel-modules-{kernel} ")


@pytest.mark.parametrize(
    ("version", "package"),
    [("VERSION_ID=12", "firmware-misc-nonfree"), ("VERSION_ID=13", "firmware-intel-misc"), ("", "firmware-intel-misc")],
)
@pytest.mark.parametrize("ids", ["8086:24f0", "8086:1592"], ids=["hfi1", "ice"])
def test_intels_firmware_has_another_package_from_debian_13(host, ids, version, package):
    sysfs.add_pci(host.root, ids=ids)
    host.put({"/etc/os-release": f"ID=debian\n{version}", "/run/systemd/system/.keep": ""})
    host.answers["dpkg-query"] = ""
    assert host.compare("protocols").describe()["changes"] == [f"install {package}"]
