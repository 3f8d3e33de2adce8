"""Which PCI devices do RDMA, and with which kernel modules."""

from __future__ import annotations

from typing import NamedTuple

from .._core.shapes import Adapter, Hardware


class Card(NamedTuple):
    product: str
    modules: tuple[str, ...]  # The PCI driver first, its RDMA half last.


NVIDIA = "15b3"
MLX4 = ("mlx4_core", "mlx4_ib")
MLX5 = ("mlx5_core", "mlx5_ib")
FOR_ANY_DEVICE = ["ib_uverbs", "rdma_ucm"]
FOR_INFINIBAND = ["ib_umad", "ib_ipoib"]
# By device id. In a virtual machine nothing else shows it.
VIRTUAL_FUNCTIONS = ("1004", "1012", "1014", "1016", "1018", "101a", "101c", "101e")
_TABLE = (
    ("15b3", "5a44 5e8c 6274 6278 6282", "InfiniHost", ("ib_mthca",)),
    ("15b3", "6340 634a 6354 6368 6372 6732 673c 6746 6750 675a 6764 676e 1002", "ConnectX-2", MLX4),
    ("15b3", "1003 1004", "ConnectX-3", MLX4),
    ("15b3", "1007", "ConnectX-3 Pro", MLX4),
    ("15b3", "1011 1012", "Connect-IB", MLX5),
    ("15b3", "1013 1014 1015 1016", "ConnectX-4", MLX5),
    ("15b3", "1017 1018 1019 101a", "ConnectX-5", MLX5),
    ("15b3", "101b 101c 101d 101f", "ConnectX-6", MLX5),
    ("15b3", "101e", "ConnectX virtual function", MLX5),
    ("15b3", "1021", "ConnectX-7", MLX5),
    ("15b3", "1023", "ConnectX-8", MLX5),
    ("15b3", "1025", "ConnectX-9", MLX5),
    ("15b3", "1027", "ConnectX-10", MLX5),
    ("15b3", "a2d2 a2d3", "BlueField", MLX5),
    ("15b3", "a2d6", "BlueField-2", MLX5),
    ("15b3", "a2dc", "BlueField-3", MLX5),
    ("15b3", "a2df", "BlueField-4", MLX5),
    ("8086", "24f0 24f1", "Omni-Path", ("hfi1",)),
    ("1077", "7220 7322", "TrueScale", ("ib_qib",)),
    ("1fc1", "0010", "TrueScale", ("ib_qib",)),
    (
        "14e4",
        "1605 1606 1614 16c0 16c1 16ce 16cf 16d6 16d7 16d8 16d9 16df 16e2 16e3 16e5 16eb 16ed 16ef 16f0 16f1 "
        "1750 1751 1752 1760 1761 1762 1763 1803 1804 1805 1807 1809 d800 d802 d804",
        "NetXtreme",
        ("bnxt_en", "bnxt_re"),
    ),
    ("1077", "1634 1636 1644 1654 1656 1666 8070 1664 8090", "FastLinQ", ("qede", "qedr")),
    ("8086", "1591 1592 1593 1599 159a 159b", "E810", ("ice", "irdma")),
    ("8086", "37ce 37cf 37d0 37d1 37d2 37d3", "X722", ("i40e", "irdma")),
    ("1dd8", "1002 1003", "Pensando", ("ionic", "ionic_rdma")),
    ("19e5", "a222 a223 a224 a225 a226 a228 a22f", "HNS", ("hns3", "hns_roce_hw_v2")),
    ("1ded", "107f", "ERDMA", ("erdma",)),
    ("1d0f", "efa0 efa1 efa2 efa3 efa4", "EFA", ("efa",)),
)
KNOWN = {(vendor, device): Card(product, modules) for vendor, ids, product, modules in _TABLE for device in ids.split()}
# For cards that the table lacks: PCI drivers whose every device does RDMA.
BY_DRIVER = {"mlx4_core": MLX4, "mlx5_core": MLX5, "cxgb4": ("cxgb4", "iw_cxgb4")}
VENDORS_WITH_UNLISTED_CARDS = ("15b3", "1425")
INFINIBAND_CLASSES = ("0207", "0208", "0c06")
ETHERNET_CLASS = "0200"


def card_of(address: str) -> str:
    """A PCI address without its function. A card's functions share one firmware."""
    return address.rpartition(".")[0]


def is_passed_through(adapter: Adapter) -> bool:
    """Given to a virtual machine, or a virtual function waiting for one: not this host's to drive."""
    unbound_function = adapter["physical_function"] and not adapter["driver"]
    return bool(unbound_function) or any(word in (adapter["driver"] or "") for word in ("vfio", "pci-stub"))


def idle_adapters(hardware: Hardware) -> list[Adapter]:
    """Those that could have an RDMA device, and have none. Ethernet ports in a bond share their first function's."""
    working = {card_of(card["pci_address"]) for card in hardware["adapters"] if card["devices"]}
    idle = [card for card in hardware["adapters"] if not card["devices"] and not is_passed_through(card)]
    return [card for card in idle if card["infiniband"] or card_of(card["pci_address"]) not in working]
