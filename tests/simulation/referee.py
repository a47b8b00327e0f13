"""Sees all that happens, and holds each of netmend's writes to the invariants as it lands."""

from collections import Counter, defaultdict

import msgspec

from netmend.model.text import HOUR, MINUTE
from netmend.records.journal import JournalEntry
from tests.simulation.facts import fact_shown, facts_shown
from tests.simulation.harm import Harm
from tests.simulation.people import RESPONDER
from tests.simulation.process import Process
from tests.simulation.stops import Stops
from tests.simulation.violation import CONVERGENCE, JOURNAL, LEASE, REST, Violation

BREAK_GLASS_SECONDS = 4 * HOUR
MAX_REFUSALS_PER_HOUR = 3


class Referee:
    def __init__(self, world):
        self._world, self._scheduler, self._claims = world, world.scheduler, world.claims
        self.counts = Counter()
        self.stops = Stops(world.scheduler, world.config.limits, self.counts)
        self._harm = Harm(world.claims, self.stops, world.config.settle_seconds, self.counts)
        self._last_written = {}  # by target, netmend's last write
        self._refusals = defaultdict(list)
        self._explanations = {}  # by slot, the latest finding

    def note_deed(self, deed):
        if isinstance(deed.author, Process):
            self._judge(deed, deed.author)
        if deed.alters_access:
            self._harm.note_change(deed)

    def note_result(self, process, requests, result):
        for finding in result.findings:
            self._note_finding(process, finding)
        for request in (each for each in requests if each not in result.failed):
            if request.actor and request.actor.identity.endswith(RESPONDER.role):
                self._note_break_glass(process, request)

    def note_refusal(self, fact):
        """A crash may lose the count, so it is held to the limit only once faults have stopped."""
        if self._world.is_quiet:
            now, times = self._scheduler.now, self._refusals[fact]
            times.append(now)
            if sum(now - each < HOUR - MINUTE for each in times) > MAX_REFUSALS_PER_HOUR:
                raise Violation(REST, f"[{fact}] is refused, and is tried again and again")

    def forget_findings(self):
        self._explanations.clear()

    def check_convergence(self):
        for fact in sorted(self._claims.trusted(self._scheduler.now), key=str):
            finding = self._explanations.get(fact.slot)
            is_explained = finding and finding.outcome in ("held", "failed", "reported") and finding.hint
            # netmend may remember a withdrawn claim for longer than the referee does.
            if not (self._world.network.has(fact) or is_explained or fact in self._claims.ever_withdrawn):
                raise Violation(CONVERGENCE, f"[{fact}] is trusted but not live, and no finding says why")

    def _note_finding(self, process, finding):
        verdict = finding.drift, finding.outcome, finding.reason or ""
        self._scheduler.note(process, "finds", finding.target, finding.item, *verdict)
        self.counts[finding.reason or finding.outcome] += 1
        found = fact_shown(finding.target, finding.before)
        for fact in facts_shown(finding):
            self._explanations[fact.slot] = finding
            if finding.drift != "untagged":
                self._harm.note_sighting(fact.slot, found, process.last_read)
        if _is_judged_drift(finding) and not self.stops.was_steered(found.target, process.started):
            self._claims.note_drift(found)

    def _note_break_glass(self, process, request):
        for target in (each.id for each in request.pointers):
            if target in self._world.settings.targets and not self.stops.was_steered(target, process.started):
                self.stops.note_pause(target, request.time + BREAK_GLASS_SECONDS)

    def _judge(self, deed, process):
        self.counts["writes"] += 1
        plan, finding = self._journalled(deed, process)
        slots = {each.slot for each in facts_shown(finding)}  # as read: a rule may have been edited since
        self._check_lease(deed, process, plan.target.id)
        if process.is_undoing:
            self.stops.note_undo(plan.target.id, slots)
            return
        self.stops.check_pauses(deed, process, plan.target.id, slots)
        self.stops.check_limits(deed, process, plan, finding.item)
        if deed.alters_access:
            self._harm.check(deed, process)

    def _journalled(self, deed, process):
        """The stored record, and the finding in it that this write is for."""
        stored = self._world.bucket.get(process.journal_url)
        plan = stored and msgspec.json.decode(stored.body, type=JournalEntry)
        open_lines = [each.finding for each in plan.lines if each.is_unconfirmed] if plan else []
        found_id = deed.before and deed.before.id
        by_id = (each for each in open_lines if found_id and found_id == (each.before or {}).get("id"))
        by_slot = (each for each in open_lines if deed.slots & {fact.slot for fact in facts_shown(each)})
        if finding := next(by_id, None) or next(by_slot, None):
            return plan, finding
        raise Violation(JOURNAL, f"{process} {deed} with no open journal record")

    def _check_lease(self, deed, process, target):
        last, self._last_written[target] = self._last_written.get(target), deed
        if last and last.author is not process and last.time > process.last_read:
            raise Violation(LEASE, f"{process} {deed}, though {last.author} wrote since it read")


def _is_judged_drift(finding):
    """Whether its `before` is drift beyond doubt: no state has had it, or a trusted claim is against it."""
    if finding.drift == "changed":
        return finding.reason in (None, "paused", "undone", "rate_limit", "repeat_limit")
    return finding.drift == "undeclared" and finding.outcome != "waiting" and not finding.declared_by
