"""The digest: all sources' statements by target, with what they said before."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from netmend.clouds.store import Record, Store, damaged, encode
from netmend.kinds.registry import AnyItem
from netmend.model.claims import NEVER, Claim, Moment, Parent, Statement, Tag
from netmend.model.items import Item
from netmend.model.targets import ANYWHERE, Place
from netmend.model.text import DAY

KEY = "digest.json"
MEMORY = 30 * DAY  # for how long a value is remembered once nothing has or claims it


class Entry(Struct, frozen=True, omit_defaults=True):
    """Every statement about one id."""

    parents: Sequence[Parent] = ()
    claims: Sequence[Claim[AnyItem]] = ()
    tags: Sequence[Tag] = ()
    parent_left: Moment = NEVER  # when the last state stopped holding the target's own resource

    @property
    def holders(self) -> list[Parent]:
        """The states' resources for the target itself."""
        return [each for each in self.parents if each.origin == "standalone" and each.status != "deposed"]

    @property
    def statements(self) -> list[Statement]:
        return [*self.parents, *self.claims, *self.tags]

    @property
    def is_named(self) -> bool:
        return any(
            each.status in ("current", "tainted") for some in (self.parents, self.claims) for each in some
        )

    def lacks(self, item: Item) -> bool:
        """Whether a state has the target, but not this value."""
        return bool(self.holders) and all(
            each.item != item or each.status == "former" for each in self.claims
        )

    @property
    def disputed_tags(self) -> set[str]:
        values = {tag.key: tag.value for tag in self.tags}
        return {tag.key for tag in self.tags if tag.value != values[tag.key]}

    @property
    def agreed_tags(self) -> dict[str, str]:
        disputed = self.disputed_tags
        return {tag.key: tag.value for tag in self.tags if tag.key not in disputed}

    @property
    def place(self) -> Place:
        place = ANYWHERE
        for parent in sorted(self.parents, key=lambda each: each.origin != "yaml"):
            place = place.filled_from(parent.place)
        for claim in () if place.is_known else self.claims:
            place = place.filled_from(claim.place)
        return place


class Source(Struct, frozen=True, omit_defaults=True):
    etag: str
    reader: str | int  # `registry.READER` when it was read. Format 1 had a number.
    ids: Sequence[str] = ()
    written: float = 0
    changed: Sequence[str] = ()  # the ids whose statements the last read changed
    selected_kinds: Sequence[str] = ()  # the kinds whose selectors the last read changed
    skipped: Mapping[str, int] = {}
    error: str = ""  # if set, its statements are those of the last good read
    is_foreign: bool = False  # YAML of some other tool's, which a prefix or a folder happens to hold
    retry: bool = False  # the error may pass without the source changing


class Digest(Record, frozen=True, kw_only=True):
    FORMAT: ClassVar[int] = 2

    matched: Sequence[str] = ()  # the entries of `sources` that have stood for something
    sources: Mapping[str, Source] = {}
    # Decoded on demand, so that an event's cost does not grow with the estate.
    entries: Mapping[str, Raw] = {}
    retired: Mapping[str, float] = {}  # since when an entry has held only former claims
    selectors: Sequence[str] = ()
    holders: Mapping[str, Sequence[str]] = {}  # by shared key, the targets that claim it
    version: int = 2

    @classmethod
    def upgraded(cls, body: bytes, version: int) -> Self:
        old = msgspec.json.decode(body, type=cls)
        entries = {name: Raw(encode(_entry_from_format_1(name, raw))) for name, raw in old.entries.items()}
        return replace(old, entries=entries, version=cls.FORMAT)

    def entry(self, entry_id: str) -> Entry:
        raw = self.entries.get(entry_id)
        try:
            return _decode(raw) if raw else _EMPTY
        except msgspec.MsgspecError:
            raise damaged(f"The entry for {entry_id} in {KEY}") from None


_EMPTY = Entry()
_decode = msgspec.json.Decoder(Entry).decode


def read(store: Store) -> Digest:
    """As the last run left it, for commands that must work without the sources."""
    return store.read(KEY, Digest).record or Digest()


def _entry_from_format_1(entry_id: str, raw: Raw) -> Entry:
    fields = msgspec.json.decode(raw, type=dict[str, list[dict[str, Any]]])
    for parent in (each for each in fields.get("parents", ()) if each.get("selector")):
        parent["selects"] = entry_id.removeprefix("?").partition(" ")[0]  # only the id said which kind
    for claim in fields.get("claims", ()):
        claim["arrival"] = {"predates_evidence": True} if claim.get("revised") else None
        claim["left"] = [claim.get("left_state", 0)] * 2
    return msgspec.convert(fields, Entry)
