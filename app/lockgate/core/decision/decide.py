"""Decides a case under the packs in force. It is a pure function of the two."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field, replace
from decimal import Decimal

from lockgate.core.case import Case, Read, Reason, ReviewRequirement
from lockgate.core.decision.action_plan import compile_action
from lockgate.core.decision.budgeting import budgeted
from lockgate.core.decision.catalog import Catalog
from lockgate.core.decision.concealment import Concealment, concealing_rules, in_order, rests_on_what_is_written
from lockgate.core.decision.key_status import SKIPPED, KeyStatus, conflicts, key_statuses
from lockgate.core.decision.lost_writes import with_lost_write
from lockgate.core.decision.plan_evaluator import PlanEvaluator
from lockgate.core.decision.record_change import RecordChange
from lockgate.core.decision.rendered_request import UnsafeValue
from lockgate.core.decision.rendering import render_call
from lockgate.core.decision.review_facts import review_facts
from lockgate.core.decision.rules import RuleResults, evaluate_rules
from lockgate.core.decision.statement import Statement, sentence, statement
from lockgate.core.decision.step_context import ReadRequest, StepContext
from lockgate.core.decision.totals import Entry
from lockgate.core.decision.validate import malformed
from lockgate.core.language.tree import Env, RuleError
from lockgate.core.language.types import Json, Record
from lockgate.core.pack.model import Verdict
from lockgate.core.value_class import value_class

STAND_IN_KEY = "00000000-0000-0000-0000-000000000000"
TRANSIENT = frozenset({"fact_unavailable", "busy", "halted"})
_ACCEPT = Verdict.ACCEPT
_CONFLICT = KeyStatus.CONFLICT
_CONFLICTS = (KeyStatus.CONFLICT, KeyStatus.REPEATED_OR_CONFLICT)


@value_class
class MeasureValue:
    name: str
    value: Decimal
    unit: str | None


@value_class
class StepDecision:
    key_status: KeyStatus = KeyStatus.NEW
    checked: tuple[str, ...] = ()  # the rules that were evaluated and passed
    facts: Record = field(default_factory=dict)  # and totals, by name
    changes: tuple[RecordChange, ...] = ()
    calls: tuple[Json, ...] = ()  # the exact write, unless the step is refused
    measures: tuple[MeasureValue, ...] = ()
    entries: tuple[Entry, ...] = ()
    shown: tuple[tuple[str, str], ...] = ()  # `show`: labels and texts
    grounds: Mapping[str, Json] = field(default_factory=dict)  # the facts that the fired review rules rest on
    claims: Mapping[Read, bool] = field(default_factory=dict)  # its own part of the decision's

    @property
    def replayed(self) -> bool:
        return self.key_status is KeyStatus.REPLAYED


@value_class
class Decision:
    verdict: Verdict
    reasons: tuple[Reason, ...]
    steps: tuple[StepDecision, ...]
    needs: tuple[ReviewRequirement, ...] = ()
    shadow: tuple[Reason, ...] = ()  # what shadow rules would have said
    claims: Mapping[Read, bool] = field(default_factory=dict)  # what was read; true where it must be exclusive
    agent_reasons: tuple[Reason, ...] = ()  # if there are any, an agent is told these in place of `reasons`
    statements: tuple[Statement, ...] = ()  # for the user, of the steps that would be written, where one may be shown

    @property
    def staff_needs(self) -> tuple[ReviewRequirement, ...]:
        """The needs that take votes."""
        return tuple(need for need in self.needs if need.hold is None)

    @property
    def asks_user(self) -> bool:
        return any(need.hold == "confirm" for need in self.needs)

    @property
    def transient(self) -> bool:
        """Whether the same proposal may pass a moment later."""
        if self.verdict is not Verdict.DEGRADE:
            return False
        return TRANSIENT.issuperset(reason.code for reason in self.reasons if reason.verdict is Verdict.DEGRADE)


def strictest(reasons: Iterable[Reason]) -> Verdict:
    return max((reason.verdict for reason in reasons), key=lambda verdict: verdict.strictness, default=Verdict.ACCEPT)


@budgeted
def next_reads(catalog: Catalog, case: Case) -> dict[Read, ReadRequest]:
    """Returns what can be read now and is not yet answered. Answer these and ask again, until nothing is left."""
    refusals, found = _open(catalog, case)
    requests = {} if refusals else PlanEvaluator(catalog, case, found).pending_reads()
    if not case.refusals and (unused := _as_if_unused(catalog, case)):
        requests |= PlanEvaluator(catalog, case, unused).pending_reads()
    return requests


def takes_one_round(catalog: Catalog, case: Case) -> bool:
    """Whether nothing can be left to read once the first requests of `next_reads` are answered."""
    if len(case.steps) > 1 or case.steps[0].prior.holder is not None:
        return False
    return compile_action(catalog.actions[case.steps[0].action][1]).independent_reads


def step_contexts(catalog: Catalog, case: Case) -> list[StepContext]:
    """Returns each step as its rules would see it; none if the case ends before its facts are read."""
    refusals, found = _open(catalog, case)
    return [] if refusals else list(PlanEvaluator(catalog, case, found).step_contexts())


@budgeted
def decide(catalog: Catalog, case: Case) -> Decision:
    refusals, found = _open(catalog, case)
    if refusals:
        decision = Decision(strictest(refusals), refusals, (StepDecision(),) * len(case.steps))
    else:
        decision = _evaluate(catalog, case, found)
    return _concealed(catalog, case, decision) if decision.reasons else decision


def _evaluate(catalog: Catalog, case: Case, found: Sequence[KeyStatus]) -> Decision:
    concealment = Concealment()
    reasons: list[Reason] = []
    steps: list[StepDecision] = []
    needs: list[ReviewRequirement] = []
    shadow: list[Reason] = []
    claims: dict[Read, bool] = {}
    told: list[tuple[StepContext, list[str]]] = []
    for context in PlanEvaluator(catalog, case, found).step_contexts():
        own_claims = _claims(context)
        claims |= {read: exclusive or claims.get(read, False) for read, exclusive in own_claims.items()}
        if context.key_status in SKIPPED:
            reasons += context.reasons
            steps.append(StepDecision(context.key_status))
            continue
        results = evaluate_rules(context)
        if lost_write := case.lost_write(context.index):
            results = with_lost_write(results, lost_write)
        measures = _measure(context)
        calls = _render_write(context, case) if _may_pass(reasons + context.reasons + results.reasons) else ()
        if calls:
            told.append((context, _sentences(context, case, results)))
        reasons += context.reasons + results.reasons
        if results.guarded:
            concealment.add(context)
        needs += results.needs
        shadow += results.shadow
        env = context.env
        unavailable = context.unavailable
        steps.append(
            StepDecision(
                context.key_status,
                tuple(results.checked),
                {name: env[name] for name in compile_action(context.action).named if name not in unavailable},
                tuple(context.changes),
                calls,
                measures,
                tuple(context.entries),
                tuple(results.shown),
                review_facts(context, results.review_rules) if results.review_rules else {},
                own_claims,
            )
        )
    # A second decision may have to ask the user again, although no rule does so any more.
    for_user = case.first_decided is not None or any(need.hold for need in needs)
    statements = tuple(statement(step.action, step.env, said) for step, said in told) if for_user else ()
    if not reasons:
        return Decision(_ACCEPT, (), tuple(steps), (), tuple(shadow), claims, (), statements)
    verdict = strictest(reasons)
    ordered = in_order(reasons)
    called = _merged(needs) if verdict is Verdict.REVIEW else ()
    agent_reasons = concealment.agent_reasons(ordered)
    return Decision(verdict, ordered, tuple(steps), called, tuple(shadow), claims, agent_reasons, statements)


def _as_if_unused(catalog: Catalog, case: Case) -> list[KeyStatus] | None:
    """Returns the key statuses without their conflicts, if a conflict could tell of a record that a rule conceals."""
    steps = case.steps
    if len(steps) == 1 and ((holder := steps[0].prior.holder) is None or holder.proposal is not None):
        return None
    if any(step.key is None for step in steps) or not any(
        concealing_rules(catalog.actions[s.action][1]) for s in steps
    ):
        return None
    found = key_statuses(catalog, case)
    unused = [KeyStatus.NEW if status in _CONFLICTS else status for status in found]
    return None if unused == list(found) else unused


def _concealed(catalog: Catalog, case: Case, decision: Decision) -> Decision:
    """Adds what an agent is told where the decision ended before the concealing rules had their say."""
    conflicting = any(reason.code == "key_conflict" for reason in decision.reasons)
    unused = _as_if_unused(catalog, case) if conflicting else None
    if unused and not case.refusals:
        other = _evaluate(catalog, case, unused)
        decision = replace(decision, agent_reasons=other.agent_reasons or _concealing(other.reasons))
    elif case.refusals and case.answers and all(step.key is not None for step in case.steps):
        # It was given up halfway through its reads, and their number may follow from the record.
        other = _evaluate(catalog, case, unused or key_statuses(catalog, case))
        told = _concealing(other.agent_reasons or other.reasons)
        decision = replace(decision, agent_reasons=told or (case.refusals if unused else ()))
    elif unused:
        decision = replace(decision, agent_reasons=case.refusals)
    concealing = _concealing(decision.agent_reasons or decision.reasons)
    actions = [catalog.actions[case.steps[reason.step].action][1] for reason in concealing]
    if actions and not any(rests_on_what_is_written(catalog, action) for action in actions):
        # No write in flight can change the outcome, and waiting for one would show that there is one.
        return replace(decision, claims={})
    return decision


def _concealing(reasons: Iterable[Reason]) -> tuple[Reason, ...]:
    return tuple(reason for reason in reasons if reason.conceal and reason.verdict is not Verdict.REVIEW)


def _may_pass(reasons: list[Reason]) -> bool:
    return not reasons or strictest(reasons) is Verdict.REVIEW


def _open(catalog: Catalog, case: Case) -> tuple[tuple[Reason, ...], Sequence[KeyStatus]]:
    """Returns what ends the case before any fact is read; else each step's standing."""
    for index, step in enumerate(case.steps):
        if step.key is None:
            return case.refusals or (Reason("rule_error", Verdict.DEGRADE, "The step has no key.", index),), ()
    found = key_statuses(catalog, case)
    if _CONFLICT in found:
        return conflicts(case, found), ()
    return case.refusals, found


def _claims(context: StepContext) -> dict[Read, bool]:
    """Returns what the step read from systems, and whether it will change each."""
    claims: dict[Read, bool] = {}
    action = context.action
    reads = context.reads
    exclusive = frozenset() if context.key_status in SKIPPED else compile_action(action).exclusive
    if not exclusive <= reads.keys():
        for fact in reversed(action.facts):
            if fact.name in exclusive and fact.name not in reads and context.env.get(fact.name) is not None:
                exclusive |= fact.value.names  # a computed fact is locked through what it is computed from
    for name, made in reads.items():
        for read, _ in made:
            claims[read] = name in exclusive or claims.get(read, False)
    return claims


def _measure(context: StepContext) -> tuple[MeasureValue, ...]:
    measured = []
    for name, measure in context.action.measures.items():
        parts = (measure.value, measure.unit) if measure.unit else (measure.value,)
        values = context.evaluate(f'The measure "{name}"', parts)
        if values and values[0] is not None:
            measured.append(MeasureValue(name, Decimal(values[0]), values[1] if measure.unit else None))
    return tuple(measured)


def _as_first_decided(env: Env, context: StepContext, case: Case) -> Env:
    """Sets the clock back, or a write or a sentence that holds the time could never be the one that was approved."""
    if case.first_decided is None:
        return env
    then = case.first_decided.astimezone(context.pack.timezone)
    return env | {"now": then, "today": then.date()}


def _sentences(context: StepContext, case: Case, results: RuleResults) -> list[str]:
    """Returns the action's summary, and the messages of the rules that ask the user or delay."""
    action = context.action
    said = []
    try:
        if action.summary:
            said.append(sentence(action, action.summary, _as_first_decided(context.env, context, case)))
        for rule, env in results.for_user:
            said.append(sentence(action, rule.message, _as_first_decided(env, context, case), rule.each))
    except RuleError as error:
        context.fault("The summary", error)
    return said


def _render_write(context: StepContext, case: Case) -> tuple[Json, ...]:
    env = _as_first_decided(context.env, context, case)
    write = context.action.write
    keys = context.step.wire_keys
    try:
        return tuple(render_call(call, env, keys[n] if n < len(keys) else STAND_IN_KEY) for n, call in enumerate(write))
    except UnsafeValue as error:
        if params := context.params_in(frozenset(error.names)):
            context.reasons.append(malformed(context.index, str(error), *params))
        else:
            context.fault("The write", error)
    except RuleError as error:
        context.fault("The write", error)
    return ()


def _merged(needs: list[ReviewRequirement]) -> tuple[ReviewRequirement, ...]:
    """Returns one need for a rule that fired several times."""
    firings: dict[ReviewRequirement, list[ReviewRequirement]] = {}
    for need in dict.fromkeys(needs):
        firings.setdefault(replace(need, exclude=(), declines=0), []).append(need)
    merged = (
        replace(
            terms,
            exclude=tuple(sorted({name for need in alike for name in need.exclude})),
            declines=max(need.declines for need in alike),
        )
        for terms, alike in firings.items()
    )
    return tuple(sorted(merged, key=lambda need: (need.rule, need.role, need.quorum)))
