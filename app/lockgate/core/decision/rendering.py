"""Turns a pack's request templates into the JSON of `requests`. Each template is compiled to closures once."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import TypeAlias
from urllib.parse import quote

from lockgate.core.decision.rendered_request import (
    KINDS,
    TAG,
    RenderedQuery,
    Slot,
    as_object,
    escape,
    shown,
    to_text,
    untyped,
)
from lockgate.core.language.decimals import currency_places
from lockgate.core.language.display import currency_code, places_of
from lockgate.core.language.tree import Env, Expression, ResultField, Template
from lockgate.core.language.types import TEXTS, Json, Kind, Type, Value
from lockgate.core.pack.header_paths import header_path
from lockgate.core.pack.model import Body, Paging, Query, RequestTemplate, WriteCall

Render: TypeAlias = Callable[[Env], Json]
Write: TypeAlias = Callable[[Value, Env], Json]  # for a value that is not absent

_URL_PUNCTUATION = "/?&=:@!$'()*+,;%"


@dataclass(slots=True)
class _Typed:
    """A placeholder's value that a system may spell in a way of its own."""

    kind: str  # the name of a `Kind`, or an amount's currency
    json: Json


def render_call(call: WriteCall, env: Env, key: str) -> Json:
    env = {**env, "key": key}
    find = None
    if call.find is not None:
        find = render_query(call.find, env)
        if call.find.result is None:
            # A row has no headers, so it is asked for the field of the result's own name.
            find["result"] = {
                name: json.dumps(name) if header_path(path) else path for name, path in call.result.items()
            }
        if call.find.found:
            find["found"] = list(call.find.found)
    rendered = {
        "system": call.system,
        "key": key,
        **_request(call.request)(env),
        "result": dict(call.result),
        "find": find,
        "resend": call.resend,
        # Only where it is set, since votes and stored cases cover a call's exact form.
        **({"find_effects": True} if call.find_effects else {}),
        **({} if call.idempotency else {"idempotency": False}),
    }
    return _with_kinds(rendered)


def render_query(query: Query, env: Env) -> RenderedQuery:
    render, fixed = _query(query)
    request = fixed | render(env)
    if query.filter:
        request["filter"] = [[path, _value(template)(env)] for path, template in query.filter.items()]
    rendered: RenderedQuery = _with_kinds(request)
    return rendered


def _with_kinds(request: Json) -> Json:
    """Replaces each `_Typed` of a request by its JSON, and lists their places under `kinds`."""
    kinds: dict[str, list[list[str | int]]] = {}
    for part in ("query", "body", "match", "filter"):
        if request.get(part):
            request[part] = _plain(request[part], [part], kinds)
    if kinds:
        request[KINDS] = kinds
    return request


def _plain(node: Json, path: list[str | int], kinds: dict[str, list[list[str | int]]]) -> Json:
    """Returns the node with no `_Typed` in it. Lists and objects, which were just rendered, are changed in place."""
    if type(node) is _Typed:
        kinds.setdefault(node.kind, []).append(path)
        return node.json
    if type(node) is dict or type(node) is list:
        for place, part in node.items() if type(node) is dict else enumerate(node):
            if type(part) is _Typed:
                kinds.setdefault(part.kind, []).append([*path, place])
                node[place] = part.json
            elif type(part) is not str:
                _plain(part, [*path, place], kinds)
    return node


def _paging(paging: Paging) -> Json:
    """Leaves out the keys that stored decisions do not have, unless they are used."""
    return {key: value for key, value in asdict(paging).items() if value or key not in ("sent_in", "template")}


@lru_cache(maxsize=4096)
def _query(query: Query) -> tuple[Render, Json]:
    request = _request(query.request)
    match = [(path, _value(template)) for path, template in query.match.items()]
    fixed = {
        "system": query.system,
        "record": query.record,
        "items": query.items,
        "match": [],
        "missing": [{"status": list(shape.status), "where": shape.where} for shape in query.missing],
        "paging": _paging(query.paging) if query.paging else None,
        "total": query.total,
        "result": dict(query.result or {}),
    }
    if not match:
        return request, fixed
    return lambda env: {**request(env), "match": [[path, value(env)] for path, value in match]}, fixed


@lru_cache(maxsize=4096)
def _request(template: RequestTemplate) -> Render:
    """Compiles a request.

    The path comes out escaped. The query is escaped when it is sent, so that a reviewer can read it.
    """
    method = template.method
    pinned = {"pin": template.pin} if template.pin else {}
    path = _text(template.path, "path")
    body = _body(template.body)
    query = _body(template.query) if template.query else None
    headers = [(name, _lone(value), _text(value, "header")) for name, value in template.headers.items()]

    def present_headers(env: Env) -> Json:
        return {name: text(env) for name, lone, text in headers if lone is None or lone.run(env) is not None}

    def render(env: Env) -> Json:
        request = {
            "method": method,
            "path": path(env),
            "query": query(env) if query else {},
            "headers": present_headers(env) if headers else {},
            "body": body(env),
            **pinned,
        }
        return _with_spellings(request, template) if template.spellings else request

    return render


def _with_spellings(request: Json, template: RequestTemplate) -> Json:
    """Adds the call's spellings. An absent value is spelt here, so that a reviewer sees that a field is cleared."""
    for name, spelling in template.spellings.items():
        if spelling.absent and name in template.query:
            request["query"].setdefault(name, spelling.absent[0])
        elif spelling.absent:
            _spell_absent(request["body"], template.body, name.split("."), spelling.absent[0])
    return {**request, "spellings": {name: spelling.declared() for name, spelling in template.spellings.items()}}


def _spell_absent(node: Json, declared: Body, names: list[str], token: Json) -> None:
    if isinstance(node, list):
        for item in node:
            _spell_absent(item, None, names, token)
    elif isinstance(node, dict) and TAG not in node:
        name, *inner = names
        if inner:
            _spell_absent(node.get(name), None, inner, token)
        elif node.get(name) is None and (not isinstance(declared, Mapping) or name in declared):
            node[name] = token


def _body(node: Body) -> Render:
    """Compiles a body. An absent value is left out. A null that the pack wrote stays."""
    if isinstance(node, Template):
        return _value(node)
    if isinstance(node, Mapping):
        fields = [(name, _body(part), part is None) for name, part in node.items()]
        return lambda env: as_object(
            {name: value for name, render, null in fields if (value := render(env)) is not None or null}
        )
    if isinstance(node, list | tuple):
        items = [(_body(part), part is None) for part in node]
        return lambda env: [value for render, null in items if (value := render(env)) is not None or null]
    constant = untyped(node)
    return lambda env: constant


def _lone(template: Template) -> Expression | None:
    only = template.parts[0] if len(template.parts) == 1 else None
    return only if isinstance(only, Expression) else None


def _value(template: Template) -> Render:
    """Compiles one value. A lone placeholder keeps its type; anything else is text."""
    match template.parts:
        case [Expression() as only]:
            return _typed(only)
        case [ResultField() as field]:
            return _part(field, "text")
    return _text(template, "text")


def _text(template: Template, slot: Slot) -> Render:
    parts = [_part(part, slot) for part in template.parts]
    if any(isinstance(part, ResultField) for part in template.parts):
        return lambda env: {TAG: "text", "parts": [part(env) for part in parts]}
    if len(parts) == 1:
        return parts[0]
    return lambda env: "".join([part(env) for part in parts])


def _part(part: str | Expression | ResultField, slot: Slot) -> Render:
    if isinstance(part, str):
        literal = quote(part, safe=_URL_PUNCTUATION) if slot == "path" else part
        return lambda env: literal
    if isinstance(part, ResultField):
        return lambda env: {TAG: "result", "name": part.name}
    typed = _typed(part)
    source = part.source
    names = part.names

    def placed(env: Env) -> str:
        value = typed(env)
        text = value if type(value) is str else "" if value is None else to_text(shown(_plain(value, [], {})))
        return escape(text, slot, source, names)

    return placed


def _typed(expression: Expression) -> Render:
    run = expression.run
    write = _writer(expression.type)
    if write is None:
        return run
    return lambda env: None if (value := run(env)) is None else write(value, env)


def _writer(type_: Type) -> Write | None:
    """Returns what writes a value as JSON. None if a value of this type is JSON as it is."""
    if type_.kind in TEXTS:
        return None
    if type_.kind is Kind.DECIMAL:
        return _decimal_writer(type_)
    if type_.kind is Kind.RECORD:
        return _record_writer(type_)
    if type_.kind is Kind.MAP:
        return _map_writer(type_)
    if type_.items is None:
        return _scalar
    if write := _writer(type_.items):
        return lambda items, env: [None if item is None else write(item, env) for item in items]
    return lambda items, env: list(items)


def _record_writer(type_: Type) -> Write:
    fields = [(name, _writer(field)) for name, field in type_.fields.items()]
    priced = type_.holds_currency

    def write_record(record: Value, env: Env) -> Json:
        if priced:  # a field's `currency` may name a field beside it
            env = {**env, **record}
        written = {}
        for name, write in fields:
            if (value := record.get(name)) is not None:
                written[name] = write(value, env) if write else value
        return as_object(written) if TAG in written else written

    return write_record


def _map_writer(type_: Type) -> Write:
    write = _writer(type_.value) or (lambda value, env: value)
    return lambda pairs, env: as_object({key: write(value, {**env, "key": key}) for key, value in pairs.items()})


def _decimal_writer(type_: Type) -> Write:
    point = -1 - type_.places if type_.places and not (type_.currency or type_.unrounded) else None

    def write_decimal(value: Value, env: Env) -> Json:
        if point and value and (text := str(value))[point : point + 1] == "." and "E" not in text:
            return _Typed("decimal", {TAG: "decimal", "value": text})  # it has its declared places already
        value = Decimal(value)
        code = currency_code(type_, env)
        whole, _, fraction = f"{value or abs(value):f}".partition(".")
        # Digits beyond the declared places are kept: what is sent is never a rounding of what was decided.
        fraction = fraction.rstrip("0").ljust(places_of(type_, value, env) or 0, "0")
        leaf = {TAG: "decimal", "value": f"{whole}.{fraction}" if fraction else whole}
        places = currency_places(code) if code else None
        if code is None or places is None:
            return _Typed("decimal", leaf)
        return _Typed(code.upper(), {**leaf, "currency_places": places})

    return write_decimal


def _scalar(value: Value, env: Env) -> Json:
    if isinstance(value, date):
        return _Typed("datetime" if isinstance(value, datetime) else "date", value.isoformat())
    if isinstance(value, timedelta):
        return _Typed("int", value // timedelta(seconds=1))
    return _Typed("bool" if isinstance(value, bool) else "int", untyped(value))
