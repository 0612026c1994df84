"""Writes JSON with exact decimals, and reads it with nothing guessed."""

from __future__ import annotations

import json
from codecs import BOM_UTF8
from datetime import timedelta
from decimal import Decimal, InvalidOperation
from functools import partial

import orjson

from lockgate.core.errors import InvalidRequest
from lockgate.core.language.types import Json

MAX_NESTING = 32
_LONGEST_INT = 18  # digits; a longer number is read as a Decimal, which has no overflow


def _other(value: object) -> str | float:
    if isinstance(value, Decimal):
        text = str(value)
        # An exponent is kept where writing it out would take a megabyte.
        return f"{value:f}" if "E" in text and abs(value.adjusted()) < 100 else text
    if isinstance(value, timedelta):
        return value.total_seconds()
    raise TypeError(type(value).__name__)


def dumps(value: object) -> bytes:
    """Decimals become strings; dates, dataclasses and enums their usual JSON."""
    return orjson.dumps(value, _other)


def canonical(value: object) -> bytes:
    """Writes JSON by RFC 8785, for values that hold no float and whose keys are ASCII."""
    return orjson.dumps(value, _other, orjson.OPT_SORT_KEYS)


def plain(value: object) -> Json:
    """Returns the value as it will be once it has been stored."""
    return orjson.loads(dumps(value))


def _object(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    found = dict(pairs)
    if len(found) < len(pairs):
        seen: set[str] = set()
        for name, _ in pairs:
            if name in seen:
                raise InvalidRequest(f"The key {json.dumps(name[:80])} appears twice in one object. Send it once.")
            seen.add(name)
    return found


def _integer(text: str) -> int | Decimal:
    return int(text) if len(text) <= _LONGEST_INT else Decimal(text)


def _not_a_number(text: str) -> Json:
    raise ValueError(f"{text} is not JSON")


_decoder = partial(json.JSONDecoder, object_pairs_hook=_object, parse_float=Decimal)
# A caller's NaN or overlong number is let through, so that the parameter which holds it is named in the reason.
_REQUEST_DECODER = _decoder(parse_int=_integer, parse_constant=Decimal)
_REPLY_DECODER = _decoder(parse_constant=_not_a_number)


def loads_reply(raw: bytes) -> Json:
    """Decodes what a system sent. Raises ValueError unless it is JSON with one meaning."""
    try:
        return _REPLY_DECODER.decode(raw.removeprefix(BOM_UTF8).decode())
    except (InvalidRequest, ArithmeticError, RecursionError):
        raise ValueError("the reply is not valid JSON") from None


def loads(raw: bytes, what: str = "The body", max_nesting: int = MAX_NESTING) -> Json:
    """Decodes what a caller sent. Raises `InvalidRequest`, naming the cause."""
    try:
        text = raw.decode("utf-8-sig")
        value = _REQUEST_DECODER.decode(text)
    except UnicodeDecodeError as error:
        raise InvalidRequest(f"{what} is not UTF-8: byte {error.start} is wrong.") from None
    except json.JSONDecodeError as error:
        raise InvalidRequest(f"{what} is not JSON. {error.msg}: line {error.lineno}, column {error.colno}.") from None
    except InvalidOperation:
        raise InvalidRequest(f"{what} holds a number whose exponent is too large.") from None
    except RecursionError:
        raise InvalidRequest(f"{what} has more than {max_nesting} levels of nesting.") from None
    if "\\u" in text or text.count("[") + text.count("{") > max_nesting:
        inspect(value, what, max_nesting)
    return value


def inspect(value: Json, what: str, max_nesting: int) -> None:
    """Refuses deep nesting, and text that no database or system could hold."""

    def visit(part: Json, name: str, depth: int) -> None:
        if isinstance(part, str):
            _inspect_text(part, what, name)
        elif isinstance(part, dict | list) and depth == max_nesting:
            raise InvalidRequest(f"{what} has more than {max_nesting} levels of nesting.")
        elif isinstance(part, dict):
            for key, member in part.items():
                _inspect_text(key, what, name)
                visit(member, key, depth + 1)
        elif isinstance(part, list):
            for member in part:
                visit(member, name, depth + 1)

    visit(value, "", 0)


def _inspect_text(text: str, what: str, name: str) -> None:
    place = f', in "{name[:80]}"' if name else ""
    if "\x00" in text:
        raise InvalidRequest(f"{what} holds a NUL character{place}. Remove it.")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InvalidRequest(f"{what} holds a lone surrogate{place}, which is not a character. Remove it.") from None
