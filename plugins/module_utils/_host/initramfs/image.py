"""Looking into an initramfs, and replacing it safely."""

from __future__ import annotations

import os
import re

from ..._core import stored
from ..._core.errors import FabricError
from ..._core.host import Host
from ..facts.dependents import module_name
from .generators import Generator, installed_generator

BUILT = "boot-image"
BUILD_S = 1800
DRIVERS = ["ib_core", "mlx4_core", "mlx5_core"]


def missing_modules(generator: Generator, image: str, modules: list[str], kernel: str) -> list[str]:
    listing = generator.host.run([generator.lister, image], check=False, timeout=300).out
    built_in = generator.host.read(f"/lib/modules/{kernel}/modules.builtin") or ""
    present = set(map(module_name, re.findall(r"\S+\.ko\S*", f"{listing}\n{built_in}")))
    return [name for name in modules if name not in present]


def stamp(host: Host, image: str) -> list[int]:
    status = host.stat(image)
    return [status.st_size, status.st_mtime_ns] if status else []


def rebuild(generator: Generator, kernel: str, modules: list[str], inputs: str | None) -> None:
    """The new image takes the old one's place only once it is whole."""
    host, image, new = generator.host, generator.image(kernel), "/boot/.fabricops-rdma-new"
    try:
        host.run(generator.build_command(new, kernel), timeout=BUILD_S)
        missing = missing_modules(generator, new, modules, kernel)
        if missing:
            raise FabricError(f"The new image lacks {', '.join(missing)}. Check that kernel {kernel} has that module.")
        os.sync()
        os.replace(host.root + new, host.root + image)
    except FabricError as error:
        raise FabricError(f"{error} {image} is as it was.") from error
    finally:
        host.remove(new)
    host.remove(stored.record_path(BUILT))
    if inputs:
        host.write(stored.record_path(BUILT), stored.record_text({"inputs": inputs, "image": stamp(host, image)}))


def follow_stack(host: Host, kernel: str) -> None:
    """An image that holds the old driver would load it before the new one is in reach."""
    generator = installed_generator(host)
    if generator and missing_modules(generator, generator.image(kernel), DRIVERS, kernel) != DRIVERS:
        rebuild(generator, kernel, [], None)
