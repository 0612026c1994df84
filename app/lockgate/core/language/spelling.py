"""Declares how a system, or one of its fields, spells values that JSON has no form for."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, TypeAlias
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from lockgate.core.language import currency_codes

Token: TypeAlias = str | int | bool

COUNTED_TIMES = ("unix", "unix_ms", "ms_json")
LOCAL_TIMES = ("local", "iso_local")
_MOST_MINOR_PLACES = 18


@dataclass(frozen=True, slots=True)
class Spelling:
    """How a system or a field spells each kind of value.

    A key that is None is left to the system's spelling, and then to the standard form.
    """

    timezone: str | None = None
    datetime: str | None = None
    date: str | None = None
    absent: tuple[Token | None, ...] | None = None
    bool: Mapping[str, Token] | None = None  # under "true" and "false"
    int: str | None = None
    float_noise: builtins.bool | None = None
    money: str | None = None
    minor_units: Mapping[str, builtins.int] | None = None

    @classmethod
    def of(cls, declared: object) -> Spelling:
        """Reads a declaration from settings or a pack. Raises ValueError, with the key and what it takes."""
        if not isinstance(declared, Mapping):
            raise ValueError(f"a spelling has keys and values, of {', '.join(_READERS)}")
        values = {}
        for key, value in declared.items():
            if key not in _READERS:
                raise ValueError(f'a spelling has no key "{key}". Its keys are {", ".join(_READERS)}')
            try:
                values[key] = _READERS[key](value)
            except ValueError as error:
                raise ValueError(f'"{key}" {error}') from None
        return cls(**values)

    def declared(self) -> dict[str, Any]:
        """Returns the keys that are given, as JSON that `of` reads."""
        values = ((member.name, getattr(self, member.name)) for member in fields(self))
        return {key: list(value) if isinstance(value, tuple) else value for key, value in values if value is not None}

    def with_field(self, own: Spelling | None) -> Spelling:
        """Returns a system's spelling, with what one field declares in place of its own."""
        if own is None:
            return self
        return replace(self, **{key: getattr(own, key) for key in own.declared()})

    def means_absent(self, raw: object) -> builtins.bool:
        # Null is listed only in order to be sent. Python takes False and 0 for equal.
        return raw is not None and any(type(raw) is type(token) and raw == token for token in self.absent or ())

    def minor_places(self, currency: str) -> builtins.int | None:
        """Returns the places of a currency's minor unit, if the system departs from ISO 4217."""
        return (self.minor_units or {}).get(currency.upper())


STANDARD = Spelling()


def _one_of(*choices: str) -> Callable[[object], str]:
    def read(value: object) -> str:
        if value not in choices:
            raise ValueError(f"is one of {', '.join(choices)}")
        return str(value)

    return read


def _timezone(value: object) -> str:
    try:
        return ZoneInfo(str(value)).key
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError('is the name of a time zone, such as "UTC" or "Europe/Rome"') from None


def _absent(value: object) -> tuple[Token | None, ...]:
    tokens = tuple(value) if isinstance(value, list | tuple) else (value,)
    if not all(isinstance(token, str | int | None) for token in tokens):
        raise ValueError('lists what stands for no value, such as [false, "", "0001-01-01"]')
    return tokens


def _bool(value: object) -> dict[str, Token]:
    if not (isinstance(value, Mapping) and value.keys() == {"true", "false"}):
        raise ValueError("gives the system's form of each of true and false, such as 1 and 0")
    true, false = value["true"], value["false"]
    if not (isinstance(true, str | int) and isinstance(false, str | int)) or str(true) == str(false):
        raise ValueError("needs two different texts or whole numbers")
    return {"true": true, "false": false}


def _flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("is true or false")
    return value


def _minor_units(value: object) -> dict[str, int]:
    if not isinstance(value, Mapping):
        raise ValueError("gives currencies with their decimal places, such as ISK with 2")
    for code, places in value.items():
        if code.upper() not in currency_codes.PLACES:
            raise ValueError(f'has "{code}", which is no ISO 4217 code')
        if type(places) is not int or not 0 <= places <= _MOST_MINOR_PLACES:
            raise ValueError(f"needs a number of decimal places for {code}, such as 2")
    return {code.upper(): value[code] for code in sorted(value, key=str.upper)}


_READERS: dict[str, Callable[[object], Any]] = {
    "timezone": _timezone,
    "datetime": _one_of("iso", *LOCAL_TIMES, *COUNTED_TIMES),
    "date": _one_of("iso", *COUNTED_TIMES),
    "absent": _absent,
    "bool": _bool,
    "int": _one_of("number", "text"),
    "float_noise": _flag,
    "money": _one_of("string", "number", "minor"),
    "minor_units": _minor_units,
}
