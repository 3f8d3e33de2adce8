"""What the standing check is told, and what it remembers."""

from __future__ import annotations

import contextlib
import json
from typing import TypedDict, cast

from ..._core import stored
from ..._core.errors import FabricError
from ..._core.host import Host
from ..._core.types import Json
from ..._fabric.network import ExpectedNetwork

SETTINGS = "/etc/fabricops-rdma/health-check.json"
MEMORY = stored.record_path("health-check")
HISTORY = f"{stored.RUN_FOLDER}/health-check.json"


class Settings(TypedDict):
    networks: list[ExpectedNetwork]
    ignore: list[str]
    drain: bool
    slurm_node: str | None
    slurm_bin: str | None
    boot_grace: int
    metrics_dir: str | None


class Memory(TypedDict):
    """It outlasts a reboot."""

    best: dict[str, list[float]]  # By a port's place: the highest Gb/s that it has had, and the width.
    chosen_for: dict[str, list[str]]  # By a port's place: the networks that name no ports, and have been on it.
    awaited: list[str]  # Networks that the host did not have yet when it was told of them, or that site has taken down.
    former: dict[str, ExpectedNetwork | None]  # What a network was, until the host has the ports that it names now.
    set_up: list[str]  # The networks that the ipoib module had set up at the last look.
    failing: str | None  # The last verdict's reason.


class Sample(TypedDict):
    time: float
    counters: dict[str, dict[str, int]]  # By port.


class History(TypedDict):
    """A reboot clears it, as it does the counters."""

    samples: list[Sample]
    drops: dict[str, list[float]]  # By port: when its link went down.
    garbled: dict[str, list[list[float]]]  # By port: when it had symbol errors in the last hour, and how many.
    drained: bool | None  # None until Slurm has been asked.


def read_settings(host: Host) -> Settings:
    try:
        saved = json.loads(host.read(SETTINGS) or "")
        stored.check_format(SETTINGS, saved["version"])
        return cast("Settings", {key: saved[key] for key in Settings.__annotations__})
    except (ValueError, KeyError, TypeError) as error:
        raise FabricError(f"{SETTINGS} is missing or damaged. Run site, or your own play, again.") from error


def recall(host: Host, path: str, blank: Json) -> Json:
    """The file's content, or the blank if it is damaged: nothing in it is worth stopping the check for."""
    with contextlib.suppress(ValueError, KeyError, TypeError):
        saved = json.loads(host.read(path) or "")
        if saved["version"] != stored.FORMAT:
            return blank
        content = {}
        for key, empty in blank.items():
            value = saved.get(key, empty)  # An earlier release wrote fewer keys.
            content[key] = value if empty is None else type(empty)(value)
        return content
    return blank


def read_memory(host: Host) -> Memory:
    blank: Json = {"best": {}, "chosen_for": {}, "awaited": [], "former": {}, "set_up": [], "failing": None}
    return cast("Memory", recall(host, MEMORY, blank))


def read_history(host: Host) -> History:
    return cast("History", recall(host, HISTORY, {"samples": [], "drops": {}, "garbled": {}, "drained": None}))


def save(host: Host, path: str, content: Memory | History) -> None:
    text = stored.record_text(dict(content))
    if host.read(path) != text:
        host.write(path, text)
