"""Decides whose share a request uses, with no trip to the database, and which requests get into a full replica.

This grants nothing. Each route still authenticates its caller against the database.
"""

from __future__ import annotations

from starlette.requests import cookie_parser
from starlette.types import Scope

from lockgate.core.errors import RequestError
from lockgate.pipeline.authentication import agent_of, is_token
from lockgate.pipeline.gateway import Gateway
from lockgate.runtime.open_request import OpenRequest
from lockgate.store.controls import ControlsSnapshot
from lockgate.store.identity import sessions
from lockgate.store.identity.credentials import SignOnCredential
from lockgate.store.identity.principals import Principal, key_digest
from lockgate.store.identity.users import VerifiedUser
from lockgate.usecases.access import OPERATES, READS_METRICS

OPEN_REQUEST = "lockgate.request"  # in a request's scope
SESSION_COOKIE = "lockgate_session"

_USERS = " users"  # the share of all users who hold no role. No principal's name begins with a space.
_HALTS = ("/v1/halts", "/console/halts")
_SIGNING_IN = ("/console/sign-in", "/console/sign-on", "/console/links")
_STATIC = "/console/static/"
_TO_HALT = (*_HALTS, *_SIGNING_IN)
_URGENT = (*_TO_HALT, "/metrics")


class KnownCallers:
    """Tells whose key or session a request carries, by what this replica last knew."""

    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway
        self._labelled: ControlsSnapshot | None = None
        self._by_label: dict[str, Principal] = {}

    def principal_of(self, scope: Scope) -> Principal | None:
        controls = self._gateway.control.current
        path = scope["path"]
        if not path.startswith("/console"):
            secret = bearer_of(scope)
            return self._bearer(controls, secret) if secret else None
        if path.startswith((*_SIGNING_IN, _STATIC)):
            return None
        if self._labelled is not controls:
            people = (principal for principal in controls.principals if not principal.is_agent)
            self._by_label = {sessions.label(self._gateway.deployment, person.credential): person for person in people}
            self._labelled = controls
        session = cookie_parser(first_header(scope, b"cookie")).get(SESSION_COOKIE, "")
        return self._by_label.get(session[: sessions.LABEL_LENGTH])

    def _bearer(self, controls: ControlsSnapshot, secret: str) -> Principal | None:
        gateway = self._gateway
        if principal := controls.by_digest.get(key_digest(secret)):
            return None if principal.has_expired(gateway.now()) else principal
        if not (gateway.provider and (token := gateway.provider.access_tokens.remembered(secret))):
            return None
        try:
            return agent_of(controls, gateway.provider.settings, token).principal
        except RequestError:
            return None


def may_yet_be_known(scope: Scope) -> bool:
    """Whether a request from no known principal may still be a good one, as a sign-in or a token's first use is."""
    return scope["path"].startswith(("/console", *_HALTS)) or is_token(bearer_of(scope) or "")


def enter(gateway: Gateway, scope: Scope, principal: Principal) -> None:
    """Counts the request as the principal's, unless it is counted already. Raises if there is no room for it.

    An operator must be able to see and halt the very agent that fills the gateway.
    """
    request: OpenRequest | None = scope.get(OPEN_REQUEST)
    if request is None or not request.awaits_identity:
        return
    path = scope["path"]
    exempt = path.startswith(_URGENT) and principal.has(*READS_METRICS)
    request.enter(principal.name, principal.credential.stored, exempt=exempt)
    request.reserved = exempt and path.startswith(_TO_HALT) and principal.has(*OPERATES)
    if request.reserved and scope["method"] == "POST" and path in _HALTS:
        gateway.shares.halts.add(request)


def enter_user(scope: Scope, user: VerifiedUser) -> None:
    """Counts the request of a user who acts in no role. They all draw on one share, however many sign up."""
    request: OpenRequest | None = scope.get(OPEN_REQUEST)
    if request and request.awaits_identity:
        request.enter(_USERS, SignOnCredential(user.id).stored, exempt=False)


def bearer_of(scope: Scope) -> str | None:
    """Returns what follows `Authorization: Bearer`, or None if the request has no such header."""
    scheme, _, secret = first_header(scope, b"authorization").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else None


def first_header(scope: Scope, wanted: bytes) -> str:
    """Returns the first value of a header, whose name is given in lower case. Empty if there is none."""
    for name, value in scope["headers"]:
        if name == wanted:
            return str(value, "latin-1")
    return ""
