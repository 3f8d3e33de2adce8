"""Reading the requests of many callers side by side, so that one that stays silent holds up no other."""

from __future__ import annotations

import contextlib
import selectors
import socket
import time

REQUEST_S = 10
MOST_UNREAD = 256


class Reception:
    def __init__(self, listeners: list[socket.socket]) -> None:
        self.listeners, self.selector = listeners, selectors.DefaultSelector()
        self.unread: dict[socket.socket, float] = {}  # With the time at which each came, the oldest first.
        for listener in listeners:
            listener.setblocking(False)
            self.selector.register(listener, selectors.EVENT_READ, listener)

    def admit(self, listener: socket.socket) -> None:
        with contextlib.suppress(OSError):
            caller = listener.accept()[0]
            caller.settimeout(REQUEST_S)
            self.unread[caller] = time.monotonic()
            self.selector.register(caller, selectors.EVENT_READ, caller)

    def forget(self, caller: socket.socket) -> None:
        self.selector.unregister(caller)
        del self.unread[caller]

    def dismiss_the_silent(self) -> None:
        for caller, since in list(self.unread.items()):
            if len(self.unread) > MOST_UNREAD or time.monotonic() - since > REQUEST_S:
                self.forget(caller)
                caller.close()

    def requests(self, timeout: float) -> list[tuple[socket.socket, bytes]]:
        """Those that come first within the time. Whoever takes one closes its connection."""
        found = []
        for key, _events in self.selector.select(timeout):
            channel = key.data
            if channel in self.listeners:
                self.admit(channel)
                continue
            self.forget(channel)
            try:
                found.append((channel, channel.recv(200)))
            except OSError:
                channel.close()
        self.dismiss_the_silent()
        return found

    def close(self) -> None:
        for channel in (*self.listeners, *self.unread):
            channel.close()
        self.selector.close()
