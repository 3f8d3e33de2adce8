"""No series of edits, runs and mishaps lets one tenant reach another, and a whole run with consent always arrives.

It is judged by the key tables that each subnet manager gives the ports, after every write. The series are drawn from a
seed; BOUNDARY_CASES gives more.
"""

import contextlib
import copy
import itertools
import os
import random
import shutil
from dataclasses import dataclass, field

import pytest
from fleet import steps
from fleet.cluster import Cluster
from fleet.tenancy import TENANT_KEYS, can_talk, key_tables, on_ufm, serving_ufm, tenant_network, tenants_of
from stand_ins.ufm import WRITES

HEADS = ["node1", "node2"]
CLIENTS = ["node3", "node4", "node5", "node6"]
ROUNDS = 6
SHARED = 0x8002


@dataclass
class Checkout:
    """One state of the inventory and the model. It goes by machine, since names change."""

    places: dict  # A tenant, "server" or "spare". One that the inventory lacks has none.
    names: dict = field(default_factory=lambda: {machine: machine for machine in HEADS + CLIENTS})
    tenants: list = field(default_factory=lambda: list(TENANT_KEYS))

    def __str__(self):
        return f"{self.tenants} { ({self.names[machine]: place for machine, place in self.places.items()}) }"

    def at(self, place):
        return [self.names[machine] for machine, own in self.places.items() if own == place]

    def servers(self):
        return HEADS + [machine for machine, place in self.places.items() if place == "server"]


class Series:
    def __init__(self, folder, dice):
        self.cluster, self.dice, self.ufm = Cluster(folder, len(HEADS + CLIENTS)), dice, None
        self.is_first = dice.random() < 0.4
        self.history = [Checkout(dict(zip(CLIENTS, ["red", "red", "blue", "green"])))]
        self.off, self.story, self.running, self.full = set(), [], [], set(HEADS)
        self.unseen_cards = set()  # No run that reached the whole fabric has seen them.

    def model(self, checkout):
        machines = {checkout.names[machine]: machine for machine in [*HEADS, *checkout.places]}
        levels = {"members": HEADS + checkout.at("server"), "limited_members": "all"} if checkout.tenants else {}
        networks = [{"name": "data", "pkey": hex(SHARED), "subnet": "10.21.0.0/16", **levels}]
        if not self.ufm:
            networks.append({"name": "default", "pkey": "0x7fff", "subnet": "10.20.0.0/16", **levels})
        else:  # UFM's own settings decide the default partition.
            networks.append({"name": "ports", "pkey": "0x7fff", "limited_members": "all"})
        return {
            **(on_ufm(self.ufm) if self.ufm else {"fabric_subnet_managers": HEADS}),
            "fabric_management_subnet": "10.1.0.0/16",
            "fabric_networks": networks + [tenant_network(name, self.is_first) for name in checkout.tenants],
            "machines": machines,
            "groups": {name: checkout.at(name) for name in checkout.tenants},
        }

    def require(self, condition, what):
        assert condition, "\n".join([what, *self.story, str(key_tables(self.cluster))])

    def check_boundaries(self):
        every_managers = key_tables(self.cluster)
        for tables in every_managers:
            for machine, table in tables.items():
                self.require(len(tenants_of(table)) <= 1, f"{machine} is in two tenants")
            for one, other in itertools.combinations(tables, 2):
                are_of_two = len(tenants_of(tables[one]) | tenants_of(tables[other])) > 1
                self.require(not (are_of_two and can_talk(tables[one], tables[other])), f"{one} reaches {other}")
        if not every_managers:
            return
        tables = every_managers[0]
        full = {machine for machine, table in tables.items() if table & {0xFFFF, SHARED}}
        named = {machine for checkout in self.running for machine in checkout.servers()}
        if self.running and any(map(tenants_of, tables.values())):
            self.require(full <= self.full | named, f"{full - self.full - named} became full members unnamed")
        self.full = full

    # What happens between the runs

    def edit(self):
        checkout, dice = copy.deepcopy(self.history[-1]), self.dice
        machine = dice.choice(CLIENTS)
        kind = dice.choice(["move"] * 5 + ["rename", "rename and move", "drop", "end a tenant", "all tenants"])
        if "rename" in kind:
            checkout.names[machine] = f"owner{len(self.history)}-{machine}"
        if "move" in kind:
            checkout.places[machine] = dice.choice([*checkout.tenants * 2, "server", "spare"])
        if kind == "drop":
            checkout.places.pop(machine, None)
        if kind == "end a tenant" and len(checkout.tenants) > 1:
            checkout.tenants.remove(ended := dice.choice(checkout.tenants))
            for machine in [machine for machine, place in checkout.places.items() if place == ended]:
                checkout.places[machine] = dice.choice([*checkout.tenants, "spare"])
        if kind == "all tenants":
            checkout.tenants = list(TENANT_KEYS)
        self.history.append(checkout)
        self.story.append(f"edit: {kind} {machine}")

    def mishap(self):
        kind = self.dice.choice(["none", "power", "power", "card", "controller", "controller"])
        machine = self.dice.choice(CLIENTS * 2 + HEADS[1:] if kind == "power" else CLIENTS)
        self.story.append(f"{kind} {machine}")
        if kind == "power":
            self.off ^= {machine}
            (self.cluster.power_off if machine in self.off else self.cluster.power_on)(machine)
        if kind == "card" and machine not in self.off:
            self.cluster.swap_card(machine, 1)
            self.unseen_cards.add(machine)
        if kind == "controller":
            shutil.rmtree(self.cluster.output, ignore_errors=True)

    # The runs

    def draw_checkout(self):
        kind = self.dice.choice(["current"] * 5 + ["stale", "stale", "before the tenants"])
        if kind == "before the tenants":
            return Checkout(dict.fromkeys(self.history[-1].places, "spare"), self.history[-1].names, [])
        return self.history[-1] if kind == "current" else self.dice.choice(self.history)

    def begin_any_run(self):
        checkout, dice = self.draw_checkout(), self.dice
        model = self.model(checkout)
        consent = {
            f"fabric_{name}": dice.random() < odds for name, odds in (("allow_disruption", 0.5), ("prune_members", 0.2))
        }
        names = list(model["machines"])
        limit = dice.choice([None, None, dice.sample(names, 2), [*HEADS, dice.choice(names)]])
        tags = dice.choice([steps.TAGS[:2]] * 3 + [["subnet_manager"], ["ipoib"]])
        self.story.append(f"run: {checkout} {consent} limit={limit} tags={tags}")
        self.running.append(checkout)
        return steps.Steps(self.cluster, {**model, **consent}, limit).site(tags), any(consent.values())

    def run_some(self):
        """One run, or two that overlap. Any may be killed."""
        before, self.running = key_tables(self.cluster)[0], []
        runs = [self.begin_any_run() for _run in range(self.dice.choice([1, 1, 2]))]
        had_consent, going = any(consent for _run, consent in runs), [run for run, _consent in runs]
        if self.ufm and self.dice.random() < 0.3:
            self.ufm.fail(503, WRITES, nth=self.dice.randint(1, 3), onwards=self.dice.random() < 0.5)
            self.story.append("UFM fails")
        while going:
            run = self.dice.choice(going)
            if self.dice.random() < 0.05 or next(run, "ended") == "ended":
                going.remove(run)
            self.check_boundaries()
        if self.ufm:
            self.ufm.faults.clear()
        for machine, table in key_tables(self.cluster)[0].items():
            lost = {key for key in before[machine] if not {key, key | 0x8000} & table}
            self.require(had_consent or not lost, f"{machine} lost {lost} without consent")

    def wanted_table(self, checkout, machine):
        level = 0x8000 if machine in checkout.servers() else 0
        table = {0x7FFF | (0 if self.ufm else level)}
        if machine in HEADS or machine in checkout.places:
            table.add(SHARED & 0x7FFF | level)
        return table | {key for name, key in TENANT_KEYS.items() if checkout.places.get(machine) == name}

    def arrive(self):
        checkout = self.history[-1]
        self.off -= set(HEADS)
        self.cluster.power_on("node2")
        self.running = [checkout]
        self.story.append("a whole run with consent")
        run = steps.site(self.cluster, self.model(checkout), allow_disruption=True, prune_members=True)
        self.story.append(run.text)
        self.check_boundaries()
        lost_sight_of = self.off | (set(CLIENTS) - set(checkout.places))
        self.unseen_cards &= lost_sight_of
        for tables in key_tables(self.cluster):
            for machine, table in tables.items():
                wanted = self.wanted_table(checkout, machine)
                if machine not in lost_sight_of:
                    self.require(table == wanted, f"{machine} has not arrived")
                elif not (self.ufm and machine in self.unseen_cards):
                    self.require(tenants_of(table) <= tenants_of(wanted), f"{machine} was not evicted")
        dead = {("host_unreachable", checkout.names[machine]) for machine in self.off if machine in checkout.places}
        self.require(run.findings() == dead, "the run has failed")
        self.story.pop()


@pytest.mark.parametrize("seed", range(int(os.environ.get("BOUNDARY_CASES", "4"))))
@pytest.mark.parametrize("manager", ["opensm", "ufm"])
def test_no_boundary_is_crossed_and_a_whole_run_with_consent_arrives(tmp_path, manager, seed):
    series = Series(tmp_path, random.Random(f"{manager} {seed}"))
    serving = serving_ufm(series.cluster, series.check_boundaries) if manager == "ufm" else contextlib.nullcontext()
    with serving as series.ufm:
        series.arrive()
        for number in range(1, ROUNDS + 1):
            for _edit in range(series.dice.randint(1, 2)):
                series.edit()
            series.mishap()
            series.run_some()
            if number % 3 == 0:
                series.arrive()
