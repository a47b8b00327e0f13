"""Stopping repairs for a time, and starting them again."""

from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from netmend.clouds.store import Store
from netmend.errors import InvalidInput, NetmendError
from netmend.model.text import DAY
from netmend.records import controls, digest, ledger
from netmend.records.controls import EVERY_TARGET, Controls, Pause
from netmend.records.ledger import Ledger

MAX_PAUSE = 30 * DAY


def pause(store: Store, target: str, seconds: int, reason: str, now: float) -> Pause:
    if not 0 < seconds <= MAX_PAUSE:
        raise InvalidInput(
            f"a pause lasts from a second up to {MAX_PAUSE // DAY} days. For longer, use `ignore`."
        )
    new = Pause(now + seconds, reason, now)
    controls.update(store, lambda stops: stops.with_pause(target, new, now))
    return new


def resume(store: Store, target: str) -> list[str]:
    """End pauses and holds. Gives the absorbed values that are trusted from now on."""

    def lift(stops: Controls) -> Controls:
        return replace(
            stops,
            pauses={name: each for name, each in stops.pauses.items() if target not in (name, EVERY_TARGET)},
            holds={name: each for name, each in stops.holds.items() if target not in (name, EVERY_TARGET)},
        )

    accepted: dict[str, list[str]] = {}
    stored = digest.read(store)

    def accept(name: str, current: Ledger) -> Ledger:
        # Drift that no source has taken on is still drift, and a later refresh must not make it a claim.
        claims = [claim for claim in stored.entry(name).claims if claim.status != "former"]
        if target == EVERY_TARGET:  # ending a pause must not reopen a port that someone has closed since
            live = {each.of.found for each in current.sightings if each.of.drift == "conflict"}
            claims = [claim for claim in claims if claim.item in live]
        claimed = {claim.item for claim in claims}
        accepted[name] = sorted(str(each.item) for each in current.judged if each.item in claimed)
        return replace(
            current,
            judged=[each for each in current.judged if each.item not in claimed],
            repairs={},
            sightings=[replace(each, failures=(), hold=None) for each in current.sightings],
        )

    for name in sorted(ledger.targets_with_one(store)) if target == EVERY_TARGET else [target]:
        ledger.update(store, name, partial(accept, name))
    controls.update(store, lift)
    return [f"{name}: {value}" for name, values in accepted.items() for value in values]


def is_known(store: Store, target: str) -> bool:
    """For a warning only: a pause must work whatever state the digest is in."""
    with suppress(NetmendError):
        stored = digest.read(store)
        return not stored.sources or bool(stored.selectors) or stored.entry(target).is_named
    return True


def active(store: Store, now: float) -> dict[str, Pause]:
    return controls.read(store).active_pauses(now)
