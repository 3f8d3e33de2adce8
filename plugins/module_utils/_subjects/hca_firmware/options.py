"""Options of the hca_firmware module."""

from __future__ import annotations

from typing import NamedTuple, TypedDict

from ..._core.options import CACHE_DIR, STATE, Spec, WithCacheDir, WithState
from ..._core.sources import checksum, with_a_plain_login
from ..._core.values import Problems, matching

PIN: Spec = {
    "psid": {"type": "str", "required": True},
    "version": {"type": "str", "required": True},
    "image": {"type": "str"},
    "checksum": {"type": "str"},
}
OPTIONS: Spec = {
    "pins": {"type": "list", "elements": "dict", "default": [], "options": PIN},
    "allow_flash": {"type": "bool", "default": False},
    "remote_src": {"type": "bool", "default": False},
    **CACHE_DIR,
    "delivered": {"type": "dict", "default": {}},
    **STATE,
}
psid = matching(r"[A-Z][A-Z0-9_]{5,15}", "a PSID such as MT_0000000838, which `ibv_devinfo` shows as board_id")
version = matching(r"\d{1,3}\.\d{1,4}\.\d{1,5}", "a version such as 28.39.1002")


class PinOptions(TypedDict, total=False):
    psid: str
    version: str
    image: str | None
    checksum: str | None


class Options(WithCacheDir, WithState, total=False):
    pins: list[PinOptions]
    allow_flash: bool
    remote_src: bool
    delivered: dict[str, str]  # By PSID, where the action has put each image on the host.


class Pin(NamedTuple):
    psid: str
    version: str
    image: str  # Empty if the pin only says what is expected.
    checksum: str | None


def read_options(options: Options, problems: Problems, prefix: str = "") -> list[Pin]:
    pins: list[Pin] = []
    for index, raw in enumerate(options["pins"]):
        where = f"{prefix}pins[{index}]"
        pin = Pin(
            psid=problems.read(f"{where}.psid", raw["psid"].strip().upper(), psid) or "",
            version=problems.read(f"{where}.version", raw["version"].strip(), version) or "",
            image=problems.read(f"{where}.image", raw["image"], with_a_plain_login) or "",
            checksum=problems.read(f"{where}.checksum", raw["checksum"], checksum),
        )
        if raw["image"] and not raw["checksum"]:
            problems.add(f"{where}.image", raw["image"], "it needs a `checksum`. Give what `sha256sum` prints")
        if pin.psid and any(pin.psid == other.psid for other in pins):
            problems.add(f"{where}.psid", raw["psid"], "it is pinned twice")
        pins.append(pin)
    return pins
