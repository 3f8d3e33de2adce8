"""Loading a newly installed driver without a reboot."""

from __future__ import annotations

import re

from ..._core import processes, services
from ..._core.errors import FabricError
from ..._core.host import Host
from ..._host.facts.interfaces import NET, is_ipoib
from ..._host.facts.programs import SERVICES, verbs_programs
from ..._host.management import management_interfaces
from . import logs

RESTART_S = 600
# openibd does not unload these, and stops halfway if one is loaded.
BYSTANDERS = ("nvidia_peermem", "rpcrdma", "ib_isert", "ib_srpt", "nvme_rdma", "nvmet_rdma", "smc_diag", "smc")
# openibd stops these, and leaves them stopped.
HELPERS = ("ibacm.socket", "ibacm.service", "srp_daemon.service")


def restart_command(host: Host) -> list[str] | None:
    if services.packaged_unit(host, "openibd.service"):
        return ["systemctl", "restart", "openibd.service"]
    return ["/etc/init.d/openibd", "restart"] if host.exists("/etc/init.d/openibd") else None


def users(host: Host) -> list[str]:
    def any_is(pattern: str, *values: str) -> bool:
        return any(host.value(path) in values for path in host.glob(pattern))

    signs = {
        "Lustre (ko2iblnd)": host.exists("/sys/module/ko2iblnd"),
        "GPFS": bool(processes.running(host, "mmfsd")),
        "an NVMe-oF connection": any_is("/sys/class/nvme/*/transport", "rdma"),
        "an NVMe-oF target": any_is("/sys/kernel/config/nvmet/ports/*/addr_trtype", "rdma"),
        "an iSER or SRP session": any_is("/sys/class/scsi_host/*/proc_name", "iscsi_iser", "ib_srp"),
        "an NFS mount over RDMA": bool(re.search(r"\bproto=rdma", host.read("/proc/mounts") or "")),
        "virtual functions": bool(host.glob("/sys/class/infiniband/*/device/virtfn*")),
    }
    programs: set[str] = set().union(*verbs_programs(host).values())
    return [
        *(name for name, found in signs.items() if found),
        *(f"the program {name}" for name in sorted(programs)),
    ]


def busy_bystanders(host: Host) -> list[str]:
    """Those that rmmod would refuse, as it does rpcrdma while an NFS server listens on RDMA."""
    busy = []
    for name in BYSTANDERS:
        references = host.number(f"/sys/module/{name}/refcnt") or 0
        unloaded_first = set(host.names(f"/sys/module/{name}/holders")) & set(BYSTANDERS)
        if references > len(unloaded_first):
            busy.append(name)
    return busy


def blocking_programs(host: Host) -> list[str]:
    """The programs beside which openibd refuses: an opensm in no unit, and any that has a management device open."""
    names = {"opensm" for process in processes.running(host, "opensm") if not process.unit}
    for path in host.glob("/proc/[0-9]*/fd/*"):
        if re.match(r"/dev/infiniband/(?!uverbs)", host.link(path) or ""):
            names |= {host.value(f"/proc/{path.split('/')[2]}/comm") or "?"} - set(SERVICES)
    return sorted(names)


def ipoib_bonds(host: Host) -> list[str]:
    """The IPoIB bonds. openibd deletes them as it stops, and brings back only those of ifcfg files and ifupdown."""
    return [name for name in (host.value(f"{NET}/bonding_masters") or "").split() if is_ipoib(host, name)]


def holders(host: Host) -> list[str]:
    """What a restart would interrupt, or fail on. It unloads the whole stack, the cards' Ethernet ports included."""
    found = [
        *users(host),
        *(f"the program {name}" for name in blocking_programs(host)),
        *(f"a user of {name}" for name in busy_bystanders(host)),
        *(f"the bond {name}" for name in ipoib_bonds(host)),
        *(f"the management interface {name}" for name in management_interfaces(host)),
    ]
    return list(dict.fromkeys(found))


def restart(host: Host, argv: list[str]) -> None:
    """Restart the driver, with whatever is in its way stopped meanwhile. openibd refuses beside a subnet manager."""
    units = sorted({process.unit for process in processes.running(host, "opensm") if process.unit})
    if units:
        services.systemctl(host, "stop", *units)
    helpers = [
        unit
        for unit in HELPERS
        if services.packaged_unit(host, unit) and host.run(["systemctl", "is-active", "--quiet", unit], check=False).ok
    ]
    bystanders = [name for name in BYSTANDERS if host.exists(f"/sys/module/{name}/initstate")]
    try:
        for name in bystanders:
            if not host.run(["rmmod", name], check=False).ok:
                raise FabricError(f"The driver cannot be restarted, since it is held by {name}. Reboot the host.")
        logs.require(host, host.run(argv, check=False, timeout=RESTART_S), "Restarting openibd")
        host.run(["udevadm", "settle", "--timeout=60"], check=False)
    finally:
        for name in bystanders:
            host.run(["modprobe", name], check=False)
        if helpers:
            host.run(["systemctl", "start", *helpers], check=False)
        if units:
            services.systemctl(host, "start", *units)
