"""Reads values that are written in YAML, each as its declared type."""

from __future__ import annotations

from zoneinfo import ZoneInfo

from lockgate.core.language.maps import Map
from lockgate.core.language.types import Kind, Type, Value
from lockgate.core.language.values import InvalidValue, read_text
from lockgate.core.pack.diagnostics import suggestion
from lockgate.core.pack.expressions import BROKEN_TYPE, ExpressionReader
from lockgate.core.pack.reader import Keys, has_text, nearest
from lockgate.core.pack.yaml_tree import Node


class ValueLoader:
    def __init__(self, reader: ExpressionReader, zone: ZoneInfo) -> None:
        self._reader = reader
        self._zone = zone

    def read(self, node: Node, type_: Type) -> Value:
        if type_ is BROKEN_TYPE or (node.is_null and type_.optional):
            return None
        if type_.kind is Kind.RECORD:
            return self.record(self._reader.named(node), node, type_)
        if type_.items is None:
            return self.scalar(node, type_)
        items = self._map(node, type_) if type_.kind is Kind.MAP else self._list(node, type_)
        if len(items) < (type_.min_items or 0):
            self._reader.error(node.place, f"This {type_.kind} needs at least {type_.min_items} items.")
        if type_.max_items is not None and len(items) > type_.max_items:
            self._reader.error(node.place, f"This {type_.kind} may have at most {type_.max_items} items.")
        return items

    def scalar(self, node: Node, type_: Type) -> Value:
        text = self._reader.prose(node) if type_.kind is Kind.TEXT else self._reader.text(node)
        if not has_text(node) or type_ is BROKEN_TYPE:
            return None
        if node.is_null and type_.kind is Kind.TEXT:
            self._reader.error(node.place, f"This cannot be absent. If you mean the text {text}, put it in quotes.")
        try:
            return read_text(type_, text, self._zone)
        except InvalidValue as mismatch:
            self._reader.error(node.place, f'"{text[:40]}" does not fit: {mismatch}.{suggestion(text, type_.values)}')
            return None

    def record(self, entries: Keys, node: Node, type_: Type) -> dict[str, Value]:
        misspelt = set()
        for name in entries.keys() - type_.fields.keys():
            self._reader.unknown(entries[name].key_place, "There is no field", name, type_.fields)
            misspelt.add(nearest(name, type_.fields))
        needed = [name for name, part in type_.fields.items() if not part.optional and not is_broken(part)]
        if lacking := [name for name in needed if name not in entries and name not in misspelt]:
            self._reader.error(node.place, f"This record lacks {', '.join(lacking)}. Give every required field.")
        return {
            name: self.read(entries[name], part) if name in entries else None for name, part in type_.fields.items()
        }

    def _list(self, node: Node, type_: Type) -> list[Value]:
        return [self.read(item, type_.item) for item in self._reader.many(node)]

    def _map(self, node: Node, type_: Type) -> Map:
        pairs: dict[str, Value] = {}
        for written, part in self._reader.named(node).items():
            key = self.scalar(Node(part.key_place, part.key_place, written, style="'"), type_.key)
            if key in pairs:
                self._reader.error(part.key_place, f'The key "{key[:40]}" is repeated. Keep one.')
            if key is not None and not (part.is_null and type_.value.nullable):
                pairs[key] = self.read(part, type_.value)
        return Map(pairs.items())


def is_broken(type_: Type) -> bool:
    """Returns whether the type, or that of its items, failed to load."""
    if type_.kind is Kind.MAP:
        return any(map(is_broken, type_.item.parts))
    return type_ is BROKEN_TYPE or (type_.items is not None and is_broken(type_.items))
