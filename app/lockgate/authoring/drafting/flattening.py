"""Reduces a JSON Schema to one plain object, with no `$ref`, `allOf`, `oneOf` or `anyOf` at its top.

In the result, `type` is one name or absent, `nullable` says whether null is allowed, and `const` is an `enum`.
`alternatives` marks a choice that one type of a pack cannot express exactly.
"""

from __future__ import annotations

from decimal import Decimal
from functools import reduce
from typing import TypeAlias

from lockgate.authoring.drafting.document import MAX_REFERENCES, BadReference, mapping, sequence, target
from lockgate.core.language.types import Json

Schema: TypeAlias = dict[str, Json]

_COMBINING = ("$ref", "allOf", "oneOf", "anyOf")
_TYPE_OF_VALUE = {str: "string", bool: "boolean", int: "integer", Decimal: "number"}
_LOWER_BOUNDS = ("minimum", "minLength", "minItems")
_UPPER_BOUNDS = ("maximum", "maxLength", "maxItems")
_MAX_STEPS = 1_000_000


class TooComplex(Exception):
    """Flattening a schema takes more steps than any real one needs."""


class Flattener:
    """Flattens the schemas of one document. Each is worked out once, so shared parts cost nothing more."""

    def __init__(self, document: Json) -> None:
        self._document = document
        self._known: dict[int, tuple[Json, Schema]] = {}  # by id, with the schema, which keeps that id taken
        self._open: list[int] = []
        self._steps = 0

    def flat(self, schema: Json) -> Schema:
        """Returns the schema as one plain object. Raises `BadReference` or `TooComplex`."""
        if not isinstance(schema, dict) or id(schema) in self._open:
            return {}
        if id(schema) not in self._known:
            if len(self._open) > MAX_REFERENCES:
                raise BadReference(f"more than {MAX_REFERENCES} schemas refer to each other in a chain")
            self._open.append(id(schema))
            try:
                self._known[id(schema)] = schema, self._combined(schema)
            finally:
                self._open.pop()
        flat = self._known[id(schema)][1]
        self._steps += 1 + sum(len(flat.get(name, ())) for name in ("properties", "required", "enum"))
        if self._steps > _MAX_STEPS:
            raise TooComplex
        return flat

    def _combined(self, schema: Schema) -> Schema:
        parts = [_own(schema)]
        if isinstance(reference := schema.get("$ref"), str):
            parts.append(self.flat(target(self._document, reference)))
        parts += map(self.flat, sequence(schema.get("allOf")))
        for name in ("oneOf", "anyOf"):
            if options := sequence(schema.get(name)):
                parts.append(_any_of([self.flat(option) for option in options]))
        return reduce(_both, parts)


def _own(schema: Schema) -> Schema:
    """Returns what a schema says by itself, in one spelling for all versions."""
    own = {name: part for name, part in schema.items() if name not in (*_COMBINING, "type", "enum", "alternatives")}
    own["properties"] = mapping(schema.get("properties"))
    own["required"] = [name for name in sequence(schema.get("required")) if isinstance(name, str)]
    values = [schema["const"]] if "const" in schema else sequence(schema.get("enum"))
    if scalars := [value for value in values if type(value) in _TYPE_OF_VALUE]:
        own["enum"] = scalars
    declared = schema.get("type", [])
    names = [str(name or "null") for name in sequence(declared) or [declared] if isinstance(name, str | None)]
    if names and set(names) == {"null"}:
        return {"type": "null"}
    own["nullable"] = True in (schema.get("nullable"), schema.get("x-nullable")) or "null" in names or None in values
    if not names and scalars:
        names = list(dict.fromkeys(_TYPE_OF_VALUE[type(value)] for value in scalars))
    elif not names and (own["properties"] or "items" in own or isinstance(own.get("additionalProperties"), dict)):
        names = ["array" if "items" in own else "object"]
    return _any_of([own | {"type": name} for name in dict.fromkeys(names) if name != "null"]) if names else own


def _both(first: Schema, second: Schema) -> Schema:
    """Returns what fits both. Where they differ in wording, the first wins."""
    merged = second | first
    merged["nullable"] = first.get("nullable") or second.get("nullable")
    merged["required"] = list(dict.fromkeys([*first.get("required", ()), *second.get("required", ())]))
    merged["properties"] = _properties([first, second], "allOf")
    if "enum" in first and "enum" in second:
        allowed = set(second["enum"])
        merged["enum"] = [value for value in first["enum"] if value in allowed] or first["enum"]
    for name in (*_LOWER_BOUNDS, *_UPPER_BOUNDS):
        if bounds := [part[name] for part in (first, second) if type(part.get(name)) in (int, Decimal)]:
            merged[name] = max(bounds) if name in _LOWER_BOUNDS else min(bounds)
    return merged


def _any_of(options: list[Schema]) -> Schema:
    """Returns what fits any option of the first one's type."""
    nullable = any(option.get("nullable") or option.get("type") == "null" for option in options)
    # Some APIs take an empty text in place of null.
    real = [option for option in options if option.get("type") != "null" and option.get("enum") != [""]] or options
    if len(real) == 1:
        return real[0] | {"nullable": nullable}
    types = [option.get("type") for option in real]
    if "number" in types and set(types) <= {"number", "integer", "string"}:
        numbers = [option | {"type": "number"} for option in real if option["type"] != "string"]
        spelling = {"format": "decimal", "type": "string"} if "string" in types else {}
        return _either(numbers) | spelling | {"nullable": nullable}
    chosen = next(filter(None, types), None)
    alike = [option for option in real if option.get("type") in (chosen, None)]
    merged = _either(alike) | {"nullable": nullable} | ({"type": chosen} if chosen else {})
    if len(alike) < len(real):
        merged["alternatives"] = f"takes only the first of its forms, {chosen}"
    elif chosen in ("object", None) and any(option.get("properties") or option.get("required") for option in alike):
        merged["alternatives"] = "has several forms, whose fields are merged. A rule should say which go together"
    return merged


def _either(options: list[Schema]) -> Schema:
    """Returns what the options have in common, with the fields and values of all."""
    first, *others = options
    scalars = {name: part for name, part in first.items() if not isinstance(part, dict | list)}
    merged = {name: part for name, part in scalars.items() if all(other.get(name) == part for other in others)}
    required = [set(other.get("required", ())) for other in others]
    merged["required"] = [name for name in first.get("required", ()) if all(name in names for names in required)]
    merged["properties"] = _properties(options, "anyOf")
    if all("enum" in option for option in options):
        merged["enum"] = list(dict.fromkeys(value for option in options for value in option["enum"]))
    for name in ("items", "additionalProperties"):
        if parts := [option[name] for option in options if isinstance(option.get(name), dict)]:
            merged[name] = {"anyOf": parts}
    return merged


def _properties(schemas: list[Schema], combining: str) -> dict[str, Json]:
    versions: dict[str, dict[int, Json]] = {}
    for schema in schemas:
        for name, part in schema.get("properties", {}).items():
            versions.setdefault(name, {})[id(part)] = part
    return {
        name: {combining: list(parts.values())} if len(parts) > 1 else next(iter(parts.values()))
        for name, parts in versions.items()
    }
