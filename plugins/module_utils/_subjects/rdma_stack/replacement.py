"""Replacing a host's stack, in an order that the next run can resume."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from ..._core import stored
from ..._core.errors import FabricError
from ..._core.host import Host
from ..._host.facts.installed import VENDOR_STACKS, read_stack
from ..._host.initramfs.image import follow_stack
from . import dependents, managers, packages, plane_files, prerequisites
from .from_archive import FromArchive
from .from_repository import FromRepository
from .record import Record
from .route import Job, Route
from .target import has_vendor_modules
from .to_inbox import ToInbox
from .wanted import RECORD, difference, identity, is_vendor_wanted, needs_modules, uses_installer


def write_record(host: Host, content: Record) -> None:
    if content:
        host.write(stored.record_path(RECORD), stored.record_text(content))
    else:
        host.remove(stored.record_path(RECORD))


@contextlib.contextmanager
def on_route(job: Job) -> Iterator[Route]:
    """Give the route to the wanted stack, with a work folder that is removed afterwards."""
    options = job.options
    kind: type[Route] = ToInbox
    if is_vendor_wanted(options):
        kind = FromArchive if uses_installer(options) else FromRepository
        job.supply.ask_controller()
    job.host.remove_tree(job.work)
    job.host.make_folder(job.work, 0o700)
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(job.host.remove_tree, job.work)
        yield kind(job, cleanup)


def confirm(job: Job) -> None:
    """Fail unless the host has the wanted stack now. An installer's exit code proves nothing."""
    host, options = job.host, job.options
    if not is_vendor_wanted(options):
        left = read_stack(host)["name"] in VENDOR_STACKS
        problem = "the vendor's stack is still there" if left else None
    elif needs_modules(options) and not has_vendor_modules(host, job.target.kernel):
        problem = f"it left no driver for kernel {job.target.kernel}. Set kernel_support to dkms or build"
    else:
        problem = difference(options, read_stack(host), job.manager.installed(), {})
    if problem:
        raise FabricError(f"The install reported success, but {problem}.")


def installed_record(job: Job, route: Route, before: dict[str, str]) -> Record:
    """The record of a finished install. `before` has the packages as they were."""
    if not is_vendor_wanted(job.options):
        return {}
    after = job.manager.installed()
    new = {name: version for name, version in after.items() if version != before.get(name)}
    # A run that was cut off may have installed some already.
    earlier = packages.known_as_vendors(job.host, after, {})
    kept = [name for name in job.recorded if name not in new]
    names = packages.vendor_packages(after, [*route.vendors_among(new), *kept, *earlier])
    return {"installed": identity(job.options), "packages": names, "brought": names}


def replace(job: Job, record: Record, to_rebuild: dict[str, str | None]) -> None:
    """Install the wanted stack, and then put back what depends on it.

    `unfinished` in the record says that the stack is not whole; `follow_up`, what must then be put back.
    """
    host, manager = job.host, job.manager
    protected = sorted(set(record.get("packages", [])) & manager.held())
    follow_up = record.get("follow_up") or {"managers": managers.note(host), "dependents": to_rebuild}
    with on_route(job) as route:
        manager.set_held(protected, False)  # Held packages are hidden from the checks too.
        before = None  # The packages at the point from which there is no going back.
        try:
            with prerequisites.leaving_apt_usable(manager, job.target.kernel):
                route.prepare()
            before = manager.installed()
            in_place = identity(job.options) if job.in_place else None
            write_record(host, {**record, "unfinished": True, "in_place": in_place, "follow_up": follow_up})
            with plane_files.kept(host):
                route.install()
            host.run(["depmod", job.target.kernel], timeout=600)
            confirm(job)
            prerequisites.require_configured(manager, job.target.kernel)
        except (FabricError, OSError) as error:
            if before is not None and manager.installed() != before:
                raise FabricError(f"{error} The install is unfinished; the next run takes it up again.") from error
            write_record(host, record)
            manager.set_held(protected, True)
            raise FabricError(f"{error} The present stack is untouched.") from error
        write_record(host, {**installed_record(job, route, before), "follow_up": follow_up})
        finish(job)
        if job.options["update_firmware"] and host.booted:
            flash(route)


def finish(job: Job) -> None:
    """Put back what the record's `follow_up` names, and then forget it."""
    host, record = job.host, stored.read_record(job.host, RECORD, Record)
    follow_up = record.pop("follow_up")
    try:
        managers.restore(host, job.manager, follow_up["managers"])
        dependents.rebuild(host, follow_up["dependents"], job.options, job.target.kernel)
        follow_stack(host, job.target.kernel)
    except FabricError as error:
        raise FabricError(f"The stack is installed, and the next run goes on from here: {error}") from error
    write_record(host, record)


def flash(route: Route) -> None:
    route.update_firmware()
    write_record(route.host, {**stored.read_record(route.host, RECORD, Record), "firmware": route.options["version"]})


def update_firmware(job: Job) -> None:
    with on_route(job) as route:
        flash(route)
