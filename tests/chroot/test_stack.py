"""Stacks through the real apt, dnf, zypper, rpm and dkms. The packages and NVIDIA's scripts are stand-ins."""

import pytest
from stand_ins import artefacts
from stand_ins.artefacts import NEWER, OLDER

DISTROS = {"debian": "debian", "el": "rhel", "suse": "sles"}
UPDATE = {"debian": "apt-get upgrade -y", "el": "dnf -y distro-sync", "suse": "zypper -n dist-upgrade || true"}
DOCA = {"stack": "doca", "version": "3.2.0", "mirror": "file:///mnt/mirror"}
DEPENDENT = """
mkdir /usr/src/{0}-1; cd /usr/src/{0}-1; echo 'obj-m := {0}.o' > Makefile
printf '#include <rdma/ib_verbs.h>\\nvoid *used = ib_register_client;\\nMODULE_LICENSE("GPL");\\n' > {0}.c
printf 'PACKAGE_NAME={0}\\nPACKAGE_VERSION=1\\nBUILT_MODULE_NAME={0}\\nDEST_MODULE_LOCATION=/updates\\n' > dkms.conf
dkms install {0}/1 -k $(ls /lib/modules)
""".strip()


def from_archive(version=NEWER, family="debian", **more):
    return {
        "stack": "mlnx_ofed",
        "source": artefacts.archive(version, DISTROS[family]),
        "kernel_support": "prebuilt",
        **more,
    }


def refuse_to_compile(chroot):
    """The kernel's headers become such that the driver does not build, as with a new minor release of EL."""
    chroot.sh("echo '#error dpll has changed' >> $(echo /usr/src/linux-headers-*-common)/include/linux/module.h")


def boot_next(chroot, kernel):
    """The chroot passes for a host that runs the machine's kernel, and will boot its own."""
    chroot.sh("mkdir -p /run/systemd/system; touch /boot/vmlinuz-$(uname -r)")
    chroot.sh(f"echo GRUB_DEFAULT={kernel} > /etc/default/grub")


def core_version(chroot):
    return chroot.sh(
        "rpm -q --qf '%{VERSION}' rdma-core 2>/dev/null | grep -v not || dpkg-query -Wf '${Version}' rdma-core"
    )


def installed(chroot):
    debs = "dpkg-query -Wf '${db:Status-Status} ${Package} ${Version}\\n' | sed -n 's/^installed //p'"
    return dict(
        map(str.split, chroot.sh(f"{debs}; rpm -qa --qf '%{{NAME}} %{{VERSION}}-%{{RELEASE}}\\n'").splitlines())
    )


def has_run_uninstaller(chroot):
    return bool(chroot.sh("cat /var/log/stand-in-removals 2>/dev/null || true"))


def calls(chroot):
    return chroot.sh("cat /var/log/stand-in").splitlines()


@pytest.mark.parametrize(
    "family", [name if name == "el" else pytest.param(name, marks=pytest.mark.long) for name in DISTROS]
)
def test_from_inbox_to_doca_to_mlnx_ofed_and_back(make_chroot, run_module, converge, family):
    host = make_chroot(family)
    assert run_module(host, "rdma_stack", stack="inbox")["changed"]
    own = core_version(host)
    if family != "debian":  # It only links to the library, so it must outlive every change.
        host.sh("rpm -i /mnt/distribution/fio.rpm")
    assert converge(host, **DOCA, profile="roce")["stack"]["name"] == "doca"
    host.sh(UPDATE[family])
    assert core_version(host).startswith("2510mlnx")

    result = run_module(host, "rdma_stack", **{**DOCA, "version": "4.0.0"}, profile="roce")
    assert (result.get("msg") or result["stack"]["version"]) == "4.0.0-1"
    packages = installed(host)
    assert {"ofed-scripts", "tool25", "tool26"} & set(packages) == {"tool26"}
    assert (packages["ucx"], packages["rdma-core"]) == ("1.26.0-1", "2610.0.7-1")
    assert not has_run_uninstaller(host)

    assert converge(host, **from_archive(family=family, kernel_support="auto"))["stack"]["version"] == NEWER
    assert "flashed" not in calls(host)
    assert converge(host, stack="inbox")["stack"]["name"] == "inbox"
    assert core_version(host) == own
    packages = installed(host)
    assert not {"ucx", "mft", "tool26", "doca-roce"} & set(packages)
    assert family == "debian" or "fio" in packages
    assert (
        host.sh("ls -d /var/tmp/fabricops* /etc/*/*/fabricops-rdma.* /lib/modules/*/updates/*.ko 2>/dev/null || true")
        == ""
    )


def test_dkms_on_el_brings_no_kernel_and_the_uninstaller_takes_no_openhpc(make_chroot, run_module):
    host = make_chroot("el")
    host.sh("cd /mnt/distribution; rpm -i 427.el9/kernel-core.rpm ucx-ohpc.rpm")
    host.sh("echo excludepkgs=kernel-devel-matched-5.14.0-427.el9 >> /etc/yum.repos.d/own.repo")
    assert "would add a kernel (kernel-core)" in run_module(host, "rdma_stack", **DOCA)["msg"]
    host.sh("sed -i /excludepkgs/d /etc/yum.repos.d/own.repo")
    assert run_module(host, "rdma_stack", **DOCA)["changed"]
    assert host.sh("rpm -q --qf '%{RELEASE} ' kernel-core kernel-devel-matched") == "427.el9 427.el9"
    assert "ohpc" not in host.sh("cat /etc/dnf/dnf.conf")
    assert "no part of the stack: ucx-ohpc." in run_module(host, "rdma_stack", stack="inbox")["msg"]


@pytest.mark.parametrize("family", DISTROS)
def test_a_repository_signed_by_another_key_is_refused(make_chroot, run_module, family):
    host = make_chroot(family)
    run_module(host, "rdma_stack", stack="inbox")
    own = core_version(host)
    result = run_module(host, "rdma_stack", **DOCA, signing_key="/mnt/other-key.pub")
    assert result["failed"]
    assert "The present stack is untouched" in result["msg"]
    assert core_version(host) == own
    assert host.sh("ls /etc/apt/sources.list.d /etc/yum.repos.d /etc/zypp/repos.d 2>&1 | grep fabricops || true") == ""


def test_an_archive_is_fetched_once_and_built_once_for_all_hosts(make_chroot, run_module):
    hosts, archive = [make_chroot("el") for _host in range(3)], artefacts.archive(distro="rhel")
    with artefacts.served() as (url, requests):
        options = {"stack": "mlnx_ofed", "source": f"{url}/{archive.name}", "checksum": artefacts.checksum(archive)}
        assert [result.get("msg") or result["changed"] for result in run_module(hosts, "rdma_stack", **options)] == [
            True
        ] * 3
    assert requests == [f"/{archive.name}"]
    assert sum(calls(host).count("built") for host in hosts) == 1
    assert {host.sh("modinfo -k $(ls /lib/modules) -F version mlx5_core") for host in hosts} == {NEWER}


@pytest.mark.long
def test_after_a_kernel_update_the_next_run_rebuilds(make_chroot, converge):
    host, options = make_chroot("el"), from_archive(family="el", kernel_support="auto")
    converge(host, **options)
    host.sh("old=$(echo /lib/modules/*); mkdir -p /lib/modules/6.9.0/kernel; ln -s $old/build /lib/modules/6.9.0/build")
    converge(host, **options)
    assert calls(host).count("built") == 2
    assert host.sh("ls /lib/modules/6.9.0/updates") == "mlx5_core.ko"


@pytest.mark.long
def test_docas_tool_builds_for_each_kernel(make_chroot, run_module, converge):
    host = make_chroot("el")
    converge(host, **{**DOCA, "version": "2.9.0"}, kernel_support="build")
    assert calls(host) == ["built"]
    host.sh("old=$(echo /lib/modules/*); mkdir -p /lib/modules/6.9.0/kernel; ln -s $old/build /lib/modules/6.9.0/build")
    assert run_module(host, "rdma_stack", **{**DOCA, "version": "2.9.0"}, kernel_support="build")["changed"]
    assert host.sh("ls /lib/modules/*/updates/mlx5_core.ko | wc -l") == "2"
    assert not has_run_uninstaller(host)
    assert host.sh("ls -d /tmp/DOCA.* 2>/dev/null || true") == ""


@pytest.mark.long
def test_docas_offline_package_and_mlnx_ofeds_repository(make_chroot, run_module, converge):
    host = make_chroot()
    offline = {"stack": "doca", "version": "3.2.0", "source": "/mnt/doca-host.deb", "remote_src": True}
    converge(host, **offline)
    host.sh("k=$(ls /lib/modules); dkms uninstall mlnx-ofed-kernel/24.10 -k $k; depmod $k")  # As with a new kernel.
    result = run_module(host, "rdma_stack", **offline)
    assert (result["failed"], result["changed"]) == (False, True), result.get("msg")
    assert not has_run_uninstaller(host)
    host.sh("dpkg --purge doca-host 2>/dev/null || dpkg --force-hold --purge doca-host")
    key = "/mnt/mirror/doca/GPG-KEY-Mellanox.pub"
    converge(host, stack="mlnx_ofed", version=NEWER, profile="hpc", mirror=DOCA["mirror"], signing_key=key)
    assert core_version(host).startswith("2410mlnx")


@pytest.mark.long
def test_a_new_profile_installs_again_and_an_image_is_never_flashed(make_chroot, run_module, converge):
    host = make_chroot()
    assert run_module(host, "rdma_stack", check_mode=True, **from_archive())["changed"]
    assert calls(host) == []
    converge(host, **from_archive(profile="basic", update_firmware=True))
    assert (calls(host).count("installing"), calls(host).count("flashed")) == (1, 0)
    converge(host, **from_archive(profile="hpc", installer_options=["--with-nvmf"]))
    assert any(call.startswith("--hpc") and call.endswith("--with-nvmf") for call in calls(host))


@pytest.mark.parametrize(
    ("mood", "words"),
    [
        ("build-fails", "too few arguments to function 'netif_napi_add'"),
        ("no-driver", "reported success, but it left no driver"),
    ],
)
def test_a_failure_shows_its_cause_and_the_next_run_finishes(make_chroot, run_module, converge, mood, words):
    host = make_chroot()
    host.sh(f"apt-get install -y rdma-core; echo {mood} > /etc/stand-in")
    assert words in run_module(host, "rdma_stack", **from_archive())["msg"]
    assert host.sh("ls /var/tmp | grep fabricops || true") == ""
    host.sh("rm /etc/stand-in")
    assert converge(host, **from_archive())["stack"]["version"] == NEWER


def test_what_the_installer_needs_may_not_displace_proxmox(make_chroot, run_module):
    host = make_chroot()
    host.sh("dpkg -i /mnt/proxmox-ve.deb; echo needs:ifupdown2 > /etc/stand-in")
    assert "no part of the stack: ifupdown" in run_module(host, "rdma_stack", **from_archive())["msg"]
    assert "installing" not in calls(host)
    assert host.sh("dpkg-query -Wf '${db:Status-Status}' proxmox-ve") == "installed"


def test_a_package_that_needs_the_old_stack_goes_only_if_allowed(make_chroot, run_module, converge):
    host, options = make_chroot("el"), from_archive(family="el", kernel_support="build")
    host.sh("dnf -y install openmpi; echo build-needs-createrepo needs:libfabric > /etc/stand-in")
    assert "no part of the stack: openmpi" in run_module(host, "rdma_stack", **options)["msg"]
    converge(host, **options, allow_removal=["openmpi"])
    assert host.sh("rpm -q createrepo libfabric").startswith("createrepo-")


@pytest.mark.long
def test_dependent_modules_are_rebuilt_or_reported_first(make_chroot, run_module, converge):
    host = make_chroot()
    host.sh(f"{DEPENDENT.format('nvidia_peermem')}; {DEPENDENT.format('ko2iblnd')}; rm -r /var/lib/dkms/ko2iblnd")
    built = "stat -c %Y /lib/modules/*/updates/dkms/nvidia_peermem.ko"
    before = host.sh(built)
    message = run_module(host, "rdma_stack", **from_archive(OLDER))["msg"]
    assert ("ko2iblnd is built against" in message, "nvidia_peermem" in message, calls(host)) == (True, False, [])
    assert run_module(host, "rdma_stack", **from_archive(OLDER), rebuild_commands={"ko2iblnd": "false"})["failed"]
    converge(host, **from_archive(OLDER), rebuild_commands={"ko2iblnd": "echo $KERNEL > /root/rebuilt"})
    assert calls(host).count("installing") == 1
    assert host.sh(built) > before
    assert host.sh("cat /root/rebuilt") == host.sh("ls /lib/modules")


@pytest.mark.parametrize("family", DISTROS)
def test_inbox_components_come_and_go(make_chroot, converge, family):
    host = make_chroot(family)
    converge(host, stack="inbox", components=["libfabric"])
    converge(host, stack="inbox", components=["libfabric"], state="absent")
    assert "rdma-core" in host.sh("rpm -qa; dpkg --get-selections")
    assert "libfabric-" not in host.sh("rpm -qa; dpkg --get-selections | grep -v deinstall")


@pytest.mark.long
@pytest.mark.parametrize("route", ["debian", "el", "suse", "archive"])
def test_a_driver_that_does_not_build_leaves_the_old_stack_untouched(make_chroot, run_module, route):
    host = make_chroot("debian" if route == "archive" else route)
    wanted = {"debian": DOCA, "archive": from_archive(kernel_support="dkms")}.get(route, {**DOCA, "version": "3.2.3"})
    assert run_module(host, "rdma_stack", stack="inbox")["changed"]
    before = installed(host)
    refuse_to_compile(host)
    message = run_module(host, "rdma_stack", **wanted)["msg"]
    assert ("dpll has changed" in message, message.endswith("The present stack is untouched.")) == (True, True), message
    assert {name for name, _version in before.items() ^ installed(host).items()} <= {"dkms", "gpg-pubkey"}
    left = "/usr/src/*ofa* /etc/infiniband /var/lib/dkms/mlnx* /var/lib/fabricops-rdma/* /etc/*/*/fabricops-rdma.*"
    assert host.sh(f"ls -d {left} 2>/dev/null || true") == ""
    host.sh("sed -i /dpll/d /usr/src/linux-headers-*-common/include/linux/module.h")
    assert not run_module(host, "rdma_stack", **wanted).get("msg")
    assert "/kernel/" not in host.sh("modinfo -k $(ls /lib/modules) -n mlx5_core")


@pytest.mark.long
@pytest.mark.parametrize("has_cudas_mft", [False, True])
def test_doca_installs_beside_cudas_repository(make_chroot, converge, has_cudas_mft):
    host = make_chroot()
    host.sh("echo 'deb [trusted=yes] file:/mnt/cuda ./' >> /etc/apt/sources.list; apt-get update")
    host.sh("apt-get install -y mft" if has_cudas_mft else "true")
    offline = {"stack": "doca", "version": "3.2.0", "source": "/mnt/doca-host.deb", "remote_src": True}
    converge(host, **(offline if has_cudas_mft else DOCA))
    host.sh(UPDATE["debian"])
    assert installed(host)["mft"] == "1.25.0-1"
    assert "1001" not in host.sh("apt-cache policy mft")


@pytest.mark.long
def test_an_inbox_package_without_a_successor_goes_and_excludes_hold_only_the_kernel(make_chroot, run_module):
    host = make_chroot("el")
    host.sh("rpm -i /mnt/distribution/427.el9/kernel-core.rpm; dnf -y install rdma-core python3-pyverbs fio")
    host.sh("echo 'exclude=kernel* openmpi' >> /etc/dnf/dnf.conf; echo 'exclude=kernel*' >> /etc/yum.repos.d/own.repo")
    assert not run_module(host, "rdma_stack", **{**DOCA, "version": "3.2.3"}).get("msg")
    assert {"python3-pyverbs", "fio", "kernel-mft-dkms"} & set(installed(host)) == {"fio", "kernel-mft-dkms"}
    assert host.sh("rpm -q --qf '%{RELEASE} ' kernel-core kernel-devel-matched") == "427.el9 427.el9"
    assert host.sh("dnf -q repoquery kernel-core openmpi") == ""


@pytest.mark.long
@pytest.mark.parametrize("family", ["debian", "el"])
def test_a_cloud_image_gets_its_kernels_rdma_modules_and_keeps_them_in_an_update(make_chroot, converge, family):
    host = make_chroot(family)
    if family == "el":
        kernel, newer, update = "5.14.0-427.el9.x86_64", "5.14.0-503.el9.x86_64", "dnf -y --disableexcludes=all update"
        host.sh("rpm -i /mnt/distribution/427.el9/kernel-core.rpm; echo 'exclude=kernel*' >> /etc/dnf/dnf.conf")
    else:
        kernel, newer, update = "6.8.0-45-generic", "6.8.0-47-generic", "apt-get -y dist-upgrade"
        host.sh("echo 'deb [trusted=yes] file:/mnt/ubuntu ./' >> /etc/apt/sources.list")
        host.sh("cd /mnt/ubuntu/45; dpkg -i linux-modules-6*.deb linux-image-virtual.deb")
    host.sh(f"cd /lib/modules; mkdir -p {kernel}/kernel; echo kernel/mlx5_core.ko: > {kernel}/modules.dep")
    converge(host, stack="inbox", kernel=kernel)
    assert host.sh(f"grep -l ib_ipoib /lib/modules/{kernel}/modules.dep")
    assert newer not in host.sh("ls /lib/modules")
    host.sh(update)
    assert host.sh(f"grep -l ib_ipoib /lib/modules/{newer}/modules.dep")


@pytest.mark.long
@pytest.mark.parametrize(
    ("family", "route", "method"),
    [("debian", "doca", "dkms"), ("debian", "archive", "dkms"), ("el", "doca", "build"), ("el", "archive", "build")],
)
def test_the_driver_is_for_the_kernel_that_boots_next(make_chroot, converge, family, route, method):
    host = make_chroot(family)
    kernel = host.sh("ls /lib/modules")
    boot_next(host, kernel)
    doca = {**DOCA, "version": "3.2.0" if method == "dkms" else "2.9.0"}
    wanted = {**(doca if route == "doca" else from_archive(family=family)), "kernel_support": method}
    assert converge(host, **wanted)["reboot_required"]
    assert "updates" in host.sh(f"modinfo -k {kernel} -n mlx5_core")
    if method == "dkms":
        host.sh(f"dkms unbuild mlnx-ofed-kernel/24.10 -k {kernel}; depmod {kernel}; : > /var/log/stand-in")
        assert converge(host, **wanted)["reboot_required"]
        assert (calls(host), "updates" in host.sh(f"modinfo -k {kernel} -n mlx5_core")) == ([], True)


# The chroot's headers as a package that is still to be installed, with Debian's own script, which calls DKMS.
HEADERS_TO_COME = """
kernel=$(ls /lib/modules); name=linux-headers-$kernel; mkdir -p /tmp/headers/DEBIAN /mnt/kernel; cd /tmp/headers
dpkg-query --status $name | grep -v ^Status > DEBIAN/control; cp /var/lib/dpkg/info/$name.postinst DEBIAN/postinst
dpkg --listfiles $name | grep -E '^(/usr/src|/lib/modules)/' | tar -c --no-recursion --files-from=- | tar -x
dpkg-deb -Znone --build . /mnt/kernel; dpkg --purge --force-depends $name
cd /mnt/kernel; apt-ftparchive packages . > Packages
echo 'deb [trusted=yes] file:/mnt/kernel ./' >> /etc/apt/sources.list; apt-get update
"""


@pytest.mark.long
@pytest.mark.parametrize("has_apt_failed", [False, True])
def test_a_newer_doca_takes_over_from_one_that_is_too_old_for_the_kernel(make_chroot, run_module, has_apt_failed):
    host = make_chroot()
    kernel = host.sh("ls /lib/modules")
    assert not run_module(host, "rdma_stack", **DOCA).get("msg")
    host.sh(f"dkms unbuild mlnx-ofed-kernel/24.10 -k {kernel}; depmod {kernel}")
    host.sh("echo '#error dpll has changed' >> /usr/src/mlnx-ofed-kernel-24.10/mlx5_core.c")
    host.sh(HEADERS_TO_COME)
    boot_next(host, kernel)
    if has_apt_failed:
        host.sh(f"! apt-get install -y linux-headers-{kernel}")
    else:
        assert "dpll has changed" in run_module(host, "rdma_stack", **DOCA)["msg"]
    assert bool(host.sh("dpkg --audit || true")) == has_apt_failed
    result = run_module(host, "rdma_stack", **{**DOCA, "version": "4.0.0"})
    assert not result["failed"], result["msg"]
    assert (host.sh("dpkg --audit"), "updates" in host.sh(f"modinfo -k {kernel} -n mlx5_core")) == ("", True)
