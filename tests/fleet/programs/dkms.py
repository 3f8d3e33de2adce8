"""dkms and depmod. The only source that they build is NVIDIA's driver."""

from .. import kernels
from ..errors import Exit, Unsimulated
from . import modules
from .arguments import read

TREE = "/var/lib/dkms"
DPLL = "include/linux/dpll.h"


def source_of(module):
    return f"/usr/src/{module.replace('/', '-')}"


def add(host, module):
    """False if the tree has it already."""
    if host.exists(f"{TREE}/{module}"):
        return False
    host.put({f"{TREE}/{module}/source": source_of(module)})
    return True


def build(host, module, kernel, sources="/usr/src", tree=TREE):
    """It takes a compiler, the kernel's headers, and a driver that knows the DPLL callback which those have."""
    headers, folder = f"{modules.folder(host, kernel)}/build", f"{sources}/{module.replace('/', '-')}"
    if not host.exists(f"{folder}/dkms.conf"):
        raise Exit(2, "Error! Could not find module source directory.")
    if not (host.has("gcc") and host.has("make") and host.exists(f"{headers}/Makefile")):
        raise Exit(1, f"Error! Your kernel headers for kernel {kernel} cannot be found")
    if (host.value(f"{headers}/{DPLL}") or "") not in host.read(f"{folder}/dpll.c"):
        log = f"{tree}/{module}/build/make.log"
        host.put({log: "dpll.c:281:20: error: initialization from incompatible pointer type"})
        raise Exit(10, f"Error! Bad return status for module build on kernel: {kernel}\nConsult {log} for more.")


def install(host, module, kernel):
    build(host, module, kernel)
    version = host.value(f"{source_of(module)}/version")
    host.put({f"{modules.vendor_folder(host, kernel)}/{name}.ko": version for name in modules.DEPENDS})
    write_index(host, kernel)


def remove(host, module):
    if host.exists(f"{TREE}/{module}"):
        host.remove_tree(f"{TREE}/{module}")
        for kernel in host.names("/lib/modules"):
            host.remove_tree(modules.vendor_folder(host, kernel))
            write_index(host, kernel)


def write_index(host, kernel):
    folder = modules.folder(host, kernel)
    paths = {name: modules.on_disk(host, name, kernel)["filename"] for name in modules.DEPENDS}
    lines = [" ".join([f"{paths[name]}:", *map(paths.get, needs)]) for name, needs in modules.DEPENDS.items()]
    host.put({f"{folder}/modules.dep": "\n".join(lines).replace(f"{folder}/", "")})


def autoinstall(host, kernel):
    """It knows only what is in its tree, and is content if that is nothing."""
    for path in host.glob(f"{TREE}/*/*/source"):
        install(host, path.removeprefix(f"{TREE}/").removesuffix("/source"), kernel)


def dkms(host, arguments):
    options, words = read(arguments, "k:", ["sourcetree=", "dkmstree="])
    match words:
        case ["add", module]:
            if not host.exists(source_of(module)):
                raise Exit(2, "Error! Could not find module source directory.")
            if not add(host, module):
                raise Exit(3, f"Error! DKMS tree already contains: {module}")
        case ["build", module]:
            build(host, module, options["-k"], options["--sourcetree"], options["--dkmstree"])
        case ["autoinstall"]:
            autoinstall(host, options.get("-k", kernels.running(host)))
        case _:
            raise Unsimulated("this action")


def depmod(host, arguments):
    (kernel,) = arguments
    write_index(host, kernel)
