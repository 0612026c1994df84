"""Reads one JSON value as its declared type, exactly, or says what form is wanted."""

from __future__ import annotations

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, tzinfo
from decimal import Decimal, DecimalException
from functools import cache
from typing import TypeAlias

from lockgate.core.language.datetimes import parse_date, parse_datetime
from lockgate.core.language.decimals import (
    EXACT,
    MAX_CURRENCY_PLACES,
    MAX_PLACES,
    at_places,
    currency_places,
    needed_places,
)
from lockgate.core.language.display import currency_code, plural
from lockgate.core.language.errors import closest
from lockgate.core.language.formats import FORMATS, normalised
from lockgate.core.language.loose_forms import without_float_noise
from lockgate.core.language.spelling import Spelling
from lockgate.core.language.text import matches
from lockgate.core.language.tree import Env
from lockgate.core.language.types import Json, Kind, Type, Value
from lockgate.core.language.value_codec import to_json

ScalarReader: TypeAlias = Callable[[Type, Json, tzinfo | None], Value]

DEFAULT_MAX_LENGTH = 4000
DEFAULT_MAX_DIGITS = 18  # before the point, in a parameter with no `min` or `max` of its own
MAX_DIGITS = 38
MAX_INT = 2**63 - 1

_DECIMAL = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_MAX_LISTED = 30
_SURELY_SMALL = 10**DEFAULT_MAX_DIGITS


class InvalidScalar(Exception):
    """Completes a sentence whose subject is the field, and never holds the value."""


def read_scalar(type: Type, raw: Json, zone: tzinfo | None) -> Value:
    """Reads one value. A parameter has no `zone`. It is held to the default maxima, and nothing is assumed about it."""
    value = _READERS[type.kind](type, raw, zone)
    if type.min is not None and value < type.min:
        raise InvalidScalar(f"must be {to_json(type.min)} or {'later' if isinstance(value, date) else 'more'}")
    if type.max is not None and value > type.max:
        raise InvalidScalar(f"must be {to_json(type.max)} or {'earlier' if isinstance(value, date) else 'less'}")
    if type.values and not isinstance(value, str) and value not in map(Decimal, type.values):
        raise InvalidScalar(f"must be one of {', '.join(type.values[:_MAX_LISTED])}")
    return value


def scalar_reader(type: Type) -> ScalarReader | None:
    """Returns `read_scalar`, or just the part of it that this type needs. None if the type is not a scalar's."""
    bounded = type.min is not None or type.max is not None or (type.values and type.kind is not Kind.ENUM)
    return read_scalar if bounded and type.kind in _READERS else _READERS.get(type.kind)


def from_minor_units(type: Type, amount: Decimal, env: Env, spelling: Spelling) -> Decimal:
    """Returns what a system that counts in cents means, held to the type's bounds."""
    code = currency_code(type, env) or ""
    places = spelling.minor_places(code)
    if places is None:
        places = currency_places(code)
    if places is None:
        raise InvalidScalar(f"needs its currency to be {FORMATS['currency'].wanted}")
    if needed_places(amount):
        raise InvalidScalar("must be a whole number of minor units")
    return in_currency(type, read_scalar(type, EXACT.scaleb(amount, -places), UTC), env)


def in_currency(type: Type, value: Decimal, env: Env) -> Decimal:
    """Returns the amount at its currency's places. It stays as it is while the currency is not known."""
    code = currency_code(type, env)
    if code is None:
        return value
    places = currency_places(code)
    if places is None:
        raise InvalidScalar(f"needs its currency to be {FORMATS['currency'].wanted}")
    try:
        return at_places(value, max(places, needed_places(value)) if type.unrounded else places)
    except DecimalException:
        raise InvalidScalar(f"must have {places_wanted(places)} in {code.upper()}") from None


def places_wanted(places: int) -> str:
    return f"at most {plural(places, 'decimal place')}" if places else "no decimal places"


def longest(type: Type) -> int:
    """Returns the most characters of a text parameter."""
    return max(DEFAULT_MAX_LENGTH, type.min_length or 0) if type.max_length is None else type.max_length


def wanted(type: Type) -> str:
    match type.kind:
        case Kind.TEXT:
            return FORMATS[type.format].wanted if type.format else "text"
        case Kind.ENUM:
            listed = ", ".join(f'"{value}"' for value in type.values[:_MAX_LISTED])
            return f"one of {listed}{' and others' if len(type.values) > _MAX_LISTED else ''}"
        case Kind.DECIMAL:
            places = type.usual_places if type.unrounded else type.places
            example = f"1234.{'5'.ljust(places or 2, '0')}" if places != 0 else "1234"
            return f'a decimal like "{example}", with no comma, exponent or symbol'
    return _WANTED[type.kind]


_WANTED = {
    Kind.INT: "a whole number, like 12",
    Kind.BOOL: "true or false",
    Kind.DATE: "a real date written YYYY-MM-DD, like 2026-03-24",
    Kind.DATETIME: "a date and time with an offset, like 2026-03-24T09:30:00+01:00",
    Kind.LIST: "a list",
    Kind.RECORD: "an object",
    Kind.MAP: "an object",
}
_JSON_KINDS = {str: "text", bool: "a boolean", int: "a number", Decimal: "a number", list: "a list", dict: "an object"}


def wrong_kind(declared: Type, raw: Json) -> InvalidScalar:
    given = "null" if raw is None else _JSON_KINDS.get(type(raw), "something else")
    return InvalidScalar(f"must be {wanted(declared)}, but is {given}")


def _not_text(type: Type, raw: Json) -> InvalidScalar:
    if type.kind is Kind.TEXT and raw.__class__ in (int, Decimal):
        # As a number it may have lost leading zeros, and would then make another business key.
        return InvalidScalar(f"{wrong_kind(type, raw)}. Put it in quotes")
    return wrong_kind(type, raw)


def _text(type: Type, raw: Json, zone: tzinfo | None) -> str:
    if not isinstance(raw, str):
        raise _not_text(type, raw)
    text = raw
    if (not text.isascii() or "\0" in text) and _UNSTORABLE.search(text):
        raise InvalidScalar("must not hold a NUL character or half of a surrogate pair")
    if type.format:
        spelling = normalised(type.format, text)
        if spelling is None:
            raise InvalidScalar(f"must be {wanted(type)}")
        text = spelling
    most = type.max_length if zone or len(text) <= DEFAULT_MAX_LENGTH else longest(type)
    if most is not None and len(text) > most:
        raise InvalidScalar(f"must have at most {plural(most, 'character')}")
    if type.min_length and len(text) < type.min_length:
        raise InvalidScalar(f"must have at least {plural(type.min_length, 'character')}")
    if type.pattern is not None:
        for pattern in (type.pattern, *type.narrowed_patterns):
            if not matches(text, pattern):
                raise InvalidScalar(f"must match the pattern {pattern}")
    return text


def _enum(type: Type, raw: Json, zone: tzinfo | None) -> str:
    if not isinstance(raw, str):
        raise wrong_kind(type, raw)
    if raw not in type.values:
        hint = "" if zone or type.personal else closest(raw, type.values)
        raise InvalidScalar(f"must be {wanted(type)}{hint and '.'}{hint}")
    return str(raw)


def _bool(type: Type, raw: Json, zone: tzinfo | None) -> bool:
    if not isinstance(raw, bool):
        raise wrong_kind(type, raw)
    return raw


def _number(type: Type, raw: Json, zone: tzinfo | None) -> Decimal:
    """Returns a finite number of modest size, judged by its exponent so that nothing huge is ever written out."""
    if isinstance(raw, bool) or not isinstance(raw, (int, Decimal)):
        raise wrong_kind(type, raw)
    value = Decimal(max(min(raw, 10**MAX_DIGITS), -(10**MAX_DIGITS))) if isinstance(raw, int) else raw
    if not value.is_finite():
        raise InvalidScalar(f"must be {wanted(type)}, and not NaN or infinite")
    bound = type.min if value.is_signed() else type.max
    digits = MAX_DIGITS if zone or bound is not None else DEFAULT_MAX_DIGITS
    if value and value.adjusted() >= digits:
        if isinstance(bound, int | Decimal):
            raise InvalidScalar(f"must be {to_json(bound)} or {'more' if value.is_signed() else 'less'}")
        raise InvalidScalar(f"must have at most {digits} digits before the point")
    return value


def _int(type: Type, raw: Json, zone: tzinfo | None) -> int:
    if raw.__class__ is int and abs(raw) < _SURELY_SMALL:
        return int(raw)
    try:
        value = int(at_places(without_float_noise(_number(type, raw, zone), 0), 0))
    except DecimalException:
        raise InvalidScalar(f"must be {wanted(type)}") from None
    bound = type.min if value < 0 else type.max
    if abs(value) > MAX_INT and not (isinstance(bound, int) and abs(bound) <= MAX_INT):
        raise InvalidScalar("must fit in 64 bits")
    return value


@cache
def _written_at(places: int) -> re.Pattern[str]:
    """Returns the form of an amount that is neither too large nor negative, and has exactly these places."""
    return re.compile(rf"[0-9]{{1,{DEFAULT_MAX_DIGITS}}}\.[0-9]{{{places}}}")


def _decimal(type: Type, raw: Json, zone: tzinfo | None) -> Decimal:
    if type.places and not type.unrounded and isinstance(raw, str) and _written_at(type.places).fullmatch(raw):
        return Decimal(raw)
    # An agent's string is exact. Stored parameters are strings too, and so are read again as they were decided.
    may_be_noisy = zone is not None or not isinstance(raw, str)
    if isinstance(raw, str):
        if not _DECIMAL.fullmatch(raw):
            raise InvalidScalar(f"must be {wanted(type)}")
        raw = Decimal(raw)
    places = MAX_PLACES if type.places is None else type.places
    value = _number(type, raw, zone)
    if may_be_noisy:
        value = without_float_noise(value, MAX_CURRENCY_PLACES if type.currency and type.places is None else places)
    try:
        value = at_places(value, places)
    except DecimalException:
        raise InvalidScalar(f"must have {places_wanted(places)}") from None
    if type.places is None or type.unrounded:
        return at_places(value, max(needed_places(value), type.usual_places or 0))
    return value


def _date(type: Type, raw: Json, zone: tzinfo | None) -> date:
    if not isinstance(raw, str):
        raise wrong_kind(type, raw)
    value = parse_date(raw)
    if value is None:
        raise InvalidScalar(f"must be {wanted(type)}")
    return value


def _datetime(type: Type, raw: Json, zone: tzinfo | None) -> datetime:
    if not isinstance(raw, str):
        raise wrong_kind(type, raw)
    value = parse_datetime(raw, zone)
    if value is None:
        raise InvalidScalar(f"must be {wanted(type)}")
    return value


_READERS: dict[Kind, ScalarReader] = {
    Kind.TEXT: _text,
    Kind.ENUM: _enum,
    Kind.BOOL: _bool,
    Kind.INT: _int,
    Kind.DECIMAL: _decimal,
    Kind.DATE: _date,
    Kind.DATETIME: _datetime,
}
