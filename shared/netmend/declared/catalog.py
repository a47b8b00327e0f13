"""Keeps the digest in step with the sources."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from msgspec.structs import replace

from netmend.clouds.access import Clouds
from netmend.clouds.storage import Listed, check_size
from netmend.clouds.store import ATTEMPTS, Revision, Saving, Store
from netmend.config import Config, is_s3
from netmend.declared import revision, state
from netmend.declared.declarations import is_foreign, read_declaration
from netmend.declared.snapshot import Snapshot
from netmend.declared.sources import Listing, covers, is_yaml, list_sources
from netmend.errors import CloudError, Contended, InvalidInput, TryAgain, located
from netmend.kinds.registry import READER
from netmend.model import documents
from netmend.model.claims import Statement
from netmend.records import digest
from netmend.records.digest import Digest, Entry, Source

_NOTHING_THERE = (
    "no state or YAML file is there, or it is excluded. netmend reads state, and not .tf files: give the "
    "state's s3:// URL, or a file from `terraform state pull`"
)


class Catalog:
    """Lives for one run. Unless it `migrates`, it saves nothing over an earlier release's digest."""

    def __init__(
        self, clouds: Clouds, config: Config, store: Store, saving: Saving, *, migrates: bool = False
    ) -> None:
        self._clouds = clouds
        self._config = config
        self._store = store
        self._saving = saving
        self._migrates = migrates
        self._revision: Revision[Digest] = Revision(None)
        self._snapshot: Snapshot | None = None
        self.changed = revision.Changed()  # by this run

    @property
    def snapshot(self) -> Snapshot:
        """The latest. The first use reads the digest."""
        if self._snapshot is None:
            self._revision = self._store.read(digest.KEY, Digest)
            self._snapshot = Snapshot(self._digest, self._config)
            # No event tells of a changed file, or of an edit to `sources`.
            if list(self._digest.matched) != self._config.sources or not all(
                map(is_s3, self._config.sources)
            ):
                return self.check()
        return self._snapshot

    @property
    def must_leave_store(self) -> bool:
        """Whether the store is an earlier release's, whose functions would stop at a record of this one."""
        return self._revision.is_outdated and not self._migrates

    def checked(self) -> Snapshot:
        return self.snapshot if self.snapshot.is_checked else self.check()

    def check(self) -> Snapshot:
        """List the locks and the sources now, and read whichever has changed."""
        if self._snapshot is None:
            self._revision = self._store.read(digest.KEY, Digest)
        for _ in range(ATTEMPTS):
            listing = list_sources(self._clouds, self._config)
            matched = self._matched(listing)
            if any(self._due(listing)) or list(self._digest.matched) != matched:
                # Another worker may have read them already, or newer ones than this listing shows.
                stored = self._revision if self._saving == "never" else self._store.read(digest.KEY, Digest)
                if stored.etag != self._revision.etag:
                    self._revision = stored
                    continue
                try:
                    self._refresh(listing, matched)
                except Contended:
                    continue
            self._snapshot = Snapshot(self._digest, self._config, listing)
            return self._snapshot
        raise TryAgain("The sources keep changing while they are being read.")

    def replace_entries(self, entries: Mapping[str, tuple[Entry, Entry]]) -> None:
        """Swap each old entry for the new, unless it has changed. A later run will try again."""
        revised = {key: new for key, (old, new) in entries.items() if self._digest.entry(key) == old}
        if revised:
            with suppress(Contended, CloudError, TryAgain):
                self._save(revision.with_entries(self._digest, revised))

    @property
    def _digest(self) -> Digest:
        return self._revision.record or Digest()

    def _matched(self, listing: Listing) -> list[str]:
        """A prefix may run empty, but a name that stands for nothing is a mistake."""
        for entry in self._config.sources:
            is_emptied = entry in self._digest.matched and entry not in self._digest.sources
            if not is_emptied and not any(covers(entry, url) for url in listing.files):
                listing.problems.setdefault(entry, f"{entry}: {_NOTHING_THERE}")
        return [
            each
            for each in self._config.sources
            if each not in listing.problems or each in self._digest.matched
        ]

    def _due(self, listing: Listing) -> tuple[list[Listed], list[str]]:
        """The sources to read, and those that have gone."""
        known = self._digest.sources

        def is_current(listed: Listed) -> bool:
            record = known.get(listed.url, Source("", ""))
            return (record.etag, record.reader, record.retry) == (listed.etag, READER, False)

        unlisted = known.keys() - listing.files.keys()
        gone = [url for url in unlisted if not any(covers(entry, url) for entry in listing.problems)]
        return [each for each in listing.files.values() if not is_current(each)], gone

    def _refresh(self, listing: Listing, matched: list[str]) -> None:
        due, gone = self._due(listing)
        records = {url: record for url, record in self._digest.sources.items() if url not in gone}
        readings: dict[str, Sequence[Statement]] = dict.fromkeys(gone, ())
        for listed in due:
            old = records.get(listed.url, Source("", READER))
            try:
                reading = self._read(listed, may_be_foreign=self._may_be_foreign(listed.url))
                readings[listed.url] = reading.statements if reading else ()
                records[listed.url] = Source(
                    listed.etag,
                    READER,
                    written=int(listed.modified),
                    skipped=reading.skipped if reading else {},
                    is_foreign=reading is None,
                )
            except (InvalidInput, CloudError) as error:
                retry = isinstance(error, CloudError)
                if not (retry and old.retry and old.etag == listed.etag):
                    records[listed.url] = Source(listed.etag, READER, old.ids, error=str(error), retry=retry)
        revised, changed = revision.revise(self._digest, records, readings, self._clouds.now())
        if records != self._digest.sources or matched != list(self._digest.matched):
            self._save(replace(revised, matched=matched))
        self.changed |= changed

    def _may_be_foreign(self, url: str) -> bool:
        """Not if it is listed by name, or has declared anything."""
        known = self._digest.sources.get(url)
        return is_yaml(url) and url not in self._config.sources and not (known and known.ids)

    def _read(self, listed: Listed, *, may_be_foreign: bool) -> state.Reading | None:
        read, limit = state.read_state, state.MAX_BYTES
        if is_yaml(listed.url):
            read, limit = read_declaration, documents.MAX_BYTES
        with located(listed.url):
            check_size(listed.size, limit)
            stored = self._clouds.storage(listed.url).get(listed.url, limit=limit)
            if stored is None or (is_s3(listed.url) and stored.etag != listed.etag):
                raise Contended(f"{listed.url} has changed since it was listed")
            try:
                return read(stored.body, listed.url)
            except InvalidInput:
                if may_be_foreign and is_foreign(stored.body):
                    return None
                raise
            except Exception as error:  # its message is left out, because it may quote a secret
                fault = f"a fault in netmend's reader ({type(error).__name__})"
                raise InvalidInput(f"{fault}; report it, and `exclude` this source until then") from error

    def _save(self, revised: Digest) -> None:
        if self._saving != "never" and not self.must_leave_store:
            try:
                self._revision = self._store.write(digest.KEY, revised, expected=self._revision.etag)
                return
            except CloudError as error:
                if error.fault != "denied":
                    raise
                if self._saving == "always":
                    raise TryAgain(
                        f"The digest is stale until someone who may refresh it does. {error}"
                    ) from None
        self._revision = replace(self._revision, record=revised)
