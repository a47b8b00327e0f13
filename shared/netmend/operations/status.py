"""How things stand: pauses, holds, and ids to hand back."""

from msgspec import Struct

from netmend.clouds.store import Store, passing_over_damage
from netmend.engine.decide.guards import undone_hint
from netmend.records import controls, digest, ledger
from netmend.records.controls import Controls, Pause
from netmend.records.ledger import HandBack


class Held(Struct, frozen=True):
    target: str
    item: str
    reason: str
    hint: str


class Status(Struct, frozen=True):
    pauses: dict[str, Pause]
    holds: list[Held]
    hand_backs: list[HandBack]
    errors: list[str]  # the records that could not be read


def status(store: Store, now: float) -> Status:
    errors: list[str] = []
    stops, stored = Controls(), None
    with passing_over_damage(errors):
        stops = controls.read(store)
    with passing_over_damage(errors):
        stored = digest.read(store)
    holds = [
        Held(target, key, "undone", undone_hint(target, journal_id))
        for target, keys in sorted(stops.holds.items())
        for key, journal_id in keys.items()
    ]
    hand_backs: list[HandBack] = []
    for target in sorted(ledger.targets_with_one(store)):
        with passing_over_damage(errors):
            current = ledger.read(store, target)
            if not stored or stored.entry(target).is_named or stored.selectors:
                hand_backs += current.hand_backs
                holds += (
                    Held(target, each.of.key, each.hold.reason, each.hold.hint)
                    for each in current.sightings
                    if each.hold and each.hold.reason not in ("paused", "undone")
                )
    return Status(stops.active_pauses(now), holds, hand_backs, errors)
