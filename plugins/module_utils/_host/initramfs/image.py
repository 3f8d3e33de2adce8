"""Looking into an initramfs, and replacing it safely."""

from __future__ import annotations

import os
import re
from typing import Callable

from ..._core import stored
from ..._core.errors import FabricError
from ..._core.host import Host
from ..facts.dependents import module_name
from .generators import LIST_S, Dracut, Generator, InitramfsTools, installed_generator

BUILT = "boot-image"
BUILD_S = 1800
DRIVERS = ["ib_core", "mlx4_core", "mlx5_core"]
NEW_IMAGE = "/boot/.fabricops-rdma-new"
# On Debian these copy an image to where the firmware or the boot loader reads it, as for Proxmox and systemd-boot.
AFTER_AN_UPDATE = "/etc/initramfs/post-update.d"


def listing_of(generator: Generator, image: str) -> str:
    """Empty for an image that is missing or cannot be read. A lister may also fail over what follows the files."""
    listed = generator.host.run([generator.lister, image], check=False, timeout=LIST_S)
    return listed.out if listed.ok or modules_in(listed.out) else ""


def modules_in(listing: str) -> set[str]:
    return set(map(module_name, re.findall(r"\S+\.ko\S*", listing)))


def maker_of(installed: Generator, listing: str) -> Generator:
    """On a host with both generators, the one that made the image. The other's image might not find the root."""
    maker = Dracut if "lib/dracut" in listing else InitramfsTools
    return installed_generator(installed.host, maker.name) or installed


def missing_modules(host: Host, listing: str, modules: list[str], kernel: str) -> list[str]:
    present = modules_in(listing) | modules_in(host.read(f"/lib/modules/{kernel}/modules.builtin") or "")
    return [name for name in modules if name not in present]


def stamp(host: Host, path: str) -> list[int]:
    status = host.stat(path)
    return [status.st_size, status.st_mtime_ns] if status else []


def flush(host: Host, path: str) -> None:
    """Only this file or folder: a sync of everything would wait for a network mount that hangs."""
    descriptor = os.open(host.root + path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def rebuild(generator: Generator, kernel: str, check: Callable[[str], None]) -> None:
    """The new image takes the old one's place only once it is whole. `check` gets its listing, and may raise."""
    host, image = generator.host, generator.image(kernel)
    try:
        host.run(generator.build_command(NEW_IMAGE, kernel), timeout=BUILD_S)
        check(host.run([generator.lister, NEW_IMAGE], timeout=LIST_S).out)
        flush(host, NEW_IMAGE)
        os.replace(host.root + NEW_IMAGE, host.root + image)
    except (FabricError, OSError) as error:
        raise FabricError(f"{error} {image} is as it was. To rebuild it, /boot needs room for two.") from error
    finally:
        host.remove(NEW_IMAGE)
    flush(host, "/boot")
    if host.exists(stored.record_path(BUILT)):  # It spoke of the old image.
        host.write(stored.record_path(BUILT), stored.record_text({"inputs": "unknown"}))
    if host.names(AFTER_AN_UPDATE):
        host.run(["run-parts", f"--arg={kernel}", f"--arg={image}", AFTER_AN_UPDATE], timeout=BUILD_S)


def rebuild_with(generator: Generator, kernel: str, modules: list[str]) -> None:
    def check(listing: str) -> None:
        if missing := missing_modules(generator.host, listing, modules, kernel):
            raise FabricError(f"The new image lacks {', '.join(missing)}. Check that kernel {kernel} has that module.")

    rebuild(generator, kernel, check)


def follow_stack(host: Host, kernel: str) -> None:
    """An image that holds the old driver would load it before the new one is in reach."""
    generator = installed_generator(host)
    if not generator:
        return
    listing = listing_of(generator, generator.image(kernel))
    if modules_in(listing).intersection(DRIVERS):
        rebuild_with(maker_of(generator, listing), kernel, [])
