"""netmend with one guard taken out, and a seed that is known to notice."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import NamedTuple
from unittest.mock import patch

from msgspec.structs import replace

from netmend.clouds.store import Revision, Store
from netmend.declared import grading
from netmend.engine import break_glass, observe
from netmend.engine.decide import guards
from netmend.engine.repair import pending
from netmend.model.claims import Graded
from netmend.records import journal
from netmend.records.ledger import Ledger
from tests.simulation.violation import APPLY, CLAIM, CONVERGENCE, JOURNAL, LEASE, LIMIT, PAUSE, REST, SETTLE


class Mutant(NamedTuple):
    applied: Callable[[], AbstractContextManager]
    breaks: str  # the invariant
    seed: int


def _swap(owner, name, stand_in):
    return partial(patch.object, owner, name, stand_in)


def _without(guard):
    return _swap(guards, guard, lambda *_: None)


def _without_doubt(doubt):
    real = grading.grade

    def grade(*arguments):
        return [Graded(each.claim, "trusted") if each.doubt == doubt else each for each in real(*arguments)]

    return _swap(grading, "grade", grade)


def _journal_only_afterwards(store, key, record, *, expected, write=Store.write):
    if key.startswith(journal.FOLDER) and not expected:
        return Revision(record, "unwritten")
    return write(store, key, record, expected="" if expected == "unwritten" else expected)


def _ignoring_rivals(claims, decide=grading._decide):
    return replace(decide(claims), rival=None)


def _locks_only(clouds, catalog, observations, confirm=observe.confirm):
    """It waits for locks, but judges by the sources as they were before the read."""
    declared = {each.target: each.snapshot for each in observations}
    return [
        each if each.locks else replace(each, snapshot=declared[each.target])
        for each in confirm(clouds, catalog, observations)
    ]


MUTANTS = {
    "guard_locks": Mutant(_without("guard_locks"), APPLY, 7),
    "guard_other_locks": Mutant(_without("guard_other_locks"), APPLY, 8),
    "guard_settle": Mutant(_without("guard_settle"), SETTLE, 1),
    "guard_sources": Mutant(_without("guard_sources"), CLAIM, 68),
    "guard_pause": Mutant(_without("guard_pause"), PAUSE, 1),
    "guard_undone": Mutant(_without("guard_undone"), PAUSE, 10),
    "guard_failures": Mutant(_without("guard_failures"), REST, 24),
    "guard_repeats": Mutant(_without("guard_repeats"), LIMIT, 3),
    "guard_rate": Mutant(_without("guard_rate"), LIMIT, 15),
    "break glass": Mutant(_swap(break_glass, "pauses_for", lambda *_: []), PAUSE, 7),
    "confirm": Mutant(_swap(observe, "confirm", lambda *given: given[-1]), APPLY, 8),
    "source check": Mutant(_swap(observe, "confirm", _locks_only), APPLY, 5),
    "lease": Mutant(_swap(Ledger, "is_leased", lambda *_: False), LEASE, 6),
    "lease expiry": Mutant(
        _swap(Ledger, "is_leased", lambda ledger, now: bool(ledger.lease)), CONVERGENCE, 12
    ),
    "journal": Mutant(_swap(Store, "write", _journal_only_afterwards), JOURNAL, 0),
    "crash recovery": Mutant(
        _swap(pending, "revisit", lambda *_: None),
        LIMIT,
        512,
    ),
    "rivals": Mutant(_swap(grading, "_decide", _ignoring_rivals), CLAIM, 300),
    "absorbed": Mutant(_without_doubt("absorbed"), CLAIM, 16),
    "former": Mutant(_without_doubt("former"), CLAIM, 1),
    "mirror": Mutant(_without_doubt("mirror"), CLAIM, 1),
    "tainted": Mutant(_without_doubt("tainted"), CLAIM, 73),
    "unreadable_source": Mutant(_without_doubt("unreadable_source"), CLAIM, 20),
    "untrusted_inline": Mutant(_without_doubt("untrusted_inline"), CLAIM, 19),
}
