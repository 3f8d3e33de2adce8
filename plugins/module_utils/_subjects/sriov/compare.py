"""Virtual functions."""

from __future__ import annotations

from typing import TypedDict

from ..._core import callers, reapply, stored
from ..._core.changes import Changes
from ..._core.errors import FabricError, NotYet, Unfit
from ..._core.host import Host
from ..._core.shapes import Adapter, FirmwareNotes
from ..._core.values import read_with
from ..._fabric.function_guids import function_guids, function_mac
from ..._host.facts.adapters import PCI
from ..._host.facts.devices import read_device
from ..._host.facts.functions import choose, physical_functions
from ..._host.facts.interfaces import is_ipoib
from .functions import Functions
from .options import LinkPolicy, Options, WantedAdapter, read_options

RECORD = "sriov"


class Record(TypedDict, total=False):
    link_policies: dict[str, LinkPolicy]


def firmware_allows(changes: Changes, adapter: Adapter, functions: Functions, count: int) -> bool:
    host, address = changes.host, adapter["pci_address"]
    if adapter["driver"] == "mlx4_core":
        remedy = f"Set num_vfs of mlx4_core with {callers.KERNEL_MODULES}."
        raise Unfit(f"{address}: mlx4 makes its functions when it loads. {remedy}")
    most = host.number(f"{functions.folder}/sriov_totalvfs") or 0
    if count <= most:
        return True
    noted = stored.read_record(host, "hca-config", FirmwareNotes).get("cards", {}).get(address.rpartition(".")[0], {})
    if not {"SRIOV_EN", "NUM_OF_VFS"} & set(noted.get("values", {})):
        raise Unfit(
            f"The firmware of {address} allows {most} virtual functions, not {count}. "
            f"Raise that with virtual_functions of {callers.HCA_CONFIG}, and turn SR-IOV on in the BIOS."
        )
    changes.note_pending(f"{address} gets its virtual functions once its new firmware settings hold", "attention")
    return False


def card_guid(host: Host, adapter: Adapter) -> str | None:
    """The GUID of the card's first port. None on Ethernet, where a port has none."""
    if not adapter["devices"]:
        interfaces = host.names(f"{PCI}/{adapter['pci_address']}/net")
        if interfaces and not is_ipoib(host, interfaces[0]):  # In a bond, the card's first function has the device.
            return None
        raise NotYet(f"{adapter['pci_address']} has no RDMA device. {callers.NO_DRIVER}")
    return next((port["guid"] for port in read_device(host, adapter["devices"][0])["ports"]), None)


def takes_link_policy(functions: Functions, entry: WantedAdapter) -> bool:
    """Whether the driver takes one. In switchdev mode a function's link follows its representor, and it does not."""
    if not functions.is_in_switchdev_mode():
        return True
    if entry["count"] and entry["link_policy"] != "auto":
        raise Unfit(
            f"{functions.address} is in switchdev mode, where a function's link follows its representor. "
            "Leave link_policy unset, and set the representor up or down."
        )
    return False


def identity(functions: Functions, adapter: Adapter, guid: str | None, number: int) -> list[reapply.Setting]:
    """What gives a function its node GUID. librdmacm passes over a device whose GUID is zero, as mlx5 leaves it."""
    if guid:
        return [functions.guid_setting(number, function_guids(guid, number))]
    if adapter["driver"] == "mlx5_core" and functions.permanent_mac:
        return [functions.mac_setting(number, function_mac(functions.permanent_mac, number))]
    return []


def compare_adapter(
    changes: Changes, adapter: Adapter, entry: WantedAdapter, may_disrupt: bool
) -> list[reapply.Setting]:
    functions, count = Functions(changes.host, adapter["pci_address"]), entry["count"]
    if count and not firmware_allows(changes, adapter, functions, count):
        count = functions.count

    def is_busy(number: int) -> bool:
        return not may_disrupt and number < functions.count and functions.is_in_use(number)

    if count != functions.count and (busy := list(filter(is_busy, range(functions.count)))):
        numbers = ", ".join(map(str, busy))
        changes.note_pending(
            f"a new count would destroy the functions of {functions.address} in use: {numbers}", "disruption"
        )
        count = functions.count
    guid = card_guid(changes.host, adapter) if count else None
    has_policy = bool(guid) or (count > 0 and takes_link_policy(functions, entry))
    settings = [functions.count_setting(count)]
    reapply.apply(changes, settings[0])
    for number in range(count):
        of_function = identity(functions, adapter, guid, number)
        if has_policy:
            of_function.append(functions.policy_setting(number, entry["link_policy"], bool(guid)))
        for setting in of_function:
            if not setting.holds and is_busy(number):
                changes.note_pending(f"{setting.summary} would disturb its user", "disruption")
            else:
                reapply.apply(changes, setting._replace(holds=setting.holds and settings[0].holds))
                settings.append(setting)
        if guid:
            node, port = function_guids(guid, number)
            changes.report["functions"].append(
                {"adapter": functions.address, "number": number, "node_guid": node, "port_guid": port}
            )
    return settings if count else []


def compare(host: Host, options: Options) -> Changes:
    adapters = read_with(read_options, options)
    changes = Changes(host)
    entries = adapters if options["state"] == "present" else []
    if entries and not host.booted:
        raise FabricError(
            "Virtual functions belong to an adapter, and an image has none. Make them on the running host."
        )
    everything = physical_functions(host)
    # Without a name, an onboard NIC that happens to do RDMA is not meant.
    candidates = [adapter for adapter in everything if adapter["infiniband"]]
    if not candidates or any(entry["adapter"] for entry in entries):
        candidates = everything
    wanted = {adapter["pci_address"]: entry for adapter, entry in choose(host, entries, candidates, "RDMA adapter")}
    # An adapter that has left the list keeps its policy for as long as its functions must stay.
    for address, policy in stored.read_record(host, RECORD, Record).get("link_policies", {}).items():
        wanted.setdefault(address, {"adapter": address, "count": 0, "link_policy": policy})
    changes.report["functions"] = []
    settings, policies = [], {}
    for adapter in everything:
        address = adapter["pci_address"]
        if address not in wanted:
            continue
        of_adapter = compare_adapter(changes, adapter, wanted[address], options["allow_disruption"])
        if of_adapter:
            settings += of_adapter
            policies[address] = wanted[address]["link_policy"]
    changes.record(RECORD, {"link_policies": policies} if policies else None)
    reapply.persist_first(changes, "sriov", settings)
    return changes
