"""One call of link_test."""

from __future__ import annotations

import re
import threading

from ..._core import identifiers
from ..._core.host import Host
from ..._core.shapes import PathQuestion, PortPlace, PortReading, SubnetReading, TestOutcome, Verdict
from ..._core.types import Json
from ..._core.values import Problems, integer, matching
from ..._fabric.addressing import address, address_with_prefix
from ..._host.facts.devices import DEVICES, read_error_counters
from ..._host.opensm.queries import administrator_is_silent, survey_managers
from . import arp, icmp, link_quality, paths, queries, servers, tools
from .pairs import Pairs

PROBES = {"ping": ("address",), "duplicate": ("address", "interface"), "isolation": ("address",), "query": ("device",)}
PING_LIMIT_S = 5
ISOLATION_LIMIT_S = 2
PROBES_AT_ONCE = 32
device_name = matching(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", "the name of an RDMA device")


def read_test(raw: Json, problems: Problems, where: str) -> Json:
    readers = {
        "address": address,
        "source": address,
        "guid": identifiers.guid,
        "device": device_name,
        "interface": identifiers.interface_name,
        "gpu": identifiers.pci_address,
        "size": integer(68, 65520),
        "service_port": integer(1, 65535),
        "count": integer(0, 10000),
        "lid": integer(1, 0xBFFF),
        "pkey_index": integer(0, 65535),
        "traffic_class": integer(0, 255),
        "service_level": integer(0, 15),
    }
    test = {**raw, **{key: problems.read(f"{where}.{key}", raw[key], reader) for key, reader in readers.items()}}
    needed = {**tools.NEEDED, **PROBES, "tcp": ("address",)}[raw["test"]]
    if raw["role"] == "client" and raw["test"] not in PROBES:
        target = "lid" if raw["lid"] else "guid"
        needed += (target,) if raw["test"] == "ibping" else ("address",)
    if raw["on_demand"]:
        needed += ("id", "address")
    if raw["test"] == "gpu_write_bw":
        needed += ("gpu",)
    problems.found += [
        f"{where}: a {raw['test']} {raw['role']} needs `{key}`." for key in set(needed) if raw[key] is None
    ]
    return test


def read_question(raw: Json, problems: Problems, where: str) -> PathQuestion:
    interface = problems.read(f"{where}.interface", raw["interface"], identifiers.interface_name) or ""
    return {
        "interface": interface,
        "address": problems.read(f"{where}.address", raw["address"], address_with_prefix) or "",
        "interfaces": [interface, *raw["interfaces"]],
        "peers": problems.read_each(f"{where}.peers", raw["peers"], address),
    }


def run_probe(host: Host, test: Json) -> Verdict:
    if test["test"] == "ping":
        return icmp.ping(test, PING_LIMIT_S)
    if test["test"] == "isolation":
        return icmp.isolation(test, ISOLATION_LIMIT_S)
    return queries.query(host, test) if test["test"] == "query" else arp.duplicate(host, test)


def run_probes(host: Host, tests: dict[int, Json]) -> dict[int, Verdict]:
    verdicts: dict[int, Verdict] = {}

    def probe(index: int) -> None:
        verdicts[index] = run_probe(host, tests[index])

    threads = [threading.Thread(target=probe, args=(index,)) for index in tests]
    for first in range(0, len(threads), PROBES_AT_ONCE):
        batch = threads[first : first + PROBES_AT_ONCE]
        for thread in batch:
            thread.start()
        for thread in batch:
            thread.join()
    for index, verdict in verdicts.items():
        if "latency_us" in verdict:
            verdict["latency_us"] = icmp.best_latency_us(tests[index], verdict["latency_us"])
    return verdicts


def read_port(host: Host, port: Json) -> PortReading:
    place: PortPlace = {"device": port["device"], "number": port["port"]}
    can_ask = port["subnet_managers"] and host.has("sminfo")
    managers = survey_managers(host, place, port["manager_lids"]) if can_ask else None
    reading: PortReading = {
        "device": port["device"],
        "number": port["port"],
        "subnet_managers": managers,
        "is_silent": managers == [] and administrator_is_silent(host, place),
        "error_counters": read_error_counters(host, f"{DEVICES}/{port['device']}/ports/{port['port']}"),
    }
    if port["link_quality"]:
        reading["link_quality"] = link_quality.read_link_quality(host, place)
    return reading


def read_subnet_of(host: Host, port: Json) -> SubnetReading:
    # One host in a plane is asked, and every import costs the others time.
    from ..subnet.reading import Request, read_subnet

    place: PortPlace = {"device": port["device"], "number": port["port"]}
    return read_subnet(host, Request(place, port["m_key"], counters=True, ibdiagnet=port["ibdiagnet"]))


def run_tests(host: Host, options: Json, check_mode: bool) -> Json:
    problems = Problems()
    tests = [read_test(raw, problems, f"tests[{index}]") for index, raw in enumerate(options["tests"])]
    problems.read_each("ports", [port["device"] for port in options["ports"]], device_name)
    if not all(re.fullmatch(r"\w+", port["m_key"] or "0") for port in options["ports"]):
        problems.add("ports[].m_key", "(not shown)", "expected a number, such as 0x1")
    questions = [read_question(raw, problems, f"paths[{index}]") for index, raw in enumerate(options["paths"])]
    needs_a_token = options["idle_limit"] or any(test["on_demand"] or test["server"] for test in tests)
    if needs_a_token and not re.fullmatch(r"\w{16,64}", options["token"] or ""):
        problems.add("token", "(not shown)", "servers on demand need one of 16 to 64 letters and digits")
    problems.raise_any()
    # A run that begins takes the host over, since the last may have been cut off. One that ends spares a later one.
    may_stop = not check_mode and (tests or not servers.are_of_another_run(host, options["token"]))
    stopped = servers.stop_all(host) if options["stop_servers"] and may_stop else 0
    subnets = {index: read_subnet_of(host, port) for index, port in enumerate(options["ports"]) if port["subnet"]}
    probes = {index: test for index, test in enumerate(tests) if test["test"] in PROBES}
    others = {index: test for index, test in enumerate(tests) if test["test"] not in PROBES}
    verdicts = run_probes(host, probes)
    verdicts.update(Pairs(host, options).run(others, check_mode))
    outcomes: list[TestOutcome] = [
        {"id": test["id"], "test": test["test"], "role": test["role"], **verdicts[index]}
        for index, test in enumerate(tests)
    ]
    failures = [f"{outcome['test']}: {outcome['detail']}" for outcome in outcomes if outcome["status"] == "failed"]
    readings = [read_port(host, port) for port in options["ports"]]
    for index, subnet in subnets.items():
        readings[index]["subnet"] = subnet
    result = {
        "tests": outcomes,
        "ports": readings,
        "paths": paths.read_paths(host, questions),
        "stopped_servers": stopped,
    }
    return {**result, "failed": True, "msg": "; ".join(failures)} if failures else result
