"""When Ansible is connected through a changed interface, the host undoes the change unless the controller returns."""

from __future__ import annotations

import os

from ..._core import stored
from ..._core.connection import carrying_interface
from ..._core.converge import Transaction
from ..._core.detached import detach
from ..._core.host import Host
from ..._core.types import Json
from ..._core.waiting import wait_until
from ..._host.facts.gather import read_links


class Guard:
    def __init__(self, host: Host, revert_after: int) -> None:
        self.revert_after = revert_after
        self.connected_over_fabric = host.booted and carrying_interface(host, read_links(host)["interfaces"])

    def arm(self, host: Host, transaction: Transaction) -> Json:
        """The controller confirms by deleting a file. Whoever deletes it first decides."""
        if not self.connected_over_fabric or not transaction.started:
            return {}
        path = f"{stored.RUN_FOLDER}/unconfirmed-{os.urandom(8).hex()}"
        host.write(path, "")

        def watch() -> None:
            try:
                if not wait_until(lambda: not host.exists(path), self.revert_after):
                    os.unlink(host.root + path)
                    transaction.roll_back()
            finally:
                host.originals.discard()

        detach(watch)
        host.originals.are_handed_over = True
        return {"confirm_by_deleting": path}
