"""Rules only allow, so adding before taking away never cuts traffic that is to stay."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from netmend.kinds.grouping import connected
from netmend.kinds.security_group.model import Rule
from netmend.model.changes import Change, Step
from netmend.model.items import Live
from netmend.model.targets import Target

USUAL_QUOTA = 60  # rules in one direction, IPv4 and IPv6 apart. Any other quota shows as a refusal.


def arrange(
    target: Target, live: Live[Rule], admitted: Sequence[Change[Rule]], withheld: Sequence[Change[Rule]]
) -> list[Step[Rule]]:
    access = [each for each in admitted if each.alters_access]
    gains = [each for each in (*access, *withheld) if each.after and each.alters_access]

    def step(changes: Sequence[Change[Rule]]) -> Step[Rule]:
        needs = {gain.key for gain in gains for each in changes if _stands_in_for(each, gain)}
        return Step(changes, frozenset(needs - {each.key for each in changes}))

    # Edits that stand in for each other have no safe order, but one call makes them all at once.
    edits = connected([each for each in access if each.before and each.after], _stands_in_for)
    return [
        *(step([each]) for each in access if not each.before),
        *(step(group) for group in edits),
        *(step([each]) for each in access if not each.after),
        *_labels([each for each in admitted if not each.alters_access]),
    ]


def in_one_edit(
    live: Live[Rule], restore: Change[Rule], removal: Change[Rule], was_refused: bool
) -> Change[Rule] | None:
    """In a full group the restore needs the removal's room, and the removal waits for the restore."""
    wanted, found = restore.after, removal.before
    if not (wanted and found and found.item.can_become(wanted.item) and _stands_in_for(removal, restore)):
        return None
    is_ipv6 = wanted.item.peer_kind == "ipv6"
    rules = (each.item for each in live.described if each.item.direction == wanted.item.direction)
    if not was_refused and sum((each.peer_kind == "ipv6") == is_ipv6 for each in rules) < USUAL_QUOTA:
        return None
    return Change("changed", found, replace(wanted, id=found.id), restore.claim)


def _stands_in_for(change: Change[Rule], gain: Change[Rule]) -> bool:
    """Whether the rule that `change` takes away may be carrying traffic that `gain` is to allow."""
    return bool(change.before and gain.after and change.before.item.may_overlap(gain.after.item))


def _labels(changes: Sequence[Change[Rule]]) -> list[Step[Rule]]:
    """Rules that need the same tags share a call."""
    alike: dict[object, list[Change[Rule]]] = defaultdict(list)
    for change in changes:
        alike[change.drift, frozenset(change.tags_to_set.items()), frozenset(change.tags_to_drop)].append(
            change
        )
    return [Step(group) for group in alike.values()]
