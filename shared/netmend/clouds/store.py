"""netmend's own records: versioned JSON, changed only by compare-and-swap."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, Generic, Literal, Self, TypeAlias, TypeVar

import msgspec

from netmend.clouds.storage import Storage, Stored
from netmend.errors import CloudError, Contended, DamagedRecord

ATTEMPTS = 12

Saving: TypeAlias = Literal["always", "if_allowed", "never"]  # a plan needs only the right to read
T = TypeVar("T")

encode = msgspec.json.Encoder(order="deterministic").encode


class Record(msgspec.Struct, frozen=True, kw_only=True):
    FORMAT: ClassVar[int] = 1  # a record with a later format also gives it as the default of `version`

    version: int = 1

    @property
    def is_spent(self) -> bool:
        """Whether it no longer says anything, and so is deleted and not written."""
        return False

    @classmethod
    def upgraded(cls, body: bytes, version: int) -> Self:
        """Read a record of an earlier format."""
        raise NotImplementedError


class _Header(msgspec.Struct):
    version: int


RecordT = TypeVar("RecordT", bound=Record)


class Revision(msgspec.Struct, Generic[RecordT], frozen=True):
    record: RecordT | None
    etag: str = ""
    is_outdated: bool = False  # it is stored in an earlier format


class Store:
    """Remembers the last revision of each record, which makes a read a 304 and an update one call."""

    def __init__(self, storage: Storage, root: str) -> None:
        self._storage = storage
        self.root = root.rstrip("/") + "/"
        self._seen: dict[str, Revision[Any]] = {}

    def read(self, key: str, shape: type[RecordT]) -> Revision[RecordT]:
        seen: Revision[RecordT] = self._seen.get(key, Revision(None))
        stored = self._storage.get(self.root + key, unless=seen.etag)
        if stored is None:
            self._seen.pop(key, None)
            return Revision(None)
        if stored.etag != seen.etag:
            seen = self._seen[key] = self._decode(key, stored, shape)
        return seen

    def write(self, key: str, record: RecordT, *, expected: str) -> Revision[RecordT]:
        if record.is_spent:
            if expected:
                self._storage.delete(self.root + key, expected=expected)
            self._seen.pop(key, None)
            return Revision(None)
        etag = self._storage.put(self.root + key, encode(record), expected=expected)
        written = self._seen[key] = Revision(record, etag)
        return written

    def update(self, key: str, empty: RecordT, change: Callable[[RecordT], RecordT]) -> RecordT:
        """Apply `change` to the current record. It may be called again, and its last result stands.

        The first try assumes that the record is as last seen, or absent. The write's condition checks that.
        """
        revision: Revision[RecordT] = self._seen.get(key, Revision(None))
        is_fresh = False
        for _ in range(ATTEMPTS):
            current = revision.record or empty
            changed = change(current)
            if changed != current and (revision.etag or not changed.is_spent):
                try:
                    self.write(key, changed, expected=revision.etag)
                    return changed
                except Contended:
                    pass
            elif is_fresh:
                return changed
            revision, is_fresh = self.read(key, type(empty)), True
        raise Contended(f"{self.root}{key} keeps being changed by other writers; try again")

    def decide(
        self, key: str, empty: RecordT, saving: Saving, choose: Callable[[RecordT], tuple[RecordT, T]]
    ) -> T:
        """`update`, for a change that also gives an answer. The answer stands even if it may not be saved."""
        answers = []

        def change(current: RecordT) -> RecordT:
            revised, answer = choose(current)
            answers.append(answer)
            return revised

        if saving != "never":
            try:
                self.update(key, empty, change)
                return answers[-1]
            except CloudError as error:
                if error.fault != "denied" or saving == "always":
                    raise
        return choose(self.read(key, type(empty)).record or empty)[1]

    def forget(self, key: str) -> None:
        """For a record that will not be needed again, so that a warm function does not grow."""
        self._seen.pop(key, None)

    def keys(self, folder: str) -> list[str]:
        urls = (each.url for each in self._storage.list(self.root + folder))
        return [url.removeprefix(self.root) for url in urls if url.endswith(".json")]

    def _decode(self, key: str, stored: Stored, shape: type[RecordT]) -> Revision[RecordT]:
        body, current = stored.body, shape.FORMAT
        try:
            # `encode` puts the version last, so a large record need not be parsed twice to find it.
            is_current = body.endswith(b',"version":%d}' % current)
            version = current if is_current else msgspec.json.decode(body, type=_Header).version
            if version == current:
                return Revision(msgspec.json.decode(body, type=shape), stored.etag)
            if 0 < version < current:
                return Revision(shape.upgraded(body, version), stored.etag, is_outdated=True)
        except (msgspec.MsgspecError, ValueError, RecursionError):
            raise damaged(self.root + key) from None
        raise DamagedRecord(
            f"{self.root}{key} has format {version}, and this release reads up to {current}. Upgrade netmend."
        )


@contextmanager
def passing_over_damage(errors: list[str]) -> Iterator[None]:
    """For work on many records, of which one must not stop the rest."""
    try:
        yield
    except DamagedRecord as error:
        errors.append(str(error))


def damaged(url: str) -> DamagedRecord:
    return DamagedRecord(f"{url} is damaged, and was left as it is. Restore an earlier version of it.")
