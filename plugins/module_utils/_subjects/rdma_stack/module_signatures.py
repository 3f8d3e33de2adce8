"""Whether Secure Boot would let the kernel load the vendor's modules that are on disk."""

from __future__ import annotations

import re

from ..._core.errors import FabricError
from ..._core.host import Host
from .options import Wanted
from .preflight import enforces_secure_boot
from .supply import BUILDS

NEEDED_TO_WORK = re.compile(
    r"^((?!kernel/)\S*/(?:mlx_compat|mlx[45]_core|mlx[45]_ib|ib_core)\.ko[^\s:]*):", re.MULTILINE
)


def trusted_keys(host: Host) -> str:
    """Text that names those which the kernel has, and those which it will get at the next boot."""
    listings = [host.run(["mokutil", option], check=False).out for option in ("--list-enrolled", "--db")]
    return "\n".join([host.read("/proc/keys") or "", *listings])


def why_rejected(host: Host, path: str, trusted: str) -> str | None:
    fields = dict(re.findall(r"^(sig_id|signer):[ \t]*(.*)", host.run(["modinfo", path]).out, re.MULTILINE))
    if "sig_id" not in fields:
        return f"{path} is not signed"
    signer = fields.get("signer", "").strip()  # Empty where kmod was built without OpenSSL.
    return None if signer in trusted else f"{path} is signed by '{signer}', whose key is not enrolled"


def require_loadable(host: Host, options: Wanted, kernel: str) -> None:
    """Before a restart or a reboot takes away the driver that works."""
    if not host.booted or "secure_boot" in options["skip_checks"] or not enforces_secure_boot(host):
        return
    folder, trusted = f"/lib/modules/{kernel}", trusted_keys(host)
    for path in NEEDED_TO_WORK.findall(host.read(f"{folder}/modules.dep") or ""):
        if cause := why_rejected(host, f"{folder}/{path}", trusted):
            raise FabricError(
                f"Secure Boot is on, and would reject the installed driver: {cause}. A reboot would leave the host "
                "without one. Enrol the key with `mokutil --import`; or go back to the inbox stack, delete the builds "
                f"in {BUILDS} and in the controller's cache_dir, and install again with a key that is enrolled."
            )
