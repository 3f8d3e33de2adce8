"""Running rdma_stack: bringing it the files that it asks for, and outlasting a dropped connection."""

from __future__ import annotations

import contextlib
import re
import time
from collections.abc import Callable
from dataclasses import dataclass

from ansible.errors import AnsibleConnectionFailure

from ...module_utils._core.errors import FabricError
from ...module_utils._core.options import CACHE_DIR
from ...module_utils._core.sources import checksum
from ...module_utils._core.types import Json
from ...module_utils._subjects.rdma_stack.options import Delivered, NeededFiles, Options
from .cache import Cache

RECONNECTS = 20
RECONNECT_PAUSE_S = 15


@dataclass
class Delivery:
    options: Options  # As the task has them, without defaults.
    execute: Callable[[Options], Json]
    find: Callable[[str], str]  # A file on the controller, as the copy module looks for it.
    send: Callable[[str, str], str]  # Takes a path here and a name; gives the path on the host.
    fetch: Callable[[str, str], object]

    def source(self, cache: Cache) -> str:
        options: Options = {"checksum": None, "proxy": None, **self.options}
        expected = checksum(options["checksum"]) if options["checksum"] else ""
        return cache.local_copy(options["source"] or "", expected, options["proxy"], self.find)

    def persist(self, options: Options) -> Json:
        """The module works on when its connection drops. The next call waits for it, and sees what it has left."""
        dropped = False
        for _attempt in range(RECONNECTS):
            with contextlib.suppress(AnsibleConnectionFailure):
                result = self.execute(options)
                if result.get("rc") != 255:  # ssh's own code, where Ansible takes it for the module's.
                    return {**result, "changed": True} if dropped else result
            dropped = True
            time.sleep(RECONNECT_PAUSE_S)
        return self.execute(options)

    def install(self, needs: NeededFiles) -> Json:
        cache, delivered = Cache(self.options.get("cache_dir") or str(CACHE_DIR["cache_dir"]["default"])), Delivered()
        if needs["build"] and not re.fullmatch(r"[0-9a-f]{32}", needs["build"]):
            raise FabricError("The host asked for a build under a name that is no key.")
        build = cache.folder / f"build-{needs['build']}"
        # The first host to ask builds. The others wait here, and get its result.
        with cache.making(build.name) if needs["build"] else contextlib.nullcontext() as partial:
            if needs["build"] and not partial:
                delivered["build"] = self.send(str(build), "build")
            if needs["source"] and not (delivered and needs["build_replaces_source"] and build.stat().st_size):
                delivered["source"] = self.send(self.source(cache), "source")
            result = self.persist({**self.options, "delivered": delivered})
            if partial and result.get("build"):
                self.fetch(result["build"], str(partial))
        return result

    def run(self) -> Json:
        is_long = "stack" in self.options and self.options["stack"] in ("mlnx_ofed", "doca")
        result = (self.persist if is_long else self.execute)(self.options)
        try:
            return self.install(result["needs_files"]) if "needs_files" in result else result
        except FabricError as error:
            return {"failed": True, "changed": False, "msg": f"{error} The present stack is untouched."}
