"""People who change the network by hand, and the one on call who steers netmend."""

from contextlib import suppress
from typing import NamedTuple

from netmend.clouds.store import Store
from netmend.declared.catalog import Catalog
from netmend.engine.repair.undo import undo
from netmend.errors import NetmendError
from netmend.operations import pauses
from netmend.records import journal
from tests.simulation.bucket import STORE
from tests.simulation.facts import Rule
from tests.simulation.network import Refused
from tests.simulation.process import Process
from tests.simulation.scheduler import Crash

COMMAND_SECONDS = 120


class Person(NamedTuple):
    role: str
    user_agent: str = "console.amazonaws.com"

    def __str__(self):
        return self.role


DEVELOPER, RESPONDER = Person("developer"), Person("incident-responder")


def meddle(world, person, changes, seconds):
    """Some changes are made again and again, as another controller would."""
    random = world.random
    for _ in range(changes):
        yield random.uniform(0, random.choice([2, 2 * seconds / changes]))
        old, new = _pick_change(world)
        for _ in range(random.choice([1, 1, 1, 4])):
            with suppress(Refused):
                _make(world.network, person, old, new)
            yield random.uniform(0, random.choice([3, 40]))


def _pick_change(world):
    """Gives the fact to take away and the one to put in."""
    random, things = world.random, world.network.things
    fact = random.choice(world.settings.hand_made)
    present = things[fact.slot].fact if fact.slot in things else None
    if present == fact:
        return fact, None
    rules = [
        each.fact for each in things.values() if isinstance(fact, Rule) and each.fact.target == fact.target
    ]
    return present or random.choice([*rules, None]), fact


def _make(network, person, old, new):
    if new and network.has(new):
        return
    if not old:
        network.add(person, new)
    elif network.has(old) and new:
        network.change(person, network.things[old.slot], new)
    elif network.has(old):
        network.remove(person, network.things[old.slot])


def be_on_call(world, commands, seconds, sleep):
    random = world.random
    for _ in range(commands):
        sleep(random.uniform(0, 2 * seconds / commands))
        process = Process(world, "on call")
        command = random.choice([_pause, _pause, _resume, _undo, _undo])
        process.begin(sleep, COMMAND_SECONDS, is_undoing=command is _undo)
        try:
            command(world, process, Store(process, STORE))
        except (NetmendError, Crash) as error:
            world.scheduler.note(process, "fails:", repr(error))


def _pause(world, process, store):
    target, seconds = (
        world.random.choice([*world.settings.targets, "*"]),
        world.random.choice([120, 900, 7200]),
    )
    world.scheduler.note(process, f"pauses {target} for {seconds}s")
    with world.referee.stops.steering(target):
        pause = pauses.pause(store, target, seconds, "an incident", process.now())
    world.referee.stops.note_pause(target, pause.until)


def _resume(world, process, store):
    target = world.random.choice([*world.settings.targets, "*"])
    world.scheduler.note(process, f"resumes {target}")
    world.claims.accept(target)
    with world.referee.stops.resuming(target):
        pauses.resume(store, target)


def _undo(world, process, store):
    if recent := store.keys(journal.FOLDER)[-2:]:
        journal_id = world.random.choice(recent).removeprefix(journal.FOLDER).removesuffix(".json")
        world.scheduler.note(process, f"undoes {journal_id}")
        undo(process, store, Catalog(process, world.config, store, "never"), journal_id)
