"""The last steps of a playbook: write the reports, then fail on the hosts that are to blame."""

from __future__ import annotations

from collections import Counter, defaultdict

from ...module_utils._core.errors import FabricError
from ...module_utils._core.types import Json
from ...module_utils._facts.ports import all_ports, label
from .._report import files, junit, page, terminal
from .._verify.verdict import is_error
from .call import Call
from .judging import differences, judge
from .store import Store

FORMAT = 1
MOST_FINDINGS_IN_STATS = 50


def host_entry(survey: Json) -> Json:
    facts = survey["facts"]

    def addresses(port: Json) -> list[str]:
        names = {gid["interface"] for gid in port["gids"]}
        links = [
            i
            for i in facts["interfaces"]
            if i["name"] in names or (port["guid"] and i.get("port_guid") == port["guid"])
        ]
        bonds = [i for i in facts["interfaces"] if i["name"] in {link["bond"] for link in links}]
        return [address for interface in links + bonds for address in interface["addresses"]]

    def role(port: Json) -> str | None:
        return ("master" if port["lid"] == port["sm_lid"] else "standby") if port["runs_subnet_manager"] else None

    ports = [
        {"name": label(port), "addresses": addresses(port), "subnet_manager": role(port)}
        | {key: port[key] for key in ("guid", "transport", "state", "rate_gbps")}
        for port in all_ports(facts)
    ]
    boot = survey["drift"].get("boot_image", {}).get("result", {})
    return {"stack": facts["stack"], "ports": ports, "differences": differences(survey), **boot}


def gathered(surveys: dict[str, Json], key: str) -> list[Json]:
    return [
        {"host": host, **(entry if isinstance(entry, dict) else {"what": entry})}
        for host, survey in surveys.items()
        for found in survey["drift"].values()
        for entry in found[key]
    ]


def build_report(store: Store) -> Json:
    run, hosts, managers = store.get("run"), store.hosts, store.get("managers")
    surveys = store.each("survey", hosts)
    judged = judge(store, hosts, surveys)
    errors = [entry for entry in judged["findings"] if is_error(entry)]
    blamed = {host for entry in errors for host in entry.get("hosts") or [entry["host"]]}
    unseen: Json = {"stack": None, "ports": [], "differences": []}
    notes = [*managers.get("notes", []), *store.get("upgrade").get("notes", [])]
    notes += [f"The run stopped early: {store.get('halt')['reason']}."] if store.get("halt") else []
    return {
        "version": FORMAT,
        **{key: run[key] for key in ("playbook", "started", "check_mode")},
        "level": run["level"] if store.get("state") else None,
        "passed": not errors,
        "hosts": {
            h: {**(host_entry(surveys[h]) if h in surveys else unseen), "passed": h not in blamed} for h in hosts
        },
        "pending": gathered(surveys, "pending") + managers.get("pending", []),
        "deferred": gathered(surveys, "deferred") if run["check_mode"] else [],
        "notes": gathered(surveys, "notes") + [{"host": None, "what": note} for note in notes],
        **judged,
    }


def statistics(report: Json) -> Json:
    """Small enough for AWX's artifacts at any size of fleet."""
    findings = [entry for entry in report["findings"] if not entry["waived"]]
    shown = ("code", "severity", "host", "port", "evidence")
    return {
        **{key: report[key] for key in ("version", "playbook", "level", "passed")},
        "hosts": len(report["hosts"]),
        "failed_hosts": [host for host, entry in report["hosts"].items() if not entry["passed"]][:1000],
        "pending": len(report["pending"]),
        "tests": dict(Counter(test["status"] for test in report["tests"])),
        "finding_counts": dict(Counter(entry["code"] for entry in findings)),
        "findings": [{key: entry[key] for key in shown} for entry in findings[:MOST_FINDINGS_IN_STATS]],
    }


def assign_failures(store: Store, report: Json) -> None:
    """A finding about no single host fails those that it names, or else the first."""
    messages = defaultdict(list)
    for entry in filter(is_error, report["findings"]):
        named = [host for host in entry.get("hosts") or [entry["host"]] if host in report["hosts"]]
        for host in named or list(report["hosts"])[:1]:
            messages[host].append(f"{entry['code']}: {entry['evidence']}")
    store.put("failed", list(messages))
    for host, own in messages.items():
        store.put("verdict", {"messages": own[:10]}, host)


def report(call: Call) -> Json:
    store = call.store
    content, folder = build_report(store), store.get("plan")["output_dir"]
    name = content["playbook"]
    paths = [
        files.write(folder, f"{name}.html", page.render(content)),
        files.write_json(folder, f"{name}.json", content),
        files.write(folder, f"{name}.xml", junit.render(content)),
    ]
    assign_failures(store, content)
    call.show(terminal.summary(content, paths))
    store.put("summary", statistics(content))
    return {"paths": paths}


def fail_if_blamed(call: Call) -> Json:
    messages = call.store.get("verdict", call.host).get("messages")
    if messages:
        raise FabricError(" | ".join(messages))
    return {}
