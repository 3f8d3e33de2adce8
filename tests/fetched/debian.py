"""Chroots of other Debian suites and architectures than the lab's."""

import contextlib
import re
import subprocess
from pathlib import Path

import pytest
from lab import images
from lab.chroots import Chroot

from .cache import cached

SOURCE = Path(__file__).resolve().parent
KEYRING = "usr/share/keyrings/debian-archive-keyring.gpg"
LEAN = ["--dpkgopt=force-unsafe-io", "--dpkgopt=path-exclude=/usr/share/doc/*", "--skip=chroot/mount/sys"]


def bootstrapped(suite, *options, wrapper=(), keyring=f"/{KEYRING}"):
    """The tree that mmdebstrap makes with these options."""

    def fetch(folder):
        mmdebstrap = ["mmdebstrap", "--mode=root", f"--keyring={keyring}", *LEAN, *options]
        command = images.isolated([*wrapper, *mmdebstrap, suite, str(folder), images.MIRROR])
        result = subprocess.run(command, input="", capture_output=True, text=True, check=False)
        if expired := re.search(r"Release file for \S+ is expired", result.stderr):
            pytest.skip(f"the mirror's copy of {suite} is out of date: {expired[0]}")
        assert result.returncode == 0, result.stderr[-3000:]

    return cached(suite, options, fetch)


def unpacked(package):
    return bootstrapped("bookworm", "--variant=extract", f"--include={package}")


def emulating():
    return ["bash", str(SOURCE / "emulating.sh"), str(unpacked("qemu-user-static"))]


def tree(suite, packages):
    """The machine's keyring can be older than the suite."""
    keyring = unpacked("debian-archive-keyring") / KEYRING
    return bootstrapped(suite, "--variant=apt", f"--include={','.join(packages)}", keyring=keyring)


def arm64_tree(packages):
    """Its initramfs is small, since all modules would take many minutes under emulation."""
    if subprocess.run(images.isolated([*emulating(), "true"]), input=b"", check=False).returncode:
        pytest.skip("this kernel gives a user namespace no binfmt_misc of its own, as Linux does from 6.7")
    hook = 'mkdir -p "$1/etc/initramfs-tools/conf.d"; echo MODULES=list > "$1/etc/initramfs-tools/conf.d/small"'
    options = ["--architectures=arm64", "--skip=check/qemu", f"--essential-hook={hook}"]
    return bootstrapped("bookworm", "--variant=apt", f"--include={','.join(packages)}", *options, wrapper=emulating())


class FetchedChroot(Chroot):
    """A throw-away copy of such a tree. Its apt uses the mirror."""

    @classmethod
    @contextlib.contextmanager
    def of(cls, tree, folder):
        for name in ("changes", "work", "root", "shared"):
            (folder / name).mkdir(parents=True)
        (folder / "tree").symlink_to(tree)
        try:
            yield cls(folder)
        finally:
            subprocess.run(images.as_root(["rm", "-rf", "--one-file-system", str(folder)]), check=True)

    def command(self, script):
        wrapper = emulating() if (self.folder / "tree/usr/lib/aarch64-linux-gnu").exists() else []
        return images.isolated(["bash", str(SOURCE / "enter.sh"), str(self.folder), script, *wrapper])
