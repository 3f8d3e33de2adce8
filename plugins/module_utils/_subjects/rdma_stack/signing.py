"""The keys that a vendor's repository may be signed with."""

from __future__ import annotations

from ..._core import download
from ..._core.errors import FabricError
from ..._core.host import Host
from ..._core.sources import is_url
from .options import Wanted

# Both are armoured, and apt takes the first too. A mirror from before 2026 is still signed with the second.
DOCA_KEYS = ("doca/public_keys/nvidia-doca-rpm-gpg-public-key.asc", "doca/GPG-KEY-Mellanox.pub")


def fetched(host: Host, url: str, work: str, proxy: str | None) -> str:
    download.download(url, f"{host.root}{work}/key", proxy)
    return host.read(f"{work}/key") or ""


def docas_keys(host: Host, options: Wanted, work: str) -> str:
    keys, failures = [], []
    for path in DOCA_KEYS:
        try:
            text = fetched(host, f"{options['mirror'].rstrip('/')}/{path}", work, options["proxy"])
        except FabricError as error:
            failures.append(str(error))
            continue
        if "BEGIN PGP" in text:
            keys.append(f"{text.strip()}\n")
        else:
            failures.append(f"Its {path} is no key.")
    if not keys:
        raise FabricError(f"The mirror has none of DOCA's keys, so give signing_key. {' '.join(failures)}")
    return "".join(keys)


def signing_key(host: Host, options: Wanted, work: str) -> str | None:
    given = options["signing_key"]
    if not options["check_signatures"]:
        return None
    if not given:
        return docas_keys(host, options, work)
    if "BEGIN PGP" in given:
        return given
    key = fetched(host, given, work, options["proxy"]) if is_url(given) else host.read(given)
    if not key:
        shown = download.without_password(given)
        raise FabricError(f"signing_key = '{shown}': there is no such file on the host. Give a URL or the key.")
    return key
