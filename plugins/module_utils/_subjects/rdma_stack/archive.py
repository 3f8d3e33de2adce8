"""Opening an MLNX_OFED archive, which is trusted with nothing outside its folder."""

from __future__ import annotations

import contextlib
import gzip
import os
import tarfile
import zlib
from collections.abc import Iterator

from ..._core.errors import FabricError
from ..._core.host import Host
from ..._core.versions import is_release_of
from .target import Target

INSTALLER = "mlnxofedinstall"


def escapes(folder: str, member: tarfile.TarInfo) -> bool:
    """Whether it is a device, or leads outside the folder, also by way of a link that is already unpacked."""
    place = os.path.join(folder, member.name)
    paths = [place]
    if member.issym() or member.islnk():
        paths.append(os.path.join(os.path.dirname(place) if member.issym() else folder, member.linkname))
    return member.isdev() or any(os.path.commonpath([folder, os.path.realpath(path)]) != folder for path in paths)


def unpack(path: str, folder: str, name: str) -> None:
    try:
        with gzip.open(path) as stream, tarfile.open(fileobj=stream, mode="r|") as archive:
            archive.extraction_filter = lambda member, _folder: member
            for member in archive:
                if escapes(folder, member):
                    raise FabricError(f"{name} has an entry outside its own folder: {member.name!r}. Do not use it.")
                member.uid, member.gid, member.uname, member.gname = os.getuid(), os.getgid(), "", ""
                member.mode &= 0o755
                archive.extract(member, folder)
            while stream.read(2**20):  # gzip's own checksum is at the very end.
                pass
    except (tarfile.TarError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise FabricError(f"{name} is truncated or damaged ({error}). Fetch it again.") from error


@contextlib.contextmanager
def opened(host: Host, path: str, name: str, work: str) -> Iterator[str]:
    """Give the folder that holds the installer."""
    folder = f"{work}/{'image' if name.endswith('.iso') else 'unpacked'}"
    host.remove_tree(folder)
    host.make_folder(folder)
    with contextlib.ExitStack() as cleanup:
        if name.endswith(".iso"):
            mounted = host.run(["mount", "-t", "iso9660", "-o", "loop,ro", path, folder], check=False)
            if not mounted.ok:
                raise FabricError(f"{name} cannot be mounted: {mounted.output} Fetch it again, or use the .tgz.")
            cleanup.callback(host.run, ["umount", "--lazy", folder], check=False)
        elif os.statvfs(host.root + folder).f_flag & os.ST_NOEXEC:
            raise FabricError(f"{work} is mounted noexec, so the installer cannot run. Set work_dir to another folder.")
        else:
            unpack(host.root + path, os.path.realpath(host.root + folder), name)
        found = host.glob(f"{folder}/{INSTALLER}", f"{folder}/*/{INSTALLER}")
        if not found:
            raise FabricError(f"{name} has no {INSTALLER}, so it is not an MLNX_OFED archive.")
        yield os.path.dirname(found[0])


def check_fit(host: Host, folder: str, name: str, target: Target, version: str) -> str:
    """Return the distribution that the archive is for."""
    held_version, distro, architecture = (host.value(f"{folder}/{file}") or "" for file in (".mlnx", "distro", ".arch"))
    if not is_release_of(held_version, version):
        raise FabricError(f"{name} holds version {held_version or 'unknown'}, not {version}. Correct one of the two.")
    if architecture != target.architecture:
        raise FabricError(f"{name} is for {architecture}, and this host is {target.architecture}. Use its archive.")
    # Debian's point releases share their packages and their kernel's series.
    same = (
        distro.split(".")[0] == target.distro.split(".")[0] if distro.startswith("debian") else distro == target.distro
    )
    if not same and distro != "skip-distro-check":
        raise FabricError(
            f"{name} is for {distro}, and this host is {target.distro}. "
            f"Use the archive for {target.distro}, or set distro: {distro} if you know that it fits."
        )
    return distro if same else target.distro
