"""Work that the controller does once, so that the worker that Ansible forks for each host and task need not."""

from __future__ import annotations

import contextlib
import gc
import importlib

from ansible.plugins.loader import module_loader

MODULES = ("drift_info", "link_test", "__converge")
# What ansible-core imports only when a module is first run, and the state's cipher. Not every release has all.
LATE_IMPORTS = (
    "cryptography.hazmat.primitives.ciphers.aead",
    "ansible.module_utils._internal._json._profiles._module_legacy_c2m",
    "ansible.module_utils._internal._json._profiles._module_legacy_m2c",
)


def prepare_for_forks() -> None:
    for name in LATE_IMPORTS:
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
    for name in MODULES:
        module_loader.find_plugin_with_context(f"fabricops.rdma.{name}")
    # A worker's garbage collection would otherwise touch, and so copy, every page of its parent.
    gc.freeze()
