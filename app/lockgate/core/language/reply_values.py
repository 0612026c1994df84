"""Reads a system's reply as its declared type."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import tzinfo
from decimal import Decimal
from functools import lru_cache
from typing import NoReturn

from lockgate.core.language.compounds import checked_items, checked_pairs, fields_with_readers, in_currencies
from lockgate.core.language.errors import InvalidValue
from lockgate.core.language.jmespath import ends_early_at, holds, pick
from lockgate.core.language.maps import Map
from lockgate.core.language.scalars import (
    InvalidScalar,
    ScalarReader,
    from_minor_units,
    in_currency,
    read_scalar,
    wrong_kind,
)
from lockgate.core.language.spelling import STANDARD, Spelling
from lockgate.core.language.spelt_values import standard_form
from lockgate.core.language.tree import Env
from lockgate.core.language.types import MOMENTS, Json, Kind, Record, Type, Value

_LIST = Kind.LIST
_RECORD = Kind.RECORD
_MAP = Kind.MAP


def read_reply(
    type: Type, reply: Json, zone: tzinfo, env: Env, *, minor: bool = False, spelling: Spelling = STANDARD
) -> Value:
    """Reads a system's reply as its declared type.

    Undeclared fields are dropped; anything else odd is a `InvalidValue`.

    With `minor`, a decimal that has a currency arrives as a whole number of minor units. `spelling` is the system's.
    """
    reader = _Reply(zone, spelling, minor)
    return in_currencies(type, reader.read(type, reply, ""), env, "", _mismatch, reader.price)


@lru_cache(maxsize=1024)
def _unbounded(type: Type) -> Type:
    """Returns an amount's type without its bounds, which hold only once it is scaled."""
    return replace(type, min=None, max=None, places=None, values=())


def _mismatch(where: str, fault: str) -> NoReturn:
    raise InvalidValue(f"{where or 'the reply'} {fault}") from None


@lru_cache(maxsize=4096)
def _reply_fields(type: Type, *, standard: bool) -> list[tuple[str, Type, ScalarReader | None]]:
    """Returns a record's fields. One has its reader if it is under its own name, in the standard spelling."""
    return [
        (name, field, read if standard and not (field.source or field.spelling or field.currency) else None)
        for name, field, read in fields_with_readers(type)
    ]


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
                rows = [
                    pick(item.source, row) if item.source else row for row in checked_items(type, raw, type.max_items)
                ]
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
        pairs = checked_pairs(type, {} if raw == [] else raw, type.max_items, self.zone)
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
