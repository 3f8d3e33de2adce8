"""Every port in use is proven, failed, or untested for a reason. Pure."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import Literal, NamedTuple, TypedDict

from ...module_utils._core.shapes import Facts, Finding, Port, Survey
from ...module_utils._fabric.catalogue import finding, hosts_of, kind_of
from ...module_utils._fabric.ports import all_ports, is_cabled, label
from .._model.plan import Plan
from .evidence import PINGS, End, TestResult, UsedPorts, ends_of

Status = Literal["proven", "failed", "untested"]
NOT_TRAFFIC = ("duplicate", "isolation", "topology", "ibdiagnet", "counters", "link_quality")
NOT_RDMA = (*PINGS, "tcp", "query")


class PortAccount(TypedDict):
    host: str
    port: str | None  # None where the host could not say which it is.
    status: Status
    reason: str


class Account(NamedTuple):
    entry: PortAccount
    lacks_partner: bool = False
    is_pending: bool = False


def names_of(port: Port, facts: Facts) -> set[str | None]:
    """All that a finding may call the port by."""
    links = [
        entry
        for entry in facts["interfaces"]
        if (port["guid"] and entry.get("port_guid") == port["guid"])
        or entry["name"] in {gid["interface"] for gid in port["gids"]}
    ]
    names = {label(port), port["device"], port["pci_address"], *(link["name"] for link in links)}
    return (names | {link["bond"] for link in links}) - {None}


def is_fault(entry: Finding) -> bool:
    return entry["severity"] == "error" or kind_of(entry).fails_the_port_as_a_warning


def by_tests(end: End, tests: list[TestResult]) -> Account:
    def account(status: Status, reason: str, lacks_partner: bool = False) -> Account:
        return Account(PortAccount(host=end[0], port=end[1], status=status, reason=reason), lacks_partner)

    passed = list(dict.fromkeys(test["test"] for test in tests if test["status"] == "passed"))
    hindered = [test for test in tests if test["status"] == "not_run" and not test.get("lacks_partner")]
    of_rdma = [test for test in hindered if test["test"] not in NOT_RDMA]
    if of_rdma and set(passed) <= set(NOT_RDMA):  # At this level, a ping alone is not what was asked for.
        return account("untested", f"no RDMA test could run: {of_rdma[0]['detail']}")
    if passed:
        return account("proven", ", ".join(passed))
    if hindered:
        return account("untested", hindered[0]["detail"])
    return account("untested", "no partner answered or was fit to be tested with it", lacks_partner=True)


def planned_port_count(plan: Plan, host: str) -> int:
    joined = [network for network in plan.networks if host in network.members]
    named = {name for network in joined for name in plan.settings_of(host).ports_in(network).values()}
    return len(named) or min(len(joined), 1)


def unseen_ports(plan: Plan, host: str, seen: int, reason: str) -> list[Account]:
    missing = planned_port_count(plan, host) - seen
    return [Account(PortAccount(host=host, port=None, status="untested", reason=reason)) for _port in range(missing)]


def without_traffic(plan: Plan, hosts: list[str], surveys: Mapping[str, Survey]) -> list[Account]:
    reason, accounts = "this run sends no traffic", []
    for host in hosts:
        linked = [port for port in all_ports(surveys[host]["facts"]) if is_cabled(port)] if host in surveys else []
        accounts += [
            Account(PortAccount(host=host, port=label(port), status="untested", reason=reason)) for port in linked
        ]
        accounts += [] if linked else unseen_ports(plan, host, 0, reason)
    return accounts


class Accounting:
    def __init__(self, plan: Plan, used: UsedPorts, tests: list[TestResult], findings: list[Finding]) -> None:
        self.plan, self.used = plan, used
        self.tests: dict[End, list[TestResult]] = defaultdict(list)
        for test in tests:
            for end in [] if test["test"] in NOT_TRAFFIC else ends_of(test):
                self.tests[end].append(test)
        self.faults: dict[str, list[Finding]] = defaultdict(list)
        self.on_a_failed_path: dict[End, Finding] = {}
        for entry in filter(is_fault, findings):
            for host in hosts_of(entry):
                self.faults[host].append(entry)
            self.on_a_failed_path.update(dict.fromkeys(entry.get("ports", []), entry))

    def fault_of(self, host: str, name: str, facts: Facts) -> Finding | None:
        used = self.used[host][name]
        names = names_of(used.port, facts)
        for entry in self.faults[host]:
            is_of_whole_network = not entry["host"] and "ports" not in entry and entry.get("network") in used.networks
            if entry["port"] in names or is_of_whole_network:
                return entry
        return self.on_a_failed_path.get((host, name))

    def of_host(self, host: str, survey: Survey | None) -> list[Account]:
        if not survey:
            return unseen_ports(self.plan, host, 0, "its host did not answer")
        accounts, known = [], set()
        for name, used in self.used.get(host, {}).items():
            known.update(names_of(used.port, survey["facts"]))
            if fault := self.fault_of(host, name, survey["facts"]):
                accounts.append(Account(PortAccount(host=host, port=name, status="failed", reason=fault["code"])))
            elif used.awaited:
                reason = f"it waits to join {', '.join(used.awaited)}"
                accounts.append(
                    Account(PortAccount(host=host, port=name, status="untested", reason=reason), is_pending=True)
                )
            else:
                accounts.append(by_tests((host, name), self.tests[host, name]))
        accounts += [
            Account(PortAccount(host=host, port=entry["port"], status="failed", reason=entry["code"]))
            for entry in self.faults[host]
            if kind_of(entry).names_a_lacking_port and entry["port"] not in known
        ]
        if not accounts or any(entry["code"] == "port_not_found" for entry in self.faults[host]):
            accounts += unseen_ports(self.plan, host, len(accounts), "a finding on its host prevents it")
        return accounts


def untested_findings(accounts: list[Account], errors: list[Finding]) -> list[Finding]:
    """One cause is one finding, so none is made for a port that another error keeps from being tested."""
    if any(not hosts_of(entry) or "networks" in entry for entry in errors):
        return []
    blamed = {host for entry in errors for host in hosts_of(entry)}
    return [
        finding("port_untested", entry["host"], entry["port"], entry["reason"])
        for entry, lacks_partner, _is_pending in accounts
        if entry["status"] == "untested" and entry["port"] and entry["host"] not in blamed
        if not (lacks_partner and errors)
    ]
