"""Finds the thresholds of a pack's rules and invariants: what they compare with by `<`, `<=`, `>` or `>=`.

It works on the expressions as they are written, because a loaded pack no longer knows where a number stands.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias

from lockgate.core.language.datetimes import SPAN_FUNCTIONS, parse_date
from lockgate.core.language.parser import Syntax, parse
from lockgate.core.pack.diagnostics import WORD

Path: TypeAlias = tuple[str, ...]

_ORDER = ("<", "<=", ">", ">=")
_KEEP_THEIR_FIRST = ("abs", "at", "ceil", "date", "floor", "int", "minor", "round", "sorted", "sum", "whole_days")
# Inside a calculation these are a floor, a count or a percentage, and nobody's choice.
_STRUCTURAL = ("0", "1", "100")


@dataclass(frozen=True)
class Written:
    """An expression of the pack. `path` leads to it from the pack's sections, and `owner` is what people call it."""

    owner: str
    path: Path
    text: str
    args: tuple[str, ...] = ()  # of a define


@dataclass(frozen=True)
class Literal:
    expression: Written
    offset: int
    text: str


@dataclass(frozen=True)
class Data:
    """Values in the settings, or in a table. `fields` are the names that have been taken from them."""

    table: str | None
    fields: Path = ()


Threshold: TypeAlias = Literal | Data
_Found: TypeAlias = frozenset[Threshold]
_NOTHING: _Found = frozenset()


@dataclass(frozen=True)
class _Place:
    expression: Written
    bound: Mapping[str, _Found]  # what each loop variable and each argument of a define may be


class ThresholdFinder:
    """Follows the conditions of one action through its facts and the pack's defines."""

    def __init__(
        self,
        defines: Mapping[str, Written],
        facts: Mapping[str, Written],
        params: Collection[str],
        tables: Collection[str],
    ) -> None:
        self._defines = defines
        self._facts = facts
        self._params = params
        self._tables = tables
        self._of_facts: dict[str, _Found] = {}
        self._found: set[Threshold] = set()

    def thresholds(self, condition: Written, each: tuple[str, Written] | None = None) -> set[Threshold]:
        """Returns the thresholds of a condition, and of those before it where they share a fact."""
        bound = dict.fromkeys(WORD.findall(each[0]), self._whole(each[1], {})) if each else {}
        self._whole(condition, bound)
        return set(self._found)

    def _whole(self, expression: Written, bound: Mapping[str, _Found]) -> _Found:
        return self._sources(parse(expression.text), _Place(expression, bound))

    def _sources(self, syntax: Syntax, place: _Place) -> _Found:
        """Returns the literals and data that a value is made of. It notes the thresholds of each comparison in it."""
        if syntax.form in ("for", "flat_for"):
            return self._of_loop(syntax, place)
        if syntax.form == "name":
            return self._of_name(syntax.text, place)
        written = syntax.parts[::2] if syntax.form == "compare" else syntax.parts
        parts = [self._sources(part, place) for part in written]
        match syntax.form:
            case "number":
                return frozenset([Literal(place.expression, syntax.offset, syntax.text)])
            case "text" if parse_date(syntax.text):
                return frozenset([Literal(place.expression, syntax.offset + 1, syntax.text)])
            case "compare":
                for position, operator in enumerate(syntax.parts[1::2]):
                    self._found |= parts[position] | parts[position + 1] if operator.text in _ORDER else _NOTHING
            case "field":
                return _field(parts[0], syntax.text)
            case "index" | "method" | "negate" | "keyed":
                return parts[0]
            case "call":
                return self._of_call(syntax, parts)
            case "if":
                return _calculated(syntax.parts[1:], parts[1:])
            case "arithmetic":
                return _calculated(syntax.parts, parts)
            case "list" | "record":
                return _NOTHING.union(*parts)
        return _NOTHING

    def _of_loop(self, loop: Syntax, place: _Place) -> _Found:
        items = self._sources(loop.parts[0], place)
        inner = replace(place, bound={**place.bound, **dict.fromkeys(WORD.findall(loop.text), items)})
        element, *_ = [self._sources(part, inner) for part in loop.parts[1:]]
        return _calculated(loop.parts[1:2], [element])

    def _of_name(self, name: str, place: _Place) -> _Found:
        if name in place.bound:
            return place.bound[name]
        if name == "settings":
            return frozenset([Data(None)])
        if name in self._facts:
            if name not in self._of_facts:
                self._of_facts[name] = _NOTHING
                self._of_facts[name] = self._whole(self._facts[name], {})
            return self._of_facts[name]
        is_define = name in self._defines and name not in self._params and not self._defines[name].args
        return self._whole(self._defines[name], {}) if is_define else _NOTHING

    def _of_call(self, call: Syntax, args: list[_Found]) -> _Found:
        name = call.text
        if define := self._defines.get(name):
            return self._whole(define, dict(zip(define.args, args, strict=True)))
        if name in self._tables:
            return frozenset([Data(name)])
        if name in SPAN_FUNCTIONS:
            return args[0]
        if name in _KEEP_THEIR_FIRST:
            return _calculated(call.parts[:1], args[:1])
        return _calculated(call.parts, args) if name in ("min", "max", "default") else _NOTHING


def _field(record: _Found, name: str) -> _Found:
    return frozenset(replace(one, fields=(*one.fields, name)) if isinstance(one, Data) else one for one in record)


def _calculated(written: tuple[Syntax, ...], operands: list[_Found]) -> _Found:
    pairs = zip(written, operands, strict=True)
    return _NOTHING.union(*(found for part, found in pairs if not (part.form == "number" and part.text in _STRUCTURAL)))
