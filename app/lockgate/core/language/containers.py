"""Computes look-ups in lists, maps and records, `zip`, `enumerate`, `sorted`, and the change of one item."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from operator import itemgetter

from lockgate.core.language.decimals import at_declared_places
from lockgate.core.language.maps import Map
from lockgate.core.language.tree import RuleError
from lockgate.core.language.types import POSITIONS, Kind, Record, Type, Value


def item_at(items: list[Value], index: int) -> Value:
    if not -len(items) <= index < len(items):
        raise RuleError("a list has no item at that position")
    return items[index]


def value_under(pairs: Map, key: str) -> Value:
    if key not in pairs:
        raise RuleError("a map has no entry with that key")
    return pairs[key]


def zipped(*lists: list[Value]) -> list[Record]:
    return [dict(zip(POSITIONS, items, strict=False)) for items in zip(*lists, strict=False)]


def zipped_strictly(*lists: list[Value]) -> list[Record]:
    if len(set(map(len, lists))) > 1:
        raise RuleError("zip was given lists of different lengths")
    return zipped(*lists)


def numbered(items: list[Value], start: int) -> list[Record]:
    return [{"first": number, "second": item} for number, item in enumerate(items, start)]


def in_order(pairs: list[Record], reverse: bool) -> list[Value]:
    """Sorts the second of each pair by the first. Equal ones keep their order."""
    return [pair["second"] for pair in sorted(pairs, key=itemgetter("first"), reverse=reverse)]


def updated(declared: Type, subject: Value, *changes: Record) -> Value:
    """Returns a copy with each change made. Raises `RuleError` if a later one undoes an earlier one."""
    written = [list(change.values()) for change in changes]
    for value, *steps in written:
        subject = _with_part(declared, subject, steps, value)
    if any(_part(subject, steps) != value for value, *steps in written[:-1]):
        raise RuleError("two effects change the same item, and disagree")
    return subject


def _with_part(declared: Type, whole: Value, steps: Sequence[Value], value: Value) -> Value:
    if not steps:
        return at_declared_places(value, declared.places) if type(value) is Decimal else value
    if whole is None:
        raise RuleError("it sets a part of an absent value")
    step, *rest = steps
    if declared.kind is Kind.LIST:
        items = list(whole)
        items[step] = _with_part(declared.item, item_at(whole, step), rest, value)
        return items
    if declared.kind is Kind.MAP:
        before = value_under(whole, step) if rest else None
        return Map({**whole, step: _with_part(declared.value, before, rest, value)}.items())
    return {**whole, step: _with_part(declared.fields[step], whole[step], rest, value)}


def _part(whole: Value, steps: Sequence[Value]) -> Value:
    for step in steps:
        if whole is None:
            return None
        whole = item_at(whole, step) if isinstance(whole, list) else whole.get(step)
    return whole


def value_at(record: Value, path: tuple[str, ...]) -> Value:
    """Returns the field at a path, or None if a record on the way is absent."""
    for name in path:
        record = None if record is None else record[name]
    return record
