"""Which findings may be the whole fabric's fault, and not one node's."""

from __future__ import annotations

# A change of the model or of the subnet manager can give these to every host at once.
OF_THE_SUBNET_MANAGER = (
    "port_not_active",
    "pkey_missing",
    "broadcast_group_not_joined",
    "mtu_capped",
)
OF_THE_CONFIGURATION = (
    *OF_THE_SUBNET_MANAGER,
    "interface_missing",
    "interface_down",
    "address_missing",
    "mtu_mismatch",
    "mode_mismatch",
)
# So can a slip in the model's ports or rate, a slot that is too slow in every host of a kind, or work on the switches.
MAY_BE_EVERYWHERE = (
    *OF_THE_CONFIGURATION,
    "port_not_found",
    "link_speed_degraded",
    "pcie_link_too_slow",
    "link_flapping",
)
