"""The remediation function and its queue, as `handlers.aws` joins them."""

from functools import partial
from math import ceil

import msgspec

from netmend.clouds import queue
from netmend.clouds.store import Store
from netmend.engine.locate.scope import Scope
from netmend.engine.mandate import Mandate
from netmend.engine.reconcile import Engine
from netmend.errors import NetmendError
from netmend.events import messages
from netmend.events.envelopes import requests_in
from netmend.model.targets import Request
from tests.simulation.bucket import STORE
from tests.simulation.process import Process
from tests.simulation.scheduler import Crash

TIMEOUT, SPARE_SECONDS, VISIBILITY_TIMEOUT = 120, 10, 720
BATCH_SIZE, BATCH_WINDOW = 10, 1
SCHEDULE = {"scheduled": True}


class Function:
    def __init__(self, world):
        self._world = world
        self._ready = []
        self._idle = [self._cold(f"worker {number}") for number in range(world.settings.workers)]

    def publish(self, event):
        """An event may be late, lost or sent twice, and so out of order."""
        random, faults = self._world.random, self._world.faults
        if random.random() < faults.loss:
            return
        for _ in range(1 + (random.random() < faults.duplicate)):
            self.send(event, random.uniform(0, 300 if random.random() < faults.delay else 4))

    def send(self, message, delay=0):
        def arrive():
            self._ready.append(message)
            self._world.scheduler.after(self._world.random.uniform(0, BATCH_WINDOW), self._dispatch)

        self._world.scheduler.after(delay, arrive)

    def _cold(self, name):
        process = Process(self._world, name)
        return process, Store(process, STORE)

    def _dispatch(self):
        while self._ready and self._idle:
            size = self._world.random.choice([1, BATCH_SIZE, BATCH_SIZE])
            batch, self._ready = self._ready[:size], self._ready[size:]
            worker = self._idle.pop(self._world.random.randrange(len(self._idle)))
            self._world.scheduler.start_thread(partial(self._invoke, *worker, batch))

    def _invoke(self, process, store, batch, sleep):
        process.begin(sleep, TIMEOUT)
        failed = batch
        try:
            failed = self._handle(process, store, batch)
        except NetmendError as error:
            self._world.scheduler.note(process, "fails:", error)
        except Crash:
            self._world.scheduler.note(process, "CRASHES")
            process, store = self._cold(str(process))
        for message in failed:
            self.send(message, VISIBILITY_TIMEOUT)
        self._idle.append((process, store))
        self._dispatch()

    def _handle(self, process, store, batch):
        """Gives the messages that are to be delivered again."""
        world = self._world
        mandate = Mandate.for_function(world.config.mode, "aws", has_queue=True)
        engine = Engine(
            process, store, world.config, mandate, lambda: process.now() > process.deadline - SPARE_SECONDS
        )
        asked = [_requests(engine, message) for message in batch]
        requests = [each for some in asked for each in some]
        for request in requests:
            world.scheduler.note(process, "takes", _Shown(request))
        result = engine.reconcile(requests)
        world.referee.note_result(process, requests, result)
        if result.follow_ups:
            process.call(partial(self._queue, result.follow_ups), "queues its follow-ups")
        return [each for each, some in zip(batch, asked, strict=True) if not result.failed.isdisjoint(some)]

    def _queue(self, follow_ups):
        # A delay is only a minimum. Rounding it up makes workers start together, and a seed cheaper.
        now, tick = self._world.scheduler.now, self._world.settings.queue_tick
        for request, delay in follow_ups:
            body = messages.body_of(request)
            self.send(
                msgspec.json.decode(body), ceil((now + min(delay, queue.MAX_DELAY)) / tick) * tick - now
            )


def _requests(engine, message):
    if message is SCHEDULE:
        return [Request("sweep", engine.expand(Scope()).pointers, hops=1)]
    return requests_in(message)


class _Shown:
    """Only a trace that is printed pays for the text."""

    def __init__(self, request):
        self._request = request

    def __str__(self):
        request = self._request
        actor = f" by {request.actor.identity.rpartition('/')[2]}" if request.actor else ""
        pointers = (
            f"{each.id} {sorted(each.touched.keys | each.touched.ids) or ''}".strip()
            for each in request.pointers
        )
        return f"{request.cause}{actor}: {request.source}{', '.join(pointers)}"
