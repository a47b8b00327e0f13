"""What later grading needs to know of today's drift, and when a former claim can go."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from netmend.engine.decide.decision import Decision
from netmend.model.changes import Change
from netmend.model.claims import Claim
from netmend.model.items import Item
from netmend.records.digest import MEMORY, Entry
from netmend.records.ledger import Ledger, Mark


def drifted_values(decision: Decision) -> Iterator[Item]:
    """The live values that are judged to be drift. One that state had before may be wanted again."""
    declared, snapshot = decision.declared, decision.observation.snapshot

    def was_in_state(item: Item) -> bool:
        if item.home is None or item.home == declared.id:
            shadow = declared.shadow_of(item)
            return shadow is not None and shadow.doubt != "mirror"  # a mirror lists whatever is live
        return any(claim.item == item for claim in snapshot.entry(item.home).claims)

    for change in _judged(decision.changes):
        if change.before and change.drift in ("changed", "undeclared"):
            verdict = declared.verdicts.get(change.key) if change.drift == "changed" else None
            if (verdict and verdict.grade == "trusted") or not was_in_state(change.before.item):
                yield change.before.item


def remember(ledger: Ledger, decision: Decision, mended: Iterable[Change]) -> Ledger:
    observation, now = decision.observation, decision.now
    live = {each.item for each in observation.described}
    claimed = {each.claim.item for each in decision.declared.claims if each.claim.status != "former"}
    ours = (item for item in drifted_values(decision) if item.home in (None, observation.target.id))
    judged = {**dict.fromkeys(ours, now), **_recent(ledger.judged, live | claimed, now)}

    missing = (each.after for each in _judged(decision.changes) if each.drift != "undeclared")
    lost = {**{each.item: now for each in missing if each}, **_recent(ledger.lost, claimed, now)}
    back = (live & claimed) | {each.after.item for each in mended if each.after}
    return replace(
        ledger,
        judged=marks(judged),
        lost=marks({value: time for value, time in lost.items() if value not in back}),
        notices=[each for each in ledger.notices if now - each.time < MEMORY] or (),
    )


def without_spent_formers(entry: Entry, decision: Decision, ledger: Ledger) -> Entry:
    """A former claim stays while it keeps a mirror from being restored, or a wanted item from removal."""
    observation, declared = decision.observation, decision.declared
    if observation.locks or any(each.is_waiting for each in decision.changes):
        return entry
    if any(each.doubt == "absorbed" for each in declared.claims):
        return entry  # putting it right by hand brings a former value back
    present = {each.item for each in observation.described}
    present |= {claim.item for claim in entry.claims if claim.status != "former"}

    judged = {each.item: each.time for each in ledger.judged}

    def is_needed(former: Claim) -> bool:
        # Its resource may come back at this address, having absorbed drift that is live now.
        drifted = (each.item for each in observation.described if each.item.section == former.item.section)
        return (
            former.item in present
            or any(each.item == former.item for each in ledger.lost)
            or any(judged.get(item, 0) >= former.left_state for item in drifted)
            or (has_vanished(former, entry) and decision.now - former.left_state < MEMORY)
        )

    by_address: dict[tuple[str, str], list[Claim]] = defaultdict(list)
    for claim in entry.claims:
        if claim.status == "former":
            by_address[claim.source, claim.address].append(claim)
    spent = {address for address, formers in by_address.items() if not any(map(is_needed, formers))}
    kept = [
        each for each in entry.claims if each.status != "former" or (each.source, each.address) not in spent
    ]
    return replace(entry, claims=kept) if spent else entry


def has_vanished(claim: Claim, entry: Entry) -> bool:
    """Whether a resource that is still in state has lost this field's value, and nothing else gives one."""
    return (
        claim.status == "former"
        and not claim.item.is_listed
        and any((each.source, each.address) == (claim.source, claim.address) for each in entry.parents)
        and all(each.status == "former" for each in entry.claims if each.item.key == claim.item.key)
    )


def _judged(changes: Iterable[Change]) -> Iterator[Change]:
    return (each for each in changes if each.concerns_access and not each.is_waiting)


def _recent(known: Iterable[Mark], wanted: set[Item], now: float) -> dict[Item, float]:
    return {each.item: each.time for each in known if each.item in wanted or now - each.time < MEMORY}


def marks(times: Mapping[Item, float]) -> Sequence[Mark]:
    return [Mark(item, times[item]) for item in sorted(times, key=repr)] or ()


def with_drift(ledger: Ledger, values: Iterable[Item], time: float) -> Ledger:
    known = {each.item: each.time for each in ledger.judged}
    return replace(ledger, judged=marks(dict.fromkeys(values, time) | known))
