"""Whether the first reading of many states ends when it is disturbed, and how much of it is done twice."""

import sys
import threading
from itertools import count
from typing import NamedTuple

from benchmarks.lab import Lab
from benchmarks.organisation import Organisation
from benchmarks.process import Crashed
from benchmarks.pump import pumped
from benchmarks.results import Cost, Goal, Row, ratio, require, together, whether
from benchmarks.stack import HANDLER, SCHEDULED
from benchmarks.traffic import Traffic, is_state_read, metered
from netmend.sandbox.aws import Exchange

STATES = 2000
SHARES = 5  # an invocation has time for a fifth of the states
MAX_INVOCATIONS = 12
LEAST_GRACE = 100  # reads between the deadline and the end, which leave room for those in flight
READS_PER_WRITE = 20
STRIDE = 997  # so that writes fall on states that have been read, and on those that have not
BACKFILL_ATTEMPTS = 3  # as Lambda makes for a schedule


class Run(NamedTuple):
    has_ended: bool
    costs: list[Cost]  # of the invocations that answered
    traffic: Traffic


def first(lab: Lab) -> Row:
    states = lab.scaled(STATES, least=200)
    runs = {"stopped at each deadline": _stopped(Organisation(lab, states, groups_per_state=1))}
    lab.aws.reset()
    runs["while states are written"] = _overtaken(Organisation(lab, states, groups_per_state=1))
    goals: list[Goal] = []
    for name, run in runs.items():
        reads = run.traffic.state_reads
        goals += [
            whether(f"{name}: it ends", run.has_ended),
            ratio(f"{name}: reads / versions of states", reads.total(), len(reads), 1.1),
        ]
    costs = {f"netmend, {name}": together(run.costs) for name, run in runs.items() if run.has_ended}
    return Row(f"The first refresh of {states:,} states", costs, goals)


def _stopped(organisation: Organisation) -> Run:
    """There is no queue, and each invocation is cold, so only the store carries the progress."""
    costs: list[Cost] = []
    has_ended, invocations = False, 0
    with metered(organisation.lab) as traffic:
        while not has_ended and invocations < MAX_INVOCATIONS:
            invocations += 1
            if answered := _with_deadline(organisation):
                has_ended, cost = answered
                costs.append(cost)
    require(invocations > 1, "The refresh met no deadline.")
    if has_ended:
        _require_complete(organisation, traffic, organisation.states - 1)
    return Run(has_ended, costs, traffic)


def _with_deadline(organisation: Organisation) -> tuple[bool, Cost] | None:
    """Whether the refresh is complete. None if it went on past its deadline, until it was killed."""
    share = organisation.states // SHARES
    deadline, reads = organisation.lab.new_folder() / "deadline", count(1)
    killed = threading.Event()

    def keep_time(exchange: Exchange) -> None:
        read = next(reads) if is_state_read(exchange) else 0
        if read == share:
            deadline.touch()
        elif read == share + max(share, LEAST_GRACE):
            killed.set()
            backfill.kill()

    asked = {"targets": [organisation.group(organisation.states - 1).id]}
    with organisation.backfill_function() as backfill, organisation.lab.aws.watched(keep_time):
        try:
            answer, cost = backfill.invoke(HANDLER, asked, deadline)
        except Crashed:
            if killed.is_set():
                return None
            raise
    return answer["checked"] == 1 and not answer["errors"] and not answer["unread"], cost


def _overtaken(organisation: Organisation) -> Run:
    """States go on being written for as long as any are read, and each write's event is queued."""
    costs: list[Cost] = []
    written: list[int] = []
    reads, writing = count(1), threading.Lock()

    def write_some(exchange: Exchange) -> None:
        if is_state_read(exchange) and next(reads) % READS_PER_WRITE == 0:
            with writing:
                written.append((len(written) + 1) * STRIDE % organisation.states)
                pump.send(organisation.apply(written[-1]))

    lab = organisation.lab
    with pumped(organisation) as pump, metered(lab) as traffic, lab.aws.watched(write_some):
        for _ in range(BACKFILL_ATTEMPTS):
            try:
                with organisation.backfill_function(has_queue=True) as function:
                    costs.append(function.invoke(HANDLER, SCHEDULED)[1])
                break
            except Crashed as error:
                print(f"Backfill failed: {str(error).splitlines()[-1]}", file=sys.stderr)
        if costs:
            with organisation.remediate_function() as worker:
                costs += pump.drain(worker)
    require(written, "No state was written during the refresh.")
    has_ended = bool(costs) and pump.is_empty and not pump.dead_letters
    if has_ended:
        _require_complete(organisation, traffic, written[-1])
    return Run(has_ended, costs, traffic)


def _require_complete(organisation: Organisation, traffic: Traffic, last: int) -> None:
    require(len(traffic.states) == organisation.states, "The refresh ended with states unread.")
    organisation.require_known(last)
