"""One host of the simulated cluster."""

import contextlib
import dataclasses
import os
import stat
from urllib.parse import quote

from plugins.module_utils._core.commands import Result

from . import executing, faults, links, subnet, sysfs_sync
from .errors import Exit, Unsimulated
from .events import Event
from .fake_host import FakeHost
from .programs import network_manager, networkd, packages, systemd, table, vendor_stack, wicked

NOT_IN_A_SNAPSHOT = ("/sys", "/proc", "/dev", "/tmp", "/var/log", "/run/systemd", "/run/fabricops-rdma/lock")


class SimulatedHost(FakeHost):
    """Its commands are the stand-ins in `programs`. `machine` and `live` can be used inside `with host.awake()`."""

    def __init__(self, store, name):
        super().__init__(store.folder / "hosts" / quote(name, safe="")[:200])
        self.store, self.name = store, name
        self.connected_at = None  # The address by which Ansible came.
        self.batch = ()
        self.detached = []  # Work that a module has left running.

    @property
    def machine(self):
        return self.store.get("machine", self.name)

    @property
    def live(self):
        return self.machine.live

    @contextlib.contextmanager
    def awake(self):
        with self.store.transaction():
            self.catch_up()
            try:
                yield
            finally:
                self.catch_up()

    def settle(self):
        """Do what the links and daemons would have done by themselves since anybody last looked."""
        for port in self.machine.ports:
            is_driven = port.guid in self.live.devices and self.machine.is_infiniband(port)
            subnet.set_link(self.store, port, is_driven and port.plugged and port.subnet is not None)
        systemd.restart_ended(self)
        for back_end in (network_manager, networkd, wicked):
            back_end.settle(self)

    def catch_up(self):
        self.settle()
        sysfs_sync.show(self)

    def peer(self, name):
        peer = SimulatedHost(self.store, name)
        peer.settle()
        return peer

    def log(self, kind, name="", ports=None, **details):
        subnets = [self.store.get("subnet", port.subnet) for port in ports or self.machine.ports if port.subnet]
        managers = {own.name: [manager.host for manager in own.working()] for own in subnets}
        event = Event(kind, self.name, name, managers=managers, **details)
        if kind != "execution":
            together = tuple(other for other in event.other_managers if other in self.batch)
            event = dataclasses.replace(event, managers_in_batch=together)
        self.store.log(event)

    def default_answer(self, argv):
        with self.store.transaction():
            self.settle()
            try:
                faults.before_command(self, argv)
                return Result(argv, 0, table.run(self, argv) or "")
            except Exit as ending:
                return Result(argv, ending.code, ending.out, ending.err)
            except Exception as error:  # A stand-in's own bug must not pass for the host's refusal.
                raise Unsimulated(f"`{' '.join(argv)}` on {self.name}: {error!r}") from error
            finally:
                self.catch_up()

    def install(self, program, reply=""):
        """The reply is text, and Ansible's workers get it too."""
        self.write(f"/usr/bin/{program}", "", 0o755)
        with self.store.transaction():
            self.machine.answers[program] = reply

    def execute(self, module, options=None, check_mode=False):
        """Run one module in this process, and give its result."""
        return executing.result_of(self, module, options or {}, check_mode)

    def put_new_driver_on_disk(self):
        with self.store.transaction():
            vendor_stack.put_new_driver_on_disk(self)

    def install_new_kernel(self):
        """As an administrator does, without its headers. Give its release."""
        with self.store.transaction():
            return packages.install_newest_kernel(self)

    def addresses(self):
        """Of the fabric's interfaces that have any, by name."""
        with self.awake():
            own = [link for link in self.live.links.values() if link.kind != "ethernet"]
            return {link.name: list(link.addresses) for link in own if link.addresses}

    def pkeys(self, port=1):
        """Empty unless the port is Active."""
        with self.awake():
            state = subnet.state_of(self.store, self.machine.ports[port - 1])
            return list(state.pkeys) if state.state == "active" else []

    def boots(self):
        with self.store.transaction():
            return self.machine.boots

    def files(self, folder=""):
        found = {}
        for entry in os.scandir(self.root + folder):
            path = f"{folder}/{entry.name}"
            if path in NOT_IN_A_SNAPSHOT:
                continue
            if entry.is_symlink():
                found[path] = f"-> {self.link(path)}"
            elif entry.is_dir():
                found.update(self.files(path))
            else:
                found[path] = (stat.filemode(entry.stat().st_mode), self.read(path))
        return found

    def snapshot(self):
        """All that a run could have changed on this host: files by their path, and the rest by a name."""
        with self.awake():
            machine, live = self.machine, self.live
            return {
                **self.files(),
                **{f"interface {link.name}": (repr(link), links.mtu(self, link)) for link in live.links.values()},
                "boots": machine.boots,
                "packages": dict(machine.packages),
                "held packages": list(machine.held_packages),
                "firmware": {slot: dict(firmware.next_boot) for slot, firmware in machine.firmware.items()},
                "modules": repr(live.modules),
                "devices": dict(live.devices),
                "routes": [*live.routes, *live.rules],
                "processes": {pid: list(process.argv) for pid, process in live.processes.items()},
                "units": sorted(live.active_units),
                "memlock": live.default_memlock,
            }
