"""The one process that holds a running lab. The guests are its children and die with it."""

from __future__ import annotations

import asyncio
import json
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

from . import images, places, qemu
from .layouts import LAYOUTS
from .switch import Cable
from .wiring import Wiring


class Supervisor:
    def __init__(self, layout: str, accelerator: str) -> None:
        self.layout = layout
        self.accelerator = accelerator
        self.guests = {guest.name: guest for guest in LAYOUTS[layout]}
        self.machines: dict[str, subprocess.Popen[bytes]] = {}
        self.wiring = Wiring()
        self.stopping = asyncio.Event()

    def power_on(self, name: str, initrd: str | None = None, append: str = "") -> None:
        guest = self.guests[name]
        self.power_off(name)
        command = qemu.command(guest, images.folder(guest.release), self.accelerator, initrd, append)
        qemu.console_log(guest).write_text("")  # It is watched before QEMU has opened it.
        with (places.RUN / f"{name}.qemu").open("wb") as log:
            self.machines[name] = subprocess.Popen(["setpriv", "--pdeathsig", "KILL", *command], stderr=log)

    def power_off(self, name: str) -> None:
        machine = self.machines.pop(name, None)
        if machine:
            machine.terminate()
            machine.wait()

    def power_all_off(self) -> None:
        for name in list(self.machines):
            self.power_off(name)

    def obey(self, order: str, arguments: dict[str, Any]) -> None:
        if order == "power_on":
            self.power_on(**arguments)
        elif order == "power_off":
            self.power_off(**arguments)
        elif order == "cable":
            port = self.wiring.ports[arguments.pop("name")]
            port.cable = Cable(**arguments)
        elif order == "stop":
            self.power_all_off()
            self.stopping.set()

    async def answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            self.obey(*json.loads(await reader.readline()))
            running = [name for name, machine in self.machines.items() if machine.poll() is None]
            active = [name for name, port in self.wiring.ports.items() if port.is_active_at_its_width]
            writer.write(json.dumps({"layout": self.layout, "running": running, "active": active}).encode())
        finally:
            writer.close()

    async def run(self, owner: int) -> None:
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, self.stopping.set)
        await self.wiring.lay(tuple(self.guests.values()))
        try:
            for name in self.guests:
                self.power_on(name)
            await asyncio.start_unix_server(self.answer, places.CONTROL_SOCKET)
            while not self.stopping.is_set() and (not owner or Path(f"/proc/{owner}").exists()):
                await asyncio.sleep(0.5)
                for switch in self.wiring.switches.values():
                    switch.drop_silent_links()
        finally:
            self.power_all_off()


if __name__ == "__main__":
    asyncio.run(Supervisor(sys.argv[1], sys.argv[2]).run(owner=int(sys.argv[3])))
