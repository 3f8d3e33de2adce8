"""The few types that every floor uses. The shapes of facts and results stand in shapes.py."""

from __future__ import annotations

from typing import Any, Dict, Literal, Mapping, TypeVar

Json = Dict[str, Any]
OptionsT = TypeVar("OptionsT", bound=Mapping[str, object])  # Some module's `Options`.
# The rows of _subjects/table.py.
ModuleName = Literal[
    "rdma_stack",
    "hca_firmware",
    "hca_config",
    "kernel_modules",
    "udev_rules",
    "memlock",
    "sriov",
    "soft_rdma",
    "roce",
    "protocols",
    "health_check",
    "opensm",
    "opa_fm",
    "ipoib",
    "boot_image",
    "job_config",
    "lnet",
    "hosts_file",
]
