"""How things stand: pauses, holds, and ids to hand back."""

from collections.abc import Iterator

from msgspec import Struct

from netmend.clouds.store import Store, passing_over_damage
from netmend.declared.shelf import Shelf
from netmend.engine.decide.guards import undone_hint
from netmend.records import controls, ledger, summary
from netmend.records.controls import Controls, Pause
from netmend.records.ledger import HandBack
from netmend.records.summary import Gist, Held, Summary


class Status(Struct, frozen=True):
    pauses: dict[str, Pause]
    holds: list[Held]
    hand_backs: list[HandBack]
    errors: list[str]  # the records that could not be read


def status(store: Store, now: float) -> Status:
    errors: list[str] = []
    stops = Controls()
    with passing_over_damage(errors):
        stops = controls.read(store)
    holds = [
        Held(target, key, "undone", undone_hint(target, journal_id))
        for target, keys in sorted(stops.holds.items())
        for key, journal_id in keys.items()
    ]
    gists = list(_shown(store, now, errors))
    holds += (held for each in gists for held in each.holds)
    hand_backs = [owed for each in gists for owed in each.hand_backs]
    return Status(stops.active_pauses(now), holds, hand_backs, list(dict.fromkeys(errors)))


def _shown(store: Store, now: float, errors: list[str]) -> Iterator[Gist]:
    """Only a ledger that has changed since the last sweep is read."""
    known, shelf = Summary(), None
    with passing_over_damage(errors):
        known = summary.read(store)
    with passing_over_damage(errors):
        shelf = Shelf.as_stored(store)
        shelf.expect({target: each.pack for target, each in known.ledgers.items() if each.pack})
    for target, listed in sorted(ledger.listing(store).items()):
        gist, is_declared = known.ledgers.get(target), True
        if not gist or gist.etag != listed.etag:
            gist = None
            with passing_over_damage(errors):
                gist = Gist.of(target, listed.etag, ledger.read(store, target), now)
        if gist and gist.is_shown:
            with passing_over_damage(errors):
                is_declared = not shelf or bool(shelf.digest.selectors) or shelf.entry(target).is_named
            yield from [gist] if is_declared else ()
