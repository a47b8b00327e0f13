"""One seed: a busy spell, and then quiet."""

import itertools
import traceback
from collections import Counter
from functools import partial
from random import Random
from typing import NamedTuple
from unittest.mock import patch

from netmend.model.text import HOUR, MINUTE
from netmend.records import journal
from tests.simulation import estate, people, settings, trail
from tests.simulation.bucket import Bucket
from tests.simulation.claims import Claims
from tests.simulation.function import SCHEDULE, Function
from tests.simulation.network import Network
from tests.simulation.referee import Referee
from tests.simulation.scheduler import START, Scheduler
from tests.simulation.terraform import Team
from tests.simulation.violation import REST, Violation

BUSY_SECONDS = 10 * MINUTE
SWEEP_SECONDS = 15 * MINUTE
MAX_QUIET_SWEEPS = 10  # the rate limit may let only one target through at each


class Outcome(NamedTuple):
    seed: int
    invariant: str | None  # the one that was broken
    report: str
    counts: Counter


class World:
    def __init__(self, seed):
        self.random = Random(seed)
        self.settings = settings.draw(self.random)
        self.config, self.faults = self.settings.config, self.settings.faults
        self.is_quiet = False
        self.scheduler = Scheduler()
        self.network, self.bucket, self.lock_table = Network(self.scheduler), Bucket(self.scheduler), {}
        self.claims = Claims(self.scheduler, self.config.trust_inline)
        self.referee = Referee(self)
        self.function = Function(self)

    def be_busy(self):
        random, scheduler = self.random, self.scheduler
        for name in estate.PARENTS:
            team = Team(
                self, name, estate.parents_of(name, self.settings.targets), self.settings.choices[name]
            )
            team.set_up(is_new=name == "app" and random.random() < 0.5)
            scheduler.start_script(team.work(random.randint(1, 3), BUSY_SECONDS))
        self.network.watchers += [
            self.referee.note_deed,
            lambda deed: self.function.publish(trail.record_of(deed)),
        ]
        changes = {people.DEVELOPER: random.randint(3, 12), people.RESPONDER: random.choice([0, 0, 0, 1])}
        for person, count in changes.items():
            scheduler.start_script(people.meddle(self, person, count, BUSY_SECONDS))
        scheduler.start_thread(partial(people.be_on_call, self, random.choice([0, 0, 3]), BUSY_SECONDS))
        for _ in range(2):
            self.function.send(SCHEDULE, random.uniform(0, BUSY_SECONDS))
        scheduler.run_until_idle()

    def be_quiet(self):
        self.faults, self.is_quiet = settings.Faults(), True
        self.scheduler.note("world", "is quiet")
        self._sweep(SWEEP_SECONDS)
        self.scheduler.now += 5 * HOUR  # every pause and limit runs out
        idle = 0
        for _ in range(MAX_QUIET_SWEEPS):
            idle = 0 if self._sweep(SWEEP_SECONDS) else idle + 1
            if idle == (4 if self.settings.full_target else 2):
                return
        raise Violation(REST, f"netmend still writes after {MAX_QUIET_SWEEPS} quiet sweeps")

    def _sweep(self, delay):
        """Gives the number of writes that the sweep and its follow-ups made."""
        before = self.referee.counts["writes"]
        self.referee.forget_findings()
        self.function.send(SCHEDULE, delay)
        self.scheduler.run_until_idle()
        self.referee.check_convergence()
        return self.referee.counts["writes"] - before

    def story(self):
        lines = (
            f"{time - START:10.3f}  {who!s:18} {' '.join(map(str, what))}"
            for time, who, what in self.scheduler.trace
        )
        return "\n".join([str(self.settings), *lines])


def simulate(seed, is_traced=False):
    world, serial = World(seed), itertools.count()
    invariant, verdict = None, "every invariant held"
    with patch.object(journal.secrets, "token_hex", lambda size: f"{next(serial):0{2 * size}x}"):
        try:
            world.be_busy()
            world.be_quiet()
        except Violation as violation:
            invariant, verdict = violation.invariant, str(violation)
        except Exception:
            invariant, verdict = "no exception", traceback.format_exc()
        story = world.story() + "\n" if invariant or is_traced else ""
        world.scheduler.close()
    return Outcome(seed, invariant, f"{story}Seed {seed}: {verdict}", world.referee.counts)
