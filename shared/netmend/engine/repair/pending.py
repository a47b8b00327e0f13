"""Journal entries that an earlier run left open, because it crashed or its reads lagged."""

from collections.abc import Callable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from netmend.clouds.store import Store
from netmend.engine.decide import evidence
from netmend.engine.decide.decision import UNCONFIRMED
from netmend.engine.repair.verify import verified
from netmend.model.changes import Hold
from netmend.model.items import Live
from netmend.model.text import MINUTE
from netmend.records import journal
from netmend.records.journal import JournalEntry, Line
from netmend.records.ledger import Ledger, Repair

LAG_SECONDS = MINUTE  # for how long reads may fail to show a write

_NO_EFFECT = Hold(
    "failed",
    "no_effect",
    "No read has shown this write. Its run may have stopped first, or it was changed back at once.",
)


class Revisited(Struct, frozen=True):
    entry: JournalEntry
    confirmed: Sequence[Line]  # those that this read has shown to be made


def revisit(
    store: Store, entry_id: str, live: Live | None, now: float, annotate: Callable[[Line], Line]
) -> Revisited | None:
    """None if the run stopped before it wrote the entry, and so before it wrote to the cloud."""
    stored = store.read(journal.key_of(entry_id), JournalEntry)
    store.forget(journal.key_of(entry_id))
    if not (entry := stored.record):
        return None
    otherwise = UNCONFIRMED if now - entry.time < LAG_SECONDS else _NO_EFFECT
    lines, closed = [], []
    for line in entry.lines:
        if line.is_unconfirmed:
            line = verified(line, otherwise, entry.target, live)
            line = annotate(line) if line.is_made else line
            closed += [] if line.is_unconfirmed else [line]
        lines.append(line)
    entry = replace(entry, lines=lines)
    if closed:
        journal.write(store, entry, expected=stored.etag)
    return Revisited(entry, [each for each in closed if each.is_made])


def accounted(current: Ledger, entry: JournalEntry) -> Ledger:
    """Count an entry's writes against their items, and keep it pending while any is in doubt."""
    tried = [
        line for line in entry.lines if line.is_made or line.finding.reason in ("unconfirmed", "no_effect")
    ]
    if any(line.is_unconfirmed for line in entry.lines):
        current = replace(current, pending=[*current.pending, entry.id])
    if entry.undoes or not tried:
        return current
    # A run that crashed did not note that what it took away was drift, so that is noted from its entry.
    changes = [line.change for line in tried if line.change.concerns_access and not line.change.kept]
    found = (each.before.item for each in changes if each.before)
    current = evidence.with_drift(
        current, (each for each in found if each.home in (None, entry.target.id)), entry.time
    )
    repair = Repair(entry.time, [line.change.key for line in tried])
    return replace(current, repairs={**current.repairs, entry.id: repair})
