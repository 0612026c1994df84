"""Puts the values of a rendered request into the spellings that its system and its call declare."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Literal, TypeVar, cast

from lockgate.core.decision.rendered_request import KINDS, RenderedQuery, RenderedRequest, UnsafeValue, shown, untyped
from lockgate.core.language.spelling import STANDARD, Spelling
from lockgate.core.language.spelt_values import spelt_form, standard_form
from lockgate.core.language.types import Json, Kind, Type
from lockgate.systems.http.wire import system_form
from lockgate.systems.settings import Money, SystemSettings

Request = TypeVar("Request", bound=RenderedRequest)

_KINDS = {kind.value: kind for kind in Kind}


@dataclass(frozen=True, slots=True)
class WantedValue:
    """What a `match` or a `filter` wants at one path of a row, as the system spells it."""

    path: str
    value: Json
    is_decimal: bool
    kind: Kind
    spelling: Spelling

    def respelt(self, found: Json) -> Json:
        """Returns a row's value as the wanted one is spelt. A system may have several spellings of one value."""
        if self.spelling == STANDARD:
            return found
        if self.value is None:
            return None if self.spelling.means_absent(found) else found
        standard = standard_form(Type(self.kind), found, self.spelling)
        if isinstance(standard, bool if self.kind is Kind.BOOL else str):
            with suppress(ValueError, TypeError, OverflowError):
                return spelt_form(self.kind, standard, self.spelling)
        return standard


def spelt(request: Request, settings: SystemSettings) -> Request:
    """Returns the request with its query and body as its system wants them. Raises `UnsafeValue`."""
    if KINDS not in request or (settings.spellings is STANDARD and "spellings" not in request):
        return request
    copy: Json = {**request, "query": deepcopy(request["query"]), "body": deepcopy(request["body"])}
    for kind, path in _typed_places(request):
        if path[0] in ("query", "body"):
            _spell_at(copy, path, kind, _spelling_at(request, path, settings.spellings))
    return cast(Request, copy)


def wanted_value(
    query: RenderedQuery, part: Literal["match", "filter"], position: int, settings: SystemSettings
) -> WantedValue:
    """Returns one pair of a query's `match` or `filter`. Raises `UnsafeValue`."""
    place: list[str | int] = [part, position, 1]
    pair = deepcopy(query[part][position])
    is_decimal = isinstance(pair[1], dict)
    own_kind = Kind.TEXT
    for kind, path in _typed_places(query):
        if path[: len(place)] == place:
            _spell_at(pair, path[2:], kind, _spelling_at(query, path, settings.spellings))
            own_kind = _kind(kind) if path == place else own_kind
    value = system_form(pair[1], settings.money)
    return WantedValue(pair[0], value, is_decimal, own_kind, _spelling_at(query, place, settings.spellings))


def _kind(name: str) -> Kind:
    """Returns the kind of this name. Any other name is an amount's currency."""
    return _KINDS.get(name, Kind.DECIMAL)


def _spell_at(holder: Json, path: Sequence[str | int], kind: str, spelling: Spelling) -> None:
    for step in path[:-1]:
        holder = holder[step]
    holder[path[-1]] = _spelt_value(kind, holder[path[-1]], spelling)


def _typed_places(request: RenderedRequest) -> Iterator[tuple[str, list[str | int]]]:
    for kind, paths in request.get(KINDS, {}).items():
        for path in paths:
            yield kind, path


def _spelling_at(request: Json, path: Sequence[str | int], system: Spelling) -> Spelling:
    names = [step for step in path[1:] if isinstance(step, str)]
    if path[0] in ("match", "filter"):
        names.insert(0, request[path[0]][path[1]][0])
    if path[0] == "query":
        # `/Date()/` is a form of JSON. The systems that use it take ISO dates in a URL.
        forms: Json = {key: "iso" for key in ("date", "datetime") if getattr(system, key) == "ms_json"}
        system = replace(system, **forms)
    # A map's values share its name.
    declared = request.get("spellings", {})
    nearest_first = (".".join(names[:length]) for length in range(len(names), -1, -1))
    own = next((declared[name] for name in nearest_first if name in declared), None)
    return system.with_field(None if own is None else Spelling.of(own))


def _spelt_value(kind: str, value: Json, spelling: Spelling) -> Json:
    if _kind(kind) is Kind.DECIMAL:
        if (places := spelling.minor_places(kind)) is not None:
            value = {**value, "currency_places": places}
        if spelling.money == "minor" and "currency_places" not in value:
            raise UnsafeValue("an amount that is spelt in minor units has no currency")
        return untyped(system_form(value, cast(Money, spelling.money))) if spelling.money else value
    if kind == Kind.INT and spelling.int != "text":
        return value
    try:
        return spelt_form(Kind(kind), shown(value), spelling)
    except (ValueError, OverflowError) as error:
        raise UnsafeValue(str(error)) from None
