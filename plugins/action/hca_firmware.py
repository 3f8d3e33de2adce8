# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Runs the hca_firmware module, and brings it the images that it asks for."""

from __future__ import annotations

from typing import cast

from ..module_utils._core.errors import FabricError
from ..module_utils._core.options import CACHE_DIR
from ..module_utils._core.sources import checksum
from ..module_utils._core.types import Json
from ..module_utils._subjects.hca_firmware.options import Options
from ..plugin_utils._ansible.actions import DeliveringAction
from ..plugin_utils._files.cache import Cache
from ..plugin_utils._run.call import Result


class ActionModule(DeliveringAction):
    def deliver(self, options: Json, task_vars: Json) -> Result:
        result = self._execute_module("fabricops.rdma.hca_firmware", options, task_vars=task_vars)
        if "needs_images" not in result:
            return cast("Result", result)
        given, delivered = cast("Options", options), {}  # The module has just checked them.
        try:
            cache = Cache(given.get("cache_dir") or str(CACHE_DIR["cache_dir"]["default"]))
            for number, pin in enumerate(given["pins"]):
                if (psid := pin["psid"].strip().upper()) in result["needs_images"]:
                    path = cache.local_copy(pin["image"] or "", checksum(pin["checksum"]), None, self.find)
                    delivered[psid] = self.send(path, f"firmware-{number}.bin")
        except FabricError as error:
            return {"failed": True, "changed": False, "msg": f"{error} No card was flashed."}
        with_images: Options = {**given, "delivered": delivered}
        return cast("Result", self._execute_module("fabricops.rdma.hca_firmware", with_images, task_vars=task_vars))
