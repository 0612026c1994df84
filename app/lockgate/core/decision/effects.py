"""Computes what a step would change, and checks that against the entities' declarations."""

from __future__ import annotations

from collections.abc import Iterator
from decimal import Decimal
from typing import cast

from lockgate.core.case import Read, Reason
from lockgate.core.decision.record_change import Path, RecordChange
from lockgate.core.decision.step_context import StepContext
from lockgate.core.language.containers import value_at
from lockgate.core.language.decimals import at_declared_places
from lockgate.core.language.display import render, show
from lockgate.core.language.tree import RuleError
from lockgate.core.language.types import Record, Type, Value
from lockgate.core.pack.model import Entity, Verdict


def type_at(record: Type, path: Path) -> Type:
    for name in path:
        record = record.fields[name]
    return record


def with_value(record: Value, path: Path, value: Value) -> Record:
    if record is None:
        raise RuleError("it sets a field of an absent record")
    return {**record, path[0]: with_value(record[path[0]], path[1:], value) if path[1:] else value}


def _as_declared(value: Value, declared: Type) -> Value:
    return at_declared_places(value, declared.places) if type(value) is Decimal else value


def apply_effects(context: StepContext) -> tuple[list[RecordChange], set[Read]]:
    """Returns the changed records, and those whose new state cannot be told because a fact is lost."""
    changes: dict[Read, RecordChange] = {}
    undetermined: set[Read] = set()

    def change_of(fact: str) -> RecordChange | None:
        record = context.env.get(fact)
        if record is None:
            return None
        read, args = context.reads[fact][-1]  # a call's arguments are read before the call itself
        if read not in changes:
            changes[read] = RecordChange(read, cast(Entity, context.pack.sources[read.name]), args, record, record)
        return changes[read]

    for effect in context.action.effects:
        if (change := change_of(effect.fact)) is None:
            continue
        what = f'An effect on "{effect.fact}.{effect.path[0]}"'
        values = context.evaluate(what, (effect.value,))
        if values is None:
            undetermined.add(change.read)
            continue
        try:
            value = _as_declared(values[0], type_at(change.entity.record, effect.path))
            if effect.path in change.effects and value_at(change.after, effect.path) != value:
                raise RuleError("two facts are the same record, and their effects disagree")
            change.after = with_value(change.after, effect.path, value)
            change.effects[effect.path] = effect
        except RuleError as error:
            context.fault(what, error)
            undetermined.add(change.read)
    for fact, path in context.action.may_change:
        if change := change_of(fact):
            change.free.append(path)
    return [change for read, change in changes.items() if read not in undetermined], undetermined


def check_declarations(context: StepContext) -> Iterator[tuple[str, Reason | None]]:
    """Yields each transition and invariant that could be evaluated, with its reason if it is broken."""
    for change in context.changes:
        if not change.effects:
            continue
        entity = change.entity
        for name in entity.transitions:
            yield "invalid_transition", _check_transition(context, change, name)
        if not entity.invariants:
            continue
        env = {**context.env, entity.name: change.after}
        for invariant in entity.invariants:
            what = f'The invariant "{invariant.name}"'
            try:
                broken = invariant.never.run(env)
            except RuleError as error:
                context.fault(what, error)
                continue
            if not broken:
                yield invariant.name, None
                continue
            try:
                message = render(invariant.message, env)
                masked = render(invariant.message, env, masked=True)
            except RuleError as error:
                context.fault(what, error)
                message = masked = invariant.message.source
            seen = None if masked == message else masked
            fields = _causes(context, change)
            yield invariant.name, Reason(invariant.name, Verdict.REJECT, message, context.index, "pack", fields, seen)


def _causes(context: StepContext, change: RecordChange) -> tuple[str, ...]:
    """Returns the parameters that the record's new values are computed from."""
    return context.params_in(frozenset(name for effect in change.effects.values() for name in effect.value.names))


def _check_transition(context: StepContext, change: RecordChange, name: str) -> Reason | None:
    path = tuple(name.split("."))
    before = value_at(change.before, path)
    after = value_at(change.after, path)
    successors = change.entity.transitions[name].get(before) or ()
    if before == after or after in successors:
        return None
    subject = f"The {change.entity.name.replace('_', ' ')}'s {name}"
    declared = type_at(change.entity.record, path)
    before = show(before, declared)
    after = show(after, declared)
    options = " or ".join(sorted(f'"{show(value, declared)}"' for value in successors))
    hint = f"It can become {options}." if options else f'"{before}" is final.'
    message = f'{subject} cannot go from "{before}" to "{after}". {hint}'
    masked = f"{subject} cannot make this move." if declared.personal else None
    fields = _causes(context, change)
    return Reason("invalid_transition", Verdict.REJECT, message, context.index, fields=fields, masked=masked)
