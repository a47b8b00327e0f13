"""Taking what some sources now say into the digest. Pure."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec import Raw, Struct
from msgspec.structs import replace

from netmend.clouds.store import encode
from netmend.declared.history import revised_entry
from netmend.model.claims import NEVER, Moment, Statement
from netmend.records.digest import MEMORY, Digest, Entry, Source


class Changed(Struct, frozen=True):
    ids: frozenset[str] = frozenset()
    selected_kinds: frozenset[str] = frozenset()  # those whose selectors were added, changed or withdrawn

    def __or__(self, other: "Changed") -> "Changed":
        return Changed(self.ids | other.ids, self.selected_kinds | other.selected_kinds)


def revise(
    digest: Digest, sources: Mapping[str, Source], readings: Mapping[str, Sequence[Statement]], now: float
) -> tuple[Digest, Changed]:
    """Take in what some sources now say, a deleted one nothing. Also gives what this changed."""
    said: dict[str, list[Statement]] = defaultdict(list)
    for statement in (each for statements in readings.values() for each in statements):
        said[statement.target].append(statement)
    before = {each for url in readings if url in digest.sources for each in digest.sources[url].ids}

    # A source that comes back, or a mirror that is added later, must still meet the former claims.
    entries = {each: Entry() for each, since in digest.retired.items() if now - since >= MEMORY}
    moments = {url: Moment(now, sources[url].written if url in sources else int(now)) for url in readings}
    changed: dict[str, list[str]] = defaultdict(list)
    selected: dict[str, set[str]] = defaultdict(set)
    for entry_id in sorted(before | said.keys()):
        old = digest.entry(entry_id)
        entries[entry_id] = new = revised_entry(old, said[entry_id], moments)
        for url in {each.source for each in (*old.statements, *new.statements)} & readings.keys():
            if _said_by(old, url) != _said_by(new, url):
                changed[url].append(entry_id)
                selected[url].update(each.selects for each in (*old.parents, *new.parents) if each.selects)

    records = dict(sources)
    for url in readings.keys() & sources.keys():
        ids = sorted({each.target for each in readings[url]})
        records[url] = replace(
            sources[url], ids=ids, changed=changed[url], selected_kinds=sorted(selected[url])
        )
    in_all = Changed(frozenset().union(*changed.values()), frozenset().union(*selected.values()))
    return replace(with_entries(digest, entries), sources=records), in_all


def with_entries(digest: Digest, revised: Mapping[str, Entry]) -> Digest:
    entries = dict(digest.entries)
    holders = {key: set(ids) - revised.keys() for key, ids in digest.holders.items()}
    retired = {each: since for each, since in digest.retired.items() if each not in revised}
    selectors = set(digest.selectors) - revised.keys()
    for entry_id, entry in revised.items():
        if not entry.statements and entry.parent_left == NEVER:
            entries.pop(entry_id, None)
            continue
        entries[entry_id] = Raw(encode(entry))
        if any(each.selects for each in entry.parents):
            selectors.add(entry_id)
        if not (entry.parents or entry.tags) and all(claim.status == "former" for claim in entry.claims):
            retired[entry_id] = max([entry.parent_left, *(claim.left for claim in entry.claims)]).noticed
        for claim in entry.claims:
            if claim.item.is_shared and claim.status != "former":
                holders.setdefault(claim.item.key, set()).add(entry_id)
    return replace(
        digest,
        entries=entries,
        retired=retired,
        selectors=sorted(selectors),
        holders={key: sorted(ids) for key, ids in holders.items() if ids},
    )


def _said_by(entry: Entry, url: str) -> list[Statement]:
    return [each for each in entry.statements if each.source == url]
