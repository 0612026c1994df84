"""Plays a trace through the ordinary decision, with no solver. What does not happen here is never reported."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from decimal import Decimal
from functools import lru_cache, partial
from typing import cast

from lockgate.core.case import Answer, Case, Evidence, Found, Missing, Read, ReviewRequirement, Unavailable
from lockgate.core.decision import totals
from lockgate.core.decision.catalog import Catalog
from lockgate.core.decision.decide import Decision, decide
from lockgate.core.decision.effects import type_at
from lockgate.core.decision.record_change import Path
from lockgate.core.decision.review import same_person
from lockgate.core.decision.step_context import ReadRequest, environment
from lockgate.core.decision.validate import validate
from lockgate.core.language.containers import value_at
from lockgate.core.language.decimals import EXACT
from lockgate.core.language.tree import Env, RuleError
from lockgate.core.language.types import Json, Kind, Record, Type, Value
from lockgate.core.language.values import InvalidValue, read_params, read_reply, to_json
from lockgate.core.pack.model import (
    Action,
    Document,
    Entity,
    History,
    OutsideEvent,
    Pack,
    PromisedReview,
    StatePromise,
    StepPromise,
    Total,
    Verdict,
)
from lockgate.core.trials.memory_ledger import MemoryLedger, RecordedStep, answered
from lockgate.core.trials.records import as_list
from lockgate.core.verdict import PASSING
from lockgate.prover.counterexamples.trace import Trace, TraceEvent, question
from lockgate.prover.encoding.claims import keeps_to
from lockgate.prover.encoding.formats import respelt
from lockgate.prover.encoding.sources import rows_type
from lockgate.prover.encoding.texts import SpuriousCounterexample

# The verdicts with which a proposal can come to have each status.
ENDINGS = {
    "executed": PASSING,
    "failed": PASSING,
    "rejected": (Verdict.REJECT,),
    "degraded": (Verdict.DEGRADE,),
    **dict.fromkeys(("declined", "expired", "cancelled", "held"), (Verdict.REVIEW,)),
}


@dataclass(frozen=True)
class ConfirmedStep:
    traced: TraceEvent
    record: Record | None = None  # the promise's, afterwards
    case: Case | None = None  # of the whole proposal
    decision: Decision | None = None
    index: int = 0  # in the proposal
    asks: dict[Read, ReadRequest] = field(default_factory=dict)


@dataclass(frozen=True)
class Counterexample:
    trace: Trace
    start: Record | None
    confirmed: Sequence[ConfirmedStep]
    env: Env  # in which the promise is broken
    error: str | None = None  # or cannot be evaluated

    @property
    def length(self) -> int:
        """Returns the number of its steps, without copies."""
        return sum(not step.traced.is_copy for step in self.confirmed)


def confirm_trace(
    pack: Pack, promise: StatePromise | StepPromise, trace: Trace, *, errors: bool = False
) -> Counterexample:
    """Plays the trace.

    Raises `SpuriousCounterexample` unless every event is allowed and the last breaks the promise.
    """
    simulator = Simulator(pack, trace)
    try:
        if isinstance(promise, StatePromise):
            start = simulator.follow(promise)
        confirmed = [part for events in _proposals(trace.events) for part in simulator.perform(events)]
        if isinstance(promise, StatePromise):
            now = trace.events[-1].now if trace.events else trace.began
            env = _moment(pack, now) | {promise.entity: simulator.record, "start": start}
            return _verdict(Counterexample(trace, start, confirmed, env), promise.never.run, errors)
    except (InvalidValue, RuleError) as error:
        raise SpuriousCounterexample(str(error)) from None
    last = confirmed[-1]
    if not _gets_through(promise, last):
        raise SpuriousCounterexample("it needs review, or is not written")
    run = Counterexample(trace, None, confirmed, _names_at(pack, last))
    return _verdict(run, partial(_is_broken, pack, promise, confirmed), errors)


def _verdict(run: Counterexample, is_broken: Callable[[Env], bool], errors: bool) -> Counterexample:
    try:
        if is_broken(run.env) and not errors:
            return run
    except RuleError as error:
        if errors:
            return replace(run, error=str(error))
    raise SpuriousCounterexample("the promise holds")


def _gets_through(promise: StepPromise, step: ConfirmedStep) -> bool:
    written = step.traced.status == "executed" and step.traced.trigger.name in promise.never
    return written and (promise.even_with_review or not cast(Decision, step.decision).staff_needs)


def _names_at(pack: Pack, step: ConfirmedStep) -> Env:
    case, decision = cast(Case, step.case), cast(Decision, step.decision)
    return environment(pack, case) | dict(case.steps[step.index].params) | decision.steps[step.index].facts


def _is_broken(pack: Pack, promise: StepPromise, confirmed: Sequence[ConfirmedStep], env: Env) -> bool:
    """Returns whether the last step breaks the promise, and adds the promise's own totals to `env`."""
    last, ledger = confirmed[-1], MemoryLedger(pack)
    action = last.traced.trigger.name
    for step in (step for step in confirmed if promise.totals and _gets_through(promise, step)):
        names, traced = _names_at(pack, step), step.traced
        entries = tuple(_entry(pack, total, names) for total in promise.totals[traced.trigger.name])
        proposed = cast(Case, step.case).steps[step.index]
        ledger.record(RecordedStep(proposed, "executed", traced.now, traced.caller, entries))
    for total in promise.totals.get(action, ()):
        amount = ledger.sum(total, _group(total, env), last.traced.now)
        env[total.name] = int(amount) if total.type.kind is Kind.INT else amount
    if not promise.never[action].run(env):
        return False
    review, needs = promise.reviews.get(action), cast(Decision, last.decision).needs
    return review is None or not any(_is_enough(review, need, env) for need in needs)


def _entry(pack: Pack, total: Total, env: Env) -> totals.Entry:
    return totals.Entry(totals.bucket(pack, total, _group(total, env)), Decimal(total.sum.run(env) if total.sum else 1))


def _group(total: Total, env: Env) -> tuple[Value, ...]:
    per = tuple(part.run(env) for part in total.per)
    return (*per[:-1], per[-1].upper()) if total.type.currency and isinstance(per[-1], str) else per


def _is_enough(promised: PromisedReview, need: ReviewRequirement, env: Env) -> bool:
    values = [names.run(env) for names in promised.exclude]
    names = [name for value in values for name in (value if isinstance(value, list) else [value]) if name is not None]
    barred = [*need.exclude, env["caller"]["name"], env["caller"]["user"]]
    return keeps_to(promised, need) and all(same_person(name, barred) for name in names)


def _proposals(events: Sequence[TraceEvent]) -> Iterator[Sequence[TraceEvent]]:
    firsts = [place for place, traced in enumerate(events) if not traced.same_plan]
    return (events[first:end] for first, end in zip(firsts, [*firsts[1:], len(events)], strict=False))


def _moment(pack: Pack, now: datetime) -> Env:
    local = now.astimezone(pack.timezone)
    return {"settings": pack.setting_values, "now": local, "today": local.date()}


class Simulator:
    """Stands in for the systems and the ledger."""

    def __init__(self, pack: Pack, trace: Trace) -> None:
        self.record: Record | None = None
        self._pack, self._trace, self._catalog = pack, trace, Catalog([pack])
        self._tracked: Read | None = None
        self._others: dict[tuple[int, Read], Record] = {}
        self._ledger = MemoryLedger(pack)

    def follow(self, promise: StatePromise) -> Record:
        entity, trace = cast(Entity, self._pack.sources[promise.entity]), self._trace
        self._tracked = question(self._pack, entity, trace.id)
        start = self.record = self._read_record(entity, trace.id, trace.start)
        if promise.start and not promise.start.run(_moment(self._pack, trace.began) | {entity.name: start}):
            raise SpuriousCounterexample("it does not start there")
        return start

    def perform(self, events: Sequence[TraceEvent]) -> list[ConfirmedStep]:
        traced = events[0]
        if isinstance(traced.trigger, Action):
            return self._execute(events)
        if isinstance(traced.trigger, OutsideEvent):
            self._undergo(traced.trigger, traced)
        self._set_freely(traced)
        return [ConfirmedStep(traced, self.record)]

    def decide(self, events: Sequence[TraceEvent]) -> ConfirmedStep:
        first = events[0]
        steps, refusals = validate(self._catalog, [(traced.trigger.name, as_sent(traced.params)) for traced in events])
        steps = tuple(replace(step, prior=self._ledger.prior(step, first.caller)) for step in steps)
        case = Case(steps, first.caller, first.now, self._cited(first), refusals=refusals)
        case, asked = answered(self._catalog, case, lambda read, ask: self._answer(read, ask, first))
        return ConfirmedStep(first, None, case, decide(self._catalog, case), 0, asked)

    def _execute(self, events: Sequence[TraceEvent]) -> list[ConfirmedStep]:
        whole = self.decide(events)
        case, decision = cast(Case, whole.case), cast(Decision, whole.decision)
        if decision.verdict not in ENDINGS[events[0].status] or any(step.replayed for step in decision.steps):
            raise SpuriousCounterexample(", ".join(reason.code for reason in decision.reasons))
        confirmed = []
        for index, (traced, step, decided) in enumerate(zip(events, case.steps, decision.steps, strict=True)):
            recorded = RecordedStep(
                step, traced.status, traced.now, traced.caller, decided.entries, decision.staff_needs
            )
            self._ledger.record(recorded)
            for change in decided.changes if traced.status == "executed" else ():
                if change.read != self._tracked:
                    self._others[traced.epoch, change.read] = change.after
                    continue
                for path in change.effects:
                    self._store(change.entity, path, value_at(change.after, path))
                self._set_freely(traced, change.free)
            confirmed.append(replace(whole, traced=traced, record=self.record, index=index))
        return confirmed

    def _undergo(self, event: OutsideEvent, traced: TraceEvent) -> None:
        env = _moment(self._pack, traced.now) | {event.entity: self.record}
        params, problems = read_params(event.params, as_sent(traced.params), env)
        env |= params
        if problems or (event.when and not event.when.run(env)):
            raise SpuriousCounterexample("the event cannot happen")
        for effect in event.effects:
            self._store(cast(Entity, self._pack.sources[event.entity]), effect.path, effect.value.run(env))

    def _store(self, entity: Entity, path: Path, value: Value) -> None:
        """Sets a field of the promise's record, as it will be read."""
        self.record = _with(self.record, path, respelt(type_at(entity.record, path), value))

    def _set_freely(self, traced: TraceEvent, only: Sequence[Path] | None = None) -> None:
        for path, value in traced.free.items():
            if (only is None or path in only) and value_at(self.record, path[:-1]) is not None:
                self.record = _with(self.record, path, value)

    def _cited(self, traced: TraceEvent) -> tuple[Evidence, ...]:
        """Returns its evidence, and a file for each `documents` entry that has rows, since without one it has none."""
        cited = list(traced.evidence)
        for (epoch, read), rows in self._trace.answers.items():
            source = self._pack.sources.get(read.name)
            if epoch != traced.epoch or not rows or not isinstance(source, Document):
                continue
            if not any(source.takes(item.kind) for item in cited):
                kind = next(iter(source.spec.kinds), "document")
                cited.append(Evidence(f"evidence-{len(cited) + 1}", kind, "application/pdf"))
        return tuple(cited)

    def _answer(self, read: Read, ask: ReadRequest, traced: TraceEvent) -> Answer:
        source, answers = ask.source, self._trace.answers
        try:
            if isinstance(source, Total | History):
                return self._from_ledger(source, ask.args, answers.get((0, read)), traced.now)
            key = (traced.epoch, read)
            value = self.record if read == self._tracked else self._others.get(key, answers.get(key))
            if isinstance(source, Entity):
                return Missing() if value is None else Found(self._read_record(source, ask.args, value))
            return Found(self._read(rows_type(source), value or [], dict(zip(source.args, ask.args, strict=True))))
        except InvalidValue as mismatch:
            return Unavailable(mismatch.message)

    def _from_ledger(self, tally: Total | History, per: tuple[Value, ...], opening: Value, now: datetime) -> Answer:
        """Returns what the steps so far have left. In a comparison, the solver says what was there before."""
        if isinstance(tally, Total):
            return Found(EXACT.add(Decimal(opening or 0), self._ledger.sum(tally, per, now)))
        since = totals.window_start(tally.window, now, self._pack.timezone)
        rows = self._read(rows_type(tally), opening or [], {})
        rows = [row for row in rows if since is None or not isinstance(row["at"], datetime) or row["at"] >= since]
        return as_list(rows + self._ledger.rows(tally, per, now), tally)

    def _read_record(self, entity: Entity, args: tuple[Value, ...], record: Value) -> Record:
        given = dict(zip(entity.args, args, strict=True))
        fields = {name: part for name, part in entity.record.fields.items() if name in entity.declared}
        reply = self._read(replace(entity.record, fields=fields), record, given)
        return {name: reply[name] if name in reply else given[name] for name in entity.record.fields}

    def _read(self, declared: Type, value: Value, args: Env) -> Value:
        env = {"settings": self._pack.setting_values, **args}
        return read_reply(_under_own_names(declared), to_json(value), self._pack.timezone, env)


def as_sent(value: Value) -> Json:
    if isinstance(value, dict):
        return {name: as_sent(part) for name, part in value.items() if part is not None}
    return [as_sent(item) for item in value] if isinstance(value, list) else to_json(value)


@lru_cache(maxsize=1024)
def _under_own_names(declared: Type) -> Type:
    fields = {name: _under_own_names(part) for name, part in declared.fields.items()}
    return replace(declared, source=None, fields=fields, items=declared.items and _under_own_names(declared.items))


def _with(record: Value, path: Path, value: Value) -> Record:
    if record is None:
        raise SpuriousCounterexample("it sets a field of an absent record")
    return {**record, path[0]: _with(record[path[0]], path[1:], value) if path[1:] else value}
