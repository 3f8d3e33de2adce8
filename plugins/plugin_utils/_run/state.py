"""What one run knows. Nothing is decided here."""

from __future__ import annotations

import uuid
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ansible import constants

from ...module_utils._core.shapes import (
    AnsweringManager,
    Finding,
    LinkQuality,
    NextKernel,
    PathReading,
    Pending,
    PortReading,
    SubjectDrift,
    SubjectResult,
    SubnetReading,
    Survey,
    UfmRecord,
    UpdateMark,
    Verdict,
)
from ...module_utils._core.types import ModuleName
from ...module_utils._fabric.checks.endpoint import Endpoint
from ...module_utils._subjects.hosts_file import options as hosts_file
from ...module_utils._subjects.opensm.options import InstanceOptions
from .._model.max_down import MaxDown
from .._model.plan import Consent, Plan
from .._model.slices import Slice
from .._model.upgrading import UpgradeSettings
from .._partitions.boundaries import Obstacle
from .._partitions.port_tables import ChangeOfNetworks
from .._ufm.comparing import UfmWork
from .._ufm.reading import UfmReading
from .._verify.evidence import TestResult, UsedPorts
from .._verify.jobs import HostJobs
from .._verify.manager_checks import Subnet
from .._verify.returning_ports import Parts
from .storage import Folder, Stored, Table

Playbook = Literal["plan", "site", "verify", "drift", "discover", "upgrade", "teardown", "merge"]
# Where hosts change. In `upgrade` a host gets its new stack, and then goes through the other stages.
# In `realign` a standby gives up a change that its master did not get.
# In `join` the managers let in the hosts that move on several planes, once those have left on all.
Stage = Literal["host", "subnet_manager", "ipoib", "consumers", "upgrade", "realign", "join"]
LOOK_ONLY = ("verify", "drift", "discover")


@dataclass(frozen=True)
class Run:
    """What does not grow with the fleet, and so is cheap for each host's task to read."""

    playbook: Playbook
    level: str
    started: str
    check_mode: bool
    consent: Consent
    managers: dict[str, list[str]]  # By plane, as the model names them.
    partial_inventory: bool
    upgrade: UpgradeSettings
    infers: bool = False  # The networks are taken from the hosts.
    is_whole: bool = True  # No --limit leaves a host of the fabric out.
    is_a_role_without_a_model: bool = False
    is_about_hosts_alone: bool = False  # The model has no networks, and does not say who the subnet managers are.
    max_down: MaxDown = field(default_factory=MaxDown)


@dataclass(frozen=True)
class ManagerPort:
    """A port on which a subnet manager runs."""

    plane: str | None  # None if the model does not want it there.
    device: str
    number: int
    guid: str
    is_active: bool
    is_master: bool


@dataclass(frozen=True)
class Sighting:
    """The part of a host's latest survey that the gate needs."""

    drift: dict[ModuleName, SubjectDrift] = field(default_factory=dict)
    manager_ports: tuple[ManagerPort, ...] = ()
    recorded_planes: frozenset[str] = frozenset()
    stands_in_for: dict[str, list[str]] = field(default_factory=dict)
    can_have_a_device: bool = True
    has_an_active_port: bool = True
    all_ports_are_active: bool = True
    upgrade_unfinished: bool = False
    update_mark: UpdateMark | None = None
    lost_in_a_trial: Parts = field(default_factory=dict)  # In an earlier run's.
    root_in_memory: bool = False
    runs_an_old_driver: bool = False  # Its kernel has another on disk.
    kernel: str | None = None
    next_kernel: NextKernel | None = None  # Only upgrade and verify ask for it.
    boot_id: str | None = None
    fabric_changes: int = 0  # How many subnet managers this run had changed by then.
    seen_at: float = field(default=0, compare=False)  # By the controller's clock.

    @property
    def mastered_ports(self) -> int:
        return sum(port.is_master for port in self.manager_ports)

    def result_of(self, module: ModuleName) -> SubjectResult:
        return self.drift[module]["result"] if module in self.drift else {}

    def manages(self, plane: str) -> bool:
        return any(port.plane == plane and port.is_active for port in self.manager_ports)


@dataclass(frozen=True)
class Attempt:
    """One execution of a changing module."""

    stage: Stage
    module: ModuleName | Literal["ufm_ledger"]
    succeeded: bool = False
    changes: tuple[str, ...] = ()
    daemon_actions: tuple[str, ...] = ()


@dataclass(frozen=True)
class Failure:
    stage: Stage | None  # None while looking or testing.
    step: str
    message: str
    awaits_fabric: bool = False  # The module has done all that the ports' state allowed.


@dataclass(frozen=True)
class StandbyCheck:
    """What was found just before a subnet manager's host may be interrupted."""

    looked_at: dict[str, Sighting] = field(default_factory=dict)  # The other managers that answered.
    heard: dict[str, list[AnsweringManager]] = field(default_factory=dict)  # By own port, where the fabric was asked.


@dataclass(frozen=True)
class HeldAddress:
    address: str
    interface: str
    is_ours: bool


@dataclass(frozen=True)
class HostState:
    name: str
    planes: frozenset[str] = frozenset()  # Those on which it has a network.
    sighting: Sighting | None = None  # None until it has answered, and once it no longer does.
    addresses: tuple[HeldAddress, ...] = ()  # As last seen, also if it no longer answers.
    is_stale: bool = True  # It is due for a survey.
    unreachable: str | None = None
    may_be_cut_off: bool = False  # Ansible reached it through the fabric, and lost it once this run had changed that.
    is_out_of_service: bool = False  # This upgrade has marked it for its drain, and has not resumed it.
    failures: tuple[Failure, ...] = ()
    attempts: tuple[Attempt, ...] = ()
    standby_check: StandbyCheck = field(default_factory=StandbyCheck)
    spared: str | None = None  # Why its modules ran without the consent to interrupt it.
    has_had_its_turn: bool = False  # This upgrade has drained it, and has run the site's update_tasks.
    told_to_reboot: bool = False  # This run does that only once.
    awaited_kernel: str | None = None  # The one that this reboot was to start.
    not_rebooted: str | None = None  # Why the host itself found a reboot harmful.
    has_rebooted: bool = False
    rebooted_a_manager: bool = False
    parameters_before_reboot: dict[str, dict[str, str]] = field(default_factory=dict)  # That it was to replace.

    @property
    def seen(self) -> Sighting:
        """Its latest sighting. Of a host that has not answered, nothing is known to run or to be due."""
        return self.sighting or Sighting()

    def has_finished(self, stage: Stage) -> bool:
        attempts = [attempt for attempt in self.attempts if attempt.stage == stage]
        has_failed_there = any(failure.stage == stage for failure in self.failures)
        return bool(attempts) and all(attempt.succeeded for attempt in attempts) and not has_failed_there


@dataclass(frozen=True)
class Conflict:
    """An address that the plan gives to one host while another has it."""

    holder: str
    is_to_go: bool  # The collection set it, and has consent to take it away.
    message: str


@dataclass
class Partitioning:
    """What was worked out from the model, the ports' GUIDs and the ledgers."""

    outdated: set[str] = field(default_factory=set)  # Managers that have other partitions than they should.
    held: dict[str, str] = field(default_factory=dict)  # Managers that must stay as they are, and why.
    turns: list[str] = field(default_factory=list)  # Managers that change, in their order.
    managed_planes: set[str] = field(default_factory=set)  # Those that had a running manager before the first turn.
    refusals: dict[str, str] = field(default_factory=dict)  # By host: what it cannot do of the model.
    conflicts: dict[str, list[Conflict]] = field(default_factory=dict)  # By the host that is to get the address.
    waiting_networks: set[str] = field(default_factory=set)
    moving: set[str] = field(default_factory=set)  # Hosts whose ports get another key at index 0.
    waiting_hosts: dict[str, Obstacle] = field(default_factory=dict)  # Their move cannot be made whole.
    keeps_closed: bool = False  # The model would end all keeping apart, and that waits.
    to_leave_first: set[str] = field(default_factory=set)  # Planes that hosts must leave before they join on another.
    to_join_later: dict[str, list[str]] = field(default_factory=dict)  # By plane of ours: its managers for that.
    whole_planes: set[str] = field(default_factory=set)  # Those whose managers all take part.
    ufm_planes: dict[str, bool] = field(default_factory=dict)  # Those whose UFM was read, and whether it is to change.
    ufm_leavers: dict[str, set[str]] = field(default_factory=dict)  # By such a plane: who is to lose a membership.
    pending: list[Pending] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass
class Allotment:
    """What of the partitioning concerns one host."""

    instances: dict[str, InstanceOptions] = field(default_factory=dict)  # By plane: what its subnet manager gets.
    mtus: dict[str, int] = field(default_factory=dict)  # By network: what the partition carries while a larger waits.
    barred: set[str] = field(default_factory=set)  # Networks whose key it does not get in this run.
    change_of_networks: ChangeOfNetworks | None = None
    joining: dict[str, InstanceOptions] = field(default_factory=dict)  # By plane: what it gets on top in `join`.


@dataclass(frozen=True)
class UfmOutcome:
    changes: list[str]  # Those that were made.
    error: str | None
    is_halfway: bool = False  # Its hosts have left what they must, and wait for the other planes.


@dataclass(frozen=True)
class Upgrade:
    batches: list[list[str]] = field(default_factory=list)
    refusal: str | None = None  # Why it does not begin.
    spared: dict[str, str] = field(default_factory=dict)  # Hosts that are due and in no batch, and why.
    notes: list[str] = field(default_factory=list)
    update_checksum: str | None = None  # Of the site's update_tasks.
    number: int = -1  # Of the latest batch that was begun.
    phase: Literal["begun", "passed", "resumed"] = "resumed"
    problem: str | None = None

    @property
    def batch(self) -> list[str]:
        return self.batches[self.number]


@dataclass(frozen=True)
class Trials:
    """Who goes first in site, where many hosts may be rebooted or have their driver restarted."""

    kinds: dict[str, int] = field(default_factory=dict)  # Of each such host.
    waves: list[list[str]] = field(default_factory=list)  # The subnet managers follow these, one at a time.
    ports: dict[str, Parts] = field(default_factory=dict)  # By host that may have to try: what must come back.
    managers: frozenset[str] = frozenset()  # Those of them that run a subnet manager.
    clients: frozenset[str] = frozenset()  # Every other host that could try, also if it is in no wave.
    forgiven: list[str] = field(default_factory=list)  # They have a note of lost ports, and a waiver.


@dataclass(frozen=True)
class TrialOutcome:
    """With neither, the trial is under way or has shown nothing."""

    vouches: bool = False  # The host runs the change, and has its ports.
    problem: str | None = None
    was_interrupted: bool = False


@dataclass(frozen=True)
class TestPlan:
    findings: list[Finding]  # From the hosts' state alone.
    used_ports: UsedPorts
    endpoints: list[Endpoint]
    subnets: list[Subnet]
    tests: list[TestResult]


@dataclass(frozen=True)
class TestedPort:
    device: str
    number: int
    asks_for: str | None  # The plane whose managers and topology it is to find.
    is_keyed: bool
    manager_lids: list[int]
    m_key: str | None = field(default=None, repr=False)
    has_mstlink: bool = False  # The tool knows its card.


@dataclass(frozen=True)
class HostTests:
    jobs: HostJobs
    ports: list[TestedPort]
    duration: int
    server_time_limit: int
    turn_limit: int
    token: str = field(repr=False)
    ibdiagnet: bool


@dataclass(frozen=True)
class Readiness:
    """The little that a host's clients need to know of it."""

    servers: dict[str, Verdict] = field(default_factory=dict)  # By id.
    is_cut_off: bool = False  # None of its pings was answered.


@dataclass
class HostResults:
    outcomes: dict[str, Verdict] = field(default_factory=dict)  # By the test's id.
    closed_by: dict[str, str] = field(default_factory=dict)  # By the test's id: its server's firewall zone.
    counters: dict[str, dict[str, int]] = field(default_factory=dict)  # By port.
    counted_for_s: float = 0  # From the survey's reading of the counters to this one.
    asked: dict[str, PortReading] = field(default_factory=dict)  # By port, where the fabric was asked.
    qualities: dict[str, LinkQuality] = field(default_factory=dict)  # By port.
    paths: list[PathReading] = field(default_factory=list)


@dataclass(frozen=True)
class SubnetReadings:
    """From before the test traffic, and after it."""

    host: str
    before: SubnetReading
    after: SubnetReading


@dataclass(frozen=True)
class Blame:
    messages: list[str]
    is_unreachable: bool


class RunState(Folder):
    run = Stored[Run]()
    plan = Stored[Plan]()
    host_names = Stored[list[str]]()  # The fabric's hosts that are in this run.
    undiscovered = Stored[list[str]]()  # The plan's, within --limit.
    partitioning = Stored[Partitioning | None]()
    sets_interfaces = Stored[bool]()  # No tag leaves that step out.
    ufm_outcomes = Stored[dict[str, UfmOutcome]]()  # By plane, once its UFM has had its turn.
    upgrade = Stored[Upgrade]()
    planned_trials = Stored[Trials | None]()  # None until the hosts' stage begins.
    test_plan = Stored[TestPlan | None]()
    naming = Stored[hosts_file.Options | None]()  # None until a host needs it, since it takes reading them all.
    blamed_hosts = Stored[list[str]]()

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.hosts = Table[HostState](path / "hosts", lambda: self.host_names)
        self.slices = Table[Slice](path / "slices", lambda: self.host_names)
        self.allotments = Table[Allotment](path / "allotments", lambda: self.host_names)
        self.trial_outcomes = Table[TrialOutcome](path / "trial_outcomes", lambda: list(self.trials.ports))
        self.ufm_readings = Table[UfmReading](path / "ufm_readings", lambda: list(self.run.managers))
        self.ufm_work = Table[UfmWork](path / "ufm_work", lambda: list(self.run.managers))
        # What each host is to keep of the UFMs' ledgers, where it keeps something else.
        self.ufm_records = Table[dict[str, UfmRecord]](path / "ufm_records", lambda: self.host_names)
        self.surveys = Table[Survey](path / "surveys", lambda: self.host_names)  # Of the hosts that have a sighting.
        self.tests = Table[HostTests](path / "tests", lambda: self.host_names)
        self.results = Table[HostResults](path / "results", lambda: self.host_names)
        self.readiness = Table[Readiness](path / "readiness", lambda: self.host_names)
        self.blame = Table[Blame](path / "blame", lambda: self.blamed_hosts)
        self.subnets = Table[SubnetReadings](path / "subnets", lambda: list(self.run.managers))

    @property
    def id(self) -> str:
        return self.path.name

    @property
    def ufm_changes(self) -> list[str]:
        return [change for outcome in self.ufm_outcomes.values() for change in outcome.changes]

    @property
    def trials(self) -> Trials:
        return self.planned_trials or Trials()

    @property
    def has_begun(self) -> bool:
        return self.has("run")

    def begin(self, run: Run, host_names: list[str]) -> None:
        self.host_names = host_names
        self.undiscovered = []
        self.partitioning = None
        self.sets_interfaces = run.playbook != "site"
        self.ufm_outcomes = {}
        self.upgrade = Upgrade()
        self.planned_trials = None
        self.test_plan = None
        self.naming = None
        self.blamed_hosts = []
        self.run = run


class Runs(Folder):
    """The runs of one Ansible process. A role may start one inside a playbook's, and then names it by its id."""

    of_the_playbook = Stored[str]()

    def __init__(self) -> None:
        super().__init__(Path(constants.DEFAULT_LOCAL_TMP) / "fabricops-rdma")

    def new(self) -> RunState:
        return RunState(self.path / uuid.uuid4().hex)

    def find(self, run_id: str | None) -> RunState:
        if not run_id and self.has("of_the_playbook"):
            run_id = self.of_the_playbook
        return RunState(self.path / run_id) if run_id else self.new()
