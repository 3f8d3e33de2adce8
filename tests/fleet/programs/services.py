"""What the other units run."""

from ..errors import Unsimulated
from ..machine import Process
from . import modules, networkd, systemd, wicked


def run(host, argv, unit):
    match argv:
        case ["/etc/init.d/openibd", "start", *_rest]:
            modules.load_at_boot(host)
        case ["/usr/lib/systemd/systemd-networkd"]:
            host.machine.start_process(Process(argv, unit))
            networkd.read_files(host)
        case ["/usr/sbin/wickedd", *_rest] | ["/bin/sh", *_rest, "--follow"]:  # No time passes for the script.
            host.machine.start_process(Process(argv, unit))
        case ["/usr/sbin/wicked", "--systemd", "ifup", "all"]:
            systemd.start(host, wicked.DAEMON)
            wicked.start_all(host)
        case ["/bin/sh", "/etc/fabricops-rdma/wait-online.sh"]:  # No time passes, so there is nothing to wait for.
            pass
        case _:
            raise Unsimulated(f"the service {argv[0]}")
