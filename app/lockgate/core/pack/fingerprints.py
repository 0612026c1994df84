"""Tells whether two expressions compute the same, also in two versions of a pack.

A fingerprint follows defines, settings, facts, tables, types, formats and the time zone. It leaves out spacing,
brackets, the names of defines, facts and loop variables, and whatever only refuses a value, such as a bound. So
expressions with equal fingerprints give equal values wherever both give one. Unequal ones may still do so.

Fingerprints are compared and never stored.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import TypeAlias

from lockgate.core.case import canonical_values
from lockgate.core.language import runtime
from lockgate.core.language.containers import value_at
from lockgate.core.language.spelling import Spelling
from lockgate.core.language.tree import (
    ROUNDINGS,
    Binary,
    Call,
    Comprehension,
    Conditional,
    Constant,
    Expression,
    Field,
    Index,
    Lookup,
    Name,
    Node,
    RecordOf,
    Template,
    Unary,
    Walk,
    children,
)
from lockgate.core.language.types import NUMBERS, TEXTS, Kind, Type
from lockgate.core.pack.fingerprint_terms import Column, Term, constant_text, digest, field_of, item_of
from lockgate.core.pack.model import Action, Body, Document, History, Pack, RequestTemplate, Table, Total

_WORDING = frozenset({"place", "description", "message", "personal"})
_KEEP_THEIR_UNIT = frozenset({"abs", "decimal", "default", "max", "min", "sum"})


@dataclass(frozen=True, slots=True)
class Fingerprint:
    computation: str
    columns: frozenset[Column] = frozenset()

    def agrees_with(self, other: Fingerprint) -> bool:
        """Compares like `==`, but a table may gain or lose a row without which the expression has no value."""
        if self.computation != other.computation:
            return False
        theirs = {(column.table, column.path, column.optional): column for column in other.columns}
        return all(_same_cells(mine, theirs[mine.table, mine.path, mine.optional]) for mine in self.columns)


def _same_cells(one: Column, other: Column) -> bool:
    differing = one.cells ^ other.cells
    return not differing if one.optional else len({row for row, _ in differing}) == len(differing)


_Variables: TypeAlias = Mapping[str, Term]


class Fingerprints:
    """The fingerprints of one pack's expressions. With an action, the names of its facts and totals are followed.

    With `whole_reads`, all that a read declares counts, such as its headers and `match`, and so does a walk's limit.
    """

    def __init__(self, pack: Pack, action: Action | None = None, *, whole_reads: bool = False) -> None:
        self._pack = pack
        self._whole_reads = whole_reads
        self._columns: dict[tuple[str, tuple[str, ...], bool], Column] = {}
        self._names: dict[str, Term] = {}
        self._units: dict[str, frozenset[str]] = {}
        self._optional = False
        # Each fact follows those that it uses, so a long chain of them needs no deep recursion.
        for fact in action.facts if action else ():
            self._optional = fact.optional
            self._names[fact.name] = self._term(fact.value.node, {})
            if fact.type.kind in NUMBERS:
                self._units[fact.name] = self._unit(fact.value.node, {})
        self._optional = False
        for total in action.totals if action else ():
            parts = [self._term(part.node, {}) for part in (*total.per, *filter(None, [total.sum]))]
            self._names[total.name] = self._combined(("total", total.name, self.window(total)), *parts)

    def of(self, expression: Expression) -> Fingerprint:
        whole = self._whole(self._term(expression.node, {}))
        return Fingerprint(whole.origin, whole.columns)

    def of_each(self, expressions: tuple[Expression, ...]) -> Fingerprint:
        """Returns one fingerprint for a key or a `per`."""
        whole = self._combined("each", *(self._term(expression.node, {}) for expression in expressions))
        return Fingerprint(whole.origin, whole.columns)

    def unit(self, total: Total) -> frozenset[str] | None:
        """Returns what a total's amounts are made of, whichever of them count. None for a count."""
        return self._unit(total.sum.node, {}) if total.sum else None

    def window(self, tally: History | Total) -> Hashable:
        return (tally.window, self._pack.timezone.key) if tally.window in ("day", "month") else tally.window

    def of_declaration(self, part: object) -> Hashable:
        """Returns the fingerprint of any part of the pack, such as a write or a type.

        Bounds count here, and wording does not.
        """
        if isinstance(part, Expression):
            return self.of(part)
        if isinstance(part, Template):
            return tuple(self._placeholder(piece) if isinstance(piece, Expression) else piece for piece in part.parts)
        if isinstance(part, Type) and part.currency and not part.currency.anchored and part.currency.names:
            # Its names may be those of the fields beside it, and not the action's.
            return self.of_declaration(replace(part, currency=None)), Fingerprints(self._pack).of(part.currency)
        if isinstance(part, Spelling):
            return repr(part)
        if isinstance(part, RequestTemplate):
            part = replace(part, body=_with_spelt_constants(part.body))
        if is_dataclass(part):
            members = (getattr(part, member.name) for member in fields(part) if member.name not in _WORDING)
            return (type(part).__name__, *map(self.of_declaration, members))
        if isinstance(part, Mapping):
            return frozenset((name, self.of_declaration(value)) for name, value in part.items())
        return tuple(map(self.of_declaration, part)) if isinstance(part, list | tuple) else part

    def _placeholder(self, expression: Expression) -> Fingerprint:
        shown = self._shown(expression.node, {})
        return Fingerprint(shown.origin, shown.columns)

    def _term(self, node: Node, variables: _Variables) -> Term:
        match node:
            case Constant(value=value):
                return Term("", constant=(value,))
            case Name():
                return self._name(node, variables)
            case Field(record=record, name=name):
                return field_of(self._term(record, variables), name)
            case Call(function="entries", args=[subject]):
                return self._passed_on("entries", self._term(subject, variables))
            case Call(function="get", args=[subject, key]) | Index(subject=subject, index=key) if (
                subject.type.kind is Kind.MAP
            ):
                return self._entry(node, subject, self._term(subject, variables), self._term(key, variables))
            case Index(subject=subject, index=index) if subject.type.kind is Kind.LIST:
                items = self._term(subject, variables)
                return self._passed_on("item", item_of(items), self._term(index, variables))
            case Conditional(condition=condition, then=then, otherwise=Constant(value=None)):
                return self._passed_on("if", self._term(then, variables), self._term(condition, variables))
            case Comprehension():
                return self._comprehension(node, variables)
            case Lookup(source=source, args=args):
                return self._lookup(node, source, [self._term(arg, variables) for arg in args])
            case Walk():
                reached = self._lookup(node, node.source, [self._term(node.start, variables)])
                return self._combined(("walk", node.field, self._whole_reads and node.limit), reached)
            case Call(function="decimal", args=[number]) if number.type.kind in NUMBERS:
                return self._term(number, variables)
            case Call(function="text", args=[subject]):
                return self._shown(subject, variables)
        return self._combined(self._operation(node), *(self._term(child, variables) for child in children(node)))

    def _name(self, node: Name, variables: _Variables) -> Term:
        if known := variables.get(node.name) or self._names.get(node.name):
            return known
        if node.name == "settings":
            return Term("", constant=(self._pack.setting_values,))
        if node.name == "today":
            return Term(digest("today", self._pack.timezone.key))
        return Term(digest("name", node.name), declared=node.type)

    def _entry(self, node: Node, subject: Node, pairs: Term, key: Term) -> Term:
        value = item_of(pairs) if pairs.constant else field_of(item_of(pairs), "value")
        operation = type(node).__name__, self._reading(subject.type.key, from_system=False)
        return self._passed_on(operation, value, key)

    def _comprehension(self, node: Comprehension, variables: _Variables) -> Term:
        source = self._term(node.source, variables)
        if source.constant:
            source = self._whole(source)
        # A variable is told from those around it by its depth, so its name does not count.
        inner = {**variables, node.variable: replace(item_of(source), origin=digest("variable", len(variables)))}
        terms = [Term(source.origin, source.columns)]
        if node.condition:
            terms.append(self._term(node.condition, inner))
        result = self._passed_on(("for", node.flatten), self._term(node.element, inner), *terms)
        if result.declared and not node.flatten:
            return replace(result, declared=Type(Kind.LIST, items=result.declared))
        return result

    def _lookup(self, node: Node, name: str, args: list[Term]) -> Term:
        source = self._pack.sources[name]
        if isinstance(source, History):
            found = self._combined(("history", name, self.window(source), sorted(source.statuses)), *args)
            return replace(found, declared=node.type)
        if isinstance(source, Document):
            return replace(self._combined(("document", repr(source.spec)), *args), declared=node.type)
        ids = [self._reading(arg, from_system=False) for arg in source.args.values()]
        if isinstance(source, Table):
            found = self._combined(("table", name, ids, self._optional), *args)
            if isinstance(node, Walk):
                return replace(found, columns=found.columns | {self._column(name, (), self._optional)})
            return replace(found, row=(name, (), self._optional))
        read = source.read
        request = source.read.request
        # The names in a request are the source's arguments, and not the action's facts.
        sent = Fingerprints(self._pack)._request([request.path, request.query, request.body, request.spellings])
        where = (type(source).__name__, read.system, request.method, sent, read.record, read.items)
        asked = self._whole_reads and Fingerprints(self._pack)._request([request.headers, read.match])
        rest = self._whole_reads and (read.missing, read.paging, read.total)
        found = self._combined((*where, asked, rest, list(source.args), ids, self._optional), *args)
        return replace(found, declared=node.type, from_system=True)

    def _request(self, part: object) -> object:
        if isinstance(part, Template):
            return [self._placeholder(p).computation if isinstance(p, Expression) else p for p in part.parts]
        if isinstance(part, Mapping):
            return [(name, self._request(part[name])) for name in sorted(part)]
        return [self._request(item) for item in part] if isinstance(part, list) else part

    def _operation(self, node: Node) -> object:
        """Returns what a node does besides reading its children."""
        match node:
            case Unary(op=op) | Binary(op=op):
                return type(node).__name__, op
            case RecordOf(names=names):
                return "record", names
            case Call(function="is_a", args=[subject, _]):
                return "is_a", sorted(subject.type.parents.items())
            case Call(function="replace", args=[_, pattern, _]):
                return "replace", runtime.written_by_author(pattern)
            case Call(function=name, args=[first, *_]) if name in runtime.ZONED:
                zoned = name == "at" or first.type.kind is Kind.DATETIME
                return name, self._pack.timezone.key if zoned else None
            case Call(function=name):
                return name
        return type(node).__name__

    def _shown(self, node: Node, variables: _Variables) -> Term:
        """Returns a value as text, which also depends on its type's places and currency."""
        terms = [self._term(node, variables)]
        if node.type.currency:
            terms.append(self._term(node.type.currency.node, variables))
        return self._combined(("text", self._display(node.type)), *terms)

    def _display(self, declared: Type) -> object:
        if declared.kind is Kind.DECIMAL:
            return declared.places, declared.usual_places, declared.unrounded, declared.usual_places
        if declared.kind is Kind.DATETIME:
            return self._pack.timezone.key
        parts = declared.fields.items() if declared.fields else enumerate(declared.parts)
        alone = Fingerprints(self._pack)
        return [
            (name, self._display(part), part.currency and alone.of(part.currency).computation) for name, part in parts
        ]

    def _reading(self, declared: Type, *, from_system: bool) -> object:
        """Returns how a value of this type is taken from what an agent or a system sent."""
        if declared.spelling and from_system:
            return repr(declared.spelling), self._reading(replace(declared, spelling=None), from_system=True)
        if declared.kind is Kind.DATETIME and from_system:
            return declared.kind.value, self._pack.timezone.key
        if declared.kind is Kind.MAP:
            return "map", declared.value.nullable, self._reading(declared.item, from_system=from_system)
        if declared.items:
            return declared.items.source, self._reading(declared.items, from_system=from_system)
        if declared.kind is Kind.RECORD:
            parts = sorted(declared.fields.items())
            return [(name, part.source or name, self._reading(part, from_system=from_system)) for name, part in parts]
        if declared.kind in TEXTS:
            return "text", declared.format
        return "number" if declared.kind in NUMBERS else declared.kind.value

    def _whole(self, term: Term) -> Term:
        """Returns the term of a value that is used with all its parts."""
        if term.constant:
            return Term(digest("constant", constant_text(term.constant[0])))
        if term.row:
            return Term(digest(term.origin, term.row), term.columns | {self._column(*term.row)})
        if term.declared:
            return Term(digest(term.origin, self._reading(term.declared, from_system=term.from_system)), term.columns)
        return term

    def _combined(self, operation: object, *operands: Term) -> Term:
        whole = [self._whole(operand) for operand in operands]
        columns = frozenset[Column]().union(*(term.columns for term in whole))
        return Term(digest(operation, [term.origin for term in whole]), columns)

    def _passed_on(self, operation: object, value: Term, *others: Term) -> Term:
        """Returns the term of an operation that hands a value on, so that its unused fields still do not count."""
        if value.constant:
            value = self._whole(value)
        result = self._combined(operation, Term(value.origin, value.columns), *others)
        return replace(value, origin=result.origin, columns=result.columns)

    def _column(self, table: str, path: tuple[str, ...], optional: bool) -> Column:
        if (table, path, optional) not in self._columns:
            source = self._pack.sources[table]
            rows = source.rows if isinstance(source, Table) else {}
            cells = frozenset((canonical_values(row), constant_text(value_at(rows[row], path))) for row in rows)
            self._columns[table, path, optional] = Column(table, path, optional, cells)
        return self._columns[table, path, optional]

    def _unit(self, node: Node, variables: _Variables) -> frozenset[str]:
        """Returns the amounts that a number is added up from. Conditions and thresholds change no unit."""
        parts: tuple[Node, ...]
        match node:
            case Name(name=name) if name in self._units:
                return self._units[name]
            case Conditional(then=then, otherwise=otherwise):
                parts = then, otherwise
            case Unary() | Binary(op="+" | "-"):
                parts = tuple(children(node))
            case Call(function=function, args=[amount, _]) if function in ROUNDINGS:
                parts = (amount,)
            case Call(function=function, args=args) if function in _KEEP_THEIR_UNIT:
                parts = args
            case _:
                counted = replace(node, condition=None) if isinstance(node, Comprehension) else node
                term = self._term(counted, variables)
                return frozenset() if term.constant else frozenset([self._whole(term).origin])
        return frozenset[str]().union(*(self._unit(part, variables) for part in parts))


def _with_spelt_constants(body: Body) -> Body:
    """Returns the body with a text for each constant, since Python takes `true`, `1` and `1.0` for equal."""
    if isinstance(body, Mapping):
        return {name: _with_spelt_constants(part) for name, part in body.items()}
    if isinstance(body, list | tuple):
        return [_with_spelt_constants(part) for part in body]
    return body if isinstance(body, Template) else constant_text(body)
