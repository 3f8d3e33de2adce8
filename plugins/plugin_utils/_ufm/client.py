"""UFM's REST API for partitions."""

from __future__ import annotations

import json
import ssl
from collections.abc import Mapping
from dataclasses import dataclass
from http.client import HTTPException
from typing import NamedTuple
from urllib.error import HTTPError

from ansible.module_utils.urls import open_url

from ...module_utils._core.errors import FabricError
from ...module_utils._core.identifiers import FULL_MEMBER, guid_text
from .._model.ufm import Ufm

PKEYS = "/resources/pkeys"
REMEDIES = {
    401: "Check the token, or the username and password.",
    403: "Give this user the right to change partitions.",
    404: "Check that the url is UFM's.",
}


class Member(NamedTuple):
    level: str
    is_first: bool  # The key is at index 0 on its port.


class Qos(NamedTuple):
    mtu: int
    rate_gbps: float
    service_level: int


@dataclass(frozen=True)
class UfmPartition:
    members: dict[str, Member]
    qos: Qos
    ipoib: bool = True


def spell(pkey: int) -> str:
    return hex(pkey & ~FULL_MEMBER)


class Client:
    def __init__(self, ufm: Ufm) -> None:
        self.ufm = ufm

    def request(self, method: str, path: str, body: Mapping[str, object] | None = None) -> bytes:
        """No error quotes an answer's body: it could echo the credentials."""
        ufm, headers = self.ufm, {"Content-Type": "application/json"}
        if ufm.token:  # Neither Bearer nor encoded again.
            headers["Authorization"] = f"Basic {ufm.token}"
        what = f"UFM at {ufm.url}: {method} {path}"
        try:
            answer = open_url(
                f"{ufm.url}/{'ufmRestV3' if ufm.token else 'ufmRest'}{path}",
                method=method,
                data=json.dumps(body) if body else None,
                headers=headers,
                url_username=ufm.username,
                url_password=ufm.password,
                force_basic_auth=not ufm.token,
                ca_path=ufm.ca_file,
                timeout=ufm.timeout,
                follow_redirects="none",
                use_netrc=False,
            )
            return bytes(answer.read())
        except HTTPError as error:
            if error.code == 404 and method == "GET" and path.startswith(f"{PKEYS}/"):
                return b"{}"
            remedy = REMEDIES.get(error.code, "See UFM's log.")
            raise FabricError(f"{what} was answered with HTTP {error.code}. {remedy}") from None
        except (OSError, HTTPException) as error:
            reason = getattr(error, "reason", None) or error
            if isinstance(reason, ssl.SSLError):
                raise FabricError(
                    f"{what}: {reason}. Set ca_file to the authority that signed its certificate."
                ) from None
            raise FabricError(f"{what}: {reason}. Check the url and that UFM runs, or raise `timeout`.") from None

    def not_understood(self, path: str) -> FabricError:
        return FabricError(f"UFM at {self.ufm.url}: the answer to GET {path} is not UFM's. Check the url.")

    def probe(self) -> None:
        """Only after this does an empty or missing answer mean that there is no such partition."""
        if b"ufm_release_version" not in self.request("GET", "/app/ufm_version"):
            raise self.not_understood("/app/ufm_version")

    def read(self, pkey: int) -> UfmPartition | None:
        path = f"{PKEYS}/{spell(pkey)}?guids_data=true&qos_conf=true"
        text = self.request("GET", path)
        try:
            answer = json.loads(text)
            if answer == {}:
                return None
            qos = answer["qos_conf"]
            return UfmPartition(
                members={
                    guid_text(int(entry["guid"], 16)): Member(entry["membership"], bool(entry["index0"]))
                    for entry in answer["guids"]
                },
                qos=Qos(int(qos["mtu_limit"]) * 1024, float(qos["rate_limit"]), int(qos["service_level"])),
                ipoib=bool(answer["ip_over_ib"]),
            )
        except (ValueError, KeyError, TypeError):
            raise self.not_understood(path) from None

    def write(self, pkey: int, before: UfmPartition | None, after: UfmPartition | None) -> None:
        """All of `after`'s members must agree on index 0, which a request gives once."""
        if after is None:
            self.request("DELETE", f"{PKEYS}/{spell(pkey)}")
        else:
            guids, members = [guid.removeprefix("0x") for guid in after.members], list(after.members.values())
            common = {"pkey": spell(pkey), "index0": members[0].is_first, "ip_over_ib": after.ipoib}
            if not before:  # Only POST creates, and it would make every member of a mixed list a full one.
                self.request("POST", PKEYS, {**common, "guids": guids[:1], "membership": members[0].level})
            if not before or (before.members, before.ipoib) != (after.members, after.ipoib):
                self.request("PUT", PKEYS, {**common, "guids": guids, "memberships": [one.level for one in members]})
            if (now := self.read(pkey)) and now.qos != after.qos:  # Last, in case the PUT has reset it.
                mtu, rate, level = after.qos
                qos = {"mtu_limit": mtu // 1024, "rate_limit": rate, "service_level": level}
                self.request("PUT", f"{PKEYS}/qos_conf", {"pkey": spell(pkey), **qos})
        if self.read(pkey) != after:
            raise FabricError(
                f"UFM at {self.ufm.url} accepted the change of partition {spell(pkey)}, but does not show it. "
                "Look at the partition in UFM, and run again."
            )
