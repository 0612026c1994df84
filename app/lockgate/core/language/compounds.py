"""Checks lists, maps and records in the ways that parameters and replies have in common."""

from __future__ import annotations

from collections.abc import Callable
from datetime import tzinfo
from decimal import Decimal
from functools import lru_cache

from lockgate.core.language.display import plural
from lockgate.core.language.maps import Map
from lockgate.core.language.scalars import (
    InvalidScalar,
    ScalarReader,
    in_currency,
    read_scalar,
    scalar_reader,
    wrong_kind,
)
from lockgate.core.language.tree import Env
from lockgate.core.language.types import Json, Kind, Type, Value


@lru_cache(maxsize=4096)
def fields_with_readers(type: Type) -> list[tuple[str, Type, ScalarReader | None]]:
    """Returns a record's fields, each scalar one with its reader."""
    return [(name, field, scalar_reader(field)) for name, field in type.fields.items()]


def checked_pairs(type: Type, raw: Json, most: int | None, zone: tzinfo | None) -> dict[str, Json]:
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


def checked_items(type: Type, raw: Json, most: int | None) -> list[Json]:
    if not isinstance(raw, list):
        raise wrong_kind(type, raw)
    _check_size(type, len(raw), most, "item")
    return raw


def _check_size(type: Type, size: int, most: int | None, noun: str) -> None:
    if most is not None and size > most:
        raise InvalidScalar(f"must have at most {plural(most, noun)}")
    if type.min_items and size < type.min_items:
        raise InvalidScalar(f"must have at least {plural(type.min_items, noun)}")


def in_currencies(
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
    if type.kind is Kind.MAP:
        return Map(
            (key, in_currencies(type.value, part, {**env, "key": key}, f"{where}[…]", report, price))
            for key, part in value.items()
        )
    if type.items:
        return [in_currencies(type.items, item, env, f"{where}[{at}]", report, price) for at, item in enumerate(value)]
    if type.fields:
        inner = {**env, **value}
        prefix = f"{where}." if where else ""
        return value | {
            name: in_currencies(field, value[name], inner, prefix + name, report, price)
            for name, field in type.fields.items()
            if field.holds_currency
        }
    try:
        return price(type, value, env)
    except InvalidScalar as unfit:
        report(where, str(unfit))
        return None
