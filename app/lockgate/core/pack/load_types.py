"""Reads types. A named type is written out again at each use, where it may be narrowed."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, Literal
from zoneinfo import ZoneInfo

from lockgate.core.language.compiler import Scope
from lockgate.core.language.currencies import constant_currency
from lockgate.core.language.decimals import MAX_PLACES, currency_places
from lockgate.core.language.maps import entry_type
from lockgate.core.language.text import pattern_fault
from lockgate.core.language.types import Kind, Type
from lockgate.core.pack import limits
from lockgate.core.pack.expressions import (
    BROKEN,
    BROKEN_TYPE,
    NUMBERS,
    SCALARS,
    TEXT,
    TEXTS,
    ExpressionReader,
    mentions,
)
from lockgate.core.pack.format_spec import CHOICES
from lockgate.core.pack.load_enums import read_allowed_values, read_parents
from lockgate.core.pack.load_values import ValueLoader, is_broken
from lockgate.core.pack.reader import Keys, has_text, nearest
from lockgate.core.pack.slip_warnings import warn_of_number
from lockgate.core.pack.slips import partial_pattern
from lockgate.core.pack.spellings import read_field_spelling, warn_of_spelling_by_path
from lockgate.core.pack.yaml_tree import Node

# What a type describes. A named type may serve both sides, so it is free to hold the keys of either.
Side = Literal["params", "facts", "columns", "either"]

_BUILT_IN = {kind.value: kind for kind in (*SCALARS, Kind.LIST, Kind.RECORD)}
_FROM_OTHER_LANGUAGES = {
    **dict.fromkeys(("str", "string"), "text"),
    **dict.fromkeys(("number", "float"), "decimal"),
    **{"integer": "int", "boolean": "bool", "array": "list", "object": "record", "timestamp": "datetime"},
    "dict": "map",
}
_KINDS_OF_KEY: dict[str, tuple[Kind, ...]] = {
    **dict.fromkeys(("min", "max"), (*NUMBERS, Kind.DATE, Kind.DATETIME)),
    **dict.fromkeys(("places", "max_places", "currency"), (Kind.DECIMAL,)),
    **dict.fromkeys(("min_length", "max_length", "pattern", "format"), (Kind.TEXT,)),
    **dict.fromkeys(("items", "min_items", "max_items"), (Kind.LIST, Kind.MAP)),
    "keys": (Kind.MAP,),
    **dict.fromkeys(("fields", "extra"), (Kind.RECORD,)),
    "values": (*TEXTS, *NUMBERS, Kind.MAP),
    "parents": (Kind.ENUM,),
}
_SIDES_OF_KEY = {"extra": ("params",), **dict.fromkeys(("nullable", "from", "volatile"), ("facts", "columns"))}
_SIDES_OF_KEY["spelling"] = ("facts",)
_INSTEAD = {"nullable": ' Use "optional".', "spelling": ' For what is sent, give the call "spellings".'}
_BODY = {Kind.ENUM: "values", Kind.LIST: "items", Kind.RECORD: "fields"}
_RANGES = (("min", "max"), ("min_length", "max_length"), ("min_items", "max_items"))


class TypeLoader:
    def __init__(self, reader: ExpressionReader, declared: Keys, zone: ZoneInfo) -> None:
        self._reader = reader
        self._declared = declared
        self.values = ValueLoader(reader, zone)
        self._currencies: dict[Type, Node] = {}  # compiled by `bind`, once the record around the decimal is known
        self._open: list[str] = []
        self._depth = self._parts = 0
        for name, node in declared.items():
            if name in _BUILT_IN:
                reader.error(node.key_place, f'"{name}" is a built-in type. Choose another name.')
            self._named(name)

    def fields(self, node: Node | None, side: Side) -> dict[str, Type]:
        fields = {name: self.read(part, side) for name, part in self._reader.named(node).items()}
        self._reader.broken.update(name for name, part in fields.items() if is_broken(part))
        return fields

    def params(self, node: Node | None, reserved: Collection[str]) -> Type:
        """Returns the record of parameters, which `bind` has yet to see."""
        entries = dict(self._reader.named(node))
        ignore_extra = "extra" in entries and entries["extra"].text == "ignore" and "ignore" not in self._declared
        if ignore_extra:
            del entries["extra"]
        for name, part in entries.items():
            self._reader.check_identifier(name, part.key_place, reserved)
        fields = self.fields(node and replace(node, entries=entries), "params")
        return Type(Kind.RECORD, fields=fields, ignore_extra=ignore_extra)

    def args(self, node: Node | None, fields: Mapping[str, Type]) -> dict[str, Type]:
        """Reads names with types; or names alone, each typed as the field or the type of that name, or else as text."""
        if node and node.entries is not None:
            places = {name: part.key_place for name, part in node.entries.items()}
            args = self.fields(node, "either")
        else:
            names = {self._reader.text(item): item for item in self._reader.many(node)}
            places = {name: item.place for name, item in names.items() if name}
            if node and len(names) < len(self._reader.many(node)) and "" not in names:
                self._reader.error(node.place, "A name is repeated in this list. Keep one.")
            args = {
                name: fields.get(name) or (self._named(name) if name in self._declared else TEXT) for name in places
            }
        for name, place in places.items():
            self._reader.check_identifier(name, place, ("settings", "now", "today", "caller"))
        return args

    def is_named(self, name: str | None) -> bool:
        return name in self._declared or name in _BUILT_IN

    def read(self, node: Node, side: Side) -> Type:
        if node.items is not None:
            self._reader.error(node.place, "A type is not a list. Write {values: [a, b]} or {items: text}.")
            return BROKEN_TYPE
        return self.from_keys({"type": node} if node.entries is None else self._reader.keys(node, "type"), node, side)

    def from_keys(self, keys: Keys, node: Node, side: Side) -> Type:
        self._parts += 1
        if self._depth > limits.NESTING:
            self._reader.stop(node.place, f"This type is nested more than {limits.NESTING} levels deep. Flatten it.")
        if self._parts > limits.TYPE_PARTS:
            self._reader.stop(node.place, f"Written out, the pack's types have more than {limits.TYPE_PARTS:,} parts.")
        self._depth += 1
        base = self._base(keys, node, side)
        result = base if base is BROKEN_TYPE else self._narrow(base, self._fitting(keys, base, side), node, side)
        self._depth -= 1
        return result

    def currency_names(self, type_: Type) -> set[str]:
        """Returns the names outside the type that its currencies mention."""
        if node := self._currencies.get(type_):
            return mentions(node.text or "")[0]
        return {name for part in type_.parts for name in self.currency_names(part)} - type_.fields.keys()

    def bind(self, type_: Type, scope: Scope, later: Collection[str] = ()) -> Type:
        """Compiles each `currency` over the fields of the records around it. Those with a `later` name wait."""
        if type_.items:
            return replace(type_, items=self.bind(type_.items, scope, later))
        if type_.fields:
            inner = Scope({**scope.names, **type_.fields}, defines=scope.defines)
            return replace(type_, fields={name: self.bind(part, inner, later) for name, part in type_.fields.items()})
        node = self._currencies.get(type_)
        if node and not any(name in later and name not in scope.names for name in self.currency_names(type_)):
            currency = self._reader.of_kind(node, scope, TEXTS, "a currency code")
            priced = replace(type_, currency=currency)
            if (code := constant_currency(priced)) is None or currency_places(code) is not None:
                return priced
            if currency is not BROKEN:
                self._reader.error(node.place, f'"{code[:40]}" is not a currency. Write an ISO 4217 code like "EUR".')
        return type_

    def _base(self, keys: Keys, node: Node, side: Side) -> Type:
        if "type" not in keys:
            implied = [Kind.MAP] if "keys" in keys else []
            implied += [kind for kind, key in _BODY.items() if key in keys]
            implied += [Kind.TEXT] if "format" in keys or "pattern" in keys else []
            if not implied:
                self._reader.error(node.place, 'A type needs the key "type", such as {type: text}.')
            return Type(implied[0]) if implied else BROKEN_TYPE
        if keys["type"].text is None:
            return self.read(keys["type"], side)
        name = self._reader.text(keys["type"])
        if not self.is_named(name) and name != Kind.MAP:
            if not has_text(keys["type"]):
                return BROKEN_TYPE
            known = [*_BUILT_IN, Kind.MAP.value, *(other for other in self._declared if other not in self._open)]
            usual = None if name in self._reader.broken else _FROM_OTHER_LANGUAGES.get(name)
            if name in CHOICES["format"] and not nearest(name, known):
                self._reader.error(
                    keys["type"].place, f'There is no type "{name}". Write {{type: text, format: {name}}}.'
                )
            elif usual:
                self._reader.error(keys["type"].place, f'There is no type "{name}". Did you mean "{usual}"?')
            else:
                self._reader.unknown(keys["type"].place, "There is no type", name, known)
            name = usual or nearest(name, known) or ""
        if name in _BUILT_IN:
            return Type(_BUILT_IN[name])
        # A pack may have a type of its own with this name.
        if name == Kind.MAP and (name not in self._declared or name in self._open):
            return Type(Kind.MAP)
        return self._named(name) if name else BROKEN_TYPE

    def _named(self, name: str) -> Type:
        if name in self._open:
            circle = sorted(self._open[self._open.index(name) :])
            place = self._declared[circle[0]].key_place
            self._reader.error(place, f"A type cannot contain itself: {', '.join(circle)}. Break the circle.")
            return BROKEN_TYPE
        self._open.append(name)
        type_ = self.read(self._declared[name], "either")
        self._open.pop()
        return type_

    def _fitting(self, keys: Keys, base: Type, side: Side) -> Keys:
        fitting = {}
        for key, node in keys.items():
            if base.kind not in (kinds := _KINDS_OF_KEY.get(key, (base.kind,))):
                self._reader.error(node.key_place, f'"{key}" is for {" or ".join(kinds)}, but this is {base.kind}.')
            elif side != "either" and side not in _SIDES_OF_KEY.get(key, (side,)):
                owner = "what is read from a system" if key != "extra" else "parameters"
                hint = _INSTEAD.get(key, " Remove it.")
                self._reader.error(node.key_place, f'"{key}" is only for {owner}.{hint}')
            else:
                fitting[key] = node
        return fitting

    def _narrow(self, base: Type, keys: Keys, node: Node, side: Side) -> Type:
        reader = self._reader
        nullable = reader.flag(keys.get("nullable"), base.nullable)
        type_ = replace(
            base,
            optional=nullable or reader.flag(keys.get("optional"), base.optional and not base.nullable),
            nullable=nullable and side != "params",
            personal=reader.flag(keys.get("personal")) or base.personal,
            volatile=reader.flag(keys.get("volatile"), base.volatile),
            ignore_extra=reader.choice(keys["extra"], "extra") == "ignore" if "extra" in keys else base.ignore_extra,
            source=(reader.text if side == "columns" else reader.jmespath)(keys.get("from")) or base.source,
            description=reader.description(keys) or base.description,
            spelling=read_field_spelling(reader, keys["spelling"], base) if "spelling" in keys else base.spelling,
            **self._bounds(base, keys),
            **self._text_form(base, keys),
            **self._body(base, keys, side),
        )
        warn_of_spelling_by_path(reader, keys.get("from"))
        if "max_places" in keys:
            type_ = self._finer(base, type_, keys["max_places"])
        for low, high in _RANGES:
            least = getattr(type_, low)
            most = getattr(type_, high)
            if least is not None and most is not None and least > most and (low in keys or high in keys):
                reader.error(node.place, f'No value fits: "{low}" is {least} and "{high}" is {most}.')
        if type_.kind is Kind.MAP and type_.items is None:
            reader.error(node.place, 'A map needs "values": their type, as in {type: map, values: text}.')
            return BROKEN_TYPE
        if type_.kind in _BODY and not getattr(type_, _BODY[type_.kind]) and not type_.ignore_extra:
            reader.error(node.place, f'A type of kind {type_.kind} needs "{_BODY[type_.kind]}".')
            return BROKEN_TYPE
        if currency := keys.get("currency") or self._currencies.get(base):
            self._currencies[type_] = currency
        return type_

    def _finer(self, base: Type, type_: Type, node: Node) -> Type:
        """Lets a decimal have more places than it is usually written with."""
        most = self._reader.whole(node, most=MAX_PLACES)
        if most is None:
            return type_
        if type_.places is not None and most < type_.places:
            self._reader.error(node.place, f'"max_places" cannot be less than "places", which is {type_.places}.')
        elif base.places is not None or base in self._currencies:
            self._widens(node, "it has its own places")
        return replace(type_, places=most, usual_places=type_.places, unrounded=True)

    def _bounds(self, base: Type, keys: Keys) -> dict[str, Any]:
        bounds: dict[str, Any] = {}
        for key in ("places", *(key for pair in _RANGES for key in pair)):
            if (node := keys.get(key)) is None:
                continue
            if key in ("min", "max"):
                value = self.values.scalar(node, Type(base.kind))
                warn_of_number(self._reader, node, replace(base, places=bounds.get("places", base.places)))
            else:
                value = self._reader.whole(node, most=MAX_PLACES if key == "places" else 1_000_000)
            if value is None:
                continue
            inherited = getattr(base, key)
            if inherited is not None and (value < inherited if key.startswith("min") else value > inherited):
                self._widens(node, f'its "{key}" is {inherited}')
            bounds[key] = value
        if "places" in bounds and base.usual_places is not None:
            bounds["usual_places"] = min(base.usual_places, bounds["places"])
        return bounds

    def _text_form(self, base: Type, keys: Keys) -> dict[str, Any]:
        form: dict[str, Any] = {}
        if node := keys.get("format"):
            form["format"] = self._reader.choice(node, "format") or base.format
            if base.format not in (None, form["format"]):
                self._widens(node, f"its format is {base.format}")
        if node := keys.get("pattern"):
            pattern = self._reader.prose(node)
            if fault := pattern_fault(pattern):
                self._reader.error(node.place, fault)
            elif pattern != base.pattern:
                if warning := partial_pattern(pattern):
                    self._reader.warn(node.place, warning)
                wider = () if base.pattern is None else (base.pattern, *base.narrowed_patterns)
                form |= {"pattern": pattern, "narrowed_patterns": wider}
        return form

    def _body(self, base: Type, keys: Keys, side: Side) -> dict[str, Any]:
        if base.kind is Kind.MAP:
            return {"items": self._entries(base, keys, side)}
        body: dict[str, Any] = {}
        for key in ("items", "fields"):
            if key in keys and getattr(base, key):
                self._widens(keys[key], f"it has its own {key}")
            elif key in keys:
                body[key] = self.read(keys[key], side) if key == "items" else self.fields(keys[key], side)
        if "values" in keys:
            body["values"] = read_allowed_values(self._reader, self.values, base, keys["values"])
            body["kind"] = base.kind if base.kind in NUMBERS else Kind.ENUM
        if "parents" in keys:
            body["parents"] = read_parents(self._reader, keys["parents"], body.get("values", base.values), base.parents)
        return body

    def _entries(self, base: Type, keys: Keys, side: Side) -> Type | None:
        """Reads the types of a map's keys and values."""
        given = [keys[key] for key in ("values", "items") if key in keys]
        if base.items and (given or "keys" in keys):
            self._widens(given[0] if given else keys["keys"], "it has its own keys and values")
        if base.items or not given:
            return base.items
        if len(given) > 1:
            self._reader.error(given[1].key_place, 'In a map, "items" is another name for "values". Keep one.')
        key = self.read(keys["keys"], side) if "keys" in keys else TEXT
        if key is not BROKEN_TYPE and (key.kind not in TEXTS or key.optional):
            self._reader.error(keys["keys"].place, "A map's keys are texts or an enum's values, and never optional.")
        declared = self.read(given[0], side)
        value = replace(declared, optional=False, nullable=True) if declared.optional else declared
        if declared in self._currencies:
            self._currencies[value] = self._currencies[declared]
        return entry_type(key, value)

    def _widens(self, node: Node, fact: str) -> None:
        self._reader.error(node.place, f"A use may only narrow its type, and {fact}. Declare another type for this.")
