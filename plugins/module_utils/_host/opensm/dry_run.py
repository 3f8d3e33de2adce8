"""Checking settings against the installed opensm, which would otherwise skip or bend them and exit 0."""

from __future__ import annotations

import os
import re
import tempfile

from ..._core.errors import Unfit, refuse
from ..._core.host import Host
from ..._core.values import Problems, suggestion
from ..._fabric import opensm_settings


def written_back(host: Host, wanted: dict[str, str]) -> tuple[str, str]:
    """Give the file that opensm makes of these settings, and what it said while reading them."""
    with tempfile.TemporaryDirectory(dir=host.root or None) as real_folder:
        folder = real_folder[len(host.root) :]
        given, understood = os.path.join(folder, "given"), os.path.join(folder, "understood")
        host.write(given, opensm_settings.render(wanted))
        result = host.run(["opensm", "--config", given, "--create-config", understood], timeout=60)
        return host.read(understood) or "", result.output


def effective_settings(host: Host, wanted: dict[str, str]) -> tuple[dict[str, str], str]:
    text, messages = written_back(host, wanted)
    return opensm_settings.parse(text), messages


def listed_engines(usage: str, default_file: str) -> list[str]:
    """The routing engines that opensm names. NVIDIA's lists its own in the file that it writes; its help may not."""
    listings = re.findall(r"Supported engines:(.*?)(?:\n\s*\n|\Z)", usage, re.DOTALL)
    listings += re.findall(r"Supported engines:(.*(?:\n#.*)*)", default_file)
    names = []
    for listing in listings:
        names += re.findall(r"[\w-]+", re.sub(r"\(.*?\)", "", listing))
    default = opensm_settings.parse(default_file).get("routing_engine", "minhop")
    return [*names, default, "minhop", "no_fallback", "(null)"] if names else []


def check_settings(host: Host, wanted: dict[str, str]) -> None:
    # opensm sends each value that it loads to syslog, so it is not shown the real keys.
    harmless = {**wanted, **{name: "0x1" for name in wanted if name in opensm_settings.SECRETS}}
    effective, messages = effective_settings(host, harmless)
    problems = Problems()
    unknown = re.findall(r'Unrecognized token: "([^"]+)"', messages)
    for name, value in harmless.items():
        in_effect = effective.get(name)
        if name in unknown:
            problems.add("opensm option", name, f"the installed opensm does not know it. {suggestion(name, effective)}")
        elif in_effect in ("TRUE", "FALSE") and value not in ("TRUE", "FALSE"):
            problems.add(f"opensm option {name}", value, "it takes true or false")
        elif in_effect is not None and not opensm_settings.same_value(in_effect, value):
            problems.add(
                f"opensm option {name}", value, f"opensm would use {in_effect} instead. Check its type and range"
            )
    # Some values are complained about and kept.
    if not problems.found:
        for line in messages.splitlines():
            if re.search(r"Parsing error|Invalid Cached Option|Warning: Cached Option", line):
                problems.found.append(f"opensm rejects an option: {line.strip()}")
    engines = [engine for engine in re.split(r"[, ]+", wanted.get("routing_engine", "")) if engine]
    if engines:
        # Also for --help it would load its usual file, keys and all.
        usage = host.run(["opensm", "--config", "/dev/null", "--help"], check=False).output
        known = listed_engines(usage, written_back(host, {})[0]) or engines
        for engine in set(engines) - set(known):
            cause = f"the installed opensm lacks it, and would route by minhop. {suggestion(engine, known)}"
            problems.add("opensm option routing_engine", engine, cause)
    refuse(problems.found, Unfit)
