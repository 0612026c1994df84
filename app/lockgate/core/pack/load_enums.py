"""Reads a type's `values`, and the `parents` that group them into classes."""

from __future__ import annotations

from collections.abc import Mapping
from difflib import get_close_matches

from lockgate.core.case import canonical_values
from lockgate.core.language.types import Kind, Type
from lockgate.core.pack.expressions import NUMBERS, ExpressionReader
from lockgate.core.pack.load_values import ValueLoader
from lockgate.core.pack.slip_warnings import warn_of_list
from lockgate.core.pack.yaml_tree import Node

_A_SLIP = 0.85  # how alike two names are when one is probably a misspelling of the other


def read_allowed_values(reader: ExpressionReader, loader: ValueLoader, base: Type, node: Node) -> tuple[str, ...]:
    values: dict[str, None] = {}
    if base.kind not in NUMBERS:
        warn_of_list(reader, node)
    if base.kind is not Kind.ENUM and not reader.many(node):
        reader.error(node.place, '"values" lists at least one value.')
    for item in reader.many(node):
        value = reader.text(item)
        if base.kind in NUMBERS:
            value = canonical_values([loader.scalar(item, Type(base.kind))])[0] or "0"
        if value in values:
            reader.error(item.place, f'The value "{value}" is repeated. Keep one.')
        elif base.values and value not in base.values:
            reader.unknown(item.place, "A use may only narrow its type, which has no value", value, base.values)
        values[value] = None
    return tuple(values)


def read_parents(
    reader: ExpressionReader, node: Node, values: tuple[str, ...], inherited: Mapping[str, str]
) -> dict[str, str]:
    entries = reader.named(node)
    parents = dict(inherited)
    for child, parent in entries.items():
        parents[child] = reader.text(parent.items[0] if parent.items and not parent.items[1:] else parent)
    known = {*values, *parents.values()}
    rooted: set[str] = set()
    for child, parent in entries.items():
        if child not in known:
            reader.unknown(parent.key_place, "There is no value or class", child, known)
        if (name := parents[child]) not in values and (meant := get_close_matches(name, values, 1, _A_SLIP)):
            reader.warn(parent.place, f'"{name}" is no value, so it is a class. Did you mean "{meant[0]}"?')
        line = {child}
        while child in parents and child not in rooted:
            if (child := parents[child]) in line:
                reader.error(parent.key_place, f'"{child}" would be its own ancestor. Break the circle.')
                return {}
            line.add(child)
        rooted |= line
    return parents
