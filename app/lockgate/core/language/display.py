"""Writes values as people and agents see them."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date, timedelta
from decimal import Decimal
from itertools import starmap

from lockgate.core.language.decimals import USUAL_PLACES, at_places, currency_places, needed_places, plain
from lockgate.core.language.maps import Map, entries
from lockgate.core.language.tree import Env, Expression, ReadPending, RuleError, Template
from lockgate.core.language.types import NONE, Json, Kind, Type, Value
from lockgate.core.language.value_codec import to_json

HIDDEN = "[hidden]"
_DECIMAL = Kind.DECIMAL


def plural(amount: int, noun: str) -> str:
    return f"{amount} {noun}{'' if amount == 1 else 's'}"


def currency_code(type: Type, env: Env | None) -> str | None:
    """Returns the currency of a decimal of this type, if the environment tells."""
    try:
        code = type.currency.run(env or {}) if type.currency else None
    except (RuleError, ReadPending):
        return None
    return code if isinstance(code, str) else None


def places_of(type: Type, value: Value, env: Env | None) -> int | None:
    """Returns the places to write a decimal with, never fewer than it needs. None: as many as it has."""
    if type.kind is not _DECIMAL or value is None:
        return None
    code = currency_code(type, env)
    places = currency_places(code) if code else None
    if places is None and type.unrounded:
        places = USUAL_PLACES if type.usual_places is None else type.usual_places
    elif places is None and not type.currency:
        places = type.places
    return None if places is None else max(places, needed_places(value))


def show(value: Value, type: Type, env: Env | None = None, *, masked: bool = False) -> str:
    if value is None:
        return "none"
    if masked and type.personal:
        return HIDDEN
    match value:
        case str():
            return value
        case bool():
            return "true" if value else "false"
        case int() | Decimal():
            places = places_of(type, value, env)
            return plain(Decimal(value) if places is None else at_places(value, places))
        case date():
            return value.isoformat()
        case timedelta():
            return _duration(value)
        case Map():
            return _map(value, type, env, masked)
        case dict():
            inner = {**(env or {}), **value} if type.holds_currency else env
            parts = ((name, part, type.fields.get(name, NONE)) for name, part in value.items() if part is not None)
            shown = (
                f"{name}: {show(part, kind, _env_for(kind, env, inner), masked=masked)}" for name, part, kind in parts
            )
            return f"({', '.join(shown)})"
    return ", ".join(show(item, type.item, env, masked=masked) for item in value) if value else "none"


def _map(pairs: Map, type: Type, env: Env | None, masked: bool) -> str:
    def entry(key: str, value: Value) -> str:
        inner = _env_for(type.value, env, {**(env or {}), "key": key}) if type.holds_currency else env
        return f"{show(key, type.key, masked=masked)}: {show(value, type.value, inner, masked=masked)}"

    return f"({', '.join(starmap(entry, pairs.items()))})" if pairs else "none"


def _env_for(field: Type, outer: Env | None, inner: Env | None) -> Env | None:
    return outer if field.currency and field.currency.anchored else inner


def _duration(duration: timedelta) -> str:
    length = abs(duration)
    amounts = {"day": length.days, "hour": length.seconds // 3600, "minute": length.seconds // 60 % 60}
    amounts["second"] = length.seconds % 60
    words = [plural(amount, unit) for unit, amount in amounts.items() if amount]
    return ("-" if duration.days < 0 and words else "") + (" ".join(words) or "0 days")


def render(template: Template, env: Env, *, masked: bool = False) -> str:
    """Fills in a template.

    Raises `RuleError` or `ReadPending`, as its expressions do. A `{result.x}` stays as it is written.
    """
    pieces = []
    for part in template.parts:
        if isinstance(part, Expression):
            pieces.append(show(part.run(env), part.type, env, masked=masked))
        else:
            pieces.append(part if isinstance(part, str) else f"{{result.{part.name}}}")
    return "".join(pieces)


def mask(value: Value, type: Type) -> Json:
    """Returns `to_json`, with every personal part hidden."""
    if value is None or not type.holds_personal:
        return to_json(value)
    if type.personal or type.has_personal_keys:
        return HIDDEN
    if type.kind is Kind.MAP:
        return {key: mask(part, type.value) for key, part in value.items()}
    if type.items:
        return [mask(item, type.items) for item in value]
    return {name: mask(part, type.fields.get(name, NONE)) for name, part in value.items()}


def personal_values(value: Value, type: Type) -> Iterator[str]:
    """Returns the text of each personal part, for keeping it out of what others wrote, such as a system's error."""
    return _personal_values(value, type, inherited=False)


def _personal_values(value: Value, type: Type, inherited: bool) -> Iterator[str]:
    if value is None or not (inherited or type.holds_personal):
        return
    inherited = inherited or type.personal
    if type.kind is Kind.MAP:
        for entry in entries(value):
            yield from _personal_values(entry, type.item, inherited)
    elif isinstance(value, dict):
        for name, part in value.items():
            yield from _personal_values(part, type.fields.get(name, NONE), inherited)
    elif isinstance(value, list):
        for item in value:
            yield from _personal_values(item, type.item, inherited)
    elif not isinstance(value, bool) and (text := str(to_json(value))):
        yield text
