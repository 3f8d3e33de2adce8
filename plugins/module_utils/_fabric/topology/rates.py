"""Links that run slower than they should."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import NamedTuple

from ..._core.shapes import Cable, Finding
from ..catalogue import finding
from .graph import Graph, adapter_name, ends_of, family

MOST_UNSPLIT_PORTS = 65
SMALLEST_FAMILY = 3
SMALLEST_UNIFORM_GROUP = 8


class ExpectedRates(NamedTuple):
    between_switches: float | None = None
    to_adapters: float | None = None


class Rate(NamedTuple):
    gbps: float
    width: int
    speed: str

    @property
    def text(self) -> str:
        return f"{self.width}x {self.speed}"

    @property
    def is_one_lane_of_four(self) -> bool:
        return self.width == 1 and self.speed != "XDR"  # There one lane can be the whole link.


def rate_of(link: Cable) -> Rate:
    return Rate(link["rate_gbps"] or 0, link["width"] or 0, link["speed"] or "")


def usual_rate(links: list[Cable]) -> Rate:
    counts = Counter(map(rate_of, links))
    return max(counts, key=lambda rate: (counts[rate], rate))


def is_split(graph: Graph, link: Cable) -> bool:
    """Whether the link has half of a cage. In split mode each has two ports, and a whole cable leaves the even dark."""
    if link["width"] != 2:
        return False
    for guid, port in ends_of(link):
        twin = graph.link_at.get((guid, port + 1 if port % 2 else port - 1))
        is_half_of_a_cage = twin["width"] == 2 if twin else port % 2 == 0
        if (graph.nodes[guid]["port_count"] or 0) > MOST_UNSPLIT_PORTS and is_half_of_a_cage:
            return True
    return False


def family_of(graph: Graph, link: Cable) -> str | None:
    adapter = graph.adapter_of(link)
    name = adapter_name(adapter) if adapter else None
    return family(name.host) if name else None


class RateCheck:
    def __init__(self, graph: Graph, expected: ExpectedRates, baseline: Graph | None) -> None:
        self.graph, self.expected, self.baseline = graph, expected, baseline
        self.findings: list[Finding] = []
        # A cable between two ports of one switch carries no traffic.
        self.links = [link for link in graph.links if link["rate_gbps"] and len({e["node"] for e in link["ends"]}) == 2]
        self.best: dict[str | None, float] = defaultdict(float)  # By model.
        for link in self.links:
            for model in self.models_of(link):
                self.best[model] = max(self.best[model], rate_of(link).gbps)

    def models_of(self, link: Cable) -> list[str | None]:
        return [self.graph.nodes[end["node"]]["device_id"] for end in link["ends"]]

    def degraded(self, link: Cable, reason: str) -> Finding:
        rate = rate_of(link)
        return self.graph.about("link_degraded", link, f"{rate.text} ({rate.gbps:g} Gb/s), but {reason}")

    def judge_by_what_is_known(self, link: Cable) -> bool:
        """Judge it by the model and the baseline, and give whether either says how fast it should be."""
        rate, (one, other) = rate_of(link), ends_of(link)
        planned = self.baseline.link_at if self.baseline else {}
        earlier = planned.get(other) or planned.get(one)
        before = rate_of(earlier) if earlier and earlier["rate_gbps"] else None
        expected = self.expected.to_adapters if self.graph.adapter_of(link) else self.expected.between_switches
        if expected and rate.gbps < expected:
            self.findings.append(self.degraded(link, f"{expected:g} Gb/s is expected"))
        elif before and rate.gbps < before.gbps:
            self.findings.append(self.degraded(link, f"the baseline has {before.text}"))
        elif earlier and not before and rate.width < (earlier["width"] or 0):  # A plan may give the width alone.
            self.findings.append(self.degraded(link, f"the baseline has {earlier['width']}x"))
            return True
        return bool(expected or before)

    def note_uniform_group(self, links: list[Cable], usual: Rate) -> None:
        rate = rate_of(links[0])
        evidence = (
            f"{len(links):,} links all run at {rate.text} ({rate.gbps:g} Gb/s), and others between the same models "
            f"at {usual.text}. One is {self.graph.cable_name(links[0])}"
        )
        entry = finding("links_slower_alike", None, None, evidence)
        self.findings.append(entry if rate.width == usual.width else {**entry, "severity": "warning"})

    def judge_alone(self, link: Cable) -> None:
        """With no like link, only a rate far below what both models do elsewhere is telling."""
        possible = min(self.best[model] for model in self.models_of(link))
        if all(self.models_of(link)) and rate_of(link).gbps <= possible / 4:
            entry = self.degraded(link, f"both of these models reach {possible:g} Gb/s on other links")
            self.findings.append({**entry, "severity": "warning"})

    def judge_alike(self, alike: list[Cable], unknown: list[Cable]) -> None:
        """`unknown` are those of the links between two models whose rate nothing prescribes."""
        by_family = defaultdict(list)
        for link in alike:
            by_family[family_of(self.graph, link)].append(link)
        norms = {name: usual_rate(links) for name, links in by_family.items() if name and len(links) >= SMALLEST_FAMILY}
        usual = usual_rate(alike)
        slower: dict[tuple[Rate, Rate], list[Cable]] = defaultdict(list)
        as_their_family = defaultdict(list)
        for link in unknown:
            rate, norm = rate_of(link), norms.get(family_of(self.graph, link) or "", usual)
            if rate.gbps < norm.gbps:
                slower[rate, norm].append(link)
            elif rate.is_one_lane_of_four:
                self.findings.append(self.degraded(link, "that is one lane of four"))
            elif rate.gbps < usual.gbps:
                as_their_family[rate].append(link)
            elif len(alike) == 1:
                self.judge_alone(link)
        for links in as_their_family.values():
            self.note_uniform_group(links, usual)
        for (rate, norm), links in slower.items():
            if rate.width == norm.width and len(links) >= max(SMALLEST_UNIFORM_GROUP, len(alike) / 20):
                self.note_uniform_group(links, norm)
            else:
                self.findings += [self.degraded(link, f"like links run at {norm.text}") for link in links]


def degraded_links(graph: Graph, expected: ExpectedRates, baseline: Graph | None) -> list[Finding]:
    """A link is judged against those between the same two models, so that a mixed fabric is not blamed for its age."""
    check, groups = RateCheck(graph, expected, baseline), defaultdict(list)
    for link in check.links:
        groups[frozenset(check.models_of(link)), bool(graph.adapter_of(link)), is_split(graph, link)].append(link)
    for alike in groups.values():
        check.judge_alike(alike, [link for link in alike if not check.judge_by_what_is_known(link)])
    return check.findings
