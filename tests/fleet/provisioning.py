"""Getting a cluster to a working fabric at little cost."""

import shutil
import tempfile
from functools import cache
from pathlib import Path

# Above this size, the playbook's many small tasks cost more than a second run of it.
LARGEST_FOR_A_PLAIN_RUN = 10
HOST_MODULES = ("rdma_stack", "hca_config", "kernel_modules", "udev_rules", "memlock")
trees = {}


@cache
def scratch():
    return tempfile.TemporaryDirectory(prefix="simulated-clusters-")


def execute_everywhere(cluster, wanted, modules):
    for name, options in wanted.items():
        host = cluster.host(name)
        for module in [module for module in modules if options.get(module) is not None]:
            result = host.execute(module, options[module])
            assert not result.get("failed"), (name, module, result)


def run_modules(cluster, model, variables):
    """`drift` shows what each host's modules are to be told. Only the partitions need `site`."""
    cluster.play("drift", model, **variables)
    wanted = {event.host: event.options for event in cluster.events("execution") if event.name == "drift_info"}
    execute_everywhere(cluster, wanted, HOST_MODULES)
    cluster.play("site", model, "--tags", "subnet_manager", **variables).passed()
    execute_everywhere(cluster, wanted, ["ipoib"])


def run_site(cluster, model, variables):
    cluster.play("site", model, **variables).passed()


def starting_point(cluster):
    """A test may have changed its hosts before, and must then not get another test's tree."""
    with cluster.store.transaction():
        machines = [cluster.host(name).machine for name in cluster.names]
        faults = [(own.ports, own.reachable, own.faults, own.failing_commands, own.answers) for own in machines]
        subnets = [cluster.store.get("subnet", port.subnet) for own in machines for port in own.ports]
        return repr((cluster.snapshot(), faults, subnets))


def provision(cluster, model, variables):
    is_large = len(cluster.names) > LARGEST_FOR_A_PLAIN_RUN
    key = None if is_large else repr((model, variables, starting_point(cluster)))
    if key in trees:
        shutil.rmtree(cluster.store.folder)
        shutil.copytree(trees[key], cluster.store.folder, symlinks=True)
        return
    (run_modules if is_large else run_site)(cluster, model, variables)
    cluster.forget_events()
    shutil.rmtree(cluster.output)
    if key:
        trees[key] = shutil.copytree(cluster.store.folder, Path(scratch().name, str(len(trees))), symlinks=True)
