"""Findings about the way from a host's adapters to its GPUs' memory."""

from __future__ import annotations

from ...module_utils._core.names import counted
from ...module_utils._core.shapes import Finding, GpuDirect
from ...module_utils._fabric.catalogue import finding
from ...module_utils._host.facts.gpus import DIRECT


def gpu_findings(host: str, gpudirect: GpuDirect) -> list[Finding]:
    if gpudirect["obstacle"]:
        return [finding("gpudirect_unavailable", host, None, gpudirect["obstacle"])]
    if gpudirect["not_judged"]:
        return []
    gpus, causes = gpudirect["gpus"], []
    if bridges := sorted(set().union(*(gpu["acs_bridges"] or [] for gpu in gpus))):
        causes.append(f"ACS redirects it at {counted(len(bridges), 'PCIe bridge')}, the first being {bridges[0]}")
    # A far GPU's traffic crosses the CPU whatever the IOMMU does.
    if translated := [gpu for gpu in gpus if gpu["iommu_translates"] and gpu["distance"] in DIRECT]:
        causes.append(f"the IOMMU translates for {len(translated)} of {counted(len(gpus), 'GPU')} or their adapters")
    found = [finding("gpu_traffic_through_cpu", host, None, "; ".join(causes))] if causes else []
    if far := [gpu for gpu in gpus if gpu["distance"] not in DIRECT]:
        evidence = f"no adapter shares a PCIe switch with {len(far)} of {counted(len(gpus), 'GPU')}"
        found.append(finding("gpu_far_from_adapter", host, None, evidence))
    return found


def gpu_beside(gpudirect: GpuDirect | None, device: str) -> str | None:
    """The PCI address of a GPU whose memory the device can reach without the CPU."""
    gpus = gpudirect["gpus"] if gpudirect and gpudirect["ways"] else []
    return next((gpu["pci_address"] for gpu in gpus if device in gpu["nearest"] and gpu["distance"] in DIRECT), None)
