"""The list of changes from which check mode, diff, `changed` and the drift audit all come."""

from __future__ import annotations

import stat
from functools import partial
from typing import Any, Callable, NamedTuple, TypedDict

from . import stored
from .host import Host
from .secrets import without_secrets
from .shapes import Needs, Pending, Stack, SubjectResult
from .types import Json

Step = Callable[[], object]


class Change(NamedTuple):
    summary: str
    apply: Step
    undo: Step | None = None
    diff: dict[str, str] | None = None
    updates_our_file: bool = False  # A site's file can hold secrets that its diff does not hide.
    daemon_action: str | None = None  # What it does to a subnet manager: start, reload, restart or stop.


def file_diff(path: str, before: str, after: str) -> dict[str, str]:
    return {
        "before_header": path,
        "after_header": path,
        "before": without_secrets(before),
        "after": without_secrets(after),
    }


class Report(SubjectResult, total=False):
    """The keys that the modules add to their results."""

    stack: Stack  # rdma_stack
    build: str  # rdma_stack
    modules: list[str]  # kernel_modules
    functions: list[dict[str, str | int]]  # sriov
    links: list[Json]  # soft_rdma
    guid: str  # opa_fm
    unit: str  # opa_fm
    provider: str | None  # ipoib
    interfaces: list[Json]  # ipoib
    unready_networks: list[str]  # ipoib


class Description(TypedDict):
    changes: list[str]
    pending: list[Pending]
    deferred: list[str]
    notes: list[str]


class Changes:
    """What separates a host from the wanted state. Building one only reads the host."""

    def __init__(self, host: Host) -> None:
        self.host = host
        self.steps: list[Change] = []
        self.pending: list[Pending] = []
        self.unmet: list[str] = []  # Preconditions: check mode defers them, a real run waits and then refuses.
        # In place of that refusal: a comparison that leaves alone whatever has them. It gets the same options.
        self.compare_the_rest: Callable[[Host, Any], Changes] | None = None
        self.left_undone: list[str] = []  # Why that one leaves something alone. The task fails with it in the end.
        self.deferred: list[str] = []
        self.preview: list[str] = []  # For check mode: what is to come once the preconditions are met.
        self.notes: list[str] = []
        self.report: Report = {}
        self.recovery: list[Step] = []  # Runs after the steps are undone, to make daemons follow.

    def add(self, summary: str, apply: Step, undo: Step | None = None) -> None:
        self.steps.append(Change(summary, apply, undo))

    def command(self, summary: str, argv: list[str], undo: list[str] | None = None, timeout: float = 120) -> None:
        run = partial(self.host.run, timeout=timeout)
        self.add(summary, partial(run, argv), partial(run, undo) if undo else None)

    def attribute(self, summary: str, path: str, value: object, old: object) -> None:
        self.add(summary, lambda: self.host.set(path, value), lambda: self.host.set(path, old))

    def mark_daemon_action(self, action: str) -> None:
        """Say so of the latest step."""
        self.steps[-1] = self.steps[-1]._replace(daemon_action=action)

    def note_pending(self, what: str, needs: Needs) -> None:
        """Note something that is not done until the user reboots or consents."""
        self.pending.append({"what": what, "needs": needs})

    def file(self, path: str, text: str | None, mode: int = 0o644, shown: Callable[[str], str] = str) -> bool:
        """Make a file of the collection's hold the text, or any file be absent for None. `shown` hides secrets."""
        host = self.host
        old, status = host.read(path), host.stat(path)
        old_mode = stat.S_IMODE(status.st_mode) if status else mode
        is_marked = stored.is_ours(path, old)
        if old == text and (text is None or old_mode == mode):
            return False
        diff = file_diff(path, shown(old or ""), shown(text or ""))
        undo = partial(host.restore, host.snapshot(path))
        if text is None:
            self.steps.append(Change(f"remove {path}", partial(host.remove, path), undo, diff))
        else:
            verb = "create" if old is None else "update"
            is_ours = old is not None and (is_marked or "fabricops" in path)
            self.steps.append(Change(f"{verb} {path}", partial(host.write, path, text, mode), undo, diff, is_ours))
        return True

    def edit(self, path: str, text: str) -> bool:
        """Make a site's file, which exists, hold the text. It keeps its owner, mode and label, and a link stays one."""
        host = self.host
        old = host.read(path)
        stored.is_ours(path, old)  # It refuses the file of a later release.
        if old == text:
            return False
        undo = partial(host.restore, host.snapshot(host.link_target(path)))
        self.steps.append(
            Change(f"update {path}", partial(host.edit, path, text), undo, file_diff(path, old or "", text))
        )
        return True

    def config(self, path: str, lines: list[str]) -> bool:
        """Keep a marked file of these lines; with none, no file."""
        return self.file(path, stored.marked(lines) if lines else None)

    def record(self, name: str, content: Json | None) -> bool:
        changed = self.file(stored.record_path(name), stored.record_text(content) if content else None)
        if changed:
            self.steps[-1] = self.steps[-1]._replace(diff=None)
        return changed

    def symlink(self, summary: str, path: str, target: str | None) -> bool:
        host = self.host
        if host.link(path) == target:
            return False
        apply = partial(host.symlink, path, target) if target else partial(host.remove, path)
        self.add(summary, apply, partial(host.restore, host.snapshot(path)))
        return True

    def back_up(self, path: str) -> None:
        self.add(f"back up {path}", lambda: stored.back_up(self.host, path))

    def unfinished(self, name: str) -> bool:
        """Whether a run was cut off between writing files and telling the daemon."""
        return self.host.exists(f"{stored.RUN_FOLDER}/unfinished-{name}")

    def follow_up(self, name: str, summary: str, tell_daemon: Step) -> None:
        """Finish the steps so far by telling a daemon, in a way that the next run resumes if this one dies."""
        host, marker = self.host, f"{stored.RUN_FOLDER}/unfinished-{name}"

        def finish() -> None:
            tell_daemon()
            host.remove(marker)

        if self.steps:
            first = self.steps[0]

            def mark_and_start() -> None:
                host.write(marker, "")
                first.apply()

            self.steps[0] = first._replace(apply=mark_and_start)
            if not self.unfinished(name):
                self.recovery.append(lambda: host.remove(marker))
        self.add(summary, finish)

    def describe(self) -> Description:
        summaries = [step.summary for step in self.steps]
        deferred = list(dict.fromkeys(self.unmet + self.deferred))
        return {"changes": summaries, "pending": self.pending, "deferred": deferred, "notes": self.notes}
