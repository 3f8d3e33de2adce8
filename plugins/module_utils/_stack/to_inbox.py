"""From a vendor's stack back to the distribution's, or to none."""

from __future__ import annotations

from .._core.errors import FabricError
from .._facts.installed import is_vendor_build
from .._packages.choice import family
from .components import packages_for
from .route import Route


class ToInbox(Route):
    wanted: list[str]

    def prepare(self) -> None:
        self.wanted = []
        if self.options["state"] == "absent":
            return
        self.wanted = packages_for(family(self.host), ["core", *self.options["components"]])
        self.manager.refresh()
        offered = self.manager.available(self.wanted)
        lacking = [name for name in self.wanted if all(map(is_vendor_build, offered.get(name, [])))]
        # What is installed from the distribution stays, whether or not it is still on offer.
        lacking = [name for name in lacking if is_vendor_build(self.manager.installed().get(name, "mlnx"))]
        if lacking:
            raise FabricError(
                f"The distribution's repositories do not offer {', '.join(lacking)}, "
                "so the host would be left with no stack. Enable them first."
            )

    def install(self) -> None:
        self.uninstall_vendor()
        self.drop_repositories()
        if self.wanted:
            self.manager.refresh()
            self.manager.install(self.wanted)
