"""Decodes a system's reply, and matches it against the replies that a pack or a deployment has declared."""

from __future__ import annotations

import re
import time
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from urllib.parse import unquote

import httpx

from lockgate.core.encoding import loads_reply
from lockgate.core.language import jmespath
from lockgate.core.language.scalars import InvalidScalar
from lockgate.core.language.text import first_match
from lockgate.core.language.types import Json
from lockgate.core.pack.header_paths import header_path
from lockgate.runtime.durations import read_retry_after
from lockgate.systems.http.links import next_links
from lockgate.systems.http.messages import Received
from lockgate.systems.settings import Meaning, ReplyMeaning

# The successes that say that the work is done and the answer is whole. 202, 203, 206 and 207 do not.
COMPLETE = frozenset({200, 201, 204, 205})

# The statuses of a request that was put off, turned away or lost on its way, whatever their body says.
_NO_ANSWER = frozenset({202, *range(300, 400), 401, 403, 408, 429, 502, 503, 504})
_MAX_RESULT_DEPTH = 32
_MAX_PLAIN_EXPONENT = 64
_LARGEST_EXACT_INT = 2**53 - 1
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_UNIX_TIME = re.compile(r"[0-9]{1,12}(\.[0-9]+)?")
_URL_HEADERS = ("location", "content-location")
_NO_ERROR = ("0", "false", "none", "null", "ok", "success")


class BadReply(Exception):
    """A reply does not answer the question. The text names the cause and holds none of the reply's values."""


class Reply:
    """A whole reply. `body` is its JSON if `is_json`, and otherwise None."""

    __slots__ = ("_headers", "_received", "body", "content", "is_json", "status")

    def __init__(self, received: Received) -> None:
        self._received = received
        self._headers: httpx.Headers | None = None
        self.content = received.content
        self.status = received.status
        try:
            self.body: Json = loads_reply(self.content)
            self.is_json = True
        except ValueError:
            self.body = None
            self.is_json = False

    @property
    def headers(self) -> httpx.Headers:
        if self._headers is None:
            self._headers = httpx.Headers(self._received.headers)
        return self._headers

    @property
    def label(self) -> str:
        """Names the reply in a message, after "the system answered"."""
        return f"HTTP {self.status}"

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def is_json_or_empty(self) -> bool:
        """Whether it can be an API's own reply. A proxy or a login page answers in HTML or plain text."""
        return self.is_json or not self.content.strip()

    @property
    def is_markup(self) -> bool:
        return self._first_byte == b"<"

    @property
    def is_broken_json(self) -> bool:
        """Whether it begins as JSON does, but is cut off, ambiguous or in another encoding than UTF-8."""
        return not self.is_json and self._first_byte in (b"{", b"[", b"\x00", b"\xfe", b"\xff")

    @property
    def _first_byte(self) -> bytes:
        return self.content.removeprefix(BOM_UTF8).lstrip()[:1]

    @property
    def retry_after(self) -> float | None:
        return read_retry_after(self.headers.get("Retry-After", ""))

    def pause(self, declared: ReplyMeaning | None) -> float | None:
        """Returns the seconds to wait before the next attempt, by `Retry-After` or else by the declared reply."""
        if (asked := self.retry_after) is not None or declared is None:
            return asked
        if declared.wait_until and _UNIX_TIME.fullmatch(until := self.header(declared.wait_until, "")):
            return max(0.0, float(until) - time.time())
        return None if declared.wait is None else declared.wait.total_seconds()

    def header(self, name: str, default: str) -> str:
        return str(self.headers.get(name, default)).strip()

    def at(self, path: str) -> Json:
        """Returns what a pack's path names: a header's text, or a part of the body. None if it is not there."""
        if (header := header_path(path)) is None:
            return pick(path, self.body)
        value = storable(self.header(header.name, ""))
        if not header.pattern:
            return value or None
        part = first_match(value, header.pattern)
        return (unquote(part) if header.name.lower() in _URL_HEADERS else part) if part else None

    def holds(self, path: str) -> bool:
        """Whether the reply has a place for what the path names, even an empty one."""
        header = header_path(path)
        return header.name in self.headers if header else jmespath.holds(path, self.body)

    def result(self, paths: Mapping[str, str]) -> dict[str, Json]:
        """Takes a write's `result`, in a form that can be stored."""
        return {name: _plain(self.at(path), _MAX_RESULT_DEPTH) for name, path in paths.items()}

    @property
    def next_link(self) -> str | None:
        """The next page's link in the `Link` header. Raises `BadReply` if that may name one, but unclearly."""
        header = self.headers.get("Link", "")
        if "next" not in header.lower().replace("\\", ""):
            return None
        try:
            targets = next_links(header)
        except ValueError:
            raise BadReply("the reply's Link header cannot be read") from None
        if len(targets) > 1 or "" in targets:
            raise BadReply("the reply's Link header does not name one next page")
        return next(iter(targets), None)

    def means_missing(self, statuses: Sequence[int], where: str | None) -> bool:
        """Whether it is the reply that a pack declares to mean "none"."""
        return self._fits(statuses, where, None, "missing")

    def declaration(self, declared: Iterable[ReplyMeaning]) -> ReplyMeaning | None:
        """Returns the first of the deployment's `replies` that fits. Raises `BadReply` if that cannot be told."""
        for entry in declared:
            if self._has_headers(entry.headers) and self._fits(entry.status, entry.where, entry.text, entry.means):
                return entry
        return None

    def _has_headers(self, wanted: Mapping[str, str]) -> bool:
        return all(
            name in self.headers and self.header(name, "").lower() == value.lower() for name, value in wanted.items()
        )

    def _fits(self, statuses: Sequence[int], where: str | None, text: str | None, means: Meaning) -> bool:
        if statuses and self.status not in statuses:
            return False
        if text is not None and text.encode() not in self.content:
            return False
        if where is None:
            return means != "missing" or text is not None or self.is_json_or_empty
        if self.is_broken_json:
            raise BadReply(f"the system answered HTTP {self.status}, but not with valid JSON")
        if not (self.is_json and pick(where, self.body)):
            return False
        if means == "missing" and not statuses and self.status in _NO_ANSWER:
            return False
        if means == "in_doubt" or not _holds_of_anything(where):
            return True
        # A test such as `!data` is also true of a fault's body, so the reply must be a good one in other ways.
        if self.status in COMPLETE:
            return means not in ("missing", "written") or not reports_error(self.body)
        return bool(statuses) or (means == "missing" and self.status == httpx.codes.NOT_FOUND)


def _holds_of_anything(where: str) -> bool:
    """Whether the test is true of a body that says nothing."""
    try:
        return bool(pick(where, {}))
    except BadReply:
        return False


def reports_error(body: Json) -> bool:
    """Whether an object has one of the usual marks of a failure: `error`, `errors`, or a false `ok` or `success`."""
    if not isinstance(body, dict):
        return False
    if body.get("ok") is False or body.get("success") is False:
        return True
    for error in (body.get("error"), body.get("errors")):
        if error and not (isinstance(error, str) and error.lower() in _NO_ERROR):
            return True
    return False


def lists_in(body: Json) -> Iterator[list[Json]]:
    """Yields every list in the value, at any depth."""
    pending = [body]
    while pending:
        value = pending.pop()
        if isinstance(value, list):
            yield value
            pending += value
        elif isinstance(value, dict):
            pending += value.values()


def pick(path: str, value: Json) -> Json:
    """Evaluates a JMESPath on a reply's value. Raises `BadReply` if it does not apply."""
    try:
        return jmespath.pick(path, value)
    except InvalidScalar:
        raise BadReply(f"{path} does not apply to the reply") from None


def pick_result(paths: Mapping[str, str], value: Json) -> dict[str, Json]:
    """Takes a write's `result` from a row, which has no headers, in a form that can be stored."""
    found = {name: None if header_path(path) else pick(path, value) for name, path in paths.items()}
    return {name: _plain(part, _MAX_RESULT_DEPTH) for name, part in found.items()}


def storable(text: str) -> str:
    """Replaces NUL and lone surrogates, which JSON can spell but Postgres and UTF-8 cannot hold."""
    return _UNSTORABLE.sub("\ufffd", text)


def _plain(value: Json, depth: int) -> Json:
    """Converts the value to JSON that any reader takes exactly."""
    if not depth:
        raise BadReply("the reply is nested too deeply")
    if isinstance(value, str):
        return storable(value)
    if isinstance(value, Decimal):
        return f"{value:f}" if abs(value.adjusted()) <= _MAX_PLAIN_EXPONENT else str(value)
    if isinstance(value, int) and abs(value) > _LARGEST_EXACT_INT:
        return str(value)
    if isinstance(value, dict):
        return {storable(name): _plain(part, depth - 1) for name, part in value.items()}
    if isinstance(value, list):
        return [_plain(item, depth - 1) for item in value]
    return value
