"""The routes that take a proposal, read one, or move one that exists."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from lockgate.core.encoding import loads
from lockgate.core.errors import InvalidRequest
from lockgate.core.language.types import Json
from lockgate.core.lifecycle import LIVE, Status
from lockgate.pipeline.admission.decide import AdmissionResult
from lockgate.store.identity.principals import Actor
from lockgate.usecases.operations import resolving
from lockgate.usecases.proposals import proposing, undoing
from lockgate.usecases.proposals.brief import brief
from lockgate.usecases.proposals.concealment import as_seen_by
from lockgate.usecases.proposals.reply import ProposalReply
from lockgate.usecases.proposals.request import (
    MOST_EVIDENCE,
    Body,
    Comment,
    Context,
    Count,
    Label,
    ProposalBody,
    ProposalRequest,
    is_action_name,
    read_context,
    read_request,
)
from lockgate.usecases.proposals.views import view, view_of_result
from lockgate.web.api import schemas
from lockgate.web.auth import Anyone, GatewayDep, Operator, gateway_of, header, identify
from lockgate.web.bodies import openapi_body, read_body, read_json
from lockgate.web.pagination import ListQuery
from lockgate.web.responses import RETRY_SECONDS, page, reply

# These routes read their own bodies, since even a bad one is recorded.
intake = APIRouter(prefix="/v1", tags=["proposals"])
router = APIRouter(prefix="/v1")

_LONGEST_RETRY_KEY = 255
_OUTCOMES: dict[int | str, dict[str, Any]] = {
    200: {"model": ProposalReply, "description": "Executed."},
    202: {"model": ProposalReply, "description": "Held, executing or unknown."},
    422: {
        "model": ProposalReply,
        "description": "Rejected, degraded, declined, expired, cancelled, failed or partial.",
    },
    503: {"model": ProposalReply, "description": "Degraded for a passing cause, or the gateway is out of service."},
}
_HEADERS = [
    {"name": name, "in": "header", "description": description, "schema": {"type": "string"}}
    for name, description in {
        "Lockgate-User": "Whom the agent acts for. Only with a key that may delegate.",
        "Lockgate-Evidence": "The ids of uploaded documents, separated by commas.",
        "Lockgate-Context": "A JSON object, like a proposal's `context`.",
        "Lockgate-Reply": "`brief` asks for only what a model needs. So does the query `reply=brief`.",
        "Idempotency-Key": "Makes a retry of this same request replay. It never reaches a system.",
    }.items()
]
_PARAMETERS_ONLY = {
    "requestBody": {"required": True, "content": {"application/json": {"schema": {"type": "object"}}}},
    "parameters": [{"name": "name", "in": "path", "required": True, "schema": {"type": "string"}}, *_HEADERS],
}


Wait = Annotated[float, Query(ge=0, allow_inf_nan=False, description="Seconds to wait for an outcome, 60 at most.")]


class Cancellation(Body):
    comment: Comment | None = None


class UndoRequest(Body):
    steps: Annotated[list[Count], Field(min_length=1, max_length=1000)] | None = Field(
        None, description="Positions, from 0. If left out, all that can still be undone."
    )
    evidence: Annotated[list[Label], Field(max_length=MOST_EVIDENCE)] | None = None
    context: Context | None = None
    dry_run: bool = False


class Resolution(Body):
    outcome: Literal["executed", "failed"]
    comment: Comment = Field("", description="How it was found out.")
    result: dict[str, Any] = Field({}, description="Stands in for the system's reply, if a later call needs it.")
    confirm: bool = Field(False, description="Resolve it although the look-up fails or disagrees. It is then flagged.")


@intake.post("/proposals", responses=_OUTCOMES, openapi_extra=openapi_body(ProposalBody) | {"parameters": _HEADERS})
async def propose(request: Request) -> Response:
    """Propose one action, or a plan of several."""
    return await _answer(request, lambda body: read_request(body, gateway_of(request).limits))


@intake.post("/actions/{name}", responses=_OUTCOMES, openapi_extra=_PARAMETERS_ONLY)
async def propose_action(request: Request) -> Response:
    """Propose one action, with its parameters as the body."""

    def proposed(body: Json) -> ProposalRequest:
        name = request.path_params["name"]
        if not isinstance(body, dict):
            raise InvalidRequest("The body must be a JSON object: the action's parameters.")
        if not is_action_name(name):
            raise InvalidRequest("The path does not end with an action's name.")
        return ProposalRequest([(name, body)])

    return await _answer(request, proposed)


@intake.post(
    "/checks", response_model=ProposalReply, openapi_extra=openapi_body(ProposalBody) | {"parameters": _HEADERS[:4]}
)
async def check(request: Request) -> Response:
    """Decide as a dry run. It is recorded, but writes and reserves nothing."""
    return await _answer(request, lambda body: read_request(body, gateway_of(request).limits), dry=True)


@router.get("/proposals", tags=["proposals"], response_model=schemas.ListReply[ProposalReply])
async def search_proposals(gateway: GatewayDep, actor: Anyone, query: ListQuery) -> Response:
    """The proposals that the caller may see, newest first. Dry runs appear only under `status=checked`."""
    found = await proposing.search(gateway, actor, query.filters, query.cursor, query.limit)
    return page(found, lambda proposal: view(proposal, actor.principal))


@router.get("/proposals/{id}", tags=["proposals"], response_model=ProposalReply)
async def get_proposal(gateway: GatewayDep, actor: Anyone, id: str, request: Request, wait: Wait = 0) -> Response:
    """A proposal's state."""
    briefly = wants_brief(request)
    proposal = await proposing.get(gateway, actor, id, wait)
    body = view(proposal, actor.principal, undone_by=await undoing.undone_by(gateway, proposal))
    return reply(brief(body) if briefly else body)


@router.post(
    "/proposals/{id}/undo",
    tags=["proposals"],
    responses=_OUTCOMES,
    openapi_extra=openapi_body(UndoRequest, required=False),
)
async def undo_proposal(gateway: GatewayDep, actor: Anyone, id: str, request: Request) -> Response:
    """Propose the actions that reverse its written steps, the last one first. The answer is the new proposal."""
    briefly = wants_brief(request)
    body = await read_json(request, UndoRequest)
    context = body.context.model_dump(exclude_none=True) if body.context else {}
    asked = with_headers(request, ProposalRequest([], tuple(body.evidence or ()), context))
    admitted = await undoing.undo(gateway, actor, id, asked, body.steps, dry=body.dry_run)
    return _outcome(request, actor, admitted, dry=body.dry_run, briefly=briefly)


@router.post(
    "/proposals/{id}/cancel",
    tags=["proposals"],
    response_model=ProposalReply,
    openapi_extra=openapi_body(Cancellation, required=False),
)
async def cancel_proposal(gateway: GatewayDep, actor: Anyone, id: str, request: Request) -> Response:
    """Withdraw a held proposal."""
    body = await read_json(request, Cancellation)
    return reply(view(await proposing.cancel(gateway, actor, id, body.comment), actor.principal))


@router.post(
    "/proposals/{id}/resolve",
    tags=["operations"],
    response_model=ProposalReply,
    openapi_extra=openapi_body(Resolution),
)
async def resolve_proposal(gateway: GatewayDep, actor: Operator, id: str, request: Request) -> Response:
    """Settle an `unknown`. The gateway looks the write up first."""
    body = await read_json(request, Resolution)
    executed = body.outcome == "executed"
    proposal = await resolving.resolve(
        gateway, actor.principal, id, executed=executed, comment=body.comment, result=body.result, confirm=body.confirm
    )
    return reply(view(proposal, actor.principal))


async def _answer(request: Request, parse: Callable[[Json], ProposalRequest], *, dry: bool = False) -> Response:
    gateway = gateway_of(request)
    actor = await identify(request, to_propose=True)
    limits = gateway.limits
    briefly = wants_brief(request)

    def read(body: bytes) -> ProposalRequest:
        return with_headers(request, parse(loads(body, max_nesting=limits.nesting)))

    admitted = await proposing.submit(gateway, actor, partial(read_body, request, limits.body_size), read, dry=dry)
    return _outcome(request, actor, admitted, dry=dry, briefly=briefly)


def _outcome(request: Request, actor: Actor, admitted: AdmissionResult, *, dry: bool, briefly: bool) -> Response:
    proposal = admitted.proposal
    request.scope.get("log", {}).update(proposal=proposal.id, outcome=proposal.status)
    whole = view_of_result(admitted, actor.principal, dry=dry)
    body = brief(whole) if briefly else whole
    if dry or proposal.status is Status.EXECUTED:
        return reply(body)
    if as_seen_by(actor.principal, proposal).transient:
        return reply(body, 503, {"Retry-After": str(RETRY_SECONDS)})
    return (
        reply(body, 202, {"Location": f"/v1/proposals/{proposal.id}"}) if proposal.status in LIVE else reply(body, 422)
    )


def wants_brief(request: Request) -> bool:
    """Whether the caller asks for the brief reply. A host that can set no header puts it in the URL."""
    in_query = request.query_params.get("reply") if request.scope["query_string"] else None
    wanted = header(request, "Lockgate-Reply") or in_query or "full"
    if wanted.lower() not in ("brief", "full"):
        raise InvalidRequest('The header Lockgate-Reply, like the query "reply", is "brief" or "full".')
    return wanted.lower() == "brief"


def with_headers(request: Request, proposed: ProposalRequest) -> ProposalRequest:
    """Adds what the code around a model says. Where both give a part of the context, the header's counts."""
    if cited := header(request, "Lockgate-Evidence"):
        ids = (part.strip(' \t"') for part in cited.strip("[] ").split(","))
        proposed = replace(proposed, evidence=(*proposed.evidence, *filter(None, ids)))
    if context := header(request, "Lockgate-Context"):
        what = "The header Lockgate-Context"
        proposed = replace(proposed, context=proposed.context | read_context(loads(context.encode(), what), what))
    if retry_key := header(request, "Idempotency-Key"):
        if len(retry_key) > _LONGEST_RETRY_KEY:
            raise InvalidRequest(f"The header Idempotency-Key is longer than {_LONGEST_RETRY_KEY} characters.")
        proposed = replace(proposed, retry_key=retry_key)
    return proposed
