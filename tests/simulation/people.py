"""People who change the network by hand."""

from contextlib import suppress
from typing import NamedTuple

from tests.simulation import estate
from tests.simulation.facts import Rule
from tests.simulation.network import Refused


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
                make(world.network, person, old, new)
            yield random.uniform(0, random.choice([3, 40]))


def _pick_change(world):
    """Gives the fact to take away and the one to put in."""
    random, things = world.random, world.network.things
    fact = random.choice(estate.hand_made(world.settings.targets, world.settings.choices))
    present = things[fact.slot].fact if fact.slot in things else None
    if present == fact:
        return fact, None
    rules = [
        each.fact for each in things.values() if isinstance(fact, Rule) and each.fact.target == fact.target
    ]
    return present or random.choice([*rules, None]), fact


def make(network, person, old, new):
    if new and network.has(new):
        return
    if not old:
        network.add(person, new)
    elif network.has(old) and new:
        network.change(person, network.things[old.slot], new)
    elif network.has(old):
        network.remove(person, network.things[old.slot])
