"""From an observation to changes, each with the reason, if any, to wait or to leave it."""

from collections.abc import Collection, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from netmend.config import Config
from netmend.engine.decide import attribution, guards
from netmend.engine.decide.drift import drift_of
from netmend.engine.decide.policy import with_undeclared_policy
from netmend.engine.observe import Observation
from netmend.model.changes import Change, Hold, Identity
from netmend.model.claims import Claim, Declared
from netmend.records.ledger import Ledger, Sighting

SLOW_SECONDS = 90

_BUSY = Hold("waiting", "busy", "The cloud is still carrying out a change here.", SLOW_SECONDS)
UNCONFIRMED = Hold("waiting", "unconfirmed", "The write was begun, and no read has yet shown its result.", 30)


class Decision(Struct, frozen=True):
    observation: Observation
    declared: Declared
    changes: Sequence[Change]
    ignored: Sequence[Change]
    sightings: Mapping[Identity, Sighting]
    now: float

    @property
    def calls_for_writing(self) -> bool:
        return any(not each.hold for each in self.changes)


def decide(
    observation: Observation,
    ledgers: Mapping[str, Ledger],
    config: Config,
    now: float,
    *,
    writes: bool,
    unconfirmed: Collection[str] = (),
) -> Decision:
    """`ledgers` has the target's and its rivals'. `unconfirmed` has the keys of writes that are in doubt."""
    visit, snapshot = observation.visit, observation.snapshot
    is_asked = "manual" in visit.causes

    def was_drift(claim: Claim) -> bool:
        return claim.target in ledgers and any(
            each.item == claim.item for each in ledgers[claim.target].judged
        )

    declared = observation.declared(was_drift)
    whole = observation.whole.declared(visit.target, visit.labels, was_drift) if observation.whole else None
    drift, ignored = drift_of(observation, declared, config)
    triggers = [attribution.narrowed(each, drift) for each in visit.triggers]
    known = {each.of: each for each in ledgers[visit.target.id].sightings}
    changes, sightings = [], {}
    for change in drift:
        sighting = known.get(change.identity) or Sighting(change.identity, now)
        sighting = attribution.attributed(sighting, change, triggers, config, now)
        if is_asked and writes:  # so that the steps which it leaves to the queue need not settle either
            sighting = replace(sighting, is_explained=True)
        wait = (
            guards.guard_locks(observation.locks)
            or guards.guard_other_locks(change, sighting, snapshot.locks, config)
            or guards.guard_settle(change, sighting, config.settle_seconds, is_asked, now)
            or (UNCONFIRMED if change.key in unconfirmed else None)
            or (_BUSY if observation.live and observation.live.busy else None)
        )
        change = with_undeclared_policy(change, declared, sighting, config.undeclared)
        doubt = guards.guard_sources(change, snapshot) or guards.guard_left_out(change, whole)
        changes.append(change.held(wait or change.hold or doubt))
        sightings[change.identity] = sighting
    return Decision(observation, declared, changes, ignored, sightings, now)
