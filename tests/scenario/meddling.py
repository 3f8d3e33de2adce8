"""Many changes by hand at once, since each run of a playbook takes long."""

import contextlib
import re
from typing import NamedTuple

from .guests import sh


class Meddling(NamedTuple):
    guest: str
    words: str  # A pattern for the findings that name it.
    command: str
    undo: str = ""  # With none, site must mend it.


def foreign_file(guest, path, text, mode="644"):
    command = f"install -D -m {mode} /dev/stdin {path} <<'END'\n{text}\nEND"
    return Meddling(guest, path, command, f"rm {path}")


@contextlib.contextmanager
def done(meddlings):
    for entry in meddlings:
        sh(entry.guest, entry.command)
    yield
    for entry in reversed(meddlings):  # Removing a file fails if site has removed it.
        if entry.undo:
            sh(entry.guest, entry.undo)


def assert_named(meddlings, texts):
    """Each is in one of the pairs of guest and text, and no text is about anything else."""

    def names(entry, guest, text):
        return entry.guest == guest and re.search(entry.words, text)

    missed = [entry[:2] for entry in meddlings if not any(names(entry, *pair) for pair in texts)]
    unexplained = [pair for pair in texts if not any(names(entry, *pair) for entry in meddlings)]
    assert (missed, unexplained) == ([], [])


def findings(run):
    """Without the steps that follow from any change."""
    follow_ups = ("ipoib: reload ", "ipoib: read ", "ipoib: confirm ", "ipoib: back up ")
    found = [(entry["host"], entry["evidence"]) for entry in run.report["findings"]]
    return [(guest, text) for guest, text in found if not text.startswith(follow_ups)]


def assert_site_names_what_is_not_its_own(meddlings, run):
    pending = [(entry["host"], entry["what"]) for entry in run.report["pending"]]
    assert_named([entry for entry in meddlings if entry.undo], pending)
