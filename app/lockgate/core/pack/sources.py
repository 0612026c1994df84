"""Reads entities, searches and tables."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping
from dataclasses import dataclass, replace
from zoneinfo import ZoneInfo

from lockgate.core.language.compiler import CALLER, Scope
from lockgate.core.language.tree import Expression, Template
from lockgate.core.language.types import COMPOUNDS, Kind, Record, Type, Value
from lockgate.core.pack import limits
from lockgate.core.pack.calls import CallLoader
from lockgate.core.pack.diagnostics import PackError
from lockgate.core.pack.effects import field_at
from lockgate.core.pack.expressions import BROKEN_TYPE, SCALARS, TEXTS, ExpressionReader, extended
from lockgate.core.pack.load_types import Side, TypeLoader
from lockgate.core.pack.model import Entity, Invariant, Query, Reveal, Search, Table
from lockgate.core.pack.reader import Keys
from lockgate.core.pack.table_warnings import table_warnings
from lockgate.core.pack.tables import read_rows
from lockgate.core.pack.yaml_tree import Node


@dataclass(frozen=True)
class SourceLoader:
    reader: ExpressionReader
    types: TypeLoader
    scope: Scope  # `settings`, `now` and `today`
    settings: Record
    zone: ZoneInfo

    def entity(self, name: str, node: Node) -> Entity:
        keys = self.reader.keys(node, "entity")
        args, record, declared = self._record(name, keys, "id")
        scope = extended(self.scope, **{name: record})
        invariants = self.reader.named(keys.get("invariants"))
        return Entity(
            name=name,
            args=args,
            record=record,
            declared=declared,
            read=self._read(keys, args, record),
            description=self.reader.description(keys),
            readable_when=self._readable_when(keys, scope),
            transitions=self._transitions(name, keys.get("transitions"), record),
            invariants=tuple(self._invariant(code, invariants[code], scope) for code in sorted(invariants)),
            reveal=self._reveal(keys, scope, record),
        )

    def search(self, name: str, node: Node) -> Search:
        keys = self.reader.keys(node, "search")
        args, record, _ = self._record(name, keys, "args")
        read = self._read(keys, args, record)
        if "fields" in keys and not record.fields and name not in self.reader.broken:
            self.reader.error(keys["fields"].place, "A search needs at least one field.")
        if args and not read.match:
            risk = "a system that ignores the filter would not be noticed"
            self.reader.warn(node.key_place, f'The search "{name}" has no "match", so {risk}. Add one to its read.')
        return Search(
            name=name,
            args=args,
            record=record,
            read=replace(read, items=read.items or "@"),
            max_items=self.reader.whole(keys.get("max_items"), 1, limits.ROWS) or limits.DEFAULT_ROWS,
            description=self.reader.description(keys),
            readable_when=self._readable_when(keys, extended(self.scope, **{**args, name: record})),
            reveal=self._reveal(keys, extended(self.scope, **{**args, name: record}), record),
        )

    def table(self, name: str, node: Node, files: Mapping[str, bytes]) -> Table:
        reader = self.reader
        keys = reader.keys(node, "table")
        args, record, _ = self._record(name, keys, "id", "columns")
        for field, part in reader.named(keys.get("fields")).items():
            if record.fields[field].kind in COMPOUNDS:
                reader.error(part.place, "A table's cell holds one value, not a list or a record.")
        file = reader.text(keys.get("file"), f"{name}.csv").removeprefix("./")
        table = Table(name, args, record, {}, file, reader.description(keys))
        # A file is looked for beside the YAML file that names it, then from the top of the pack.
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(node.place.file), file))
        table = replace(table, file=(file := beside if beside in files else file))
        csv_files = [other for other in files if other.lower().endswith(".csv")]
        if file not in csv_files:
            place = keys["file"].place if "file" in keys else node.key_place
            reader.unknown(place, "A table's file lies inside the pack's folder. There is no CSV file", file, csv_files)
        elif args and all(part.kind in SCALARS for part in record.fields.values()):
            try:
                table = replace(table, rows=read_rows(table, files[file], self.zone, self.settings))
                for warning in table_warnings(table, files[file]):
                    reader.warn(warning.place, warning.message)
            except PackError as error:
                for diagnostic in error.diagnostics:
                    reader.error(diagnostic.place, diagnostic.message)
        return table

    def _record(
        self, name: str, keys: Keys, args_key: str, side: Side = "facts"
    ) -> tuple[dict[str, Type], Type, frozenset[str]]:
        reader = self.reader
        node = keys.get(args_key)
        fields = self.types.fields(keys.get("fields"), side)
        args = self.types.args(node, fields)
        if node and args_key == "id" and not args:
            reader.error(node.place, 'An "id" has at least one field, such as {number: text}.')
        if (args_key == "id" and not args) or BROKEN_TYPE in args.values():
            reader.broken.add(name)
        for arg, type_ in args.items():
            place = ((node.entries or {}).get(arg, node) if node else keys["fields"]).place
            if type_.kind in COMPOUNDS:
                reader.error(place, f'"{arg}" must be one value, not a list or a record.')
            elif type_.optional and args_key == "id":
                reader.error(place, f'"{arg}" cannot be optional: a call with an absent argument reads nothing.')
        record = Type(Kind.RECORD, fields=args | fields if args_key == "id" else fields)
        bound_args = self.types.bind(Type(Kind.RECORD, fields=args), extended(self.scope, **fields)).fields
        return dict(bound_args), self.types.bind(record, extended(self.scope, **args)), frozenset(fields)

    def _read(self, keys: Keys, args: Mapping[str, Type], record: Type) -> Query:
        # No clock: the same call must name the same thing whenever it is made.
        scope = replace(self.scope, names={"settings": self.scope.names["settings"], **args})
        return CallLoader(self.reader, scope).read(keys.get("read"), record.fields)

    def _readable_when(self, keys: Keys, scope: Scope) -> Expression | None:
        node = keys.get("readable_when")
        return self.reader.condition(node, extended(scope, caller=CALLER)) if node else None

    def _reveal(self, keys: Keys, scope: Scope, record: Type) -> Reveal | None:
        if "reveal" not in keys:
            return None
        reader = self.reader
        keys = reader.keys_or(keys["reveal"], "reveal", "to")
        to = reader.of_kind(keys.get("to"), scope, TEXTS, "a user's name", " Name the field that says whose it is.")
        if "fields" not in keys:
            return Reveal(to, frozenset(record.fields))
        named = (reader.reference(item, "There is no field", record.fields) for item in reader.many(keys["fields"]))
        return Reveal(to, frozenset(filter(None, named)))

    def _invariant(self, name: str, node: Node, scope: Scope) -> Invariant:
        self.reader.check_label(name, node.key_place)
        keys = self.reader.keys(node, "invariant")
        never = self.reader.condition(keys.get("never"), scope)
        if "message" in keys:
            return Invariant(name, never, self.reader.message(keys["message"], scope, never), node.key_place)
        text = f"This would leave a record in a state that is never allowed: {never.source}."
        return Invariant(name, never, Template(text, (text,)), node.key_place)

    def _transitions(self, name: str, node: Node | None, record: Type) -> dict[str, dict[Value, frozenset[Value]]]:
        transitions = {}
        for field, moves in self.reader.named(node).items():
            if (type_ := field_at(self.reader, name, record, field.split("."), moves.key_place)) is BROKEN_TYPE:
                continue
            if type_.kind in COMPOUNDS:
                self.reader.error(moves.key_place, f'"{field}" is not one value, so it cannot have transitions.')
            else:
                transitions[field] = {
                    self._state(Node(targets.key_place, targets.key_place, state), type_): frozenset(
                        self._state(target, type_) for target in self.reader.many(targets)
                    )
                    for state, targets in self.reader.named(moves).items()
                }
        return transitions

    def _state(self, node: Node, type_: Type) -> Value:
        if type_.kind is Kind.ENUM and not (node.is_null and type_.optional):
            return self.reader.reference(node, "There is no value", type_.values)
        return self.types.values.read(node, type_)
