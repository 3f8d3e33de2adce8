"""Building the new driver's DKMS source aside, while the old stack is still whole."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator

from ..._core import stored
from ..._core.host import Host
from . import dkms, logs, prerequisites
from .packages import SYSTEMS_OWN, Versions
from .route import Job

FOLDER = f"{stored.STATE_FOLDER}/trial-build"  # work_dir may be mounted noexec.
SOURCES, TREE = f"{FOLDER}/usr/src", f"{FOLDER}/tree"
# By package format: the driver's package, and the one that holds its source.
PACKAGES = {
    "deb": ("mlnx-ofed-kernel-dkms", "mlnx-ofed-kernel-dkms"),
    "rpm": ("mlnx-ofa_kernel-dkms", "mlnx-ofa_kernel-source"),
}
# A build runs these, which replace the headers in /usr/src/ofa_kernel and add to /etc/infiniband.
INSTALLING_SCRIPTS = ("dkms_ofed_post_build.sh", "install_helper")


def is_due(job: Job) -> bool:
    return job.method == "dkms" and "trial_build" not in job.options["skip_checks"]


@contextlib.contextmanager
def scratch(host: Host) -> Iterator[None]:
    host.remove_tree(FOLDER)
    host.make_folder(TREE)
    try:
        yield
    finally:
        host.remove_tree(FOLDER)


def confine(host: Host, source: str) -> None:
    """Keep NVIDIA's scripts within the trial. Before DOCA 3.2, the one that builds names DKMS's usual tree."""
    for script in host.glob(*(f"{source}/ofed_scripts/{name}" for name in INSTALLING_SCRIPTS)):
        host.write(script, "#!/bin/sh\n", 0o755)
    builder = f"{source}/ofed_scripts/pre_build.sh"
    if text := host.read(builder):
        host.write(builder, text.replace("/var/lib/dkms", TREE), 0o755)


def kernels(job: Job) -> list[str]:
    """A .deb also builds for the running kernel if it can, and fails with that build."""
    is_built_too = job.awaits_boot and job.manager.format == "deb"
    if is_built_too and prerequisites.has_headers(job.host, job.host.kernel):
        return [job.target.kernel, job.host.kernel]
    return [job.target.kernel]


def build_unpacked(job: Job, driver: str, settings: str) -> None:
    host, source = job.host, os.path.dirname(settings)
    confine(host, source)
    module = f"{driver}/{source.rpartition(f'/{driver}-')[2]}"
    for kernel in kernels(job):
        argv = ["dkms", "build", module, "-k", kernel, "--sourcetree", SOURCES, "--dkmstree", TREE]
        result = host.run(argv, check=False, timeout=job.options["install_timeout"])
        result = dkms.with_compilers_log(host, result, TREE)
        stack = f"{job.options['stack']} {job.options['version']}"
        logs.require(host, result, f"The driver of {stack} may not know kernel {kernel}: its trial build")


def run(job: Job, package_file: str) -> None:
    """Fail unless the driver in the package builds. A site's patches in /etc/dkms apply, as they will later."""
    with scratch(job.host):
        job.manager.extract(package_file, FOLDER)
        for driver in dkms.DRIVERS:
            for settings in job.host.glob(f"{SOURCES}/{driver}-*/dkms.conf"):
                build_unpacked(job, driver, settings)


def from_repository(job: Job, vendors: Versions, adding: list[str]) -> None:
    """Try the driver that an install would bring. What its package needs for the build is installed first."""
    manager, (driver, source) = job.manager, PACKAGES[job.manager.format]
    offered, installed = vendors([driver, source]), manager.installed()
    is_coming = driver in adding or driver in installed
    if not is_coming or not {driver, source} <= set(offered) or offered[source] == installed.get(source):
        return
    needs = manager.preview([manager.pinned(driver, offered[driver])]).adding
    of_the_stack = set(vendors(needs)).difference(SYSTEMS_OWN)
    tools = [name for name in needs if name not in of_the_stack]
    if manager.format == "rpm" and not job.host.has("cpio"):
        tools.append("cpio")
    prerequisites.install(manager, tools, job.options)
    run(job, manager.download(source, offered[source], f"{job.work}/driver"))


def from_archive(job: Job, folder: str) -> None:
    """Only the archives for Debian and Ubuntu have DKMS packages."""
    for path in job.host.glob(f"{folder}/DEBS/{PACKAGES['deb'][1]}[_.]*"):
        run(job, path)
