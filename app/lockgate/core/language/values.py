"""Turns outside data into typed values: an agent's parameters, and a pack's own text."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import tzinfo
from decimal import Decimal

from lockgate.core.encoding import MAX_NESTING
from lockgate.core.errors import InvalidRequest
from lockgate.core.language.compounds import checked_items, checked_pairs, fields_with_readers, in_currencies
from lockgate.core.language.errors import InvalidValue, closest
from lockgate.core.language.loose_forms import from_text, is_blank, is_placeholder
from lockgate.core.language.maps import Map
from lockgate.core.language.reply_values import read_reply
from lockgate.core.language.scalars import (
    InvalidScalar,
    in_currency,
    read_scalar,
    wanted,
    wrong_kind,
)
from lockgate.core.language.tree import Env
from lockgate.core.language.types import COMPOUNDS, TEXTS, Json, Kind, Record, Type, Value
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
        record = in_currencies(type, reader.read(type, raw, ""), env, "", reader.report)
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
                items = checked_items(type, raw, self._most(type))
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
        for name, field, read_directly in fields_with_readers(type):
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
        pairs = checked_pairs(type, raw, self._most(type), None)
        return Map((key, self.read(type.value, part, _entry(type, where, key))) for key, part in pairs.items())


def _entry(type: Type, where: str, key: str) -> str:
    return f"{where}[…]" if type.has_personal_keys else f'{where}["{_printable(key)}"]'


def _printable(name: str) -> str:
    shown = "".join(character if character.isprintable() else "\ufffd" for character in name[:_MAX_NAME_SHOWN])
    return shown + "…" if len(name) > _MAX_NAME_SHOWN else shown or '""'


def price_params(type: Type, params: Record, env: Env) -> tuple[Record, list[Problem]]:
    """Returns the parameters again, now that the facts which give their currencies are in the environment."""
    reader = _Parameters()
    with suppress(_Enough):
        params = in_currencies(type, params, env, "", reader.report)
    return params, reader.problems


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
        raise InvalidValue(f"the value {unfit}") from None
