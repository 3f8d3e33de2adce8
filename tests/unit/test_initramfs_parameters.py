"""Parameters and the initramfs. An image is a JSON object of its files here; tests/chroot has the real generators."""

import json
import os

import pytest

from plugins.module_utils._core import stored
from plugins.module_utils._core.commands import Result
from plugins.module_utils._core.errors import FabricError
from plugins.module_utils._host.initramfs.image import follow_stack
from plugins.module_utils._host.modprobe import PARAMETERS
from plugins.module_utils._subjects.kernel_modules.compare import BOOT_LIST

IMAGE, LIVE = "/boot/initrd.img-6.1.0", "/sys/module/mlx5_core/parameters/prof_sel"
WANTED = {"options": {"mlx5_core": {"prof_sel": 1}}, "detect": False}
REBUILD = f"rebuild {IMAGE}, which has old parameters of mlx5_core"


def pack(host, path, with_parameters=True, more=()):
    files = dict.fromkeys(["usr/lib/modules/6.1.0/kernel/mlx5_core.ko.xz", *more], "")
    if with_parameters and host.exists(PARAMETERS):
        files[PARAMETERS[1:]] = host.read(PARAMETERS)
    host.write(path, json.dumps(files))
    return Result([], 0, "")


def packed(host, image=IMAGE):
    return json.loads(host.read(image))


def install_initramfs_tools(host):
    def unpack(argv):
        host.put({f"{argv[2]}/main/{path}": text for path, text in packed(host, argv[1]).items()})
        return Result(argv, 0, "")

    host.install("mkinitramfs", lambda argv: pack(host, argv[2]))
    host.install("lsinitramfs", lambda argv: Result(argv, 0, "\n".join(packed(host, argv[1]))))
    host.install("unmkinitramfs", unpack)


def install_dracut(host):
    """Its generic image has no file of /etc/modprobe.d that its configuration does not name."""

    def build(argv):
        configuration = "".join(map(host.read, host.glob("/etc/dracut.conf.d/*.conf")))
        return pack(host, argv[2], PARAMETERS in configuration, ["usr/lib/dracut/modules.txt"])

    def show(argv):
        files = packed(host, argv[-1])
        return Result(argv, 0, files[argv[2][1:]] if "--file" in argv else "\n".join(files))

    host.install("dracut", build)
    host.install("lsinitrd", show)


@pytest.fixture(params=[install_initramfs_tools, install_dracut], ids=["initramfs-tools", "dracut"])
def server(request, host):
    host.put({LIVE: 2, "/run/systemd/system/.keep": "", "/lib/modules/6.1.0/kernel/.keep": "", "/var/tmp/.keep": ""})
    request.param(host)
    pack(host, IMAGE)
    return host


def image_commands(host):
    return [command for command in host.commands if "initr" in command or "dracut" in command]


def test_a_new_parameter_is_in_the_image_when_the_reboot_is_asked_for_and_leaves_it_again(server):
    assert REBUILD in server.compare("kernel_modules", **WANTED).describe()["changes"]
    _done, pending = server.converge("kernel_modules", **WANTED)
    assert ("prof_sel=1" in packed(server)[PARAMETERS[1:]], pending[0]["needs"]) == (True, "reboot")
    assert REBUILD in server.converge("kernel_modules", detect=False)[0]
    assert PARAMETERS[1:] not in packed(server)


def test_taking_everything_away_rebuilds_the_image_and_leaves_no_file(server):
    server.converge("kernel_modules", **WANTED)
    assert REBUILD in server.converge("kernel_modules", state="absent")[0]
    assert server.glob("/etc/*/*fabricops*", f"{stored.STATE_FOLDER}/*", "/var/tmp/*") == []


@pytest.mark.parametrize("options", [WANTED, {"detect": False}])
def test_a_converged_host_lists_no_image_even_after_another_tool_has_rebuilt_it(server, options):
    server.converge("kernel_modules", **options)
    server.commands.clear()
    assert server.converge("kernel_modules", **options)[0] == []
    os.utime(server.root + IMAGE, (2**32, 2**32))
    assert (server.converge("kernel_modules", **options)[0], image_commands(server)) == ([], [])


def test_a_new_host_without_parameters_lists_no_image(server):
    server.converge("kernel_modules", modules=["mlx5_core"], detect=False)
    assert image_commands(server) == []


def test_a_module_that_the_image_lacks_costs_no_rebuild(server):
    server.put({"/sys/module/ib_ipoib/parameters/send_queue_size": 256})
    before = server.read(IMAGE)
    server.converge("kernel_modules", options={"ib_ipoib": {"send_queue_size": 256}}, detect=False)
    assert server.read(IMAGE) == before


def test_an_image_that_an_earlier_release_left_stale_is_mended_and_a_reboot_is_then_worth_it(server):
    server.write(PARAMETERS, stored.marked(["options mlx5_core prof_sel=1"]))
    done, pending = server.converge("kernel_modules", **WANTED)
    assert (REBUILD in done, [entry["needs"] for entry in pending]) == (True, ["reboot"])


@pytest.mark.parametrize("line", ["options mlx5_core prof_sel=1", "blacklist mlx5_core"])
def test_a_line_that_only_the_image_still_has_goes(server, line):
    server.put({PARAMETERS: line, BOOT_LIST: ""})
    pack(server, IMAGE)
    server.remove(PARAMETERS)
    assert REBUILD in server.converge("kernel_modules", detect=False)[0]


def add_newer_kernel(host):
    host.put({"/lib/modules/6.2.0/kernel/.keep": "", "/boot/vmlinuz-6.1.0": "", "/boot/vmlinuz-6.2.0": ""})
    pack(host, "/boot/initrd.img-6.2.0")


def test_where_grub_names_its_entry_by_number_the_image_is_the_running_kernels(server):
    add_newer_kernel(server)
    server.put({"/etc/default/grub": 'GRUB_DEFAULT="1>2"', "/proc/sys/kernel/osrelease": "6.1.0"})
    assert REBUILD in server.converge("kernel_modules", **WANTED)[0]


def test_the_image_is_that_of_the_kernel_that_boots_next(server):
    add_newer_kernel(server)
    server.install("grubby", "/boot/vmlinuz-6.1.0")
    assert REBUILD in server.converge("kernel_modules", **WANTED)[0]
    server.answers["grubby"] = "/boot/vmlinuz-6.2.0"
    assert REBUILD.replace("6.1.0", "6.2.0") in server.converge("kernel_modules", **WANTED)[0]


@pytest.mark.parametrize("code", [1, 0], ids=["fails", "leaves the file out"])
def test_a_bad_rebuild_changes_nothing(server, code):
    def build(argv):
        return pack(server, argv[2], with_parameters=False)._replace(code=code)

    server.answers.update(mkinitramfs=build, dracut=build)
    before = server.stat(IMAGE).st_ino
    with pytest.raises(FabricError, match=r"is as it was.*previous configuration is restored"):
        server.converge("kernel_modules", **WANTED)
    assert (server.stat(IMAGE).st_ino, server.names("/boot")) == (before, ["initrd.img-6.1.0"])
    assert server.glob("/etc/*/*fabricops*") == []


def test_the_image_follows_when_a_later_step_is_rolled_back(server):
    server.answers["modprobe --ignore-install"] = "insmod /lib/modules/6.1.0/kernel/rpcrdma.ko"
    with pytest.raises(FabricError, match="rpcrdma does not load"):
        server.converge("kernel_modules", modules=["rpcrdma"], **WANTED)
    assert PARAMETERS[1:] not in packed(server)


def test_the_hooks_that_copy_an_image_for_the_boot_loader_are_run(server):
    server.put({"/etc/initramfs/post-update.d/proxmox-boot-sync": ""})
    server.answers["run-parts"] = ""
    server.converge("kernel_modules", **WANTED)
    assert f"run-parts --arg=6.1.0 --arg={IMAGE} /etc/initramfs/post-update.d" in server.commands


@pytest.mark.parametrize("server", [install_initramfs_tools], indirect=True)
def test_a_site_that_forbids_updates_is_told(server):
    server.put({"/etc/initramfs-tools/update-initramfs.conf": "update_initramfs=no"})
    done, pending = server.converge("kernel_modules", **WANTED)
    assert (REBUILD in done, "forbids updates" in pending[0]["what"]) == (False, True)


@pytest.mark.parametrize("server", [install_initramfs_tools], indirect=True)
def test_on_a_host_with_both_generators_the_images_own_rebuilds_it(server):
    install_dracut(server)
    server.run(["dracut", "--force", IMAGE, "6.1.0"])
    server.converge("kernel_modules", **WANTED)
    follow_stack(server, "6.1.0")
    assert [command.split()[0] for command in server.commands if command.endswith("-new 6.1.0")] == ["dracut"] * 2
