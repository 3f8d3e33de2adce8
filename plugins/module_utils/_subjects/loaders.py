"""Each subject's imports. They are late, so that a host compiles only what it is asked about, and spelt out, so that
Ansible finds the files to send."""

from __future__ import annotations

from types import ModuleType
from typing import Any

from .._core.converge import Compare


def rdma_stack_options() -> ModuleType:
    from .rdma_stack import options

    return options


def rdma_stack_compare() -> Compare[Any]:
    from .rdma_stack.compare import compare

    return compare


def hca_config_options() -> ModuleType:
    from .hca_config import options

    return options


def hca_config_compare() -> Compare[Any]:
    from .hca_config.compare import compare

    return compare


def kernel_modules_options() -> ModuleType:
    from .kernel_modules import options

    return options


def kernel_modules_compare() -> Compare[Any]:
    from .kernel_modules.compare import compare

    return compare


def udev_rules_options() -> ModuleType:
    from .udev_rules import options

    return options


def udev_rules_compare() -> Compare[Any]:
    from .udev_rules.compare import compare

    return compare


def memlock_options() -> ModuleType:
    from .memlock import options

    return options


def memlock_compare() -> Compare[Any]:
    from .memlock.compare import compare

    return compare


def sriov_options() -> ModuleType:
    from .sriov import options

    return options


def sriov_compare() -> Compare[Any]:
    from .sriov.compare import compare

    return compare


def soft_rdma_options() -> ModuleType:
    from .soft_rdma import options

    return options


def soft_rdma_compare() -> Compare[Any]:
    from .soft_rdma.compare import compare

    return compare


def roce_options() -> ModuleType:
    from .roce import options

    return options


def roce_compare() -> Compare[Any]:
    from .roce.compare import compare

    return compare


def protocols_options() -> ModuleType:
    from .protocols import options

    return options


def protocols_compare() -> Compare[Any]:
    from .protocols.compare import compare

    return compare


def opensm_options() -> ModuleType:
    from .opensm import options

    return options


def opensm_compare() -> Compare[Any]:
    from .opensm.compare import compare

    return compare


def opa_fm_options() -> ModuleType:
    from .opa_fm import options

    return options


def opa_fm_compare() -> Compare[Any]:
    from .opa_fm.compare import compare

    return compare


def ipoib_options() -> ModuleType:
    from .ipoib import options

    return options


def ipoib_compare() -> Compare[Any]:
    from .ipoib.compare import compare

    return compare


def boot_image_options() -> ModuleType:
    from .boot_image import options

    return options


def boot_image_compare() -> Compare[Any]:
    from .boot_image.compare import compare

    return compare


def health_check_options() -> ModuleType:
    from .health_check import options

    return options


def health_check_compare() -> Compare[Any]:
    from .health_check.compare import compare

    return compare


def hca_firmware_options() -> ModuleType:
    from .hca_firmware import options

    return options


def hca_firmware_compare() -> Compare[Any]:
    from .hca_firmware.compare import compare

    return compare


def job_config_options() -> ModuleType:
    from .job_config import options

    return options


def job_config_compare() -> Compare[Any]:
    from .job_config.compare import compare

    return compare


def lnet_options() -> ModuleType:
    from .lnet import options

    return options


def lnet_compare() -> Compare[Any]:
    from .lnet.compare import compare

    return compare


def hosts_file_options() -> ModuleType:
    from .hosts_file import options

    return options


def hosts_file_compare() -> Compare[Any]:
    from .hosts_file.compare import compare

    return compare
