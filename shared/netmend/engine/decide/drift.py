"""What differs between a target and its declaration."""

from netmend.config import Config
from netmend.engine.decide.policy import without_ignored
from netmend.engine.observe import Observation
from netmend.model.changes import Change, Hold
from netmend.model.claims import Declared

_DELETED = Hold(
    "reported", "deleted", "It is gone, and netmend never creates one. Apply, or stop declaring it."
)


def drift_of(
    observation: Observation, declared: Declared, config: Config
) -> tuple[list[Change], list[Change]]:
    """The changes that stand, and those that the config ignores."""
    target = observation.target.id
    if not declared.parents and not observation.snapshot.entry(target).is_named:
        return [], []
    if observation.live:
        return without_ignored(target, observation.kind.compare(declared, observation.live, config), config)
    hold = _not_found(observation) if observation.visit.is_guessed else _DELETED
    return without_ignored(target, [Change("missing", None, None, hold=hold)], config)


def _not_found(observation: Observation) -> Hold:
    hint = (
        f"Not found in {observation.target.place}, which is only where the credentials point. Add the state "
        "that holds the resource itself, or give its `account` and `region` in YAML."
    )
    return Hold("reported", "not_found", hint)
