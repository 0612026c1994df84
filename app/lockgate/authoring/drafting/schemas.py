"""Turns JSON Schemas into a pack's types. What a pack cannot express is left out, and noted."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import TypeAlias

from lockgate.authoring.drafting.document import BadReference, sequence, text
from lockgate.authoring.drafting.flattening import Flattener, Schema, TooComplex
from lockgate.authoring.drafting.model import DraftType, ReplyShape
from lockgate.authoring.drafting.names import identifier, one_line
from lockgate.core.language.decimals import MAX_PLACES
from lockgate.core.language.text import pattern_fault
from lockgate.core.language.types import COMPOUNDS, Json, Kind
from lockgate.core.pack.slips import partial_pattern

# A name, its schema, and whether it is required.
Input: TypeAlias = tuple[str, Json, bool]

_KINDS = {"integer": Kind.INT, "number": Kind.DECIMAL, "boolean": Kind.BOOL, "string": Kind.TEXT}
_FORMATS = {"date": Kind.DATE, "date-time": Kind.DATETIME, "decimal": Kind.DECIMAL}
_SIZES = {
    Kind.TEXT: {"minLength": "min_length", "maxLength": "max_length"},
    Kind.LIST: {"minItems": "min_items", "maxItems": "max_items"},
}
_LARGEST_BOUND = 10**18
_LARGEST_SIZE = 1_000_000
_LONGEST_PATTERN = 500
_DEEPEST = 10
_DEEPEST_OPTIONAL = 5
_READABLE_PARTS = 300
_MOST_PARTS = 5_000
_MOST_REPLY_FIELDS = 60
# What stands beside the rows of a list, and not beside a list that is one field of a record.
_ENVELOPE = re.compile("next|prev|total|count|page|cursor|more|limit|offset|meta|link|^(ok|object|url|success)$", re.I)


class Inexpressible(Exception):
    """No type of a pack fits. The text completes a sentence whose subject is the field."""


class _TooManyParts(Exception):
    pass


def input_types(schemas: Flattener, inputs: Sequence[Input], notes: list[str]) -> list[DraftType | None]:
    """Returns a type for each input, or None for one that is left out. Raises `BadReference` or `TooComplex`.

    Optional lists and records are followed only as deep as keeps the whole readable.
    """
    for depth in range(_DEEPEST_OPTIONAL, -1, -1):
        reader = _InputReader(schemas, depth, _READABLE_PARTS + len(inputs) if depth else _MOST_PARTS)
        with suppress(_TooManyParts):
            types = [reader.member(name, schema, required, ()) for name, schema, required in inputs]
            notes += reader.notes
            return types
    raise TooComplex


def members(schemas: Flattener, record: Schema) -> Iterator[Input]:
    """Yields the fields of an object that a request may hold."""
    required = set(record.get("required", ()))
    for name, schema in record.get("properties", {}).items():
        with suppress(BadReference):  # `input_types` reports it
            if schemas.flat(schema).get("readOnly") is True:
                continue
        yield name, schema, name in required


@dataclass
class _InputReader:
    schemas: Flattener
    optional_depth: int
    parts_left: int
    notes: list[str] = field(default_factory=list)

    def member(self, where: str, schema: Json, required: bool, around: tuple[int, ...]) -> DraftType | None:
        """Returns a field's type, or None if it is left out. `around` has the ids of the schemas that lead here."""
        try:
            flat = self.schemas.flat(schema)
            if not required and flat.get("type") in ("object", "array") and len(around) >= self.optional_depth:
                raise Inexpressible("is nested too deeply to keep the draft readable")
            drafted = self._type(where, schema, around)
        except BadReference as error:
            if required:
                raise
            self.notes.append(f"{where} is left out: {error}.")
            return None
        except Inexpressible as error:
            self.notes.append(f"{where} is left out{', although it is required' * required}: it {error}.")
            return None
        drafted.always_sent = required and bool(flat.get("nullable"))
        if not required or flat.get("nullable"):
            drafted.keys["optional"] = True
        if description := one_line(flat.get("description")):
            drafted.keys["description"] = description
        return drafted

    def _type(self, where: str, schema: Json, around: tuple[int, ...]) -> DraftType:
        self.parts_left -= 1
        if self.parts_left < 0:
            raise _TooManyParts
        if id(schema) in around:
            raise Inexpressible("contains itself")
        if len(around) > _DEEPEST:
            raise Inexpressible(f"is nested more than {_DEEPEST} levels deep")
        flat = self.schemas.flat(schema)
        around = (*around, id(schema))
        if flat.get("type") == "file" or flat.get("format") == "binary":
            raise Inexpressible("is a file")
        if alternatives := flat.get("alternatives"):
            self.notes.append(f"{where} {alternatives}.")
        if flat.get("type") == "array":
            items = self._type(f"{where}[]", flat.get("items"), around)
            return DraftType(Kind.LIST, _sizes(Kind.LIST, flat), items=items)
        if flat.get("type") == "object":
            return self._object(where, flat, around)
        if flat.get("type") not in _KINDS:
            self.notes.append(f"{where} has no type in the document, and is drafted as text.")
        return self._scalar(where, flat)

    def _object(self, where: str, flat: Schema, around: tuple[int, ...]) -> DraftType:
        if not flat.get("properties"):
            return DraftType(Kind.MAP, items=self._type(f"{where}.*", flat.get("additionalProperties"), around))
        fields = {
            name: drafted
            for name, schema, required in members(self.schemas, flat)
            if (drafted := self.member(f"{where}.{name}", schema, required, around))
        }
        if not fields:
            raise Inexpressible("has no field that can be drafted")
        return DraftType(Kind.RECORD, fields=fields)

    def _scalar(self, where: str, flat: Schema) -> DraftType:
        drafted = _bare_scalar(flat)
        if drafted.kind in (Kind.INT, Kind.DECIMAL):
            drafted.keys |= _bounds(drafted.kind, flat)
        drafted.is_number = flat.get("type") == "number"
        if drafted.kind is not Kind.TEXT:
            return drafted
        drafted.keys |= _sizes(Kind.TEXT, flat)
        if flat.get("format") == "password":
            drafted.keys["personal"] = True
        if written := text(flat.get("pattern")):
            is_legible = len(written) <= _LONGEST_PATTERN and written.isprintable()
            if not is_legible or pattern_fault(pattern := _whole_pattern(written)):
                self.notes.append(f"{where} has a pattern that is too long or is not RE2's, and is not checked.")
            else:
                drafted.keys["pattern"] = pattern
                examples = [flat.get("example"), *sequence(flat.get("examples"))[:1], flat.get("default")]
                drafted.example = next(filter(None, map(one_line, examples)), None)
        return drafted


def _bare_scalar(flat: Schema) -> DraftType:
    """Returns a single value's kind, with the values that it may take."""
    kind = _KINDS.get(flat.get("type", ""), Kind.TEXT)
    values = [value for value in flat.get("enum", ()) if str(value).isprintable()]
    if kind is Kind.TEXT and values:
        spelt = (json.dumps(value) if isinstance(value, bool) else str(value) for value in values)
        return DraftType(Kind.ENUM, {"values": list(dict.fromkeys(spelt))})
    if kind is Kind.TEXT and flat.get("format") == "decimal" and "pattern" in flat:
        return DraftType(kind)  # a decimal would be sent without its trailing zeros
    if kind is Kind.TEXT:
        return DraftType(_FORMATS.get(text(flat.get("format")), kind))
    numbers = [value for value in values if _is_number(value) and (kind is Kind.DECIMAL or type(value) is int)]
    return DraftType(kind, {"values": list(dict.fromkeys(numbers))} if numbers and kind is not Kind.BOOL else {})


def _is_number(value: Json) -> bool:
    """Returns whether it is a number that a pack can hold."""
    is_exact = type(value) is int or (type(value) is Decimal and int(value.as_tuple().exponent) >= -MAX_PLACES)
    return is_exact and -_LARGEST_BOUND < value < _LARGEST_BOUND


def _bounds(kind: Kind, flat: Schema) -> dict[str, Json]:
    keys: dict[str, Json] = {}
    step = Decimal(1) if kind is Kind.INT else None
    if kind is Kind.DECIMAL and _is_number(flat.get("multipleOf")):
        keys["places"] = max(-int(Decimal(flat["multipleOf"]).normalize().as_tuple().exponent), 0)
        step = Decimal(1).scaleb(-keys["places"])
    for key, name, inward in (("min", "Minimum", 1), ("max", "Maximum", -1)):
        exclusive = flat.get(f"exclusive{name}")  # a flag in older versions, and the bound itself in newer ones
        bound: Json = exclusive if _is_number(exclusive) else flat.get(name.lower())
        if not _is_number(bound):
            continue
        if step and (exclusive is True or _is_number(exclusive)):
            keys[key] = (math.floor(bound * inward / step) + 1) * step * inward + 0
        else:
            keys[key] = math.ceil(bound * inward) * inward if kind is Kind.INT else bound
    return keys


def _sizes(kind: Kind, flat: Schema) -> dict[str, Json]:
    sizes = {key: flat.get(name) for name, key in _SIZES[kind].items()}
    return {key: min(size, _LARGEST_SIZE) for key, size in sizes.items() if type(size) is int and size > 0}


def _whole_pattern(pattern: str) -> str:
    """Returns a pattern for the whole text. JSON Schema's may match any part of it."""
    if pattern.startswith("^") and pattern.endswith("$") and not partial_pattern(pattern):
        return pattern
    return f"(?s:.*)(?:{pattern})(?s:.*)"


def reply_shape(schemas: Flattener, schema: Json) -> ReplyShape:
    """Returns the single values of a reply's record or rows, with those of the records directly inside."""
    try:
        flat = schemas.flat(schema)
        if flat.get("type") == "array":
            return ReplyShape(_reply_fields(schemas, schemas.flat(flat.get("items"))), "@")
        properties = flat.get("properties", {})
        match [name for name in properties if not _ENVELOPE.search(name)]:
            case [name] if (rows := schemas.flat(properties[name])).get("type") == "array":
                return ReplyShape(_reply_fields(schemas, schemas.flat(rows.get("items"))), jmespath_to(name))
        return ReplyShape(_reply_fields(schemas, flat))
    except BadReference:
        return ReplyShape()


def _reply_fields(schemas: Flattener, record: Schema) -> dict[str, DraftType]:
    fields: dict[str, DraftType] = {}
    nested: dict[str, DraftType] = {}
    for name, flat, drafted in _reply_members(schemas, record):
        if drafted.kind not in COMPOUNDS:
            source = {} if identifier(name) == name else {"from": jmespath_to(name)}
            fields.setdefault(identifier(name), replace(drafted, keys=drafted.keys | source))
            continue
        for inner, _, part in _reply_members(schemas, flat):
            if part.kind not in COMPOUNDS and inner in ("id", "name", "login", "code", "amount", "currency", "ref"):
                keys = part.keys | drafted.keys | {"from": f"{jmespath_to(name)}.{inner}"}
                if keys.get("optional"):
                    keys.pop("nullable", None)
                nested[identifier(f"{name}_{inner}")] = replace(part, keys=keys)
    every = [*fields.items(), *(pair for pair in nested.items() if pair[0] not in fields)]
    return dict(every[:_MOST_REPLY_FIELDS])


def _reply_members(schemas: Flattener, record: Schema) -> Iterator[tuple[str, Schema, DraftType]]:
    for name, schema in record.get("properties", {}).items():
        with suppress(BadReference):
            flat = schemas.flat(schema)
            is_record = flat.get("type") == "object"
            is_scalar = flat.get("type") in _KINDS and not flat.get("alternatives")
            if flat.get("writeOnly") is True or not name.isprintable() or not (is_record or is_scalar):
                continue
            drafted = DraftType(Kind.RECORD) if is_record else _bare_scalar(flat)
            if name not in record["required"]:
                drafted.keys["optional"] = True
            elif flat.get("nullable"):
                drafted.keys["nullable"] = True
            yield name, flat, drafted


def jmespath_to(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) else json.dumps(name)
