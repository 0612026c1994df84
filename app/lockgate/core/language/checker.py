"""Turns syntax into the typed tree: resolves names, inlines `define`s, and follows what `exists` has proved.

The evaluator and the prover check no types, and rely on what holds of every tree that leaves here. Each node's value
is of its type, and is absent only if that is optional. A `/` stands only inside a rounding, and an int that stands for
a decimal has been converted. What is computed from a personal value is personal, and a decimal's currency can be
evaluated where the decimal is. No define is left, no loop variable can capture another, and size and depth are bounded.
A pack's own name hides a built-in function, so adding one never changes what an existing pack means.
"""

from __future__ import annotations

from dataclasses import replace
from decimal import Decimal

from lockgate.core.language import call_forms, container_types, currencies, desugar, operator_types
from lockgate.core.language.datetimes import parse_date, parse_datetime
from lockgate.core.language.decimals import needed_places
from lockgate.core.language.errors import ExpressionError, TypeCheckError, closest
from lockgate.core.language.parser import CONSTANTS, Form, Syntax
from lockgate.core.language.scope import CALLER, WHOLE_CALLER, Scope
from lockgate.core.language.tree import Call, Comprehension, Constant, Name, Node, descendants
from lockgate.core.language.types import BOOL, INT, MOMENTS, TEXT, Kind, Type
from lockgate.core.language.visitor import ABSENT, Context, FormChecker, Visitor, is_literal

_STRAY_MONTHS = "Months differ in length, so months(n) can only move a date or a datetime: due + months(n)."
_OTHER_SPELLINGS = {"nil": "none", "yes": "true", "no": "false"}


def check(syntax: Syntax, scope: Scope, want: Type | None = None, *, may_be_absent: bool = False) -> Node:
    visitor = Visitor(scope, _FORMS)
    context = Context({}, scope.known)
    if scope.lookups or may_be_absent:
        node = visitor.or_absent(syntax, context, want, always=may_be_absent)
    else:
        node = visitor.visit(syntax, context, want)
    if want and want.kind is Kind.BOOL:
        node = desugar.as_condition(node)
    if node.divides:
        raise ExpressionError("A division needs rounding. Write round(a / b, places).", visitor.division)
    if visitor.months is not None and any(_is_months(part) for part in descendants(node)):
        raise ExpressionError(_STRAY_MONTHS, visitor.months)
    return node


def _number(visitor: Visitor, syntax: Syntax, context: Context, want: Type | None) -> Node:
    if "." not in syntax.text:
        return Constant(INT, int(syntax.text))
    value = Decimal(syntax.text)
    return Constant(Type(Kind.DECIMAL, places=needed_places(value)), value)


def _text(visitor: Visitor, syntax: Syntax, context: Context, want: Type | None) -> Node:
    text = syntax.text
    if want and want.kind is Kind.ENUM:
        if text not in want.values:
            raise TypeCheckError(f'"{text}" is not one of {", ".join(want.values)}.{closest(text, want.values)}')
        return Constant(Type(Kind.ENUM, values=want.values, parents=want.parents), text)
    if want and want.kind in MOMENTS:
        value = parse_date(text) if want.kind is Kind.DATE else parse_datetime(text)
        if value is None:
            example = "2026-03-04" if want.kind is Kind.DATE else "2026-03-04T09:30:00+01:00"
            raise TypeCheckError(f'"{text}" is not a {want.kind}. Write one like "{example}".')
        return Constant(Type(want.kind), value)
    return Constant(TEXT, text)


def _keyword(visitor: Visitor, syntax: Syntax, context: Context, want: Type | None) -> Node:
    value = CONSTANTS[syntax.text]
    return ABSENT if value is None else Constant(BOOL, value)


def _name(visitor: Visitor, syntax: Syntax, context: Context, want: Type | None) -> Node:
    name = syntax.text
    if name in context.bound:
        return context.bound[name]
    if name in visitor.scope.parts:
        return visitor.scope.parts[name]
    if name in visitor.scope.names:
        declared = visitor.scope.names[name]
        return Name(WHOLE_CALLER if declared is CALLER else declared, name)
    if name in visitor.scope.defines and not visitor.scope.defines[name].args:
        return call_forms.inline(visitor, syntax, context, want)
    raise TypeCheckError(f'Nothing is named "{name}" here.{_name_hint(visitor, name, context, want)}')


def _name_hint(visitor: Visitor, name: str, context: Context, want: Type | None) -> str:
    if want and name in want.values:
        return f' Write a value in quotes: "{name}". In YAML, quote the whole expression too: \'"{name}"\'.'
    if name in visitor.scope.defines:
        return f" Call the define: {name}({', '.join(visitor.scope.defines[name].args)})."
    if name in visitor.scope.sources:
        return f" Read it in a fact: {name}({', '.join(visitor.scope.sources[name].args)})."
    names = [*context.bound, *visitor.scope.parts, *visitor.scope.names, *visitor.scope.defines, *CONSTANTS]
    fields = [f"{owner}.{name}" for owner, type in visitor.scope.names.items() if name in type.fields]
    return f' Did you mean "{fields[0]}"?' if fields else closest(_OTHER_SPELLINGS.get(name, name), names)


def _field(visitor: Visitor, syntax: Syntax, context: Context, want: Type | None) -> Node:
    record = visitor.visit(syntax.parts[0], context)
    if isinstance(record, Name) and visitor.scope.names.get(record.name) is CALLER:
        record = Name(CALLER, record.name)
    if record.type.keyed:
        return desugar.entry(record, Constant(TEXT, syntax.text), visitor.variable("entry"))
    return operator_types.field(record, syntax.text)


def _index(visitor: Visitor, syntax: Syntax, context: Context, want: Type | None) -> Node:
    written, position = syntax.parts
    if want and written.form == "record":
        want = Type(Kind.RECORD, fields={key.text: want for key in written.parts[::2]})
    elif want:
        want = Type(Kind.LIST, items=want)
    subject = visitor.visit(written, context, want)
    if subject.type.keyed:
        key = visitor.visit(position, context, subject.type.item.fields["key"])
        return desugar.entry(subject, key, visitor.variable("entry"))
    if subject.type.kind is Kind.MAP:
        return operator_types.index(subject, visitor.visit(position, context, subject.type.key))
    by_position = {str(number): name for number, name in enumerate(desugar.positions(subject.type))}
    if position.form == "number" and position.text in by_position:
        return operator_types.field(subject, by_position[position.text])
    if position.form == "text":
        return operator_types.field(subject, position.text)
    return operator_types.index(subject, visitor.visit(position, context))


def _logical_not(visitor: Visitor, syntax: Syntax, context: Context, want: Type | None) -> Node:
    return operator_types.logical_not(desugar.as_condition(visitor.visit(syntax.parts[0], context)))


def _negate(visitor: Visitor, syntax: Syntax, context: Context, want: Type | None) -> Node:
    return operator_types.negation(visitor.visit(syntax.parts[0], context))


def _logic(visitor: Visitor, syntax: Syntax, context: Context, want: Type | None) -> Node:
    operands = []
    for part in syntax.parts:
        operands.append(visitor.condition(part, context, f'"{syntax.text}"'))
        context = context.given(operands[-1], syntax.text == "and")
    return operator_types.joined(syntax.text, operands)


def _compare(visitor: Visitor, syntax: Syntax, context: Context, want: Type | None) -> Node:
    links = []
    for before, op, after in zip(syntax.parts[:-2:2], syntax.parts[1::2], syntax.parts[2::2], strict=True):
        if op.text not in ("in", "not in"):
            left, right = visitor.alike([(before, context), (after, context)], None)
        elif is_literal(before):
            right = visitor.visit(after, context)
            has_keys = right.type.keyed or right.type.kind is Kind.MAP
            left = visitor.visit(before, context, right.type.key if has_keys else right.type.items)
        else:
            left = visitor.visit(before, context)
            right = visitor.visit(after, context, Type(Kind.LIST, items=left.type))
        if op.text in ("in", "not in") and (found := _has_key(visitor, right, left)):
            links.append(found if op.text == "in" else operator_types.logical_not(found))
        else:
            links.append(operator_types.comparison(op.text, left, right))
    return operator_types.joined("and", links)


def _has_key(visitor: Visitor, subject: Node, key: Node) -> Node | None:
    if subject.type.keyed:
        return desugar.has_entry(subject, key, visitor.variable("entry"))
    return container_types.has_key(subject, key) if subject.type.kind is Kind.MAP else None


def _arithmetic(visitor: Visitor, syntax: Syntax, context: Context, want: Type | None) -> Node:
    if any(part.form == "list" for part in syntax.parts) or (want and want.kind is Kind.LIST):
        left, right = visitor.alike([(part, context) for part in syntax.parts], want)
    else:
        left, right = (visitor.visit(part, context) for part in syntax.parts)
    if syntax.text == "+" and left.type.kind is right.type.kind is Kind.LIST:
        return desugar.concatenation(left, right, visitor.variable("list"))
    return operator_types.arithmetic(syntax.text, left, right)


def _conditional(visitor: Visitor, syntax: Syntax, context: Context, want: Type | None) -> Node:
    condition = visitor.condition(syntax.parts[0], context, '"if"')
    branches = [
        (syntax.parts[1], context.given(condition, True)),
        (syntax.parts[2], context.given(condition, False)),
    ]
    return operator_types.conditional(condition, *visitor.alike(branches, want))


def _list_of(visitor: Visitor, syntax: Syntax, context: Context, want: Type | None) -> Node:
    return operator_types.list_of(visitor.alike([(part, context) for part in syntax.parts], want and want.items))


def _record_of(visitor: Visitor, syntax: Syntax, context: Context, want: Type | None) -> Node:
    values: dict[str, Node] = {}
    for key, value in zip(syntax.parts[::2], syntax.parts[1::2], strict=True):
        if key.text in values:
            raise ExpressionError(f'The field "{key.text}" is given twice.', key.offset)
        wanted = want and (want.value if want.kind is Kind.MAP else want.fields.get(key.text))
        values[key.text] = visitor.visit(value, context, wanted)
    if not (want and want.kind is Kind.MAP):
        return container_types.record(values)
    keys = {key.text: _text(visitor, key, context, want.key) for key in syntax.parts[::2]}
    entries = [container_types.record({"key": keys[key], "value": values[key]}) for key in sorted(values)]
    return container_types.written_map(entries, want)


def _comprehension(visitor: Visitor, syntax: Syntax, context: Context, want: Type | None) -> Node:
    flatten = syntax.form == "flat_for"
    source = visitor.listed(syntax.parts[0], context, '"for"')
    variable, context = visitor.loop(syntax.text, source, context)
    conditions = []
    for part in syntax.parts[2:]:
        conditions.append(visitor.condition(part, context, '"if"'))
        context = context.given(conditions[-1], True)
    element = visitor.visit(syntax.parts[1], context, want if flatten or not want else want.items)
    personal = any(part.type.personal for part in [source, *conditions, *([element] if flatten else [])])
    item = currencies.outside_loop(element.type.item if flatten else element.type, variable.name)
    condition = operator_types.joined("and", conditions) if conditions else None
    type = Type(Kind.LIST, items=item, personal=personal)
    return Comprehension(type, element, variable.name, source, condition, flatten)


def _keyed(visitor: Visitor, syntax: Syntax, context: Context, want: Type | None) -> Node:
    as_map = want if want and want.kind is Kind.MAP else None
    entries = visitor.visit(syntax.parts[0], context, as_map)
    keyed = replace(entries, type=replace(entries.type, keyed=True))
    return visitor.as_map(keyed) if as_map else keyed


def _is_months(node: Node) -> bool:
    return isinstance(node, Call) and node.function == "months"


_FORMS: dict[Form, FormChecker] = {
    "number": _number,
    "text": _text,
    "keyword": _keyword,
    "name": _name,
    "field": _field,
    "index": _index,
    "call": call_forms.call,
    "not": _logical_not,
    "negate": _negate,
    "logic": _logic,
    "compare": _compare,
    "arithmetic": _arithmetic,
    "if": _conditional,
    "list": _list_of,
    "record": _record_of,
    "for": _comprehension,
    "flat_for": _comprehension,
    "keyed": _keyed,
    "method": call_forms.method,
    "option": call_forms.option,
}
