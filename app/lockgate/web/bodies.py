"""Reads request bodies, never more of one than its limit."""

from __future__ import annotations

from typing import Any

from fastapi import Request
from pydantic import BaseModel

from lockgate.core.encoding import loads
from lockgate.core.errors import InvalidRequest, TooLarge
from lockgate.runtime.open_request import OpenRequest
from lockgate.usecases.proposals.request import Shape, validate_body
from lockgate.web.auth import gateway_of
from lockgate.web.entry import OPEN_REQUEST, first_header

UNCOUNTED_BODY = 16 * 1024  # bytes; the share of requests bounds those up to this size
PARSED_GROWTH = 8  # about how much larger JSON or a form is in memory


class BodyMeter:
    """Holds a body to its limit, and counts it in its principal's share of bytes before much of it is read."""

    def __init__(self, request: Request, most: int, what: str, growth: int) -> None:
        declared = first_header(request.scope, b"content-length")
        self._declared = int(declared) if declared.isascii() and declared.isdigit() else None
        self._request: OpenRequest | None = request.scope.get(OPEN_REQUEST)
        self._most = most
        self._what = what
        self._growth = growth
        self._size = 0

    async def begin(self) -> None:
        await self._admit(self._declared or 0)

    async def add(self, chunk: bytes) -> None:
        self._size += len(chunk)
        await self._admit(self._size)

    async def _admit(self, size: int) -> None:
        if size > self._most:
            raise TooLarge(f"{self._what} is larger than the limit of {self._most:,} bytes.")
        if size > UNCOUNTED_BODY and (request := self._request):
            self._request = None
            await request.hold_for_body((self._declared or self._most) * self._growth)


async def read_body(request: Request, most: int, what: str = "The body", *, growth: int = PARSED_GROWTH) -> bytes:
    meter = BodyMeter(request, most, what, growth)
    await meter.begin()
    chunks: list[bytes] = []
    while (message := await request.receive())["type"] == "http.request":
        chunks.append(message.get("body", b""))
        await meter.add(chunks[-1])
        if not message.get("more_body"):
            return b"".join(chunks)
    raise InvalidRequest(f"{what} was cut off.")


async def read_json(request: Request, shape: type[Shape]) -> Shape:
    """Reads the body as JSON, and checks it against the model. An empty body counts as `{}`."""
    limits = gateway_of(request).limits
    raw = await read_body(request, limits.body_size)
    return validate_body(shape, loads(raw or b"{}", max_nesting=limits.nesting))


def openapi_body(shape: type[BaseModel], *, required: bool = True) -> dict[str, Any]:
    """Returns the `openapi_extra` of a route that reads this body itself."""
    schema = shape.model_json_schema(ref_template="#/components/schemas/{model}")
    return {"requestBody": {"required": required, "content": {"application/json": {"schema": schema}}}}
