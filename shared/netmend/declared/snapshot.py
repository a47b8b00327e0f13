"""All sources as one declaration, at one moment."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache

from msgspec.structs import replace

from netmend.config import Config
from netmend.declared import grading, selectors
from netmend.declared.locks import EVERY_SOURCE, Lock
from netmend.declared.sources import Listing, covers, is_yaml
from netmend.kinds.registry import KINDS, yaml_key_of
from netmend.model.claims import Claim, Declared, Graded, Parent, Regrade, as_graded
from netmend.model.items import Labels
from netmend.model.targets import Place, Target
from netmend.records.digest import Digest, Entry


class Snapshot:
    """Without a `listing`, it is the digest as stored. That may be stale, so it never justifies a write."""

    def __init__(self, digest: Digest, config: Config, listing: Listing | None = None) -> None:
        self.digest = digest
        self.config = config
        self.is_checked = listing is not None
        self.entry: Callable[[str], Entry] = cache(digest.entry)

        unlisted = listing.problems if listing else {}
        self.problems = {url: each.error for url, each in digest.sources.items() if each.error} | unlisted
        hidden = [url for entry in unlisted for url in digest.sources if covers(entry, url)]
        self.unreadable = {*self.problems, *hidden} - {config.lock_table or ""}
        self.locks = listing.locks if listing else []

    @property
    def lacks_yaml(self) -> bool:
        """YAML overrides state, so while some is unreadable no claim is certain."""
        return any(map(is_yaml, self.unreadable))

    def targets(self, kind: str = "") -> list[Target]:
        """Those that a source names by id, in the place that it gives."""
        found = (self.target(each) for each in self.digest.entries if kind in ("", _kind_name(each)))
        return list(filter(None, found))

    def target(self, target_id: str) -> Target | None:
        kind = _kind_name(target_id)
        entry = self.entry(target_id) if kind else Entry()
        return Target(kind, target_id, entry.place) if entry.is_named else None

    def selectors(self, kind: str, place: Place) -> list[Parent]:
        parents = (parent for each in self.digest.selectors for parent in self.entry(each).parents)
        return [each for each in parents if each.selects == kind and each.place.agrees_with(place)]

    def holders_of(self, key: str) -> Sequence[str]:
        return self.digest.holders.get(key, ())

    def declared(
        self,
        target: Target,
        labels: Labels | None = None,
        regrade: Regrade = as_graded,
    ) -> Declared:
        def grade(parents: Sequence[Parent], claims: Sequence[Claim]) -> list[Graded]:
            return list(map(regrade, grading.grade(parents, claims, self.config, self.unreadable)))

        parents, claims = self._statements(target, labels)
        graded = grade(parents, claims)

        @cache
        def of_other(holder: str) -> list[Graded]:
            return grade(self.entry(holder).parents, self.entry(holder).claims)

        def elsewhere(key: str) -> list[Graded]:
            others = (
                each for holder in self.holders_of(key) if holder != target.id for each in of_other(holder)
            )
            return [each for each in others if each.claim.item.key == key and each.grade != "shadow"]

        shared = {claim.item.key for claim in claims if claim.item.is_shared}
        verdicts = grading.verdicts([*graded, *(each for key in shared for each in elsewhere(key))])
        return Declared(
            target.id,
            parents,
            graded,
            {key: each for key, each in verdicts.items() if each.claim.target == target.id},
            is_claimed=lambda key: key in verdicts or bool(elsewhere(key)),
            claimed_on=lambda other: [each.claim.item for each in of_other(other) if each.grade != "shadow"],
            tags_on=lambda cloud_id: self.entry(cloud_id).agreed_tags,
        )

    def sources_behind(self, target: Target, item_ids: Iterable[str]) -> Mapping[str, str]:
        """The ETag of every source that has a say in the target or in these items of it."""
        claims = self.entry(target.id).claims
        ids = {target.id, *item_ids, *(claim.cloud_id for claim in claims)}
        ids.update(
            each for claim in claims if claim.item.is_shared for each in self.holders_of(claim.item.key)
        )
        ids.update(parent.target for parent in self.selectors(target.kind, target.place))
        urls = {
            each.source
            for entry_id in ids & self.digest.entries.keys()
            for each in self.entry(entry_id).statements
        }
        return {url: self.digest.sources[url].etag for url in urls if url in self.digest.sources}

    def locks_on(self, urls: Collection[str]) -> list[Lock]:
        return [
            lock
            for lock in self.locks
            if lock.source == EVERY_SOURCE or any(covers(lock.source, url) for url in urls)
        ]

    def _statements(self, target: Target, labels: Labels | None) -> tuple[list[Parent], list[Claim]]:
        entry, bind = self.entry(target.id), KINDS[target.kind].bind
        parents, claims = list(entry.parents), list(entry.claims)
        for parent in self.selectors(target.kind, target.place):
            if labels and selectors.selects(parent.selector, labels):
                parents.append(parent)
                claims += (
                    replace(claim, target=target.id, item=bind(claim.item, target.id))
                    for claim in self.entry(parent.target).claims
                    if claim.source == parent.source
                )
        return parents, claims


def _kind_name(entry_id: str) -> str:
    found = yaml_key_of(entry_id)
    return found[0].name if found else ""
