"""The list of changes from which check mode, diff, `changed` and the drift audit all come."""

from __future__ import annotations

import stat
from typing import Callable, NamedTuple, TypedDict

from . import stored
from .host import Host
from .shapes import Needs, Pending, Stack, SubjectResult
from .types import Json

Step = Callable[[], object]


class Change(NamedTuple):
    summary: str
    apply: Step
    undo: Step | None = None
    diff: Json | None = None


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
        self.deferred: list[str] = []
        self.notes: list[str] = []
        self.report: Report = {}
        self.recovery: list[Step] = []  # Runs after the steps are undone, to make daemons follow.

    def add(self, summary: str, apply: Step, undo: Step | None = None) -> None:
        self.steps.append(Change(summary, apply, undo))

    def command(self, summary: str, argv: list[str], undo: list[str] | None = None, timeout: float = 120) -> None:
        run = self.host.run
        self.add(summary, lambda: run(argv, timeout=timeout), (lambda: run(undo, timeout=timeout)) if undo else None)

    def attribute(self, summary: str, path: str, value: object, old: object) -> None:
        self.add(summary, lambda: self.host.set(path, value), lambda: self.host.set(path, old))

    def note_pending(self, what: str, needs: Needs) -> None:
        """Note something that is not done until the user reboots or consents."""
        self.pending.append({"what": what, "needs": needs})

    def file(self, path: str, text: str | None, mode: int = 0o644, shown: Callable[[str], str] = str) -> bool:
        """Make a file hold the text, or be absent for None. `shown` hides secrets from the diff."""
        host = self.host
        old, status, old_link = host.read(path), host.stat(path), host.link(path)
        old_mode = stat.S_IMODE(status.st_mode) if status else mode
        stored.is_ours(path, old)
        if old == text and (text is None or old_mode == mode):
            return False

        def put(content: str | None, permissions: int) -> None:
            if content is None:
                host.remove(path)
            else:
                host.write(path, content, permissions)

        verb = "remove" if text is None else "create" if old is None else "update"
        diff = {"before_header": path, "after_header": path, "before": shown(old or ""), "after": shown(text or "")}
        undo = (lambda: host.symlink(path, old_link)) if old_link else (lambda: put(old, old_mode))
        self.steps.append(Change(f"{verb} {path}", lambda: put(text, mode), undo, diff))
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
        host, old = self.host, self.host.link(path)

        def point(at: str | None) -> Step:
            return (lambda: host.symlink(path, at)) if at else (lambda: host.remove(path))

        if old != target:
            self.add(summary, point(target), point(old))
        return old != target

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
