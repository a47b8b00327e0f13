"""What sweeps have found in the other records, so that `status` and `log` need not read each of them."""

from collections.abc import Mapping, Sequence
from typing import Self

from msgspec import Struct

from netmend.clouds.store import Record, Store
from netmend.records.ledger import HandBack, Ledger

KEY = "summary.json"


class Held(Struct, frozen=True):
    target: str
    item: str
    reason: str
    hint: str


class Gist(Struct, frozen=True, omit_defaults=True):
    """What `status` shows of one ledger. It counts only while the ledger has this ETag."""

    etag: str
    since: int = 0  # when it was made, or its target last found to be declared
    holds: Sequence[Held] = ()
    hand_backs: Sequence[HandBack] = ()
    pack: str | None = None  # of the target's entry, if there is anything to show

    @classmethod
    def of(cls, target: str, etag: str, ledger: Ledger, now: float) -> Self:
        holds = [
            Held(target, each.of.key, each.hold.reason, each.hold.hint)
            for each in ledger.sightings
            if each.hold and each.hold.reason not in ("paused", "undone")  # the controls have those
        ]
        return cls(etag, int(now), holds or (), ledger.hand_backs or ())

    @property
    def is_shown(self) -> bool:
        return bool(self.holds or self.hand_backs)


class Summary(Record, frozen=True, kw_only=True):
    ledgers: Mapping[str, Gist] = {}  # by target
    journal_targets: Mapping[str, str] = {}  # by key, for the entries whose keys lack their target
    journal_listed: float = 0  # when `journal_targets` was last complete


def read(store: Store) -> Summary:
    return store.read(KEY, Summary).record or Summary()
