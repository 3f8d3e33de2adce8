"""Which findings may be the whole fabric's fault, and not one node's."""

from __future__ import annotations

from ..._fabric.catalogue import KINDS

OF_THE_SUBNET_MANAGER = tuple(code for code, kind in KINDS.items() if kind.common_cause == "subnet_manager")
OF_THE_CONFIGURATION = tuple(
    code for code, kind in KINDS.items() if kind.common_cause in ("subnet_manager", "configuration")
)
MAY_BE_EVERYWHERE = tuple(code for code, kind in KINDS.items() if kind.common_cause)
