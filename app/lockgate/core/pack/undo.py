"""Reads an action's `undo`: the action that reverses it, and that one's parameters."""

from __future__ import annotations

from lockgate.core.language.compiler import Scope
from lockgate.core.language.tree import Expression, Field, Name, descendants
from lockgate.core.language.types import Kind, Type
from lockgate.core.pack.expressions import BROKEN, BROKEN_TYPE, NUMBERS, TEXT, TEXTS, ExpressionReader, extended
from lockgate.core.pack.facts import PartialActions
from lockgate.core.pack.model import Action, Undo
from lockgate.core.pack.yaml_tree import Node

RESULT = "result"
_NAMES_HINT = ' An undo uses the action\'s parameters, "result" and "settings".'


def read_undo(reader: ExpressionReader, action: Action, declared: PartialActions, constants: Scope) -> Undo | None:
    """Reads an action's `undo`, if it has one. `constants` has `settings` and the defines."""
    node = declared[action.name].keys.get("undo")
    keys = reader.keys(node, "undo")
    name = reader.reference(keys.get("action"), "There is no action", declared)
    if node is None or name is None:
        return None
    result = Type(Kind.RECORD, fields={field: TEXT for call in action.write for field in call.result})
    scope = extended(constants, **{RESULT: result, **action.params.fields})
    if RESULT in action.params.fields:
        reader.error(node.key_place, f'In an undo, "{RESULT}" is the write\'s result. Rename the parameter.')
    wanted = declared[name].params.fields
    given = reader.named(keys.get("params"))
    params = {}
    for param, value in given.items():
        if param in wanted:
            params[param] = _param(reader, value, scope, wanted[param])
        else:
            reader.unknown(value.key_place, f"{name} has no parameter", param, wanted)
    if len(params) == len(given):
        for param in (param for param, type_ in wanted.items() if not type_.optional and param not in given):
            reader.error(node.key_place, f'{name} needs the parameter "{param}". Give it under "params".')
    read = frozenset(name for value in params.values() for name in results_in(value))
    return Undo(name, params, read, frozenset(reader.label(role) for role in reader.many(keys.get("role"))))


def results_in(value: Expression) -> set[str]:
    """Returns the fields of `result` that one of an undo's parameters reads."""
    fields = (part for part in descendants(value.node) if isinstance(part, Field))
    return {part.name for part in fields if isinstance(part.record, Name) and part.record.name == RESULT}


def _param(reader: ExpressionReader, node: Node, scope: Scope, wanted: Type) -> Expression:
    """Checks the kind alone. The value is checked as any proposal's is, and text may spell a number or a date."""
    value = reader.expression(node, scope, hint=_NAMES_HINT)
    if value is BROKEN or BROKEN_TYPE in (wanted, value.type):
        return value
    kind = value.type.kind
    fits = kind is wanted.kind or (kind in TEXTS and not wanted.parts) or (kind in NUMBERS and wanted.kind in NUMBERS)
    if not fits:
        reader.error(node.place, f"This parameter's type is {wanted.kind}, but the value's is {kind}.")
    elif not wanted.optional:
        reader.require_present(node, value, "...")
    return value
