"""UFM's REST API for partitions.

Members are added and removed by name. The request that replaces them all is never sent, so neither a wrong answer nor
another writer can make a write delete a member that it has not seen.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypedDict

from ...module_utils._core.errors import FabricError
from ...module_utils._core.identifiers import DEFAULT_PKEY, FULL_MEMBER, guid_text
from .._model.ufm import Ufm
from .transport import NotFound, send

PKEYS = "/resources/pkeys"
WITH_MEMBERS, WITH_QOS = f"{PKEYS}?guids_data=true", f"{PKEYS}?qos_conf=true"  # A listing cannot give both.
GUIDS_IN_A_URL = 200  # UFM's web server takes a line of 8 kB.
# The first releases whose guides are known to have these.
CREATES_EMPTY_SINCE = (6, 15, 1)
TAKES_A_NAME_SINCE = (6, 22, 1)
CANNOT_FILL_EMPTY = (6, 17)  # NVIDIA's bug 3985023: found in 6.17.2, mended in 6.18.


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
    name: str = field(default="", compare=False)  # Only a creation can set it, and only on a recent UFM.


class MemberAnswer(TypedDict):
    guid: str
    membership: str
    index0: bool


class PartitionAnswer(TypedDict):
    partition: str
    ip_over_ib: bool
    guids: list[MemberAnswer]
    qos_conf: dict[str, float]


def spell(pkey: int) -> str:
    return hex(pkey & ~FULL_MEMBER)


def partition_from(with_members: PartitionAnswer, with_qos: PartitionAnswer) -> UfmPartition:
    qos = with_qos["qos_conf"]
    return UfmPartition(
        members={
            guid_text(int(entry["guid"], 16)): Member(entry["membership"], bool(entry["index0"]))
            for entry in with_members["guids"]
        },
        qos=Qos(int(qos["mtu_limit"]) * 1024, float(qos["rate_limit"]), int(qos["service_level"])),
        ipoib=bool(with_members["ip_over_ib"]),
        name=str(with_members["partition"]),
    )


def qos_fields(qos: Qos) -> dict[str, float]:
    return {"mtu_limit": qos.mtu // 1024, "rate_limit": qos.rate_gbps, "service_level": qos.service_level}


def waits_for_restart(before: UfmPartition | None, after: UfmPartition | None) -> bool:
    """Whether this changes the QoS of a broadcast group that may exist. A running manager keeps that as it is."""
    return bool(before and after and before.ipoib and after.ipoib and before.qos != after.qos)


class Client:
    def __init__(self, ufm: Ufm) -> None:
        self.ufm = ufm
        self.known_release: tuple[int, ...] | None = None

    @contextmanager
    def understanding(self, path: str) -> Iterator[None]:
        try:
            yield
        except (ValueError, KeyError, TypeError, AttributeError):
            raise FabricError(f"UFM at {self.ufm.url}: the answer to GET {path} is not UFM's. Check the url.") from None

    def release(self) -> tuple[int, ...]:
        """UFM's version, such as (6, 18, 0)."""
        if self.known_release is None:
            with self.understanding(path := "/app/ufm_version"):
                text = json.loads(send(self.ufm, "GET", path))["ufm_release_version"]
                self.known_release = tuple(int(number) for number in re.findall(r"[0-9]+", text)[:3])
        return self.known_release

    def probe(self) -> None:
        """Fail unless a UFM answers at the url, and takes the credentials."""
        self.release()

    def listing(self, path: str) -> dict[int, PartitionAnswer]:
        with self.understanding(path):
            answer = json.loads(send(self.ufm, "GET", path))
            listed = {int(key, 16) | FULL_MEMBER: entry for key, entry in answer.items()}
        if listed.pop(DEFAULT_PKEY, None) is None:
            raise FabricError(
                f"UFM at {self.ufm.url}: the answer to GET {path} lacks the default partition, so it is not whole. "
                "Wait until UFM has started, and run again."
            )
        return listed

    def read(self, pkey: int) -> UfmPartition | None:
        """The partition, or None if the listing too lacks it."""
        path = f"{PKEYS}/{spell(pkey)}?guids_data=true&qos_conf=true"
        with self.understanding(path), suppress(NotFound):
            answer = json.loads(send(self.ufm, "GET", path))
            if answer != {}:
                return partition_from(answer, answer)
        if pkey | FULL_MEMBER in self.listing(WITH_QOS):
            raise FabricError(
                f"UFM at {self.ufm.url} lists partition {spell(pkey)}, but answers that it has none. "
                "See UFM's log, and run again."
            )
        return None

    def read_all(self) -> dict[int, UfmPartition]:
        """Every partition but the default one, by its key as the model has it: with the top bit."""
        with_members, with_qos = self.listing(WITH_MEMBERS), self.listing(WITH_QOS)
        found = {}
        for pkey in sorted({*with_members, *with_qos}):
            if pkey in with_members and pkey in with_qos:
                with self.understanding(PKEYS):
                    found[pkey] = partition_from(with_members[pkey], with_qos[pkey])
            elif partition := self.read(pkey):  # It came or went between the two.
                found[pkey] = partition
        return found

    def write(self, pkey: int, before: UfmPartition | None, after: UfmPartition | None) -> bool:
        """Turn `before` into `after`, which has members. Give whether its QoS is not in force until UFM restarts.

        Nobody gains anything until UFM shows that the others have lost what they must.
        """
        now = self.read(pkey)
        if now != before:
            raise self.changed_meanwhile(pkey)
        name = (after.name if after else "") or (now.name if now else "")
        if now:
            now = self.take_away(pkey, now, after.members if after else {})
        if now and not now.members and (not after or self.release()[:2] == CANNOT_FILL_EMPTY):
            self.delete_empty(pkey)
            now = None
        if after:
            self.give(pkey, now or self.create(pkey, replace(after, name=name)), after)
        self.confirm(pkey, after)
        return waits_for_restart(before, after)

    def take_away(self, pkey: int, now: UfmPartition, wanted: Mapping[str, Member]) -> UfmPartition | None:
        """Remove and demote members. Give what is left: UFM deletes a partition with its last member."""
        leaving = [guid.removeprefix("0x") for guid in now.members if guid not in wanted]
        staying = {guid: member for guid, member in now.members.items() if guid in wanted}
        demoted = {guid: wanted[guid] for guid in staying if staying[guid].level == "full" != wanted[guid].level}
        if not leaving and not demoted:
            return now
        for start in range(0, len(leaving), GUIDS_IN_A_URL):
            send(self.ufm, "DELETE", f"{PKEYS}/{spell(pkey)}/guids/{','.join(leaving[start : start + GUIDS_IN_A_URL])}")
        self.set_members(pkey, demoted, now.ipoib)
        left = self.read(pkey)
        if (left.members if left else {}) != {**staying, **demoted}:
            raise self.not_shown(pkey)
        return left

    def delete_empty(self, pkey: int) -> None:
        """This request would take members with it, so the listing too must show none."""
        with self.understanding(WITH_MEMBERS):
            if self.listing(WITH_MEMBERS)[pkey | FULL_MEMBER]["guids"]:
                raise self.changed_meanwhile(pkey)
        send(self.ufm, "DELETE", f"{PKEYS}/{spell(pkey)}")

    def create(self, pkey: int, wanted: UfmPartition) -> UfmPartition:
        """Begin a partition, so that its broadcast group is born with the wanted QoS. Give it as it is then."""
        release = self.release()
        if release < CREATES_EMPTY_SINCE or release[:2] == CANNOT_FILL_EMPTY:
            return self.create_without_ipoib(pkey, wanted)
        is_first = all(member.is_first for member in wanted.members.values())
        body = {"pkey": spell(pkey), "index0": is_first, "ip_over_ib": wanted.ipoib, **qos_fields(wanted.qos)}
        if wanted.name and release >= TAKES_A_NAME_SINCE:
            body["partition_name"] = wanted.name
        send(self.ufm, "POST", f"{PKEYS}/add", body)
        self.confirm(pkey, empty := replace(wanted, members={}))
        return empty

    def create_without_ipoib(self, pkey: int, wanted: UfmPartition) -> UfmPartition:
        """Here only a member creates a partition, at UFM's default QoS. Without IPoIB that makes no group yet."""
        guid = next(iter(wanted.members))
        first = {guid: wanted.members[guid]}
        self.set_members(pkey, first, ipoib=False)
        made = self.read(pkey)
        if not made:
            raise self.not_shown(pkey)
        if made.members != first:  # It was there after all, and its members may need their IPoIB back.
            self.set_members(pkey, first, wanted.ipoib)
            raise self.changed_meanwhile(pkey)
        return made

    def give(self, pkey: int, now: UfmPartition, after: UfmPartition) -> None:
        """Set the QoS, and then add and promote members."""
        if now.qos != after.qos:
            send(self.ufm, "PUT", f"{PKEYS}/qos_conf", {"pkey": spell(pkey), **qos_fields(after.qos)})
            self.confirm(pkey, replace(now, qos=after.qos))
        differing = {guid: member for guid, member in after.members.items() if now.members.get(guid) != member}
        if differing or now.ipoib != after.ipoib:  # Only a request about members carries that flag.
            self.set_members(pkey, differing or after.members, after.ipoib)

    def set_members(self, pkey: int, members: Mapping[str, Member], ipoib: bool) -> None:
        """Add or alter these. A request has one level and one index for all: a list of levels would make all full."""
        for kind in sorted(set(members.values())):
            guids = [guid.removeprefix("0x") for guid, member in members.items() if member == kind]
            flags = {"membership": kind.level, "index0": kind.is_first, "ip_over_ib": ipoib}
            send(self.ufm, "POST", PKEYS, {"pkey": spell(pkey), "guids": guids, **flags})

    def confirm(self, pkey: int, expected: UfmPartition | None) -> None:
        if self.read(pkey) != expected:
            raise self.not_shown(pkey)

    def changed_meanwhile(self, pkey: int) -> FabricError:
        return FabricError(
            f"Partition {spell(pkey)} was changed on UFM during this run. Look at it at {self.ufm.url}, and run again."
        )

    def not_shown(self, pkey: int) -> FabricError:
        return FabricError(
            f"UFM at {self.ufm.url} accepted the change of partition {spell(pkey)}, but does not show it. "
            "Look at the partition in UFM, and run again."
        )
