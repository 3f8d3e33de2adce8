"""Every changing module, in the order in which a host needs them."""

from __future__ import annotations

from types import ModuleType
from typing import Any, Callable, Literal, NamedTuple

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from .._core.converge import Compare
from .._core.errors import FabricError, refuse
from .._core.options import Spec
from .._core.types import Json, ModuleName
from .._core.values import Problems, suggestion
from . import loaders

# It takes the options, where to note problems, and the prefix of the options' names in messages.
Reader = Callable[[Json, Problems, str], Json]


class Subject(NamedTuple):
    module: ModuleName
    variable: str | None  # None where the options come from the fabric's networks and subnet managers.
    stage: Literal["host", "subnet_manager", "ipoib", "consumers"]
    import_options: Callable[[], ModuleType]
    import_compare: Callable[[], Compare[Any]]
    brings_devices: bool = False  # It can make devices appear, or rename them.
    needs_devices: bool = True  # New devices can give it something to do.
    follows_the_fabric: bool = False  # So can new partitions or interfaces.
    before_reboot: bool = False  # It may ask for the stage's one reboot.
    has_its_own_task: bool = False  # It needs an action of its own, or has secrets.
    shorthand: str | None = None  # The option that a bare list or word stands for.
    always: bool = False  # It is managed also while its variable is unset.


_TABLE = (
    Subject(
        module="rdma_stack",
        variable="fabric_stack_options",
        stage="host",
        brings_devices=True,
        always=True,
        has_its_own_task=True,
        import_options=loaders.rdma_stack_options,
        import_compare=loaders.rdma_stack_compare,
    ),
    Subject(
        module="hca_firmware",
        variable="fabric_firmware",
        stage="host",
        before_reboot=True,
        shorthand="pins",
        import_options=loaders.hca_firmware_options,
        import_compare=loaders.hca_firmware_compare,
    ),
    Subject(
        module="hca_config",
        variable="fabric_hca",
        stage="host",
        brings_devices=True,
        shorthand="adapters",
        before_reboot=True,
        import_options=loaders.hca_config_options,
        import_compare=loaders.hca_config_compare,
    ),
    Subject(
        module="kernel_modules",
        variable="fabric_kernel_modules",
        stage="host",
        brings_devices=True,
        shorthand="modules",
        always=True,
        before_reboot=True,
        import_options=loaders.kernel_modules_options,
        import_compare=loaders.kernel_modules_compare,
    ),
    Subject(
        module="udev_rules",
        variable="fabric_udev",
        stage="host",
        brings_devices=True,
        always=True,
        import_options=loaders.udev_rules_options,
        import_compare=loaders.udev_rules_compare,
    ),
    Subject(
        module="memlock",
        variable="fabric_memlock",
        stage="host",
        needs_devices=False,
        shorthand="limit",
        always=True,
        import_options=loaders.memlock_options,
        import_compare=loaders.memlock_compare,
    ),
    Subject(
        module="sriov",
        variable="fabric_sriov",
        stage="host",
        shorthand="adapters",
        import_options=loaders.sriov_options,
        import_compare=loaders.sriov_compare,
    ),
    Subject(
        module="soft_rdma",
        variable="fabric_soft_rdma",
        stage="host",
        brings_devices=True,
        shorthand="links",
        import_options=loaders.soft_rdma_options,
        import_compare=loaders.soft_rdma_compare,
    ),
    Subject(
        module="roce",
        variable="fabric_roce",
        stage="host",
        shorthand="ports",
        import_options=loaders.roce_options,
        import_compare=loaders.roce_compare,
    ),
    Subject(
        module="protocols",
        variable="fabric_protocols",
        stage="host",
        shorthand="initiator",
        import_options=loaders.protocols_options,
        import_compare=loaders.protocols_compare,
    ),
    # Before the partitions and addresses change, or it would drain every host for no longer having the old ones.
    Subject(
        module="health_check",
        variable="fabric_health_check",
        stage="host",
        needs_devices=False,
        shorthand="run_from",
        import_options=loaders.health_check_options,
        import_compare=loaders.health_check_compare,
    ),
    Subject(
        module="opensm",
        variable=None,
        stage="subnet_manager",
        has_its_own_task=True,
        import_options=loaders.opensm_options,
        import_compare=loaders.opensm_compare,
    ),
    Subject(
        module="opa_fm",
        variable="fabric_opa_fm",
        stage="subnet_manager",
        has_its_own_task=True,
        import_options=loaders.opa_fm_options,
        import_compare=loaders.opa_fm_compare,
    ),
    Subject(
        module="ipoib",
        variable=None,
        stage="ipoib",
        has_its_own_task=True,
        import_options=loaders.ipoib_options,
        import_compare=loaders.ipoib_compare,
    ),
    Subject(
        module="boot_image",
        variable="fabric_boot",
        stage="consumers",
        shorthand="network",
        import_options=loaders.boot_image_options,
        import_compare=loaders.boot_image_compare,
    ),
    Subject(
        module="job_config",
        variable="fabric_jobs",
        stage="consumers",
        follows_the_fabric=True,
        shorthand="network",
        import_options=loaders.job_config_options,
        import_compare=loaders.job_config_compare,
    ),
    Subject(
        module="lnet",
        variable="fabric_lustre",
        stage="consumers",
        follows_the_fabric=True,
        shorthand="nets",
        import_options=loaders.lnet_options,
        import_compare=loaders.lnet_compare,
    ),
    Subject(
        module="hosts_file",
        variable=None,
        stage="consumers",
        needs_devices=False,
        import_options=loaders.hosts_file_options,
        import_compare=loaders.hosts_file_compare,
    ),
)
SUBJECTS: dict[str, Subject] = {subject.module: subject for subject in _TABLE}


def subject_named(name: str) -> Subject:
    if name not in SUBJECTS:
        raise FabricError(f"'{name}' is not a module that changes a host. {suggestion(name, SUBJECTS)}")
    return SUBJECTS[name]


def options_of(name: str) -> Spec:
    options: Spec = subject_named(name).import_options().OPTIONS
    return options


def reader_of(name: str) -> Reader:
    subject = subject_named(name)
    if subject.variable is None:
        raise FabricError(f"{name} has no variable of its own to read.")
    reader: Reader = subject.import_options().read_options
    return reader


def prepare(name: str, given: Json) -> tuple[Json, Compare[Json]]:
    """Give a module's options as AnsibleModule would, and its comparison."""
    validated = ArgumentSpecValidator(options_of(name)).validate(given)
    refuse([f"{name}: {message}" for message in validated.error_messages])
    return validated.validated_parameters, subject_named(name).import_compare()
