"""From a vendor's stack back to the distribution's, or to none."""

from __future__ import annotations

from ..._core.errors import FabricError
from ..._host.facts.installed import is_vendor_build
from ..._host.packages.choice import family
from .components import packages_for
from .packages import SHARED_NAMES, vendor_packages
from .route import Route


class ToInbox(Route):
    wanted: list[str]

    def prepare(self) -> None:
        self.wanted = []
        if self.options["state"] == "absent":
            return
        self.wanted = packages_for(family(self.host), ["core", *self.options["components"]])
        self.manager.refresh()
        installed = self.manager.installed()
        parts = [name for name in self.old_stack() if SHARED_NAMES.fullmatch(name)]
        offered = self.manager.available([*self.wanted, *parts])
        of_vendor = vendor_packages(installed, self.job.recorded)
        inbox = {}
        for name, versions in offered.items():
            vendors = installed[name] if name in of_vendor else None  # perftest's version does not say whose it is.
            inbox[name] = next((offer for offer in versions if offer != vendors and not is_vendor_build(offer)), None)
        # What is installed from the distribution stays, whether or not it is still on offer.
        lacking = [name for name in self.wanted if not inbox.get(name) and (name in of_vendor or name not in installed)]
        if lacking:
            raise FabricError(
                f"The distribution's repositories do not offer {', '.join(lacking)}, "
                "so the host would be left with no stack. Enable them first."
            )
        self.manager.fetch([self.manager.pinned(name, version) for name, version in inbox.items() if version])

    def install(self) -> None:
        self.uninstall_vendor()
        self.drop_repositories()
        if self.wanted:
            self.manager.refresh()
            self.manager.install(self.wanted)
