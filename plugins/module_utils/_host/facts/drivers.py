"""Which drivers are loaded, and what the kernel says of adapters that have no device."""

from __future__ import annotations

import re

from ..._core.host import Host
from ..._core.shapes import DriverHealth, Hardware
from ..._fabric.cards import is_passed_through

MODULES = ("ib_uverbs", "ib_umad", "ib_ipoib", "rdma_ucm")


def kernel_messages(host: Host, facts: Hardware) -> dict[str, list[str]]:
    idle = [adapter for adapter in facts["adapters"] if not adapter["devices"] and not is_passed_through(adapter)]
    wanted = [adapter for adapter in idle if adapter["infiniband"] or not facts["devices"]]
    lines = host.run(["dmesg", "--notime"], check=False).out.splitlines() if wanted else []
    messages = {}
    for adapter in wanted:
        mention = re.compile("|".join(map(re.escape, [adapter["pci_address"], *adapter["modules"]])))
        mentions = [line[:300] for line in lines if mention.search(line) and not line.startswith("pci ")]
        messages[adapter["pci_address"]] = mentions[-5:]
    return messages


def read_driver_health(host: Host, facts: Hardware) -> DriverHealth:
    modules = set(MODULES)
    for adapter in facts["adapters"]:
        modules.update(adapter["modules"])
    return {
        "loaded_modules": [name for name in sorted(modules) if host.exists(f"/sys/module/{name}")],
        "kernel_messages": kernel_messages(host, facts),
    }
