"""Bringing one interface to its wanted state by the least disruptive step, and taking one away."""

from __future__ import annotations

import time

from ..._core.errors import FabricError
from ..._core.host import Host
from ..._core.shapes import LiveInterface
from ..._core.waiting import wait_for_no_problem, wait_until
from ..._fabric.interface import Interface
from ..._host.facts.interfaces import NET
from .live import Live, address_repairs, is_assembled, repairs, routing_repairs
from .providers.base import Provider


def others_addresses(now: LiveInterface, wanted: Interface, former: Interface | None) -> list[str]:
    """The addresses that neither the collection nor a lease gave the interface, such as a failover service's."""
    known = {*wanted.addresses, *now["leased"]}
    if former:
        known.update(former.addresses)
    return [address for address in now["addresses"] if address not in known]


class Activator:
    def __init__(self, host: Host, provider: Provider, timeout: int) -> None:
        self.host = host
        self.provider = provider
        self.timeout = timeout

    def is_started(self, interface: Interface, live: Live) -> bool:
        return is_assembled(interface, live) and self.provider.is_active(interface)

    def start(self, interface: Interface, former: Interface | None, rewritten: bool, fresh: bool) -> None:
        """Have the back end start the interface, or let a running one follow its new files.

        A `fresh` one carried nothing before, so the back end's own way of starting it is tried, and proved.
        """
        live = Live(self.host)
        if not self.is_started(interface, live) or (fresh and self.provider.starts_on_request):
            self.provider.activate(interface, self.timeout)
        elif rewritten and not fresh:
            others = others_addresses(live.interfaces[interface.name], interface, former)
            self.provider.refresh(interface)
            for address in others:  # The back end has just dropped them.
                self.host.run(["ip", "address", "replace", address, "dev", interface.name])

    def repair(self, interface: Interface, former: Interface | None) -> str | None:
        """Repair the interface once. Give what was wrong with it, or None if it was right."""
        live = Live(self.host)
        if not is_assembled(interface, live):
            lacks_lease = interface.dhcp and interface.name in live.interfaces
            return "it got no lease" if lacks_lease else "it was not set up"
        needed = repairs(interface, former, live)
        try:
            for repair in needed:
                repair.apply(self.host)
        except FabricError as error:
            return str(error)
        if needed:
            return f"it does not keep: {', '.join(repair.summary for repair in needed)}"
        if interface.network and not interface.bond and not live.interfaces[interface.name]["carrier"]:
            return "it has no carrier, so it did not join its partition's broadcast group. Check the subnet manager"
        return None

    def repair_until_right(self, interface: Interface, former: Interface | None) -> None:
        """Repair it again and again: back ends work asynchronously, so a command may lose a race."""
        remaining = wait_for_no_problem(lambda: self.repair(interface, former), self.timeout)
        if remaining:
            raise FabricError(f"{interface.name} did not come up in {self.timeout} s: {remaining}.")

    def stop(self, interface: Interface) -> None:
        self.provider.deactivate(interface)
        self.strip(interface)

    def strip(self, interface: Interface) -> None:
        """Take away the addresses and routing that were the collection's, and the link if it made that too."""
        host, name, live = self.host, interface.name, Live(self.host)
        bare = Interface(name, interface.kind)
        now = live.interfaces.get(name)
        removals = routing_repairs(bare, interface, live)
        if now:
            removals += address_repairs(bare, interface, now)
        for repair in removals:
            try:
                repair.apply(host)
            except FabricError:  # The back end may have been quicker. The result is read back below.
                time.sleep(0.2)
        if now and now["bond"] and interface.bond:
            host.run(["ip", "link", "set", "dev", name, "nomaster"], check=False)
        if interface.parent and host.exists(f"{NET}/{name}/parent"):
            host.set(f"{NET}/{interface.parent}/delete_child", f"0x{interface.pkey:04x}")
        elif interface.kind != "port":
            host.run(["ip", "link", "delete", "dev", name], check=False)

    def confirm_gone(self, interface: Interface) -> None:
        """Remove it for good, once its files have gone: until then NetworkManager makes a deleted child again."""
        host, name = self.host, interface.name
        self.strip(interface)

        def is_gone() -> bool:
            if interface.kind != "port":
                return not host.exists(f"{NET}/{name}")
            now = Live(host).interfaces.get(name)
            return not now or not set(now["addresses"]) & set(interface.addresses)

        if not wait_until(is_gone, self.timeout):
            raise FabricError(f"{name} could not be removed: it is still there. Something else may be managing it.")
