"""The comparison that all kinds share: pair claims and live items by key."""

import json
from collections.abc import Callable, Iterable, Mapping

from msgspec.structs import replace

from netmend.model.changes import Change, Hold
from netmend.model.claims import Declared, Graded
from netmend.model.items import Described, ItemT
from netmend.model.text import quoted

NOT_OWNED = Hold(
    "reported",
    "parent_not_declared",
    "Not removed, because no source holds the resource itself. Add the state that does to `sources`.",
)
DESCRIPTION_ONLY = Hold(
    "reported", "description_only", "Only the description differs, and that is not worth a write here."
)


def diff(
    declared: Declared[ItemT],
    present: Iterable[Described[ItemT]],
    *,
    links: Mapping[str, str] = {},
    desired: Callable[[Graded[ItemT], Described[ItemT] | None], Described[ItemT]] | None = None,
) -> list[Change[ItemT]]:
    """`links` pairs a claim's key with another live key. `desired` gives what an item should be like."""
    live = {each.item.key: each for each in present}
    changes = []
    for key, verdict in declared.verdicts.items():
        before = live.pop(links.get(key, key), None)
        if change := _judge(verdict, before, (desired or as_claimed)(verdict, before)):
            changes.append(change)
    extras = (each for each in live.values() if each.item.is_listed and declared.manages(each.item.section))
    changes += [_undeclared(declared, each) for each in extras]
    return sorted(changes, key=lambda change: change.key)


def as_claimed(verdict: Graded[ItemT], before: Described[ItemT] | None) -> Described[ItemT]:
    claim = verdict.claim
    if before is None:
        return claim.described()
    unmanaged = claim.description is None or (verdict.grade != "trusted" and claim.item == before.item)
    peer_account = claim.peer_account or (before.peer_account if claim.item == before.item else "")
    description = before.description if unmanaged else claim.description
    return Described(claim.item, before.id, description or "", before.tags, peer_account)


def report_descriptions(changes: Iterable[Change[ItemT]]) -> list[Change[ItemT]]:
    """For kinds whose descriptions cannot be changed in place."""
    return [
        each.held(DESCRIPTION_ONLY) if each.drift == "changed" and not each.alters_access else each
        for each in changes
    ]


def conflict(verdict: Graded[ItemT], before: Described[ItemT] | None) -> Change[ItemT]:
    claim, rival = verdict.claim, verdict.rival
    said = " but ".join(
        f"{each.source}#{each.address} declares {each.item}" for each in (claim, rival) if each
    )
    hold = Hold("held", "claims_disagree", f"{said}. Withdraw one, or settle it in YAML.")
    return Change("conflict", before, claim.described(), claim, hold, rival=rival)


def _judge(
    verdict: Graded[ItemT], before: Described[ItemT] | None, after: Described[ItemT]
) -> Change[ItemT] | None:
    claim = verdict.claim
    if verdict.rival:
        return conflict(verdict, before)
    if before is None:
        return Change("missing", None, after, claim, _doubt(verdict))
    if before.item != after.item:
        return Change("changed", before, after, claim, _doubt(verdict))
    if verdict.doubt == "absorbed":
        return Change("conflict", before, before, claim, _doubt(verdict))
    if before.description != after.description:
        return Change("changed", before, after, claim)
    return Change("untagged", before, after, claim) if before.tags != after.tags else None


def _undeclared(declared: Declared[ItemT], described: Described[ItemT]) -> Change[ItemT]:
    change = Change("undeclared", described, None)
    if shadow := declared.shadow_of(described.item):
        why = {
            "former": "it has left state, which also happens when an apply fails or a refresh misses it",
            "deposed": "Terraform has yet to destroy it",
            "replaced": "state still lists it, though YAML replaces that list",
        }.get(shadow.doubt or "", "state mirrors it, and cannot say whether anyone wants it")
        hold = Hold("reported", "shadow_claim", f"Never removed: {why}. Declare it, or remove it by hand.")
        return replace(change, claim=shadow.claim, kept=hold)
    return change if declared.owns(described.item.section) else replace(change, kept=NOT_OWNED)


def _doubt(verdict: Graded[ItemT]) -> Hold | None:
    hint = way_out(verdict)
    match verdict.doubt:
        case "untrusted_inline" | "tainted" | "absorbed" | "unreadable_source" as reason:
            return Hold("held", reason, hint)
    return None


def way_out(verdict: Graded[ItemT]) -> str:
    """Why an unverified claim is not acted on, and what would change that."""
    claim = verdict.claim
    match verdict.doubt:
        case "untrusted_inline":
            return (
                "State cannot tell a rule that is written inline from one that it only mirrors. If these are "
                f"written inline, add to the config: trust_inline: [{json.dumps(claim.address)}]"
            )
        case "tainted":
            return "The resource is tainted, so Terraform is about to replace it. Apply, or untaint it."
        case "absorbed":
            return (
                "State took this value on after netmend had judged it to be drift, as a refresh does. Apply "
                f"Terraform to put it right or, if it is wanted, run: netmend resume {quoted(claim.target)}"
            )
        case "unreadable_source":
            return "A source cannot be read, so this claim may be out of date. Run: netmend check"
    return ""
