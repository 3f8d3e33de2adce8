"""The program fabric-health-check. It exits with 1 for a faulty node, else with 2 if it cannot finish, else with 0."""

from __future__ import annotations

import argparse
import contextlib
import copy
import sys
import time
from typing import NamedTuple

from ..._core.errors import FabricError
from ..._core.host import Host
from ..._core.text import printable
from . import follow_up, metrics, records
from .host_metrics import host_metrics
from .looking import Look, look
from .records import History, Memory, Settings
from .slurm import ANSWER_UNDER_NHC_S, OF_NHC, NoRoom, Slurm
from .verdict import Verdict, decide, keeping_modules_out, reason_for, why_unsettled


class Outcome(NamedTuple):
    exit_code: int
    is_final: bool  # False while a later look has a verdict to give, Slurm to tell, or the node to resume.


def say(line: str) -> None:
    sys.stdout.write(f"{printable(line)}\n")


def tell_slurm(host: Host, settings: Settings, verdict: Verdict, history: History) -> str | None:
    """Drain or resume the node, and give what went wrong. A sound one asks Slurm only once after a boot."""
    try:
        if verdict.fault:
            history["drained"] = None  # If the answer is lost, the node may have been drained all the same.
            history["drained"] = Slurm(host, settings).drain(verdict.fault, verdict.may_be_everywhere)
        elif not verdict.undecided and history["drained"] is not False:
            Slurm(host, settings).resume()
            history["drained"] = False
    except NoRoom as error:
        history["drained"] = False
        return str(error)
    except FabricError as error:
        return str(error)
    return None


def decide_for_nhc(
    host: Host, settings: Settings, verdict: Verdict, failing: str | None, history: History, is_follow_up: bool
) -> str | None:
    """Note in the history whether NHC is to have the node drained, and give what went wrong."""
    slurm = Slurm(host, settings, ANSWER_UNDER_NHC_S, OF_NHC)
    try:
        if failing and verdict.undecided:  # The node stays as it is, and the limit may have kept it in service.
            history["drained"] = slurm.reason().startswith(f"{OF_NHC}{failing.split()[0]} ")
            return None
        if verdict.fault and is_follow_up:  # NHC has ended, and reads no exit code.
            if not slurm.reason():  # One of NHC's may be for another of its checks.
                slurm.drain(verdict.fault, verdict.may_be_everywhere)
        elif verdict.fault and verdict.may_be_everywhere:
            slurm.take_room_for_nhc(verdict.fault)
    except NoRoom as error:
        history["drained"] = False
        return str(error)
    except FabricError as error:  # The last answer stands. After a boot there is none.
        if history["drained"] is None:
            history["drained"] = bool(verdict.undecided)
        return str(error)
    history["drained"] = bool(failing)
    return None


def forget_the_past(memory: Memory, history: History) -> None:
    memory["best"], memory["chosen_for"] = {}, {}
    history["samples"], history["drops"], history["garbled"] = [], {}, {}


def say_the_result(seen: Look, verdict: Verdict, failing: str | None, is_quiet: bool) -> None:
    """Print the verdict and the findings. The first line is what NHC takes for its reason."""
    if failing:
        say(failing)
    elif not is_quiet:
        say("undecided" if verdict.undecided else f"sound: {len(seen.ports)} in use")
    for entry in seen.findings:
        say(f"{entry['severity']}: {reason_for(entry)}. {entry['remedy']}")
    if verdict.undecided:
        say(f"No verdict, since {verdict.undecided}.")


def check(host: Host, arguments: argparse.Namespace, is_alone: bool) -> Outcome:
    settings = records.read_settings(host)
    memory, history, now = records.read_memory(host), records.read_history(host), time.time()
    if arguments.accept:
        forget_the_past(memory, history)
    unsettled = why_unsettled(host, settings, is_alone)
    if unsettled:  # Ports, drops and errors that come and go meanwhile must not be held against the node afterwards.
        seen = look(host, settings, copy.deepcopy(memory), copy.deepcopy(history), now)
    else:
        seen = look(host, settings, memory, history, now)
    verdict = decide(host, seen, memory["awaited"], unsettled)
    if not verdict.undecided:
        memory["failing"] = reason_for(verdict.fault) if verdict.fault else None

    trouble = None
    if arguments.nhc:
        trouble = decide_for_nhc(host, settings, verdict, memory["failing"], history, arguments.follow_up)
    elif settings["drain"] and not arguments.no_drain:
        trouble = tell_slurm(host, settings, verdict, history)
    fails = bool(history["drained"] if arguments.nhc else memory["failing"])
    say_the_result(seen, verdict, memory["failing"], arguments.quiet)
    if trouble:
        say(trouble)

    published = host_metrics(host, settings, seen)
    published.add("check_timestamp_seconds", now)
    published.add("healthy", not memory["failing"])
    published.add("undecided", bool(verdict.undecided))
    published.add("drained", bool(settings["drain"] and history["drained"]))
    published.add("slurm_failed", bool(trouble))
    try:
        records.save(host, records.HISTORY, history)
        if is_alone or arguments.accept:
            records.save(host, records.MEMORY, memory)
        metrics.publish(host, settings, metrics.OF_THE_HOST, published)
    except (FabricError, OSError) as error:
        if not fails:
            raise
        say(str(error))  # On any other exit code, NHC would resume the faulty node.
    awaits_repair = memory["failing"] and not arguments.nhc  # NHC resumes the nodes itself.
    return Outcome(1 if fails else 0, not (unsettled or verdict.undecided or trouble or awaits_repair))


def read_switches(host: Host, settings: Settings) -> int:
    from .switch_metrics import switch_metrics  # Every import counts against the check's time.

    published, errors = switch_metrics(host, settings)
    metrics.publish(host, settings, metrics.OF_THE_SWITCHES, published)
    for error in errors:
        say(error)
    return 2 if errors else 0


def attempt(host: Host, arguments: argparse.Namespace) -> Outcome:
    try:
        if arguments.switches:
            return Outcome(read_switches(host, records.read_settings(host)), is_final=True)
        with keeping_modules_out(host) as is_alone:
            return check(host, arguments, is_alone)
    except (FabricError, OSError) as error:
        stays_drained = arguments.nhc and records.read_history(host)["drained"]  # On any other code NHC resumes it.
        if stays_drained and (failing := records.read_memory(host)["failing"]):
            say(failing)
        say(f"The check could not finish: {error}")
        return Outcome(1 if stays_drained else 2, is_final=False)


def run(host: Host, argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="fabric-health-check", description="Check this host's RDMA ports.")
    parser.add_argument("--no-drain", action="store_true", help="leave Slurm alone")
    parser.add_argument("--nhc", action="store_true", help="for NHC: exit with 1 only if the node is to be drained")
    parser.add_argument("--quiet", action="store_true", help="print nothing on a sound host")
    parser.add_argument("--accept", action="store_true", help="forget earlier ports, rates, errors and flaps")
    parser.add_argument("--switches", action="store_true", help="write the switches' metrics instead")
    parser.add_argument(follow_up.OPTION, action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args(argv)
    outcome = attempt(host, arguments)
    if not (outcome.is_final or arguments.no_drain) and follow_up.is_started_by_slurmd():
        with contextlib.suppress(OSError):  # The exit code must stand.
            follow_up.arrange(host, arguments.nhc)
    return outcome.exit_code


def main() -> int:
    try:
        return run(Host(), sys.argv[1:])
    except Exception:  # Python would exit with 1, which takes a node out of service.
        sys.excepthook(*sys.exc_info())
        return 2
