"""dkms and depmod. The only source that they build is NVIDIA's driver."""

from .. import kernels
from ..errors import Exit, Unsimulated
from . import modules
from .arguments import read

TREE = "/var/lib/dkms"


def source_of(module):
    return f"/usr/src/{module.replace('/', '-')}"


def add(host, module):
    """False if the tree has it already."""
    if host.exists(f"{TREE}/{module}"):
        return False
    host.put({f"{TREE}/{module}/source": source_of(module)})
    return True


def install(host, module, kernel):
    """False without a compiler, or the kernel's headers."""
    if not (host.has("gcc") and host.has("make") and host.exists(f"{modules.folder(host, kernel)}/build/Makefile")):
        return False
    version = host.value(f"{source_of(module)}/version")
    host.put({f"{modules.vendor_folder(host, kernel)}/{name}.ko": version for name in modules.DEPENDS})
    write_index(host, kernel)
    return True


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
        if not install(host, path.removeprefix(f"{TREE}/").removesuffix("/source"), kernel):
            raise Exit(1, f"Error! Your kernel headers for kernel {kernel} cannot be found")


def dkms(host, arguments):
    options, words = read(arguments, "k:")
    match words:
        case ["add", module]:
            if not host.exists(source_of(module)):
                raise Exit(2, "Error! Could not find module source directory.")
            if not add(host, module):
                raise Exit(3, f"Error! DKMS tree already contains: {module}")
        case ["autoinstall"]:
            autoinstall(host, options.get("-k", kernels.running(host)))
        case _:
            raise Unsimulated("this action")


def depmod(host, arguments):
    (kernel,) = arguments
    write_index(host, kernel)
