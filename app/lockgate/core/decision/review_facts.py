"""Finds the facts that a review rests on. If one of them moves, the reviewer has not seen the case."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache

from lockgate.core.decision.effects import type_at
from lockgate.core.decision.record_change import Path
from lockgate.core.decision.step_context import StepContext
from lockgate.core.language.containers import value_at
from lockgate.core.language.tree import Expression, Field, Name, Node, children, descendants
from lockgate.core.language.types import Json, Kind, Type, Value
from lockgate.core.language.values import to_json
from lockgate.core.pack.model import Action, Fact, Rule


def review_facts(context: StepContext, rules: Iterable[Rule]) -> dict[str, Json]:
    """Returns what the rules read or show, by dotted path. Totals, the clock and volatile fields move by themselves."""
    paths = {path: declared for rule in rules for path, declared in _resting_on(context.action, rule).items()}
    return {
        ".".join(path): to_json(without_volatile(value_at(context.env, path), paths[path])) for path in sorted(paths)
    }


@lru_cache(maxsize=4096)
def _resting_on(action: Action, rule: Rule) -> dict[Path, Type]:
    facts = {fact.name: fact for fact in action.facts}
    time_dependent: set[str] = {"now", "today"}
    for fact in action.facts:
        if _moves_by_itself(fact, time_dependent):
            time_dependent.add(fact.name)
    pending = [path for expression in _expressions(rule) for path in _paths(expression.node)]
    done: set[Path] = set()
    found: dict[Path, Type] = {}
    while pending:
        path = pending.pop()
        if path in done or path[0] not in facts:
            continue
        done.add(path)
        fact = facts[path[0]]
        if fact.name in time_dependent:
            pending += _paths(fact.value.node)
        elif not any(type_at(fact.type, path[1:n]).volatile for n in range(1, len(path) + 1)):
            found[path] = type_at(fact.type, path[1:])
    return found


def without_volatile(value: Value, declared: Type) -> Value:
    """Returns the value without its volatile fields."""
    if value is not None and declared.kind is Kind.RECORD:
        return {
            name: without_volatile(value.get(name), part) for name, part in declared.fields.items() if not part.volatile
        }
    if value is not None and declared.kind is Kind.MAP:
        return {
            key: None if declared.value.volatile else without_volatile(v, declared.value) for key, v in value.items()
        }
    if value is not None and declared.items:
        return [without_volatile(item, declared.items) for item in value]
    return value


def _moves_by_itself(fact: Fact, time_dependent: set[str]) -> bool:
    root = fact.value.node
    if root.reads:
        return False
    return not time_dependent.isdisjoint(fact.value.names) or any(node.type.volatile for node in descendants(root))


def _expressions(rule: Rule) -> Iterator[Expression]:
    yield rule.when
    yield from rule.message.expressions
    if rule.each:
        yield rule.each.source
    if rule.review:
        yield from rule.review.show.values()
        yield from rule.review.exclude


def _paths(node: Node) -> Iterator[Path]:
    root = node
    names = []
    while isinstance(root, Field):
        names.append(root.name)
        root = root.record
    if isinstance(root, Name):
        yield (root.name, *reversed(names))
    else:
        for child in children(root):
            yield from _paths(child)
