"""What each piece of a run's work comes to."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from msgspec import Struct

from netmend.engine.locate.visits import Visit
from netmend.errors import CloudError, Contended, NetmendError, TryAgain
from netmend.model.changes import RETRY_SECONDS, Signature
from netmend.model.findings import Finding
from netmend.model.targets import Pointer, Request
from netmend.records.digest import Entry
from netmend.records.ledger import HandBack


class Later(Struct, frozen=True):
    """Work that is to come back through the queue."""

    request: Request
    pointer: Pointer
    delay: float


class Outcome(Struct, frozen=True, kw_only=True):
    findings: Sequence[Finding] = ()
    news: Sequence[Finding] = ()  # the findings that nobody has been told of
    planned: Collection[Signature] = ()
    hand_backs: Sequence[HandBack] = ()
    errors: Sequence[str] = ()
    failed: Collection[Request] = ()  # these have to be delivered again
    answered: Collection[Request] = ()  # events that need no second read
    later: Sequence[Later] = ()
    pruned: Mapping[str, tuple[Entry, Entry]] = {}  # entries of the digest, with and without spent history
    is_worth_another_round: bool = False  # at once, from a fresh read
    checked: int = 0  # targets
    unread: int = 0  # targets for which there was no time


def put_off(visits: Iterable[Visit], delay: float) -> list[Later]:
    """Queue each event whole. Nothing has stored who made the change, so a bare follow-up would lose that."""
    return [
        Later(each.request, visit.pointer(each.touched), delay) for visit in visits for each in visit.triggers
    ]


def out_of_time(visits: Sequence[Visit], has_queue: bool) -> Outcome:
    failed = () if has_queue else [request for visit in visits for request in visit.requests]
    return Outcome(later=put_off(visits, 0), failed=failed, unread=len(visits))


def failure(visits: Sequence[Visit], error: NetmendError, has_queue: bool) -> Outcome:
    is_passing = isinstance(error, Contended | TryAgain) or (
        isinstance(error, CloudError) and error.fault == "transient"
    )
    if is_passing and has_queue:
        return Outcome(errors=[str(error)], later=put_off(visits, RETRY_SECONDS))
    return Outcome(errors=[str(error)], failed=[request for visit in visits for request in visit.requests])
