"""Defines what a fingerprint is built from: a term for each value, which says where the value comes from."""

from __future__ import annotations

import hashlib
from collections.abc import Hashable
from dataclasses import dataclass, replace

from lockgate.core.language.containers import value_at
from lockgate.core.language.types import Type, Value


@dataclass(frozen=True, slots=True)
class Column:
    """The cells of a table that an expression reads."""

    table: str
    path: tuple[str, ...]
    optional: bool  # a row that is not there gives a value too
    cells: frozenset[tuple[Hashable, str]]  # by the row's id


@dataclass(frozen=True, slots=True)
class Term:
    """Where a value comes from. Of a record, only the fields that are then taken from it count."""

    origin: str
    columns: frozenset[Column] = frozenset()
    declared: Type | None = None  # how its parts are read, which `origin` does not cover
    from_system: bool = False
    row: tuple[str, tuple[str, ...], bool] | None = None  # the first three fields of a `Column`
    constant: tuple[Value] | None = None


def field_of(record: Term, name: str) -> Term:
    if record.constant:
        return Term("", constant=(value_at(record.constant[0], (name,)),))
    if record.row:
        table, path, optional = record.row
        return replace(record, row=(table, (*path, name), optional))
    if record.declared and (part := record.declared.fields.get(name)):
        return replace(record, origin=digest(record.origin, part.source or name), declared=part)
    return replace(record, origin=digest(record.origin, name))


def item_of(items: Term) -> Term:
    if items.constant:
        return Term(digest("constant", constant_text(items.constant[0])))
    if items.declared and (item := items.declared.items):
        return replace(items, origin=digest(items.origin, item.source), declared=item)
    return items


def constant_text(value: Value) -> str:
    """Returns a constant with its kind, its places and its offset, since `text` shows them."""
    if isinstance(value, dict):
        return repr([(name, constant_text(part)) for name, part in value.items()])
    if isinstance(value, list):
        return repr([constant_text(item) for item in value])
    return f"{type(value).__name__} {value}"


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()
