"""Finds out who a request is from. Identity comes from the credential alone."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import Annotated

from fastapi import Depends, Request

from lockgate.core.errors import InvalidRequest, Unauthenticated
from lockgate.pipeline.gateway import Gateway
from lockgate.store.identity.principals import Actor
from lockgate.store.identity.users import VerifiedUser
from lockgate.usecases.access import OPERATES, PROPOSES, READS_AUDIT_LOG
from lockgate.web.challenges import NEEDED_SCOPE
from lockgate.web.entry import bearer_of, enter, enter_user


def gateway_of(request: Request) -> Gateway:
    gateway: Gateway = request.scope["app"].state.gateway
    return gateway


def header(request: Request, name: str) -> str | None:
    """Returns a header's one value, as UTF-8."""
    wanted = name.lower().encode()
    if wanted not in dict(request.scope["headers"]):
        return None
    values: list[bytes] = [value for key, value in request.scope["headers"] if key == wanted]
    if len(values) > 1:
        raise InvalidRequest(f"The header {name} is sent twice. Send it once.")
    try:
        return values[0].decode()
    except UnicodeDecodeError:
        raise InvalidRequest(f"The header {name} is not UTF-8.") from None


def bearer_secret(request: Request) -> str | None:
    """Returns what follows `Authorization: Bearer`, or None if the request has no such header."""
    return bearer_of(request.scope)


async def identify(request: Request, *, to_propose: bool = False) -> Actor:
    secret = bearer_secret(request)
    if not secret:
        raise Unauthenticated("Send a key, as the header `Authorization: Bearer <key>`.")
    user = header(request, "Lockgate-User")
    gateway = gateway_of(request)
    actor = await gateway.authenticate_bearer(secret, user, to_propose=to_propose)
    request.scope.get("log", {})["key"] = actor.principal.credential.stored
    enter(gateway, request.scope, actor.principal)
    return actor


async def identify_app_user(request: Request) -> VerifiedUser:
    """Finds the user for whom one of the company's own apps calls. Nothing that an agent holds passes."""
    gateway = gateway_of(request)
    if gateway.provider:
        request.scope[NEEDED_SCOPE] = gateway.provider.settings.app_scope
    secret = bearer_secret(request)
    if not secret:
        raise Unauthenticated("Send the user's access token, as the header `Authorization: Bearer <token>`.")
    user = await gateway.authenticate_app_user(secret)
    enter_user(request.scope, user)
    return user


def require_roles(*roles: str) -> Callable[[Request], Awaitable[Actor]]:
    async def check(request: Request) -> Actor:
        actor = await identify(request)
        if roles:
            actor.principal.require(*roles)
        return actor

    return check


async def _gateway(request: Request) -> Gateway:
    return gateway_of(request)


GatewayDep = Annotated[Gateway, Depends(_gateway)]
Anyone = Annotated[Actor, Depends(require_roles())]
AppUser = Annotated[VerifiedUser, Depends(identify_app_user)]
Agent = Annotated[Actor, Depends(require_roles(*PROPOSES))]
Auditor = Annotated[Actor, Depends(require_roles(*READS_AUDIT_LOG))]
Operator = Annotated[Actor, Depends(require_roles(*OPERATES))]
