"""One adapter's virtual functions: how they are, and the commands that set them."""

from __future__ import annotations

import re
from functools import cached_property

from ..._core.host import Host
from ..._core.identifiers import guid_bytes
from ..._core.reapply import Setting
from ..._host.facts.adapters import PCI
from ..._host.facts.installed import has_vendor_stack
from ..._host.facts.programs import is_open, verbs_programs

VENDOR_POLICIES = {"auto": "Follow", "enable": "Up", "disable": "Down"}
INTERFACE_WAIT_S = 30
GUEST_DRIVERS = ("vfio", "pci-stub", "pciback")
NO_MAC = "00:00:00:00:00:00"
MAC_LABEL = "(link/ether|MAC)"  # Older releases of ip print the second.


class Functions:
    def __init__(self, host: Host, address: str) -> None:
        self.host, self.address, self.folder = host, address, f"{PCI}/{address}"
        self.count = host.number(f"{self.folder}/sriov_numvfs") or 0
        self.interface = next(filter(self.is_the_ports, host.names(f"{self.folder}/net")), "")
        listing = host.run(["ip", "link", "show", "dev", self.interface], check=False).out if self.count else ""
        self.lines = {int(number): rest for number, rest in re.findall(r"^\s+vf (\d+) (.*)", listing, re.MULTILINE)}

    def is_the_ports(self, interface: str) -> bool:
        """Whether it is the port's own. In switchdev mode the functions' representors stand beside that."""
        return "pf" not in (self.host.value(f"{self.folder}/net/{interface}/phys_port_name") or "")

    @cached_property
    def permanent_mac(self) -> str | None:
        """The port's own, whatever a bond or the site has made of its address."""
        folder = f"{self.folder}/net/{self.interface}"
        shown = self.host.run(["ip", "-oneline", "link", "show", "dev", self.interface], check=False).out
        if permanent := re.search(r" permaddr ([0-9a-f:]+)", shown):
            return permanent[1]
        return self.host.value(f"{folder}/bonding_slave/perm_hwaddr") or self.host.value(f"{folder}/address")

    @cached_property
    def programs(self) -> dict[str, set[str]]:
        return verbs_programs(self.host)

    def is_in_switchdev_mode(self) -> bool:
        if not self.host.has("devlink"):
            return False
        shown = self.host.run(["devlink", "dev", "eswitch", "show", f"pci/{self.address}"], check=False)
        return " mode switchdev" in shown.out

    def is_in_use(self, number: int) -> bool:
        """Given to a virtual machine, moved into a container, up, or open in a program."""
        folder = f"{self.folder}/virtfn{number}"
        driver = self.host.link_name(f"{folder}/driver") or ""
        flags = [self.host.number(path, 16) or 0 for path in self.host.glob(f"{folder}/net/*/flags")]
        is_guests = any(word in driver for word in GUEST_DRIVERS)
        is_away = is_guests or (self.host.exists(f"{folder}/net") and not flags)
        return is_away or any(flag & 1 for flag in flags) or is_open(self.host, folder, self.programs)

    def count_setting(self, count: int) -> Setting:
        path = f"{self.folder}/sriov_numvfs"
        # The kernel goes from one count to another only by way of none.
        command = f"grep -qx {count} {path} || {{ echo 0 > {path}; echo {count} > {path}; }}"
        return Setting(f"{count} virtual functions on {self.address}", [command], self.count == count, path)

    def await_interface(self) -> list[str]:
        """The port's interface comes some time after its device."""
        return [
            f"for try in $(seq {INTERFACE_WAIT_S}); do [ -d {self.folder}/net ] || sleep 1; done",
            "udevadm settle --timeout=10 || true",
        ]

    def through_ip(self, number: int, *words: str) -> list[str]:
        start = f"ip link set dev $(ls {self.folder}/net | head -n 1) vf {number}"
        return [*self.await_interface(), *(f"{start} {setting}" for setting in words)]

    def rebind(self, number: int) -> list[str]:
        """A driver reads its GUIDs when it binds. mlx5_vfio_pci is a guest's, and must not be unbound."""
        function = f"{self.folder}/virtfn{number}"
        return [
            f"driver=$(readlink -e {function}/driver) || exit 0",
            f"name=$(basename $(readlink {function}))",
            "case $driver in */mlx5_core) echo $name > $driver/unbind; echo $name > $driver/bind ;; esac",
        ]

    @cached_property
    def is_vendors(self) -> bool:
        return has_vendor_stack(self.host)

    def guid_setting(self, number: int, guids: tuple[str, str]) -> Setting:
        node, port = map(guid_bytes, guids)
        vendor_folder, function = f"{self.folder}/sriov/{number}", f"{self.folder}/virtfn{number}"
        if self.is_vendors:
            holds = [self.host.value(f"{vendor_folder}/{name}") for name in ("node", "port")] == [node, port]
            guard = f"grep -qs {port} {vendor_folder}/port"
            commands = [f"echo {node} > {vendor_folder}/node", f"echo {port} > {vendor_folder}/port"]
        else:
            holds = f"NODE_GUID {node}, PORT_GUID {port}" in self.lines.get(number, "")
            guard = f"ip link show | grep -q 'PORT_GUID {port}'"
            commands = self.through_ip(number, f"node_guid {node}", f"port_guid {port}")
        summary = f"GUID {guids[1]} for function {number} of {self.address}"
        return Setting(summary, [f"if {guard}; then exit 0; fi", *commands, *self.rebind(number)], holds, function)

    def mac_setting(self, number: int, mac: str) -> Setting:
        """mlx5 makes the node GUID from it. One that a hypervisor or a pod has set does as well, and stays."""
        has_none = f"vf {number} +{MAC_LABEL} {NO_MAC}"
        commands = [
            *self.await_interface(),
            "port=",
            f"for name in $(ls {self.folder}/net); do",
            f"    if ip link show dev $name | grep -Eq '{has_none}'; then port=$name; fi",
            "done",
            '[ -n "$port" ] || exit 0',
            f"ip link set dev $port vf {number} mac {mac}",
            *self.rebind(number),
        ]
        holds = not re.search(has_none, f"vf {number} {self.lines.get(number, '')}")
        summary = f"MAC address {mac} for function {number} of {self.address}"
        return Setting(summary, commands, holds, f"{self.folder}/virtfn{number}")

    def policy_setting(self, number: int, policy: str, is_infiniband: bool) -> Setting:
        path = f"{self.folder}/sriov/{number}/policy"
        if is_infiniband and self.is_vendors:
            commands = [f"echo {VENDOR_POLICIES[policy]} > {path}"]
            holds = self.host.value(path) == VENDOR_POLICIES[policy]
        else:
            commands = self.through_ip(number, f"state {policy}")
            holds = f"link-state {policy}" in self.lines.get(number, "")
        summary = f"link policy {policy} for function {number} of {self.address}"
        return Setting(summary, commands, holds, f"{self.folder}/virtfn{number}")
