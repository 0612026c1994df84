"""Runs a rendered query: one record, or every row of every page."""

from __future__ import annotations

import asyncio
from collections.abc import Collection
from dataclasses import dataclass
from time import monotonic

import httpx

from lockgate.core.decision.rendered_request import RenderedQuery
from lockgate.core.language.jmespath import unfiltered
from lockgate.core.language.types import Json
from lockgate.core.pack.model import Paging
from lockgate.runtime.backoff import growing_pauses
from lockgate.systems.http.client import Client, TokenRefused
from lockgate.systems.http.paging import Page, ends_with_an_empty_page, first_request, next_position, page_request
from lockgate.systems.http.replies import COMPLETE, BadReply, Reply, pick, reports_error
from lockgate.systems.http.wire import HttpRequest
from lockgate.systems.settings import Meaning, ReplyMeaning
from lockgate.systems.spelling import spelt

_NO_CONTENT = 204
_PARTIAL_CONTENT = 206
_NOT_FOUND = 404
_TOO_MANY_REQUESTS = 429
_MAX_COUNT_DIGITS = 38
_FIRST_PAUSE = 0.1  # seconds, for a system that asks for less again and again


@dataclass(slots=True)
class QueryRunner:
    """One run of a query. It raises `BadReply` or `httpx.RequestError` unless the system gave a whole answer."""

    client: Client
    query: RenderedQuery
    deadline: float
    is_one_record: bool  # so the deployment's `missing` replies apply
    absent_on_404: bool

    async def one_row(self) -> list[Json]:
        """Returns the record that is asked for; or no row, if the system says that there is none."""
        if self.query["items"]:
            return await self.rows(1)
        reply = self._readable(await self._answer(self._request()), is_list=False)
        if reply is None:
            return []
        path = self.query["record"]
        record = pick(path, reply.body) if path else reply.body
        if not record or not isinstance(record, dict):
            raise BadReply(f"the reply holds no record at {path}" if path else "the reply holds no record")
        return [record]

    async def exists(self, statuses: Collection[int]) -> bool:
        """Returns True for a reply with one of these statuses, and False if the system says that there is none."""
        reply = await self._answer(self._request())
        declared = reply.declaration(self.client.read_meanings)
        if self._says_none(reply, declared):
            return False
        if reply.status not in statuses:
            raise BadReply(f"the system answered {reply.label}")
        failed = declared.means != "written" if declared else reports_error(reply.body) or not reply.is_json_or_empty
        if failed:
            raise BadReply(f"the system answered with an error or a page inside {reply.label}")
        return True

    async def rows(self, limit: int) -> list[Json]:
        """Returns the rows of every page, of which there may be `limit`."""
        paging = Paging(**self.query["paging"]) if self.query["paging"] else None
        declared = self._request()
        request = first_request(declared, paging)
        rows: list[Json] = []
        previous: list[Json] = []
        received = 0
        for number in range(1, self.client.settings.max_pages + 1):
            reply = self._readable(await self._answer(request), is_list=True)
            if reply is None:
                if number > 1 and not ends_with_an_empty_page(paging, self.query["total"]):
                    raise BadReply("a page that the system announced is missing")
                return rows
            sent, selected = self._rows_of(reply)
            if sent and sent == previous:
                raise BadReply("the system gave the same page twice, so it ignores the paging parameter")
            previous = sent
            received += len(sent)
            rows += selected
            if len(rows) > limit:
                raise BadReply(f"the system gave more than {limit} {'row' if limit == 1 else 'rows'}")
            position = next_position(paging, Page(reply, number, len(sent), received, self._total(reply)))
            if paging is None or position is None:
                return rows
            if paging.style == "link":
                linked = self.client.follow(str(position), request)
                # A search whose pages are in its URL is the same search at each link.
                request = (
                    linked._replace(method=request.method, body=request.body) if paging.sent_in == "query" else linked
                )
            else:
                request = page_request(declared, paging, position)
        raise BadReply(f"the list has more than max_pages ({self.client.settings.max_pages}) pages")

    def _readable(self, reply: Reply, *, is_list: bool) -> Reply | None:
        """Returns the reply, or None if it says that there is no such thing."""
        declared = reply.declaration(self.client.read_meanings)
        if self._says_none(reply, declared):
            return None
        self._check_success(reply, declared.means if declared else None, is_list=is_list)
        return reply

    async def _answer(self, request: HttpRequest) -> Reply:
        """Returns the first reply that does not put the request off."""
        reply = await self._exchange(request)
        return reply if self._asked_pause(reply) is None else await self._ask_again_later(request, reply)

    def _says_none(self, reply: Reply, declared: ReplyMeaning | None) -> bool:
        """Whether the reply says that there is no such thing."""
        if self._is_declared_missing(reply, declared):
            return True
        if reply.status != _NOT_FOUND or declared is not None:
            return False
        if not reply.is_json_or_empty:
            raise BadReply("the system answered HTTP 404, but not with JSON, so it may be a proxy's page")
        return self.absent_on_404

    async def _exchange(self, request: HttpRequest) -> Reply:
        try:
            return await self.client.exchange(request, self.deadline, self.deadline)
        except (httpx.ReadError, TokenRefused):
            # A kept connection or token may have just run out, and asking twice does no harm.
            if monotonic() >= self.deadline:
                raise
            return await self.client.exchange(request, self.deadline, self.deadline)

    async def _ask_again_later(self, request: HttpRequest, reply: Reply) -> Reply:
        """Waits as each reply asks, and returns the first that does not. Never waits past the deadline."""
        shortest = growing_pauses(_FIRST_PAUSE, self.client.timeout, factor=2)
        while (asked := self._asked_pause(reply)) is not None:
            pause = max(asked, next(shortest))
            if monotonic() + pause >= self.deadline:
                raise BadReply(f"the system answered {reply.label}, and asked to be left for {asked:.0f} s")
            await asyncio.sleep(pause)
            reply = await self._exchange(request)
        return reply

    def _is_declared_missing(self, reply: Reply, declared: ReplyMeaning | None) -> bool:
        """Whether the pack or the deployment says so. What the deployment knows of a body outweighs a bare status."""
        for shape in self.query["missing"]:
            if declared is None or shape["where"] or not (declared.where or declared.text):
                if reply.means_missing(shape["status"], shape["where"]):
                    return True
            elif reply.status in shape["status"] and declared.means != "in_doubt":
                return True
        return declared is not None and declared.means == "missing" and self.is_one_record

    def _check_success(self, reply: Reply, meaning: Meaning | None, *, is_list: bool) -> None:
        vouched_for = meaning == "written"
        is_page = is_list and reply.status == _PARTIAL_CONTENT
        if not reply.ok or not (reply.status in COMPLETE or is_page or vouched_for):
            raise BadReply(f"the system answered {reply.label}")
        # A reply that is the record itself may have a field named `error`.
        is_envelope = is_list or self.query["record"] not in (None, "@")
        rows_are_errors = (self.query["items"] or "").startswith("error")
        if not vouched_for and (meaning or (is_envelope and not rows_are_errors and reports_error(reply.body))):
            raise BadReply(f"the system answered with an error inside {reply.label}")
        if reply.status == _NO_CONTENT:
            raise BadReply('the system answered HTTP 204, with no record. A find can take that with "found: 204"')
        if not reply.is_json:
            raise BadReply("the reply is not valid JSON")

    def _rows_of(self, reply: Reply) -> tuple[list[Json], list[Json]]:
        """Returns the rows that the system sent, and those of them that `items` selects."""
        path = self.query["items"]
        selected = pick(path, reply.body) if path else reply.body
        if not isinstance(selected, list):
            raise BadReply(f"the reply holds no list at {path}" if path else "the reply is not a list")
        sent = unfiltered(path, reply.body) if path and (self.query["paging"] or self.query["total"]) else None
        if not isinstance(sent, list):
            sent = selected
        return sent, selected

    def _total(self, reply: Reply) -> int | None:
        if not (path := self.query["total"]):
            return None
        total = reply.at(path)
        if type(total) not in (int, str) or not str(total).isdecimal() or len(str(total)) > _MAX_COUNT_DIGITS:
            raise BadReply(f"the reply holds no count at {path}")
        return int(total)

    def _request(self) -> HttpRequest:
        settings = self.client.settings
        return HttpRequest.of(spelt(self.query, settings), settings.money)

    def _asked_pause(self, reply: Reply) -> float | None:
        """Returns the seconds after which the system wants to be asked again, if it has put the request off."""
        is_busy = reply.status == _TOO_MANY_REQUESTS or reply.status >= 500
        if is_busy and reply.retry_after is not None:
            return reply.retry_after
        declared = reply.declaration(self.client.read_meanings)
        return reply.pause(declared) if declared and declared.means == "not_sent" else None
