"""What the ipoib module needs from a network back end."""

from __future__ import annotations

import abc
from typing import Callable, NamedTuple, Sequence, Tuple

from ...._core.changes import Changes
from ...._core.host import Host
from ...._core.shapes import LiveInterface
from ...._fabric.interface import Interface
from .boot_units import READ_AT_BOOT_ONLY

Setting = Tuple[str, str]  # A key and its value.


class Rival(NamedTuple):
    """Configuration for an interface that the collection did not write."""

    where: str
    path: str
    without: Callable[[str], str | None]  # The file's text without that configuration; None removes the file.
    settings: Sequence[Setting] = ()  # Without those that every back end restates, such as the MTU.
    gives_the_name: bool = False


def whole_file(_text: str) -> None:
    return None


class Provider(abc.ABC):
    """An instance remembers what it has read. `reload` forgets it."""

    name: str
    unit: str  # It brings the interfaces up at boot.
    must_be_enabled = True
    enables_ipv6 = True  # For an interface that has such an address, whatever sysctl.d says.
    starts_on_request = False  # True if reloading does not start new interfaces.
    holds_the_zone = False  # True if it tells firewalld of the zone in an interface's file.
    keeps_a_given_name = False  # True if its files go on naming a port that an adopted entry named.

    def __init__(self, host: Host) -> None:
        self.host = host
        self.adopting: set[str] = set()  # The interfaces whose rivals this run removes.

    @abc.abstractmethod
    def is_in_use(self) -> bool:
        """Whether this back end runs the host's network."""

    @abc.abstractmethod
    def rivals(self, name: str, live: LiveInterface | None) -> list[Rival]:
        """Find configuration for the interface that the collection did not write."""

    @abc.abstractmethod
    def render(self, interface: Interface, others: dict[str, Interface]) -> dict[str, str]:
        """Give the interface's files, by path."""

    @abc.abstractmethod
    def activate(self, interface: Interface, timeout: int) -> None:
        """Start an interface from its files."""

    @abc.abstractmethod
    def obstacles_at_boot(self, interfaces: dict[str, Interface], live: dict[str, LiveInterface]) -> list[str]:
        """Say why it would not read the interfaces' files, or would overrule them, and what to do."""

    def check(self, interface: Interface, changes: Changes) -> list[str]:
        """Say what this back end cannot do for the interface."""
        return []

    def barred_from(self, interfaces: list[LiveInterface]) -> list[str]:
        """Say which of them it is told to leave alone, by what, and what to do."""
        return []

    def carried_over(self, name: str) -> set[str]:
        """The keys of an adopted profile that the collection's keeps."""
        return set()

    def host_edits(self, needed: bool) -> dict[str, Callable[[str], str]]:
        """Edits to the host's own files that make the back end read the collection's, or undo that."""
        return {}

    def file_mode(self, path: str) -> int:
        return 0o644

    def write(self, changes: Changes, path: str, text: str) -> bool:
        """Make one of its files hold the text. Give whether that is a change."""
        return changes.file(path, text, self.file_mode(path))

    def acts_only_at_boot(self, path: str, old: str | None, new: str) -> bool:
        """Whether this change of a file is nothing that a running interface has to follow."""
        return path.startswith(READ_AT_BOOT_ONLY)

    def outdated_files(self, interface: Interface, others: dict[str, Interface]) -> list[str]:
        """The files that the interface had under another version of the back end."""
        return []

    def copies_of(self, path: str) -> list[str]:
        """Copies that other programs have made of a file of the collection's, and that go with it."""
        return []

    def mend_owner(self, changes: Changes, path: str) -> None:
        """For a back end that minds who owns a file."""
        return

    def tide_over(self, changes: Changes, interface: Interface, others: dict[str, Interface], runs_on: bool) -> None:
        """Keep until the next boot what a running interface has, and its files cannot give it."""
        return

    def is_active(self, interface: Interface) -> bool:
        return True

    def reload(self) -> None:
        """Make the back end read its files again."""
        return

    def refresh(self, interface: Interface) -> None:
        """Let an active interface follow its new files without going down."""
        return

    def deactivate(self, interface: Interface) -> None:
        """Let go of an interface while its files are still there."""
        return
