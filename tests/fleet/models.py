"""Models for the simulated cluster, and how its hosts are numbered."""

MODEL = {
    "fabric_subnet_managers": ["node1"],
    "fabric_management_subnet": "10.1.0.0/16",
    "fabric_networks": [
        {"name": "default", "subnet": "10.20.0.0/16"},
        {"name": "storage", "pkey": 0x8002, "subnet": "10.21.0.0/16", "mtu": 4092, "members": "all"},
    ],
}
WITH_STANDBY = {**MODEL, "fabric_subnet_managers": ["node1", "node2"]}
# To add to a model. It names the stack that catalogue.VENDOR_STACK and catalogue.STALE_DRIVER have on disk.
DOCA = {"fabric_stack": "doca", "fabric_stack_options": {"version": "3.2.0"}}


def guid(number, port=1):
    """Hosts count from 1 in the cluster's order, and a host's ports from 1 across its cards."""
    return f"0x021b{number:08x}{port:04x}"


def address(second_byte, number):
    return f"10.{second_byte}.{number >> 8}.{number & 255}"
