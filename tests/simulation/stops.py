"""The invariants on when netmend must hold back: pauses, undone repairs and limits."""

from collections import defaultdict
from contextlib import contextmanager
from math import inf
from typing import NamedTuple

from netmend.model.text import HOUR, MINUTE
from tests.simulation.facts import fact_shown
from tests.simulation.violation import LIMIT, PAUSE, Violation

MAX_PAUSE = 4 * HOUR  # break glass


class Pause(NamedTuple):
    target: str
    since: float
    until: float


class Stops:
    def __init__(self, scheduler, limits, counts):
        self._scheduler, self._limits, self._counts = scheduler, limits, counts
        self._pauses = []
        self._undone = set()  # targets and slots
        self._steered = defaultdict(float)  # by target, when a pause or resume last ended; inf during one
        self.undo_attempts = set()  # targets
        self.last_pause_attempt = self.last_write_attempt = 0
        self._admitted = []  # when each change of access was last checked
        self._repairs = {}  # by target, item and whether of labels, and then by journal record

    def note_pause(self, target, until):
        self._pauses.append(Pause(target, self._scheduler.now, until))

    def note_undo(self, target, slots):
        self._undone.update((target, slot) for slot in slots)

    @contextmanager
    def steering(self, target, ends=()):
        """A new pause replaces the target's last, and a command that fails may yet have taken effect."""
        self._pauses = [each for each in self._pauses if each.target not in (target, *ends)]
        self._steered[target] = inf
        try:
            yield
        finally:
            self._steered[target] = self._scheduler.now

    def resuming(self, target):
        self._undone = {each for each in self._undone if target not in (each[0], "*")}
        self._repairs = {key: each for key, each in self._repairs.items() if target not in (key[0], "*")}
        return self.steering(target, [each.target for each in self._pauses if target == "*"])

    def is_paused(self, target, until):
        return any(
            until < each.until and (target == "*" or each.target in (target, "*")) for each in self._pauses
        )

    def could_hold(self, reason, target, now):
        """Generous, since a command or a write that seemed to fail may have been stored."""
        if reason == "undone":
            return target in self.undo_attempts
        if reason == "paused":
            return now - self.last_pause_attempt < MAX_PAUSE
        return now - self.last_write_attempt < HOUR + MINUTE

    def was_steered(self, target, since):
        return max(self._steered[target], self._steered["*"]) >= since

    def was_any_steered(self, since):
        return any(time > since for time in self._steered.values())

    def check_pauses(self, deed, process, target, slots):
        targets = {"*", target, *(each.target for each in deed.facts)}
        for pause in (each for each in self._pauses if each.target in targets and deed.time < each.until):
            if pause.since < process.pauses_checked:
                raise Violation(PAUSE, f"{process} {deed} while {pause.target} is paused")
            self._counts["exempt: paused after the last check"] += 1
        if any((target, slot) in self._undone for slot in slots):
            raise Violation(PAUSE, f"{process} {deed}, though that repair was undone")

    def check_limits(self, deed, process, entry, finding):
        """A write is admitted some time before it lands, so its window opens at the last check before it."""
        checked = min(process.locks_checked, deed.time)
        if deed.alters_access:
            self._admitted.append(checked)
            recent = sum(deed.time - each < 10 * MINUTE for each in self._admitted)
            if recent > self._limits.repairs_per_10_minutes:
                raise Violation(LIMIT, f"{process} {deed}, past repairs_per_10_minutes")
        if deed.before != deed.after and not self.was_steered(entry.target.id, process.started):
            is_label = fact_shown(finding.target, finding.before) == fact_shown(finding.target, finding.after)
            repairs = self._repairs.setdefault((entry.target.id, finding.item, is_label), {})
            repairs[entry.id] = checked
            if sum(deed.time - each < HOUR for each in repairs.values()) > self._limits.repeats_per_hour:
                raise Violation(LIMIT, f"{process} {deed}, past repeats_per_hour")
