"""What the config says to do with drift: `ignore`, and `undeclared`."""

from collections.abc import Sequence

from msgspec.structs import replace

from netmend.config import Config, Ignore, Undeclared
from netmend.model.changes import ACTOR_TAG, ADDRESS_TAG, OWN_TAGS, TAG_LENGTH, UNDECLARED_TAG, Change, Hold
from netmend.model.claims import Declared
from netmend.model.text import matches, matches_any, matches_path, timestamp
from netmend.records.ledger import Sighting

_POLICY = Hold(
    "reported", "policy", "No source declares it. Declare it, remove it by hand, or set `undeclared: remove`."
)


def without_ignored(
    target: str, changes: Sequence[Change], config: Config
) -> tuple[list[Change], list[Change]]:
    """The changes that stand, and those that are ignored."""
    standing: list[Change] = []
    ignored: list[Change] = []
    for change in changes:
        matching = [each for each in config.ignore if _matches(each, target, change)]
        change = _without_tags(change, [each.tag for each in matching if each.tag is not None])
        is_nothing = change.drift == "untagged" and change.before == change.after
        is_ignored = is_nothing or any(each.tag is None for each in matching)
        (ignored if is_ignored else standing).append(change)
        if is_ignored and change.drift == "undeclared" and (found := change.before):
            theirs = {key: value for key, value in found.tags.items() if not key.startswith(OWN_TAGS)}
            if theirs != found.tags:  # it was marked before it was ignored
                standing.append(Change("untagged", found, replace(found, tags=theirs)))
    return standing, ignored


def _matches(entry: Ignore, target: str, change: Change) -> bool:
    shared = (name for item in change.items if item.home for name in (item.key, item.home))
    if not any(matches_path(entry.target.strip().lower(), name.lower()) for name in (target, *shared)):
        return False
    claim, before = change.claim, change.before
    # Anyone can type a description, so the live one cannot excuse a change to a declared item.
    description = (
        before.description if before and change.drift == "undeclared" else claim and claim.description
    )
    given = (
        (entry.description, [description or ""]),
        (entry.address, [claim.address] if claim else []),
        (entry.item, [text for item in change.items for text in (str(item), item.key)]),
    )
    return all(pattern is None or any(matches(pattern, text) for text in texts) for pattern, texts in given)


def _without_tags(change: Change, patterns: Sequence[str]) -> Change:
    if not (patterns and change.before and change.after):
        return change
    tags = {key: value for key, value in change.after.tags.items() if not matches_any(patterns, key)}
    tags |= {key: value for key, value in change.before.tags.items() if matches_any(patterns, key)}
    return replace(change, after=replace(change.after, tags=tags))


def with_undeclared_policy(
    change: Change, declared: Declared, sighting: Sighting, policy: Undeclared
) -> Change:
    """Turn an undeclared item's removal into marking or reporting it, unless it may be removed."""
    found = change.before
    if change.drift != "undeclared" or not found or (policy == "remove" and not change.kept):
        return change
    kept = change.kept or _POLICY
    tags = {key: value for key, value in found.tags.items() if key != ADDRESS_TAG}
    if policy != "report":
        tags.setdefault(UNDECLARED_TAG, timestamp(sighting.since))
        if sighting.actor.identity:
            tags.setdefault(ACTOR_TAG, sighting.actor.identity[:TAG_LENGTH])
    # Even `report` takes a stale address tag off. Left on, it would link the item to the next claim at that
    # address, and the item would be edited to match that claim.
    may_tag = (policy != "report" or not change.claim) and found.item not in declared.tagged_by_terraform
    if may_tag and found.item.is_taggable and tags != found.tags:
        return replace(change, after=replace(found, tags=tags), kept=kept)
    return replace(change, after=None, hold=kept)
