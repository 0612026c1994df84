"""Encodes a rendered request as one system wants it. Keys are sorted, so one call always gives the same bytes."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from decimal import Decimal
from json.encoder import encode_basestring_ascii as _quoted
from typing import NamedTuple
from urllib.parse import quote, urlencode

from lockgate import __version__
from lockgate.core.decision.rendered_request import RenderedRequest, UnsafeValue, resolve, to_text
from lockgate.core.language.types import Json
from lockgate.systems.settings import Idempotency, Money

JSON = "application/json"
FORM = "application/x-www-form-urlencoded"
USUAL_HEADERS = {"Accept": JSON, "Accept-Encoding": "gzip", "User-Agent": f"lockgate/{__version__}"}


class HttpRequest(NamedTuple):
    """A request whose values are all in the system's own form."""

    method: str
    path: str
    query: Mapping[str, Json]
    headers: Mapping[str, str]
    body: Json

    @classmethod
    def of(cls, rendered: RenderedRequest, money: Money) -> HttpRequest:
        path, query, headers, body = rendered["path"], rendered["query"], rendered["headers"], rendered["body"]
        return cls(
            rendered["method"],
            path if type(path) is str else system_form(path, money),
            query and system_form(query, money),
            headers and system_form(headers, money),
            body and system_form(body, money),
        )

    def with_key(self, key: str, place: Idempotency) -> HttpRequest:
        """Adds the wire key where the system takes it."""
        if place.header:
            return HttpRequest(self.method, self.path, self.query, {**self.headers, place.header: key}, self.body)
        if place.query:
            return self._replace(query={**self.query, place.query: key})
        return self._replace(body=_with_nested(self.body, [place.body or ""], key))

    def with_field(self, name: str, value: Json, place: str | None = None) -> HttpRequest:
        """Sets a field in the query, the body or a header. With no `place`, it goes in the body if there is one."""
        if place == "header":
            others = {other: text for other, text in self.headers.items() if other.lower() != name.lower()}
            return self._replace(headers={**others, name: to_text(value)})
        if self._is_in_query(place):
            return self._replace(query={**self.query, name: value})
        if self.method == "GET":
            raise UnsafeValue(f"a GET has no body, so it has no place for {name}")
        return self._replace(body=_with_nested(self.body, self._steps(name, place), value))

    def field(self, name: str, place: str | None) -> Json:
        """Returns the value that `with_field` would replace, if there is one."""
        if place == "header":
            return next((text for other, text in self.headers.items() if other.lower() == name.lower()), None)
        if self._is_in_query(place):
            return self.query.get(name)
        value = self.body
        for step in self._steps(name, place):
            value = value.get(step) if isinstance(value, dict) else None
        return value

    def _is_in_query(self, place: str | None) -> bool:
        return place == "query" or (place is None and self.body is None)

    def _steps(self, name: str, place: str | None) -> list[str]:
        """Splits a dotted name if it leads into the body. Some systems have fields with dots in their names."""
        steps = name.split(".")
        leads_in = isinstance(self.body, dict) and isinstance(self.body.get(steps[0]), dict)
        return steps if leads_in or place == "body" else [name]

    @property
    def target(self) -> str:
        """The path and query."""
        if not self.query:
            return self.path
        query = urlencode(list(_fields(self.query, repeat_lists=True)), quote_via=quote)
        return f"{self.path}{'&' if '?' in self.path else '?'}{query}"

    def content(self, media_type: str) -> bytes:
        if self.body is None:
            return b""
        if media_type == JSON:
            return exact_json(self.body).encode()
        if not isinstance(self.body, dict):
            raise UnsafeValue("the body is not an object, so it cannot be sent as a form")
        return urlencode(list(_fields(self.body, repeat_lists=False))).encode()


def _with_nested(body: Json, steps: list[str], value: Json) -> Json:
    name, *inner = steps
    if not isinstance(body, dict | None):
        raise UnsafeValue(f"the body is not an object, so it has no place for {name}")
    fields = body or {}
    return {**fields, name: _with_nested(fields.get(name), inner, value) if inner else value}


def system_form(node: Json, money: Money) -> Json:
    """Turns a rendered value's leaves into what the system's `money` setting asks for."""
    return resolve(node, _DECIMAL_FORMS[money])


def _minor(text: str, currency_places: int | None) -> Json:
    if currency_places is None:
        return text
    numerator, denominator = Decimal(text).as_integer_ratio()
    units, rest = divmod(numerator * 10**currency_places, denominator)
    if rest:
        raise UnsafeValue("an amount is finer than its currency's minor unit; round it in the pack")
    return units


def _string(text: str, currency_places: int | None) -> Json:
    return text


def _number(text: str, currency_places: int | None) -> Json:
    return Decimal(text)


_DECIMAL_FORMS = {"string": _string, "number": _number, "minor": _minor}
_SORTED_JSON = json.JSONEncoder(separators=(",", ":"), sort_keys=True, check_circular=False)


def exact_json(value: Json) -> str:
    """Writes JSON with sorted keys, and with each Decimal as a number."""
    try:
        return _SORTED_JSON.encode(value)
    except TypeError:  # it could write a Decimal only as a string or through a float
        return _with_decimals(value)


def _with_decimals(value: Json) -> str:
    if isinstance(value, dict):
        return "{" + ",".join([f"{_quoted(name)}:{_with_decimals(value[name])}" for name in sorted(value)]) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_with_decimals, value)) + "]"
    return to_text(value) if isinstance(value, Decimal) else _SORTED_JSON.encode(value)


def _fields(record: Mapping[str, Json], *, repeat_lists: bool) -> Iterator[tuple[str, str]]:
    """Flattens a record into form fields, such as `lines[0][price]`. In a query, a plain list repeats its name."""

    def walk(name: str, value: Json) -> Iterator[tuple[str, str]]:
        if isinstance(value, dict):
            for inner in sorted(value):
                yield from walk(f"{name}[{inner}]", value[inner])
        elif isinstance(value, list):
            for index, item in enumerate(value):
                repeated = repeat_lists and not isinstance(item, dict | list)
                yield from walk(name if repeated else f"{name}[{index}]", item)
        else:
            yield name, "" if value is None else to_text(value)

    for name in sorted(record):
        yield from walk(name, record[name])
