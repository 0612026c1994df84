"""Warns of business keys that give one write two keys, or two writes the same key."""

from __future__ import annotations

import re
import string
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from lockgate.core.language import text
from lockgate.core.language.tree import (
    Call,
    Comprehension,
    Conditional,
    Constant,
    Field,
    Lookup,
    Name,
    Node,
    RecordOf,
    children,
)
from lockgate.core.language.types import Kind, Type, Value
from lockgate.core.pack.diagnostics import Problems
from lockgate.core.pack.fingerprints import Fingerprints
from lockgate.core.pack.model import Action, Effect, Entity, Pack, Table

# A space, a hyphen that does not break, and a space of no width.
_MARKS = " \u2011\u200b"
# The parts of a pattern that can stand for more than one character.
_CLASS = re.compile(r"\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]|\\[pP](?:\{[^}]*\}|.)|\\.|\.", re.DOTALL)
_IGNORES_CASE = re.compile(r"\(\?[a-zA-Z]*i")
_CARRIES_TEXT = (Kind.TEXT, Kind.LIST, Kind.RECORD, Kind.MAP)


@dataclass(frozen=True, slots=True)
class _FreeText:
    """A text parameter within a value, and the ways in which its spelling can still vary there."""

    parameter: str
    path: tuple[str, ...]  # the fields that lead to it, from the value
    case: bool
    marks: bool


def warn_of_keys(problems: Problems, pack: Pack) -> None:
    for action in pack.actions.values():
        _warn_of_free_text(problems, pack, action)
        _warn_of_lacking_repeat(problems, pack, action)


def _warn_of_free_text(problems: Problems, pack: Pack, action: Action) -> None:
    given = {name: list(_free_texts(name, (), type_)) for name, type_ in action.params.fields.items()}
    ids = {name for fact in action.facts if not fact.optional for name in _ids(pack, fact.value.node, given)}
    found = (free for part in action.key for free in _within(part.node, given) if free.case or free.marks)
    names = list(dict.fromkeys(free.parameter for free in found if free.parameter not in ids))
    if not names:
        return
    fix = f"Write fold({names[0]})" if names[0] in given else "Pass each through fold()"
    problems.warn(
        action.place,
        f"The key of {action.name} holds {', '.join(names)} as typed, so other capitals, an outer space or "
        f"a look-alike character make a second write. {fix} in the key, or give it a pattern that allows one "
        'spelling. If the key has been used, keep the present one under "former_keys".',
    )


def _free_texts(parameter: str, path: tuple[str, ...], declared: Type) -> Iterator[_FreeText]:
    if declared.items:
        yield from _free_texts(parameter, path, declared.items)
    for name, part in declared.fields.items():
        yield from _free_texts(f"{parameter}.{name}", (*path, name), part)
    if declared.kind is Kind.TEXT and not declared.format:
        patterns = [declared.pattern, *declared.narrowed_patterns] if declared.pattern is not None else []
        yield _FreeText(parameter, path, all(map(_allows_case, patterns)), all(map(_allows_marks, patterns)))


def _allows_case(pattern: str) -> bool:
    letters = string.ascii_lowercase
    either = (_takes(part, c) and _takes(part, c.upper()) for part in set(_CLASS.findall(pattern)) for c in letters)
    return bool(_IGNORES_CASE.search(pattern)) or any(either)


def _allows_marks(pattern: str) -> bool:
    return any(_takes(part, mark) for part in set(_CLASS.findall(pattern)) for mark in _MARKS)


def _takes(pattern: str, character: str) -> bool:
    return text.pattern_fault(pattern) is None and text.matches(character, pattern)


def _within(node: Node, names: Mapping[str, list[_FreeText]]) -> list[_FreeText]:
    """Returns the free texts that a node's value is made of."""
    if node.type.kind not in _CARRIES_TEXT:
        return []
    match node:
        case Name(name=name):
            return names.get(name, [])
        case Field(record=record, name=name):
            return [replace(free, path=free.path[1:]) for free in _within(record, names) if free.path[:1] == (name,)]
        case RecordOf(names=fields, values=values):
            parts = zip(fields, values, strict=True)
            return [replace(free, path=(name, *free.path)) for name, part in parts for free in _within(part, names)]
        case Comprehension(element=element, variable=variable, source=source):
            return _within(element, {**names, variable: _within(source, names)})
        case Call(function="fold" | "digits"):
            return []
        case Call(function="lower" | "upper", args=[subject]):
            return [replace(free, case=False) for free in _within(subject, names)]
        case Call(function="replace", args=[subject, Constant(value=pattern), Constant(value="")]):
            if all(_takes(pattern, mark) for mark in _MARKS):
                return [replace(free, marks=False) for free in _within(subject, names)]
    return list(dict.fromkeys(free for child in children(node) for free in _within(child, names)))


def _ids(pack: Pack, node: Node, names: Mapping[str, list[_FreeText]]) -> Iterator[str]:
    """Yields the parameters that a record must be found by. Which spellings find it is the system's choice."""
    if isinstance(node, Conditional):
        return
    if isinstance(node, Comprehension):
        names = {**names, node.variable: _within(node.source, names)}
    if isinstance(node, Lookup) and isinstance(pack.sources[node.source], Entity | Table):
        plain = (arg for arg in node.args if isinstance(arg, Name | Field))
        yield from (free.parameter for arg in plain for free in _within(arg, names))
    for child in children(node):
        yield from _ids(pack, child, names)


def _warn_of_lacking_repeat(problems: Problems, pack: Pack, action: Action) -> None:
    if action.repeat:
        return
    keyed = frozenset[str]().union(*(part.names for part in action.key))
    changed = {effect.fact for effect in action.effects}
    used = [fact.value.names for fact in action.facts if fact.name in changed]
    used += [effect.value.names for effect in action.effects]
    if not keyed <= frozenset[str]().union(*used):
        return  # something else in the key, such as a ticket, tells the occasions apart
    for effect in action.effects:
        if effect.value.names - {"settings"} <= keyed and _can_be_undone(pack, action, effect):
            target = ".".join((effect.fact, *effect.path))
            problems.warn(
                action.place,
                f"The key of {action.name} holds the value that it gives {target}. Once that has been changed to "
                f"another, proposing the first again is a replay and writes nothing. Add "
                f"repeat: {{when: '{target} != {effect.value.source}'}}.",
            )
            return


def _can_be_undone(pack: Pack, action: Action, effect: Effect) -> bool:
    """Returns whether the gateway can move the field away from a value that this effect set, and then set it again."""
    entity = pack.sources[effect.entity]
    moves = entity.transitions.get(".".join(effect.path)) if isinstance(entity, Entity) else None
    if moves is not None:
        node = effect.value.node
        if not any(_returns(moves, value) for value in ([node.value] if isinstance(node, Constant) else moves)):
            return False
    if effect.value.names - {"settings"}:
        return True
    own = Fingerprints(pack, action).of(effect.value)
    return any(
        (other.entity, other.path) == (effect.entity, effect.path) and Fingerprints(pack, by).of(other.value) != own
        for by in pack.actions.values()
        for other in by.effects
    )


def _returns(moves: Mapping[Value, frozenset[Value]], start: Value) -> bool:
    reached: set[Value] = set()
    pending = list(moves.get(start, frozenset()) - {start})
    while pending and start not in reached:
        if (value := pending.pop()) not in reached:
            reached.add(value)
            pending += moves.get(value, ())
    return start in reached
