"""NVIDIA's service that loads its drivers."""

from ..errors import Exit
from . import modules


def restart(host):
    if any(process.argv[0].endswith("/opensm") for process in host.live.processes.values()):
        raise Exit(1, "Job for openibd.service failed because the control process exited with error code.")
    host.log("driver_restart")
    modules.unload_all(host)
    modules.load_at_boot(host)
