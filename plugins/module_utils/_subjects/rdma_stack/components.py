"""The packages of the distribution's own stack."""

from __future__ import annotations

_RPM = {
    "diagnostics": ["libibverbs-utils", "librdmacm-utils", "infiniband-diags"],
    "perftest": ["perftest"],
    "pyverbs": ["python3-pyverbs"],
    "firmware_tools": ["mstflint"],
}
PACKAGES = {
    "debian": {
        # libibverbs1 only recommends the providers, and without them verbs sees no device.
        "core": ["rdma-core", "libibverbs1", "ibverbs-providers", "iproute2"],
        "diagnostics": ["ibverbs-utils", "rdmacm-utils", "infiniband-diags"],
        "perftest": ["perftest"],
        "pyverbs": ["python3-pyverbs"],
        "libfabric": ["libfabric-bin"],
        "firmware_tools": ["mstflint"],
    },
    "el": {"core": ["rdma-core", "libibverbs", "iproute"], "libfabric": ["libfabric"], **_RPM},
    "suse": {
        "core": ["rdma-core", "libibverbs1", "libibverbs", "rdma-ndd", "iproute2"],
        "libfabric": ["libfabric"],
        **_RPM,
    },
}
COMPONENTS = list(PACKAGES["debian"])
DEFAULT_COMPONENTS = ["core", "diagnostics", "perftest"]
# The rest of the system needs these, so they are installed but never removed.
SHARED = ("iproute2", "iproute", "libibverbs1", "libibverbs", "ibverbs-providers")


def packages_for(family: str, components: list[str]) -> list[str]:
    names = []
    for component in components:
        names += PACKAGES[family][component]
    return list(dict.fromkeys(names))
