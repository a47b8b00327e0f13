"""`log` and `undo`."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import groupby, islice

from msgspec.structs import replace

from netmend.cli.findings import lines_of, name_of, sections, tally
from netmend.cli.output import Report, Section, confirm
from netmend.cli.session import Session
from netmend.clouds.store import passing_over_damage
from netmend.declared.catalog import Catalog
from netmend.engine.repair import undo as undoing
from netmend.errors import InvalidInput
from netmend.model.findings import Finding
from netmend.model.text import (
    DAY,
    counted,
    matches,
    matches_path,
    parse_duration,
    parse_time,
    quoted,
    timestamp,
)
from netmend.records import journal, summary
from netmend.records.journal import JournalEntry


def log(session: Session, target: str, actor: str, since: str, until: str, limit: int) -> Report:
    now = session.clouds.now()
    errors: list[str] = []
    span = _time("--since", since, now, 0), _time("--until", until, now, now + DAY)
    targets: Mapping[str, str] = {}
    with passing_over_damage(errors):
        targets = summary.read(session.store).journal_targets if target != "*" else {}

    def may_match(key: str) -> bool:
        known = journal.target_in(key) or targets.get(key)
        return not known or matches_path(target.lower(), known.lower())

    entries = journal.newest_first(session.store, *span, may_match, errors)
    matching = (
        (entry, line.finding)
        for entry in entries
        if matches_path(target.lower(), entry.target.id.lower())
        for line in reversed(entry.lines)
        if matches(f"*{actor.lower()}*", (line.finding.actor or "").lower())
    )
    found = list(islice(matching, limit + 1))
    shown = found[:limit][::-1]
    total = f"{counted(len(shown), 'change')} in {session.store.root}"
    return Report(
        [_section(entry, [each for _, each in some]) for entry, some in groupby(shown, lambda each: each[0])],
        total + (", and earlier ones past --limit." if len(found) > limit else "."),
        [finding for _, finding in shown],
        errors,
    )


def undo(session: Session, journal_id: str, yes: bool) -> Report:
    if not yes:
        planned = undoing.preview(session.clouds, session.store, _catalog(session), journal_id)
        preview = Report(sections(planned), f"Undo: {tally(planned)}.", planned)
        if not confirm(preview, "Undo the repair?"):
            return replace(preview, sections=(), summary="Nothing was changed.", has_drift=True)
    findings, errors = undoing.undo(session.clouds, session.store, _catalog(session), journal_id)
    held = f"netmend leaves it so until: netmend resume {quoted(findings[0].target)}"
    return Report(
        sections(findings),
        f"Undo: {tally(findings)}. {held}",
        findings,
        errors,
        has_drift=any(each.outcome in ("waiting", "held") for each in findings),
        has_failed=any(each.outcome == "failed" for each in findings),
    )


def _catalog(session: Session) -> Catalog:
    return Catalog(session.clouds, session.with_known_sources().config, session.store)


def _section(entry: JournalEntry, findings: list[Finding]) -> Section:
    undoes = f", undoing {entry.undoes}" if entry.undoes else ""
    # A hand-back may have been done since, and must not be done twice. `status` has those that are due.
    past = [replace(each, hint=None) if each.outcome == "repaired" else each for each in findings]
    title = f"{timestamp(entry.time)}  {name_of(findings)}: {entry.target.id}{undoes}"
    return Section(title, list(lines_of(past, with_ids=True)))


def _time(option: str, text: str, now: float, default: float) -> float:
    if not text:
        return default
    with suppress(InvalidInput):
        return max(0, now - parse_duration(text))
    with suppress(ValueError, OverflowError):
        return min(max(0, parse_time(text.upper())), now + DAY)
    raise InvalidInput(f"{option}: `{text}` is not a time; write 2h for two hours ago, or 2026-03-01T12:00Z")
