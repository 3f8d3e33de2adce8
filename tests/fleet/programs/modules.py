"""Kernel modules, and the devices that they bring."""

import contextlib
import re

from .. import kernels, links
from ..errors import Exit
from . import udev
from .arguments import read

DEPENDS = {
    "ib_core": [],
    "mlx5_core": [],
    "ib_uverbs": ["ib_core"],
    "mlx5_ib": ["mlx5_core", "ib_core", "ib_uverbs"],
    "hfi1": ["ib_core", "ib_uverbs"],
    "ionic": [],
    "ionic_rdma": ["ionic", "ib_core", "ib_uverbs"],
    "ib_umad": ["ib_core"],
    "ib_cm": ["ib_core"],
    "ib_ipoib": ["ib_core", "ib_cm"],
    "rdma_cm": ["ib_core", "ib_cm"],
    "rdma_ucm": ["ib_core", "ib_uverbs", "ib_cm", "rdma_cm"],
}
PARAMETERS = {"ib_ipoib": {"send_queue_size": "128", "recv_queue_size": "256"}, "mlx5_core": {"prof_sel": "2"}}


def folder(host, kernel=None):
    return f"/lib/modules/{kernel or kernels.running(host)}"


def vendor_folder(host, kernel=None):
    return f"{folder(host, kernel)}/{host.machine.distribution.dkms_folder}"


def on_disk(host, name, kernel=None):
    """A vendor's module is a file that holds its version, and takes the place of the kernel's."""
    version = host.value(f"{vendor_folder(host, kernel)}/{name}.ko")
    if version:
        return {
            "filename": f"{vendor_folder(host, kernel)}/{name}.ko",
            "version": version,
            "srcversion": version.encode().hex(),
        }
    return {"filename": f"{folder(host, kernel)}/kernel/drivers/infiniband/{name}.ko"}


def configuration(host, kind):
    """By name. A file in an earlier place hides one of its name in a later."""
    places = [f"{root}/{kind}/*.conf" for root in ("/lib", "/usr/local/lib", "/run", "/etc")]
    paths = {path.rpartition("/")[2]: path for path in host.glob(*places)}
    return "\n".join(host.read(paths[name]) for name in sorted(paths))


def directives(host, verb):
    return re.findall(rf"^{verb}\s+(\S+)[ \t]*(.*)", configuration(host, "modprobe.d"), re.MULTILINE)


def show_configuration(host):
    verbs = ("blacklist", "install", "remove", "alias", "options", "softdep")
    lines = [
        f"{verb} {name.replace('-', '_')} {rest}".strip() for verb in verbs for name, rest in directives(host, verb)
    ]
    return "\n".join([*lines, "", "# End of configuration files. Dumping indexes now:", ""])


def parameters(host, name):
    lines = re.findall(rf"^options\s+{name}\s+(.*)", configuration(host, "modprobe.d"), re.MULTILINE)
    given = dict(re.findall(r"(\w+)=(\S+)", " ".join(lines)))
    return {f"parameters/{key}": given.get(key, usual) for key, usual in PARAMETERS.get(name, {}).items()}


def load(host, name):
    """The kernel refuses a module whose int parameter is no number."""
    for module in (*DEPENDS[name], name):
        if module not in host.live.modules:
            if not all(re.fullmatch(r"-?\d+|0x[\da-f]+", value) for value in parameters(host, module).values()):
                raise Exit(1, f"modprobe: ERROR: could not insert '{name}': Invalid argument")
            versions = on_disk(host, module)
            taint = "OE" if versions.pop("filename").startswith(vendor_folder(host)) else ""
            host.live.modules[module] = {"initstate": "live", "taint": taint, **versions, **parameters(host, module)}
    bring_devices(host)


def bring_devices(host):
    live, kernel_names = host.live, {}
    for number, port in enumerate(host.machine.ports):
        if port.card.rdma_module in live.modules and port.guid not in live.devices:
            live.devices[port.guid] = udev.device_name(host, port, f"mlx5_{number}")
        if any(link.guid == port.guid for link in live.links.values()):
            continue
        if not host.machine.is_infiniband(port) and "mlx5_core" in live.modules:
            links.add(host, f"eth{number + 1}", "ethernet", guid=port.guid, mtu=1500)
        elif port.guid in live.devices and "ib_ipoib" in live.modules:
            kernel_names[port.guid] = f"ib{number}"
    for guid, name in udev.interface_names(host, kernel_names).items():
        links.add(host, name, "port", guid=guid)


def unload_all(host):
    for link in list(host.live.links.values()):
        if link.guid and not link.parent:
            links.delete(host, link)
    host.live.modules, host.live.devices = {}, {}
    host.settle()


def load_at_boot(host):
    names = configuration(host, "modules-load.d").splitlines()
    if host.machine.ports and "rdma-core" in host.machine.packages:  # By its udev rules and /etc/rdma/modules.
        names += [host.machine.ports[0].card.rdma_module, "rdma_ucm"]
        names += (host.read("/etc/rdma/modules/infiniband.conf") or "").split()
    blacklist = dict(directives(host, "blacklist"))  # systemd heeds it. modprobe, given a module's name, does not.
    for name in names:
        if name in DEPENDS and name not in blacklist:
            with contextlib.suppress(Exit):  # The boot goes on without it.
                load(host, name)


def modprobe(host, arguments):
    options, names = read(arguments, long=["ignore-install", "show-depends", "showconfig", "set-version="])
    if "--showconfig" in options:
        return show_configuration(host)
    (name,) = names
    if name not in DEPENDS:
        raise Exit(1, f"modprobe: FATAL: Module {name} not found in directory {folder(host)}")
    if "--show-depends" in options:
        return "".join(f"insmod {on_disk(host, module)['filename']}\n" for module in (*DEPENDS[name], name))
    return load(host, name)


def modinfo(host, arguments):
    options, (name,) = read(arguments, long=["parameters"])
    if name not in DEPENDS:
        raise Exit(1, f"modinfo: ERROR: Module {name} not found.")
    if "--parameters" in options:
        return "".join(f"{key}: (int)\n" for key in PARAMETERS.get(name, {}))
    return "".join(f"{key + ':':16}{value}\n" for key, value in on_disk(host, name).items())
