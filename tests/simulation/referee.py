"""Sees all that happens, and holds each of netmend's writes to the invariants as it lands."""

from collections import Counter, defaultdict

from netmend.model.text import HOUR, MINUTE
from tests.simulation import product
from tests.simulation.convergence import Convergence
from tests.simulation.facts import fact_shown, facts_shown
from tests.simulation.harm import Harm
from tests.simulation.people import RESPONDER
from tests.simulation.process import Process
from tests.simulation.stops import MAX_PAUSE, Stops
from tests.simulation.violation import JOURNAL, LEASE, PAUSE, REST, Violation

MAX_REFUSALS_PER_HOUR = 3


class Referee:
    def __init__(self, world):
        self._world, self._scheduler = world, world.scheduler
        self.counts = Counter()
        self.stops = Stops(world.scheduler, world.config.limits, self.counts)
        self.findings = defaultdict(list)  # by slot
        self.convergence = Convergence(world, self.stops, self.findings)
        self._harm = Harm(world, self.stops, self.counts)
        self._last_written = {}  # by target, netmend's last write
        self._refusals = defaultdict(list)

    def note_deed(self, deed):
        if deed.author == RESPONDER:
            self.stops.last_pause_attempt = deed.time
        if isinstance(deed.author, Process):
            self._judge(deed, deed.author)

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

    def _note_finding(self, process, finding):
        verdict = finding.drift, finding.outcome, finding.reason or ""
        self._scheduler.note(process, "finds", finding.target, finding.item, *verdict)
        self.counts[finding.reason or finding.outcome] += 1
        found = fact_shown(finding.target, finding.before)
        for fact in facts_shown(finding):
            self.findings[fact.slot].append(finding)
            if finding.drift != "untagged":
                self._harm.note_sighting(fact.slot, found, process.last_read)

    def _note_break_glass(self, process, request):
        for target in (each.id for each in request.pointers):
            if target in self._world.settings.targets and not self.stops.was_steered(target, process.started):
                self.stops.note_pause(target, int(request.time) + MAX_PAUSE)

    def _judge(self, deed, process):
        self.counts["writes"] += 1
        entry, finding = self._journalled(deed, process)
        slots = {each.slot for each in facts_shown(finding)}  # as read: a rule may have been edited since
        self._check_lease(deed, process, entry.target.id)
        if process.is_undoing:
            self.stops.note_undo(entry.target.id, slots if deed.alters_access else ())
            return
        self.stops.check_pauses(deed, process, entry.target.id, slots)
        self.stops.check_limits(deed, process, entry, finding)
        if process.is_planning or process.config.mode == "report":
            raise Violation(PAUSE, f"{process} {deed}, though it may only report")
        if deed.alters_access:
            if any(each.target == entry.target.id for each in process.config.ignore):
                raise Violation(PAUSE, f"{process} {deed}, though that is ignored")
            self._harm.check(deed, process)

    def _journalled(self, deed, process):
        """The stored record, and the finding in it that this write is for."""
        stored = self._world.bucket.get(process.journal_url)
        entry = stored and product.journal_entry(stored.body)
        open_lines = [each.finding for each in entry.lines if each.is_unconfirmed] if entry else []
        found_id = deed.before and deed.before.id
        by_id = (each for each in open_lines if found_id and found_id == (each.before or {}).get("id"))
        by_slot = (each for each in open_lines if deed.slots & {fact.slot for fact in facts_shown(each)})
        if finding := next(by_id, None) or next(by_slot, None):
            return entry, finding
        raise Violation(JOURNAL, f"{process} {deed} with no open journal record")

    def _check_lease(self, deed, process, target):
        last, self._last_written[target] = self._last_written.get(target), deed
        if last and last.author is not process and last.time > process.last_read:
            raise Violation(LEASE, f"{process} {deed}, though {last.author} wrote since it read")
