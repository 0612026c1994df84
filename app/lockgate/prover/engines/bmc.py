"""Looks for the shortest sequence of proposals and events that breaks a promise, starting on an empty ledger."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import cast

import z3

from lockgate.core.decision.effects import type_at
from lockgate.core.language.types import Type
from lockgate.core.pack.model import (
    Action,
    History,
    OutsideEvent,
    Pack,
    StatePromise,
    StepPromise,
    Total,
    Verdict,
)
from lockgate.prover.counterexamples.concretize import confirmed_example
from lockgate.prover.counterexamples.confirm import ENDINGS, Counterexample, confirm_trace
from lockgate.prover.counterexamples.copies import Variation, copies_of, variation_of
from lockgate.prover.counterexamples.trace import Trace, TraceEvent, answers_in, caller_in
from lockgate.prover.encoding import pack_queries
from lockgate.prover.encoding.action_model import PackAnalysis, names_used
from lockgate.prover.encoding.budget import Budget, OutOfWork
from lockgate.prover.encoding.calendars import DAY, HOUR, MINUTE, USUAL_NOW, USUAL_TIMES, to_instant
from lockgate.prover.encoding.claims import Claim, encode_claim
from lockgate.prover.encoding.context import EncodingContext, Priority, Purpose, Slot
from lockgate.prover.encoding.encoder import holds
from lockgate.prover.encoding.outcomes import Evaluated
from lockgate.prover.encoding.sources import KnownInvariants, Sources, any_caller, any_moment, moment_names
from lockgate.prover.encoding.steps import StepInputs, SymbolicStep, encode_step
from lockgate.prover.encoding.symbolic_ledger import MOST_TIMES, SymbolicLedger, TraceStep
from lockgate.prover.encoding.symbols import NOTHING, Scalar, leaves, with_field
from lockgate.prover.encoding.terms import (
    Term,
    among,
    and_,
    equal,
    implies,
    is_known,
    is_multiple,
    ite,
    negate,
    or_,
    value_of,
)
from lockgate.prover.encoding.transitions import State, TrackedRecord, Transition, Trigger, either_state, triggers_of

_PLAN_STEPS = 20  # the gateway's default limit


_FEWER_TIMES = (101, 51, 32, 21, 16, 11, 8, 6, 4, 3, 2, 1)


@dataclass(frozen=True)
class Reach:
    """How far a search looks."""

    width: int  # the longest list
    prepared: bool = False  # actions that the promise is not about may prepare the ground
    copied: bool = False  # a step may stand for many like it
    only: frozenset[str] | None = None  # the actions and events that take part


class BoundedSearch:
    def __init__(
        self, analysis: PackAnalysis, promise: StatePromise | StepPromise, budget: Budget, reach: Reach
    ) -> None:
        self.context = context = EncodingContext(analysis.texts, budget, Purpose.EXAMPLE, reach.width)
        self.reach = reach
        self._pack, self._promise = analysis.pack, promise
        self._tracked = TrackedRecord(context, analysis.pack, promise) if isinstance(promise, StatePromise) else None
        self._began = self._tracked.began if self._tracked else any_moment(context, "the start")
        self._state = self._tracked.initial if self._tracked else State(NOTHING, NOTHING, False, self._began)
        self._triggers = participants(analysis.pack, promise, prepared=reach.prepared)
        self._triggers = [trigger for trigger in self._triggers if not reach.only or trigger.name in reach.only]
        actions = [trigger for trigger in self._triggers if isinstance(trigger, Action)]
        self._goes_on = not isinstance(promise, StepPromise) or bool(promise.totals)
        self._goes_on |= any(_prepares(earlier, later) for earlier in actions for later in actions)
        self._endings = _endings_seen(analysis.pack, actions)
        self._variations: dict[str, Variation | None] = {}
        if reach.copied and isinstance(promise, StepPromise):
            self._variations = {action.name: variation_of(promise, actions, action) for action in actions}
        self._turns: list[TraceStep] = []
        self._solver = context.solver(self._tracked.starts if self._tracked else True)
        self._breaks = [self._tracked.broken(self._state) if self._tracked else Evaluated(Scalar(False))]
        self.depth = -1  # among short lists and known texts, no sequence of up to this many steps breaks the promise
        context.prefer(Priority.CREDIBLE, and_(self._began >= USUAL_TIMES[0], self._began < USUAL_TIMES[1] - 400 * DAY))
        context.prefer(Priority.CREDIBLE, self._began == USUAL_NOW)
        context.prefer(Priority.TIDY, is_multiple(self._began, HOUR))

    def run(self, depths: Sequence[int], budget: Budget, *, errors: bool = False) -> Counterexample | None:
        """Returns a confirmed sequence. With `errors`, one in which the promise cannot be evaluated."""
        self.context.budget = self._solver.budget = budget
        reached = -1 if errors else self.depth
        for depth in depths:
            if depth <= reached or (depth > 1 and not self._goes_on) or (depth and not self._triggers):
                continue
            while len(self._turns) < depth:
                self._extend()
            if found := self._look(reached + 1, depth, errors, budget.left / 2):
                return self._shortest(found, reached + 1, errors, budget)
            reached = depth
        return None

    def _shortest(self, found: Counterexample, least: int, errors: bool, budget: Budget) -> Counterexample:
        """Looks for a shorter counterexample. Lengths are tried several at a time once they are long."""
        with suppress(OutOfWork):
            while found.length > least:
                if (shorter := self._look(least, found.length - 1, errors, min(budget.left / 4, 3))) is None:
                    break
                found = shorter
        return found

    def _look(self, least: int, most: int, errors: bool, work: float) -> Counterexample | None:
        ends = {
            length: and_(length == 0 or self._turns[length - 1].alive, result.error if errors else holds(result))
            for length in range(least, most + 1)
            for result in [self._breaks[length]]
        }

        def confirm(model: z3.ModelRef) -> Counterexample:
            length = next(length for length, term in ends.items() if value_of(model, term))
            return confirm_trace(self._pack, self._promise, self._trace(model, length), errors=errors)

        goal = or_(*ends.values())
        model = self._solver.example(goal, work=work)
        if self._solver.ruled_out and not errors and self.depth == least - 1:
            self.depth = most
        if model is None:
            return None
        return confirmed_example(self.context, self._solver, goal, model, confirm, self._inputs(), work)

    def _inputs(self) -> list[Term]:
        values = [transition.params for turn in self._turns for _, transition in turn.options]
        values += [answer.value for turn in self._turns for answer in turn.sources.answered]
        values += [self._tracked.start] if self._tracked else []
        return [term for value in values for term in leaves(value) if not is_known(term)]

    def _extend(self) -> None:
        turn, state = self._next_turn(), self._state
        last = self._turns[-1] if self._turns else None
        after, allowed, reviewed, claims = state, [], [], []
        for number, trigger in enumerate(self._triggers):
            chosen, label = equal(turn.choice, number), f"{len(self._turns)} {trigger.name}"
            if isinstance(trigger, Action):
                transition, step, unreviewed = self._propose(turn, state, trigger, label)
                reviewed.append(and_(chosen, negate(unreviewed)))
                if isinstance(self._promise, StepPromise) and trigger.name in self._promise.never:
                    claims.append((chosen, encode_claim(self._promise, step, self._ledger(turn).promised)))
            elif self._tracked:
                event = isinstance(trigger, OutsideEvent) and self._tracked.undergo(state, trigger, turn.now, label)
                transition = event or self._tracked.drift(state, turn.now, label)
                alone = and_(negate(turn.same_plan), turn.written)
                transition = replace(transition, possible=and_(transition.possible, alone))
            turn.options.append((trigger, transition))
            after = either_state(chosen, transition.after, after) if number else transition.after
            allowed.append(and_(chosen, transition.possible))
        earlier = last is None or or_(negate(turn.same_plan), last.unreviewed)
        turn.unreviewed = and_(earlier, negate(or_(*reviewed)))
        self.context.prefer(Priority.SIMPLE, turn.unreviewed)
        self._solver.add(implies(turn.alive, and_(last is None or last.alive, or_(*allowed))))
        self._turns.append(turn)
        self._state = replace(either_state(turn.written, after, replace(state, planned=False)), clock=turn.now)
        self._breaks.append(self._tracked.broken(self._state) if self._tracked else self._claimed(turn, claims))

    def _claimed(self, turn: TraceStep, claims: Sequence[tuple[Term, Claim]]) -> Evaluated:
        """Returns whether the turn's step breaks the promise, and counts it in the promise's own totals."""
        with_review = isinstance(self._promise, StepPromise) and self._promise.even_with_review
        through = and_(turn.written, with_review or turn.unreviewed)
        turn.promised = [(and_(chosen, through), share) for chosen, claim in claims for share in claim.counted]
        broken = or_(*(and_(chosen, claim.broken) for chosen, claim in claims))
        error = or_(*(and_(chosen, claim.error) for chosen, claim in claims))
        return Evaluated(Scalar(and_(through, broken)), and_(through, error))

    def _ledger(self, turn: TraceStep) -> SymbolicLedger:
        spread = {total for variation in self._variations.values() if variation for total in variation.groups}
        return SymbolicLedger(self.context, self._pack, self._turns, turn, spread=spread)

    def _next_turn(self) -> TraceStep:
        context, pack, label = self.context, self._pack, str(len(self._turns))
        now, choice, alive = any_moment(context, f"now {label}"), z3.Int(f"choice {label}"), z3.Bool(f"alive {label}")
        used = {name for trigger in self._triggers if isinstance(trigger, Action) for name in names_used(pack, trigger)}
        names = moment_names(context, pack, now) | any_caller(context, pack, label, used)
        same_plan: Term = False
        proposal: Term = 0
        place: Term = 1
        epoch: Term = 0
        if self._turns:
            last, same_plan, shifts = self._turns[-1], z3.Bool(f"same plan {label}"), z3.Bool(f"shifts {label}")
            proposal, place = last.proposal + ite(same_plan, 0, 1), ite(same_plan, last.place_in_plan + 1, 1)
            epoch = last.epoch + ite(shifts, 1, 0)
            alike = [context.lists.same(names[name], last.names[name]) for name in ("caller", "evidence")]
            # After a change that no effect predicts, the next step would be decided again on its own.
            proposed = or_(
                *(chosen for chosen, step in last.steps() if not (step.action.may_change or step.action.locks))
            )
            joined = and_(proposed, equal(last.times, 1), now == last.now, negate(shifts), place <= _PLAN_STEPS, *alike)
            self._solver.add(ite(same_plan, joined, now > last.now))
            context.preferences += [(Priority.SIMPLE, negate(shifts)), (Priority.SIMPLE, negate(same_plan))]
            context.prefer(Priority.CREDIBLE, now < USUAL_TIMES[1] - 2 * DAY)
            for preference in (now <= last.now + MINUTE, now <= last.now + 32 * DAY, is_multiple(now, MINUTE)):
                context.prefer(Priority.CREDIBLE, preference)
            context.prefer(Priority.TIDY, and_(*alike))
        else:
            self._solver.add(now >= self._began)
            context.preferences += [(Priority.CREDIBLE, now == self._began), (Priority.TIDY, is_multiple(now, HOUR))]
        sources = Sources(context, pack, names, KnownInvariants(), epoch)
        turn = TraceStep(now, names, sources, same_plan, proposal, place, epoch, choice, alive)
        self._let_it_vary(turn, label)
        return turn

    def _let_it_vary(self, turn: TraceStep, label: str) -> None:
        """Lets a single proposal end without a write, where a history shows that, or stand for many."""
        context = self.context
        if self._endings:
            turn.status = z3.Int(f"status {label}")
            turn.written = turn.status == context.texts.number("executed")
            self._solver.add(or_(turn.written, among(turn.status, map(context.texts.number, self._endings))))
            context.prefer(Priority.SIMPLE, turn.written)
        if self._variations:
            turn.times = z3.Int(f"times {label}")
            self._solver.add(turn.times >= 1, turn.times <= MOST_TIMES, or_(turn.written, turn.times == 1))
            context.preferences += [(Priority.SIMPLE, turn.times <= most) for most in _FEWER_TIMES]
        self._solver.add(implies(turn.same_plan, and_(turn.written, equal(turn.times, 1))))

    def _propose(
        self, turn: TraceStep, state: State, action: Action, label: str
    ) -> tuple[Transition, SymbolicStep, Term]:
        """Returns the transition, its step, and whether that needs no review."""
        context, params = self.context, self.context.fresh(action.params, Slot(f"{label}.params"))
        # A new key never stops a step, and the solver is slow to choose many that all differ.
        for name in pack_queries.serial_params(self._pack, action):
            if (serial := context.texts.nth(action.params.fields[name], name, len(self._turns))) is not None:
                params = with_field(params, (name,), Scalar(serial))
        ledger = self._ledger(turn)
        inputs = StepInputs(turn.names, ledger.read, ledger.earlier)
        if self._tracked:
            transition = self._tracked.propose(state, action, params, inputs, turn.same_plan, label)
        else:
            transition = Transition(True, state, params, encode_step(context, self._pack, action, params, inputs))
        if (step := transition.step) is None:
            raise TypeError("a proposal has a step")
        repeated = ledger.has_written(step)
        context.prefer(Priority.SIMPLE, negate(repeated))
        verdicts = {verdict: _has_verdict(step, verdict) for verdict in Verdict} if self._endings else {}
        endings = (
            and_(turn.status == context.texts.number(status), or_(*(verdicts[one] for one in ENDINGS[status])))
            for status in self._endings
        )
        ends = or_(and_(turn.written, step.executes), *endings)
        copied = bool(self._variations.get(action.name)) or equal(turn.times, 1)
        possible = and_(ends, implies(repeated, step.repeats), copied)
        again = bool(action.repeat and action.repeat.review) and repeated
        return replace(transition, possible=possible), step, and_(step.unreviewed, negate(again))

    def _trace(self, model: z3.ModelRef, length: int) -> Trace:
        context, tracked, events, answered = self.context, self._tracked, [], []
        for turn in self._turns[:length]:
            trigger, transition = turn.options[int(value_of(model, turn.choice))]
            params = (
                context.concrete(model, transition.params, trigger.params)
                if isinstance(trigger, Action | OutsideEvent)
                else {}
            )
            free = {
                path: context.concrete(model, value, type_at(tracked.entity.record, path))
                for path, value in transition.free.items()
                if tracked
            }
            now, same_plan = to_instant(int(value_of(model, turn.now))), bool(value_of(model, turn.same_plan))
            caller, evidence = caller_in(context, model, turn.names)
            status = "executed" if turn.status is None else context.texts.text(int(value_of(model, turn.status)))
            epoch = int(value_of(model, turn.epoch))
            events.append(TraceEvent(trigger, params, now, same_plan, caller, evidence, epoch, free, status))
            answered += turn.sources.answered
        began = to_instant(int(value_of(model, self._began)))
        trace = self._with_copies(model, Trace(began, tuple(events), answers_in(context, self._pack, model, answered)))
        if tracked is None:
            return trace
        types = tracked.entity.args.values()
        id_ = tuple(context.concrete(model, value, declared) for value, declared in zip(tracked.id, types, strict=True))
        return replace(trace, id=id_, start=context.concrete(model, tracked.start, tracked.entity.record))

    def _with_copies(self, model: z3.ModelRef, trace: Trace) -> Trace:
        events: list[TraceEvent] = []
        answers = dict(trace.answers)
        for turn, traced in zip(self._turns, trace.events, strict=False):
            if count := int(value_of(model, turn.times)) - 1:
                varied = self._varied(model, turn, traced)
                copies, more = copies_of(self.context.texts, traced, trace.answers, varied, count, -1 - len(events))
                events += copies
                answers |= more
            events.append(traced)
        return replace(trace, events=tuple(events), answers=answers)

    def _varied(self, model: z3.ModelRef, turn: TraceStep, traced: TraceEvent) -> dict[str, Type]:
        """Returns the texts of the step that differ in each copy, with their types."""
        step = next(step for chosen, step in turn.proposed() if value_of(model, chosen))
        variation = cast(Variation, self._variations[step.action.name])
        found = {traced.params[variation.param]: step.action.params.fields[variation.param]}
        for entry in step.counted:
            if isinstance(entry.tally, Total) and (place := variation.groups.get(entry.tally.name)) is not None:
                declared = entry.tally.per[place].type
                found.setdefault(self.context.concrete(model, entry.per[place], declared), declared)
        return {text: declared for text, declared in found.items() if text is not None}


def participants(pack: Pack, promise: StatePromise | StepPromise, *, prepared: bool) -> list[Trigger]:
    """Returns what may take part in a sequence."""
    found: list[Trigger] = triggers_of(pack, promise) if isinstance(promise, StatePromise) else []
    found += [action for action in pack.actions.values() if pack_queries.claim_on(promise, action)]
    for trigger in found if prepared else ():  # it grows
        if isinstance(trigger, Action):
            found += [other for other in pack.actions.values() if other not in found and _prepares(other, trigger)]
    return found


def lighter(triggers: Sequence[Trigger]) -> frozenset[str]:
    """Returns the names of those that are less than half as large as the largest."""
    sizes = {one.name: pack_queries.size_of(one) if isinstance(one, Action) else 0 for one in triggers}
    return frozenset(name for name, size in sizes.items() if 2 * size < max(sizes.values()))


def _prepares(earlier: Action, later: Action) -> bool:
    """Returns whether it can leave what `later` cannot be given: a record out of bounds, or the ledger's content."""
    read, totals = pack_queries.sources_read(later), {total.name for total in later.totals}
    return (
        any(effect.entity in read for effect in earlier.effects)
        or any(total.name in totals for total in earlier.totals)
        or any(history.name in read for history in earlier.histories)
    )


def _endings_seen(pack: Pack, actions: Sequence[Action]) -> list[str]:
    """Returns the statuses, other than `executed`, that these actions' histories show. `held` is a last resort."""
    read = (pack.sources[name] for action in actions for name in pack_queries.sources_read(action))
    shown = [history.statuses for history in read if isinstance(history, History)]
    wanted = {status for statuses in shown for status in statuses if status != "held" or "executed" not in statuses}
    return sorted(wanted.intersection(ENDINGS) - {"executed"})


def _has_verdict(step: SymbolicStep, verdict: Verdict) -> Term:
    stricter = (step.reaches(other) for other in Verdict if other.strictness > verdict.strictness)
    # A step that is refused before its facts are read is in no history.
    malformed = (term for name, _, term in step.reasons if name == "malformed_action_params")
    return and_(verdict is Verdict.ACCEPT or step.reaches(verdict), negate(or_(*stricter, *malformed)))
