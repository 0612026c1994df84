"""Computes each step's facts, totals and effects, on the state that the steps before it would leave.

It reads nothing itself. A read that the case does not answer is noted as a request, and what depends on it stays
unavailable, so the caller answers and evaluates again until no request is left. The same case always gives the same
result. A fact that has no value is in `unavailable` and never counts as absent or empty: a reason says why, in this
step or in the earlier one that left the record undetermined. Steps must be evaluated in order and once each, since a
step's effects, sums and history rows are kept for those after it. A replayed step adds to none of them.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from decimal import Context, Decimal
from functools import partial
from typing import TypeAlias

from lockgate.core.case import (
    Answer,
    CanonicalValues,
    Case,
    Counted,
    Found,
    Missing,
    Read,
    Reason,
    Unavailable,
    canonical_values,
)
from lockgate.core.decision import totals
from lockgate.core.decision.action_plan import compile_action
from lockgate.core.decision.catalog import Catalog
from lockgate.core.decision.effects import apply_effects
from lockgate.core.decision.key_status import SKIPPED, UNDECIDED, KeyStatus, conflict
from lockgate.core.decision.step_context import ReadRequest, StepContext, environment
from lockgate.core.decision.totals import Entry
from lockgate.core.decision.validate import malformed
from lockgate.core.language.display import HIDDEN
from lockgate.core.language.tree import READER, NoRecord, ReadPending, RuleError
from lockgate.core.language.types import Kind, Record, Value
from lockgate.core.language.values import price_params
from lockgate.core.pack.model import (
    Document,
    Entity,
    Fact,
    History,
    Pack,
    Repeat,
    Search,
    Source,
    Table,
    Total,
    Verdict,
)

_ReadFailure: TypeAlias = tuple[Missing | Unavailable, Source, tuple[Value, ...]]

_EXACT = Context(prec=200)
_ZERO = Decimal(0)
_NOT_READ = Unavailable("it was not read")
# Before Python 3.12, looking a member up in its enum costs as much as five calls.
_NEW = KeyStatus.NEW
_REPLAYED = KeyStatus.REPLAYED
_RESUMED = KeyStatus.RESUMED
_INT = Kind.INT


class PlanEvaluator:
    """Walks the steps in order. What it could not know yet is left in `requests`."""

    def __init__(self, catalog: Catalog, case: Case, statuses: Sequence[KeyStatus]) -> None:
        self.requests: dict[Read, ReadRequest] = {}
        self._catalog = catalog
        self._case = case
        self._statuses = statuses
        self._records: dict[Read, Record | None] = {}  # after earlier steps; None where that cannot be told
        self._sums: dict[Read, Decimal] = {}
        self._rows: dict[Read, list[Record]] = {}

    def step_contexts(self) -> Iterator[StepContext]:
        return map(self.evaluate_step, range(len(self._statuses)))

    def pending_reads(self) -> dict[Read, ReadRequest]:
        """Returns the requests alone.

        No step follows the last, so of that one only what leads to a read is computed.
        """
        for index, key_status in enumerate(self._statuses):
            if index < len(self._statuses) - 1 or key_status is not _NEW:
                self.evaluate_step(index)
                continue
            context = self._begin(index)
            self._read_facts(context, compile_action(context.action).leading, explain=False)
            for total in context.action.totals:
                if (per := self._per(context, total)) is not None:
                    self._answer(totals.question(context.pack, total, per), context.pack, total, per)
        return self.requests

    def planned_tallies(self) -> dict[Read, Answer]:
        """Returns the ledger's answers that the steps evaluated so far have added to."""
        found = {read: answer.value for read, answer in self._case.answers.items() if isinstance(answer, Found)}
        sums = {read: Found(_EXACT.add(found[read], added)) for read, added in self._sums.items() if read in found}
        rows = {read: Found(found[read] + added) for read, added in self._rows.items() if read in found}
        return {**sums, **rows}

    def _begin(self, index: int) -> StepContext:
        step = self._case.steps[index]
        pack, action = self._catalog.actions[step.action]
        return StepContext(
            index, step, pack, action, self._statuses[index], environment(pack, self._case) | step.params
        )

    def evaluate_step(self, index: int) -> StepContext:
        context = self._begin(index)
        action = context.action
        if context.key_status is not _REPLAYED:
            self._read_facts(context, action.facts, explain=True)
            if compile_action(action).priced_by_facts:
                _price(context)
            if action.repeat and context.key_status in UNDECIDED:
                _settle_repeat(context, action.repeat)
        if context.key_status not in SKIPPED:
            for total in action.totals:
                self._add_to_total(context, total)
            for history in action.histories:
                self._add_to_history(context, history)
            lost_write = self._case.lost_write(index)
            in_the_facts = lost_write is not None and lost_write.finding == "found"
            if (action.effects or action.may_change) and not in_the_facts:
                context.changes, undetermined = apply_effects(context)
                if index < len(self._statuses) - 1:
                    self._records |= {change.read: change.after for change in context.changes}
                    self._records |= dict.fromkeys(undetermined)
        return context

    def _read_facts(self, context: StepContext, facts: tuple[Fact, ...], *, explain: bool) -> None:
        env = context.env
        unavailable = context.unavailable
        read_failures: list[_ReadFailure | None] = []
        for fact in facts:
            if unavailable and not unavailable.isdisjoint(fact.value.names):
                unavailable.add(fact.name)
                continue
            env[READER] = partial(self._look_up, context, fact, read_failures)
            try:
                env[fact.name] = fact.value.run(env)
            except ReadPending:
                env[fact.name] = None
            except RuleError as error:
                unavailable.add(fact.name)
                context.fault(f'The fact "{fact.name}"', error)
            if read_failures:
                unavailable.add(fact.name)
                env[fact.name] = None
                if explain:
                    context.reasons += dict.fromkeys(
                        _explained(context, fact, failure) for failure in read_failures if failure
                    )
                read_failures.clear()
        env.pop(READER, None)

    def _look_up(
        self,
        context: StepContext,
        fact: Fact,
        read_failures: list[_ReadFailure | None],
        name: str,
        args: tuple[Value, ...],
    ) -> Value:
        """Returns the value, or `ReadPending`.

        Every cause but the missing record of an optional fact is added to `gaps`.
        """
        pack = context.pack
        source = pack.sources[name]
        answer: Answer
        if isinstance(source, Table):
            if (row := source.rows.get(args)) is not None:
                return row
            answer = Missing()
        elif isinstance(source, Document):
            if not any(source.takes(item.kind) for item in self._case.evidence):
                return []
            answer = self._answer(Read("document", pack.name, name, canonical_values(args)), pack, source, args)
        elif isinstance(source, History):
            answer = self._answer(totals.question(pack, source, args), pack, source, args)
            if isinstance(answer, Found) and self._rows:
                return answer.value + self._rows.get(totals.question(pack, source, args), [])
        else:
            spelt = args if len(args) == 1 and type(args[0]) is str else canonical_values(args)
            read = Read("entity" if isinstance(source, Entity) else "search", pack.name, name, spelt)
            context.reads.setdefault(fact.name, []).append((read, args))
            if self._records and read in self._records:
                if (record := self._records[read]) is not None:
                    return record
                read_failures.append(None)  # the earlier step has given its reason
                raise ReadPending
            answer = self._answer(read, pack, source, args)
        if isinstance(answer, Found):
            return answer.value
        if fact.optional and isinstance(answer, Missing):
            raise NoRecord
        if isinstance(answer, Missing):
            context.missing.add(fact.name)
        read_failures.append((answer, source, args))
        raise ReadPending

    def _answer(
        self, read: Read, pack: Pack, source: Entity | Search | History | Total | Document, args: tuple[Value, ...]
    ) -> Answer:
        answer = self._case.answers.get(read)
        if answer is None:
            self.requests[read] = ReadRequest(pack, source, args)
            return _NOT_READ
        return answer

    def _per(self, context: StepContext, total: Total) -> tuple[Value, ...] | None:
        per = context.evaluate(f'The total "{total.name}"', total.per)
        if per and total.type.currency and isinstance(per[-1], str):
            return (*per[:-1], per[-1].upper())  # or "eur" would have a cap of its own
        return per

    def _add_to_total(self, context: StepContext, total: Total) -> None:
        pack = context.pack
        what = f'The total "{total.name}"'
        per = self._per(context, total)
        share = context.evaluate(what, (total.sum,)) if total.sum else (1,)
        if per is None or share is None:
            context.unavailable.add(total.name)
            return
        amount = Decimal(share[0] or 0)
        if self._case.is_undo:  # do, undo, do must get round no cap
            amount = max(amount, _ZERO)
        bucket = totals.bucket(pack, total, per)
        question = totals.question(pack, total, per)
        answer = self._answer(question, pack, total, per)
        if context.key_status is _RESUMED and (holder := context.step.prior.holder):
            counted = holder.counted
            if counted is None and self._case.revision > 1 and isinstance(answer, Found):
                # A test does not say what the partial step counted, but that is no more than the total holds.
                counted = (Counted(bucket, Decimal(answer.value), self._case.now),)
            entries = totals.resumed_entries(bucket, amount, counted)
            amount = totals.sum_since(entries, totals.window_start(total.window, self._case.now, pack.timezone))
            context.entries += entries
        else:
            context.entries.append(Entry(bucket, amount))
        planned = self._sums[question] = _EXACT.add(self._sums.get(question, _ZERO), amount)
        if isinstance(answer, Found):
            value = _EXACT.add(answer.value, planned)
            context.env[total.name] = int(value) if total.type.kind is _INT else value
        else:
            context.unavailable.add(total.name)
            message = f"{what} could not be read."
            context.reasons.append(Reason("fact_unavailable", Verdict.DEGRADE, message, context.index))

    def _add_to_history(self, context: StepContext, history: History) -> None:
        step = context.step
        per = context.evaluate(f'The history "{history.name}"', history.per[step.action])
        if per is None:
            return
        bucket = totals.bucket(context.pack, history, per)
        context.entries.append(Entry(bucket))
        if "executed" in history.statuses and context.index < len(self._statuses) - 1:
            row = totals.history_row(history, step.action, step.params, "executed", self._case.now, self._case.caller)
            self._rows.setdefault(totals.question(context.pack, history, per), []).append(row)


def _price(context: StepContext) -> None:
    params, problems = price_params(context.action.params, context.step.params, context.env)
    if problems:
        context.reasons += [malformed(context.index, problem.message, problem.field) for problem in problems]
        context.unavailable.update(context.step.params, compile_action(context.action).named)
    else:
        context.env |= params


def _settle_repeat(context: StepContext, repeat: Repeat) -> None:
    again = context.evaluate("`repeat`", (repeat.when,))
    if again is None or again[0]:
        context.key_status = KeyStatus.REPEATED
    elif context.key_status is KeyStatus.REPEATED_OR_REPLAYED:
        context.key_status = KeyStatus.REPLAYED
        context.reasons = []
    else:
        context.key_status = KeyStatus.CONFLICT
        context.reasons = [conflict(context.index, context.step)]


def _explained(context: StepContext, fact: Fact, failure: _ReadFailure) -> Reason:
    answer, source, args = failure
    if isinstance(answer, Unavailable):
        return _unavailable(context, fact, answer)
    return _not_found(context, fact, source, args)


def _unavailable(context: StepContext, fact: Fact, answer: Unavailable) -> Reason:
    params = context.params_in(fact.value.names)
    if answer.bad_argument and params and fact.value.names <= {*params, "settings"}:
        return malformed(context.index, answer.cause, *params)
    message = f'The fact "{fact.name}" could not be read: {answer.cause.rstrip(".")}.'
    if answer.lasting:
        message += " Proposing again will not help: tell the pack's author."
        return Reason("unusable_history", Verdict.DEGRADE, message, context.index)
    return Reason("fact_unavailable", Verdict.DEGRADE, message, context.index)


def _not_found(context: StepContext, fact: Fact, source: Source, args: tuple[Value, ...]) -> Reason:
    def message(values: CanonicalValues) -> str:
        named = " and ".join(f'{name} "{value}"' for name, value in zip(source.args, values, strict=True))
        return f"There is no {source.name.replace('_', ' ')} with {named}."

    params = context.params_in(fact.value.names)
    # An id that the agent did not give comes from another record, which may not be its own to see.
    given = fact.value.names <= {*params, "settings", "caller"}
    personal = not given or any(arg.personal for arg in source.args.values())
    masked = message((HIDDEN,) * len(args)) if personal else None
    code = f"{source.name}_not_found"
    return Reason(code, Verdict.REJECT, message(canonical_values(args)), context.index, fields=params, masked=masked)
