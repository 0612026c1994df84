"""Works out once what is the same for every proposal of an action."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache

from lockgate.core.language.evaluator import per_item
from lockgate.core.language.tree import Expression, Lookup, Template
from lockgate.core.language.types import Type
from lockgate.core.pack.model import Action, Fact, Rule


@dataclass(frozen=True, slots=True)
class CompiledAction:
    leading: tuple[Fact, ...]  # the facts that read, or that a read or a total's `per` is computed from
    independent_reads: bool  # no read's arguments depend on what another read gives
    named: tuple[str, ...]  # facts and totals
    exclusive: frozenset[str]  # the facts that it changes or locks
    rules: tuple[Rule, ...]  # those with `each` are ready to run for all items in one `loop_environment`
    priced_by_facts: bool  # a parameter's currency names a fact, so its places can be checked only after the reads


@lru_cache(maxsize=1024)
def compile_action(action: Action) -> CompiledAction:
    needed = {name for total in action.totals for part in total.per for name in part.names}
    for fact in reversed(action.facts):
        if fact.value.node.reads or fact.name in needed:
            needed |= {fact.name, *fact.value.names}
    leading = tuple(fact for fact in action.facts if fact.name in needed)
    return CompiledAction(
        leading,
        _are_independent(action, leading),
        (*(fact.name for fact in action.facts), *(total.name for total in action.totals)),
        action.locks.union((effect.fact for effect in action.effects), (fact for fact, _ in action.may_change)),
        tuple(_looped(rule, rule.each.variable) if rule.each else rule for rule in action.rules),
        _priced_by(action.params, {fact.name for fact in action.facts}),
    )


def _are_independent(action: Action, leading: tuple[Fact, ...]) -> bool:
    arguments = [part.node for total in action.totals for part in total.per]
    for fact in leading:
        if not isinstance(lookup := fact.value.node, Lookup):
            return False
        arguments += lookup.args
    facts = {fact.name for fact in action.facts}
    return all(not argument.reads and facts.isdisjoint(argument.free) for argument in arguments)


def _priced_by(declared: Type, names: set[str]) -> bool:
    if declared.currency:
        return not names.isdisjoint(declared.currency.names)
    return any(_priced_by(part, names) for part in declared.parts)


def _looped(rule: Rule, variable: str) -> Rule:
    parts = tuple(per_item(part, variable) if isinstance(part, Expression) else part for part in rule.message.parts)
    review = rule.review and replace(
        rule.review,
        show={label: per_item(shown, variable) for label, shown in rule.review.show.items()},
        exclude=tuple(per_item(names, variable) for names in rule.review.exclude),
    )
    return replace(
        rule, when=per_item(rule.when, variable), message=Template(rule.message.source, parts), review=review
    )
