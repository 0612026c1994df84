"""JSON replies, and errors as RFC 9457 problems."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from http import HTTPStatus
from typing import TypeVar

from starlette.responses import Response

from lockgate.core.encoding import dumps
from lockgate.core.errors import InsufficientScope, RequestError
from lockgate.core.language.types import Json
from lockgate.store.db.paging import Page
from lockgate.web.http_status import status_of

T = TypeVar("T")

PROBLEM = "application/problem+json"
RETRY_SECONDS = 1


def reply(body: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(dumps(body), status, headers, "application/json")


def page(found: Page[T], render: Callable[[T], Json]) -> Response:
    return reply({"items": [render(item) for item in found.items], "next": found.next})


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None, /, **extra: object) -> Response:
    headers = dict(headers or {})
    if status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    elif status in (429, 503):
        headers["Retry-After"] = str(extra.get("retry_after", RETRY_SECONDS))
    body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "detail": detail, **extra}
    return Response(dumps(body), status, headers, PROBLEM)


def refusal(error: RequestError) -> Response:
    """Returns the reply to a refused request, and lets go of the frames that raised it.

    They refer to the error in turn, so a flood's refusals would pile up for the garbage collector, which stops all.
    """
    error.__traceback__ = None
    error.__context__ = None
    headers = {"WWW-Authenticate": "Bearer"} if isinstance(error, InsufficientScope) else None
    return problem(status_of(error), error.detail, headers, **error.extra)
