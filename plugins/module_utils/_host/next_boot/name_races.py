"""Names that another interface may have at the next boot, and with them the addresses, since back ends go by name."""

from __future__ import annotations

from ..contested_names import is_kernels_for_ethernet, is_kernels_for_ipoib


def of_any_interface(name: str, is_bond: bool) -> str | None:
    """Why no rule of the collection's can secure the name."""
    if is_kernels_for_ethernet(name):
        holder = "an Ethernet card"
    elif is_bond and is_kernels_for_ipoib(name):
        holder = "a port"
    else:
        return None
    return f"at boot the kernel may give the name {name} to {holder} first. Choose another, such as ibr0"
