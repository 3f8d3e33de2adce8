"""Every changing module, in the order in which a host needs them.

A subject is a folder here. Its options.py has `OPTIONS`, `Options` and, if it has a variable, `read_options`. Its
compare.py has `compare`. Both are imported only when they are needed, since a host compiles all that it imports.
"""

from __future__ import annotations

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Callable, Literal, NamedTuple

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from .._core.converge import Compare
from .._core.errors import FabricError, refuse
from .._core.options import Spec
from .._core.types import Json, ModuleName
from .._core.values import Problems, suggestion

# Ansible sends a host only the files that an import statement names. These never run.
if TYPE_CHECKING:
    # pylint: disable=unused-import
    # ruff: disable[F401]
    from .boot_image import compare as boot_image
    from .hca_config import compare as hca_config
    from .hca_firmware import compare as hca_firmware
    from .health_check import compare as health_check
    from .hosts_file import compare as hosts_file
    from .ipoib import compare as ipoib
    from .job_config import compare as job_config
    from .kernel_modules import compare as kernel_modules
    from .lnet import compare as lnet
    from .memlock import compare as memlock
    from .opa_fm import compare as opa_fm
    from .opensm import compare as opensm
    from .protocols import compare as protocols
    from .rdma_stack import compare as rdma_stack
    from .roce import compare as roce
    from .soft_rdma import compare as soft_rdma
    from .sriov import compare as sriov
    from .udev_rules import compare as udev_rules
    # ruff: enable[F401]

# It takes the options, where to note problems, and the prefix of the options' names in messages.
Reader = Callable[[Json, Problems, str], object]


class Subject(NamedTuple):
    module: ModuleName
    variable: str | None  # None where the options come from the fabric's networks and subnet managers.
    stage: Literal["host", "subnet_manager", "ipoib", "consumers"]
    shorthand: str | None = None  # The option that a bare list or word stands for.
    always: bool = False  # It is managed also while its variable is unset.
    brings_devices: bool = False  # It can make devices appear, or rename them.
    needs_devices: bool = True  # New devices can give it something to do.
    follows_the_fabric: bool = False  # So can new partitions or interfaces.
    before_reboot: bool = False  # It may ask for the stage's one reboot.
    has_its_own_task: bool = False  # It needs an action of its own, or has secrets.

    def import_options(self) -> ModuleType:
        return import_module(f".{self.module}.options", __package__)

    def import_compare(self) -> Compare[Json]:
        compare: Compare[Json] = import_module(f".{self.module}.compare", __package__).compare
        return compare


_TABLE = (
    Subject("rdma_stack", "fabric_stack_options", "host", always=True, brings_devices=True, has_its_own_task=True),
    Subject("hca_firmware", "fabric_firmware", "host", shorthand="pins", before_reboot=True),
    Subject("hca_config", "fabric_hca", "host", shorthand="adapters", brings_devices=True, before_reboot=True),
    Subject(
        "kernel_modules",
        "fabric_kernel_modules",
        "host",
        shorthand="modules",
        always=True,
        brings_devices=True,
        before_reboot=True,
    ),
    Subject("udev_rules", "fabric_udev", "host", always=True, brings_devices=True),
    Subject("memlock", "fabric_memlock", "host", shorthand="limit", always=True, needs_devices=False),
    Subject("sriov", "fabric_sriov", "host", shorthand="adapters"),
    Subject("soft_rdma", "fabric_soft_rdma", "host", shorthand="links", brings_devices=True),
    Subject("roce", "fabric_roce", "host", shorthand="ports"),
    Subject("protocols", "fabric_protocols", "host", shorthand="initiator"),
    # Before the partitions and addresses change, or it would drain every host for no longer having the old ones.
    Subject("health_check", "fabric_health_check", "host", shorthand="run_from", needs_devices=False),
    Subject("opensm", None, "subnet_manager", has_its_own_task=True),
    Subject("opa_fm", "fabric_opa_fm", "subnet_manager", has_its_own_task=True),
    Subject("ipoib", None, "ipoib", has_its_own_task=True),
    Subject("boot_image", "fabric_boot", "consumers", shorthand="network"),
    Subject("job_config", "fabric_jobs", "consumers", shorthand="network", follows_the_fabric=True),
    Subject("lnet", "fabric_lustre", "consumers", shorthand="nets", follows_the_fabric=True),
    Subject("hosts_file", None, "consumers", needs_devices=False),
)
SUBJECTS: dict[ModuleName, Subject] = {subject.module: subject for subject in _TABLE}


def subject_named(name: str) -> Subject:
    """For a name that comes from outside the code, such as a task's."""
    for subject in _TABLE:
        if subject.module == name:
            return subject
    raise FabricError(f"'{name}' is not a module that changes a host. {suggestion(name, SUBJECTS)}")


def options_of(name: ModuleName) -> Spec:
    options: Spec = subject_named(name).import_options().OPTIONS
    return options


def reader_of(name: ModuleName) -> Reader:
    subject = subject_named(name)
    if subject.variable is None:
        raise FabricError(f"{name} has no variable of its own to read.")
    reader: Reader = subject.import_options().read_options
    return reader


def prepare(name: ModuleName, given: Json) -> tuple[Json, Compare[Json]]:
    """Give a module's options as AnsibleModule would, and its comparison."""
    validated = ArgumentSpecValidator(options_of(name)).validate(given)
    refuse([f"{name}: {message}" for message in validated.error_messages])
    return validated.validated_parameters, subject_named(name).import_compare()
