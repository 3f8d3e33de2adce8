"""What a change that goes from host to host notes on each, since the next run may have another controller."""

from __future__ import annotations

from .._core import stored
from .._core.errors import FabricError
from .._core.host import Host
from .._core.shapes import TrialMark, UpdateMark


def read_mark(host: Host, name: str, shape: type[stored.Shape]) -> stored.Shape | None:
    """A damaged mark counts as none. That only costs the host another turn."""
    try:
        return stored.read_record(host, name, shape) or None
    except FabricError:
        return None


def update_mark(host: Host) -> UpdateMark | None:
    return read_mark(host, "updated", UpdateMark)


def trial_mark(host: Host) -> TrialMark | None:
    return read_mark(host, "trial", TrialMark)
