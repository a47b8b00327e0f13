"""The pipeline's one entrance, for events, backfill and the CLI, and the order of its stages."""

from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial

from msgspec.structs import replace

from netmend.clouds.access import Clouds
from netmend.clouds.store import Saving, Store
from netmend.config import Config
from netmend.declared.catalog import Catalog
from netmend.engine import break_glass, observe
from netmend.engine.decide.decision import Decision, decide
from netmend.engine.decide.evidence.from_reads import strays
from netmend.engine.decide.plan import plan_for
from netmend.engine.decide.triage import triage
from netmend.engine.locate.scope import Scope, Scoped, expand
from netmend.engine.locate.targets import locate
from netmend.engine.locate.visits import Visit, batches_of
from netmend.engine.mandate import Mandate
from netmend.engine.observe import Observation
from netmend.engine.repair import pending
from netmend.engine.repair.admit import admit
from netmend.engine.repair.lease import Leased, Tenure, leased
from netmend.engine.repair.write import Job, carry_out
from netmend.engine.report import findings, outcomes
from netmend.engine.report.conclusion import conclude
from netmend.engine.report.outcomes import Outcome
from netmend.engine.report.result import Result, result_of
from netmend.engine.report.vanished import report_vanished
from netmend.errors import NetmendError
from netmend.model.items import Item
from netmend.model.targets import Cause, Pointer, Request
from netmend.records import controls, ledger
from netmend.records.controls import Controls
from netmend.records.ledger import Ledger

RACE_ROUNDS = 3


@dataclass(frozen=True)
class Engine:
    """Lives for one run. It hands each stage only the values that the stage needs."""

    clouds: Clouds
    store: Store
    config: Config
    mandate: Mandate
    is_out_of_time: Callable[[], bool] = lambda: False
    progress: Callable[[int, int], None] = lambda done, total: None

    def expand(self, scope: Scope) -> Scoped:
        return expand(self.clouds, self._catalog.checked(), self.mandate.reaches, scope)

    def sweep(self, scope: Scope, cause: Cause) -> Result:
        scoped = self.expand(scope)
        return self.reconcile([Request(cause, scoped.pointers)], scoped.errors)

    def reconcile(self, requests: Sequence[Request], errors: Sequence[str] = ()) -> Result:
        named = break_glass.named_in(requests, self.mandate.reaches)
        paused = self._break_glass(named, Controls())  # before the sources are read, which may fail
        located = locate(self.clouds, self._catalog, self.mandate.reaches, requests)
        unsaved = self._break_glass(set(located.touched) - named, paused)
        done = [Outcome(errors=errors)]
        done += (Outcome(errors=[each.message], failed=each.requests) for each in located.failures)
        with_ledger, visited = cache(partial(ledger.targets_with_one, self.store)), 0
        for batch in batches_of(located.visits):
            self.progress(visited, len(located.visits))
            done += self._batch(batch, with_ledger, unsaved)
            visited += len(batch)
        done += self._vanished(located.named)
        self._catalog.replace_entries({name: pair for each in done for name, pair in each.pruned.items()})
        done.append(Outcome(errors=list(self._catalog.snapshot.problems.values())))
        return result_of(
            (each for each in requests if each.cause == "event" and each in located.relevant), done
        )

    def inspect(self, targets: Iterable[str]) -> Iterator[tuple[Observation, dict[str, Ledger]]]:
        """A fresh read of each declared target, with the ledgers that bear on it. For operators' commands."""
        known = filter(None, map(self._catalog.checked().target, targets))
        request = Request("manual", tuple(Pointer(each.kind, each.id, each.place) for each in known))
        located = locate(self.clouds, self._catalog, self.mandate.reaches, [request])
        for failure in located.failures:
            raise NetmendError(failure.message)
        for batch in batches_of(located.visits):
            for each in self._confirm(observe.read(self.clouds, self._catalog.snapshot, batch)):
                yield each, self._ledgers({each.target.id, *each.rivals})

    def declared_targets(self) -> list[str]:
        return [each.id for each in self._catalog.checked().targets()]

    def _batch(
        self, visits: Sequence[Visit], with_ledger: Callable[[], Collection[str]], unsaved: Controls
    ) -> Iterator[Outcome]:
        """Most targets are in sync, and cost no more than their share of one read."""
        if self.is_out_of_time():
            yield outcomes.out_of_time(visits, self.mandate.has_queue)
            return
        try:
            observations = observe.read(self.clouds, self._catalog.snapshot, visits)
            yield Outcome(checked=len(visits))
            to_repair, to_decide = [], []
            for each in observations:
                need = triage(each, self.config, self.mandate.writes, self.clouds.now())
                if need == "lease":
                    to_repair.append(each)
                elif need == "decision" or (need != "nothing" and self._has_ledger(each.visit, with_ledger)):
                    to_decide.append(each)
            confirmed = self._confirm(to_decide) if to_decide else []
        except NetmendError as error:
            yield outcomes.failure(visits, error, self.mandate.has_queue)
            return
        stops = cache(partial(self._stops, unsaved))
        for each in confirmed:
            yield from self._guarded(each.visit, self._decide_first(each, stops))
        for each in to_repair:
            yield from self._guarded(each.visit, self._repair(each))

    def _guarded(self, visit: Visit, work: Iterable[Outcome]) -> Iterator[Outcome]:
        """One target's trouble stops no other."""
        try:
            yield from (
                [outcomes.out_of_time([visit], self.mandate.has_queue)] if self.is_out_of_time() else work
            )
        except NetmendError as error:
            yield outcomes.failure([visit], error, self.mandate.has_queue)

    def _decide_first(self, observation: Observation, stops: Callable[[], Controls]) -> Iterator[Outcome]:
        """Takes the lease only if there turns out to be something to write."""
        rivals, mandate = self._ledgers(observation.rivals), self.mandate

        def without_lease(current: Ledger) -> tuple[Ledger, tuple[Decision, Outcome | None]]:
            decision = self._decide(observation, current, rivals)
            if mandate.writes and (current.pending or decision.calls_for_writing):
                return current, (decision, None)
            pauses = stops() if decision.calls_for_writing else Controls()
            plan = plan_for(decision, current, pauses, self.config.limits, mandate)
            lines = findings.unwritten(decision, [*plan.withheld, *plan.changes])
            final, outcome = conclude(decision, lines, current, mandate)
            learnt = replace(current, evidence=final.evidence)
            return learnt if current.is_leased(decision.now) else final, (decision, outcome)

        decision, outcome = ledger.decide(self.store, observation.target.id, self._saving, without_lease)
        if outcome:
            self._tell_other_targets(decision)
        yield from [outcome] if outcome else self._repair(observation)

    def _repair(self, observation: Observation) -> Iterator[Outcome]:
        visit = observation.visit
        for remaining in reversed(range(RACE_ROUNDS)):
            try:
                with leased(self.store, visit.target.id, self.clouds.now()) as tenure:
                    [observation] = self._confirm(observe.read(self.clouds, self._catalog.snapshot, [visit]))
                    unconfirmed = yield from self._close_pending(observation, tenure)
                    outcome = self._write(observation, tenure, unconfirmed)
            except Leased:
                yield self._only_learn(observation)
                return
            if tenure.errors:  # what the events said was not stored, so they have to come again
                yield Outcome(errors=tenure.errors, failed=visit.requests)
            if not remaining or not outcome.is_worth_another_round:
                yield outcome
                return
            news = [each for each in outcome.news if each.reason not in ("quota", "depends")]
            yield Outcome(findings=[each for each in outcome.findings if each.is_made], news=news)

    def _only_learn(self, observation: Observation) -> Outcome:
        """Another worker has the lease, and may not have heard these events."""
        [observation] = self._confirm([observation])

        def learn(current: Ledger) -> tuple[Ledger, Decision]:
            decision = self._decide(observation, current, {})
            return replace(current, evidence=decision.evidence), decision

        return findings.in_progress(ledger.decide(self.store, observation.target.id, self._saving, learn))

    def _close_pending(self, observation: Observation, tenure: Tenure) -> Generator[Outcome, None, set[str]]:
        """Returns the keys whose writes are still in doubt."""
        earlier = [each for each in tenure.ledger.pending if each != tenure.lease.journal_id]
        tenure.ledger, unconfirmed = replace(tenure.ledger, pending=()), set[str]()
        for entry_id in earlier:
            annotate = partial(findings.with_hand_back, observation.declared())
            if found := pending.revisit(self.store, entry_id, observation.live, self.clouds.now(), annotate):
                made = [line.finding for line in found.untold(tenure.ledger)]
                tenure.ledger = pending.accounted(tenure.ledger, found.entry)
                unconfirmed.update(line.change.key for line in found.entry.lines if line.is_unconfirmed)
                yield Outcome(findings=made, news=[each for each in made if not each.is_bookkeeping])
        return unconfirmed

    def _write(self, observation: Observation, tenure: Tenure, unconfirmed: Collection[str]) -> Outcome:
        decision = self._decide(observation, tenure.ledger, self._ledgers(observation.rivals), unconfirmed)
        self._tell_other_targets(decision)
        plan = admit(self.store, decision, tenure.ledger, self.config.limits, self.mandate)
        lines = findings.unwritten(decision, plan.withheld)
        if plan.steps and observation.live:
            job = Job(
                observation.target,
                observation.live,
                plan.steps,
                describe=partial(findings.finding_for, decision),
                annotate=lambda line: findings.as_repaired(decision, line, self.clouds.now()),
            )
            entry = carry_out(self.clouds, self.store, tenure.lease, job, self.is_out_of_time)
            tenure.ledger = pending.accounted(tenure.ledger, entry)
            lines += entry.lines
        tenure.ledger, outcome = conclude(decision, lines, tenure.ledger, self.mandate)
        return outcome

    def _decide(
        self,
        observation: Observation,
        own: Ledger,
        rivals: dict[str, Ledger],
        unconfirmed: Collection[str] = (),
    ) -> Decision:
        ledgers, now = {**rivals, observation.target.id: own}, self.clouds.now()
        return decide(
            observation, ledgers, self.config, now, writes=self.mandate.writes, unconfirmed=unconfirmed
        )

    def _confirm(self, observations: Sequence[Observation]) -> list[Observation]:
        confirmed = observe.confirm(self.clouds, self._catalog, observations)
        return observe.beside(self._whole.check(), confirmed) if self._whole else confirmed

    def _break_glass(self, touched: Iterable[tuple[str, Request]], earlier: Controls) -> Controls:
        """Stored before any read, since a read may lag. A run that may not store them still obeys them."""
        now = self.clouds.now()
        pauses = break_glass.pauses_for(touched, self.config.break_glass, now)
        if pauses and self.mandate.saves_pauses:
            controls.update(self.store, partial(break_glass.with_pauses, pauses, now))
        return break_glass.with_pauses(pauses, now, earlier)

    def _stops(self, unsaved: Controls) -> Controls:
        stored = controls.read(self.store)
        return replace(stored, pauses={**unsaved.pauses, **stored.pauses})

    def _has_ledger(self, visit: Visit, with_ledger: Callable[[], Collection[str]]) -> bool:
        # For a few targets, a read of each is cheaper than a listing.
        if visit.causes <= {"event", "again", "follow_up"}:
            return not ledger.read(self.store, visit.target.id).is_spent
        return visit.target.id in with_ledger()

    def _ledgers(self, targets: Iterable[str]) -> dict[str, Ledger]:
        return {each: ledger.read(self.store, each) for each in sorted(targets)}

    def _tell_other_targets(self, decision: Decision) -> None:
        """A refresh would add a moved subnet to the other ACL's `subnet_ids`, so note the drift there too."""
        observation = decision.observation
        moves = [
            each for each in (*decision.changes, *decision.ignored) if any(item.home for item in each.items)
        ]
        for item, is_edit in (
            strays(observation, decision.declared, moves) if moves and not observation.locks else ()
        ):
            home = item.home or observation.target.id
            if home != observation.target.id and observation.snapshot.entry(home).lacks(item):
                ledger.decide(self.store, home, self._saving, partial(_noted, item, is_edit, decision.now))

    def _vanished(self, ids: Iterable[str]) -> Iterator[Outcome]:
        try:
            snapshot, now = self._catalog.snapshot, self.clouds.now()
            yield from report_vanished(self.store, snapshot, ids, self._saving, self.mandate.notifies, now)
        except NetmendError as error:  # not raised, because what has been repaired must still be reported
            yield Outcome(errors=[str(error)])

    @property
    def _saving(self) -> Saving:
        return "never" if self._catalog.must_leave_store else self.mandate.saves_ledgers

    @cached_property
    def _catalog(self) -> Catalog:
        return Catalog(
            self.clouds, self.config, self.store, self.mandate.saves_digest, migrates=self.mandate.migrates
        )

    @cached_property
    def _whole(self) -> Catalog | None:
        whole = self.mandate.whole
        return Catalog(self.clouds, whole, self.store, "never") if whole else None


def _noted(item: Item, is_edit: bool, now: float, current: Ledger) -> tuple[Ledger, None]:
    return current.with_evidence(item, now, lambda known: known.as_drift(now, is_edit=is_edit)), None
