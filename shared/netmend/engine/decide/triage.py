"""Which targets are worth more calls than their share of one read. It never says what to do about one."""

from typing import Literal, TypeAlias

from netmend.config import Config
from netmend.engine.decide import attribution
from netmend.engine.decide.drift import drift_of
from netmend.engine.decide.policy import with_undeclared_policy
from netmend.engine.observe import Observation
from netmend.model.changes import Change
from netmend.records.ledger import Sighting

Need: TypeAlias = Literal[
    "lease",  # a write is likely, so taking the lease at once saves a round of calls
    "decision",
    "decision_if_ledger",  # it is in sync, but an earlier run may have left something to close
    "nothing",
]


def triage(observation: Observation, config: Config, writes: bool) -> Need:
    declared, causes = observation.declared(), observation.visit.causes
    if drift := drift_of(observation, declared, config)[0]:
        changes = (
            with_undeclared_policy(each, declared, Sighting(each.identity, 0), config.undeclared)
            for each in drift
        )
        is_likely = writes and any(
            not each.hold and _is_prompt(each, observation, config) for each in changes
        )
        return "lease" if is_likely else "decision"
    if causes == {"event"} and observation.kind.cloud == "aws":
        return "nothing"  # the event's second read closes whatever is left
    if causes <= {"event", "again", "follow_up"}:
        return "decision_if_ledger"
    claims = [each.claim for each in declared.claims]
    ids = {each.id for each in observation.described}
    has_past = any(
        each.status == "former" or (each.import_prefix is not None and each.cloud_id not in ids)
        for each in claims
    )
    return "decision" if has_past else "decision_if_ledger"


def _is_prompt(change: Change, observation: Observation, config: Config) -> bool:
    """Whether the change is unlikely to have to settle."""
    authors = {attribution.author_of(each.actor, config) for each in observation.visit.requests}
    if authors & {"deployer", "terraform"}:
        return False
    return "person" in authors or "manual" in observation.visit.causes or not change.concerns_access
