"""dracut and initramfs-tools."""

from __future__ import annotations

import abc
import ipaddress
import tempfile
from typing import NamedTuple

from ..._core import stored
from ..._core.distribution import distribution
from ..._core.errors import Unfit
from ..._core.host import Host
from ..contested_names import CLAIMS, KEPT
from ..interface_names import RULES

LIST_S = 300
# It reads everything from the kernel's arguments, so that one image serves every host.
EARLY_SCRIPT = r"""
[ "$1" != prereqs ] || exit 0
for word in $(cat /proc/cmdline); do
    case $word in
    fabricops.ipoib=*) name=${word#*=} ;;
    fabricops.address=*) address=${word#*=} ;;
    fabricops.gateway=*) gateway=${word#*=} ;;
    fabricops.mtu=*) mtu=${word#*=} ;;
    fabricops.timeout=*) limit=${word#*=} ;;
    esac
done
[ -n "$name" ] || exit 0
wait_for() {
    until grep -qs "$2" "$1" || [ $((limit -= 1)) -le 0 ]; do sleep 1; done
}
parent=${name%.*}
wait_for /sys/class/net/$parent/ifindex .
ip link set dev "$parent" up
[ "$name" = "$parent" ] || echo "0x${name##*.}" >/sys/class/net/$parent/create_child
ip link set dev "$name" up
wait_for /sys/class/net/$name/carrier 1
[ -z "$mtu" ] || ip link set dev "$name" mtu "$mtu"
ip address add "$address" dev "$name"
[ -z "$gateway" ] || ip route add default via "$gateway"
# ipconfig knows only Ethernet. With this file, the scripts for a network root do not call it.
echo "DEVICE='$name' IPV4ADDR='${address%/*}' IPV4GATEWAY='$gateway'" >/run/net-$name.conf
"""


class EarlyNetwork(NamedTuple):
    address: str  # With its prefix length, or dhcp.
    gateway: str | None
    mtu: int | None
    link_timeout: int


def ip_argument(network: EarlyNetwork, name: str) -> str:
    if network.address == "dhcp":
        return f"ip={name}:dhcp"
    address = ipaddress.IPv4Interface(network.address)
    return f"ip={address.ip}::{network.gateway or ''}:{address.netmask}::{name}:none"


def executable(lines: list[str]) -> str:
    return "#!/bin/sh\n" + stored.marked(lines)


class Generator(abc.ABC):
    name: str
    program: str
    lister: str
    paths: tuple[str, ...]

    def __init__(self, host: Host) -> None:
        self.host = host

    def image(self, kernel: str) -> str:
        patterns = {"el": "initramfs-{}.img", "suse": "initrd-{}"}
        return "/boot/" + patterns.get(distribution(self.host).family or "", "initrd.img-{}").format(kernel)

    def naming_rules(self) -> list[str]:
        return [RULES, *filter(self.host.exists, (KEPT, CLAIMS))]

    @abc.abstractmethod
    def files(self, modules: list[str]) -> dict[str, str]:
        """Give the generator's configuration, by path."""

    @abc.abstractmethod
    def build_command(self, path: str, kernel: str) -> list[str]:
        """Give the command that writes a kernel's image to the path."""

    @abc.abstractmethod
    def read_packed(self, image: str, path: str) -> str:
        """Give the text that a file has inside an image."""

    @abc.abstractmethod
    def arguments(self, network: EarlyNetwork, name: str) -> list[str]:
        """Give the kernel arguments that bring the named interface up."""


class Dracut(Generator):
    name = program = "dracut"
    lister = "lsinitrd"
    paths = ("/etc/dracut.conf.d/90-fabricops-rdma.conf",)

    def files(self, modules: list[str]) -> dict[str, str]:
        lines = [f'force_drivers+=" {" ".join(modules)} "', 'add_dracutmodules+=" network "']
        lines.append(f'install_optional_items+=" {" ".join(self.naming_rules())} /etc/modprobe.d/*.conf "')
        return {self.paths[0]: stored.marked(lines)}

    def build_command(self, path: str, kernel: str) -> list[str]:
        return ["dracut", "--force", path, kernel]

    def read_packed(self, image: str, path: str) -> str:
        return self.host.run(["lsinitrd", "--file", path, image], timeout=LIST_S).out

    def arguments(self, network: EarlyNetwork, name: str) -> list[str]:
        if not name.startswith("ib"):
            raise Unfit(f"In early boot NetworkManager takes {name} for Ethernet. Give it a name that starts with ib.")
        mtu = f":{network.mtu}" if network.mtu else ""
        # The default wait for a link is too short for a port that awaits its subnet manager.
        arguments = ["rd.neednet=1", f"rd.net.timeout.carrier={network.link_timeout}"]
        if "." in name:
            arguments.append(f"ib.pkey={name}")
        return [*arguments, ip_argument(network, name) + mtu]


class InitramfsTools(Generator):
    name, program, lister = "initramfs-tools", "mkinitramfs", "lsinitramfs"
    paths = tuple(f"/etc/initramfs-tools/{folder}/fabricops-rdma" for folder in ("hooks", "scripts/init-premount"))

    def files(self, modules: list[str]) -> dict[str, str]:
        hook = ['[ "$1" != prereqs ] || exit 0', ". /usr/share/initramfs-tools/hook-functions"]
        hook += [f"force_load {name}" for name in modules]
        hook.append('copy_exec "$(command -v ip)"')
        hook += [f"[ ! -e {path} ] || copy_file rules {path}" for path in self.naming_rules()]
        return {self.paths[0]: executable(hook), self.paths[1]: executable(EARLY_SCRIPT.strip().splitlines())}

    def build_command(self, path: str, kernel: str) -> list[str]:
        return ["mkinitramfs", "-o", path, kernel]

    def read_packed(self, image: str, path: str) -> str:
        """It can only unpack the whole. Where microcode or firmware comes first, each part may get its own folder."""
        host = self.host
        with tempfile.TemporaryDirectory(prefix="fabricops-rdma-", dir=f"{host.root}/var/tmp") as place:
            folder = place[len(host.root) :]
            host.run(["unmkinitramfs", image, folder], timeout=LIST_S)
            return "".join(host.read(copy) or "" for copy in host.glob(folder + path, f"{folder}/*{path}"))

    def arguments(self, network: EarlyNetwork, name: str) -> list[str]:
        if network.address == "dhcp":
            raise Unfit("initramfs-tools has no DHCP for IPoIB. Give an address, or use dracut.")
        values = {
            "ipoib": name,
            "address": network.address,
            "gateway": network.gateway,
            "mtu": network.mtu,
            "timeout": network.link_timeout,
        }
        return [f"fabricops.{key}={value}" for key, value in values.items() if value]


GENERATORS = (InitramfsTools, Dracut)


def installed_generator(host: Host, wanted: str = "auto") -> Generator | None:
    return next((kind(host) for kind in GENERATORS if wanted in ("auto", kind.name) and host.has(kind.program)), None)
