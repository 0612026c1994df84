"""Converts values to plain JSON, and back."""

from __future__ import annotations

from collections.abc import Callable
from datetime import date, datetime, timedelta
from decimal import Decimal

from lockgate.core.language.datetimes import MICROSECOND, parse_date, span
from lockgate.core.language.decimals import EXACT, at_places, needed_places, plain
from lockgate.core.language.errors import InvalidValue
from lockgate.core.language.maps import entries, from_entries
from lockgate.core.language.types import Json, Kind, Type, Value

_AS_THEY_ARE = frozenset({str, int, bool, type(None)})


def to_json(value: Value) -> Json:
    if type(value) is Decimal and value and "E" not in (text := str(value)):
        return text
    if type(value) in _AS_THEY_ARE:
        return value
    if isinstance(value, dict):
        return {name: part if type(part) in _AS_THEY_ARE else to_json(part) for name, part in value.items()}
    if isinstance(value, Decimal):
        # Parameters that were refused are kept too, and 1e999999999 must not be written out.
        return plain(value) if value.is_finite() and abs(value.adjusted()) <= EXACT.prec else str(value)
    if isinstance(value, list | tuple):
        return [to_json(item) for item in value]
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, timedelta):
        seconds = EXACT.scaleb(abs(value) // MICROSECOND, -6)
        return f"{'-' if value.days < 0 else ''}PT{at_places(seconds, needed_places(seconds)):f}S"
    return value


def from_json(type: Type, stored: Json) -> Value:
    """Returns what `to_json` was given.

    Fields that the type does not declare are dropped, and bounds are not checked.
    """
    return _restore(type, stored, "")


def _restore(type: Type, stored: Json, where: str) -> Value:
    if stored is None and type.optional:
        return None
    if type.kind is Kind.RECORD and isinstance(stored, dict):
        prefix = f"{where}." if where else ""
        for name in type.fields:
            if name not in stored:
                raise InvalidValue(f"{prefix}{name} was not recorded")
        return {name: _restore(part, stored[name], prefix + name) for name, part in type.fields.items()}
    if type.kind is Kind.LIST and isinstance(stored, list):
        return [_restore(type.item, item, f"{where}[{position}]") for position, item in enumerate(stored)]
    if type.kind is Kind.MAP and isinstance(stored, dict):
        return from_entries(_restore(type.item, entry, f"{where}[…]") for entry in entries(stored))
    try:
        value = _SCALARS[type.kind](stored) if type.kind in _SCALARS else None
    except (ValueError, ArithmeticError):
        value = None
    if value is None or (type.kind is Kind.ENUM and value not in type.values):
        raise InvalidValue(f"{where or 'the value'} was not recorded as this {type.kind}")
    return value


def _decimal(stored: Json) -> Decimal | None:
    value = EXACT.create_decimal(stored) if type(stored) in (str, int, Decimal) else None
    return value if value is not None and value.is_finite() else None


def _datetime(stored: Json) -> datetime | None:
    value = datetime.fromisoformat(stored) if isinstance(stored, str) else None
    return value if value and value.tzinfo else None


def _duration(stored: Json) -> timedelta | None:
    if not (isinstance(stored, str) and stored.lstrip("-").startswith("PT") and stored.endswith("S")):
        return None
    return span(timedelta(seconds=1), EXACT.create_decimal(stored.replace("PT", "")[:-1]))


def _exactly(wanted: type) -> Callable[[Json], Value]:
    return lambda stored: stored if type(stored) is wanted else None


_SCALARS: dict[Kind, Callable[[Json], Value]] = {
    Kind.TEXT: _exactly(str),
    Kind.ENUM: _exactly(str),
    Kind.INT: _exactly(int),
    Kind.BOOL: _exactly(bool),
    Kind.DECIMAL: _decimal,
    Kind.DATE: lambda stored: parse_date(stored) if isinstance(stored, str) else None,
    Kind.DATETIME: _datetime,
    Kind.DURATION: _duration,
}
