"""Sends one call once, and turns its reply into an outcome."""

from __future__ import annotations

from time import monotonic

import httpx

from lockgate.core.decision.rendered_request import RenderedCall, UnsafeValue
from lockgate.systems.http.client import Client, TokenRefused
from lockgate.systems.http.replies import (
    COMPLETE,
    BadReply,
    Reply,
    lists_in,
    pick,
    reports_error,
    storable,
)
from lockgate.systems.http.transport import NOT_SENT_ERRORS
from lockgate.systems.http.wire import HttpRequest
from lockgate.systems.outcomes import InDoubt, NotSent, Outcome, Refused, Written
from lockgate.systems.settings import Meaning, ReplyMeaning
from lockgate.systems.spelling import spelt

_MAX_DETAIL = 500
# A timeout, a conflict with what may be this very write, and a proxy's "cancelled".
_UNDECIDED = (408, 409, 499)
_USUAL_DETAIL = "error.message || message || detail || error_description || error"


async def send(client: Client, call: RenderedCall, start_by: float) -> Outcome:
    settings = client.settings
    try:
        request = HttpRequest.of(spelt(call, settings), settings.money)
        if place := settings.idempotency_of(call):
            request = request.with_key(call["key"], place)
        # A call that has waited long is better authorised afresh, under the halts that are in force then.
        reply = await _exchange(client, request, min(start_by, monotonic() + client.timeout / 2))
        return _outcome(client, call, reply)
    except UnsafeValue as error:
        return Refused(f"The call was not sent: {error}.")
    except NOT_SENT_ERRORS as error:
        return NotSent(str(error))
    except (httpx.RequestError, BadReply) as error:
        return InDoubt(str(error))


async def _exchange(client: Client, request: HttpRequest, start_by: float) -> Reply:
    """Sends a request and returns the reply.

    A refused token raises `TokenRefused`, since nothing was written, unless the deployment's `replies` doubt that.
    """
    try:
        return await client.exchange(request, start_by)
    except TokenRefused as refusal:
        declared = refusal.reply.declaration(client.settings.replies)
        if declared and declared.means == "in_doubt":
            return refusal.reply
        raise


def _outcome(client: Client, call: RenderedCall, reply: Reply) -> Outcome:
    declared = reply.declaration(client.settings.replies)
    cause = f"the system answered {reply.label}"
    match declared.means if declared else _usual_meaning(reply.status):
        case "written":
            return _written(call, reply, declared)
        case "refused" | "missing" | "not_sent" if declared and _is_about_a_part(declared, reply):
            return InDoubt(f"{cause}, and turned down only a part of the write", mixed=True)
        case "refused" | "missing":
            return Refused(_detail(client, reply))
        case "not_sent":
            return NotSent(cause, reply.pause(declared))
        case "in_doubt":
            mixed = reply.status == httpx.codes.MULTI_STATUS or (reply.ok and _has_failed_parts(reply, declared))
            cause = f"{cause}, which does not show that it is all written" if reply.ok else cause
            return InDoubt(cause, mixed, reply.pause(declared))


def _usual_meaning(status: int) -> Meaning:
    if status in COMPLETE:
        return "written"
    if status == httpx.codes.TOO_MANY_REQUESTS:
        return "not_sent"
    if 400 <= status < 500 and status not in _UNDECIDED:
        return "refused"
    return "in_doubt"


def _written(call: RenderedCall, reply: Reply, declared: ReplyMeaning | None) -> Outcome:
    if fault := _fault_in_success(reply, declared):
        return InDoubt(f"the system answered {reply.label}, but {fault}", _has_failed_parts(reply, declared))
    result = reply.result(call["result"])
    if result and all(value is None for value in result.values()):
        return InDoubt(f"the system answered {reply.label}, but without {', '.join(sorted(result))}")
    return Written(result)


def _fault_in_success(reply: Reply, declared: ReplyMeaning | None) -> str | None:
    """Says what speaks against a success in its body. A login page or a proxy's notice also comes as a 200."""
    if declared is None:
        readable = reply.is_json_or_empty
    elif declared.where or declared.text or reply.status in COMPLETE or not reply.ok:
        return None  # the deployment vouches for this body
    else:  # it only adds a status, such as 202, to the successes
        readable = not (reply.is_markup or reply.is_broken_json)
    if not readable:
        return "not with valid JSON"
    parts = reply.body if isinstance(reply.body, list) else [reply.body]
    return "with an error" if reply.body is False or any(map(reports_error, parts)) else None


def _has_failed_parts(reply: Reply, declared: ReplyMeaning | None) -> bool:
    """Whether the reply lists several records, of which some failed and some did not."""
    if isinstance(reply.body, list) and set(map(reports_error, reply.body)) == {True, False}:
        return True
    return declared is not None and _is_about_a_part(declared, reply)


def _is_about_a_part(declared: ReplyMeaning, reply: Reply) -> bool:
    """Whether `where` selects some records of a list in a success, and leaves others, which may have been written."""
    selected = pick(declared.where, reply.body) if declared.where and reply.ok else None
    failed = {id(record) for records in lists_in(selected) for record in records if isinstance(record, dict)}
    if isinstance(selected, dict):
        failed.add(id(selected))
    return any({id(record) in failed for record in records} == {True, False} for records in lists_in(reply.body))


def _detail(client: Client, reply: Reply) -> str:
    """Returns a refusal's message, shortened and without the credential."""
    try:
        text = pick(client.settings.error_detail or _USUAL_DETAIL, reply.body)
    except BadReply:
        text = None
    if not isinstance(text, str):
        text = "" if reply.is_markup else reply.content.decode(errors="replace")
    redacted = client.redact(text)[: _MAX_DETAIL * 4]
    words = " ".join(redacted.split())[:_MAX_DETAIL]
    return storable(f"{reply.label}: {words}" if words else reply.label)
