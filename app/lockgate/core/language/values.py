"""Turns outside data into typed values: an agent's parameters, a system's reply, and a pack's own text."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import tzinfo
from decimal import Decimal
from functools import lru_cache
from typing import NoReturn

from lockgate.core.encoding import MAX_NESTING
from lockgate.core.errors import InvalidRequest
from lockgate.core.language.display import plural
from lockgate.core.language.errors import InvalidValue, closest
from lockgate.core.language.jmespath import ends_early_at, holds, pick
from lockgate.core.language.loose_forms import from_text, is_blank, is_placeholder
from lockgate.core.language.maps import Map
from lockgate.core.language.scalars import (
    InvalidScalar,
    ScalarReader,
    from_minor_units,
    in_currency,
    read_scalar,
    scalar_reader,
    wanted,
    wrong_kind,
)
from lockgate.core.language.spelling import STANDARD, Spelling
from lockgate.core.language.spelt_values import standard_form
from lockgate.core.language.tree import Env
from lockgate.core.language.types import COMPOUNDS, MOMENTS, TEXTS, Json, Kind, Record, Type, Value
from lockgate.core.language.value_codec import from_json, to_json

__all__ = [
    "InvalidValue",
    "Mismatch",
    "Problem",
    "from_json",
    "price_params",
    "read_params",
    "read_reply",
    "read_text",
    "to_json",
]

Mismatch = InvalidValue  # its released name

DEFAULT_MAX_ITEMS = 1000
MAX_PROBLEMS = 50

_WHOLE_NUMBER = re.compile(r"-?[0-9]+")
_MAX_NAME_SHOWN = 64
_LIST = Kind.LIST
_RECORD = Kind.RECORD
_MAP = Kind.MAP
_NEVER_TEXT = COMPOUNDS | {Kind.INT, Kind.BOOL}


@dataclass(frozen=True, slots=True)
class Problem:
    field: str  # like `lines[0].net_amount`; empty for the parameters as a whole
    message: str  # a whole sentence, which names the field


class _Enough(Exception):
    """Ends the reading of parameters. There are as many problems as anyone will read."""


def read_params(
    type: Type, raw: Json, env: Env, *, max_items: int = DEFAULT_MAX_ITEMS, max_nesting: int = MAX_NESTING
) -> tuple[Record, list[Problem]]:
    """Returns the parameters, typed and normalised, which mean something only if there is no problem."""
    reader = _Parameters(max_items, max_nesting)
    try:
        record = _in_currencies(type, reader.read(type, raw, ""), env, "", reader.report)
    except _Enough:
        record = None
    return record or {}, reader.problems


class _Parameters:
    def __init__(self, max_items: int = DEFAULT_MAX_ITEMS, max_nesting: int = MAX_NESTING) -> None:
        self.max_items = max_items
        self.max_nesting = max_nesting  # of a list or record that comes as JSON text
        self.problems: list[Problem] = []

    def report(self, where: str, fault: str) -> None:
        sentence = f"{where or 'The parameters'} {fault}"
        self._add(Problem(where, sentence if sentence.endswith('"?') else f"{sentence}."))

    def _add(self, problem: Problem) -> None:
        self.problems.append(problem)
        if len(self.problems) == MAX_PROBLEMS:
            raise _Enough

    def read(self, type: Type, raw: Json, where: str) -> Value:
        if raw is None and type.optional:
            return None
        try:
            if isinstance(raw, str) and type.kind in _NEVER_TEXT:
                raw = from_text(type, raw, where or "params", self.max_nesting)
            if type.kind is _RECORD:
                return self._record(type, raw, where)
            if type.kind is _MAP:
                return self._map(type, raw, where)
            if type.kind is _LIST:
                items = _items(type, raw, self._most(type))
                return [self.read(type.item, item, f"{where}[{position}]") for position, item in enumerate(items)]
            return read_scalar(type, raw, None)
        except InvalidRequest as error:
            self._add(Problem(where, error.detail))
        except InvalidScalar as unfit:
            if not (type.optional and is_blank(raw)):
                hint = ". If there is none, leave it out" if type.optional and is_placeholder(raw) else ""
                self.report(where, f"{unfit}{hint}")
        return None

    def _record(self, type: Type, raw: Json, where: str) -> Record:
        if not isinstance(raw, dict):
            raise wrong_kind(type, raw)
        prefix = f"{where}." if where else ""
        aliases = type.aliases
        if aliases:
            raw = self._without_aliases(type, raw)
        record: Record = {}
        for name, field, read_directly in _parameter_fields(type):
            if name not in raw:
                record[name] = None
                if not field.optional:
                    self.report(prefix + aliases.get(name, name), f"is missing. It must be {wanted(field)}")
                continue
            if read_directly:
                try:
                    record[name] = read_directly(field, raw[name], None)
                    continue
                except InvalidScalar:
                    pass  # `read` knows the looser forms, and reports the fault
            record[name] = self.read(field, raw[name], prefix + aliases.get(name, name))
        if not type.ignore_extra and not raw.keys() <= record.keys():
            unused = [aliases.get(name, name) for name in type.fields if name not in raw]
            for name in raw:
                if name not in type.fields:
                    hint = closest(name, unused) or " Leave it out"
                    self.report(prefix + _printable(name), f"is not a parameter.{hint}")
        return record

    def _without_aliases(self, type: Type, raw: dict[str, Json]) -> dict[str, Json]:
        """Returns the parameters under the pack's names, which is also how they are stored."""
        renamed = dict(raw)
        for name, alias in type.aliases.items():
            if alias in raw:
                if name in raw:
                    self.report(alias, f"is given twice, also as {name}")
                renamed[name] = renamed.pop(alias)
        return renamed

    def _most(self, type: Type) -> int:
        return self.max_items if type.max_items is None else min(type.max_items, self.max_items)

    def _map(self, type: Type, raw: Json, where: str) -> Map:
        pairs = _pairs(type, raw, self._most(type), None)
        return Map((key, self.read(type.value, part, _entry(type, where, key))) for key, part in pairs.items())


@lru_cache(maxsize=4096)
def _parameter_fields(type: Type) -> list[tuple[str, Type, ScalarReader | None]]:
    """Returns a record's fields, each scalar one with its reader."""
    return [(name, field, scalar_reader(field)) for name, field in type.fields.items()]


@lru_cache(maxsize=4096)
def _reply_fields(type: Type, *, standard: bool) -> list[tuple[str, Type, ScalarReader | None]]:
    """Returns a record's fields. One has its reader if it is under its own name, in the standard spelling."""
    return [
        (name, field, read if standard and not (field.source or field.spelling or field.currency) else None)
        for name, field, read in _parameter_fields(type)
    ]


def _entry(type: Type, where: str, key: str) -> str:
    return f"{where}[…]" if type.has_personal_keys else f'{where}["{_printable(key)}"]'


def _pairs(type: Type, raw: Json, most: int | None, zone: tzinfo | None) -> dict[str, Json]:
    """Checks a map's size and keys. Returns its raw values under the normalised keys."""
    if not isinstance(raw, dict):
        raise wrong_kind(type, raw)
    given = [pair for pair in raw.items() if pair[1] is not None or not type.value.nullable]
    _check_size(type, len(given), most, "key")
    try:
        pairs = {read_scalar(type.key, key, zone): part for key, part in given}
    except InvalidScalar as unfit:
        raise InvalidScalar(f"has a key that does not fit: each {unfit}") from None
    if len(pairs) < len(given):
        raise InvalidScalar("has one key twice, in different spellings")
    return pairs


def _printable(name: str) -> str:
    shown = "".join(character if character.isprintable() else "\ufffd" for character in name[:_MAX_NAME_SHOWN])
    return shown + "…" if len(name) > _MAX_NAME_SHOWN else shown or '""'


def _items(type: Type, raw: Json, most: int | None) -> list[Json]:
    if not isinstance(raw, list):
        raise wrong_kind(type, raw)
    _check_size(type, len(raw), most, "item")
    return raw


def _check_size(type: Type, size: int, most: int | None, noun: str) -> None:
    if most is not None and size > most:
        raise InvalidScalar(f"must have at most {plural(most, noun)}")
    if type.min_items and size < type.min_items:
        raise InvalidScalar(f"must have at least {plural(type.min_items, noun)}")


def price_params(type: Type, params: Record, env: Env) -> tuple[Record, list[Problem]]:
    """Returns the parameters again, now that the facts which give their currencies are in the environment."""
    reader = _Parameters()
    with suppress(_Enough):
        params = _in_currencies(type, params, env, "", reader.report)
    return params, reader.problems


def _in_currencies(
    type: Type,
    value: Value,
    env: Env,
    where: str,
    report: Callable[[str, str], None],
    price: Callable[[Type, Decimal, Env], Decimal] = in_currency,
) -> Value:
    """Holds amounts to their currencies.

    It is a second pass, because an amount's currency may be any field beside or around it.
    """
    if value is None or not type.holds_currency:
        return value
    if type.kind is _MAP:
        return Map(
            (key, _in_currencies(type.value, part, {**env, "key": key}, f"{where}[…]", report, price))
            for key, part in value.items()
        )
    if type.items:
        return [_in_currencies(type.items, item, env, f"{where}[{at}]", report, price) for at, item in enumerate(value)]
    if type.fields:
        inner = {**env, **value}
        prefix = f"{where}." if where else ""
        return value | {
            name: _in_currencies(field, value[name], inner, prefix + name, report, price)
            for name, field in type.fields.items()
            if field.holds_currency
        }
    try:
        return price(type, value, env)
    except InvalidScalar as unfit:
        report(where, str(unfit))
        return None


def read_reply(
    type: Type, reply: Json, zone: tzinfo, env: Env, *, minor: bool = False, spelling: Spelling = STANDARD
) -> Value:
    """Reads a system's reply as its declared type.

    Undeclared fields are dropped; anything else odd is a `InvalidValue`.

    With `minor`, a decimal that has a currency arrives as a whole number of minor units. `spelling` is the system's.
    """
    reader = _Reply(zone, spelling, minor)
    return _in_currencies(type, reader.read(type, reply, ""), env, "", _mismatch, reader.price)


@lru_cache(maxsize=1024)
def _unbounded(type: Type) -> Type:
    """Returns an amount's type without its bounds, which hold only once it is scaled."""
    return replace(type, min=None, max=None, places=None, values=())


def _mismatch(where: str, fault: str) -> NoReturn:
    raise InvalidValue(f"{where or 'the reply'} {fault}") from None


@dataclass(slots=True)
class _Reply:
    zone: tzinfo
    system: Spelling
    minor: bool

    def read(self, type: Type, raw: Json, where: str) -> Value:
        if type.optional and self._is_absent(type, raw):
            return None
        try:
            if type.kind is _RECORD:
                return self._record(type, raw, where)
            if type.kind is _MAP:
                return self._map(type, raw, where)
            if type.kind is _LIST:
                item = type.item
                rows = [pick(item.source, row) if item.source else row for row in _items(type, raw, type.max_items)]
                return [self.read(item, row, f"{where}[{position}]") for position, row in enumerate(rows)]
            return self._scalar(type, raw)
        except InvalidScalar as unfit:
            if raw == "" and type.optional and not type.parts:
                return None
            _mismatch(where, str(unfit))

    def price(self, type: Type, amount: Decimal, env: Env) -> Decimal:
        spelling = self.system.with_field(type.spelling)
        if self._is_minor(spelling):
            return from_minor_units(type, amount, env, spelling)
        return in_currency(type, amount, env)

    def _is_minor(self, spelling: Spelling) -> bool:
        return spelling.money == "minor" if spelling.money else self.minor

    def _is_absent(self, type: Type, raw: Json) -> bool:
        if raw is None:
            return True
        spelling = self.system.with_field(type.spelling)
        if not (spelling.absent and spelling.means_absent(raw)):
            return False
        # Where false is also the system's null, a flag that is false is still false.
        return type.kind is not Kind.BOOL or not isinstance(standard_form(type, raw, spelling), bool)

    def _scalar(self, type: Type, raw: Json) -> Value:
        spelling = self.system if type.spelling is None else self.system.with_field(type.spelling)
        if type.currency and self._is_minor(spelling):
            type = _unbounded(type)
        elif spelling.money == "minor":
            raise InvalidScalar("is spelt in minor units, so it needs a currency")
        if spelling is STANDARD:
            return read_scalar(type, raw, self.zone)
        if type.kind in MOMENTS and spelling.means_absent(raw):
            raise InvalidScalar("is blank, but is neither nullable nor optional")
        return read_scalar(type, standard_form(type, raw, spelling), self.zone)

    def _record(self, type: Type, raw: Json, where: str) -> Record:
        if not isinstance(raw, dict):
            raise wrong_kind(type, raw)
        record = {}
        for name, field, read_directly in _reply_fields(type, standard=self.system is STANDARD):
            if read_directly:
                try:
                    record[name] = read_directly(field, raw.get(name), self.zone)
                    continue
                except InvalidScalar:
                    pass  # `_field` knows what stands for an absent value, and reports the fault
            record[name] = self._field(field, name, raw, f"{where}.{name}" if where else name)
        return record

    def _map(self, type: Type, raw: Json, where: str) -> Map:
        # PHP has one type for lists and maps, and writes an empty one as [].
        pairs = _pairs(type, {} if raw == [] else raw, type.max_items, self.zone)
        declared = type.value
        if declared.source:
            pairs = {key: pick(declared.source, part) for key, part in pairs.items()}
        given = (
            (key, part) for key, part in pairs.items() if not (declared.nullable and self._is_absent(declared, part))
        )
        return Map((key, self.read(declared, part, f"{where}[…]")) for key, part in given)

    def _field(self, field: Type, name: str, record: Json, where: str) -> Value:
        try:
            raw = pick(field.source, record) if field.source else record.get(name)
        except InvalidScalar as unfit:
            _mismatch(where, str(unfit))
        must_be_held = raw is None and (field.nullable or not field.optional)
        if must_be_held and not self._holds(field, name, record):
            _mismatch(where, f"is not in the reply{f' at {field.source}' if field.source else ''}")
        return self.read(field, raw, where)

    def _holds(self, field: Type, name: str, record: Json) -> bool:
        """Whether the reply has the field, or says that there is nothing on the way to it. A renamed one has not."""
        if not field.source:
            return name in record
        spelling = self.system.with_field(field.spelling)
        return holds(field.source, record) or spelling.means_absent(ends_early_at(field.source, record))


def read_text(type: Type, text: str, zone: tzinfo) -> Value:
    """Reads one scalar from YAML, CSV or a query string. Only its declaration says what it is."""
    if type.kind in COMPOUNDS:
        raise InvalidValue(f"the value must be {wanted(type)}")
    raw: Json = text if type.kind in TEXTS else text.strip()
    if raw == "" and type.optional and type.kind is not Kind.TEXT:
        return None
    if type.kind is Kind.BOOL:
        raw = {"true": True, "false": False}.get(raw.lower())
    elif type.kind is Kind.INT:
        raw = Decimal(raw) if _WHOLE_NUMBER.fullmatch(raw) else None
    try:
        if raw is None:
            raise InvalidScalar(f"must be {wanted(type)}")
        value = read_scalar(type, raw, zone)
        return in_currency(type, value, {}) if type.currency else value
    except InvalidScalar as unfit:
        _mismatch("the value", str(unfit))
