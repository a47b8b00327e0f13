"""Whether workers that take in states at the same time get in each other's way."""

import threading
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from queue import SimpleQueue

from benchmarks.lab import Lab, is_contenders
from benchmarks.organisation import Organisation
from benchmarks.process import Process
from benchmarks.pump import Message, Pump, pumped
from benchmarks.results import Cost, Row, count, require, together
from benchmarks.stack import HANDLER
from benchmarks.traffic import metered
from netmend.sandbox.aws import Exchange

WRITES = 100
WORKERS = 10
STATES_PER_WRITE = 5


def burst(lab: Lab) -> Row:
    writes = lab.scaled(WRITES, least=WORKERS)
    organisation = Organisation(lab, writes * STATES_PER_WRITE)
    organisation.refresh(organisation.group(0))
    states = range(0, organisation.states, STATES_PER_WRITE)
    with pumped(organisation) as pump, metered(lab) as traffic, ExitStack() as running:
        workers = [running.enter_context(organisation.remediate_function()) for _ in range(WORKERS)]
        costs = _write(organisation, states, pump, workers) + pump.drain(workers[0])
    goals = [count("messages that fail", len(pump.failed), 0), count("errors", len(organisation.errors()), 0)]

    require(len(traffic.states) == writes, f"netmend read {len(traffic.states)} states, not {writes}.")
    with metered(lab) as afterwards:
        organisation.refresh(organisation.group(0))
    require(not afterwards.state_reads, "netmend had not kept its reading of every state.")
    for state in states[-WORKERS:]:
        organisation.require_known(state)
    cost = replace(together(costs), calls=traffic.calls)  # workers that overlap cannot tell theirs apart
    title = f"{writes:,} state writes, {WORKERS} workers, {organisation.rules:,} rules declared"
    return Row(title, {"netmend": cost}, goals)


def _write(
    organisation: Organisation, states: Sequence[int], pump: Pump, workers: Sequence[Process]
) -> list[Cost]:
    """One state for each worker, and then another whenever netmend stores something.

    At a pace set by the clock, a fast machine would keep up, and a slow one would read them all in one go.
    """
    unwritten, writing = iter(states), threading.Lock()
    deliveries: list[Future[Cost]] = []
    idle: SimpleQueue[Process] = SimpleQueue()

    def deliver(message: Message) -> Cost:
        worker = idle.get()
        try:
            return pump.deliver(worker, [message])
        finally:
            idle.put(worker)

    def write_next() -> None:
        with writing:
            if (state := next(unwritten, None)) is not None:
                deliveries.append(threads.submit(deliver, pump.message(organisation.apply(state))))

    def keep_pace(exchange: Exchange) -> None:
        if exchange.call.action == "PutObject" and exchange.status == 200 and is_contenders(exchange.call):
            write_next()

    for worker in workers:
        worker.invoke(HANDLER, {"Records": []})  # so that all are ready together
        idle.put(worker)
    costs: list[Cost] = []
    with ThreadPoolExecutor(len(workers)) as threads, organisation.lab.aws.watched(keep_pace):
        while len(costs) < len(states):
            if len(costs) == len(deliveries):
                for _ in workers:
                    write_next()
            costs.append(deliveries[len(costs)].result())
    return costs
