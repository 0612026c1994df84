"""Keeps a request as plain JSON that can be stored, digested, shown, and sent later with no pack.

What JSON cannot hold exactly is a leaf, an object with the reserved key "$":

    {"$": "decimal", "value": "79.00", "currency_places": 2}   the system's `money` says how to spell it
    {"$": "number", "value": "0.10"}                           always a JSON number
    {"$": "result", "name": "id"}                              a hole for an earlier call's result
    {"$": "text", "parts": ["/records/", <hole>]}               text with holes in it
    {"$": "record", "fields": [["$", 1]]}                      an object that has a "$" key of its own

JSON does not show that a text is a date, or which currency an amount is in. A system's spellings need to know, so
`kinds` lists the places of such values: {"date": [["body", "due"]], "EUR": [["body", "lines", 0, "net"]]}.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from functools import partial
from typing import Final, Literal, NotRequired, TypeAlias, TypedDict
from urllib.parse import quote

from lockgate.core.language.tree import RuleError
from lockgate.core.language.types import Json

TAG = "$"
KINDS: Final = "kinds"
_MAX_PLAIN_EXPONENT = 1000
# Canonical JSON (RFC 8785) has no exact form for a larger integer.
_LARGEST_EXACT_INT = 2**53 - 1
_UNRESERVED = re.compile(r"[A-Za-z0-9_~-]+")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_SLASH = re.compile(r"[/\\]")

Slot: TypeAlias = Literal["path", "header", "text"]


class RenderedRequest(TypedDict):
    """What a write and a query have in common. `path`, `query`, `headers` and `body` may hold leaves."""

    system: str
    method: str
    path: Json
    query: dict[str, Json]
    headers: dict[str, Json]
    body: Json
    pin: NotRequired[str]  # if `method` is "TOOL"
    kinds: NotRequired[dict[str, list[list[str | int]]]]
    spellings: NotRequired[dict[str, Json]]


class RenderedShape(TypedDict):
    """A `ReplyShape`, as it is stored."""

    status: list[int]
    where: str | None


class RenderedQuery(RenderedRequest):
    """A `read` or a `find`. Its fields are those of `Query`."""

    record: str | None
    items: str | None
    match: list[list[Json]]  # pairs of a path and a value
    missing: list[RenderedShape]
    paging: dict[str, Json] | None
    total: str | None
    result: dict[str, str]
    filter: NotRequired[list[list[Json]]]  # pairs, as in `match`
    found: NotRequired[list[int]]


class RenderedCall(RenderedRequest):
    """One call of a write. Its fields are those of `WriteCall`."""

    key: str  # the wire key
    result: dict[str, str]
    find: RenderedQuery | None
    resend: bool
    find_effects: NotRequired[bool]
    idempotency: NotRequired[bool]


class UnsafeValue(RuleError):
    """A value cannot be put where the pack wants it. `names` are the names that its expression reads."""

    def __init__(self, message: str, names: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.names = frozenset(names)


def fill_results(call: Json, results: Mapping[str, Json]) -> Json:
    """Returns the call, and its `find`, with the results of the calls before it in their holes."""

    def filler(slot: Slot) -> Callable[[Json], Json]:
        def result(hole: Json) -> Json:
            if (value := results.get(hole["name"])) is None:
                raise UnsafeValue(f"no earlier call gave result.{hole['name']}", ["result"])
            return value

        def placed(part: Json) -> str:
            if isinstance(part, str):
                return part
            return escape(to_text(result(part)), slot, f"result.{part['name']}", ["result"])

        def leaf(node: Json) -> Json:
            match node[TAG]:
                case "result":
                    return untyped(result(node))
                case "text":
                    return "".join(map(placed, node["parts"]))
                case "record":
                    return {TAG: "record", "fields": _map_leaves(node["fields"], leaf)}
            return node

        return leaf

    filled = dict(call)
    filled["path"] = _map_leaves(call["path"], filler("path"))
    filled["headers"] = _map_leaves(call["headers"], filler("header"))
    for part in ("query", "body", "match", "filter"):
        if part in call:
            filled[part] = _map_leaves(call[part], filler("text"))
    if call.get("find"):
        filled["find"] = fill_results(call["find"], results)
    return filled


def as_decided(call: Json) -> Json:
    """Returns what replays and reviews compare: the call without `kinds`, which earlier releases did not keep."""
    decided = dict(call)
    decided.pop(KINDS, None)
    if call.get("find"):
        decided["find"] = as_decided(call["find"])
    return decided


def for_display(call: Json) -> Json:
    """Returns the call as a reviewer or a pack test sees it."""
    parts = ("system", "method", "path", "query", "headers", "body", "pin")
    return {part: shown(call[part]) for part in parts if part in call}


def shown(node: Json) -> Json:
    return _map_leaves(node, _shown)


def resolve(node: Json, decimal: Callable[[str, int | None], Json]) -> Json:
    """Returns part of a filled call with no leaves left.

    `decimal` gets each decimal's text, and its currency's places, if any.
    """
    return _map_leaves(node, partial(_resolved, decimal))


def _resolved(decimal: Callable[[str, int | None], Json], leaf: Json) -> Json:
    match leaf[TAG]:
        case "decimal":
            return decimal(leaf["value"], leaf.get("currency_places"))
        case "number":
            return Decimal(leaf["value"])
        case "record":
            return dict(resolve(leaf["fields"], decimal))
    raise UnsafeValue("the call still waits for an earlier call's result", ["result"])


def to_text(value: Json) -> str:
    """Returns a value with no leaves, as text."""
    if isinstance(value, str):
        return value
    if isinstance(value, Decimal):
        # A system's 1e999999999 would take a gigabyte.
        return f"{value:f}" if abs(value.adjusted()) < _MAX_PLAIN_EXPONENT else str(value)
    return json.dumps(value, separators=(",", ":"), sort_keys=True, ensure_ascii=False, default=to_text)


def _shown(node: Json) -> Json:
    match node[TAG]:
        case "result":
            return f"{{result.{node['name']}}}"
        case "text":
            return "".join(_map_leaves(node["parts"], _shown))
        case "record":
            return dict(_map_leaves(node["fields"], _shown))
    return node["value"]


def _map_leaves(node: Json, leaf: Callable[[Json], Json]) -> Json:
    if isinstance(node, dict):
        if TAG in node:
            return leaf(node)
        mapped = dict(node)
        for name, value in node.items():
            if type(value) is not str:
                mapped[name] = _map_leaves(value, leaf)
        return mapped
    if isinstance(node, list):
        return [_map_leaves(item, leaf) for item in node]
    return node


def escape(text: str, slot: Slot, source: str, names: Iterable[str]) -> str:
    if slot == "path":
        if _UNRESERVED.fullmatch(text):
            return text
        # Many servers decode %2F before they resolve dots, so "a/../b" is no safer escaped than "..".
        segments = _SLASH.split(text)
        if not any(segments):
            raise UnsafeValue(f"{source} goes into a path, so it cannot be empty", names)
        if "." in segments or ".." in segments:
            raise UnsafeValue(f'{source} goes into a path, so it cannot be or contain the segment "." or ".."', names)
        return quote(text, safe="")
    if slot == "header" and _CONTROL.search(text):
        raise UnsafeValue(f"{source} goes into a header, so it cannot hold a line break or control character", names)
    return text


def untyped(value: Json) -> Json:
    if isinstance(value, Decimal) or (isinstance(value, int) and abs(value) > _LARGEST_EXACT_INT):
        return {TAG: "number", "value": to_text(value)}
    if isinstance(value, dict):
        return as_object({name: untyped(part) for name, part in value.items()})
    if isinstance(value, list):
        return [untyped(item) for item in value]
    return value


def as_object(fields: dict[str, Json]) -> Json:
    return {TAG: "record", "fields": [[name, fields[name]] for name in sorted(fields)]} if TAG in fields else fields
