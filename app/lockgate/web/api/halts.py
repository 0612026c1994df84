"""The routes that list, impose and lift halts."""

from __future__ import annotations

from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field, StrictStr

from lockgate.core.language.types import Json
from lockgate.pipeline.gateway import Gateway
from lockgate.store.db.paging import check_id_cursor, page_of
from lockgate.store.identity.halts import Halt
from lockgate.usecases.operations import halting
from lockgate.usecases.proposals.request import Body, Label
from lockgate.web.api import schemas
from lockgate.web.auth import Anyone, GatewayDep, Operator
from lockgate.web.bodies import openapi_body, read_json
from lockgate.web.pagination import From, PageParams, Text, To
from lockgate.web.responses import page, reply

router = APIRouter(tags=["operations"])


class NewHalt(Body):
    """A halt to impose. With only a reason, it stops every write."""

    reason: Annotated[StrictStr, Field(min_length=1, max_length=halting.LONGEST_REASON)]
    agent: Label | None = None
    action: Label | None = None
    system: Label | None = None


class HaltListing(PageParams):
    agent: Text | None = Field(None, description="Leaves out the halts that name another agent.")
    action: Text | None = Field(None, description="Leaves out the halts that name another action.")
    system: Text | None = Field(None, description="Leaves out the halts that name another system.")
    start: From = None
    end: To = None

    def keeps(self, halt: Halt) -> bool:
        scopes = ((self.agent, halt.agent), (self.action, halt.action), (self.system, halt.system))
        return (
            all(asked is None or named in (None, asked) for asked, named in scopes)
            and (self.start is None or halt.created_at >= self.start)
            and (self.end is None or halt.created_at < self.end)
            and halt.id > (self.cursor or "")
        )


@router.get("/v1/halts", response_model=schemas.ListReply[schemas.HaltReply])
async def list_halts(gateway: GatewayDep, actor: Anyone, query: Annotated[HaltListing, Query()]) -> Response:
    """The halts in force."""
    later = [halt for halt in await halting.in_force(gateway, actor.principal) if query.keeps(halt)]
    # An empty page would read as "nothing is halted".
    check_id_cursor(query.cursor)
    return page(page_of(later, query.limit, lambda halt: halt.id), lambda halt: _halt(gateway, halt))


@router.post("/v1/halts", status_code=201, response_model=schemas.HaltReply, openapi_extra=openapi_body(NewHalt))
async def impose_halt(gateway: GatewayDep, actor: Operator, request: Request) -> Response:
    """Stop writes. Once this has answered, no replica authorises another attempt."""
    body = await read_json(request, NewHalt)
    halt = await halting.impose(gateway, actor.principal, body.reason, body.agent, body.action, body.system)
    return reply(_halt(gateway, halt), 201)


@router.delete("/v1/halts/{id}", response_model=schemas.HaltReply)
async def lift_halt(gateway: GatewayDep, actor: Operator, id: str) -> Response:
    """Let writes go again."""
    halt = await halting.lift(gateway, actor.principal, id)
    early = halting.lifting_warning(gateway, halt)
    return reply(_halt(gateway, halt) | ({"warning": early} if early else {}))


def _halt(gateway: Gateway, halt: Halt) -> Json:
    return asdict(halt) | {"warning": halting.warning(gateway, halt)}
