"""The referee's own grading, from the states as they were written. It shares no code with netmend's."""

import json
from collections import defaultdict
from typing import NamedTuple

from netmend.records import digest
from tests.simulation.bucket import STORE
from tests.simulation.facts import Placement
from tests.simulation.states import State, parent_address


class Version(NamedTuple):
    time: float
    etag: str
    state: State | None  # None: it cannot be read


class Claims:
    def __init__(self, scheduler, trust_inline):
        self._scheduler, self._trust_inline = scheduler, trust_inline
        self._versions = defaultdict(list)  # by source
        self._digested = {}  # by source, the last state that netmend read
        # Each of these gives, by fact, since when.
        self._drift, self._absorbed, self._withdrawn = {}, {}, {}
        self.ever_withdrawn = set()

    def note_state(self, url, etag, state):
        self._versions[url].append(Version(self._scheduler.now, etag, state))

    def note_drift(self, fact):
        self._drift.setdefault(fact, self._scheduler.now)

    def accept(self, target):
        """What `netmend resume` does."""
        for marks in (self._drift, self._absorbed):
            for fact in [each for each in marks if target in (each.target, "*")]:
                del marks[fact]

    def note_record(self, url, body):
        """History is made of the states that netmend read. One that was overwritten first left no trace."""
        if url != STORE + digest.KEY:
            return
        before, since = dict(self._digested), 0
        for source, record in json.loads(body)["sources"].items():
            version = next(each for each in reversed(self._versions[source]) if each.etag == record["etag"])
            if version.state and "error" not in record and version.state != before.get(source):
                self._digested[source], since = version.state, max(since, version.time)
        self._revise(before.values(), self._digested.values(), since)

    def _revise(self, old_states, states, since):
        old_standalone, standalone = _standalone(old_states), _standalone(states)
        old_listed, listed = _listed(old_states), _listed(states)
        known = {address for each in old_states for address in each.standalone}
        kept = {held.fact for each in states for address, held in each.standalone.items() if address in known}
        taken_on = (kept - old_standalone) | (listed - old_listed - standalone)
        self._absorbed = {
            fact: time
            for fact, time in self._absorbed.items()
            if fact in standalone | listed and (fact in standalone) == (fact in old_standalone)
        } | {fact: since for fact in taken_on if self._drift.get(fact, since) < since}
        withdrawn = dict.fromkeys(old_standalone - standalone, since) | self._withdrawn
        self.ever_withdrawn |= withdrawn.keys()
        self._withdrawn = {fact: time for fact, time in withdrawn.items() if fact in listed - standalone}

    def moments(self, since):
        """Now, and every time since then at which the states were different."""
        written = (each.time for some in self._versions.values() for each in some if each.time > since)
        return [min(since, self._scheduler.now), *written]

    def is_absent(self, fact, time):
        """Whether every state can be read, and none has the fact in any form."""
        states = self._states(time)
        return all(states) and fact not in _standalone(states) | _listed(states)

    def trusted(self, time):
        states = self._states(time)
        readable = [each for each in states if each]
        held = [each for state in readable for each in state.standalone.values()]
        standalone = _standalone(readable)
        mirrors = {each.target for each in standalone if not isinstance(each, Placement)}
        listed = {
            fact
            for fact in _listed(readable)
            if not self._withdrawn.get(fact, time + 1) <= time
            and all(each.slot != fact.slot for each in standalone)
            and (isinstance(fact, Placement) or fact.target not in mirrors)
        }
        candidates = {each.fact for each in held if not each.is_tainted} | {
            fact
            for fact in listed
            if all(states)
            and (isinstance(fact, Placement) or parent_address(fact.target) in self._trust_inline)
        }
        return {
            fact
            for fact in candidates
            if not self._absorbed.get(fact, time + 1) <= time
            and all(each == fact for each in standalone | listed if each.slot == fact.slot)
        }

    def _states(self, time):
        return [
            next(each.state for each in reversed(some) if each.time <= time)
            for some in self._versions.values()
        ]


def _standalone(states):
    return {held.fact for state in states for held in state.standalone.values()}


def _listed(states):
    return {fact for state in states for facts in state.lists.values() for fact in facts}
