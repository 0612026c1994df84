"""The routes for a loop that speaks a model vendor's tool calling: the definitions, and one route that runs any."""

from __future__ import annotations

from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from lockgate.core.encoding import loads
from lockgate.core.errors import Conflict, Forbidden, InvalidRequest, NotFound
from lockgate.usecases.access import PROPOSES
from lockgate.usecases.proposals import proposing
from lockgate.web.api.proposals import wants_brief, with_headers
from lockgate.web.auth import Agent, GatewayDep, gateway_of, identify
from lockgate.web.bodies import read_body
from lockgate.web.responses import reply
from lockgate.web.tools import agent, definitions, openapi
from lockgate.web.tools.tool import ToolCall, ToolOutput, refused

router = APIRouter(prefix="/v1", tags=["tools"])

_ARGUMENTS = {"requestBody": {"required": True, "content": {"application/json": {"schema": {"type": "object"}}}}}


class ToolFormatParams(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: Literal["mcp", "openai", "openai-responses", "anthropic", "gemini", "openapi"] = "mcp"


class ToolReply(BaseModel):
    is_error: bool = Field(description="False for a proposal that is executed, or may yet be.")
    content: dict[str, Any] = Field(description="For the model: a proposal, a record, or `{error, detail}`.")


@router.get("/tools", response_model=dict[str, Any])
async def list_tools(
    gateway: GatewayDep, actor: Agent, wanted: Annotated[ToolFormatParams, Query()], request: Request
) -> Response:
    """The caller's tools, as `{tools}` in a vendor's form; or as an OpenAPI document."""
    if wanted.format == "openapi":
        url = request.app.state.public_url or str(request.base_url)
        return reply(openapi.document(gateway, actor, url.rstrip("/")))
    return reply({"tools": definitions.FORMATS[wanted.format](await agent.tools(gateway, actor))})


@router.post("/tools/{name}", response_model=ToolReply, openapi_extra=_ARGUMENTS)
async def call_tool(name: str, request: Request) -> Response:
    """Run a tool, with the model's arguments as the body. Whatever the model should read comes back as 200."""
    call = await read_call(request)
    call.actor.principal.require(*PROPOSES)
    try:
        output = await _run(call, name)
    except (InvalidRequest, Forbidden, NotFound, Conflict) as refusal:
        output = refused(refusal)
    return reply({"content": output.content, "is_error": output.is_error})


async def read_call(request: Request) -> ToolCall:
    """Authenticates a tool call and reads its body. MCP does too, and so has the same API keys, limits and headers."""
    gateway = gateway_of(request)
    actor = await identify(request)
    body = await read_body(request, gateway.limits.body_size)
    log = request.scope.get("log", {})
    return ToolCall(gateway, actor, body, partial(with_headers, request), log, brief=wants_brief(request))


async def _run(call: ToolCall, name: str) -> ToolOutput:
    try:
        arguments = loads(call.body or b"{}", "The input", call.gateway.limits.nesting)
    except InvalidRequest as error:
        await proposing.refuse_unreadable(call.gateway, call.actor, error, call.body)
    return await agent.run(call, name, arguments)
