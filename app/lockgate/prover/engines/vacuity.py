"""Finds the reasons why a proof would not mean what its promise says."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from contextlib import suppress
from typing import cast

from lockgate.core.language.tree import Binary, Constant, Template
from lockgate.core.pack.model import Action, Entity, OutsideEvent, Pack, StatePromise, StepPromise, Table, Verdict
from lockgate.core.trials.running import run_test
from lockgate.core.verdict import PASSING
from lockgate.prover.encoding import pack_queries
from lockgate.prover.encoding.action_model import PackAnalysis
from lockgate.prover.encoding.budget import Budget, OutOfWork
from lockgate.prover.encoding.transitions import triggers_of
from lockgate.prover.engines.induction import cannot_start

_WORK = 2.0  # for each question


def why_vacuous(analysis: PackAnalysis, promise: StatePromise | StepPromise, budget: Budget) -> str | None:
    """Returns why the promise has no case to apply to, if that can be shown."""
    pack = analysis.pack
    if isinstance(promise, StatePromise):
        with suppress(OutOfWork):
            if promise.start and cannot_start(analysis, promise, budget.extra(_WORK)):
                return "no record can meet its start"
        read = pack_queries.fields_read([promise.never])
        actions = [action for action in pack.actions.values() if read & _changed(pack, action, promise.entity)]
    elif _bans_its_actions(promise):
        return None
    else:
        actions = [pack.actions[name] for name in promise.never]
    if any(_executes_in_a_test(pack, action) for action in actions):
        return None
    simplest_first = sorted(actions, key=pack_queries.size_of)
    dead = (not _is_banned(a) and analysis.never_executes(a, budget.extra(_WORK)) for a in simplest_first)
    return f"{' and '.join(action.name for action in actions)} can never execute" if actions and all(dead) else None


def changed_under_another_name(pack: Pack, promise: StatePromise | StepPromise) -> Iterator[str]:
    """Yields the effects that reach a field of the promise through another entity or field with the same source."""
    if not isinstance(promise, StatePromise):
        return
    own = cast(Entity, pack.sources[promise.entity])
    watched = _fields_relied_on(pack, promise) & own.declared
    triggers: list[Action | OutsideEvent] = [*pack.actions.values(), *pack.events]
    for other in (entity for entity in pack_queries.entities(pack) if _address(entity) == _address(own)):
        for trigger in triggers:
            undeclared = watched - _changed(pack, trigger, own.name)
            for name in sorted(_changed(pack, trigger, other.name)):
                for field in sorted(field for field in undeclared if _origin(own, field) == _origin(other, name)):
                    yield f"{trigger.name} changes {other.name}.{name}, which is read from where {own.name}.{field} is"


def _fields_relied_on(pack: Pack, promise: StatePromise) -> set[str]:
    """Returns the fields that the promise reads, and those that decide what may happen to its record."""
    entity = cast(Entity, pack.sources[promise.entity])
    expressions = [promise.never, *(invariant.never for invariant in entity.invariants)]
    for trigger in triggers_of(pack, promise):
        if isinstance(trigger, Action):
            expressions += pack_queries.in_action(trigger)
        elif isinstance(trigger, OutsideEvent):
            expressions += filter(None, (trigger.when, *(effect.value for effect in trigger.effects)))
    compared = (node.left.type for node in pack_queries.nodes(expressions) if isinstance(node, Binary))
    in_whole_records = {name for declared in compared for name in declared.fields}
    return pack_queries.fields_read(expressions) | in_whole_records | {n.split(".")[0] for n in entity.transitions}


def _executes_in_a_test(pack: Pack, action: Action) -> bool:
    """Returns whether one of the pack's tests lets it through, which is much quicker to see than to solve for."""
    for test in pack.tests:
        as_it_is = not test.settings and not any(isinstance(pack.sources[name], Table) for name in test.given)
        if as_it_is and test.expect.verdict in PASSING and [step.action for step in test.steps] == [action.name]:
            decision = run_test(pack, test).decision
            if decision.verdict in PASSING and not decision.steps[0].replayed:
                return True
    return False


def _changed(pack: Pack, trigger: Action | OutsideEvent, entity: str) -> set[str]:
    if isinstance(trigger, OutsideEvent):
        return {effect.path[0] for effect in trigger.effects if effect.entity == entity}
    return {path[0] for paths in pack_queries.paths_changed(pack, trigger, entity) for path in paths}


def _origin(entity: Entity, field: str) -> str:
    return entity.record.fields[field].source or field


def _address(entity: Entity) -> Hashable:
    """Returns where the entity is read from, with its arguments left blank."""
    read, request = entity.read, entity.read.request
    return read.system, read.record, read.items, _blanked([request.path, request.query, request.body])


def _blanked(part: object) -> Hashable:
    if isinstance(part, Template):
        return tuple(piece if isinstance(piece, str) else None for piece in part.parts)
    if isinstance(part, Mapping):
        return frozenset((name, _blanked(value)) for name, value in part.items())
    return tuple(map(_blanked, part)) if isinstance(part, list) else part


def _bans_its_actions(promise: StepPromise) -> bool:
    """Returns whether the very promise is that they never execute."""
    outright = all(isinstance(never.node, Constant) for never in promise.never.values())
    return outright and promise.even_with_review and not promise.reviews


def _is_banned(action: Action) -> bool:
    """Returns whether its author has switched it off on purpose."""
    outright = (rule for rule in pack_queries.enforced(action) if rule.then is not Verdict.REVIEW and not rule.each)
    return any(isinstance(rule.when.node, Constant) and rule.when.node.value for rule in outright)
